//! Names and strings as a script would write them, for the debugger and the console.

use std::fmt::Write;

const KEYWORDS: &str = "and break do else elseif end false for function if in local nil not or \
                        repeat return then true until while";

/// Whether a script can write this as a variable, or after a dot.
pub(crate) fn is_name(text: &[u8]) -> bool {
    text.first().is_some_and(|first| !first.is_ascii_digit())
        && text.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        && !KEYWORDS.split(' ').any(|keyword| keyword.as_bytes() == text)
}

/// A string as a literal that gives the same bytes, if it is not cut.
pub(crate) fn quoted(bytes: &[u8], most: usize) -> String {
    let is_in_character = |at: &usize| bytes.get(*at).is_some_and(|byte| byte & 0xC0 == 0x80);
    let end = (most..most + 3).find(|at| !is_in_character(at)).unwrap_or(most + 3).min(bytes.len());
    let mut text = String::from('"');
    for piece in bytes[..end].utf8_chunks() {
        for c in piece.valid().chars() {
            match c {
                '"' | '\\' | '\n' | '\r' | '\t' => text.extend(c.escape_default()),
                _ if c.is_ascii_control() => _ = write!(text, "\\{:03}", c as u8),
                _ if c.is_control() => text.extend(c.escape_unicode()),
                _ => text.push(c),
            }
        }
        piece.invalid().iter().for_each(|byte| _ = write!(text, "\\{byte:03}"));
    }
    text.push('"');
    if end < bytes.len() {
        _ = write!(text, "... ({} bytes)", bytes.len());
    }
    text
}
