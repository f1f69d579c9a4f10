use crate::support::*;

#[test]
fn the_longest_wins_are_thompsons_and_probe_agrees() {
    let stats = run(command("stats").args(["--json", "kr-kq"])).ok().json();
    let (dtz, dtm) = (&stats["white"]["dtz"], &stats["white"]["dtm"]);
    assert_eq!(dtz["longest_win"]["plies"], 61);
    assert_eq!(dtz["longest_win"]["positions"], 2);
    assert_eq!(dtm["longest_win"]["plies"], 69);
    let wins = dtm["wins"]
        .as_array()
        .unwrap()
        .iter()
        .map(|count| count.as_u64().unwrap());
    assert_eq!(stats["white"]["outcomes"]["win"], wins.sum::<u64>());
    let example = dtz["longest_win"]["examples"][0].as_str().unwrap();
    assert_eq!(
        run(command("probe").args(["--json", example])).json()["dtz"],
        61
    );
}

#[test]
fn people_get_shares_records_and_a_histogram() {
    let shown = run(command("stats").arg("KQvK")).ok();
    let shown = shown.says("100.00%").says("White's longest mate: 10 moves");
    shown
        .says("takes no win away")
        .says("wins by moves to mate")
        .says("####");
    run(on(layers_of("KQvK", "wdl").path(), "stats").arg("KQvK"))
        .ok()
        .says("wins by DTZ");
    run(command("stats").arg("KNvK")).ok().says("Draw");
    run(command("stats").arg("KRPvKR"))
        .failed()
        .says("endbase generate KRPvKR");
}
