//! Coding a distance as the answers to guesses, which the distance codecs share.

pub mod coder;
pub mod neighbours;
pub mod search;
