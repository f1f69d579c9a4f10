use std::io::Read;
use std::sync::LazyLock;

use endbase::Folder;
use endbase::study::Study;
use endbase::study::annotate::{Annotator, Options};
use endbase::study::notation::read_game;

use super::{Trickle, check_message};

static TABLES: LazyLock<Folder> = LazyLock::new(|| {
    let kit = crate::repository().join("format-tests/files/quick");
    Folder::open_all(&[kit], 4 << 20).unwrap()
});

fn annotated(input: impl Read, options: Options) -> Vec<u8> {
    let (mut annotator, mut output) = (Annotator::new(Study::new(&*TABLES), options), Vec::new());
    let copied = annotator.copy(input, &mut output, |problem| {
        check_message(&problem.message)
    });
    copied.unwrap();
    output
}

/// Annotation keeps every byte, however the input arrives, and a second run adds nothing.
pub fn pgn(input: &[u8]) {
    let mut options = Options::default();
    let flags = input.last().copied().unwrap_or(0);
    (options.summary, options.better_line) = (flags & 1 == 1, flags & 6 == 6);
    let once = annotated(input, options);
    let mut kept = once.iter();
    assert!(input.iter().all(|byte| kept.any(|other| other == byte)));
    let shown = String::from_utf8_lossy(&once);
    assert!(annotated(Trickle(input), options) == once, "{shown}");
    assert!(annotated(&once[..], options) == once, "{shown}");
    if let Err(error) = read_game(&String::from_utf8_lossy(input)) {
        check_message(&error.to_string());
    }
}
