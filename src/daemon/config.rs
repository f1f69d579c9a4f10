//! What the operator decides.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use endbase_core::{Layers, Material};
use endbase_folder::SealHome;

/// A reload takes over `dirs`, `pins` and `log_level`. The rest needs a restart.
#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub dirs: Vec<PathBuf>,
    pub pins: Vec<Pin>,
    pub log_level: log::LevelFilter,
    pub cache_bytes: usize,
    pub socket: PathBuf,
    pub socket_mode: u32,
    pub socket_group: Option<String>,
    pub max_clients: usize,
    /// A drive that takes longer over a read counts as hanging.
    pub read_timeout: Duration,
    pub rescan_interval: Duration,
    /// Where the list of what is in use outlasts a restart.
    pub hot_list: Option<PathBuf>,
    pub seals: SealHome,
}

/// Layers to load at once and never evict: `KRPvKR` for all, or `KRPvKR:wdl,dtz` for some.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pin {
    pub ending: Material,
    pub layers: Layers,
}

impl FromStr for Pin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (ending, layers) = match text.split_once(':') {
            Some((ending, layers)) => (ending, layers.parse()?),
            None => (text, Layers::ALL),
        };
        let ending = ending.parse().map_err(|error| format!("{error}"))?;
        Ok(Self { ending, layers })
    }
}
