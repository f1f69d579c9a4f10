//! What the socket and the shared cache cost, beside a bare echo and the library used directly.
//!
//! `ENDBASE_TABLES` names a folder, and the arguments name endings in it. Without them it takes
//! KQvKR at quick effort. With the argument `memory` it makes a cold run instead,
//! through a cache of 64 MiB, or of `ENDBASE_CACHE`.

use std::env;
use std::hint::black_box;
use std::io::{Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use endbase::{Folder, Layers, Material, Position, Tablebase};
use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;
use testkit::daemon::Daemon;
use testkit::percentiles;

const ROUNDS: usize = 31;
const BATCH: usize = 1000;
/// The sizes of a `PROBE` with one position, and of its reply.
const REQUEST_BYTES: usize = 93;
const REPLY_BYTES: usize = 28;

type Contender<'a> = &'a dyn Fn(&[Position]);

/// Threads and processes that start later inherit this.
fn run_on(cpu: usize) {
    let mut only = CpuSet::new();
    only.set(cpu).unwrap();
    sched_setaffinity(Pid::from_raw(0), &only).unwrap();
}

fn echo() {
    let mut socket = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned().unwrap());
    let mut bytes = [0; REQUEST_BYTES];
    while socket.read_exact(&mut bytes).is_ok() {
        socket.write_all(&bytes[..REPLY_BYTES]).unwrap();
    }
}

/// The median nanoseconds a position of each contender. They take turns, so that noise hits all.
fn race<const N: usize>(
    positions: &[Position],
    per_round: usize,
    contenders: [Contender; N],
) -> [f64; N] {
    let mut times = [const { Vec::new() }; N];
    for part in positions.chunks_exact(per_round).cycle().take(ROUNDS) {
        for (contender, times) in contenders.iter().zip(&mut times) {
            let started = Instant::now();
            contender(part);
            times.push(started.elapsed().as_nanos() as f64 / per_round as f64);
        }
    }
    times.map(|times| percentiles(times, [50])[0])
}

fn singly(tables: &impl Tablebase, positions: &[Position]) {
    for position in positions {
        black_box(tables.probe_wdl(position).unwrap());
    }
}

fn in_batches(tables: &impl Tablebase, positions: &[Position]) {
    for batch in positions.chunks(BATCH) {
        assert!(
            tables
                .probe_batch(batch, Layers::WDL)
                .iter()
                .all(Result::is_ok)
        );
    }
}

fn compare(tables: &Path, positions: &[Position], [client_cpu, server_cpu]: [usize; 2]) {
    run_on(server_cpu);
    let daemon = Daemon::start(&[tables], &["--cache", "1G"]);
    let (ours, theirs) = UnixStream::pair().unwrap();
    let mut command = Command::new(env::current_exe().unwrap());
    let mut server = command
        .arg("echo")
        .stdin(OwnedFd::from(theirs))
        .spawn()
        .unwrap();
    drop(command);
    run_on(client_cpu);

    let folder = Folder::open_all(&[tables], 1 << 30).unwrap();
    let (plain, sharing) = (daemon.client().without_shared_cache(), daemon.client());
    sharing.connect().unwrap();
    let expected = folder.probe_batch(positions, Layers::WDL);
    assert!(plain.probe_batch(positions, Layers::WDL) == expected);
    assert!(sharing.probe_batch(positions, Layers::WDL) == expected);

    let echoes = |part: &[Position]| {
        for _ in part {
            (&ours).write_all(&[0; REQUEST_BYTES]).unwrap();
            (&ours).read_exact(&mut [0; REPLY_BYTES]).unwrap();
        }
    };
    let cores = if client_cpu == server_cpu {
        "one core"
    } else {
        "two cores"
    };
    let report = |what: &str, [ours, peer]: [f64; 2], beside: &str| {
        let ratio = ours / peer;
        println!(
            "  {cores:9}  {what:19} {ours:7.0} ns   {beside:7} {peer:7.0} ns   ratio {ratio:.2}"
        );
    };
    report(
        "round trip",
        race(positions, 500, [&|it| singly(&plain, it), &echoes]),
        "echo",
    );
    let batches = race(
        positions,
        10 * BATCH,
        [&|it| in_batches(&plain, it), &|it| in_batches(&folder, it)],
    );
    report("in a batch of 1,000", batches, "library");
    let hits = race(
        positions,
        10_000,
        [&|it| singly(&sharing, it), &|it| singly(&folder, it)],
    );
    report("shared-cache hit", hits, "library");
    drop(ours);
    server.wait().unwrap();
}

/// Probes at random through a small cache, and reports the reads and the daemon's memory.
fn measure_memory(tables: &Path, positions: &[Position]) {
    let cache = env::var("ENDBASE_CACHE").unwrap_or_else(|_| "64M".to_owned());
    let daemon = Daemon::start(&[tables], &["--cache", &cache]);
    let (client, (first, rest)) = (daemon.client(), positions.split_at(BATCH));
    let counts = || [daemon.count("/reads/count"), daemon.count("/probes/misses")];
    singly(&client, first);
    let before = counts();
    singly(&client, rest);
    let [reads, misses] = [0, 1].map(|at| counts()[at] - before[at]);
    println!(
        "{} WDL probes with the guides in memory: {misses} cold, {reads} reads",
        rest.len()
    );
    let distances = client.probe_batch(&rest[..3 * BATCH], Layers::ALL);
    assert!(distances.iter().all(Result::is_ok));
    let [used, anonymous, shared] = [
        daemon.count("/cache/used_bytes"),
        daemon.resident("RssAnon:"),
        daemon.resident("RssShmem:"),
    ]
    .map(|bytes| bytes as f64 / f64::from(1 << 20));
    println!("after 3,000 more of all layers: {used:.1} MiB of {cache} in use");
    println!("RssAnon {anonymous:.1} MiB, RssShmem {shared:.1} MiB");
}

fn main() {
    let args: Vec<String> = env::args().skip(1).collect();
    let has = |word: &str| args.iter().any(|arg| arg == word);
    if has("echo") {
        return echo();
    }
    let tables = env::var_os("ENDBASE_TABLES");
    let tables = tables.map_or_else(|| testkit::small_tables().to_owned(), PathBuf::from);
    let names = args
        .iter()
        .filter(|arg| !arg.starts_with('-') && *arg != "memory");
    let mut endings: Vec<Material> = names.map(|name| name.parse().unwrap()).collect();
    if endings.is_empty() {
        endings.push("KQvKR".parse().unwrap());
    }
    let mut random = fastrand::Rng::with_seed(1);
    let mut positions_of = |endings: &[Material]| -> Vec<_> {
        let endings = endings.iter().cycle().take(100_000);
        endings
            .map(|&ending| testkit::random_position(ending, &mut random))
            .collect()
    };
    if has("memory") {
        return measure_memory(&tables, &positions_of(&endings));
    }
    let allowed = sched_getaffinity(Pid::from_raw(0)).unwrap();
    let cpus: Vec<_> = (0..CpuSet::count())
        .filter(|&cpu| allowed.is_set(cpu) == Ok(true))
        .collect();
    for ending in endings {
        println!("{ending}, time for one WDL probe");
        let positions = positions_of(&[ending]);
        for &server_cpu in cpus.iter().take(2) {
            compare(&tables, &positions, [cpus[0], server_cpu]);
        }
    }
}
