//! Finds the array at a JSON Pointer in a document of any size, and accounts for what is around it.
//!
//! It counts brackets, and looks at keys only in the containers that are on the way.

use super::array::Elements;
use crate::json::{Brackets, pointer};
use crate::logs::batch::{Out, PART};
use crate::logs::entry::RejectReason;
use crate::logs::line::LineReader;

/// The most bytes that JSON takes to spell one: `\u0041`.
const MAX_SPELLING: usize = 6;

/// An open container on the way to the array.
enum Step {
    /// With the index of the element under way.
    Array(usize),
    /// With the key of the member under way as it is spelled, and whether its colon has come.
    Object(Vec<u8>, bool),
}

pub(super) struct NestedArray {
    keys: Vec<String>,
    steps: Vec<Step>,
    brackets: Brackets,
    /// The array's elements, while it is open.
    elements: Option<Elements>,
    /// Text outside the array that has yet to be accounted for, and where it ends.
    outside: Vec<u8>,
    end: u64,
    pub(super) is_found: bool,
}

impl NestedArray {
    pub(super) fn new(path: &str) -> Self {
        Self {
            keys: pointer::keys(path).map(String::from).collect(),
            steps: Vec::new(),
            brackets: Brackets::default(),
            elements: None,
            outside: Vec::new(),
            end: 0,
            is_found: false,
        }
    }

    pub(super) fn held(&self) -> usize {
        self.elements.as_ref().map_or(0, Elements::held)
    }

    pub(super) fn take(
        &mut self,
        mut bytes: &[u8],
        mut offset: u64,
        reader: &mut LineReader,
        out: &mut Out,
    ) {
        while !bytes.is_empty() {
            let len = match &mut self.elements {
                Some(elements) => {
                    let end = elements.take(bytes, offset, reader, out);
                    self.elements.take_if(|_| end.is_some());
                    end.unwrap_or(bytes.len())
                }
                None => self.search(bytes, offset, out),
            };
            (bytes, offset) = (&bytes[len..], offset + len as u64);
        }
    }

    /// Takes `bytes` up to the array's bracket or the end of a [`PART`], and gives how many that is.
    fn search(&mut self, bytes: &[u8], offset: u64, out: &mut Out) -> usize {
        let bytes = &bytes[..bytes.len().min((PART - offset % PART) as usize)];
        let bracket = bytes.iter().position(|byte| self.opens_array(*byte));
        let len = bracket.unwrap_or(bytes.len());
        self.outside.extend_from_slice(&bytes[..len]);
        self.end = offset + len as u64;
        if bracket.is_some() || self.end.is_multiple_of(PART) {
            self.reject(out);
        }
        if bracket.is_some() {
            (self.elements, self.is_found) = (Some(Elements::nested()), true);
        }
        len
    }

    /// Takes the next byte, unless it is the array's bracket.
    fn opens_array(&mut self, byte: u8) -> bool {
        let Brackets { depth, in_string, .. } = self.brackets;
        if byte == b'\n' || depth == 0 && byte == b'"' {
            // No string has a newline in it, and none outside the document matters.
            self.brackets = Brackets::inside(depth);
            return false;
        }
        if depth == self.steps.len() {
            let wanted = depth.checked_sub(1).map_or("", |at| &self.keys[at]);
            match (self.steps.last_mut(), byte) {
                (Some(Step::Object(key, false)), _) if in_string || byte == b'"' => {
                    key.extend((key.len() <= MAX_SPELLING * wanted.len() + 2).then_some(byte));
                }
                _ if in_string => {}
                (Some(Step::Object(_, has_colon)), b':') => *has_colon = true,
                (Some(step @ Step::Object(..)), b',') => *step = Step::Object(Vec::new(), false),
                (Some(Step::Array(index)), b',') => *index += 1,
                (_, b'}' | b']') => drop(self.steps.pop()),
                (step, b'{' | b'[') if step.as_ref().is_none_or(|step| step.is_at(wanted)) => {
                    if depth < self.keys.len() {
                        self.steps.push(if byte == b'[' {
                            Step::Array(0)
                        } else {
                            Step::Object(Vec::new(), false)
                        });
                    } else if byte == b'[' {
                        return true;
                    }
                }
                _ => {}
            }
        }
        self.brackets.take(byte);
        false
    }

    fn reject(&mut self, out: &mut Out) {
        let text = self.outside.trim_ascii();
        let start = self.end - self.outside.trim_ascii_start().len() as u64;
        out.skip_run(RejectReason::Outside, text, start);
        out.framing(self.outside.len() - text.len());
        self.outside.clear();
    }

    /// Ends one input.
    pub(super) fn flush(&mut self, reader: &mut LineReader, out: &mut Out) {
        if let Some(mut elements) = self.elements.take() {
            elements.flush(false, reader, out);
        }
        self.reject(out);
        self.steps.clear();
        self.brackets = Brackets::default();
    }
}

impl Step {
    /// Whether the child under way is the one that a pointer calls `wanted`.
    fn is_at(&self, wanted: &str) -> bool {
        match self {
            Self::Array(index) => pointer::index(wanted) == Some(*index),
            Self::Object(key, has_colon) => {
                *has_colon && serde_json::from_slice::<String>(key).is_ok_and(|key| key == wanted)
            }
        }
    }
}
