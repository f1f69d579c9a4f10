use std::process::Command;

use testkit::daemon::{Daemon, eventually};
use testkit::{endbase, small_tables};

use crate::support::*;

/// An engine that shows which `go` reached it, and answers with a move that no table would give.
pub const ENGINE: &str = r#"
while read -r line; do
    case $line in
        uci) echo uciok ;;
        isready) echo readyok ;;
        go*infinite*) searching=1 ;;
        go*) echo "info string $line"; echo "bestmove 0000" ;;
        stop) [ -n "$searching" ] && sleep 0.2 && echo "bestmove 0000"; searching= ;;
        crash) exit 3 ;;
        quit) exit ;;
    esac
done"#;

pub fn wrapping(mut command: Command) -> Command {
    command.args(["--timeout", "60000", "--", "sh", "-c", ENGINE]);
    command
}

pub fn start() -> Conversation {
    Conversation::start(&mut wrapping(command("uci")))
}

/// All that is said in answer to `go`, as one text.
pub fn search(uci: &mut Conversation, position: &str, go: &str) -> String {
    uci.send(&format!("position {position}\n{go}"));
    uci.until("bestmove").join("\n")
}

#[test]
fn a_piped_script_is_answered_in_order_by_the_tables_and_the_engine() {
    let script = format!(
        "uci\r\nisready\r\nposition fen {BROWNE}\r\ngo\r\nposition startpos moves e2e4\r\ngo depth 3\r\n"
    );
    let said = feed(&mut wrapping(command("uci")), script).ok().out;
    let starts = [
        "option name MultiPV",
        "uciok",
        "readyok",
        "info depth 69 multipv 1 score mate 35 ",
        "bestmove",
        "info string go depth 3",
        "bestmove 0000",
    ];
    assert_eq!(said.lines().count(), starts.len(), "{said}");
    assert!(
        said.lines()
            .zip(starts)
            .all(|(line, start)| line.starts_with(start)),
        "{said}"
    );
    let line = said
        .lines()
        .find_map(|line| line.split_once(" pv "))
        .unwrap()
        .1;
    assert_eq!(line.split(' ').count(), 69);
}

#[test]
fn the_score_is_a_mate_only_where_the_mate_fits_the_clock() {
    let mut uci = start();
    let browne = |clock| format!("fen K3r3/8/5k2/Q7/8/8/8/8 w - - {clock} 60");
    for (position, score) in [
        (browne(31), "mate 35"),
        (browne(40), "cp 0"),
        // The mate in 6 would be too late.
        ("fen 8/8/8/8/8/2k5/7P/K2Q4 w - - 98 80".into(), "mate 7"),
    ] {
        let said = search(&mut uci, &position, "go wtime 600000 btime 600000");
        assert!(said.contains(&format!("score {score} ")), "{said}");
    }
    // Whether a mate is in time here takes a search, which the clock may cut short.
    let said = search(&mut uci, &browne(39), "go wtime 80000 btime 80000");
    let is_won = said.contains("score cp 19939 ") || said.contains("score mate ");
    assert!(is_won, "{said}");
    assert!(search(&mut uci, "fen 8/3K4/3R4/4k3/8/8/8/6q1 w - - 0 69", "go").contains("mate -26 "));
}

#[test]
fn searchmoves_and_multipv_choose_the_lines() {
    let mut uci = start();
    uci.send("setoption name MultiPV value 3");
    let position = "fen 7k/8/6K1/8/8/8/8/R7 w - - 0 1";
    let all = search(&mut uci, position, "go");
    assert!(
        all.contains("multipv 3 score mate 2 ") && all.ends_with("bestmove a1a8"),
        "{all}"
    );
    let some = search(&mut uci, position, "go searchmoves a1h1 a1b1 depth 5");
    assert!(
        some.contains("bestmove a1b1") && some.contains("multipv 2") && !some.contains("multipv 3"),
        "{some}"
    );
}

