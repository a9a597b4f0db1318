//! The owners of a state, and how one is set up.

use crate::chunk::ScriptFiles;
use crate::raw::{BoundVm, DEFAULT_NATIVE_STACK, Level, MovableVm, check_not_aborting};
use crate::{Budget, Builder, Result, Scope, ScopeGuard, StackGuard};

/// A Lua state. It is `Send`, so all that it holds is `Send` too.
///
/// Dropping it runs the scripts' finalizers under the budget, then drops every callback and object.
#[derive(Debug)]
pub struct Lua(pub(crate) MovableVm);

/// A Lua state that stays on its thread, and so also takes [`NotSend`](crate::NotSend) callbacks.
#[derive(Debug)]
pub struct LocalLua(pub(crate) BoundVm);

macro_rules! owner {
    ($Owner:ident, $build:ident) => {
        impl $Owner {
            /// A state with the sandbox's libraries and no limits. For others, see [`Builder`].
            pub fn new() -> Result<Self> {
                Builder::new().$build()
            }

            /// Opens a guard with the append-only view.
            #[inline]
            pub fn scope(&mut self) -> ScopeGuard<'_> {
                ScopeGuard(self.0.open())
            }

            /// Opens a guard with the classic view.
            #[inline]
            pub fn stack(&mut self) -> StackGuard<'_> {
                StackGuard(self.0.open())
            }

            /// Closes the state as dropping it does, but tells of a limit that the finalizers
            /// hit, or else of the first finalizer error that has not been taken.
            pub fn close(mut self) -> Result<()> {
                close(&mut self.scope())
            }
        }
    };
}
owner!(Lua, build);
owner!(LocalLua, build_local);

impl Lua {
    /// Starts to describe a state.
    pub fn builder() -> Builder {
        Builder::new()
    }
}

fn close(s: &mut Scope<'_>) -> Result<()> {
    s.frame.finalize_all();
    check_not_aborting(&mut s.frame)?;
    let errors = s.take_finalizer_errors();
    let first =
        errors.iter().find(|error| error.kind() == crate::ErrorKind::Memory).or(errors.first());
    first.cloned().map_or(Ok(()), Err)
}

impl Default for Builder {
    fn default() -> Self {
        Self::new()
    }
}

impl Builder {
    /// The sandbox, with no limit on memory or time.
    pub fn new() -> Builder {
        Builder {
            level: Level::Sandbox,
            memory_limit: None,
            budget: None,
            native_stack: DEFAULT_NATIVE_STACK,
            hash_seed: 0,
            start_recording: None,
        }
    }

    /// Gives scripts files, processes and the environment, as far as the host itself has them.
    #[must_use]
    pub fn trusted(mut self) -> Builder {
        self.level = Level::Trusted;
        self
    }

    /// See [`Scope::set_memory_limit`].
    #[must_use]
    pub fn memory_limit(mut self, bytes: impl Into<Option<usize>>) -> Builder {
        self.memory_limit = bytes.into();
        self
    }

    /// See [`Scope::set_budget`].
    #[must_use]
    pub fn budget(mut self, budget: impl Into<Option<Budget>>) -> Builder {
        self.budget = budget.into();
        self
    }

    /// See [`Scope::set_native_stack_limit`].
    #[must_use]
    pub fn native_stack_limit(mut self, bytes: usize) -> Builder {
        self.native_stack = bytes;
        self
    }

    /// Sets the seed of the hashes, and with it the order of `pairs`. The default is 0, so that
    /// the order is the same on every run. A server whose tables take keys from strangers should
    /// pick a secret one.
    #[must_use]
    pub fn hash_seed(mut self, seed: u64) -> Builder {
        self.hash_seed = seed;
        self
    }

    /// Makes the state note all that is registered, for [`Scope::api`].
    #[must_use]
    #[inline]
    pub fn record_api(mut self) -> Builder {
        self.start_recording = Some(|s| s.start_recording());
        self
    }

    /// Makes the state.
    pub fn build(&self) -> Result<Lua> {
        let mut lua = Lua(MovableVm::new::<ScriptFiles>(self.level, self.hash_seed)?);
        self.set_up(&mut lua.scope())?;
        Ok(lua)
    }

    /// Makes a state that stays on this thread.
    pub fn build_local(&self) -> Result<LocalLua> {
        let mut lua = LocalLua(BoundVm::new::<ScriptFiles>(self.level, self.hash_seed)?);
        self.set_up(&mut lua.scope())?;
        Ok(lua)
    }

    fn set_up(&self, s: &mut Scope<'_>) -> Result<()> {
        let keeps_print = matches!(self.level, Level::Everything(_));
        crate::print::install(s, self.level != Level::Sandbox, keeps_print)?;
        if self.level == Level::Trusted {
            crate::modules::install_package_path(s)?;
        }
        #[cfg(feature = "snapshot")]
        if self.level != Level::Sandbox {
            s.note_more_than_sandbox()?;
        }
        if let Some(start_recording) = self.start_recording {
            start_recording(s);
        }
        s.set_native_stack_limit(self.native_stack);
        s.set_memory_limit(self.memory_limit);
        s.set_budget(self.budget);
        Ok(())
    }
}
