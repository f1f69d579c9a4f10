//! Marking the mistakes in PGN, and keeping every other byte.
//!
//! ```
//! use endbase::study::Study;
//! use endbase::study::annotate::{Annotator, Options};
//!
//! # std::env::set_current_dir("../..").unwrap();
//! let tables = endbase::Folder::open("format-tests/files/default")?;
//! let pgn = "[FEN \"6k1/8/8/8/8/8/1Q6/K7 w - - 0 1\"]\n\n1. Qg7+ Kxg7 *\n";
//! let mut annotator = Annotator::new(Study::new(&tables), Options::default());
//! let mut annotated = Vec::new();
//! annotator.copy(pgn.as_bytes(), &mut annotated, |problem| panic!("{problem}"))?;
//! assert!(String::from_utf8(annotated)?.contains("Qg7+ $4\n{Endbase: turns a win into a draw."));
//! assert_eq!(annotator.tally().judged, 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod composition;
mod notes;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Write};

use composition::Composition;
use endbase_core::{CLOCK_LIMIT, Error, ErrorKind, Material, Position, Result};

use super::notation::Letters;
pub use super::pgn::Problem;
use super::pgn::{self, GameText, Games, Replayed, SIGNATURE, SUMMARY_SIGNATURE, TableMove};
use super::{FiftyMoveRule, History, Mistake, MistakeKind, Study};

/// How far repetitions are looked for without the fifty-move rule. The longest known stretch of
/// best play with no capture or pawn move is shorter.
const MAX_QUIET_PLIES: usize = 1200;

/// What to mark and what to add.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The letters in which the games name their pieces.
    pub letters: Letters,
    /// Marks only the moves that change the result.
    pub only_results: bool,
    /// Adds best play as a variation after each marked move.
    pub better_line: bool,
    /// Ends each game with a comment that counts each side's mistakes in the main line.
    pub summary: bool,
    /// Takes each game for an endgame study, and reports its cooks and duals. This ignores the
    /// fifty-move rule and lost time.
    pub study: bool,
}

/// What has been found so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// The moves that were compared with the best one.
    pub judged: u64,
    /// Those that were worse, marked or not.
    pub mistakes: BTreeMap<MistakeKind, u64>,
    /// Other first moves that solve a study.
    pub cooks: u64,
    /// Other later moves that do.
    pub duals: u64,
    /// Moves that do too, but only waste time.
    pub time_wasters: u64,
    /// Studies in which best play does not give the stated result.
    pub unsound: u64,
    /// Studies with a move in the main line that could not be judged, and so may have any fault.
    pub unchecked: u64,
    /// Games that were copied unchanged, because they could not be followed.
    pub bad_games: u64,
    /// Variations that could not be followed to their end.
    pub bad_variations: u64,
    /// The endings whose moves could not be judged for want of a table.
    pub missing: BTreeSet<Material>,
    /// For each ending, the first position that could not be judged for want of a table or for
    /// its castling rights.
    pub unjudged: BTreeMap<Material, Position>,
    /// Any other failures of the tables.
    pub faults: BTreeSet<String>,
}

impl Tally {
    const MAX_FAULTS: usize = 100;

    fn count(&mut self, mistake: Option<&Mistake>) {
        self.judged += 1;
        if let Some(mistake) = mistake {
            *self.mistakes.entry(mistake.kind).or_default() += 1;
        }
    }

    /// Such as `1 changed the result and 2 lost time`.
    pub fn mistakes_in_words(&self) -> String {
        notes::mistakes(&self.mistakes)
    }

    fn note_failure(&mut self, played: &TableMove, error: &Error) {
        let ending = played.position.material().ending();
        if error.is_absence() {
            self.unjudged.entry(ending).or_insert(played.position);
        }
        match error.kind() {
            ErrorKind::MissingTable => self.missing.insert(ending),
            _ if error.is_absence() => false,
            _ => self.faults.len() < Self::MAX_FAULTS && self.faults.insert(error.to_string()),
        };
    }
}

/// Copies games, and adds to them what the tables say.
pub struct Annotator<'a> {
    study: Study<'a>,
    options: Options,
    tally: Tally,
}

/// Text to put into a game, and its offset. Its lines end in LF.
type Insertion = (usize, String);

impl<'a> Annotator<'a> {
    /// An annotator that has judged nothing yet.
    pub fn new(mut study: Study<'a>, mut options: Options) -> Self {
        if options.study {
            study = study.with_rule(FiftyMoveRule::Ignored);
            options.only_results = true;
        }
        Self {
            study,
            options,
            tally: Tally::default(),
        }
    }

