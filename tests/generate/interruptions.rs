//! Little memory, killed runs, full drives and rivals.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use endbase::{Color, Folder, Layer, Tablebase};
use endbase_core::format::Block;
use endbase_core::index::{BLOCK_CELLS, Layout};
use endbase_generate::pack::Cells;
use endbase_generate::solve::{Resources, solve};
use tempfile::TempDir;

use crate::{
    assert_usual, copy_smaller_endings, fails_saying, generate, names, plan, ready_for, succeeds,
};

/// The least memory that `ending` accepts, which sends every finished level to a scratch file.
fn least_memory(ending: &str) -> String {
    plan(&[ending])
        .iter()
        .map(|step| step["least_memory_bytes"].as_u64().unwrap())
        .max()
        .unwrap()
        .to_string()
}

#[test]
fn an_analysis_resumes_from_a_journal_that_is_cut_or_damaged_anywhere() {
    let smaller = Folder::open(testkit::small_tables()).unwrap();
    let mut random = fastrand::Rng::with_seed(7);
    for (ending, metric) in [
        ("KRvKN", Layer::Dtm),
        ("KQvKR", Layer::Dtz),
        ("KPvKP", Layer::Dtm),
        ("KPvK", Layer::Dtz),
    ] {
        let (ending, scratch) = (ending.parse().unwrap(), TempDir::new().unwrap());
        let path = scratch.path().join("journal");
        let resources = Resources {
            journal: Some(&path),
            cache_bytes: 1 << 16,
            ..Resources::resident()
        };
        let expected = smaller
            .statistics(ending)
            .unwrap()
            .depths(metric)
            .unwrap()
            .clone();
        for round in 0..4 {
            assert_eq!(
                *solve(&smaller, ending, metric, &resources)
                    .unwrap()
                    .depths(),
                expected,
                "{ending}"
            );
            let mut journal = fs::read(&path).unwrap();
            let at = random.usize(..journal.len());
            match round % 2 {
                0 => journal.truncate(at),
                _ => journal[at] ^= 4,
            }
            fs::write(&path, journal).unwrap();
        }
    }
}

#[test]
fn a_solution_too_large_to_keep_gives_the_same_blocks_in_any_order_that_a_king_leads() {
    let smaller = Folder::open(testkit::small_tables()).unwrap();
    let ending = "KRvKN".parse().unwrap();
    // Four pieces have 462 slices of one block each.
    let [whole, part] = [462, 128].map(|slices| {
        let resources = Resources {
            cache_bytes: slices * size_of::<Block>() as u64,
            ..Resources::resident()
        };
        solve(&smaller, ending, Layer::Dtm, &resources).unwrap()
    });
    let [whole, part] = [&whole, &part].map(|solution| solution.cells(Layer::Dtm));
    let [rook_leads, king_leads @ ..] =
        ["RnKk", "KRnk", "knRK"].map(|order| order.parse::<Layout>().unwrap());
    assert!(whole.supports(&rook_leads) && !part.supports(&rook_leads));
    for layout in king_leads {
        assert!(part.supports(&layout), "{layout}");
        for side in Color::ALL {
            for block in 0..layout.block_count() {
                let [expected, found] = [&whole, &part].map(|cells| {
                    let mut values = [0; BLOCK_CELLS];
                    cells.read_block(side, &layout, block, &mut values).unwrap();
                    values
                });
                assert!(expected == found, "{layout}, block {block}");
            }
        }
    }
}

/// Kills `command` once `file` has some content. False if it finished first.
fn kill_when_written(command: &mut Command, file: &Path) -> bool {
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        if fs::metadata(file).is_ok_and(|file| file.len() > 100_000) {
            child.kill().unwrap();
        }
        std::thread::sleep(std::time::Duration::from_micros(200));
    }
    file.exists()
}

#[test]
fn a_killed_run_with_little_memory_resumes_and_writes_the_usual_table() {
    for ending in ["KQvKR", "KRvKP"] {
        let memory = least_memory(ending);
        // A busy machine may let a run finish before it is caught.
        let caught = (0..20).map(|_| ready_for(ending)).find(|folder| {
            let journal = folder.path().join(format!(".{ending}.work/dtm.journal"));
            kill_when_written(
                &mut generate(folder.path(), &[ending, "--memory", &memory]),
                &journal,
            )
        });
        let folder = caught.expect("a run is caught at work");
        assert!(!folder.path().join(format!("{ending}.ebt")).exists());
        let log = succeeds(&mut generate(folder.path(), &[ending, "--memory", &memory]));
        assert!(
            log.contains("resuming with the finished WDL layer") && log.contains("DTM"),
            "{log}"
        );
        assert_usual(folder.path(), ending);
        assert!(
            names(folder.path())
                .iter()
                .all(|name| name.ends_with(".ebt"))
        );
    }
}

#[test]
fn scratch_files_of_finished_layers_go_and_those_of_others_stay() {
    let folder = TempDir::new().unwrap();
    succeeds(&mut generate(
        folder.path(),
        &["KQvK", "KRvK", "--layers", "wdl"],
    ));
    let workshops = ["KQvK", "KRvK"].map(|it| folder.path().join(format!(".{it}.work")));
    for (workshop, last) in workshops.iter().zip(["wdl.quick.layer", "dtm.journal"]) {
        fs::create_dir(workshop).unwrap();
        for name in ["lock", "wdl.journal", last] {
            fs::write(workshop.join(name), "").unwrap();
        }
    }
    succeeds(&mut generate(folder.path(), &["KQvK", "--layers", "wdl"]));
    assert!(!workshops[0].exists());
    assert_eq!(names(&workshops[1]), ["dtm.journal"]);
}

#[test]
fn runs_on_one_folder_share_the_work() {
    let folder = TempDir::new().unwrap();
    let logs = std::thread::scope(|scope| {
        let runs = [(); 3]
            .map(|()| scope.spawn(|| succeeds(&mut generate(folder.path(), &["KPvK", "KQvKR"]))));
        runs.map(|run| run.join().unwrap())
    });
    assert_eq!(logs.concat().matches("iB in ").count(), 6, "{logs:?}");
    assert_eq!(names(folder.path()).len(), 6);
    assert_usual(folder.path(), "KPvK");
    assert_usual(folder.path(), "KQvKR");
}

#[test]
#[ignore = "needs root, to mount a small drive"]
fn a_full_drive_is_named_and_the_run_resumes_once_there_is_room() {
    struct Drive(TempDir);
    impl Drop for Drive {
        fn drop(&mut self) {
            let _ = Command::new("umount").arg(self.0.path()).status();
        }
    }
    let drive = Drive(TempDir::new().unwrap());
    let folder = drive.0.path();
    let mount = |options| {
        succeeds(
            Command::new("mount")
                .args(["-t", "tmpfs", "-o", options, "tmpfs"])
                .arg(folder),
        )
    };
    mount("size=2m");
    copy_smaller_endings("KQvKR", folder);
    let memory = least_memory("KQvKR");
    fails_saying(
        &mut generate(folder, &["KQvKR", "--memory", &memory]),
        "of space",
    );
    fails_saying(
        &mut generate(folder, &["KQvKR", "--memory", &memory, "--force"]),
        "No space left",
    );
    assert!(!folder.join("KQvKR.ebt").exists());
    mount("remount,size=64m");
    assert!(succeeds(&mut generate(folder, &["KQvKR", "--memory", &memory])).contains("resuming"));
    assert_usual(folder, "KQvKR");
}
