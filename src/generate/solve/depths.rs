//! Counting a solution's positions by depth.

use endbase_core::chess::squares_of;
use endbase_core::format::{SideDepths, varint};
use endbase_core::index::Symmetry;
use endbase_core::processor::Plain;
use endbase_core::{Color, Position, Result, Setup};
use rayon::prelude::*;

use super::Analysis;
use super::journal::{Kind, StageKey};
use super::log::{Record, records};
use super::score::{self, Score};
use super::simd::{Row, dispatch};

const DEEPEST_KEPT: usize = 16;
const LONG_DIAGONAL: u64 = 0x8040_2010_0804_0201;

/// Counts are in halves, since some positions stand twice in the solver's arrays.
#[derive(Default)]
pub(super) struct Tally {
    legal: u64,
    /// Losses, then wins, by depth.
    counts: [Vec<u64>; 2],
    /// Some slices with the deepest loss and the deepest win.
    deepest: [Vec<(usize, usize)>; 2],
}

impl Tally {
    /// That of the slice of `key`, whose log is `log`. `legal` is a buffer of the slice's size.
    pub fn of_slice(analysis: &Analysis, key: StageKey, log: &[u8], legal: &mut [Row]) -> Self {
        let (geometry, StageKey { stage, slice, .. }) = (&analysis.geometry, key);
        let weight = Weight::of(analysis, stage, slice);
        let fixed = geometry.fixed_squares(analysis.stages.squares(stage), slice);
        geometry.legal(fixed, key.side, legal);
        let mut counts = [Vec::new(), Vec::new()];
        for record in records(log) {
            let counts = &mut counts[usize::from(record.score > 0)];
            let plies = usize::from(score::plies(record.score));
            counts.resize(counts.len().max(plies + 1), 0);
            counts[plies] += count_record(record, weight);
        }
        Self {
            legal: count_rows(legal, weight),
            deepest: (counts.each_ref())
                .map(|it| Vec::from_iter(it.last().map(|_| (stage, slice)))),
            counts,
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut numbers = vec![self.legal];
        for (counts, deepest) in self.counts.iter().zip(&self.deepest) {
            numbers.extend([counts.len() as u64, deepest.len() as u64]);
            numbers.extend(counts);
            numbers.extend(deepest.iter().map(|&(_, slice)| slice as u64));
        }
        let mut bytes = Vec::new();
        (numbers.into_iter()).for_each(|number| varint::write(&mut bytes, number));
        bytes
    }

    fn decode(stage: usize, mut bytes: &[u8]) -> Self {
        let mut next = || varint::read(&mut bytes).expect("a finished stage has a whole tally");
        let mut tally = Self {
            legal: next(),
            ..Self::default()
        };
        for (counts, deepest) in tally.counts.iter_mut().zip(&mut tally.deepest) {
            let (depths, places) = (next(), next());
            counts.extend((0..depths).map(|_| next()));
            deepest.extend((0..places).map(|_| (stage, next() as usize)));
        }
        tally
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.legal += other.legal;
        for (at, (mut counts, deepest)) in other.counts.into_iter().zip(other.deepest).enumerate() {
            if counts.len() > self.counts[at].len() {
                std::mem::swap(&mut counts, &mut self.counts[at]);
                self.deepest[at] = deepest;
            } else if counts.len() == self.counts[at].len() {
                self.deepest[at].extend(deepest);
                self.deepest[at].truncate(DEEPEST_KEPT);
            }
            self.counts[at]
                .iter_mut()
                .zip(counts)
                .for_each(|(sum, count)| *sum += count);
        }
        self
    }
}

/// What each cell of a slice counts for.
#[derive(Clone, Copy)]
struct Weight {
    halves: u64,
    /// The slice holds both of two mirror images, except for cells wholly on the long diagonal.
    on_diagonal: bool,
}

impl Weight {
    fn of(analysis: &Analysis, stage: usize, slice: usize) -> Self {
        let Analysis {
            geometry, stages, ..
        } = analysis;
        if geometry.pawns == 0 {
            let on_diagonal = geometry.slices[slice]
                .kings
                .iter()
                .all(|king| king % 9 == 0);
            return Self {
                halves: if on_diagonal { 1 } else { 2 },
                on_diagonal,
            };
        }
        let (_, mirror_is_absent) =
            stages.find(Symmetry::MIRROR_FILES.squares(stages.squares(stage)));
        let twins = geometry.pieces()[..geometry.pawns].chunk_by(PartialEq::eq);
        let orders: u64 = twins
            .map(|run| (1..=run.len() as u64).product::<u64>())
            .product();
        Self {
            halves: orders << u32::from(mirror_is_absent),
            on_diagonal: false,
        }
    }

