//! The ways in which Syzygy files come to harm, tried on any front that gives values.

use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use endbase::{Folder, Position, Tablebase, Tables, Wdl};
use endbase_core::format::syzygy::checksum;

use super::{endbase, random_position, small_tables, syzygy_tables};

const VICTIM: &str = "KRvKN.rtbw";
const PATIENCE: Duration = Duration::from_secs(60);
/// A front that does not wait is asked for so long, so that its pages have time to arrive.
const PESTERING: Duration = Duration::from_millis(150);

/// Bytes to write over the file's, and positions that then get wrong values if nothing checks.
struct Harm {
    offset: usize,
    bytes: Vec<u8>,
    victims: Vec<(Position, Wdl)>,
}

impl Harm {
    fn strike(&self, path: &Path) {
        let file = File::options().write(true).open(path).unwrap();
        file.write_all_at(&self.bytes, self.offset as u64).unwrap();
    }
}

/// The files that KRvKN needs. No seal of [`VICTIM`] exists anywhere, since it gets a padding of its own.
pub fn fresh_set(folder: &Path) {
    for ending in ["KRvKN", "KRvK", "KNvK"] {
        for name in ["rtbw", "rtbz"].map(|extension| format!("{ending}.{extension}")) {
            fs::copy(syzygy_tables().join(&name), folder.join(name)).unwrap();
        }
    }
    let mut bytes = fs::read(folder.join(VICTIM)).unwrap();
    bytes.truncate(bytes.len() - 16);
    bytes.extend(std::iter::repeat_with(|| fastrand::u8(..)).take(64));
    bytes.extend(checksum(&bytes));
    fs::write(folder.join(VICTIM), bytes).unwrap();
}

