//! Times `endbase solve` beside `endbase generate KRPvKR --effort quick`, each from nothing and on
//! two threads, and sets what it took beside its estimate.
//!
//! Arguments are further positions to solve. Peak memory comes from GNU `time`.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use endbase::Layers;
use endbase_generate::reach::{Goal, Settings, Solver};

const ROOKS: &str = "8/5k2/8/R2p4/3P4/7K/r7/8 w";

/// The seconds, the peak memory and the bytes that are left in `folder`.
fn measure(args: &[&str], folder: &Path) -> [f64; 3] {
    let mut command = Command::new("/usr/bin/time");
    command.args(["-f", "%M"]).arg(testkit::program());
    command
        .args(args)
        .args(["--threads", "2", "--dir"])
        .arg(folder);
    let started = Instant::now();
    let output = command.env("ENDBASE_SOLVED", folder).output().unwrap();
    let (seconds, report) = (started.elapsed(), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{report}");
    let kibibytes: f64 = report.lines().last().unwrap().parse().unwrap();
    let sizes = (fs::read_dir(folder).unwrap()).map(|it| it.unwrap().metadata().unwrap().len());
    [
        seconds.as_secs_f64(),
        kibibytes * 1024.0,
        sizes.sum::<u64>() as f64,
    ]
}

fn print(name: &str, [seconds, memory, disk]: [f64; 3], peer_seconds: f64) {
    let (memory, disk, ratio) = (memory / 1e6, disk / 1e6, seconds / peer_seconds);
    println!("{name:<40} {seconds:>8.1} {memory:>8.0} {disk:>8.0} {ratio:>6.2}");
}

fn main() {
    let threads = rayon::ThreadPoolBuilder::new().num_threads(2);
    threads.build_global().unwrap();
    let empty = || tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    println!(
        "{:<40} {:>8} {:>8} {:>8} {:>6}",
        "Work", "Seconds", "Peak MB", "Disk MB", "Ratio"
    );
    let peer = measure(&["generate", "KRPvKR", "--effort", "quick"], empty().path());
    print("generate KRPvKR --effort quick", peer, peer[0]);
    let further = Vec::from_iter(std::env::args().skip(1).filter(|arg| !arg.starts_with('-')));
    for fen in [ROOKS]
        .into_iter()
        .chain(further.iter().map(String::as_str))
    {
        let folder = empty();
        let solver = Solver::new(None, Settings::at(folder.path()));
        let cost = solver.estimate(&fen.parse().unwrap(), Goal::Layers(Layers::ALL));
        let cost = cost.unwrap();
        print(
            fen,
            measure(&["solve", "--yes", fen], folder.path()),
            peer[0],
        );
        let estimate = [cost.seconds, cost.memory as f64, cost.disk as f64];
        print("  its estimate", estimate, peer[0]);
    }
}
