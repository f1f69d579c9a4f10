//! What a drive can hold.

use std::io;
use std::path::Path;

use endbase_core::{Layer, Layers};

const FAT32_LIMIT: u64 = 1 << 32;
/// More than a header and its statistics take.
const FRONT_BYTES: u64 = 8 << 20;

/// `folder`, or the nearest folder above it that exists.
fn existing(folder: &Path) -> &Path {
    folder
        .ancestors()
        .find(|above| above.exists())
        .unwrap_or(Path::new("."))
}

/// The bytes that may still be written to the file system of `folder`, which need not exist yet.
pub fn free_bytes(folder: &Path) -> io::Result<u64> {
    fs4::available_space(existing(folder))
}

fn is_fat(folder: &Path) -> io::Result<bool> {
    super::system::is_fat(existing(folder))
}

/// Refuses a file of `bytes` if the file system of `folder` cannot hold one.
pub fn check_file_size(folder: &Path, bytes: u64) -> io::Result<()> {
    check_size_on(is_fat(folder)?, bytes)
}

/// Shares `layers` out among as few files as the file system of `folder` allows. The first file
/// has the first layer.
pub fn split_by_layer(
    folder: &Path,
    layers: Layers,
    bytes: impl Fn(Layer) -> u64,
) -> io::Result<Vec<Layers>> {
    Ok(match is_fat(folder)? {
        true => split_within(FAT32_LIMIT - FRONT_BYTES, layers, bytes),
        false => vec![layers],
    })
}

fn split_within(limit: u64, layers: Layers, bytes: impl Fn(Layer) -> u64) -> Vec<Layers> {
    let mut files: Vec<Layers> = Vec::new();
    for layer in layers.iter() {
        let has_room =
            |file: &&mut Layers| file.iter().chain([layer]).map(&bytes).sum::<u64>() < limit;
        match files.iter_mut().find(has_room) {
            Some(file) => *file = *file | layer.into(),
            None => files.push(layer.into()),
        }
    }
    files
}

/// The name of a file with some layers of an ending, beside its `ENDING.ebt`.
pub fn name_beside(ending: endbase_core::Material, layers: Layers) -> String {
    format!("{ending}.{}.ebt", layers.to_string().replace(',', "-"))
}

fn check_size_on(is_fat: bool, bytes: u64) -> io::Result<()> {
    if !is_fat || bytes < FAT32_LIMIT {
        return Ok(());
    }
    let message = "FAT32 cannot hold a file of 4 GiB or more, even one split by layer: \
                   format the drive as exFAT";
    Err(io::Error::new(io::ErrorKind::FileTooLarge, message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layers_share_a_file_while_they_fit() {
        let split = |sizes: [u64; 3]| split_within(10, Layers::ALL, |layer| sizes[layer as usize]);
        assert_eq!(split([3, 3, 3]), [Layers::ALL]);
        assert_eq!(split([3, 3, 4]), [Layers::WDL | Layers::DTZ, Layers::DTM]);
        assert_eq!(split([3, 9, 4]), [Layers::WDL | Layers::DTM, Layers::DTZ]);
        assert_eq!(split([6, 11, 6]), [Layers::WDL, Layers::DTZ, Layers::DTM]);
    }

    #[test]
    fn only_fat32_refuses_four_gibibytes() {
        assert!(check_size_on(true, FAT32_LIMIT - 1).is_ok());
        assert!(check_size_on(false, FAT32_LIMIT).is_ok());
        assert!(
            check_size_on(true, FAT32_LIMIT)
                .unwrap_err()
                .to_string()
                .contains("by layer")
        );
    }
}
