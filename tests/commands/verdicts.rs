//! Whatever is said of a game is true in it, with its clock and its repetitions.

use endbase::study::notation::{read_move, san};
use endbase::study::{Game, MistakeKind, Study};
use endbase::{Folder, Layers, Move, Wdl};
use endbase_core::judge::{Doubt, FiftyMoveRule, Judge, Verdict};
use testkit::exhaustive::Exhaustive;
use testkit::games::{Played, shuffled_games};
use testkit::{small_tables, syzygy_tables};

use crate::support::*;

const RULES: [(FiftyMoveRule, bool); 2] = [
    (FiftyMoveRule::Applies, true),
    (FiftyMoveRule::Ignored, false),
];
/// Black can force a third repetition against every try.
const HELD: &str = "8/3k4/8/3K4/8/4P3/8/8 w - - 0 1 moves d5d4 d7c7 d4d5 c7d7 d5d4 d7c7 d4c4 c7d8";
const ONE_WAY: &str =
    "8/2k5/8/1K6/8/8/2P5/8 w - - 0 1 moves b5b4 c7d6 b4b5 d6c7 b5b4 c7d6 b4a3 d6e6";
const WAY_ROUND: &str =
    "8/8/8/4k3/8/5K2/6P1/8 w - - 0 1 moves f3f2 e5d4 f2f3 d4e5 f3f2 e5d4 f2e1 d4c5";
const ROOK: &str = "8/2k5/8/1K6/8/3R4/8/8 w - - 0 1 moves b5a4 c7b7 a4b5 b7c7 b5a4 c7b7 a4b3 b7c8";
const LATE: &str = "8/8/8/8/8/2k5/7P/K2Q4 w - - 98 80";

fn tables() -> Folder {
    Folder::open(small_tables()).unwrap()
}

/// Seeded games, and those in which a repetition lies some moves ahead.
fn games(tables: &Folder, seed: u64, count: usize) -> Vec<Played> {
    let known = [HELD, ONE_WAY, WAY_ROUND].map(Played::from_uci);
    [shuffled_games(tables, seed, count), known.into()].concat()
}

#[track_caller]
fn assert_true(verdict: &Verdict, result: i32, mate: Option<i32>, what: &str) {
    let [least, most] = verdict.range().map(Wdl::points);
    let holds =
        (least..=most).contains(&result) && (verdict.mate.is_none() || verdict.mate == mate);
    assert!(holds, "{verdict:?} for {result}, mate {mate:?}: {what}");
}

#[test]
fn the_judge_finds_what_an_exhaustive_search_does() {
    let tables = tables();
    let (mut repeated, mut longer) = (0, 0);
    for (rule, has_rule) in RULES {
        let mut truth = Exhaustive::new(&tables, has_rule);
        for game in games(&tables, 1, 21) {
            let mut judge = Judge::new(&tables, &game.history()).with_rule(rule);
            let (value, verdict) = judge.assess().unwrap();
            let expected = (Some(truth.result(&game)), truth.mate(&game));
            let found = |it: &Verdict| (it.category().map(Wdl::points), it.mate);
            assert_eq!(found(&verdict), expected, "{game}");
            assert_eq!(
                found(&judge.best().unwrap().unwrap().verdict),
                expected,
                "{game}"
            );
            repeated += usize::from(verdict.outcome == Wdl::Draw);
            longer += usize::from(verdict.mate.is_some() && verdict.mate != value.dtm);
            for judged in judge.moves().unwrap() {
                let (mv, verdict) = (judged.mv, judged.verdict);
                let (result, mate) = (truth.result_of(&game, mv), truth.mate_of(&game, mv));
                assert_true(&verdict, result, mate, &format!("{mv} in {game}"));
                assert_eq!(verdict.doubt, None, "{mv} in {game}");
                if let Some(plies) = verdict.mate.filter(|&it| Some(it) != judged.value.dtm) {
                    let line = Vec::from_iter(judge.line_after(mv).map(Result::unwrap));
                    assert_eq!(line.len() as i32, plies.abs() - 1, "{mv} in {game}");
                }
            }
            let line = Vec::from_iter(judge.line().map(Result::unwrap));
            let end = truth.check_line(&game, &line).current();
            let length = end.is_checkmate().then_some(line.len() as i32);
            assert_eq!(length, verdict.mate.map(i32::abs), "{game}");
        }
    }
    assert!(repeated >= 2 && longer >= 4, "{repeated} and {longer}");
}

