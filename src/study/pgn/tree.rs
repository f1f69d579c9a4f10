//! Games with their variations, comments and tags, for a board to show and a user to edit.

use endbase_core::Material;
use shakmaty::{Chess, Position as _};

use super::lexer::{Kind, Token, tokens};
use super::{GameText, Games, SIGNATURE, SUMMARY_SIGNATURE, line_breaks, tags};
use crate::notation::full_game::table_position;
use crate::notation::{Letters, MainLine, full_game, without_title};

/// The longest known line has about half as many.
pub const MAX_LINE_PLIES: usize = 2400;
const MAX_DEPTH: usize = 100;
const MAX_PROBLEMS: usize = 5;

/// The signs that stand for numbered glyphs, from `$1`.
const SIGNS: [&str; 19] = [
    "!", "?", "!!", "??", "!?", "?!", "□", "", "", "=", "", "", "∞", "+=", "=+", "+/-", "-/+",
    "+-", "-+",
];

#[derive(Default, serde::Serialize)]
pub struct TreeMove {
    /// How many of the game's moves lead up to and include the one before it. It is absent where
    /// that is all that have been listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    follows: Option<usize>,
    uci: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    nags: Vec<u8>,
    /// The comment that opens a variation.
    #[serde(skip_serializing_if = "String::is_empty")]
    preface: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    comment: String,
}

/// As much of a game as could be read. What annotation wrote is left out, to be found afresh.
#[derive(Default, serde::Serialize)]
pub struct GameTree {
    /// A FEN, or nothing if the game's own is unusable.
    start: String,
    tags: Vec<(String, String)>,
    comment: String,
    /// In the order of the text.
    moves: Vec<TreeMove>,
    /// What could not be read, in words.
    pub problems: Vec<String>,
    /// The ending of each position in the main line, where a table could hold it.
    #[serde(skip)]
    pub endings: Vec<Option<Material>>,
}

impl GameTree {
    /// Each game in `text`, read when its turn comes. A title above the first is passed over.
    pub fn all_in(text: &str) -> impl Iterator<Item = Self> {
        let rest = without_title(text);
        let title = &text.as_bytes()[..text.trim_end().len().saturating_sub(rest.len())];
        let (mut games, title_lines) = (Games::new(rest.as_bytes()), line_breaks(title, false));
        let texts = std::iter::from_fn(move || {
            let mut game = games.read().ok()??;
            game.first_line += title_lines;
            Some(game)
        });
        let is_game = |game: &GameText| {
            tokens(&game.bytes).any(|token| matches!(token.kind, Kind::Tag | Kind::Move))
        };
        texts.filter(is_game).map(|game| TreeBuilder::read(&game))
    }

    /// Whether reading failed before the first move.
    pub fn is_unread(&self) -> bool {
        self.moves.is_empty() && !self.problems.is_empty()
    }
}

fn ending(game: &Chess) -> Option<Material> {
    table_position(game).map(|position| position.material().ending())
}

fn too_long() -> String {
    format!("a line may have at most {MAX_LINE_PLIES} plies")
}

impl From<MainLine> for GameTree {
    fn from(line: MainLine) -> Self {
        let moves = || line.moves.iter().take(MAX_LINE_PLIES);
        let fens = [&line.start].into_iter().chain(moves().map(|it| &it.fen));
        let plain = |uci| TreeMove {
            uci,
            ..TreeMove::default()
        };
        Self {
            start: line.start.clone(),
            moves: moves().map(|it| plain(it.uci.clone())).collect(),
            problems: Vec::from_iter((line.moves.len() > MAX_LINE_PLIES).then(too_long)),
            endings: Vec::from_iter(
                fens.map(|fen| ending(&full_game::read_full_fen(fen, false).ok()?)),
            ),
            ..Self::default()
        }
    }
}

#[derive(Clone, Default)]
struct Place {
    game: Chess,
    /// Counts in [`GameTree::moves`] from 1, and is 0 at the start.
    last_move: usize,
    plies: usize,
}

/// The main line or a variation.
#[derive(Default)]
struct OpenLine {
    before: Option<Place>,
    now: Place,
    preface: String,
    /// Its moves are passed over after a bad one.
    is_broken: bool,
}

struct TreeBuilder<'a> {
    text: &'a GameText,
    tree: GameTree,
    branch: OpenLine,
    outer: Vec<OpenLine>,
}

fn nag(sign: &str) -> Option<u8> {
    let place = SIGNS.iter().position(|&it| it == sign && !it.is_empty());
    (place.map(|at| at as u8 + 1)).or_else(|| sign.strip_prefix('$')?.parse().ok())
}

fn name_and_value(tag: &str) -> (String, String) {
    let (name, loose) = tags::split(tag);
    let quoted = (tag.split_once('"')).and_then(|(_, rest)| rest.rsplit_once('"'));
    let value = quoted.map_or(loose, |(value, _)| value);
    let value = value.replace("\\\"", "\"").replace("\\\\", "\\");
    (name.to_owned(), value)
}

