//! A program written against the first release's Rust interface. `check.py` says what it prints.

use std::time::Duration;

use endbase::client::Client;
use endbase::{ErrorKind, Layers, Position, Tablebase};

fn text(number: Option<i32>) -> String {
    number.map_or("-".into(), |number| number.to_string())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let client = Client::at(std::env::args_os().nth(1).ok_or("no socket")?);
    client.connect()?;
    for line in std::io::stdin().lines() {
        let position: Position = line?.parse()?;
        let value = client.probe_within(&position, Layers::ALL, Duration::from_secs(60))?;
        let moves = client.moves(&position, Layers::DTZ)?;
        let best = moves.first().map_or("-".into(), |best| best.mv.to_string());
        assert_eq!(client.probe_wdl(&position)?, value.wdl);
        let tried = match client.try_probe_wdl(&position) {
            Err(error) if error.kind() == ErrorKind::NotYet => None,
            other => Some(other? as i32),
        };
        let [dtz, dtm, tried] = [value.dtz, value.dtm, tried].map(text);
        println!("{} {dtz} {dtm} {best} {tried}", value.wdl as i32);
    }
    Ok(())
}
