//! `generate`, `plan` and `repack`, run as a user runs them.

mod interruptions;
mod losses;
mod requests;
mod starter;
mod values;
mod writers;

use std::fs;
use std::path::Path;
use std::process::Command;

use endbase::Material;
use tempfile::TempDir;

/// `endbase generate` at quick effort.
fn generate(folder: &Path, args: &[&str]) -> Command {
    let mut command = testkit::endbase();
    command
        .arg("generate")
        .args(args)
        .args(["--effort", "quick", "--dir"])
        .arg(folder);
    command
}

/// The steps of `endbase plan`.
fn plan(args: &[&str]) -> Vec<serde_json::Value> {
    let mut command = testkit::endbase();
    let output = command.args(["plan", "--json"]).args(args).output();
    let plan: serde_json::Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    plan["steps"].as_array().unwrap().clone()
}

/// Returns standard error.
fn succeeds(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{log}");
    log
}

fn fails_saying(command: &mut Command, words: &str) {
    let output = command.output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(
        matches!(output.status.code(), Some(1 | 2)) && log.contains(words),
        "{log}"
    );
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = entries.collect();
    names.sort();
    names
}

fn copy_smaller_endings(ending: &str, folder: &Path) {
    for smaller in Material::with_successors(ending.parse::<Material>().unwrap().successors()) {
        let name = format!("{smaller}.ebt");
        fs::copy(testkit::small_tables().join(&name), folder.join(name)).unwrap();
    }
}

/// A folder with all that `ending` leads to.
fn ready_for(ending: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    copy_smaller_endings(ending, folder.path());
    folder
}

/// The table has the very bytes of one made in a single undisturbed run.
fn assert_usual(folder: &Path, ending: &str) {
    let [ours, usual] = [folder, testkit::small_tables()]
        .map(|folder| fs::read(folder.join(format!("{ending}.ebt"))).unwrap());
    assert!(ours == usual, "{ending} differs");
}
