//! Values for a search: from whole decoded blocks where that pays, and else by probing.

use std::cmp::Ordering;
use std::ops::ControlFlow::{Break, Continue};

use endbase_core::format::{DecodedBlocks, StoredDistance, Stream};
use endbase_core::index::Layout;
use endbase_core::{CLOCK_LIMIT, Error, Layer, Layers, Material, Piece, Position, Result, Wdl};
use endbase_folder::Folder;

use super::answers::{Answers, MOST_MOVES};
use crate::{FiftyMoveRule, Study};

/// A stream with no more blocks than this stays decoded, in whatever order it is read.
const FEW_BLOCKS: u64 = 2048;

pub(super) struct Values<'a> {
    study: Study<'a>,
    folder: Option<&'a Folder>,
    ending: Material,
    /// A search needs more room than the folder has for probes.
    blocks: DecodedBlocks,
    answers: Answers,
    /// Whether a quiet move can change the result by using up the clock's last ply.
    minds_last_ply: bool,
}

impl<'a> Values<'a> {
    pub(super) fn new(
        study: Study<'a>,
        folder: Option<&'a Folder>,
        ending: Material,
        cache_bytes: usize,
    ) -> Self {
        Self {
            study,
            folder,
            ending,
            blocks: DecodedBlocks::within(cache_bytes - cache_bytes / 8),
            answers: Answers::within(ending, cache_bytes / 8),
            minds_last_ply: false,
        }
    }

    /// Has [`Near::points_after`] read DTZ, unless no distance of the ending is that long.
    pub(super) fn mind_the_last_ply(&mut self) -> Result<()> {
        let statistics = self.study.tables().statistics(self.ending)?;
        let is_short = statistics.dtz.is_some_and(|depths| {
            let mut counts = depths.0.iter().flat_map(|side| [&side.wins, &side.losses]);
            counts.all(|by_plies| by_plies.len() <= CLOCK_LIMIT as usize)
        });
        self.minds_last_ply = self.study.rule() == FiftyMoveRule::Applies && !is_short;
        Ok(())
    }

    /// For the positions of one block of `layout`, and those a move away.
    pub(super) fn near(&self, layout: &Layout) -> Near<'_> {
        Near {
            values: self,
            inner: inner_pieces(layout),
        }
    }
}

#[inline]
fn inner_pieces(layout: &Layout) -> [Piece; 2] {
    let pieces = layout.pieces();
    [pieces[pieces.len() - 2], pieces[pieces.len() - 1]]
}

pub(super) struct Near<'a> {
    values: &'a Values<'a>,
    inner: [Piece; 2],
}

