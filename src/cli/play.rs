use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use endbase_core::{CLOCK_LIMIT, Color, Layers, Material, Position, Wdl};
use endbase_study::input::Lines;
use endbase_study::notation::{move_number, read_history, read_move, san};
use endbase_study::{FiftyMoveRule, Game, History, Merit, Study, named_position};

use super::probe::list_moves;
use super::tables::{AnswerSource, Answers};
use super::terminal::{self, RuleFlag, Style};

const HELP: &str = "Type a move, such as Qd5 or a5d5, or one of these:
  hint         the best move
  moves        every legal move, best first
  undo         take back your last move
  board        show the board again, with its FEN
  save [FILE]  add the game to a PGN file (endbase.pgn)
  resign       give up
  quit         leave";

/// Play an ending against perfect defence
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  endbase play browne
  endbase play KRvK
  endbase play --hardest KBNvK
  endbase play --side black "8/3K4/3R4/4k3/8/8/8/6q1 w - - 0 69""#)]
pub struct Args {
    #[command(flatten)]
    source: AnswerSource,
    #[command(flatten)]
    rule: RuleFlag,
    /// Start from the ending's longest win, not from a random one
    #[arg(long)]
    hardest: bool,
    /// Pick the same random position each time
    #[arg(long, conflicts_with = "hardest")]
    seed: Option<u64>,
    /// The side that you play [default: the side to move]
    #[arg(long, ignore_case = true, value_parser = ["white", "black"])]
    side: Option<String>,
    /// A FEN, an ending such as KQvKR, or `browne` or `rematch` for Walter Browne's two games
    /// against the computer Belle
    #[arg(default_value = "browne")]
    start: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let answers = args.source.open()?;
    let study = (Study::new(answers.tables()).with_rule(args.rule.get())).hurried();
    let start = start(study, &args).map_err(|error| match error.downcast() {
        Ok(error) => args.source.source.with_cure(error).into(),
        Err(error) => error,
    })?;
    let position = *start.current();
    play(&args, &answers, study, start).map_err(|error| cured(error, &answers, &position))
}

fn cured(error: anyhow::Error, answers: &Answers, position: &Position) -> anyhow::Error {
    match error.downcast() {
        Ok(error) => answers.with_cure(error, position, Layers::ALL).into(),
        Err(error) => error,
    }
}

fn play(args: &Args, answers: &Answers, study: Study, start: History) -> anyhow::Result<ExitCode> {
    let player = match &args.side {
        Some(side) if side.eq_ignore_ascii_case("white") => Color::White,
        Some(_) => Color::Black,
        None => start.current().turn(),
    };
    let mut session = Session {
        study,
        game: Game::after(study, start, player),
        style: Style::of_stdout(),
        out: io::stdout().lock(),
    };
    session.game.reply()?;
    writeln!(
        session.out,
        "You play {player:?}. Type a move, or hint, undo, save, help or quit."
    )?;
    session.report_since(0)?;
    session.converse(answers)?;
    Ok(ExitCode::SUCCESS)
}

/// The position that `args` ask for: by name, as FEN, or as an ending to pick one from.
fn start(study: Study, args: &Args) -> anyhow::Result<History> {
    let text = args.start.join(" ");
    let given = named_position(&text).map(History::new).map(Ok);
    if let Some(game) = given.or_else(|| text.contains('/').then(|| read_history(&text))) {
        ensure!(
            !args.hardest,
            "--hardest goes with an ending, such as KQvKR"
        );
        return Ok(game?);
    }
    let ending: Material = text
        .parse()
        .context("start from a FEN, an ending, `browne` or `rematch`")?;
    ensure!(
        ending != Material::KINGS,
        "bare kings leave nothing to play for"
    );
    if args.hardest {
        let statistics = study.tables().statistics(ending)?;
        ensure!(
            statistics.dtz.is_some() || statistics.dtm.is_some(),
            "--hardest needs statistics, which Syzygy files do not hold{}",
            args.source.source.cure(&[ending])
        );
        return study.hardest_win(ending)?.map(History::new).with_context(|| {
            format!(
                "no hardest win is known for {ending}: leave out --hardest for a random position"
            )
        });
    }
    let seed = args.seed.unwrap_or_else(|| fastrand::u64(..));
    let position = study.random_win(ending, seed)?.map(History::new);
    position.context("the ending has no position with a move")
}

struct Session<'a> {
    study: Study<'a>,
    game: Game<'a>,
    style: Style,
    out: io::StdoutLock<'static>,
}

