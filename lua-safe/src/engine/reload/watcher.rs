//! Noticing that a name has come to mean other bytes.
//!
//! The system's notices are about files and folders, and a name can change its meaning without one
//! of those that it led to being touched: through a link, a folder further up, or a file in an
//! earlier source. So a thread looks each name up again and again, the way a reload would.

use super::files::{KnownFiles, User};
use super::reloader::Reloader;
use crate::engine::resources::{Origin, Place};
use crate::engine::util::{digest, lock};
use crate::{Result, Scope};
use std::collections::HashMap;
use std::fmt;
use std::fs::Metadata;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

/// An editor saves in several steps, so a file is read only when two looks this far apart agree.
const QUIET: Duration = Duration::from_millis(50);
/// With many files, the thread rests this many times as long as a look has taken.
const REST: u32 = 30;
/// A file's times may be this coarse. While it is younger, another write may leave them as they are.
const COARSEST_TIME: Duration = Duration::from_secs(3);

/// Reloads files when they are saved. Needs the feature `watch`.
///
/// A thread of its own looks the names that a [`Reloader`] knows up in their sources, up to twenty
/// times a second. So it also sees a save by rename, a link or a folder that is replaced, and a file
/// that appears in an earlier source.
///
/// ```no_run
/// # use lua_safe::engine::{ErrorSink, Reloader, Watcher};
/// # let mut lua = lua_safe::Lua::new()?;
/// # let reloader = Reloader::new(&mut lua.scope(), ErrorSink::default())?;
/// let mut watcher = Watcher::new(&reloader)?;
/// loop {
///     for file in watcher.poll(&mut lua.scope())? {
///         println!("reloaded {file}");
///     }
///     // The rest of the frame.
/// }
/// # Ok::<(), lua_safe::Error>(())
/// ```
pub struct Watcher {
    reloader: Reloader,
    is_due: Arc<AtomicBool>,
    /// Dropping it ends the thread.
    _alive: Sender<()>,
}

impl Watcher {
    /// Fails if the operating system cannot start a thread.
    pub fn new(reloader: &Reloader) -> Result<Watcher> {
        let (is_due, (alive, ended)) = (Arc::<AtomicBool>::default(), mpsc::channel());
        let (files, flag) = (Arc::clone(&reloader.0.files), Arc::clone(&is_due));
        let thread = std::thread::Builder::new().name("lua-safe watcher".into());
        thread.spawn(move || watch(&files, &flag, &ended))?;
        Ok(Watcher { reloader: reloader.clone(), is_due, _alive: alive })
    }

    /// Call it once a frame. If a known file was saved at least 50 ms ago, it does
    /// [`Reloader::reload_changed`]. Otherwise it touches neither the disk nor the state.
    pub fn poll(&mut self, s: &mut Scope<'_>) -> Result<Vec<String>> {
        match self.is_due.swap(false, Ordering::Relaxed) {
            true => self.reloader.reload_changed(s),
            false => Ok(Vec::new()),
        }
    }
}

/// What a name meant at one look.
#[derive(Clone, Copy, Default, PartialEq)]
struct Look {
    /// Of which file it is, with its size and its times.
    file: u64,
    bytes: u64,
    /// Whether the bytes cannot change unless `file` does.
    is_settled: bool,
}

fn watch(files: &Mutex<KnownFiles>, is_due: &AtomicBool, ended: &Receiver<()>) {
    let (mut looks, mut has_changed) = (HashMap::<(User, Place), Look>::new(), false);
    let mut snapshots_read = 0;
    loop {
        let began = Instant::now();
        let known: Vec<_> =
            lock(files).all.iter().map(|(k, it)| (k.clone(), it.origin.clone())).collect();
        let before = std::mem::replace(&mut snapshots_read, lock(files).snapshots_read);
        let (mut now, mut is_quiet) = (HashMap::new(), before == snapshots_read);
        for (key, origin) in known {
            let before = looks.get(&key);
            let look = look_at(&origin, before);
            // A new one may have been saved since it was read.
            is_quiet &= before.is_some_and(|it| (it.file, it.bytes) == (look.file, look.bytes));
            now.insert(key, look);
        }
        // A reload must not begin in the middle of a later save.
        if !is_quiet {
            is_due.store(false, Ordering::Relaxed);
        } else if has_changed {
            is_due.store(true, Ordering::Relaxed);
        }
        (looks, has_changed) = (now, !is_quiet);
        let rest = if has_changed { QUIET } else { QUIET.max(began.elapsed() * REST) };
        if ended.recv_timeout(rest) != Err(RecvTimeoutError::Timeout) {
            return;
        }
    }
}

fn look_at(origin: &Origin, before: Option<&Look>) -> Look {
    let Some(found) = origin.look() else { return Look::default() };
    let metadata = found.path().and_then(|path| path.metadata().ok());
    let file = digest((found.label(""), metadata.as_ref().map(identity)));
    if let Some(before) = before.filter(|before| before.is_settled && before.file == file) {
        return *before;
    }
    let modified = metadata.and_then(|metadata| metadata.modified().ok());
    let age = modified.and_then(|time| SystemTime::now().duration_since(time).ok());
    let is_settled = found.is_fixed() || age.is_some_and(|age| age > COARSEST_TIME);
    Look { file, bytes: found.digest(), is_settled }
}

/// What changes when a file is written or replaced, also by a copy that keeps its time.
fn identity(metadata: &Metadata) -> impl std::hash::Hash + use<> {
    #[cfg(unix)]
    let stamp = {
        use std::os::unix::fs::MetadataExt;
        (metadata.dev(), metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let stamp = metadata.created().ok();
    (metadata.len(), metadata.modified().ok(), stamp)
}

impl fmt::Debug for Watcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watcher").field("reloader", &self.reloader).finish_non_exhaustive()
    }
}
