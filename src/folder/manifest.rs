//! What a folder says that it holds: its checksums, and its index as a mirror.
//!
//! `copy` starts both lists. Every writer keeps true those that it finds.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use endbase_core::{Error, Result};
use sha2::{Digest, Sha256};

use super::check::checked_digest;
use super::lock::Lock;
use super::mirror_index::{IndexEntry, MIRROR_INDEX, MirrorIndex};
use super::sums::Sums;
use super::writing::{folder_of, is_taken, publish};
use super::{Identity, OpenedFile};

/// The name of the list of checksums.
pub const MANIFEST: &str = "SHA256SUMS";

/// Those that a folder has.
#[derive(Clone, Default, PartialEq)]
struct Lists {
    sums: Option<Sums>,
    index: Option<MirrorIndex>,
}

fn read<T>(path: &Path, parse: fn(&[u8]) -> Result<T>) -> Result<Option<T>> {
    let list = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => Err(Error::from(error)),
        Ok(text) => parse(&text).map_err(|error| error.with_advice("mend it, or move it away")),
    };
    list.map(Some).map_err(|error| error.at_path(path))
}

impl Lists {
    /// A file of a list's name that cannot be read as one is passed over, and so left alone.
    fn found(folder: &Path) -> Self {
        Self {
            sums: read(&folder.join(MANIFEST), Sums::parse).unwrap_or_default(),
            index: read(&folder.join(MIRROR_INDEX), MirrorIndex::parse).unwrap_or_default(),
        }
    }

    /// Both, with an empty one for each that is absent.
    fn both(folder: &Path) -> Result<Self> {
        let sums = read(&folder.join(MANIFEST), Sums::parse)?;
        let index = read(&folder.join(MIRROR_INDEX), MirrorIndex::parse)?;
        Ok(Self {
            sums: Some(sums.unwrap_or_default()),
            index: Some(index.unwrap_or_default()),
        })
    }
}

/// A folder's lists, which no other writer changes meanwhile.
pub(super) struct Manifest {
    folder: PathBuf,
    lists: Lists,
    /// As the drive has them.
    written: Lists,
    _lock: Lock,
}

/// Gives a finished table its name, and puts it in the lists that its folder has.
pub fn publish_table(finished: &Path, path: &Path) -> Result<()> {
    let failure = |error: io::Error| Error::from(error).at_path(path);
    let folder = folder_of(path);
    if Lists::found(folder) == Lists::default() {
        return publish(finished, path).map_err(failure);
    }
    let mut digest = Sha256::new();
    (File::open(finished).and_then(|mut file| io::copy(&mut file, &mut digest)))
        .map_err(failure)?;
    let mut manifest = Manifest::lock(folder)?;
    manifest.unindex_deleted_tables();
    manifest.install(finished, path, &format!("{:x}", digest.finalize()))
}

/// Checks and lists the table at `path`, if its folder has an index that does not know it as it is.
pub fn keep_indexed(path: &Path) -> Result<()> {
    let folder = folder_of(path);
    let Some(index) = Lists::found(folder).index else {
        return Ok(());
    };
    let file = OpenedFile::open(path, &[])?;
    if IndexEntry::of(&file, path, "").is_none_or(|entry| index.describes(&entry)) {
        return Ok(());
    }
    let digest = checked_digest(path, |_| {})?;
    let mut manifest = Manifest::lock(folder)?;
    manifest.unindex_deleted_tables();
    manifest.add_unchanged(path, file.identity, &digest)?;
    manifest.write()
}

impl Manifest {
    /// Fails if `folder` has a file of a list's name that cannot be added to.
    pub fn check(folder: &Path) -> Result<()> {
        Lists::both(folder).map(drop)
    }

