//! `endbase solve`.

use std::io::{self, BufRead, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, bail};
use endbase_client::Tables;
use endbase_core::{Error, ErrorKind, Layer, Layers, Position, Result, Value};
use endbase_generate::Progress;
use endbase_generate::reach::{Cost, Goal, Obstacle, OnDemand, Refusal, SolveError};
use endbase_study::notation::{read_history, san};
use endbase_study::{FiftyMoveRule, History, MoveReport, Study};
use serde::Serialize;

use super::generate::display::Display;
use super::generate::request::MachineArgs;
use super::probe::{table_moves, write_json, write_text};
use super::tables::Source;
use super::tables::solving::{CacheFlags, on_demand};
use super::terminal::{self, RuleFlag, bytes, cost, counted, wrapped};

/// In a terminal, work that is likely to take longer than this waits for a yes.
const LONG_SECONDS: f64 = 60.0;

/// Find the exact answer for a position that no table has
///
/// It solves what the position can reach and the tables lack: up to seven pieces, with castling
/// rights, and the mate under the fifty-move rule. probe, line, play, annotate and the explorer then
/// answer from the result. An interrupted run resumes when the command is repeated.
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  endbase solve "8/5k2/8/R2p4/3P4/7K/r7/8 w"
  endbase solve "r3k3/8/4K3/8/8/8/8/4Q3 w q"
  endbase solve --json "8/6Q1/2K5/8/8/8/r2k4/8 b - - 56 1""#)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    cache: CacheFlags,
    #[command(flatten)]
    rule: RuleFlag,
    #[command(flatten)]
    machine: MachineArgs,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    /// The layers to solve for
    #[arg(long, default_value = "wdl,dtz,dtm")]
    layers: Layers,
    /// Start a long run without asking
    #[arg(long, short)]
    yes: bool,
    /// The position, or a link to one
    #[arg(required = true)]
    fen: Vec<String>,
}

/// The JSON of `probe --moves`, with the mate under the fifty-move rule.
#[derive(Serialize)]
struct Solution {
    #[serde(flatten)]
    value: Value,
    dtm50: Option<i32>,
    dtm50_line: Option<Vec<NamedMove>>,
    moves: Vec<MoveReport>,
}

#[derive(Serialize)]
struct NamedMove {
    uci: String,
    san: String,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let text = args.fen.join(" ");
    let solved = solve(&args, &text);
    let mut out = io::stdout().lock();
    if args.json {
        let solution = match solved {
            Ok((game, tables)) => solution(&args, &tables, game.current()),
            Err(error) => Err(error.downcast::<Error>()?),
        };
        write_json(&text, &solution, &mut out)?;
        return Ok(ExitCode::from(u8::from(solution.is_err())));
    }
    let (game, tables) = solved?;
    let study = Study::new(&tables).with_rule(args.rule.get()).hurried();
    let assessment = write_text(study, &game, args.layers, &mut out)??;
    if assessment.verdict.mate.is_some_and(|plies| plies != 0) {
        let line = study.line_in(&game)?;
        writeln!(out, "{}", line.movetext())?;
        if let Some(note) = &line.note {
            writeln!(out, "\n{}", wrapped(note))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn wants_dtm50(&self) -> bool {
        self.layers.contains(Layer::Dtm) && self.rule.get() == FiftyMoveRule::Applies
    }
}

fn solve(args: &Args, text: &str) -> anyhow::Result<(History, OnDemand)> {
    let memory = args.machine.apply()?;
    let game = read_history(text)?;
    let mut settings = (args.cache.settings())
        .context("solving needs a folder for its results: name one with --solved")?;
    settings.memory = memory;
    let folder = settings.cache.clone();
    let tables = on_demand(&args.source.open_with(&Tables::options())?, settings, 0.0);
    let work = Work {
        args,
        tables: &tables,
        position: game.current(),
        folder: &folder,
    };
    match work.reach(Goal::Layers(args.layers), "The position") {
        Ok(()) => {}
        Err(SolveError::Refused(refusal)) => return Err(work.explain(&refusal).into()),
        Err(SolveError::Failed(error)) => return Err(error.into()),
        Err(SolveError::Cancelled) => bail!("nothing was solved"),
    }
    // The rest of the answer is worth having without it.
    let name = "The mate under the fifty-move rule";
    match args.wants_dtm50().then(|| work.reach(Goal::Dtm50, name)) {
        Some(Err(SolveError::Refused(refusal))) => terminal::warn(format_args!(
            "the mate under the fifty-move rule is left open: {}",
            work.explain(&refusal)
        )),
        Some(Err(SolveError::Failed(error))) => return Err(error.into()),
        _ => {}
    }
    Ok((game, tables))
}

struct Work<'a> {
    args: &'a Args,
    tables: &'a OnDemand,
    position: &'a Position,
    folder: &'a Path,
}

impl Work<'_> {
    /// It is cancelled if the user says no. Ctrl-C needs no handler, since each stage is kept at once.
    fn reach(&self, goal: Goal, name: &str) -> Result<(), SolveError> {
        let solver = self.tables.solver();
        let cost = solver.estimate(self.position, goal)?;
        if cost.stages == 0 {
            return Ok(());
        }
        self.announce(name, &cost);
        if cost.seconds > LONG_SECONDS && !self.args.yes && !is_confirmed() {
            return Err(SolveError::Cancelled);
        }
        let work = cost.seconds * rayon::current_num_threads() as f64;
        let display = Display::new(work);
        display.begin(name, work);
        let progress = |share| display.advance("solving", share);
        solver.solve(self.position, goal, &progress, &false.into())
    }

