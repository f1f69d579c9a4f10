use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Context;
use endbase_core::{Color, Error, Layers, Position, Result, Value, Wdl};
use endbase_study::input::PositionList;
use endbase_study::notation::{read_history, read_position};
use endbase_study::{Assessment, FiftyMoveRule, History, MoveReport, Study, input};
use serde::Serialize;

use super::tables::{AnswerSource, Answers};
use super::terminal::{self, InputFile, RuleFlag, Style};

/// The most lines that are answered together, when they are all waiting already.
const BATCH: usize = 256;

/// Say who wins a position, how fast, and by which moves
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  endbase probe "K3r3/8/5k2/Q7/8/8/8/8 w"
  endbase probe https://lichess.org/analysis/K3r3/8/5k2/Q7/8/8/8/8_w_-_-_0_1
  endbase probe --json positions.csv"#)]
pub struct Args {
    #[command(flatten)]
    source: AnswerSource,
    #[command(flatten)]
    rule: RuleFlag,
    /// Write one JSON object for each position
    #[arg(long)]
    json: bool,
    /// Add the legal moves to the JSON, best first
    #[arg(long, requires = "json")]
    moves: bool,
    /// The layers to read. WDL alone is much faster than a distance
    #[arg(long, default_value = "wdl,dtz,dtm")]
    layers: Layers,
    /// A position or a link to one, files that list positions, or - for standard input
    #[arg(required = true, value_name = "FEN|FILE")]
    fen: Vec<OsString>,
}

/// Whether `word` is meant for a file, even one that is not there.
fn names_file(word: &OsString) -> bool {
    let (path, text) = (Path::new(word), word.to_string_lossy());
    let has_extension = path.extension().is_some_and(|end| {
        let end = end.as_encoded_bytes();
        (2..=4).contains(&end.len()) && end.iter().all(u8::is_ascii_alphabetic)
    });
    let is_like_position =
        text.contains("://") || text.matches('/').count() == 7 && text.contains(' ');
    word == "-"
        || path.exists()
        || (has_extension && !is_like_position && read_position(&text).is_err())
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    // A program that reads JSON learns of absent tables as it does of any other failure.
    let tables = match args.source.open() {
        Err(error) if !args.json => return Err(error.into()),
        tables => tables,
    };
    let mut answerer = Answerer {
        args: &args,
        answers: tables.as_ref(),
        hints: HashSet::new(),
        out: BufWriter::new(io::stdout().lock()),
        has_failed: false,
    };
    let has_failed = if args.fen.iter().all(names_file) {
        for path in &args.fen {
            answerer.answer_file(&InputFile::open(path.as_ref())?)?;
        }
        tables.is_err() || (answerer.has_failed && !args.json)
    } else {
        let text = args.fen.join(" ".as_ref()).to_string_lossy().into_owned();
        let position = read_position(&text);
        answerer.answer(vec![Prompt {
            place: None,
            text,
            position,
        }])?;
        answerer.has_failed
    };
    Ok(ExitCode::from(u8::from(has_failed)))
}

struct Prompt<'a> {
    /// The file's name and the line.
    place: Option<(&'a str, u64)>,
    text: String,
    position: Result<Position>,
}

struct Answerer<'a> {
    args: &'a Args,
    answers: Result<&'a Answers<'a>, &'a Error>,
    /// Those that have been given.
    hints: HashSet<String>,
    out: BufWriter<io::StdoutLock<'static>>,
    has_failed: bool,
}

impl<'a> Answerer<'a> {
    fn study(&self) -> Result<Study<'a>> {
        let study = Study::new(self.answers.map_err(Error::clone)?.tables());
        Ok(study.with_rule(self.args.rule.get()).hurried())
    }

    /// Never waits for input with an answer unwritten, so a program can converse with it.
    fn answer_file(&mut self, InputFile { name, file }: &InputFile) -> anyhow::Result<()> {
        let mut list = PositionList::new(input::text(file).context(name.clone())?);
        let (mut batch, mut is_empty) = (Vec::new(), true);
        while let Some(entry) = list.next() {
            let entry = entry.with_context(|| name.clone())?;
            is_empty = false;
            batch.push(Prompt {
                place: Some((name, entry.line)),
                text: entry.text,
                position: entry.position,
            });
            if batch.len() == BATCH || !list.is_ready() {
                self.answer(std::mem::take(&mut batch))?;
            }
        }
        if is_empty {
            terminal::warn(format_args!("{name} has no positions"));
        }
        Ok(self.answer(batch)?)
    }

    fn answer(&mut self, questions: Vec<Prompt>) -> io::Result<()> {
        let legal = questions.iter().flat_map(|question| &question.position);
        let positions: Vec<Position> = legal.copied().collect();
        let mut values = match self.study() {
            Ok(study) => study.probe_batch(&positions, self.args.layers),
            Err(error) => vec![Err(error); positions.len()],
        }
        .into_iter();
        for question in &questions {
            let found = question.position.clone().and_then(|position| {
                let value = values.next().expect("a batch answers each position")?;
                Ok((position, value))
            });
            let written = match found {
                Ok((position, value)) => self.write(&question.text, &position, value)?,
                Err(error) => Err(error),
            };
            if let Err(error) = written {
                let error = match (self.answers, &question.position) {
                    (Ok(answers), Ok(at)) => answers.with_cure(error, at, self.args.layers),
                    _ => error,
                };
                self.report(question, error)?;
            }
        }
        self.out.flush()
    }

    /// The inner error is that of the tables.
    fn write(&mut self, text: &str, position: &Position, value: Value) -> io::Result<Result<()>> {
        let study = match self.study() {
            Ok(study) => study,
            Err(error) => return Ok(Err(error)),
        };
        let Self { args, out, .. } = self;
        if args.json {
            let moves = args
                .moves
                .then(|| table_moves(study, position, args.layers));
            return match moves.transpose() {
                Ok(moves) => write_json(text, &Ok(Answer { value, moves }), out).map(Ok),
                Err(error) => Ok(Err(error)),
            };
        }
        // A position that is given with its moves has their repetitions.
        let game = (read_history(text).ok()).filter(|game| game.current() == position);
        let game = game.unwrap_or_else(|| History::new(*position));
        let assessment = match write_text(study, &game, args.layers, out)? {
            Ok(assessment) => assessment,
            Err(error) => return Ok(Err(error)),
        };
        let hint = (self.answers.ok()).and_then(|it| it.mate_hint(&assessment, args.layers));
        match hint.filter(|hint| self.hints.insert(hint.clone())) {
            Some(hint) => writeln!(out, "{hint}\n").map(Ok),
            None => Ok(Ok(())),
        }
    }

    fn report(&mut self, question: &Prompt, error: Error) -> io::Result<()> {
        self.has_failed = true;
        if self.args.json {
            return write_json::<Answer>(&question.text, &Err(error), &mut self.out);
        }
        self.out.flush()?;
        let text = format!("{:?}", question.text);
        match question.place {
            Some((name, line)) => {
                terminal::warn(format_args!("{name}, line {line}: {text:.100}: {error}"))
            }
            None => terminal::warn(error),
        }
        Ok(())
    }
}