impl<'a> TreeBuilder<'a> {
    fn read(text: &'a GameText) -> GameTree {
        let mut reader = Self {
            text,
            tree: GameTree::default(),
            branch: OpenLine::default(),
            outer: Vec::new(),
        };
        if let Err((offset, why)) = reader.set_up() {
            reader.note_problem(offset, &why);
            return reader.tree;
        }
        for token in tokens(&text.bytes) {
            let is_too_deep = token.kind == Kind::StartVariation && reader.outer.len() == MAX_DEPTH;
            if is_too_deep {
                let why = format!("variations are nested more than {MAX_DEPTH} deep");
                reader.note_problem(token.span.start, &why);
                return reader.tree;
            }
            if let Err(why) = reader.step(&token) {
                reader.branch.is_broken = true;
                reader.note_problem(token.span.start, &why);
            }
        }
        if !reader.outer.is_empty() {
            let end = text.bytes.trim_ascii_end().len();
            reader.note_problem(end, "a variation is never closed");
        }
        reader.tree
    }

    fn note_problem(&mut self, offset: usize, why: &str) {
        if self.tree.problems.len() < MAX_PROBLEMS {
            let line = self.text.first_line + line_breaks(&self.text.bytes[..offset], false);
            self.tree.problems.push(format!("Line {line}: {why}."));
        }
    }

    fn set_up(&mut self) -> Result<(), (usize, String)> {
        let (mut fen, mut is_chess960) = (None, Ok(false));
        for token in tokens(&self.text.bytes).filter(|token| token.kind == Kind::Tag) {
            let offset = token.span.start;
            let tag = String::from_utf8_lossy(&self.text.bytes[token.span]);
            let (name, value) = name_and_value(&tag);
            match &*name.to_ascii_lowercase() {
                "fen" if !matches!(&*value, "" | "?" | "-") => fen = Some((offset, value)),
                "fen" | "setup" => {}
                other => {
                    if other == "variant" {
                        is_chess960 = tags::is_chess960(&value).map_err(|why| (offset, why));
                    }
                    self.tree.tags.push((name, value));
                }
            }
        }
        let is_chess960 = is_chess960?;
        if let Some((offset, fen)) = fen {
            self.branch.now.game = tags::start(&fen, is_chess960).map_err(|why| (offset, why))?;
        }
        self.tree.start = full_game::fen(&self.branch.now.game);
        self.tree.endings.push(ending(&self.branch.now.game));
        Ok(())
    }

    fn step(&mut self, token: &Token) -> Result<(), String> {
        let word = String::from_utf8_lossy(&self.text.bytes[token.span.clone()]);
        match token.kind {
            Kind::StartVariation => {
                let OpenLine { before, now, .. } = &self.branch;
                let variation = OpenLine {
                    now: before.as_ref().unwrap_or(now).clone(),
                    is_broken: self.branch.is_broken,
                    ..OpenLine::default()
                };
                (self.outer).push(std::mem::replace(&mut self.branch, variation));
            }
            // A spare bracket is passed over.
            Kind::EndVariation => {
                if let Some(outer) = self.outer.pop() {
                    self.branch = outer;
                }
            }
            Kind::OpenComment => return Err("a comment is never closed".to_owned()),
            Kind::Result if self.outer.is_empty() => self.read_result(&word),
            _ if self.branch.is_broken => {}
            Kind::Move => self.play(&word)?,
            Kind::Glyph => (self.last_move().into_iter()).for_each(|it| it.nags.extend(nag(&word))),
            Kind::Comment if !word.starts_with('%') => self.read_comment(&word),
            _ => {}
        }
        Ok(())
    }

    /// The last move of the branch, if it has one.
    fn last_move(&mut self) -> Option<&mut TreeMove> {
        self.branch.before.as_ref()?;
        self.tree.moves.get_mut(self.branch.now.last_move - 1)
    }

    fn read_result(&mut self, word: &str) {
        if !self.tree.tags.iter().any(|(name, _)| name == "Result") && word != "*" {
            self.tree.tags.push(("Result".to_owned(), word.to_owned()));
        }
    }

    fn read_comment(&mut self, word: &str) {
        let text = word.trim_start_matches(['{', ';']).trim_end_matches('}');
        let is_signed = |signature| text.trim_start().starts_with(signature);
        if is_signed(SIGNATURE) || is_signed(SUMMARY_SIGNATURE) {
            return;
        }
        let comment = match (self.branch.before.is_some(), self.outer.is_empty()) {
            (true, _) => &mut self.tree.moves[self.branch.now.last_move - 1].comment,
            (false, true) => &mut self.tree.comment,
            (false, false) => &mut self.branch.preface,
        };
        for word in text.split_whitespace() {
            comment.extend((!comment.is_empty()).then_some(' '));
            comment.push_str(word);
        }
    }

    fn play(&mut self, word: &str) -> Result<(), String> {
        let (now, moves) = (&self.branch.now, &mut self.tree.moves);
        if now.plies == MAX_LINE_PLIES {
            return Err(too_long());
        }
        let played = full_game::play(&now.game, word, Letters::default());
        let (mv, game) = played.map_err(|why| why.to_string())?;
        let uci = mv.map(|mv| mv.to_uci(now.game.castles().mode()));
        let sign = &word[word.trim_end_matches(['!', '?']).len()..];
        moves.push(TreeMove {
            follows: (now.last_move != moves.len()).then_some(now.last_move),
            uci: uci.unwrap_or(shakmaty::uci::UciMove::Null).to_string(),
            nags: Vec::from_iter(nag(sign)),
            preface: std::mem::take(&mut self.branch.preface),
            comment: String::new(),
        });
        if self.outer.is_empty() {
            self.tree.endings.push(ending(&game));
        }
        let next = Place {
            game,
            last_move: moves.len(),
            plies: now.plies + 1,
        };
        self.branch.before = Some(std::mem::replace(&mut self.branch.now, next));
        Ok(())
    }
}
