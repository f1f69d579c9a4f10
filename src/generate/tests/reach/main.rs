//! Solving what one position can reach.

mod cache;
mod castling;
mod clock;
mod published;
mod refusals;
mod stages;
mod support;
