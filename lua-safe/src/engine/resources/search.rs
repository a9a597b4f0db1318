//! Looking a name up in the list of sources.

use super::name;
use super::source::{Contents, Resource, Source};
use crate::engine::util::lock;
use crate::{Chunk, Error, ErrorKind, Result, Scope};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

const DEFAULT_SIZE_LIMIT: usize = 64 << 20;
/// What asking one source costs of the budget. It may take a few system calls.
const LOOKUP_COST: usize = 500;
/// What looking through one source's names costs.
const LISTING_COST: usize = 10_000;

/// The sources and their settings, shared by all clones.
#[derive(Clone, Default)]
pub(super) struct Search(Arc<Mutex<Settings>>);

#[derive(Clone)]
pub(super) struct Settings {
    pub(super) sources: Vec<Arc<dyn Source>>,
    pub(super) raw_files_first: bool,
    pub(super) size_limit: usize,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { sources: Vec::new(), raw_files_first: false, size_limit: DEFAULT_SIZE_LIMIT }
    }
}

/// A file as it was asked for, so that it can be found again.
#[derive(Clone)]
pub(in crate::engine) struct Origin {
    pub(super) search: Search,
    pub(in crate::engine) place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::engine) enum Place {
    /// A plain resource name.
    Resource(String),
    /// An absolute path.
    Disk(PathBuf),
}

/// A file that has been read.
pub(in crate::engine) struct Loaded {
    pub(in crate::engine) origin: Origin,
    pub(in crate::engine) label: String,
    pub(in crate::engine) path: Option<PathBuf>,
    pub(in crate::engine) contents: Contents,
}

impl Loaded {
    pub(in crate::engine) fn chunk(&self) -> Chunk<'_> {
        Chunk::new(&self.contents.bytes).name(&self.label)
    }
}

impl Search {
    pub(super) fn settings(&self) -> MutexGuard<'_, Settings> {
        lock(&self.0)
    }

    pub(super) fn find(&self, s: &mut Scope<'_>, name: &str) -> Result<Option<Resource>> {
        self.ask_sources(name, || s.charge(LOOKUP_COST))
    }

    fn ask_sources(
        &self,
        name: &str,
        mut before_each: impl FnMut() -> Result<()>,
    ) -> Result<Option<Resource>> {
        // A copy, since a source of the host's may use this list itself.
        let settings = self.settings().clone();
        let mut packaged = None;
        for source in &settings.sources {
            before_each()?;
            match source.find(name)? {
                Some(found) if found.path().is_some() || !settings.raw_files_first => {
                    return Ok(Some(found));
                }
                found => packaged = packaged.or(found),
            }
        }
        Ok(packaged)
    }

    /// One line for each place where `name` was not found.
    pub(super) fn misses(&self, s: &mut Scope<'_>, name: &str) -> Result<String> {
        let sources = self.settings().sources.clone();
        if sources.is_empty() {
            return Ok(format!("\n\tno '{name}', since the host has added no source"));
        }
        let mut lines = String::new();
        for source in sources {
            s.charge(LISTING_COST)?;
            lines += &format!("\n\tno '{name}' in {source}");
            if let Some(real) = source.real_name(name) {
                lines += &format!(", which has '{real}' (letter case matters)");
            }
        }
        Ok(lines)
    }

    pub(super) fn resource(&self, name: &str) -> Result<Origin> {
        Ok(Origin { search: self.clone(), place: Place::Resource(name::checked(name)?) })
    }
}

impl Origin {
    /// What the name means now, if anything. This needs no state.
    #[cfg(feature = "watch")]
    pub(in crate::engine) fn look(&self) -> Option<Resource> {
        match &self.place {
            Place::Disk(path) => Resource::file(path).ok(),
            Place::Resource(name) => self.search.ask_sources(name, || Ok(())).ok()?,
        }
    }

    /// A number that tells its list of sources from others.
    pub(in crate::engine) fn list(&self) -> usize {
        Arc::as_ptr(&self.search.0).addr()
    }

    pub(in crate::engine) fn find(&self, s: &mut Scope<'_>) -> Result<Resource> {
        match &self.place {
            Place::Disk(path) => Resource::file(path),
            Place::Resource(name) => match self.search.find(s, name)? {
                Some(found) => Ok(found),
                None => {
                    let misses = self.search.misses(s, name)?;
                    Err(Error::new(ErrorKind::Io, format!("resource '{name}' not found:{misses}")))
                }
            },
        }
    }

    pub(in crate::engine) fn read(&self, s: &mut Scope<'_>, found: Resource) -> Result<Loaded> {
        let label = match &self.place {
            Place::Resource(name) => found.label(name),
            Place::Disk(path) => found.label(&path.to_string_lossy()),
        };
        let (path, limit) = (found.path().map(Into::into), self.search.settings().size_limit);
        let contents = found.read(s, &label, limit)?;
        Ok(Loaded { origin: self.clone(), label, path, contents })
    }

    pub(in crate::engine) fn load(&self, s: &mut Scope<'_>) -> Result<Loaded> {
        let found = self.find(s)?;
        self.read(s, found)
    }
}
