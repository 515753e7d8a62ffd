//! Log recovery from and to Arrow's buffers, for `spark.py`. No row becomes a Python object.

use crate::error::bad_value;
use crate::logs::LogOptions;
use json_suture::logs::{self, Carry, Entry, LogError, Records};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::collections::VecDeque;
use std::io::{self, Cursor, Read};

/// The offsets and the data of a `large_binary` array.
struct Binary(Vec<u8>, Vec<u8>);

impl Binary {
    fn new() -> Self {
        Self(0u64.to_ne_bytes().into(), Vec::new())
    }

    fn push(&mut self, item: &[u8]) {
        self.1.extend_from_slice(item);
        self.0.extend((self.1.len() as u64).to_ne_bytes());
    }
}

/// The lines that Spark has given so far, as a file that is still being written.
#[derive(Default)]
struct Arrived {
    bytes: VecDeque<u8>,
    ended: bool,
}

impl Read for Arrived {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes.is_empty() && !self.ended {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        self.bytes.read(buffer)
    }
}

/// The lines of a `large_binary` array, each with a `\n`.
fn joined(bounds: &[u8], data: &[u8]) -> PyResult<Vec<u8>> {
    let mut lines = Vec::with_capacity(data.len() + bounds.len() / 8);
    for pair in bounds.as_chunks().0.windows(2) {
        let [start, end] = [pair[0], pair[1]].map(|bound| u64::from_ne_bytes(bound) as usize);
        lines.extend(data.get(start..end).ok_or_else(|| bad_value("a line is out of bounds"))?);
        lines.push(b'\n');
    }
    Ok(lines)
}

/// What some lines leave unfinished. It goes between tasks as the text that `dump` gives.
#[pyclass(module = "json_suture._native")]
pub struct SplitCarry(Carry, logs::LogOptions);

#[pymethods]
impl SplitCarry {
    /// That of no lines: at this offset from the start of a file, or else anywhere.
    #[new]
    fn new(options: &LogOptions, start: Option<u64>) -> Self {
        Self(start.map(Carry::start).unwrap_or_default(), options.0.clone())
    }

    /// Takes the next lines, as [`SplitReader::feed`] does.
    fn feed(&mut self, bounds: &[u8], data: &[u8]) -> PyResult<()> {
        self.0.append(Carry::of(&joined(bounds, data)?, &self.1), &self.1);
        Ok(())
    }

    /// Takes the carry of the next lines.
    fn append(&mut self, next: &str) -> PyResult<()> {
        self.0.append(serde_json::from_str(next).map_err(bad_value)?, &self.1);
        Ok(())
    }

    fn dump(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(bad_value)
    }
}

/// Recovers one split of a file, a batch of lines at a time.
#[pyclass(module = "json_suture._native")]
pub struct SplitReader {
    records: Records<Arrived>,
    /// The options, until the file's first bytes have been checked.
    at_file_start: Option<logs::LogOptions>,
}

#[pymethods]
impl SplitReader {
    /// A reader of the lines after those that left `carry`.
    #[new]
    fn new(options: &LogOptions, carry: &str, is_first: bool) -> PyResult<Self> {
        let carry = serde_json::from_str(carry).map_err(bad_value)?;
        let records = options.0.records_after(&carry, Arrived::default());
        Ok(Self { records, at_file_start: is_first.then(|| options.0.clone()) })
    }

    /// Takes a `large_binary` array of lines, each without its `\n`. An empty one ends the file.
    ///
    /// Gives the buffers of four columns: the offset, the record or the rejected bytes, the status
    /// or the reason, and the action, which is empty for a record.
    fn feed<'py>(
        &mut self,
        py: Python<'py>,
        bounds: &[u8],
        data: &[u8],
    ) -> PyResult<Vec<Bound<'py, PyBytes>>> {
        let buffers = py.detach(|| self.push(bounds, data).and_then(|()| self.columns()))?;
        Ok(buffers.iter().map(|buffer| PyBytes::new(py, buffer)).collect())
    }
}

impl SplitReader {
    fn push(&mut self, bounds: &[u8], data: &[u8]) -> PyResult<()> {
        let arrived = self.records.get_mut();
        arrived.ended = bounds.is_empty();
        arrived.bytes.extend(joined(bounds, data)?);
        // Spark splits whatever it is given into lines, be it compressed, UTF-16 or no text at all.
        if let Some(options) = self.at_file_start.take() {
            options
                .records_from(Cursor::new(arrived.bytes.make_contiguous()), 0)
                .map_err(bad_value)?;
        }
        Ok(())
    }

    fn columns(&mut self) -> PyResult<Vec<Vec<u8>>> {
        let (mut offsets, mut columns) = (Vec::new(), [(); 3].map(|()| Binary::new()));
        for entry in &mut self.records {
            let (at, text, label, action) = match &entry {
                Ok(Entry::Record(one)) => {
                    (one.offset, one.json.as_bytes(), one.status.as_str(), "")
                }
                Ok(Entry::Reject(one)) => {
                    (one.offset, &*one.bytes, one.reason.as_str(), one.action.as_str())
                }
                Ok(_) => continue,
                Err(LogError::Read(error)) if error.kind() == io::ErrorKind::WouldBlock => break,
                Err(error) => return Err(bad_value(error)),
            };
            offsets.extend(at.to_ne_bytes());
            let row = [text, label.as_bytes(), action.as_bytes()];
            columns.iter_mut().zip(row).for_each(|(column, item)| column.push(item));
        }
        let columns = columns.into_iter().flat_map(|Binary(bounds, data)| [bounds, data]);
        Ok([offsets].into_iter().chain(columns).collect())
    }
}
