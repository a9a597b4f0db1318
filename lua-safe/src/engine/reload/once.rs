//! What a file's top level makes only once, however often the file is reloaded.

use super::Reloader;
use super::aside::Asides;
use crate::debug::CallKind;
use crate::engine::Task;
use crate::{Local, Owned, Result, Scope};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A call that is deeper than this is not looked at as the top level's.
const MAX_DEPTH: u32 = 32;
/// What looking at one frame costs of the budget.
const FRAME_COST: usize = 50;

/// A call by its kind, and its rank among the top level's calls of that kind.
type Call = (String, usize);

/// The calls of one file.
#[derive(Clone, Default)]
pub(super) struct Calls(Arc<Mutex<Ledger>>);

#[derive(Default)]
struct Ledger {
    made: HashMap<Call, Owned>,
    /// How many calls of each kind the present run has made.
    asked: HashMap<String, usize>,
    /// The tasks that it has started.
    started: Vec<(Call, Task)>,
    asides: Asides,
}

impl Calls {
    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn asides<R>(&self, work: impl FnOnce(&mut Asides) -> R) -> R {
        work(&mut self.ledger().asides)
    }

    pub(super) fn begin_run(&self) {
        let mut ledger = self.ledger();
        (ledger.asked, ledger.started, ledger.asides) = Default::default();
    }

    /// Forgets the tasks of a run that has failed, and gives them.
    pub(super) fn take_started(&self) -> Vec<Task> {
        let mut ledger = self.ledger();
        let started = std::mem::take(&mut ledger.started);
        started.iter().for_each(|(call, _)| drop(ledger.made.remove(call)));
        started.into_iter().map(|(_, task)| task).collect()
    }
}

/// One call that a top level is making.
pub(in crate::engine) struct TopLevelCall(Calls, Call);

impl TopLevelCall {
    /// What the same call made in an earlier run.
    pub(in crate::engine) fn made(&self) -> Option<Owned> {
        self.0.ledger().made.get(&self.1).cloned()
    }

    pub(in crate::engine) fn note(self, made: Owned, task: Option<&Task>) {
        let mut ledger = self.0.ledger();
        ledger.started.extend(task.map(|task| (self.1.clone(), task.clone())));
        ledger.made.insert(self.1, made);
    }
}

impl Reloader {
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
        let made = self.aside(s, make)?;
        call.note(s.keep(made)?, None);
        Ok(made)
    }

    /// `None` unless a known file's top level has called the running callback, by way of Lua
    /// functions alone. What a native function calls back, such as a `Start`, is not run again.
    pub(in crate::engine) fn top_level_call(
        &self,
        s: &mut Scope<'_>,
        kind: &str,
    ) -> Result<Option<TopLevelCall>> {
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
        let mut ledger = calls.ledger();
        let rank = *ledger.asked.entry(kind.to_owned()).and_modify(|rank| *rank += 1).or_default();
        drop(ledger);
        Ok(Some(TopLevelCall(calls, (kind.to_owned(), rank))))
    }

    /// Several mods may have the file. The one that is running has begun last.
    pub(super) fn running_calls(&self, label: &str) -> Option<Calls> {
        let scripts = self.scripts();
        let unfinished = scripts.iter().filter(|file| file.has_failed && file.running_as == label);
        unfinished.max_by_key(|file| file.begun).map(|file| file.calls.clone())
    }
}
