//! The endings and layers that a request lacks, in an order in which they can be made.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use endbase_core::format::FileId;
use endbase_core::format::codec::Codec;
use endbase_core::probe::Catalog;
pub use endbase_core::probe::MAX_GENERATED_PIECES;
use endbase_core::{Error, Layer, Layers, Material, Result};
use endbase_folder::{Folder, usefulness};

use super::Estimate;
use crate::pack::Effort;

/// Tables to make.
#[derive(Clone, Debug)]
pub struct Request {
    pub endings: BTreeSet<Material>,
    pub layers: Layers,
    pub effort: Effort,
    /// The most memory to use.
    pub memory: u64,
    /// The most bytes that the folder's tables may come to, by the estimates.
    pub room: Option<u64>,
}

/// The work on one ending.
#[derive(Clone, Debug)]
pub struct Step {
    pub ending: Material,
    /// The layers that it lacks.
    pub layers: Layers,
    pub estimate: Estimate,
}

/// Our own tables that `folder` has, if it exists.
pub fn own_tables(folder: &Path) -> Result<Catalog> {
    let mut own = Catalog::default();
    if !folder.exists() {
        return Ok(own);
    }
    if !folder.is_dir() {
        return Err(Error::unavailable(format!(
            "{} is not a folder",
            folder.display()
        )));
    }
    let tables = Folder::open_all(&[folder], 0)?;
    for file in tables.opened().filter(|file| !file.is_syzygy()) {
        own.add(FileId::default(), &file.description());
    }
    Ok(own)
}

impl Request {
    /// Takes the endings that were not asked for out of `steps`. Returns the first of them that
    /// the others cannot do without, and the layers of it that they read.
    pub fn leave_out_smaller(&self, steps: &mut Vec<Step>) -> Option<(Material, Layers)> {
        let smaller = Vec::from_iter(steps.extract_if(.., |it| !self.endings.contains(&it.ending)));
        // A capture or promotion zeroes the count, so a smaller ending's DTZ is never read.
        let mut read = smaller
            .iter()
            .map(|it| (it.ending, it.layers.without(Layers::DTZ)));
        read.find(|(_, layers)| !layers.is_empty())
    }

    /// Those of the `smaller` endings whose WDL the solver reads. For DTM alone, that is only where
    /// it is in a codec that leaves the outcomes out.
    fn need_wdl(&self, mut smaller: BTreeSet<Material>, present: &Catalog) -> BTreeSet<Material> {
        if self.layers == Layers::DTM && self.effort != Effort::Max {
            smaller.retain(|&ending| {
                let entry = present.entry(ending).filter(|it| !it.has(Layer::Wdl));
                let mut streams = entry.into_iter().flat_map(|entry| entry.streams());
                streams.any(|it| it.layer == Layer::Dtm && it.codec != Codec::Standalone)
            });
        }
        Material::with_successors(smaller)
    }

    /// What is missing from `present`, the most useful endings first, each after those that it
    /// leads to. It stops before the first ending that there is no room for.
    pub fn plan(&self, present: &Catalog) -> Vec<Step> {
        let needed =
            Material::with_successors(self.endings.iter().flat_map(|ending| ending.successors()));
        let need_wdl = self.need_wdl(needed, present);
        let step = |&ending: &Material| {
            let has_wdl = present.layers(ending).contains(Layer::Wdl);
            let wanted = if need_wdl.contains(&ending) {
                self.layers | Layers::WDL
            } else {
                self.layers
            };
            let layers = wanted.without(present.layers(ending));
            (!layers.is_empty()).then(|| Step {
                ending,
                layers,
                estimate: Estimate::new(ending, layers, self.effort, has_wdl, self.memory),
            })
        };
        let mut goals = Vec::from_iter(self.endings.iter().copied());
        goals.sort_by_cached_key(|&ending| usefulness::rank(ending));
        let (mut steps, mut planned) = (Vec::new(), HashSet::new());
        let mut bytes: u64 = present.endings().iter().map(|it| it.bytes).sum();
        for goal in goals {
            // All that a planned ending leads to is planned, so each is visited once.
            let (mut chain, mut waiting) = (BTreeSet::new(), vec![goal.ending()]);
            while let Some(ending) = waiting.pop() {
                if ending != Material::KINGS && planned.insert(ending) {
                    chain.insert(ending);
                    waiting.extend(ending.successors());
                }
            }
            let chain = Vec::from_iter(chain.iter().filter_map(step));
            bytes += chain.iter().map(|step| step.estimate.bytes).sum::<u64>();
            if !chain.is_empty() && self.room.is_some_and(|room| bytes > room) {
                break;
            }
            steps.extend(chain);
        }
        steps
    }
}
