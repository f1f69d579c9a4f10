//! A connection that sends any bytes, and the byte listings in the specification.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use endbase::{Layers, Position};
use endbase_client::wire::{
    Attachment, Frame, HEADER_BYTES, Kind, LAYOUT_VERSION, Options, Positions, Reply, Request,
    Status, receive_with_descriptor, write_message,
};
use testkit::daemon::PATIENCE;

pub const HELLO: Request = Request::Hello {
    lowest: 1,
    highest: 1,
};

pub fn encoded(request: &Request) -> Vec<u8> {
    let mut bytes = Vec::new();
    request.encode(7, &mut bytes);
    bytes
}

pub fn message(kind: Kind, status: Status, body: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_message(&mut bytes, 7, kind, status, |out| out.extend(body));
    bytes
}

pub fn probe(positions: &[Position], wait_ms: u32) -> Request<'_> {
    Request::Probe {
        layers: Layers::WDL,
        wait_ms,
        positions: Positions::Legal(positions),
    }
}

/// The lines of a page's code blocks of one `language`: the first word, and the bytes after it.
pub fn listing<'a>(page: &'a str, language: &str) -> Vec<(&'a str, Vec<u8>)> {
    let blocks = page
        .split("```")
        .filter_map(|block| block.strip_prefix(language));
    let line = |line: &'a str| {
        let mut words = line.split('#').next()?.split_whitespace();
        let label = words.next()?;
        Some((
            label,
            words
                .map(|byte| u8::from_str_radix(byte, 16).unwrap())
                .collect(),
        ))
    };
    blocks.flat_map(str::lines).filter_map(line).collect()
}

pub struct Raw(pub UnixStream);

impl Raw {
    pub fn connect(socket: &Path) -> Self {
        let stream = UnixStream::connect(socket).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(stream)
    }

    pub fn greeted(socket: &Path) -> Self {
        let mut raw = Self::connect(socket);
        assert_eq!(raw.status_of(&encoded(&HELLO)), Status::OK);
        raw
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.0.write_all(bytes).unwrap();
    }

    pub fn receive(&mut self) -> (Frame, Vec<u8>) {
        self.receive_with(&mut None)
    }

    pub fn receive_with(&mut self, descriptor: &mut Option<File>) -> (Frame, Vec<u8>) {
        let mut header = [0; HEADER_BYTES];
        let first = receive_with_descriptor(&self.0, &mut header[..1], descriptor).unwrap();
        self.0.read_exact(&mut header[first..]).unwrap();
        let frame = Frame::parse(&header).unwrap();
        let mut body = vec![0; frame.length];
        self.0.read_exact(&mut body).unwrap();
        (frame, body)
    }

    pub fn status_of(&mut self, message: &[u8]) -> Status {
        // A daemon that closes may do so before the write.
        let _ = self.0.write_all(message);
        self.receive().0.status
    }

    pub fn call(&mut self, message: &[u8]) -> Reply {
        self.send(message);
        let (frame, body) = self.receive();
        assert_eq!(
            frame.status,
            Status::OK,
            "{}",
            String::from_utf8_lossy(&body)
        );
        Reply::decode(frame.kind, Options::default(), &body).unwrap()
    }

    pub fn attach(&mut self) -> (Attachment, File) {
        self.send(&encoded(&Request::Attach(LAYOUT_VERSION)));
        let mut memory = None;
        let (frame, body) = self.receive_with(&mut memory);
        match Reply::decode(frame.kind, Options::default(), &body).unwrap() {
            Reply::Attached(attachment) => (attachment, memory.unwrap()),
            other => panic!("{other:?}"),
        }
    }

    /// Waits for the daemon's next move.
    pub fn is_closed(&mut self) -> bool {
        let read = self.0.read(&mut [0]).map_err(|error| error.kind());
        matches!(read, Ok(0) | Err(ErrorKind::ConnectionReset))
    }
}
