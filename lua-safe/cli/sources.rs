//! The source lines that errors show.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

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
    files: Vec<String>,
    /// The parts of a path before and after a module's name.
    templates: Vec<(String, String)>,
    any_file: bool,
    is_off: bool,
}

impl Sources {
    pub fn add_text(&mut self, name: &str, text: &[u8]) {
        self.texts.insert(name.to_owned(), text.to_vec());
    }

    pub fn allow_file(&mut self, path: &str) {
        self.files.push(path.to_owned());
    }

    /// Allows a path in which `?` stands for a module's name.
    pub fn allow_template(&mut self, template: &str) {
        match template.split_once('?') {
            Some((before, after)) => self.templates.push((before.to_owned(), after.to_owned())),
            None => self.allow_file(template),
        }
    }

    /// Allows the modules in a folder, given by its real path.
    pub fn allow_folder(&mut self, real: &Path) {
        let folder = real.join("").to_string_lossy().into_owned();
        // The engine names its chunks without what Windows puts before a drive.
        let plain = folder.strip_prefix(r"\\?\").filter(|rest| rest.get(1..2) == Some(":"));
        self.templates.push((plain.unwrap_or(&folder).to_owned(), ".lua".to_owned()));
    }

    pub fn allow_any_file(&mut self) {
        self.any_file = true;
    }

    /// For code from a snapshot, whose files may have changed since.
    pub fn show_no_lines(&mut self) {
        self.is_off = true;
    }

    fn is_allowed(&self, path: &str) -> bool {
        let fits = |(before, after): &(String, String)| {
            (path.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)))
                .is_some_and(|name| !name.contains(['.', ':']) && !name.starts_with(['/', '\\']))
        };
        self.any_file
            || self.files.iter().any(|file| file == path)
            || self.templates.iter().any(fits)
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
