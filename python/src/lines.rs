//! Log recovery from and to Arrow's buffers, for `spark.py`. No row becomes a Python object.

use crate::error::bad_value;
use crate::logs::LogOptions;
use json_suture::logs::Entry;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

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

/// Recovers lines that follow each other in a file, from `offset` on. `bounds` and `data` are a
/// `large_binary` array of them, each without its `\n`.
///
/// Gives the buffers of four columns: the offset, the record or the rejected bytes, the status or
/// the reason, and the action, which is empty for a record.
#[pyfunction]
pub fn recover_lines<'py>(
    py: Python<'py>,
    options: &LogOptions,
    bounds: &[u8],
    data: &[u8],
    mut offset: u64,
) -> PyResult<Vec<Bound<'py, PyBytes>>> {
    let buffers = py.detach(|| {
        let (mut offsets, mut columns) = (Vec::new(), [(); 3].map(|()| Binary::new()));
        let mut line = Vec::new();
        for pair in bounds.as_chunks().0.windows(2) {
            let [start, end] = [pair[0], pair[1]].map(|bound| u64::from_ne_bytes(bound) as usize);
            line.clear();
            line.extend(data.get(start..end).ok_or_else(|| bad_value("a line is out of bounds"))?);
            line.push(b'\n');
            for entry in options.0.line(&line, offset) {
                let (at, text, label, action) = match &entry {
                    Entry::Record(one) => {
                        (one.offset, one.json.as_bytes(), one.status.as_str(), "")
                    }
                    Entry::Reject(one) => {
                        (one.offset, &*one.bytes, one.reason.as_str(), one.action.as_str())
                    }
                    _ => continue,
                };
                offsets.extend(at.to_ne_bytes());
                let row = [text, label.as_bytes(), action.as_bytes()];
                columns.iter_mut().zip(row).for_each(|(column, item)| column.push(item));
            }
            offset += line.len() as u64;
        }
        let columns = columns.into_iter().flat_map(|Binary(bounds, data)| [bounds, data]);
        Ok::<Vec<_>, PyErr>([offsets].into_iter().chain(columns).collect())
    })?;
    Ok(buffers.iter().map(|buffer| PyBytes::new(py, buffer)).collect())
}
