//! The cache and the daemon at the size of a six-piece set.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use endbase::client::Client;
use endbase::{Material, Position, Tablebase};
use testkit::daemon::{Daemon, eventually};
use testkit::drive::Drive;
use testkit::random_position;
use testkit::stand_ins::stand_ins;

/// The working set has a page for each position, and fills a half of the cache.
const CACHE: &str = "32M";
const WORKING_SET: usize = 4096;
const SPAN: Duration = Duration::from_secs(10);
/// An engine searches between its probes.
const PROBES_PER_MILLISECOND: usize = 50;

fn share_answered(client: &Client, positions: &[Position]) -> f64 {
    let (started, mut random) = (Instant::now(), fastrand::Rng::with_seed(2));
    let (mut asked, mut answered) = (0, 0);
    while started.elapsed() < SPAN {
        for _ in 0..PROBES_PER_MILLISECOND {
            let position = &positions[random.usize(..positions.len())];
            answered += usize::from(client.try_probe_wdl(position).is_ok());
        }
        asked += PROBES_PER_MILLISECOND;
        std::thread::sleep(Duration::from_millis(1));
    }
    100.0 * answered as f64 / asked as f64
}

pub fn scan(tables: &Path, ending: Material) {
    println!("\nOne client has {WORKING_SET} positions of {ending} in a cache of {CACHE}");
    for place in ["in memory", "on the stick"] {
        let drive = Drive::mount(tables);
        drive.become_stick();
        let folder = if place == "in memory" {
            tables
        } else {
            drive.path()
        };
        let daemon = Daemon::start(&[folder], &["--cache", CACHE]);
        let (client, mut random) = (daemon.client(), fastrand::Rng::with_seed(1));
        let positions =
            Vec::from_iter((0..WORKING_SET).map(|_| random_position(ending, &mut random)));
        client.connect().unwrap();
        positions
            .iter()
            .for_each(|it| _ = client.probe_wdl(it).unwrap());
        let (alone, is_over) = (share_answered(&client, &positions), AtomicBool::new(false));
        let reads = daemon.count("/reads/count");
        let beside = std::thread::scope(|scope| {
            scope.spawn(|| {
                let scanner = daemon.client();
                while !is_over.load(Relaxed) {
                    scanner
                        .probe_wdl(&random_position(ending, &mut random))
                        .unwrap();
                }
            });
            let share = share_answered(&client, &positions);
            is_over.store(true, Relaxed);
            share
        });
        let reads = daemon.count("/reads/count") - reads;
        println!(
            "Files {place}: {alone:.2}% answered alone, {beside:.2}% beside a scan of {reads} reads"
        );
    }
}

pub fn start() {
    let (folder, endings, bytes) = stand_ins();
    let drive = Drive::mount(folder.path());
    drive.become_stick();
    let started = Instant::now();
    let daemon = Daemon::start(&[drive.path()], &[]);
    eventually("all are served", || daemon.count("/endings") == endings);
    let (took, reads) = (started.elapsed(), drive.reads().len());
    println!(
        "\n{endings} endings of {} GiB: ready after {took:.2?} and {reads} reads",
        bytes >> 30
    );
    drive.drop_kernel_cache();
    std::thread::sleep(SPAN);
    println!("Idle for {SPAN:?}: {} reads", drive.reads().len() - reads);
}
