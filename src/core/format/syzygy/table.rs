//! What a file's values mean.

use super::GUIDE;
use super::blocks::{Pages, page_item};
use super::guide::{MAX_GUIDE_BYTES, SectionGuide};
use super::head::{FLAG_BLACK, FLAG_LOSS_PLIES, FLAG_MAPPED, FLAG_WIN_PLIES};
use super::index::{pawn_file, piece_of};
use crate::format::{FileId, Item, Orientation, PAGE_BYTES, PageSource, Racy, StoredDistance};
use crate::index::MAX_PIECES;
use crate::{CLOCK_LIMIT, Color, Error, Layer, Material, Position, Result, Wdl};

/// All that a prober needs to know of a Syzygy file, beside its guide and its pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyzygyTable {
    pub file: FileId,
    pub ending: Material,
    pub layer: Layer,
    pub file_bytes: u64,
    pub guide_bytes: usize,
}

impl SyzygyTable {
    /// Whether a file can have these numbers.
    pub fn is_possible(&self) -> bool {
        (3..=MAX_PIECES).contains(&self.ending.piece_count())
            && super::extension(self.layer).is_some()
            && self.guide_bytes <= MAX_GUIDE_BYTES
    }

    pub fn page_count(&self) -> u64 {
        self.file_bytes.div_ceil(PAGE_BYTES as u64)
    }

    #[inline(always)]
    pub fn guide_item(&self) -> Item {
        Item {
            file: self.file,
            part: GUIDE,
            len: self.guide_bytes,
        }
    }

    /// The last page is filled up with zeros.
    #[inline(always)]
    pub fn page_item(&self, number: u64) -> Item {
        page_item(self.file, number)
    }

    #[inline(always)]
    fn pages<'a, S>(&self, source: &'a S) -> Pages<'a, S> {
        Pages {
            source,
            file: self.file,
            file_bytes: self.file_bytes,
        }
    }

    /// The first slot of the sections for the pawns of `position`.
    #[inline(always)]
    fn slot(guide: Racy, position: &Position, flip: bool) -> Result<usize> {
        let code = SectionGuide::new(guide, 0)?.first_piece() ^ if flip { 8 } else { 0 };
        let leader = piece_of(code).filter(|piece| piece.is_pawn());
        Ok(leader.map_or(0, |pawn| 2 * pawn_file(position.board(pawn))))
    }

    #[cold]
    fn blame(&self, error: Error) -> Error {
        if error.kind() != crate::ErrorKind::CorruptTable || error.path().is_some() {
            return error;
        }
        let extension = super::extension(self.layer).unwrap_or_default();
        (error.at(format_args!("{}.{extension}", self.ending))).in_layer(self.ending, self.layer)
    }

    /// The stored outcome, which is too low where a capture is best.
    #[inline(never)]
    pub fn outcome(
        &self,
        source: &impl PageSource,
        position: &Position,
        Orientation { flip, side }: Orientation,
    ) -> Result<Wdl> {
        let pages = self.pages(source);
        // The error goes round the source, since a nested result is copied byte by byte.
        let mut failure = None;
        let value = source.with_item(
            self.guide_item(),
            #[inline(always)]
            |guide| {
                let value = Self::slot(guide, position, flip).and_then(|slot| {
                    let section = SectionGuide::new(guide, slot + side as usize)?;
                    pages.value(&section, || section.numbering().number(position, flip))
                });
                failure = None;
                value.unwrap_or_else(|error| {
                    failure = Some(error);
                    u16::MAX
                })
            },
        )?;
        let no_outcome = || Error::corrupt("a value is no outcome");
        (Wdl::ALL.get(usize::from(value)).copied())
            .ok_or_else(|| self.blame(failure.unwrap_or_else(no_outcome)))
    }

    /// The stored DTZ of a position whose outcome is `wdl`.
    pub fn distance(
        &self,
        source: &impl PageSource,
        position: &Position,
        Orientation { flip, side }: Orientation,
        wdl: Wdl,
    ) -> Result<StoredDistance> {
        let pages = self.pages(source);
        let found = source.with_item(self.guide_item(), |guide| {
            let section = SectionGuide::new(guide, Self::slot(guide, position, flip)?)?;
            let is_black = section.flags() & FLAG_BLACK != 0;
            if is_black != (side == Color::Black) && !self.ending.is_symmetric() {
                return Ok(StoredDistance::OtherSide);
            }
            let value = pages.value(&section, || section.numbering().number(position, flip))?;
            plies(&section, value, wdl)
        })?;
        found.map_err(|error| self.blame(error))
    }
}

fn plies(section: &SectionGuide, value: u16, wdl: Wdl) -> Result<StoredDistance> {
    let (map, in_plies, before) = match wdl {
        Wdl::Win => (0, FLAG_WIN_PLIES, 0),
        Wdl::Loss => (1, FLAG_LOSS_PLIES, 0),
        Wdl::CursedWin => (2, 0, CLOCK_LIMIT as i32),
        _ => (3, 0, CLOCK_LIMIT as i32),
    };
    let (map, at) = (section.map(map), 2 * usize::from(value));
    let value = i32::from(match section.flags() & FLAG_MAPPED {
        0 => value,
        _ if at < map.len() => map.u16(at),
        _ => return Err(Error::corrupt("a value stands for no distance")),
    });
    Ok(match before + 2 * value + 1 {
        _ if section.flags() & in_plies != 0 => StoredDistance::Exact(value + 1),
        // The generator counts in plies wherever a distance of 100 occurs.
        plies if plies == CLOCK_LIMIT as i32 - 1 => StoredDistance::Exact(plies),
        plies => StoredDistance::Rounded(plies),
    })
}
