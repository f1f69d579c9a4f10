//! Endbase's places among the user's own folders.

use std::path::PathBuf;

use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};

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
        let user = choose_native_strategy().ok()?;
        let own = |base: PathBuf| base.join("endbase");
        // Windows copies its other data folder to and from a server whenever the user signs in.
        let data = own(if cfg!(windows) {
            user.cache_dir()
        } else {
            user.data_dir()
        });
        Some(match (self, user.state_dir()) {
            (Self::Cache, _) => own(user.cache_dir()),
            (Self::State, Some(state)) => own(state),
            (Self::Data, Some(_)) | (Self::State, None) => data,
            (Self::Data, None) => data.join("tables"),
        })
    }
}
