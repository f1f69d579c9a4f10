//! Which files a copy has to write, and writing one.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use endbase::format::{FileId, PAGE_BYTES, TableFile};
use endbase::{Error, ErrorKind, Folder, Layers, Material};

use super::image::{Image, checked_digest};
use crate::cli::terminal::{self, list};

/// The layers to copy of `endings` and of those that they lead to.
pub fn wanted(
    source: &Folder,
    endings: Vec<Material>,
    layers: Option<Layers>,
) -> anyhow::Result<BTreeMap<Material, Layers>> {
    let (mut wanted, mut lacking) = (BTreeMap::new(), Vec::new());
    for ending in Material::with_successors(endings) {
        let present = source.catalog().layers(ending);
        let absent = layers.unwrap_or(present).without(present);
        let mut unusable = source.catalog().unusable();
        match unusable.find(|&(damaged, _)| damaged == ending) {
            Some((_, error)) if layers.map_or(present != Layers::ALL, |_| !absent.is_empty()) => {
                bail!("{error}")
            }
            _ if present.is_empty() => lacking.push(ending.to_string()),
            _ if !absent.is_empty() => lacking.push(format!("{ending} ({absent})")),
            _ => drop(wanted.insert(ending, layers.unwrap_or(present))),
        }
    }
    if lacking.len() > 12 {
        let others = lacking.split_off(10).len();
        lacking.push(format!("{others} others"));
    }
    ensure!(
        lacking.is_empty(),
        "the source lacks {}: name another folder with --from, or run `endbase generate`",
        list(&lacking)
    );
    ensure!(!wanted.is_empty(), "bare kings need no table");
    Ok(wanted)
}

/// A table file that the target folder has already.
struct Present {
    name: String,
    ending: Material,
    layers: Layers,
    digest: endbase::Result<String>,
}

/// Checks the target's files of the `wanted` endings.
fn survey(target: &Path, wanted: &BTreeMap<Material, Layers>) -> anyhow::Result<Vec<Present>> {
    let mut found = Vec::new();
    for name in file_names(target)? {
        let path = target.join(&name);
        let table = TableFile::open(&path, FileId::default());
        let (ending, layers) = match &table {
            Ok(table) => (Some(table.header().ending), table.header().layers()),
            Err(_) => (
                name.split('.').next().and_then(|stem| stem.parse().ok()),
                Layers::NONE,
            ),
        };
        if let Some(ending) = ending.filter(|ending| wanted.contains_key(ending)) {
            let digest = checked_digest(&path);
            found.push(Present {
                name,
                ending,
                layers,
                digest,
            });
        }
    }
    Ok(found)
}

/// The tables in `folder` whose names a manifest can hold as they are.
fn file_names(folder: &Path) -> anyhow::Result<Vec<String>> {
    let entries = fs::read_dir(folder).with_context(|| folder.display().to_string())?;
    let names = entries
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let is_table = |name: &String| {
        name.to_ascii_lowercase().ends_with(".ebt")
            && !name.starts_with('.')
            && !name.contains(['\n', '\r', '\\'])
    };
    Ok(names.filter(is_table).collect())
}

pub struct Plan {
    /// The names and hashes of the files that are there and intact.
    pub kept: Vec<(String, String)>,
    pub jobs: Vec<Job>,
}

impl Plan {
    pub fn new(
        source: &Folder,
        wanted: &BTreeMap<Material, Layers>,
        target: &Path,
    ) -> anyhow::Result<Self> {
        let mut present = survey(target, wanted)?;
        let mut jobs: Vec<Job> = Vec::new();
        for (&ending, &layers) in wanted {
            let intact = present
                .iter()
                .filter(|file| file.ending == ending && file.digest.is_ok());
            let mut needed = intact.fold(layers, |needed, file| needed.without(file.layers));
            for (path, header) in source.files().filter(|(_, header)| header.ending == ending) {
                let layers = needed.without(needed.without(header.layers()));
                if layers.is_empty() {
                    continue;
                }
                needed = needed.without(layers);
                let is_replaceable = |file: &Present| {
                    let is_damaged = file
                        .digest
                        .as_ref()
                        .is_err_and(|error| error.kind() == ErrorKind::CorruptTable);
                    file.ending == ending && is_damaged && file.layers.without(layers).is_empty()
                };
                let name = match present.iter().position(is_replaceable) {
                    Some(damaged) => present.swap_remove(damaged).name,
                    None => free_name(ending, layers, target, &jobs)?,
                };
                let image = Image::new(path, header, layers);
                jobs.push(Job { name, image });
            }
        }
        let keep = |Present { name, digest, .. }| match digest {
            Ok(digest) => Ok((name, digest)),
            Err(error) => bail!(
                "{}: {error}. Remove it, and copy again",
                target.join(name).display()
            ),
        };
        let kept = present
            .into_iter()
            .map(keep)
            .collect::<anyhow::Result<_>>()?;
        Ok(Self { kept, jobs })
    }
}

/// `KQvKR.ebt`, or `KQvKR.dtm.ebt` beside a file with the other layers.
fn free_name(
    ending: Material,
    layers: Layers,
    target: &Path,
    jobs: &[Job],
) -> anyhow::Result<String> {
    let suffix = layers.to_string().replace(',', "-");
    let names = [format!("{ending}.ebt"), format!("{ending}.{suffix}.ebt")];
    let is_free =
        |name: &&String| !target.join(name).exists() && jobs.iter().all(|job| job.name != **name);
    let free = names.iter().find(is_free).cloned();
    free.with_context(|| format!("{} is in the way", target.join(&names[1]).display()))
}

pub struct Job {
    pub name: String,
    pub image: Image,
}

impl Job {
    /// Hidden, and not named like a table, so that no reader takes it for one.
    pub fn partial_path(&self, target: &Path) -> PathBuf {
        target.join(format!(".{}.copying", self.name))
    }

    /// Gives the file's hash, and how many of its bytes an earlier run had written.
    pub fn run(&self, target: &Path) -> endbase::Result<(String, u64)> {
        let (partial, path) = (self.partial_path(target), target.join(&self.name));
        let unwritable = |error: std::io::Error| {
            Error::from(error).at(format_args!("cannot write {}", path.display()))
        };
        let mut options = File::options();
        let file = options
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&partial);
        let mut file = file.map_err(unwritable)?;
        let pages = self.intact_pages(file.try_clone().map_err(unwritable)?);
        let resumed = pages * PAGE_BYTES as u64;
        file.set_len(resumed).map_err(unwritable)?;
        file.seek(SeekFrom::Start(resumed)).map_err(unwritable)?;
        let bar = terminal::progress(
            format_args!("Copying {}", self.name),
            self.image.header().page_count - pages,
        );
        let mut out = BufWriter::with_capacity(1 << 20, &file);
        self.image.write_from(pages, |page| {
            bar.inc(1);
            out.write_all(page).map_err(unwritable)
        })?;
        out.flush()
            .and_then(|()| file.sync_all())
            .map_err(unwritable)?;
        drop(bar);
        let digest = checked_digest(&partial).map_err(|error| {
            error.at(format_args!(
                "{} does not read back as it was written",
                path.display()
            ))
        })?;
        fs::rename(&partial, &path).map_err(unwritable)?;
        Ok((digest, resumed))
    }

    /// A page's checksum covers its file's content ID, so another table's pages never count.
    fn intact_pages(&self, partial: File) -> u64 {
        let header = self.image.header();
        let mut pages = 0;
        let _ = TableFile::with_header(partial, header.clone())
            .each_page(0..header.page_count, |_, payload| {
                payload.map(|_| pages += 1)
            });
        pages
    }
}
