//! `endbase find`.

mod exercises;

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::path::Path;

use endbase::{Color, Folder, Layers, Material, Position, Setup, Square, Tablebase};
use serde_json::{Value, json};
use testkit::daemon::Daemon;
use testkit::{endbase, small_tables};

/// The output's lines, or what the command said when it failed.
fn try_find(source: &str, path: impl AsRef<OsStr>, args: &str) -> Result<Vec<String>, String> {
    let mut command = endbase();
    command
        .args(["find", source])
        .arg(path)
        .args(args.split(' '));
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    match output.status.success() {
        true => Ok(text(output.stdout).lines().map(Into::into).collect()),
        false => Err(text(output.stderr)),
    }
}

fn find(args: &str) -> Vec<String> {
    try_find("--dir", small_tables(), args).unwrap()
}

fn sorted(mut lines: Vec<String>) -> Vec<String> {
    lines.sort();
    lines
}

fn objects(args: &str) -> Vec<Value> {
    let lines = find(&format!("{args} --json")).into_iter();
    lines.map(|line| line.parse().unwrap()).collect()
}

const PUBLISHED: [(&str, usize); 4] = [("KPvK", 80), ("KRvKB", 5), ("KRvKN", 18), ("KQvKR", 0)];

#[test]
fn zugzwangs_come_to_the_published_counts() {
    for (ending, count) in PUBLISHED {
        assert_eq!(
            find(&format!("{ending} --zugzwang")).len(),
            count,
            "{ending}"
        );
    }
}

/// The least image of `position` under the board's symmetries, by plain geometry.
fn class(position: &Position) -> (usize, Vec<(char, usize)>) {
    let symmetries = if position.material().pawn_count() > 0 {
        2
    } else {
        8
    };
    let image = |number: u8| {
        let pieces = position.pieces().map(|(piece, square)| {
            let (file, rank) = (square.file() as usize, square.rank() as usize);
            let file = if number & 1 > 0 { 7 - file } else { file };
            let rank = if number & 2 > 0 { 7 - rank } else { rank };
            (
                piece.letter(),
                if number & 4 > 0 {
                    8 * file + rank
                } else {
                    8 * rank + file
                },
            )
        });
        Vec::from_iter(pieces.collect::<BTreeSet<_>>())
    };
    (
        position.turn() as usize,
        (0..symmetries).map(image).min().unwrap(),
    )
}

/// Asserts that `args` finds one position of each class of three pieces whose moves `hold`.
fn check_against_every_position(ending: &str, args: &str, hold: fn(&[endbase::Value]) -> bool) {
    let (tables, material) = (
        Folder::open(small_tables()).unwrap(),
        ending.parse::<Material>(),
    );
    let (mut seen, mut expected) = (HashSet::new(), BTreeSet::new());
    for number in 0..2 << 18 {
        let mut setup = Setup::new(Color::index(number >> 18));
        for (at, piece) in material.clone().unwrap().pieces().enumerate() {
            setup.put(piece, Square::index(number >> (6 * at) & 63));
        }
        let position = Position::try_from(setup)
            .ok()
            .filter(|it| it.piece_count() == 3);
        if let Some(position) = position.filter(|it| seen.insert(class(it))) {
            let moves = tables.moves(&position, Layers::DTM).unwrap();
            if hold(&Vec::from_iter(moves.iter().map(|ranked| ranked.value))) {
                expected.insert(class(&position));
            }
        }
    }
    let lines = find(&format!("{ending} {args}"));
    let found: BTreeSet<_> = lines
        .iter()
        .map(|fen| class(&fen.parse().unwrap()))
        .collect();
    assert!(!expected.is_empty() && found == expected, "{ending} {args}");
    assert_eq!(lines.len(), expected.len(), "{ending} {args}");
}

#[test]
fn exercises_are_those_that_ranking_every_move_gives() {
    check_against_every_position("KRvK", "--mate 1", |moves| {
        moves.first().is_some_and(|best| best.dtm == Some(1))
    });
    check_against_every_position("KRvK", "--mate 3 --only-move", |moves| {
        moves.len() > 1 && moves[0].dtm == Some(5) && moves[1].dtm != Some(5)
    });
    check_against_every_position("KPvK", "--mate 9", |moves| {
        moves.first().is_some_and(|best| best.dtm == Some(17))
    });
    check_against_every_position("KPvK", "--only-move", |moves| {
        moves.len() > 1 && moves[0].wdl > moves[1].wdl
    });
    check_against_every_position("KPvK", "--only-move --result draw", |moves| {
        moves.len() > 1 && moves[0].wdl > moves[1].wdl && moves[0].dtm == Some(0)
    });
}

