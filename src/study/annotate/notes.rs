//! The text that annotation adds. Each piece starts a line, to keep within PGN's 255 characters.

use std::collections::BTreeMap;

use endbase_core::{Color, Move, Result, Wdl};

use super::Tally;
use crate::notation::{Letters, Pgn, wrapped};
use crate::pgn::SIGNATURE;
use crate::words::{counted, list};
use crate::{History, MistakeKind, Study};

const BETTER_LINE_PLIES: usize = 20;
const COMMENT_COLUMNS: usize = 200;

pub(super) fn comment(signature: &str, text: &str) -> String {
    let words = [signature].into_iter().chain(text.split(' '));
    format!("\n{{{}}}", wrapped(words, COMMENT_COLUMNS))
}

/// A variation that starts with `best`. Its signature keeps a later run out of it.
pub(super) fn better_line(
    study: Study,
    mut history: History,
    best: Move,
    letters: Letters,
) -> Result<String> {
    let mut pgn = Pgn::new(*history.current());
    (pgn.letters, pgn.result) = (letters, "");
    pgn.push_comment(&format!("{SIGNATURE} better is"));
    let mut next = Some(best);
    for _ in 0..BETTER_LINE_PLIES {
        let Some(mv) = next else { break };
        pgn.push_move(history.current(), mv, "");
        if !history.play(mv) || history.finish(study.rule()).is_some() {
            break;
        }
        // A draw has shown how it holds once play repeats.
        let is_new = history.occurrences(history.current()) == 1;
        let reply = study.best_until(&history, None)?;
        next = (reply.filter(|it| is_new || it.outcome != Wdl::Draw)).map(|it| it.mv);
    }
    Ok(format!("\n({})", pgn.movetext().trim_end()))
}

pub(super) fn mistakes(counts: &BTreeMap<MistakeKind, u64>) -> String {
    let kinds = [
        (MistakeKind::ChangesResult, "changed the result"),
        (MistakeKind::RisksResult, "may have changed it"),
        (MistakeKind::LosesTime, "lost time"),
        (MistakeKind::GivesUpCursedWin, "gave up a cursed win"),
        (
            MistakeKind::ReliesOnClock,
            "left the draw to the fifty-move rule",
        ),
    ];
    let phrase = |(kind, words)| {
        let is_usual = matches!(kind, MistakeKind::ChangesResult | MistakeKind::LosesTime);
        let count = counts.get(&kind).copied().or(is_usual.then_some(0))?;
        Some(format!("{count} {words}"))
    };
    list(kinds.into_iter().filter_map(phrase))
}

pub(super) fn summary(sides: &[Tally; 2]) -> String {
    let sentence = |(color, side): (Color, &Tally)| {
        let moves = counted(side.judged as i32, "move", "moves");
        format!(
            "Of {color:?}'s {moves} in the tables, {}.",
            side.mistakes_in_words()
        )
    };
    let sides = Color::ALL.into_iter().zip(sides);
    let sentences: Vec<String> = sides
        .filter(|side| side.1.judged > 0)
        .map(sentence)
        .collect();
    sentences.join(" ")
}
