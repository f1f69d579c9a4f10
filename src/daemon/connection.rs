//! One thread for each connection, so that no client waits for another.
//!
//! A thread holds one request and one reply at a time. A client that does not read therefore stops
//! being read, and costs nothing more.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io::{self, IoSlice, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use endbase_client::advise;
use endbase_client::wire::{
    Frame, Inbox, Kind, LAYOUT_VERSION, MAX_BATCH, MAX_REPLY_BYTES, MAX_REQUEST_BYTES, Options,
    PROTOCOL_VERSION, Refusal, Reply, Request, Status, write_message,
};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::sockopt::PeerCredentials;
use nix::sys::socket::{ControlMessage, MsgFlags, UnixCredentials, getsockopt, sendmsg};
use nix::unistd::geteuid;

use super::answers::Answers;
use super::footprint::Footprint;
use super::watch::Order;
use super::wishes::Quota;
use super::{Daemon, lock, spawn};

/// How long a client may take to greet, to finish a request, or to take more of a reply.
const PATIENCE: Duration = Duration::from_secs(10);
/// One process may have half of the connections, and always this many.
const LEAST_PER_PROCESS: usize = 64;
/// How often a connection that asked for it hears that its request is in hand.
const PULSE: Duration = Duration::from_millis(50);
const HELLO_BYTES: usize = 8;
const KEPT_REPLY_BYTES: usize = 32 << 10;

/// The number of connections of each process. Those in other PID namespaces all count as 0.
#[derive(Default)]
pub(super) struct Clients(Mutex<HashMap<i32, usize>>);

impl Clients {
    /// Processes, and connections.
    pub fn count(&self) -> (usize, usize) {
        let counts = lock(&self.0);
        (counts.len(), counts.values().sum())
    }

    fn admit(&self, process: i32, limit: usize) -> Result<(), String> {
        let mut counts = lock(&self.0);
        let own_limit = (limit / 2).max(LEAST_PER_PROCESS);
        if counts.values().sum::<usize>() >= limit {
            return Err(format!(
                "all {limit} connections are in use: raise --max-clients"
            ));
        }
        if process != 0 && counts.get(&process).is_some_and(|&own| own >= own_limit) {
            return Err(format!(
                "one process may have {own_limit} connections: raise --max-clients"
            ));
        }
        *counts.entry(process).or_default() += 1;
        Ok(())
    }

    fn leave(&self, process: i32) {
        let mut counts = lock(&self.0);
        counts.entry(process).and_modify(|own| *own -= 1);
        counts.retain(|_, own| *own > 0);
    }
}

impl Daemon {
    /// Gives `stream` a thread, or turns it away. It never waits.
    pub(super) fn welcome(&'static self, stream: UnixStream, limit: usize) -> io::Result<()> {
        let peer = getsockopt(&stream, PeerCredentials)?;
        if let Err(why) = self.clients.admit(peer.pid(), limit) {
            let mut message = Vec::new();
            self.refuse(
                &mut message,
                Frame::default(),
                Options::default(),
                &Refusal::new(Status::BUSY, why),
            );
            stream.set_nonblocking(true)?;
            return (&stream).write_all(&message);
        }
        let mut connection = Connection {
            daemon: self,
            stream,
            peer,
            quota: Quota::default(),
            footprint: RefCell::default(),
            outbox: Vec::new(),
            is_greeted: false,
            options: Options::default(),
        };
        spawn("client", move || {
            if let Err(error) = connection.run() {
                log::debug!("dropping a connection of process {}: {error}", peer.pid());
            }
        })
    }

    fn refuse(&self, out: &mut Vec<u8>, frame: Frame, options: Options, refusal: &Refusal) {
        if refusal.status.0 >= Status::BAD_REQUEST.0 {
            self.metrics.refused.add(1);
            log::debug!("refusing a client: {refusal}");
        }
        write_message(out, frame.tag, frame.kind, refusal.status, |out| {
            refusal.encode(options, out)
        });
    }
}

struct Connection {
    daemon: &'static Daemon,
    stream: UnixStream,
    peer: UnixCredentials,
    quota: Quota,
    footprint: RefCell<Footprint>,
    outbox: Vec<u8>,
    is_greeted: bool,
    options: Options,
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.daemon.clients.leave(self.peer.pid());
        self.daemon.name_root(self.stream.as_raw_fd(), None);
    }
}

fn bad_request(why: &str) -> Refusal {
    Refusal::new(Status::BAD_REQUEST, why)
}

