//! The engine's options that also bind the tables.

use crate::FiftyMoveRule;

const WATCHED: [&str; 10] = [
    "MultiPV",
    "Syzygy50MoveRule",
    "SyzygyProbeLimit",
    "UCI_Chess960",
    "UCI_LimitStrength",
    "UCI_ShowWDL",
    "UCI_Variant",
    "Skill Level",
    "Skill",
    "Strength",
];
/// Stockfish's, for an engine that has not named its own.
const FULL_SKILL: i64 = 20;

#[derive(Clone, Default)]
struct Setting {
    value: Option<String>,
    is_declared: bool,
    max: Option<i64>,
}

#[derive(Default)]
pub struct Options([Setting; WATCHED.len()]);

fn place(name: &str) -> Option<usize> {
    WATCHED
        .iter()
        .position(|watched| watched.eq_ignore_ascii_case(name))
}

impl Options {
    /// The option that `words` name up to `keyword`, and the words after that.
    fn named<'a>(
        &mut self,
        words: &'a [&'a str],
        keyword: &str,
    ) -> Option<(&mut Setting, &'a [&'a str])> {
        let end = words
            .iter()
            .position(|word| word.eq_ignore_ascii_case(keyword))?;
        let at = place(&words.get(1..end)?.join(" "))?;
        Some((&mut self.0[at], &words[end + 1..]))
    }

    /// Reads the words after the program's `setoption`.
    pub fn set(&mut self, words: &[&str]) {
        if let Some((setting, value)) = self.named(words, "value") {
            setting.value = Some(value.join(" ").to_ascii_lowercase());
        }
    }

    /// Reads the words after the engine's `option`.
    pub fn declare(&mut self, words: &[&str]) {
        if let Some((setting, rest)) = self.named(words, "type") {
            let after = |keyword| rest.iter().skip_while(|&&word| word != keyword).nth(1);
            setting.is_declared = true;
            setting.max = after("max").and_then(|max| max.parse().ok());
            if setting.value.is_none() && rest.first() == Some(&"check") {
                setting.value = after("default").map(|value| value.to_ascii_lowercase());
            }
        }
    }

    fn get(&self, name: &str) -> &Setting {
        &self.0[place(name).expect("the option is watched")]
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.get(name).value.as_deref()
    }

    fn number(&self, name: &str) -> Option<i64> {
        self.value(name)?.parse().ok()
    }

    fn flag(&self, name: &str) -> Option<bool> {
        match self.value(name)? {
            "true" | "on" | "1" => Some(true),
            "false" | "off" | "0" => Some(false),
            _ => None,
        }
    }

    pub fn has_multi_pv(&self) -> bool {
        self.get("MultiPV").is_declared
    }

    pub fn variations(&self) -> usize {
        let value = self.value("MultiPV").and_then(|value| value.parse().ok());
        value.unwrap_or(1).max(1)
    }

    pub fn rule(&self) -> FiftyMoveRule {
        match self.flag("Syzygy50MoveRule") {
            Some(false) => FiftyMoveRule::Ignored,
            _ => FiftyMoveRule::Applies,
        }
    }

    pub fn shows_wdl(&self) -> bool {
        self.flag("UCI_ShowWDL") == Some(true)
    }

    pub fn is_chess960(&self) -> bool {
        self.flag("UCI_Chess960") == Some(true)
    }

    /// Whether perfect moves are wanted with this many pieces. A weakened engine plays its own
    /// endings, and so does that of a variant.
    pub fn wants_tables(&self, pieces: usize) -> bool {
        let limit = self.number("SyzygyProbeLimit");
        let variant = self.value("UCI_Variant").unwrap_or("chess");
        let is_held_back = |(name, full): (&str, Option<i64>)| {
            self.number(name)
                .zip(self.get(name).max.or(full))
                .is_some_and(|(level, full)| level < full)
        };
        let skills = [
            ("Skill Level", Some(FULL_SKILL)),
            ("Skill", None),
            ("Strength", None),
        ];
        matches!(
            variant,
            "chess" | "standard" | "normal" | "fischerandom" | "chess960"
        ) && self.flag("UCI_LimitStrength") != Some(true)
            && limit.is_none_or(|limit| pieces as i64 <= limit)
            && !skills.into_iter().any(is_held_back)
    }
}
