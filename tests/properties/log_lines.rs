//! Damaged logs.

use super::input::{Input, checks_part, is_json, show};
use json_suture::logs::{Entry, Format, LogOptions, RecordStatus};
use json_suture::{Cut, Options, Schema};
use std::io::{self, Read};
use std::sync::LazyLock;

/// Any schema sends cuts the long way. No value fits this one, so it does not change which of
/// several values is chosen.
static GUIDED: LazyLock<Options> =
    LazyLock::new(|| Options::new().schema(Schema::parse("false").unwrap()));

struct Bytewise<'a>(&'a [u8]);

impl Read for Bytewise<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(1).read(buffer)
    }
}

/// The fast path equals the parser, each record is JSON, and every byte is accounted for.
pub fn logs(data: &[u8]) {
    let Input { text, mut dice, .. } = Input::new(data);
    let [format, flags, limit]: [u8; 3] = dice.arbitrary().unwrap();
    let format = Format::ALL[usize::from(format) % Format::ALL.len()];
    let limited = flags & 8 > 0;
    let configure = |options: Options| {
        let options = options.cut(Cut::Keep).max_depth(if limited { 3 } else { 512 });
        let options = LogOptions::with_options(options).format(format).threads(1);
        let options = options.max_record_size(if limited { limit.into() } else { usize::MAX });
        options.mark(flags & 1 == 0).keep_text(flags & 2 > 0).keep_envelope(flags & 4 > 0)
    };
    let context = || format!("{} as {format}, flags {flags}, limit {limit}", show(&text));
    let read = |options: &LogOptions, input: &mut dyn Read| {
        let mut records = options.records(input);
        let entries: Result<Vec<Entry>, _> = records.by_ref().collect();
        (entries.map_err(|error| error.to_string()), records.stats().clone())
    };
    let options = configure(Options::new());
    let fast = read(&options, &mut &text[..]);
    if checks_part(data, 0, 2) {
        // Short lines that come one by one skip the bitmask pass.
        let slow = read(&configure(GUIDED.clone()), &mut Bytewise(&text));
        assert_eq!(fast, slow, "the fast path differs on {}", context());
    }
    let (Ok(entries), stats) = fast else { return };

    // Offsets count the bytes after decompression or transcoding.
    let recoded =
        [&b"\x1f\x8b"[..], b"\x28\xb5\x2f\xfd", b"\xfd7z", b"BZh", b"\xff\xfe", b"\xfe\xff"];
    let plain = !recoded.iter().any(|magic| text.starts_with(magic))
        && !text.iter().take(4).any(|byte| *byte == 0);
    let (mut output, mut intact, mut rejected, mut end) = (String::new(), Vec::new(), 0, 0);
    let mut rejects = Vec::new();
    for entry in &entries {
        match entry {
            Entry::Record(record) => {
                let json = &*record.json;
                assert!(is_json(json) && !json.contains('\n'), "{json:?} from {}", context());
                output.extend([json, "\n"]);
                intact.extend((record.status == RecordStatus::Intact).then_some(json.trim_ascii()));
            }
            Entry::Reject(reject) => rejects.push((reject.offset as usize, &reject.bytes)),
            _ => unreachable!(),
        }
    }
    rejects.sort();
    for (offset, bytes) in rejects {
        let exact = text.get(offset..offset + bytes.len()) == Some(bytes);
        assert!(offset >= end && (exact || !plain), "bad reject at {offset} of {}", context());
        (end, rejected) = (offset + bytes.len(), rejected + bytes.len() as u64);
    }
    let bytes = stats.bytes;
    assert!(
        (bytes.input == text.len() as u64 || !plain)
            && bytes.intact + bytes.mended + bytes.skipped + bytes.framing == bytes.input
            && bytes.mended + bytes.skipped == rejected
            && stats.records.total() == output.matches('\n').count() as u64,
        "{stats:?} does not add up for {}",
        context()
    );
    if plain && matches!(format, Format::Auto | Format::Lines) && !limited {
        let lines = text.split(|byte| *byte == b'\n').filter(|line| line.starts_with(b"{"));
        let mut intact = intact.into_iter();
        for line in lines.filter(|line| line.len() < 1000 && is_json(line)) {
            let passed = intact.any(|json| json.as_bytes() == line.trim_ascii());
            assert!(passed, "{} is lost from {}", show(line), context());
        }
    }
    if checks_part(data, 1, 2) {
        let mut written = Vec::new();
        let written_stats = options.run(&text[..], &mut written).unwrap();
        let is_same = written == output.as_bytes() && written_stats == stats;
        assert!(is_same, "{} and {written_stats:?} from {}", show(&written), context());
    }
}
