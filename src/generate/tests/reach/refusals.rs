//! Estimates, and what does not fit.

use endbase_core::{Layers, Material};
use endbase_generate::reach::{Goal, Obstacle, Refusal, SolveError};

use crate::support::{ALL, Bench, position};

fn refusal(bench: &Bench, fen: &str, goal: Goal) -> Refusal {
    let position = position(fen);
    assert_eq!(bench.solver.solve_if_quick(&position, goal, 1e9), Ok(false));
    match bench.solver.solve(&position, goal, &|_| {}, &false.into()) {
        Err(SolveError::Refused(refusal)) if bench.files().is_empty() => refusal,
        other => panic!("{fen}: {other:?}"),
    }
}

fn with_limits(memory: u64, cache_bytes: u64) -> Bench {
    Bench::with(None, |it| {
        (it.memory, it.cache_bytes) = (memory, cache_bytes)
    })
}

#[test]
fn seven_pieces_with_a_passed_pawn_need_the_tables_of_six() {
    let refusal = refusal(
        &with_limits(8 << 30, 20 << 30),
        "8/5k2/8/R2p4/3P3P/7K/r7/8 w",
        ALL,
    );
    let Refusal { obstacle, helpful } = &refusal;
    let is_too_large = matches!(obstacle, Obstacle::Memory { .. } | Obstacle::Cache { .. });
    assert!(is_too_large, "{refusal}");
    assert!(helpful.contains(&"KRPvKRP".parse().unwrap()), "{refusal}");
    assert!(helpful.iter().all(|ending| ending.piece_count() <= 6));
}

#[test]
fn a_stage_that_outgrows_the_memory_is_named() {
    let bench = with_limits(1 << 30, u64::MAX);
    let refusal = refusal(&bench, "8/5k2/8/R2n4/3N4/7K/r7/8 w", ALL);
    let ending: Material = "KRNvKRN".parse().unwrap();
    assert!(matches!(refusal.obstacle, Obstacle::Memory { ending: it, .. } if it == ending));
    assert_eq!(refusal.helpful, [ending]);
}

#[test]
fn a_small_cache_is_named_with_the_tables_that_would_do() {
    let refusal = refusal(
        &with_limits(8 << 30, 1 << 30),
        "8/5k2/8/R2p4/3P4/7K/r7/8 w",
        ALL,
    );
    assert!(matches!(refusal.obstacle, Obstacle::Cache { limit, .. } if limit == 1 << 30));
    let words = refusal.to_string();
    assert!(
        words.contains("may hold 1.0 GiB") && words.contains("KRPvKR"),
        "{words}"
    );
}

#[test]
fn seven_pieces_without_pawns_and_eight_are_refused_whatever_the_limits() {
    let bench = with_limits(u64::MAX, u64::MAX);
    let (fen, ending) = (
        "8/5k2/8/R2n4/3N3B/7K/r7/8 w",
        "KRBNvKRN".parse::<Material>().unwrap(),
    );
    assert_eq!(
        refusal(&bench, fen, ALL).obstacle,
        Obstacle::Pawnless(ending)
    );
    assert_eq!(refusal(&bench, fen, ALL).helpful, []);
    assert_eq!(
        refusal(&bench, fen, Goal::Layers(Layers::WDL)).helpful,
        [ending]
    );
    let eight = refusal(&bench, "8/5k2/8/R2p3p/3P3P/7K/r7/8 w", Goal::Dtm50);
    assert_eq!(eight.obstacle, Obstacle::Pieces(8));
}

#[test]
fn what_is_slow_is_not_solved_unasked() {
    let (bench, root) = (
        with_limits(8 << 30, 20 << 30),
        position("8/5k2/8/R7/5P2/7K/r7/8 w"),
    );
    assert_eq!(bench.solver.solve_if_quick(&root, ALL, 0.01), Ok(false));
    assert!(bench.files().is_empty());
}

#[test]
fn the_estimate_has_every_stage_and_the_disk_within_a_factor_of_two() {
    let (bench, root) = (Bench::bare(), position("8/8/7k/8/8/1p5K/8/2R5 w"));
    let cost = bench.cost(&root, ALL);
    bench.solve(&root, ALL);
    assert_eq!(cost.stages, bench.files().len());
    assert!(
        (cost.disk / 2..cost.disk * 2).contains(&bench.bytes()),
        "{cost:?}"
    );
}
