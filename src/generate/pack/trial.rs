//! The size of a stream from a sample of its blocks, in a fraction of the time that it takes to write.

use endbase_core::format::codec::network::Shape;
use endbase_core::index::Layout;
use endbase_core::{Color, Layer, Result};

use super::order::{self, Candidate};
use super::sample::{Total, View};
use super::trained::Plan;
use super::{Cells, Packing, Recipe};

/// A model that was trained and then measured on sampled blocks.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub shape: Shape,
    pub chain: u64,
    /// The share of the writer's time that it was trained for.
    pub training: f64,
    /// With the model and the index.
    pub bytes: Total,
}

impl Trial {
    /// The side to move and the order in which the writer would store a distance layer.
    pub fn choose(cells: &dyn Cells, packing: &Packing) -> Result<(Color, Layout)> {
        let View { side, layout, .. } = order::choose(cells, packing)?.view;
        Ok((side, layout))
    }

    /// `None` if the writer would train no model.
    pub fn run(
        cells: &dyn Cells,
        side: Color,
        layout: Layout,
        recipe: &Recipe,
        packing: &Packing,
    ) -> Result<Option<Self>> {
        let layer = cells.layer();
        let candidate = Candidate::of(View {
            is_halved: packing.effort.halves(layer) || (recipe.is_halved && layer == Layer::Dtm),
            ..View::new(cells, side, layout)
        })?;
        let Some(plan) = Plan::new(&candidate, recipe, packing) else {
            return Ok(None);
        };
        let model = plan.train(packing)?;
        let mut bytes = plan.encoder.sampled_bytes(&model)?;
        bytes.value += model.len() as f64;
        Ok(Some(Self {
            shape: plan.course.shape,
            chain: plan.view.chain,
            training: plan.course.patience / packing.effort.patience(),
            bytes,
        }))
    }
}
