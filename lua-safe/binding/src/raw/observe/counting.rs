//! Counting how often lines run, with no event for each.

use super::code::Code;
use crate::raw::ffi;
use crate::raw::frame::Frame;
use lua_sys::lua_State;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{c_int, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// An instruction whose count says how often its line has run at least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CountedLine {
    /// Its index in the function.
    pub instruction: usize,
    /// Its line.
    pub line: u32,
}

/// How often the counted instructions of a function have run. Functions with the same
/// [counted lines](Code::counted_lines) can share these.
#[derive(Debug)]
pub struct Counters {
    lines: Vec<CountedLine>,
    counts: Box<[AtomicU64]>,
}

impl Counters {
    /// Counters that start at 0.
    pub fn new(lines: Vec<CountedLine>) -> Counters {
        let size = lines.iter().map(|it| it.instruction + 1).max().unwrap_or(0);
        Counters { lines, counts: (0..size).map(|_| AtomicU64::new(0)).collect() }
    }

    /// The line of each counted instruction, and its count.
    pub fn counts(&self) -> impl Iterator<Item = (u32, u64)> {
        self.lines.iter().map(|it| (it.line, self.counts[it.instruction].load(Ordering::Relaxed)))
    }
}

impl Code<'_> {
    /// The instructions to count, in order. A line has run as often as the commonest of its own.
    pub fn counted_lines(self) -> Vec<CountedLine> {
        let (_, notes) = self.instructions();
        let mut lines = vec![0; notes.len()];
        // SAFETY: it has lines, and there is a number for each instruction.
        unsafe { ffi::lsafe_find_counted(self.proto, lines.as_mut_ptr()) };
        let mut sure: Vec<c_int> = lines.iter().copied().filter(|line| *line > 0).collect();
        sure.sort_unstable();
        // An instruction with no notes is never reached, as the return after a `return` is.
        let counts = |&(at, line): &(usize, c_int)| {
            line > 0 || (line < 0 && notes[at] != 0 && sure.binary_search(&-line).is_err())
        };
        let counted = lines.into_iter().enumerate().filter(counts);
        counted
            .map(|(instruction, line)| CountedLine { instruction, line: line.unsigned_abs() })
            .collect()
    }
}

/// All counters that a state's code has been given. A snapshot may bring that code back, so they stay.
#[derive(Default)]
pub(super) struct Counting(RefCell<HashMap<usize, Arc<Counters>>>);

unsafe extern "C" fn count(counters: *const c_void, instruction: c_int) {
    // SAFETY: the state's `Counting` keeps them alive.
    let counters = unsafe { &*counters.cast::<Counters>() };
    if let Some(count) = counters.counts.get(instruction as usize) {
        count.store(count.load(Ordering::Relaxed) + 1, Ordering::Relaxed);
    }
}

impl Counting {
    /// Gives the instructions to patch. `self` and `code` must be of the live state of `l`.
    pub(super) unsafe fn attach(
        &self,
        l: *mut lua_State,
        code: Code<'_>,
        counters: Option<Arc<Counters>>,
    ) -> Vec<usize> {
        let Some(counters) = counters else { return Vec::new() };
        let pointer = Arc::as_ptr(&counters);
        self.0.borrow_mut().insert(pointer.addr(), counters);
        // SAFETY: the counters now live as long as the state.
        unsafe {
            ffi::lsafe_count_lines(l, count);
            ffi::lsafe_set_counters(code.proto, pointer.cast());
        }
        code.counted_lines().iter().map(|it| it.instruction).collect()
    }
}

impl Frame<'_> {
    pub(crate) fn prepare_counting(&mut self) {
        // SAFETY: it only stores the function.
        unsafe { ffi::lsafe_count_lines(self.l, count) }
    }
}
