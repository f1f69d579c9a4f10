//! Best play, defence, judgement, notation and searches, as typed replies.
//!
//! A [`Study`] puts the questions to any [`Tablebase`]. Its replies implement `serde::Serialize`,
//! and are the JSON that the `endbase` program prints.
//!
//! ```
//! use endbase::study::{Study, notation};
//! use endbase::{Folder, Position};
//!
//! # std::env::set_current_dir("../..").unwrap();
//! let tables = Folder::open("format-tests/files/default")?;
//! let study = Study::new(&tables);
//! let position: Position = "6k1/8/8/8/8/8/1Q6/K7 w".parse()?;
//! assert_eq!(study.line(&position)?.verdict(), "White mates in 7");
//!
//! let blunder = notation::read_move(&position, "Qg7+")?;
//! let mistake = study.judge(&position, blunder)?.expect("it drops the queen");
//! assert_eq!(mistake.cost, "turns a win into a draw");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! This module needs the `study` feature, which links shakmaty, a crate under the GPL.

#![deny(missing_docs)]

pub mod annotate;
mod assessment;
mod chances;
mod duals;
pub mod find;
mod game;
pub mod input;
mod judgement;
mod line;
mod merit;
pub mod notation;
mod pgn;
pub(crate) mod reply;
mod start;
mod statistics;
mod strategy;
pub mod uci;
mod words;

use std::cmp::Reverse;

pub use assessment::Assessment;
pub use duals::Alternatives;
#[doc(inline)]
pub use endbase_core::judge::Doubt;
#[doc(inline)]
pub use endbase_core::judge::FiftyMoveRule;
#[doc(inline)]
pub use endbase_core::judge::Finish;
#[doc(inline)]
pub use endbase_core::judge::FinishReason;
#[doc(inline)]
pub use endbase_core::judge::History;
#[doc(inline)]
pub use endbase_core::judge::Verdict;
use endbase_core::{Layers, Position, RankedMove, Result, Tablebase, Value, Wdl};
#[doc(inline)]
pub use endbase_proof as proof;
pub use game::{Game, Ply};
pub use judgement::{Mistake, MistakeKind};
pub use line::{Line, Step};
pub use merit::Merit;
pub use reply::MoveReport;
pub use start::named_position;
pub use statistics::{Longest, Summary};
pub use strategy::Choice;
pub use words::{outcome, verdict};

/// Tables, and the rule under which they are read.
///
/// ```
/// use endbase::study::{FiftyMoveRule, Study};
/// use endbase::{Folder, Layers, Wdl};
///
/// # std::env::set_current_dir("../..").unwrap();
/// let tables = Folder::open("format-tests/files/default")?;
/// let late = "8/8/8/4k3/8/8/8/KR6 w - - 90 80".parse()?;
/// let study = Study::new(&tables);
/// assert_eq!(study.probe(&late, Layers::ALL)?.category, Some(Wdl::CursedWin));
/// let study = study.with_rule(FiftyMoveRule::Ignored);
/// assert_eq!(study.probe(&late, Layers::ALL)?.category, Some(Wdl::Win));
/// # Ok::<(), endbase::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Study<'a> {
    tables: &'a dyn Tablebase,
    rule: FiftyMoveRule,
    is_hurried: bool,
}

impl<'a> Study<'a> {
    /// Reads `tables` under the fifty-move rule.
    pub fn new(tables: &'a dyn Tablebase) -> Self {
        Self {
            tables,
            rule: FiftyMoveRule::Applies,
            is_hurried: false,
        }
    }

    /// The same tables under `rule`.
    pub fn with_rule(self, rule: FiftyMoveRule) -> Self {
        Self { rule, ..self }
    }

    /// The same with a tenth of the effort for the lengths of late mates, for a user who waits.
    pub fn hurried(mut self) -> Self {
        self.is_hurried = true;
        self
    }

    /// Where the answers come from.
    pub fn tables(self) -> &'a dyn Tablebase {
        self.tables
    }

    /// The rule that every verdict follows.
    pub fn rule(self) -> FiftyMoveRule {
        self.rule
    }

    /// [`Tablebase::probe`], with `category` under this study's rule.
    pub fn probe(self, position: &Position, layers: Layers) -> Result<Value> {
        Ok(self.ruled(self.tables.probe(position, layers)?))
    }

    /// [`Study::probe`] for each position, in order.
    pub fn probe_batch(self, positions: &[Position], layers: Layers) -> Vec<Result<Value>> {
        let values = self.tables.probe_batch(positions, layers).into_iter();
        values.map(|value| Ok(self.ruled(value?))).collect()
    }

    /// [`Tablebase::moves`], with `category` and the order under this study's rule.
    pub fn moves(self, position: &Position, layers: Layers) -> Result<Vec<RankedMove>> {
        let mut moves = self.tables.moves(position, layers)?;
        if self.rule == FiftyMoveRule::Ignored {
            for ranked in &mut moves {
                ranked.value = self.ruled(ranked.value);
            }
            // With no DTM, the order by DTZ still holds.
            if moves.iter().all(|ranked| ranked.value.dtm.is_some()) {
                moves.sort_by_key(|ranked| (Reverse(ranked.value.category), ranked.value.dtm));
            }
        }
        Ok(moves)
    }

    fn ruled(self, mut value: Value) -> Value {
        if self.rule == FiftyMoveRule::Ignored {
            value.category = Some(Wdl::from_dtz(value.wdl.signum()));
        }
        value
    }
}
