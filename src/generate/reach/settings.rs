use std::path::PathBuf;

use endbase_folder::UserFolder;

use crate::memory::default_memory;

/// Where solved stages are kept, and what solving may take.
#[derive(Clone, Debug)]
pub struct Settings {
    pub cache: PathBuf,
    pub cache_bytes: u64,
    pub memory: u64,
}

impl Settings {
    pub const USUAL_CACHE_BYTES: u64 = 20 << 30;

    /// With the cache where `ENDBASE_SOLVED` says, or else in the user's cache folder, if there is one.
    pub fn usual() -> Option<Self> {
        let named = std::env::var_os("ENDBASE_SOLVED").filter(|path| !path.is_empty());
        let own = || Some(UserFolder::Cache.path()?.join("solved"));
        named.map(PathBuf::from).or_else(own).map(Self::at)
    }

    /// With the usual limits.
    pub fn at(cache: impl Into<PathBuf>) -> Self {
        Self {
            cache: cache.into(),
            cache_bytes: Self::USUAL_CACHE_BYTES,
            memory: default_memory(),
        }
    }
}
