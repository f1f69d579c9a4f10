//! The arguments that say which endings `plan`, `generate` and `copy` work on.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, ensure};
use endbase_core::Material;
use endbase_folder::usefulness;
use endbase_study::input::Reach;
use endbase_study::notation::{is_position, read_position};

use crate::terminal::{self, counted};

/// An ending by its name or by one of its positions, or a file of games or positions.
#[derive(Clone)]
pub enum EndingArg {
    Ending(Material),
    File(PathBuf),
}

impl FromStr for EndingArg {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let path = Path::new(text);
        Ok(match text.parse::<Material>() {
            Ok(ending) => Self::Ending(ending),
            Err(_) if path.exists() => Self::File(path.to_owned()),
            Err(_) if is_position(text) => Self::Ending(read_position(text)?.material()),
            // Opening it gives the reason.
            Err(_) if text.contains(['.', '/']) => Self::File(path.to_owned()),
            Err(error) => return Err(error.into()),
        })
    }
}

/// The endings that `args` name. A file gives those in it that `is_possible`.
pub fn resolve(
    args: &[EndingArg],
    is_possible: impl Fn(Material) -> bool,
) -> anyhow::Result<BTreeSet<Material>> {
    let mut endings = BTreeSet::new();
    for arg in args {
        match arg {
            EndingArg::Ending(ending) => drop(endings.insert(*ending)),
            EndingArg::File(path) => {
                let found = in_file(path, &is_possible);
                endings.extend(found.with_context(|| path.display().to_string())?);
            }
        }
    }
    Ok(endings)
}

fn in_file(path: &Path, is_possible: impl Fn(Material) -> bool) -> anyhow::Result<Vec<Material>> {
    let reach = Reach::of(File::open(path)?)?;
    if let Some(first) = &reach.first_problem {
        let errors = counted(reach.unread, "error");
        terminal::warn(format_args!(
            "{} has {errors}, the first in {first}",
            path.display()
        ));
    }
    let (endings, others): (Vec<_>, Vec<_>) =
        reach.endings.iter().partition(|&&it| is_possible(it));
    if !others.is_empty() {
        let others = terminal::short_list(others);
        terminal::warn(format_args!(
            "{}: left out {others}, for lack of tables",
            path.display()
        ));
    }
    ensure!(!endings.is_empty(), "it reaches no ending that has tables");
    Ok(endings)
}

/// The `count` endings of six pieces that games reach most often.
pub fn commonest(count: usize) -> anyhow::Result<Vec<Material>> {
    let mut all = usefulness::commonest();
    ensure!(
        (1..=all.len()).contains(&count),
        "--commonest {count}: name a number from 1 to {}",
        all.len()
    );
    all.truncate(count);
    Ok(all)
}
