//! The checksum at the end of a file: `CityHashCrc256` of each 16 MiB, then `CityHashCrc128` of
//! those results, both as in version 1.0.3 of Geoff Pike and Jyrki Alakuijala's CityHash.

use byteorder::{ByteOrder, LE};

pub const CHUNK_BYTES: u64 = 1 << 24;

const K0: u64 = 0xc3a5_c85c_97cb_3127;
const STEP_BYTES: usize = 40;
const ROUND_BYTES: usize = 6 * STEP_BYTES;

fn shift_mix(value: u64) -> u64 {
    value ^ value >> 47
}

fn mix(low: u64, high: u64) -> u64 {
    const FACTOR: u64 = 0x9ddf_ea08_eb38_2d69;
    let first = shift_mix((low ^ high).wrapping_mul(FACTOR));
    shift_mix((high ^ first).wrapping_mul(FACTOR)).wrapping_mul(FACTOR)
}

/// Five lanes that feed each other, and the CRC-32C of all the values that each has had.
struct Lanes {
    values: [u64; 5],
    spare: u64,
    crcs: [u32; 5],
    unsummed: [Vec<u8>; 5],
}

impl Lanes {
    fn step(&mut self, bytes: &[u8], is_light: bool) {
        let [first, rest @ ..] = self.values;
        let sources = [rest[0], rest[1], rest[2], rest[3], self.spare];
        let factor = if is_light { 1 } else { K0 };
        for (lane, turn) in [41, 27, 41, 33, 25].into_iter().enumerate() {
            let turned = sources[lane].rotate_right(turn ^ u32::from(is_light));
            self.values[lane] = turned
                .wrapping_mul(factor)
                .wrapping_add(LE::read_u64(&bytes[8 * lane..]));
            self.unsummed[lane].extend(self.values[lane].to_le_bytes());
        }
        self.spare = first;
        if self.unsummed[0].len() >= 4096 {
            self.sum();
        }
    }

    fn sum(&mut self) {
        for (crc, bytes) in self.crcs.iter_mut().zip(&mut self.unsummed) {
            // The hash uses the bare register, without the usual inversions.
            *crc = !crc32c::crc32c_append(!*crc, bytes);
            bytes.clear();
        }
    }
}

fn crc256_long(bytes: &[u8], seed: u32) -> [u64; 4] {
    use std::num::Wrapping as W;
    let (word, len) = (
        |at: usize| W(LE::read_u64(&bytes[at..])),
        bytes.len() as u64,
    );
    let mix = |low: W<u64>, high: W<u64>| W(mix(low.0, high.0));
    let scramble = |value: W<u64>| W(shift_mix((value * W(K0)).0)) * W(K0);
    let start = [mix(word(96) + W(K0), W(len)), word(120) * W(K0) + W(len)];
    let values = [
        word(56) + W(K0),
        word(96) + W(K0),
        start[0],
        start[1],
        word(184) + W(seed.into()),
    ];
    let mut lanes = Lanes {
        values: values.map(|it| it.0),
        spare: (start[0] + start[1]).0,
        crcs: [seed, 0, 0, 0, 0],
        unsummed: Default::default(),
    };
    let in_rounds = bytes.len() / ROUND_BYTES * 6;
    for (at, step) in bytes.chunks_exact(STEP_BYTES).enumerate() {
        lanes.step(step, at < in_rounds && at % 2 == 0);
    }
    if !bytes.len().is_multiple_of(STEP_BYTES) {
        lanes.step(&bytes[bytes.len() - STEP_BYTES..], false);
    }
    lanes.sum();

    let ([a, b, c, d, e], crcs) = (lanes.values.map(W), lanes.crcs.map(|crc| W(u64::from(crc))));
    let (middle, last) = (crcs[2] + (crcs[1] << 32), crcs[4] + (crcs[3] << 32));
    let (a, b) = (mix(a, last), b + middle);
    let (c, d) = (mix(c, crcs[0]) + crcs[3], mix(d, e + start[0]));
    let (last, fourth) = (last + e, crcs[3] + mix(middle, W(lanes.spare)));
    let folded = [mix(a, d) + last, mix(b, c) + a, mix(last, fourth) + c];
    let first = folded[0] + folded[1] + folded[2] + middle;
    let to_second = scramble(a + folded[2]) + b;
    let to_third = scramble(to_second) + c;
    let to_fourth = scramble(to_third + folded[0]);
    let second = start[1] + to_second + first;
    [
        first,
        second,
        second + to_third,
        second + to_third + to_fourth,
    ]
    .map(|it| it.0)
}

/// The hash of one chunk.
pub fn of_chunk(bytes: &[u8]) -> [u8; 32] {
    let words = match bytes.len() {
        ROUND_BYTES.. => crc256_long(bytes, 0),
        len => {
            let mut padded = [0; ROUND_BYTES];
            padded[..len].copy_from_slice(bytes);
            crc256_long(&padded, !(len as u32))
        }
    };
    let mut hash = [0; 32];
    LE::write_u64_into(&words, &mut hash);
    hash
}

/// The checksum of a file, from the hashes of its chunks.
pub fn of_file(hashes: &[u8]) -> [u8; 16] {
    match hashes.len() {
        ..=900 => cityhash_rs::cityhash_103_128(hashes)
            .rotate_left(64)
            .to_le_bytes(),
        _ => std::array::from_fn({
            let hash = of_chunk(hashes);
            move |at| hash[16 + at]
        }),
    }
}

/// The checksum that follows `bytes` in a file.
pub fn of_bytes(bytes: &[u8]) -> [u8; 16] {
    let hashes = bytes.chunks(CHUNK_BYTES as usize).flat_map(of_chunk);
    of_file(&hashes.collect::<Vec<_>>())
}