#[derive(Serialize)]
struct Answer {
    #[serde(flatten)]
    value: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    moves: Option<Vec<MoveReport>>,
}

/// A line with the position as it was given, and the fields of the reply or of the error.
pub fn write_json<T: Serialize>(
    fen: &str,
    reply: &Result<T>,
    out: &mut impl Write,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Object<'a, T> {
        fen: &'a str,
        #[serde(flatten)]
        reply: Option<&'a T>,
        #[serde(flatten)]
        error: Option<&'a Error>,
    }
    let (error, reply) = (reply.as_ref().err(), reply.as_ref().ok());
    serde_json::to_writer(&mut *out, &Object { fen, reply, error })?;
    writeln!(out)
}

/// The moves with the tables' own values, which is what JSON has.
pub fn table_moves(study: Study, position: &Position, layers: Layers) -> Result<Vec<MoveReport>> {
    let moves = study.moves(position, layers)?;
    Ok(moves.iter().map(|m| MoveReport::new(position, m)).collect())
}

/// The board, the verdict and the ranked moves. The inner error is that of the tables.
pub fn write_text(
    study: Study,
    game: &History,
    layers: Layers,
    out: &mut impl Write,
) -> io::Result<Result<Assessment>> {
    let assessment = match study.assess(game, layers) {
        Ok(assessment) => assessment,
        Err(error) => return Ok(Err(error)),
    };
    describe(&assessment, study.rule(), out)?;
    match study.move_reports(game, layers) {
        Ok(moves) => list_moves(&moves, out).map(|()| Ok(assessment)),
        Err(error) => Ok(Err(error.at("the moves cannot be ranked"))),
    }
}

fn describe(assessment: &Assessment, rule: FiftyMoveRule, out: &mut impl Write) -> io::Result<()> {
    let (position, value) = (&assessment.position, &assessment.value);
    let style = Style::of_stdout();
    let board = terminal::board(style, position, Color::White, None);
    writeln!(out, "{board}\n\n{position}")?;
    let verdict = style.bold(assessment.words());
    writeln!(out, "{:?} to move. {verdict}.", position.turn())?;
    if let Some(dtz) = value.dtz_ignoring_rounding().filter(|&dtz| dtz != 0) {
        let plies = terminal::counted(dtz.unsigned_abs().into(), "ply");
        let meaning = match (value.wdl, rule) {
            (Wdl::Win | Wdl::Loss, _) => {
                format!("a capture, pawn move or mate can be forced in {plies}")
            }
            (_, FiftyMoveRule::Applies) => "the win takes more than the rule allows".to_owned(),
            (_, FiftyMoveRule::Ignored) => "the fifty-move rule would draw it".to_owned(),
        };
        writeln!(out, "DTZ {dtz}: {meaning}.")?;
    }
    if value.rounded_dtz.is_some() {
        writeln!(
            out,
            "The table rounds this distance, so it may be one ply short."
        )?;
    }
    writeln!(out)
}

/// A row for each move: its SAN, what follows from it, and its DTZ.
pub fn list_moves(moves: &[MoveReport], out: &mut impl Write) -> io::Result<()> {
    let style = Style::of_stdout();
    let width = moves.iter().map(|m| m.words().len()).max().unwrap_or(0);
    for report in moves {
        let value = report.value;
        let dtz = match (value.dtz, value.rounded_dtz) {
            (Some(dtz), _) if dtz != 0 => format!("DTZ {dtz}"),
            (_, Some(dtz)) => format!("DTZ {} or {}", dtz.shortest(), dtz.longest()),
            _ => String::new(),
        };
        let row = format!("{:8}{:width$}  {dtz}", report.san, report.words());
        let category = value.category.unwrap_or(value.wdl);
        writeln!(out, "  {}", style.outcome(category, row.trim_end()))?;
    }
    match moves {
        [] => Ok(()),
        _ => writeln!(out),
    }
}
