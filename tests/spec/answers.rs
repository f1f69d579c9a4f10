//! The kit's expected answers, against other people's tables and move generator.

use std::fs;

use serde_json::Value as Json;
use shakmaty::fen::Fen;
use shakmaty::{CastlingMode, Chess, Position, PositionError};
use shakmaty_syzygy::{MaybeRounded, Tablebase};

use crate::kit;

fn chess(fen: &str) -> Chess {
    let position = fen
        .parse::<Fen>()
        .unwrap()
        .into_position(CastlingMode::Standard);
    position
        .or_else(PositionError::ignore_impossible_check)
        .or_else(PositionError::ignore_invalid_ep_square)
        .expect(fen)
}

/// Syzygy's WDL. Without its table, a mate in one or a lack of quiet moves may settle it.
fn their_wdl(syzygy: &Tablebase<Chess>, position: &Chess) -> Option<i64> {
    if let Ok(wdl) = syzygy.probe_wdl_after_zeroing(position) {
        return Some(wdl as i64);
    }
    let moves = position.legal_moves();
    let after = || moves.iter().map(|&mv| position.clone().play(mv).unwrap());
    if position.is_stalemate() {
        Some(0)
    } else if after().any(|next| next.is_checkmate()) {
        Some(2)
    } else if moves.iter().all(|mv| mv.is_capture()) {
        after().try_fold(-2, |best, next| Some(best.max(-their_wdl(syzygy, &next)?)))
    } else {
        None
    }
}

fn check_dtz(syzygy: &Tablebase<Chess>, position: &Chess, probe: &Json) -> Option<()> {
    let (ours, theirs) = (probe["dtz"].as_i64()?, syzygy.probe_dtz(position).ok()?);
    let short = i64::from(theirs.ignore_rounding().0);
    let allowed = match theirs {
        _ if position.is_checkmate() => [0, 0],
        MaybeRounded::Precise(_) => [short, short],
        MaybeRounded::Rounded(_) => [short, short + short.signum()],
    };
    assert!(allowed.contains(&ours), "{probe} against {theirs:?}");
    Some(())
}

/// DTM of three pieces is compared with Gaviota's tables by `check_gaviota.py`.
#[test]
#[ignore = "needs ENDBASE_REFERENCE"]
fn expected_answers_agree_with_syzygy_and_the_published_mates() {
    let reference = testkit::reference().expect("ENDBASE_REFERENCE names the reference folder");
    let mut syzygy = Tablebase::<Chess>::new();
    syzygy.add_directory(reference.join("syzygy")).unwrap();
    let longest_mates = fs::read_to_string(reference.join("oracles/longest-mates.csv")).unwrap();
    let (mut outcomes, mut distances, mut mates, mut unchecked) = (0, 0, 0, Vec::new());
    let cases = kit::cases().into_iter().map(|(_, case)| case);
    for case in cases.filter(|case| case["kind"] != "invented") {
        let probes = case["probes"].as_array().unwrap().iter();
        for probe in probes.filter(|probe| probe.get("errors").is_none()) {
            let fen = probe["fen"].as_str().unwrap();
            let position = chess(fen);
            let published = longest_mates.lines().find(|row| row.contains(fen));
            if let Some((row, dtm)) = published.zip(probe["dtm"].as_i64()) {
                assert_eq!(row.rsplit(',').next(), Some(&*dtm.to_string()), "{probe}");
                mates += 1;
            }
            match their_wdl(&syzygy, &position) {
                Some(wdl) => {
                    assert_eq!(probe["wdl"], wdl, "{probe}");
                    outcomes += 1;
                }
                None if published.is_some() => {}
                None => unchecked.push(fen.to_owned()),
            }
            distances += usize::from(check_dtz(&syzygy, &position, probe).is_some());
        }
    }
    println!("{outcomes} WDL, {distances} DTZ and {mates} longest mates agree");
    assert_eq!(unchecked, [""; 0]);
    assert!(outcomes > 1000 && distances > 400 && mates > 0);
}
