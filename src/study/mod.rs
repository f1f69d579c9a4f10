//! Best play, defence, judgement, notation and searches, as typed replies.

pub mod find;
