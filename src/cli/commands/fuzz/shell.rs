//! Words as a POSIX shell reads them.

use std::ffi::OsStr;

use crate::cli::terminal;

/// `word`, so that it is safe both to show on a terminal and to paste into a shell.
pub fn quote(word: &OsStr) -> String {
    let bytes = word.as_encoded_bytes();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-+./:,@".contains(byte);
    if !bytes.is_empty() && bytes.iter().all(is_plain) {
        return word.display().to_string();
    }
    let printed = |bytes: &[u8]| {
        let octal: String = bytes.iter().map(|byte| format!("\\{byte:03o}")).collect();
        format!("'\"$(printf '{octal}')\"'")
    };
    let mut quoted = String::from("'");
    for part in bytes.utf8_chunks() {
        for c in part.valid().chars() {
            match c {
                '\'' => quoted.push_str(r"'\''"),
                '\n' | '\t' => quoted.push(c),
                _ if terminal::is_unsafe(c) => quoted += &printed(c.to_string().as_bytes()),
                _ => quoted.push(c),
            }
        }
        quoted.extend((!part.invalid().is_empty()).then(|| printed(part.invalid())));
    }
    quoted + "'"
}