    /// The counts over all that has been copied.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// Writes each game as soon as it has been read. One that cannot be followed goes to `report`,
    /// and is copied unchanged. A study that cannot be checked goes there too.
    pub fn copy(
        &mut self,
        input: impl Read,
        mut output: impl Write,
        mut report: impl FnMut(&Problem),
    ) -> io::Result<()> {
        let mut games = Games::new(input);
        while let Some(game) = games.read()? {
            let insertions = match pgn::replay(&game, self.options.letters, |_, _| {}) {
                Ok(replayed) => {
                    replayed.bad_variations.iter().for_each(&mut report);
                    self.tally.bad_variations += replayed.bad_variations.len() as u64;
                    let (insertions, failure) = self.insertions(&replayed);
                    if self.options.study
                        && let Some(problem) = composition::unchecked(&replayed, failure)
                    {
                        report(&problem);
                        self.tally.unchecked += 1;
                    }
                    insertions
                }
                Err(problem) => {
                    report(&problem);
                    self.tally.bad_games += 1;
                    self.tally.unchecked += u64::from(self.options.study);
                    Vec::new()
                }
            };
            write(&game, &insertions, &mut output)?;
        }
        Ok(())
    }

    /// Also gives the first failure of the tables in the main line.
    fn insertions(&mut self, game: &Replayed) -> (Vec<Insertion>, Option<Error>) {
        let (mut insertions, mut failure) = (Vec::new(), None);
        let look_back = match self.study.rule() {
            FiftyMoveRule::Applies => CLOCK_LIMIT as usize,
            FiftyMoveRule::Ignored => MAX_QUIET_PLIES,
        };
        let mut composition = self
            .options
            .study
            .then(|| Composition::new(self.study, game));
        let wants_summary = self.options.summary && !game.has_summary;
        let mut sides = [Tally::default(), Tally::default()];
        for played in &game.moves {
            let is_summed = wants_summary && played.is_in_main_line;
            let in_study = composition.as_mut().filter(|_| played.is_in_main_line);
            if played.is_annotated && !is_summed && in_study.is_none() {
                continue;
            }
            let history = game.history(played, look_back);
            let judge = self.study.judge_for(&history).hurried();
            let found = self.study.mistake(judge, played.mv);
            let is_sound =
                matches!(&found, Ok(it) if !it.as_ref().is_some_and(Mistake::changes_result));
            let remark = in_study.map(|it| it.next_remark(played, is_sound, &mut self.tally));
            let noted = found.and_then(|mistake| {
                self.tally.count(mistake.as_ref());
                if is_summed {
                    sides[played.position.turn() as usize].count(mistake.as_ref());
                }
                let remark = remark.transpose()?.flatten();
                self.notes(played, history, mistake, remark, &mut insertions)
            });
            if let Err(error) = noted {
                self.tally.note_failure(played, &error);
                failure = failure.or(played.is_in_main_line.then_some(error));
            }
        }
        if sides.iter().any(|side| side.judged > 0) {
            let summary = notes::comment(SUMMARY_SIGNATURE, &notes::summary(&sides));
            insertions.push((game.movetext_end, summary));
        }
        (insertions, failure)
    }

    fn notes(
        &self,
        played: &TableMove,
        history: History,
        mistake: Option<Mistake>,
        remark: Option<String>,
        insertions: &mut Vec<Insertion>,
    ) -> Result<()> {
        let is_marked = |mistake: &Mistake| {
            !self.options.only_results
                || matches!(
                    mistake.kind,
                    MistakeKind::ChangesResult | MistakeKind::RisksResult
                )
        };
        let mistake = mistake.filter(is_marked);
        let sentences: Vec<String> = mistake
            .iter()
            .map(Mistake::to_string)
            .chain(remark)
            .collect();
        if played.is_annotated || sentences.is_empty() {
            return Ok(());
        }
        let glyph = mistake.as_ref().filter(|_| !played.is_assessed);
        let glyph = glyph.map_or(String::new(), |mistake| format!(" {}", mistake.nag()));
        insertions.push((
            played.end,
            glyph + &notes::comment(SIGNATURE, &sentences.join(" ")),
        ));
        if let Some(mistake) = mistake.filter(|_| self.options.better_line) {
            let letters = self.options.letters;
            let line = notes::better_line(self.study, history, mistake.best_move, letters)?;
            insertions.push((played.notes_end, line));
        }
        Ok(())
    }
}

fn write(game: &GameText, insertions: &[Insertion], output: &mut impl Write) -> io::Result<()> {
    let has_crlf = || game.bytes.windows(2).any(|pair| pair == b"\r\n");
    let line_end = if !insertions.is_empty() && has_crlf() {
        "\r\n"
    } else {
        "\n"
    };
    let mut copied = 0;
    for (offset, text) in insertions {
        output.write_all(&game.bytes[copied..*offset])?;
        output.write_all(text.replace('\n', line_end).as_bytes())?;
        copied = *offset;
    }
    output.write_all(&game.bytes[copied..])?;
    output.flush()
}
