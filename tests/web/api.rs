//! Lichess's conventions.

use serde_json::{Value, json};
use testkit::web_server::{Server, target};

use crate::{BROWNE, small_server};

fn column(reply: &Value, list: &str, field: &str) -> Vec<Value> {
    let rows = reply[list].as_array().unwrap().iter();
    rows.map(|row| row[field].clone()).collect()
}

/// The example in Lichess's documentation.
const PROMOTION_RACE: &str = "4k3/6KP/8/8/8/8/7p/8 w - - 0 1";

#[test]
fn a_reply_has_every_field_as_lichess_documents_it() {
    let mut reply = small_server().standard(PROMOTION_RACE);
    let moves = reply.as_object_mut().unwrap().remove("moves").unwrap();
    let mut expected = json!({
        "dtz": 1, "precise_dtz": 1, "dtc": null, "dtm": 17, "dtw": null, "category": "win",
        "checkmate": false, "stalemate": false, "insufficient_material": false,
        "variant_win": false, "variant_loss": false,
    });
    assert_eq!(reply, expected);
    let of_move = json!({
        "uci": "h7h8q", "san": "h8=Q+", "zeroing": true, "conversion": true,
        "dtz": -2, "precise_dtz": -2, "dtm": -16, "category": "loss",
    });
    (expected.as_object_mut().unwrap()).extend(of_move.as_object().unwrap().clone());
    assert_eq!(moves[0], expected);
}

#[test]
fn the_mainline_follows_dtz_to_mate_or_to_the_clock() {
    let server = small_server();
    let reply = server.mainline(PROMOTION_RACE);
    let dtz = [
        -2, 1, -14, 13, -12, 11, -10, 9, -8, 7, -6, 5, -4, 3, -2, 1, -1,
    ];
    assert_eq!(column(&reply, "mainline", "dtz"), dtz);
    assert_eq!(column(&reply, "mainline", "precise_dtz"), dtz);
    assert_eq!(column(&reply, "mainline", "san")[0], "h8=Q+");
    assert_eq!((&reply["winner"], &reply["dtz"]), (&json!("w"), &json!(1)));

    let late = server.mainline("K3r3/8/5k2/Q7/8/8/8/8 w - - 90 80");
    assert_eq!(column(&late, "mainline", "uci").len(), 10);
    assert_eq!((&late["winner"], &late["dtz"]), (&Value::Null, &json!(61)));
    let drawn = json!({"mainline": [], "winner": null, "dtz": 0, "precise_dtz": 0});
    assert_eq!(server.mainline("1k6/8/8/8/8/8/8/QK5r w"), drawn);
    let mated = json!({"mainline": [], "winner": "b", "dtz": -1, "precise_dtz": -1});
    assert_eq!(server.mainline("8/8/8/8/8/k7/8/K6r w"), mated);
}

