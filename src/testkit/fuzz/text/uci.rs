use std::time::{Duration, Instant};

use endbase::Color;
use endbase::study::input::Lines;
use endbase::study::notation::read_uci_position;
use endbase::study::uci::commands::Go;
use endbase::study::uci::options::Options;

use super::{Trickle, check_message};

const TIMEOUT: Duration = Duration::from_secs(2);

/// Any line gives a legal game or an error, and waits that keep within their bounds.
pub fn uci(input: &[u8]) {
    let mut options = Options::default();
    for line in Lines::new(Trickle(input)).map(Result::unwrap) {
        let text = String::from_utf8_lossy(&line.bytes);
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["position", ref rest @ ..] => {
                match read_uci_position(&rest.join(" "), options.is_chess960()) {
                    Ok(Some(history)) => {
                        assert!(history.occurrences(history.current()) > 0);
                        history.finish(options.rule());
                    }
                    Ok(None) => {}
                    Err(error) => check_message(&error.to_string()),
                }
            }
            ["go", ref rest @ ..] => check_go(rest),
            ["setoption", ref rest @ ..] => options.set(rest),
            ["option", ref rest @ ..] => options.declare(rest),
            _ => {}
        }
        assert!(options.variations() > 0);
        let _ = (
            options.wants_tables(3),
            options.shows_wdl(),
            options.has_multi_pv(),
        );
    }
}

fn check_go(words: &[&str]) {
    let mut go = Go::new(words);
    assert!(go.search_moves().len() <= words.len());
    for turn in Color::ALL {
        assert!(go.patience(turn, TIMEOUT) <= TIMEOUT);
        let line_time = go.line_time(turn, TIMEOUT).unwrap_or_default();
        assert!(Instant::now().checked_add(line_time).is_some());
        let command = go.for_engine(turn, TIMEOUT);
        assert_eq!(command.split_whitespace().count(), words.len() + 1);
    }
    go.end_pondering();
    assert_eq!(go.is_open_ended(), go.has("infinite"));
}