    #[inline(always)]
    fn count(self, word: usize, cells: u64) -> u64 {
        let mut count = cells.count_ones();
        if self.on_diagonal
            && [0, 6, 12]
                .iter()
                .all(|shift| LONG_DIAGONAL >> (word >> shift & 63) & 1 == 1)
        {
            count += (cells & LONG_DIAGONAL).count_ones();
        }
        self.halves * u64::from(count)
    }
}

dispatch! {
    fn count_record<kernels>(record: Record, weight: Weight) -> u64 {
        let (mut entries, mut count) = (record.entries(), 0);
        while let Some((word, cells)) = entries.next(kernels) {
            count += weight.count(word, cells);
        }
        count
    }
}

dispatch! {
    fn count_rows<_>(rows: &[Row], weight: Weight) -> u64 {
        rows.iter().flat_map(|row| row.0).enumerate().map(|(word, cells)| weight.count(word, cells)).sum()
    }
}

/// The positions with `score` in `places`, one of each class of symmetry.
fn examples(
    analysis: &Analysis,
    side: Color,
    score: Score,
    places: &[(usize, usize)],
) -> Result<Vec<Position>> {
    let Analysis {
        geometry,
        stages,
        logs,
        ..
    } = analysis;
    let (mut found, mut seen, mut log) = (Vec::new(), Vec::new(), Vec::new());
    for &(stage, slice) in places {
        logs.read(
            StageKey {
                kind: Kind::Solved,
                stage,
                side,
                slice,
            },
            &mut log,
        )?;
        let fixed = geometry.fixed_squares(stages.squares(stage), slice);
        for mut entries in records(&log)
            .filter(|record| record.score == score)
            .map(Record::entries)
        {
            while let Some((word, cells)) =
                entries.next(Plain).filter(|_| found.len() < DEEPEST_KEPT)
            {
                for squares in squares_of(cells)
                    .map(|bit| geometry.cell_squares(fixed, word * 64 + usize::from(bit)))
                {
                    let twin = if geometry.pawns == 0 {
                        Symmetry {
                            flip: 0,
                            transpose: true,
                        }
                    } else {
                        Symmetry::MIRROR_FILES
                    };
                    let [class, twin] = [squares, twin.squares(squares)]
                        .map(|image| geometry.layout.locate(image).cell);
                    if !seen.contains(&class.min(twin)) && found.len() < DEEPEST_KEPT {
                        seen.push(class.min(twin));
                        found.push(Position::trusting(Setup::placing(
                            geometry.pieces(),
                            &squares,
                            side,
                        )));
                    }
                }
            }
        }
    }
    Ok(found)
}

pub(super) fn count(analysis: &Analysis, side: Color) -> Result<SideDepths> {
    let (geometry, logs) = (&analysis.geometry, &analysis.logs);
    let (kind, parts) = match geometry.pawns {
        0 => (Kind::Solved, geometry.slices.len()),
        _ => (Kind::Tally, analysis.stages.len()),
    };
    let buffers = || (vec![Row::EMPTY; geometry.rows()], Vec::new());
    let tallies = (0..parts).into_par_iter();
    let tallies = tallies.map_init(buffers, |(legal, log), part| -> Result<Tally> {
        let (stage, slice) = if geometry.pawns == 0 {
            (0, part)
        } else {
            (part, 0)
        };
        let key = StageKey {
            kind,
            stage,
            side,
            slice,
        };
        logs.read(key, log)?;
        Ok(match kind {
            Kind::Tally => Tally::decode(stage, log),
            _ => Tally::of_slice(analysis, key, log, legal),
        })
    });
    let tally = tallies.try_reduce(Tally::default, |first, second| Ok(first.merge(second)))?;
    let [losses, wins] = tally.counts.map(|counts| {
        counts
            .into_iter()
            .map(|halves| halves / 2)
            .collect::<Vec<u64>>()
    });
    let depth = |counts: &[u64]| counts.len().saturating_sub(1) as u16;
    Ok(SideDepths {
        draws: tally.legal / 2 - wins.iter().chain(&losses).sum::<u64>(),
        deepest_losses: examples(
            analysis,
            side,
            score::loss(depth(&losses)),
            &tally.deepest[0],
        )?,
        deepest_wins: examples(analysis, side, score::win(depth(&wins)), &tally.deepest[1])?,
        wins,
        losses,
    })
}
