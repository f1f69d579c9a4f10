//! Training a network for each square of the lead pawn, from one that has seen them all.

use endbase_core::Result;
use endbase_core::format::codec::network::{Row, Shape};
use endbase_core::index::{LeadPawn, REGIONS, Squares};
use rayon::prelude::*;

use super::Outcomes;
use crate::pack::encoder::{Allowance, Encoder};
use crate::pack::estimate::SizeEstimate;
use crate::pack::memo::Memo;
use crate::pack::order::Candidate;
use crate::pack::sample::{Total, View};
use crate::pack::train::{self, Course};
use crate::pack::{Effort, EncodedStream, Packing};

const WIDTH: usize = 128;
/// The part of a stream's guessed size that all its networks may take.
const NETWORKS_SHARE: f64 = 0.05;
/// The part of the usual training that the common network gets.
const COMMON_WORK: f64 = 0.4;
/// The most regions that are trained at a time. Each has this part of the memory, with any number of threads.
const MOST_AT_ONCE: usize = 8;

pub(in crate::pack) struct Regional<'a> {
    view: View<'a>,
    lead: LeadPawn,
}

impl<'a> Regional<'a> {
    /// `None` without pawns.
    pub fn new(view: View<'a>) -> Option<Self> {
        LeadPawn::of(&view.layout).map(|lead| Self { view, lead })
    }

    pub fn pays(&self, estimate: &SizeEstimate) -> bool {
        let shape = Shape {
            pieces: self.view.layout.pieces().len() - 1,
            width: WIDTH,
            position_stride: WIDTH,
            context_stride: WIDTH,
            context_rows: 1,
        };
        (REGIONS * shape.rows_len()) as f64 <= NETWORKS_SHARE * estimate.bytes
    }

    fn outcomes(&self, region: Option<usize>) -> Outcomes<'a> {
        Outcomes {
            view: View {
                region,
                ..self.view
            },
            lead: Some(self.lead),
        }
    }

    /// `whole` is the course that one network for all the stream would take.
    fn train_region(
        &self,
        common: &[u8],
        region: usize,
        whole: &Course,
        packing: &Packing,
    ) -> Result<Vec<u8>> {
        let (outcomes, layout) = (self.outcomes(Some(region)), &self.view.layout);
        let square = layout.outer_squares(self.lead.blocks(layout, region).start)[self.lead.0];
        let (shape, first) = without_piece(common, &whole.shape, self.lead, square);
        let Some(estimate) = Candidate::of(outcomes.view)?.estimate else {
            return Ok(first);
        };
        let course = Course {
            shape,
            work: whole.patience * self.allowance(packing.effort).work(&estimate),
            patience: whole.patience,
            cells: estimate.cells,
            memory: whole.memory / MOST_AT_ONCE as u64,
            block_memory: estimate.block_memory,
        };
        let sample = course.sample(&outcomes.view)?;
        Ok(train::train(&outcomes, &sample, &course, &first, &|_| ()))
    }
}

