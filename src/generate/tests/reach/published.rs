//! Against other people's results, from no tables.

use std::time::Instant;

use endbase_core::{Layers, Tablebase};
use endbase_generate::reach::Goal;

use crate::support::{Bench, oracle, position};

#[test]
#[ignore = "needs ENDBASE_REFERENCE"]
fn mates_under_the_rule_are_those_of_chesstb() {
    let (bench, rows) = (Bench::bare(), oracle("dtm50.csv"));
    for row in &rows {
        let position = position(&row[0]);
        assert_eq!(bench.dtm50(&position).to_string(), row[2], "{position}");
        let value = bench.solver.probe(&position, Layers::DTM).unwrap();
        assert_eq!(value.dtm, row[1].parse().ok(), "{position}");
    }
    assert!(!rows.is_empty());
}

/// `ENDBASE_ROWS` chooses some, such as `1,2,13`.
#[test]
#[ignore = "needs ENDBASE_REFERENCE, 12 GB of memory and 40 GB of disk, and takes long"]
fn composed_problems_have_their_published_mates() {
    let bench = Bench::with(None, |settings| settings.cache_bytes = 30 << 30);
    let (rows, goal) = (oracle("problems.csv"), Goal::Layers(Layers::DTM));
    let chosen = match std::env::var("ENDBASE_ROWS") {
        Ok(rows) => Vec::from_iter(rows.split(',').map(|row| row.parse().unwrap())),
        Err(_) => Vec::from_iter(1..=rows.len()),
    };
    let mut misses = Vec::new();
    for row in chosen.into_iter().map(|number: usize| &rows[number - 1]) {
        let (position, start) = (position(&row[0]), Instant::now());
        let cost = bench.cost(&position, goal);
        bench.solve(&position, goal);
        let (plies, seconds) = (bench.dtm50(&position), start.elapsed().as_secs_f64());
        let line = bench.solver.dtm50_line(&position).unwrap().unwrap();
        let line = Vec::from_iter(line.iter().map(ToString::to_string)).join(" ");
        println!("{position}: {plies} by {line}, in {seconds:.1} s for {cost:?}");
        misses.extend((plies.to_string() != row[1]).then_some(position));
    }
    assert_eq!(misses, []);
}
