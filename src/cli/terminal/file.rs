//! Files that the command line names.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use endbase_folder::manifest::MANIFEST;
use endbase_folder::mirror_index::MIRROR_INDEX;
use endbase_folder::writing::folder_of;
use endbase_folder::{has_extension, has_syzygy_name};
use same_file::Handle;
use tempfile::TempPath;

pub struct InputFile {
    /// What messages call it.
    pub name: String,
    pub file: File,
}

impl InputFile {
    /// Opens `path`, where `-` is standard input.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let (name, file) = match path == Path::new("-") {
            true => (
                "standard input".to_owned(),
                Handle::stdin().and_then(|stdin| stdin.as_file().try_clone()),
            ),
            false => (path.display().to_string(), File::open(path)),
        };
        let is_folder = match &file {
            Ok(file) => file.metadata().is_ok_and(|it| it.is_dir()),
            // Windows does not open one.
            Err(_) => path.is_dir(),
        };
        ensure!(!is_folder, "{name} is a folder: name a file");
        let file = file.context(name.clone())?;
        Ok(Self { name, file })
    }
}

/// A file for text. One that is there already stays as it is until [`OutputFile::finish`].
pub struct OutputFile {
    file: File,
    /// The hidden file that is being written, and the one that it replaces.
    replacing: Option<(TempPath, PathBuf)>,
}

/// Whether the start of `file` is text, in UTF-16 or in an encoding that has no zero bytes.
fn is_text(file: File) -> io::Result<bool> {
    let mut start = Vec::new();
    file.take(1 << 16).read_to_end(&mut start)?;
    Ok(!start.contains(&0) || matches!(start[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]))
}

impl OutputFile {
    /// Refuses a file that text would ruin: one of a folder of tables, or any other binary one.
    pub fn check(path: &Path) -> anyhow::Result<()> {
        let (shown, real) = (path.display(), path.canonicalize().unwrap_or(path.into()));
        let is_for_tables = has_syzygy_name(&real)
            || ["ebt", "seal"].iter().any(|it| has_extension(&real, it))
            || [MANIFEST, MIRROR_INDEX].iter().any(|it| real.ends_with(it));
        ensure!(
            !is_for_tables,
            "{shown} has the name of a table, or of its checksums: write to another file"
        );
        ensure!(
            !real.is_file()
                || File::open(real)
                    .and_then(is_text)
                    .context(shown.to_string())?,
            "{shown} is there already, and is not text: write to another file"
        );
        Ok(())
    }

    /// Also refuses the file that the command reads.
    pub fn create(path: &Path, input: &File) -> anyhow::Result<Self> {
        Self::check(path)?;
        let shown = path.display();
        let Some(earlier) = dunce::canonicalize(path).ok().filter(|real| real.is_file()) else {
            let file = File::create(path).context(shown.to_string())?;
            return Ok(Self {
                file,
                replacing: None,
            });
        };
        // The console of Windows has no identity to compare.
        let input = Handle::from_file(input.try_clone()?).ok();
        ensure!(
            Some(Handle::from_path(&earlier).context(shown.to_string())?) != input,
            "{shown} is the input: write to another file"
        );
        Self::in_place_of(earlier).context(shown.to_string())
    }

    fn in_place_of(earlier: PathBuf) -> io::Result<Self> {
        // A rename would not mind that the file is read-only.
        File::options().write(true).open(&earlier)?;
        let hidden = tempfile::NamedTempFile::with_prefix_in(".endbase", folder_of(&earlier))?;
        let (file, hidden) = hidden.into_parts();
        // FAT has no permissions to set.
        let _ = file.set_permissions(fs::metadata(&earlier)?.permissions());
        let replacing = Some((hidden, earlier));
        Ok(Self { file, replacing })
    }

    pub fn finish(self) -> anyhow::Result<()> {
        let Some((hidden, path)) = self.replacing else {
            return Ok(());
        };
        let replaced =
            endbase_folder::sync_file(&self.file).and_then(|()| Ok(hidden.persist(&path)?));
        replaced.context(path.display().to_string())
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
