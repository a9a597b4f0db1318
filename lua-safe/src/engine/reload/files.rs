//! Where the files that have run are found again. This is the host's side of the records: it is in
//! no snapshot, so that none can make the host open a path.

use crate::engine::resources::{Loaded, Origin, Place};
use crate::engine::util::digest;
use std::collections::HashMap;
use std::path::PathBuf;

/// Scripts choose the names that `require` and `GetFile` miss, so only this many are remembered.
const MOST_MISSES: usize = 1024;

/// What `inputs.lua` has for a data file that is not there.
pub(super) const NO_CHECKSUM: i64 = -1;

/// Whom a file is known for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum User {
    /// It has run, or a top level has read it, in the environment at this address.
    Environment(usize),
    /// It has been looked for in vain in this list of sources.
    List(usize),
}

#[derive(Clone)]
pub(super) struct KnownFile {
    pub(super) origin: Origin,
    pub(super) path: Option<PathBuf>,
    /// Of its bytes when it was last looked at, if it was there.
    pub(super) digest: Option<u64>,
}

impl KnownFile {
    pub(super) fn of(file: &Loaded) -> KnownFile {
        let digest = Some(digest(&file.contents.bytes));
        KnownFile { origin: file.origin.clone(), path: file.path.clone(), digest }
    }
}

/// What the records know a data file's bytes by. It is the same in every process, and exact as a
/// number of Lua's.
pub(super) fn checksum(file: &Loaded) -> u64 {
    checksum_of_bytes(&file.contents.bytes)
}

pub(super) fn checksum_of_bytes(bytes: &[u8]) -> u64 {
    (bytes.len() as u64 % (1 << 20)) << 32 | u64::from(crc32fast::hash(bytes))
}

/// The files of one state.
#[derive(Default)]
pub(super) struct KnownFiles {
    pub(super) all: HashMap<(User, Place), KnownFile>,
    /// The one that is about to run. Its environment is known only once it does.
    pub(super) upcoming: Option<KnownFile>,
    /// Each brings records of its own, whose files may have changed since.
    pub(super) snapshots_read: u64,
    misses: usize,
}

impl KnownFiles {
    /// The upcoming file begins to run in the environment at this address.
    pub(super) fn begin(&mut self, environment: usize) {
        if let Some(file) = self.upcoming.take() {
            self.all.insert((User::Environment(environment), file.origin.place.clone()), file);
        }
    }

    pub(super) fn miss(&mut self, origin: Origin) {
        let key = (User::List(origin.list()), origin.place.clone());
        if self.misses < MOST_MISSES && !self.all.contains_key(&key) {
            self.misses += 1;
            self.all.insert(key, KnownFile { origin, path: None, digest: None });
        }
    }

    /// Forgets an environment's files, and what was missed in the lists that only those came from.
    pub(super) fn forget(&mut self, environment: usize) {
        let user = User::Environment(environment);
        let mut lists = HashMap::new();
        for ((of, _), file) in self.all.iter().filter(|(key, _)| !matches!(key.0, User::List(_))) {
            *lists.entry(User::List(file.origin.list())).or_insert(false) |= *of != user;
        }
        self.all.retain(|(of, _), _| *of != user && lists.get(of) != Some(&false));
        self.misses = self.all.keys().filter(|(of, _)| matches!(of, User::List(_))).count();
    }
}
