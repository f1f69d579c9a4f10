//! What is kept: resuming, the bound, and files that vanish or are damaged.

use std::fs;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use endbase_core::{ErrorKind, Layers, Tablebase, Wdl};
use endbase_generate::reach::{Settings, SolveError, Solver};
use testkit::{small_tables, syzygy_tables};

use crate::support::{ALL, Bench, open, position};

const PAWN: &str = "8/8/8/8/5k2/3K4/3P4/8 w";

/// As another process would see the cache.
fn reopened(bench: &Bench) -> Solver {
    Solver::new(None, Settings::at(bench.cache.path()))
}

#[track_caller]
fn assert_answers(solver: &Solver, fen: &str) {
    let (position, truth) = (position(fen), open(small_tables()));
    assert_eq!(
        solver.moves(&position, Layers::ALL),
        truth.moves(&position, Layers::ALL)
    );
}

#[test]
fn a_cancelled_run_is_resumed() {
    let (bench, root, cancel) = (Bench::bare(), position(PAWN), AtomicBool::new(false));
    let whole = bench.cost(&root, ALL);
    let stop_late = |share: f64| cancel.store(share > 0.7, Relaxed);
    let stopped = bench.solver.solve(&root, ALL, &stop_late, &cancel);
    assert!(matches!(stopped, Err(SolveError::Cancelled)));
    let left = bench.cost(&root, ALL);
    assert_eq!(left.stages + bench.files().len(), whole.stages);
    assert!(left.stages > 0 && left.kept_stages > 0 && left.seconds < whole.seconds);

    let shares = Mutex::new(Vec::new());
    let note = |share| shares.lock().unwrap().push(share);
    bench
        .solver
        .solve(&root, ALL, &note, &false.into())
        .unwrap();
    let shares = shares.into_inner().unwrap();
    assert!(shares.len() > 2 && shares.is_sorted() && shares.last() == Some(&1.0));
    assert_answers(&reopened(&bench), PAWN);
    assert_eq!(bench.cost(&root, ALL).stages, 0);
}

#[test]
fn the_cache_may_be_deleted_during_a_run_and_after_it() {
    let (bench, root, is_deleted) = (Bench::bare(), position(PAWN), AtomicBool::new(false));
    let delete = |share: f64| {
        if share > 0.5 && !is_deleted.swap(true, Relaxed) {
            // A stage that is being written may keep the folder there.
            let _ = fs::remove_dir_all(bench.cache.path());
        }
    };
    bench
        .solver
        .solve(&root, ALL, &delete, &false.into())
        .unwrap();
    assert_answers(&reopened(&bench), PAWN);
    fs::remove_dir_all(bench.cache.path()).unwrap();
    let error = reopened(&bench).probe(&root, Layers::ALL).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::MissingTable);
}

#[test]
fn a_damaged_stage_gives_no_value_and_is_solved_again() {
    let damages: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes.iter_mut().step_by(40).for_each(|byte| *byte ^= 4),
        |bytes| {
            let logs = bytes.len() / 3;
            bytes[..logs].iter_mut().for_each(|byte| *byte ^= 1)
        },
        |bytes| bytes.truncate(bytes.len() / 2),
        Vec::clear,
    ];
    for damage in damages {
        let (mut bench, root) = (Bench::bare(), position("8/8/3P4/8/8/7K/3k4/8 w"));
        bench.solve(&root, ALL);
        for file in bench.files() {
            let mut bytes = fs::read(&file).unwrap();
            damage(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
        bench.solver = reopened(&bench);
        assert!(bench.solver.probe(&root, Layers::ALL).is_err());
        bench.solve(&root, ALL);
        assert_answers(&bench.solver, &root.to_string());
    }
}

#[test]
fn a_stage_under_another_name_is_not_believed() {
    let (bench, root) = (Bench::bare(), position("8/8/8/8/8/8/R7/K6k w"));
    bench.solve(&root, ALL);
    for file in bench.files() {
        fs::rename(&file, file.to_string_lossy().replace("KRvK", "KQvK")).unwrap();
    }
    assert!(
        reopened(&bench)
            .probe(&position("8/8/8/8/8/8/Q7/K6k w"), Layers::ALL)
            .is_err()
    );
}

#[test]
fn the_oldest_stages_make_room_and_other_files_stay() {
    let (bench, browne) = (Bench::bare(), position("K3r3/8/5k2/Q7/8/8/8/8 w"));
    bench.solve(&browne, ALL);
    let notes = bench.cache.path().join("notes.txt");
    fs::write(&notes, "").unwrap();
    let mut settings = Settings::at(bench.cache.path());
    settings.cache_bytes = bench.bytes() / 2;
    let limit = settings.cache_bytes;
    let solved = Solver::new(None, settings).solve_if_quick(&position(PAWN), ALL, 60.0);
    assert!(solved == Ok(true) && bench.bytes() <= limit);
    assert_answers(&reopened(&bench), PAWN);
    assert!(reopened(&bench).probe(&browne, Layers::ALL).is_err());
    assert!(notes.exists());
}

#[test]
fn a_cache_that_cannot_be_used_costs_no_answer_of_the_tables_and_is_named() {
    let bench = Bench::with(Some(open(syzygy_tables())), |settings| {
        settings.cache.push("a file");
        fs::write(&settings.cache, "").unwrap();
    });
    let value = bench.solver.probe(&position(PAWN), Layers::ALL).unwrap();
    assert_eq!((value.wdl, value.dtm), (Wdl::Win, None));
    let failure = (bench.solver).solve(&position(PAWN), ALL, &|_| {}, &false.into());
    assert!(failure.unwrap_err().to_string().contains("a file"));
}

#[test]
fn two_runs_share_a_cache() {
    let bench = Bench::bare();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                let solver = reopened(&bench);
                assert_eq!(solver.solve_if_quick(&position(PAWN), ALL, 60.0), Ok(true));
                assert_answers(&solver, PAWN);
            });
        }
    });
}
