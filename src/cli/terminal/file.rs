//! A file that the command line names.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::Path;

use anyhow::{Context, ensure};

pub struct InputFile {
    /// What messages call it.
    pub name: String,
    pub file: File,
}

impl InputFile {
    /// Opens `path`, where `-` is standard input.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let (name, file) = match path == Path::new("-") {
            true => (
                "standard input".to_owned(),
                io::stdin().as_fd().try_clone_to_owned().map(File::from),
            ),
            false => (path.display().to_string(), File::open(path)),
        };
        let file = file.context(name.clone())?;
        ensure!(
            !file.metadata()?.is_dir(),
            "{name} is a folder: name a file"
        );
        Ok(Self { name, file })
    }
}
