//! No command's output ruins a file that it was not asked to.

use std::fs;
use std::path::Path;

use crate::support::*;

const GAME: &str = "[FEN \"8/8/8/4k3/8/8/8/3QK3 w - - 0 1\"]\n\n1. Qd5+ Kxd5 1/2-1/2\n";

fn annotate_to(path: &Path) -> Outcome {
    feed(command("annotate").arg("-o").arg(path), GAME)
}

#[test]
fn text_is_never_written_over_a_table_under_any_name() {
    let folder = layers_of("KQvK", "wdl");
    let path = |name| folder.path().join(name);
    fs::copy(path("KQvK.ebt"), path("backup")).unwrap();
    std::os::unix::fs::symlink("KQvK.ebt", path("link.pgn")).unwrap();
    for name in [
        "KQvK.ebt",
        "backup",
        "link.pgn",
        "SHA256SUMS",
        "endbase-index.json",
    ] {
        let before = fs::read(path(name)).unwrap();
        annotate_to(&path(name)).failed().says("another file");
        let save = format!("save {}\nquit\n", path(name).display());
        feed(command("play").arg("KQvK"), save).says("another file");
        assert!(fs::read(path(name)).unwrap() == before, "{name}");
    }
    annotate_to(&path("KRvK.rtbw")).failed();
    assert!(!path("KRvK.rtbw").exists());
}

#[test]
fn an_earlier_output_is_replaced_only_by_a_whole_one() {
    let folder = tempfile::tempdir().unwrap();
    let [output, packed] = ["out.pgn", "in.pgn.gz"].map(|name| folder.path().join(name));
    fs::write(&output, "earlier").unwrap();
    fs::write(&packed, b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xff\xff").unwrap();
    run(command("annotate").arg(&packed).arg("-o").arg(&output)).failed();
    assert_eq!(fs::read_to_string(&output).unwrap(), "earlier");
    annotate_to(&output).ok();
    assert!(fs::read_to_string(&output).unwrap().contains("Qd5+ $4"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    annotate_to(Path::new("/dev/null")).ok();
}
