//! Any two builds side by side, such as a release and a change to it. Each library talks only to its
//! own build's daemon.
//!
//! `cargo bench --bench builds -- probe --builds OLD NEW --tables DIR DIR --endings KQvKR`

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use clap::{Parser, ValueEnum};
use endbase::{Folder, Layers, Material, Position, Tablebase};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use testkit::library::{Board, FAILED, Fathom};
use testkit::percentiles;

const PROBES: usize = 200_000;
const ROUNDS: usize = 9;
const LINES: usize = 12;
const RANKINGS: usize = 100;
const SEARCHES: [&str; 4] = [
    "--mate 3",
    "--mate 3 --only-move",
    "--mate 8",
    "--mate 8 --only-move",
];

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Processor seconds to make each ending at default effort, beside its smaller ones
    Generate,
    /// Processor seconds of a first `serve`, until it has made its tables
    Serve,
    /// Processor seconds of `line` from some won positions
    Line,
    /// Nanoseconds for a warm WDL probe of the first folder of tables, in a folder and through a daemon
    Probe,
    /// Milliseconds to rank a position's moves by DTM, with nothing decoded yet
    Rank,
    /// Processor milliseconds of some searches for mates
    Find,
}

#[derive(Parser)]
struct Args {
    part: Part,
    /// The folders with `endbase` and `libendbase.so`
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], required = true)]
    builds: Vec<PathBuf>,
    /// A folder of tables for each
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], default_values = ["old", "new"])]
    tables: Vec<PathBuf>,
    /// For all parts but `serve`
    #[arg(long, value_delimiter = ',')]
    #[arg(required_if_eq_any = [("part", "generate"), ("part", "line"), ("part", "probe")])]
    #[arg(required_if_eq_any = [("part", "rank"), ("part", "find")])]
    endings: Vec<Material>,
    /// The layers that `generate` makes
    #[arg(long, default_value = "wdl,dtz,dtm")]
    layers: String,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn positions(ending: Material) -> impl Iterator<Item = Position> {
    let mut random = fastrand::Rng::with_seed(1);
    std::iter::repeat_with(move || testkit::random_position(ending, &mut random))
}

fn report(what: impl std::fmt::Display, [old, new]: [f64; 2]) {
    println!("| {what} | {old:.1} | {new:.1} | {:.2} |", new / old);
}

