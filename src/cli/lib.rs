//! The commands and their output.

mod annotate;
mod copy;
mod eject;
mod endings;
mod find;
#[cfg(feature = "generate")]
mod generate;
mod info;
mod line;
mod manual;
#[cfg(not(target_os = "linux"))]
mod no_daemon;
#[cfg(feature = "generate")]
mod plan;
mod play;
mod probe;
#[cfg(feature = "generate")]
mod repack;
mod seal;
#[cfg(target_os = "linux")]
mod serve;
#[cfg(feature = "generate")]
mod solve;
mod stats;
mod status;
mod tables;
mod terminal;
mod uci;
mod verify;
#[cfg(feature = "web")]
mod web;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
#[cfg(not(target_os = "linux"))]
use no_daemon as serve;

/// Chess endgame tables: make them, serve them to engines, and study them.
#[derive(Parser)]
#[command(name = "endbase", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[cfg(feature = "generate")]
    Generate(generate::Args),
    #[cfg(feature = "generate")]
    Plan(plan::Args),
    #[cfg(feature = "generate")]
    Repack(repack::Args),
    Copy(copy::Args),
    Seal(seal::Args),
    Serve(serve::Args),
    Status(status::Args),
    Eject(eject::Args),
    Probe(probe::Args),
    #[cfg(feature = "generate")]
    Solve(solve::Args),
    Line(line::Args),
    Play(play::Args),
    Annotate(annotate::Args),
    Stats(stats::Args),
    Find(find::Args),
    #[cfg(feature = "web")]
    Web(web::Args),
    Uci(uci::Args),
    Info(info::Args),
    Verify(verify::Args),
    Manual(manual::Args),
}

impl Cli {
    fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            #[cfg(feature = "generate")]
            Command::Generate(args) => generate::run(args),
            #[cfg(feature = "generate")]
            Command::Plan(args) => plan::run(args),
            #[cfg(feature = "generate")]
            Command::Repack(args) => repack::run(args),
            Command::Copy(args) => copy::run(args),
            Command::Seal(args) => seal::run(args),
            Command::Serve(args) => serve::run(args),
            Command::Status(args) => status::run(args),
            Command::Eject(args) => eject::run(args),
            Command::Probe(args) => probe::run(args),
            #[cfg(feature = "generate")]
            Command::Solve(args) => solve::run(args),
            Command::Line(args) => line::run(args),
            Command::Play(args) => play::run(args),
            Command::Annotate(args) => annotate::run(args),
            Command::Stats(args) => stats::run(args),
            Command::Find(args) => find::run(args),
            #[cfg(feature = "web")]
            Command::Web(args) => web::run(args),
            Command::Uci(args) => uci::run(args),
            Command::Info(args) => info::run(args),
            Command::Verify(args) => verify::run(args),
            Command::Manual(args) => manual::run(args),
        }
    }
}

/// A reader that has seen enough, such as `head`, is no failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = error.root_cause().downcast_ref::<io::Error>();
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    if !cfg!(windows) {
        return run_command();
    }
    // The first thread's stack is an eighth of what it is on other systems.
    let builder = std::thread::Builder::new().stack_size(8 << 20);
    let command = builder.spawn(run_command).expect("a second thread starts");
    (command.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn run_command() -> ExitCode {
    // The shells of Windows leave `*.ebt` to the program.
    match Cli::parse_from(wild::args_os()).run() {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(mut error) => {
            if let Some(cause) = error.downcast_mut::<endbase_core::Error>()
                && cause.advice().is_none()
            {
                *cause = terminal::with_command(cause.clone(), None);
            }
            let _ = writeln!(io::stderr(), "endbase: {error:#}");
            ExitCode::FAILURE
        }
    }
}
