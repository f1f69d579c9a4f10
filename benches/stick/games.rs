//! Two Stockfish play on from rook endings, at a second a move.
//!
//! Node rates cannot show what the stick costs. A probe that fails sends the search on into the
//! ending, whose nodes are cheaper than the others, so a search with fewer answers has the higher
//! rate. What a drive can take from a search is its processor, and that is what is compared.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use testkit::daemon::{Daemon, eventually};
use testkit::drive::Drive;
use testkit::uci::Engine;

use crate::{Args, Part};

const LIMIT: &str = "movetime 1000";
/// The moves from this one on are counted together too.
const SETTLED_MOVE: usize = 5;

/// What one search, or several, did.
#[derive(Clone, Copy, Default)]
struct Counts {
    searches: u64,
    nodes: u64,
    /// From `go` to `bestmove`, and how much of that the search had a processor.
    elapsed: Duration,
    running: Duration,
    answered: u64,
    missed: u64,
    reads: u64,
    bytes: u64,
}

impl Counts {
    fn sum<'a>(all: impl Iterator<Item = &'a Self>) -> Self {
        all.fold(Self::default(), |a, b| Self {
            searches: a.searches + b.searches,
            nodes: a.nodes + b.nodes,
            elapsed: a.elapsed + b.elapsed,
            running: a.running + b.running,
            answered: a.answered + b.answered,
            missed: a.missed + b.missed,
            reads: a.reads + b.reads,
            bytes: a.bytes + b.bytes,
        })
    }

    fn node_rate(&self) -> f64 {
        self.nodes as f64 / self.running.as_secs_f64()
    }

    fn running_share(&self) -> f64 {
        self.running.div_duration_f64(self.elapsed)
    }
}

/// How long each thread of `engine` has had a processor.
fn running_times(engine: &Engine) -> BTreeMap<PathBuf, Duration> {
    let threads = fs::read_dir(format!("/proc/{}/task", engine.pid())).unwrap();
    let times = threads.filter_map(|thread| {
        let path = thread.ok()?.path().join("schedstat");
        let nanoseconds = fs::read_to_string(&path).ok()?.split(' ').next()?.parse();
        Some((path, Duration::from_nanos(nanoseconds.ok()?)))
    });
    times.collect()
}

/// The time of the thread that has run longest since `before`, which is the search.
fn search_time(engine: &Engine, before: &BTreeMap<PathBuf, Duration>) -> Duration {
    let after = running_times(engine);
    let spans = (before.iter()).filter_map(|(thread, &time)| Some(*after.get(thread)? - time));
    spans.max().expect("the kernel counts each thread's time")
}

/// Where two engines get their tables.
struct Board<'a> {
    engine: &'a str,
    tables: &'a Path,
    daemon: Option<&'a Daemon>,
    drive: Option<&'a Drive>,
}

impl Board<'_> {
    fn totals(&self) -> Counts {
        let reads = self.drive.map(Drive::reads).unwrap_or_default();
        Counts {
            missed: self.daemon.map_or(0, |it| it.count("/probes/misses")),
            reads: reads.len() as u64,
            bytes: reads.iter().map(|read| u64::from(read.2)).sum(),
            ..Counts::default()
        }
    }

    /// Searches each position of the game, and lengthens that to `plies` with the engines' moves.
    fn play(&self, root: &str, moves: &mut Vec<String>, plies: usize) -> Vec<Counts> {
        let mut engines = [(); 2].map(|()| Engine::stockfish(self.engine, self.tables, &[]));
        let mut counts = Vec::new();
        for ply in 0..plies {
            let (engine, before) = (&mut engines[ply % 2], self.totals());
            let (ran, started) = (running_times(engine), Instant::now());
            engine.go_on(&format!("{root} moves {}", moves[..ply].join(" ")), LIMIT);
            let (search, elapsed, after) = (engine.finish(), started.elapsed(), self.totals());
            counts.push(Counts {
                searches: 1,
                nodes: search.nodes,
                elapsed,
                running: search_time(engine, &ran),
                answered: search.table_hits,
                missed: after.missed - before.missed,
                reads: after.reads - before.reads,
                bytes: after.bytes - before.bytes,
            });
            match search.best_move.filter(|it| it != "(none)") {
                Some(best) if moves.len() == ply => moves.push(best),
                Some(_) => {}
                None => break,
            }
        }
        counts
    }
}

fn stick(tables: &Path) -> Drive {
    let drive = Drive::mount(tables);
    drive.become_stick();
    drive
}

/// For each way to get the tables, the searches of each game.
type Results = BTreeMap<&'static str, Vec<Vec<Counts>>>;

