//! What each release wrote still opens, and gives the values that it gave.

use std::fs;
use std::path::{Path, PathBuf};

use endbase::{Folder, Layer, Layers, Tablebase};
use testkit::{assert_agrees, endbase, random_position, small_tables};

use crate::kit;

fn assert_gives_true_values(folder: &Path, ending: &str, layers: Layers) {
    assert_agrees_with_truth(&Folder::open(folder).unwrap(), ending, layers);
}

fn assert_agrees_with_truth(tables: &Folder, ending: &str, layers: Layers) {
    let truths = Folder::open(small_tables()).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        let position = random_position(ending.parse().unwrap(), &mut random);
        let [found, truth] = [tables, &truths].map(|it| it.probe(&position, layers).unwrap());
        match layers == Layers::DTZ {
            true => assert_agrees(&position, &found, &truth),
            false => assert_eq!(found, truth, "{position}"),
        }
    }
}

/// 0.1.0 wrote the kit's `quick` and `default`, 0.2.0 has the codecs of the next three, and
/// 0.3.0 that of `standalone`, whose WDL is only an excerpt.
#[test]
fn tables_in_the_codecs_of_every_release_open() {
    let mut codecs = std::collections::BTreeSet::new();
    for (case, ending, layers) in [
        ("quick", "KRvK", Layers::ALL),
        ("default", "KRvK", Layers::ALL),
        ("guided", "KRvKN", Layers::DTM),
        ("halved", "KRvK", Layers::DTM),
        ("regional", "KPvK", Layers::WDL),
    ] {
        let folder = kit::root().join("files").join(case);
        assert_gives_true_values(&folder, ending, layers);
        for (_, header) in Folder::open(folder).unwrap().files() {
            codecs.extend(header.streams.iter().map(|stream| stream.codec as u8));
        }
    }
    // The first file that supplies a layer is the one that is read.
    let mates = ["standalone/KQvK.ebt", "quick"].map(|it| kit::root().join("files").join(it));
    let tables = Folder::open_all(&mates, 1 << 20).unwrap();
    let entry = tables.catalog().entry("KQvK".parse().unwrap()).unwrap();
    let streams = entry.table(Layer::Dtm).unwrap().streams();
    codecs.extend(streams.map(|stream| stream.codec as u8));
    assert_agrees_with_truth(&tables, "KQvK", Layers::DTM);
    assert!(codecs.into_iter().eq(0..=7));
}

/// Two Syzygy files of the tests' own writer, with the seals that 0.2.0 made of them.
fn sealed_files() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/spec/seals/0.2.0")
}

#[test]
fn seals_of_every_release_open_and_are_what_this_one_writes() {
    assert_gives_true_values(&sealed_files(), "KRvK", Layers::DTZ);
    let verified = endbase()
        .arg("verify")
        .arg(sealed_files())
        .output()
        .unwrap();
    assert!(verified.status.success(), "{verified:?}");
    let copy = tempfile::tempdir().unwrap();
    for name in ["KRvK.rtbw", "KRvK.rtbz"] {
        fs::copy(sealed_files().join(name), copy.path().join(name)).unwrap();
    }
    let mut seal = endbase();
    let sealed = seal
        .arg("seal")
        .arg(copy.path())
        .arg("--out")
        .arg(copy.path());
    assert!(sealed.output().unwrap().status.success());
    for name in ["KRvK.rtbw.seal", "KRvK.rtbz.seal"] {
        let [kept, new] = [&sealed_files(), copy.path()].map(|it| fs::read(it.join(name)).unwrap());
        assert_eq!(kept, new);
    }
}
