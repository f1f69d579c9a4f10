//! The tables as a search reads them: each position once, and only while there is time.

use std::collections::HashMap;
use std::rc::Rc;

use super::history::identity;
use crate::{Error, ErrorKind, Layers, Position, RankedMove, Result, Tablebase};

/// Why a search ended with no answer.
pub(super) enum Halt {
    /// Its time or its effort is spent, or a table is not at hand.
    GaveUp,
    Failed(Error),
}

#[derive(Clone)]
pub(super) struct Lookups<'a> {
    pub tables: &'a dyn Tablebase,
    /// The distances that may be read.
    pub layers: Layers,
    pub is_time_up: &'a dyn Fn() -> bool,
    known: HashMap<Position, (Layers, Rc<[RankedMove]>)>,
}

impl<'a> Lookups<'a> {
    pub fn new(tables: &'a dyn Tablebase) -> Self {
        Self {
            tables,
            layers: Layers::ALL,
            is_time_up: &|| false,
            known: HashMap::new(),
        }
    }

    pub fn forget(&mut self) {
        self.known.clear();
    }

    /// Those of `wanted` that may be read.
    pub fn allowed(&self, wanted: Layers) -> Layers {
        wanted & self.layers
    }

    /// The moves of `position`, if they have been read. Their categories may be of another clock.
    pub fn known(&self, position: &Position, wanted: Layers) -> Option<Rc<[RankedMove]>> {
        let (read, moves) = self.known.get(&identity(position))?;
        let lacking = self.allowed(wanted).without(*read);
        lacking.is_empty().then(|| moves.clone())
    }

    /// The moves of `position`, however late it is.
    pub fn read(&mut self, position: &Position, wanted: Layers) -> Result<Rc<[RankedMove]>> {
        let layers = self.allowed(wanted);
        let moves: Rc<[RankedMove]> = self.tables.moves(position, layers)?.into();
        (self.known).insert(identity(position), (layers, moves.clone()));
        Ok(moves)
    }

    /// The same for a search, which claims less where it cannot have them.
    pub fn try_read(
        &mut self,
        position: &Position,
        wanted: Layers,
    ) -> Result<Rc<[RankedMove]>, Halt> {
        if (self.is_time_up)() {
            return Err(Halt::GaveUp);
        }
        (self.read(position, wanted)).map_err(|error| match error.kind() {
            ErrorKind::CorruptTable => Halt::Failed(error),
            _ => Halt::GaveUp,
        })
    }
}

/// Each of `moves` with the position that it leads to.
pub(super) fn played<'m>(
    position: &Position,
    moves: &'m [RankedMove],
) -> impl Iterator<Item = (&'m RankedMove, Position)> + use<'m> {
    let successors = position.successors();
    moves.iter().filter_map(move |ranked| {
        let (_, after) = successors.iter().find(|(mv, _)| *mv == ranked.mv)?;
        Some((ranked, *after))
    })
}

/// The error for tables whose values around `position` cannot all be right.
pub fn contradiction(position: &Position) -> Error {
    let message = format!("the values around {position} contradict each other");
    Error::new(ErrorKind::CorruptTable, message)
}
