//! Which files a copy has to write.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use endbase::folder::{Format, Identity, OpenedFile, has_extension, has_syzygy_name, named_ending};
use endbase::format::syzygy;
use endbase::{ErrorKind, Folder, Layers, Material, space};

use super::image::Image;
use super::job::{Content, Job, checked_digest};
use crate::cli::terminal::list;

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

pub fn is_table(name: &str) -> bool {
    has_extension(Path::new(name), "ebt") || has_syzygy_name(Path::new(name))
}

/// A table file that the target folder has.
#[derive(Clone, PartialEq)]
pub struct Present {
    name: String,
    identity: Option<Identity>,
    ending: Option<Material>,
    layers: Layers,
}

/// The tables in `folder` whose names a manifest can hold as they are. Those that `known` has
/// unchanged are not opened again.
pub fn survey(folder: &Path, known: &[Present]) -> anyhow::Result<Vec<Present>> {
    let entries = fs::read_dir(folder).with_context(|| folder.display().to_string())?;
    let names = entries
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let is_listable = |name: &String| {
        is_table(name) && !name.starts_with('.') && !name.contains(['\n', '\r', '\\'])
    };
    let known: BTreeMap<_, _> = known.iter().map(|file| (&file.name, file)).collect();
    let examine = |name: String| {
        let path = folder.join(&name);
        let identity = Identity::of(&path).ok();
        if let Some(&same) = known.get(&name).filter(|file| file.identity == identity) {
            return same.clone();
        }
        let description = OpenedFile::open(&path, &[])
            .ok()
            .map(|file| file.description());
        Present {
            name,
            identity,
            ending: description
                .as_ref()
                .map(|it| it.ending())
                .or(named_ending(&path)),
            layers: description.map_or(Layers::NONE, |it| it.layers()),
        }
    };
    let mut found: Vec<_> = names.filter(is_listable).map(examine).collect();
    found.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(found)
}

fn files_of(ending: Material, present: &[Present]) -> Vec<Present> {
    let own = present.iter().filter(|file| file.ending == Some(ending));
    own.cloned().collect()
}

/// What has to be done for one ending.
pub struct Plan {
    pub ending: Material,
    /// The names and hashes of the files that are there and intact.
    pub kept: Vec<(String, String)>,
    pub jobs: Vec<Job>,
    /// The target's files of the ending when this was planned.
    found: Vec<Present>,
}

impl Plan {
    /// Checks the ending's files among those `present` in `target`.
    pub fn new(
        source: &Folder,
        ending: Material,
        layers: Layers,
        target: &Path,
        present: &[Present],
    ) -> anyhow::Result<Self> {
        let found = files_of(ending, present);
        let check = |file: &Present| checked_digest(&target.join(&file.name));
        let mut checked: Vec<_> = found.iter().map(|file| (file, check(file))).collect();
        let (mut jobs, mut needed): (Vec<Job>, _) = (Vec::new(), layers);
        for file in source.opened().filter(|file| file.ending() == ending) {
            let offered = needed.without(needed.without(file.description().layers()));
            needed = needed.without(offered);
            // Our own layer is worth adding to Syzygy's, and not the other way round.
            let is_as_good =
                |there: &Present| file.is_syzygy() || !has_syzygy_name(Path::new(&there.name));
            let intact = checked
                .iter()
                .filter(|(there, digest)| digest.is_ok() && is_as_good(there));
            let layers = intact.fold(offered, |layers, (there, _)| layers.without(there.layers));
            if layers.is_empty() {
                continue;
            }
            let parts = match &file.format {
                Format::Ebt(header) => {
                    space::split_by_layer(target, layers, |it| header.layer_bytes(it))?
                }
                Format::Syzygy(_) => vec![layers],
            };
            for layers in parts {
                let (content, own_name) = match &file.format {
                    Format::Ebt(header) => {
                        (Content::Ebt(Image::new(&file.path, header, layers)), None)
                    }
                    Format::Syzygy(it) => {
                        let extension = syzygy::extension(it.table.layer).unwrap_or_default();
                        (
                            Content::Syzygy(file.path.clone(), it.table),
                            Some(format!("{ending}.{extension}")),
                        )
                    }
                };
                let is_replaceable = |(there, digest): &(&Present, endbase::Result<String>)| {
                    let is_alike = match &own_name {
                        Some(name) => there.name.eq_ignore_ascii_case(name),
                        None => is_as_good(there) && there.layers.without(layers).is_empty(),
                    };
                    is_alike
                        && (digest.as_ref())
                            .is_err_and(|error| error.kind() == ErrorKind::CorruptTable)
                };
                let name = match (checked.iter().position(is_replaceable), own_name) {
                    (Some(damaged), _) => checked.swap_remove(damaged).0.name.clone(),
                    (None, Some(name)) if target.join(&name).exists() => {
                        bail!("{} is in the way", target.join(name).display())
                    }
                    (None, Some(name)) => name,
                    (None, None) => free_name(ending, layers, target, &jobs)?,
                };
                jobs.push(Job { name, content });
            }
        }
        let keep = |(there, digest): (&Present, _)| match digest {
            Ok(digest) => Ok((there.name.clone(), digest)),
            Err(error) => bail!(
                "{}: {error}. Remove it, and copy again",
                target.join(&there.name).display()
            ),
        };
        let kept = checked
            .into_iter()
            .map(keep)
            .collect::<anyhow::Result<_>>()?;
        Ok(Self {
            ending,
            kept,
            jobs,
            found,
        })
    }

    /// Whether no other writer has touched the ending since.
    pub fn holds(&self, present: &[Present]) -> bool {
        self.found == files_of(self.ending, present)
    }
}

/// `KQvKR.ebt`, or `KQvKR.dtm.ebt` beside a file with the other layers.
fn free_name(
    ending: Material,
    layers: Layers,
    target: &Path,
    jobs: &[Job],
) -> anyhow::Result<String> {
    let names = [format!("{ending}.ebt"), space::name_beside(ending, layers)];
    let is_free =
        |name: &&String| !target.join(name).exists() && jobs.iter().all(|job| job.name != **name);
    let free = names.iter().find(is_free).cloned();
    free.with_context(|| format!("{} is in the way", target.join(&names[1]).display()))
}
