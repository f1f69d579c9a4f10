//! Completing the daemon's answer from folders. A move may lead from either into the other.

use std::collections::BTreeMap;
use std::io;
use std::time::{Duration, Instant};

use endbase_core::{
    EndingInfo, ErrorKind, Layers, Position, RankedMove, Result, Tablebase, Value, Wdl,
};
use endbase_folder::{CheckWait, Folder};

use crate::{Client, deadline_after};

#[derive(Clone, Copy)]
pub(super) struct Joined<'a> {
    pub client: &'a Client,
    pub folder: &'a Folder,
    pub wait: CheckWait,
}

impl Joined<'_> {
    /// Whether the folders may be read after this answer of the daemon. If its drive is slow or
    /// hangs, they may lie on that very drive, and nothing bounds a read of them.
    fn may_add<T>(&self, answer: &Result<T>) -> bool {
        match answer.as_ref().map_err(|it| (it.kind(), it.io_kind())) {
            Err((ErrorKind::NotYet, _)) => false,
            // The client's thread may not have noticed yet that nobody listens.
            Err((ErrorKind::StorageUnavailable, reason)) => {
                reason == Some(io::ErrorKind::ConnectionRefused) || self.client.is_unreachable()
            }
            _ => true,
        }
    }

    /// The daemon's value, which may rest on captures that lead into the folders. Without a
    /// deadline it does not wait, and has WDL alone.
    fn ask_daemon(
        &self,
        position: &Position,
        layers: Layers,
        deadline: Option<Instant>,
    ) -> Result<Value> {
        let of_wdl = |wdl| Value::new(wdl, None, None, 0);
        let answer = match deadline.map(|it| it.saturating_duration_since(Instant::now())) {
            Some(left) => self.client.probe_within(position, layers, left),
            None => self.client.try_probe_wdl(position).map(of_wdl),
        };
        match answer {
            Err(error) if error.kind() == ErrorKind::MissingTable => {
                let ask_folder = |position: &Position, layers| {
                    self.folder.probe_waiting(position, layers, self.wait)
                };
                let cached = self
                    .client
                    .probe_with(position, layers, deadline, &ask_folder);
                cached.unwrap_or(Err(error))
            }
            answer => answer,
        }
    }

    #[cold]
    pub fn wdl(
        &self,
        position: &Position,
        timeout: Option<Duration>,
        answer: Result<Wdl>,
    ) -> Result<Wdl> {
        if !self.may_add(&answer) {
            return answer;
        }
        let deadline = timeout.map(deadline_after);
        let ask = |position: &Position, layers| self.ask_daemon(position, layers, deadline);
        self.folder
            .answer(self.wait, |prober| prober.or_ask(&ask).wdl(position))
    }

    pub fn probe(
        &self,
        position: &Position,
        layers: Layers,
        timeout: Duration,
        answer: Result<Value>,
    ) -> Result<Value> {
        if !self.may_add(&answer) {
            return answer;
        }
        let deadline = Some(deadline_after(timeout));
        let ask = |position: &Position, layers| self.ask_daemon(position, layers, deadline);
        let joined = self.folder.answer(self.wait, |prober| {
            prober.or_ask(&ask).probe(position, layers)
        });
        joined.or_else(|error| answer.map_err(|_| error))
    }

    pub fn moves(
        &self,
        position: &Position,
        layers: Layers,
        timeout: Duration,
        answer: Result<Vec<RankedMove>>,
    ) -> Result<Vec<RankedMove>> {
        if !self.may_add(&answer) {
            return answer;
        }
        let deadline = Some(deadline_after(timeout));
        let ask = |position: &Position, layers| self.ask_daemon(position, layers, deadline);
        let joined = self.folder.answer(self.wait, |prober| {
            prober.or_ask(&ask).moves(position, layers)
        });
        joined.or_else(|error| answer.map_err(|_| error))
    }

    pub fn endings(&self, answer: Result<Vec<EndingInfo>>) -> Result<Vec<EndingInfo>> {
        let mut endings = BTreeMap::<_, EndingInfo>::new();
        for info in answer.into_iter().flatten().chain(self.folder.endings()?) {
            let known = endings.entry(info.ending).or_insert(info);
            if !info.layers.without(known.layers).is_empty() {
                (known.layers, known.bytes) =
                    (known.layers | info.layers, known.bytes + info.bytes);
            }
        }
        Ok(endings.into_values().collect())
    }
}
