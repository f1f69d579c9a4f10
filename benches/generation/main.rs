//! Times `endbase generate` against Syzygy's generator, one after the other, on two threads.
//!
//! `SYZYGY_BIN` is a folder with `rtbgen` and `rtbgenp`, `ENDBASE_REFERENCE` has their smaller
//! endings in `syzygy/`, and `ENDBASE_TABLES` has ours: folders separated by colons, the first for
//! preference. Arguments choose the work: endings, `small` for all of 3 and 4 pieces, and efforts.
//! The tables stay in the build folder. Peak memory comes from GNU `time`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use endbase::Material;
use endbase_generate::pack::Effort;

const WORK: [&str; 5] = ["KRBvKR", "KBBvKN", "KQRvKR", "KRPvKR", "small"];

#[derive(Default)]
struct Cost {
    seconds: f64,
    peak_megabytes: u64,
}

fn folder_from(variable: &str) -> PathBuf {
    env::var_os(variable)
        .unwrap_or_else(|| panic!("{variable} is not set"))
        .into()
}

fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("generation")
        .join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// Runs `program` in `folder`, where Syzygy's generator finds the smaller endings in `syzygy`.
fn measure(program: &Path, args: &[&str], folder: &Path, syzygy: &Path) -> Cost {
    let mut command = Command::new("/usr/bin/time");
    command
        .args(["-f", "%M"])
        .arg(program)
        .args(args)
        .current_dir(folder);
    let started = Instant::now();
    let output = command
        .env("RTBPATH", syzygy)
        .env("RTBWDIR", syzygy)
        .output()
        .unwrap();
    let (seconds, log) = (
        started.elapsed().as_secs_f64(),
        String::from_utf8_lossy(&output.stderr),
    );
    assert!(output.status.success(), "{command:?}: {log}");
    Cost {
        seconds,
        peak_megabytes: log.lines().last().unwrap().parse::<u64>().unwrap() * 1024 / 1_000_000,
    }
}

fn syzygy(endings: &[Material]) -> Cost {
    let (folder, smaller) = (
        empty_folder("syzygy"),
        folder_from("ENDBASE_REFERENCE").join("syzygy"),
    );
    endings.iter().fold(Cost::default(), |sum, ending| {
        let program = folder_from("SYZYGY_BIN").join(if ending.pawn_count() > 0 {
            "rtbgenp"
        } else {
            "rtbgen"
        });
        let cost = measure(
            &program,
            &["-t", "2", &ending.to_string()],
            &folder,
            &smaller,
        );
        assert!(
            ["rtbw", "rtbz"]
                .iter()
                .all(|kind| folder.join(format!("{ending}.{kind}")).exists())
        );
        Cost {
            seconds: sum.seconds + cost.seconds,
            peak_megabytes: sum.peak_megabytes.max(cost.peak_megabytes),
        }
    })
}

fn ours(name: &str, endings: &[Material], effort: Effort) -> Cost {
    let folder = empty_folder(&format!("{name}-{}", effort.name()));
    for smaller in Material::with_successors(endings.iter().copied())
        .iter()
        .filter(|found| !endings.contains(found))
    {
        let (file, sources) = (format!("{smaller}.ebt"), folder_from("ENDBASE_TABLES"));
        let source =
            env::split_paths(&sources).find_map(|source| source.join(&file).canonicalize().ok());
        std::os::unix::fs::symlink(
            source.unwrap_or_else(|| panic!("ENDBASE_TABLES lacks {file}")),
            folder.join(file),
        )
        .unwrap();
    }
    let names: Vec<String> = endings.iter().map(Material::to_string).collect();
    let mut args = vec![
        "generate",
        "--dir",
        ".",
        "--threads",
        "2",
        "--effort",
        effort.name(),
    ];
    args.extend(names.iter().map(String::as_str));
    measure(
        Path::new(testkit::endbase().get_program()),
        &args,
        &folder,
        &folder,
    )
}

fn main() {
    let args: Vec<String> = env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    let (efforts, work): (Vec<&str>, Vec<&str>) = args
        .iter()
        .map(String::as_str)
        .partition(|arg| arg.parse::<Effort>().is_ok());
    let efforts = if efforts.is_empty() {
        vec!["quick"]
    } else {
        efforts
    };
    println!(
        "{:<8} {:<8} {:>9} {:>8} {:>7}",
        "Work", "Effort", "Seconds", "Peak MB", "Ratio"
    );
    for name in if work.is_empty() { &WORK[..] } else { &work } {
        let endings = match *name {
            "small" => Vec::from_iter(Material::all_up_to(4)),
            ending => vec![ending.parse().unwrap()],
        };
        let peer = syzygy(&endings);
        println!(
            "{name:<8} {:<8} {:>9.1} {:>8}",
            "Syzygy", peer.seconds, peer.peak_megabytes
        );
        for effort in &efforts {
            let Cost {
                seconds,
                peak_megabytes,
            } = ours(name, &endings, effort.parse().unwrap());
            println!(
                "{name:<8} {effort:<8} {seconds:>9.1} {peak_megabytes:>8} {:>7.3}",
                seconds / peer.seconds
            );
        }
    }
}
