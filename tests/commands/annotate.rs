use std::fs;

use crate::support::*;

const START: &str = "[Event \"?\"]\n[FEN \"1k6/8/8/8/8/8/R7/K7 w - - 0 1\"]\n\n";
const BLUNDER: &str = "{Endbase: turns a win into a draw. Draw. Best is ";

fn annotate(pgn: impl AsRef<[u8]>) -> Outcome {
    feed(&mut command("annotate"), pgn).ok()
}

/// `annotated` without what the command adds.
fn stripped(annotated: &[u8]) -> Vec<u8> {
    let mut bytes = annotated.to_vec();
    while let Some(start) = bytes.windows(9).position(|text| text == b"{Endbase:") {
        let end = start
            + bytes[start..]
                .iter()
                .position(|&byte| byte == b'}')
                .unwrap();
        let before = bytes[..start].trim_ascii_end();
        let glyph = before.strip_suffix(b" $4").or(before.strip_suffix(b" $6"));
        bytes.drain(glyph.unwrap_or(before).len()..=end);
    }
    bytes
}

#[test]
fn an_export_keeps_every_byte_and_a_second_run_adds_nothing() {
    let pgn: &[u8] = b"\xef\xbb\xbf[Event \"Caf\xe9 \"A\" [b]\"]\r\n[White \"H\xfcbner\"]\r\n\
        [SetUp \"1\"]\r\n[FEN \"1k6/8/8/8/8/8/R7/K7 w - - 0 0\"]\r\n\r\n\
        {[%evp 0,1] \xe9\r\n[%clk 0:01:00] (1-0} 1.Ra8+ $18 {so} (1. Ra7?? ; rest (\r\n\
        1... Kxa7) (1. Kb2 -- 2.Ra8+ +- (2. Kb3)) 1...Kxa8 1/2-1/2\r\n\r\n\
        % escaped\r\n[Event \"Opening\"]\r\n\r\n1. e4 e5 2. Ng1-f3 Nc6 3. Bc4 Bc5 4. 0-0 *\r\n";
    let once = annotate(pgn).says("3 changed the result");
    let once = once
        .says(&format!("1.Ra8+ $18 $4\r\n{BLUNDER}"))
        .says(&format!("Ra7??\r\n{BLUNDER}"));
    assert!(!once.err.contains("line"), "{}", once.err);
    assert_eq!(stripped(&once.bytes), pgn);
    assert_eq!(annotate(&once.bytes).bytes, once.bytes);
}

#[test]
fn a_bad_game_is_reported_and_copied_and_the_next_is_annotated() {
    let good = format!("{START}1. Ra8+ *\n");
    for (bad, why) in [
        (
            format!("{START}1. Ra8+ Kb8 *\n"),
            "line 4: \"Kb8\" is not a legal move",
        ),
        (
            format!("{START}1. Ra8+ {{never closed\n\n"),
            "comment is never closed",
        ),
        (
            format!("{START}1. Ra8+ (1. Kb1 *\n\n"),
            "variation is never closed",
        ),
        (
            format!("[Variant \"Atomic\"]\n{START}1. Ra8+ *\n"),
            "Atomic",
        ),
        (
            "[FEN \"8/8 w\"]\n1. Ra8+ *\n".to_owned(),
            "line 1: the FEN tag",
        ),
    ] {
        let done = annotate(format!("{bad}{good}"))
            .says(why)
            .says("1 bad game");
        let rest = done.out.strip_prefix(&bad).expect(&done.out);
        assert!(rest.contains(BLUNDER), "{rest}");
    }
}

#[test]
fn a_game_is_judged_from_where_it_enters_the_tables_and_with_its_clock() {
    let castles = annotate("[FEN \"8/8/8/8/8/8/6k1/4K2R w K - 0 1\"]\n1. Kd1 Kg3 *\n");
    castles
        .says("judged 1 move: 1 changed the result")
        .says("Kg3 $4");
    let late = annotate("[FEN \"8/8/6k1/3B4/3K4/4N3/8/8 w - - 53 106\"]\n106. Kc3 *\n");
    late.says("turns a win into a draw. Draw by the fifty-move rule");
    let unknown = annotate("[FEN \"7b/8/6b1/8/5Nk1/4K3/8/8 b - - 0 1\"]\n1... Bf5 *\n");
    unknown.says("tables are missing to judge the moves in KBBvKN");
}

#[test]
fn a_game_is_written_before_the_next_arrives() {
    let mut annotate = Conversation::start(&mut command("annotate"));
    annotate.send(&format!("{START}1. Ra8+ *"));
    annotate.until(BLUNDER);
}

#[test]
fn the_input_is_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let pgn = format!("{START}1. Ra8+ *\n");
    fs::write(folder.path().join("a.pgn"), &pgn).unwrap();
    let to = |output| {
        run(command("annotate")
            .current_dir(&folder)
            .args(["a.pgn", "-o", output]))
    };
    to("./a.pgn").failed().says("is the input");
    to("b.pgn").ok();
    assert_eq!(
        stripped(&fs::read(folder.path().join("b.pgn")).unwrap()),
        pgn.as_bytes()
    );
}
