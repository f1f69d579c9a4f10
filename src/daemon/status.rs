//! The daemon's state, for `endbase status`.

use serde_json::{Value, json};

use super::Daemon;
use super::metrics::Latencies;
use super::snapshot::Snapshot;

/// A drive full of bad files must not make the reply too long to send.
const MAX_PROBLEMS: usize = 1000;

fn latency(latencies: &Latencies) -> Value {
    let [p50, p99] = [50, 99].map(|percent| latencies.percentile(percent));
    json!({"p50": p50, "p99": p99, "max": latencies.longest()})
}

fn incomplete(snapshot: &Snapshot) -> Vec<Value> {
    let gaps = snapshot.catalog.gaps().into_iter();
    let gaps = gaps.map(|(layer, ending, needs)| {
        let needs: Vec<_> = needs.iter().map(ToString::to_string).collect();
        json!({"ending": ending.to_string(), "layer": layer.name(), "needs": needs})
    });
    gaps.collect()
}

impl Daemon {
    pub(super) fn status(&self) -> Value {
        let (snapshot, metrics) = (self.library.snapshot.load_full(), &self.metrics);
        let (hits, misses) = (metrics.hits.get(), metrics.misses.get());
        let (used_bytes, pinned_bytes, [ahead, guessed]) = {
            let cache = self.cache();
            let unasked = [cache.payoff.ahead, cache.payoff.guessed];
            let unasked = unasked.map(|total| json!({"pages": total.read, "used": total.used}));
            (cache.used_bytes(), cache.pinned_bytes(), unasked)
        };
        let folders = self.folders();
        let (clients, connections) = self.clients.count();
        json!({
            "version": env!("CARGO_PKG_VERSION"),
            "pid": std::process::id(),
            "uptime_seconds": metrics.started.elapsed().as_secs(),
            "ejected": folders.iter().any(|folder| folder["state"] == "ejected"),
            "folders": folders,
            "tables": snapshot.tables.len(),
            "syzygy": self.syzygy_status(&snapshot),
            "endings": snapshot.catalog.entries().len(),
            "max_pieces": snapshot.catalog.max_pieces(),
            "clients": clients,
            "connections": connections,
            "cache": {
                "bytes": self.shared.bytes(),
                "used_bytes": used_bytes,
                "pinned_bytes": pinned_bytes,
                "guide_bytes": snapshot.guide_bytes(),
            },
            "probes": {
                "hits": hits,
                "misses": misses,
                "hit_rate": (hits > 0 || misses > 0)
                    .then(|| hits as f64 / (hits as f64 + misses as f64)),
            },
            "requests": metrics.requests.count(),
            "request_latency_us": latency(&metrics.requests),
            "reads": {
                "count": metrics.reads.count(),
                "bytes": metrics.bytes_read.get(),
                "pending": self.pending_reads(),
                "ahead": ahead,
                "in_reach": guessed,
                "latency_us": latency(&metrics.reads),
            },
            "faults": {
                "corrupt": metrics.corrupt.get(),
                "unavailable": metrics.unavailable.get(),
                "refused": metrics.refused.get(),
            },
            "log_lines_dropped": endbase_logging::dropped_lines(),
            "incomplete": incomplete(&snapshot),
            "problems": self.problems(&snapshot),
        })
    }

    fn folders(&self) -> Vec<Value> {
        let watches = self.library.watches();
        let folders = watches.iter().map(|watch| {
            let health = self.health(watch);
            let contents = watch.contents();
            json!({
                "path": watch.root.to_string_lossy(),
                "state": health.state(),
                "reason": health.reason(),
                "advice": health.advice(),
                "tables": contents.files.iter().filter(|it| it.table.is_ok()).count(),
                "gone": contents.gone.len(),
            })
        });
        folders.collect()
    }

    fn problems(&self, snapshot: &Snapshot) -> Vec<Value> {
        let pathless = [self.misfits.problems(), self.pins.problems()].concat();
        let pathless = pathless
            .into_iter()
            .map(|message| json!({"path": null, "message": message}));
        let of_files = (snapshot.problems.iter())
            .map(|it| json!({"path": it.path.to_string_lossy(), "message": it.message}));
        let of_reads = snapshot.tables.values().filter_map(|table| {
            let message = format!("a read has failed: {}", table.first_fault()?);
            Some(json!({"path": table.path.to_string_lossy(), "message": message}))
        });
        let of_folders = self.library.watches().into_iter().filter_map(|watch| {
            let health = Some(self.health(&watch)).filter(|it| it.reason().is_some())?;
            Some(json!({"path": watch.root.to_string_lossy(), "message": health.advice()}))
        });
        let problems = of_folders.chain(pathless).chain(of_reads).chain(of_files);
        problems.take(MAX_PROBLEMS).collect()
    }
}
