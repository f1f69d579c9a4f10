//! Proving that every value follows from the positions one move on.
//!
//! Distances fall along a winning line, so a table that passes everywhere is the one right table,
//! given right smaller endings.

mod blocks;
mod moves;
mod score;
mod values;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use blocks::{Content, SharedBlocks};
use endbase_core::format::{DecodedBlocks, PageSource};
use endbase_core::index::{BLOCK_CELLS, Layout};
use endbase_core::{Color, ErrorKind, Layer, Layers, Material, Position, Result, Value, Wdl};
use endbase_folder::Folder;
use moves::placed;
use values::{Seen, Values};

const MAX_EXAMPLES: usize = 10;
/// A sample is spread over about this many blocks. Each costs hundreds of others to decode.
const SAMPLE_BLOCKS: u64 = 1000;
/// Room for the blocks within four plies of one, which the searches for halved DTM keep meeting.
const SEARCHED_BYTES: usize = 512 << 20;

/// Some of a layer's positions, in place of all.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// How many.
    pub positions: u64,
    /// The same seed gives the same positions.
    pub seed: u64,
}

/// What came of proving one layer.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Proof {
    /// The positions that were tried.
    pub positions: u64,
    /// Those whose values do not follow.
    pub wrong: u64,
    /// Up to ten of those, each with its fault.
    pub examples: Vec<String>,
}

/// What a proof of `layer` needs and `tables` do not have, in words.
pub fn lacking(tables: &Folder, ending: Material, layer: Layer) -> Vec<String> {
    let (endings, wanted) = match layer {
        Layer::Dtm => (Material::with_successors([ending]), layer),
        _ => (&ending.successors() | &[ending].into(), Layer::Wdl),
    };
    let lack = |ending: Material| {
        let layers = tables.catalog().layers(ending);
        let absent = [Layer::Wdl, wanted]
            .into_iter()
            .find(|&layer| !layers.contains(layer))?;
        Some(match layers.is_empty() {
            true => ending.to_string(),
            false => format!("the {absent} layer of {ending}"),
        })
    };
    endings.into_iter().filter_map(lack).collect()
}

/// The positions stored in `block`, found by the rules of chess and not by the solver's masks.
fn positions_in(layout: &Layout, block: u64, turn: Color) -> Vec<Position> {
    let outer = layout.outer_squares(block);
    let position_at = |offset: usize| {
        let squares = layout.with_inner(outer, offset);
        let position = placed(layout, squares, turn)?;
        let stored = layout.locate(squares);
        let is_here = stored.block() == block && stored.offset() == offset;
        is_here.then_some(position)
    };
    (0..BLOCK_CELLS).filter_map(position_at).collect()
}

/// Numbered steps, each some positions of one block and side to move.
struct Steps {
    sides: Vec<(Color, Layout)>,
    count: u64,
    /// The seed and the positions per step of a sample.
    sampling: Option<(u64, usize)>,
}

impl Steps {
    fn new(sides: Vec<(Color, Layout)>, sample: Option<Sample>) -> Self {
        let blocks = sides.iter().map(|(_, layout)| layout.block_count()).max();
        let all = blocks.unwrap_or(0) * sides.len() as u64;
        // A sample as large as the table would only repeat itself.
        let sample = sample.filter(|sample| sample.positions < all * BLOCK_CELLS as u64 / 2);
        let (count, sampling) = sample.map_or((all, None), |Sample { positions, seed }| {
            let each = positions.div_ceil(SAMPLE_BLOCKS).min(1000);
            (positions.div_ceil(each), Some((seed, each as usize)))
        });
        Self {
            sides,
            count,
            sampling,
        }
    }

    /// The sides take turns, so that the blocks of one are still cached for the other.
    fn positions(&self, step: u64) -> Vec<Position> {
        let sides = self.sides.len() as u64;
        let (side, layout) = &self.sides[(step % sides) as usize];
        let Some((seed, wanted)) = self.sampling else {
            let block = Some(step / sides).filter(|&block| block < layout.block_count());
            return block.map_or(Vec::new(), |block| positions_in(layout, block, *side));
        };
        let mut random = fastrand::Rng::with_seed(fastrand::Rng::with_seed(seed).u64(..) ^ step);
        let mut chosen = Vec::new();
        while chosen.len() < wanted {
            let all = positions_in(layout, random.u64(..layout.block_count()), *side);
            chosen.extend(random.choose_multiple(all, wanted - chosen.len()));
        }
        chosen
    }
}

