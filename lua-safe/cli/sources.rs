//! The source lines that errors show.

use std::collections::HashMap;
use std::io::Read;

/// No line is looked for beyond this much of a file.
const LARGEST_FILE: u64 = 64 << 20;
const LONGEST_LINE: usize = 160;

/// A script picks the names of the chunks that it compiles. So in the sandbox a name is taken for
/// a file only if the script could have required that file.
#[derive(Debug, Default)]
pub struct Sources {
    texts: HashMap<String, Vec<u8>>,
    /// Paths, in which `?` stands for a module's name.
    templates: Vec<String>,
    any_file: bool,
}

impl Sources {
    pub fn add_text(&mut self, name: &str, text: &[u8]) {
        self.texts.insert(name.to_owned(), text.to_vec());
    }

    pub fn allow(&mut self, template: &str) {
        self.templates.push(template.to_owned());
    }

    pub fn allow_any_file(&mut self) {
        self.any_file = true;
    }

    fn is_allowed(&self, path: &str) -> bool {
        let fits = |template: &String| match template.split_once('?') {
            None => template == path,
            Some((before, after)) => (path
                .strip_prefix(before)
                .and_then(|rest| rest.strip_suffix(after)))
            .is_some_and(|name| !name.contains(['.', ':']) && !name.starts_with(['/', '\\'])),
        };
        self.any_file || self.templates.iter().any(fits)
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        if let Some(text) = self.texts.get(name) {
            return Some(text.clone());
        }
        // A pipe would block.
        if !self.is_allowed(name) || !std::fs::metadata(name).ok()?.is_file() {
            return None;
        }
        let mut bytes = Vec::new();
        std::fs::File::open(name).ok()?.take(LARGEST_FILE).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    /// Line `number` of the chunk `name`, fit to be shown on a terminal.
    pub fn line(&self, name: &str, number: u32) -> Option<String> {
        let bytes = self.read(name)?;
        let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
            String::from_utf16_lossy(
                &rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>(),
            )
        };
        let text = match &bytes[..] {
            [0x1B, ..] => return None,
            [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
            [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
            _ => String::from_utf8_lossy(&bytes).into_owned(),
        };
        let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
        let line = text.split(['\n', '\r']).nth(number.checked_sub(1)? as usize)?.trim();
        let mut shown: String =
            line.chars().take(LONGEST_LINE).map(|c| if c.is_control() { ' ' } else { c }).collect();
        if line.chars().nth(LONGEST_LINE).is_some() {
            shown.push_str("...");
        }
        Some(shown).filter(|shown| !shown.is_empty())
    }
}
