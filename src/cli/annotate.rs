mod games;
mod lexer;
mod replay;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use endbase::{ErrorKind, Material, Tablebase};

use super::tables::Source;
use super::terminal::{self, counted, list};
use games::{GameText, Games};
use replay::{BadGame, SIGNATURE, TableMove};

/// Mark the moves in PGN that changed the result or lost time
///
/// Every move in a position that the tables cover is judged, in variations too. A mistake gains a
/// glyph and a comment, and all else is kept byte for byte. A game that cannot be followed is
/// reported and copied through.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  endbase annotate games.pgn --output annotated.pgn")]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// Write to this file, not to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The games, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let tables = args.source.open()?;
    let (name, input) = match args.file == Path::new("-") {
        true => (
            "standard input".to_owned(),
            io::stdin().as_fd().try_clone_to_owned().map(File::from),
        ),
        false => (args.file.display().to_string(), File::open(&args.file)),
    };
    let input = input.context(name.clone())?;
    let read = input.metadata()?;
    ensure!(!read.is_dir(), "{name} is a folder: name a PGN file");
    let out: Box<dyn Write> = match &args.output {
        Some(path) => {
            let is_input =
                |written: fs::Metadata| (written.dev(), written.ino()) == (read.dev(), read.ino());
            let shown = path.display();
            ensure!(
                !fs::metadata(path).is_ok_and(is_input),
                "{shown} is the input: write to another file"
            );
            Box::new(File::create(path).context(shown.to_string())?)
        }
        None => Box::new(io::stdout().lock()),
    };
    let mut annotator = Annotator {
        tables: &*tables,
        name: &name,
        tally: Tally::default(),
    };
    annotator.copy(input, &mut BufWriter::new(out))?;
    annotator.tally.report();
    Ok(ExitCode::from(u8::from(!annotator.tally.faults.is_empty())))
}

#[derive(Default)]
struct Tally {
    judged: u64,
    changed_result: u64,
    lost_time: u64,
    bad_games: u64,
    missing: BTreeSet<Material>,
    faults: BTreeSet<String>,
}

impl Tally {
    fn report(&self) {
        self.faults.iter().for_each(terminal::warn);
        if !self.missing.is_empty() {
            let mut names: Vec<String> = self
                .missing
                .iter()
                .take(8)
                .map(Material::to_string)
                .collect();
            let more = (self.missing.len() - names.len()) as u64;
            names.extend((more > 0).then(|| counted(more, "other ending")));
            terminal::warn(format_args!(
                "tables are missing to judge the moves in {}",
                list(names)
            ));
        }
        if self.bad_games > 0 {
            terminal::warn(format_args!(
                "copied {} unchanged",
                counted(self.bad_games, "bad game")
            ));
        }
        terminal::warn(format_args!(
            "judged {}: {} changed the result and {} lost time",
            counted(self.judged, "move"),
            self.changed_result,
            self.lost_time
        ));
    }
}

struct Annotator<'a> {
    tables: &'a dyn Tablebase,
    name: &'a str,
    tally: Tally,
}

impl Annotator<'_> {
    fn copy(&mut self, input: impl Read, out: &mut impl Write) -> anyhow::Result<()> {
        let mut games = Games::new(input);
        while let Some(game) = games.read().with_context(|| self.name.to_owned())? {
            let moves = replay::table_moves(&game.bytes).unwrap_or_else(|bad| {
                self.report_bad(&game, &bad);
                Vec::new()
            });
            let has_crlf = game.bytes.windows(2).any(|pair| pair == b"\r\n");
            let mut copied = 0;
            for table_move in &moves {
                if let Some(note) = self.note(table_move, if has_crlf { "\r\n" } else { "\n" }) {
                    out.write_all(&game.bytes[copied..table_move.end])?;
                    out.write_all(note.as_bytes())?;
                    copied = table_move.end;
                }
            }
            out.write_all(&game.bytes[copied..])?;
            out.flush()?;
        }
        Ok(())
    }

    fn report_bad(&mut self, game: &GameText, BadGame { offset, error }: &BadGame) {
        let breaks = game.bytes[..*offset].iter().filter(|&&byte| byte == b'\n');
        let line = game.first_line + breaks.count() as u64;
        terminal::warn(format_args!("{}, line {line}: {error:#}", self.name));
        self.tally.bad_games += 1;
    }

    /// The text to insert. The comment starts a line, to keep within PGN's 255 characters.
    fn note(&mut self, played: &TableMove, line_end: &str) -> Option<String> {
        let tally = &mut self.tally;
        let mistake =
            match endbase::study::Study::new(self.tables).judge(&played.position, played.mv) {
                Ok(mistake) => mistake,
                Err(error) => {
                    match error.kind() {
                        ErrorKind::TooManyPieces => false,
                        ErrorKind::MissingTable => {
                            tally.missing.insert(played.position.material().ending())
                        }
                        _ => tally.faults.insert(error.to_string()),
                    };
                    return None;
                }
            };
        tally.judged += 1;
        let mistake = mistake?;
        match mistake.changes_result() {
            true => tally.changed_result += 1,
            false => tally.lost_time += 1,
        }
        let glyph = match played.is_assessed {
            true => String::new(),
            false => format!(" {}", mistake.nag()),
        };
        Some(format!("{glyph}{line_end}{{{SIGNATURE} {mistake}}}"))
    }
}
