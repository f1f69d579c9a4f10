//! What a drawing move leaves to play for.

use super::history::has_mating_material;
use super::strategy::Deadline;
use super::{History, Study};
use crate::{Layers, Position, Wdl};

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
    prospect: Prospect,
    /// The percentage of replies that lose.
    traps: usize,
}

impl Chances {
    /// For the move from the end of `history` to `after`. Past `deadline` it reads no table.
    pub fn after(study: Study, history: &History, after: &Position, deadline: Deadline) -> Self {
        let mover = !after.turn();
        let replies: Vec<Position> = after.successors().iter().map(|next| next.1).collect();
        if !has_mating_material(after, mover) || history.occurrences(after) >= 2 {
            return Self::default();
        }
        let values = match deadline.has_passed() {
            true => Vec::new(),
            false => study.probe_batch(&replies, Layers::WDL),
        };
        let loses = |reply: usize| {
            let value = values.get(reply).and_then(|value| value.as_ref().ok());
            value.is_some_and(|value| value.category.unwrap_or(value.wdl) == Wdl::Win)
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
            prospect: match prospects.iter().max() {
                Some(Prospect::LastPieceLost) => Prospect::LastPieceGiven,
                _ => prospects.into_iter().min().unwrap_or_default(),
            },
            traps: 100 * traps / replies.len().max(1),
        }
    }
}
