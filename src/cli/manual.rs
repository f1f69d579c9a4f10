//! The manual pages and shell completions, for packagers.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;

/// Write the manual pages and shell completions
#[derive(clap::Args)]
#[command(
    hide = true,
    after_help = "Example:\n  endbase manual --dir ~/.local/share"
)]
pub struct Args {
    /// A folder laid out like /usr/share
    #[arg(long)]
    dir: PathBuf,
}

/// Where each shell looks for completions, below `share`.
const COMPLETIONS: [(Shell, &str, &str); 3] = [
    (Shell::Bash, "bash-completion/completions", "endbase"),
    (Shell::Zsh, "zsh/vendor-completions", "_endbase"),
    (Shell::Fish, "fish/vendor_completions.d", "endbase.fish"),
];

fn write(folder: &Path, name: &str, contents: &[u8]) -> anyhow::Result<()> {
    let path = folder.join(name);
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(&path, contents))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn write_page(folder: &Path, command: &clap::Command) -> anyhow::Result<()> {
    let source = concat!("Endbase ", env!("CARGO_PKG_VERSION"));
    let page = clap_mangen::Man::new(command.clone()).source(source);
    let mut text = Vec::new();
    page.render(&mut text)?;
    // What follows the options is laid out by hand, so its lines must not be refilled.
    let text = String::from_utf8(text)?.replace(".SH EXTRA\n", ".SH NOTES\n.nf\n");
    write(folder, &page.get_filename(), text.as_bytes())
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut program = Cli::command().disable_help_subcommand(true);
    program.build();
    let commands = program.get_subcommands().filter(|each| !each.is_hide_set());
    for command in std::iter::once(&program).chain(commands) {
        write_page(&args.dir.join("man/man1"), command)?;
    }
    for (shell, folder, name) in COMPLETIONS {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut program, "endbase", &mut script);
        write(&args.dir.join(folder), name, &script)?;
    }
    Ok(ExitCode::SUCCESS)
}
