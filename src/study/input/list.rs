//! Lists of positions: FEN or EPD a line, or a column of a CSV file.

use std::io::{self, Read};

use endbase_core::{Error, ErrorKind, Position, Result, position_text};

use super::{Lines, MAX_LINE_BYTES};
use crate::notation::{looks_like_position, read_position};

const DELIMITERS: [u8; 4] = *b"\t,;|";
/// What is shown of a line that is too long.
const EXCERPT_BYTES: usize = 100;
const MAX_TITLE_LINES: u64 = 10;

/// One position of a [`PositionList`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The number of its line, from 1.
    pub line: u64,
    /// The position as it was given: the line, or its cell.
    pub text: String,
    /// What the text says.
    pub position: Result<Position>,
}

/// What a header says about the rows below it.
#[derive(Clone, Copy)]
struct Columns {
    delimiter: u8,
    fen: Option<usize>,
}

/// The positions in a text, one for each line that is not blank, a comment or a header.
///
/// ```
/// use endbase::study::input::PositionList;
///
/// let csv = "id,fen,theme\n7,6k1/8/8/8/8/8/1Q6/K7 w - - 0 1,easy\n";
/// let entry = PositionList::new(csv.as_bytes()).next().unwrap()?;
/// assert_eq!(entry.position?.material().to_string(), "KQvK");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct PositionList<R> {
    lines: Lines<R>,
    lines_read: u64,
    columns: Option<Columns>,
    has_positions: bool,
    /// Kept from row to row, since they are slow to build.
    splitters: [Splitter; 4],
}

struct Splitter(csv::Reader<io::Cursor<Vec<u8>>>);

impl Splitter {
    fn new(delimiter: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true);
        Self(builder.from_reader(io::Cursor::default()))
    }

    fn cells(&mut self, row: &str) -> Vec<String> {
        *self.0.get_mut().get_mut() = row.into();
        let mut record = csv::StringRecord::new();
        let rewound = self
            .0
            .seek_raw(io::SeekFrom::Start(0), csv::Position::new());
        match rewound.and_then(|()| self.0.read_record(&mut record)) {
            Ok(_) => record.iter().map(|cell| cell.trim().to_owned()).collect(),
            Err(_) => Vec::new(),
        }
    }
}

fn bad(message: impl Into<std::borrow::Cow<'static, str>>) -> Result<Position> {
    Err(Error::new(ErrorKind::BadFen, message))
}

fn is_name(cell: &str, names: &[&str]) -> bool {
    let bare = cell.trim_matches(|c: char| !c.is_alphanumeric());
    names.iter().any(|name| bare.eq_ignore_ascii_case(name))
}

/// Whether a quoted cell is still open at the end of `line`.
fn is_in_quotes(line: &[u8], delimiter: u8, mut is_open: bool) -> bool {
    let mut may_open = !is_open;
    for &byte in line {
        let toggles = byte == b'"' && (is_open || may_open);
        is_open ^= toggles;
        may_open = toggles || byte == delimiter;
    }
    is_open
}

impl<R: Read> PositionList<R> {
    /// Reads `input` as it is. [`text`](super::text) unpacks and decodes.
    pub fn new(input: R) -> Self {
        Self {
            lines: Lines::new(input),
            lines_read: 0,
            columns: None,
            has_positions: false,
            splitters: DELIMITERS.map(Splitter::new),
        }
    }

    /// Whether the next entry is here already, so that asking for it will not wait.
    pub fn is_ready(&self) -> bool {
        let line = self.lines.ready().next().map(String::from_utf8_lossy);
        line.is_some_and(|line| {
            let is_whole = self.columns.is_none() || !line.contains('"');
            is_whole && position_text(&line).is_some_and(looks_like_position)
        })
    }

    fn cells(&mut self, row: &str, delimiter: u8) -> Vec<String> {
        let at = DELIMITERS.iter().position(|&known| known == delimiter);
        self.splitters[at.unwrap_or(0)].cells(row)
    }

    /// A line, or in a table the lines that a quoted cell spans. It says whether that is too long.
    fn row(&mut self) -> io::Result<Option<(Vec<u8>, bool)>> {
        let (mut row, mut is_open) = (None::<Vec<u8>>, false);
        while let Some(line) = self.lines.next().transpose()? {
            self.lines_read += 1;
            let delimiter = self.columns.map(|columns| columns.delimiter);
            is_open = delimiter.is_some_and(|mark| is_in_quotes(&line.bytes, mark, is_open));
            let bytes = row.get_or_insert_default();
            bytes.extend(line.bytes);
            if line.is_cut || bytes.len() > MAX_LINE_BYTES || !is_open {
                let is_cut = line.is_cut || bytes.len() > MAX_LINE_BYTES;
                return Ok(row.map(|row| (row, is_cut)));
            }
            bytes.push(b' ');
        }
        Ok(row.map(|row| (row, false)))
    }

