//! The work that depends on what came before: records that are spread over several lines.
//! It sees the batches in order, on one thread at a time.

mod array;
mod envelope;
mod frames;
mod multiline;
mod nested;

use super::batch::{Batch, Item, Out};
use super::line::LineReader;
use super::options::{Format, LogOptions};
use array::Elements;
use envelope::Streams;
pub(super) use envelope::{ContainerLine, STREAMS};
pub(super) use frames::{FRAME_HEADER, frame_len, is_framed};
use multiline::Multiline;
use nested::NestedArray;
use std::io;

/// A line of the input, after its offset.
pub(super) type PlacedLine<'a> = (u64, &'a [u8]);

pub(super) struct Joiner {
    reader: LineReader,
    streams: Streams,
    multiline: Multiline,
    elements: Elements,
    nested: Option<NestedArray>,
}

impl Joiner {
    pub(super) fn new(options: &LogOptions) -> Self {
        Self {
            reader: LineReader::new(options),
            streams: Streams::default(),
            multiline: Multiline::default(),
            elements: Elements::default(),
            nested: options.at.as_deref().map(NestedArray::new),
        }
    }

    /// Replaces the batch's deferred items with what they come to.
    pub(super) fn resolve(&mut self, batch: &mut Batch) {
        let (reader, out) = (&mut self.reader, &mut batch.out);
        reader.options.format = batch.format;
        if !out.items.iter().any(|item| matches!(item, Item::Deferred(_) | Item::Gap)) {
            return;
        }
        let resolved = Vec::with_capacity(out.items.len());
        for item in std::mem::replace(&mut out.items, resolved) {
            let range = match item {
                Item::Deferred(range) => range,
                Item::Gap => {
                    self.streams.finish(reader, out);
                    continue;
                }
                _ => {
                    out.items.push(item);
                    continue;
                }
            };
            let (offset, bytes) = (batch.offset + range.start as u64, &batch.buffer[range]);
            match reader.options.format {
                Format::Array => match &mut self.nested {
                    Some(nested) => nested.take(bytes, offset, reader, out),
                    None => _ = self.elements.take(bytes, offset, reader, out),
                },
                Format::JsonSeq | Format::Multiline if batch.oversized => {
                    self.multiline.take_oversized(bytes, offset, reader, out);
                }
                Format::JsonSeq | Format::Multiline => {
                    self.multiline.take(bytes, offset, reader, out)
                }
                _ => self.streams.take(bytes, offset, reader, out),
            }
        }
    }

    /// Whether no record is waiting for more lines.
    pub(super) fn is_idle(&self) -> bool {
        self.streams.is_idle() && self.multiline.is_idle()
    }

    /// How many bytes are waiting for the rest of their record.
    pub(super) fn held(&self) -> usize {
        let nested = self.nested.as_ref().map_or(0, NestedArray::held);
        self.streams.size() + self.multiline.held() + self.elements.held() + nested
    }

    /// Where to read from to come to this state, if the input has been taken up to `offset`, and the
    /// lines to take first. There is no such place in a record that has passed the limit.
    pub(super) fn resume_point(&self, offset: u64) -> Option<(u64, Vec<PlacedLine<'_>>)> {
        let offset = self.multiline.resume_offset(offset)?;
        self.streams.has_all_pieces().then(|| (offset, self.streams.held().collect()))
    }

    /// Ends one input. Split lines in envelopes wait, since rotation can put the rest in the next.
    pub(super) fn end_input(&mut self, out: &mut Out) {
        self.multiline.flush(&mut self.reader, out);
        std::mem::take(&mut self.elements).flush(false, &mut self.reader, out);
        self.nested.iter_mut().for_each(|nested| nested.flush(&mut self.reader, out));
    }

    /// Fails if the input that has just ended lacked the array that was asked for.
    pub(super) fn require_array(&mut self) -> io::Result<()> {
        match self
            .nested
            .as_mut()
            .map(|nested| std::mem::take(&mut nested.is_found))
            .zip(self.reader.options.at.as_ref())
        {
            Some((false, path)) => Err(io::Error::new(
                io::ErrorKind::InvalidData,
                format!("it has no array at {path:?}"),
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn finish(&mut self, out: &mut Out) {
        self.end_input(out);
        self.streams.finish(&mut self.reader, out);
    }
}