#[test]
fn the_move_waits_for_stop_or_ponderhit() {
    let mut uci = start();
    for (go, release) in [
        ("go infinite", "stop"),
        ("go ponder", "ponderhit"),
        ("go ponder", "stop"),
    ] {
        uci.send(&format!("position fen {BROWNE}\n{go}"));
        uci.until("info depth");
        uci.send("isready");
        assert_eq!(uci.until("readyok"), ["readyok"]);
        uci.send(release);
        assert!(uci.until("bestmove")[0].contains(" ponder "));
    }
}

#[test]
fn the_engines_late_move_is_not_overtaken() {
    let mut uci = start();
    uci.send("position startpos\ngo infinite\nstop");
    assert_eq!(
        search(&mut uci, &format!("fen {BROWNE}"), "go"),
        "bestmove 0000"
    );
    assert!(uci.until("bestmove")[0].contains("mate 35"));
}

#[test]
fn a_win_goes_round_a_repetition_and_a_loss_takes_one() {
    let mut uci = start();
    let start = "fen 7k/8/5K2/8/8/8/8/R7 w - - 0 1";
    assert!(search(&mut uci, start, "go").contains("score mate 2 "));
    // The position after Kg6, which mates in two, has stood twice.
    let twice = format!("{start} moves f6g6 h8g8 g6f6 g8h8 f6g6 h8g8 g6f6 g8h8");
    let said = search(&mut uci, &twice, "go searchmoves f6g6 a1b1");
    assert!(said.contains("bestmove a1b1"), "{said}");
    let defending = format!("{start} moves a1b1 h8g8 b1a1 g8h8 a1b1 h8g8 b1a1");
    let said = search(&mut uci, &defending, "go");
    assert!(
        said.contains("score cp 0 ") && said.ends_with("bestmove g8h8"),
        "{said}"
    );
}

#[test]
fn the_engine_plays_what_the_tables_cannot() {
    let mut uci = start();
    for position in [
        "fen 4k3/8/8/8/8/8/8/4K2R w K - 0 1",
        "fen 7b/8/6b1/8/5Nk1/4K3/8/8 b - - 0 1",
        "fen R6k/8/7K/8/8/8/8/8 b - - 0 1",
        "fen K3r3/8/5k2/Q7/8/8/8/8 w - - 0 1 moves a1a2",
        "nonsense",
    ] {
        assert!(
            search(&mut uci, position, "go").ends_with("0000"),
            "{position}"
        );
    }
    let castled = search(
        &mut uci,
        "fen 4k3/8/8/8/8/8/8/4K2R w K - 0 1 moves e1g1",
        "go",
    );
    assert!(castled.contains("score mate -"), "{castled}");
}

#[test]
fn the_engine_plays_if_the_daemon_is_away_or_silent() {
    let folder = tempfile::tempdir().unwrap();
    let _silent = std::os::unix::net::UnixListener::bind(folder.path().join("silent")).unwrap();
    for socket in ["away", "silent"] {
        let mut command = endbase();
        command
            .args(["uci", "--socket"])
            .arg(folder.path().join(socket));
        let mut uci = Conversation::start(&mut wrapping(command));
        let said = search(&mut uci, &format!("fen {BROWNE}"), "go wtime 800 btime 800");
        assert!(
            said.contains("info string endbase: ") && said.ends_with("0000"),
            "{said}"
        );
    }
}

#[test]
fn an_engine_that_is_absent_or_dies_is_a_failure() {
    run(command("uci").args(["--", "/no/engine"]))
        .failed()
        .says("cannot start the engine /no/engine");
    let mut uci = start();
    uci.send("crash");
    assert_eq!(uci.child.wait().unwrap().code(), Some(1));
}

#[test]
fn the_tables_take_over_again_when_the_daemon_is_back() {
    let mut daemon = Daemon::start(&[small_tables()], &[]);
    daemon.kill();
    let mut command = endbase();
    command.args(["uci", "--socket"]).arg(daemon.socket());
    let mut uci = Conversation::start(&mut wrapping(command));
    let position = format!("fen {BROWNE}");
    assert!(search(&mut uci, &position, "go").ends_with("0000"));
    daemon.restart();
    eventually("the tables play", || {
        search(&mut uci, &position, "go").contains("mate 35")
    });
}
