//! Doubting a string because of what comes after it.
//!
//! An unescaped quote can end a string too soon, and the damage then shows only later, as text that
//! fits nowhere. In `"x = d[\"k"] + 1"`, the string is wrong although the repair is at the `]`. So
//! such repairs are kept as [`Symptom`]s, and the strings before them are named in the report.

use super::lookahead::{before, element, is_name_char};
use super::string::bracket_balance;
use super::{Done, Pass, ValueState};
use crate::json::{quoted_len, unescape};
use crate::parse::machine::{opening_quote, tail};
use crate::parse::{Family, LISTED, Log, Machine, Note, REACH, RepairKind as Kind, State};

/// How many of the repairs before a guess can share in its doubt.
const SUSPECTS: usize = 8;

/// A place where the text made no sense.
#[derive(Clone, Copy, Debug)]
pub(super) struct Symptom {
    /// Where it is in the machine's text, outside any string, and in the input.
    pub(super) position: usize,
    pub(super) offset: usize,
    /// It counts against a string directly before it, however whole that string looks.
    pub(super) blames_neighbour: bool,
}

impl Symptom {
    fn add_to(self, symptoms: &mut Vec<Self>) {
        // A report lists no more than this, and the status does not depend on them.
        if symptoms.len() < LISTED
            && symptoms.last().is_none_or(|last| last.position < self.position)
        {
            symptoms.push(self);
        }
    }
}

/// The last line of a string's escaped `body`.
pub(super) fn last_line(body: &str) -> &str {
    let near = tail(body);
    let line_break = near.as_bytes().windows(2).rposition(|pair| pair == b"\\n");
    &near[line_break.map_or(0, |at| at + 2)..]
}

/// Whether a quote after the escaped `body` reads as part of it: its last line has a quotation or a
/// bracket open, or ends where a quotation would start or in two of three quotes. `print(`,
/// `say \"hi` and `s = ` do.
pub(super) fn looks_unfinished(body: &str) -> bool {
    // Most strings are plain words.
    if !tail(body).bytes().rev().any(|byte| matches!(byte, b'"' | b'=' | b'(' | b'[' | b'{')) {
        return false;
    }
    let line = last_line(body);
    has_odd_quote(line)
        || bracket_balance(line.as_bytes()) > 0
        || line.trim_end().ends_with(['=', '(', '[', '{'])
        || line.ends_with(r#"\"\""#)
}

/// As [`looks_unfinished`], but a space at the end is enough.
pub(super) fn may_be_unfinished(body: &str) -> bool {
    body.ends_with(' ') || looks_unfinished(body)
}

/// Whether the escaped `body` ends in what comes before a string in JSON.
pub(super) fn ends_in_separator(mut body: &str) -> bool {
    while let Some(rest) = [" ", "\\n", "\\r", "\\t"].iter().find_map(|gap| body.strip_suffix(gap))
    {
        body = rest;
    }
    body.ends_with([',', ':', '[', '{'])
}

/// In removed text, such a quote may belong to a string, if an earlier one was misread.
fn has_odd_quote(text: &str) -> bool {
    text.bytes().filter(|byte| *byte == b'"').count() % 2 == 1
}

/// Whether an escaped key reads as text that stood between two quotes: `, ` or `-v\", \"`.
pub(super) fn is_odd_key(key: &str) -> bool {
    let escapes = |pair: &[u8]| matches!(pair, [b'\\', b'n' | b'"']);
    key.bytes().next().is_some_and(starts_oddly) || key.as_bytes().windows(2).any(escapes)
}

#[inline]
pub(super) fn starts_oddly(byte: u8) -> bool {
    matches!(byte, b' ' | b',' | b':' | b';' | b'=' | b')' | b']' | b'}')
}

/// Splits `json`, which ends in a string and then `separator`, into what is before that string and
/// its escaped body.
fn split_last_string(json: &str, separator: char) -> Option<(&str, &str)> {
    let text = json.trim_ascii_end().strip_suffix(separator)?.trim_ascii_end().strip_suffix('"')?;
    Some(opening_quote(text).map_or(("", text), |at| (&text[..at], &text[at + 1..])))
}

/// The escaped body of the string that only closers and other punctuation follow in `json`.
pub(super) fn string_before_closers(json: &str) -> Option<&str> {
    let text = tail(json).trim_end_matches(is_punctuation).strip_suffix('"')?;
    Some(&text[opening_quote(text).map_or(0, |at| at + 1)..])
}

pub(super) fn is_punctuation(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\n' | ',' | '}' | ']')
}

