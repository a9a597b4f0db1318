//! Reading the call frames of a thread.

use super::ffi;
use lua_sys::{self as sys, lua_Debug, lua_State};
use std::ffi::{c_char, c_int};
use std::marker::PhantomData;

/// No system has longer paths. Scripts choose the names of chunks, and the host's copies of them
/// are not under the memory limit.
pub(crate) const MAX_FILE: usize = 32768;
/// The same for the names of functions and variables.
const LONGEST_NAME: usize = 4096;

unsafe extern "C" {
    #[cfg_attr(all(target_family = "wasm", target_os = "unknown"), link_name = "lsafe_c_strnlen")]
    fn strnlen(text: *const c_char, limit: usize) -> usize;
}

/// The call stack of a thread that does not run during `'a`. Level 0 is the innermost.
#[derive(Clone, Copy)]
pub(crate) struct Calls<'a> {
    l: *mut lua_State,
    still: PhantomData<&'a ()>,
}

/// How long a call must have lasted, in the terms of `lsafe_long_running`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lasting {
    pub(super) shift: c_int,
    pub(super) now: u32,
    pub(super) least: u32,
}

/// What the core knows of one call.
pub(crate) struct Call<'a> {
    record: lua_Debug,
    calls: Calls<'a>,
}

impl<'a> Calls<'a> {
    /// The thread must be alive, and its state must not run or allocate, during `'a`.
    pub(super) unsafe fn new(l: *mut lua_State) -> Self {
        Calls { l, still: PhantomData }
    }

    fn record(self, level: u32) -> Option<lua_Debug> {
        let level = c_int::try_from(level).ok()?;
        // SAFETY: all zeros is a valid record, and finding a level never raises.
        unsafe {
            let mut record = std::mem::zeroed();
            (sys::lua_getstack(self.l, level, &mut record) != 0).then_some(record)
        }
    }

    pub(crate) fn exists(self, level: u32) -> bool {
        self.record(level).is_some()
    }

    pub(crate) fn at(self, level: u32) -> Option<Call<'a>> {
        let mut record = self.record(level)?;
        // SAFETY: the record is fresh, and these options neither push nor raise.
        unsafe { sys::lua_getinfo(self.l, c"Sl".as_ptr(), &mut record) };
        Some(Call { record, calls: self })
    }

    /// The innermost owner whose call has lasted that long.
    pub(crate) fn long_running(self, Lasting { shift, now, least }: Lasting) -> u32 {
        // SAFETY: it only reads frames, and the shift is 0 or 32.
        unsafe { ffi::lsafe_long_running(self.l, shift, now, least) }
    }

    /// The calls of the coroutine that this thread was running when both were suspended.
    pub(crate) fn inner(self) -> Option<Calls<'a>> {
        // SAFETY: it only reads the thread, which keeps the inner one alive.
        let l = unsafe { ffi::lsafe_inner(self.l) };
        (!l.is_null()).then_some(Calls { l, ..self })
    }

    /// The calls of the coroutine whose error the call at `level` passes on, as `coroutine.wrap`
    /// does.
    pub(crate) fn failed_inner(self, level: u32) -> Option<Calls<'a>> {
        // SAFETY: it only reads the thread, whose frame keeps the dead one alive.
        let l = unsafe { ffi::lsafe_failed_inner(self.l, c_int::try_from(level).ok()?) };
        (!l.is_null()).then_some(Calls { l, ..self })
    }
}

/// A name, cut to a maximum length: scripts can make names of any length, and reading one is not
/// charged to the budget.
/// `pointer` must be a C string that lasts for `'a`.
pub(super) unsafe fn name_at<'a>(pointer: *const c_char) -> &'a [u8] {
    // SAFETY: `strnlen` stops at the string's end.
    unsafe { std::slice::from_raw_parts(pointer.cast(), strnlen(pointer, LONGEST_NAME)) }
}

impl<'a> Call<'a> {
    fn text(pointer: *const c_char) -> &'a [u8] {
        // SAFETY: the core gives null, a literal, or a string that the frame keeps alive.
        if pointer.is_null() { &[] } else { unsafe { name_at(pointer) } }
    }

    /// The chunk's name or the start of its text, in under 60 bytes.
    pub(crate) fn short_source(&self) -> &[u8] {
        Self::text(self.record.short_src.as_ptr())
    }

    /// The chunk's name as messages show it: whole, unless it is the chunk's text.
    pub(crate) fn file(&self) -> &[u8] {
        let source = self.record.source;
        // SAFETY: "S" gives a C string, so it has a first byte.
        match unsafe { *source } as u8 {
            // SAFETY: the string goes on after that byte, and the frame keeps it alive.
            b'@' | b'=' => unsafe {
                std::slice::from_raw_parts(source.add(1).cast(), strnlen(source.add(1), MAX_FILE))
            },
            _ => self.short_source(),
        }
    }

    pub(crate) fn line(&self) -> Option<u32> {
        u32::try_from(self.record.currentline).ok().filter(|line| *line > 0)
    }

    pub(crate) fn line_defined(&self) -> u32 {
        self.record.linedefined.max(0) as u32
    }

    /// `Lua`, `C`, `main` or `tail`.
    pub(crate) fn what(&self) -> &'a [u8] {
        Self::text(self.record.what)
    }

    /// The name that the caller used, and whether it was called as a method.
    pub(crate) fn name(&mut self) -> Option<(&'a [u8], bool)> {
        // SAFETY: the record names a live frame, and this option neither pushes nor raises.
        unsafe { sys::lua_getinfo(self.calls.l, c"n".as_ptr(), &mut self.record) };
        let kind = Self::text(self.record.namewhat);
        (!kind.is_empty()).then(|| (Self::text(self.record.name), kind == b"method"))
    }
}
