//! Without DTM, `uci` has the engine choose among the moves that keep the result.

use std::collections::BTreeSet;
use std::path::Path;

use testkit::syzygy_tables;

use crate::support::*;
use crate::uci::search;

/// An engine that shows each `go`, and answers it with the lines that `say` has given it.
const ENGINE: &str = r#"
while read -r word rest; do
    case $word in
        say) answer="$answer$rest\n" ;;
        go) printf "info string go $rest\n$answer"; answer= ;;
        quit) exit ;;
    esac
done"#;
/// Kb6 and Kc7 mate in two.
const KRVK: &str = "fen k7/8/2K5/8/8/8/8/7R w - - 0 1";

fn start(folder: &Path) -> Conversation {
    let mut command = on(folder, "uci");
    Conversation::start(command.args(["--timeout", "60000", "--", "sh", "-c", ENGINE]))
}

fn ask(uci: &mut Conversation, position: &str, go: &str, answer: &[&str]) -> String {
    (answer.iter()).for_each(|line| uci.send(&format!("say {line}")));
    search(uci, position, go)
}

fn offered(said: &str) -> BTreeSet<&str> {
    let moves = said.lines().find_map(|it| it.split_once(" searchmoves "));
    moves.map_or(BTreeSet::new(), |it| it.1.split(' ').collect())
}

#[test]
fn the_engine_gets_the_safe_wins_and_no_other_move() {
    let mut uci = start(syzygy_tables());
    let position = "fen 8/8/8/8/8/k7/2R5/K7 w - - 0 1";
    let said = ask(&mut uci, position, "go depth 5", &["bestmove c2h2"]);
    assert!(offered(&said).len() > 10 && said.contains("go depth 5 searchmoves "));
    assert!(said.contains("score cp 20000 ") && said.ends_with("pv c2h2\nbestmove c2h2"));

    let position = "fen 8/8/8/8/8/2k5/7R/K7 w - - 0 1";
    let go = "go searchmoves h2h8 h2c2 h2g2 depth 5";
    let said = ask(&mut uci, position, go, &["bestmove h2g2 ponder c3b3"]);
    assert_eq!(offered(&said), ["h2g2", "h2h8"].into());
    assert!(said.ends_with("bestmove h2g2 ponder c3b3"), "{said}");
}

#[test]
fn an_engine_that_ignores_the_list_is_overruled() {
    let mut uci = start(syzygy_tables());
    let position = "fen 8/8/8/8/8/2k5/7R/K7 w - - 0 1";
    let answer = ["info score cp 500 pv h2c2 c3c2", "bestmove h2c2"];
    let said = ask(&mut uci, position, "go", &answer);
    assert!(!said.contains("h2c2"), "{said}");
    assert!(offered(&said).contains(said.rsplit(' ').next().unwrap()));
}

#[test]
fn only_a_whole_mate_is_printed_beyond_its_first_move() {
    let mut uci = start(syzygy_tables());
    let whole = "info depth 5 score mate 2 pv c6b6 a8b8 h1h8";
    let answer = [
        "info depth 1 score cp 600 lowerbound wdl 990 10 0 nodes 7 pv h1h7 a8b8 h7b7",
        "info depth 2 currmove c6b6",
        "info depth 3 score mate 2 pv c6b6 a8b8",
        "info depth 4 score mate 2 pv c6b6 a8b8 h1h7",
        whole,
        "bestmove c6b6",
    ];
    let said = ask(&mut uci, KRVK, "go", &answer);
    let expected = [
        "info depth 1 nodes 7 score cp 20000 pv h1h7",
        "info depth 2 currmove c6b6",
        "info depth 3 score cp 20000 pv c6b6",
        "info depth 4 score cp 20000 pv c6b6",
        whole,
        "bestmove c6b6",
    ];
    assert!(said.ends_with(&expected.join("\n")), "{said}");
}

#[test]
fn a_loser_may_take_a_piece_that_shortens_the_dtz() {
    let folder = layers_of("KQQvK", "wdl,dtz");
    let position = "fen 1Q6/5Q2/6k1/8/8/7K/8/8 b - - 0 1";
    let said = ask(
        &mut start(folder.path()),
        position,
        "go",
        &["bestmove g6f7"],
    );
    assert!(said.ends_with("pv g6f7\nbestmove g6f7"), "{said}");
    assert!(said.contains("score cp -20000 "), "{said}");
}

#[test]
fn without_dtz_the_engine_scores_the_wins_that_cannot_be_proved() {
    let capture = "fen 7k/8/8/8/8/8/7K/rQ6 w - - 90 70".to_owned();
    let late = format!("fen {}", BROWNE.replace("0 1", "35 1"));
    for (layers, position, score) in [
        ("wdl", format!("fen {BROWNE}"), None),
        ("wdl", capture, Some("cp 20000")),
        ("wdl,dtm", format!("fen {BROWNE}"), Some("mate 35")),
        ("wdl,dtm", late, None),
    ] {
        let folder = layers_of("KQvKR", layers);
        let said = ask(
            &mut start(folder.path()),
            &position,
            "go",
            &["bestmove 0000"],
        );
        assert!(!said.ends_with("0000"), "{layers} {position}: {said}");
        assert_eq!(offered(&said).is_empty(), score.is_some(), "{said}");
        let words = format!(" score {}", score.unwrap_or_default());
        assert_eq!(said.contains(&words), score.is_some(), "{said}");
    }
}
