//! Rust closures as Lua functions.
//!
//! The function holds a pointer to the boxed closure in its first upvalue, and is watched: when
//! the collector frees it, which is when Lua can no longer call it, the box is queued for dropping.

use super::callee::{Callee, Offer};
use super::error::{Error, Result};
use super::ffi::{self, Operands};
use super::finish::run;
use super::frame::Frame;
use super::layout::{Closure, Header, Slot};
use super::state::State;
use super::state::meter::Entry;
use super::types::{Exit, Place};
use super::view::Scope;
use lua_sys::{self as sys, lua_State};
use std::any::Any;
use std::cell::Cell;
use std::ffi::c_int;

/// A C closure has 255 upvalues, and the first is ours.
const MAX_CAPTURES: u32 = 254;

/// `lsafe_Callback`, and what it takes to free it.
#[repr(C)]
pub(super) struct Head {
    call: unsafe extern "C" fn(*mut lua_State, *mut Head) -> c_int,
    shortcut: Option<unsafe extern "C" fn(*mut lua_State, *mut Head, *mut Slot, c_int) -> c_int>,
    quiet_round: Cell<std::ffi::c_uint>,
    unbox: unsafe fn(*mut Head) -> Box<dyn Any>,
    size: usize,
    /// Its function, and the snapshots that have that.
    pub(super) holders: Cell<usize>,
    /// Whether it goes on with a future, which no snapshot can copy.
    #[cfg_attr(not(feature = "snapshot"), allow(dead_code))]
    pub(super) is_future: Cell<bool>,
}

#[repr(C)]
struct Boxed<F> {
    head: Head,
    name: Option<Box<str>>,
    body: F,
}

unsafe fn unbox<F: 'static>(head: *mut Head) -> Box<dyn Any> {
    // SAFETY: the caller gives up the pointer that `Box::into_raw` gave for this `F`.
    unsafe { Box::from_raw(head.cast::<Boxed<F>>()) }
}

/// The name of a callback whose box is alive during `'a`.
#[cfg(feature = "tools")]
pub(super) unsafe fn name_of<'a>(head: *const Head) -> Option<&'a str> {
    // SAFETY: the name lies at the same place whatever the body is.
    unsafe { (*head.cast::<Boxed<()>>()).name.as_deref() }
}

impl Head {
    /// `function` must be a callback.
    pub(super) unsafe fn of(function: *mut Header) -> *mut Head {
        // SAFETY: as the caller says.
        unsafe { (*function.cast::<Closure>()).first_upvalue.payload.pointer.cast() }
    }

    /// The caller must be one of its holders, and is none afterwards.
    pub(super) unsafe fn let_go(head: *mut Head, state: &State) {
        // SAFETY: the box is alive until its last holder has let go.
        unsafe {
            (*head).holders.update(|count| count - 1);
            if (*head).holders.get() == 0 {
                state.drop_later(((*head).unbox)(head));
            }
        }
    }
}

/// A watched function is being freed. Gives its reserved size.
pub(super) unsafe fn release(state: &State, function: *mut Header) -> usize {
    // SAFETY: only `push_boxed` watches functions, and a function is freed once.
    unsafe {
        let head = Head::of(function);
        let size = (*head).size;
        Head::let_go(head, state);
        size
    }
}

unsafe extern "C" fn call<F: Callee>(l: *mut lua_State, head: *mut Head) -> c_int {
    // SAFETY: the running function keeps its box alive, and Lua gives its frame to this call.
    unsafe {
        let boxed = &*head.cast::<Boxed<F>>();
        run(
            l,
            &boxed.name,
            #[inline(always)]
            |s| boxed.body.call(s),
        )
    }
}

unsafe extern "C" fn shortcut<F: Callee>(
    l: *mut lua_State,
    head: *mut Head,
    function: *mut Slot,
    count: c_int,
) -> c_int {
    // SAFETY: the function keeps its box alive, and the interpreter makes this offer.
    unsafe {
        let boxed = &*head.cast::<Boxed<F>>();
        boxed.body.shortcut(Offer::new(l, function, count, &boxed.name)).0
    }
}

