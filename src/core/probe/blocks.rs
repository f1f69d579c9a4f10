//! Whole blocks of the catalog's streams, for those who read many cells of each.

use std::sync::Arc;

use super::Prober;
use crate::Result;
use crate::format::{Block, DecodedBlocks, PageSource, SignSource, Stream};
use crate::index::Placement;

impl<S: PageSource> Prober<'_, S> {
    #[inline(always)]
    fn with_blocks<R>(&self, read: impl FnOnce(&DecodedBlocks, SignSource) -> R) -> R {
        let signs = |stream: &Stream, block| self.signs(stream, block);
        match self.blocks {
            Some(blocks) => read(blocks, &signs),
            None => read(&DecodedBlocks::default(), &signs),
        }
    }

    /// The number in a cell of one of the catalog's streams, from its decoded block.
    #[inline]
    pub fn cell(&self, stream: &Stream, placement: &Placement) -> Result<u16> {
        self.with_blocks(|blocks, signs| blocks.cell(self.source, stream, placement, signs))
    }

    /// The numbers in a block of one of the catalog's streams.
    pub fn block(&self, stream: &Stream, block: u64) -> Result<Arc<Block>> {
        self.with_blocks(|blocks, signs| blocks.block(self.source, stream, block, signs))
    }

    /// Like [`Prober::block`], into the caller's room.
    pub fn read_block(&self, stream: &Stream, block: u64, values: &mut Block) -> Result<()> {
        self.with_blocks(|blocks, signs| {
            blocks.read_block(self.source, stream, block, signs, values)
        })
    }
}
