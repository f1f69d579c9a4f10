//! The commands that read tables, run as people run them.

mod annotate;
#[path = "../common/mod.rs"]
mod common;
mod copy;
#[path = "../common/daemon.rs"]
mod daemon;
mod damage;
mod line;
mod play;
mod probe;
mod sources;
mod stats;
mod support;
mod uci;
mod verify;
