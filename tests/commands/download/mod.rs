//! `copy` from mirrors. Every request goes to a server that the test has started.

mod access;
mod index;
mod mishaps;
mod mock;
mod sound;

use std::fs;
use std::path::Path;
use std::process::Command;

use mock::{Mock, Request, Response};
use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::support::*;

const INDEX: &str = "endbase-index.json";

/// Keeps `command` from the proxies of the machine that runs the tests.
fn without_proxies(mut command: Command) -> Command {
    for name in ["http_proxy", "https_proxy", "all_proxy", "no_proxy"] {
        command.env_remove(name).env_remove(name.to_uppercase());
    }
    command
}

fn copy_from(url: &str) -> Command {
    let mut command = without_proxies(testkit::endbase());
    command.args(["copy", "--from", url]);
    command
}

fn download(mock: &Mock, target: &TempDir, args: &[&str]) -> Outcome {
    let mut command = copy_from(&mock.url());
    run(command.arg("--to").arg(target.path()).args(args))
}

/// A folder that `copy` wrote, with `ending` and those that it leads to.
fn mirror_of(ending: &str) -> TempDir {
    layers_of(ending, "wdl,dtz,dtm")
}

/// A server of `folder` that answers for the file `name` as `mishap` says, given the sound answer.
fn troubled(
    folder: &Path,
    name: &'static str,
    mishap: impl Fn(&Request, Response) -> Response + Send + Sync + 'static,
) -> Mock {
    let folder = folder.to_owned();
    Mock::start(move |request| match Response::file(&folder, request) {
        sound if request.name() == name => mishap(request, sound),
        sound => sound,
    })
}

/// Such as `KQvK.rtbw`, copied from the tests' Syzygy files into a folder with no index.
fn syzygy_folder(names: &[&str]) -> TempDir {
    let folder = tempdir().unwrap();
    for name in names {
        fs::copy(
            testkit::syzygy_tables().join(name),
            folder.path().join(name),
        )
        .unwrap();
    }
    folder
}

fn index_of(folder: &Path) -> Value {
    serde_json::from_slice(&fs::read(folder.join(INDEX)).unwrap()).unwrap()
}

#[track_caller]
fn assert_same_file(one: &Path, other: &Path, name: &str) {
    let [one, other] = [one, other].map(|folder| fs::read(folder.join(name)).unwrap());
    assert!(one == other, "{name} differs");
}

/// Neither a file nor a list has it.
#[track_caller]
fn assert_lacks(folder: &TempDir, name: &str) {
    assert!(!folder.path().join(name).exists(), "{name} is there");
    for list in [INDEX, "SHA256SUMS"] {
        let text = fs::read_to_string(folder.path().join(list)).unwrap_or_default();
        assert!(!text.contains(name), "{list} has {name}");
    }
}
