//! The commands that read tables, run as people run them.

mod annotate;
mod choosing;
mod copy;
mod damage;
mod download;
mod fuzzing;
mod games;
mod limits;
mod line;
mod lists;
mod output;
mod play;
mod probe;
mod solve;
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