/// Adds a guess to `log` for each string value in `json` that one of `symptoms` casts doubt on.
/// Paths are found in one pass at the end, since the machine forgets the containers that it closes.
pub(super) fn name_strings(json: &str, mut symptoms: &[Symptom], log: &mut Log) {
    let (mut paths, mut end) = (Machine::new(usize::MAX), 0);
    while !symptoms.is_empty()
        && let Some(start) = json[end..].find('"').map(|at| end + at)
        && let Some(len) = quoted_len(&json[start..])
    {
        end = start + len;
        symptoms = &symptoms[symptoms.iter().take_while(|one| one.position < end).count()..];
        let Some(symptom) = symptoms.first().filter(|one| one.position - end <= REACH) else {
            continue;
        };
        let (body, after) = (&json[start + 1..end - 1], &json[end..]);
        let adjacent = after.len() - after.trim_start_matches(is_punctuation).len();
        let doubted = match end + adjacent >= symptom.position {
            true => symptom.blames_neighbour || may_be_unfinished(body),
            false => looks_unfinished(body),
        };
        if doubted && let Some(unseen) = json.get(paths.text().len()..=start) {
            paths.feed(unseen, &mut ());
            if paths.state() == State::InString {
                log.add(Kind::DoubtfulEnd.at(symptom.offset).guess(true), paths.stack());
            }
        }
    }
}