#[test]
fn finished_games_and_the_clock_have_lichess_s_values() {
    let server = small_server();
    for (fen, category, dtz, dtm) in [
        (
            "k6R/8/K7/8/8/8/8/8 b - - 0 1",
            "loss",
            json!(-1),
            json!(null),
        ),
        (
            "k6R/8/K7/8/8/8/8/8 b - - 100 90",
            "loss",
            json!(-1),
            json!(null),
        ),
        (
            "k6R/8/K7/8/8/8/8/8 b - - 101 90",
            "blessed-loss",
            json!(-1),
            json!(null),
        ),
        ("k7/8/K7/8/8/8/8/7R w - - 99 90", "win", json!(1), json!(1)),
        (
            "k7/8/K7/8/8/8/8/7R w - - 100 90",
            "cursed-win",
            json!(1),
            json!(1),
        ),
        ("k7/8/1Q6/8/8/8/8/K7 b", "draw", json!(0), json!(0)),
        ("k7/8/8/8/8/8/8/K7", "draw", json!(0), json!(0)),
        (
            "K3r3/8/5k2/Q7/8/8/8/8 w - - 39 1",
            "win",
            json!(61),
            json!(69),
        ),
        (
            "K3r3/8/5k2/Q7/8/8/8/8 w - - 40 1",
            "cursed-win",
            json!(61),
            json!(69),
        ),
        (
            "8/3K4/3R4/4k3/8/8/8/6q1 w - - 58 69",
            "loss",
            json!(-42),
            json!(-52),
        ),
        (
            "8/3K4/3R4/4k3/8/8/8/6q1 w - - 59 69",
            "blessed-loss",
            json!(-42),
            json!(-52),
        ),
        (
            "8/P7/8/8/8/8/8/K6k w - - 99 1",
            "win",
            json!(1),
            Value::Bool(true),
        ),
        (
            "8/P7/8/8/8/8/8/K6k w - - 100 1",
            "cursed-win",
            json!(1),
            Value::Bool(true),
        ),
    ] {
        let reply = server.standard(fen);
        assert_eq!(
            (&reply["category"], &reply["dtz"]),
            (&json!(category), &dtz),
            "{fen}"
        );
        assert!(
            dtm == true || reply["dtm"] == dtm,
            "{fen}: {}",
            reply["dtm"]
        );
    }
    assert_eq!(server.standard("k6R/8/K7/8/8/8/8/8 b")["checkmate"], true);
    assert_eq!(server.standard("k7/8/1Q6/8/8/8/8/K7 b")["stalemate"], true);
    assert_eq!(
        server.standard("k7/8/8/8/8/8/8/KB6")["insufficient_material"],
        true
    );
}

#[test]
fn positions_beyond_the_tables_list_their_moves() {
    let server = small_server();
    let start = server.standard("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq");
    assert_eq!(
        (&start["category"], &start["dtz"]),
        (&json!("unknown"), &Value::Null)
    );
    assert_eq!(column(&start, "moves", "category"), vec!["unknown"; 20]);

    let fools = server.standard("rnbqkbnr/pppp1ppp/8/4p3/6P1/5P2/PPPPP2P/RNBQKBNR b KQkq");
    assert_eq!(
        (&fools["category"], &fools["moves"][0]["san"]),
        (&json!("win"), &json!("Qh4#"))
    );

    let castling = server.standard("4k3/8/8/8/8/8/8/4K2R w K");
    assert_eq!(
        (&castling["category"], &castling["dtz"]),
        (&json!("win"), &Value::Null)
    );
    let at = column(&castling, "moves", "san")
        .iter()
        .position(|san| san == "O-O");
    assert_eq!(castling["moves"][at.unwrap()]["uci"], "e1g1");
}

#[test]
fn what_board_editors_get_wrong_is_forgiven() {
    let server = small_server();
    let clean = server.standard(BROWNE);
    for fen in [
        "K3r3/8/5k2/Q7/8/8/8/8",
        "K3r3/8/5k2/Q7/8/8/8/8+w+KQkq+e6+0+1",
        "K3r3%2F8%2F5k2%2FQ7%2F8%2F8%2F8%2F8%20w&dtc=always&other=1",
    ] {
        assert_eq!(server.standard(fen), clean, "{fen}");
    }
    // No move gives check with two knights at once.
    assert_eq!(
        server.standard("k7/2N5/1N6/8/8/8/8/K7 b")["category"],
        "draw"
    );
}

#[test]
fn ties_are_broken_in_lichess_s_order() {
    let server = small_server();
    let names = |fen| column(&server.standard(fen), "moves", "san");
    // Among draws, stalemate comes first and then too little material.
    assert_eq!(names("k7/2K5/8/8/8/8/7n/6B1 w")[0], "Bxh2");
    assert_eq!(names("k7/2K5/8/8/8/8/1B6/8 w")[0], "Bd4");
    assert_eq!(names("k7/2P5/1K6/8/8/8/8/8 w")[..2], ["c8=Q#", "c8=R#"]);
    let reply = server.standard(BROWNE);
    let winning = column(&reply, "moves", "dtm")
        .into_iter()
        .filter_map(|dtm| dtm.as_i64());
    let winning: Vec<i64> = winning.take_while(|&dtm| dtm < 0).collect();
    assert!(winning[0] == -68 && winning.is_sorted_by(|a, b| a >= b));
}

