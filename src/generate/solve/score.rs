//! A value as one number that the side to move wants to be high.

use endbase_core::{CLOCK_LIMIT, Layer, Value, Wdl};

/// A win in `n` plies is `TOP - n`, a loss in `n` plies its negation, and a draw 0.
pub(crate) type Score = i16;

const TOP: Score = 30_000;
pub(crate) const DRAW: Score = 0;
/// No such position, or no such move. It is below every score.
pub(crate) const NONE: Score = Score::MIN;

/// The scores of the cells of one word of a bitmap.
pub(crate) type Scores = [Score; 64];

pub(crate) const fn win(plies: u16) -> Score {
    TOP - plies as Score
}

pub(crate) const fn loss(plies: u16) -> Score {
    -win(plies)
}

/// The score of a win or a loss in `plies`, with the sign of `outcome`.
#[inline(always)]
pub(crate) fn decided(outcome: Score, plies: i32) -> Score {
    match outcome > DRAW {
        true => win(plies.max(0) as u16),
        false => loss(plies as u16),
    }
}

/// The plies of a win or a loss.
#[inline(always)]
pub(crate) fn plies(score: Score) -> u16 {
    TOP.wrapping_sub(score.wrapping_abs()) as u16
}

/// The score of a move to a position with score `after`.
#[inline(always)]
pub(crate) fn before_move(after: Score) -> Score {
    if after == NONE {
        NONE
    } else {
        after.signum().wrapping_sub(after)
    }
}

/// What DTZ makes of a position that a capture or pawn move has just led to: a result that the
/// fifty-move rule allows is at hand, and one that it spoils is 100 plies away.
#[inline(always)]
pub(crate) fn zeroed(score: Score) -> Score {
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
pub(crate) fn of_outcome(wdl: Wdl) -> Score {
    let late = win(CLOCK_LIMIT as u16 + 1);
    [-TOP, -late, DRAW, late, TOP][(wdl as i8 + 2) as usize]
}

/// The score of `value` in `layer`, if it has that layer exactly.
pub(crate) fn of_value(value: &Value, layer: Layer) -> Option<Score> {
    match (layer, value.wdl) {
        (Layer::Wdl, _) | (_, Wdl::Draw) => Some(of_outcome(value.wdl)),
        _ => Some(decided(of_outcome(value.wdl), value.distance(layer)?.abs())),
    }
}

/// The outcome that goes with a score in DTZ.
pub(crate) fn outcome(score: Score) -> Wdl {
    Wdl::ALL[usize::from(cell_value(Layer::Wdl, score))]
}

/// As [`Value`] has a distance.
pub(crate) fn signed_plies(score: Score) -> i32 {
    i32::from(score.signum()) * i32::from(plies(score))
}

/// The score in `metric` of a capture or pawn move to a position with score `after`.
#[inline(always)]
pub(crate) fn before_zeroing(metric: Layer, after: Score) -> Score {
    before_move(match metric {
        Layer::Dtm => after,
        _ => zeroed(after),
    })
}

/// What the levels of a stage count. The metrics differ only in how they value a capture or pawn move.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Metric {
    Dtz,
    Dtm,
    /// The plies that the clock must have left, for a mate that takes at most `spare` plies more.
    Clock {
        spare: u16,
    },
}

/// More spare plies than any mate takes. A score has room for them.
pub(super) const ANY_SPARE: u16 = 2_500;

impl From<Layer> for Metric {
    fn from(layer: Layer) -> Self {
        match layer {
            Layer::Dtm => Self::Dtm,
            _ => Self::Dtz,
        }
    }
}

impl Metric {
    /// Turns the scores of positions that a capture or pawn move has led to into this metric's.
    #[inline(always)]
    pub fn after_zeroing(self, scores: &mut Scores) {
        match self {
            Self::Dtz => scores.iter_mut().for_each(|it| *it = zeroed(*it)),
            Self::Dtm => {}
            Self::Clock { spare } => {
                for score in scores.iter_mut().filter(|it| **it != NONE) {
                    *score = (*score + score.signum() * spare as Score).clamp(-TOP, TOP);
                }
            }
        }
    }

    /// Turns them into the scores of those moves.
    #[inline(always)]
    pub fn before_zeroing(self, scores: &mut Scores) {
        self.after_zeroing(scores);
        before_moves(scores);
    }

    /// The metric of the scores that [`Metric::after_zeroing`] takes.
    pub fn at_clock_zero(self) -> Self {
        match self {
            Self::Clock { .. } => Self::Dtm,
            other => other,
        }
    }
}

#[inline(always)]
pub(super) fn before_moves(scores: &mut Scores) {
    scores.iter_mut().for_each(|it| *it = before_move(*it));
}

/// What a cell of `layer` holds for `score`. See [`crate::pack::Cells`]; `ANY` has every bit set.
#[inline(always)]
pub(crate) fn cell_value(layer: Layer, score: Score) -> u16 {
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
pub(crate) fn signed_value(layer: Layer, score: Score) -> u16 {
    let any_if = |is_free: bool| u16::from(is_free).wrapping_neg();
    let number = match layer {
        Layer::Dtm => plies(score).wrapping_add(1) >> 1,
        _ => plies(score) & !any_if(score == win(1)),
    };
    crate::pack::signed(number, score > DRAW) | any_if(score == NONE) | any_if(score == DRAW)
}
