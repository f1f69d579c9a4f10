use std::cmp::Reverse;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use endbase_core::{Layers, Material};
use endbase_study::annotate::{Annotator, Options, Problem, Tally};
use endbase_study::notation::Letters;
use endbase_study::{Study, input};

use super::tables::{AnswerSource, Answers};
use super::terminal::{self, InputFile, OutputFile, RuleFlag, counted, list};

const MAX_NAMED_ENDINGS: usize = 8;

/// Mark the moves in PGN that changed the result or lost time
///
/// Every move in a position that the tables cover is judged, in variations too. A mistake gains a
/// glyph and a comment, and all else is kept byte for byte. A game that cannot be followed is
/// reported and copied through.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  endbase annotate games.pgn --output annotated.pgn
  endbase annotate --only-results --better-line --summary games.pgn.gz
  endbase annotate --study --letters de studien.pgn")]
pub struct Args {
    #[command(flatten)]
    source: AnswerSource,
    #[command(flatten)]
    rule: RuleFlag,
    /// Write to this file, not to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The language of the pieces' letters, such as de, or the five letters, such as KDTLS
    #[arg(long, value_name = "LANGUAGE", default_value = "en")]
    letters: Letters,
    /// Mark only the moves that change the result
    #[arg(long)]
    only_results: bool,
    /// Add best play as a variation after each marked move
    #[arg(long)]
    better_line: bool,
    /// End each game with a count of each side's mistakes
    #[arg(long)]
    summary: bool,
    /// Report the cooks and duals of endgame studies. Implies --no-fifty-move-rule and
    /// --only-results. It fails if a study cannot be checked
    #[arg(long)]
    study: bool,
    /// The games, plain or packed with gzip or zstd, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let answers = args.source.open()?;
    let InputFile { name, file } = InputFile::open(&args.file)?;
    let text = input::text(&file).context(name.clone())?;
    let create = |path| OutputFile::create(path, &file);
    let mut output = args.output.as_deref().map(create).transpose()?;
    let out: Box<dyn Write> = match &mut output {
        Some(output) => Box::new(output),
        None => Box::new(io::stdout().lock()),
    };
    let mut options = Options::default();
    options.letters = args.letters;
    options.only_results = args.only_results;
    options.better_line = args.better_line;
    options.summary = args.summary;
    options.study = args.study;
    let study = Study::new(answers.tables()).with_rule(args.rule.get());
    let mut annotator = Annotator::new(study, options);
    let copied = annotator.copy(text, BufWriter::new(out), |problem| report(&name, problem));
    copied.with_context(|| format!("cannot annotate {name}"))?;
    output.map(OutputFile::finish).transpose()?;
    let tally = annotator.tally();
    sum_up(tally, &args, &answers);
    let has_failed = !tally.faults.is_empty() || tally.unchecked > 0;
    Ok(ExitCode::from(u8::from(has_failed)))
}

fn report(name: &str, problem: &Problem) {
    let mut message = format!("{name}, line {}: {problem}", problem.line);
    if problem.is_in_variation {
        message += ", so the rest of that variation is not judged";
    }
    if let Some(code) = problem.language {
        message +=
            &format!(". If the game is in another language, name it, as in --letters {code}");
    }
    terminal::warn(message);
}

/// Names the unjudged position with the most pieces that can be solved.
fn suggest_solving(tally: &Tally, answers: &Answers) {
    let mut positions = Vec::from_iter(tally.unjudged.values());
    positions.sort_by_key(|position| Reverse(position.piece_count()));
    let mut tried = positions.into_iter().take(MAX_NAMED_ENDINGS);
    if let Some(command) = tried.find_map(|it| answers.solve_command(it, Layers::ALL)?.ok()) {
        terminal::warn(format_args!(
            "some moves were not judged. For those from this position on, run {command}"
        ));
    }
}

fn sum_up(tally: &Tally, args: &Args, answers: &Answers) {
    tally.faults.iter().for_each(terminal::warn);
    if !tally.missing.is_empty() {
        let mut named: Vec<Material> = tally.missing.iter().copied().collect();
        named.sort_by_key(|ending| ending.piece_count());
        named.truncate(MAX_NAMED_ENDINGS);
        let more = (tally.missing.len() - named.len()) as u64;
        let others = (more > 0).then(|| counted(more, "other ending"));
        let names = list(named.iter().map(Material::to_string).chain(others));
        let cure = args.source.source.cure(&named);
        terminal::warn(format_args!(
            "tables are missing to judge the moves in {names}{cure}"
        ));
    }
    suggest_solving(tally, answers);
    if tally.bad_games > 0 {
        let games = counted(tally.bad_games, "bad game");
        terminal::warn(format_args!("copied {games} unchanged"));
    }
    if args.study {
        let unchecked = match tally.unchecked {
            0 => String::new(),
            1 => ", and 1 study is unchecked".to_owned(),
            studies => format!(", and {studies} studies are unchecked"),
        };
        terminal::warn(format_args!(
            "found {}, {}, {} and {}{unchecked}",
            counted(tally.cooks, "cook"),
            counted(tally.duals, "dual"),
            counted(tally.time_wasters, "time-wasting move"),
            counted(tally.unsound, "wrong result"),
        ));
    }
    let judged = counted(tally.judged, "move");
    terminal::warn(format_args!(
        "judged {judged}: {}",
        tally.mistakes_in_words()
    ));
}