#[test]
fn with_less_to_go_by_the_judge_claims_less_and_nothing_false() {
    let (exact, rounded) = (tables(), Folder::open(syzygy_tables()).unwrap());
    let mut doubts = Vec::new();
    for (rule, has_rule) in RULES {
        let mut truth = Exhaustive::new(&exact, has_rule);
        for game in [games(&exact, 2, 9), vec![Played::from_uci(LATE)]].concat() {
            let mut sources = vec![Layers::ALL, Layers::DTZ, Layers::DTM, Layers::WDL]
                .into_iter()
                .map(|layers| (&exact, layers))
                .collect::<Vec<_>>();
            if game.start.piece_count() == 3 {
                sources.push((&rounded, Layers::ALL));
            }
            for ((tables, layers), has_time) in
                (sources.into_iter()).flat_map(|it| [(it, true), (it, false)])
            {
                let (is_time_up, what) = (|| !has_time, format!("{layers} in {game}"));
                let judge = Judge::new(tables, &game.history()).with_rule(rule);
                let mut judge = judge.reading(layers).until(&is_time_up).hurried();
                let verdict = judge.verdict().unwrap();
                assert_true(&verdict, truth.result(&game), truth.mate(&game), &what);
                let can_prove = has_time && layers.contains(endbase::Layer::Dtz);
                assert!(verdict.doubt.is_none() || !can_prove, "{what}");
                doubts.extend(verdict.doubt);
                for judged in judge.moves().unwrap() {
                    let mv = judged.mv;
                    let mate = judged.verdict.mate.and_then(|_| truth.mate_of(&game, mv));
                    let result = truth.result_of(&game, mv);
                    assert_true(&judged.verdict, result, mate, &format!("{mv}, {what}"));
                }
                let line = Vec::from_iter(judge.line().map(Result::unwrap));
                let end = truth.check_line(&game, &line).current();
                let is_won = can_prove && verdict.outcome.points() != 0;
                assert!(
                    end.is_checkmate() || !(is_won || verdict.mate.is_some()),
                    "{what}"
                );
            }
        }
    }
    assert!(doubts.contains(&Doubt::NoDtz) && doubts.contains(&Doubt::Repetition));
}

#[test]
fn a_study_says_nothing_false() {
    let tables = tables();
    for (rule, has_rule) in RULES {
        let study = Study::new(&tables).with_rule(rule);
        let mut truth = Exhaustive::new(&tables, has_rule);
        for game in games(&tables, 3, 6) {
            let (history, result, mate) = (game.history(), truth.result(&game), truth.mate(&game));
            let words = study.assess(&history, Layers::ALL).unwrap().words();
            Exhaustive::check_words(&game, &words, result, mate);
            let reports = study.move_reports(&history, Layers::ALL).unwrap();
            for report in &reports {
                let (kept, mate) = (
                    truth.result_of(&game, report.mv),
                    truth.mate_of(&game, report.mv),
                );
                Exhaustive::check_words(&game, &report.words(), kept, mate);
            }
            // The best, a middling and the worst move.
            for report in [0, reports.len() / 2, reports.len() - 1].map(|at| &reports[at]) {
                let mistake = study.judge_in(&history, report.mv).unwrap();
                let changes = mistake.is_some_and(|it| it.changes_result());
                let is_worse = truth.result_of(&game, report.mv) < result;
                assert_eq!(changes, is_worse, "{} in {game}", report.mv);
            }
            let best = study.choices(&history, &[], None).unwrap()[0];
            assert_eq!(truth.mate_of(&game, best.mv), mate, "{game}");
            assert_eq!(truth.result_of(&game, best.mv), result, "{game}");
            assert!(study.review(&history, best.mv).unwrap().is_ok(), "{game}");
            let line = study.line_in(&history).unwrap();
            Exhaustive::check_words(&game, &line.verdict(), result, mate);
            let end = truth.check_line(&game, &Vec::from_iter(line.steps.iter().map(|it| it.mv)));
            assert_eq!(line.winner.is_some(), result != 0, "{game}");
            assert_eq!(end.current().is_checkmate(), result != 0, "{game}");
            let moves = game.current().successors();
            let keeping = moves
                .iter()
                .filter(|it| truth.result_of(&game, it.0) == result);
            let is_only = keeping.count() == 1 && moves.len() > 1;
            assert_eq!(line.steps[0].only, is_only, "{game}");
        }
    }
}

fn flags(has_rule: bool) -> &'static [&'static str] {
    if has_rule {
        &[]
    } else {
        &["--no-fifty-move-rule"]
    }
}

