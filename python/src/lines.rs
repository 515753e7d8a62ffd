//! Log recovery from and to Arrow's buffers, for `spark.py`. No row becomes a Python object.

use crate::error::bad_value;
use crate::logs::LogOptions;
use json_suture::logs::{self, Entry, LogError, Records};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::collections::VecDeque;
use std::io::{self, Cursor, Read, Seek, SeekFrom};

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

/// Spark has sought the split's start already.
impl Seek for Arrived {
    fn seek(&mut self, _: SeekFrom) -> io::Result<u64> {
        Ok(0)
    }
}

/// Recovers one split of a file, a batch of lines at a time.
#[pyclass(module = "json_suture._native")]
pub struct SplitReader {
    records: Records<Arrived>,
    /// The options, until the file's first bytes have been checked.
    at_file_start: Option<logs::LogOptions>,
}

/// A reader of the lines that follow each other in a file from `offset` on.
#[pyfunction]
pub fn recover_lines(options: &LogOptions, offset: u64) -> PyResult<SplitReader> {
    let records = options.0.records_from(Arrived::default(), offset).map_err(bad_value)?;
    Ok(SplitReader { records, at_file_start: (offset == 0).then(|| options.0.clone()) })
}

#[pymethods]
impl SplitReader {
    /// Takes a `large_binary` array of lines, each without its `\n`. An empty one ends the split.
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
        for pair in bounds.as_chunks().0.windows(2) {
            let [start, end] = [pair[0], pair[1]].map(|bound| u64::from_ne_bytes(bound) as usize);
            let line = data.get(start..end).ok_or_else(|| bad_value("a line is out of bounds"))?;
            arrived.bytes.extend(line);
            arrived.bytes.push_back(b'\n');
        }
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
