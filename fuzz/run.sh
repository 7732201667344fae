#!/usr/bin/env bash
# Fuzzes each target in turn: run.sh [SECONDS [TARGET...]]. Needs `cargo install cargo-fuzz`.
set -euo pipefail
cd "$(dirname "$0")"
seconds=${1:-300}
targets=("${@:2}")
[ ${#targets[@]} -gt 0 ] || targets=(robots link log_lines page)

# With a second Cargo.toml that has binaries, `cargo install --git` would ask which is meant.
cp manifest.toml Cargo.toml
# The versions that the product is built with.
cp ../Cargo.lock .
for target in "${targets[@]}"; do
    mkdir -p "corpus/$target"
    # The parsers have no unsafe code, and without a sanitizer stable Rust will do.
    cargo fuzz run --fuzz-dir . --sanitizer none --codegen-units 16 "$target" \
        "corpus/$target" "seeds/$target" -- \
        -max_total_time="$seconds" -max_len=4096 -timeout=10 -dict=words.dict -print_final_stats=1
done
