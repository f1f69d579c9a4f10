//! Published counts, depths and positions.

use std::collections::{BTreeMap, BTreeSet};

use endbase::{Color, ErrorKind, Folder, Layers, Material, Position, Tablebase};

use crate::{reference, tables};

fn rows(file: &str) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(reference().join("oracles").join(file)).unwrap();
    text.lines()
        .skip(1)
        .map(|line| line.split(',').map(String::from).collect())
        .collect()
}

/// The rows of each ending at hand, without their first column.
pub fn rows_by_ending(file: &str, tables: &Folder) -> BTreeMap<Material, Vec<Vec<String>>> {
    let present: BTreeSet<Material> = tables
        .endings()
        .unwrap()
        .iter()
        .map(|info| info.ending)
        .collect();
    let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for mut row in rows(file) {
        let name = row.remove(0);
        let ending: Material = name.parse().unwrap();
        assert_eq!(ending.to_string(), name);
        if present.contains(&ending) {
            found.entry(ending).or_default().push(row);
        }
    }
    assert!(!found.is_empty());
    let count: usize = found.values().map(Vec::len).sum();
    println!(
        "{file}: {count} rows of {} endings, out of {} at hand",
        found.len(),
        present.len()
    );
    found
}

fn side(name: &str) -> Color {
    if name == "white" {
        Color::White
    } else {
        Color::Black
    }
}

#[test]
#[ignore = "needs ENDBASE_REFERENCE"]
fn outcome_counts_agree() {
    let tables = tables();
    let published = rows_by_ending("outcome-counts.csv", &tables);
    assert_eq!(published.len(), tables.endings().unwrap().len());
    for (ending, rows) in published {
        let statistics = tables.statistics(ending).unwrap();
        for row in rows {
            let expected: Vec<u64> = row[1..]
                .iter()
                .rev()
                .map(|count| count.parse().unwrap())
                .collect();
            assert_eq!(
                statistics.outcomes(side(&row[0])).unwrap()[..],
                expected,
                "{ending} {}",
                row[0]
            );
        }
        // Ignoring the fifty-move rule, the two analyses must agree on what is won and lost.
        if let (Some(dtz), Some(dtm)) = (statistics.dtz, statistics.dtm) {
            let totals = |side: &endbase::SideDepths| {
                [side.wins.iter().sum(), side.draws, side.losses.iter().sum()]
            };
            assert_eq!(
                dtm.0.each_ref().map(totals),
                dtz.0.each_ref().map(totals),
                "{ending}"
            );
        }
    }
}

#[test]
#[ignore = "needs ENDBASE_REFERENCE"]
fn dtz_histograms_agree() {
    let tables = tables();
    for (ending, rows) in rows_by_ending("dtz-histograms.csv", &tables) {
        let depths = tables.statistics(ending).unwrap().dtz.unwrap();
        let mut ours = BTreeSet::new();
        for (name, depths) in ["white", "black"].into_iter().zip(&depths.0) {
            for (outcome, counts) in [("win", &depths.wins), ("loss", &depths.losses)] {
                let present = counts.iter().enumerate().filter(|&(_, &count)| count > 0);
                ours.extend(
                    present.map(|(plies, count)| format!("{name},{outcome},{plies},{count}")),
                );
            }
        }
        let theirs: BTreeSet<String> = rows.iter().map(|row| row.join(",")).collect();
        let differences: Vec<_> = ours.symmetric_difference(&theirs).take(8).collect();
        assert!(differences.is_empty(), "{ending}: {differences:?}");
    }
}

#[test]
#[ignore = "needs ENDBASE_REFERENCE"]
fn longest_mates_agree() {
    let tables = tables();
    for (ending, rows) in rows_by_ending("longest-mates.csv", &tables) {
        let depths = tables.statistics(ending).unwrap().dtm.unwrap();
        for row in rows {
            let (position, dtm): (Position, i32) =
                (row[0].parse().unwrap(), row[1].parse().unwrap());
            assert_eq!(
                tables.probe(&position, Layers::DTM).unwrap().dtm,
                Some(dtm),
                "{position}"
            );
            let winner = if position.material() == ending {
                position.turn()
            } else {
                !position.turn()
            };
            let ours = &depths.0[winner as usize];
            // The statistics count no position with an en passant right.
            if position.en_passant().is_none() {
                assert_eq!(ours.wins.len() as i32 - 1, dtm, "{position}");
                assert_eq!(
                    tables
                        .probe(&ours.deepest_wins[0], Layers::DTM)
                        .unwrap()
                        .dtm,
                    Some(dtm)
                );
            }
        }
    }
}

#[test]
#[ignore = "needs ENDBASE_REFERENCE"]
fn random_positions_agree() {
    let tables = tables();
    for row in rows_by_ending("positions.csv", &tables)
        .into_values()
        .flatten()
    {
        let value = tables.probe(&row[0].parse().unwrap(), Layers::ALL).unwrap();
        let dtz = value.dtz.filter(|dtz| dtz.abs() <= 100);
        let ours = [Some(value.wdl as i32), dtz, value.dtm];
        assert_eq!(
            ours,
            [1, 2, 3].map(|column| row[column].parse().ok()),
            "{}",
            row[0]
        );
    }
}

#[test]
#[ignore = "needs ENDBASE_REFERENCE"]
fn hard_cases_agree() {
    let tables = tables();
    let cases = rows("hard-cases.csv");
    let mut checked = 0;
    for row in &cases {
        let ours = match row[0]
            .parse()
            .and_then(|position| tables.probe(&position, Layers::ALL))
        {
            Err(error) if error.kind() == ErrorKind::MissingTable => continue,
            Err(error) => format!("error={}", error.kind().code()),
            Ok(value) => {
                let (dtz, dtm, category) = (
                    value.dtz.unwrap(),
                    value.dtm.unwrap(),
                    value.category.unwrap(),
                );
                format!(
                    "wdl={} dtz={dtz} dtm={dtm} category={}",
                    value.wdl as i8,
                    category.name()
                )
            }
        };
        assert!(
            row[1]
                .split(' ')
                .all(|expected| ours.split(' ').any(|field| field == expected)),
            "{row:?}: {ours}"
        );
        checked += 1;
    }
    println!(
        "hard-cases.csv: {checked} of {} rows have their tables at hand",
        cases.len()
    );
    assert!(checked > cases.len() / 2);
}
