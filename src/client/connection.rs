//! One connection to the daemon, on which no call outlasts its deadline.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use endbase_core::Error;
use endbase_core::error::Details;

use crate::system::{self, Stream, dial, is_squatted, receive_with_descriptor};
use crate::wire::{
    Inbox, Kind, MAX_REPLY_BYTES, Options, PROTOCOL_VERSION, Refusal, Reply, Request, Status,
};

/// A daemon that promised to say that it is working, and says nothing for so long, is taken to have
/// stopped. Every connection that waits also looks this often whether another daemon has come.
const SILENCE: Duration = Duration::from_millis(250);

/// The cause of a [`ErrorKind::TimedOut`] that came before the deadline.
#[derive(Debug, thiserror::Error)]
#[error("it has stopped answering")]
struct Silent;

pub(super) fn is_silence(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<Silent>())
}

/// How to wait on a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Waiting {
    /// Until the deadline.
    Patient,
    /// Only while the daemon shows that it is working.
    ByProgress,
    /// Patient during the greeting, since a daemon that is starting lets it wait.
    ByProgressOnceGreeted,
}

fn inode(socket: &Path) -> Option<(u64, u64)> {
    socket.metadata().ok().as_ref().map(system::inode)
}

fn time_left(deadline: Instant) -> io::Result<Duration> {
    let left = deadline.saturating_duration_since(Instant::now());
    match left.is_zero() {
        true => Err(ErrorKind::TimedOut.into()),
        false => Ok(left),
    }
}

/// How long to wait before the next look, where the daemon was last `heard` then.
fn time_to_wait(minds_silence: bool, heard: Instant, deadline: Instant) -> io::Result<Duration> {
    let quiet = match minds_silence {
        true => time_left(heard + SILENCE).map_err(|error| io::Error::new(error.kind(), Silent))?,
        false => SILENCE,
    };
    Ok(time_left(deadline)?.min(quiet))
}

/// What listens is not a daemon of this protocol.
fn foreign(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause)
}

/// A refusal that ends the connection. A daemon of this protocol gives one only when it is busy.
fn parting(refusal: Refusal) -> io::Error {
    match refusal.status {
        Status::BUSY => io::Error::other(refusal),
        _ => foreign(refusal),
    }
}

/// Says what went wrong with the daemon at `socket`, and what to do. The error has an `io_kind`:
/// `ConnectionRefused` if nobody listens, and `InvalidData` if something else does.
pub(super) fn unreachable(socket: &Path, cause: &io::Error) -> Error {
    if !system::HAS_DAEMON {
        return system::needs_linux();
    }
    let socket = socket.display();
    let io_kind = match cause.kind() {
        ErrorKind::NotFound => ErrorKind::ConnectionRefused,
        kind => kind,
    };
    let (message, advice) = match io_kind {
        ErrorKind::ConnectionRefused => (
            format!("no daemon listens at {socket}"),
            Some("start one with `endbase serve`"),
        ),
        ErrorKind::PermissionDenied => (
            format!("this user may not connect to {socket}"),
            Some("join the socket's group"),
        ),
        ErrorKind::TimedOut => (
            format!("the daemon at {socket} did not answer in time"),
            None,
        ),
        _ => (format!("the daemon at {socket}: {cause}"), None),
    };
    let details = Details {
        message,
        advice: advice.map(str::to_owned),
        io_kind: Some(io_kind),
        ..Details::default()
    };
    Error::detailed(endbase_core::ErrorKind::StorageUnavailable, details)
}

pub(super) struct Connection {
    stream: Stream,
    pub socket: PathBuf,
    inode: Option<(u64, u64)>,
    minds_silence: bool,
    options: Options,
    inbox: Inbox,
    outbox: Vec<u8>,
    tag: u32,
    /// The socket's read timeout, which costs a system call to change.
    read_timeout: Duration,
    /// The descriptor that came with the last reply to `ATTACH`.
    pub received: Option<File>,
}

