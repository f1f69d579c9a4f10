//! What the page is served. `browser/` tests the page itself.

use std::path::Path;

use serde_json::json;
use testkit::web_server::{Server, target};

use crate::{BROWNE, folder_with, small_server};

#[test]
fn every_file_of_the_page_is_built_in_and_names_no_other_host() {
    let server = small_server();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/web/page");
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let response = match entry.file_name().to_str().unwrap() {
            "types.d.ts" => continue,
            "index.html" => server.get("/"),
            name => server.get(&format!("/page/{name}")),
        };
        assert_eq!(
            response.body,
            std::fs::read(entry.path()).unwrap(),
            "{entry:?}"
        );
        let policy = response.header("content-security-policy").unwrap();
        assert!(policy.starts_with("default-src 'self';"));
        assert!(
            !response
                .text()
                .replace("http://www.w3.org/2000/svg", "")
                .contains("://")
        );
    }
}

#[test]
fn a_missing_table_names_a_command_and_leaves_the_moves() {
    let folder = folder_with(&["KQvK"]);
    let view = Server::on(folder.path(), &[])
        .get(&target("/explorer/position", BROWNE))
        .json();
    let command = format!("`endbase generate KQvKR --dir {}`", folder.path().display());
    let message = view["problem"]["message"].as_str().unwrap();
    assert!(message.replace('\'', "").contains(&command), "{message}");
    assert_eq!(
        (view["moves"].as_array().unwrap().len(), &view["verdict"]),
        (3, &json!(null))
    );
}

#[test]
fn the_map_of_a_king_shows_the_square_of_the_pawn() {
    let server = small_server();
    let map = server
        .get("/explorer/map?fen=7k/8/8/8/P7/8/8/7K_w&square=h8")
        .json();
    let squares = map.as_array().unwrap();
    // Neither the two occupied squares, nor the three beside White's king, nor b5 in check.
    assert_eq!(squares.len(), 64 - 6);
    let outcome = |name: &str| {
        let square = squares.iter().find(|it| it["square"] == name).unwrap();
        square["verdict"]["outcome"].as_str().unwrap()
    };
    for (name, expected) in [
        ("e8", "draw"),
        ("f8", "loss"),
        ("e4", "draw"),
        ("e3", "loss"),
    ] {
        assert_eq!(outcome(name), expected, "{name}");
    }
}

fn opened(server: &Server, text: &str) -> serde_json::Value {
    (server.connect().ask("POST", "/explorer/open", "", text)).json()
}

#[test]
fn a_game_is_read_as_a_tree_without_what_annotation_wrote() {
    let pgn = "Club match 1978/79\n[White \"A \\\"B\\\"\"]\n\n{Start} 1. e4!? $14 {Mine} \
        {Endbase: loses 1 move.} ({or} 1. d4 Ke3 d5) 1... -- 1-0";
    let expected = json!([{
        "start": "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1",
        "tags": [["White", "A \"B\""], ["Result", "1-0"]],
        "comment": "Start",
        "moves": [
            {"uci": "e2e4", "nags": [5, 14], "comment": "Mine"},
            {"follows": 0, "uci": "d2d4", "preface": "or"},
            {"follows": 1, "uci": "0000"},
        ],
        "problems": ["Line 4: \"Ke3\" is not a legal move at move 1."],
        "opens_at": 2,
    }]);
    assert_eq!(opened(&small_server(), pgn), expected);
}

#[test]
fn a_game_past_a_limit_is_kept_up_to_it_and_says_so() {
    let server = small_server();
    let long = "Nf3 Nf6 Ng1 Ng8 ".repeat(601);
    let deep = format!("1. e4 {}", "(1. d4 ".repeat(200));
    for (text, moves, words) in [(long, 2400, "2400 plies"), (deep, 101, "100 deep")] {
        let game = opened(&server, &text)[0].take();
        assert_eq!(game["moves"].as_array().unwrap().len(), moves);
        assert!(game["problems"][0].as_str().unwrap().contains(words));
    }
    let many = "1. e4 *\n".repeat(5001);
    (server.connect().ask("POST", "/explorer/open", "", &many)).says(400, "at most 5000 games");
}

#[test]
fn a_position_with_castling_rights_has_moves_and_no_verdict() {
    let server = small_server();
    for (fen, typed, castling) in [
        ("4k2r/8/8/8/8/8/8/4K3 w k", "Kd2 O-O", "e8g8"),
        ("1rk5/8/8/8/8/8/8/4K3 w q", "Ke2 O-O-O", "c8b8"),
    ] {
        let view = server.get(&target("/explorer/position", fen)).json();
        assert_eq!(view["problem"]["kind"], "castling-rights", "{fen}");
        assert_eq!(view["verdict"], json!(null), "{fen}");
        let opening = target("/explorer/open", fen);
        let moves = server.connect().ask("POST", &opening, "", typed).json();
        assert_eq!(moves["steps"][1]["uci"], castling, "{fen}");
    }
}

#[test]
fn the_map_names_no_mate_that_comes_too_late() {
    let map = "/explorer/map?fen=8/8/8/8/8/2k5/7P/K2Q4_w_-_-_98_80&square=d1";
    let map = small_server().get(map).json();
    let own = (map.as_array().unwrap().iter()).find(|it| it["square"] == "d1");
    let verdict = &own.unwrap()["verdict"];
    assert_eq!(verdict["words"], "White wins");
    assert_eq!(verdict["mate"], json!(null));
}
