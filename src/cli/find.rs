//! `endbase find`.

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::process::ExitCode;

use endbase::study::find::{Finder, Found, Goal, Keeping, passed};
use endbase::study::notation::san;
use endbase::study::{Study, verdict};
use endbase::{Layers, Material, Position, Tables, Value};
use serde::Serialize;

use super::tables::Source;
use super::terminal::{self, RuleFlag};

/// Search an ending for mutual zugzwangs, mates or only moves
///
/// It prints one FEN a line, and one for each class of symmetry.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  endbase find KPvK --zugzwang
  endbase find KRvKN --mate 3 --only-move --limit 20 --json
  endbase find KRvKP --only-move --result draw | shuf -n 10")]
#[command(group = clap::ArgGroup::new("goal").required(true).multiple(true))]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// Positions in which each side would do better if the other were to move
    #[arg(long, group = "goal", conflicts_with_all = ["mate", "only_move"])]
    zugzwang: bool,
    /// Positions in which the side to move mates in exactly N moves
    #[arg(long, group = "goal", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    mate: Option<u32>,
    /// Positions in which only one move keeps the win or draw. With --mate, only one mates in N
    #[arg(long, group = "goal")]
    only_move: bool,
    /// What the only move must keep
    #[arg(long, conflicts_with_all = ["mate", "zugzwang"])]
    result: Option<Kept>,
    /// Stop after N positions
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,
    /// Write one JSON object a line, with the position's value and its only move
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    rule: RuleFlag,
    /// Such as KRPvKR
    ending: Material,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kept {
    Win,
    Draw,
}

impl Args {
    fn goal(&self) -> Goal {
        match (self.mate, self.only_move, self.result) {
            (Some(moves), true, _) => Goal::UniqueMate(moves),
            (Some(moves), false, _) => Goal::Mate(moves),
            (None, true, Some(Kept::Win)) => Goal::OnlyMove(Keeping::Win),
            (None, true, Some(Kept::Draw)) => Goal::OnlyMove(Keeping::Draw),
            (None, true, None) => Goal::OnlyMove(Keeping::Either),
            (None, false, _) => Goal::Zugzwang,
        }
    }
}

#[derive(Serialize)]
struct Valued {
    fen: Position,
    #[serde(flatten)]
    value: Value,
    verdict: String,
}

impl Valued {
    fn new(study: Study, fen: Position) -> endbase::Result<Self> {
        let value = study.probe(&fen, Layers::ALL)?;
        let verdict = verdict(&fen, &value);
        Ok(Self {
            fen,
            value,
            verdict,
        })
    }
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    position: Valued,
    uci: Option<String>,
    san: Option<String>,
    passed: Option<Valued>,
}

fn report(study: Study, found: Found, goal: Goal) -> endbase::Result<Report> {
    let other = passed(&found.position).filter(|_| goal == Goal::Zugzwang);
    Ok(Report {
        position: Valued::new(study, found.position)?,
        uci: found.key.map(|key| key.to_string()),
        san: found.key.map(|key| san(&found.position, key)),
        passed: other.map(|other| Valued::new(study, other)).transpose()?,
    })
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let tables = args.source.open_with(&Tables::options())?;
    let (study, goal) = (Study::new(&tables).with_rule(args.rule.get()), args.goal());
    let folder = tables.folder();
    let finder = Finder::new(study, folder.as_deref(), args.ending, goal);
    let finder = finder.map_err(|error| args.source.with_cure(error))?;
    let bar = terminal::progress(args.ending.ending(), finder.steps());
    let mut out = BufWriter::new(io::stdout().lock());
    let (limit, mut count) = (args.limit.unwrap_or(u64::MAX), 0);
    let mut print = |found: Vec<Found>| -> anyhow::Result<bool> {
        for (found, _) in found.into_iter().zip(count..limit) {
            match args.json {
                true => writeln!(
                    out,
                    "{}",
                    serde_json::to_string(&report(study, found, goal)?)?
                )?,
                false => writeln!(out, "{}", found.position)?,
            }
            count += 1;
        }
        out.flush()?;
        Ok(count < limit)
    };
    let mut wants_more = Ok(true);
    let searched = finder.run(|done, found| {
        bar.set_position(done);
        if !found.is_empty() {
            wants_more = bar.suspend(|| print(found));
        }
        match wants_more {
            Ok(true) => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }
    });
    searched.map_err(|error| args.source.with_cure(error))?;
    wants_more?;
    if !bar.is_hidden() {
        bar.finish_and_clear();
        terminal::warn(format_args!(
            "found {}",
            terminal::counted(count, "position")
        ));
    }
    Ok(ExitCode::SUCCESS)
}
