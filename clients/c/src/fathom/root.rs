//! Fathom's three root probes, from ranked moves.

use endbase_core::{Layers, Move, Position, RankedMove, Wdl};

use super::encoding::{self, CHECKMATE, Grade, MATE_SCORE, PAWN_SCORE, RootMoves, STALEMATE};
use super::session::Session;

/// The score of a win whose mate is too far off to count.
const WIN_SCORE: i32 = MATE_SCORE - 256;
const TOP_RANK: i32 = 1000;
/// The rank of a win that uses the clock to its last ply.
pub const LAST_WINNING_RANK: i32 = 900;

/// Like Fathom, this may be one ply short, and needs no DTZ table for a draw, a capture, a pawn move or a mate.
fn dtz(ranked: &RankedMove) -> Option<i32> {
    let wdl = ranked.value.wdl;
    let is_plain = wdl == Wdl::Draw || ranked.zeroing || ranked.checkmate;
    let stored = ranked.value.dtz_ignoring_rounding();
    stored.or(is_plain.then(|| wdl.zeroing_dtz()))
}

fn moves_with_dtz(session: &Session, position: &Position) -> Option<Vec<(Move, i32)>> {
    let moves = session.moves(position, Layers::WDL | Layers::DTZ)?;
    let with_dtz = |ranked: &RankedMove| Some((ranked.mv, dtz(ranked)?));
    moves.iter().map(with_dtz).collect()
}

/// The result word of the best move, and that of each move.
pub fn results(session: &Session, position: &Position) -> Option<(u32, Vec<u32>)> {
    let moves = moves_with_dtz(session, position)?;
    let word = |&(mv, dtz): &(Move, i32)| encoding::result(position, mv, dtz);
    let best = match moves.iter().min_by_key(|(_, dtz)| (-dtz.signum(), *dtz)) {
        Some(best) => word(best),
        None if position.is_check() => CHECKMATE,
        None => STALEMATE,
    };
    Some((best, moves.iter().map(word).collect()))
}

/// Safe wins rank alike, and so do hopeless losses. Near the fifty-move limit each ply counts.
fn grade_dtz(dtz: i32, clock: u32, has_repeated: bool, use_rule50: bool) -> Grade {
    let (plies, clock) = (dtz.abs(), clock.min(u8::MAX.into()) as i32);
    let is_settled = match dtz > 0 {
        true => plies + clock < 100 && !has_repeated,
        false => 2 * plies + clock < 100,
    };
    let size = TOP_RANK - if is_settled { 0 } else { plies + clock };
    let score = match size >= LAST_WINNING_RANK || !use_rule50 {
        true => WIN_SCORE,
        false => (size - 800).max(3) * PAWN_SCORE / 200,
    };
    Grade {
        rank: size.max(1) * dtz.signum(),
        score: score * dtz.signum(),
    }
}

pub fn rank_by_dtz(
    session: &Session,
    position: &Position,
    has_repeated: bool,
    use_rule50: bool,
    out: &mut RootMoves,
) -> Option<()> {
    let grade = |dtz| grade_dtz(dtz, position.clock(), has_repeated, use_rule50);
    let moves = moves_with_dtz(session, position)?;
    out.fill(moves.into_iter().map(|(mv, dtz)| (mv, grade(dtz))));
    Some(())
}

fn grade_wdl(wdl: Wdl, use_rule50: bool) -> Grade {
    let (rank, score) = match wdl {
        Wdl::CursedWin | Wdl::BlessedLoss if use_rule50 => (LAST_WINNING_RANK - 1, 2),
        _ => (TOP_RANK, WIN_SCORE),
    };
    Grade {
        rank: rank * wdl.signum(),
        score: score * wdl.signum(),
    }
}

pub fn rank_by_wdl(
    session: &Session,
    position: &Position,
    use_rule50: bool,
    out: &mut RootMoves,
) -> Option<()> {
    let moves = session.moves(position, Layers::WDL)?;
    let graded = |ranked: &RankedMove| (ranked.mv, grade_wdl(ranked.value.wdl, use_rule50));
    out.fill(moves.iter().map(graded));
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spoiled_win_scores_from_1_to_49_centipawns() {
        let score = |dtz, clock| grade_dtz(dtz, clock, false, true).score;
        assert_eq!([50, 51, 250].map(|dtz| score(dtz, 50)), [WIN_SCORE, 49, 1]);
        assert_eq!([-101, -300].map(|dtz| score(dtz, 0)), [-49, -1]);
        assert_eq!(grade_dtz(101, 0, false, false).score, WIN_SCORE);
    }
}