#[test]
fn probe_and_line_say_nothing_false() {
    let tables = tables();
    for (_, has_rule) in RULES {
        let mut truth = Exhaustive::new(&tables, has_rule);
        for game in games(&tables, 4, 6) {
            let fen = format!("{} moves {}", game.start, game.move_list());
            let position = game.current();
            let (result, mate) = (truth.result(&game), truth.mate(&game));
            let said = run(command("probe").arg(&fen).args(flags(has_rule)))
                .ok()
                .out;
            let (headline, rest) = said
                .split_once(" to move. ")
                .unwrap()
                .1
                .split_once(".\n")
                .unwrap();
            Exhaustive::check_words(&game, headline, result, mate);
            let rows = Vec::from_iter(rest.lines().filter(|row| row.starts_with("  ")));
            assert_eq!(rows.len(), position.successors().len(), "{said}");
            for row in rows {
                let mv = read_move(&position, &row[2..10]).unwrap();
                let words = row[10..].split("  ").next().unwrap();
                let (result, mate) = (truth.result_of(&game, mv), truth.mate_of(&game, mv));
                Exhaustive::check_words(&game, words, result, mate);
            }
            let line = run(command("line").args(["--json", &fen]).args(flags(has_rule)))
                .ok()
                .json();
            let moves = line["moves"].as_array().unwrap().iter();
            let moves: Vec<Move> = moves
                .map(|mv| mv.as_str().unwrap().parse().unwrap())
                .collect();
            let is_mate = truth.check_line(&game, &moves).current().is_checkmate();
            assert_eq!(
                is_mate.then_some(moves.len() as i32),
                mate.map(i32::abs),
                "{fen}"
            );
            assert_eq!(line["result"] != "1/2-1/2", is_mate, "{fen}");
        }
    }
}

#[test]
fn annotate_marks_just_the_moves_that_change_the_result() {
    let tables = tables();
    for (_, has_rule) in RULES {
        let (mut truth, mut marked) = (Exhaustive::new(&tables, has_rule), 0);
        for whole in games(&tables, 5, 12) {
            let pgn = format!(
                "[FEN \"{}\"]\n{} *",
                whole.start,
                whole
                    .moves
                    .iter()
                    .map(|mv| format!("{mv} {{;}} "))
                    .collect::<String>()
            );
            let said = feed(command("annotate").args(flags(has_rule)), pgn)
                .ok()
                .out;
            let mut game = Played::from_uci(&whole.start.to_string());
            for (&mv, notes) in whole.moves.iter().zip(said.split("{;}")) {
                let (had, has) = (truth.result(&game), truth.result_of(&game, mv));
                assert_eq!(notes.contains(" $4"), has < had, "{mv} in {game}: {notes}");
                if let Some((_, comment)) = notes.split_once("{Endbase: ") {
                    let sentences =
                        Vec::from_iter(comment.trim_end_matches(['.', '}', ' ']).split(". "));
                    Exhaustive::check_words(&game, sentences[1], has, truth.mate_of(&game, mv));
                    let best = sentences[2].split_once(": ").unwrap().1;
                    Exhaustive::check_words(&game, best, had, truth.mate(&game));
                }
                marked += usize::from(has < had);
                game = game.then(mv);
            }
        }
        assert!(marked > 0);
    }
}

/// The player tries to shuffle, against whatever the defence does.
#[test]
fn play_says_nothing_false() {
    let tables = tables();
    let mut truth = Exhaustive::new(&tables, true);
    for script in games(&tables, 6, 9) {
        let mut game = Played::from_uci(&script.start.to_string());
        let mut play = Conversation::start(command("play").arg(script.start.to_string()));
        let mut wanted = script.moves.iter().step_by(2);
        loop {
            // The help marks the end of the screen.
            play.send("help");
            let screen = play.until("Type a move, such as").join("\n");
            if let Some((_, rest)) = screen.split_once("Endbase plays ") {
                let name = rest.split_whitespace().nth(1).unwrap();
                let reply = read_move(&game.current(), name).unwrap();
                game = truth.check_line(&game, &[reply]);
            }
            let Some((before, _)) = screen.split_once(". Fifty-move clock") else {
                break;
            };
            let words = before.lines().last().unwrap();
            Exhaustive::check_words(&game, words, truth.result(&game), truth.mate(&game));
            let Some(&mv) = wanted
                .next()
                .filter(|&&mv| game.current().play(mv).is_some())
            else {
                break;
            };
            play.send(&mv.to_string());
            let verdict = play
                .until(&format!("{} ", san(&game.current(), mv)))
                .pop()
                .unwrap();
            let changes = truth.result_of(&game, mv) < truth.result(&game);
            assert_eq!(
                verdict.contains(" turns a "),
                changes,
                "{verdict} in {game}"
            );
            game = game.then(mv);
        }
    }
}

