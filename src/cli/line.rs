use std::io::{self, Write};
use std::process::ExitCode;

use endbase_core::Layers;
use endbase_study::Study;
use endbase_study::notation::read_history;

use super::probe::write_json;
use super::tables::AnswerSource;
use super::terminal::{RuleFlag, Style, wrapped};

/// Print best play to mate, or a line that holds a draw
///
/// This is the shortest mate that can be forced under the fifty-move rule, against the longest
/// defence. A move marked ! is the only one that keeps the result.
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  endbase line "K3r3/8/5k2/Q7/8/8/8/8 w"
  endbase line --pgn "8/8/6k1/3B4/3K4/4N3/8/8 w - - 53 106""#)]
pub struct Args {
    #[command(flatten)]
    source: AnswerSource,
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
    let mut hint = None;
    let found = read_history(&text).and_then(|game| {
        let answers = args.source.open()?;
        let study = Study::new(answers.tables()).with_rule(args.rule.get());
        let cured = |error| answers.with_cure(error, game.current(), Layers::ALL);
        let line = study.line_in(&game).map_err(cured)?;
        if !args.json && !args.pgn {
            hint = answers.mate_hint(line.assessment(), Layers::ALL);
        }
        Ok(line)
    });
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
    if let Some(hint) = hint {
        writeln!(out, "\n{hint}")?;
    }
    Ok(ExitCode::SUCCESS)
}
