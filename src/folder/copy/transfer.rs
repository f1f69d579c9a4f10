//! Writing one file of a copy.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use endbase_core::format::{FileId, Header, PAGE_BYTES, PayloadSink, TableFile, check_page};
use endbase_core::{Error, ErrorKind, Layers, Result};

use super::crew::Halt;
use super::event::{CopyEvent, OnCopyEvent, check};
use super::origin::RunReader;
use super::partial::partial_path;
use super::source::Offer;
use crate::image::Image;
use crate::manifest::Manifest;
use crate::writing::{Workshop, set_aside};
use crate::{OpenedFile, RegularFile, Sealing, seal_name, sync_file};

const PAGE: u64 = PAGE_BYTES as u64;
/// The most that is read in one step.
const STEP_BYTES: u64 = 32 * PAGE;

pub(super) struct Transfer<'a> {
    pub name: String,
    /// Whether the name belongs to a file that cannot be read as a table, and has to be kept.
    pub displaces: bool,
    pub offer: &'a Offer,
    pub layers: Layers,
}

/// A partial file that has all its bytes.
struct Filled {
    bytes: u64,
    /// So many of them were there from an earlier run.
    resumed: u64,
    /// Whether it is to be the offered file, byte for byte.
    is_whole: bool,
    /// Of the others as they came, if they were not checked on the way.
    unchecked_crc: Option<u32>,
}

/// What a transfer works with.
struct Writer<'a> {
    transfer: &'a Transfer<'a>,
    partial: &'a Path,
    path: &'a Path,
    halt: &'a Halt,
    hear: OnCopyEvent<'a>,
}

impl Transfer<'_> {
    /// At most.
    pub fn file_bytes(&self) -> u64 {
        self.offer.bytes_of(self.layers)
    }

    /// Writes the file, reads it back, gives it its name and lists it. Returns its size.
    pub fn run(
        &self,
        target: &Path,
        workshop: &Workshop,
        halt: &Halt,
        hear: OnCopyEvent,
    ) -> Result<u64> {
        let (partial, path) = (&partial_path(target, &self.name), &target.join(&self.name));
        let writer = Writer {
            transfer: self,
            partial,
            path,
            halt,
            hear,
        };
        let (Filled { bytes, resumed, .. }, digest) = writer.make()?;
        if self.displaces {
            let aside = &set_aside(path).map_err(|error| writer.unwritable(error))?;
            hear(CopyEvent::SetAside { path, aside });
        }
        if self.offer.is_syzygy() {
            // First, so that the file is never served without it.
            let seal = target.join(seal_name(self.name.as_ref()));
            Sealing::open(partial)?.seal(&seal, workshop, |_| {})?;
        }
        Manifest::start(target)?.install(partial, path, &digest)?;
        hear(CopyEvent::Copied {
            name: &self.name,
            layers: self.layers,
            bytes,
            resumed,
        });
        Ok(bytes)
    }
}

fn crc_of(path: &Path) -> io::Result<u32> {
    let (mut file, mut crc) = (BufReader::new(File::open(path)?), crc32fast::Hasher::new());
    while let bytes @ [_, ..] = file.fill_buf()? {
        crc.update(bytes);
        let count = bytes.len();
        file.consume(count);
    }
    Ok(crc.finalize())
}

