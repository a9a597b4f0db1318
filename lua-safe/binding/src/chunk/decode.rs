//! From a file as editors save it to the text that the compiler takes, with the same line numbers.

use std::borrow::Cow;

const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";
const CTRL_Z: u8 = 0x1A;

/// Why bytes are not source text.
#[derive(Debug, PartialEq)]
pub(super) struct Fault {
    pub(super) line: u32,
    pub(super) message: &'static str,
}

pub(super) fn is_bytecode(text: &[u8]) -> bool {
    text.starts_with(b"\x1B")
}

pub(super) fn source_text(bytes: &[u8]) -> Result<Cow<'_, [u8]>, Fault> {
    let text = match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
            return Err(Fault { line: 1, message: "the text is UTF-32; save it as UTF-8" });
        }
        [0xFF, 0xFE, rest @ ..] => from_utf16(rest, u16::from_le_bytes)?,
        [0xFE, 0xFF, rest @ ..] => from_utf16(rest, u16::from_be_bytes)?,
        [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..] => {
            let message = "the text looks like UTF-16 with no byte order mark; save it as UTF-8";
            return Err(Fault { line: 1, message });
        }
        _ => return Ok(Cow::Borrowed(trim(bytes))),
    };
    Ok(Cow::Owned(trim(text.as_bytes()).to_vec()))
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Fault> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        match character {
            Ok(character) => text.push(character),
            Err(_) => {
                return Err(fault_after(&text, "the UTF-16 text has half of a surrogate pair"));
            }
        }
    }
    match odd_byte {
        [] | [CTRL_Z] => Ok(text),
        _ => Err(fault_after(&text, "the UTF-16 text ends in the middle of a character")),
    }
}

fn fault_after(text: &str, message: &'static str) -> Fault {
    let ends = text.matches(['\n', '\r']).count() - text.matches("\r\n").count();
    Fault { line: u32::try_from(ends + 1).unwrap_or(u32::MAX), message }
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
