mod game;
pub mod history;
mod start;
pub mod strategy;

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use endbase::{CLOCK_LIMIT, Color, Layers, Wdl};

use super::notation::{move_number, outcome, read_move, san, verdict};
use super::probe::list_moves;
use super::tables::Source;
use super::terminal::{self, Lines, Style};
use game::{Game, Ply};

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
#[command(after_help = "Examples:
  endbase play browne
  endbase play KRvK
  endbase play --hardest KBNvK
  endbase play --side black '8/3K4/3R4/4k3/8/8/8/6q1 w - - 0 69'")]
pub struct Args {
    #[command(flatten)]
    source: Source,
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
    let tables = args.source.open()?;
    let mut random = args
        .seed
        .map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed);
    let start = start::position(&*tables, &args.start.join(" "), args.hardest, &mut random)?;
    let value = tables.probe(&start, Layers::ALL)?;
    ensure!(
        value.wdl == Wdl::Draw || value.dtz.or(value.dtm).is_some(),
        "perfect play needs DTZ or DTM: make them with `endbase generate {} --dir DIR`",
        start.material().ending()
    );
    let player = match args.side {
        Some(side) if side.eq_ignore_ascii_case("white") => Color::White,
        Some(_) => Color::Black,
        None => start.turn(),
    };
    let mut session = Session {
        game: Game::new(&*tables, start, player),
        style: Style::of_stdout(),
        out: io::stdout().lock(),
    };
    writeln!(
        session.out,
        "You play {player:?}. Type a move, or hint, undo, save, help or quit."
    )?;
    session.game.reply()?;
    session.report_since(0)?;
    session.converse()?;
    Ok(ExitCode::SUCCESS)
}

struct Session<'a> {
    game: Game<'a>,
    style: Style,
    out: io::StdoutLock<'static>,
}

impl Session<'_> {
    fn converse(&mut self) -> anyhow::Result<()> {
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
            let line = String::from_utf8_lossy(&line);
            let line = line.trim_start_matches('\u{feff}').trim();
            if !io::stdin().is_terminal() {
                writeln!(self.out, "{}", line.escape_debug())?;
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
        let finish = self.game.finish();
        let spoiled = finish.is_some_and(|finish| finish.reason.contains("repetition"));
        for Ply {
            before,
            mv,
            mistake,
        } in &self.game.plies()[plies..]
        {
            let name = san(before, *mv);
            let report = match mistake {
                _ if before.turn() != self.game.player => {
                    format!(
                        "Endbase plays {} {}",
                        move_number(before),
                        self.style.bold(name)
                    )
                }
                None if spoiled => format!("{name} lets the position repeat."),
                None => self.style.outcome(Wdl::Win, format!("{name} is best.")),
                Some(mistake) => {
                    let tone = if mistake.changes_result {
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
        let board = terminal::board(self.style, position, game.player, last_move);
        writeln!(self.out, "\n{board}\n")?;
        if let Some(finish) = game.finish() {
            let finish = self.style.bold(finish);
            return Ok(writeln!(self.out, "{finish} You can undo, save or quit.")?);
        }
        let value = game.tables.probe(position, Layers::ALL)?;
        let (verdict, clock) = (verdict(position, &value), position.clock());
        writeln!(
            self.out,
            "{verdict}. Fifty-move clock: {clock} of {CLOCK_LIMIT} plies."
        )?;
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
        let position = self.game.position();
        let mut best = self.game.best_move()?.context("There is no move")?;
        if best.outcome == Wdl::Draw {
            best.value.category = Some(Wdl::Draw);
        }
        let (name, words) = (
            san(position, best.mv),
            outcome(position.turn(), &best.value),
        );
        Ok(writeln!(
            self.out,
            "Try {}: {words}.",
            self.style.bold(name)
        )?)
    }

    fn list_moves(&mut self) -> anyhow::Result<()> {
        let position = self.game.position();
        let moves = self.game.tables.moves(position, Layers::ALL)?;
        Ok(list_moves(position, &moves, &mut self.out)?)
    }

    /// Appends, since a PGN file holds many games and the earlier ones must not be lost.
    fn save(&mut self, name: &str) -> anyhow::Result<()> {
        let name = name.trim_matches(['"', '\'']);
        let path = match name.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None if name.is_empty() => PathBuf::from("endbase.pgn"),
            None => PathBuf::from(name),
        };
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
