//! Open tables, whose every call runs without the interpreter's lock.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use endbase_client::{Client, Tables, advise, default_data_dir};
use endbase_core::{Error, ErrorKind, Layers, Position, Result, Tablebase, Value, Wdl};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::board::{self, Reading};
use crate::errors::{exception, is_of_the_connection, raise};
use crate::like_syzygy;

/// Even a daemon that has the answer needs time to send it.
const SHORTEST_TIMEOUT: Duration = Duration::from_millis(250);
/// The library takes a longer one for none, and then never comes back to hear Ctrl-C.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(7 * 24 * 3600);
const CHECK_PAUSE: Duration = Duration::from_millis(5);

/// The fields of `endbase.Value`, with the shorter of a rounded DTZ last.
type ValueFields = (
    i8,
    Option<i32>,
    Option<i32>,
    Option<&'static str>,
    Option<i32>,
);

fn value_fields(value: Value) -> ValueFields {
    (
        value.wdl as i8,
        value.dtz,
        value.dtm,
        value.category.map(Wdl::name),
        value.rounded_dtz.map(|dtz| dtz.shortest()),
    )
}

/// To a call that waits, `NotYet` says that a Syzygy file is still being checked.
fn is_pending<T>(answer: &Result<T>) -> bool {
    (answer.as_ref()).is_err_and(|error| error.kind() == ErrorKind::NotYet)
}

/// Folders alone come back from a check every so often, as they do for an engine.
fn open_folders(roots: &[PathBuf]) -> Result<Tables> {
    Tables::options().for_engine(|_| {}).open_folders(roots)
}

/// The daemon if it answers, else the user's data folder, else the daemon once it has come.
fn open_default(client: Client) -> Tables {
    let of_user = || {
        let tables = open_folders(&[default_data_dir()?]).ok()?;
        (tables.max_pieces() > 0).then_some(tables)
    };
    (client.connect().err().and_then(|_| of_user())).unwrap_or_else(|| client.into())
}

fn open(socket: Option<PathBuf>, roots: Option<&[PathBuf]>, timeout: Duration) -> Result<Tables> {
    let client = socket.map(|socket| Client::at(socket).with_timeout(timeout));
    match (client, roots) {
        (None, None) => Ok(open_default(Client::new().with_timeout(timeout))),
        (None, Some(roots)) => open_folders(roots),
        (Some(client), None | Some([])) => Ok(client.into()),
        (Some(client), Some(roots)) => {
            Ok(Tables::options().open_folders(roots)?.with_daemon(client))
        }
    }
}

/// Fails unless the daemon answers and the folders have a table.
fn require_tables(tables: &Tables) -> Result<()> {
    tables.daemon().map_or(Ok(()), Client::connect)?;
    match tables.folder() {
        Some(folder) if folder.endings()?.is_empty() => Err(match folder.skipped().first() {
            Some(skipped) => skipped.error.clone().at_path(&skipped.path),
            None => Error::new(ErrorKind::MissingTable, "no table files"),
        }),
        _ => Ok(()),
    }
}

/// A daemon, some folders or files, or both. With neither, the tables that the commands would use.
#[pyclass(frozen, module = "endbase._native")]
pub struct NativeTables {
    tables: Tables,
    timeout: Option<Duration>,
    reading: Reading,
    /// The end of the command that makes a missing table.
    generate_flags: String,
    process: u32,
}

impl Drop for NativeTables {
    /// In a child of `fork`, threads that are gone may hold the tables' locks.
    fn drop(&mut self) {
        if self.process != std::process::id() {
            std::mem::forget(self.tables.clone());
        }
    }
}

impl NativeTables {
    /// Calls `attempt` until it says that no file is being checked, or the timeout would pass.
    /// Ctrl-C is heard in between.
    #[inline]
    fn persist(&self, py: Python, mut attempt: impl FnMut() -> bool + Send) -> PyResult<()> {
        let mut times = self.timeout.map(|timeout| {
            let now = Instant::now();
            (now, now + timeout)
        });
        while !py.detach(&mut attempt) {
            if let Some((began, deadline)) = &mut times {
                let now = Instant::now();
                if now + (now - *began) >= *deadline {
                    break;
                }
                *began = now;
            }
            py.detach(|| std::thread::sleep(CHECK_PAUSE));
            py.check_signals()?;
        }
        Ok(())
    }

    #[inline]
    fn ask<T: Send>(&self, py: Python, ask: impl Fn(&Tables) -> Result<T> + Sync) -> PyResult<T> {
        let mut answer = Err(Error::not_yet());
        self.persist(py, || {
            answer = ask(&self.tables);
            !is_pending(&answer)
        })?;
        answer.map_err(|error| raise(py, &self.advise(error)))
    }

