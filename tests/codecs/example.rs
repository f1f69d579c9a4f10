//! The worked example of `spec/codecs.md`, whose figures come from running its pseudocode.

use crate::loose::{Loose, example_distances, example_guided, example_outcomes, example_regional};

/// Compares `block` with the paragraphs from `heading` to the sum of its numbers.
fn check(stream: &Loose, heading: &str, block: u64) {
    let text = include_str!("../../spec/codecs.md")
        .split_once(heading)
        .unwrap()
        .1;
    let (tables, rest) = text.split_once("adds up to ").unwrap();
    let total: usize = rest
        .split('.')
        .next()
        .unwrap()
        .replace(',', "")
        .parse()
        .unwrap();
    let values = stream.block(block).unwrap();
    let weighted = stream
        .live_offsets(block)
        .into_iter()
        .map(|at| at * usize::from(values[at]));
    assert_eq!(weighted.sum::<usize>(), total);

    let rows = tables.lines().filter_map(|line| {
        let fields: Vec<&str> = line.trim_matches('|').split('|').map(str::trim).collect();
        Some((fields[0].parse().ok()?, fields.last()?.parse().ok()?))
    });
    let rows: Vec<(u64, u16)> = rows.collect();
    assert!(rows.len() >= 4);
    for (cell, number) in rows {
        assert_eq!(values[cell as usize % values.len()], number, "cell {cell}");
        assert!(
            stream.codec.is_guided() || stream.cell(cell) == Ok(number),
            "cell {cell}"
        );
    }
}

#[test]
fn the_outcome_example_holds() {
    check(&example_outcomes(), "**Outcome.**", 0);
}

#[test]
fn the_context_example_holds() {
    check(&example_distances(), "**Context.**", 0);
}

#[test]
fn the_guided_example_holds() {
    check(&example_guided(), "**Guided.**", 7);
}

#[test]
fn the_regional_example_holds() {
    check(&example_regional(), "**Regional.**", 7);
}
