//! Every flipped bit and every cut is reported, and never gives a wrong value.

use std::fs;

use endbase::{ErrorKind, Folder, Layers, Position, Result, Tablebase, Value, Wdl};
use endbase_core::format::{Description, FileId, Header, MemoryTable, PAGE_BYTES};
use endbase_core::probe::{Catalog, Prober};
use testkit::mishaps::assert_no_wrong_value;
use testkit::{endbase, random_position, small_tables};

use crate::support::*;
use crate::uci::{search, wrapping};

struct Subject {
    bytes: Vec<u8>,
    header: Header,
    answers: Vec<(Position, Value)>,
}

impl Subject {
    fn new() -> Self {
        let path = small_tables().join("KQvK.ebt");
        let (bytes, tables) = (fs::read(&path).unwrap(), Folder::open(&path).unwrap());
        let header = MemoryTable::new(bytes.clone(), FileId(0))
            .unwrap()
            .header()
            .clone();
        let mut random = fastrand::Rng::with_seed(6);
        let positions = (0..499).map(|_| random_position(header.ending, &mut random));
        let answers =
            positions.map(|position| (position, tables.probe(&position, Layers::ALL).unwrap()));
        Self {
            answers: answers.collect(),
            bytes,
            header,
        }
    }

    /// Probes position number `choice`, and says whether the damage was met.
    fn probe(&self, table: &MemoryTable, choice: usize) -> bool {
        let mut catalog = Catalog::default();
        catalog.add(FileId(0), &Description::Ebt(table.header().clone()));
        let (position, right) = &self.answers[choice % self.answers.len()];
        is_refused(
            Prober::new(&catalog, table).probe(position, Layers::ALL),
            right,
        )
    }
}

#[track_caller]
fn is_refused(answer: Result<Value>, right: &Value) -> bool {
    match &answer {
        Ok(value) => assert_eq!(value, right),
        Err(error) => assert_eq!(error.kind(), ErrorKind::CorruptTable),
    }
    answer.is_err()
}

#[test]
fn a_flipped_bit_in_any_byte_is_reported_and_gives_no_wrong_value() {
    let subject = Subject::new();
    let mut refused = vec![0; subject.bytes.len() / PAGE_BYTES];
    for offset in 0..subject.bytes.len() {
        let (mut bytes, page) = (subject.bytes.clone(), offset / PAGE_BYTES);
        bytes[offset] ^= 1 << (offset % 8);
        let table = match MemoryTable::new(bytes.clone(), FileId(0)) {
            Ok(table) => table,
            Err(error) => {
                assert_eq!((page, error.kind()), (0, ErrorKind::CorruptTable));
                // As for a reader that had the file open before the damage.
                MemoryTable::with_header(bytes, subject.header.clone())
            }
        };
        let pages: Vec<_> = table.faults().iter().map(|fault| fault.page).collect();
        assert_eq!(pages, [Some(page as u64)], "byte {offset}");
        refused[page] += usize::from(subject.probe(&table, offset));
    }
    assert!(
        refused.iter().all(|&probes| probes > 0),
        "the probes miss a page: {refused:?}"
    );
}

#[test]
fn a_cut_at_any_length_is_reported_and_gives_no_wrong_value() {
    let subject = Subject::new();
    let mut refused = 0;
    for len in 0..subject.bytes.len() {
        let cut = subject.bytes[..len].to_vec();
        let error = MemoryTable::new(cut.clone(), FileId(0)).err();
        assert_eq!(
            error.map(|error| error.kind()),
            Some(ErrorKind::CorruptTable),
            "{len} bytes"
        );
        let open_already = MemoryTable::with_header(cut, subject.header.clone());
        refused += usize::from(subject.probe(&open_already, len));
    }
    assert!(refused > PAGE_BYTES);
}

#[test]
fn the_program_reports_the_same_damage_in_real_files() {
    let (subject, folder) = (Subject::new(), tempfile::tempdir().unwrap());
    let (path, size) = (folder.path().join("KQvK.ebt"), subject.bytes.len());
    let fens: String = subject
        .answers
        .iter()
        .map(|(position, _)| format!("{position}\n"))
        .collect();
    let probe = |folder| {
        feed(on(folder, "probe").args(["--json", "-"]), &fens)
            .ok()
            .out
    };
    let right = probe(small_tables());
    for offset in [0, 17, PAGE_BYTES - 1, PAGE_BYTES, size / 2, size - 1] {
        for is_cut in [false, true] {
            fs::write(&path, &subject.bytes[..if is_cut { offset } else { size }]).unwrap();
            if !is_cut {
                flip_bit(&path, offset);
            }
            run(endbase().arg("verify").arg(&path))
                .failed()
                .says("KQvK.ebt: ");
            let answers = probe(folder.path());
            assert_eq!(answers.lines().count(), subject.answers.len());
            assert_ne!(answers, right);
            for (answer, right) in answers.lines().zip(right.lines()) {
                assert!(
                    answer == right || answer.contains("\"corrupt-table\""),
                    "{answer}"
                );
            }
        }
    }
}

#[test]
fn probe_gives_no_wrong_value_from_unsealed_syzygy_files() {
    assert_no_wrong_value(|folder| {
        let mut probe = Conversation::start(on(folder, "probe").args(["--json", "-"]));
        move |position| {
            probe.send(&position.to_string());
            let answer: serde_json::Value = serde_json::from_str(&probe.until("{")[0]).unwrap();
            Some(Wdl::ALL[(answer["wdl"].as_i64()? + 2) as usize])
        }
    });
}

#[test]
fn uci_gives_no_wrong_score_from_unsealed_syzygy_files() {
    assert_no_wrong_value(|folder| {
        let mut uci = Conversation::start(&mut wrapping(on(folder, "uci")));
        move |position| {
            let said = search(&mut uci, &format!("fen {position}"), "go");
            let mut score = said.rsplit_once(" score ")?.1.split(' ');
            Some(
                match (score.next()?, score.next()?.parse::<i32>().unwrap()) {
                    ("cp", -100..=100) => Wdl::Draw,
                    (_, 1..) => Wdl::Win,
                    _ => Wdl::Loss,
                },
            )
        }
    });
}