/// A network for the other pieces. It gives the scores that `network` does with the lead pawn on
/// `square`, but where a sum of two weights outgrows a byte or rows overlap.
fn without_piece(network: &[u8], old: &Shape, lead: LeadPawn, square: u8) -> (Shape, Vec<u8>) {
    let new = Shape {
        pieces: old.pieces - 1,
        ..*old
    };
    let (head, rows) = network.split_at(old.head_len());
    let mut fewer = head.to_vec();
    fewer.resize(head.len() + new.rows_len(), 128);
    let mut put = |to: Row, from: &[Row]| {
        for unit in 0..old.width {
            let weights = from
                .iter()
                .map(|&row| i32::from(rows[row as usize + unit]) - 128);
            fewer[head.len() + to as usize + unit] =
                (weights.sum::<i32>().clamp(-127, 127) + 128) as u8;
        }
    };
    put(
        new.context_row(0),
        &[old.context_row(0), old.square_row(lead.0, &[square; 8])],
    );
    let old_place = |piece: usize| piece + usize::from(piece >= lead.0);
    for (piece, own) in (0..new.pieces).flat_map(|piece| (0..64).map(move |own| (piece, own))) {
        let (mut squares, place): (Squares, _) = ([own; 8], old_place(piece));
        squares[lead.0] = square;
        let with_lead = old.pair_row(place.max(lead.0), place.min(lead.0), &squares);
        put(
            new.square_row(piece, &lead.others(squares)),
            &[old.square_row(place, &squares), with_lead],
        );
        // From the corners, a square lies in every bearing.
        for (earlier, corner) in
            (0..piece).flat_map(|earlier| [0, 7, 56, 63].map(|it| (earlier, it)))
        {
            squares[old_place(earlier)] = corner;
            let from = old.pair_row(place, old_place(earlier), &squares);
            put(new.pair_row(piece, earlier, &lead.others(squares)), &[from]);
        }
    }
    (new, fewer)
}

impl Encoder for Regional<'_> {
    fn allowance(&self, effort: Effort) -> Allowance {
        Allowance {
            widest: WIDTH,
            // The common network has one more piece, and is not kept.
            model_share: 2.0 * NETWORKS_SHARE / REGIONS as f64,
            pace: 6e3,
            ..Outcomes::new(self.view).allowance(effort)
        }
    }

    fn train(&self, course: &Course, packing: &Packing) -> Result<Vec<u8>> {
        let memo = Memo::new(packing, &self.view, "networks");
        let short = Course {
            work: COMMON_WORK * course.work,
            ..*course
        };
        let train_common = |packing: &Packing| Outcomes::new(self.view).train(&short, packing);
        let common = memo.recall((), || packing.part(0.0..0.1, train_common))?;
        // One training keeps a few threads busy.
        let at_once = rayon::current_num_threads().div_ceil(3).min(MOST_AT_ONCE);
        let mut networks = Vec::new();
        for first in (0..REGIONS).step_by(at_once) {
            let regions = first..REGIONS.min(first + at_once);
            let trained = regions.clone().into_par_iter().map(|region| {
                memo.recall((&common, region), || {
                    self.train_region(&common, region, course, packing)
                })
            });
            networks.extend(trained.collect::<Result<Vec<_>>>()?.concat());
            (packing.progress)(0.1 + 0.9 * regions.end as f64 / REGIONS as f64);
        }
        Ok(networks)
    }

    fn encode(&self, networks: &[u8], packing: &Packing) -> Result<Option<EncodedStream>> {
        self.outcomes(None).encode(networks, packing)
    }

    fn sampled_bytes(&self, networks: &[u8]) -> Result<Total> {
        self.outcomes(None).sampled_bytes(networks)
    }
}

#[cfg(test)]
mod tests {
    use endbase_core::format::codec::outcome::{Model, Ranking};
    use endbase_core::index::BLOCK_CELLS;

    use super::*;

    #[test]
    fn a_region_starts_with_the_rankings_of_the_common_network() {
        let shape = Shape {
            pieces: 5,
            width: 32,
            position_stride: 32,
            context_stride: 32,
            context_rows: 1,
        };
        let common = train::untrained(shape, [Some(0.0); 8]);
        let outer = [9, 42, 63, 0, 0, 0, 0, 0];
        let rankings = |model: Result<Model>| {
            let mut rankings = [Ranking::default(); BLOCK_CELLS];
            model.unwrap().rank_block(&outer, &[!0; 64], &mut rankings);
            rankings
        };
        let wanted = rankings(Model::parse(&common, 5, 0));
        assert!(wanted.iter().any(|&ranking| ranking != wanted[0]));
        for lead in [0, 1].map(LeadPawn) {
            let (_, network) = without_piece(&common, &shape, lead, outer[lead.0]);
            assert!(rankings(Model::of_region(&network, 5, lead)) == wanted);
        }
    }
}
