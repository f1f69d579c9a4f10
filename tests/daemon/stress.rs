//! Processes and threads that probe through a cache far smaller than the tables.
//!
//! For the long run, set `ENDBASE_STRESS_PROBES`, and perhaps `ENDBASE_STRESS_TABLES` (a folder) and
//! `ENDBASE_STRESS_CACHE` (in KiB).

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use endbase::client::Client;
use endbase::{ErrorKind, Folder, Layers, Position, Tablebase, Value};
use testkit::daemon::{Daemon, eventually};
use testkit::{random_position, small_tables};

use crate::setting;

const PROCESSES: u64 = 3;
const THREADS: u64 = 2;
/// The test starts itself again, as a client of the socket in this variable.
const WORKER: &str = "ENDBASE_STRESS_SOCKET";

/// Probes until `count` are answered. Each new position evicts something, and the last few are then
/// probed over and over, so that readers are inside the pages that the other threads push out.
fn probe(client: &Client, cases: &[(Position, Value)], count: u64, seed: u64) {
    let (mut random, mut answered) = (fastrand::Rng::with_seed(seed), 0);
    let mut recent = [&cases[0]; 8];
    while answered < count {
        let case @ (position, value) = &cases[random.usize(..cases.len())];
        match value.dtm {
            Some(_) => assert_eq!(client.probe(position, Layers::ALL), Ok(*value)),
            None => assert_eq!(client.probe_wdl(position), Ok(value.wdl)),
        }
        recent.rotate_left(1);
        (recent[0], answered) = (case, answered + 1);
        for (position, value) in recent.iter().cycle().take(200) {
            match client.try_probe_wdl(position).map_err(|error| error.kind()) {
                Err(ErrorKind::NotYet) => continue,
                answer => assert_eq!(answer, Ok(value.wdl), "{position}"),
            }
            answered += 1;
        }
    }
}

fn work(socket: &Path, tables: &Path, count: u64) {
    let folder = Folder::open(tables).unwrap();
    let endings = folder.endings().unwrap();
    let mut random = fastrand::Rng::with_seed(setting("ENDBASE_STRESS_SEED", 0));
    let case = |number: u64| {
        let position = random_position(endings[random.usize(..endings.len())].ending, &mut random);
        // Distances take thousands of times as long.
        let layers = if number.is_multiple_of(200) {
            Layers::ALL
        } else {
            Layers::WDL
        };
        Some((position, folder.probe(&position, layers).ok()?))
    };
    let cases: Vec<_> = (0..4000).filter_map(case).collect();
    let client = Client::at(socket).with_timeout(Duration::MAX);
    client.connect().unwrap();
    std::thread::scope(|scope| {
        for seed in 0..THREADS {
            let (client, cases) = (&client, &cases);
            scope.spawn(move || probe(client, cases, count.div_ceil(THREADS), seed));
        }
    });
}

/// Rules M5, U3, U4.
#[test]
fn no_value_is_wrong_under_constant_eviction_while_a_client_is_killed() {
    let tables = env::var_os("ENDBASE_STRESS_TABLES");
    let tables = tables.map_or_else(|| small_tables().to_owned(), PathBuf::from);
    let probes = setting("ENDBASE_STRESS_PROBES", 600_000);
    if let Some(socket) = env::var_os(WORKER) {
        return work(socket.as_ref(), &tables, probes);
    }
    let cache = format!("{}K", setting("ENDBASE_STRESS_CACHE", 256));
    let daemon = Daemon::start(&[&tables], &["--cache", &cache, "--read-timeout", "1000"]);
    let worker = |seed: u64, probes: u64| {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args([
            "--nocapture",
            "--exact",
            std::thread::current().name().unwrap(),
        ]);
        command
            .env(WORKER, daemon.socket())
            .env("ENDBASE_STRESS_TABLES", &tables);
        command.env("ENDBASE_STRESS_SEED", seed.to_string());
        command.env("ENDBASE_STRESS_PROBES", probes.to_string());
        command.stdout(Stdio::null()).spawn().unwrap()
    };
    let mut victim = worker(PROCESSES, probes);
    eventually("the victim is at work", || daemon.count("/reads/count") > 0);
    let start = |seed| worker(seed, probes.div_ceil(PROCESSES));
    let workers: Vec<_> = (0..PROCESSES).map(start).collect();
    eventually("the others are too", || daemon.count("/clients") > 2);
    victim.kill().unwrap();
    victim.wait().unwrap();
    let ends: Vec<_> = workers
        .into_iter()
        .map(|mut it| it.wait().unwrap())
        .collect();
    assert!(ends.iter().all(|end| end.success()));
    let (reads, bytes) = (daemon.count("/reads/count"), daemon.count("/reads/bytes"));
    println!("{probes} probes answered through {cache}, with {reads} reads of {bytes} bytes");
    assert!(bytes > 10 * daemon.count("/cache/bytes"));
}