/// The processor time of the programs that `run` starts and waits for.
fn processor_seconds(run: impl FnOnce()) -> f64 {
    let used = || {
        let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
        (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
    };
    let before = used();
    run();
    used() - before
}

impl Args {
    fn endbase(&self, build: usize) -> Command {
        Command::new(self.builds[build].join("endbase"))
    }

    /// The processor time of each build's program.
    fn seconds(&self, words: &[&str]) -> [f64; 2] {
        [0, 1].map(|at| {
            processor_seconds(|| {
                let mut command = self.endbase(at);
                command.args(words).arg("--dir").arg(&self.tables[at]);
                let output = command.output().unwrap();
                assert!(output.status.success(), "{output:?}");
            })
        })
    }

    fn first_serves(&self) -> [f64; 2] {
        [0, 1].map(|at| {
            let home = tempfile::tempdir().unwrap();
            let is_made = |it: &Material| home.path().join(format!("endbase/{it}.ebt")).exists();
            processor_seconds(|| {
                let mut daemon = (self.endbase(at).args(["serve", "--socket"]))
                    .arg(home.path().join("socket"))
                    .env("XDG_DATA_HOME", home.path())
                    .stdout(Stdio::null())
                    .stderr(Stdio::null())
                    .spawn()
                    .unwrap();
                while !Material::all_up_to(4).iter().all(is_made) {
                    assert!(daemon.try_wait().unwrap().is_none(), "`serve` has stopped");
                    std::thread::sleep(Duration::from_millis(100));
                }
                daemon.kill().and_then(|()| daemon.wait()).unwrap();
            })
        })
    }

    fn lines(&self, ending: Material) -> [f64; 2] {
        let tables = Folder::open(&self.tables[0]).unwrap();
        let is_long = |it: &Position| tables.probe(it, Layers::DTM).unwrap().dtm > Some(20);
        let each = positions(ending).filter(is_long).take(LINES);
        each.map(|position| self.seconds(&["line", &position.to_string()]))
            .fold([0.0; 2], |sums, it| [sums[0] + it[0], sums[1] + it[1]])
    }

    fn report_rankings(&self, ending: Material) {
        let libraries =
            [0, 1].map(|at| Fathom::load(&self.builds[at].join("libendbase.so"), &self.tables[at]));
        let mut times = [const { Vec::new() }; 2];
        for position in positions(ending).take(RANKINGS) {
            let ranked = [0, 1].map(|at| libraries[at].rank_afresh(&self.tables[at], &position));
            assert_eq!(ranked[0].0, ranked[1].0, "{position}");
            (0..2).for_each(|at| times[at].push(1e3 * ranked[at].1.as_secs_f64()));
        }
        let means = times
            .each_ref()
            .map(|it| it.iter().sum::<f64>() / RANKINGS as f64);
        report(format_args!("{ending}, mean"), means);
        let slow = times.map(|it| percentiles(it, [99])[0]);
        report(format_args!("{ending}, 99th percentile"), slow);
    }

    fn report_searches(&self, ending: Material) {
        for search in SEARCHES {
            let command = format!("find {ending} {search}");
            let seconds = self.seconds(&Vec::from_iter(command.split(' ')));
            report(format_args!("`{command}`"), seconds.map(|it| 1e3 * it));
        }
    }

    /// The median of rounds that alternate between the libraries.
    fn probes(&self, ending: Material, sources: [&Path; 2]) -> [f64; 2] {
        let libraries =
            [0, 1].map(|at| Fathom::load(&self.builds[at].join("libendbase.so"), sources[at]));
        let boards = Vec::from_iter(positions(ending).take(PROBES).map(|it| Board::from(&it)));
        for board in &boards {
            let [old, new] = libraries.each_ref().map(|library| library.wdl(board));
            assert!(old == new && new != FAILED, "{board:?}");
        }
        let time = |library: &Fathom| {
            let start = Instant::now();
            boards
                .iter()
                .for_each(|board| _ = black_box(library.wdl(board)));
            start.elapsed()
        };
        let rounds = [(); ROUNDS].map(|()| libraries.each_ref().map(time));
        [0, 1].map(|at| {
            let [median] = percentiles(rounds.map(|round| round[at]).to_vec(), [50]);
            median.as_nanos() as f64 / PROBES as f64
        })
    }

    fn probes_through_daemons(&self, ending: Material) -> [f64; 2] {
        let home = tempfile::tempdir().unwrap();
        let sockets = ["old", "new"].map(|name| home.path().join(name));
        let daemons = [0, 1].map(|at| {
            let mut command = self.endbase(at);
            command
                .args(["serve", "--log-level", "error", "--dir"])
                .arg(&self.tables[0]);
            command
                .arg("--socket")
                .arg(&sockets[at])
                .stdout(Stdio::null())
                .spawn()
                .unwrap()
        });
        while !sockets.iter().all(|socket| socket.exists()) {
            std::thread::sleep(Duration::from_millis(10));
        }
        let times = self.probes(ending, [&sockets[0], &sockets[1]]);
        for mut daemon in daemons {
            daemon.kill().and_then(|()| daemon.wait()).unwrap();
        }
        times
    }
}

fn main() {
    let args = Args::parse();
    println!("| | Old | New | Ratio |\n|---|---|---|---|");
    let endings = args.endings.iter().copied();
    match args.part {
        Part::Generate => endings.for_each(|it| {
            report(
                it,
                args.seconds(&["generate", &it.to_string(), "--layers", &args.layers]),
            )
        }),
        Part::Serve => report("First `serve`", args.first_serves()),
        Part::Line => endings.for_each(|it| report(it, args.lines(it))),
        Part::Rank => endings.for_each(|it| args.report_rankings(it)),
        Part::Find => endings.for_each(|it| args.report_searches(it)),
        Part::Probe => {
            for ending in endings {
                report(
                    format_args!("{ending}, folder"),
                    args.probes(ending, [&args.tables[0]; 2]),
                );
                report(
                    format_args!("{ending}, daemon"),
                    args.probes_through_daemons(ending),
                );
            }
        }
    }
}
