//! Files in the executable as a source.

use super::name;
use super::source::{Resource, Source};
use crate::Result;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

/// Files that the host holds in memory, typically from `include_bytes!` or `include_str!`.
#[derive(Clone, Default)]
pub struct Embedded {
    files: BTreeMap<String, Bytes>,
}

#[derive(Clone)]
struct Bytes(Arc<dyn AsRef<[u8]> + Send + Sync>);

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        (*self.0).as_ref()
    }
}

impl Embedded {
    /// No files yet.
    pub fn new() -> Embedded {
        Embedded::default()
    }

    /// Adds a file, or replaces the one of that name. Fails if `name` is no relative path.
    pub fn file(
        mut self,
        name: &str,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> Result<Embedded> {
        self.files.insert(name::checked(name)?, Bytes(Arc::new(bytes)));
        Ok(self)
    }
}

impl Source for Embedded {
    fn find(&self, name: &str) -> Result<Option<Resource>> {
        Ok(self.files.get(name).cloned().map(|bytes| Resource::bytes(bytes).fixed()))
    }

    fn real_name(&self, name: &str) -> Option<String> {
        self.files.keys().find(|real| name::same_but_for_case(real, name)).cloned()
    }
}

impl fmt::Display for Embedded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the embedded files")
    }
}

impl fmt::Debug for Embedded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Embedded").field(&self.files.keys()).finish()
    }
}
