//! A profile as a flame graph, and as a file.

use super::profile::Profile;
use crate::{Error, ErrorKind, Result};
use inferno::flamegraph::{self, Options, TextTruncateDirection};
use std::path::Path;

/// What a profile is saved as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// [Folded stacks](Profile::folded), for a name that ends in `.folded`.
    Folded,
    /// A [flame graph](Profile::flame_graph), for a name that ends in `.svg`.
    FlameGraph,
}

impl Format {
    /// The format that a file's name asks for. Fails for any other ending.
    pub fn of(path: impl AsRef<Path>) -> Result<Format> {
        let name = path.as_ref().to_string_lossy().to_ascii_lowercase();
        match name.rsplit_once('.') {
            Some((_, "folded")) => Ok(Format::Folded),
            Some((_, "svg")) => Ok(Format::FlameGraph),
            _ => Err(Error::new(ErrorKind::Misuse, "expected a name that ends in .folded or .svg")),
        }
    }
}

impl Profile {
    /// An SVG picture in which each function is as wide as its time, and stands on its caller.
    pub fn flame_graph(&self) -> Result<String> {
        let mut options = Options::default();
        (options.title, options.count_name) = ("Time in scripts".to_owned(), "µs".to_owned());
        (options.deterministic, options.text_truncate_direction) =
            (true, TextTruncateDirection::Right);
        let (folded, mut picture) = (self.folded(), Vec::new());
        // inferno refuses a graph of nothing.
        let stacks = if folded.is_empty() { "[too short to be sampled] 1" } else { &folded };
        flamegraph::from_lines(&mut options, stacks.lines(), &mut picture)?;
        String::from_utf8(picture).map_err(Error::external)
    }

    /// Writes a file in the [format](Format) that its name asks for.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let write = || match Format::of(path)? {
            Format::Folded => Ok(std::fs::write(path, self.folded())?),
            Format::FlameGraph => Ok(std::fs::write(path, self.flame_graph()?)?),
        };
        write()
            .map_err(|error: Error| error.context(format_args!("cannot write {}", path.display())))
    }
}
