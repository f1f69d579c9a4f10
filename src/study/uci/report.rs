//! Verdicts in the words of an `info` line.

use endbase_core::judge::{Doubt, GradedMove};
use endbase_core::{Move, Wdl};

/// Stockfish's score for a tablebase win, which chess programs know.
const WIN_CENTIPAWNS: i32 = 20_000;
/// For a win that may be only a draw.
const DOUBT_CENTIPAWNS: i32 = 100;

/// The `score`, and the `wdl` if it is wanted.
pub fn score_words(graded: &GradedMove, shows_wdl: bool) -> String {
    let wdl = shows_wdl.then(|| per_mille(graded));
    let wdl = wdl.map_or(String::new(), |[w, d, l]| format!(" wdl {w} {d} {l}"));
    format!("score {}{wdl}", score(graded))
}

/// A whole line for `moves`, the first of which is `graded`. `rank` counts from 1.
pub fn info(rank: usize, graded: &GradedMove, moves: &[Move], effort: &SearchFigures) -> String {
    let SearchFigures {
        depth,
        hits,
        milliseconds,
        shows_wdl,
    } = *effort;
    let score = score_words(graded, shows_wdl);
    let line: String = moves.iter().map(|mv| format!(" {mv}")).collect();
    format!(
        "info depth {depth} multipv {rank} {score} nodes {hits} tbhits {hits} time {milliseconds} pv{line}"
    )
}

/// What the lines of one report have in common.
#[derive(Clone, Copy)]
pub struct SearchFigures {
    pub depth: usize,
    pub hits: usize,
    pub milliseconds: u128,
    pub shows_wdl: bool,
}

fn score(graded: &GradedMove) -> String {
    let (verdict, value) = (graded.judged.verdict, graded.judged.value);
    if let Some(plies) = verdict.mate {
        return format!("mate {}", (plies + plies.signum()) / 2);
    }
    // Without DTM the engine chooses among the wins, which score alike as in Stockfish.
    let dtz = value.dtm.and(value.dtz_ignoring_rounding()).unwrap_or(0);
    let sign = verdict.outcome.signum();
    let centipawns = match (verdict.outcome, verdict.doubt) {
        (Wdl::Win | Wdl::Loss, None) => sign * WIN_CENTIPAWNS - dtz,
        (Wdl::Win | Wdl::Loss, Some(_)) => sign * DOUBT_CENTIPAWNS,
        _ => 0,
    };
    format!("cp {centipawns}")
}

/// The chances of a win, a draw and a loss.
fn per_mille(graded: &GradedMove) -> [u32; 3] {
    let verdict = graded.judged.verdict;
    let decisive = if verdict.doubt.is_none() { 1000 } else { 500 };
    match verdict.outcome {
        Wdl::Win => [decisive, 1000 - decisive, 0],
        Wdl::Loss => [0, 1000 - decisive, decisive],
        _ => [0, 1000, 0],
    }
}

/// Whether the tables have too little to put their score in place of the engine's.
pub fn lacks_score(graded: &GradedMove) -> bool {
    graded.judged.verdict.doubt == Some(Doubt::NoDtz)
}
