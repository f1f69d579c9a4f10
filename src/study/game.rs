//! One game between a player and the tables.

use endbase_core::judge::lacks;
use endbase_core::{Color, Layer, Layers, Move, Position, Result, Wdl};

use super::merit::illegal;
use super::notation::{Pgn, result_tag};
use super::reply::as_text;
use super::{Assessment, Finish, History, Merit, Mistake, MoveReport, Study};

/// One move of a [`Game`].
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Ply {
    /// The position in which it was played.
    pub before: Position,
    /// The move.
    #[serde(rename = "uci", serialize_with = "as_text")]
    pub mv: Move,
    /// What it cost, if it was the player's and not among the best.
    pub mistake: Option<Mistake>,
    /// What can be said for it, if it was the player's and no mistake.
    #[serde(skip)]
    pub merit: Option<Merit>,
}

/// A game against perfect play.
///
/// ```
/// use endbase::study::{Game, Study};
/// use endbase::{Color, Folder};
///
/// # std::env::set_current_dir("../..").unwrap();
/// let tables = Folder::open("format-tests/files/default")?;
/// let start = "8/8/8/4k3/8/8/8/KR6 w".parse()?;
/// let mut game = Game::new(Study::new(&tables), start, Color::White);
/// while let Some(hint) = game.hint()? {
///     game.play(hint.mv)?;
/// }
/// assert_eq!(game.finish().unwrap().to_string(), "White wins by checkmate.");
/// # Ok::<(), endbase::Error>(())
/// ```
#[derive(Clone)]
pub struct Game<'a> {
    study: Study<'a>,
    player: Color,
    history: History,
    /// The plies of `history` that came before this game.
    earlier: usize,
    plies: Vec<Ply>,
    resigned: bool,
}

impl<'a> Game<'a> {
    /// A game with no moves. If `player` is not to move, call [`Game::reply`] next.
    pub fn new(study: Study<'a>, start: Position, player: Color) -> Self {
        Self::after(study, History::new(start), player)
    }

    /// The same from the end of `history`, whose positions count towards a repetition.
    pub fn after(study: Study<'a>, history: History, player: Color) -> Self {
        Self {
            study,
            player,
            earlier: history.plies(),
            history,
            plies: Vec::new(),
            resigned: false,
        }
    }

    /// The side that the tables play against.
    pub fn player(&self) -> Color {
        self.player
    }

    /// Where the game stands.
    pub fn position(&self) -> &Position {
        self.history.current()
    }

    /// The moves so far.
    pub fn plies(&self) -> &[Ply] {
        &self.plies
    }

    /// How often the present position has stood.
    pub fn occurrences(&self) -> usize {
        self.history.occurrences(self.position())
    }

    /// How the game has ended, if it has.
    pub fn finish(&self) -> Option<Finish> {
        let resignation = Finish::resignation(self.player);
        let by_rule = self.history.finish(self.study.rule);
        by_rule.or(self.resigned.then_some(resignation))
    }

    /// Gives up for the player.
    pub fn resign(&mut self) {
        self.resigned = true;
    }

    /// The best move, with its category in this game, or `None` if the game is over.
    pub fn hint(&self) -> Result<Option<MoveReport>> {
        if self.finish().is_some() {
            return Ok(None);
        }
        let best = self.study.best_move(&self.history)?;
        Ok(best.map(|it| MoveReport::with_verdict(self.position(), it.mv, it.value, it.verdict)))
    }

    /// What can be proved of the present position in this game.
    pub fn assessment(&self) -> Result<Assessment> {
        self.study.assess(&self.history, Layers::ALL)
    }

    /// Every legal move, best first in this game.
    pub fn moves(&self) -> Result<Vec<MoveReport>> {
        self.study.move_reports(&self.history, Layers::ALL)
    }

    /// Lets the tables move, if it is their turn. It fails if they have no distance to play by.
    pub fn reply(&mut self) -> Result<()> {
        let value = self.study.probe(self.position(), Layers::ALL)?;
        let has_distance = value.dtz_ignoring_rounding().or(value.dtm).is_some();
        if self.plies.is_empty() && value.wdl != Wdl::Draw && !has_distance {
            return Err(lacks(Layer::Dtz, self.position()));
        }
        if self.position().turn() != self.player
            && let Some(best) = self.hint()?
        {
            self.replay(best.mv)?;
        }
        Ok(())
    }

    /// Plays the player's move and the reply. If the tables fail, neither is played.
    pub fn play(&mut self, mv: Move) -> Result<()> {
        let plies = self.plies.len();
        self.replay(mv)?;
        self.reply().inspect_err(|_| self.rewind(plies))
    }

    /// Plays a move for either side with no reply, as when a saved game is taken up again.
    pub fn replay(&mut self, mv: Move) -> Result<()> {
        let before = *self.position();
        let review = (before.turn() == self.player).then(|| self.study.review(&self.history, mv));
        let review = review.transpose()?;
        if !self.history.play(mv) {
            return Err(illegal(&self.history, mv));
        }
        self.plies.push(Ply {
            before,
            mv,
            merit: review.as_ref().and_then(|it| it.as_ref().ok().copied()),
            mistake: review.and_then(Result::err),
        });
        Ok(())
    }

    fn rewind(&mut self, plies: usize) {
        self.plies.truncate(plies);
        self.history.rewind(self.earlier + plies);
    }

    /// Takes back the player's resignation or last move, and says whether there was one.
    pub fn undo(&mut self) -> bool {
        if std::mem::take(&mut self.resigned) {
            return true;
        }
        let is_players = |ply: &Ply| ply.before.turn() == self.player;
        let last = self.plies.iter().rposition(is_players);
        last.inspect(|&last| self.rewind(last)).is_some()
    }

    /// The game so far, with its mistakes marked.
    pub fn pgn(&self) -> Pgn {
        let mut pgn = Pgn::new(
            self.plies
                .first()
                .map_or(*self.position(), |ply| ply.before),
        );
        pgn.event = "Against the tables";
        pgn.players[self.player as usize] = "Player";
        for Ply {
            before,
            mv,
            mistake,
            ..
        } in &self.plies
        {
            let Some(mistake) = mistake else {
                pgn.push_move(before, *mv, "");
                continue;
            };
            pgn.push_move(before, *mv, &format!(" {}", mistake.nag()));
            pgn.push_comment(&format!("Endbase: {mistake}"));
        }
        if let Some(finish) = self.finish() {
            pgn.push_comment(&finish.to_string());
            pgn.result = result_tag(finish.winner);
        }
        pgn
    }
}
