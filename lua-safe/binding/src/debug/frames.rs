//! The calls that are going on, and their locals.

use crate::convert::Read;
use crate::raw::{Calls, Place, clipped};
use crate::{Error, Function, Handle, Local, Owned, Result, Scope, Thread, ToLua};

/// A script chooses the name, and looking at a frame is not charged to the budget.
const LONGEST_FILE: usize = 4096;

/// What kind of code a [`CallFrame`] runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CallKind {
    /// The top level of a file or a string.
    Chunk,
    /// A function written in Lua.
    Function,
    /// A function of the host or of a library.
    Native,
    /// One that has ended in a tail call. Nothing is left to know of it.
    TailCall,
}

/// One call that is going on. It stands for a depth in its thread, so its variables are to be read
/// before that thread runs on.
#[derive(Clone, Debug)]
pub struct CallFrame {
    thread: Option<Owned<Thread>>,
    /// As the core counts.
    pub(super) level: u32,
    kind: CallKind,
    file: String,
    line: Option<u32>,
    name: Option<String>,
}

/// A local variable.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variable<'s> {
    /// Its name in the source.
    pub name: String,
    /// The value that it had when it was read.
    pub value: Local<'s>,
}

impl CallFrame {
    fn at(calls: Calls<'_>, level: u32) -> Option<CallFrame> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let mut call = calls.at(level)?;
        let kind = match call.what() {
            b"main" => CallKind::Chunk,
            b"Lua" => CallKind::Function,
            b"C" => CallKind::Native,
            _ => CallKind::TailCall,
        };
        let name = call.name().map(|(name, _)| text(name));
        Some(CallFrame {
            thread: None,
            level,
            kind,
            file: clipped(call.file(), LONGEST_FILE),
            line: call.line(),
            name,
        })
    }

    /// What kind of code it runs.
    pub fn kind(&self) -> CallKind {
        self.kind
    }

    /// The path or name of its chunk, up to 4,096 bytes.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line that it is at, from 1, if it is written in Lua.
    pub fn line(&self) -> Option<u32> {
        self.line
    }

    /// The name by which its caller knows the function, if that can be told.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }
}

/// # Frames
impl<'s> Scope<'s> {
    /// A call of the running coroutine. Level 0 is the function that the line hook has stopped, or
    /// that has called this callback; level 1 is its caller. Past the outermost it is `None`.
    pub fn frame_at(&self, level: u32) -> Option<CallFrame> {
        CallFrame::at(self.frame.calls(), level.checked_add(1)?)
    }

    /// How many calls of the running coroutine are of [`CallKind::Chunk`].
    pub fn running_chunks(&mut self) -> usize {
        self.frame.running_chunks()
    }

    /// A call of another coroutine, such as one that is suspended or has failed. Level 0 is the
    /// innermost.
    pub fn thread_frame_at(
        &mut self,
        thread: impl Handle<Kind = Thread>,
        level: u32,
    ) -> Result<Option<CallFrame>> {
        let found = CallFrame::at(self.frame.calls_of(self.frame.place(thread)?), level);
        found
            .map(|frame| {
                Ok(CallFrame {
                    thread: Some(self.keep(thread).inspect(Owned::set_outside_game)?),
                    ..frame
                })
            })
            .transpose()
    }

    pub(super) fn thread_of(&self, frame: &CallFrame) -> Result<Option<Place>> {
        frame.thread.as_ref().map(|thread| self.frame.place(thread)).transpose()
    }

    /// The parameters and locals that are in scope in a frame, in the order of their declaration.
    pub fn locals(&mut self, frame: &CallFrame) -> Result<Vec<Variable<'s>>> {
        let thread = self.thread_of(frame)?;
        let mut locals = Vec::new();
        for index in 0.. {
            match self.frame.push_local(thread, frame.level, index)? {
                None => break,
                Some(name) if name.starts_with('(') => self.frame.pop(1),
                Some(name) => locals.push(Variable { name, value: self.pin_top() }),
            }
        }
        Ok(locals)
    }

    /// The core's index of the local at `position` of [`locals`](Self::locals).
    pub(super) fn local_index(&mut self, frame: &CallFrame, position: usize) -> Result<u32> {
        let (thread, mut seen) = (self.thread_of(frame)?, 0);
        for index in 0.. {
            let Some(name) = self.frame.push_local(thread, frame.level, index)? else { break };
            self.frame.pop(1);
            seen += usize::from(!name.starts_with('('));
            if seen > position {
                return Ok(index);
            }
        }
        Err(no_such_local())
    }

    /// Assigns to the variable at `position` of [`locals`](Self::locals). Fails if there is none.
    #[doc(hidden)]
    pub fn set_local(
        &mut self,
        frame: &CallFrame,
        position: usize,
        value: impl ToLua,
    ) -> Result<()> {
        let (thread, index) = (self.thread_of(frame)?, self.local_index(frame, position)?);
        self.restoring_top(|s, slot| {
            s.frame.push(value)?;
            let is_set = s.frame.set_local(thread, frame.level, index, Place::Slot(slot));
            is_set.then_some(()).ok_or_else(no_such_local)
        })
    }

    /// The function that a frame runs, if it is written in Lua.
    pub fn function_of(&mut self, frame: &CallFrame) -> Result<Option<Local<'s, Function>>> {
        let thread = self.thread_of(frame)?;
        self.restoring_top(|s, index| {
            s.frame.push_frame_function(thread, frame.level)?;
            <Option<Local<Function>>>::read(s, index, index + 1)
        })
    }
}

fn no_such_local() -> Error {
    Error::misuse("the frame has no local at that position")
}
