//! Noticing that a file has been saved.

use super::reloader::Reloader;
use crate::engine::util::lock;
use crate::{Error, Result, Scope};
use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// An editor saves in several steps, so a file is read only when it has been quiet for this long.
const QUIET: Duration = Duration::from_millis(50);

/// Reloads files when they are saved. Needs the feature `watch`.
///
/// It watches the folders of the files that a [`Reloader`] knows, so a save by rename is seen too.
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
    system: RecommendedWatcher,
    changes: Arc<Mutex<Changes>>,
    /// The revision of the reloader's list of files when it was last read.
    revision: Option<u64>,
    watched: BTreeSet<PathBuf>,
    /// The folders that are not there at the moment.
    missing: BTreeSet<PathBuf>,
}

/// Shared with the system's thread.
#[derive(Default)]
struct Changes {
    files: BTreeSet<PathBuf>,
    folders: BTreeSet<PathBuf>,
    /// Folders that were removed or moved, which ends their watch.
    lost: BTreeSet<PathBuf>,
    last_change: Option<Instant>,
}

impl Changes {
    fn note(&mut self, event: notify::Result<Event>) {
        let is_change = event.map_or(true, |event| {
            if matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))) {
                let lost = event.paths.iter().filter(|path| self.folders.contains(*path));
                self.lost.extend(lost.cloned());
            }
            // Reading a file, as a reload does, is an event too.
            let is_read = matches!(event.kind, EventKind::Access(access)
                if access != AccessKind::Close(AccessMode::Write));
            let is_known = event.paths.iter().any(|path| self.files.contains(path));
            event.need_rescan() || (is_known && !is_read)
        });
        if is_change {
            self.last_change = Some(Instant::now());
        }
    }
}

impl Watcher {
    /// Fails if the operating system cannot create a file watcher.
    pub fn new(reloader: &Reloader) -> Result<Watcher> {
        let changes = Arc::<Mutex<Changes>>::default();
        let heard = Arc::clone(&changes);
        let system = notify::recommended_watcher(move |event| lock(&heard).note(event));
        Ok(Watcher {
            reloader: reloader.clone(),
            system: system.map_err(Error::external)?,
            changes,
            revision: None,
            watched: BTreeSet::new(),
            missing: BTreeSet::new(),
        })
    }

    /// Call it once a frame. If a known file was saved at least 50 ms ago, it does
    /// [`Reloader::reload_changed`]. Otherwise it touches neither the disk nor the state.
    pub fn poll(&mut self, s: &mut Scope<'_>) -> Result<Vec<String>> {
        self.follow_files()?;
        let due = lock(&self.changes).last_change.take_if(|change| change.elapsed() >= QUIET);
        if due.is_some() { self.reloader.reload_changed(s) } else { Ok(Vec::new()) }
    }

    fn follow_files(&mut self) -> Result<()> {
        let revision = Some(self.reloader.0.revision.load(Ordering::Relaxed));
        let mut changes = lock(&self.changes);
        let mut lost = std::mem::take(&mut changes.lost);
        if std::mem::replace(&mut self.revision, revision) != revision {
            let files: BTreeSet<_> = self.reloader.paths().into_iter().collect();
            // A new one may have been saved since it was read.
            if !files.is_subset(&changes.files) {
                changes.last_change = Some(Instant::now());
            }
            changes.folders =
                files.iter().filter_map(|file| Some(file.parent()?.to_owned())).collect();
            changes.files = files;
            lost.extend(self.watched.difference(&changes.folders).cloned());
        } else if lost.is_empty() && self.missing.is_empty() {
            return Ok(());
        }
        self.watched.retain(|folder| !lost.contains(folder));
        self.missing = changes.folders.difference(&self.watched).cloned().collect();
        // Watching waits for the `notify` thread, which may be waiting for this lock.
        drop(changes);

        for folder in &lost {
            // It fails if the system has ended the watch already.
            self.system.unwatch(folder).ok();
        }
        for folder in self.missing.clone().into_iter().filter(|folder| folder.is_dir()) {
            self.missing.remove(&folder);
            match self.system.watch(&folder, RecursiveMode::NonRecursive) {
                Ok(()) => self.watched.insert(folder),
                Err(_) if !folder.is_dir() => self.missing.insert(folder),
                Err(error) => return Err(Error::external(error)),
            };
            lock(&self.changes).last_change = Some(Instant::now());
        }
        Ok(())
    }
}

impl fmt::Debug for Watcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watcher").field("folders", &self.watched).finish_non_exhaustive()
    }
}