impl Frame<'_> {
    /// `[-captures, +1, m]`
    pub(crate) fn push_callback<F>(
        &mut self,
        name: Option<&str>,
        captures: u32,
        body: F,
    ) -> Result<()>
    where
        F: Fn(&mut Scope<'_>) -> Result<Exit> + Send + 'static,
    {
        self.push_callee(name, captures, body)
    }

    /// `[-captures, +1, m]`
    pub(crate) fn push_callee(
        &mut self,
        name: Option<&str>,
        captures: u32,
        body: impl Callee + Send + 'static,
    ) -> Result<()> {
        // SAFETY: it is `Send`.
        unsafe { self.push_boxed(name, captures, body) }
    }

    /// `[-captures, +1, m]` Fails in a state that can move to another thread.
    pub(crate) fn push_bound_callee(
        &mut self,
        name: Option<&str>,
        captures: u32,
        body: impl Callee + 'static,
    ) -> Result<()> {
        self.state().affinity.check()?;
        // SAFETY: the state stays on this thread.
        unsafe { self.push_boxed(name, captures, body) }
    }

    /// `body` must be usable on every thread that the state can move to.
    unsafe fn push_boxed<F: Callee + 'static>(
        &mut self,
        name: Option<&str>,
        captures: u32,
        body: F,
    ) -> Result<()> {
        let size = size_of::<Boxed<F>>() + name.map_or(0, str::len);
        let shortcut = body.has_shortcut().then_some(shortcut::<F> as _);
        let (holders, is_future) = (Cell::new(1), Cell::new(false));
        let quiet_round = Cell::new(0);
        let head = Head {
            call: call::<F>,
            shortcut,
            quiet_round,
            unbox: unbox::<F>,
            size,
            holders,
            is_future,
        };
        let boxed = Box::new(Boxed { head, name: name.map(Box::from), body });
        // SAFETY: the head describes this box.
        unsafe { self.push_head(Box::into_raw(boxed).cast(), captures) }
    }

    /// Hands the box over to a new function, or drops it.
    unsafe fn push_head(&mut self, head: *mut Head, captures: u32) -> Result<()> {
        /// Drops the box if no function is created, because of an error or a panic.
        struct Unclaimed(*mut Head);
        impl Drop for Unclaimed {
            fn drop(&mut self) {
                // SAFETY: no function that Lua can call has the box.
                drop(unsafe { ((*self.0).unbox)(self.0) });
            }
        }
        let unclaimed = Unclaimed(head);
        if captures > MAX_CAPTURES {
            let message =
                format!("a function captures at most {MAX_CAPTURES} values, got {captures}");
            return Err(Error::misuse(message));
        }
        self.run_deferred();
        let first = self.operands(captures);
        self.push_pointer(head.cast())?;
        self.insert(first);
        // SAFETY: the box is alive.
        let size = unsafe { (*head).size };
        self.reserve(size)?;
        let mut operands = Operands::numbers(captures as c_int + 1, 0);
        self.enter(Entry::HostOperation);
        // SAFETY: the first upvalue is what the trampoline expects, and the call is protected.
        // The function is watched before any other code can see it.
        let status = unsafe {
            let status =
                ffi::lsafe_protect(self.l, ffi::lsafe_op_callback, &mut operands, operands.first);
            if status == 0 {
                (*self.value(Place::Slot(first)).payload.object).marked |= ffi::WATCHED;
                std::mem::forget(unclaimed);
            } else {
                self.release(size);
            }
            status
        };
        self.leave(status)
    }

    /// The value on top is a callback that goes on with a future.
    #[cfg(feature = "async")]
    pub(crate) fn mark_as_future(&mut self) {
        let top = self.value(Place::Slot(self.operands(1)));
        let function = top.object::<Header>(sys::LUA_TFUNCTION).expect("operand is no function");
        // SAFETY: the function is alive, and only callbacks are watched.
        unsafe {
            assert!((*function).marked & ffi::WATCHED != 0, "operand is no callback");
            (*Head::of(function)).is_future.set(true);
        }
    }

    #[cfg(feature = "snapshot")]
    pub(crate) fn is_future(&self, place: Place) -> bool {
        let function = self.value(place).object::<Header>(sys::LUA_TFUNCTION);
        // SAFETY: the function is alive, and only callbacks are watched.
        function.is_some_and(|it| unsafe {
            (*it).marked & ffi::WATCHED != 0 && (*Head::of(it)).is_future.get()
        })
    }

    /// `[-0, +1, m]` Pushes a value that the running callback captured, counted from 0, or `nil`.
    pub(crate) fn push_capture(&mut self, index: usize) -> Result<()> {
        if self.is_outermost() {
            return Err(Error::misuse("only a callback has captured values"));
        }
        self.ensure(1)?;
        let upvalue = index.min(MAX_CAPTURES as usize) as c_int + 2;
        // SAFETY: there is room, a C function is running, and a missing upvalue reads as `nil`.
        unsafe { sys::lua_pushvalue(self.l, sys::lua_upvalueindex(upvalue)) };
        Ok(())
    }
}