impl Connection {
    pub fn open(socket: &Path, waiting: Waiting, deadline: Instant) -> io::Result<Self> {
        if is_squatted(socket) {
            return Err(io::Error::other("another user owns its folder"));
        }
        let (started, inode) = (Instant::now(), inode(socket));
        let minds_silence = waiting == Waiting::ByProgress;
        let stream = loop {
            match dial(socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    std::thread::sleep(
                        time_to_wait(minds_silence, started, deadline)?
                            .min(Duration::from_millis(5)),
                    );
                }
                dialled => break dialled?,
            }
        };
        let mut connection = Self {
            stream,
            socket: socket.to_owned(),
            inode,
            minds_silence,
            options: Options::default(),
            inbox: Inbox::default(),
            outbox: Vec::new(),
            tag: 0,
            read_timeout: Duration::MAX,
            received: None,
        };
        let (lowest, highest) = (PROTOCOL_VERSION, PROTOCOL_VERSION);
        let greeting = connection.call(&Request::Hello { lowest, highest }, deadline)?;
        greeting.map_err(parting)?;
        connection.set_options(waiting != Waiting::Patient, deadline)?;
        connection.minds_silence = connection.options.progress;
        Ok(connection)
    }

    fn set_options(&mut self, progress: bool, deadline: Instant) -> io::Result<()> {
        let wanted = Options {
            rounded_dtz: true,
            progress,
            error_fields: true,
        };
        let reply = self.call(&Request::Options(wanted), deadline)?;
        if let Reply::Options(options) = reply.map_err(parting)? {
            self.options = options;
        }
        Ok(())
    }

    /// Fails unless the daemon answers.
    pub fn ping(&mut self, deadline: Instant) -> io::Result<()> {
        self.set_options(self.minds_silence, deadline)
    }

    /// After an `Err` the connection is of no more use. After a refusal it goes on.
    pub fn call(
        &mut self,
        request: &Request,
        deadline: Instant,
    ) -> io::Result<Result<Reply, Refusal>> {
        match self.send(request, deadline) {
            // The daemon's reason for closing may be there to read.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
            sent => sent?,
        }
        let kind = request.kind();
        loop {
            if let Some((frame, body)) = self.inbox.take() {
                let refusal = || Refusal::decode(frame.status, self.options, body);
                return match ((frame.tag, frame.kind) == (self.tag, kind), frame.status) {
                    (true, Status::OK) => Reply::decode(kind, self.options, body)
                        .map(Ok)
                        .map_err(foreign),
                    (true, Status::WORKING) => continue,
                    (true, _) => Ok(Err(refusal())),
                    (false, Status::OK) => Err(foreign("it answered another request")),
                    (false, _) => Err(parting(refusal())),
                };
            }
            self.receive(kind, deadline)?;
        }
    }

    pub fn send(&mut self, request: &Request, deadline: Instant) -> io::Result<()> {
        self.tag = self.tag.wrapping_add(1);
        self.outbox.clear();
        request.encode(self.tag, &mut self.outbox);
        let (mut rest, started) = (&self.outbox[..], Instant::now());
        while !rest.is_empty() {
            match system::send_some(&self.stream, rest) {
                Ok(sent) => rest = &rest[sent..],
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
                {
                    let time = time_to_wait(self.minds_silence, started, deadline)?;
                    if !system::becomes_writable(&self.stream, time) {
                        self.check_not_replaced()?;
                    }
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn receive(&mut self, kind: Kind, deadline: Instant) -> io::Result<()> {
        if (self.inbox.peek()).is_some_and(|frame| frame.length > MAX_REPLY_BYTES) {
            return Err(foreign("it does not speak the Endbase protocol"));
        }
        let heard = Instant::now();
        loop {
            // The kernel's timers may run an eighth late, so wake early and look at the clock.
            let left = match time_to_wait(self.minds_silence, heard, deadline) {
                // It may be this process that stood still.
                Err(error) if is_silence(&error) && system::is_readable(&self.stream) => SILENCE,
                left => left?,
            };
            if !(left / 2..=left - left / 8).contains(&self.read_timeout) {
                self.read_timeout = left - left / 4;
                self.stream.set_read_timeout(Some(self.read_timeout))?;
            }
            let read = self.inbox.fill(|buffer| match kind {
                Kind::ATTACH => receive_with_descriptor(&self.stream, buffer, &mut self.received),
                _ => self.stream.read(buffer),
            });
            match read.map_err(|error| (error.kind(), error)) {
                Ok(0) => {
                    return Err(io::Error::new(
                        ErrorKind::ConnectionReset,
                        "it closed the connection",
                    ));
                }
                Ok(_) => return Ok(()),
                Err((ErrorKind::WouldBlock | ErrorKind::Interrupted, _)) => {
                    self.check_not_replaced()?
                }
                Err((_, error)) => return Err(error),
            }
        }
    }

    /// A daemon that was killed during a hung read never closes its connections.
    fn check_not_replaced(&self) -> io::Result<()> {
        match inode(&self.socket).is_none_or(|now| Some(now) == self.inode) {
            true => Ok(()),
            false => Err(io::Error::new(
                ErrorKind::ConnectionReset,
                "another daemon has taken its place",
            )),
        }
    }

    /// Whether the daemon has ended this connection, on which no reply is due.
    pub fn is_closed(&self) -> bool {
        system::is_readable(&self.stream) || self.check_not_replaced().is_err()
    }
}
