//! Moving the rows that a batch of examples has picked.
//!
//! Each *slot* of an example picks one row of its own table. The examples are sorted by that row,
//! so that its gradient is summed in registers and rows that none picked cost nothing.

use std::ops::Range;

use endbase_core::format::codec::network::Shape;
use endbase_core::with_kernels;
use rayon::prelude::*;

use super::gradients::{BYTE_LIMIT, Gradient, Picks, WEIGHT_ONE, add_scaled, sum_of};
use super::weights::{Step, round, within};

/// The first layer's unrounded weights, and the mean squares of their gradients.
pub(super) struct Rows {
    shape: Shape,
    values: Vec<f32>,
    squares: Vec<f32>,
}

/// What the examples of one step say.
pub(super) struct Batch<'a, const WIDTH: usize> {
    pub picks: &'a [Picks],
    pub slots: usize,
    pub gradients: &'a [Gradient<WIDTH>],
    pub step: Step,
    pub is_shared: bool,
}

/// A slot, and the numbers of the rows that the batch picks in it.
type Table = (usize, Range<usize>);

/// The weights from `start` on that some tables cover, for one thread to move.
struct Span<'a> {
    tables: &'a [Table],
    start: usize,
    values: &'a mut [f32],
    squares: &'a mut [f32],
    bytes: &'a mut [u8],
}

impl Rows {
    pub fn new(shape: Shape, bytes: &[u8]) -> Self {
        let value = |&byte: &u8| (f32::from(byte) - 128.0) / WEIGHT_ONE;
        Self {
            shape,
            values: bytes[..shape.rows_len()].iter().map(value).collect(),
            squares: vec![0.0; shape.rows_len()],
        }
    }

    /// Takes a step, and writes the rows that have moved to the network's `bytes`.
    pub fn step<const WIDTH: usize>(&mut self, batch: &Batch<WIDTH>, mut bytes: &mut [u8]) {
        let shape = self.shape;
        let (tables, total) = with_kernels!(|_| (
            batch.tables(),
            sum_of(batch.gradients.iter().map(|it| (&it.0, 1.0)))
        ));
        let end = |table: &Table| shape.row(table.1.end - 1) + WIDTH;
        let (mut values, mut squares) = (&mut self.values[..], &mut self.squares[..]);
        let mut start = 0;
        // Tables whose rows overlap stay together.
        let spans = tables
            .chunk_by(|a, b| end(a) > shape.row(b.1.start))
            .map(|tables| {
                let len = end(&tables[tables.len() - 1]) - start;
                start += len;
                Span {
                    tables,
                    start: start - len,
                    values: values.split_off_mut(..len).expect("so many weights"),
                    squares: squares.split_off_mut(..len).expect("so many weights"),
                    bytes: bytes.split_off_mut(..len).expect("so many weights"),
                }
            });
        let learn = |mut span: Span| {
            with_kernels!(|_| for table in span.tables {
                span.learn(&shape, batch, table, &total);
            })
        };
        match batch.is_shared {
            true => Vec::from_iter(spans).into_par_iter().for_each(learn),
            false => spans.for_each(learn),
        }
    }
}

impl<const WIDTH: usize> Batch<'_, WIDTH> {
    /// In the order of their rows.
    #[inline(always)]
    fn tables(&self) -> Vec<Table> {
        let (mut lows, mut highs): (Picks, Picks) = ([u16::MAX; _], [0; _]);
        for picks in self.picks {
            for slot in 0..picks.len() {
                lows[slot] = lows[slot].min(picks[slot]);
                highs[slot] = highs[slot].max(picks[slot]);
            }
        }
        let table = |slot: usize| (slot, lows[slot].into()..usize::from(highs[slot]) + 1);
        let mut tables = Vec::from_iter((0..self.slots).map(table));
        tables.sort_by_key(|(_, rows)| rows.start);
        tables
    }

    /// A row that many examples pick in `slot`, judged by the first few.
    #[inline(always)]
    fn common_row(&self, slot: usize) -> Option<u16> {
        let first: [u16; 16] = std::array::from_fn(|at| self.picks[at % self.picks.len()][slot]);
        let count = |row: &u16| first.iter().filter(|&other| other == row).count();
        first[..6]
            .iter()
            .copied()
            .max_by_key(count)
            .filter(|row| count(row) > 3)
    }

    /// The examples by their row of `table`, and where those of each row start and the last end.
    /// Those that pick `left_out` are not among them.
    #[inline(always)]
    fn sorted(&self, (slot, rows): &Table, left_out: Option<u16>) -> (Vec<u16>, Vec<u16>) {
        let (mut picked, mut count) = (vec![(0, 0); self.picks.len()], 0);
        for (example, picks) in (0..).zip(self.picks) {
            picked[count] = (example, picks[*slot] - rows.start as u16);
            count += usize::from(Some(picks[*slot]) != left_out);
        }
        let (mut examples, mut bounds) = (vec![0; count], vec![0u16; rows.len() + 1]);
        for &(_, row) in &picked[..count] {
            bounds[usize::from(row)] += 1;
        }
        let mut end = 0;
        for bound in &mut bounds {
            end += *bound;
            *bound = end;
        }
        for &(example, row) in &picked[..count] {
            let bound = &mut bounds[usize::from(row)];
            *bound -= 1;
            examples[usize::from(*bound)] = example;
        }
        (examples, bounds)
    }
}

