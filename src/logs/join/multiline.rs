//! Gathers the lines of a pretty-printed record. It only counts brackets and looks at indentation;
//! what it gathers is then read as one line would be.

use crate::encoding::without_bom;
use crate::json::Brackets;
use crate::logs::batch::Out;
use crate::logs::entry::RejectReason;
use crate::logs::line::{
    LinePlace, LineReader, RECORD_SEPARATOR, each_segment, find_boundary, trim_line_endings,
};

#[derive(Default)]
pub(super) struct Multiline {
    text: Vec<u8>,
    offset: u64,
    brackets: Brackets,
    /// The indentation of the first line.
    margin: usize,
    /// A later line was indented further, so one that is not ends the record.
    indented: bool,
    /// The record has passed the limit, and its lines are rejected as they come.
    oversized: bool,
}

impl Multiline {
    pub(super) fn is_idle(&self) -> bool {
        self.brackets.depth == 0
    }

    pub(super) fn held(&self) -> usize {
        self.text.len()
    }

    /// The start of the record under way, or else `offset`.
    pub(super) fn resume_offset(&self, offset: u64) -> Option<u64> {
        (!self.oversized).then_some(if self.is_idle() { offset } else { self.offset })
    }

    pub(super) fn take(
        &mut self,
        mut bytes: &[u8],
        mut offset: u64,
        reader: &mut LineReader,
        out: &mut Out,
    ) {
        while let Some(first) = bytes.first() {
            let is_boundary = |byte: &u8| matches!(*byte, 0 | RECORD_SEPARATOR);
            let len = if is_boundary(first) {
                self.flush(reader, out);
                let len = bytes.iter().take_while(|byte| is_boundary(byte)).count();
                each_segment(&bytes[..len], offset, 0, out, |_, _, _| {});
                len
            } else {
                let end = find_boundary(bytes).unwrap_or(bytes.len());
                if end > reader.options.max_record_size {
                    self.take_oversized(&bytes[..end], offset, reader, out);
                    end
                } else {
                    let len = end + usize::from(bytes.get(end) == Some(&b'\n'));
                    self.line(&bytes[..len], offset, reader, out);
                    len
                }
            };
            (bytes, offset) = (&bytes[len..], offset + len as u64);
        }
    }

    pub(super) fn take_oversized(
        &mut self,
        bytes: &[u8],
        offset: u64,
        reader: &mut LineReader,
        out: &mut Out,
    ) {
        self.flush(reader, out);
        out.skip_run(RejectReason::TooLong, bytes, offset);
    }

    fn line(&mut self, line: &[u8], offset: u64, reader: &mut LineReader, out: &mut Out) {
        let content = without_bom(line);
        let indent = content.len() - content.trim_ascii_start().len();
        let content = content.trim_ascii();
        if !self.is_idle() && !content.is_empty() {
            if indent > self.margin {
                self.indented = true;
            } else if !self.goes_on_with(content) {
                self.flush(reader, out);
            }
        }
        let first = self.is_idle();
        if first {
            (self.offset, self.margin) = (offset, indent);
        }
        if !first || opens_record(content) {
            content.iter().for_each(|byte| self.brackets.take(*byte));
        }
        self.text.extend_from_slice(line);
        self.oversized |= !first && self.text.len() > reader.options.max_record_size;
        if self.oversized {
            out.skip_run(RejectReason::TooLong, &self.text, self.offset);
            self.offset += self.text.len() as u64;
            self.text.clear();
        }
        if self.brackets.in_string && content.ends_with(b"{") {
            // Torn inside a string, by a record whose first line is its brace.
            self.brackets = Brackets::inside(1);
        } else if self.brackets.in_string || self.is_idle() {
            self.flush(reader, out);
        }
    }

    /// Whether a line that is not indented belongs to the open record.
    fn goes_on_with(&self, content: &[u8]) -> bool {
        let text = self.text.trim_ascii_end();
        match content[0] {
            b'}' | b']' | b',' => true,
            _ if self.indented => false,
            // After one long line, a whole record is the next record and not an element.
            b'{' if content.ends_with(b"}")
                && text.len() > 1
                && memchr::memrchr(b'\n', text).is_none() =>
            {
                false
            }
            b'{' => text.ends_with(b"[") || text.ends_with(b"},"),
            b'"' | b'\'' => true,
            _ => matches!(text.last(), Some(b'[' | b',' | b':')) && is_value(content),
        }
    }

    pub(super) fn flush(&mut self, reader: &mut LineReader, out: &mut Out) {
        let mut text = std::mem::take(&mut self.text);
        let lines = trim_line_endings(&text);
        reader.text(lines, &LinePlace::at(self.offset), out);
        out.framing(text.len() - lines.len());
        text.clear();
        *self = Self { text, ..Self::default() };
    }
}

/// Whether a line may be the first of a record, rather than prose with a bracket in it.
fn opens_record(content: &[u8]) -> bool {
    content.ends_with(b"{")
        || content.starts_with(b"{")
        || content == b"["
        || content.strip_prefix(b"[").is_some_and(|rest| is_value(rest.trim_ascii_start()))
        || memchr::memmem::find(content, b"{\"").is_some()
}

fn is_value(text: &[u8]) -> bool {
    let end = text.iter().position(|byte| matches!(byte, b',' | b']' | b'}')).unwrap_or(text.len());
    let scalar = std::str::from_utf8(text[..end].trim_ascii_end()).unwrap_or_default();
    matches!(text, [b'{' | b'[' | b'"', ..])
        || matches!(scalar, "true" | "false" | "null")
        || scalar.parse::<f64>().is_ok()
}
