//! How the reloader keeps a reloaded file from starting its tasks a second time.

use super::task::Task;
use crate::{Owned, Result, Scope};

/// Is asked about each call of `runProcess`. The reloader implements this.
pub(in crate::engine) trait StartTracker: Send + Sync {
    /// Gives `None` unless the call comes from the top level of a file that can be reloaded.
    fn top_level_start(&self, s: &mut Scope<'_>) -> Result<Option<Box<dyn TopLevelStart>>>;
}

/// One call of `runProcess` by a file's top level.
pub(in crate::engine) trait TopLevelStart {
    /// The handle that the same call returned in an earlier run of the file.
    fn earlier_handle(&self) -> Option<Owned>;

    /// Keeps the new task and its handle for later runs of the file.
    fn remember(&self, handle: Owned, task: &Task);

    /// Calls `run`, which runs the new task to its first wait, and records what that writes.
    fn run(&self, s: &mut Scope<'_>, run: &dyn Fn(&mut Scope<'_>) -> Result<()>) -> Result<()>;
}
