//! Putting streams and statistics together into a file.

use std::fs::{File, Permissions};
use std::hash::Hasher;
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use twox_hash::XxHash64;

use super::EncodedStream;
use crate::folder::open_table;
use crate::format::{
    Extent, FileId, Header, PAGE_BYTES, PAYLOAD_BYTES, PageSource, StatisticsSection, Stream,
    seal_page,
};
use crate::writing::publish;
use crate::{Error, Layer, Material, Result, Statistics};

/// The header, and the payload bytes before the streams' pages: header, statistics and guides.
fn lay_out(
    ending: Material,
    streams: &[EncodedStream],
    statistics: &Statistics,
) -> (Header, Vec<u8>) {
    let depths = [Layer::Dtz, Layer::Dtm].map(|layer| Some((layer, statistics.depths(layer)?)));
    let mut front = vec![0; Header::encoded_len(streams.len() + depths.iter().flatten().count())];
    let mut append = |bytes: &[u8]| {
        let offset = front.len() as u64;
        front.extend_from_slice(bytes);
        Extent {
            offset,
            len: bytes.len() as u64,
        }
    };
    let statistics = depths.into_iter().flatten();
    let statistics = statistics
        .map(|(layer, depths)| StatisticsSection {
            layer,
            extent: append(&depths.encode(ending)),
        })
        .collect();
    let mut entries: Vec<Stream> = streams
        .iter()
        .map(|encoded| Stream {
            guide: append(&encoded.guide),
            ..encoded.stream
        })
        .collect();
    let mut page_count = front.len().div_ceil(PAYLOAD_BYTES) as u64;
    for entry in &mut entries {
        entry.first_page = page_count;
        page_count += entry.page_count;
    }
    let mut header = Header {
        ending,
        content_id: 0,
        page_count,
        streams: entries,
        statistics,
    };
    header.encode(&mut front);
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
    let mut number = 0;
    let mut put = |payload: &[u8]| {
        let mut page = [0; PAGE_BYTES];
        page[..payload.len()].copy_from_slice(payload);
        seal_page(header.content_id, number, &mut page);
        number += 1;
        out.write_all(&page)
    };
    front.chunks(PAYLOAD_BYTES).try_for_each(&mut put)?;
    for encoded in streams {
        for page in encoded.stream.pages() {
            let page = encoded.stream.page_item(page);
            encoded.with_item(page, |payload| put(&payload.array::<PAYLOAD_BYTES>(0)))??;
        }
    }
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
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let write = || {
        let partial = tempfile::Builder::new()
            .prefix(&format!(".{ending}."))
            .suffix(".partial")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        write_pages(partial.as_file(), &header, &front, streams)?;
        check_written(partial.path(), streams)?;
        publish(partial.path(), path)?;
        Ok(partial
            .into_temp_path()
            .keep()
            .map(drop)
            .map_err(|failure| failure.error)?)
    };
    write().map_err(|error: Error| error.at(path.display()))?;
    Ok(header)
}
