//! Clients whose library reads another layout of the shared cache, and so get no table hits from it.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use endbase_client::wire::LAYOUT_VERSION;

use super::lock;

/// A client that is refused asks again every few seconds, for as long as it runs.
const MEMORY: Duration = Duration::from_secs(60);
const MOST_PROCESSES: usize = 256;

/// For each process, when it last asked, and what the operator is told.
#[derive(Default)]
pub(super) struct Misfits(Mutex<HashMap<i32, (Instant, String)>>);

fn describe(process: i32, layout: u32) -> String {
    let who = match std::fs::read_to_string(format!("/proc/{process}/comm")) {
        Ok(name) => format!("{} (process {process})", name.trim_end()),
        // One in another PID namespace has no number here.
        Err(_) if process == 0 => "a process in another container".to_owned(),
        Err(_) => format!("process {process}"),
    };
    let cure = match layout < LAYOUT_VERSION {
        true => "link it again with this release's library, and restart it",
        false => "upgrade the daemon, and restart it",
    };
    format!(
        "{who} has a library for layout {layout} of the shared cache, and this daemon has layout \
         {LAYOUT_VERSION}, so its search gets few table hits or none: {cure}"
    )
}

impl Misfits {
    /// Records that `process` has asked for `layout`, logs that once, and gives the words for it.
    pub fn note(&self, process: i32, layout: u32) -> String {
        let message = describe(process, layout);
        let mut known = lock(&self.0);
        known.retain(|_, (asked, _)| asked.elapsed() < MEMORY);
        let has_room = known.len() < MOST_PROCESSES || known.contains_key(&process);
        if has_room && (known.insert(process, (Instant::now(), message.clone()))).is_none() {
            log::warn!("{message}");
        }
        message
    }

    pub fn problems(&self) -> Vec<String> {
        let known = lock(&self.0);
        let recent = known.values().filter(|(asked, _)| asked.elapsed() < MEMORY);
        let mut problems = Vec::from_iter(recent.map(|(_, message)| message.clone()));
        problems.sort();
        problems
    }
}