impl Span<'_> {
    /// `total` is the sum of all the batch's gradients.
    #[inline(always)]
    fn learn<const WIDTH: usize>(
        &mut self,
        shape: &Shape,
        batch: &Batch<WIDTH>,
        table: &Table,
        total: &[f32; WIDTH],
    ) {
        // A common row gets what the others leave of the total.
        let (common, mut rest) = (batch.common_row(table.0), *total);
        let (examples, bounds) = batch.sorted(table, common);
        for (row, bounds) in table.1.clone().zip(bounds.windows(2)) {
            let own = &examples[bounds[0].into()..bounds[1].into()];
            if !own.is_empty() {
                let sum = sum_of(
                    own.iter()
                        .map(|&at| (&batch.gradients[usize::from(at)].0, 1.0)),
                );
                if common.is_some() {
                    add_scaled(&mut rest, &sum, -1.0);
                }
                self.move_row(shape.row(row), &sum, batch.step);
            }
        }
        if let Some(row) = common {
            self.move_row(shape.row(row.into()), &rest, batch.step);
        }
    }

    /// Momentum gave nothing here, and would move every row in every step.
    #[inline(always)]
    fn move_row<const WIDTH: usize>(&mut self, start: usize, gradient: &[f32; WIDTH], step: Step) {
        let row = start - self.start..start - self.start + WIDTH;
        move_weights(
            &mut self.values[row.clone()],
            &mut self.squares[row.clone()],
            &mut self.bytes[row],
            gradient,
            step,
        );
    }
}

/// As arguments, the slices are known not to overlap, which lets the loop be vectorised.
#[inline(always)]
fn move_weights<const WIDTH: usize>(
    values: &mut [f32],
    squares: &mut [f32],
    bytes: &mut [u8],
    gradient: &[f32; WIDTH],
    step: Step,
) {
    for at in 0..WIDTH {
        let change = gradient[at] * step.scale(&mut squares[at], gradient[at]);
        values[at] = within(BYTE_LIMIT, values[at] - change);
    }
    for at in 0..WIDTH {
        bytes[at] = round(values[at] * WEIGHT_ONE + 128.0) as u8;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_moves_against_the_sum_of_its_own_examples() {
        let shape = Shape {
            pieces: 3,
            width: 32,
            position_stride: 32,
            context_stride: 32,
            context_rows: 0,
        };
        let mut random = fastrand::Rng::with_seed(1);
        // The second slot mostly picks one row, and the third slot's table comes first.
        let mut example = |_| {
            let mut picks: Picks = [0; _];
            picks[..3].copy_from_slice(&[
                random.u16(300..500),
                600 + random.u16(..20).saturating_sub(15),
                random.u16(..9),
            ]);
            (picks, Gradient([(); 32].map(|()| random.i8(-3..=3).into())))
        };
        let (picks, gradients): (Vec<_>, Vec<_>) = (0..300).map(&mut example).unzip();
        let mut wanted = vec![0.0; shape.rows_len()];
        for (picks, gradient) in picks.iter().zip(&gradients) {
            for &row in &picks[..3] {
                let sums = wanted[32 * usize::from(row)..].first_chunk_mut().unwrap();
                add_scaled(sums, &gradient.0, -1.0);
            }
        }
        for is_shared in [false, true] {
            let mut bytes = vec![128; shape.rows_len()];
            let step = Step {
                rate: 0.1,
                renewal: 1.0,
            };
            let batch = Batch {
                picks: &picks,
                slots: 3,
                gradients: &gradients,
                step,
                is_shared,
            };
            Rows::new(shape, &bytes).step(&batch, &mut bytes);
            let moves = bytes.iter().map(|byte| byte.cmp(&128));
            assert!(moves.eq(wanted.iter().map(|sum| sum.partial_cmp(&0.0).unwrap())));
        }
    }
}
