//! The probes that `libfathom.so.1` exports though no header declares them.
//!
//! Its five other such symbols work on the insides of Syzygy files, and have no counterpart.

use std::ffi::{c_int, c_uint};
use std::mem::MaybeUninit;

use endbase_core::{Layers, Position};

use super::encoding::{MATE_SCORE, MAX_PLY, PAWN_SCORE, RootMove, RootMoves, packed_move};
use super::root::{self, LAST_WINNING_RANK};
use super::session::Session;
use crate::board::{self, Bitboards};

/// A win on the last ply of the clock ranks below every other mate.
const RISKY_MATE_RANK: i32 = 1001;

/// Fathom's `Pos`.
#[repr(C)]
struct Pos {
    boards: Bitboards,
    clock: u8,
    en_passant: u8,
    white_to_move: u8,
}

fn with_position<T>(
    pos: Option<&Pos>,
    probe: impl FnOnce(&Session, Position) -> Option<T>,
) -> Option<T> {
    let pos = pos?;
    let (clock, passed, white) = (pos.clock.into(), pos.en_passant.into(), pos.white_to_move);
    Session::with(|session| {
        let position = board::position(pos.boards, clock, passed, white != 0);
        probe(session, position.ok()?)
    })
}

fn reported(value: Option<c_int>, success: Option<&mut MaybeUninit<c_int>>) -> c_int {
    if let Some(success) = success {
        success.write(value.is_some().into());
    }
    value.unwrap_or(0)
}

fn mate_score(dtm: i32) -> i32 {
    dtm.signum() * MATE_SCORE - dtm
}

#[unsafe(no_mangle)]
extern "C" fn probe_wdl(pos: Option<&Pos>, success: Option<&mut MaybeUninit<c_int>>) -> c_int {
    let wdl = with_position(pos, |session, position| session.wdl(&position));
    reported(wdl.map(|wdl| wdl as c_int), success)
}

#[unsafe(no_mangle)]
extern "C" fn probe_dtz(pos: Option<&Pos>, success: Option<&mut MaybeUninit<c_int>>) -> c_int {
    let dtz = with_position(pos, |session, position| match position.is_checkmate() {
        true => Some(-1),
        false => session
            .value(&position, Layers::DTZ)?
            .dtz_ignoring_rounding(),
    });
    reported(dtz, success)
}

#[unsafe(export_name = "TB_probe_dtm")]
extern "C" fn probe_dtm(
    pos: Option<&Pos>,
    _wdl: c_int,
    success: Option<&mut MaybeUninit<c_int>>,
) -> c_int {
    let score = with_position(pos, |session, position| match position.is_checkmate() {
        true => Some(-MATE_SCORE),
        false => session.value(&position, Layers::DTM)?.dtm.map(mate_score),
    });
    reported(score, success)
}

#[unsafe(no_mangle)]
extern "C" fn root_probe_wdl(
    pos: Option<&Pos>,
    use_rule50: bool,
    moves: Option<&mut RootMoves>,
) -> c_int {
    let rank = |session: &_, position| root::rank_by_wdl(session, &position, use_rule50, moves?);
    with_position(pos, rank).is_some().into()
}

/// Turns the scores of won and lost moves into mate scores.
///
/// # Safety
/// A root probe has filled `moves`.
#[unsafe(no_mangle)]
unsafe extern "C" fn root_probe_dtm(pos: Option<&Pos>, moves: Option<&mut RootMoves>) -> c_int {
    let scored = with_position(pos, |session, position| {
        let (moves, ranked) = (moves?, session.moves(&position, Layers::DTM)?);
        // SAFETY: the caller's duty.
        let size = unsafe { moves.size.assume_init() };
        let moves = moves.moves.get_mut(..size as usize)?;
        let regrade = |slot: &RootMove| {
            // SAFETY: the caller's duty.
            let (mv, score, rank) = unsafe {
                let RootMove {
                    mv, score, rank, ..
                } = slot;
                (mv.assume_init(), score.assume_init(), rank.assume_init())
            };
            let known = ranked.iter().find(|known| packed_move(known.mv) == mv)?;
            let score = match score.abs() > PAWN_SCORE {
                true => mate_score(known.value.dtm?),
                false => 0,
            };
            let is_risky = rank == LAST_WINNING_RANK;
            Some((score, if is_risky { RISKY_MATE_RANK } else { score }))
        };
        let grades = moves.iter().map(regrade).collect::<Option<Vec<_>>>()?;
        for (slot, (score, rank)) in moves.iter_mut().zip(grades) {
            slot.score.write(score);
            slot.rank.write(rank);
        }
        Some(())
    });
    scored.is_some().into()
}

/// Extends a move's line by best play up to the mate, if it ends within `pieces`.
///
/// # Safety
/// The length of the line in `mv` is set, and so are that many of its moves.
#[unsafe(no_mangle)]
unsafe extern "C" fn tb_expand_mate(
    pos: Option<&Pos>,
    mv: Option<&mut RootMove>,
    _score: c_int,
    pieces: c_uint,
) {
    with_position(pos, |session, mut position| {
        let mv = mv?;
        // SAFETY: the caller's duty.
        let length = unsafe { mv.line_length.assume_init_mut() };
        for played in mv.line.get(..*length as usize)? {
            // SAFETY: the caller's duty.
            let played = unsafe { played.assume_init() };
            let mut successors = position.successors().into_iter();
            position = successors
                .find(|(legal, _)| packed_move(*legal) == played)?
                .1;
        }
        while position.piece_count() <= pieces as usize && (*length as usize) < MAX_PLY {
            let moves = session.moves(&position, Layers::DTM)?.into_iter();
            let distances = moves.map(|ranked| Some((ranked.mv, ranked.value.dtm?)));
            let distances = distances.collect::<Option<Vec<_>>>()?.into_iter();
            let best = distances.max_by_key(|&(_, dtm)| mate_score(dtm));
            let (best, _) = best.filter(|&(_, dtm)| dtm != 0)?;
            mv.line[*length as usize].write(packed_move(best));
            *length += 1;
            position = position.play(best)?;
        }
        Some(())
    });
}
