//! A binary arithmetic coder whose odds come as a network's scores.

use std::hint::select_unpredictable;

use super::search::{Answer, Guess};

const MAX_SCORE: usize = 1023;
const FULL_RANGE: u64 = 1 << 32;
const LEAST_RANGE: u64 = 1 << 24;

/// The chance of the less likely answer at each size of score, in 65,536ths.
static UNLIKELY: [u16; MAX_SCORE + 1] = {
    let mut table = [0; MAX_SCORE + 1];
    let mut size = 0;
    while size <= MAX_SCORE {
        let odds = (128 - size as u64 % 64) << 9 >> (size / 64);
        table[size] = (65536 * odds).div_ceil(65536 + odds) as u16;
        size += 1;
    }
    table
};

/// The part of `range` that stands for "yes".
#[inline(always)]
fn yes_range(range: u64, score: i32) -> u64 {
    let unlikely = u64::from(UNLIKELY[(score.unsigned_abs() as usize).min(MAX_SCORE)]);
    let chance = select_unpredictable(score < 0, unlikely, 65536 - unlikely);
    range.wrapping_mul(chance) >> 16
}

/// Reads zeros past the end of its bytes.
pub struct Decoder<'a> {
    bytes: &'a [u8],
    code: u64,
    range: u64,
}

/// Where a [`Decoder`] stood in its bytes.
#[derive(Clone, Copy)]
pub struct Bookmark {
    bytes_left: usize,
    code: u64,
    range: u64,
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut decoder = Self {
            bytes,
            code: 0,
            range: 1,
        };
        (0..4).for_each(|_| decoder.shift());
        decoder
    }

    pub fn bookmark(&self) -> Bookmark {
        Bookmark {
            bytes_left: self.bytes.len(),
            code: self.code,
            range: self.range,
        }
    }

    /// Goes on where a decoder of the same `bytes` stood.
    pub fn resume(bytes: &'a [u8], bookmark: Bookmark) -> Self {
        Self {
            bytes: &bytes[bytes.len().saturating_sub(bookmark.bytes_left)..],
            code: bookmark.code,
            range: bookmark.range,
        }
    }

    #[inline(always)]
    fn shift(&mut self) {
        let byte = self.bytes.split_off_first().map_or(0, |&byte| byte);
        self.code = self.code << 8 | u64::from(byte);
        self.range <<= 8;
    }

    #[inline(always)]
    pub fn decode(&mut self, score: i32) -> bool {
        let bound = yes_range(self.range, score);
        let yes = self.code < bound;
        if yes {
            self.range = bound;
        } else {
            self.code -= bound;
            self.range -= bound;
        }
        while self.range < LEAST_RANGE {
            self.shift();
        }
        yes
    }

    #[inline(always)]
    pub fn answer(&mut self, guess: &Guess) -> Answer {
        guess.questions.settle(
            #[inline(always)]
            |output, _| self.decode(guess.scores[output]),
        )
    }
}

pub struct Encoder {
    bytes: Vec<u8>,
    low: u64,
    range: u64,
}

impl Default for Encoder {
    fn default() -> Self {
        Self {
            bytes: Vec::new(),
            low: 0,
            range: FULL_RANGE,
        }
    }
}

impl Encoder {
    #[inline(always)]
    pub fn encode(&mut self, score: i32, yes: bool) {
        let bound = yes_range(self.range, score);
        if yes {
            self.range = bound;
        } else {
            self.low += bound;
            self.range -= bound;
        }
        while self.range < LEAST_RANGE {
            self.shift();
        }
    }

    #[inline(always)]
    pub fn answer(&mut self, guess: &Guess, answer: Answer) {
        guess.questions.settle(
            #[inline(always)]
            |output, asked| {
                self.encode(guess.scores[output], asked == answer);
                asked == answer
            },
        );
    }

    fn shift(&mut self) {
        if self.low >= FULL_RANGE {
            for byte in self.bytes.iter_mut().rev() {
                *byte = byte.wrapping_add(1);
                if *byte != 0 {
                    break;
                }
            }
        }
        self.bytes.push((self.low >> 24) as u8);
        self.low = (self.low % LEAST_RANGE) << 8;
        self.range <<= 8;
    }

    /// The bytes, without the zeros at their end.
    pub fn finish(mut self) -> Vec<u8> {
        let roundest = self.low.next_multiple_of(FULL_RANGE);
        self.low = match roundest < self.low + self.range {
            true => roundest,
            false => self.low.next_multiple_of(LEAST_RANGE),
        };
        self.shift();
        let last = self.bytes.iter().rposition(|&byte| byte != 0);
        self.bytes.truncate(last.map_or(0, |last| last + 1));
        self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_answers_at_any_odds_come_back() {
        let mut random = fastrand::Rng::with_seed(5);
        for trial in 0..3000 {
            let (spread, surprise) = (1 << (trial % 13), random.f32().powi(4));
            let answers: Vec<(i32, bool)> = (0..random.usize(..300))
                .map(|_| {
                    let score = random.i32(-spread..=spread);
                    (score, (score > 0) != (random.f32() < surprise))
                })
                .collect();
            let mut encoder = Encoder::default();
            answers
                .iter()
                .for_each(|&(score, yes)| encoder.encode(score, yes));
            let bytes = encoder.finish();
            let mut decoder = Decoder::new(&bytes);
            assert!(
                answers
                    .iter()
                    .all(|&(score, yes)| decoder.decode(score) == yes)
            );
        }
    }
}
