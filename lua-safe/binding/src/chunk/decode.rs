//! From a file as editors save it to the text that the compiler takes, with the same line numbers.

use std::borrow::Cow;
use unicode_bom::Bom;

const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";
const CTRL_Z: u8 = 0x1A;

pub(super) fn is_bytecode(text: &[u8]) -> bool {
    text.starts_with(b"\x1B")
}

/// Gives `None` if the bytes have the byte order mark of UTF-16, and are not valid UTF-16.
pub(super) fn source_text(bytes: &[u8]) -> Option<Cow<'_, [u8]>> {
    let unit = match Bom::from(bytes) {
        Bom::Utf16Le => u16::from_le_bytes,
        Bom::Utf16Be => u16::from_be_bytes,
        // Lua strings hold any bytes, so those that are not UTF-8 stay as they are.
        _ => return Some(Cow::Borrowed(trim(bytes))),
    };
    // DOS tools append Ctrl-Z as a single byte, also to UTF-16.
    let (pairs, [] | [CTRL_Z]) = bytes.as_chunks() else { return None };
    let text = String::from_utf16(&Vec::from_iter(pairs.iter().copied().map(unit))).ok()?;
    Some(Cow::Owned(trim(text.as_bytes()).to_vec()))
}

/// Drops the byte order mark, the `#` line but not its line end, and a closing Ctrl-Z.
fn trim(mut text: &[u8]) -> &[u8] {
    // A tool that does not know the mark keeps it, and adds its own.
    while let Some(rest) = text.strip_prefix(UTF8_MARK) {
        text = rest;
    }
    if text.starts_with(b"#") {
        text = &text
            [text.iter().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(text.len())..];
        if is_bytecode(text.trim_ascii_start()) {
            return text.trim_ascii_start();
        }
    }
    if is_bytecode(text) {
        return text;
    }
    let code_end = text
        .iter()
        .rposition(|byte| *byte != CTRL_Z && !byte.is_ascii_whitespace())
        .map_or(0, |last| last + 1);
    let padding = text[code_end..].iter().position(|byte| *byte == CTRL_Z);
    &text[..padding.map_or(text.len(), |offset| code_end + offset)]
}
