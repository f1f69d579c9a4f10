//! Writing a distance stream in the guided codec.

mod alphabet;
pub(super) mod axes;

use std::ops::Range;

pub(super) use alphabet::{Alphabet, signs_of};
use endbase_core::format::codec::Codec;
use endbase_core::format::codec::guessing::coder;
use endbase_core::format::codec::guessing::neighbours::BLANK;
use endbase_core::format::codec::guessing::search::{Answer, Guess, Questions};
use endbase_core::format::codec::guided::{Known, Model, SYMBOL_ROWS, Settings};
use endbase_core::format::codec::network::{OUTPUTS, SCORE_PER_BIT, Scores};
use endbase_core::format::{Block, PAGE_BYTES, PAYLOAD_BYTES, Signs};
use endbase_core::index::{BLOCK_CELLS, Squares};
use endbase_core::{Result, with_kernels};

use super::encoder::{Allowance, Encoder, MEASURED_BLOCKS};
use super::estimate::SizeEstimate;
use super::sample::{Sample, Sampled, Total, View};
use super::train::{self, Course, Example, Sieve, Teacher, odds};
use super::{Effort, EncodedStream, Packing, StreamBuilder};

/// For each cell in which two lines differ in sign. A different number costs 28 to 40.
const SIGN_CHARGE: u8 = 16;
/// The guessed size from which the default effort pays for the widest network.
const LARGE_STREAM_BYTES: f64 = 6e8;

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

pub(super) struct Answered {
    squares: Squares,
    context: [u16; 32],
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

pub(super) struct Distances<'a> {
    view: View<'a>,
    alphabet: Alphabet,
    is_large: bool,
}

impl<'a> Distances<'a> {
    pub fn new(view: View<'a>, estimate: &SizeEstimate) -> Option<Self> {
        Some(Self {
            view,
            alphabet: Alphabet::of(&view)?,
            is_large: estimate.bytes >= LARGE_STREAM_BYTES,
        })
    }

    /// Calls `visit` with each guess that a decoder will make for `cells`, and its answer.
    #[inline(always)]
    fn walk(
        &self,
        model: &[u8],
        block: &Sampled,
        cells: &[u64; 64],
        mut visit: impl FnMut(&Guess, Answer),
    ) {
        let signs = signs_of(&block.values);
        if signs == Signs::DRAWN {
            return;
        }
        let View { side, layout, .. } = &self.view;
        let model = Model::parse(model, layout.pieces().len()).expect("a model of our own");
        let truths = self.alphabet.symbols(&block.values);
        let before = block.before.as_ref().map(|it| self.alphabet.symbols(it));
        let known = Known {
            layout,
            side: *side,
            block: block.number,
            signs: &signs,
            before: before.as_ref(),
        };
        with_kernels!(|kernels| {
            model.walk(
                kernels,
                &known,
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

    fn record(&self, model: &[u8], block: &Sampled) -> Vec<u8> {
        let mut coder = coder::Encoder::default();
        self.walk(
            model,
            block,
            &[!0; 64],
            #[inline(always)]
            |guess, answer| coder.answer(guess, answer),
        );
        coder.finish()
    }

    fn chain_records(&self, model: &[u8], blocks: Range<u64>) -> Result<Vec<Vec<u8>>> {
        let mut before: Option<Block> = None;
        let record = |number| {
            let mut values = [0; BLOCK_CELLS];
            self.view.read_for_model(number, &mut values)?;
            let before = before.replace(values);
            Ok(self.record(
                model,
                &Sampled {
                    number,
                    values,
                    before,
                },
            ))
        };
        blocks.map(record).collect()
    }
}

impl Teacher for Distances<'_> {
    type Example = Answered;

    const LEARNING_COST: f64 = 3.0;
    const MOST_THINNING: u32 = 1;

    fn gather(&self, model: &[u8], block: &Sampled, sieve: &mut Sieve<Answered>) {
        let outer = self.view.layout.outer_squares(block.number);
        self.walk(
            model,
            block,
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
                    context: *guess.context,
                    questions: guess.questions,
                    answer,
                    weight: weight as u16,
                });
            },
        );
    }
}

impl Encoder for Distances<'_> {
    fn allowance(&self, effort: Effort) -> Allowance {
        let is_wide = self.is_large || effort == Effort::Max;
        Allowance {
            context_rows: SYMBOL_ROWS + self.alphabet.len(),
            widest: if is_wide { 128 } else { 64 },
            model_share: 0.1,
            pace: 1e3,
            worth: 0,
        }
    }

    fn train(&self, course: &Course, packing: &Packing) -> Result<Vec<u8>> {
        let sample = course.sample(&self.view)?;
        let count = (course.work as usize / BLOCK_CELLS / 50).clamp(4, 256);
        let symbols = |at| self.alphabet.symbols(&sample.block(at).values);
        let settings = Settings {
            chain: self.view.chain as u8,
            sign_charge: SIGN_CHARGE,
            loss_symbols: self.alphabet.loss_symbols(),
            axes: axes::choose(&Vec::from_iter((0..count.min(sample.len())).map(symbols))),
        };
        let mut model = train::untrained(course.shape, [Some(0.0); OUTPUTS]);
        settings.encode(&mut model);
        self.alphabet.encode(&mut model);
        Ok(train::train(
            self,
            &sample,
            course,
            &model,
            packing.progress,
        ))
    }

    /// `None` if the values are so irregular that a block does not fit a record.
    fn encode(&self, model: &[u8], packing: &Packing) -> Result<Option<EncodedStream>> {
        let View {
            cells,
            side,
            layout,
            is_halved,
            ..
        } = self.view;
        let codec = if is_halved {
            Codec::Halved
        } else {
            Codec::Guided
        };
        let mut builder = StreamBuilder::new(cells.layer(), side, codec, layout, packing.scratch)?;
        let records = |blocks| self.chain_records(model, blocks);
        let fits = builder.push_records(&self.view, model, packing, records)?;
        fits.then(|| builder.finish(model)).transpose()
    }

    fn sampled_bytes(&self, model: &[u8]) -> Result<Total> {
        // A page has its entry in the index, and starts with the length of what it carries on.
        const SWELLING: f64 = (PAGE_BYTES + 8) as f64 / (PAYLOAD_BYTES - 2) as f64;
        let mut total = Sample::take(&self.view, MEASURED_BLOCKS)?.total(|block| {
            let len = self.record(model, block).len();
            (len + usize::from(len >= 0x80)) as f64 * SWELLING
        });
        // Even an empty record has a byte for its length.
        total.value += self.view.block_count() as f64 * SWELLING;
        Ok(total)
    }
}
