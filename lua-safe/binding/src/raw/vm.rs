//! Making and closing a state.

use super::error::{Error, Result};
use super::ffi::{self, Operands};
use super::frame::Frame;
use super::hooks;
use super::hooks::FileLoader;
use super::layout::mirrored;
use super::state::budget::Budget;
use super::state::meter::Entry;
use super::state::{State, ThreadAffinity};
use super::view::Guard;
use lua_sys::lua_State;
use std::ffi::c_int;
use std::ptr::NonNull;
use std::sync::Once;

/// The libraries that scripts get.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Level {
    Sandbox,
    Trusted,
    Everything(UnsafeOptIn),
}

/// Proof that the host has called the `unsafe` function `Builder::everything`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct UnsafeOptIn(pub(super) ());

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
    pub(crate) fn new<L: FileLoader>(level: Level, hash_seed: u64) -> Result<Self> {
        Vm::new::<L>(level, hash_seed, ThreadAffinity(false)).map(Self)
    }

    #[inline(always)]
    pub(crate) fn open(&mut self) -> Guard<'_> {
        self.0.open()
    }

    #[cfg(feature = "snapshot")]
    pub(crate) fn vm(&mut self) -> &mut Vm {
        &mut self.0
    }
}

impl BoundVm {
    pub(crate) fn new<L: FileLoader>(level: Level, hash_seed: u64) -> Result<Self> {
        Vm::new::<L>(level, hash_seed, ThreadAffinity(true)).map(Self)
    }

    #[inline(always)]
    pub(crate) fn open(&mut self) -> Guard<'_> {
        self.0.open()
    }

    #[cfg(feature = "snapshot")]
    pub(crate) fn vm(&mut self) -> &mut Vm {
        &mut self.0
    }
}

impl Vm {
    fn new<L: FileLoader>(level: Level, hash_seed: u64, affinity: ThreadAffinity) -> Result<Vm> {
        assert_matches_core();
        let state = NonNull::from(Box::leak(Box::new(State::new(affinity))));
        // SAFETY: the hooks are static, and `state` is freed after the core.
        let main =
            unsafe { ffi::lsafe_newstate(hooks::host::<L>(), state.as_ptr().cast(), hash_seed) };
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
            vm.open().view().frame.protect(
                Entry::HostOperation,
                ffi::lsafe_op_openlibs,
                operands,
                (0, 20),
            )
        }?;
        Ok(vm)
    }

    #[inline(always)]
    pub(super) fn open(&mut self) -> Guard<'_> {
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
        unsafe { ffi::lsafe_finalize_all(self.l) };
        self.end_script();
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        if !self.main.is_null() {
            self.open().view().frame.finalize_all();
            #[cfg(feature = "snapshot")]
            self.open().view().frame.release_all_images();
            // SAFETY: no frame is left, and no script runs any more.
            unsafe { lua_sys::lua_close(self.main) };
        }
        // SAFETY: it came from a box, and the core that pointed to it is gone.
        let state = unsafe { Box::from_raw(self.state.as_ptr()) };
        state.drop_pending();
    }
}

/// Panics unless the C compiler laid the structs out as these mirrors say.
fn assert_matches_core() {
    static CHECKED: Once = Once::new();
    CHECKED.call_once(|| {
        let mut count = 0;
        // SAFETY: the function returns a static array, and stores its length.
        let core = unsafe { std::slice::from_raw_parts(ffi::lsafe_layout(&mut count), count) };
        assert_eq!(
            core,
            mirrored(size_of::<ffi::Host>()),
            "lua-safe and its C core disagree on the layout of a struct"
        );
    });
}

/// Describes a state: its libraries and its limits.
///
/// | Level | Scripts get |
/// |---|---|
/// | sandbox, the default | base without `dofile` and `loadfile`; `coroutine`, `string`, `table`, `math`; `os.time`, `clock`, `date` and `difftime`; `debug.traceback`; `require` from the [host's sources](crate::Scope::add_module_source) |
/// | [`trusted`](Self::trusted) | also `io`, the rest of `os`, `dofile`, `loadfile`, and `require` from `package.path` |
/// | [`everything`](Self::everything) | also `debug`, bytecode, native modules and `os.setlocale` |
///
/// ```
/// use lua_safe::{Budget, ErrorKind, Lua};
///
/// let mut lua = Lua::builder().memory_limit(16 << 20).budget(Budget::Work(1_000_000)).build()?;
/// let error = lua.scope().run("while true do end").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::TimeLimit);
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Builder {
    pub(crate) level: Level,
    pub(crate) memory_limit: Option<usize>,
    pub(crate) budget: Option<Budget>,
    pub(crate) native_stack: usize,
    pub(crate) hash_seed: u64,
    pub(crate) start_recording: Option<fn(&mut crate::raw::Scope<'_>)>,
}
