//! Putting streams and statistics together into a file.

use std::fs::File;
use std::hash::Hasher;
use std::io::{BufWriter, Write};
use std::path::Path;

use endbase_core::format::{
    Extent, FileId, Header, PAYLOAD_BYTES, PageSource, PayloadSink, StatisticsSection, Stream,
};
use endbase_core::{Error, Layer, Material, Result, Statistics};
use endbase_folder::open_table;
use endbase_folder::writing::{folder_of, publish};
use twox_hash::XxHash64;

use super::EncodedStream;

/// The header, and the payload bytes before the streams' pages: header, statistics and guides.
fn lay_out(
    ending: Material,
    streams: &[EncodedStream],
    statistics: &Statistics,
) -> (Header, Vec<u8>) {
    let extent_of = |bytes: &[u8]| Extent {
        offset: 0,
        len: bytes.len() as u64,
    };
    let encoded_depths = |layer| Some((layer, statistics.depths(layer)?.encode(ending)));
    let depths = Vec::from_iter(
        [Layer::Dtz, Layer::Dtm]
            .into_iter()
            .filter_map(encoded_depths),
    );
    let statistics = depths.iter().map(|(layer, bytes)| StatisticsSection {
        layer: *layer,
        extent: extent_of(bytes),
    });
    let entries = streams.iter().map(|encoded| Stream {
        guide: extent_of(&encoded.guide),
        ..encoded.stream
    });
    let mut header = Header::lay_out(ending, entries.collect(), statistics.collect());
    let guides = streams.iter().map(|encoded| &encoded.guide);
    let mut front = header.front(&Vec::from_iter(depths.iter().map(|it| &it.1).chain(guides)));
    let mut digest = XxHash64::default();
    digest.write(&front);
    streams
        .iter()
        .for_each(|encoded| digest.write(&encoded.digest.to_le_bytes()));
    header.content_id = digest.finish();
    header.encode(&mut front);
    (header, front)
}

fn write_pages(
    file: &File,
    header: &Header,
    front: &[u8],
    streams: &[EncodedStream],
) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 20, file);
    let payloads = |place: usize, skipped: u64, sink: PayloadSink| {
        let encoded = &streams[place];
        for number in encoded.stream.pages().skip(skipped as usize) {
            let page = encoded.stream.page_item(number);
            encoded.with_item(page, |payload| sink(&payload.array::<PAYLOAD_BYTES>(0)))??;
        }
        Ok(())
    };
    header.write_pages(front, 0, payloads, |page| Ok(out.write_all(page)?))?;
    Ok(out.flush()?)
}

/// Reads the file back, and compares each stream with the one that was checked against its values.
fn check_written(path: &Path, streams: &[EncodedStream]) -> Result<()> {
    let table = open_table(path, FileId::default())?;
    table.statistics()?;
    for (written, encoded) in table.header().streams.iter().zip(streams) {
        let mut digest = XxHash64::default();
        table.each_page(written.pages(), |_, payload| {
            payload.map(|payload| digest.write(payload))
        })?;
        digest.write(&table.read_extent(written.guide)?);
        if digest.finish() != encoded.digest {
            return Err(Error::corrupt(format!(
                "{written}: what was read back differs from what was written"
            )));
        }
    }
    Ok(())
}

/// Writes a table under a hidden name, checks it, and only then renames it to `path`.
pub fn write_table(
    path: &Path,
    ending: Material,
    streams: &[EncodedStream],
    statistics: &Statistics,
) -> Result<Header> {
    let (header, front) = lay_out(ending, streams, statistics);
    let write = || {
        let mut partial = tempfile::Builder::new()
            .prefix(&format!(".{ending}."))
            .suffix(".partial")
            .make_in(folder_of(path), |path| File::create_new(path))?;
        write_pages(partial.as_file(), &header, &front, streams)?;
        check_written(partial.path(), streams)?;
        publish(partial.path(), path)?;
        partial.disable_cleanup(true);
        Ok(())
    };
    write().map_err(|error: Error| error.at(path.display()))?;
    Ok(header)
}