impl Near<'_> {
    /// The stream that holds `position`, if a decoded block of it will serve many positions.
    #[inline]
    fn stream(&self, layer: Layer, position: &Position) -> Option<(&Stream, bool)> {
        let catalog = self.values.folder?.catalog();
        let table = catalog.find(position.material(), position.turn())?;
        let stream = table.entry.stream(layer, table.side)?;
        let shares_inner = || {
            inner_pieces(&stream.layout).iter().all(|&piece| {
                let color = if table.flip {
                    !piece.color
                } else {
                    piece.color
                };
                self.inner.contains(&Piece { color, ..piece })
            })
        };
        let pays = shares_inner() || stream.layout.block_count() <= FEW_BLOCKS;
        (pays && position.en_passant().is_none()).then_some((stream, table.flip))
    }

    #[inline]
    fn cell(&self, layer: Layer, position: &Position) -> Option<(&Stream, u16)> {
        let (folder, (stream, flip)) = (self.values.folder?, self.stream(layer, position)?);
        let prober = folder.prober().keeping(&self.values.blocks);
        Some((
            stream,
            prober.cell(stream, &stream.locate(position, flip)).ok()?,
        ))
    }

    /// The outcome with the clock at 0.
    #[inline]
    pub(super) fn wdl(&self, position: &Position) -> Result<Wdl> {
        let cell = self.cell(Layer::Wdl, position);
        match cell.and_then(|(_, cell)| Wdl::ALL.get(usize::from(cell))) {
            Some(&wdl) => Ok(wdl),
            // The prober also says best what is wrong with a damaged block.
            None => self.values.study.tables().probe_wdl(position),
        }
    }

    /// 1, 0 or -1 for a win, draw or loss under the study's rule.
    #[inline]
    pub(super) fn points(&self, wdl: Wdl) -> i32 {
        match self.values.study.rule() {
            FiftyMoveRule::Applies => wdl as i32 / 2,
            FiftyMoveRule::Ignored => wdl.signum(),
        }
    }

    /// The points of the side to move in `after`, one ply after the clock stood at 0.
    #[inline]
    pub(super) fn points_after(&self, after: &Position) -> Result<i32> {
        let mut wdl = self.wdl(after)?;
        if self.values.minds_last_ply && after.clock() > 0 && self.points(wdl) != 0 {
            let value = self.values.study.probe(after, Layers::DTZ)?;
            wdl = value.category.unwrap_or(wdl);
        }
        Ok(self.points(wdl))
    }

    /// Whether [`Near::mates_in`] is quicker for `position` than for all that its moves lead to.
    #[inline]
    pub(super) fn has_mate_at_hand(&self, position: &Position) -> bool {
        self.values.folder.is_none() || self.stream(Layer::Dtm, position).is_some()
    }

    /// What the decoded block says of the DTM of a decided position.
    #[inline]
    fn stored_mate(&self, position: &Position, is_win: bool) -> Option<StoredDistance> {
        let (stream, number) = self.cell(Layer::Dtm, position)?;
        Some(StoredDistance::of_cell(stream, number, is_win))
    }

    /// Whether the side to move in a won position mates in exactly so many `moves`, 2 or more.
    #[inline]
    pub(super) fn mates_in(&self, position: &Position, moves: u32) -> Result<bool> {
        let moves = moves.min(MOST_MOVES);
        let (plies, stored) = (2 * moves as i32 - 1, self.stored_mate(position, true));
        let is_within = |moves: u32, plies| match stored.map(|it| (it, it.mates_within(plies))) {
            Some((_, Some(is_within))) => Ok(is_within),
            Some((StoredDistance::OrMoveLonger(_), _)) => self.has_mate_within(position, moves),
            _ => self.probe_mate_within(position, plies),
        };
        Ok(is_within(moves, plies)? && !is_within(moves - 1, plies - 2)?)
    }

    /// Whether a move of a won position starts a mate within so many `moves`.
    fn has_mate_within(&self, position: &Position, moves: u32) -> Result<bool> {
        let search = position.try_each_move(|_, after| {
            let is_mated = self.values.answers.recall(after, moves - 1, || {
                let plies = 2 * (moves as i32 - 1);
                Ok(self.wdl(after)? < Wdl::Draw && self.probe_mate_within(after, plies)?)
            });
            match is_mated {
                Ok(false) => Continue(()),
                settled => Break(settled),
            }
        });
        search.break_value().unwrap_or(Ok(false))
    }

    /// How the moves to mate compare with `moves`, in a lost position that is not checkmate.
    #[inline]
    pub(super) fn compare_loss(&self, position: &Position, moves: u32) -> Result<Ordering> {
        let (moves, stored) = (moves.min(MOST_MOVES), self.stored_mate(position, false));
        let is_within = |moves: u32| {
            let plies = 2 * moves as i32;
            let ask = || self.probe_mate_within(position, plies);
            match stored.and_then(|stored| stored.mates_within(plies)) {
                Some(is_within) => Ok(is_within),
                None => self.values.answers.recall(position, moves, ask),
            }
        };
        Ok(match is_within(moves)? {
            false => Ordering::Greater,
            true if is_within(moves - 1)? => Ordering::Less,
            true => Ordering::Equal,
        })
    }

    fn probe_mate_within(&self, position: &Position, plies: i32) -> Result<bool> {
        let Values { folder, blocks, .. } = self.values;
        let prober = folder.map(|folder| folder.prober().keeping(blocks));
        if let Some(Ok(Some(is_within))) = prober.map(|it| it.mates_within(position, plies)) {
            return Ok(is_within);
        }
        let absent = || Error::missing(position.material().ending(), Some(Layer::Dtm));
        (self.values.study.tables().mates_within(position, plies)?).ok_or_else(absent)
    }
}
