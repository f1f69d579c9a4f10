//! How long `go movetime 1000` takes when the drive or the daemon has just failed, and how long
//! after the fault's end a probe is answered again.

use std::path::Path;
use std::time::{Duration, Instant};

use testkit::daemon::eventually;
use testkit::fronts::{Front, INSIDE, OUTSIDE, Prepared};
use testkit::site::{Fault, Site};
use testkit::uci::Environment;

const NEVER_WAIT: Environment = &[("ENDBASE_WAIT_MS", "0")];

/// A new engine on a new daemon, so that nothing is cached and the fault is not yet known.
fn trial(
    front: &Prepared,
    tables: &Path,
    fault: Fault,
    fen: &str,
    environment: Environment,
) -> [Duration; 2] {
    let mut site = Site::with_daemon(tables, &[]);
    let mut engine = front.start(&site.path(), environment);
    site.begin(fault);
    let started = Instant::now();
    engine.go_on(fen, "movetime 1000");
    engine.finish();
    let move_time = started.elapsed();

    let ended = Instant::now();
    site.end(fault);
    eventually("a probe is answered", || {
        engine.go_on(INSIDE, "depth 1");
        engine.finish().table_hits > 0
    });
    [move_time, ended.elapsed()]
}

pub fn table(tables: &Path) {
    println!("The longer move of two, in and outside the tables, and the longer recovery, in ms");
    println!("| State | Fathom swap | Pyrrhic | Stockfish | `endbase uci` |");
    let fronts = Front::ALL.map(Front::prepare);
    let by_default = Fault::OUTAGES.map(|fault| (fault, &[][..]));
    let unwaiting = [Fault::DriveHangs, Fault::DaemonStopped].map(|fault| (fault, NEVER_WAIT));
    for (fault, environment) in by_default.into_iter().chain(unwaiting) {
        let cells = fronts.each_ref().map(|front| {
            // A search that never waits leaves only the root probe to look at.
            let fens = &[INSIDE, OUTSIDE][..if environment.is_empty() { 2 } else { 1 }];
            let trials: Vec<_> = fens
                .iter()
                .map(|fen| trial(front, tables, fault, fen, environment))
                .collect();
            let longest = |at: usize| trials.iter().map(|it| it[at].as_millis()).max().unwrap();
            format!("{}, {}", longest(0), longest(1))
        });
        let setting = if environment.is_empty() {
            ""
        } else {
            ", ENDBASE_WAIT_MS=0"
        };
        println!("| {fault:?}{setting} | {} |", cells.join(" | "));
    }
}
