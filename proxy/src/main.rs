mod identity;

fn main() {}
