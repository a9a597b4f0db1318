//! How often each line of the scripts has run.
//!
//! ```
//! use lua_safe::coverage::Coverage;
//! use lua_safe::{Chunk, Lua};
//!
//! let mut lua = Lua::new()?;
//! let mut s = lua.scope();
//! let coverage = Coverage::start(&mut s);
//! s.run(Chunk::new("if is_night then\n  lamps = true\nend").name("town.lua"))?;
//! assert_eq!(coverage.report().to_string(), "TN:\nSF:town.lua\nDA:1,1\nDA:2,0\nLF:2\nLH:1\nend_of_record\n");
//! # Ok::<(), lua_safe::Error>(())
//! ```

use crate::debug::observe::{Code, CountedLine, Counters, Event, Lines, Observer};
use crate::{Error, Result, Scope};
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The most that is kept of names and counters, which are outside the memory limit. That is enough
/// for millions of lines.
const MOST_BYTES: usize = 512 << 20;

/// Counts the lines of one state's files. Clones share the counts, and any thread can read them.
///
/// A file is a chunk that has a name. The counts stay when its code is collected, a snapshot is
/// restored, or the state is closed.
#[derive(Clone)]
pub struct Coverage(Arc<Counter>);

#[derive(Default)]
struct Counter {
    is_started: AtomicBool,
    files: Mutex<Files>,
}

#[derive(Default)]
struct Files {
    all: Vec<File>,
    /// The index of a file by its chunk's name and by its real path, since it can have several names.
    by_name: HashMap<Vec<u8>, usize>,
    by_path: HashMap<PathBuf, usize>,
    bytes: usize,
}

/// A function is known by its first line and its counted lines, so that it keeps its counts when it
/// is loaded again.
type Shape = (u32, Vec<CountedLine>);

#[derive(Default)]
struct File {
    name: String,
    /// Each function that it has had, and the last load that had it.
    functions: HashMap<Shape, (Arc<Counters>, u64)>,
    loads: u64,
}

impl Files {
    /// `None` for a chunk that is no file, or if too much is kept already.
    fn index_of(&mut self, code: Code<'_>) -> Option<usize> {
        let name = code.chunk_name().strip_prefix(b"@")?;
        if let Some(index) = self.by_name.get(name) {
            return Some(*index);
        }
        self.keep(4 * name.len() + 512)?;
        let text = String::from_utf8_lossy(name);
        let path = std::fs::canonicalize(&*text).unwrap_or_else(|_| PathBuf::from(&*text));
        let index = *self.by_path.entry(path).or_insert_with(|| {
            let name = text.strip_prefix("./").unwrap_or(&text).replace(char::is_control, "?");
            self.all.push(File { name, ..File::default() });
            self.all.len() - 1
        });
        self.by_name.insert(name.to_vec(), index);
        Some(index)
    }

    fn keep(&mut self, bytes: usize) -> Option<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        (self.bytes <= MOST_BYTES).then_some(())
    }

    /// The counters of a function, and the last load that had it. A new one counts as of the latest.
    fn function(&mut self, index: usize, code: Code<'_>) -> Option<&mut (Arc<Counters>, u64)> {
        let shape = (code.first_line(), code.counted_lines());
        if !self.all[index].functions.contains_key(&shape) {
            let instructions = shape.1.last().map_or(0, |last| last.instruction);
            self.keep(256 + 8 * instructions + 2 * size_of_val(&*shape.1))?;
        }
        let File { functions, loads, .. } = &mut self.all[index];
        let new = |(_, lines): &Shape| (Arc::new(Counters::new(lines.clone())), *loads);
        Some(functions.entry(shape).or_insert_with_key(new))
    }
}

impl Counter {
    fn files(&self) -> MutexGuard<'_, Files> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Counter {
    fn lines(&self, _: Code<'_>) -> Lines {
        Lines::None
    }

    fn counters(&self, code: Code<'_>) -> Option<Arc<Counters>> {
        let mut files = self.files();
        let index = files.index_of(code)?;
        Some(Arc::clone(&files.function(index, code)?.0))
    }

    fn loaded(&self, functions: &[Code<'_>]) {
        let mut files = self.files();
        let Some(index) = functions.first().and_then(|code| files.index_of(*code)) else { return };
        files.all[index].loads += 1;
        let load = files.all[index].loads;
        for code in functions {
            if let Some((_, last_load)) = files.function(index, *code) {
                *last_load = load;
            }
        }
    }

    fn event(&self, _: &mut Scope<'_>, _: Event<'_>) {}
}

impl Coverage {
    /// Starts to count, for as long as the state lives. Do so before the scripts are loaded: what they
    /// have run already is not known. If the state is being counted, this gives the same counts.
    pub fn start(s: &mut Scope<'_>) -> Coverage {
        let counter = s.singleton::<Counter>();
        if !counter.is_started.swap(true, Ordering::Relaxed) {
            s.prepare_counting();
            s.add_observer(counter.clone());
        }
        Coverage(counter)
    }

    /// The counts so far.
    pub fn report(&self) -> CoverageReport {
        let all = self.0.files();
        let mut files: Vec<_> = all.all.iter().map(File::report).collect();
        files.retain(|file| !file.lines.is_empty());
        files.sort_by(|a, b| a.name.cmp(&b.name));
        CoverageReport { files, is_complete: all.bytes <= MOST_BYTES }
    }
}

impl File {
    fn report(&self) -> FileCoverage {
        let mut lines = BTreeMap::new();
        for (counters, _) in self.functions.values().filter(|(_, load)| *load == self.loads) {
            let mut own = BTreeMap::<u32, u64>::new();
            for (line, count) in counters.counts() {
                own.entry(line).and_modify(|most| *most = count.max(*most)).or_insert(count);
            }
            own.into_iter().for_each(|(line, count)| *lines.entry(line).or_default() += count);
        }
        FileCoverage { name: self.name.clone(), lines }
    }
}

impl fmt::Debug for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Coverage").finish_non_exhaustive()
    }
}

/// The counts at one moment. It displays as an LCOV file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CoverageReport {
    /// The files, by their names.
    pub files: Vec<FileCoverage>,
    /// False if scripts have compiled so much that the counters would take over 512 MiB, and the later
    /// code was not counted.
    pub is_complete: bool,
}

/// The counts of one file, as it was last loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileCoverage {
    /// The name that it was first loaded under.
    pub name: String,
    /// How often each line that has code has run.
    pub lines: BTreeMap<u32, u64>,
}

impl CoverageReport {
    /// Writes an LCOV file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let failed = |cause| {
            Error::from(cause).context(format_args!("cannot write {}", path.as_ref().display()))
        };
        std::fs::write(&path, self.to_string()).map_err(failed)
    }
}

impl fmt::Display for CoverageReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for FileCoverage { name, lines } in &self.files {
            writeln!(f, "TN:\nSF:{name}")?;
            lines.iter().try_for_each(|(line, count)| writeln!(f, "DA:{line},{count}"))?;
            let run = lines.values().filter(|count| **count > 0).count();
            writeln!(f, "LF:{}\nLH:{run}\nend_of_record", lines.len())?;
        }
        Ok(())
    }
}
