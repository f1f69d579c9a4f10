//! Choosing the side to move and the order of the pieces for a distance layer.

use std::collections::BTreeSet;

use endbase_core::index::Layout;
use endbase_core::{Color, Layer, Piece, Result, Role};
use rayon::prelude::*;

use super::estimate::{SizeEstimate, estimate};
use super::sample::{Sample, View};
use super::{Cells, Effort, Packing, plain, standalone};

/// An order for each choice of the two inner pieces, with kings leading where they can.
fn layouts(cells: &dyn Cells, side: Color) -> Vec<Layout> {
    let natural = cells.natural_layout(side);
    let pieces = natural.pieces();
    let mut found = vec![natural];
    for (first, second) in
        (0..pieces.len()).flat_map(|first| (0..pieces.len()).map(move |second| (first, second)))
    {
        let is_outer = |at: &usize| ![first, second].contains(at);
        let mut order: Vec<Piece> = (0..pieces.len())
            .filter(is_outer)
            .map(|at| pieces[at])
            .collect();
        let has_twin = |piece: &Piece| natural.material().count(*piece) > 1;
        order.sort_by_key(|piece| match piece.is_pawn() {
            true => (0, false, false),
            false => (1, *piece == pieces[first], has_twin(piece)),
        });
        order.extend([pieces[first], pieces[second]]);
        let layout = Layout::new(&order).ok().filter(|_| first != second);
        found.extend(layout.filter(|layout| !found.contains(layout) && cells.supports(layout)));
    }
    found
}

/// Those of `layouts` that are worth a try for the codec that stands alone.
fn for_standalone(mut layouts: Vec<Layout>) -> Vec<Layout> {
    let is_king = |piece: &Piece| piece.role == Role::King;
    // Larger endings are solved from a few placements of the kings at a time, and the others do not
    // fit in memory.
    layouts.retain(|it| {
        it.pieces().len() < 6 || it.pieces()[0].is_pawn() || it.pieces()[..2].iter().all(is_king)
    });
    // Lines and columns are coded alike, and the solver reads a king's squares slowly.
    layouts.sort_by_key(|it| it.pieces().last().is_some_and(is_king));
    // Both kings are seldom the best inner pieces, and always the slowest to read.
    let has_other_inner = |it: &Layout| !it.pieces().iter().rev().take(2).all(is_king);
    if layouts.iter().any(has_other_inner) {
        layouts.retain(has_other_inner);
    }
    let mut seen = BTreeSet::new();
    let inner = |it: &Layout| {
        BTreeSet::from_iter(it.pieces().iter().rev().take(2).map(|piece| piece.letter()))
    };
    layouts.retain(|it| seen.insert(inner(it)));
    layouts
}

/// The same inner pieces, with another piece changing along a chain.
fn with_other_last(view: &View) -> Vec<Layout> {
    let (pieces, mut found) = (view.layout.pieces(), Vec::new());
    let last = pieces.len() - 3;
    for earlier in view.layout.material().pawn_count()..last {
        let mut order = pieces.to_vec();
        order[earlier..=last].rotate_left(1);
        found.extend(Layout::new(&order).ok());
    }
    found.retain(|it| {
        *it != view.layout && view.cells.supports(it) && !for_standalone(vec![*it]).is_empty()
    });
    found
}

/// About how many blocks lie within two plies of a position.
fn blocks_nearby(layout: &Layout) -> f64 {
    let outer = &layout.pieces()[..layout.pieces().len() - 2];
    let moves = |piece: &Piece| match piece.role {
        Role::Pawn => 1.0,
        Role::Knight => 5.0,
        Role::King => 6.0,
        Role::Bishop => 8.0,
        Role::Rook => 12.0,
        Role::Queen => 20.0,
    };
    let reach = |color| {
        1.0 + outer
            .iter()
            .filter(|piece| piece.color == color)
            .map(moves)
            .sum::<f64>()
    };
    reach(Color::White) * reach(Color::Black)
}

/// How many inner pieces lie so early in WDL's order that each of their squares has another page.
fn scattered_pieces(layout: &Layout) -> usize {
    let (outcomes, len) = (Layout::standard(layout.material()), layout.pieces().len());
    let places = outcomes.places_of(layout.pieces());
    places[len - 2..len]
        .iter()
        .filter(|&&at| at + 3 < len)
        .count()
}

/// The blocks in a chain. The block before has the last outer piece one file away, which says most
/// where that is a move. A ranking that needs many blocks cannot afford theirs too.
pub(super) fn chain(view: &View, effort: Effort) -> u64 {
    let last = view.layout.pieces()[view.layout.pieces().len() - 3].role;
    let bounds: &[f64] = match (last, effort) {
        (Role::Pawn | Role::Knight | Role::Bishop, _) => &[],
        // Its blocks cost a fraction of the network's.
        _ if view.stands_alone => &[1000.0, 450.0, 64.0],
        (_, Effort::Max) => &[f64::MAX; 2],
        _ => &[160.0, 64.0],
    };
    let nearby = blocks_nearby(&view.layout);
    1 << bounds.iter().filter(|&&bound| nearby < bound).count()
}

/// Only the estimate for the codec that stands alone looks at the block before.
fn sampled_chain(stands_alone: bool) -> u64 {
    if stands_alone { 2 } else { 1 }
}

