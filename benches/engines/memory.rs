//! The memory of four Stockfish and the daemon, beside that of four stock ones.

use std::fs;
use std::path::Path;

use endbase::Material;
use testkit::daemon::Daemon;
use testkit::samples::quiet_position;
use testkit::uci::Engine;

use crate::Tables;
use crate::trace::root_position;

const ENGINES: usize = 4;
const ROUNDS: usize = 80;
const LIMIT: &str = "movetime 100";

/// A process's proportional set size in MiB: shared pages are divided among those that map them.
fn memory_of(pid: u32) -> f64 {
    let text = fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).unwrap();
    let mut words = text.split_whitespace().skip_while(|&word| word != "Pss:");
    words.nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

/// The memory of the engines and of the daemon, after searches that start in turn above the tables
/// and in their largest endings.
fn after_searches(tables: &Tables, name: &str, path: &Path, daemon: Option<u32>) -> [f64; 2] {
    let most = tables.endings.iter().map(|it| it.piece_count()).max();
    let largest = (tables.endings.iter().copied()).filter(|it| Some(it.piece_count()) == most);
    let (largest, mut random): (Vec<Material>, _) =
        (largest.collect(), fastrand::Rng::with_seed(1));
    let mut engines = [(); ENGINES].map(|()| Engine::stockfish(name, path, &[]));
    for round in 0..ROUNDS {
        for (number, engine) in engines.iter_mut().enumerate() {
            let root = match round % 2 {
                0 => root_position(round * ENGINES + number),
                _ => quiet_position(*random.choice(&largest).unwrap(), &mut random).to_string(),
            };
            engine.go_on(&root, LIMIT);
        }
        engines.iter_mut().for_each(|engine| _ = engine.finish());
    }
    let of_engines = engines.iter().map(|engine| memory_of(engine.pid())).sum();
    [of_engines, daemon.map_or(0.0, memory_of)]
}

pub fn four_engines(tables: &Tables) {
    let [stock, _] = after_searches(tables, "stock", &tables.syzygy, None);
    println!("| Tables | Engines, MiB | Daemon, MiB | Stock, MiB | Ratio |\n|---|---|---|---|---|");
    for (name, folder) in [("Syzygy", &*tables.syzygy), (".ebt", tables.ours())] {
        let served = Daemon::start(&[folder], &[]);
        let [engines, daemon] =
            after_searches(tables, "ours", &served.socket(), Some(served.pid()));
        let ratio = (engines + daemon) / stock;
        println!("| {name} | {engines:.0} | {daemon:.0} | {stock:.0} | {ratio:.3} |");
    }
}