    #[inline]
    fn ask_about<T: Send>(
        &self,
        board: &Bound<PyAny>,
        ask: impl Fn(&Tables, &Position) -> Result<T> + Sync,
    ) -> PyResult<T> {
        let py = board.py();
        let position = board::position(board, self.reading)?.map_err(|it| raise(py, &it))?;
        self.ask(py, |tables| ask(tables, &position))
    }

    fn advise(&self, error: Error) -> Error {
        advise(error, &self.generate_flags)
    }
}

#[pymethods]
impl NativeTables {
    #[new]
    fn new(
        py: Python,
        socket: Option<PathBuf>,
        roots: Option<Vec<PathBuf>>,
        timeout: Option<f64>,
        like_python_chess: bool,
        generate_flags: String,
    ) -> PyResult<Self> {
        let timeout = timeout.map(|seconds| {
            let timeout = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
            timeout.clamp(SHORTEST_TIMEOUT, LONGEST_TIMEOUT)
        });
        let wait = timeout.unwrap_or(Client::DEFAULT_TIMEOUT);
        let tables = py.detach(|| open(socket, roots.as_deref(), wait));
        Ok(Self {
            tables: tables.map_err(|error| raise(py, &error))?,
            timeout,
            reading: match like_python_chess {
                true => Reading::PythonChess,
                false => Reading::Endbase,
            },
            generate_flags,
            process: std::process::id(),
        })
    }

    /// Raises unless the daemon answers and the folders have a table.
    fn require_tables(&self, py: Python) -> PyResult<()> {
        self.ask(py, require_tables)
    }

    fn wdl(&self, board: &Bound<PyAny>) -> PyResult<i8> {
        Ok(self.ask_about(board, Tables::probe_wdl)? as i8)
    }

    /// As `chess.syzygy` answers.
    fn syzygy_wdl(&self, board: &Bound<PyAny>) -> PyResult<i8> {
        Ok(self.ask_about(board, like_syzygy::wdl)? as i8)
    }

    /// As `chess.syzygy` answers, or `None` if that takes a DTZ that `layers` or the tables lack.
    fn syzygy_dtz(&self, board: &Bound<PyAny>, layers: u8) -> PyResult<Option<i32>> {
        let layers = Layers::from_bits(layers);
        self.ask_about(board, |tables, it| like_syzygy::dtz(tables, it, layers))
    }

    fn probe(&self, board: &Bound<PyAny>, layers: u8) -> PyResult<ValueFields> {
        let layers = Layers::from_bits(layers);
        let value = self.ask_about(board, |tables, position| tables.probe(position, layers));
        value.map(value_fields)
    }

    /// The fields of a value, or an exception, for each board.
    fn probe_many<'py>(
        &self,
        boards: &Bound<'py, PyAny>,
        layers: u8,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let (py, layers) = (boards.py(), Layers::from_bits(layers));
        let (mut answers, mut pending) = (Vec::new(), Vec::new());
        for board in boards.try_iter()? {
            let position = board::position(&board?, self.reading)?;
            pending.extend(position.iter().map(|&position| (answers.len(), position)));
            answers.push(position.and(Err(Error::not_yet())));
        }
        self.persist(py, || {
            let positions: Vec<_> = pending.iter().map(|it| it.1).collect();
            for (&(at, _), answer) in
                (pending.iter()).zip(self.tables.probe_batch(&positions, layers))
            {
                answers[at] = answer;
            }
            pending.retain(|&(at, _)| is_pending(&answers[at]));
            pending.is_empty()
        })?;
        let convert = |answer: Result<Value>| match answer {
            Ok(value) => value_fields(value).into_bound_py_any(py),
            Err(error) if is_of_the_connection(&error) => Err(raise(py, &error)),
            Err(error) => exception(py, &self.advise(error)),
        };
        answers.into_iter().map(convert).collect()
    }

    /// The fields of each `endbase.RankedMove`, best first.
    fn moves(
        &self,
        board: &Bound<PyAny>,
        layers: u8,
    ) -> PyResult<Vec<(String, ValueFields, bool, bool)>> {
        let layers = Layers::from_bits(layers);
        let moves = self.ask_about(board, |tables, position| tables.moves(position, layers))?;
        let moves = moves.into_iter();
        Ok(moves
            .map(|it| {
                (
                    it.mv.to_string(),
                    value_fields(it.value),
                    it.zeroing,
                    it.checkmate,
                )
            })
            .collect())
    }

    /// The fields of each `endbase.Ending`, smallest first.
    fn endings(&self, py: Python) -> PyResult<Vec<(String, u8, u64)>> {
        let endings = self.ask(py, Tables::endings)?.into_iter();
        Ok(endings
            .map(|it| (it.ending.to_string(), it.layers.bits(), it.bytes))
            .collect())
    }

    /// The daemon's state as JSON.
    fn status(&self, py: Python) -> PyResult<String> {
        self.ask(py, |tables| match tables.daemon() {
            Some(client) => client.status(),
            None => Err(Error::unavailable(
                "only a daemon has a status, and these tables are files",
            )),
        })
    }
}
