//! The numbering of positions, up to seven pieces, against shakmaty-syzygy's.
//!
//! No real table of that size is at hand. So both read files that exist only as a function, in
//! which each position's value is a hash of its number.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use endbase::{Layer, Material};
use endbase_core::format::syzygy::SyzygyFile;
use endbase_core::format::{Description, FileId, ReadAt};
use endbase_core::probe::{Catalog, Prober};
use shakmaty_syzygy::filesystem::{Filesystem, RandomAccessFile, ReadHint};
use testkit::syzygy::{Order, codes, pawn_files, start_of_file};
use testkit::theirs;

use testkit::fuzz::targets::syzygy::InMemory;

/// Each section has an index entry for every 128 positions, and one block of 256 values.
#[derive(Clone)]
struct Imagined {
    head: Vec<u8>,
    lengths_at: u64,
    blocks_at: u64,
    size: u64,
}

fn hash(number: u64) -> u8 {
    fastrand::Rng::with_seed(number).u8(..)
}

impl Imagined {
    fn new(ending: Material, random: &mut fastrand::Rng) -> Self {
        let orders = [(); 2].map(|()| Order::random(ending, random));
        let (mut head, mut entries, mut sections) =
            (start_of_file(ending, Layer::Wdl, &orders), 0, 0);
        for file in pawn_files(ending) {
            for order in &orders[..ending.sides().len()] {
                head.extend(codes(0, 7, 1, 2, &[0, 1, 2, 4].map(|value| [value, 0xfff])));
                (entries, sections) = (
                    entries + order.numbering(file).1.div_ceil(128),
                    sections + 1,
                );
            }
        }
        let lengths_at = head.len() as u64 + 6 * entries;
        let blocks_at = (lengths_at + 2 * sections).next_multiple_of(64);
        Self {
            head,
            lengths_at,
            blocks_at,
            size: blocks_at + 64 * sections + 16,
        }
    }

    fn byte(&self, at: u64) -> u8 {
        match at.checked_sub(self.head.len() as u64) {
            None => self.head[at as usize],
            Some(_) if at >= self.blocks_at => hash(at),
            Some(_) if at >= self.lengths_at => [255, 0][at as usize % 2],
            Some(in_index) if in_index % 6 == 4 => 64 + hash(at) / 2,
            Some(_) => 0,
        }
    }
}

impl ReadAt for Imagined {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        (offset..)
            .zip(buffer)
            .for_each(|(at, byte)| *byte = self.byte(at));
        Ok(())
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.size)
    }
}

impl RandomAccessFile for Imagined {
    fn read_at(&self, buffer: &mut [u8], offset: u64, _: ReadHint) -> io::Result<usize> {
        ReadAt::read_at(self, buffer, offset).map(|()| buffer.len())
    }
}

impl Filesystem for Imagined {
    fn regular_file_size(&self, _: &Path) -> io::Result<u64> {
        Ok(self.size)
    }

    fn read_dir(&self, _: &Path) -> io::Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    fn open(&self, _: &Path) -> io::Result<Box<dyn RandomAccessFile>> {
        Ok(Box::new(self.clone()))
    }
}

#[test]
fn every_ending_of_up_to_seven_pieces_is_numbered_as_shakmaty_numbers_it() {
    let mut random = fastrand::Rng::with_seed(7);
    let (mut seen, mut largest) = ([0; 5], 0);
    for ending in Material::all_up_to(7) {
        let bytes = Imagined::new(ending, &mut random);
        largest = largest.max(bytes.size);
        let mut oracle = shakmaty_syzygy::Tablebase::with_filesystem(Arc::new(bytes.clone()));
        oracle.add_file(format!("{ending}.rtbw")).unwrap();
        let file = SyzygyFile::read(&bytes).unwrap();
        let mut catalog = Catalog::default();
        catalog.add(FileId(0), &Description::Syzygy(file.table));
        let source = InMemory::new(file, bytes).unwrap();
        let mut compared = 0;
        while compared < 24 {
            let position =
                testkit::random_position([ending, ending.flipped()][compared % 2], &mut random);
            // With a capture, the answer would take the smaller endings too.
            let captures =
                |(_, after): &(_, endbase::Position)| after.piece_count() < position.piece_count();
            let chess = theirs::position(position.setup());
            let Some(chess) = chess.filter(|_| !position.successors().iter().any(captures)) else {
                continue;
            };
            let wdl = Prober::new(&catalog, &source).wdl(&position).unwrap();
            assert_eq!(
                wdl as i8,
                oracle.probe_wdl_after_zeroing(&chess).unwrap() as i8,
                "{position}"
            );
            seen[(wdl as i8 + 2) as usize] += 1;
            compared += 1;
        }
    }
    assert!([0, 1, 2, 4].iter().all(|&wdl| seen[wdl] > 5000), "{seen:?}");
    assert!(largest > 1 << 35);
}