/// Proves `layer` of `ending` on all cores. Proving DTZ proves WDL with it; WDL alone is only
/// checked for agreement. `progress` hears how many steps of how many are done.
///
/// ```
/// use endbase::study::proof::{Sample, prove};
/// use endbase::{Folder, Layer};
///
/// # std::env::set_current_dir("../..").unwrap();
/// let tables = Folder::open("format-tests/files/default")?;
/// let sample = Sample { positions: 100, seed: 1 };
/// let proof = prove(&tables, "KQvK".parse()?, Layer::Dtm, Some(sample), |_, _| {})?;
/// assert_eq!((proof.positions, proof.wrong), (100, 0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn prove(
    tables: &Folder,
    ending: Material,
    layer: Layer,
    sample: Option<Sample>,
    progress: impl Fn(u64, u64) + Sync,
) -> Result<Proof> {
    let (shared, searched) = (SharedBlocks::new(), DecodedBlocks::within(SEARCHED_BYTES));
    let values = Values::new(tables.prober(), layer, &shared);
    let prober = match values.table(ending, Color::White)?.is_halved(layer) {
        true => tables.prober().keeping(&searched),
        false => tables.prober(),
    };
    let side_layout = |&side| Ok((side, values.table(ending, side)?.layout(layer)));
    let sides: Result<_> = ending.sides().iter().map(side_layout).collect();
    let steps = Steps::new(sides?, sample);
    let next = AtomicU64::new(0);
    let work = || -> Result<Proof> {
        let (mut values, mut proof) = (Values::new(prober, layer, &shared), Proof::default());
        let mine = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        for step in mine.take_while(|&step| step < steps.count) {
            for position in steps.positions(step) {
                let table = values.table(ending, position.turn())?;
                proof.positions += 1;
                if let Some(fault) = check(&mut values, layer, &table, &position)? {
                    proof.wrong += 1;
                    if proof.examples.len() < MAX_EXAMPLES {
                        proof.examples.push(format!("{position}: {fault}"));
                    }
                }
            }
            progress(step + 1, steps.count);
        }
        Ok(proof)
    };
    let mut whole = Proof::default();
    for part in rayon::broadcast(|_| work().inspect_err(|_| next.store(steps.count, Relaxed))) {
        let part = part?;
        whole.positions += part.positions;
        whole.wrong += part.wrong;
        whole.examples.extend(part.examples);
    }
    whole.examples.sort();
    whole.examples.dedup();
    whole.examples.truncate(MAX_EXAMPLES);
    Ok(whole)
}

/// What is wrong with the values of `position`, if anything.
fn check<'a, S: PageSource>(
    values: &mut Values<'a, S>,
    layer: Layer,
    table: &Seen<'a>,
    position: &Position,
) -> Result<Option<String>> {
    let outcome = values.stored_outcome(table, position)?;
    if layer == Layer::Wdl {
        return check_outcome_alone(values, position, outcome);
    }
    if !table.has_cells(layer) {
        return check_rounded_dtz(values, position, outcome);
    }
    let claimed = values.score(Content::Scores, table, position)?;
    let derived = match values.stores(table) {
        true => values.best_move(Content::Scores, position)?,
        false => claimed,
    };
    let outcome_holds = match layer {
        Layer::Dtz => derived.outcome() == outcome,
        _ => derived.signum() == outcome.signum(),
    };
    Ok(if !outcome_holds {
        let name = outcome.name();
        Some(format!(
            "WDL says {name}, but the moves' {layer} gives {derived}"
        ))
    } else {
        (claimed != derived)
            .then(|| format!("{layer} says {claimed}, but the moves give {derived}"))
    })
}

/// Syzygy's DTZ may be one ply short, so it and the best move's need only have a value in common.
fn check_rounded_dtz<S: PageSource>(
    values: &mut Values<S>,
    position: &Position,
    outcome: Wdl,
) -> Result<Option<String>> {
    let prober = values.prober();
    let span = |value: &Value| {
        let near = value.dtz_ignoring_rounding().unwrap_or_default();
        [near, value.rounded_dtz.map_or(near, |dtz| dtz.longest())]
    };
    let answers = (prober.probe(position, Layers::DTZ))
        .and_then(|value| Ok((value, prober.moves(position, Layers::DTZ)?)));
    let (claimed, moves) = match answers {
        Err(error) if error.kind() == ErrorKind::CorruptTable => {
            return Ok(Some(error.to_string()));
        }
        answers => answers?,
    };
    let Some(best) = moves.first().map(|best| best.value) else {
        return check_outcome_alone(values, position, outcome);
    };
    let ([near, far], derived) = (span(&claimed), span(&best));
    let holds = best.wdl == outcome && (derived.contains(&near) || derived.contains(&far));
    Ok((!holds).then(|| {
        format!(
            "the tables say {} with DTZ {near}, but the moves give {} with {}",
            outcome.name(),
            best.wdl.name(),
            derived[0]
        )
    }))
}

/// Without DTZ, any quiet move may be the one that uses up the clock, so two outcomes can fit.
fn check_outcome_alone<S: PageSource>(
    values: &mut Values<S>,
    position: &Position,
    outcome: Wdl,
) -> Result<Option<String>> {
    let (mut least, mut most) = match position.is_stalemate() {
        true => (Wdl::Draw, Wdl::Draw),
        false => (Wdl::Loss, Wdl::Loss),
    };
    for (_, after) in position.successors() {
        let gained = -values.outcome(&after)?;
        let may_be_late = after.clock() > 0 && !after.is_checkmate();
        let (low, high) = match gained {
            Wdl::Win if may_be_late => (Wdl::CursedWin, Wdl::Win),
            Wdl::Loss if may_be_late => (Wdl::Loss, Wdl::BlessedLoss),
            _ => (gained, gained),
        };
        (least, most) = (least.max(low), most.max(high));
    }
    let fits = (least..=most).contains(&outcome);
    Ok((!fits).then(|| format!("WDL says {}, which no move bears out", outcome.name())))
}
