//! The starter set that `serve` adds to the data folder.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use endbase_folder::writing::Workshop;

use crate::{assert_usual, fails_saying, generate, names, succeeds};

struct Serving(Child);

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn at_home(home: &Path, args: &[&str]) -> Command {
    let mut command = testkit::endbase();
    command.args(args).env("XDG_DATA_HOME", home);
    command.env("ENDBASE_SOCKET", home.join("endbase.sock"));
    command
}

fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let after_a_pause = |_| {
        std::thread::sleep(Duration::from_millis(50));
        holds()
    };
    assert!((0..2400).any(after_a_pause), "{what}");
}

#[test]
fn serve_makes_what_the_data_folder_lacks() {
    let home = tempfile::tempdir().unwrap();
    let (home, data) = (home.path(), home.path().join("endbase"));
    succeeds(&mut generate(&data, &["KQvK"]));
    // All but one of the others arrive ready, to save time.
    for name in names(testkit::small_tables()) {
        if name.ends_with(".ebt") && !["KQvK.ebt", "KRvK.ebt"].contains(&&*name) {
            std::os::unix::fs::symlink(testkit::small_tables().join(&name), data.join(name))
                .unwrap();
        }
    }
    let delay = Workshop::enter(&data, None, "KRvK".parse().unwrap(), || {}).unwrap();
    let mut serve = at_home(home, &["serve"]);
    let _daemon = Serving(
        serve
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let passes = |args: &[&str]| at_home(home, args).output().unwrap().status.success();
    eventually("the daemon answers", || passes(&["status"]));

    let rook = ["probe", "8/8/8/4k3/8/8/8/R3K3 w"];
    fails_saying(&mut at_home(home, &rook), "the daemon is making");
    let larger = ["probe", "8/8/8/4k3/8/8/8/RRR1K3 w"];
    fails_saying(&mut at_home(home, &larger), "endbase generate KRRRvK");
    drop(delay);
    eventually("KRvK is served", || passes(&rook));
    assert_usual(&data, "KRvK");
}
