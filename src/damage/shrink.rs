//! Smaller documents to try in place of one that shows a fault.

use super::Document;
use super::document::ValueType;
use crate::sort::sort_by_key;
use std::cmp::Reverse;
use std::ops::Range;

/// In a text of up to this many bytes, a few bytes are removed at every place.
const EVERY_PLACE: usize = 256;

/// Puts a part of a text in place of a larger part around it.
#[derive(Clone, Debug)]
pub(super) struct Edit {
    pub(super) old: Range<usize>,
    pub(super) kept: Range<usize>,
}

/// Documents that are smaller than `document`, the smallest first, each with the edit that made it.
pub(super) fn shrinks(document: &Document) -> impl Iterator<Item = (Document, Edit)> + use<> {
    let (nodes, len) = (&document.nodes, document.text().len());
    let mut edits = Vec::new();
    let mut remove = |old: Range<usize>| edits.push(Edit { kept: old.start..old.start, old });
    for node in nodes {
        parts(node.children.clone()).for_each(|run| remove(document.entries(node, run)));
        let string = (node.value_type == ValueType::String).then_some(&node.span);
        for quoted in node.key.iter().chain(string) {
            parts(quoted.start + 1..quoted.end - 1).for_each(&mut remove);
        }
    }
    slivers(len).for_each(remove);
    for node in nodes {
        let around = node.parent.map(|parent| nodes[parent].span.clone());
        let places = around.into_iter().chain(node.is_container().then_some(0..len));
        edits.extend(places.map(|old| Edit { old, kept: node.span.clone() }));
    }
    edits.retain(|edit| edit.kept.len() < edit.old.len());
    sort_by_key(&mut edits, |edit| Reverse(edit.old.len() - edit.kept.len()));
    let (document, portable) = (document.clone(), document.is_portable());
    edits.into_iter().filter_map(move |edit| {
        document.text().get(edit.old.clone())?;
        let kept = document.text().get(edit.kept.clone())?;
        let smaller = Document::new(document.splice(edit.old.clone(), kept)).ok()?;
        (smaller.is_portable() || !portable).then_some((smaller, edit))
    })
}

/// All of `range`, then its halves, their halves and so on. Of a long range, the small parts are
/// left until removing large ones has made it short.
pub(super) fn parts(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let Range { start, end } = range;
    let halve = |width: &usize| (*width > 1).then(|| width.div_ceil(2));
    let widths = std::iter::successors((start < end).then(|| end - start), halve);
    widths
        .take(5)
        .flat_map(move |width| (start..end).step_by(width).map(move |at| at..(at + width).min(end)))
}

/// Each range of a short text that could be a surrogate pair, an escape, or a character or two.
pub(super) fn slivers(len: usize) -> impl Iterator<Item = Range<usize>> {
    let widths = [12, 6, 4, 3, 2, 1].into_iter().filter(move |_| len <= EVERY_PLACE);
    widths.flat_map(move |width| (width..=len).map(move |end| end - width..end))
}
