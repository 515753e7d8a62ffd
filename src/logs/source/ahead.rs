//! Reads on a thread of its own, so that a decompressor runs without a pause and stays in one cache.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{self, Receiver, Sender};

const BUFFERS: usize = 4;
const BUFFER_SIZE: usize = 256 << 10;

/// A buffer, and how much of it was filled.
type FilledBuffer = (Vec<u8>, usize);

struct Prefetched {
    filled: Receiver<io::Result<FilledBuffer>>,
    emptied: Sender<Vec<u8>>,
    current: io::Take<Cursor<Vec<u8>>>,
}

impl Read for Prefetched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.limit() == 0 {
            let Ok(next) = self.filled.recv() else { return Ok(0) };
            let (next, len) = next?;
            let used = std::mem::replace(&mut self.current, Cursor::new(next).take(len as u64));
            // The other thread is gone once the input has ended.
            let _ = self.emptied.send(used.into_inner().into_inner());
        }
        self.current.read(buffer)
    }
}

/// Gives `consume` the bytes of `input`, which another thread reads meanwhile. `None` if the system
/// refuses a thread; nothing has been read then.
pub(in crate::logs) fn read_ahead<T>(
    input: &mut (impl Read + Send),
    consume: impl FnOnce(&mut (dyn Read + Send)) -> T,
) -> Option<T> {
    let ((fill, filled), (emptied, empty)) = (mpsc::channel(), mpsc::channel());
    let fresh = std::iter::repeat_with(Vec::new).take(BUFFERS);
    let produce = move || {
        for mut buffer in fresh.chain(empty) {
            buffer.resize(BUFFER_SIZE, 0);
            let read = loop {
                match input.read(&mut buffer) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    read => break read,
                }
            };
            let is_last = !matches!(read, Ok(1..));
            if fill.send(read.map(|len| (buffer, len))).is_err() || is_last {
                break;
            }
        }
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().spawn_scoped(scope, produce).ok()?;
        let mut prefetched =
            Prefetched { filled, emptied, current: Cursor::new(Vec::new()).take(0) };
        Some(consume(&mut prefetched))
    })
}
