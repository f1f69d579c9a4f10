//! A search in which the engine chooses among the moves that keep the result.
//!
//! Not every engine obeys `searchmoves`, and none has checked its lines against our tables. So what
//! it says is amended on its way to the chess program.

use endbase_core::Move;
use endbase_core::judge::{FiftyMoveRule, GradedMove, History};

use super::report::{self, SearchFigures};

pub struct Shortlist {
    history: History,
    rule: FiftyMoveRule,
    /// Best first. The engine chooses among the first `length`, and the rest fill up `MultiPV`.
    moves: Vec<GradedMove>,
    length: usize,
    variations: usize,
    /// The move of the first line that the program saw last.
    shown: Option<Move>,
}

/// The words from `keyword` on.
fn from<'a>(words: &'a [&'a str], keyword: &str) -> &'a [&'a str] {
    let start = words.iter().position(|&word| word == keyword);
    &words[start.unwrap_or(words.len())..]
}

impl Shortlist {
    /// `moves` is not empty, and is sorted by rank.
    pub fn new(
        history: History,
        rule: FiftyMoveRule,
        mut moves: Vec<GradedMove>,
        variations: usize,
    ) -> Self {
        let top = moves[0].rank;
        let is_in_doubt = |it: &GradedMove| it.judged.verdict.doubt.is_some();
        // Without DTZ, wins rank alike though only a capture or a pawn move is sure to be one.
        let order = |it: &GradedMove| (-it.rank, top > 0 && is_in_doubt(it));
        moves.sort_by_key(order);
        Self {
            length: moves.partition_point(|it| order(it) == order(&moves[0])),
            history,
            rule,
            moves,
            variations,
            shown: None,
        }
    }

    fn choices(&self) -> &[GradedMove] {
        &self.moves[..self.length]
    }

    pub fn moves(&self) -> Vec<Move> {
        self.choices().iter().map(|it| it.judged.mv).collect()
    }

    /// The lines to show, if the engine would have nothing to choose or to add.
    pub fn forced(&self) -> Option<Vec<GradedMove>> {
        let is_forced = self.length == 1 && !report::lacks_score(&self.moves[0]);
        is_forced.then(|| self.moves.iter().take(self.variations).copied().collect())
    }

    fn find(&self, word: Option<&&str>) -> Option<GradedMove> {
        let mv: Move = word?.parse().ok()?;
        self.choices().iter().find(|it| it.judged.mv == mv).copied()
    }

    /// What the program gets in place of the engine's `info` or `bestmove` with these words.
    pub fn amend(&mut self, words: &[&str], shows_wdl: bool) -> Vec<String> {
        let effort = SearchFigures {
            depth: 1,
            hits: self.moves.len(),
            milliseconds: 0,
            shows_wdl,
        };
        let own = |rank, graded: &GradedMove| {
            let line = || report::info(rank, graded, &[graded.judged.mv], &effort);
            (!report::lacks_score(graded)).then(line)
        };
        let mut said = Vec::new();
        if self.shown.is_none() {
            let lines = (1..=self.variations).zip(&self.moves);
            said.extend(lines.filter_map(|(rank, graded)| own(rank, graded)));
            self.shown = Some(self.moves[0].judged.mv);
        }
        if words[0] == "info" {
            said.extend(self.amend_info(words, shows_wdl));
            return said;
        }
        let chosen = self.find(words.get(1));
        let played = chosen.unwrap_or(self.moves[0]);
        said.extend(own(1, &played).filter(|_| self.shown != Some(played.judged.mv)));
        said.push(match chosen {
            Some(_) => words.join(" "),
            None => format!("bestmove {}", played.judged.mv),
        });
        said
    }

    /// A mate with its whole line stays. Any other line is cut to the move that has been checked.
    fn amend_info(&mut self, words: &[&str], shows_wdl: bool) -> Option<String> {
        let (score, line) = (from(words, "score"), from(words, "pv"));
        if words.contains(&"string") || (score.is_empty() && line.is_empty()) {
            return Some(words.join(" "));
        }
        let graded = self.find(line.get(1))?;
        if matches!(from(words, "multipv"), [] | [_, "1", ..]) {
            self.shown = Some(graded.judged.mv);
        }
        // The root's moves count as hits, as in Stockfish.
        let hits = from(words, "tbhits");
        let count = hits.get(1).and_then(|count| count.parse::<usize>().ok());
        let count = count.map(|count| count.saturating_add(self.moves.len()).to_string());
        let mut words = words.to_vec();
        if let Some(count) = &count {
            let at = words.len() - hits.len() + 1;
            words[at] = count;
        }
        if self.is_whole_mate(&graded, score, &line[1..]) {
            return Some(words.join(" "));
        }
        let head = &words[..words.len() - line.len()];
        let mv = graded.judged.mv;
        if report::lacks_score(&graded) {
            return Some(format!("{} pv {mv}", head.join(" ")));
        }
        let (mut kept, mut rest) = (Vec::new(), head.iter());
        while let Some(&word) = rest.next() {
            match word {
                "cp" | "mate" => _ = rest.next(),
                "wdl" => _ = rest.nth(2),
                "score" | "lowerbound" | "upperbound" => {}
                _ => kept.push(word),
            }
        }
        let score = report::score_words(&graded, shows_wdl);
        Some(format!("{} {score} pv {mv}", kept.join(" ")))
    }

    /// Whether `line` is legal, and ends in the mate of `score` before any rule draws the game.
    fn is_whole_mate(&self, graded: &GradedMove, score: &[&str], line: &[&str]) -> bool {
        let ["score", "mate", moves, ..] = score else {
            return false;
        };
        let moves = i64::from(moves.parse::<i32>().unwrap_or(0));
        let mut game = self.history.clone();
        let mut is_sound = (line.iter().enumerate()).map(|(ply, word)| {
            let goes_on = ply == 0 || game.finish(self.rule).is_none();
            goes_on && word.parse().is_ok_and(|mv| game.play(mv))
        });
        graded.judged.verdict.outcome as i64 == 2 * moves.signum()
            && line.len() as i64 == 2 * moves.abs() - i64::from(moves > 0)
            && is_sound.all(|is_sound| is_sound)
            && game.current().is_checkmate()
    }
}
