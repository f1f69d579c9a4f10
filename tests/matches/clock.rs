//! Games on a short clock, while one fault follows another. Ours and stock play side by side, each
//! against itself, so this needs two idle cores.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use endbase::Folder;
use testkit::samples::Formats;
use testkit::site::{Fault, Site};
use testkit::uci::{Engine, Silence};

use crate::game::Game;
use crate::games_or;

const BASE: Duration = Duration::from_secs(2);
const INCREMENT: Duration = Duration::from_millis(20);
/// By then a player has used most of the base time.
const LONGEST_GAME: usize = 80;
const FAULT_TIME: Duration = Duration::from_secs(4);
const SOUND_TIME: Duration = Duration::from_secs(2);
/// A small part of the tables, as a cache is of a real set.
const CACHE: [&str; 2] = ["--cache", "4M"];

#[derive(Default)]
struct Row {
    moves: usize,
    with_hits: usize,
    longest: Duration,
    late: usize,
    dead: usize,
}

/// The fault that is on, or else the last one.
#[derive(Clone, Copy)]
struct Phase {
    fault: Fault,
    is_on: bool,
}

struct Player<'a> {
    name: &'a str,
    path: std::path::PathBuf,
    phase: &'a Mutex<Phase>,
    rows: BTreeMap<Fault, Row>,
}

impl Player<'_> {
    fn start(&self) -> Engine {
        Engine::stockfish(self.name, &self.path, &[])
    }

    fn row(&mut self) -> &mut Row {
        let Phase { fault, is_on } = *self.phase.lock().unwrap();
        self.rows
            .entry(if is_on { fault } else { Fault::None })
            .or_default()
    }

    /// The side that fell silent, and how.
    fn play(&mut self, engines: &mut [Engine; 2], mut game: Game) -> Result<(), (usize, Silence)> {
        for (side, engine) in engines.iter_mut().enumerate() {
            engine.send("ucinewgame");
            engine
                .try_synchronise()
                .map_err(|silence| (side, silence))?;
        }
        let mut clocks = [BASE; 2];
        while !game.is_over() && game.plies() < LONGEST_GAME {
            let [white, black, gain] = [clocks[0], clocks[1], INCREMENT].map(|it| it.as_millis());
            let limit = format!("wtime {white} btime {black} winc {gain} binc {gain}");
            let (side, started) = (game.turn(), Instant::now());
            engines[side].go_on(&game.command(), &limit);
            let search = engines[side].finish_by(started + clocks[side]);
            let (taken, row) = (started.elapsed(), self.row());
            row.longest = row.longest.max(taken);
            let search = search.map_err(|silence| (side, silence))?;
            clocks[side] = clocks[side]
                .checked_sub(taken)
                .ok_or((side, Silence::Late))?
                + INCREMENT;
            row.moves += 1;
            row.with_hits += usize::from(search.table_hits > 0);
            game.play(&search.best_move.unwrap());
        }
        Ok(())
    }

    fn play_all(mut self, formats: &Formats) -> BTreeMap<Fault, Row> {
        let referee = Folder::open(formats.ours.path()).unwrap();
        let mut engines = [self.start(), self.start()];
        for number in 0..games_or(100) {
            let opening = formats.opening(number % 4, &mut fastrand::Rng::with_seed(number as u64));
            if let Err((side, silence)) = self.play(&mut engines, Game::new(opening, &referee)) {
                // Damage may show only after its fault has ended.
                let row = self
                    .rows
                    .entry(self.phase.lock().unwrap().fault)
                    .or_default();
                row.late += usize::from(silence == Silence::Late);
                row.dead += usize::from(silence == Silence::Dead);
                engines[side] = self.start();
            }
        }
        self.rows
    }
}

/// Plays the match of one build, and prints how it fared under each fault.
fn run_match(name: &str, mut site: Site, formats: &Formats) -> (usize, usize) {
    let phase = Mutex::new(Phase {
        fault: Fault::None,
        is_on: false,
    });
    let player = Player {
        name,
        path: site.path(),
        phase: &phase,
        rows: BTreeMap::new(),
    };
    let rows = scope(|scope| {
        let player = scope.spawn(|| player.play_all(formats));
        for fault in [Fault::DriveSlow].into_iter().chain(Fault::OUTAGES).cycle() {
            sleep(SOUND_TIME);
            if player.is_finished() {
                break;
            }
            let applies = site.daemon.is_some() || fault < Fault::DaemonStopped;
            if applies {
                *phase.lock().unwrap() = Phase { fault, is_on: true };
            }
            site.begin(fault);
            sleep(FAULT_TIME);
            site.end(fault);
            phase.lock().unwrap().is_on = false;
        }
        player.join().unwrap()
    });
    let mut table = format!("\nStockfish ({name}), {} games\n", games_or(100));
    table += "| Fault | Moves | With table hits | Longest move, ms | Lost on time | Crashed |\n";
    for (
        fault,
        Row {
            moves,
            with_hits,
            longest,
            late,
            dead,
        },
    ) in &rows
    {
        let longest = longest.as_millis();
        table += &format!("| {fault:?} | {moves} | {with_hits} | {longest} | {late} | {dead} |\n");
    }
    print!("{table}");
    rows.values()
        .fold((0, 0), |sums, row| (sums.0 + row.late, sums.1 + row.dead))
}

#[test]
#[ignore = "a timed match, which needs root and tests/matches/build-stockfish"]
fn ours_neither_loses_on_time_nor_crashes() {
    let formats = Formats::new();
    let files = formats.syzygy.path();
    let (late, dead) = scope(|scope| {
        scope.spawn(|| run_match("stock", Site::new(files), &formats));
        run_match("ours", Site::with_daemon(files, &CACHE), &formats)
    });
    assert_eq!((late, dead), (0, 0));
}