impl Session<'_> {
    fn converse(&mut self, answers: &Answers) -> anyhow::Result<()> {
        let mut lines = Lines::new(io::stdin().lock());
        loop {
            match self.game.finish() {
                Some(_) => write!(self.out, "> ")?,
                None => write!(self.out, "{} ", move_number(self.game.position()))?,
            }
            self.out.flush()?;
            let Some(line) = lines.next().transpose()? else {
                return Ok(writeln!(self.out)?);
            };
            let line = String::from_utf8_lossy(&line.bytes);
            let line = line.trim_start_matches('\u{feff}').trim();
            if !io::stdin().is_terminal() {
                writeln!(self.out, "{:.200}", line.escape_debug().to_string())?;
            }
            let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
            let done = match word.to_ascii_lowercase().as_str() {
                "" => Ok(()),
                "quit" | "exit" | "q" => return Ok(()),
                "help" | "?" => Ok(writeln!(self.out, "{HELP}")?),
                "board" | "fen" => self.show_with_fen(),
                "undo" | "u" => self.undo(),
                "save" => self.save(rest.trim()),
                _ if self.game.finish().is_some() => Err(anyhow::anyhow!(
                    "The game is over. You can undo, save or quit"
                )),
                "hint" | "h" => self.hint(),
                "moves" => self.list_moves(),
                "resign" => self.resign(),
                _ => self.play(line),
            };
            // A typing error or a table that fails must not cost the game.
            if let Err(error) = done {
                let error = cured(error, answers, self.game.position());
                writeln!(self.out, "{error:#}.")?;
            }
        }
    }

    fn play(&mut self, text: &str) -> anyhow::Result<()> {
        let mv = match read_move(self.game.position(), text) {
            Ok(mv) => mv,
            Err(why) if self.game.position().is_check() => bail!("{why}. You are in check"),
            Err(why) => bail!("{why}. Type help for the commands"),
        };
        let plies = self.game.plies().len();
        self.game.play(mv)?;
        self.report_since(plies)
    }

    /// Tells of the moves after the first `plies`, and shows where they lead.
    fn report_since(&mut self, plies: usize) -> anyhow::Result<()> {
        for ply in &self.game.plies()[plies..] {
            let before = &ply.before;
            let name = san(before, ply.mv);
            let report = match &ply.mistake {
                _ if before.turn() != self.game.player() => {
                    format!(
                        "Endbase plays {} {}",
                        move_number(before),
                        self.style.bold(name)
                    )
                }
                None if ply.merit == Some(Merit::NoneProvedBetter) => {
                    format!("{name} {}.", Merit::NoneProvedBetter)
                }
                None => self.style.outcome(Wdl::Win, format!("{name} is best.")),
                Some(mistake) => {
                    let tone = if mistake.changes_result() {
                        Wdl::Loss
                    } else {
                        Wdl::BlessedLoss
                    };
                    let cost = self
                        .style
                        .outcome(tone, format!("{name} {}.", mistake.cost));
                    format!("{cost} Best was {}.", mistake.best)
                }
            };
            writeln!(self.out, "{report}")?;
        }
        self.show()
    }

    fn show(&mut self) -> anyhow::Result<()> {
        let (game, position) = (&self.game, self.game.position());
        let last_move = game.plies().last().map(|ply| ply.mv);
        let board = terminal::board(self.style, position, game.player(), last_move);
        writeln!(self.out, "\n{board}\n")?;
        if let Some(finish) = game.finish() {
            let finish = self.style.bold(finish);
            return Ok(writeln!(self.out, "{finish} You can undo, save or quit.")?);
        }
        let (verdict, clock) = (game.assessment()?.words(), position.clock());
        match self.study.rule() {
            FiftyMoveRule::Ignored => writeln!(self.out, "{verdict}.")?,
            FiftyMoveRule::Applies => writeln!(
                self.out,
                "{verdict}. Fifty-move clock: {clock} of {CLOCK_LIMIT} plies."
            )?,
        }
        if game.occurrences() == 2 {
            writeln!(
                self.out,
                "This position has stood twice. A third time is a draw."
            )?;
        }
        Ok(())
    }

    fn show_with_fen(&mut self) -> anyhow::Result<()> {
        self.show()?;
        Ok(writeln!(self.out, "{}", self.game.position())?)
    }

    fn undo(&mut self) -> anyhow::Result<()> {
        ensure!(self.game.undo(), "There is no move to take back");
        self.show()
    }

    fn resign(&mut self) -> anyhow::Result<()> {
        self.game.resign();
        self.show()
    }

    fn hint(&mut self) -> anyhow::Result<()> {
        let best = self.game.hint()?.context("There is no move")?;
        let words = best.words();
        Ok(writeln!(
            self.out,
            "Try {}: {words}.",
            self.style.bold(best.san)
        )?)
    }

    fn list_moves(&mut self) -> anyhow::Result<()> {
        Ok(list_moves(&self.game.moves()?, &mut self.out)?)
    }

    /// Appends, since a PGN file holds many games and the earlier ones must not be lost.
    fn save(&mut self, name: &str) -> anyhow::Result<()> {
        let name = name.trim_matches(['"', '\'']);
        let path = match name.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None if name.is_empty() => PathBuf::from("endbase.pgn"),
            None => PathBuf::from(name),
        };
        terminal::OutputFile::check(&path)?;
        let append = || -> io::Result<bool> {
            let mut file = File::options().append(true).create(true).open(&path)?;
            let has_games = file.metadata()?.len() > 0;
            let gap = if has_games { "\n" } else { "" };
            file.write_all(format!("{gap}{}", self.game.pgn()).as_bytes())?;
            Ok(has_games)
        };
        let path = path.display();
        let added = append().with_context(|| format!("Cannot save to {path}"))?;
        let verb = if added { "Added" } else { "Saved" };
        Ok(writeln!(self.out, "{verb} the game to {path}.")?)
    }
}
