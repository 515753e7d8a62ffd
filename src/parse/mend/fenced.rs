//! A fast path for the commonest reply: valid JSON in a fence, with plain sentences around it.
//!
//! It gives just what the general steps would, and leaves anything else to them. It needs the whole
//! input, so feeding in chunks tests the two against each other.

use super::key_filter::KeyFilter;
use super::keys::doubt_repeated_keys;
use super::literal;
use super::lookahead::{after_whitespace, is_name_char};
use super::outside::ENDS_PROSE;
use crate::parse::found::Found;
use crate::parse::kind::{Family, RepairKind as Kind};
use crate::parse::log::Log;
use crate::parse::syntax::Syntax;

const FENCE: &str = "```";

impl Found {
    /// Fills this with the value of `input`, if that is such a reply. If not, its machine must restart.
    #[inline(never)]
    pub(in crate::parse) fn read_fenced(&mut self, input: &str, syntax: &Syntax) -> Option<()> {
        if syntax.refused & Family::Surroundings.bit() != 0 || !syntax.allows_fast_path() {
            return None;
        }
        let offset_of = |rest: &str| input.len() - rest.len();
        let (before, opening) = sentences(input)?;
        let language = opening.strip_prefix(FENCE)?;
        let inside = language.strip_prefix("json").unwrap_or(language);
        let json = after_whitespace(inside.strip_prefix('\n')?);
        if !json.starts_with(['{', '[']) {
            return None;
        }
        let mut keys = KeyFilter::default();
        let (used, _) = keys.feed(&mut self.machine, json);
        let closing = Some(&json[used..]).filter(|_| self.machine.is_done())?;
        let end =
            closing.strip_prefix(FENCE).filter(|end| end.is_empty() || end.starts_with('\n'))?;
        let end = after_whitespace(end);
        let (after, _) = sentences(end).filter(|(_, rest)| rest.is_empty())?;

        let mut log = Log::reused();
        for (kind, from, text) in [
            (Kind::Prose, input, before),
            (Kind::Fence, opening, &opening[..opening.len() - inside.len()]),
            (Kind::Fence, closing, FENCE),
            (Kind::Prose, end, after),
        ] {
            if !text.is_empty() {
                log.add(kind.at(offset_of(from)).outside().removing(text), &[]);
            }
        }
        self.machine.trim_end();
        (self.start, self.offset) = (offset_of(json), offset_of(closing));
        doubt_repeated_keys(&self.machine, self.start, &keys, &mut log);
        self.log = Some(log);
        Some(())
    }
}

/// Any prose at the start of `text` that can be nothing else, such as a value or a call, and the rest.
fn sentences(text: &str) -> Option<(&str, &str)> {
    let is_plain = |byte: u8| {
        !ENDS_PROSE[usize::from(byte)] && byte != b'(' && (byte >= b' ' || byte == b'\n')
    };
    let (prose, rest) = text.split_at(text.bytes().take_while(|byte| is_plain(*byte)).count());
    let word = &prose[..prose.find(|c| !is_name_char(c)).unwrap_or(prose.len())];
    let is_sentence =
        word.starts_with(|c: char| c.is_ascii_uppercase()) && !literal::is_value(word);
    (prose.is_empty() || is_sentence).then(|| (prose.trim_end(), rest))
}
