//! Choosing the side to move and the order of the pieces for a distance layer.

use endbase_core::index::Layout;
use endbase_core::{Color, Layer, Piece, Result, Role};
use rayon::prelude::*;

use super::estimate::{SizeEstimate, estimate};
use super::sample::{Sample, View};
use super::{Cells, Effort, Packing, plain};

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
pub(super) fn chain(layout: &Layout, effort: Effort) -> u64 {
    let last = layout.pieces()[layout.pieces().len() - 3].role;
    match (last, blocks_nearby(layout)) {
        (Role::Pawn | Role::Knight | Role::Bishop, _) => 1,
        _ if effort == Effort::Max => 4,
        (_, ..64.0) => 4,
        (_, ..160.0) => 2,
        _ => 1,
    }
}

/// A stream that might be stored.
pub(super) struct Candidate<'a> {
    pub view: View<'a>,
    /// `None` if it needs no model, or has too many values for one.
    pub estimate: Option<SizeEstimate>,
}

impl<'a> Candidate<'a> {
    pub fn of(view: View<'a>) -> Result<Self> {
        if plain::constant_value(view.cells, view.side).is_some() {
            return Ok(Self {
                view,
                estimate: None,
            });
        }
        let blocks = 4 * view.block_count().isqrt();
        Ok(Self::judge(view, &Sample::take(&view, blocks.min(512))?))
    }

    fn judge(view: View<'a>, sample: &Sample) -> Self {
        let estimate = estimate(&view, sample);
        Self { view, estimate }
    }

    /// Its size, made a little worse where ranking moves would be slow.
    fn cost(&self) -> f64 {
        let bytes = self
            .estimate
            .map_or(f64::INFINITY, |estimate| estimate.bytes);
        let layout = &self.view.layout;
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
    if let Some(&side) = sides
        .iter()
        .find(|&&side| plain::constant_value(cells, side).is_some())
    {
        return Candidate::of(View::natural(cells, side));
    }
    let is_halved = effort == Effort::Max && cells.layer() == Layer::Dtm;
    let views = sides.iter().flat_map(|&side| {
        layouts(cells, side).into_iter().map(move |layout| View {
            is_halved,
            ..View::new(cells, side, layout)
        })
    });
    let mut views: Vec<View> = views.collect();
    let blocks = (views[0].layout.block_count() as f64).sqrt() / 2.0;
    let mut blocks = (blocks.clamp(10.0, 100.0) * effort.patience().sqrt()) as u64;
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
        if tried.len() <= 6 {
            return Ok(tried.swap_remove(0));
        }
        views = tried[..tried.len().div_ceil(3)]
            .iter()
            .map(|candidate| candidate.view)
            .collect();
        blocks *= 3;
    }
}