    /// Waits for other writers, which hold it only for moments.
    fn lock(folder: &Path) -> Result<Self> {
        let lock = Lock::take(&folder.join(format!(".{MANIFEST}.lock")), || {});
        let lock = lock.map_err(|error| Error::from(error).at_path(folder).at("cannot write"))?;
        let lists = Lists::found(folder);
        Ok(Self {
            folder: folder.to_owned(),
            written: lists.clone(),
            lists,
            _lock: lock,
        })
    }

    /// Locks it, and starts the lists that the folder lacks.
    pub fn start(folder: &Path) -> Result<Self> {
        let mut manifest = Self::lock(folder)?;
        if manifest.lists.sums.is_none() || manifest.lists.index.is_none() {
            manifest.lists = Lists::both(folder)?;
        }
        Ok(manifest)
    }

    /// Drops the tables that are gone. The checksums of Syzygy files stay, since they may be the
    /// published list of a set that is still being downloaded.
    pub fn forget_deleted_tables(&mut self) {
        let is_gone = |name: &str| !is_taken(&self.folder.join(name));
        if let Some(sums) = &mut self.lists.sums {
            sums.remove(|name| name.ends_with(b".ebt") && str::from_utf8(name).is_ok_and(is_gone));
        }
        self.unindex_deleted_tables();
    }

    fn unindex_deleted_tables(&mut self) {
        if let Some(index) = &mut self.lists.index {
            index.remove(|name| !is_taken(&self.folder.join(name)));
        }
    }

    /// Lists `file` under the name of `path`.
    fn add(&mut self, file: &OpenedFile, path: &Path, digest: &str) {
        if let Some(sums) = &mut self.lists.sums {
            sums.set(name_of(path), digest);
        }
        if let Some(index) = &mut self.lists.index
            && let Some(entry) = IndexEntry::of(file, path, digest)
        {
            index.set(entry);
        }
    }

    /// Lists the table at `path`, unless another writer has replaced it since it was hashed.
    pub fn add_unchanged(&mut self, path: &Path, hashed: Identity, digest: &str) -> Result<()> {
        if Identity::of(path).is_ok_and(|it| it == hashed) {
            let file = OpenedFile::open(path, &[]).map_err(|error| error.at_path(path))?;
            self.add(&file, path, digest);
        }
        Ok(())
    }

    /// Gives `finished`, whose hash is `digest`, the name `path` in this folder. A run that is
    /// killed on the way leaves the file unlisted, and never listed with another's hash.
    pub fn install(mut self, finished: &Path, path: &Path, digest: &str) -> Result<()> {
        let file = OpenedFile::open(finished, &[]).map_err(|error| error.at_path(finished))?;
        let mut without = self.written.clone();
        if let Some(sums) = &mut without.sums {
            sums.remove(|name| name == name_of(path));
        }
        if let Some(index) = &mut without.index {
            index.remove(|name| name.as_bytes() == name_of(path));
        }
        self.store(without)?;
        publish(finished, path).map_err(|error| Error::from(error).at_path(path))?;
        self.add(&file, path, digest);
        self.write()
    }

    pub fn write(mut self) -> Result<()> {
        let lists = std::mem::take(&mut self.lists);
        self.store(lists)
    }

    /// Replaces each list that differs, in one step.
    fn store(&mut self, lists: Lists) -> Result<()> {
        let replace = |name: &str, text: Vec<u8>| {
            let path = self.folder.join(name);
            let partial = self.folder.join(format!(".{name}.copying"));
            let written = fs::write(&partial, text).and_then(|()| publish(&partial, &path));
            written.map_err(|error| Error::from(error).at_path(&path).at("cannot write"))
        };
        if let Some(sums) = &lists.sums
            && lists.sums != self.written.sums
        {
            replace(MANIFEST, sums.to_bytes())?;
        }
        if let Some(index) = &lists.index
            && lists.index != self.written.index
        {
            replace(MIRROR_INDEX, index.to_bytes())?;
        }
        self.written = lists;
        Ok(())
    }
}

fn name_of(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_encoded_bytes()
}
