//! Positions as people paste them, and lists of them as people save them.

use std::fs;
use std::io::Write;

use serde_json::Value;
use testkit::daemon::Daemon;

use crate::support::*;

/// White mates in 13 plies.
const FEN: &str = "6k1/8/8/8/8/8/1Q6/K7 w - - 0 1";
const EPD: &str = "6k1/8/8/8/8/8/1Q6/K7 w - -";

fn answers(list: impl AsRef<[u8]>) -> Vec<Value> {
    let done = feed(command("probe").args(["--json", "-"]), list).ok();
    let lines = done.out.lines();
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn every_form_of_list_gives_one_answer_for_its_position() {
    let linked = FEN.replace(' ', "_");
    for list in [
        format!("{FEN},easy"),
        format!("7;{FEN};easy"),
        format!("\"{FEN}\",\"a, b\""),
        format!("{EPD}\t99\t7"),
        format!("id,fen,theme\n7,{FEN},easy"),
        format!("sep=;\r\nId;\"FEN\"\r\n;{FEN}\r\n;;\r\n"),
        format!("fen\n{EPD} c0 \"a, b\";"),
        format!("My puzzles,,\n\nid,fen,theme\n7,{FEN},easy"),
        format!("```\n{FEN}\n```"),
        format!("Nr,Stellung\n1,{FEN}"),
        format!("after,FEN,note\n{BROWNE},{FEN},\"two\nlines, \"\"quoted\"\"\""),
        format!("{EPD}; +- simple"),
        format!("{EPD} c0 \"set hmvc to taste\";"),
        format!("{EPD} bm Qb7, Qf6; c1 \"x; hmvc 99;\";"),
        FEN.replace("- -", "KQkq -"),
        format!("https://lichess.org/analysis/standard/{linked}?color=white#0"),
        format!("lichess.org/editor/{}", FEN.replace(' ', "%20")),
        format!("https://www.chessdb.cn/queryc_en/?{linked}"),
        format!("chessdb.cn/queryc/?{}", FEN.replace(' ', "%20")),
        format!("http://www.chessdb.cn/cdb.php?action=queryall&board={linked}"),
        format!("https://syzygy-tables.info/?fen={linked}"),
        format!(
            "https://tablebase.lichess.ovh/standard?fen={}",
            FEN.replace('/', "%2F").replace(' ', "+")
        ),
    ] {
        let found = answers(format!("{list}\n"));
        let gist: Vec<_> = found
            .iter()
            .map(|it| (it["category"].as_str(), it["dtm"].as_i64()))
            .collect();
        assert_eq!(gist, [(Some("win"), Some(13))], "{list}: {found:?}");
    }
}

#[test]
fn moves_after_a_position_are_played_or_refused_and_never_dropped() {
    for moves in ["moves b2g7", "moves 1. Qg7+ Kxg7"] {
        assert_eq!(answers(format!("position fen {FEN} {moves}"))[0]["wdl"], 0);
    }
    assert_eq!(
        answers("4k3/8/8/8/8/8/8/4K2R w K - 0 1 moves e1g1")[0]["wdl"],
        -2
    );
    for (text, why) in [
        (format!("{FEN} moves b2g8"), "\"b2g8\" is not a legal move"),
        (format!("{FEN} 1. Qg7+"), "put the word moves"),
        (format!("{FEN},{BROWNE}"), "several positions"),
        (
            "startpos moves e2e4".to_owned(),
            "32 pieces, and tables go up to 7",
        ),
        (
            "4k3/ppp5/8/8/8/8/PPP5/4K3 w".to_owned(),
            "8 pieces, and tables go up to 7",
        ),
        ("4k3/pp6/8/8/8/8/PPP5/4K3 w".to_owned(), "KPPPvKPP.rtbw"),
        (
            "8/8/8/3kK3/8/8/8/R7 w moves a1a2".to_owned(),
            "next to each other",
        ),
        (
            format!("https://lichess.org/analysis/atomic/{FEN}"),
            "atomic",
        ),
        (
            "https://lichess.org/abcdefgh".to_owned(),
            "no position in it",
        ),
        (
            "r3k2r/ppp2ppp/2n2n2/8/8/2N2N2/PPP2PPP/R2QK2R w KQkq".to_owned(),
            "23 pieces",
        ),
    ] {
        let message = answers(&text)[0]["message"].to_string().replace('\\', "");
        assert!(message.contains(why), "{text}: {message}");
    }
}

#[test]
fn a_link_to_chessdb_is_read_with_its_moves() {
    let link = "https://www.chessdb.cn/queryc_en/?8/8/8/4k3/8/8/8/KR6_w_-_-_0_1";
    let found = &answers(link)[0];
    assert_eq!([&found["wdl"], &found["dtm"]], [2, 29]);
    for moves in ["_moves_b1b5_e5d4_b5c5", "%20moves%20b1b5%20e5d4%20b5c5"] {
        let found = &answers(format!("{link}{moves}"))[0];
        assert_eq!(found["wdl"], 0, "the rook hangs: {found}");
    }
}

#[test]
fn files_are_probed_by_name_plain_or_packed() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("a b.csv"),
        format!("fen,n\n{FEN},1\n8/8 w,2\n"),
    )
    .unwrap();
    let packed = fs::File::create(folder.path().join("list.gz")).unwrap();
    let mut packer = flate2::write::GzEncoder::new(packed, Default::default());
    packer.write_all(BROWNE.as_bytes()).unwrap();
    packer.finish().unwrap();
    let probe = |args: &[&str]| run(command("probe").current_dir(&folder).args(args));
    let both = probe(&["--json", "a b.csv", "list.gz"]).ok();
    assert_eq!(
        both.says("\"dtm\":13")
            .says("\"dtm\":69")
            .out
            .lines()
            .count(),
        3
    );
    probe(&["a b.csv"])
        .failed()
        .says("a b.csv, line 3: \"8/8 w\"");
    probe(&["absent.epd"])
        .failed()
        .says("absent.epd: No such file");
    probe(&["."]).failed().says("is a folder");
}