#[test]
fn like_pieces_and_like_sides_are_not_counted_twice() {
    let classes = |lines: &[String]| {
        let classes = lines.iter().map(|fen| class(&fen.parse().unwrap()));
        classes.collect::<HashSet<_>>().len()
    };
    for args in ["KPPvK --zugzwang", "KBBvK --mate 2", "KRvKR --mate 1"] {
        let lines = find(args);
        assert!(
            !lines.is_empty() && classes(&lines) == lines.len(),
            "{args}"
        );
    }
    // With the colours exchanged, a draw for the mover becomes a loss. Only one form is given.
    let found = objects("KPvKP --zugzwang");
    let exchanged = |fen: &str| {
        let ranks = fen
            .split(' ')
            .next()
            .unwrap()
            .split('/')
            .rev()
            .collect::<Vec<_>>()
            .join("/");
        let swap = |c: char| {
            if c.is_alphabetic() {
                (c as u8 ^ 32) as char
            } else {
                c
            }
        };
        class(
            &format!("{} w", ranks.chars().map(swap).collect::<String>())
                .parse()
                .unwrap(),
        )
    };
    let fens = || found.iter().map(|it| it["fen"].as_str().unwrap());
    let both: HashSet<_> = fens()
        .map(|it| exchanged(it).min(class(&it.parse().unwrap())))
        .collect();
    assert_eq!(both.len(), found.len());
    assert!(
        found
            .iter()
            .any(|it| it["wdl"] == -2 && it["passed"]["wdl"] == -2)
    );
}

#[test]
fn the_longest_mate_of_queen_against_rook_is_browne_s() {
    let found = find("KQvKR --mate 35");
    let classes: Vec<_> = found
        .iter()
        .map(|fen| class(&fen.parse().unwrap()))
        .collect();
    assert!(classes.contains(&class(&"K3r3/8/5k2/Q7/8/8/8/8 w".parse().unwrap())));
    assert!(find("KQvKR --mate 36").is_empty());
}

#[test]
fn json_has_the_value_and_the_key_and_a_limit_holds() {
    let found = objects("KRvK --mate 2 --only-move --limit 7");
    assert_eq!(found.len(), 7);
    let tables = Folder::open(small_tables()).unwrap();
    for object in found {
        let position = object["fen"].as_str().unwrap().parse().unwrap();
        let best = tables.moves(&position, Layers::DTM).unwrap()[0];
        assert_eq!(object["uci"], best.mv.to_string());
        assert_eq!(
            (&object["dtm"], &object["verdict"]),
            (&json!(3), &json!("White mates in 2"))
        );
    }
    let zugzwang = &objects("KRvKN --zugzwang --limit 1")[0];
    assert_eq!(
        (&zugzwang["wdl"], &zugzwang["passed"]["wdl"]),
        (&json!(0), &json!(-2))
    );
}

const PROBED: [&str; 4] = [
    "KRvKB --zugzwang",
    "KPvK --zugzwang",
    "KPvK --only-move",
    "KQvK --mate 1 --only-move",
];

#[test]
fn probing_the_daemon_finds_the_same() {
    let daemon = Daemon::start(&[small_tables()], &[]);
    for args in PROBED.into_iter().chain(["KRvK --mate 5 --only-move"]) {
        let probed = try_find("--socket", daemon.socket(), args).unwrap();
        assert_eq!(sorted(probed), sorted(find(args)), "{args}");
    }
}

#[test]
fn trained_codecs_and_other_orders_find_the_same() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("format-tests/files/default");
    for args in ["KRvKN --zugzwang", "KPvK --mate 12 --only-move"] {
        let trained = try_find("--dir", &folder, args).unwrap();
        assert_eq!(sorted(trained), sorted(find(args)), "{args}");
    }
}

#[test]
fn halved_mates_find_the_same() {
    let folder = testkit::repository().join("format-tests/files/halved");
    for moves in [
        "2",
        "3",
        "4 --only-move",
        "15 --only-move",
        "16",
        "4000000000",
    ] {
        let args = format!("KRvK --mate {moves}");
        let halved = try_find("--dir", &folder, &args).unwrap();
        assert_eq!(sorted(halved), sorted(find(&args)), "{args}");
    }
}

#[test]
#[ignore = "needs ENDBASE_REFERENCE"]
fn syzygy_files_find_the_same() {
    let folder = testkit::reference()
        .expect("ENDBASE_REFERENCE")
        .join("syzygy");
    for args in PROBED
        .into_iter()
        .chain(["KRvKN --zugzwang", "KPvKP --zugzwang"])
    {
        let probed = try_find("--dir", &folder, args).unwrap();
        assert_eq!(sorted(probed), sorted(find(args)), "{args}");
    }
    assert!(
        try_find("--dir", &folder, "KRvK --mate 2")
            .unwrap_err()
            .contains("DTM")
    );
}

#[test]
fn a_search_that_cannot_be_made_says_why() {
    for (args, words) in [
        ("KRPvKR --zugzwang", "endbase generate KRPvKR"),
        ("KRvK", "--zugzwang"),
        ("KRvK --zugzwang --mate 2", "cannot be used with"),
        ("KRvK --mate 0", "--mate"),
        ("KRvX --zugzwang", "KRvX"),
    ] {
        let said = try_find("--dir", small_tables(), args).unwrap_err();
        assert!(said.contains(words), "{args}: {said}");
    }
    assert!(find("KvK --zugzwang").is_empty());
}
