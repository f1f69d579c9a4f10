//! PGN as people have it.

use std::io::Write;

use crate::support::*;

const QUEEN: &str = "[FEN \"6k1/8/8/8/8/8/1Q6/K7 w - - 0 1\"]\n\n";
const SAAVEDRA: &str = "[FEN \"8/8/1KP5/3r4/8/8/8/k7 w - - 0 1\"]\n\n";
const THROWN: &str = " $4\n{Endbase: turns a win into a draw.";

fn annotate(pgn: impl AsRef<[u8]>, flags: &[&str]) -> Outcome {
    feed(command("annotate").args(flags), pgn).ok()
}

#[track_caller]
fn is_followed(done: Outcome) -> Outcome {
    assert_eq!(done.err.lines().count(), 1, "{}{}", done.out, done.err);
    done
}

#[test]
fn every_way_of_writing_a_game_gives_the_same_verdicts() {
    for moves in [
        "1. Qg7+ Kg7 1/2-1/2",
        "1. b2g7 g8g7 1/2-1/2",
        "1. B2-G7 G8xG7",
        "1. Qb2–g7+ Kg8:g7 ½–½",
        "1. Qg7+ Kxg71/2-1/2",
        "1. Qg7+ Kxg7½-½",
        "1.Qg7+Kxg7*",
        "1 qg7 kxg7 1—0",
        "1. ♕g7+, ♚×g7 0–1",
        "1. Qg7+ ) ] } Kxg7 [ 1:0",
        "[#] 1. Qg7+ [%clk 0:01:00] 1… Kxg7 0-0",
    ] {
        is_followed(annotate(format!("{QUEEN}{moves}\n"), &[]))
            .says("judged 2 moves: 1 changed the result")
            .says(THROWN);
    }
    let windows = [QUEEN.as_bytes(), b"1. Qg7+ Kxg7 \xbd\x96\xbd"].concat();
    is_followed(annotate(windows, &[])).says("judged 2 moves");
    for promotion in ["c8Q", "c8=Q", "c8(Q)", "c8/Q", "c7c8q", "Pc8=Q"] {
        let moves = "1. c7 Rd6+ 2. Kb5 Rd5+ 3. Kb4 Rd4+ 4. Kb3 Rd3+ 5. Kc2 Rd4 6.";
        is_followed(annotate(
            format!("{SAAVEDRA}{moves} {promotion} Rc4+ *"),
            &[],
        ))
        .says(&format!("{promotion}{THROWN}"));
    }
    for castling in ["O-O", "0-0", "o-o+", "e1g1", "e1h1", "O–O"] {
        let pgn = format!("[FEN \"k7/8/8/8/8/8/8/4K2R w K - 0 1\"] 1. {castling} Kb7 *");
        is_followed(annotate(pgn, &[])).says("judged 1 move");
    }
}

#[test]
fn null_moves_spare_brackets_and_odd_tags_are_passed() {
    for pgn in [
        format!("{QUEEN}1. 0000 Kf8 2. Qg7+ *"),
        format!("{QUEEN}1. -- Kf8 2. Qg7+ *"),
        format!("{QUEEN}1. Qg7+ (1. Qb7)) Kxg7 1/2-1/2"),
        format!("[Event \"Open [\\\"B\\\"] group\"]\n{QUEEN}1. Qg7+ *"),
        format!("[Event \"Open [\"B\"] group\"]\n{QUEEN}1. Qg7+ *"),
        format!("[Site \"C:\\\"][Round 1]{QUEEN}1. Qg7+ *"),
        format!("[Variant \"Regular\"]\n{QUEEN}1. Qg7+ *"),
        format!("{QUEEN}[Variant \"Chess 960\"]\n1. Qg7+ *"),
    ] {
        is_followed(annotate(pgn, &[])).says(&format!("Qg7+{THROWN}"));
    }
}

#[test]
fn another_variant_is_copied_whatever_its_name_holds() {
    for name in ["Atomic960", "Crazyhouse From Position", "Non-standard"] {
        let pgn = format!("{QUEEN}[Variant \"{name}\"]\n1. Qg7+ *\n");
        assert_eq!(annotate(&pgn, &[]).says(name).says("1 bad game").out, pgn);
    }
}

#[test]
fn a_right_to_castle_is_chess960s_only_in_chess960() {
    let game = |tag, rights| {
        let fen = format!("[FEN \"6k1/8/8/8/8/8/8/2K2R2 w {rights} - 0 1\"]");
        annotate(format!("{fen}{tag}\n1. Rf8+ Kxf8 1/2-1/2"), &[])
    };
    game("", "KQkq").says(&format!("Rf8+{THROWN}"));
    game("", "K").says(&format!("Rf8+{THROWN}"));
    game("", "F").says("judged 1 move: 0 changed");
    game("[Variant \"Chess960\"]", "K").says("judged 1 move: 0 changed");
    let untagged = "[FEN \"1k2r3/1pppp3/8/8/8/8/PPPP4/1K2R3 w Kk - 0 1\"] 1. O-O *";
    is_followed(annotate(untagged, &[]));
}

#[test]
fn a_bad_move_in_a_variation_costs_only_that_variation() {
    let moves = "1. c7 Rd6+ 2. Kc5 (2. Kb5 Rd5+ 3. Kb3 (3. Kb4) Rd1) (2. Kb7) Rd1 1–0\n";
    let done = annotate(format!("{SAAVEDRA}{moves}"), &[])
        .says("line 3: \"Kb3\" is not a legal move at move 3")
        .says(&format!("Kc5{THROWN}"))
        .says(&format!("Kb7{THROWN}"));
    assert!(!done.err.contains("bad game"), "{}", done.err);
}