impl Writer<'_> {
    /// Leaves a sound partial file, and gives its SHA-256.
    fn make(&self) -> Result<(Filled, String)> {
        loop {
            let filled = self.fill()?;
            match self.digest(&filled) {
                Err(error) if error.kind() == ErrorKind::CorruptTable => {
                    fs::remove_file(self.partial).map_err(|error| self.unwritable(error))?;
                    // Otherwise the fault may lie in what an earlier run left.
                    if filled.resumed == 0 {
                        return Err(error);
                    }
                }
                digest => return Ok((filled, digest?)),
            }
        }
    }

    fn unwritable(&self, error: io::Error) -> Error {
        let is_full = error.kind() == io::ErrorKind::StorageFull;
        let error = Error::from(error).at(format_args!("cannot write {}", self.path.display()));
        match is_full {
            true => error.with_advice("make room, and run the command again to resume"),
            false => error,
        }
    }

    /// `error` as a fault of the file that is copied.
    fn blame(&self, error: Error) -> Error {
        let origin = &self.transfer.offer.origin;
        match error.kind() == ErrorKind::CorruptTable && origin.is_remote() {
            true => error.at(origin).with_advice(
                "if the file has just changed, run the command again; otherwise the mirror is at fault",
            ),
            false => error.at(origin),
        }
    }

    fn fill(&self) -> Result<Filled> {
        let offer = self.transfer.offer;
        let reader = offer.origin.open(self.halt);
        let mut reader = reader.map_err(|error| self.blame(error))?;
        match offer.is_syzygy() {
            true => self.write_bytes(&mut *reader),
            false => self.write_pages(&mut *reader),
        }
    }

    /// Reads the partial file back, and checks that it is what was offered.
    fn digest(&self, filled: &Filled) -> Result<String> {
        let Transfer { name, offer, .. } = self.transfer;
        let digest = check(self.partial, name, self.hear).map_err(|error| {
            let is_as_it_came = |crc| crc_of(self.partial).is_ok_and(|found| found == crc);
            match filled.unchecked_crc.is_some_and(is_as_it_came) {
                true => self.blame(error),
                false => error.at(format_args!(
                    "{} does not read back as it was written",
                    self.path.display()
                )),
            }
        })?;
        let found = OpenedFile::open(self.partial, &[])?.description();
        let (ending, layers) = (found.ending(), found.layers());
        let fault = match &offer.sha256 {
            _ if (ending, layers) != (offer.ending, self.transfer.layers) => {
                format!("it holds the {layers} of {ending}")
            }
            Some(listed) if filled.is_whole && *listed != digest => {
                "it does not have the SHA-256 that the index gives".to_owned()
            }
            _ => return Ok(digest),
        };
        Err(self.blame(Error::corrupt(fault)))
    }

    /// Shows `each` the bytes of `run` in steps of whole pages, as far as there are such.
    fn read_run(
        &self,
        reader: &mut dyn RunReader,
        run: Range<u64>,
        mut each: impl FnMut(u64, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut buffer = Vec::new();
        for offset in run.clone().step_by(STEP_BYTES as usize) {
            buffer.resize((run.end - offset).min(STEP_BYTES) as usize, 0);
            (reader.read(&mut buffer, offset, run.end)).map_err(|error| self.blame(error))?;
            each(offset, &buffer)?;
        }
        Ok(())
    }

    /// Opens the partial file after the bytes that are `good`, which it also gives.
    fn resume(&self, bytes: u64, good: impl FnOnce(&File) -> u64) -> Result<(Output<'_>, u64)> {
        let open = || {
            let mut options = File::options();
            let options = options.read(true).write(true).create(true).truncate(false);
            let mut file = options.open(self.partial)?;
            let resumed = good(&file);
            file.set_len(resumed)?;
            file.seek(SeekFrom::Start(resumed)).map(|_| (file, resumed))
        };
        let (file, resumed) = open().map_err(|error| self.unwritable(error))?;
        (self.hear)(CopyEvent::Writing {
            name: &self.transfer.name,
            bytes,
            resumed,
        });
        let file = BufWriter::with_capacity(1 << 20, file);
        Ok((Output { writer: self, file }, resumed))
    }

    /// The header of the `.ebt` file, if that is still the one that was offered.
    fn read_header(&self, reader: &mut dyn RunReader) -> Result<Header> {
        let Transfer { offer, layers, .. } = *self.transfer;
        let mut page = [0; PAGE_BYTES];
        reader.read(&mut page, 0, PAGE)?;
        let header = Header::parse(&page, FileId::default())?;
        if !offer.has(&header) {
            return Err(Error::corrupt("it is not the file that was listed"));
        }
        let unknown = layers.without(header.layers());
        if !unknown.is_empty() {
            let message = format!("it has no {unknown} that this release of Endbase can read");
            return Err(Error::unavailable(message));
        }
        match Image::new(&header, layers).header().file_bytes() <= offer.bytes {
            true => Ok(header),
            false => Err(Error::corrupt("its sections overlap")),
        }
    }

    fn write_pages(&self, reader: &mut dyn RunReader) -> Result<Filled> {
        let original = (self.read_header(reader)).map_err(|error| self.blame(error))?;
        let image = Image::new(&original, self.transfer.layers);
        let header = image.header();
        // A page's checksum covers its file's content ID, so another table's pages never count.
        let (mut output, resumed) = self.resume(header.file_bytes(), |file| {
            let mut good = 0;
            let _ = TableFile::with_header(RegularFile(file), header.clone())
                .each_page(0..header.page_count, |_, it| it.map(|_| good += PAGE));
            good
        })?;
        let mut read = |pages: Range<u64>, sink: PayloadSink| {
            let run = pages.start * PAGE..pages.end * PAGE;
            self.read_run(reader, run, |offset, bytes| {
                for (number, page) in (offset / PAGE..).zip(bytes.as_chunks().0) {
                    let payload = check_page(original.content_id, number, page);
                    sink(payload.map_err(|error| self.blame(error))?)?;
                }
                Ok(())
            })
        };
        image.write_from(resumed / PAGE, &mut read, |page| output.put(page))?;
        output.finish()?;
        Ok(Filled {
            bytes: header.file_bytes(),
            resumed,
            is_whole: *header == original,
            unchecked_crc: None,
        })
    }

    /// A Syzygy file has one checksum, so what is there already is taken on trust until the end.
    fn write_bytes(&self, reader: &mut dyn RunReader) -> Result<Filled> {
        let bytes = self.transfer.offer.bytes;
        let (mut output, resumed) = self.resume(bytes, |file| {
            let begun = file.metadata().map(|it| it.len()).ok();
            begun.filter(|&it| it <= bytes).unwrap_or(0)
        })?;
        let mut crc = crc32fast::Hasher::new();
        self.read_run(reader, resumed..bytes, |_, bytes| {
            crc.update(bytes);
            output.put(bytes)
        })?;
        output.finish()?;
        Ok(Filled {
            bytes,
            resumed,
            is_whole: true,
            unchecked_crc: Some(crc.finalize()),
        })
    }
}

/// The end of a partial file.
struct Output<'a> {
    writer: &'a Writer<'a>,
    file: BufWriter<File>,
}

impl Output<'_> {
    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        (self.writer.hear)(CopyEvent::Written {
            name: &self.writer.transfer.name,
            bytes: bytes.len() as u64,
        });
        (self.file.write_all(bytes)).map_err(|error| self.writer.unwritable(error))
    }

    fn finish(mut self) -> Result<()> {
        let synced = (self.file.flush()).and_then(|()| sync_file(self.file.get_ref()));
        synced.map_err(|error| self.writer.unwritable(error))
    }
}
