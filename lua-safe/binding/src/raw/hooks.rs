//! What the core calls in the host. None of these can unwind: a panic in them ends the process.

use super::boundary::keep_overrun;
use super::ffi::{self, Host};
use super::finish::run;
use super::frame::{Frame, state_of};
use super::inspect::Calls;
use super::layout::Header;
use super::limits::ask_meter;
use super::limits::memory::refund_guests;
use super::object::lifecycle::free;
use super::object::pointers::settle;
use super::state::meter::Verdict;
use super::types::{Exit, Place, Status};
use super::view::Scope;
use super::{callback, slots};
use lua_sys::{self as sys, lua_State};
use std::ffi::{CStr, c_char, c_int, c_uint};

/// Compiles a file for `loadfile`, `dofile` and `require`.
pub(crate) trait FileLoader {
    /// `[-0, +1, -]` Does the work of `luaL_loadfile`, and gives its status. With no path it reads
    /// standard input. Pushes nothing if memory runs out.
    fn load(s: &mut Scope<'_>, path: Option<&[u8]>) -> c_int;
}

pub(super) fn host<L: FileLoader>() -> &'static Host {
    &const {
        Host {
            poll,
            on_error,
            on_finalizer_error,
            on_free,
            pause_clock,
            resume_clock,
            load_file: load_file::<L>,
            on_switch,
            end_abort,
            read_budget,
        }
    }
}

unsafe extern "C" fn poll(l: *mut lua_State, can_preempt: c_int) -> c_int {
    // SAFETY: the core gives a live thread, and waits. Only the shared fields are written.
    unsafe {
        match ask_meter(l, can_preempt != 0, || Calls::new(l).exists(0)) {
            Verdict::GoOn => ffi::GO_ON,
            Verdict::Preempt => ffi::PREEMPT,
            Verdict::Stop => {
                (*slots::shared(l)).aborting = true;
                ffi::STOP
            }
        }
    }
}

unsafe extern "C" fn on_switch(l: *mut lua_State, owner: c_uint) -> u64 {
    // SAFETY: the core gives a live thread, and waits. Only the shared fields are written.
    unsafe {
        let shared = slots::shared(l);
        let meter = &state_of(l).meter;
        let (fuel, stamp) = meter.switch(meter.ledger.owner(owner), (*shared).fuel);
        (*shared).fuel = fuel;
        stamp
    }
}

unsafe extern "C" fn read_budget(l: *mut lua_State, owner: c_uint, used: *mut f64) -> c_int {
    // SAFETY: the core gives a live thread, and waits.
    let (meter, fuel) = unsafe { (&state_of(l).meter, (*slots::shared(l)).fuel) };
    let owner = meter.ledger.owner(owner);
    if !meter.is_unlimited(owner) {
        return ffi::NOT_READ;
    }
    // SAFETY: the core gives a place for it.
    unsafe { used.write(meter.share_used(fuel)) };
    if meter.counts_work() { ffi::READ_FOR_NOW } else { ffi::READ_FOR_A_WHILE }
}

unsafe extern "C" fn end_abort(l: *mut lua_State, catcher: c_int) -> c_int {
    // SAFETY: the core gives a live thread, and waits.
    let state = unsafe { state_of(l) };
    keep_overrun(state, catcher.try_into().ok().map(|id| state.meter.ledger.owner(id))).into()
}

unsafe extern "C" fn on_error(l: *mut lua_State, _status: c_int) {
    // SAFETY: the core gives a live thread whose frames are whole, and waits.
    unsafe { state_of(l).failures.note(Calls::new(l), (*slots::shared(l)).aborting) }
}

unsafe extern "C" fn on_finalizer_error(l: *mut lua_State, status: c_int) {
    // SAFETY: the core gives a live thread, and waits. The frame is only read.
    let frame = unsafe { Frame::new(l, std::ptr::null()) };
    let value = Place::Slot(frame.top().wrapping_sub(1));
    frame.state().failures.note_finalizer(&frame, value, Status::from_code(status));
}

unsafe extern "C" fn on_free(l: *mut lua_State, object: *mut Header) -> usize {
    // SAFETY: the `State` outlives the core, and the object is one that this crate watched.
    unsafe {
        let state = state_of(l);
        match c_int::from((*object).tag) {
            sys::LUA_TSTRING => state.string_freed(object.addr()),
            sys::LUA_TUSERDATA => {
                let reserved = free(state, object);
                settle(l);
                refund_guests(l, object, reserved)
            }
            _ => callback::release(state, object),
        }
    }
}

unsafe extern "C" fn pause_clock(l: *mut lua_State) -> u32 {
    // SAFETY: the core gives a live thread whose frames are whole, and waits.
    unsafe { state_of(l).meter.pause() }
}

unsafe extern "C" fn resume_clock(l: *mut lua_State, excused: c_int) {
    // SAFETY: the core gives a live thread whose frames are whole, and waits.
    unsafe {
        let _step = state_of(l).meter.clock.resume(excused != 0);
        #[cfg(feature = "tools")]
        _step.into_iter().for_each(|step| super::sampling::after_collector(l, step));
    }
}

unsafe extern "C" fn load_file<L: FileLoader>(l: *mut lua_State, path: *const c_char) -> c_int {
    // SAFETY: a C function of the running thread gives null or a C string, and room for a result.
    unsafe {
        let path = (!path.is_null()).then(|| CStr::from_ptr(path).to_bytes());
        let top = slots::top(l);
        let mut status = sys::LUA_ERRMEM;
        let answer = run(l, &None, |s| {
            status = L::load(s, path);
            Ok(Exit::Return(1))
        });
        if answer < 0 || slots::top(l) != top + 1 {
            slots::truncate(l, top);
            ffi::lsafe_push_memory_message(l);
            return sys::LUA_ERRMEM;
        }
        status
    }
}