    /// The columns that `row` names, if it is a header.
    fn header(&mut self, row: &str) -> Option<Columns> {
        if row.len() > 4096 || looks_like_position(row) {
            return None;
        }
        let splits = DELIMITERS.map(|delimiter| (delimiter, self.cells(row, delimiter)));
        let (delimiter, names) = splits.into_iter().max_by_key(|(_, cells)| cells.len())?;
        let named = |wanted: &[&str]| names.iter().position(|name| is_name(name, wanted));
        if let Some(fen) = named(&["fen"]).or_else(|| named(&["epd"])) {
            // A lone column may hold EPD, whose marks must not split it.
            let delimiter = if names.len() > 1 { delimiter } else { b'\t' };
            let fen = Some(fen);
            return Some(Columns { delimiter, fen });
        }
        // Other names count only above a row that has as many cells, and a position among them.
        let below = String::from_utf8_lossy(self.lines.ready().next()?).into_owned();
        let fits = !self.has_positions
            && !row.contains('/')
            && (names.len() > 1 || is_name(row, &["position", "positions", "fens"]))
            && looks_like_position(&below)
            && self.cells(&below, delimiter).len() == names.len();
        let delimiter = if names.len() > 1 { delimiter } else { b'\t' };
        fits.then_some(Columns {
            delimiter,
            fen: None,
        })
    }

    /// Whether `text` is Excel's `sep=`, a fence of Markdown, or a title above a header.
    fn is_decoration(&self, text: &str) -> bool {
        let names_fen = |line: &[u8]| {
            let mut cells = line.split(|byte| DELIMITERS.contains(byte));
            cells.any(|cell| is_name(&String::from_utf8_lossy(cell), &["fen"]))
        };
        let is_title = self.lines_read <= MAX_TITLE_LINES
            && !self.has_positions
            && !looks_like_position(text)
            && self
                .lines
                .ready()
                .take(MAX_TITLE_LINES as usize)
                .any(names_fen);
        is_title
            || ["sep=", "\"sep=", "```"]
                .iter()
                .any(|mark| text.starts_with(mark))
    }

    /// The text and the position in the cell of `row` that has one.
    fn in_cells(&mut self, row: &str, columns: Columns) -> Option<(String, Result<Position>)> {
        let mut cells = self.cells(row, columns.delimiter);
        let named = columns.fen.filter(|&fen| fen < cells.len());
        if let Some(fen) = named.filter(|_| cells.len() > 1) {
            cells = vec![cells.swap_remove(fen)];
        } else if cells.len() > 1 {
            cells.retain(|cell| looks_like_position(cell));
        } else {
            return None;
        }
        match &cells[..] {
            [] => None,
            [cell] => Some((cell.clone(), read_position(cell))),
            _ => {
                let why = "the row has several positions: add a header that names one column fen";
                Some((row.to_owned(), bad(why)))
            }
        }
    }

    fn read_row(&mut self, row: &str, text: &str) -> (String, Result<Position>) {
        if let Some(found) = self.columns.and_then(|columns| self.in_cells(row, columns)) {
            return found;
        }
        let whole = read_position(text);
        let is_unread = |read: &Result<Position>| {
            read.as_ref()
                .is_err_and(|error| error.kind() == ErrorKind::BadFen)
        };
        // Commas and semicolons are also EPD's marks, but a tab or an opening quote means cells.
        if is_unread(&whole) || text.contains('\t') || text.starts_with('"') {
            for delimiter in DELIMITERS.into_iter().filter(|&d| text.contains(d as char)) {
                let fen = None;
                match self.in_cells(text, Columns { delimiter, fen }) {
                    Some(found) if !is_unread(&found.1) || found.0 == text => return found,
                    _ => {}
                }
            }
        }
        (text.to_owned(), whole)
    }

    fn read(&mut self) -> io::Result<Option<Entry>> {
        loop {
            let line = self.lines_read + 1;
            let Some((bytes, is_cut)) = self.row()? else {
                return Ok(None);
            };
            let entry = |(text, position)| Entry {
                line,
                text,
                position,
            };
            if is_cut {
                let text = String::from_utf8_lossy(&bytes[..EXCERPT_BYTES]).into_owned();
                let why = format!("the line is longer than {} MiB", MAX_LINE_BYTES >> 20);
                return Ok(Some(entry((text, bad(why)))));
            }
            let row = String::from_utf8_lossy(&bytes);
            let row = row.trim_start_matches('\u{feff}');
            let is_empty = |c: char| c.is_whitespace() || ",;|\"\u{1a}".contains(c);
            // Under a header, a semicolon first is an empty cell and not a comment.
            let has_semicolons = self.columns.is_some_and(|c| c.delimiter == b';');
            let uncommented = if has_semicolons {
                row.trim_start_matches(';')
            } else {
                row
            };
            let Some(text) = position_text(uncommented).filter(|text| !text.chars().all(is_empty))
            else {
                continue;
            };
            if let Some(columns) = self.header(row) {
                self.columns = Some(columns);
            } else if !self.is_decoration(text) {
                let found = self.read_row(row, text);
                self.has_positions |= found.1.is_ok();
                return Ok(Some(entry(found)));
            }
        }
    }
}

impl<R: Read> Iterator for PositionList<R> {
    type Item = io::Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}
