//! Solving a single stage, whatever lies beyond it, and keeping it in a file of its own.

mod file;
mod id;
mod measure;
mod passes;
mod sources;
mod store;

pub(crate) use file::{JOURNAL_EXTENSION, PARTIAL_EXTENSION, STAGE_EXTENSION, is_lost};
pub(crate) use id::StageId;
pub(crate) use measure::Measure;
pub(crate) use passes::{Job, MOST_FREE_PIECES};
pub(crate) use sources::{Origin, Origins, Sources};
pub(crate) use store::Store;