#[test]
fn lists_and_games_are_unpacked_from_zstd_in_any_number_of_frames() {
    let pack = |text: &str| zstd::encode_all(text.as_bytes(), 0).unwrap();
    let header = pack("PuzzleId,FEN,Moves,Rating\n");
    let row = pack("aaaa1,8/8/8/4k3/8/8/8/KR6 w - - 0 61,a1b2 e5d4,1500\n");
    let skippable = b"\x50\x2a\x4d\x18\x04\0\0\0size";
    for frames in [
        &[&header[..], &row][..],
        &[skippable, &header, skippable, &row],
    ] {
        let found = answers(frames.concat());
        assert_eq!(found.len(), 1);
        assert_eq!([&found[0]["wdl"], &found[0]["dtm"]], [2, 29]);
    }
    let game = pack(&format!("[FEN \"{FEN}\"] 1. Qg7+ *"));
    feed(&mut command("annotate"), game).ok().says("Qg7+ $4");

    let probe = |packed: &[u8]| feed(command("probe").args(["--json", "-"]), packed).failed();
    probe(&row[..row.len() - 9]).says("incomplete");
    // A frame that asks for a window of 2 GiB.
    probe(b"\x28\xb5\x2f\xfd\x00\xa8\x09\0\0x").says("too much memory");
}

#[test]
fn a_link_serves_wherever_a_position_does() {
    let link = format!("https://lichess.org/analysis/{}", FEN.replace(' ', "_"));
    for name in ["probe", "line", "play"] {
        run(command(name).arg(&link)).ok().says("White mates in 7");
    }
}

#[test]
fn the_rule_can_be_left_out_of_every_verdict() {
    let late = "8/8/8/4k3/8/8/8/KR6 w - - 99 80";
    let free = |name, input| feed(command(name).args(["--no-fifty-move-rule", late]), input).ok();
    assert!(
        !free("probe", "")
            .says("White mates in")
            .out
            .contains("fifty")
    );
    assert!(
        !free("play", "Kb2\n")
            .says("Endbase plays")
            .out
            .contains("Draw")
    );
    let json =
        run(command("probe").args(["--json", "--moves", "--no-fifty-move-rule", late])).json();
    assert_eq!(
        [&json["category"], &json["moves"][0]["category"]],
        ["win"; 2]
    );
    assert_eq!(json["moves"][0]["dtm"], json["dtm"]);
}

#[test]
fn the_command_for_a_missing_table_can_be_pasted() {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("Bob's tables");
    fs::rename(tables_for("KRvK").keep(), &folder).unwrap();
    let flag = format!("--dir \"{}\"`", folder.display());
    let hint = format!("`endbase generate KQvK {flag}");
    for (name, arg) in [
        ("probe", FEN),
        ("line", FEN),
        ("play", "KQvK"),
        ("stats", "KQvK"),
    ] {
        run(on(&folder, name).arg(arg)).failed().says(&hint);
    }
    feed(
        &mut on(&folder, "annotate"),
        format!("[FEN \"{FEN}\"] 1. Qb7 *"),
    )
    .says(&hint);
    let daemon = Daemon::start(&[&folder], &[]);
    let mut served = testkit::endbase();
    run(served.args(["probe", FEN, "--socket"]).arg(daemon.socket())).says(&hint);
}
