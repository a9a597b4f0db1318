//! What a reload has to tell.

use crate::{Local, Result, Scope, Table};
use std::fmt;

/// What the last reload has done beside the edits, and what it could not do: see
/// [`Reloader::report`](crate::engine::Reloader::report). It displays as one line for each note.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReloadReport {
    /// The chunk names of the files that had not changed, and ran again since they use what had.
    pub ran_again: Vec<String>,
    /// Each edit that has not taken effect, or not everywhere.
    pub notes: Vec<ReloadNote>,
}

/// An edit that has not taken effect, or has put out something of the game's. It has a path, or
/// else a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct ReloadNote {
    /// The chunk name of the file, if this is about code.
    pub file: Option<String>,
    /// The line in that file. For code that the game still runs, it is that of the old text.
    pub line: Option<u32>,
    /// Where the value is, if this is about one, such as `world.rects[player]`.
    pub path: Option<String>,
    /// What has happened instead, and why.
    pub message: String,
}

impl ReloadReport {
    /// Reads the table that `reload.lua` gives.
    pub(super) fn read(s: &mut Scope<'_>, report: Local<'_, Table>) -> Result<ReloadReport> {
        let s = &mut *s.scope();
        let list: Local<Table> = s.raw_get(report, "notes")?;
        let mut notes = Vec::new();
        for index in 1..=s.len(list)? {
            let s = &mut *s.scope();
            let note: Local<Table> = s.raw_get(list, index)?;
            let mut text = |field| -> Result<Option<String>> {
                let bytes: Option<&[u8]> = s.raw_get(note, field)?;
                Ok(bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned()))
            };
            let (file, path, message) = (text("file")?, text("path")?, text("message")?);
            let line = s.raw_get::<Option<u32>>(note, "line")?.filter(|line| *line > 0);
            notes.push(ReloadNote { file, line, path, message: message.unwrap_or_default() });
        }
        notes.sort();
        notes.dedup();
        Ok(ReloadReport { ran_again: s.raw_get(report, "ran_again")?, notes })
    }
}

impl fmt::Display for ReloadNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.path.as_deref().or(self.file.as_deref()).unwrap_or("?");
        match self.line {
            Some(line) => write!(f, "{place}:{line}: {}", self.message),
            None => write!(f, "{place}: {}", self.message),
        }
    }
}

impl fmt::Display for ReloadReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}
