//! What a function written in Lua holds, and where it is from.

use crate::raw::{Location, MAX_FILE, Place, clipped};
use crate::{Error, Function, Handle, Local, Result, Scope, ToLua};

/// A local of an enclosing function that a closure uses.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Upvalue<'s> {
    /// Its name in the source.
    pub name: String,
    /// The value that it had when it was read.
    pub value: Local<'s>,
    /// The same for all closures that share the variable, and for no other while it lives.
    pub id: usize,
}

/// # Upvalues
impl<'s> Scope<'s> {
    /// Where a function begins. The line is 0 for a chunk's top level. `None` for a function of the
    /// host or of a library.
    pub fn defined_at(&self, function: impl Handle<Kind = Function>) -> Result<Option<Location>> {
        let source = self.frame.function_source(self.frame.place(function)?);
        Ok(source.map(|(source, line)| match source {
            [b'@' | b'=', name @ ..] => Location { file: clipped(name, MAX_FILE), line },
            _ => Location { file: "[string]".to_owned(), line },
        }))
    }

    /// Whether [`defined_at`](Self::defined_at) is plainly `location`. This allocates nothing.
    #[doc(hidden)]
    pub fn is_defined_at(
        &self,
        function: impl Handle<Kind = Function>,
        location: &Location,
    ) -> bool {
        let source = self.frame.place(function).ok().and_then(|it| self.frame.function_source(it));
        source.is_some_and(|(source, line)| {
            let file = match source {
                [b'@' | b'=', name @ ..] => name,
                _ => b"[string]",
            };
            line == location.line && file.len() <= MAX_FILE && file == location.file.as_bytes()
        })
    }

    /// If a function is written in a top level, its upvalues are locals of that. This then has a bit
    /// for each of the first 32 that was taken from the global `storage`.
    #[doc(hidden)]
    pub fn fetched_upvalues(&self, function: impl Handle<Kind = Function>) -> Result<Option<u32>> {
        Ok(self.frame.fetched_upvalues(self.frame.place(function)?))
    }

    /// The names of the parameters of a function written in Lua, from `self` on if it is a method.
    /// Any other function has none to show.
    pub fn parameter_names(&self, function: impl Handle<Kind = Function>) -> Result<Vec<String>> {
        let function = self.frame.place(function)?;
        Ok((0..).map_while(|index| self.frame.parameter(function, index)).collect())
    }

    /// The upvalues of a function written in Lua. Any other function has none to show.
    pub fn upvalues(&mut self, function: impl Handle<Kind = Function>) -> Result<Vec<Upvalue<'s>>> {
        let function = self.frame.place(function)?;
        let mut upvalues = Vec::new();
        while let Some((id, name)) = self.frame.push_upvalue(function, upvalues.len() as u32)? {
            upvalues.push(Upvalue { name, value: self.pin_top(), id });
        }
        Ok(upvalues)
    }

    /// Assigns to the variable at `index` of [`upvalues`](Self::upvalues). Fails if there is none.
    pub fn set_upvalue(
        &mut self,
        function: impl Handle<Kind = Function>,
        index: usize,
        value: impl ToLua,
    ) -> Result<()> {
        let function = self.frame.place(function)?;
        self.restoring_top(|s, slot| {
            s.frame.push(value)?;
            let is_set = s.frame.set_upvalue(function, narrow(index), Place::Slot(slot));
            is_set.then_some(()).ok_or_else(no_such_upvalue)
        })
    }

    /// Makes the upvalue at `index` of `function` the very variable that is at `other_index` of
    /// `other`. Fails unless both exist.
    pub fn join_upvalue(
        &mut self,
        function: impl Handle<Kind = Function>,
        index: usize,
        other: impl Handle<Kind = Function>,
        other_index: usize,
    ) -> Result<()> {
        let own = (self.frame.place(function)?, narrow(index));
        let shared = (self.frame.place(other)?, narrow(other_index));
        self.frame.join_upvalue(own, shared).then_some(()).ok_or_else(no_such_upvalue)
    }

    /// The functions with which the engine records what a file's top level does, and reloads it.
    /// They reach into every script's variables, so no script may get them.
    #[cfg(feature = "snapshot")]
    #[doc(hidden)]
    pub fn recording_library(&mut self) -> Result<Local<'s, crate::Table>> {
        self.frame.push_recording_library()?;
        Ok(self.pin_top())
    }

    /// `false` if the running code is no part of a top level that is recorded.
    #[cfg(feature = "snapshot")]
    #[doc(hidden)]
    #[inline]
    pub fn may_be_recorded(&self) -> bool {
        self.frame.may_be_recorded()
    }
}

fn narrow(index: usize) -> u32 {
    u32::try_from(index).unwrap_or(u32::MAX)
}

fn no_such_upvalue() -> Error {
    Error::misuse("the function has no upvalue at that index, or is not written in Lua")
}
