//! The daemon and its Rust client, as real processes. `.ci/checks/daemon.sh` runs the ignored tests.

mod answers;
mod bounds;
mod cache;
mod client;
mod drives;
mod errors;
mod fetching;
mod folders;
mod guides;
mod layouts;
mod limits;
mod load;
mod protocol;
mod raw;
mod service;
mod slots;
mod soak;
mod staleness;
mod stalls;
mod stress;

use std::path::Path;

use endbase::{Error, ErrorKind, Folder, Layer, Layers, Material, Position, Tablebase, Value, Wdl};
use endbase_core::format::codec::Codec;
use endbase_core::format::{Extent, FileId, Header, PAGE_BYTES, PAYLOAD_BYTES, Stream, seal_page};
use endbase_core::index::Layout;
use tempfile::TempDir;

/// KQvKR and the endings that it leads to.
const KQVKR_SET: [&str; 3] = ["KQvK", "KRvK", "KQvKR"];

/// A folder with copies of some of the small tables, for a test to damage.
fn copy_of(endings: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for ending in endings {
        copy_table(ending, &folder.path().join(format!("{ending}.ebt")));
    }
    folder
}

fn copy_table(ending: &str, to: &Path) {
    std::fs::create_dir_all(to.parent().unwrap()).unwrap();
    std::fs::copy(testkit::small_tables().join(format!("{ending}.ebt")), to).unwrap();
}

/// A sound file of 16 pages which claims that every position of `ending` has this `outcome`.
fn uniform_table(ending: Material, outcome: Wdl) -> Vec<u8> {
    let stream = |&side| Stream {
        file: FileId(0),
        layer: Layer::Wdl,
        side,
        codec: Codec::Constant,
        layout: Layout::standard(ending),
        guide: Extent {
            offset: PAYLOAD_BYTES as u64,
            len: 2,
        },
        first_page: 0,
        page_count: 0,
    };
    let header = Header {
        ending,
        content_id: outcome as u64,
        page_count: 16,
        streams: ending.sides().iter().map(stream).collect(),
        statistics: Vec::new(),
    };
    let mut pages = vec![[0; PAGE_BYTES]; 16];
    pages[0] = header.to_page();
    pages[1][0] = (outcome as i8 + 2) as u8;
    for (number, page) in (0..).zip(&mut pages) {
        seal_page(header.content_id, number, page);
    }
    pages.into_flattened()
}

/// One ending more than the usual descriptor limit allows files.
fn many_tables() -> (TempDir, Vec<Material>) {
    let folder = tempfile::tempdir().unwrap();
    let endings: Vec<_> = Material::all_up_to(7).into_iter().take(1025).collect();
    for &ending in &endings {
        let path = folder.path().join(format!("{ending}.ebt"));
        std::fs::write(path, uniform_table(ending, Wdl::Draw)).unwrap();
    }
    (folder, endings)
}

/// The number in an environment variable, for the long runs.
fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// Random positions of `endings`, with the values that the tables give when read with no daemon.
fn sample(endings: &[&str], count: usize, layers: Layers) -> Vec<(Position, Value)> {
    let tables = Folder::open(testkit::small_tables()).unwrap();
    let endings: Vec<Material> = endings.iter().map(|name| name.parse().unwrap()).collect();
    let mut random = fastrand::Rng::with_seed(count as u64);
    let case = |at: usize| {
        let position = testkit::random_position(endings[at % endings.len()], &mut random);
        (position, tables.probe(&position, layers).unwrap())
    };
    (0..count).map(case).collect()
}

/// Thompson's deepest win of KQvKR.
fn deepest() -> Position {
    "K3r3/8/5k2/Q7/8/8/8/8 w - - 0 1".parse().unwrap()
}

fn kind_of<T>(result: Result<T, Error>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}
