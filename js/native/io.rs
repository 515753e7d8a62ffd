//! The buffers that JavaScript writes a call's input to, and reads its answer from.

use crate::count::utf16_units;
use crate::error::Error;
use crate::integers;

#[derive(Default)]
#[repr(C)]
pub struct Io {
    /// Whether the last call failed, then the address and length of its text and of its words.
    header: [usize; 5],
    input: Vec<u8>,
    output: Output,
}

/// A sequence of numbers and strings. The strings lie end to end, so JavaScript decodes them at
/// once, and their lengths are among the words, in UTF-16 units.
#[derive(Default)]
pub struct Output {
    words: Vec<usize>,
    text: String,
}

#[unsafe(no_mangle)]
extern "C" fn io_new() -> Box<Io> {
    Box::default()
}

/// Makes room for `len` bytes of input, keeping what was written, and gives their address.
#[unsafe(no_mangle)]
extern "C" fn io_reserve(io: &mut Io, len: usize) -> *mut u8 {
    io.input.reserve_exact(len.saturating_sub(io.input.len()));
    io.input.resize(len, 0);
    io.input.as_mut_ptr()
}

/// Whether the input up to `len` has U+FFFD, which an encoder writes for half of a surrogate pair.
#[unsafe(no_mangle)]
extern "C" fn io_has_replacement(io: &Io, len: usize) -> bool {
    let (input, replacement) = (&io.input[..len], "\u{fffd}".as_bytes());
    memchr::memchr_iter(replacement[0], input).any(|at| input[at..].starts_with(replacement))
}

impl Io {
    /// Runs an export on the first `len` bytes of input, and publishes its answer or its error.
    #[inline(always)]
    pub fn run<T>(
        &mut self,
        len: usize,
        export: impl FnOnce(&[u8], &mut Output) -> Result<T, Error>,
    ) -> Option<T> {
        let out = &mut self.output;
        out.clear();
        let result = export(&self.input[..len], out);
        if let Err(error) = &result {
            out.clear();
            error.write(out);
        }
        let (text, words) = (out.text.as_ptr() as usize, out.words.as_ptr() as usize);
        self.header = [result.is_err().into(), text, out.text.len(), words, out.words.len()];
        result.ok()
    }
}

impl Output {
    #[inline]
    fn clear(&mut self) {
        self.words.clear();
        self.text.clear();
    }

    #[inline]
    pub fn word(&mut self, word: usize) {
        self.words.push(word);
    }

    pub fn string(&mut self, text: &str) {
        self.word(utf16_units(text.as_bytes()));
        self.text.push_str(text);
    }

    /// Valid JSON, for JavaScript to parse.
    pub fn json(&mut self, json: &str) {
        self.string(json);
        self.large_integers(json);
    }

    /// The length and start of each integer in `json` that `JSON.parse` would round, then a 0.
    pub fn large_integers(&mut self, json: &str) {
        let (mut counted, mut units) = (0, 0);
        integers::each_large(json, |span| {
            units += utf16_units(&json.as_bytes()[counted..span.start]);
            counted = span.start;
            self.words.extend([span.len(), units]);
        });
        self.word(0);
    }
}