impl Pass<'_> {
    /// The escaped text so far of the string under way, or else of the last token if that is one.
    pub(super) fn string_tail(&self) -> Option<&str> {
        let body = self.machine.last_token().strip_prefix('"')?;
        if self.machine.in_string() {
            return Some(tail(body));
        }
        tail(body).trim_end_matches(is_punctuation).strip_suffix('"')
    }

    pub(super) fn before_token(&self) -> &str {
        tail(&self.machine.text()[..self.machine.token_start()])
    }

    /// Makes `note`, which is about text outside values, a guess if that may be a value's own end.
    pub(super) fn weigh_outside<'t>(&self, mut note: Note<'t>) -> Note<'t> {
        note.guess |= self.mender.around.values > 0
            && note.text.ends_with(['}', ']'])
            && has_odd_quote(note.text);
        note.outside()
    }

    /// Makes `note` a guess if the string before it could as well have gone on, and keeps it as a
    /// symptom if it shows that the text makes no sense here.
    #[inline]
    pub(super) fn weigh<'t>(&mut self, mut note: Note<'t>) -> Note<'t> {
        let in_key = matches!(self.machine.state(), State::InKey | State::Colon);
        let last_value = || self.string_tail().filter(|_| !in_key);
        let touches = || self.machine.text().ends_with('"') && !self.mender.value.bare_values;
        note.guess |= match note.kind {
            Kind::Comment | Kind::Ellipsis => {
                let has_begun = !self.machine.stack().is_empty() || self.mender.around.values > 0;
                (has_begun || last_value().is_some()) && has_odd_quote(note.text)
                    || last_value().is_some_and(|body| touches() || looks_unfinished(body))
            }
            Kind::WrongSeparator
            | Kind::StrayText
            | Kind::ExtraComma
            | Kind::ExtraCloser
            | Kind::MismatchedCloser => {
                last_value().is_some_and(|body| looks_unfinished(body) || ends_in_separator(body))
            }
            Kind::MissingCloser => last_value().is_some_and(ends_in_separator),
            // The key may have run on past its own end.
            Kind::MissingColon => self.string_tail().is_some_and(|key| key.contains([':', '"'])),
            // The missing quote may be one in the string before, or the one after `a` in `"a, " b":`.
            Kind::MissingQuote => {
                let before = self.before_token();
                string_before_closers(before).is_some_and(|body| body.contains('"'))
                    || before.rsplit_once('"').is_some_and(|(string, _)| ends_in_separator(string))
            }
            Kind::ControlCharacter => in_key,
            _ => false,
        };
        // A closer may be part of the string too, as in `"s = "} and more"`.
        let follows_string = || {
            last_value().is_some()
                || string_before_closers(self.machine.text()).is_some_and(may_be_unfinished)
        };
        let structural = note.kind.family() == Family::Structure;
        if note.guess && (in_key || structural) || in_key && note.kind == Kind::MissingValue {
            self.add_symptom(note.offset, true);
        } else if note.guess {
            self.confirm_suspects(note.offset);
        } else if structural && (in_key || note.kind != Kind::TrailingComma && follows_string()) {
            let symptom = self.symptom(note.offset, true);
            let suspects = &mut self.mender.value.suspects;
            if suspects.len() == SUSPECTS {
                suspects.remove(0);
            }
            suspects.push(symptom);
        }
        self.mender.value.raw_quotes |= note.kind == Kind::InnerQuote;
        self.mender.value.raw_controls |= note.kind == Kind::ControlCharacter;
        note
    }

    fn symptom(&self, offset: usize, blames_neighbour: bool) -> Symptom {
        let after_key = self.machine.state() == State::Colon;
        let position = if after_key { self.machine.token_start() } else { self.machine.cut_at() };
        Symptom { position, offset, blames_neighbour }
    }

    pub(super) fn add_symptom(&mut self, offset: usize, blames_neighbour: bool) {
        self.confirm_suspects(offset);
        self.symptom(offset, blames_neighbour).add_to(&mut self.mender.value.symptoms);
    }

    /// A guess at `offset` shows that the repairs just before it may have been misreadings.
    #[inline]
    fn confirm_suspects(&mut self, offset: usize) {
        let ValueState { suspects, symptoms, .. } = &mut self.mender.value;
        if !suspects.is_empty() {
            let near = suspects.drain(..).filter(|one| one.offset + REACH >= offset);
            near.for_each(|one| one.add_to(symptoms));
        }
    }

    /// Doubts an unfinished string before the key under way, if that key is odd.
    pub(super) fn weigh_key(&mut self) {
        if self.string_tail().is_some_and(is_odd_key)
            && split_last_string(self.before_token(), ',')
                .is_some_and(|(_, body)| may_be_unfinished(body))
        {
            self.mender.log.doubted = true;
            self.add_symptom(self.mender.value.token_at, true);
        }
    }

    /// The string under way has an unescaped quote, so the quotes around an odd key before it may be
    /// unescaped too. If so, doubts the string before that key, and says that it did.
    pub(super) fn follows_odd_key(&mut self, offset: usize) -> bool {
        let near = self.before_token();
        let Some((earlier, key)) = split_last_string(near, ':') else { return false };
        let odd = is_odd_key(key) && split_last_string(earlier, ',').is_some();
        if odd {
            let position = self.machine.token_start() - (near.len() - earlier.len());
            let symptom = Symptom { position, offset, blames_neighbour: true };
            self.confirm_suspects(offset);
            symptom.add_to(&mut self.mender.value.symptoms);
        }
        odd
    }

    /// The machine is stuck after a key. In `"split(",")"}`, that `)` is no key but more of the
    /// string before it. Says whether the two were joined.
    pub(super) fn key_was_text(&mut self) -> Done<bool> {
        let (machine, look) = (&*self.machine, self.look());
        if machine.state() != State::Colon || self.mender.value.settled {
            return Ok(false);
        }
        let value = split_last_string(self.before_token(), ',');
        let Some(((_, body), key)) = value.zip(self.string_tail()) else { return Ok(false) };
        let odd_key = !key.is_empty() && !key.starts_with(is_name_char);
        let lacks_colon = machine.text().ends_with(' ') && look.sees(element)?;
        if !(odd_key || looks_unfinished(body) && !lacks_colon)
            || look.sees(before("=："))?
            || self.split_key(&unescape(key)).is_some()
        {
            return Ok(false);
        }
        let at = self.mender.value.token_at;
        let joined = self.machine.join_key_to_string(self.sink);
        if joined {
            self.note(Kind::InnerQuote.at(at).guess(true))?;
        } else {
            // A string that starts out of reach stays as it is, but is still in doubt.
            self.mender.log.doubted = true;
            self.add_symptom(at, true);
        }
        Ok(joined)
    }
}
