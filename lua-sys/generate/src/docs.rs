//! The text of `docs/*.txt`: one entry for each item, as `name [stack effect] description`.
//!
//! A field is named `struct.field`. Only functions have an effect. An indented line goes on with
//! the entry before it.

use crate::Result;
use std::collections::BTreeMap;

const WIDTH: usize = 92;

/// The entries that no item has taken yet.
pub struct Docs(BTreeMap<String, String>);

impl Docs {
    pub fn parse(source: &str) -> Result<Self> {
        let mut entries = BTreeMap::new();
        for line in source.replace("\n  ", " ").lines().filter(|line| !line.is_empty()) {
            let (name, text) = line.split_once(' ').ok_or(format!("`{line}` has no text"))?;
            if entries.insert(name.to_owned(), text.to_owned()).is_some() {
                return Err(format!("{name} has two docs").into());
            }
        }
        Ok(Self(entries))
    }

    /// The doc comment of anything but a function.
    pub fn take(&mut self, name: &str) -> Result<String> {
        Ok(comment(&self.remove(name)?))
    }

    /// The doc comment of a function, which ends with its stack effect.
    pub fn take_function(&mut self, name: &str) -> Result<String> {
        let entry = self.remove(name)?;
        let (effect, text) = entry
            .strip_prefix('[')
            .and_then(|entry| entry.split_once("] "))
            .ok_or(format!("the doc of {name} does not start with a stack effect"))?;
        let raises = match effect.rsplit(", ").next() {
            Some("-") => "Never raises.",
            Some("m") => "Can raise, since it allocates.",
            Some("e") => "Can raise any error.",
            Some("v") => "Raises on purpose.",
            _ => return Err(format!("[{effect}] of {name} must end in -, m, e or v").into()),
        };
        Ok(format!("{}///\n/// `[{effect}]` {raises}\n", comment(text)))
    }

    /// Fails if an entry is left over.
    pub fn finish(self) -> Result<()> {
        match self.0.keys().next() {
            Some(name) => Err(format!("{name} has a doc, but is not in the header").into()),
            None => Ok(()),
        }
    }

    fn remove(&mut self, name: &str) -> Result<String> {
        Ok(self.0.remove(name).ok_or(format!("{name} has no doc"))?)
    }
}

fn comment(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= WIDTH => *line += &format!(" {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines.iter().map(|line| format!("/// {line}\n")).collect()
}
