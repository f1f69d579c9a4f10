//! Steering a win round the positions that have stood twice, before the tables took over.

use std::collections::HashMap;

use super::history::identity;
use super::strategy::Deadline;
use super::{Choice, History, Study};
use crate::{Layers, Position, Result, Setup, Value, Wdl};

pub(super) struct Repetitions<'a> {
    study: Study<'a>,
    repeated: HashMap<Setup, Position>,
    deadline: Deadline,
    /// The least DTZ of a repeated position. Best play from below it meets none.
    floor: u32,
    known: HashMap<Setup, bool>,
}

impl<'a> Repetitions<'a> {
    pub fn new(study: Study<'a>, history: &History, deadline: Deadline) -> Result<Self> {
        let (repeated, mut floor) = (history.repeated(), u32::MAX);
        for position in repeated.values() {
            let dtz = study.probe(position, Layers::DTZ)?.dtz_ignoring_rounding();
            floor = floor.min(
                dtz.filter(|&dtz| dtz != 0)
                    .map_or(u32::MAX, i32::unsigned_abs),
            );
        }
        Ok(Self {
            study,
            repeated,
            deadline,
            floor,
            known: HashMap::new(),
        })
    }

    /// Demotes the best wins, up to the first that the defender cannot turn into a repetition.
    pub fn avoid(&mut self, choices: &mut [Choice]) -> Result<()> {
        for choice in choices.iter_mut().take_while(|c| c.outcome == Wdl::Win) {
            let at_once = self.lets_defender_repeat(&choice.after);
            if !at_once && self.escapes(&choice.after, &choice.value)? {
                break;
            }
            // A later move may still find a way round a distant repetition.
            choice.outcome = if at_once { Wdl::Draw } else { Wdl::CursedWin };
            choice.mate = None;
        }
        Ok(())
    }

    fn repeats(&self, position: &Position) -> bool {
        self.repeated.contains_key(&identity(position))
    }

    fn lets_defender_repeat(&self, after: &Position) -> bool {
        after
            .successors()
            .iter()
            .any(|(_, next)| self.repeats(next))
    }

    /// Whether DTZ-optimal play avoids every repetition after a winning move with this `value`.
    fn escapes(&mut self, after: &Position, value: &Value) -> Result<bool> {
        if self.repeats(after) || self.lets_defender_repeat(after) {
            return Ok(false);
        }
        let dtz = value.dtz_ignoring_rounding();
        if dtz.is_none_or(|dtz| dtz.unsigned_abs() <= self.floor) || self.deadline.has_passed() {
            return Ok(true);
        }
        for (_, next) in after.successors() {
            if next.clock() > 0 && !self.has_escape(&next)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn has_escape(&mut self, position: &Position) -> Result<bool> {
        if let Some(&known) = self.known.get(&identity(position)) {
            return Ok(known);
        }
        // Only tables that contradict themselves lead back here, and that must end.
        self.known.insert(identity(position), false);
        let mut found = self.deadline.has_passed();
        if !found {
            let moves = self.study.moves(position, Layers::DTZ)?;
            let dtz = |at: usize| moves[at].value.dtz_ignoring_rounding();
            for at in (0..moves.len()).filter(|&at| dtz(at) == dtz(0)) {
                if let (false, Some(after)) = (found, position.play(moves[at].mv)) {
                    found = self.escapes(&after, &moves[at].value)?;
                }
            }
        }
        self.known.insert(identity(position), found);
        Ok(found)
    }
}