fn play_every_way(args: &Args, has: &impl Fn(Part) -> bool, root: &str, results: &mut Results) {
    let (mut moves, plies) = (Vec::new(), 2 * args.moves);
    let mut play =
        |name, engine: &str, tables: &Path, daemon: Option<&Daemon>, drive: Option<&Drive>| {
            let board = Board {
                engine,
                tables,
                daemon,
                drive,
            };
            let game = board.play(root, &mut moves, plies);
            results.entry(name).or_default().push(game);
        };
    let home = tempfile::tempdir().unwrap();
    let list = home.path().join("hot.json");
    let flags = ["--cache", &args.cache, "--hot-list", list.to_str().unwrap()];
    let drive = stick(&args.tables);
    let mut daemon = Daemon::start(&[drive.path()], &flags);
    play(
        "cold",
        "ours",
        &daemon.socket(),
        Some(&daemon),
        Some(&drive),
    );
    let reads = &daemon.status()["reads"];
    eprintln!(
        "{root}: read ahead {}, in reach {}",
        reads["ahead"], reads["in_reach"]
    );
    if has(Part::Restart) {
        daemon.stop();
        drive.drop_kernel_cache();
        let started = Instant::now();
        daemon.restart();
        await_idleness(&daemon);
        let used = daemon.count("/cache/used_bytes") >> 20;
        eprintln!("{used} MiB were back after {:.1?}", started.elapsed());
        play(
            "restart",
            "ours",
            &daemon.socket(),
            Some(&daemon),
            Some(&drive),
        );
    }
    drop(daemon);
    if has(Part::Memory) {
        let mut flags = vec!["--cache", "4G"];
        flags.extend(["--pin", "KRPvKRP:wdl", "--pin", "KRPvKR:wdl"]);
        let daemon = Daemon::start(&[&args.tables], &flags);
        await_idleness(&daemon);
        for name in [WARMING, "memory"] {
            play(name, "ours", &daemon.socket(), Some(&daemon), None);
        }
    }
    if has(Part::Bare) {
        play("no tables", "ours", Path::new("<empty>"), None, None);
    }
    if has(Part::Stock) {
        let drive = stick(&args.tables);
        play("stock cold", "stock", drive.path(), None, Some(&drive));
        play("stock memory", "stock", drive.path(), None, Some(&drive));
    }
}

/// The run that brings into memory what is not pinned.
const WARMING: &str = "warming";

fn await_idleness(daemon: &Daemon) {
    eventually("the daemon has stopped reading", || {
        let reads = daemon.count("/reads/count");
        std::thread::sleep(Duration::from_millis(200));
        daemon.count("/reads/count") == reads
    });
}

fn print_table(results: &Results, name: &str, plies: usize) {
    let total = |name: &str, plies: std::ops::Range<usize>| {
        let games = results.get(name)?.iter();
        let searches = games.flat_map(|game| game.iter().take(plies.end).skip(plies.start));
        Some(Counts::sum(searches)).filter(|it| it.searches > 0)
    };
    println!(
        "\n{name}, for each search\nMove      Running  Of memory's   Nodes/s   Probes  Answered   Reads     MiB"
    );
    let later = (2..=plies / 2).map(|at| (at.to_string(), 2 * at - 2..2 * at));
    let first = [("1, White".to_owned(), 0..1), ("1, Black".to_owned(), 1..2)];
    let settled = (format!("{SETTLED_MOVE} on"), 2 * SETTLED_MOVE - 2..plies);
    let spans = first.into_iter().chain(later);
    for (label, plies) in spans.chain([settled, ("All".to_owned(), 0..plies)]) {
        let Some(it) = total(name, plies.clone()) else {
            continue;
        };
        let memory = if name.starts_with("stock") {
            "stock memory"
        } else {
            "memory"
        };
        let share =
            total(memory, plies).map_or(f64::NAN, |best| it.running_share() / best.running_share());
        let (probes, each) = (it.answered + it.missed, it.searches as f64);
        println!(
            "{label:<8} {:>7.1}% {:>11.1}% {:>9.0} {:>8.0} {:>8.1}% {:>7.0} {:>7.2}",
            100.0 * it.running_share(),
            100.0 * share,
            it.node_rate(),
            probes as f64 / each,
            100.0 * it.answered as f64 / probes as f64,
            it.reads as f64 / each,
            it.bytes as f64 / each / f64::from(1 << 20),
        );
    }
}

pub fn run(args: &Args, has: impl Fn(Part) -> bool) {
    let mut results = Results::new();
    for root in &args.roots {
        play_every_way(args, &has, root, &mut results);
    }
    for name in results.keys().filter(|&&name| name != WARMING) {
        print_table(&results, name, 2 * args.moves);
    }
}
