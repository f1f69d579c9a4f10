//! Any bytes as a Syzygy file, and any bytes as its guide.

use endbase::{Color, ErrorKind, Layer, Material, Position, Result, Setup, Square, Wdl};
use endbase_core::format::syzygy::SyzygyFile;
use endbase_core::format::{
    DecodedBlocks, Description, FileId, Item, Orientation, PageSource, Part, Racy, ReadAt,
};

/// A Syzygy file whose pages are read unchecked.
pub struct InMemory<R> {
    file: SyzygyFile,
    bytes: R,
    pub guide: Vec<u8>,
}

impl<R: ReadAt> InMemory<R> {
    pub fn new(file: SyzygyFile, bytes: R) -> Result<Self> {
        let guide = file.read_part(&bytes, file.table.guide_item().part, 0, |_, _| Ok(()))?;
        Ok(Self { file, bytes, guide })
    }
}

impl<R: ReadAt> PageSource for InMemory<R> {
    fn with_item<T>(&self, item: Item, mut read: impl FnMut(Racy) -> T) -> Result<T> {
        Ok(match item.part {
            Part::Page(_) => read(Racy::from(&self.file.read_part(
                &self.bytes,
                item.part,
                0,
                |_, _| Ok(()),
            )?)),
            _ => read(Racy::from(&self.guide)),
        })
    }
}

fn value_or_corrupt<T>(result: Result<T>) -> Option<T> {
    (result.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::CorruptTable))).ok()
}

fn placed(ending: Material, random: &mut fastrand::Rng) -> Option<Position> {
    let mut setup = Setup::new(*random.choice(ending.sides())?);
    (ending.pieces()).for_each(|piece| setup.put(piece, Square::index(random.usize(8..56))));
    Position::try_from(setup).ok()
}

/// Says whether the bytes opened as a table.
pub fn run(bytes: &[u8]) -> bool {
    let bytes = bytes.to_vec();
    let Some(file) = value_or_corrupt(SyzygyFile::read(&bytes)) else {
        return false;
    };
    let (info, mut random) = (
        file.table,
        fastrand::Rng::with_seed(bytes.iter().map(|&byte| u64::from(byte)).sum()),
    );
    assert!(info.is_possible());
    let mut source = InMemory::new(file, bytes).unwrap();
    let table = Description::Syzygy(info).layer_table(FileId(0), info.layer);
    for round in 0..40 {
        // From here on it is what a client may see while the daemon reuses the memory.
        for _ in 0..if round < 24 { 0 } else { 40 } {
            let reach = [8 * 192, source.guide.len()][random.usize(..2)];
            source.guide[random.usize(..reach)] = random.u8(..);
        }
        let Some(position) = placed(info.ending, &mut random) else {
            continue;
        };
        let (flip, side): (_, Color) = (false, position.turn());
        let orientation = Orientation { flip, side };
        if info.layer == Layer::Wdl {
            value_or_corrupt(table.outcome(&source, &position, orientation));
        } else {
            let (blocks, wdl) = (DecodedBlocks::default(), Wdl::ALL[[0, 1, 3, 4][round % 4]]);
            value_or_corrupt(table.distance(
                &source,
                &blocks,
                &position,
                orientation,
                wdl,
                &|_, _| unreachable!("Syzygy files need no signs"),
            ));
        }
    }
    true
}
