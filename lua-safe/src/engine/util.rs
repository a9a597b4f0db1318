//! Small helpers that several parts of the engine use.

use crate::{Error, ErrorKind, Handle, Local, Owned, Result, Scope, Table};
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex, even if a panic has poisoned it: a state stays usable after a callback panics.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A hash that is the same each time within one process.
pub(super) fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// The first `most` bytes of a name that a script chose, as text for a message.
pub(super) fn truncated(name: &[u8], most: usize) -> String {
    String::from_utf8_lossy(&name[..name.len().min(most)]).into_owned()
}

/// `name` the first time that a state asks, and then `name 2`, `name 3` and so on. Two states that
/// are set up alike get the same names, by which a snapshot of one finds things in the other.
pub(super) fn numbered(s: &Scope<'_>, name: &'static str) -> String {
    #[derive(Clone, Default)]
    struct Counts(HashMap<&'static str, u32>);
    let counts = s.rollback_singleton::<Counts>();
    match *lock(&counts).0.entry(name).and_modify(|count| *count += 1).or_insert(1) {
        1 => name.to_owned(),
        count => format!("{name} {count}"),
    }
}

/// Keeps a value that no snapshot needs a name for, since the engine describes it or has no part in the game.
pub(super) fn keep_unnamed<H: Handle>(s: &mut Scope<'_>, value: H) -> Result<Owned<H::Kind>> {
    s.keep(value).inspect(Owned::set_outside_game)
}

/// An empty table that is its own metatable, with `mode` as its `__mode`.
pub(super) fn weak_table(s: &mut Scope<'_>, mode: &str) -> Result<Owned<Table>> {
    let mut s = s.scope();
    let table = s.create_table()?;
    s.raw_set(table, "__mode", mode)?;
    s.set_metatable(table, table)?;
    keep_unnamed(&mut s, table)
}

/// Reads a table that a part is being installed in, and makes it a mod's if it is nobody's yet.
/// Fails if its mod has been uninstalled.
pub(super) fn mod_environment<'s>(
    s: &mut Scope<'s>,
    environment: impl Handle<Kind = Table>,
) -> Result<Local<'s, Table>> {
    let owner = s.create_owner(environment)?;
    if s.is_owner_closed(owner) {
        let message = "this environment's mod has been uninstalled; make a new environment";
        return Err(Error::new(ErrorKind::Misuse, message));
    }
    s.read(environment)
}

/// Calls `visit` with each key and value, in a scope of their own.
pub(super) fn for_each_entry(
    s: &mut Scope<'_>,
    table: impl Handle<Kind = Table>,
    mut visit: impl for<'n> FnMut(&mut Scope<'n>, Local<'n>, Local<'n>) -> Result<()>,
) -> Result<()> {
    let mut entries = s.entries(table);
    loop {
        let s = &mut *s.scope();
        match s.next(&mut entries)? {
            Some((key, value)) => visit(s, key, value)?,
            None => return Ok(()),
        }
    }
}
