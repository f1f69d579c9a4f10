//! Packing without a model.

use endbase_core::chess::{squares_of, squares_where};
use endbase_core::format::Block;
use endbase_core::format::codec::{Codec, lz4};
use endbase_core::index::BLOCK_CELLS;
use endbase_core::{Color, Layer, Result};

use super::sample::View;
use super::{ANY, Cells, EncodedStream, Packing, StreamBuilder};

/// DTM keeps both sides, so that solving a larger ending from it takes no search.
pub(super) fn stored_sides(cells: &dyn Cells) -> Vec<Color> {
    let mut sides = cells.ending().sides().to_vec();
    if cells.layer() == Layer::Dtz {
        sides.sort_by_key(|&side| stored_distances(cells, side));
        sides.truncate(1);
    }
    sides
}

/// How many positions a distance layer has to store for `side`.
pub(super) fn stored_distances(cells: &dyn Cells, side: Color) -> u64 {
    let depths = &cells.depths().0[side as usize];
    let implied_wins = if cells.layer() == Layer::Dtz { 2 } else { 0 };
    depths
        .wins
        .iter()
        .skip(implied_wins)
        .chain(depths.losses.iter().skip(1))
        .sum()
}

/// The one value that all of a side's cells can take, if there is one.
pub(super) fn constant_value(cells: &dyn Cells, side: Color) -> Option<u16> {
    if cells.layer() != Layer::Wdl {
        return (stored_distances(cells, side) == 0).then_some(0);
    }
    let outcomes = cells.depths().0[side as usize].outcomes();
    let mut present = (0..).zip(outcomes).filter(|&(_, count)| count > 0);
    let (first, _) = present.next()?;
    present.next().is_none().then_some(first)
}

/// Lets runs carry on through the cells that may hold anything.
fn fill_free_cells(values: &mut Block) {
    let mut last = (values.iter().copied().find(|&value| value != ANY)).unwrap_or(0);
    for row in values.as_chunks_mut::<64>().0 {
        // ANY wraps to 0, so the greatest is that of the cells that count.
        let least = row.iter().fold(ANY, |least, &value| least.min(value));
        let greatest = (row.iter()).fold(0, |greatest, &value| value.wrapping_add(1).max(greatest));
        if greatest <= least.saturating_add(1) {
            last = if least == ANY { last } else { least };
            row.fill(last);
            continue;
        }
        let free = squares_where(row, |value| value == ANY);
        if free & 1 == 1 {
            row[0] = last;
        }
        for at in squares_of(free & !1).map(usize::from) {
            row[at] = row[at - 1];
        }
        last = row[63];
    }
}

pub(super) fn encode(view: &View, packing: &Packing) -> Result<EncodedStream> {
    let &View {
        cells,
        side,
        layout,
        ..
    } = view;
    let builder = |codec| StreamBuilder::new(cells.layer(), side, codec, layout, packing.scratch);
    if let Some(value) = constant_value(cells, side) {
        return builder(Codec::Constant)?.finish(&value.to_le_bytes());
    }
    let mut builder = builder(Codec::Lz4)?;
    builder.push_records(view, &[], packing, |blocks| {
        let mut values = [0; BLOCK_CELLS];
        let record = |block| {
            view.read(block, &mut values)?;
            fill_free_cells(&mut values);
            Ok(lz4::encode(&values))
        };
        blocks.map(record).collect()
    })?;
    builder.finish(&[])
}
