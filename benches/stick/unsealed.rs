//! The first six-piece answer from Syzygy files that nobody has sealed.

use std::time::{Duration, Instant};

use endbase::{Position, Tablebase, Tables};
use testkit::daemon::Daemon;
use testkit::drive::Drive;
use testkit::syzygy::write_stand_in;

/// Stand-ins with the sizes of the published WDL files. The position needs only the first. The
/// others are smaller, and so are what an idle drive starts with.
const FILES: [(&str, u64); 3] = [
    ("KRPvKRP", 516_280_976),
    ("KQRvKRP", 175_112_784),
    ("KRPvKR", 16_378_576),
];
const POSITION: &str = "8/5k2/r7/3p4/3P4/7K/1R6/8 w";

/// Probes as a search does until there is an answer, and gives the longest probe.
fn search(engine: &Tables, position: &Position) -> Duration {
    let mut longest = Duration::ZERO;
    loop {
        let asked = Instant::now();
        let answer = engine.try_probe_wdl(position);
        longest = longest.max(asked.elapsed());
        if answer.is_ok() {
            return longest;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

pub fn first_answer() {
    let folder = tempfile::tempdir().unwrap();
    for (ending, bytes) in FILES {
        write_stand_in(ending.parse().unwrap(), bytes, folder.path());
    }
    let (position, (ending, bytes)) = (POSITION.parse().unwrap(), FILES[0]);
    println!(
        "\nThe first answer from a stand-in for {ending}.rtbw, of {} MB",
        bytes / 1_000_000
    );
    for (asker, has_daemon) in [
        ("A script, with a folder", false),
        ("An engine, with the daemon", true),
    ] {
        let seals = tempfile::tempdir().unwrap();
        for run in ["unsealed", "with its kept seal"] {
            let drive = Drive::mount(folder.path());
            drive.become_stick();
            let (started, options) = (Instant::now(), Tables::options().seals(seals.path()));
            let flags = ["--seals", seals.path().to_str().unwrap()];
            let daemon = has_daemon.then(|| Daemon::start(&[drive.path()], &flags));
            let stall = match &daemon {
                Some(daemon) => {
                    let engine = options.for_engine(|_| {}).open(daemon.socket()).unwrap();
                    format!(
                        "; its longest probe took {:.2?}",
                        search(&engine, &position)
                    )
                }
                None => {
                    options
                        .open(drive.path())
                        .unwrap()
                        .probe_wdl(&position)
                        .unwrap();
                    String::new()
                }
            };
            let took = started.elapsed();
            let read: u64 = drive.reads().iter().map(|read| u64::from(read.2)).sum();
            println!(
                "{asker}, {run}: {took:.2?} and {:.1} MB read{stall}",
                read as f64 / 1e6
            );
        }
    }
}
