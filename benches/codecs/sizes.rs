//! The bytes of whole layers: models, indexes and checksums included.

use std::collections::HashMap;

use anyhow::Context;
use endbase::{Folder, Layer, Material};

/// Our WDL, DTZ and DTM; then Syzygy's WDL and DTZ, and Prophet's DTM.
type Bytes = [[u64; 3]; 2];

fn print_row(name: &str, [ours, theirs]: Bytes) {
    let cell = |at: usize| format!("{} ({:.2})", ours[at], ours[at] as f64 / theirs[at] as f64);
    println!("| {name} | {} | {} | {} |", cell(0), cell(1), cell(2));
}

/// `peers` has a heading, then lines of an ending and the peers' three sizes.
pub fn report(tables: &Folder, peers: &str) -> anyhow::Result<()> {
    let mut known = HashMap::new();
    for line in peers.lines().skip(1) {
        let fields: Vec<&str> = line.split(',').collect();
        let sizes = [1, 2, 3].map(|at| {
            fields
                .get(at)
                .and_then(|size| size.parse().ok())
                .unwrap_or(0)
        });
        known.insert(fields[0].parse::<Material>()?, sizes);
    }
    println!(
        "| Ending | WDL (of Syzygy) | DTZ (of Syzygy) | DTM (of Prophet) |\n|---|---|---|---|"
    );
    let references: Vec<Material> = crate::reference_endings(tables).collect();
    let (mut small, mut reference, mut small_files) = (Bytes::default(), Bytes::default(), 0);
    for (_, header) in tables.files() {
        let ending = header.ending;
        let theirs = *known
            .get(&ending)
            .with_context(|| format!("no peer sizes for {ending}"))?;
        let bytes = [Layer::ALL.map(|layer| header.layer_bytes(layer)), theirs];
        let add = |total: &mut Bytes| {
            let pairs = total
                .as_flattened_mut()
                .iter_mut()
                .zip(bytes.as_flattened());
            pairs.for_each(|(total, more)| *total += more);
        };
        if ending.piece_count() < 5 {
            add(&mut small);
            small_files += header.file_bytes();
            continue;
        }
        print_row(&ending.to_string(), bytes);
        if references.contains(&ending) {
            add(&mut reference);
        }
    }
    print_row(
        &format!("{} reference endings", references.len()),
        reference,
    );
    print_row("3 and 4 pieces", small);
    println!("\nThe files of 3 and 4 pieces, with headers and statistics: {small_files}");
    Ok(())
}
