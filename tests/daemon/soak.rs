//! 64 clients, and one fault after another. `ENDBASE_SOAK_SECONDS` says for how long.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::thread::sleep;
use std::time::{Duration, Instant};

use endbase::Layers;
use nix::sys::signal::Signal;
use testkit::daemon::eventually;

use crate::drives::Rig;
use crate::folders::await_recovery;
use crate::load::Load;
use crate::raw::Raw;
use crate::{sample, setting};

const CLIENTS: u64 = 64;
/// The allocator's own ups and downs.
const SLACK_BYTES: u64 = 2 << 20;
/// The threads' heaps fill during the first few, so the first half must hold more than those.
const LEAST_ROUNDS: usize = 8;

/// Each kind of fault once, and then a recovery.
fn one_round(rig: &mut Rig, load: &Load) {
    let path = rig.source.path().join("KQvKR.ebt");
    let (sound, file) = (
        fs::read(&path).unwrap(),
        File::options().write(true).open(&path).unwrap(),
    );
    let faults: [&dyn Fn(&mut Rig); 6] = [
        &|rig| rig.drive().set_failing(true),
        &|rig| rig.drive().set_hanging(true),
        &|_| file.set_len(sound.len() as u64 / 3).unwrap(),
        &|_| file.write_all_at(&sound[8192..], 4096).unwrap(),
        &|rig| {
            rig.daemon
                .client()
                .eject_folder(rig.drive().path())
                .unwrap()
        },
        &|rig| rig.drive = None,
    ];
    for fault in faults {
        fault(rig);
        rig.drive
            .as_ref()
            .inspect(|drive| drive.drop_kernel_cache());
        load.await_failures();
        let _ = Raw::connect(&rig.daemon.socket())
            .0
            .write_all(b"\xffgarbage, then silence");
        Raw::greeted(&rig.daemon.socket()).send(b"\x99\0\0\0half");
        match &rig.drive {
            Some(drive) => {
                drive.set_failing(false);
                drive.set_hanging(false);
                file.write_all_at(&sound, 0).unwrap();
                rig.daemon.signal(Signal::SIGHUP);
            }
            None => rig.plug_in(),
        }
        await_recovery(&rig.daemon);
    }
    rig.drive().set_delay(Duration::from_millis(2));
    load.run_a_while();
    rig.drive().set_delay(Duration::ZERO);
}

#[test]
#[ignore = "needs root"]
fn a_soak_gives_no_wrong_value_and_no_growth() {
    let length = Duration::from_secs(setting("ENDBASE_SOAK_SECONDS", 12));
    let mut rig = Rig::new();
    let exposed = sample(&["KQvKR"], 2000, Layers::ALL);
    let safe = sample(&["KQvK", "KRvK"], 1000, Layers::ALL);
    let (started, idle_descriptors) = (Instant::now(), rig.daemon.descriptors());
    let (mut memories, mut answered, mut failed) = (Vec::new(), 0, 0);
    while started.elapsed() < length || memories.len() < LEAST_ROUNDS {
        let load = Load::with_clients(
            &rig.daemon,
            &exposed,
            &safe,
            CLIENTS,
            Duration::from_millis(80),
        );
        one_round(&mut rig, &load);
        sleep(length / 60);
        memories.push(rig.daemon.memory());
        let counts = load.finish();
        (answered, failed) = (answered + counts.0, failed + counts.1);
        eventually("the descriptors are closed", || {
            rig.daemon.descriptors() <= idle_descriptors
        });
    }
    let (early, late) = memories.split_at(memories.len() / 2);
    let [early, late] = [early, late].map(|half| *half.iter().max().unwrap());
    let (rounds, descriptors) = (memories.len(), rig.daemon.descriptors());
    println!(
        "{rounds} rounds in {:.0?}: {answered} answered, {failed} failed",
        started.elapsed()
    );
    println!("most memory: {early} bytes in the first half, {late} in the second");
    println!("descriptors: {idle_descriptors} before, {descriptors} after");
    assert!(late <= early + SLACK_BYTES, "{memories:?}");
}
