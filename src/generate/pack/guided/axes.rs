//! Learning from a sample where a cell's most telling neighbours lie.

use endbase_core::chess::{squares_of, squares_where};
use endbase_core::format::Block;
use endbase_core::format::codec::guessing::neighbours::{
    Axis, Neighbours, PRIORS, Surroundings, VOID,
};
use endbase_core::format::codec::guided::FIXED;
use endbase_core::format::codec::network::bearing;
use endbase_core::with_kernels;

/// The files and ranks by which each inner piece is moved.
type Shifts = [[i8; 2]; 2];

/// Calls `visit` with each cell that is not void, its neighbours, and the axes' least penalties.
#[inline(always)]
pub(in crate::pack) fn each_cell(
    axes: &[Axis<FIXED>; 2],
    symbols: &Block,
    mut visit: impl FnMut(usize, &Neighbours, [u16; 2]),
) {
    with_kernels!(|kernels| {
        let (mut surroundings, mut neighbours) = (Surroundings::new(kernels, axes), [VOID; 32]);
        for (line, symbols) in symbols.as_chunks::<64>().0.iter().enumerate() {
            let present = squares_where(symbols, |symbol| symbol != VOID);
            surroundings.start_line(line, present, present);
            for column in squares_of(present).map(usize::from) {
                let found = surroundings.neighbours(column, &mut neighbours);
                visit(64 * line + column, &neighbours, found.penalties);
                surroundings.record(column, symbols[column]);
            }
        }
    });
}

/// Axes whose priors follow how often each bearing changes the symbol. They have no fixed steps.
pub(in crate::pack) fn with_priors(blocks: &[Block]) -> [Axis<FIXED>; 2] {
    let mut random = fastrand::Rng::with_seed(2);
    [[64, 1], [1, 64]].map(|[own, other]| {
        let (mut tried, mut changed) = ([2.0f64; PRIORS], [2.0f64; PRIORS]);
        for symbols in blocks {
            for _ in 0..2000 {
                let [a, b, fixed] = [(); 3].map(|()| random.u8(..64));
                let pair = [a, b]
                    .map(|square| symbols[own * usize::from(square) + other * usize::from(fixed)]);
                if a != b && !pair.contains(&VOID) {
                    tried[bearing(a.min(b), a.max(b))] += 1.0;
                    changed[bearing(a.min(b), a.max(b))] += f64::from(pair[0] != pair[1]);
                }
            }
        }
        let mean = changed.iter().sum::<f64>() / tried.iter().sum::<f64>();
        let rates: [f64; PRIORS] = std::array::from_fn(|at| changed[at] / tried[at] / mean);
        let least = rates.iter().fold(f64::MAX, |least, &rate| least.min(rate));
        Axis {
            near: 28,
            far: 40,
            void: 12,
            fading: 4,
            steps: [[0; 2]; FIXED],
            priors: rates.map(|rate| (128.0 * (rate - least)) as u8),
        }
    })
}

/// Steps to earlier cells: one piece moved anywhere, or both moved a little.
fn candidate_steps() -> Vec<Shifts> {
    let within = |reach: i8| {
        (-reach..=reach).flat_map(move |files| (-reach..=reach).map(move |ranks| [files, ranks]))
    };
    let is_back = |&[files, ranks]: &[i8; 2]| (ranks, files) < (0, 0);
    let single = within(4)
        .filter(is_back)
        .flat_map(|step| [[step, [0, 0]], [[0, 0], step]]);
    let both = within(2).filter(is_back).flat_map(|first| {
        let is_near = move |second: &[i8; 2]| {
            *second == first || first.iter().chain(second).all(|part| part.abs() < 2)
        };
        within(2)
            .filter(|&second| second != [0, 0])
            .filter(is_near)
            .map(move |second| [first, second])
    });
    single.chain(both).collect()
}

fn stepped(cell: usize, step: &Shifts) -> Option<usize> {
    let mut moved = 0;
    for (square, [files, ranks]) in [cell / 64, cell % 64].into_iter().zip(*step) {
        let file = (square % 8).wrapping_add_signed(files.into());
        let rank = (square / 8).wrapping_add_signed(ranks.into());
        moved = (file | rank < 8).then(|| 64 * moved + 8 * rank + file)?;
    }
    Some(moved)
}

/// Adds, one by one, the fixed steps that best supply what the neighbours so far lack.
pub(super) fn choose(blocks: &[Block]) -> [Axis<FIXED>; 2] {
    let mut axes = with_priors(blocks);
    let mut steps = candidate_steps();
    let mut random = fastrand::Rng::with_seed(3);
    // For some cells that the first guess misses: how much a hit is worth, and which steps hit.
    let mut misses: Vec<(u32, Vec<bool>)> = Vec::new();
    for symbols in blocks {
        each_cell(&axes, symbols, |cell, neighbours, _| {
            if neighbours[0] != symbols[cell] && random.u8(..4) == 0 {
                let known = neighbours[..8]
                    .iter()
                    .filter(|&&other| other == symbols[cell])
                    .count();
                let hits =
                    |step| stepped(cell, step).is_some_and(|other| symbols[other] == symbols[cell]);
                misses.push((256 >> known, steps.iter().map(hits).collect()));
            }
        });
    }
    for slot in 0..FIXED {
        let mut gains = vec![0u64; steps.len()];
        for (worth, hits) in &misses {
            for (gain, &hit) in gains.iter_mut().zip(hits) {
                *gain += u64::from(worth * u32::from(hit));
            }
        }
        let best = (0..steps.len())
            .max_by_key(|&at| gains[at])
            .expect("steps are left");
        [axes[0].steps[slot], axes[1].steps[slot]] = steps.swap_remove(best);
        for (worth, hits) in &mut misses {
            *worth >>= u32::from(hits.swap_remove(best));
        }
    }
    axes
}
