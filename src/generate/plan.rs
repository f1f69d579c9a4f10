//! The endings and layers that a request lacks, in an order in which they can be made.

use std::collections::BTreeSet;

use super::Estimate;
use crate::pack::Effort;
use crate::probe::Catalog;
pub use crate::probe::MAX_GENERATED_PIECES;
use crate::{Layers, Material};

/// Tables to make.
#[derive(Clone, Debug)]
pub struct Request {
    pub endings: BTreeSet<Material>,
    pub layers: Layers,
    pub effort: Effort,
    /// The most memory to use.
    pub memory: u64,
}

/// The work on one ending.
#[derive(Clone, Debug)]
pub struct Step {
    pub ending: Material,
    /// The layers that it lacks.
    pub layers: Layers,
    pub estimate: Estimate,
}

impl Request {
    /// What is missing from `present`, each ending after those that it leads to.
    pub fn plan(&self, present: &Catalog) -> Vec<Step> {
        let needed =
            Material::with_successors(self.endings.iter().flat_map(|ending| ending.successors()));
        let steps = needed.union(&self.endings).filter_map(|&ending| {
            // A distance cannot be read without WDL, and larger endings are solved from these.
            let wanted = if needed.contains(&ending) {
                self.layers | Layers::WDL
            } else {
                self.layers
            };
            let layers = wanted.without(present.layers(ending));
            (!layers.is_empty()).then(|| Step {
                ending,
                layers,
                estimate: Estimate::new(ending, layers, self.effort, self.memory),
            })
        });
        steps.collect()
    }
}