#[test]
fn a_mate_is_announced_only_if_it_can_be_forced() {
    let tables = tables();
    let best = |text: &str| {
        let best = Study::new(&tables).choices(&Played::from_uci(text).history(), &[], None);
        let best = best.unwrap()[0];
        (best.mv.to_string(), best.outcome, best.mate)
    };
    assert_eq!((best(HELD).1, best(HELD).2), (Wdl::Draw, None));
    assert_eq!(best(ONE_WAY), ("c2c3".into(), Wdl::Win, Some(41)));
    assert_eq!(best(WAY_ROUND), ("e1f1".into(), Wdl::Win, Some(53)));
    let rook = Played::from_uci(ROOK);
    let line = Study::new(&tables).line_in(&rook.history()).unwrap();
    let end = line
        .steps
        .iter()
        .fold(rook, |game, step| game.then(step.mv));
    assert!(end.current().is_checkmate() && end.positions().iter().all(|it| end.count(it) < 3));
    run(command("probe").arg(LATE))
        .ok()
        .says("White to move. White mates in 7.");
    let json = run(command("probe").args(["--json", LATE])).ok().json();
    assert_eq!(json["dtm"], 11);
}

#[test]
fn play_counts_the_repetitions_of_the_moves_that_it_starts_with() {
    let held = feed(command("play").arg(HELD), "hint\nKd4\nundo\n").ok();
    assert_eq!(
        held.out.matches("Draw by repetition. Fifty").count(),
        2,
        "{}",
        held.out
    );
}

#[test]
fn a_move_that_lets_the_game_repeat_turns_a_win_into_a_draw() {
    let pgn = "[FEN \"7k/8/5K2/8/8/8/8/R7 w - - 0 1\"]\n\n\
        1. Rb1 Kg8 2. Ra1 Kh8 3. Rb1 Kg8 4. Ra1 (4. Rh1) (4. Ra1 Kh8) Kh8 1/2-1/2";
    feed(&mut command("annotate"), pgn)
        .ok()
        .says("4. Ra1 $4\n{Endbase: turns a win into a draw. Draw by repetition.")
        .says("2 changed the result");
}

#[test]
fn the_hint_is_natural_and_never_criticised() {
    let tables = tables();
    let hinted = |fen: &str| {
        let start: endbase::Position = fen.parse().unwrap();
        let mut game = Game::new(Study::new(&tables), start, start.turn());
        let hint = game.hint().unwrap().unwrap();
        game.replay(hint.mv).unwrap();
        let mistake: Option<MistakeKind> = game.plies()[0].mistake.as_ref().map(|it| it.kind);
        assert_eq!(mistake, None, "{fen}");
        hint.san
    };
    assert_eq!(hinted("7k/8/8/3b4/8/8/R7/6K1 b"), "Bxa2");
    assert_eq!(hinted("7k/8/8/3n4/8/4P3/8/K7 b"), "Nxe3");
    hinted("8/8/8/4k3/8/8/4P3/R3K3 w - - 90 1");
    hinted("8/8/8/4k3/8/8/8/KR6 w - - 90 80");
}

#[test]
fn a_study_that_was_not_checked_is_named_and_fails() {
    for (fen, moves, why) in [
        (
            "4k2r/8/8/8/8/8/8/4K3 w k - 0 1",
            "1. Kd2",
            "do not cover castling",
        ),
        (
            "4k3/pppp4/8/8/8/8/PPPP4/4K3 w - - 0 1",
            "1. Kd1",
            "it has 10 pieces",
        ),
        (
            "7b/8/6b1/8/5Nk1/4K3/8/8 b - - 0 1",
            "1... Bf5",
            "no table for KBBvKN",
        ),
        ("4k3/8/4P3/4K3/8/8/8/8 w - - 0 1", "", "it has no moves"),
    ] {
        let pgn = format!("\n[Event \"Tourney\"]\n[FEN \"{fen}\"]\n\n{moves} 1/2-1/2\n");
        let done = feed(command("annotate").arg("--study"), &pgn).failed();
        let done = done
            .says("line 2: the study \"Tourney\" is unchecked: ")
            .says(why);
        assert_eq!(done.says("1 study is unchecked").out, pgn);
    }
    let unsound = "[FEN \"4k3/8/4P3/4K3/8/8/8/8 w - - 0 1\"] 1. Kd6 Kd8 1-0";
    let once = feed(command("annotate").arg("--study"), unsound).ok();
    feed(command("annotate").arg("--study"), once.out).says("1 wrong result");
}
