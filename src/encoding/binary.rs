//! Names the binary formats that get mistaken for logs or JSON, by their first bytes.

/// What each format starts with. Where a name has several rows, the usual one is first.
pub(crate) const SIGNATURES: &[(&str, &[u8])] = &[
    ("gzip", b"\x1f\x8b\x08"),
    ("zstd", b"\x28\xb5\x2f\xfd"),
    ("zstd", b"\x50\x2a\x4d\x18"),
    ("xz", b"\xfd7zXZ\0"),
    ("bzip2", b"BZh"),
    ("zip", b"PK\x03\x04"),
    ("zip", b"PK\x05\x06"),
    ("7z", b"7z\xbc\xaf\x27\x1c"),
    ("RAR", b"Rar!\x1a\x07"),
    ("lz4", b"\x04\x22\x4d\x18"),
    ("lz4", b"\x02\x21\x4c\x18"),
    ("lzip", b"LZIP\x01"),
    ("lzma", b"\x5d\0\0\x80\0"),
    ("lzop", b"\x89LZO\0"),
    ("snappy", b"\xff\x06\0\0sNaPpY"),
    ("compress (.Z)", b"\x1f\x9d"),
    ("zlib", b"\x78\x01"),
    ("zlib", b"\x78\x9c"),
    ("zlib", b"\x78\xda"),
    ("Parquet", b"PAR1\x15"),
    ("Avro", b"Obj\x01"),
    ("Arrow", b"ARROW1\0"),
    ("SQLite", b"SQLite format 3\0"),
    ("systemd journal", b"LPKSHHRH"),
    ("Windows event log", b"ElfFile\0"),
    ("pcap", b"\xd4\xc3\xb2\xa1"),
    ("PDF", b"%PDF-"),
    ("PNG", b"\x89PNG"),
    ("JPEG", b"\xff\xd8\xff"),
    ("GIF", b"GIF89a"),
    ("ELF", b"\x7fELF"),
    ("UTF-32", b"\xff\xfe\0\0"),
    ("UTF-32", b"\0\0\xfe\xff"),
];

/// A tar archive starts with a file's name, and says `ustar` at this offset.
const TAR_MAGIC_AT: usize = 257;

/// The format, if it is one of these, of an input that begins with `start`. `None` if that takes
/// more bytes, which it never does after a first line, or once `start` has `ended` the input.
pub(crate) fn binary_format(start: &[u8], ended: bool) -> Option<Option<&'static str>> {
    if let Some((name, _)) = SIGNATURES.iter().find(|(_, magic)| start.starts_with(magic)) {
        return Some(Some(name));
    }
    let (header, rest) = start.split_at(start.len().min(TAR_MAGIC_AT));
    if matches!(header, [b'{' | b'[' | 0..=0x1f | 0x80..=0xff, ..]) || header.contains(&b'\n') {
        let may_match = SIGNATURES.iter().any(|(_, magic)| magic.starts_with(start));
        return (ended || !may_match).then_some(None);
    }
    match rest {
        [b'u', b's', b't', b'a', b'r', 0 | b' ', ..] if header.ends_with(b"\0") => {
            Some(Some("tar"))
        }
        _ => (ended || rest.len() >= 6).then_some(None),
    }
}
