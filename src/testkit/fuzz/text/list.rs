use endbase::study::input::PositionList;
use endbase::study::notation::{read_move, read_position, san};

use super::check_message;

/// FEN, EPD, CSV and links: each entry is an error or a legal position, which is what its own
/// text says.
pub fn list(input: &[u8]) {
    let mut last_line = 0;
    for entry in PositionList::new(input).map(Result::unwrap) {
        assert!(entry.line > std::mem::replace(&mut last_line, entry.line));
        let position = match entry.position {
            Ok(position) => position,
            Err(error) => {
                check_message(&error.to_string());
                continue;
            }
        };
        assert_eq!(read_position(&entry.text), Ok(position));
        assert_eq!(read_position(&position.to_string()), Ok(position));
        if let Some(&(mv, _)) = position.successors().last() {
            assert_eq!(read_move(&position, &san(&position, mv)), Ok(mv));
        }
    }
}
