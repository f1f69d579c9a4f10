//! `endbase find`.

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::process::ExitCode;

use anyhow::ensure;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use endbase_client::Tables;
use endbase_core::Material;
use endbase_study::Study;
use endbase_study::find::{
    Finder, Found, FoundReport, Goal, Keeping, Level, RandomExercises, Task,
};

use super::tables::Source;
use super::terminal::{self, RuleFlag};

/// Search an ending for exercises, mutual zugzwangs, mates or only moves
///
/// Exercises are printed as PGN with solutions, which a Lichess study imports. The other searches
/// print one FEN a line, and one for each class of symmetry.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  endbase find KPvK --zugzwang
  endbase find KRvKN --mate 3 --only-move --limit 20 --json
  endbase find KRvKP --exercises 10 --result draw --level hard > homework.pgn")]
#[command(group = clap::ArgGroup::new("goal").required(true).multiple(true))]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// A random sample of N positions to win or to hold, none of them with a capture to play
    #[arg(long, group = "goal", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    #[arg(conflicts_with_all = ["zugzwang", "mate", "only_move", "limit"])]
    exercises: Option<u32>,
    /// How hard the exercises are [default: any]
    #[arg(long, conflicts_with_all = ["zugzwang", "mate", "only_move"], value_parser = level_parser())]
    level: Option<Level>,
    /// The same number gives the same exercises [default: a random one, which is printed]
    #[arg(long, value_name = "N", conflicts_with_all = ["zugzwang", "mate", "only_move"])]
    seed: Option<u64>,
    /// Positions in which each side would do better if the other were to move
    #[arg(long, group = "goal", conflicts_with_all = ["mate", "only_move"])]
    zugzwang: bool,
    /// Positions in which the side to move mates in exactly N moves
    #[arg(long, group = "goal", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    mate: Option<u32>,
    /// Positions in which only one move keeps the win or draw. With --mate, only one mates in N
    #[arg(long, group = "goal")]
    only_move: bool,
    /// What the only move or the exercise must keep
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

fn level_parser() -> impl TypedValueParser<Value = Level> {
    let named = |name: String| Level::ALL.into_iter().find(|level| level.name() == name);
    PossibleValuesParser::new(Level::ALL.map(Level::name))
        .try_map(move |name| named(name).ok_or("there is no such level"))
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

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let tables = args.source.open_with(&Tables::options())?;
    let study = Study::new(&tables).with_rule(args.rule.get());
    match args.exercises {
        Some(wanted) => print_exercises(&args, study, wanted as usize)?,
        None => print_search(&args, study, &tables)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn print_exercises(args: &Args, study: Study, wanted: usize) -> anyhow::Result<()> {
    let seed = args.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    let task = args.result.map(|kept| match kept {
        Kept::Win => Task::Win,
        Kept::Draw => Task::Draw,
    });
    let cured = |error| args.source.with_cure(error);
    let sample = RandomExercises::new(study, args.ending, seed)?;
    let (ending, mut count) = (args.ending.ending(), 0);
    let bar = terminal::progress(ending, wanted as u64);
    for exercise in sample.of_level(args.level).of_task(task).take(wanted) {
        let exercise = exercise.map_err(cured)?;
        count += 1;
        let text = match args.json {
            true => {
                serde_json::to_string(&FoundReport::of_exercise(study, &exercise).map_err(cured)?)?
                    + "\n"
            }
            false => exercise.pgn(study, count).map_err(cured)?,
        };
        bar.suspend(|| io::stdout().write_all(text.as_bytes()))?;
        bar.inc(1);
    }
    bar.finish_and_clear();
    ensure!(
        count > 0,
        "found no such exercise in {ending}: try another level, result or ending"
    );
    if count < wanted {
        terminal::warn(format_args!("found only {count} in {ending}"));
    }
    if args.seed.is_none() {
        terminal::warn(format_args!("--seed {seed} gives these exercises again"));
    }
    Ok(())
}

fn print_search(args: &Args, study: Study, tables: &Tables) -> anyhow::Result<()> {
    let (goal, folder) = (args.goal(), tables.folder());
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
                    serde_json::to_string(&FoundReport::new(study, found, goal)?)?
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
    Ok(())
}
