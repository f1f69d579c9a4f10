use endbase::{Layers, Material, Position};
use endbase_core::index::Layout;

/// Any text gives an error or a legal position, which is read back from its own FEN.
pub fn position(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    match endbase::position_text(&text)
        .unwrap_or(&text)
        .parse::<Position>()
    {
        Ok(position) => {
            assert_eq!(position.to_string().parse(), Ok(position));
            check_moves(&position);
        }
        // A message may end up in a log.
        Err(error) => assert!(!error.to_string().contains(['\n', '\r', '\x1b'])),
    }
    if let Ok(ending) = text.parse::<Material>() {
        assert_eq!(ending.to_string().parse(), Ok(ending));
    }
    if let Ok(layers) = text.parse::<Layers>() {
        assert_eq!(layers.to_string().parse(), Ok(layers));
    }
    if let Ok(layout) = text.parse::<Layout>() {
        assert_eq!(layout.to_string(), text);
    }
}

pub(super) fn check_moves(position: &Position) {
    assert!(position.material().ending().piece_count() <= position.piece_count());
    for (_, after) in position.successors() {
        assert_eq!(Position::try_from(*after.setup()), Ok(after));
    }
}
