//! Making and closing a state.

use super::ffi::{self, Operands};
use super::{Frame, Guard, hooks, layout};
use crate::limits::Entry;
use crate::state::State;
use crate::{Error, Result};
use lua_sys::lua_State;
use std::ffi::c_int;
use std::ptr::{self, NonNull};

/// The libraries that scripts get.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Level {
    Sandbox,
    Trusted,
    Everything(Vouched),
}

/// Shows that someone has answered, in `unsafe`, for what the scripts do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Vouched(pub(super) ());

/// Whether a state is bound to its thread, and so may hold what is not `Send`.
#[derive(Debug)]
pub(crate) struct Binding(bool);

impl Binding {
    pub(crate) fn check(&self) -> Result<()> {
        match self.0 {
            true => Ok(()),
            false => Err(Error::misuse(
                "a value that is not `Send` needs a `LocalLua`, and this is a `Lua`",
            )),
        }
    }
}

/// Owns a state: the core, and the host's side of it.
#[derive(Debug)]
pub(crate) struct Vm {
    main: *mut lua_State,
    state: NonNull<State>,
}

/// A state that holds only what is `Send`.
#[derive(Debug)]
pub(crate) struct MovableVm(Vm);

// SAFETY: the core has no tie to a thread, its binding makes it refuse what is not `Send`, and
// every use of it takes `&mut`.
unsafe impl Send for MovableVm {}

/// A state that stays on its thread.
#[derive(Debug)]
pub(crate) struct BoundVm(Vm);

impl MovableVm {
    pub(crate) fn new(level: Level, hash_seed: u64) -> Result<Self> {
        Vm::new(level, hash_seed, Binding(false)).map(Self)
    }

    #[inline(always)]
    pub(crate) fn open(&mut self) -> Guard<'_> {
        self.0.open()
    }
}

impl BoundVm {
    pub(crate) fn new(level: Level, hash_seed: u64) -> Result<Self> {
        Vm::new(level, hash_seed, Binding(true)).map(Self)
    }

    #[inline(always)]
    pub(crate) fn open(&mut self) -> Guard<'_> {
        self.0.open()
    }
}

impl Vm {
    fn new(level: Level, hash_seed: u64, binding: Binding) -> Result<Vm> {
        layout::assert_matches_core();
        let state = NonNull::from(Box::leak(Box::new(State::new(binding))));
        // SAFETY: the hooks are static, and `state` is freed after the core.
        let main = unsafe { ffi::lsafe_newstate(&hooks::HOST, state.as_ptr().cast(), hash_seed) };
        let mut vm = Vm { main, state };
        if main.is_null() {
            return Err(Error::out_of_memory());
        }
        let level: c_int = match level {
            Level::Sandbox => 0,
            Level::Trusted => 1,
            Level::Everything(_) => 2,
        };
        let operands = &mut Operands::numbers(level, 0);
        // SAFETY: it takes no value, and the last level has been vouched for.
        unsafe {
            vm.open().view().frame.protect(Entry::Chore, ffi::lsafe_op_openlibs, operands, (0, 20))
        }?;
        Ok(vm)
    }

    #[inline(always)]
    fn open(&mut self) -> Guard<'_> {
        // SAFETY: `&mut self` shows that no other frame exists, so the main thread is at rest.
        Guard::new(unsafe { Frame::outermost(self.main, self.state.as_ref()) })
    }
}

impl Frame<'_> {
    /// Runs the finalizers that closing would, under the budget. Afterwards none will run.
    pub(crate) fn finalize_all(&mut self) {
        assert!(self.is_outermost() && self.floor() == self.top(), "the state is in use");
        self.enter(Entry::Script);
        // SAFETY: no script is running, and it never raises.
        unsafe { ffi::lsafe_finalize_all(self.l) }
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        if !self.main.is_null() {
            self.open().view().frame.finalize_all();
            // SAFETY: no frame is left, and no script runs any more.
            unsafe { lua_sys::lua_close(self.main) };
        }
        // SAFETY: it came from a box, and the core that pointed to it is gone.
        let state = unsafe { Box::from_raw(self.state.as_ptr()) };
        state.settle();
    }
}

/// Writes out what C's `stdio` has buffered, so that Rust's output comes after it.
pub(crate) fn flush_c_streams() {
    // SAFETY: null stands for all output streams.
    unsafe { ffi::fflush(ptr::null_mut()) };
}