/// A stream that might be stored.
pub(super) struct Candidate<'a> {
    pub view: View<'a>,
    /// `None` if it needs no model, or has too many values for one.
    pub estimate: Option<SizeEstimate>,
}

impl<'a> Candidate<'a> {
    pub fn of(view: View<'a>) -> Result<Self> {
        // DTM that stands alone has to tell checkmates from draws.
        let needs_signs = view.stands_alone && view.cells.layer() == Layer::Dtm;
        if !needs_signs && plain::constant_value(view.cells, view.side).is_some() {
            return Ok(Self {
                view,
                estimate: None,
            });
        }
        let blocks = 4 * view.block_count().isqrt();
        let view = View {
            chain: sampled_chain(view.stands_alone),
            ..view
        };
        Ok(Self::judge(view, &Sample::take(&view, blocks.min(512))?))
    }

    fn judge(view: View<'a>, sample: &Sample) -> Self {
        let estimate = match view.stands_alone {
            true => standalone::estimate(&view, sample, chain(&view, Effort::Default)),
            false => estimate(&view, sample),
        };
        Self { view, estimate }
    }

    /// Its size, made a little worse where ranking moves would be slow.
    fn cost(&self) -> f64 {
        let bytes = self
            .estimate
            .map_or(f64::INFINITY, |estimate| estimate.bytes);
        let layout = &self.view.layout;
        if self.view.stands_alone {
            let chained = (chain(&self.view, Effort::Default) + 1) as f64 / 2.0;
            // Between orders of about one size, take the one that is quicker to make and to read.
            let lookups = self.estimate.map_or(0.0, |estimate| estimate.cells);
            return (bytes + 1.0 + lookups / 3000.0)
                * (1.0 + chained * blocks_nearby(layout) / 8000.0);
        }
        let reads = match (scattered_pieces(layout), layout.pieces().len()) {
            (0, _) | (_, ..=4) => 1.0,
            (1, _) => 1.02,
            (_, 5) => 1.06,
            // Each block would need thousands of WDL's pages.
            _ => 10.0,
        };
        // Like pieces fill half of a block, and a network then gains less over the count.
        let has_twins = matches!(layout.pieces(), [.., first, second] if first == second);
        let twins = if has_twins { 1.2 } else { 1.0 };
        (bytes + 1.0) * (1.0 + blocks_nearby(layout) / 4000.0) * reads * twins
    }
}

/// Views with the same key draw on the same parts of the solver's work.
fn source(view: &View) -> (usize, bool, bool) {
    if view.stands_alone && view.layout.pieces().len() < 6 {
        // Its whole stages are at hand.
        return (view.side as usize, false, false);
    }
    let pieces = view.layout.pieces().iter().filter(|piece| !piece.is_pawn());
    let mut leaders = pieces.take(2);
    let kings_lead = leaders.clone().all(|piece| piece.role == Role::King);
    let black_king_leads = leaders.next() == Some(&Piece::king(Color::Black));
    (view.side as usize, kings_lead, black_king_leads)
}

/// Tries every side and order on a few blocks, then the best third on thrice as many, and so on.
pub(super) fn choose<'a>(cells: &'a dyn Cells, packing: &Packing) -> Result<Candidate<'a>> {
    let (effort, mut sweeps) = (packing.effort, 0.0);
    let sides = cells.ending().sides();
    let stands_alone = packing.stands_alone;
    if let Some(&side) = sides
        .iter()
        .find(|&&side| plain::constant_value(cells, side).is_some())
    {
        return Candidate::of(View {
            stands_alone,
            ..View::natural(cells, side)
        });
    }
    let is_halved = effort.halves(cells.layer());
    let views = sides.iter().flat_map(|&side| {
        let mut layouts = layouts(cells, side);
        if stands_alone && let preferred @ [_, ..] = &for_standalone(layouts.clone())[..] {
            layouts = preferred.to_vec();
        }
        layouts.into_iter().map(move |layout| View {
            is_halved,
            stands_alone,
            chain: sampled_chain(stands_alone),
            ..View::new(cells, side, layout)
        })
    });
    let mut views: Vec<View> = views.collect();
    let blocks = (views[0].layout.block_count() as f64).sqrt() / 2.0;
    let mut blocks = (blocks.clamp(10.0, 100.0) * effort.patience().sqrt()) as u64;
    let mut is_first_round = true;
    loop {
        let mut tried: Vec<Candidate> = Vec::new();
        views.sort_by_key(source);
        for views in views.chunk_by(|a, b| source(a) == source(b)) {
            let samples = views.par_iter().zip(Sample::take_each(views, blocks)?);
            tried.par_extend(samples.map(|(&view, sample)| Candidate::judge(view, &sample)));
            // Their number is unknown until the end.
            sweeps += 1.0;
            (packing.progress)(sweeps / (sweeps + 6.0));
        }
        tried.sort_by(|a, b| a.cost().total_cmp(&b.cost()));
        let is_first = std::mem::replace(&mut is_first_round, false);
        if tried.len() <= 6 && !(stands_alone && is_first) {
            return Ok(tried.swap_remove(0));
        }
        views = tried[..tried.len().div_ceil(3)]
            .iter()
            .map(|candidate| candidate.view)
            .collect();
        if stands_alone && is_first {
            for view in views.clone().into_iter().take(2) {
                views.extend(
                    with_other_last(&view)
                        .into_iter()
                        .map(|layout| View { layout, ..view }),
                );
            }
        }
        blocks *= 3;
    }
}
