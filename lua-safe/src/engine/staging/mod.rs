//! Transactions over hooks, subscriptions and script objects, for reloading. Changes
//! are *staged* in a journal, and then either committed or undone. `staging.lua` keeps the journal.

use crate::convert::ToLuaMulti;
use crate::debug::CallKind;
use crate::engine::handlers::Dispatcher;
use crate::{Function, Handle, Local, Owned, Owner, Result, Scope, Table};

pub(super) fn load(s: &mut Scope<'_>, dispatcher: &Dispatcher) -> Result<()> {
    dispatcher.add_host_function(s, "running_file", running_file)?;
    dispatcher.load(s, "staging", include_str!("staging.lua"))
}

/// A call that is deeper than this is not looked at as the top level's.
const MAX_DEPTH: u32 = 40;

/// The file whose top level is running, and its owner. There is none under a call of one of the
/// keys of `callers`, which are the functions that call handlers.
fn running_file(
    s: &mut Scope<'_>,
    callers: Local<'_, Table>,
) -> Result<(Option<String>, Option<Owner>)> {
    for level in 0..MAX_DEPTH {
        s.charge(20)?;
        let s = &mut *s.scope();
        let Some(frame) = s.frame_at(level) else { break };
        let Some(function) = s.function_of(&frame)? else { continue };
        if s.raw_get::<Option<bool>>(callers, function)?.is_some() {
            break;
        } else if frame.kind() == CallKind::Chunk && !frame.file().starts_with("[string") {
            return Ok((Some(frame.file().to_owned()), Some(s.owner_of(function)?)));
        }
    }
    Ok((None, None))
}

/// One level of staging. Unless it is committed, the Lua side has to undo it.
struct Level<'a> {
    dispatcher: &'a Dispatcher,
    is_committed: bool,
}

impl Drop for Level<'_> {
    fn drop(&mut self) {
        let mut progress = self.dispatcher.progress();
        progress.staged -= 1;
        progress.needs_undo |= !self.is_committed;
    }
}

impl Dispatcher {
    /// `work` has to commit, as the last thing that it does.
    fn stage<R>(
        &self,
        s: &mut Scope<'_>,
        (begin, arguments): (&str, impl ToLuaMulti),
        work: impl FnOnce(&mut Scope<'_>) -> Result<R>,
    ) -> Result<R> {
        self.enter(s, |_| Ok(()))?;
        self.progress().staged += 1;
        let mut level = Level { dispatcher: self, is_committed: false };
        let begun = self.call(&mut s.scope(), ("staging", begin), arguments);
        let result = begun.and_then(|()| work(&mut s.scope()));
        level.is_committed = result.is_ok();
        drop(level);
        if result.is_err() {
            // Undoes the changes. If no time is left for that now, the engine's next call does it
            // first.
            let _ = self.enter(s, |_| Ok(()));
        }
        result
    }

    /// From now on, notes what each file's top level makes, which [`reload`](Self::reload) needs.
    pub(super) fn track_top_levels(
        &self,
        s: &mut Scope<'_>,
        once: Local<'_, Function>,
        record_side_effects: Local<'_, Function>,
    ) -> Result<()> {
        self.call(&mut s.scope(), ("staging", "track"), (once, record_side_effects))
    }

    /// `run` runs the new text of a file, whose old and new chunk `names` are given, and gives a
    /// table that maps each fresh table of that run to the old one that stays. What the top level
    /// hooks and subscribes takes the place of what it did before, and it gets back the objects that
    /// it created then. If `run` fails, all is undone. Gives the objects of the file's classes too.
    pub(super) fn reload<R>(
        &self,
        s: &mut Scope<'_>,
        environment: impl Handle<Kind = Table>,
        (old_name, new_name): (&str, &str),
        run: impl FnOnce(&mut Scope<'_>) -> Result<(R, Owned<Table>)>,
    ) -> Result<(R, Owned)> {
        let s = &mut *s.scope();
        let environment: Local = s.read(environment)?;
        self.stage(s, ("begin_reload", (environment, old_name, new_name)), |s| {
            let (result, kept) = run(s)?;
            Ok((result, self.call(s, ("staging", "commit_reload"), kept)?))
        })
    }

    /// Runs `OnReload` on the objects that [`reload`](Self::reload) gave.
    pub(super) fn announce_reload(&self, s: &mut Scope<'_>, objects: Owned) -> Result<()> {
        self.call(&mut s.scope(), ("staging", "announce_reload"), objects)
    }
}