#[test]
fn other_languages_are_read_when_named_and_never_guessed() {
    for (language, moves) in [
        ("de", "1. Dg7+ Kxg7"),
        ("KDTLS", "1. Dg7+ Kxg7"),
        ("fr", "1. Dg7+ Rxg7"),
        ("ru", "1. Фg7+ Кр:g7"),
    ] {
        let pgn = format!("{QUEEN}{moves} *\n");
        is_followed(annotate(&pgn, &["--letters", language])).says(THROWN);
        assert_eq!(annotate(&pgn, &[]).says("--letters ").out, pgn);
    }
    // The pawn could take too, and the queen was meant.
    let both = "[FEN \"7k/8/8/4r3/3P4/8/4Q3/K7 w - - 0 1\"] 1. Dxe5+ *";
    annotate(both, &[]).says("--letters de");
    let unknown = run(command("annotate").args(["--letters", "xx"]));
    assert_eq!(unknown.says("de sv").code, Some(2));
}

#[test]
fn games_are_read_from_gzip_and_utf16_and_from_one_line() {
    let pgn = format!("{QUEEN}1. Qg7+ Kxg7 *\n").repeat(2);
    let expected = annotate(&pgn, &[]).says("2 changed the result").out;
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packer.write_all(pgn.as_bytes()).unwrap();
    let packed = packer.finish().unwrap();
    assert_eq!(annotate(&packed, &[]).out, expected);
    feed(&mut command("annotate"), &packed[..packed.len() - 9]).failed();
    let marked = format!("\u{feff}{pgn}");
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(annotate(utf16, &[]).out, expected);
    annotate(pgn.replace('\n', " "), &[]).says("judged 4 moves: 2 changed the result");
    let bzip2 = feed(&mut command("annotate"), b"BZh9....");
    bzip2.failed().says("bzcat");
}

#[test]
fn a_cursed_win_given_up_is_counted_as_such_or_as_a_win_without_the_rule() {
    let pgn = QUEEN.replace("0 1", "95 60") + "60. Qg7+ *";
    annotate(&pgn, &[]).says("0 changed the result, 0 lost time and 1 gave up a cursed win");
    annotate(&pgn, &["--no-fifty-move-rule"]).says(THROWN);
}

#[test]
fn marks_can_be_fewer_and_lines_and_a_summary_added_once() {
    let pgn = format!("{QUEEN}1. Qb1 Kf8 2. Qg6 Ke7 3. Qe6+ {{oops}} Kxe6 1/2-1/2\n");
    assert!(annotate(&pgn, &[]).out.contains("$6"));
    let flags = ["--only-results", "--better-line", "--summary"];
    let once = annotate(&pgn, &flags)
        .says("{oops}\n({Endbase: better is} 3. ")
        .says("#)")
        .says("Kxe6\n{Endbase summary: Of White's 3 moves in the tables, 1 changed the result");
    assert!(!once.out.contains("$6"), "{}", once.out);
    assert_eq!(is_followed(annotate(&once.out, &flags)).out, once.out);
    assert_eq!(
        annotate(&pgn, &["--summary"])
            .out
            .matches("summary")
            .count(),
        1
    );
    let french = ["--letters", "fr", "--better-line"];
    let translated = annotate(format!("{QUEEN}1. Dg7+ *"), &french).out;
    let line = translated.split_once("better is").unwrap().1;
    assert!(line.contains('D') && !line.contains(['Q', 'K']), "{line}");
}

/// Barbier and Saavedra, 1895. 4. Kc3 is its well-known dual.
#[test]
fn a_study_has_its_duals_told_from_moves_that_waste_time() {
    let moves = "1. c7 Rd6+ 2. Kb5 Rd5+ 3. Kb4 Rd4+ 4. Kb3 Rd3+ 5. Kc2 Rd4 6. c8=R Ra4 7. Kb3 1-0";
    let done = annotate(format!("{SAAVEDRA}{moves}\n"), &["--study"])
        .says("3. Kb4\n{Endbase: Kb6 only wastes time.}")
        .says("4. Kb3\n{Endbase: Dual: Kc3 also wins. Kb5 only wastes time.}")
        .says("6. c8=R\n{Endbase: Kb3 and Kc3 only waste time.}")
        .says("found 0 cooks, 1 dual, ");
    assert_eq!(annotate(&done.out, &["--study"]).out, done.out);
}

#[test]
fn a_study_may_be_cooked_or_have_another_result_than_it_states() {
    let cooked = "[FEN \"7k/8/6K1/8/8/8/8/1Q6 w - - 99 1\"] 1. Qb8# 1-0";
    annotate(cooked, &["--study"]).says("{Endbase: Cook: ");
    let drawn = "[FEN \"4k3/8/4P3/4K3/8/8/8/8 w - - 0 1\"] 1. Kd6 Kd8 1-0";
    annotate(drawn, &["--study"])
        .says("The study is unsound. Before this move: Draw.")
        .says("1 wrong result");
    // Réti, 1921.
    let reti = "[FEN \"7K/8/k1P5/7p/8/8/8/8 w - - 0 1\"] 1. Kg7 h4 2. Kf6 Kb6 3. Ke5 1/2-1/2";
    annotate(reti, &["--study"]).says("found 0 cooks, 0 duals");
}
