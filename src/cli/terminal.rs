//! Colour, boards and other output for people.

mod board;
mod command;
#[cfg(feature = "generate")]
pub mod cost;
mod cure;
mod file;
mod rule;
mod words;

use std::env;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

pub use board::board;
pub use command::GenerateCommand;
pub use cure::{dtm_hint, with_command};
use endbase_core::Wdl;
pub use file::{InputFile, OutputFile};
use indicatif::{HumanBytes, HumanCount, ProgressBar, ProgressStyle};
pub use rule::RuleFlag;
pub use words::{parse_size, quoted};

/// What standard output can show. A pipe gets plain ASCII.
#[derive(Clone, Copy, Default)]
pub struct Style {
    color: bool,
    unicode: bool,
}

fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.to_string_lossy().to_ascii_lowercase())
}

impl Style {
    pub fn of_stdout() -> Self {
        let capable = io::stdout().is_terminal()
            && variable("TERM").is_none_or(|t| t != "dumb")
            && anstyle_query::windows::enable_ansi_colors().unwrap_or(true);
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
            .into_iter()
            .find_map(variable);
        Self {
            color: capable && variable("NO_COLOR").is_none(),
            unicode: capable && locale.is_some_and(|name| name.replace('-', "").contains("utf8")),
        }
    }

    fn paint(self, code: &str, text: impl Display) -> String {
        match self.color {
            true => format!("\x1b[{code}m{text}\x1b[0m"),
            false => text.to_string(),
        }
    }

    pub fn bold(self, text: impl Display) -> String {
        self.paint("1", text)
    }

    /// Green for a win, red for a loss, and yellow where the fifty-move rule decides.
    pub fn outcome(self, outcome: Wdl, text: impl Display) -> String {
        match outcome {
            Wdl::Win => self.paint("32", text),
            Wdl::Loss => self.paint("31", text),
            Wdl::Draw => text.to_string(),
            Wdl::CursedWin | Wdl::BlessedLoss => self.paint("33", text),
        }
    }

    /// A histogram's bar, `width` columns long.
    pub fn bar(self, width: usize) -> String {
        if self.unicode { "█" } else { "#" }.repeat(width)
    }
}

/// Such as `1.50 MiB`.
pub fn bytes(size: u64) -> String {
    HumanBytes(size).to_string()
}

/// Such as `1,234,567`.
pub fn count(number: u64) -> String {
    HumanCount(number).to_string()
}

/// Such as `1 page` or `1,024 pages`.
pub fn counted(number: u64, noun: &str) -> String {
    match (number, noun) {
        (1, _) => format!("1 {noun}"),
        (_, "ply") => format!("{} plies", count(number)),
        _ => format!("{} {noun}s", count(number)),
    }
}

/// Such as `a, b and c`.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// A [`list`] that counts the items after the tenth, if there are many.
pub fn short_list(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut names = Vec::from_iter(items.into_iter().map(|item| item.to_string()));
    if names.len() > 12 {
        let others = names.split_off(10).len();
        names.push(format!("{others} others"));
    }
    list(names)
}

/// `text` in lines that fit a terminal.
pub fn wrapped(text: &str) -> String {
    let mut lines = vec![String::new()];
    for word in text.split(' ') {
        match lines.last_mut().filter(|line| line.len() + word.len() < 79) {
            Some(line) if line.is_empty() => *line += word,
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}

/// Tells the user of something that does not stop the command.
pub fn warn(message: impl Display) {
    let _ = writeln!(io::stderr(), "endbase: {message}");
}

/// A bar on standard error that shows only in a terminal, and goes when it is dropped.
pub fn progress(label: impl Display, steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} [{bar:30}] {percent}%, {eta} left");
    ProgressBar::new(steps)
        .with_style(style.expect("the template is valid").progress_chars("=> "))
        .with_message(label.to_string())
}

/// Says which layers the tables in `folders` need and lack.
pub fn warn_of_needs(folders: &[impl AsRef<std::path::Path>]) {
    const NAMED: usize = 5;
    let Ok(tables) = endbase_folder::Folder::open_all(folders, 0) else {
        return;
    };
    for gaps in tables.catalog().gaps().chunk_by(|a, b| a.0 == b.0) {
        let needs: std::collections::BTreeSet<_> = gaps.iter().flat_map(|gap| &gap.2).collect();
        let mut names = Vec::from_iter(needs.iter().take(NAMED).map(ToString::to_string));
        names.extend((needs.len() > NAMED).then(|| format!("{} more", needs.len() - NAMED)));
        warn(format_args!(
            "some values need the {} of {}: they are absent unless another folder has it",
            gaps[0].0,
            list(names)
        ));
    }
}
