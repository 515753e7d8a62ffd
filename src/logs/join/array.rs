//! Cuts one top-level array into its elements, without holding more than one of them.

use crate::encoding::BOM;
use crate::json::Brackets;
use crate::logs::batch::{Out, PART};
use crate::logs::entry::RejectReason;
use crate::logs::line::{LinePlace, LineReader, RECORD_SEPARATOR, trim_line_endings};

#[derive(Default)]
pub(super) struct Elements {
    /// The element under way, less any of it that was already rejected as too long.
    text: Vec<u8>,
    offset: u64,
    /// Its first byte.
    first: Option<u8>,
    brackets: Brackets,
    oversized: bool,
    in_array: bool,
    /// An element was cut in the middle of the input, so a scalar may be the rest of it.
    lost: bool,
    /// The spaces so far at the start of this line, until something else comes.
    indent: Option<usize>,
    /// The indentation of the element, if it starts a line, and whether its other lines have more.
    margin: Option<(usize, bool)>,
    /// The array is inside a document, so that what follows it is no element.
    is_nested: bool,
    /// The indentation of the first element that starts a line.
    first_margin: Option<usize>,
}

impl Elements {
    pub(super) fn nested() -> Self {
        Self { is_nested: true, ..Self::default() }
    }

    pub(super) fn held(&self) -> usize {
        self.text.len()
    }

    /// If a nested array ends in `bytes`, gives how many of them it has.
    pub(super) fn take(
        &mut self,
        bytes: &[u8],
        offset: u64,
        reader: &mut LineReader,
        out: &mut Out,
    ) -> Option<usize> {
        let start = offset;
        for (&byte, offset) in bytes.iter().zip(offset..) {
            let indent = self.indent;
            self.indent = match byte {
                b'\n' => Some(0),
                b' ' | b'\t' => indent.map(|indent| indent + 1),
                _ => None,
            };
            let indent = indent.filter(|_| self.indent.is_none() && byte != b'\r');
            if self.first.is_some() && self.ends_before(byte, indent) {
                self.lost |= self.brackets.depth > 0 || self.brackets.in_string || byte == 0;
                self.flush(matches!(byte, b',' | b']'), reader, out);
            }
            if self.first.is_none() {
                match byte {
                    b' ' | b'\t' | b'\r' | b'\n' | b',' | RECORD_SEPARATOR => {}
                    b'[' if !self.in_array => self.in_array = true,
                    b']' if self.is_nested && self.is_end(indent) => {
                        out.framing(1);
                        return Some((offset + 1 - start) as usize);
                    }
                    b']' if self.in_array => self.in_array = self.lost,
                    _ => {
                        (self.first, self.offset) = (Some(byte), offset);
                        self.margin = indent.map(|indent| (indent, false));
                        self.first_margin = self.first_margin.or(indent);
                    }
                }
                if self.first.is_none() {
                    out.framing(1);
                    continue;
                }
            }
            self.push(byte, reader, out);
        }
        None
    }

    /// Whether a bracket between elements is the array's own. After a cut it may be the rest of an
    /// element, unless it starts a line further out than they do.
    fn is_end(&self, indent: Option<usize>) -> bool {
        let is_outside = |margin: usize| indent.is_some_and(|indent| indent < margin.max(1));
        !self.lost || self.first_margin.is_none_or(is_outside)
    }

    #[inline]
    fn push(&mut self, byte: u8, reader: &mut LineReader, out: &mut Out) {
        self.text.push(byte);
        self.brackets.take(byte);
        self.oversized |= self.text.len() > reader.options.max_record_size || self.first == Some(0);
        let end = self.offset + self.text.len() as u64;
        if self.brackets.depth == 0 && matches!(self.first, Some(b'{' | b'[')) {
            self.flush(true, reader, out);
        } else if self.oversized && end.is_multiple_of(PART) {
            self.reject(out);
            self.offset = end;
        } else if self.text == BOM.as_bytes() {
            out.framing(BOM.len());
            self.text.clear();
            self.first = None;
        }
    }

    /// `indent` is given for the first byte of a line's content.
    #[inline]
    fn ends_before(&mut self, byte: u8, indent: Option<usize>) -> bool {
        if (byte == 0) != (self.first == Some(0)) || byte == RECORD_SEPARATOR {
            return true;
        }
        if self.brackets.in_string {
            return byte == b'\n';
        }
        if self.brackets.depth == 0 {
            // A newline does not end a number, since `echo` and editors add one to a cut file.
            let in_place = self.in_array && !self.lost;
            return match byte {
                b'\n' => !in_place,
                b',' | b']' => self.in_array,
                b'{' => in_place,
                _ => false,
            };
        }
        let (Some(indent), Some((margin, indented))) = (indent, &mut self.margin) else {
            return false;
        };
        *indented |= indent > *margin;
        // Without indentation, only an element that is all on one line is known to be cut here.
        let one_line = || {
            let text = self.text.trim_ascii_end();
            text.len() > 1 && !text.ends_with(b"[") && memchr::memrchr(b'\n', text).is_none()
        };
        byte == b'{' && indent <= *margin && (*indented || one_line())
    }

    fn reject(&mut self, out: &mut Out) {
        let reason = if self.first == Some(0) { RejectReason::Nul } else { RejectReason::TooLong };
        out.skip_run(reason, &self.text, self.offset);
        self.text.clear();
    }

    /// `delimited` says that a number is known to end here.
    pub(super) fn flush(&mut self, delimited: bool, reader: &mut LineReader, out: &mut Out) {
        let Some(first) = self.first else { return };
        if self.oversized {
            self.reject(out);
        } else if matches!(first, b'{' | b'[') {
            let in_string = self.brackets.in_string;
            let text = if in_string { &self.text } else { trim_line_endings(&self.text) };
            reader.text(text, &LinePlace::at(self.offset), out);
            out.framing(self.text.len() - text.len());
        } else {
            let text = self.text.trim_ascii_end();
            let text = if text.is_empty() { &self.text } else { text };
            let fate = if self.in_array && !self.lost {
                reader.scalar(text, delimited, self.offset, out)
            } else {
                reader.stray(text, self.offset, out)
            };
            out.account(fate, text, self.offset);
            out.framing(self.text.len() - text.len());
        }
        self.text.clear();
        (self.first, self.brackets, self.oversized) = (None, Brackets::default(), false);
    }
}
