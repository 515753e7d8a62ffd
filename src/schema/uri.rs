//! The URI references in `$id` and `$ref` (RFC 3986). They only name parts of one schema.

use std::fmt::Write;

/// A reference without a fragment. Each part keeps its delimiter, and is empty if absent.
struct Parts<'a> {
    scheme: &'a str,
    authority: &'a str,
    path: &'a str,
    query: &'a str,
}

impl<'a> Parts<'a> {
    fn of(uri: &'a str) -> Self {
        let (rest, query) = uri.split_at(uri.find('?').unwrap_or(uri.len()));
        let colon = rest.find([':', '/']).filter(|at| rest[*at..].starts_with(':'));
        let (scheme, rest) = rest.split_at(colon.map_or(0, |at| at + 1));
        let end =
            rest.strip_prefix("//").map_or(0, |host| 2 + host.find('/').unwrap_or(host.len()));
        let (authority, path) = rest.split_at(end);
        Self { scheme, authority, path, query }
    }
}

/// Resolves `reference` against `base`. Gives the document, and the decoded fragment.
pub(super) fn resolve(base: &str, reference: &str) -> (String, String) {
    let (document, fragment) = reference.split_once('#').unwrap_or((reference, ""));
    (if document.is_empty() { base.into() } else { join(base, document) }, decode(fragment))
}

fn join(base: &str, reference: &str) -> String {
    let (base, own) = (Parts::of(base), Parts::of(reference));
    let scheme = if own.scheme.is_empty() { base.scheme } else { own.scheme };
    let is_local = own.scheme.is_empty() && own.authority.is_empty();
    let authority = if is_local { base.authority } else { own.authority };
    let directory = match base.path.rfind('/') {
        _ if !is_local || own.path.starts_with('/') => "",
        _ if own.path.is_empty() => base.path,
        Some(at) => &base.path[..=at],
        None if authority.is_empty() => "",
        None => "/",
    };
    let path = without_dots(&[directory, own.path].concat());
    [&scheme.to_ascii_lowercase(), &authority.to_ascii_lowercase(), &path, own.query].concat()
}

/// `/a/./b/../c` as `/a/c`.
fn without_dots(path: &str) -> String {
    let mut kept = Vec::new();
    for segment in path.split('/') {
        match segment {
            ".." if kept != [""] => _ = kept.pop(),
            "." | ".." => {}
            _ => kept.push(segment),
        }
    }
    if path.ends_with("/.") || path.ends_with("/..") {
        kept.push("");
    }
    kept.join("/")
}

fn decode(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let byte = piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok());
        bytes.push(byte.unwrap_or(b'%'));
        bytes.extend(&piece.as_bytes()[if byte.is_some() { 2 } else { 0 }..]);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A JSON Pointer as a fragment, with its `#`.
pub(crate) fn fragment(pointer: &str) -> String {
    let mut encoded = String::from("#");
    for byte in pointer.bytes() {
        if byte.is_ascii_alphanumeric() || b"/~$-._".contains(&byte) {
            encoded.push(byte.into());
        } else {
            _ = write!(encoded, "%{byte:02X}");
        }
    }
    encoded
}

#[cfg(test)]
mod tests {
    #[test]
    fn references_resolve_against_a_base() {
        for (reference, wanted) in [
            ("x:y", "x:y"),
            ("g", "http://a/b/c/g"),
            ("./g:h", "http://a/b/c/g:h"),
            ("/g", "http://a/g"),
            ("//G/x", "http://g/x"),
            ("?y", "http://a/b/c/d?y"),
            ("#s", "http://a/b/c/d?q/r"),
            ("..", "http://a/b/"),
            ("../../../g", "http://a/g"),
        ] {
            assert_eq!(super::resolve("http://a/b/c/d?q/r", reference).0, wanted);
        }
        assert_eq!(super::resolve("http://a", "g").0, "http://a/g");
    }
}
