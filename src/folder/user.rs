//! Endbase's places among the user's own folders.

use std::path::PathBuf;

use etcetera::BaseStrategy;

#[derive(Clone, Copy, Debug)]
pub enum UserFolder {
    /// For tables.
    Data,
    /// For what takes long to make again.
    State,
    Cache,
}

impl UserFolder {
    /// There is none for a user without a home folder.
    pub fn path(self) -> Option<PathBuf> {
        let user = etcetera::choose_base_strategy().ok()?;
        let base = match self {
            Self::Data => user.data_dir(),
            Self::State => user.state_dir().unwrap_or_else(|| user.cache_dir()),
            Self::Cache => user.cache_dir(),
        };
        Some(base.join("endbase"))
    }
}
