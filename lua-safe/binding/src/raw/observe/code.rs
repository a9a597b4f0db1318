//! The code of functions, and its breakpoints.

use crate::raw::ffi;
use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// The lines of one function at which an observer wants an event.
#[derive(Clone, Debug, PartialEq)]
pub enum Lines {
    /// None: the function runs at full speed.
    None,
    /// These, in any order. Those that are not of this function are ignored.
    Only(Vec<u32>),
    /// Every line.
    All,
}

/// The compiled code of one function that has lines, without the functions that are written in it.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub(super) proto: *mut ffi::Proto,
    alive: PhantomData<&'a ()>,
}

impl<'a> Code<'a> {
    /// `proto` must be fit to run, and stay alive during `'a`. Gives `None` if it has no lines.
    pub(super) unsafe fn new(proto: *mut ffi::Proto) -> Option<Self> {
        Some(Code { proto, alive: PhantomData }).filter(|code| code.facts().size > 0)
    }

    fn facts(self) -> ffi::Code {
        let mut facts = MaybeUninit::uninit();
        // SAFETY: the code is alive, and the core fills in every field.
        unsafe {
            ffi::lsafe_describe_code(self.proto, facts.as_mut_ptr());
            facts.assume_init()
        }
    }

    /// A number that no other code has while this is alive.
    pub fn id(self) -> usize {
        self.proto.addr()
    }

    /// The name of its chunk: a path after `@`, a label after `=`, or else the start of its text.
    pub fn chunk_name(self) -> &'a [u8] {
        let facts = self.facts();
        // SAFETY: the code keeps its name alive.
        unsafe { std::slice::from_raw_parts(facts.name.cast(), facts.name_size) }
    }

    /// The line on which the function begins, or 0 for a chunk's top level.
    pub fn first_line(self) -> u32 {
        self.facts().first_line.max(0) as u32
    }

    /// The line of each instruction, and the core's notes on it.
    pub(super) fn instructions(self) -> (&'a [u32], Vec<u8>) {
        let facts = self.facts();
        let mut notes = vec![0; facts.size as usize];
        // SAFETY: it has lines, and so a line and a byte of notes for each instruction.
        unsafe {
            ffi::lsafe_find_lines(self.proto, notes.as_mut_ptr());
            (std::slice::from_raw_parts(facts.lines.cast(), notes.len()), notes)
        }
    }

    /// The lines at which it can have an event, in order.
    pub fn lines(self) -> Vec<u32> {
        let (lines, notes) = self.instructions();
        let starts = lines.iter().zip(notes).filter(|(_, note)| note & ffi::STARTS_LINE != 0);
        let mut lines: Vec<u32> = starts.map(|(line, _)| *line).collect();
        lines.sort_unstable();
        lines.dedup();
        lines
    }

    /// This code, and all that is written in it. The whole chunk must have been loaded.
    pub(super) unsafe fn with_inner(self) -> Vec<Code<'a>> {
        let (mut all, mut done) = (vec![self], 0);
        while let Some(&outer) = all.get(done) {
            // SAFETY: the index is in range, and code keeps its inner code alive.
            let inner = |index| unsafe { Code::new(ffi::lsafe_inner_code(outer.proto, index)) };
            all.extend((0..outer.facts().inner_count).filter_map(inner));
            done += 1;
        }
        all
    }

    /// Replaces its breakpoints by those that anyone wants, and patches the `watched` instructions too.
    pub(super) fn set_breakpoints(self, wishes: impl Iterator<Item = Lines>, watched: &[usize]) {
        let (mut wants_all, mut wanted) = (false, Vec::new());
        for wish in wishes {
            match wish {
                Lines::None => {}
                Lines::Only(lines) => wanted.extend(lines),
                Lines::All => wants_all = true,
            }
        }
        if !wants_all
            && wanted.is_empty()
            && watched.is_empty()
            && self.facts().has_breakpoints == 0
        {
            return;
        }
        wanted.sort_unstable();
        let (lines, mut notes) = self.instructions();
        for (line, note) in lines.iter().zip(&mut notes) {
            if !wants_all && wanted.binary_search(line).is_err() {
                *note &= !ffi::STARTS_LINE;
            }
        }
        watched.iter().for_each(|at| notes[*at] |= ffi::IS_WATCHED);
        // SAFETY: these are the code's own notes. The interpreter holds no code of an operation
        // across a call of the host.
        unsafe { ffi::lsafe_set_breakpoints(self.proto, notes.as_mut_ptr()) }
    }
}

impl fmt::Debug for Code<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Code").field("first_line", &self.first_line()).finish_non_exhaustive()
    }
}
