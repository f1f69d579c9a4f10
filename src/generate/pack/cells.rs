use endbase_core::format::{Block, Depths};
use endbase_core::index::Layout;
use endbase_core::{Color, Layer, Material, Result};

/// Marks a cell that no reader looks at, so that the writer may store what is cheapest.
pub const ANY: u16 = u16::MAX;

/// A decided cell of [`Cells::read_signed`].
#[inline(always)]
pub const fn signed(number: u16, is_win: bool) -> u16 {
    number << 1 | is_win as u16
}

/// The cells of DTM that are left blank where a capture is among the best moves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Blanking {
    Decided,
    /// Also the draws that have a decided cell in their line, and one in their column.
    Outlined,
}

/// The values of one layer of one ending, in any order of the pieces.
///
/// A WDL cell holds its outcome's place in [`endbase_core::Wdl::ALL`], a DTZ cell the plies, and a DTM
/// cell the winner's moves. A cell is [`ANY`] if it is not live and, in a distance layer, if it
/// is drawn or in DTZ won in one ply. A checkmated cell holds 0.
pub trait Cells: Sync {
    fn ending(&self) -> Material;

    fn layer(&self) -> Layer;

    /// The statistics of the layer's distance; for WDL, those of DTZ.
    fn depths(&self) -> &Depths;

    /// The order that is cheapest to read.
    fn natural_layout(&self, side: Color) -> Layout;

    /// Whether `layout` can be read within the memory at hand. Its pawns are always in the
    /// natural order, and a table too large for memory also needs a king next, or both.
    fn supports(&self, layout: &Layout) -> bool;

    /// Threads may call this at once. It is fastest on ascending blocks of one side and layout.
    fn read_block(
        &self,
        side: Color,
        layout: &Layout,
        block: u64,
        values: &mut Block,
    ) -> Result<()>;

    /// A block of a distance layer for a trained codec. A draw is [`ANY`], and a decided cell is
    /// [`signed`]. Its number is 0 for checkmate, for a DTZ won in one ply, and maybe for a DTM
    /// that a capture gives. Under [`Blanking::Outlined`] such a draw may count as a lost cell.
    fn read_signed(
        &self,
        side: Color,
        layout: &Layout,
        block: u64,
        blanking: Blanking,
        cells: &mut Block,
    ) -> Result<()>;
}
