//! How the kit's first files were made. They are frozen, so this runs only to try out a new case:
//!
//! ```text
//! ENDBASE_KIT=kit ENDBASE_TABLES=quick ENDBASE_TRAINED=default cargo test --test spec maker -- --ignored
//! ```
//!
//! `quick` has every ending of up to four pieces, and KBBvKN. `default` has a few small ones.

mod codecs;
mod draft;
mod excerpt;
mod invalid;
mod invalid_codecs;
mod orders;
mod valid;

use std::fs;
use std::path::PathBuf;

use endbase::{Color, Folder, Layer, Layers, Piece, Position, Setup, Square, Tablebase, Wdl};
use serde_json::{Value as Json, json};

use crate::kit;

/// The legal position with `pieces` on `squares`, if there is one.
pub fn position_on(pieces: &[Piece], squares: &[u8], turn: Color) -> Option<Position> {
    let (mut setup, mut taken) = (Setup::new(turn), 0u64);
    for (&piece, &square) in pieces.iter().zip(squares) {
        setup.put(piece, Square::index(square.into()));
        taken |= 1 << square;
    }
    let apart = taken.count_ones() as usize == pieces.len();
    Position::try_from(setup).ok().filter(|_| apart)
}

/// What `position`'s cell holds, or `None` if it is free.
pub fn cell_number(tables: &Folder, layer: Layer, position: &Position) -> Option<u16> {
    let value = tables.probe(position, layer.into()).unwrap();
    match (layer, value.distance(layer)) {
        (Layer::Wdl, _) => Some((value.wdl as i16 + 2) as u16),
        _ if value.wdl == Wdl::Draw => None,
        (Layer::Dtz, dtz) => dtz
            .filter(|&dtz| dtz != 1)
            .map(|dtz| dtz.unsigned_abs() as u16),
        (_, dtm) => dtm.map(|dtm| dtm.unsigned_abs().div_ceil(2) as u16),
    }
}

fn position(fen: &str) -> Position {
    fen.parse().expect(fen)
}

/// One folder of the kit.
struct Case {
    name: String,
    fields: Json,
    files: Vec<(String, Vec<u8>)>,
    probes: Vec<Json>,
}

impl Case {
    fn new(name: &str, kind: &str, rule: &str, about: &str) -> Self {
        let mut fields = json!({"about": about, "kind": kind, "rule": rule});
        if kind == "whole" {
            fields["verifier"] = json!({"rule": "V1", "sound": true});
        }
        Self {
            name: name.to_owned(),
            fields,
            files: Vec::new(),
            probes: Vec::new(),
        }
    }

    fn file(&mut self, stem: impl std::fmt::Display, bytes: Vec<u8>) {
        self.files.push((format!("{stem}.ebt"), bytes));
    }

    fn refuses(&mut self, rule: &str, fen: &str, errors: &[&str]) {
        self.probes
            .push(json!({"fen": fen, "errors": errors, "rule": rule}));
    }
}

struct Maker {
    /// Where the true values come from.
    source: PathBuf,
    tables: Folder,
    /// The tables that the case `default` takes as they are.
    trained: PathBuf,
    out: PathBuf,
    random: fastrand::Rng,
}

impl Maker {
    /// A probe that expects the true values of `layers`, and the other distances absent.
    fn probe(&self, position: &Position, layers: Layers) -> Json {
        let value = self.tables.probe(position, layers).unwrap();
        json!({
            "fen": position.to_string(),
            "wdl": value.wdl as i8,
            "dtz": value.dtz,
            "dtm": value.dtm,
            "category": value.category.map(Wdl::name),
        })
    }

    fn expect(&self, case: &mut Case, positions: &[Position], layers: Layers) {
        let probes = positions
            .iter()
            .map(|position| self.probe(position, layers));
        case.probes.extend(probes);
    }

    /// `count` random positions of `ending` that are `wanted`, with the stronger side as White.
    fn sample(
        &self,
        ending: &str,
        count: usize,
        wanted: impl Fn(&Position) -> bool,
    ) -> Vec<Position> {
        let (material, mut random) = (ending.parse().unwrap(), self.random.clone());
        let all = std::iter::repeat_with(|| crate::common::random_position(material, &mut random));
        let found: Vec<_> = all.take(2_000_000).filter(wanted).take(count).collect();
        assert_eq!(found.len(), count, "{ending}");
        found
    }

    /// Writes the case, and prints what the library makes of each refusal, to show the cause.
    fn save(&mut self, case: Case) {
        // The next case draws other samples.
        self.random.u64(..);
        let folder = self.out.join(&case.name);
        fs::create_dir_all(&folder).unwrap();
        for (name, bytes) in &case.files {
            fs::write(folder.join(name), bytes).unwrap();
        }
        let fields = case.fields.as_object().unwrap().iter();
        let fields: String = fields
            .map(|(key, value)| format!("  {key:?}: {value},\n"))
            .collect();
        let probes: Vec<String> = case
            .probes
            .iter()
            .map(|probe| format!("\n    {probe}"))
            .collect();
        let text = format!("{{\n{fields}  \"probes\": [{}\n  ]\n}}\n", probes.join(","));
        fs::write(folder.join("case.json"), text).unwrap();

        let copy = kit::unpacked(&folder, &case.fields);
        let tables = Folder::open(copy.path()).unwrap();
        for probe in case
            .probes
            .iter()
            .filter(|_| case.fields["kind"] == "invalid")
        {
            let got = kit::answer(&tables, probe["fen"].as_str().unwrap());
            println!("{}: {}", case.name, got.get("message").unwrap_or(&got));
        }
    }
}

#[test]
#[ignore = "needs ENDBASE_KIT, ENDBASE_TABLES and ENDBASE_TRAINED"]
fn make_the_kit() {
    let folder = |name| PathBuf::from(std::env::var_os(name).expect(name));
    let mut maker = Maker {
        source: folder("ENDBASE_TABLES"),
        tables: Folder::open(folder("ENDBASE_TABLES")).unwrap(),
        trained: folder("ENDBASE_TRAINED"),
        out: folder("ENDBASE_KIT"),
        random: fastrand::Rng::with_seed(7),
    };
    valid::make(&mut maker);
    orders::make(&mut maker);
    excerpt::make(&mut maker);
    invalid::make(&mut maker);
    codecs::make(&mut maker);
    invalid_codecs::make(&mut maker);
}
