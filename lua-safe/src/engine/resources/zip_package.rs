//! A zip file as a source.

use super::name;
use super::source::{Resource, Source, failure};
use crate::Result;
use crate::engine::util::lock;
use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;
use std::sync::{Arc, Mutex};
use zip::ZipArchive;

trait Storage: Read + Seek + Send {}

impl<T: Read + Seek + Send> Storage for T {}

/// The files of a zip package, stored or deflated. Needs the feature `zip`.
///
/// Nothing is unpacked to disk. Symbolic links, and entries whose names are absolute or lead out of
/// the package, are left out. Of two entries with one name, the later counts.
#[derive(Clone)]
pub struct ZipPackage {
    label: String,
    /// What comes before a file's name in its chunk name.
    chunk_prefix: String,
    entries: Arc<BTreeMap<String, Entry>>,
    archive: Arc<Mutex<ZipArchive<Box<dyn Storage>>>>,
}

#[derive(Clone, Copy)]
struct Entry {
    index: usize,
    size: u64,
}

impl ZipPackage {
    /// Opens a file and reads its list of entries.
    pub fn open(path: impl AsRef<Path>) -> Result<ZipPackage> {
        let label = path.as_ref().display().to_string();
        let file = File::open(path)
            .map_err(|cause| failure(format_args!("cannot open package '{label}'"), cause))?;
        ZipPackage::new(label, BufReader::new(file))
    }

    /// Reads a package from anywhere, such as a `Cursor` over `include_bytes!`. Messages call it
    /// `label`.
    pub fn new(
        label: impl Into<String>,
        reader: impl Read + Seek + Send + 'static,
    ) -> Result<ZipPackage> {
        let label = label.into();
        let refuse = |cause: zip::result::ZipError| {
            failure(format_args!("cannot open package '{label}'"), cause.into())
        };
        let archive = ZipArchive::new(Box::new(reader) as Box<dyn Storage>).map_err(refuse)?;
        let mut entries = BTreeMap::new();
        for index in 0..archive.len() {
            let entry = archive.by_index_data(index).map_err(refuse)?;
            // Many tools write UTF-8 and do not say so.
            let given = str::from_utf8(entry.name_raw()).map(Into::into).or_else(|_| entry.name());
            if let Some(name) = given.ok().and_then(|given| name::plain(&given).ok())
                && entry.is_file()
            {
                entries.insert(name, Entry { index, size: entry.size() });
            }
        }
        let (entries, archive) = (Arc::new(entries), Arc::new(Mutex::new(archive)));
        Ok(ZipPackage { label, chunk_prefix: String::new(), entries, archive })
    }

    pub(in crate::engine) fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// The files whose names start with `prefix`, without it. Their chunk names have the package's
    /// label, since many packages have a file of one name.
    pub(in crate::engine) fn below(&self, prefix: &str) -> ZipPackage {
        let entries = self.entries.iter();
        let entries =
            entries.filter_map(|(name, entry)| Some((name.strip_prefix(prefix)?.into(), *entry)));
        ZipPackage {
            chunk_prefix: format!("{}/{prefix}", self.label),
            entries: Arc::new(entries.collect()),
            ..self.clone()
        }
    }
}

impl Source for ZipPackage {
    fn find(&self, name: &str) -> Result<Option<Resource>> {
        Ok(self.entries.get(name).map(|&Entry { index, size }| {
            let archive = Arc::clone(&self.archive);
            Resource::stream(size, move |out| {
                let mut archive = lock(&archive);
                io::copy(&mut archive.by_index(index)?, out).map(drop)
            })
            .fixed()
            .with_label(format!("{}{name}", self.chunk_prefix))
        }))
    }

    fn real_name(&self, name: &str) -> Option<String> {
        self.entries.keys().find(|real| name::same_but_for_case(real, name)).cloned()
    }
}

impl fmt::Display for ZipPackage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "package '{}'", self.label)
    }
}

impl fmt::Debug for ZipPackage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ZipPackage").field("label", &self.label).finish_non_exhaustive()
    }
}
