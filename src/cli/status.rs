//! `endbase status`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use endbase_client::Client;
use endbase_logging::printable;
use indicatif::HumanDuration;
use serde_json::Value;

use super::terminal::{bytes, count, counted, list};

/// The most lines of one kind for people. JSON has them all.
const MAX_LINES: usize = 20;
const MAX_NEEDS: usize = 6;

/// Show what the daemon serves, how it is doing, and what is wrong
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  endbase status\n  endbase status --json | jq .probes.hit_rate"
)]
pub struct Args {
    #[command(flatten)]
    daemon: Socket,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

// The flag of the commands that only a daemon can answer.
#[derive(clap::Args)]
pub struct Socket {
    /// The daemon's socket [default: $ENDBASE_SOCKET, else your own daemon's, else the system's]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
}

impl Socket {
    pub fn client(self) -> Client {
        self.socket.map_or_else(Client::new, Client::at)
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let client = args.daemon.client();
    let json = client.status()?;
    let mut out = io::stdout().lock();
    if args.json {
        writeln!(out, "{json}")?;
        return Ok(ExitCode::SUCCESS);
    }
    writeln!(out, "{:<11} {}", "Socket", client.socket().display())?;
    for (label, line) in describe(&serde_json::from_str(&json)?) {
        writeln!(out, "{label:<11} {}", printable(&line))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn latency(micros: &Value) -> String {
    let [median, high, longest] =
        ["p50", "p99", "max"].map(|key| Duration::from_micros(number(&micros[key])));
    format!("median {median:?}, 99% within {high:?}, longest {longest:?}").replace('µ', "u")
}

fn describe(status: &Value) -> Vec<(&'static str, String)> {
    let at = |path: &str| status.pointer(path).map_or(0, number);
    let timed = |what: String, times: u64, micros: &Value| match times {
        0 => what,
        _ => format!("{what}; {}", latency(micros)),
    };
    let (version, uptime) = (
        text(&status["version"]),
        Duration::from_secs(at("/uptime_seconds")),
    );
    let daemon = format!(
        "version {version}, process {}, up {}",
        at("/pid"),
        HumanDuration(uptime)
    );
    let (endings, files) = (
        counted(at("/endings"), "ending"),
        counted(at("/tables"), "file"),
    );
    let tables = match at("/max_pieces") {
        0 => format!("{endings} in {files}"),
        pieces => format!("{endings} in {files}, up to {pieces} pieces"),
    };
    let tables = match (at("/syzygy/files"), at("/syzygy/unsealed")) {
        (0, _) => tables,
        (files, 0) => format!("{tables}; {files} are Syzygy's, all sealed"),
        (files, unsealed) => {
            let fate = match (
                text(&status["syzygy"]["seals"]),
                at("/syzygy/bytes_to_check"),
            ) {
                ("off", _) => " and read unchecked, since `seals` is off".to_owned(),
                (_, 0) => String::new(),
                ("memory", _) => {
                    ", each checked when it is wanted: seals cannot be written".to_owned()
                }
                (_, left) => format!(", with {} left to check", bytes(left)),
            };
            format!("{tables}; {files} are Syzygy's, {unsealed} unsealed{fate}")
        }
    };
    let clients = format!(
        "{}, on {}",
        at("/clients"),
        counted(at("/connections"), "connection")
    );
    let [size, used, pinned] =
        ["bytes", "used_bytes", "pinned_bytes"].map(|key| bytes(number(&status["cache"][key])));
    let (hits, misses) = (count(at("/probes/hits")), count(at("/probes/misses")));
    let probes = match status["probes"]["hit_rate"].as_f64() {
        Some(rate) => format!(
            "hit rate {:.2}%: {hits} from the cache, {misses} not",
            100.0 * rate
        ),
        None => "none yet".to_owned(),
    };
    let (requests, reads) = (at("/requests"), at("/reads/count"));
    let (read, pending) = (bytes(at("/reads/bytes")), at("/reads/pending"));
    let read = format!("{} ({read}), {pending} pending", count(reads));
    let [corrupt, unavailable, refused] =
        ["corrupt", "unavailable", "refused"].map(|key| count(number(&status["faults"][key])));
    let faults = format!("{corrupt} corrupt, {unavailable} unavailable, {refused} refused");
    let mut lines = vec![
        ("Daemon", daemon),
        ("Tables", tables),
        ("Clients", clients),
        ("Cache", format!("{used} of {size} in use, {pinned} pinned")),
        ("Probes", probes),
        (
            "Requests",
            timed(count(requests), requests, &status["request_latency_us"]),
        ),
        ("Reads", timed(read, reads, &status["reads"]["latency_us"])),
        ("Faults", faults),
    ];
    if let dropped @ 1.. = at("/log_lines_dropped") {
        lines.push((
            "Log",
            format!(
                "{} dropped: nobody reads standard error",
                counted(dropped, "line")
            ),
        ));
    }
    let mut add_each = |label, all: &Value, describe: fn(&Value) -> String| {
        let all = items(all);
        lines.extend(all.iter().take(MAX_LINES).map(|it| (label, describe(it))));
        if all.len() > MAX_LINES {
            lines.push((label, format!("{} more: see --json", all.len() - MAX_LINES)));
        }
    };
    add_each("Folder", &status["folders"], folder);
    add_each("Checking", &status["syzygy"]["checking"], check);
    add_each("Incomplete", &status["incomplete"], gap);
    add_each("Problem", &status["problems"], problem);
    lines
}

fn folder(folder: &Value) -> String {
    let (path, state) = (text(&folder["path"]), text(&folder["state"]));
    let tables = counted(number(&folder["tables"]), "table");
    let line = match number(&folder["gone"]) {
        0 => format!("{path}: {state}, {tables}"),
        gone => format!(
            "{path}: {state}, {tables}, {} unavailable",
            counted(gone, "ending")
        ),
    };
    // A folder with a reason is among the problems too.
    match (folder["advice"].as_str(), text(&folder["state"])) {
        (Some(advice), "hanging" | "ejected") => format!("{line}; {advice}"),
        _ => line,
    }
}

fn check(file: &Value) -> String {
    let [done, all] = ["done_bytes", "bytes"].map(|key| bytes(number(&file[key])));
    format!("{}: {done} of {all}", text(&file["path"]))
}

fn gap(gap: &Value) -> String {
    let needs = items(&gap["needs"]);
    let mut names: Vec<_> = needs
        .iter()
        .take(MAX_NEEDS)
        .map(|it| text(it).to_owned())
        .collect();
    names.extend((needs.len() > MAX_NEEDS).then(|| format!("{} more", needs.len() - MAX_NEEDS)));
    let (ending, layer) = (text(&gap["ending"]), text(&gap["layer"]).to_uppercase());
    format!("{ending} needs the {layer} of {}", list(names))
}

fn problem(problem: &Value) -> String {
    match (problem["path"].as_str(), text(&problem["message"])) {
        (Some(path), message) => format!("{path}: {message}"),
        (None, message) => message.to_owned(),
    }
}
