//! Reading runs of bytes from a file on a mirror.
//!
//! Nothing here vouches for the bytes: the copy checks them.

use std::fmt;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use endbase_core::{Error, Result};
use endbase_folder::copy::{Halt, Origin, RunReader};
use ureq::BodyReader;
use ureq::http::StatusCode;

use super::reply::{Setback, Span, WEB_PAGE};
use super::server::Server;

/// The most that is passed over between two looks at the halt.
const SKIP_BYTES: u64 = 1 << 20;

pub(super) struct RemoteFile {
    pub server: Arc<Server>,
    pub name: String,
    /// Its size when the copy was planned.
    pub bytes: u64,
}

impl fmt::Display for RemoteFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.server.url.shown(&self.name))
    }
}

impl Origin for RemoteFile {
    fn open<'a>(&'a self, halt: &'a Halt) -> Result<Box<dyn RunReader + 'a>> {
        Ok(Box::new(Download {
            file: self,
            halt,
            flow: None,
        }))
    }

    fn is_remote(&self) -> bool {
        true
    }
}

/// A body that is being read.
struct Flow {
    body: BodyReader<'static>,
    /// The part of the file that is still to come.
    ahead: Range<u64>,
}

struct Download<'a> {
    file: &'a RemoteFile,
    halt: &'a Halt,
    /// It outlasts a run, so that a server which ignores ranges need not start again for the next.
    flow: Option<Flow>,
}

impl Download<'_> {
    fn request(&self, run: Range<u64>) -> Result<Flow, Setback> {
        let RemoteFile { server, name, .. } = self.file;
        let reply = server.get(name, Some(run.clone()), self.halt)?;
        let listed = self.file.bytes;
        if reply.status() == StatusCode::RANGE_NOT_SATISFIABLE {
            return Err(Error::corrupt(format!("it has fewer bytes than {listed}")).into());
        }
        let Span { bytes, file_bytes } = reply.span()?;
        match file_bytes {
            _ if file_bytes != Some(listed) && reply.is_web_page() => {
                Err(Setback::Passing(WEB_PAGE.to_owned()))
            }
            Some(found) if found != listed => {
                Err(Error::corrupt(format!("it has {found} bytes, not {listed}")).into())
            }
            _ if !bytes.contains(&run.start) => {
                Err(Error::unavailable("the server sends another range than was asked for").into())
            }
            _ => Ok(Flow {
                body: reply.into_body(),
                ahead: bytes,
            }),
        }
    }

    /// Reads at least one byte from the start of `run`.
    fn read_some(&mut self, buffer: &mut [u8], run: Range<u64>) -> Result<usize, Setback> {
        self.halt.check()?;
        let Flow {
            mut body,
            mut ahead,
        } = match self.flow.take() {
            Some(flow) if flow.ahead.contains(&run.start) => flow,
            _ => self.request(run.clone())?,
        };
        while ahead.start < run.start {
            self.halt.check()?;
            let mut unwanted = (&mut body).take(SKIP_BYTES.min(run.start - ahead.start));
            match io::copy(&mut unwanted, &mut io::sink())? {
                0 => return Err(Setback::cut()),
                skipped => ahead.start += skipped,
            }
        }
        let count = (&mut body).take(ahead.end - ahead.start).read(buffer)?;
        if count == 0 {
            return Err(Setback::cut());
        }
        ahead.start += count as u64;
        self.flow = Some(Flow { body, ahead });
        Ok(count)
    }
}

impl RunReader for Download<'_> {
    /// Each byte that arrives renews the tries, so a long download outlasts any number of cuts.
    fn read(&mut self, buffer: &mut [u8], offset: u64, run_end: u64) -> Result<()> {
        let (RemoteFile { server, name, .. }, halt) = (self.file, self.halt);
        let mut filled = 0;
        while filled < buffer.len() {
            let attempt = || self.read_some(&mut buffer[filled..], offset + filled as u64..run_end);
            filled += server.persist(name, halt, attempt)?;
        }
        Ok(())
    }
}
