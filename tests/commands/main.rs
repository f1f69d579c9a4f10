//! The commands that read tables, run as people run them.

mod annotate;
#[path = "../common/mod.rs"]
mod common;
mod copy;
#[path = "../common/daemon.rs"]
mod daemon;
mod damage;
#[path = "../common/drive.rs"]
mod drive;
mod fuzzing;
mod games;
mod limits;
mod line;
mod lists;
mod output;
mod play;
mod probe;
mod sources;
mod stats;
mod support;
mod syzygy;
mod uci;
mod uci_faults;
mod uci_options;
mod uci_shortlists;
mod verdicts;
mod verify;
