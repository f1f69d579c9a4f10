//! The tables and positions that tests of engines share.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use endbase::{Color, Material, Position, Role, Setup};
use tempfile::TempDir;

use crate::{random_position, reference, small_tables, syzygy_tables};

/// At least every ending of 3 and 4 pieces.
pub fn tables() -> PathBuf {
    std::env::var_os("ENDBASE_TABLES").map_or_else(|| small_tables().into(), PathBuf::from)
}

/// The reference's Syzygy files, or else the few that the tests write.
pub fn syzygy() -> PathBuf {
    let real = reference().map(|reference| reference.join("syzygy"));
    let real = real.inspect(|folder| crate::syzygy::seal_ahead(folder));
    real.unwrap_or_else(|| syzygy_tables().into())
}

/// The same endings in three folders: as our files, as Syzygy's, and in turn as one or the other.
pub struct Formats {
    pub endings: BTreeSet<Material>,
    pub ours: TempDir,
    pub syzygy: TempDir,
    pub mixed: TempDir,
}

impl Default for Formats {
    fn default() -> Self {
        Self::new()
    }
}

impl Formats {
    /// The endings that both formats have.
    pub fn new() -> Self {
        let files = |ending: &Material| {
            [(tables(), "ebt"), (syzygy(), "rtbw"), (syzygy(), "rtbz")]
                .map(|(folder, suffix)| folder.join(format!("{ending}.{suffix}")))
        };
        let mut endings = Material::all_up_to(5);
        endings.retain(|ending| files(ending).iter().all(|file| file.exists()));
        let [ours, syzygy, mixed] = [(); 3].map(|()| TempDir::new().unwrap());
        for (number, ending) in endings.iter().enumerate() {
            for (kind, file) in files(ending).iter().enumerate() {
                let is_ours = kind == 0;
                let own = if is_ours { &ours } else { &syzygy };
                let also = (is_ours == (number % 2 == 0)).then_some(&mixed);
                for folder in also.into_iter().chain([own]) {
                    fs::copy(file, folder.path().join(file.file_name().unwrap())).unwrap();
                }
            }
        }
        Self {
            endings,
            ours,
            syzygy,
            mixed,
        }
    }

    pub fn max_pieces(&self) -> usize {
        self.endings
            .iter()
            .map(|it| it.piece_count())
            .max()
            .unwrap()
    }

    /// A quiet position of one of the largest endings, with `extra` more pieces.
    pub fn opening(&self, extra: usize, random: &mut fastrand::Rng) -> Position {
        let most = self.max_pieces();
        let largest: Vec<_> = self
            .endings
            .iter()
            .filter(|it| it.piece_count() == most)
            .collect();
        let name = random.choice(largest).unwrap().to_string();
        let mut sides: Vec<String> = name.split('v').map(Into::into).collect();
        for count in 0..extra {
            sides[(count + 1) % 2].push(random.choice(['P', 'P', 'P', 'N', 'B', 'R']).unwrap());
        }
        quiet_position(sides.join("v").parse().unwrap(), random)
    }
}

/// A position without checks, captures or far pawns.
pub fn quiet_position(material: Material, random: &mut fastrand::Rng) -> Position {
    let is_quiet = |position: &Position, turn| {
        let setup = Setup {
            turn,
            ..*position.setup()
        };
        let pawns = setup.by_role[Role::Pawn as usize] & setup.by_color[turn as usize];
        let far = [u64::MAX << 40, u64::MAX >> 40][turn as usize];
        let keeps_material = |turned: Position| {
            let successors = turned.successors();
            !successors.is_empty() && successors.iter().all(|next| next.1.material() == material)
        };
        pawns & far == 0 && Position::try_from(setup).is_ok_and(keeps_material)
    };
    std::iter::repeat_with(|| random_position(material, random))
        .find(|position| Color::ALL.iter().all(|&turn| is_quiet(position, turn)))
        .unwrap()
}
