//! A layer of an existing table as values to pack again.

use endbase_core::format::{Block, Depths};
use endbase_core::index::Layout;
use endbase_core::{Color, Error, Layer, Material, Result, Tablebase};
use endbase_folder::Folder;

use super::blanks;
use super::bulk::Bulk;
use super::score::{self, Score};
use crate::pack::{ANY, Blanking, Cells};

/// A side that is not stored comes from a search one ply deep, which reads the smaller endings.
pub struct Stored<'a> {
    bulk: Bulk<'a>,
    ending: Material,
    layer: Layer,
    depths: Depths,
    layouts: [Layout; 2],
    fits_in_memory: bool,
}

impl<'a> Stored<'a> {
    /// Keeps at most about `memory` bytes of decoded blocks.
    pub fn new(folder: &'a Folder, ending: Material, layer: Layer, memory: u64) -> Result<Self> {
        let catalog = folder.catalog();
        let entry = (catalog.entry(ending)).ok_or_else(|| catalog.why_absent(ending))?;
        let depths = folder.statistics(ending)?.depths(layer).cloned();
        let depths = depths.ok_or_else(|| {
            Error::corrupt(format!("{ending} has no statistics for its {layer} layer"))
        })?;
        let standard = Layout::standard(ending);
        let layouts = Color::ALL.map(|side| {
            let stream = entry.stream(layer, side).or(entry.stream(layer, !side));
            stream.map_or(standard, |stream| stream.layout)
        });
        let fits_in_memory = super::bitmap_bytes(ending) * 8 * 8 <= memory;
        Ok(Self {
            bulk: Bulk::new(folder, layer, memory),
            ending,
            layer,
            depths,
            layouts,
            fits_in_memory,
        })
    }
}

impl Cells for Stored<'_> {
    fn ending(&self) -> Material {
        self.ending
    }

    fn layer(&self) -> Layer {
        self.layer
    }

    fn depths(&self) -> &Depths {
        &self.depths
    }

    fn natural_layout(&self, side: Color) -> Layout {
        self.layouts[side as usize]
    }

    fn supports(&self, layout: &Layout) -> bool {
        let shared = self.ending.pawn_count()
            + if self.fits_in_memory {
                0
            } else {
                layout.pieces().len().min(2)
            };
        self.layouts
            .iter()
            .any(|stored| stored.pieces()[..shared] == layout.pieces()[..shared])
    }

    fn read_block(
        &self,
        side: Color,
        layout: &Layout,
        block: u64,
        values: &mut Block,
    ) -> Result<()> {
        self.read(side, layout, block, values, score::cell_value)
    }

    fn read_signed(
        &self,
        side: Color,
        layout: &Layout,
        block: u64,
        blanking: Blanking,
        cells: &mut Block,
    ) -> Result<()> {
        self.read(side, layout, block, cells, score::signed_value)?;
        match self.layer {
            Layer::Dtm => blanks::leave_out(
                &self.bulk,
                side,
                layout,
                layout.outer_squares(block),
                blanking,
                cells,
            ),
            _ => Ok(()),
        }
    }
}

impl Stored<'_> {
    fn read(
        &self,
        side: Color,
        layout: &Layout,
        block: u64,
        values: &mut Block,
        convert: impl Fn(Layer, Score) -> u16,
    ) -> Result<()> {
        let reader = self.bulk.reader();
        let pieces: Vec<_> = layout.pieces().iter().copied().map(Some).collect();
        let lookup = reader.lookup(&pieces, side)?;
        let outer = layout.outer_squares(block);
        values.fill(ANY);
        for (row, live) in layout
            .live_cells(&outer, side)
            .into_iter()
            .enumerate()
            .filter(|&(_, live)| live != 0)
        {
            lookup.each_square(
                layout.with_inner(outer, row * 64),
                pieces.len() - 1,
                live,
                |square, score| {
                    values[row * 64 + usize::from(square)] = convert(self.layer, score);
                },
            )?;
        }
        Ok(())
    }
}
