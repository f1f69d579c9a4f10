//! Sizes from samples, and the solutions that they are taken from.

use endbase::{Folder, Layer, Material, Tablebase};
use endbase_core::format::PAGE_BYTES;
use endbase_generate::pack::{Effort, Packing, Recipe, Trial, pack_layer_by};
use endbase_generate::solve::{Resources, solve};
use tempfile::TempDir;
use testkit::small_tables;

#[test]
fn the_endings_that_promotions_lead_to_can_be_solved_on_the_way() {
    let tables = Folder::open(small_tables()).unwrap();
    let smaller = Folder::open_fixed(&[small_tables()], 1 << 20, |it| {
        it.ending().piece_count() < 4
    });
    let (smaller, ending) = (smaller.unwrap(), "KRvKP".parse::<Material>().unwrap());
    for metric in [Layer::Dtz, Layer::Dtm] {
        let scratch = TempDir::new().unwrap();
        let resources = Resources {
            journal: Some(&scratch.path().join("journal")),
            solves_promoted: true,
            ..Resources::resident()
        };
        let solution = solve(&smaller, ending, metric, &resources).unwrap();
        let expected = tables.statistics(ending).unwrap();
        assert_eq!(Some(solution.depths()), expected.depths(metric));
        assert_eq!(scratch.path().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn a_sample_of_every_block_gives_the_size_of_the_stream() {
    let (tables, scratch) = (
        Folder::open(small_tables()).unwrap(),
        TempDir::new().unwrap(),
    );
    let ending = "KRvKN".parse().unwrap();
    let solution = solve(&tables, ending, Layer::Dtm, &Resources::resident()).unwrap();
    let cells = solution.cells_beside(Layer::Dtm, &tables).unwrap();
    let packing = Packing {
        effort: Effort::Default,
        stands_alone: false,
        scratch: scratch.path(),
        resumable: false,
        memory: 1 << 28,
        progress: &|_| (),
    };
    let recipe = Recipe {
        work: Some(1e6),
        ..Recipe::default()
    };
    let stream = pack_layer_by(&recipe, &cells, &packing).unwrap()[0].stream;
    let trial = Trial::run(&cells, stream.side, stream.layout, &recipe, &packing);
    let bytes = trial.unwrap().unwrap().bytes;
    let missed = stream.file_bytes() as f64 - bytes.value;
    assert!(
        missed.abs() < 2.0 * PAGE_BYTES as f64,
        "{bytes:?}, {missed}"
    );
    assert_eq!(bytes.standard_error, 0.0);
}
