//! What the page is served. `browser/` tests the page itself.

use std::path::Path;

use serde_json::json;

use crate::server::{Server, target};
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
