//! Writing a distance stream with a context model.

mod alphabet;
mod axes;
mod estimate;

pub(super) use alphabet::Alphabet;
pub(super) use estimate::{Estimate, estimate};

use super::sample::{Sample, View};
use super::train::{self, Course, Example, Sieve, Teacher, odds};
use super::{ANY, EncodedStream, Job, StreamBuilder};
use crate::Result;
use crate::format::Block;
use crate::format::codec::Codec;
use crate::format::codec::context::coder::Encoder;
use crate::format::codec::context::neighbours::BLANK;
use crate::format::codec::context::{Answer, GUESS_ROWS, Guess, Model, Questions};
use crate::format::codec::network::{OUTPUTS, SCORE_PER_BIT, Scores};
use crate::index::{BLOCK_CELLS, Squares};
use crate::with_kernels;

/// The answer to `guess` for a cell whose symbol is `truth`.
#[inline(always)]
fn answer(guess: &Guess, truth: u16) -> Answer {
    match truth {
        BLANK => Answer::Blank,
        _ if truth == guess.symbol => Answer::Equal,
        _ if truth > guess.symbol => Answer::Above,
        _ => Answer::Below,
    }
}

struct Answered {
    squares: Squares,
    context: [u16; GUESS_ROWS],
    questions: Questions,
    answer: Answer,
    weight: u16,
}

impl Example for Answered {
    #[inline(always)]
    fn squares(&self) -> &Squares {
        &self.squares
    }

    #[inline(always)]
    fn context(&self) -> &[u16] {
        &self.context
    }

    #[inline(always)]
    fn errors(&self, scores: &Scores) -> [f32; OUTPUTS] {
        let mut errors = [0.0; OUTPUTS];
        self.questions.settle(|output, answer| {
            let (yes, score) = (answer == self.answer, scores[output]);
            let unlikely = 1.0 - 1.0 / (1.0 + odds(-score.abs()));
            let chance = if score < 0 { unlikely } else { 1.0 - unlikely };
            errors[output] = f32::from(self.weight) * (chance - f32::from(yes));
            yes
        });
        errors
    }
}

struct Distances<'a> {
    view: &'a View<'a>,
    alphabet: &'a Alphabet,
}

impl Distances<'_> {
    /// Calls `visit` with each guess that a decoder of this block will make, and its answer.
    #[inline(always)]
    fn walk(
        &self,
        model: &[u8],
        block: u64,
        values: &Block,
        cells: &[u64; 64],
        mut visit: impl FnMut(&Guess, Answer),
    ) {
        let View { side, layout, .. } = self.view;
        let model = Model::parse(model, layout.pieces().len()).expect("a model of our own");
        let truths = self.alphabet.symbols(values);
        with_kernels!(|kernels| {
            model.walk(
                kernels,
                layout,
                *side,
                block,
                cells,
                &mut { truths },
                #[inline(always)]
                |guess| {
                    let answer = answer(guess, truths[guess.cell]);
                    visit(guess, answer);
                    answer
                },
            )
        });
    }

    fn record(&self, model: &[u8], block: u64, values: &Block) -> Vec<u8> {
        if values.iter().all(|&value| value == ANY) {
            return Vec::new();
        }
        let mut encoder = Encoder::default();
        self.walk(
            model,
            block,
            values,
            &[!0; 64],
            #[inline(always)]
            |guess, answer| {
                guess.questions.settle(
                    #[inline(always)]
                    |output, asked| {
                        encoder.encode(guess.scores[output], asked == answer);
                        asked == answer
                    },
                );
            },
        );
        encoder.finish()
    }
}

impl Teacher for Distances<'_> {
    type Example = Answered;

    const LEARNING_COST: f64 = 3.0;
    const MOST_THINNING: u32 = 1;

    fn gather(&self, model: &[u8], block: u64, values: &Block, sieve: &mut Sieve<Answered>) {
        let outer = self.view.layout.outer_squares(block);
        self.walk(
            model,
            block,
            values,
            &sieve.pick_cells(),
            #[inline(always)]
            |guess, answer| {
                let mut lead = i32::MAX;
                guess.questions.settle(|output, asked| {
                    let score = guess.scores[output];
                    lead = lead.min(if asked == answer { score } else { -score });
                    asked == answer
                });
                sieve.offer((lead / SCORE_PER_BIT).max(0) as u32, |weight| Answered {
                    squares: self.view.layout.with_inner(outer, guess.cell),
                    context: *guess.context.first_chunk().expect("the rows fit"),
                    questions: guess.questions,
                    answer,
                    weight: weight as u16,
                });
            },
        );
    }
}

pub(super) fn train(
    view: &View,
    alphabet: &Alphabet,
    sample: &Sample,
    course: &Course,
    job: &Job,
) -> Vec<u8> {
    let mut tail = Vec::new();
    let blocks = (course.work as usize / BLOCK_CELLS / 50).clamp(4, 256);
    for axis in axes::choose(view, alphabet, sample, blocks) {
        axis.encode(&mut tail);
    }
    alphabet.encode(&mut tail);
    let teacher = Distances { view, alphabet };
    train::train(
        &teacher,
        sample,
        course,
        &tail,
        [Some(0.0); OUTPUTS],
        job.progress,
    )
}

/// The bytes of the records of all blocks, judged by `sample`.
pub(super) fn sampled_bytes(
    view: &View,
    alphabet: &Alphabet,
    model: &[u8],
    sample: &Sample,
) -> f64 {
    let coder = Distances { view, alphabet };
    sample.total(|block, values| (coder.record(model, block, values).len() + 1) as f64)
}

/// `None` if the values are so irregular that a block does not fit a record.
pub(super) fn encode(
    view: &View,
    alphabet: &Alphabet,
    model: &[u8],
    job: &Job,
) -> Result<Option<EncodedStream>> {
    let mut builder = StreamBuilder::new(
        view.cells.layer(),
        view.side,
        Codec::Context,
        view.layout,
        job.scratch,
    )?;
    let coder = Distances { view, alphabet };
    let fits = builder.push_records(view, model, job, |block, values| {
        coder.record(model, block, values)
    })?;
    fits.then(|| builder.finish(model)).transpose()
}
