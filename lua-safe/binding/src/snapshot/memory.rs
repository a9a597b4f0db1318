//! Snapshots in memory, and the undo that is made of one.

use crate::persist::Difference;
use crate::raw::{Obstacle, Ticket};
use crate::{Error, Local, LocalLua, Lua, Result, Scope, Table};
use std::fmt;
use std::sync::Arc;

/// All that scripts could observe of one state at one time, from [`Lua::snapshot`].
///
/// This is a handle, and its clones share the snapshot. It can be sent and dropped anywhere. The
/// state holds the data, and frees it during its next calls after the last clone is dropped, or
/// when it closes.
#[derive(Clone)]
pub struct Snapshot(Arc<Ticket>);

impl Snapshot {
    /// About how many bytes it takes. They do not count against the state's memory limit.
    pub fn size(&self) -> usize {
        self.0.size
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("size", &self.size()).finish_non_exhaustive()
    }
}

/// Fails if scripts can reach any of these.
fn refuse(s: &mut Scope<'_>, obstacles: Vec<Obstacle>) -> Result<()> {
    if obstacles.is_empty() {
        return Ok(());
    }
    let found = s.walk_heap(|graph| {
        let reached = obstacles.iter().filter_map(|it| Some((graph.find(it.address)?, &it.what)));
        reached.min().map(|(node, what)| format!("{} is {what}", graph.path(node)))
    })?;
    found.map_or(Ok(()), |found| Err(Error::misuse(format!("cannot take a snapshot: {found}"))))
}

macro_rules! owner {
    ($($Owner:ident),*) => {$(
        /// # Snapshots
        impl $Owner {
            /// Takes a snapshot in memory, which [`restore`](Self::restore) brings back. It runs no
            /// script and no collection.
            ///
            /// Fails, with the path to it, if scripts can reach what cannot be copied: an open
            /// file, a pending future, or an object that Lua owns and that is not `Clone`.
            pub fn snapshot(&mut self) -> Result<Snapshot> {
                self.0.vm().snapshot(refuse).map(|ticket| Snapshot(Arc::new(ticket)))
            }

            /// Makes the state what it was at the snapshot. This can be done any number of times,
            /// with any of the state's snapshots. It runs no script, and limits stay as they are.
            ///
            /// Fails only for a snapshot of another state, and then changes nothing.
            pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
                self.0.vm().restore(&snapshot.0)?;
                self.scope().keep_line_hook();
                Ok(())
            }

            /// Runs `look` on the state as it was at the snapshot, and then returns to the present.
            /// Whatever `look` has changed is forgotten.
            pub fn inspect<R>(
                &mut self,
                snapshot: &Snapshot,
                look: impl FnOnce(&mut Scope<'_>) -> Result<R>,
            ) -> Result<R> {
                self.0.vm().visit(&snapshot.0, look)
            }

            /// The [checksum](Scope::checksum) that the state had at the snapshot.
            pub fn checksum_of(&mut self, snapshot: &Snapshot) -> Result<u64> {
                self.inspect(snapshot, |s| s.checksum())
            }

            /// The first path at which two of this state's snapshots differ. For those of two
            /// states, [`inspect`](Self::inspect) each for its [`outline`](Scope::outline).
            pub fn first_difference(
                &mut self,
                ours: &Snapshot,
                theirs: &Snapshot,
            ) -> Result<Option<Difference>> {
                let ours = self.inspect(ours, |s| s.outline())?;
                Ok(ours.first_difference(&self.inspect(theirs, |s| s.outline())?))
            }
        }
    )*};
}

owner!(Lua, LocalLua);

/// # Undoing
impl Scope<'_> {
    /// Runs `work` in a nested scope. If it fails or panics, all that it has done to the scripts'
    /// state is undone, as if a snapshot had been restored. That holds after a time limit or a lack
    /// of memory too. It can be called anywhere, and costs about one copy of the heap.
    ///
    /// Unlike a snapshot it never refuses. An object that cannot be cloned or is borrowed, a file and
    /// a future stay as `work` has left them. The error is as it was, except that a table which
    /// `work` has made and [thrown](Error::thrown) is gone.
    ///
    /// ```
    /// let mut lua = lua_safe::Lua::new()?;
    /// let mut s = lua.scope();
    /// s.run("gold = 10")?;
    /// let bought = s.atomically(|s| s.run("gold = gold - 25  assert(gold >= 0, 'too dear')"));
    /// assert!(bought.unwrap_err().to_string().contains("too dear"));
    /// assert_eq!(s.global::<i32>("gold")?, 10);
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn atomically<R>(&mut self, work: impl FnOnce(&mut Scope<'_>) -> Result<R>) -> Result<R> {
        self.frame.atomically(work).inspect_err(|_| self.keep_line_hook())
    }
}

/// For the engine to take back a part of what scripts do, or all of it in every frame.
#[doc(hidden)]
impl Scope<'_> {
    /// From now on the memory of the last snapshot is kept for the next, also while there is none.
    pub fn expect_snapshots(&mut self) {
        self.frame.expect_images();
    }

    /// Has the next store of a script into `table` logged, or no longer.
    pub fn watch_stores(&mut self, table: Local<'_, Table>, watch: bool) -> Result<()> {
        let table = self.frame.place(table)?;
        self.frame.watch_stores(table, watch);
        Ok(())
    }

    /// From now on, such a store first appends two values to the list `log`: the table, and
    /// `with_contents` a list of each of its keys and values in turn, or else `false`.
    pub fn log_stores(&mut self, log: Local<'_, Table>, with_contents: bool) -> Result<()> {
        let log = self.frame.place(log)?;
        self.frame.log_stores(log, with_contents);
        Ok(())
    }
}
