//! The source lines that errors show.

use std::collections::HashMap;
use std::io::Read;

/// No line is looked for beyond this much of a file.
const LARGEST_FILE: u64 = 64 << 20;
const LONGEST_LINE: usize = 160;
/// The first byte of a compiled chunk, which has no lines to show.
const BYTECODE_MARK: u8 = 0x1B;

/// Finds the source text of a chunk by its name. A script can give any name to a chunk that it
/// compiles, so in the sandbox a file is read only if the script could have required it.
#[derive(Debug, Default)]
pub struct Sources {
    texts: HashMap<String, Vec<u8>>,
    /// Paths, in which `?` stands for a module's name.
    templates: Vec<String>,
    any_file: bool,
    is_off: bool,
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

    /// For code from a snapshot, whose files may have changed since.
    pub fn show_no_lines(&mut self) {
        self.is_off = true;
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
        let bytes = (!self.is_off).then(|| self.read(name))??;
        if bytes.first() == Some(&BYTECODE_MARK) {
            return None;
        }
        // A byte order mark overrides UTF-8, and is dropped.
        let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n");
        let line = text.split(['\n', '\r']).nth(number.checked_sub(1)? as usize)?.trim();
        let mut shown: String =
            line.chars().take(LONGEST_LINE).map(|c| if c.is_control() { ' ' } else { c }).collect();
        if line.chars().nth(LONGEST_LINE).is_some() {
            shown.push_str("...");
        }
        Some(shown).filter(|shown| !shown.is_empty())
    }
}
