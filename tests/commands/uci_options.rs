//! What `uci` makes of options, analysis and the order of commands.

use crate::support::*;
use crate::uci::{search, start, wrapping};

#[test]
fn no_line_swallows_ponderhit_or_isready() {
    let mut uci = start();
    for between in ["debug off", "setoption name Hash value 1", "", "xyzzy"] {
        uci.send(&format!(
            "position fen {BROWNE}\ngo ponder wtime 600000 btime 600000"
        ));
        uci.send(&format!("{between}\nisready"));
        let said = uci.until("readyok").join("\n");
        assert!(!said.contains("bestmove"), "{said}");
        uci.send(&format!("{between}\nponderhit"));
        assert!(!uci.until("bestmove").join("\n").ends_with("0000"));
    }
}

#[test]
fn the_engines_options_bind_the_tables() {
    let mut uci = start();
    let late = "fen 8/8/8/4k3/8/8/8/KR6 w - - 90 80";
    uci.send("setoption name UCI_ShowWDL value true");
    assert!(search(&mut uci, late, "go").contains("score cp 0 wdl 0 1000 0 "));
    uci.send("setoption name syzygy50moverule value False");
    let said = search(&mut uci, late, "go");
    assert!(
        said.contains("score mate ") && said.contains(" wdl 1000 0 0 "),
        "{said}"
    );
    assert!(search(&mut uci, &format!("{late} moves a1b2"), "go").contains(" wdl 0 0 1000 "));
    for (name, weak, strong) in [
        ("UCI_LimitStrength", "true", "false"),
        ("Skill Level", "3", "20"),
        ("SyzygyProbeLimit", "0", "7"),
        ("SyzygyProbeLimit", "2", "3"),
    ] {
        uci.send(&format!("setoption name {name} value {weak}"));
        assert!(search(&mut uci, late, "go").ends_with("0000"));
        uci.send(&format!("setoption name {name} value {strong}"));
        assert!(search(&mut uci, late, "go").contains("tbhits"));
    }
}

#[test]
fn a_stale_right_to_castle_counts_only_in_chess960() {
    let mut uci = start();
    let position = "fen 6k1/8/8/8/8/8/8/2K2R2 w KQkq - 0 1";
    assert!(search(&mut uci, position, "go").contains("score mate "));
    uci.send("setoption name UCI_Chess960 value true");
    assert!(search(&mut uci, position, "go").ends_with("0000"));
}

#[test]
fn in_analysis_every_line_runs_to_mate_however_short_the_wait_for_a_move() {
    let mut command = command("uci");
    command.args(["--timeout", "200", "--", "sh", "-c", crate::uci::ENGINE]);
    let mut uci = Conversation::start(&mut command);
    uci.send(&format!(
        "setoption name MultiPV value 3\nposition fen {BROWNE}\ngo infinite"
    ));
    let mut whole = 0;
    while whole < 3 {
        let line = uci.until("info").pop().unwrap();
        // On a busy machine the engine may get the search, and it is started again.
        if line.contains("away") {
            uci.send("stop\ngo infinite");
        } else if let Some((head, moves)) = line.split_once(" pv ") {
            let mate = head
                .split(' ')
                .skip_while(|&word| word != "mate")
                .nth(1)
                .unwrap();
            let mate: i32 = mate.parse().unwrap();
            let is_whole = moves.split(' ').count() as i32 == 2 * mate.abs() - i32::from(mate > 0);
            whole = if head.contains("multipv 1 ") {
                0
            } else {
                whole
            } + usize::from(is_whole);
        }
    }
}

#[test]
fn a_draw_keeps_its_last_piece() {
    let mut uci = start();
    let said = search(&mut uci, "fen 8/8/8/6k1/K7/7P/8/8 w - - 0 1", "go depth 1");
    assert!(said.contains("bestmove a4"), "{said}");
    // Taking the rook would leave bare kings.
    let said = search(&mut uci, "fen 8/8/3k4/3r4/8/8/3R4/3K4 w - - 0 1", "go");
    assert!(!said.contains("bestmove d2d5"), "{said}");
}

#[test]
fn a_long_script_is_answered_in_full_and_a_long_line_is_dropped() {
    let search = "position fen 7k/8/6K1/8/8/8/8/R7 w - - 0 1\ngo\n";
    let script = format!(
        "{}position {}\ngo\n",
        search.repeat(200),
        "x".repeat(2 << 20)
    );
    let done = feed(&mut wrapping(command("uci")), script).ok();
    assert_eq!(done.out.matches("bestmove a1a8").count(), 200);
    assert!(
        done.says("longer than 1 MiB")
            .out
            .ends_with("bestmove 0000\n")
    );
}
