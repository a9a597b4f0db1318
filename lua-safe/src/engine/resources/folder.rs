//! A folder on disk as a source.

use super::beneath;
use super::name::same_but_for_case;
use super::source::{Resource, Source, failure, shown};
use crate::{Error, ErrorKind, Result};
use std::fmt;
use std::io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
use std::path::{Path, PathBuf};

/// The files in and below a folder.
///
/// A symbolic link is followed only if it ends inside the folder, also if it appears while a file
/// is being opened. Letter case matters on every system, so that what works on Windows works on
/// Linux too.
#[derive(Clone, Debug)]
pub struct Folder {
    /// Absolute, and with its links, so that it follows one that is changed.
    path: PathBuf,
}

impl Folder {
    /// Fails unless `path` is a folder. An empty path is the working directory, and a later change
    /// of that has no effect.
    pub fn new(path: impl AsRef<Path>) -> Result<Folder> {
        let path =
            Some(path.as_ref()).filter(|path| *path != Path::new("")).unwrap_or(".".as_ref());
        let refuse = |cause| failure(format_args!("cannot open folder {}", path.display()), cause);
        if !path.metadata().map_err(refuse)?.is_dir() {
            return Err(refuse(NotADirectory.into()));
        }
        Ok(Folder { path: std::path::absolute(path).map_err(refuse)? })
    }

    /// Its real path, for as long as it is there.
    fn root(&self) -> PathBuf {
        self.path.canonicalize().unwrap_or_else(|_| self.path.clone())
    }

    /// `name` as the folder's listings spell it.
    fn spelling(&self, name: &str) -> Option<String> {
        let root = self.root();
        let mut folder = root.clone();
        let mut parts = Vec::new();
        for part in name.split('/') {
            let entries = folder.read_dir().ok()?.flatten();
            let found = entries
                .filter_map(|entry| entry.file_name().into_string().ok())
                .filter(|entry| same_but_for_case(entry, part))
                .min_by_key(|entry| (entry != part, entry.clone()))?;
            folder = folder.join(&found).canonicalize().ok()?;
            if !folder.starts_with(&root) {
                return None;
            }
            parts.push(found);
        }
        folder.is_file().then(|| parts.join("/"))
    }
}

impl Source for Folder {
    fn find(&self, name: &str) -> Result<Option<Resource>> {
        let root = self.root();
        let mut asked = root.clone();
        asked.extend(name.split('/'));
        let real = match asked.canonicalize() {
            Ok(real) => real,
            Err(cause) if matches!(cause.kind(), NotFound | NotADirectory | InvalidFilename) => {
                return Ok(None);
            }
            Err(cause) => {
                return Err(failure(format_args!("cannot open {}", shown(&asked)), cause));
            }
        };
        let Ok(relative) = real.strip_prefix(&root).map(Path::to_owned) else {
            let message = format!("cannot open '{name}': it leads out of {self}");
            return Err(Error::new(ErrorKind::Io, message));
        };
        // The paths differ if there is a link on the way, or the system ignores case.
        let is_misspelled = real != asked && self.real_name(name).is_some();
        if is_misspelled || real.is_dir() {
            return Ok(None);
        }
        let refuse = |cause| failure(format_args!("cannot open {}", shown(&real)), cause);
        let resource = beneath::find(&root, relative).map_err(refuse)?;
        Ok(Some(resource.at_path(real)))
    }

    fn real_name(&self, name: &str) -> Option<String> {
        self.spelling(name).filter(|real| real != name)
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "folder '{}'", shown(&self.root()))
    }
}
