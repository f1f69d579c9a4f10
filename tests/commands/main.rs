//! The commands that read tables, run as people run them.

mod annotate;
#[path = "../common/mod.rs"]
mod common;
mod copy;
mod damage;
mod line;
mod play;
mod probe;
mod stats;
mod support;
mod uci;
mod verify;
