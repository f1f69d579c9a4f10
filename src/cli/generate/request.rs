//! The flags that `generate`, `plan` and `repack` share.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use anyhow::{Context, bail, ensure};
use endbase_core::{Layers, Material};
use endbase_generate::pack::Effort;
use endbase_generate::{MAX_GENERATED_PIECES, Request, default_memory};

use crate::endings::{self, EndingArg};
use crate::terminal::parse_size;

#[derive(clap::Args)]
pub struct MachineArgs {
    /// The most memory to use, such as 12G. With less, more goes to scratch files [default: three quarters of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
    /// [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl MachineArgs {
    /// Starts the threads, and returns the memory limit.
    pub fn apply(&self) -> anyhow::Result<u64> {
        let threads = self.threads.map_or(0, NonZeroUsize::get);
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build_global()
            .context("cannot start the threads")?;
        Ok(self.memory.unwrap_or_else(default_memory))
    }
}

#[derive(clap::Args)]
pub struct RequestArgs {
    /// Endings such as KRPvKR, FENs, or files of games or positions, for the endings that they reach
    #[arg(value_name = "ENDING", required_unless_present_any = ["pieces", "commonest", "fit"])]
    endings: Vec<EndingArg>,
    /// Every ending of up to N pieces, kings included
    #[arg(long, value_name = "N")]
    pieces: Option<usize>,
    /// The N endings of six pieces that games reach most often
    #[arg(long, value_name = "N")]
    commonest: Option<usize>,
    /// Stop before the folder's tables outgrow this size, such as 60G. Alone, it means --pieces 6
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    fit: Option<u64>,
    /// The layers to make. A probe takes WDL too, which may be Syzygy's: with those files, dtm is enough
    #[arg(long, default_value = "wdl,dtz,dtm")]
    layers: Layers,
    /// quick, default or max. Quick takes a fraction of the time, and writes WDL many times as large
    #[arg(long, default_value = "default")]
    effort: Effort,
    #[command(flatten)]
    machine: MachineArgs,
}

impl RequestArgs {
    pub fn resolve(&self) -> anyhow::Result<Request> {
        let mut endings = BTreeSet::new();
        let is_open = self.endings.is_empty() && self.commonest.is_none();
        if let Some(pieces) = self.pieces.or(is_open.then_some(MAX_GENERATED_PIECES)) {
            let possible = 3..=MAX_GENERATED_PIECES;
            ensure!(
                possible.contains(&pieces),
                "--pieces {pieces}: tables can be made for 3 to {MAX_GENERATED_PIECES} pieces, kings included"
            );
            endings = Material::all_up_to(pieces);
        }
        if let Some(count) = self.commonest {
            endings.extend(endings::commonest(count)?);
        }
        let can_be_made = |ending: Material| ending.piece_count() <= MAX_GENERATED_PIECES;
        for ending in endings::resolve(&self.endings, can_be_made)? {
            match ending.piece_count() {
                2 => bail!("{ending} needs no table: bare kings are a draw"),
                pieces if pieces > MAX_GENERATED_PIECES => {
                    bail!(
                        "{ending} has {pieces} pieces, and tables can be made for at most {MAX_GENERATED_PIECES}"
                    )
                }
                _ => endings.insert(ending),
            };
        }
        Ok(Request {
            endings,
            layers: self.layers,
            effort: self.effort,
            memory: self.machine.apply()?,
            room: self.fit,
        })
    }
}
