//! [`Cut::Item`](crate::Cut::Item): makes the cut fall on a whole element of the outermost array.

use crate::json::Brackets;
use crate::parse::{Container, Found, Frame, State};

/// If the outermost open array has an unfinished element, makes all of that element the token at
/// the cut, so that the planner drops it as it would a cut word.
#[cold]
pub(super) fn widen_cut(found: &mut Found, ended: bool) {
    let machine = &found.machine;
    let is_array = |frame: &Frame| frame.container == Container::Array;
    let Some(depth) = machine.stack().iter().position(is_array).map(|at| at + 1) else { return };
    let in_literal = !machine.in_token() && !found.partial.is_empty();
    let has_begun = machine.stack().len() > depth || machine.in_token() || in_literal;
    let lacks_only_closers = !in_literal
        && (machine.after_value() || matches!(machine.state(), State::FirstKey | State::FirstItem));
    if !has_begun || ended && !found.torn && lacks_only_closers {
        return;
    }
    let start = last_element(machine.text(), depth);
    let literal = if in_literal { std::mem::take(&mut found.partial) } else { Vec::new() };
    found.machine.widen_token(depth, start, &String::from_utf8_lossy(&literal));
    found.bare = true;
}

/// Where the last element starts in the array that is open at `depth`.
fn last_element(text: &str, depth: usize) -> usize {
    let (mut brackets, mut start) = (Brackets::default(), 0);
    for (at, byte) in text.bytes().enumerate() {
        brackets.take(byte);
        if matches!(byte, b'[' | b',') && brackets.depth == depth && !brackets.in_string {
            start = at + 1;
        }
    }
    text.len() - text[start..].trim_ascii_start().len()
}