    fn announce(&self, name: &str, cost: &Cost) {
        let mut news = format!(
            "{name} takes about {}, {} of memory and {} of disk in {}.\nThere {} to solve",
            cost::duration(cost.seconds),
            bytes(cost.memory),
            bytes(cost.disk),
            self.folder.display(),
            match cost.stages {
                1 => "is 1 stage".to_owned(),
                stages => format!("are {}", counted(stages as u64, "stage")),
            },
        );
        if cost.kept_stages > 0 {
            news += &format!(", beside {} kept from before", cost.kept_stages);
        }
        let _ = writeln!(
            io::stderr(),
            "{news}. After Ctrl-C, the same command resumes."
        );
    }

    fn explain(&self, refusal: &Refusal) -> Error {
        let (kind, flag) = match refusal.obstacle {
            Obstacle::Pieces(_) => (ErrorKind::TooManyPieces, None),
            Obstacle::Pawnless(_) => (ErrorKind::MissingTable, None),
            Obstacle::Memory { .. } => (ErrorKind::MissingTable, Some("raise --memory")),
            Obstacle::Cache { .. } => (ErrorKind::MissingTable, Some("raise --solved-size")),
            Obstacle::Space { .. } => (
                ErrorKind::MissingTable,
                Some("name another drive with --solved"),
            ),
        };
        // Beyond a capture, only the outcome and the mate count.
        let layers = match self.args.layers.without(Layers::DTZ) {
            layers if self.args.layers.contains(Layer::Dtz) => layers | Layers::WDL,
            layers => layers,
        };
        let command = self.args.source.command(&refusal.helpful);
        let make = command.map(|it| format!("make tables with {}", it.with_layers(layers)));
        // Syzygy's files have all that the rest needs.
        let no_mate = Goal::Layers(Layers::WDL | Layers::DTZ);
        let rest = || self.tables.solver().estimate(self.position, no_mate);
        let fewer = (self.args.layers.contains(Layer::Dtm) && rest().is_ok_and(|it| it.stages > 0))
            .then_some("leave out the mate with --layers wdl,dtz");
        let flags = flag.into_iter().chain(fewer).map(str::to_owned);
        let ways = Vec::from_iter(make.into_iter().chain(flags));
        let error = Error::new(kind, refusal.to_string());
        match ways.is_empty() {
            true => error,
            false => error.with_advice(ways.join(", or ")),
        }
    }
}

/// A script is not asked.
fn is_confirmed() -> bool {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return true;
    }
    let _ = write!(io::stderr(), "Go on? [y/N] ");
    let reply = io::stdin().lock().lines().next().and_then(Result::ok);
    reply.is_some_and(|reply| matches!(reply.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn solution(args: &Args, tables: &OnDemand, start: &Position) -> Result<Solution> {
    let study = Study::new(tables).with_rule(args.rule.get());
    let (solver, mut position) = (tables.solver(), *start);
    let (dtm50, line) = match args.wants_dtm50() {
        true => (solver.dtm50(start)?, solver.dtm50_line(start)?),
        false => (None, None),
    };
    let mut named = |mv| {
        let san = san(&position, mv);
        position = position.play(mv).unwrap_or(position);
        let uci = mv.to_string();
        NamedMove { uci, san }
    };
    Ok(Solution {
        value: study.probe(start, args.layers)?,
        dtm50,
        dtm50_line: line.map(|line| line.into_iter().map(&mut named).collect()),
        moves: table_moves(study, start, args.layers)?,
    })
}