#[test]
fn errors_have_lichess_s_statuses() {
    let server = small_server();
    for (target, status, words) in [
        ("/standard", 400, "fen"),
        ("/standard?fen=", 400, "fen"),
        ("/standard?fen=K3r3/8/5k2", 400, "fen"),
        ("/standard?fen=8/8/8/8/8/8/8/K7", 400, "missing king"),
        ("/standard?fen=k6R/8/8/8/8/8/8/K7_w", 400, "check"),
        ("/standard?fen=k7/8/8/8/8/8/8/K7&dtc=often", 400, "dtc"),
        ("/crazyhouse?fen=k7/8/8/8/8/8/8/K7", 400, "variant"),
        ("/atomic/mainline?fen=k7/8/8/8/8/8/8/K7", 400, "variant"),
        ("/standard/other?fen=k7/8/8/8/8/8/8/K7", 404, "path"),
        (
            "/standard/mainline?fen=4k3/8/8/8/8/8/8/4K2R_w_K",
            404,
            "castling",
        ),
        (
            "/standard/mainline?fen=4k3/pppppp2/8/8/8/8/8/4K2R",
            404,
            "9 pieces",
        ),
        (
            "/standard/mainline?fen=4k3/r7/8/8/8/8/P7/4K2R",
            404,
            "KRPvKR",
        ),
    ] {
        let response = server.get(target);
        let kind = response.says(status, words).header("content-type");
        assert!(kind.unwrap().starts_with("text/plain"), "{target}");
    }
}

#[test]
fn other_origins_may_call_the_api_and_nothing_else() {
    let server = small_server();
    let origin = "origin: https://example.org\r\n";
    let allowed = |method, target: &str, more: &str| {
        let response = (server.connect()).ask(method, target, &format!("{origin}{more}"), "");
        response.header("access-control-allow-origin") == Some("*")
    };
    assert!(allowed("GET", &target("/standard", BROWNE), ""));
    assert!(allowed("GET", "/standard/mainline?fen=bad", ""));
    assert!(allowed(
        "OPTIONS",
        "/standard",
        "access-control-request-method: GET\r\n"
    ));
    assert!(!allowed("GET", "/explorer/endings", ""));
}

#[test]
fn cbor_has_the_same_content_and_the_monitor_counts() {
    let server = small_server();
    let json = server.standard(BROWNE);
    let accept = "accept: application/cbor\r\n";
    for _ in 0..2 {
        let response = (server.connect()).ask("GET", &target("/standard", BROWNE), accept, "");
        assert_eq!(response.header("content-type"), Some("application/cbor"));
        assert_eq!(response.header("vary"), Some("accept"));
        assert_eq!(
            ciborium::from_reader::<Value, _>(&response.body[..]).unwrap(),
            json
        );
    }
    assert_eq!(server.standard(BROWNE), json);
    assert_eq!(
        server.get("/monitor").text(),
        "tablebase cache=2u,cache_miss=2u"
    );
}

#[test]
fn outcomes_alone_leave_the_clock_in_doubt() {
    let folder = tempfile::tempdir().unwrap();
    testkit::generate(
        folder.path(),
        &["KRvK", "--layers", "wdl", "--effort", "quick"],
    );
    let server = Server::on(folder.path(), &[]);
    let fen = "8/8/8/4k3/8/8/8/R3K3 w - - 7 9";
    let reply = server.standard(fen);
    assert_eq!(
        (&reply["category"], &reply["dtz"]),
        (&json!("maybe-win"), &Value::Null)
    );
    (server.get(&target("/standard/mainline", fen))).says(404, "DTZ");
}
