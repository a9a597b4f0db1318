//! The public `unsafe` functions: access to the C API, and to the unsafe libraries of stock Lua.

use super::boundary::check_not_aborting;
use super::error::Result;
use super::ffi::{self, Operands};
use super::local::Local;
use super::owned::Function;
use super::state::meter::Entry;
use super::view::{Scope, Stack};
use super::vm::{Builder, Level, UnsafeOptIn};
use lua_sys::{lua_CFunction, lua_State};
use std::ptr;

impl Builder {
    /// Gives scripts all of stock Lua 5.1: the trusted libraries, and also `debug`, bytecode,
    /// native modules and `os.setlocale`.
    ///
    /// # Safety
    ///
    /// Each of these lets a script corrupt memory, so you vouch for every script and module that
    /// the state runs. Bytecode must come from Lua's compiler, `debug` must not change what
    /// belongs to a native function (its slots, its userdata's metatables, the registry), and a
    /// native module must be sound, and `Send` if the state moves to another thread.
    #[must_use]
    pub unsafe fn everything(mut self) -> Builder {
        self.level = Level::Everything(UnsafeOptIn(()));
        self
    }
}

impl<'s> Scope<'s> {
    /// Makes a Lua function of a raw C function.
    ///
    /// # Safety
    ///
    /// The function must follow the rules of the C API for every argument that a script can give
    /// it, and those of [`lua_sys`] for raising an error from Rust.
    pub unsafe fn raw_function(&mut self, function: lua_CFunction) -> Result<Local<'s, Function>> {
        let mut operands = Operands::numbers(0, 0);
        operands.pointer = ptr::from_ref(&function).cast();
        // SAFETY: it takes no value, and the caller vouches for the function.
        unsafe {
            self.frame.protect(Entry::HostOperation, ffi::lsafe_op_closure, &mut operands, (0, 1))
        }?;
        Ok(self.pin_top())
    }

    /// The running thread, for reading with the C API. To do more, use [`Stack::with_raw`].
    pub fn raw_state(&self) -> *mut lua_State {
        self.frame.l
    }
}

impl Stack<'_> {
    /// The running thread, for reading with the C API. To do more, use [`Stack::with_raw`].
    pub fn raw_state(&self) -> *mut lua_State {
        self.scope.raw_state()
    }

    /// Runs `body` with the raw `lua_State`, under the state's limits, and with room for
    /// `LUA_MINSTACK` more values. What it pushes stays on this stack. Negative indices mean the
    /// same on both sides; positive ones do not, as the C API also counts what lies beneath.
    ///
    /// ```
    /// # use lua_safe::{Lua, sys};
    /// let mut lua = Lua::new()?;
    /// let mut stack = lua.stack();
    /// stack.push(20)?;
    /// // SAFETY: neither call can raise, and there is room.
    /// unsafe { stack.with_raw(|l| sys::lua_pushnumber(l, sys::lua_tonumber(l, -1) + 1.0)) }?;
    /// assert_eq!(stack.take::<i32>()?, 21);
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    ///
    /// # Safety
    ///
    /// `body` must follow the rules of the C API. It must not pop or change a value beneath this
    /// stack, or close the state. It must not raise either: whatever can, which includes whatever
    /// allocates, has to run under `lua_pcall` or `lua_cpcall`.
    pub unsafe fn with_raw<R>(&mut self, body: impl FnOnce(*mut lua_State) -> R) -> Result<R> {
        let frame = &mut self.scope.frame;
        frame.ensure(lua_sys::LUA_MINSTACK as u32)?;
        frame.begin_script(false);
        let result = body(frame.l);
        frame.end_script();
        check_not_aborting(frame).map(|()| result)
    }
}
