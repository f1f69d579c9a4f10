mod cli;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// A reader that has seen enough, such as `head`, is no failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = error.root_cause().downcast_ref::<io::Error>();
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

fn main() -> ExitCode {
    match cli::Cli::parse().run() {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(mut error) => {
            if let Some(cause) = error.downcast_mut::<endbase::Error>()
                && cause.advice().is_none()
            {
                *cause = endbase::client::advise(cause.clone(), "");
            }
            let _ = writeln!(io::stderr(), "endbase: {error:#}");
            ExitCode::FAILURE
        }
    }
}
