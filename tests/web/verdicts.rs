//! All that the explorer is told about a game is true in it, by a search that shares no code with
//! the judge.

use endbase::{Color, Folder, Move};
use serde_json::Value;
use testkit::exhaustive::Exhaustive;
use testkit::games::{Played, shuffled_games};
use testkit::small_tables;
use testkit::web_server::{Server, target};

/// A repetition or the clock decides each of these.
const KNOWN: [&str; 4] = [
    "8/3k4/8/3K4/8/4P3/8/8 w - - 0 1 moves d5d4 d7c7 d4d5 c7d7 d5d4 d7c7 d4c4 c7d8",
    "8/2k5/8/1K6/8/8/2P5/8 w - - 0 1 moves b5b4 c7d6 b4b5 d6c7 b5b4 c7d6 b4a3 d6e6",
    "8/8/8/8/8/2k5/7P/K2Q4 w - - 98 80",
    "8/8/8/4k3/8/8/4P3/R3K3 w - - 90 1",
];

struct Check<'a> {
    server: &'a Server,
    truth: Exhaustive<'a>,
    has_rule: bool,
}

fn uci(step: &Value) -> Move {
    step["uci"].as_str().unwrap().parse().unwrap()
}

fn points(outcome: &Value) -> i32 {
    match outcome.as_str().unwrap() {
        "win" => 1,
        "loss" => -1,
        "draw" | "cursed-win" | "blessed-loss" => 0,
        doubt => panic!("exact tables leave no {doubt}"),
    }
}

#[track_caller]
fn check_verdict(game: &Played, verdict: &Value, result: i32, mate: Option<i32>) {
    Exhaustive::check_words(game, verdict["words"].as_str().unwrap(), result, mate);
    assert_eq!(points(&verdict["outcome"]), result, "{verdict} in {game}");
    if let Some(moves) = verdict["mate"].as_u64() {
        let expected = mate.map(|plies| plies.unsigned_abs().div_ceil(2).into());
        assert_eq!(Some(moves), expected, "{verdict} in {game}");
    }
}

impl Check<'_> {
    fn ask(&self, route: &str, game: &Played, more: &str) -> Value {
        let start = target(&format!("/explorer/{route}"), game.start);
        let (moves, rule) = (game.move_list().replace(' ', "+"), self.has_rule);
        (self
            .server
            .get(&format!("{start}&moves={moves}&rule={rule}{more}")))
        .json()
    }

    fn position(&mut self, game: &Played) -> Vec<Move> {
        let (view, truth) = (self.ask("position", game, ""), &mut self.truth);
        check_verdict(game, &view["verdict"], truth.result(game), truth.mate(game));
        let ranked = view["moves"].as_array().unwrap().iter().map(|it| {
            let (result, mate) = (truth.result_of(game, uci(it)), truth.mate_of(game, uci(it)));
            check_verdict(game, &it["verdict"], result, mate);
            uci(it)
        });
        ranked.collect()
    }

    /// Gives the review of `mv`.
    fn review(&mut self, game: &Played, mv: Move) -> Value {
        let more = format!("&from={}&merits=true", game.moves.len());
        let review = self.ask("review", &game.then(mv), &more)["reviews"][0].take();
        let (had, has) = (self.truth.result(game), self.truth.result_of(game, mv));
        let is_serious = review["mistake"]["is_serious"] == true;
        assert_eq!(is_serious, has < had, "{review} for {mv} in {game}");
        let sign = if game.current().turn() == Color::White {
            1
        } else {
            -1
        };
        assert_eq!(points(&review["outcome"]), sign * has, "{mv} in {game}");
        review
    }

    fn best_play(&mut self, game: &Played) {
        let hint = uci(&self.ask("best", game, ""));
        let review = self.review(game, hint);
        assert!(
            review["mistake"].is_null(),
            "{review} for the hint in {game}"
        );
        let line = self.ask("line", game, "");
        let line = Vec::from_iter(line["steps"].as_array().unwrap().iter().map(uci));
        if self.truth.result(game) != 0 {
            let end = self.truth.check_line(game, &line).current();
            assert!(end.is_checkmate(), "{game}");
        }
    }
}

#[test]
fn no_verdict_review_hint_or_line_is_false() {
    let server = Server::on(small_tables(), &["--timeout", "80000"]);
    let tables = Folder::open(small_tables()).unwrap();
    let games = [
        shuffled_games(&tables, 32, 9),
        KNOWN.map(Played::from_uci).into(),
    ]
    .concat();
    for has_rule in [true, false] {
        let mut check = Check {
            server: &server,
            truth: Exhaustive::new(&tables, has_rule),
            has_rule,
        };
        for game in &games {
            let moves = check.position(game);
            for &mv in [&moves[moves.len() / 2], moves.last().unwrap()] {
                check.review(game, mv);
            }
            check.best_play(game);
        }
    }
}