fn drop_rounded_dtz(reply: &mut Reply) {
    match reply {
        Reply::Values(values) => values
            .iter_mut()
            .flatten()
            .for_each(|it| it.rounded_dtz = None),
        Reply::Moves(moves) => moves.iter_mut().for_each(|it| it.value.rounded_dtz = None),
        _ => {}
    }
}

impl Connection {
    fn run(&mut self) -> io::Result<()> {
        self.stream.set_write_timeout(Some(PATIENCE))?;
        let mut inbox = Inbox::default();
        while self.receive(&mut inbox)? {
            let (frame, body) = inbox.take().expect("a whole request has arrived");
            let arrived = Instant::now();
            match self.answer(frame, body, arrived) {
                Ok(Some(mut reply)) => {
                    if !self.options.rounded_dtz {
                        drop_rounded_dtz(&mut reply);
                    }
                    self.daemon.metrics.requests.record(arrived.elapsed());
                    self.reply(frame, &reply)?;
                }
                Ok(None) => {}
                Err(Refusal { status, error }) => {
                    let error = advise(error, "");
                    self.refuse(frame, &Refusal { status, error })?;
                    // Nobody reads a reply to WANT, so it would be taken for the next request's.
                    if !self.is_greeted || frame.kind == Kind::WANT {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// Reads until a whole request is in `inbox`. `false` ends the connection.
    fn receive(&mut self, inbox: &mut Inbox) -> io::Result<bool> {
        let mut deadline = None;
        loop {
            if let Some(frame) = inbox.peek() {
                if let Err(refusal) = self.check_header(frame) {
                    return self.refuse(frame, &refusal).map(|()| false);
                }
                if inbox.is_ready() {
                    return Ok(true);
                }
            }
            if !inbox.is_empty() || !self.is_greeted {
                let deadline = *deadline.get_or_insert_with(|| Instant::now() + PATIENCE);
                let left = deadline.saturating_duration_since(Instant::now());
                let left = PollTimeout::try_from(left).unwrap_or(PollTimeout::MAX);
                match poll(
                    &mut [PollFd::new(self.stream.as_fd(), PollFlags::POLLIN)],
                    left,
                ) {
                    Ok(0) => return Err(io::Error::other("it did not finish its request")),
                    Err(nix::Error::EINTR) => continue,
                    polled => polled?,
                };
            }
            match inbox.fill(|buffer| self.stream.read(buffer)) {
                Ok(0) => return Ok(false),
                Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
                _ => {}
            }
        }
    }

    fn check_header(&self, frame: Frame) -> Result<(), Refusal> {
        if !self.is_greeted && (frame.kind, frame.length) != (Kind::HELLO, HELLO_BYTES) {
            return Err(bad_request(
                "this is Endbase's binary protocol, which starts with HELLO",
            ));
        }
        if frame.length > MAX_REQUEST_BYTES {
            let why = format!("a request has at most {MAX_REQUEST_BYTES} bytes");
            return Err(Refusal::new(Status::TOO_LARGE, why));
        }
        Ok(())
    }

    fn answer(
        &mut self,
        frame: Frame,
        body: &[u8],
        arrived: Instant,
    ) -> Result<Option<Reply>, Refusal> {
        if frame.status != Status::OK {
            return Err(bad_request("a request's status is 0"));
        }
        let daemon = self.daemon;
        let snapshot = daemon.library.snapshot.load();
        let last_word = Cell::new(arrived);
        let pulse = || {
            if last_word.get().elapsed() >= PULSE {
                last_word.set(Instant::now());
                self.say_working(frame);
            }
        };
        let has_pulse = self.options.progress && matches!(frame.kind, Kind::PROBE | Kind::MOVES);
        let pulse = has_pulse.then_some(&pulse as &dyn Fn());
        let answers = |wait_ms| {
            Answers::new(daemon, &snapshot, &self.quota, &self.footprint, pulse)
                .may_wait(arrived, wait_ms)
        };
        Ok(Some(match Request::decode(frame.kind, body)? {
            Request::Hello { lowest, highest } => self.greet(lowest, highest)?,
            Request::Probe {
                layers,
                wait_ms,
                positions,
            } => {
                let mut values = answers(wait_ms).values(positions, layers);
                for error in values.iter_mut().filter_map(|value| value.as_mut().err()) {
                    *error = advise(error.clone(), "");
                }
                Reply::Values(values)
            }
            Request::Moves {
                layers,
                wait_ms,
                position,
            } => Reply::Moves(answers(wait_ms).moves(&position.get(0)?, layers)?),
            Request::Endings => Reply::Endings(snapshot.catalog.endings()),
            Request::Statistics(ending) => Reply::Statistics(answers(u32::MAX).statistics(ending)?),
            Request::Status => Reply::Status(daemon.status().to_string()),
            Request::Rescan => {
                drop(snapshot);
                self.command(Order::Rescan, None)?
            }
            Request::Eject(place) => {
                drop(snapshot);
                self.command(
                    Order::Eject {
                        all: place.is_none(),
                    },
                    place,
                )?
            }
            Request::Attach(LAYOUT_VERSION) => Reply::Attached(snapshot.attachment.clone()),
            Request::Attach(layout) => {
                let why = daemon.misfits.note(self.peer.pid(), layout);
                return Err(Refusal::new(Status::UNSUPPORTED_VERSION, why));
            }
            Request::Options(options) => {
                self.options = options;
                Reply::Options(options)
            }
            Request::Root(position) => {
                daemon.name_root(self.stream.as_raw_fd(), Some(position.get(0)?));
                Reply::Done
            }
            Request::Want(usage, keys) => {
                daemon.metrics.count_usage(usage);
                answers(0).want(&keys);
                return Ok(None);
            }
        }))
    }

    fn say_working(&self, frame: Frame) {
        let mut message = Vec::new();
        write_message(&mut message, frame.tag, frame.kind, Status::WORKING, |_| {});
        // After half a message no reply could be read, and after a shutdown none is waited for.
        if (&self.stream).write_all(&message).is_err() {
            let _ = self.stream.shutdown(std::net::Shutdown::Both);
        }
    }

    fn greet(&mut self, lowest: u16, highest: u16) -> Result<Reply, Refusal> {
        if self.is_greeted {
            return Err(bad_request("HELLO comes only once"));
        }
        if !(lowest..=highest).contains(&PROTOCOL_VERSION) {
            let why = format!("this daemon speaks version {PROTOCOL_VERSION} of the protocol");
            return Err(Refusal::new(Status::UNSUPPORTED_VERSION, why));
        }
        self.is_greeted = true;
        Ok(Reply::Hello {
            version: PROTOCOL_VERSION,
            max_request_bytes: MAX_REQUEST_BYTES as u32,
            max_batch: MAX_BATCH as u32,
        })
    }

    /// These orders affect every client, so not every client may give them.
    fn command(&self, order: Order, place: Option<&std::path::Path>) -> Result<Reply, Refusal> {
        if ![0, geteuid().as_raw()].contains(&self.peer.uid()) {
            let why = "only root and the daemon's own user may eject or rescan: try sudo";
            return Err(Refusal::new(Status::DENIED, why));
        }
        let deadline = Instant::now() + self.daemon.config.read_timeout.max(PATIENCE / 2);
        self.daemon.library.command(order, place, deadline)?;
        Ok(Reply::Done)
    }

    fn reply(&mut self, frame: Frame, reply: &Reply) -> io::Result<()> {
        let body = |out: &mut Vec<u8>| reply.encode(self.options, out);
        write_message(&mut self.outbox, frame.tag, frame.kind, Status::OK, body);
        if self.outbox.len() > MAX_REPLY_BYTES {
            self.outbox.clear();
            return self.refuse(
                frame,
                &Refusal::new(Status::TOO_LARGE, "the reply is too long"),
            );
        }
        let mut sent = 0;
        if frame.kind == Kind::ATTACH {
            let (socket, memory) = (self.stream.as_raw_fd(), [self.daemon.memory.as_raw_fd()]);
            let (bytes, rights) = (
                [IoSlice::new(&self.outbox)],
                [ControlMessage::ScmRights(&memory)],
            );
            sent = sendmsg::<()>(socket, &bytes, &rights, MsgFlags::MSG_NOSIGNAL, None)?;
        }
        self.flush(sent)
    }

    fn refuse(&mut self, frame: Frame, refusal: &Refusal) -> io::Result<()> {
        self.daemon
            .refuse(&mut self.outbox, frame, self.options, refusal);
        self.flush(0)
    }

    fn flush(&mut self, sent: usize) -> io::Result<()> {
        self.stream.write_all(&self.outbox[sent..])?;
        self.outbox.clear();
        self.outbox.shrink_to(KEPT_REPLY_BYTES);
        Ok(())
    }
}