/// One flipped bit, and 16 KiB of zeros off a page's border.
fn harms() -> &'static [Harm; 2] {
    static HARMS: OnceLock<[Harm; 2]> = OnceLock::new();
    HARMS.get_or_init(|| {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(24));
        fresh_set(folder.path());
        let (path, ours) = (
            folder.path().join(VICTIM),
            Folder::open(small_tables()).unwrap(),
        );
        let sound = fs::read(&path).unwrap();
        let case = |_| {
            let position = random_position("KRvKN".parse().unwrap(), &mut random);
            (position, ours.probe_wdl(&position).unwrap())
        };
        let cases: Vec<_> = (0..2000).map(case).collect();
        let harm = |offset: usize, bytes: Vec<u8>, cases: &[(Position, Wdl)]| {
            let mut harm = Harm {
                offset,
                bytes,
                victims: cases.to_vec(),
            };
            fs::write(&path, &sound).unwrap();
            harm.strike(&path);
            let unchecked = Tables::options().seals("off").open(folder.path()).unwrap();
            (harm.victims).retain(|(position, truth)| {
                unchecked.probe_wdl(position).is_ok_and(|it| it != *truth)
            });
            harm.victims.truncate(4);
            Some(harm).filter(|it| !it.victims.is_empty())
        };
        let offsets =
            std::iter::repeat_with(|| random.usize(sound.len() / 4..sound.len() - 20_000) | 1);
        let zeros = offsets
            .take(20)
            .find_map(|at| harm(at, vec![0; 16 << 10], &cases))
            .unwrap();
        // The bit is found by halving the bytes that are flipped.
        let narrowed = |(case, bit): (&(Position, Wdl), u8)| {
            let flip = |span: Range<usize>| {
                let bytes = sound[span.clone()].iter().map(|byte| byte ^ 1 << bit);
                harm(span.start, bytes.collect(), &[*case])
            };
            let mut found = flip(zeros.offset..zeros.offset + zeros.bytes.len())?;
            while let len @ 2.. = found.bytes.len() {
                let (start, middle) = (found.offset, found.offset + len / 2);
                found = flip(start..middle).or_else(|| flip(middle..start + len))?;
            }
            Some(found)
        };
        let mut tries = zeros
            .victims
            .iter()
            .flat_map(|case| (0..8).map(move |bit| (case, bit)));
        let flip = tries.find_map(narrowed).unwrap();
        [flip, zeros]
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mishap {
    FlippedBit,
    Zeros,
    /// The file is sealed with `--out`, and that folder goes when the damage comes.
    SealsTakenAway,
    /// A damaged second download lies beside the sealed file.
    DamagedTwin,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Moment {
    BeforeOpening,
    BeforeItsFirstValue,
    AfterItsFirstValue,
}

/// Harms unsealed files in each way and at each moment, and asserts that the front gives no wrong
/// value, and right ones once the file is mended. `open` starts a front on a folder, and that gives
/// `None` for a probe that fails.
pub fn assert_no_wrong_value<F: FnMut(&Position) -> Option<Wdl>>(open: impl Fn(&Path) -> F) {
    use Mishap::*;
    use Moment::*;
    for mishap in [FlippedBit, Zeros, SealsTakenAway, DamagedTwin] {
        for moment in [BeforeOpening, BeforeItsFirstValue, AfterItsFirstValue] {
            try_mishap(mishap, moment, &open);
        }
    }
}

fn try_mishap<F>(mishap: Mishap, moment: Moment, open: impl Fn(&Path) -> F)
where
    F: FnMut(&Position) -> Option<Wdl>,
{
    let (home, harm) = (
        tempfile::tempdir().unwrap(),
        &harms()[usize::from(mishap == Mishap::Zeros)],
    );
    let (folder, path, seals) = (
        home.path(),
        home.path().join(VICTIM),
        home.path().join("seals"),
    );
    fresh_set(folder);
    let sound = fs::read(&path).unwrap();
    let seal_into = |out: &Path| {
        let sealed = endbase()
            .arg("seal")
            .arg(&path)
            .arg("--out")
            .arg(out)
            .output();
        assert!(sealed.unwrap().status.success());
    };
    match mishap {
        Mishap::SealsTakenAway => seal_into(&seals),
        Mishap::DamagedTwin => seal_into(folder),
        Mishap::FlippedBit | Mishap::Zeros => {}
    }
    let strike = || {
        if mishap == Mishap::DamagedTwin {
            let twin = folder.join("KRvKN (1).rtbw");
            fs::write(&twin, &sound).unwrap();
            return harm.strike(&twin);
        }
        harm.strike(&path);
        if mishap == Mishap::SealsTakenAway {
            fs::remove_dir_all(&seals).unwrap();
        }
    };
    let is_answered = |front: &mut F, (position, truth): &(Position, Wdl)| {
        let check = |found: &Wdl| assert_eq!(found, truth, "{position}: {mishap:?} {moment:?}");
        front(position).inspect(check).is_some()
    };
    let await_answers = |front: &mut F, cases: &[(Position, Wdl)]| {
        let started = Instant::now();
        while !cases.iter().all(|case| is_answered(front, case)) {
            assert!(
                started.elapsed() < PATIENCE,
                "no answer: {mishap:?} {moment:?}"
            );
            std::thread::sleep(Duration::from_millis(10));
        }
    };
    let small = [("8/8/8/4k3/8/8/8/KR6 w".parse().unwrap(), Wdl::Win)];
    let bystander = [("8/8/7K/8/8/1n5R/8/6k1 b".parse().unwrap(), Wdl::Draw)];

    if moment == Moment::BeforeOpening {
        strike();
    }
    let front = &mut open(folder);
    await_answers(front, &small);
    if moment == Moment::AfterItsFirstValue {
        await_answers(front, &bystander);
    }
    if moment != Moment::BeforeOpening {
        strike();
    }
    let started = Instant::now();
    for _ in (0..).take_while(|&round| round < 2 || started.elapsed() < PESTERING) {
        harm.victims
            .iter()
            .for_each(|case| _ = is_answered(front, case));
        std::thread::sleep(Duration::from_millis(10));
    }
    await_answers(front, &small);
    if mishap != Mishap::DamagedTwin {
        fs::write(folder.join(".download"), &sound).unwrap();
        fs::rename(folder.join(".download"), &path).unwrap();
    }
    await_answers(front, &harm.victims);
}
