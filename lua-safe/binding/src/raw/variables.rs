//! The line hook, and the variables of functions written in Lua: see `vendor/src/lsafe/inspect.h`.

use super::error::Result;
use super::ffi;
use super::frame::Frame;
use super::types::Place;
use lua_sys::lua_State;
use std::ffi::{CStr, c_int, c_void};
use std::ptr;

pub(super) fn clamped(number: u32) -> c_int {
    number.min(c_int::MAX as u32 - 1) as c_int
}

impl Frame<'_> {
    /// Has every thread call the registry's `lua-safe.line-hook` before each line, or stop that.
    pub(crate) fn hook_lines(&mut self, on: bool) {
        // SAFETY: it only sets fields of threads.
        unsafe { ffi::lsafe_hook_lines(self.l, on.into()) }
    }

    pub(super) fn thread_or_running(&self, thread: Option<Place>) -> *mut lua_State {
        thread.map_or(self.l, |thread| self.thread(thread))
    }

    /// `[-0, +1, m]` Pushes the function at `level` if it is written in Lua, or else `nil`.
    pub(crate) fn push_frame_function(&mut self, thread: Option<Place>, level: u32) -> Result<()> {
        self.ensure(1)?;
        // SAFETY: there is room, the thread is anchored, and the level is checked.
        unsafe {
            ffi::lsafe_push_frame_function(self.l, self.thread_or_running(thread), clamped(level))
        };
        Ok(())
    }

    /// `[-0, +(0|1), m]` Pushes an active local, and gives its name.
    pub(crate) fn push_local(
        &mut self,
        thread: Option<Place>,
        level: u32,
        index: u32,
    ) -> Result<Option<String>> {
        self.ensure(1)?;
        let thread = self.thread_or_running(thread);
        // SAFETY: there is room, the thread is anchored, and the level and the index are checked.
        // The frame keeps the name alive.
        unsafe {
            let name = ffi::lsafe_push_local(self.l, thread, clamped(level), clamped(index));
            Ok((!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned()))
        }
    }

    /// Says whether the frame has that local.
    pub(crate) fn set_local(
        &mut self,
        thread: Option<Place>,
        level: u32,
        index: u32,
        value: Place,
    ) -> bool {
        let (thread, value) = (self.thread_or_running(thread), self.value(value));
        // SAFETY: the level and the index are checked, and a script's variable can hold any value.
        unsafe { ffi::lsafe_set_local(thread, clamped(level), clamped(index), &value) != 0 }
    }

    pub(crate) fn fetched_upvalues(&self, function: Place) -> Option<u32> {
        let mut fetched = 0;
        // SAFETY: it takes any value, and only reads.
        let is_outer = unsafe { ffi::lsafe_is_outer(&self.value(function), &mut fetched) };
        (is_outer != 0).then_some(fetched)
    }

    /// The chunk's name and the first line of a function written in Lua.
    pub(crate) fn function_source(&self, function: Place) -> Option<(&[u8], u32)> {
        let mut line = 0;
        // SAFETY: it takes any value. The function keeps the name alive while `self` is borrowed.
        unsafe {
            let source = ffi::lsafe_function_source(&self.value(function), &mut line);
            (!source.is_null()).then(|| (CStr::from_ptr(source).to_bytes(), line.max(0) as u32))
        }
    }

    /// The name of a parameter of a function written in Lua.
    pub(crate) fn parameter(&self, function: Place, index: u32) -> Option<String> {
        // SAFETY: it takes any value and index. The function keeps the name alive.
        unsafe {
            let name = ffi::lsafe_parameter(&self.value(function), clamped(index));
            (!name.is_null()).then(|| String::from_utf8_lossy(super::inspect::name_at(name)).into())
        }
    }

    /// An upvalue is alive for as long as its function holds it.
    pub(super) fn upvalue(&self, function: Place, index: u32) -> Option<(*mut c_void, &CStr)> {
        let mut name = ptr::null();
        // SAFETY: it takes any value and index, and sets the name of what it finds.
        unsafe {
            let upvalue = ffi::lsafe_upvalue(&self.value(function), clamped(index), &mut name);
            (!upvalue.is_null()).then(|| (upvalue, CStr::from_ptr(name)))
        }
    }

    /// `[-0, +(0|1), m]` Pushes the value of an upvalue, and gives its address and name.
    pub(crate) fn push_upvalue(
        &mut self,
        function: Place,
        index: u32,
    ) -> Result<Option<(usize, String)>> {
        self.ensure(1)?;
        Ok(self.upvalue(function, index).map(|(upvalue, name)| {
            // SAFETY: there is room, and the upvalue is alive.
            unsafe { ffi::lsafe_push_upvalue(self.l, upvalue) };
            (upvalue.addr(), name.to_string_lossy().into_owned())
        }))
    }

    /// Says whether the function has that upvalue.
    pub(crate) fn set_upvalue(&mut self, function: Place, index: u32, value: Place) -> bool {
        let Some((upvalue, _)) = self.upvalue(function, index) else { return false };
        // SAFETY: the upvalue is a script's variable, which can hold any value.
        unsafe { ffi::lsafe_set_upvalue(self.l, upvalue, &self.value(value)) };
        true
    }

    /// Makes the first upvalue the second, and says whether both exist.
    pub(crate) fn join_upvalue(&mut self, own: (Place, u32), shared: (Place, u32)) -> bool {
        let found = self.upvalue(own.0, own.1).and(self.upvalue(shared.0, shared.1));
        let Some((upvalue, _)) = found else { return false };
        // SAFETY: both upvalues exist.
        unsafe { ffi::lsafe_join_upvalue(self.l, &self.value(own.0), clamped(own.1), upvalue) };
        true
    }

    /// Whether the running thread, or one that has resumed it, has the mark of a recorded one.
    #[cfg(feature = "snapshot")]
    #[inline]
    pub(crate) fn may_be_recorded(&self) -> bool {
        let mut thread = self.l.cast::<super::layout::Thread>();
        // SAFETY: the running thread is alive, and so is each that waits for it to yield.
        unsafe {
            while (*thread).hook_mask & super::layout::MASK_RECORDING == 0 {
                if (*thread).resumer == 0 || (*thread).outer.is_null() || (*thread).outer == thread
                {
                    return false;
                }
                thread = (*thread).outer;
            }
        }
        true
    }

    /// `[-0, +1, m]` Pushes the table of functions that the engine reloads with.
    #[cfg(feature = "snapshot")]
    pub(crate) fn push_recording_library(&mut self) -> Result<()> {
        let (library, entry) =
            (ffi::lsafe_op_recording_library, super::state::meter::Entry::HostOperation);
        // SAFETY: it takes no operands, and its functions are safe with any arguments.
        unsafe { self.protect(entry, library, &mut ffi::Operands::numbers(0, 0), (0, 3)) }
    }
}
