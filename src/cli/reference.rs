//! The program's descriptions of itself: completions, the man page, the reference and the schema.

use std::io;

use clap::{Arg, Args, Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use serde_json::json;

use super::args::Cli;
use super::flags::RunFlags;
use crate::config::Config;
use crate::view::Summary;

pub(super) fn completions(shell: Shell) -> Summary {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "provegreen", &mut script);
    printing(String::from_utf8_lossy(&script).into_owned())
}

pub(super) fn manual(as_markdown: bool) -> Summary {
    let mut program = Cli::command().disable_help_subcommand(true);
    program.build();
    printing(if as_markdown { markdown(&program) } else { man_page(&program) })
}

pub(super) fn schema() -> Summary {
    printing(format!("{:#}\n", Config::schema()))
}

fn printing(text: String) -> Summary {
    Summary::answering(text.clone(), json!({"text": text}))
}

fn commands(program: &Command) -> impl Iterator<Item = &Command> {
    program.get_subcommands().filter(|command| !command.is_hide_set())
}

/// What holds for every command is said once.
fn is_own(arg: &Arg) -> bool {
    !arg.is_hide_set() && !arg.is_global_set() && arg.get_id() != "help"
}

fn about(command: &Command) -> String {
    command.get_about().map(ToString::to_string).unwrap_or_default()
}

/// One page with every command, so that it can be piped into `man`.
fn man_page(program: &Command) -> String {
    type Section = fn(&Man, &mut dyn io::Write) -> io::Result<()>;
    let render = |command: &Command, sections: &[Section]| {
        let (man, mut page) = (Man::new(command.clone()), Vec::new());
        // Writing to memory cannot fail.
        let _ = sections.iter().try_for_each(|section| section(&man, &mut page));
        String::from_utf8_lossy(&page).into_owned()
    };
    let head: &[Section] = &[
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_options_section,
    ];
    let mut page = render(program, head) + ".SH COMMANDS\n";
    for command in commands(program) {
        let own = command.clone().mut_args(|arg| if is_own(&arg) { arg } else { arg.hide(true) });
        let parts: &[Section] = &[
            Man::render_synopsis_section,
            Man::render_description_section,
            Man::render_options_section,
        ];
        page += &format!(".SS {}\n", command.get_name());
        for line in render(&own, parts).lines() {
            page += if line.starts_with(".SH") { ".PP" } else { line };
            page += "\n";
        }
    }
    page + &render(program, &[Man::render_extra_section])
        .replace(".SH EXTRA", ".SH \"EXIT STATUS\"")
}

fn markdown(program: &Command) -> String {
    let mut page = "# Command line\n\n<!-- Written by scripts/generate, from the code. -->\n\n\
                    This page lists every command and flag. `provegreen verify --help` prints the \
                    same for one command.\n\n\
                    | Command | Does |\n|---|---|\n"
        .to_owned();
    for command in commands(program) {
        page += &format!("| [`{0}`](#{0}) | {1} |\n", command.get_name(), about(command));
    }
    page += "\nEvery command takes `--help`, and:\n";
    page += &table(program.get_arguments().filter(|arg| arg.is_global_set()));
    let mut shared = RunFlags::augment_args(Command::new("").disable_help_flag(true));
    shared.build();
    let is_shared = |arg: &&Arg| shared.get_arguments().any(|it| it.get_id() == arg.get_id());
    page += "\n## Flags of a workflow\n";
    page += &table(shared.get_arguments());
    for command in commands(program) {
        let usage = command.clone().render_usage().to_string().replace("Usage: ", "");
        page += &format!(
            "\n## {}\n\n{}.\n\n```text\n{usage}\n```\n",
            command.get_name(),
            about(command)
        );
        let args = || command.get_arguments().filter(|arg| is_own(arg));
        let is_workflow = args().filter(is_shared).count() == shared.get_arguments().count();
        if is_workflow {
            page += "\nIt takes the [flags of a workflow](#flags-of-a-workflow), and:\n";
        }
        page += &table(args().filter(|arg| !(is_workflow && is_shared(arg))));
    }
    page
}

fn table<'a>(args: impl Iterator<Item = &'a Arg>) -> String {
    let row = |arg: &Arg| {
        let mut meaning = arg.get_help().map(ToString::to_string).unwrap_or_default();
        let values = arg.get_possible_values();
        if !values.is_empty() {
            let names: Vec<_> = values.iter().map(|it| format!("`{}`", it.get_name())).collect();
            meaning += &format!(". One of {}", names.join(", "));
        }
        for default in arg.get_default_values().iter().filter(|_| arg.get_action().takes_values()) {
            meaning += &format!(" [default: {}]", default.display());
        }
        let [form, meaning] = [arg.to_string(), meaning].map(|cell| cell.replace('|', "\\|"));
        format!("| `{form}` | {meaning} |\n")
    };
    let rows: String = args.map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
}
