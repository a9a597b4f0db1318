//! Userdata whose bytes stand for something outside the state, such as an open file.
//!
//! A restore must neither bring back such bytes when their file has been closed, nor lose a file
//! that is open.

use crate::raw::ffi::{self, Native, Span};
use crate::raw::frame::Frame;
use crate::raw::state::meter::Entry;
use std::ptr;

/// Why an image is restored, which decides what becomes of them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// The image has them only as garbage, and those of the present end.
    Rewind,
    /// Those that the image and the present both have stay as they are.
    Undo,
    /// As `Rewind`, but those of the present are left for the way back.
    Visit,
    /// The way back: those of the image are as they were.
    Return,
}

fn is_among(native: &Native, all: &[Native]) -> bool {
    let identity = |it: &Native| (it.metatable, it.size, it.stamp);
    let found = all.binary_search_by_key(&native.object, |it| it.object);
    found.is_ok_and(|at| identity(&all[at]) == identity(native))
}

impl Frame<'_> {
    /// In the order of their addresses.
    pub(super) fn natives(&mut self) -> Vec<Native> {
        // SAFETY: the core writes no more than there is room for, and both counts are the same.
        let mut all = unsafe {
            let count = ffi::lsafe_native_userdata(self.l, ptr::null_mut(), 0);
            let mut all = Vec::with_capacity(count);
            if count > 0 {
                ffi::lsafe_native_userdata(self.l, all.as_mut_ptr(), count);
                all.set_len(count);
            }
            all
        };
        all.sort_unstable_by_key(|native: &Native| native.object);
        all
    }

    /// Finalizes those that are about to be lost, and adds those that stay to `kept`. Gives those of
    /// `saved` that have to be emptied. The image of `saved` must be restored next.
    pub(super) unsafe fn leave_natives<'a>(
        &mut self,
        saved: &'a [Native],
        purpose: Purpose,
        kept: &mut Vec<Span>,
    ) -> Vec<&'a Native> {
        let present = if purpose == Purpose::Visit { Vec::new() } else { self.natives() };
        let stays = |native, others| purpose == Purpose::Undo && is_among(native, others);
        for native in &present {
            if stays(native, saved) {
                kept.push(Span { start: native.object.wrapping_add(1).cast(), size: native.size });
            } else {
                self.enter(Entry::HostOperation);
                // SAFETY: it is alive, since no collector runs, and the restore follows.
                unsafe { ffi::lsafe_finalize_native(self.l, native.object) }
            }
        }
        saved.iter().filter(|it| purpose != Purpose::Return && !stays(it, &present)).collect()
    }
}
