//! The parser's promises.

use super::input::{Input, checks_part, document, is_json, seen, show};
use json_suture::damage::arbitrary::Unstructured;
use json_suture::damage::{Chunking, Damaged, Document};
use json_suture::{Cut, Error, ErrorKind, Options, Parser, Recovery, Status};
use serde_json::Value;

/// How many cuts of a document are tried: many in the replay, and one under a fuzzer.
const CUTS: usize = if cfg!(test) { 256 } else { 1 };

/// Any bytes give valid JSON or an error, the report agrees with itself, and repairing twice
/// changes nothing.
pub fn any_bytes(data: &[u8]) {
    let Input { text, options, .. } = Input::new(data);
    if checks_part(data, 0, 3) {
        assert_well_formed(&text, &options.repair(&text));
    }
    if checks_part(data, 1, 3)
        && let Ok(first) = options.repair(&text)
    {
        let again = options.clone().max_size(usize::MAX).repair(first.json());
        let same =
            |again: &Recovery| (again.status(), again.json()) == (Status::Intact, first.json());
        assert!(again.as_ref().is_ok_and(same), "{} gave {first:?}, then {again:?}", show(&text));
    }
    if checks_part(data, 2, 3) {
        for value in options.repair_all(&text).unwrap_or_default() {
            assert_well_formed(&text, &Ok(value));
        }
    }
}

pub(super) fn assert_well_formed(text: &[u8], result: &Result<Recovery, Error>) {
    let context = || format!("{} gave {result:?}", show(text));
    // UTF-16 is counted as UTF-8, which can be half as long again.
    let in_input = |offset: usize| offset <= text.len() * 2;
    let recovery = match result {
        Ok(recovery) => recovery,
        Err(error) => {
            return assert!(is_json(error.report()) && in_input(error.offset()), "{}", context());
        }
    };
    let (compact, report) = (recovery.compact(), recovery.report());
    let alternatives = recovery.others().iter().chain(recovery.proposals()).map(String::as_str);
    for json in [recovery.json(), &compact, &report].into_iter().chain(alternatives) {
        assert!(is_json(json), "{json:?} is not JSON: {}", context());
    }
    assert!(!report.contains('\n'), "the report is not one line: {}", context());
    assert!(!recovery.to_string().contains(char::is_control), "raw summary: {}", context());

    let (counts, status) = (recovery.counts(), recovery.status());
    assert_eq!(status == Status::Partial, counts.unknown + counts.open > 0, "{}", context());
    let changed = counts.repairs > 0 || recovery.truncated();
    assert_eq!(status != Status::Intact, changed, "a change and no reason: {}", context());
    if recovery.repairs().iter().any(|repair| repair.guess) {
        assert!(status <= Status::Guessed, "a guess is passed off: {}", context());
    }
    let offsets = recovery.repairs().iter().map(|repair| repair.offset);
    assert!(offsets.chain(recovery.cut_offset()).all(in_input), "bad offset: {}", context());
    if let Some(edit) = recovery.completion() {
        let rebuilt = [&text[..edit.keep], edit.append.as_bytes()].concat();
        assert!(rebuilt == recovery.json().as_bytes(), "bad completion: {}", context());
    }
}

/// What serde_json accepts is intact and comes back byte for byte, and nothing else is. What it
/// finds only unfinished is a cut and nothing else.
pub fn agreement(data: &[u8]) {
    if checks_part(data, 0, 2) {
        agree(data);
    }
    if checks_part(data, 1, 2) {
        agree(document(data).text().as_bytes());
    }
}

fn agree(text: &[u8]) {
    let result = json_suture::repair(text);
    let strict = Options::new().strict(true).repair(text);
    let context = || format!("{} gave {result:?}, and strictly {strict:?}", show(text));
    if result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Depth) {
        let openers = text.iter().filter(|byte| b"[{(:".contains(byte)).count();
        return assert!(openers > Options::DEFAULT_MAX_DEPTH, "{}", context());
    }
    let intact = result.as_ref().ok().filter(|recovery| recovery.status() == Status::Intact);
    assert_eq!(intact.is_some(), is_json(text), "{}", context());
    if let Some(recovery) = intact {
        assert!(recovery.json().as_bytes() == text, "{}", context());
        if let Ok(value) = serde_json::from_slice::<Value>(text) {
            assert_eq!(
                recovery.json().parse::<Value>().ok().as_ref(),
                Some(&value),
                "{}",
                context()
            );
            assert_eq!(
                serde_json::from_str(&recovery.compact()).ok(),
                Some(value),
                "{}",
                context()
            );
        }
    }
    let is_prefix = is_prefix(text) && !text.trim_ascii().is_empty();
    assert_eq!(strict.is_ok(), is_prefix, "{}", context());
    if is_prefix {
        assert!(seen(&strict) == seen(&result), "a prefix was reread: {}", context());
    }
}

