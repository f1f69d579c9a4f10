use std::path::{Path, PathBuf};
use std::sync::Arc;

use endbase_core::chess::fen::Fields;
use endbase_core::{Layers, Move, Position};
use endbase_folder::Folder;
use endbase_generate::reach::{Cost, Goal, Settings, Solver};
use tempfile::TempDir;

pub const ALL: Goal = Goal::Layers(Layers::ALL);

pub fn position(fen: &str) -> Position {
    let fields = Fields::read(fen).unwrap();
    fields.position_with_castling().unwrap()
}

pub fn open(folder: &Path) -> Arc<Folder> {
    Arc::new(Folder::open(folder).unwrap())
}

/// A solver with a cache of its own.
pub struct Bench {
    pub solver: Solver,
    pub cache: TempDir,
}

impl Bench {
    pub fn bare() -> Self {
        Self::with(None, |_| {})
    }

    pub fn beside(tables: Arc<Folder>) -> Self {
        Self::with(Some(tables), |_| {})
    }

    pub fn with(tables: Option<Arc<Folder>>, change: impl FnOnce(&mut Settings)) -> Self {
        std::fs::create_dir_all(testkit::scratch_root()).unwrap();
        let cache = tempfile::tempdir_in(testkit::scratch_root()).unwrap();
        let mut settings = Settings::at(cache.path());
        change(&mut settings);
        let solver = match tables {
            Some(tables) => Solver::new(Some(tables.clone()), settings).reading_blocks_of(tables),
            None => Solver::new(None, settings),
        };
        Self { solver, cache }
    }

    pub fn solve(&self, position: &Position, goal: Goal) {
        let solved = self.solver.solve(position, goal, &|_| {}, &false.into());
        solved.unwrap_or_else(|error| panic!("{position}: {error}"));
    }

    pub fn cost(&self, position: &Position, goal: Goal) -> Cost {
        self.solver.estimate(position, goal).unwrap()
    }

    /// The mate under the rule, once its line is seen to be as long and to end in time.
    pub fn dtm50(&self, position: &Position) -> i32 {
        self.solve(position, Goal::Dtm50);
        let plies = self.solver.dtm50(position).unwrap().unwrap();
        let line = self.solver.dtm50_line(position).unwrap().unwrap();
        assert_eq!(line.len(), plies.unsigned_abs() as usize, "{position}");
        let play = |before: Position, mv: &Move| {
            assert!(before.clock() < 100, "{position}: {mv} comes too late");
            before.play(*mv).unwrap()
        };
        let end = line.iter().fold(*position, play);
        assert!(plies == 0 || end.is_checkmate(), "{position} ends in {end}");
        plies
    }

    pub fn files(&self) -> Vec<PathBuf> {
        let entries = self.cache.path().read_dir().into_iter().flatten();
        let mut files = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
        files.sort();
        files
    }

    pub fn bytes(&self) -> u64 {
        let sizes = self.files().into_iter().filter_map(|it| it.metadata().ok());
        sizes.map(|metadata| metadata.len()).sum()
    }
}

/// The fields of each row of a file of the reference's `oracles`.
pub fn oracle(name: &str) -> Vec<Vec<String>> {
    let reference = testkit::reference().expect("ENDBASE_REFERENCE is not set");
    let text = std::fs::read_to_string(reference.join("oracles").join(name)).unwrap();
    let row = |line: &str| line.split(',').map(String::from).collect();
    text.lines().skip(1).map(row).collect()
}
