//! Connects the reloader to the parts below it: resources, tasks, hooks and script objects.

use super::once::TopLevelCall;
use super::reloader::{Reloader, Shared};
use crate::debug::CallKind;
use crate::engine::handlers::Dispatcher;
use crate::engine::resources::{FileTracker, Loaded, Resources};
use crate::engine::sink::ErrorSink;
use crate::engine::tasks::{StartTracker, Task, Tasks, TopLevelStart};
use crate::{Function, Local, Owned, Result, Scope, Table};
use std::any::Any;
use std::sync::{Arc, Weak};

/// A call that is deeper than this is not looked at as the top level's.
const MAX_DEPTH: u32 = 32;
/// What looking at one frame costs of the budget.
const FRAME_COST: usize = 50;

impl Reloader {
    /// A reloader that also keeps what top levels register, create and start in an engine.
    pub(in crate::engine) fn for_engine(
        s: &mut Scope<'_>,
        sink: &ErrorSink,
        dispatcher: &Dispatcher,
        tasks: &Tasks,
        resources: &Resources,
    ) -> Result<Reloader> {
        let s = &mut *s.scope();
        let reloader =
            Reloader::with_engine(s, sink.clone(), Some((dispatcher.clone(), tasks.clone())))?;
        let files = resources.clone();
        let once = s.create_function(move |s: &mut Scope, kind: &str, made: Local| match files
            .reloader()
        {
            Some(reloader) => {
                reloader.once(s, kind, |s| s.read(made)).and_then(|kept| s.reply(kept))
            }
            None => s.reply(made),
        })?;
        let files = resources.clone();
        let record_side_effects = s.create_function(move |s: &mut Scope| {
            let end =
                files.reloader().map_or(Ok(None), |reloader| reloader.recording_for_script(s))?;
            s.reply(end)
        })?;
        dispatcher.track_top_levels(s, once, record_side_effects)?;
        tasks.set_start_tracker(WeakReloader(Arc::downgrade(&reloader.0)));
        resources.set_reloader(&reloader);
        Ok(reloader)
    }

    /// For a callback that makes something, such as `spawn`, so that a reload does not make it again.
    ///
    /// If a file's top level has called the callback, and has made that many calls of this `kind` in
    /// an earlier run, this gives what `make` gave then. Otherwise it runs `make`.
    ///
    /// ```
    /// # use lua_safe::{Lua, Scope, engine::{ErrorSink, Reloader}};
    /// # let mut lua = Lua::new()?;
    /// # let mut s = lua.scope();
    /// # let reloader = Reloader::new(&mut s, ErrorSink::default())?;
    /// s.register("spawn", move |s: &mut Scope, name: &str| {
    ///     let unit = reloader.once(s, name, |s| Ok(s.create_table()?.any()))?;
    ///     s.reply(unit)
    /// })?;
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn once<'s>(
        &self,
        s: &mut Scope<'s>,
        kind: &str,
        make: impl FnOnce(&mut Scope<'s>) -> Result<Local<'s>>,
    ) -> Result<Local<'s>> {
        let Some(call) = self.top_level_call(s, kind)? else { return make(s) };
        if let Some(made) = call.made() {
            return s.read(&made);
        }
        let made = self.as_side_effect(s, make)?;
        call.note(s.keep(made)?, None);
        Ok(made)
    }

    /// `None` unless a known file's top level has called the running callback, by way of Lua
    /// functions alone. What a native function calls back, such as a `Start`, is not run again.
    fn top_level_call(&self, s: &mut Scope<'_>, kind: &str) -> Result<Option<TopLevelCall>> {
        let mut file = None;
        for level in 0..MAX_DEPTH {
            s.charge(FRAME_COST)?;
            match s.frame_at(level) {
                Some(frame) if frame.kind() == CallKind::Chunk => file = Some(frame),
                Some(frame) if frame.kind() != CallKind::Native => continue,
                _ => {}
            }
            break;
        }
        let Some(calls) = file.and_then(|frame| self.running_calls(frame.file())) else {
            return Ok(None);
        };
        Ok(Some(calls.next_call(kind)))
    }
}

impl Resources {
    /// Tells `reloader` of every file that is run or required from now on. That ties these
    /// resources to its state.
    pub fn set_reloader(&self, reloader: &Reloader) {
        self.set_tracker(reloader.clone());
    }

    fn reloader(&self) -> Option<Reloader> {
        let tracker: Arc<dyn Any> = self.tracker()?;
        tracker.downcast_ref().cloned()
    }
}

impl FileTracker for Reloader {
    fn track<'s>(
        &self,
        s: &mut Scope<'s>,
        environment: Local<'_, Table>,
        file: &Loaded,
        module: Option<&str>,
    ) -> Result<Local<'s, Function>> {
        Reloader::track(self, s, environment, file, module)
    }
}

/// The reloader holds the scheduler, so the scheduler holds the reloader weakly.
struct WeakReloader(Weak<Shared>);

impl StartTracker for WeakReloader {
    fn top_level_start(&self, s: &mut Scope<'_>) -> Result<Option<Box<dyn TopLevelStart>>> {
        let Some(reloader) = self.0.upgrade().map(Reloader) else { return Ok(None) };
        let Some(call) = reloader.top_level_call(s, "runProcess")? else { return Ok(None) };
        Ok(Some(Box::new(TaskStart { reloader, call })))
    }
}

struct TaskStart {
    reloader: Reloader,
    call: TopLevelCall,
}

impl TopLevelStart for TaskStart {
    fn earlier_handle(&self) -> Option<Owned> {
        self.call.made()
    }

    fn remember(&self, handle: Owned, task: &Task) {
        self.call.note(handle, Some(task));
    }

    fn run(&self, s: &mut Scope<'_>, run: &dyn Fn(&mut Scope<'_>) -> Result<()>) -> Result<()> {
        self.reloader.as_side_effect(s, run)
    }
}
