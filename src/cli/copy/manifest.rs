//! The list of files and their hashes, as `sha256sum -c` reads it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::Context;
use endbase::writing::publish;

pub const MANIFEST: &str = "SHA256SUMS";

pub struct Manifest {
    folder: PathBuf,
    /// Whole lines by file name, so that what others listed there stays as it is.
    lines: BTreeMap<Vec<u8>, Vec<u8>>,
}

impl Manifest {
    /// Reads the manifest of `folder`, less the tables that have since been deleted.
    pub fn read(folder: &Path) -> anyhow::Result<Self> {
        let path = folder.join(MANIFEST);
        let text = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            text => text.with_context(|| path.display().to_string())?,
        };
        let mut lines = BTreeMap::new();
        for line in text
            .split(|&byte| byte == b'\n')
            .map(<[u8]>::trim_ascii_end)
        {
            // The name follows 64 digits, a space, and a space or a star.
            let name = line.get(66..).unwrap_or(line);
            let is_gone = |name: &str| super::plan::is_table(name) && !folder.join(name).exists();
            if !line.is_empty() && !str::from_utf8(name).is_ok_and(is_gone) {
                lines.insert(name.to_vec(), line.to_vec());
            }
        }
        let folder = folder.to_owned();
        Ok(Self { folder, lines })
    }

    pub fn set(&mut self, name: &str, digest: &str) {
        let line = format!("{digest}  {name}");
        self.lines.insert(name.into(), line.into());
    }

    /// Replaces the manifest in one step.
    pub fn write(&self) -> anyhow::Result<()> {
        let (partial, path) = (
            self.folder.join(".SHA256SUMS.copying"),
            self.folder.join(MANIFEST),
        );
        let lines = self.lines.values();
        let text: Vec<u8> = lines
            .flat_map(|line| line.iter().chain(b"\n"))
            .copied()
            .collect();
        let write = || fs::write(&partial, &text).and_then(|()| publish(&partial, &path));
        write().with_context(|| format!("cannot write {}", path.display()))
    }
}
