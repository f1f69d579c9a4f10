mod best_play;

use std::io::{self, Write};
use std::process::ExitCode;

use endbase::{Layer, Position};
use serde_json::json;

use super::notation::{Pgn, result_tag, san, verdict, wrapped};
use super::probe::{error_object, with_value};
use super::tables::Source;
use super::terminal::Style;
use best_play::{Line, Step};

/// Print best play to mate
///
/// By default this is the shortest mate against the longest defence, with no regard for the
/// fifty-move rule. A move marked ! is the only one that keeps the result.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  endbase line 'K3r3/8/5k2/Q7/8/8/8/8 w'
  endbase line --safe --pgn '8/8/6k1/3B4/3K4/4N3/8/8 w - - 53 106'")]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// Play as the fifty-move rule demands, even if mate then takes longer
    #[arg(long)]
    safe: bool,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    /// Write a game in PGN
    #[arg(long, conflicts_with = "json")]
    pgn: bool,
    /// The position
    #[arg(required = true)]
    fen: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let text = args.fen.join(" ");
    let found = text
        .parse()
        .and_then(|start: Position| best_play::find(&*args.source.open()?, &start, args.safe));
    let mut out = io::stdout().lock();
    let line = match found {
        Err(error) if args.json => {
            writeln!(out, "{}", error_object(&text, &error))?;
            return Ok(ExitCode::FAILURE);
        }
        found => found?,
    };
    if args.json {
        writeln!(out, "{}", object(&text, &line))?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut value = line.value;
    // The length of the shortest mate would be a wrong title for another line.
    value
        .dtm
        .take_if(|_| line.metric != Layer::Dtm && line.winner.is_some());
    let verdict = format!("{}.", verdict(&line.start, &value));
    let mut pgn = Pgn::new(line.start);
    (pgn.event, pgn.result) = ("Best play", result_tag(line.winner));
    if args.pgn {
        pgn.push_comment(format!("{verdict} {}", line.note.unwrap_or_default()).trim_end());
    }
    let only_mark = if args.pgn { " $1" } else { "!" };
    for step in &line.steps {
        pgn.push_move(
            &step.before,
            step.mv,
            if step.only { only_mark } else { "" },
        );
    }
    if args.pgn {
        write!(out, "{pgn}")?;
        return Ok(ExitCode::SUCCESS);
    }
    writeln!(out, "{}", Style::of_stdout().bold(verdict))?;
    if !line.steps.is_empty() {
        writeln!(out, "\n{}", pgn.movetext())?;
    }
    if line.steps.iter().any(|step| step.only) {
        writeln!(out, "\n! marks the only move that keeps the result.")?;
    }
    if let Some(note) = line.note {
        writeln!(out, "\n{}", wrapped(note.split(' ')))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn object(text: &str, line: &Line) -> serde_json::Value {
    let each = |field: fn(&Step) -> serde_json::Value| line.steps.iter().map(field).collect();
    let mut object = with_value(json!({"fen": text}), &line.value);
    object["moves"] = each(|step| step.mv.to_string().into());
    object["san"] = each(|step| san(&step.before, step.mv).into());
    object["only"] = each(|step| step.only.into());
    object["result"] = result_tag(line.winner).into();
    object["metric"] = line.metric.name().into();
    object["safe"] = json!(line.safe);
    object["note"] = json!(line.note);
    object
}
