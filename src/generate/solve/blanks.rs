//! Blanks in DTM: the cells whose value the prober finds by a capture, in a smaller ending.

use endbase_core::chess::{squares_of, squares_where};
use endbase_core::format::Block;
use endbase_core::format::codec::standalone::Outline;
use endbase_core::index::{Layout, Squares};
use endbase_core::{Color, Layer, Result};

use super::bulk::Bulk;
use super::score::{self, NONE};
use crate::pack::{ANY, Blanking, signed};

/// Makes the signed DTM `cells` of a block blank where a capture is among the best moves.
pub(super) fn leave_out(
    smaller: &Bulk,
    side: Color,
    layout: &Layout,
    outer: Squares,
    blanking: Blanking,
    cells: &mut Block,
) -> Result<()> {
    let lines = cells.as_chunks_mut::<64>().0;
    let mut wanted: [u64; 64] =
        std::array::from_fn(|at| squares_where(&lines[at], |cell| cell != ANY));
    if wanted == [0; 64] {
        return Ok(());
    }
    if blanking == Blanking::Outlined {
        let (outline, live) = (Outline::around(&wanted), layout.live_cells(&outer, side));
        wanted = std::array::from_fn(|line| live[line] & outline.columns_of(line));
    }
    let best = (smaller.reader()).best_captures(side, layout, outer, &wanted)?;
    for ((cells, best), _) in lines
        .iter_mut()
        .zip(&best)
        .zip(wanted)
        .filter(|it| it.1 != 0)
    {
        for column in squares_of(squares_where(best, |score| score != NONE)).map(usize::from) {
            if cells[column] == score::signed_value(Layer::Dtm, best[column]) {
                cells[column] = signed(0, best[column] > score::DRAW);
            }
        }
    }
    Ok(())
}
