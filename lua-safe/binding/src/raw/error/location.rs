//! A line of a script.

use std::fmt;

/// A line of a script. It displays as `door.lua:12`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The path or name of its chunk, up to 32 KiB. A chunk with no name is called `[string]`.
    pub file: String,
    /// The line, from 1. A chunk's top level is defined at line 0.
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
