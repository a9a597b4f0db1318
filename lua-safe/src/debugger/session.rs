//! What the client's thread and the game's thread share, and how one hands a request to the other.

use super::breakpoints::Breakpoints;
use super::sources::Sources;
use super::steps::Step;
use super::wire::{Client, Request, lock};
use crate::debug::observe::{Attention, Errors};
use crate::{Budget, Result};
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The arguments of a `launch` request.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Launch {
    /// The script.
    pub program: Option<PathBuf>,
    /// Its arguments.
    pub args: Vec<String>,
    /// The folder to run it in.
    pub cwd: Option<PathBuf>,
}

/// The process that a client has started in order to launch a script.
pub trait Launcher: Send + Sync + 'static {
    /// Gets ready to run this, or says why it cannot.
    fn prepare(&self, launch: &Launch) -> Result<()>;

    /// Passes on all that scripts have written so far.
    fn flush(&self);

    /// The client is done, so the process has to end.
    fn end(&self) -> !;
}

/// One client's wishes. They end with it.
pub(super) struct Session {
    pub(super) client: Arc<Client>,
    pub(super) launcher: Option<Arc<dyn Launcher>>,
    pub(super) breakpoints: Breakpoints,
    pub(super) sources: Sources,
    pub(super) errors: Errors,
    pub(super) step: Option<Step>,
    /// Whether `launch` or `attach` has come, and whether `configurationDone` has.
    pub(super) has_target: bool,
    pub(super) is_configured: bool,
    pub(super) launch: Option<Launch>,
    /// Whether the script was launched with `noDebug`.
    pub(super) is_off: bool,
    pub(super) is_stopped: bool,
    pub(super) has_terminated: bool,
    /// The last number that a frame or a variable has been given.
    pub(super) last_id: u32,
}

impl Session {
    pub(super) fn new(client: Arc<Client>, launcher: Option<Arc<dyn Launcher>>) -> Session {
        Session {
            client,
            launcher,
            breakpoints: Breakpoints::default(),
            sources: Sources::default(),
            errors: Errors::None,
            step: None,
            has_target: false,
            is_configured: false,
            launch: None,
            is_off: false,
            is_stopped: false,
            has_terminated: false,
            last_id: 0,
        }
    }

    pub(super) fn is_ready(&self) -> bool {
        self.has_target && (self.is_configured || self.is_off)
    }

    pub(super) fn terminate(&mut self) {
        if !std::mem::replace(&mut self.has_terminated, true) {
            self.client.event("terminated", serde_json::json!({}));
        }
    }
}

pub(super) struct State {
    pub(super) session: Option<Session>,
    /// Whether the breakpoints in the code may differ from those that are wanted.
    pub(super) is_stale: bool,
    pub(super) is_closed: bool,
    pub(super) budget: Budget,
    /// A request that waits for the game's thread, and whether that is at work on one.
    pub(super) job: Option<Request>,
    pub(super) is_busy: bool,
}

impl State {
    /// The session, unless it has launched its script without debugging.
    pub(super) fn debugging(&mut self) -> Option<&mut Session> {
        self.session.as_mut().filter(|session| !session.is_off)
    }

    /// The session, unless this client has left meanwhile.
    pub(super) fn session_of(&mut self, client: &Arc<Client>) -> Option<&mut Session> {
        self.session.as_mut().filter(|session| Arc::ptr_eq(&session.client, client))
    }
}

/// Its lock is never held while Lua runs, since compiling a chunk takes it.
pub(super) struct Shared {
    state: Mutex<State>,
    changed: Condvar,
    pub(super) attention: Attention,
}

impl Shared {
    pub(super) fn new(attention: Attention) -> Shared {
        let state = State {
            session: None,
            is_stale: false,
            is_closed: false,
            budget: Budget::Time(Duration::from_secs(1)),
            job: None,
            is_busy: false,
        };
        Shared { state: Mutex::new(state), changed: Condvar::new(), attention }
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Changes the state, and wakes whoever waits for that.
    pub(super) fn change<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        let result = change(&mut self.lock());
        self.changed.notify_all();
        result
    }

    /// Waits until `is_done` holds, or `time` has passed.
    pub(super) fn wait_for(
        &self,
        time: Duration,
        mut is_done: impl FnMut(&mut State) -> bool,
    ) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_timeout_while(self.lock(), time, |state| !is_done(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    /// Has the game's thread patch its code anew, as soon as it runs any.
    pub(super) fn mark_stale(&self, state: &mut State) {
        state.is_stale = true;
        self.attention.request();
    }

    /// Has the game's thread answer a request, and waits for that. Gives it back if the game is
    /// running and has come to no script within `patience`.
    pub(super) fn hand_over(&self, request: Request, patience: Duration) -> Option<Request> {
        self.change(|state| state.job = Some(request));
        self.attention.request();
        let untaken =
            self.wait_for(patience, |state| state.job.is_none() || state.is_closed).job.take();
        drop(self.wait_for(Duration::MAX, |state| !state.is_busy));
        untaken
    }
}
