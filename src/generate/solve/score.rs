//! A value as one number that the side to move wants to be high.

use endbase_core::{CLOCK_LIMIT, Layer, Wdl};

/// A win in `n` plies is `TOP - n`, a loss in `n` plies its negation, and a draw 0.
pub(super) type Score = i16;

const TOP: Score = 30_000;
pub(super) const DRAW: Score = 0;
/// No such position, or no such move. It is below every score.
pub(super) const NONE: Score = Score::MIN;

/// The scores of the cells of one word of a bitmap.
pub(super) type Scores = [Score; 64];

pub(super) const fn win(plies: u16) -> Score {
    TOP - plies as Score
}

pub(super) const fn loss(plies: u16) -> Score {
    -win(plies)
}

/// The score of a win or a loss in `plies`, with the sign of `outcome`.
#[inline(always)]
pub(super) fn decided(outcome: Score, plies: i32) -> Score {
    match outcome > DRAW {
        true => win(plies.max(0) as u16),
        false => loss(plies as u16),
    }
}

/// The plies of a win or a loss.
#[inline(always)]
pub(super) fn plies(score: Score) -> u16 {
    TOP.wrapping_sub(score.wrapping_abs()) as u16
}

/// The score of a move to a position with score `after`.
#[inline(always)]
pub(super) fn before_move(after: Score) -> Score {
    if after == NONE {
        NONE
    } else {
        after.signum().wrapping_sub(after)
    }
}

/// What DTZ makes of a position that a capture or pawn move has just led to: a result that the
/// fifty-move rule allows is at hand, and one that it spoils is 100 plies away.
#[inline(always)]
pub(super) fn zeroed(score: Score) -> Score {
    let size = if plies(score) > CLOCK_LIMIT as u16 {
        win(CLOCK_LIMIT as u16)
    } else {
        TOP
    };
    if score == NONE {
        NONE
    } else {
        size.wrapping_mul(score.signum())
    }
}

/// A score that [`zeroed`] turns into that of `wdl`.
#[inline(always)]
pub(super) fn of_outcome(wdl: Wdl) -> Score {
    let late = win(CLOCK_LIMIT as u16 + 1);
    [-TOP, -late, DRAW, late, TOP][(wdl as i8 + 2) as usize]
}

/// The score in `metric` of a capture or pawn move to a position with score `after`.
#[inline(always)]
pub(super) fn before_zeroing(metric: Layer, after: Score) -> Score {
    before_move(after_zeroing(metric, after))
}

#[inline(always)]
pub(super) fn after_zeroing(metric: Layer, score: Score) -> Score {
    if metric == Layer::Dtm {
        score
    } else {
        zeroed(score)
    }
}

/// What a cell of `layer` holds for `score`. See [`crate::pack::Cells`]; `ANY` has every bit set.
#[inline(always)]
pub(super) fn cell_value(layer: Layer, score: Score) -> u16 {
    // Masks and no branches, so that loops over cells are vectorised.
    let any_if = |is_free: bool| u16::from(is_free).wrapping_neg();
    let is_empty = any_if(score == NONE);
    match layer {
        Layer::Wdl => {
            let late = win(CLOCK_LIMIT as u16 + 1);
            let steps = [score >= -late, score >= DRAW, score > DRAW, score > late].map(u16::from);
            (steps[0] + steps[1] + steps[2] + steps[3]) | is_empty
        }
        Layer::Dtz => plies(score) | is_empty | any_if(score == DRAW) | any_if(score == win(1)),
        Layer::Dtm => plies(score).wrapping_add(1) >> 1 | is_empty | any_if(score == DRAW),
        _ => unreachable!("the solver makes no other layer"),
    }
}

/// What [`crate::pack::Cells::read_signed`] gives for `score`, blanks for captures aside.
#[inline(always)]
pub(super) fn signed_value(layer: Layer, score: Score) -> u16 {
    let any_if = |is_free: bool| u16::from(is_free).wrapping_neg();
    let number = match layer {
        Layer::Dtm => plies(score).wrapping_add(1) >> 1,
        _ => plies(score) & !any_if(score == win(1)),
    };
    crate::pack::signed(number, score > DRAW) | any_if(score == NONE) | any_if(score == DRAW)
}
