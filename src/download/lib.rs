//! Mirrors of tables over HTTP, as a source for a copy. No engine links this crate.

mod agent;
mod file;
mod mirrors;
mod reply;
mod server;
mod url;

pub use mirrors::Mirrors;
pub use server::{DownloadEvent, OnDownloadEvent};
pub use url::{MirrorUrl, is_url};
