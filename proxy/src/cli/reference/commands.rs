//! `docs/commands.md`, from the command line's parser.

use clap::{Arg, Command, CommandFactory};

use crate::cli::Cli;
use crate::util::reference::{assert_current, codes, table};

#[test]
fn the_command_reference_is_current() {
    let mut root = Cli::command();
    root.build();
    let row = |command: &Command| {
        let name = command.get_name();
        [format!("[`{name}`](#crawlsight-{name})"), about(command)]
    };
    let index = table(["Command", "What it does"], subcommands(&root).map(row));
    let sections: String = subcommands(&root).map(|command| section(command, "##")).collect();
    assert_current("commands.md", &(index + &sections));
}

fn subcommands(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|it| it.get_name() != "help" && !it.is_hide_set())
}

fn about(command: &Command) -> String {
    command.get_about().expect("every command has a doc comment").to_string()
}

fn section(command: &Command, level: &str) -> String {
    let usage = command.clone().render_usage().to_string();
    let shown = command.get_arguments().filter(|it| it.get_id() != "help" && !it.is_hide_set());
    let inner: String = subcommands(command).map(|inner| section(inner, "###")).collect();
    format!(
        "\n{level} `{}`\n\n{}.\n\n```text\n{}\n```\n{}{inner}",
        command.get_bin_name().unwrap(),
        about(command),
        usage.trim_start_matches("Usage: "),
        table(["Argument", "Default", "Meaning"], shown.map(argument)),
    )
}

fn argument(arg: &Arg) -> [String; 3] {
    let help = arg.get_help().unwrap_or_else(|| panic!("{arg} has no doc comment")).to_string();
    let takes_values = arg.get_action().takes_values();
    // A default that the parser does not apply itself is given in words, at the end of the help.
    let (mut meaning, default) = match help.split_once(" [default: ") {
        Some((meaning, words)) => (meaning.to_owned(), words.trim_end_matches(']').to_owned()),
        None if takes_values => {
            (help, codes(arg.get_default_values().iter().map(|it| it.display())))
        }
        None => (help, String::new()),
    };
    let values = arg.get_possible_values().into_iter().map(|value| match value.get_help() {
        Some(help) => format!("`{}` ({help})", value.get_name()),
        None => format!("`{}`", value.get_name()),
    });
    let values: Vec<_> = values.collect();
    if takes_values && !values.is_empty() {
        meaning += &format!(". One of {}", values.join(", "));
    }
    let short = arg.get_short().map(|letter| format!("-{letter}"));
    let aliases = arg.get_visible_aliases().into_iter().flatten().map(|name| format!("--{name}"));
    [codes([arg.to_string()].into_iter().chain(short).chain(aliases)), default, meaning]
}
