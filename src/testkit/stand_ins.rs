//! Files that have the headers and the sizes of a six-piece set, and holes for the rest.

use std::fs::File;
use std::io::Write;

use endbase::{Layer, Material};
use endbase_core::format::codec::Codec;
use endbase_core::format::{Extent, FileId, Header, PAGE_BYTES, PAYLOAD_BYTES, Stream};
use endbase_core::index::Layout;
use endbase_generate::Estimate;
use endbase_generate::pack::Effort;
use tempfile::TempDir;

const MODEL_BYTES: u64 = 64 << 10;

fn header(ending: Material) -> Header {
    let mut header = Header {
        ending,
        content_id: 0,
        page_count: 1,
        streams: Vec::new(),
        statistics: Vec::new(),
    };
    let sides = ending.sides();
    for (layer, codec, sides) in [
        (Layer::Wdl, Codec::Outcome, sides),
        (Layer::Dtm, Codec::Guided, &sides[..1]),
    ] {
        let bytes = Estimate::new(ending, layer.into(), Effort::Default, true, u64::MAX).bytes;
        let page_count = bytes.div_ceil((PAGE_BYTES * sides.len()) as u64);
        for &side in sides {
            let guide = Extent {
                offset: header.page_count * PAYLOAD_BYTES as u64,
                len: MODEL_BYTES + 12 * page_count,
            };
            header.page_count = guide.pages().end + page_count;
            header.streams.push(Stream {
                file: FileId(0),
                layer,
                side,
                codec,
                layout: Layout::standard(ending),
                guide,
                first_page: guide.pages().end,
                page_count,
            });
        }
    }
    header
}

/// The folder, its count of endings, and their bytes.
pub fn stand_ins() -> (TempDir, u64, u64) {
    let (folder, endings) = (tempfile::tempdir().unwrap(), Material::all_up_to(6));
    let sizes = endings.iter().map(|&ending| {
        let header = header(ending);
        let mut file = File::create(folder.path().join(format!("{ending}.ebt"))).unwrap();
        file.write_all(&header.to_page()).unwrap();
        file.set_len(header.file_bytes()).unwrap();
        header.file_bytes()
    });
    let bytes = sizes.sum();
    (folder, endings.len() as u64, bytes)
}
