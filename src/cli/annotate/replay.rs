//! Playing through a game and its variations to find the moves made in table positions.

use anyhow::{Context, bail, ensure};
use endbase::{Move, Position};
use shakmaty::san::San;
use shakmaty::{CastlingMode, Chess, Position as _};

use super::lexer::{Kind, Token, tokens};
use endbase::study::notation::full_game::{read_full_fen, table_position};

/// A move to judge, and where its annotation belongs.
pub struct TableMove {
    pub position: Position,
    pub mv: Move,
    /// The offset after the move and its glyphs.
    pub end: usize,
    /// Whether the game's annotator gave it ! or ? already.
    pub is_assessed: bool,
}

/// Why a game cannot be followed.
pub struct BadGame {
    pub offset: usize,
    pub error: anyhow::Error,
}

/// How the comments that this command writes begin.
pub const SIGNATURE: &str = "Endbase:";

/// The last two positions of the main line or a variation.
#[derive(Clone, Default)]
struct Branch {
    before: Option<Chess>,
    now: Chess,
}

#[derive(Default)]
struct Replay {
    branch: Branch,
    outer: Vec<Branch>,
    found: Vec<TableMove>,
}

/// The moves that no earlier run has annotated.
pub fn table_moves(text: &[u8]) -> Result<Vec<TableMove>, BadGame> {
    let tokens: Vec<Token> = tokens(text).collect();
    let mut replay = Replay::default();
    for (at, token) in tokens.iter().enumerate() {
        let offset = token.span.start;
        let step = replay.step(text, token, &tokens[at + 1..]);
        step.map_err(|error| BadGame { offset, error })?;
    }
    match (replay.outer.is_empty(), tokens.last()) {
        (false, Some(last)) => Err(BadGame {
            offset: last.span.start,
            error: anyhow::anyhow!("a variation is never closed"),
        }),
        _ => Ok(replay.found),
    }
}

impl Replay {
    fn step(&mut self, text: &[u8], token: &Token, rest: &[Token]) -> anyhow::Result<()> {
        let word = || String::from_utf8_lossy(&text[token.span.clone()]);
        match token.kind {
            Kind::Tag => self.read_tag(&word())?,
            Kind::OpenComment => bail!("a comment is never closed"),
            Kind::StartVariation => {
                let now = self
                    .branch
                    .before
                    .clone()
                    .unwrap_or(self.branch.now.clone());
                let variation = Branch { before: None, now };
                self.outer
                    .push(std::mem::replace(&mut self.branch, variation));
            }
            Kind::EndVariation => self.branch = self.outer.pop().context("a ) closes nothing")?,
            Kind::Result if self.outer.is_empty() => self.branch = Branch::default(),
            Kind::Move => {
                let before = table_position(&self.branch.now);
                if let Some((position, mv)) = before.zip(self.play(&word())?) {
                    self.found
                        .extend(table_move(position, mv, text, token, rest));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn read_tag(&mut self, tag: &str) -> anyhow::Result<()> {
        let mut parts = tag[1..].split('"').map(str::trim);
        let (name, value) = (parts.next().unwrap_or(""), parts.next().unwrap_or(""));
        if name.eq_ignore_ascii_case("FEN") && !value.is_empty() {
            self.branch.now = read_full_fen(value, true).context("the FEN tag is unusable")?;
        } else if name.eq_ignore_ascii_case("Variant") {
            let variant = value.to_ascii_lowercase();
            let known = [
                "standard",
                "normal",
                "position",
                "960",
                "fischer",
                "freestyle",
            ];
            let is_chess = known.iter().any(|part| variant.contains(part));
            ensure!(
                is_chess || matches!(&*variant, "" | "chess"),
                "the tables do not cover the variant {value:?}"
            );
        }
        Ok(())
    }

    /// Makes the move. A null move gives `None`.
    fn play(&mut self, word: &str) -> anyhow::Result<Option<Move>> {
        let before = self.branch.now.clone();
        let illegal = || {
            format!(
                "{word:?} is not a legal move at move {}",
                before.fullmoves()
            )
        };
        let mut played = None;
        if matches!(word, "--" | "Z0") {
            self.branch.now = before.clone().swap_turn().ok().with_context(illegal)?;
        } else {
            let mv = plain_san(word).parse::<San>().ok();
            let mv = mv
                .and_then(|san| san.to_move(&before).ok())
                .with_context(illegal)?;
            self.branch.now.play_unchecked(mv);
            played = mv.to_uci(CastlingMode::Standard).to_string().parse().ok();
        }
        self.branch.before = Some(before);
        Ok(played)
    }
}

/// `word` without its glyphs, and with common misspellings put right.
fn plain_san(word: &str) -> String {
    let bare = word.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
    let bare = bare.trim_end_matches("e.p");
    if bare.starts_with(['0', 'O', 'o']) {
        return bare.replace(['0', 'o'], "O");
    }
    let figurine = |c: char| match c {
        '♔'..='♘' => char::from(b"KQRBN"[c as usize - '♔' as usize]),
        '♚'..='♞' => char::from(b"KQRBN"[c as usize - '♚' as usize]),
        _ => c,
    };
    let mut san: String = bare.chars().map(figurine).filter(|&c| c != '-').collect();
    if let [.., b'1' | b'8', b'Q' | b'R' | b'B' | b'N'] = san.as_bytes() {
        san.insert(san.len() - 1, '=');
    }
    san
}

fn table_move(
    position: Position,
    mv: Move,
    text: &[u8],
    token: &Token,
    rest: &[Token],
) -> Option<TableMove> {
    let text_of = |token: &Token| &text[token.span.clone()];
    let is_note = |next: &&Token| matches!(next.kind, Kind::Glyph | Kind::Comment);
    let notes = || rest.iter().take_while(is_note);
    let assesses = |token: &Token| match text_of(token) {
        _ if token.kind == Kind::Comment => false,
        [b'$', b'1'..=b'6'] => true,
        word => word.contains(&b'!') || word.contains(&b'?'),
    };
    let is_ours = |note: &Token| {
        let words = text_of(note)
            .get(1..)
            .unwrap_or_default()
            .trim_ascii_start();
        words.starts_with(SIGNATURE.as_bytes())
    };
    let glyphs = notes().take_while(|note| note.kind == Kind::Glyph);
    (!notes().any(is_ours)).then(|| TableMove {
        position,
        mv,
        end: glyphs.last().unwrap_or(token).span.end,
        is_assessed: notes().chain([token]).any(assesses),
    })
}
