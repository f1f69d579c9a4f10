//! One game between a player and the tables.

use std::time::{Duration, Instant};

use endbase::{Color, Move, Position, Result, Tablebase};

use super::history::{Finish, History};
use super::strategy::{self, Choice};
use crate::cli::annotate::judgement::{Mistake, judge};
use crate::cli::notation::{Pgn, result_tag};

const THINKING_TIME: Duration = Duration::from_secs(2);

pub struct Ply {
    pub before: Position,
    pub mv: Move,
    pub mistake: Option<Mistake>,
}

pub struct Game<'a> {
    pub tables: &'a dyn Tablebase,
    pub player: Color,
    history: History,
    plies: Vec<Ply>,
    resigned: bool,
}

impl<'a> Game<'a> {
    pub fn new(tables: &'a dyn Tablebase, start: Position, player: Color) -> Self {
        Self {
            tables,
            player,
            history: History::new(start),
            plies: Vec::new(),
            resigned: false,
        }
    }

    pub fn position(&self) -> &Position {
        self.history.current()
    }

    pub fn plies(&self) -> &[Ply] {
        &self.plies
    }

    pub fn occurrences(&self) -> usize {
        self.history.occurrences(self.position())
    }

    pub fn finish(&self) -> Option<Finish> {
        let resignation = Finish {
            winner: Some(!self.player),
            reason: "resignation",
        };
        self.history
            .finish()
            .or(self.resigned.then_some(resignation))
    }

    pub fn resign(&mut self) {
        self.resigned = true;
    }

    pub fn best_move(&self) -> Result<Option<Choice>> {
        let deadline = Instant::now() + THINKING_TIME;
        let choices = strategy::choices(self.tables, &self.history, &[], deadline)?;
        Ok(choices.first().copied())
    }

    fn push(&mut self, mv: Move, mistake: Option<Mistake>) {
        let before = *self.position();
        if let Some(after) = before.play(mv) {
            self.plies.push(Ply {
                before,
                mv,
                mistake,
            });
            self.history.push(after);
        }
    }

    fn rewind(&mut self, plies: usize) {
        self.plies.truncate(plies);
        self.history.rewind(plies);
    }

    /// Lets the tables move, if it is their turn.
    pub fn reply(&mut self) -> Result<()> {
        if self.position().turn() != self.player
            && self.finish().is_none()
            && let Some(best) = self.best_move()?
        {
            self.push(best.mv, None);
        }
        Ok(())
    }

    /// Plays the player's move and the reply. If the tables fail, neither is played.
    pub fn play(&mut self, mv: Move) -> Result<()> {
        let plies = self.plies.len();
        self.push(mv, judge(self.tables, self.position(), mv)?);
        self.reply().inspect_err(|_| self.rewind(plies))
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

    pub fn pgn(&self) -> Pgn {
        let mut pgn = Pgn::new(self.history.positions()[0]);
        pgn.event = "Against the tables";
        pgn.players[self.player as usize] = "Player";
        for Ply {
            before,
            mv,
            mistake,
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
