use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use endbase::study::{MoveReport, Study, verdict};
use endbase::{Color, Error, Layers, Position, Result, Value, Wdl};
use serde::Serialize;

use super::tables::Source;
use super::terminal::{self, Lines, RuleFlag, Style};

/// The most lines that are answered together, when they are all waiting already.
const BATCH: usize = 256;

/// Say who wins a position, how fast, and by which moves
#[derive(clap::Args)]
#[command(after_help = "Examples:
  endbase probe 'K3r3/8/5k2/Q7/8/8/8/8 w'
  endbase probe --json - < positions.epd")]
pub struct Args {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    rule: RuleFlag,
    /// Write one JSON object for each position
    #[arg(long)]
    json: bool,
    /// Add the legal moves to the JSON, best first
    #[arg(long, requires = "json")]
    moves: bool,
    /// The layers to read. WDL alone is much faster than a distance
    #[arg(long, default_value = "wdl,dtz,dtm")]
    layers: Layers,
    /// The position, or - to read one from each line of standard input
    #[arg(required = true)]
    fen: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    // A program that reads JSON learns of absent tables as it does of any other failure.
    let tables = match args.source.open() {
        Err(error) if !args.json => return Err(error.into()),
        tables => tables,
    };
    let tables = tables.as_deref();
    let tables = tables.map(|tables| Study::new(tables).with_rule(args.rule.get()));
    let mut out = BufWriter::new(io::stdout().lock());
    let failed = if args.fen == ["-"] {
        let some_failed = answer_lines(&args, tables, &mut out)?;
        tables.is_err() || (some_failed && !args.json)
    } else {
        answer(&args, tables, &[args.fen.join(" ")], &mut out)?
    };
    Ok(ExitCode::from(u8::from(failed)))
}

type Tables<'a> = Result<Study<'a>, &'a Error>;

/// Never waits for input with an answer unwritten, so a program can converse with it.
fn answer_lines(args: &Args, tables: Tables, out: &mut impl Write) -> io::Result<bool> {
    let mut lines = Lines::new(io::stdin().lock());
    let (mut texts, mut failed) = (Vec::new(), false);
    while let Some(line) = lines.next() {
        let line = line?;
        texts.extend(endbase::position_text(&String::from_utf8_lossy(&line)).map(str::to_owned));
        if texts.len() == BATCH || !lines.is_ready() {
            failed |= answer(args, tables, &texts, out)?;
            texts.clear();
        }
    }
    Ok(failed)
}

/// Writes the answers, and says whether any is an error.
fn answer(args: &Args, tables: Tables, texts: &[String], out: &mut impl Write) -> io::Result<bool> {
    let parsed: Vec<Result<Position>> = texts.iter().map(|text| text.parse()).collect();
    let positions: Vec<Position> = parsed.iter().flatten().copied().collect();
    let mut values = match tables {
        Ok(tables) => tables.probe_batch(&positions, args.layers),
        Err(error) => vec![Err(error.clone()); positions.len()],
    }
    .into_iter();
    let moves =
        |position: &Position| move_reports(tables.map_err(Error::clone)?, position, args.layers);
    let mut failed = false;
    for (text, position) in texts.iter().zip(parsed) {
        let found = position.and_then(|position| {
            let value = values.next().expect("a batch answers each position")?;
            Ok((position, value))
        });
        let written = match found {
            Ok((position, value)) if args.json => {
                match args.moves.then(|| moves(&position)).transpose() {
                    Ok(moves) => Ok(write_json(text, &Ok(Answer { value, moves }), out)?),
                    Err(error) => Err(error),
                }
            }
            Ok((position, value)) => {
                describe(&position, &value, out)?;
                match moves(&position) {
                    Ok(moves) => Ok(list_moves(&moves, out)?),
                    Err(error) => Err(error.at("the moves cannot be ranked")),
                }
            }
            Err(error) => Err(error),
        };
        if let Err(error) = written {
            failed = true;
            report(args, text, &error, out)?;
        }
    }
    out.flush()?;
    Ok(failed)
}

fn report(args: &Args, text: &str, error: &Error, out: &mut impl Write) -> io::Result<()> {
    if args.json {
        return write_json::<Answer>(text, &Err(error.clone()), out);
    }
    out.flush()?;
    match args.fen == ["-"] {
        true => terminal::warn(format_args!("{:.100}: {error}", format!("{text:?}"))),
        false => terminal::warn(error),
    }
    Ok(())
}

#[derive(Serialize)]
struct Answer {
    #[serde(flatten)]
    value: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    moves: Option<Vec<MoveReport>>,
}

/// A line with the position as it was given, and the fields of the reply or of the error.
pub fn write_json<T: Serialize>(
    fen: &str,
    reply: &Result<T>,
    out: &mut impl Write,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Object<'a, T> {
        fen: &'a str,
        #[serde(flatten)]
        reply: Option<&'a T>,
        #[serde(flatten)]
        error: Option<&'a Error>,
    }
    let (error, reply) = (reply.as_ref().err(), reply.as_ref().ok());
    serde_json::to_writer(&mut *out, &Object { fen, reply, error })?;
    writeln!(out)
}

pub fn move_reports(study: Study, position: &Position, layers: Layers) -> Result<Vec<MoveReport>> {
    let moves = study.moves(position, layers)?;
    Ok(moves.iter().map(|m| MoveReport::new(position, m)).collect())
}

fn describe(position: &Position, value: &Value, out: &mut impl Write) -> io::Result<()> {
    let style = Style::of_stdout();
    let board = terminal::board(style, position, Color::White, None);
    writeln!(out, "{board}\n\n{position}")?;
    let verdict = style.bold(verdict(position, value));
    writeln!(out, "{:?} to move. {verdict}.", position.turn())?;
    if let Some(dtz) = value.dtz.filter(|&dtz| dtz != 0) {
        let plies = terminal::counted(dtz.unsigned_abs().into(), "ply");
        match value.wdl {
            Wdl::Win | Wdl::Loss => writeln!(
                out,
                "DTZ {dtz}: a capture, pawn move or mate can be forced in {plies}."
            )?,
            _ => writeln!(out, "DTZ {dtz}: the win takes more than the rule allows.")?,
        }
    }
    writeln!(out)
}

/// A row for each move: its SAN, what follows from it, and its DTZ.
pub fn list_moves(moves: &[MoveReport], out: &mut impl Write) -> io::Result<()> {
    let style = Style::of_stdout();
    let width = moves.iter().map(|m| m.words().len()).max().unwrap_or(0);
    for report in moves {
        let value = report.value;
        let dtz = value.dtz.filter(|&dtz| dtz != 0);
        let dtz = dtz.map_or(String::new(), |dtz| format!("DTZ {dtz}"));
        let row = format!("{:8}{:width$}  {dtz}", report.san, report.words());
        let category = value.category.unwrap_or(value.wdl);
        writeln!(out, "  {}", style.outcome(category, row.trim_end()))?;
    }
    match moves {
        [] => Ok(()),
        _ => writeln!(out),
    }
}
