use std::io::{self, Write};
use std::process::ExitCode;

use endbase_study::Study;
use endbase_study::notation::read_history;

use super::probe::write_json;
use super::tables::Source;
use super::terminal::{RuleFlag, Style, wrapped};

/// Print best play to mate, or a line that holds a draw
///
/// This is the shortest mate that can be forced under the fifty-move rule, against the longest
/// defence. A move marked ! is the only one that keeps the result.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  endbase line 'K3r3/8/5k2/Q7/8/8/8/8 w'
  endbase line --pgn '8/8/6k1/3B4/3K4/4N3/8/8 w - - 53 106'")]
pub struct Args {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    rule: RuleFlag,
    /// Play as the fifty-move rule demands, which is the default
    #[arg(long, conflicts_with = "no_fifty_move_rule")]
    safe: bool,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    /// Write a game in PGN
    #[arg(long, conflicts_with = "json")]
    pgn: bool,
    /// The position. If `moves` and moves follow, their repetitions count
    #[arg(required = true)]
    fen: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let text = args.fen.join(" ");
    let found = read_history(&text).and_then(|game| {
        let tables = args.source.open()?;
        Study::new(&*tables)
            .with_rule(args.rule.get())
            .line_in(&game)
    });
    let found = found.map_err(|error| args.source.with_cure(error));
    let mut out = io::stdout().lock();
    if args.json {
        write_json(&text, &found, &mut out)?;
        return Ok(ExitCode::from(u8::from(found.is_err())));
    }
    let line = found?;
    if args.pgn {
        write!(out, "{}", line.pgn())?;
        return Ok(ExitCode::SUCCESS);
    }
    writeln!(out, "{}", Style::of_stdout().bold(line.verdict() + "."))?;
    if !line.steps.is_empty() {
        writeln!(out, "\n{}", line.movetext())?;
    }
    if line.steps.iter().any(|step| step.only) {
        writeln!(out, "\n! marks the only move that keeps the result.")?;
    }
    if let Some(note) = &line.note {
        writeln!(out, "\n{}", wrapped(note))?;
    }
    Ok(ExitCode::SUCCESS)
}
