//! Writing a walk as bytes, and reading such bytes into a state.

use super::walk::Graph;
use crate::raw::error::{Error, Result};
use crate::raw::ffi::{self, Operands};
use crate::raw::frame::Frame;
use crate::raw::slots;
use crate::raw::state::meter::Entry;
use crate::raw::types::{Owner, Place};
use crate::raw::view::Scope;
use lua_sys::LUA_TTABLE;
use std::collections::HashSet;
use std::ffi::{CStr, c_int};
use std::mem::MaybeUninit;
use std::ptr;

/// What cannot be written, such as "an iterator over a file", and where it is.
pub(crate) struct Problem {
    pub(crate) what: String,
    pub(crate) node: u32,
}

/// Which captures of an external callback the bytes replace.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(crate) enum Captures {
    None = ffi::NO_CAPTURES as u8,
    Objects = ffi::CAPTURED_OBJECTS as u8,
    All = ffi::ALL_CAPTURES as u8,
}

/// `start` may be null if there are none. They must stay as they are for `'a`.
unsafe fn items<'a, T>(start: *const T, count: usize) -> &'a [T] {
    // SAFETY: as the caller says.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, count) } }
}

impl Graph<'_> {
    /// Appends the bytes of a walk for a snapshot, and gives the mods that they refer to.
    pub(crate) fn write(&self, out: &mut Vec<u8>) -> Result<Result<Vec<Owner>, Problem>> {
        assert!(self.is_writable.take(), "the walk is of another mode, or has been written");
        let mut written = MaybeUninit::uninit();
        // SAFETY: it is the first time. The core fills in every field, with pointers into the walk.
        unsafe {
            if ffi::lsafe_write(self.walk.as_ptr(), written.as_mut_ptr()) == 0 {
                return Err(Error::out_of_memory());
            }
            let it: ffi::Written = written.assume_init();
            if !it.problem.is_null() {
                let what = CStr::from_ptr(it.problem).to_string_lossy().into_owned();
                return Ok(Err(Problem { what, node: it.node }));
            }
            out.try_reserve(it.head_size + it.body_size).map_err(|_| Error::out_of_memory())?;
            out.extend_from_slice(items(it.head, it.head_size));
            out.extend_from_slice(items(it.body, it.body_size));
            let ledger = &self.frame.state().meter.ledger;
            Ok(Ok(items(it.owners, it.owner_count).iter().map(|id| ledger.owner(*id)).collect()))
        }
    }
}

impl Frame<'_> {
    /// `[-0, +1, m]` A table whose array part has `count` slots.
    pub(crate) fn push_list(&mut self, count: usize) -> Result<()> {
        let count = c_int::try_from(count).map_err(|_| Error::out_of_memory())?;
        self.push_table(0, 0)?;
        self.push_copy(Place::Slot(self.top() - 1))?;
        let operands = &mut Operands::numbers(count, 0);
        // SAFETY: it takes the copy of the table, which is made larger.
        unsafe { self.protect(Entry::HostOperation, ffi::lsafe_op_resize, operands, (1, 1)) }
    }

    /// How many slots the array part of a list has.
    pub(crate) fn list_size(&self, list: Place) -> u32 {
        // SAFETY: the table is alive.
        unsafe { (*self.plain_table(list)).array_size as u32 }
    }

    /// `[-1, +3, e]` Replaces the scripts' state by that of `bytes`, which may be anything. Takes the
    /// list of the external values, one for each of `captures`. Gives three lists: the roots, the
    /// fields, attachments and order of each external value, and the described tables.
    ///
    /// After an error the globals may be empty.
    pub(crate) fn read_graph(
        &mut self,
        bytes: &[u8],
        mods: &[Owner],
        captures: &[Captures],
    ) -> Result<()> {
        assert!(self.is_outermost(), "a script is running");
        let mut seen = HashSet::from([Owner::GAME]);
        assert!(mods.iter().all(|it| self.check_owner(*it).is_ok() && seen.insert(*it)));
        let externals = Place::Slot(self.operands(1));
        assert!(self.list_size(externals) as usize >= captures.len());
        let list = self.plain_table(externals);
        // SAFETY: these slots are within the table.
        let is_object = |at| unsafe { slots::load((*list).array.add(at)) }.tag >= LUA_TTABLE;
        assert!((0..captures.len()).all(is_object), "an external value is no object");
        let owners: Vec<_> = mods.iter().map(|owner| owner.index()).collect();
        let reading = ffi::Reading {
            bytes: bytes.as_ptr(),
            size: bytes.len(),
            owners: owners.as_ptr(),
            owner_count: owners.len(),
            captures: captures.as_ptr().cast(),
            external_count: captures.len(),
        };
        let pointer = ptr::from_ref(&reading).cast();
        let operands = &mut Operands { pointer, ..Operands::numbers(0, 0) };
        // SAFETY: all that the core asks for has been checked, and it checks the bytes.
        unsafe { self.protect(Entry::HostOperation, ffi::lsafe_op_read, operands, (1, 20)) }
    }

    /// Sets how many objects have been given a number, and gives the former count.
    pub(crate) fn exchange_serial(&mut self, serial: u64) -> u64 {
        // SAFETY: two objects with one number only share a hash.
        unsafe { ffi::lsafe_exchange_serial(self.l, serial) }
    }
}

impl Scope<'_> {
    /// No finalizer starts during `work`.
    pub(crate) fn without_finalizers<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        struct Held(*mut lua_sys::lua_State);
        impl Drop for Held {
            fn drop(&mut self) {
                // SAFETY: the frame outlives this.
                unsafe { ffi::lsafe_hold_finalizers(self.0, 0) }
            }
        }
        assert!(self.frame.is_outermost(), "a script is running");
        // SAFETY: no script is running, and so no finalizer.
        unsafe { ffi::lsafe_hold_finalizers(self.frame.l, 1) };
        let _held = Held(self.frame.l);
        work(self)
    }
}
