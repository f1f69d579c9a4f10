//! What a drawing move leaves to play for.

use endbase_core::judge::{History, JudgedMove, has_mating_material};
use endbase_core::{Color, Layers, Piece, Position, Role, Wdl};

use super::Study;

/// How far a move takes the weaker side out of danger.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Relief {
    #[default]
    None,
    Capture,
    /// The opponent has nothing left to mate with.
    Safe,
    GameOver,
}

/// What the best reply can bring about, from the worst for the mover to the best.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Prospect {
    /// The move itself ends the game, or leaves nothing to mate with.
    #[default]
    Over,
    /// Every sound reply takes the last piece.
    LastPieceGiven,
    LastPieceLost,
    PieceLost,
    Intact,
}

/// The greater is the better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Chances {
    relief: Relief,
    prospect: Prospect,
    /// The percentage of replies that lose.
    traps: usize,
}

/// In pawns. A lone minor piece cannot force mate, and counts for nothing.
fn strength(position: &Position, color: Color) -> u32 {
    let count = |role| position.board(Piece::new(color, role)).count_ones();
    let worth = Role::ALL.into_iter().zip([1, 3, 3, 5, 9, 0]);
    match worth.map(|(role, pawns)| count(role) * pawns).sum() {
        3 if count(Role::Pawn) == 0 => 0,
        sum => sum,
    }
}

fn relief(before: &Position, judged: &JudgedMove, ends_game: bool) -> Relief {
    let (mover, after) = (before.turn(), &judged.after);
    let is_weaker = match judged.value.wdl {
        Wdl::Draw => strength(before, mover) < strength(before, !mover),
        by_tables => by_tables < Wdl::Draw,
    };
    if !is_weaker {
        Relief::None
    } else if ends_game {
        Relief::GameOver
    } else if !has_mating_material(after, !mover) {
        Relief::Safe
    } else if after.piece_count() < before.piece_count() {
        Relief::Capture
    } else {
        Relief::None
    }
}

impl Chances {
    /// For a move at the end of `history`. With no `tables`, it sees no traps.
    pub fn after(tables: Option<Study>, history: &History, judged: &JudgedMove) -> Self {
        let (after, mover) = (&judged.after, history.current().turn());
        let replies: Vec<Position> = after.successors().iter().map(|next| next.1).collect();
        let is_dead = !Color::ALL.iter().any(|&it| has_mating_material(after, it));
        let ends_game = is_dead || replies.is_empty() || history.occurrences(after) >= 2;
        let relief = relief(history.current(), judged, ends_game);
        if ends_game || !has_mating_material(after, mover) {
            return Self {
                relief,
                ..Self::default()
            };
        }
        let values = tables.map_or(Vec::new(), |it| it.probe_batch(&replies, Layers::WDL));
        let loses = |reply: usize| {
            let value = values.get(reply).and_then(|value| value.as_ref().ok());
            value.is_some_and(|value| value.category.unwrap_or(value.wdl) == Wdl::Win)
                && history.occurrences(&replies[reply]) < 2
        };
        let prospect = |next: &Position| {
            if next.piece_count() == after.piece_count() {
                Prospect::Intact
            } else if has_mating_material(next, mover) {
                Prospect::PieceLost
            } else {
                Prospect::LastPieceLost
            }
        };
        let sound = (0..replies.len()).filter(|&reply| !loses(reply));
        let prospects: Vec<Prospect> = sound.map(|reply| prospect(&replies[reply])).collect();
        let traps = replies.len() - prospects.len();
        Self {
            relief,
            prospect: match prospects.iter().max() {
                Some(Prospect::LastPieceLost) => Prospect::LastPieceGiven,
                _ => prospects.into_iter().min().unwrap_or(Prospect::Intact),
            },
            traps: 100 * traps / replies.len(),
        }
    }
}
