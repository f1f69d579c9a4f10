//! How quickly `endbase web` answers `/standard`, on a folder and through the daemon.
//!
//! `ENDBASE_TABLES` names a folder, and the arguments name endings in it. The default is each of
//! its five-piece endings with DTM. The load comes from this process, on the same machine.
//!
//! With the argument `memory` it measures the peak memory instead, on tables of its own. A
//! second argument picks the loads that have it in their names.

mod memory;

use std::env;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use endbase::{Folder, Layer, Material, Position, Setup, Tablebase};
use testkit::daemon::Daemon;
use testkit::percentiles;
use testkit::web_server::{Server, target};

const CONNECTIONS: usize = 8;
/// Few enough that their blocks stay decoded.
const HOT_POSITIONS: usize = 12;
const NEW_POSITIONS: usize = 3000;

/// Requests a second, over `time`. `next` gives the target of each.
fn throughput(server: &Server, time: Duration, next: impl Fn(usize) -> String + Sync) -> f64 {
    let started = Instant::now();
    let load = |first: usize| {
        let (mut connection, mut count) = (server.connect(), 0);
        while started.elapsed() < time {
            assert_eq!(
                connection.get(&next(first + CONNECTIONS * count)).status,
                200
            );
            count += 1;
        }
        count
    };
    let requests: usize = std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..CONNECTIONS).map(|at| scope.spawn(move || load(at))));
        threads.into_iter().map(|it| it.join().unwrap()).sum()
    });
    requests as f64 / started.elapsed().as_secs_f64()
}

/// The times of one request after another, for as many of `positions` as fit in `time`.
fn latencies(server: &Server, positions: &[Position], time: Duration) -> Vec<Duration> {
    let (mut connection, started, mut times) = (server.connect(), Instant::now(), Vec::new());
    for position in positions.iter().take_while(|_| started.elapsed() < time) {
        let asked = Instant::now();
        let response = connection.get(&target("/standard", position));
        times.push(asked.elapsed());
        let reply = response.json();
        assert!(
            reply["dtm"].is_number() || reply["checkmate"] == true,
            "{position}"
        );
    }
    times
}

fn measure(name: &str, server: &Server, positions: &[Position], unit: Duration) {
    let times = latencies(server, positions, 18 * unit);
    let count = times.len();
    let [median, rare, most] = percentiles(times, [50, 99, 100]).map(|it| it.as_secs_f64() * 1e3);
    println!(
        "{name}: {count} new positions: median {median:.1} ms, 99th percentile {rare:.1} ms (target 50), most {most:.1} ms"
    );

    let hot = &positions[..HOT_POSITIONS];
    latencies(server, hot, Duration::MAX);
    let rate = throughput(server, 5 * unit, |at| {
        target("/standard", hot[at % hot.len()])
    });
    println!("{name}: cached answers: {rate:.0} requests a second (target 5000)");

    // A new move number misses the cache of answers, and needs no new block.
    let renumbered = |at: usize| {
        let setup = Setup {
            move_number: at as u32 + 2,
            ..*hot[at % hot.len()].setup()
        };
        target("/standard", Position::try_from(setup).unwrap())
    };
    let rate = throughput(server, 5 * unit, renumbered);
    println!("{name}: decoded blocks: {rate:.0} requests a second (target 5000)");
}

fn main() {
    if env::args().any(|arg| arg == "memory") {
        return memory::main();
    }
    let Some(tables) = env::var_os("ENDBASE_TABLES").map(PathBuf::from) else {
        return println!("skipped: set ENDBASE_TABLES to a folder with five-piece endings");
    };
    let names = env::args().skip(1).filter(|arg| !arg.starts_with('-'));
    let mut endings: Vec<Material> = names.map(|name| name.parse().unwrap()).collect();
    if endings.is_empty() {
        let mut all = Folder::open(&tables).unwrap().endings().unwrap();
        all.retain(|info| info.ending.piece_count() == 5 && info.layers.contains(Layer::Dtm));
        endings.extend(all.iter().map(|info| info.ending));
    }
    assert!(
        !endings.is_empty(),
        "the folder has no five-piece ending with DTM"
    );
    println!("{} endings of {}", endings.len(), tables.display());

    let mut random = fastrand::Rng::with_seed(1);
    let chosen = endings.iter().cycle().take(NEW_POSITIONS);
    let positions = Vec::from_iter(chosen.map(|&it| testkit::random_position(it, &mut random)));
    // Only `cargo bench` passes this flag. Without it the run is a short check.
    let is_timed = env::args().any(|arg| arg == "--bench");
    let unit = Duration::from_millis(if is_timed { 1000 } else { 50 });
    measure("folder", &Server::on(&tables, &[]), &positions, unit);
    let daemon = Daemon::start(&[&tables], &[]);
    let server = Server::start("--socket", daemon.socket(), &[]);
    measure("daemon", &server, &positions, unit);
}