/// Whether serde_json accepts the text, or only runs out of it.
fn is_prefix(text: &[u8]) -> bool {
    let text = match std::str::from_utf8(text) {
        Ok(text) => text.into(),
        // Half a character stands for a whole one.
        Err(error) if error.error_len().is_none() => String::from_utf8_lossy(text),
        Err(_) => return false,
    };
    // Digits finish a number or a `\u` escape, where serde_json misjudges the end of the input.
    let runs_out = |text: &str| {
        serde_json::from_str::<serde::de::IgnoredAny>(text).err().is_none_or(|error| error.is_eof())
    };
    let is_escape = |back| {
        let mut bytes = text.bytes().rev().skip(back);
        bytes.next() == Some(b'u') && bytes.take_while(|byte| *byte == b'\\').count() % 2 == 1
    };
    let in_escape = (0..4).any(is_escape);
    is_json(&*text) || !in_escape && runs_out(&text) || runs_out(&format!("{text}1111"))
}

/// Any chunking gives the same result, and so does a look at the result on the way.
pub fn chunking(data: &[u8]) {
    let Input { text, options, chunking, mut dice } = Input::new(data);
    let look_after = usize::from(dice.arbitrary::<u8>().unwrap());
    let (looks, finishes) = (checks_part(data, 0, 2), checks_part(data, 1, 2));
    let halves = Chunking::new([text.len() / 2]);
    let chunkings = [chunking, Chunking::new([1]), halves];
    for (_, chunking) in chunkings.iter().enumerate().filter(|(at, _)| checks_part(data, *at, 3)) {
        let (mut parser, mut fed) = (Parser::with_options(options.clone()), 0);
        let count = if finishes { usize::MAX } else { look_after + 1 };
        let mut chunks = chunking.split(&text).into_iter().take(count).enumerate();
        let outcome = chunks.try_for_each(|(index, chunk)| {
            parser.feed(chunk)?;
            fed += chunk.len();
            if looks && index == look_after {
                let (look, expected) = (parser.recovery(), options.repair(&text[..fed]));
                assert_eq!(seen(&look), seen(&expected), "{} in {chunking:?}", show(&text[..fed]));
            }
            Ok(())
        });
        if finishes {
            let (result, expected) =
                (outcome.and_then(|()| parser.finish()), options.repair(&text));
            assert_eq!(seen(&result), seen(&expected), "{} in {chunking:?}", show(&text));
        }
    }
}

/// A long text, which the bitmask pass skims, gives what it gives in chunks too short for that.
pub fn skimming(data: &[u8]) {
    let Input { text, options, mut dice, .. } = Input::new(data);
    let (shift, cut): (u8, u16) = dice.arbitrary().unwrap();
    // The pass ends where repairs begin, and a fuzzer would spend its time on those.
    let options = if cfg!(test) { options } else { options.strict(true) };
    // Plain strings make the text long, since they cost the least to parse. The pass starts at the
    // comma after the first, the second moves the text across its tiles, and it stops in the last.
    let plain = |len: usize| format!("\"{}\"", "x".repeat(len));
    let shift = usize::from(shift) + data.len() * 37 % 256;
    let (sound, last) = (document(&data[..data.len().min(16)]), plain(600));
    let start = format!("[{},{},{sound}", plain(400), plain(1650 + shift));
    let mut long = [start.as_bytes(), &text, b"0", last.as_bytes()].join(&b',');
    long.truncate(long.len() - usize::from(cut) % (long.len() - 2048));
    let mut parser = Parser::with_options(options.clone());
    let fed = long.chunks(1000).try_for_each(|chunk| parser.feed(chunk));
    let expected = fed.and_then(|()| parser.finish());
    assert_eq!(seen(&options.repair(&long)), seen(&expected), "{}", show(&long));
}

/// At every cut nothing is wrong, nothing is lost, and no gap goes unmentioned.
pub fn cuts(data: &[u8]) {
    let cut = [Cut::Null, Cut::Keep, Cut::Drop][data.len() % 3];
    assert_sound(&document(data), &Options::new().cut(cut), &String::new);
}

pub(super) fn assert_sound(document: &Document, options: &Options, note: &dyn Fn() -> String) {
    let (text, portable) = (document.text().as_bytes(), document.is_portable());
    // A fuzzer finds more in many documents than in every cut of one. The text picks which cuts.
    let step = text.len() / CUTS + 1;
    let first = text.iter().fold(0, |sum, byte| (sum + usize::from(*byte)) % step);
    for length in document.cuts().skip(first).step_by(step) {
        let prefix = &text[..length];
        let result = options.repair(prefix);
        assert_well_formed(prefix, &result);
        let context = || format!("{}, of {document:?}{}, gave {result:?}", show(prefix), note());
        let Ok(recovery) = &result else { panic!("refused: {}", context()) };
        // Part of a lone number can be valid JSON itself.
        assert!(recovery.completion().is_some() || is_json(prefix), "reread: {}", context());
        if portable {
            let faults = document.judge(length, &recovery.clone().into());
            assert!(faults.is_empty(), "{faults:?}: {}", context());
        }
    }
}

/// Damage of each kind is undone exactly, or the result admits to a doubt. Says whether it was sure.
pub fn mending(data: &[u8]) -> bool {
    let damaged: Damaged = Unstructured::new(data).arbitrary().unwrap();
    let result = json_suture::repair(damaged.bytes());
    assert_well_formed(damaged.bytes(), &result);
    let Ok(recovery) = result else { return false };
    let faults = damaged.judge(&recovery.clone().into());
    assert!(faults.is_empty(), "{faults:?}: {damaged:?} gave {recovery:?}");
    recovery.status() >= Status::Repaired
}
