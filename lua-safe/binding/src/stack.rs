//! The classic view of a guard.

use crate::convert::Read;
use crate::raw::{Place, Scalar};
use crate::scope::StackGuard;
use crate::{Chunk, Error, FromLua, Result, ScopeGuard, Stack, ToLua, Type};
use std::fmt;
use std::ops::{Deref, DerefMut};

impl StackGuard<'_> {
    /// Ends the guard as dropping it does, but fails if values were left over, and lists them.
    pub fn finish(self) -> Result<()> {
        let types: Vec<String> = self.types().map(|kind| kind.to_string()).collect();
        match types.len() {
            0 => Ok(()),
            1 => Err(Error::misuse(format!("1 value was left on the stack: {}", types[0]))),
            count => Err(Error::misuse(format!(
                "{count} values were left on the stack: {}",
                types.join(", ")
            ))),
        }
    }
}

impl<'s> Deref for StackGuard<'s> {
    type Target = Stack<'s>;

    #[inline(always)]
    fn deref(&self) -> &Stack<'s> {
        self.0.stack_ref()
    }
}

impl<'s> DerefMut for StackGuard<'s> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Stack<'s> {
        self.0.stack()
    }
}

impl fmt::Debug for Stack<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.types()).finish()
    }
}

/// Each method gives its effect as `[-popped, +pushed]`. A method whose index or count is out of
/// range changes nothing. One that fails later has popped, and pushes nothing.
impl Stack<'_> {
    // This view pins nothing, so its floor is its base.
    fn base(&self) -> u32 {
        self.scope.frame.floor()
    }

    fn types(&self) -> impl Iterator<Item = Type> {
        let frame = &self.scope.frame;
        (self.base()..frame.top()).map(|index| frame.type_of(Place::Slot(index)))
    }

    #[inline]
    fn slot(&self, index: i32) -> Result<u32> {
        let count = self.len() as i64;
        let offset = if index < 0 { count + i64::from(index) } else { i64::from(index) - 1 };
        match (0..count).contains(&offset) {
            true => Ok(self.base() + offset as u32),
            false => Err(Error::misuse(format!("index {index} is outside this stack of {count}"))),
        }
    }

    #[inline]
    fn place(&self, index: i32) -> Result<Place> {
        self.slot(index).map(Place::Slot)
    }

    fn table(&self, index: i32) -> Result<Place> {
        match self.type_of(index)? {
            Type::Table => self.place(index),
            other => Err(Error::mismatch("a table", other)),
        }
    }

    /// The slot of the first of the top `count` values.
    #[inline]
    fn operands(&self, count: usize) -> Result<u32> {
        match self.len().checked_sub(count) {
            Some(rest) => Ok(self.base() + rest as u32),
            None => Err(Error::misuse(format!(
                "{count} values are needed, and this stack has {}",
                self.len()
            ))),
        }
    }

    /// Runs `work` on the top `count` values. If it fails, they are gone, and so is all it pushed.
    #[inline]
    fn consuming<R>(
        &mut self,
        count: usize,
        work: impl FnOnce(&mut crate::Scope<'_>, u32) -> Result<R>,
    ) -> Result<R> {
        let first = self.operands(count)?;
        work(&mut self.scope, first).inspect_err(|_| self.scope.frame.truncate(first))
    }

    /// Opens a nested guard with the append-only view.
    pub fn scope(&mut self) -> ScopeGuard<'_> {
        self.scope.scope()
    }

    /// Opens a nested guard with this view, which starts empty.
    pub fn stack(&mut self) -> StackGuard<'_> {
        self.scope.stack()
    }

    /// How many values this guard holds: `lua_gettop`.
    #[inline]
    pub fn len(&self) -> usize {
        (self.scope.frame.top() - self.base()) as usize
    }

    /// Whether this guard holds no value.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// `[-?, +?]` Pops, or fills with `nil`, until there are `len` values: `lua_settop`.
    pub fn set_len(&mut self, len: usize) -> Result<()> {
        let Some(missing) = len.checked_sub(self.len()) else { return self.pop(self.len() - len) };
        let frame = &mut self.scope.frame;
        frame.ensure(u32::try_from(missing).unwrap_or(u32::MAX))?;
        (0..missing).try_for_each(|_| frame.push_scalar(Scalar::Nil))
    }

    /// `[-0, +1]` Pushes any value, also a handle from an outer scope.
    #[inline]
    pub fn push(&mut self, value: impl ToLua) -> Result<()> {
        self.scope.frame.push(value)
    }

    /// `[-0, +1]` Pushes the value at `index` again: `lua_pushvalue`.
    #[inline]
    pub fn push_copy(&mut self, index: i32) -> Result<()> {
        let place = self.place(index)?;
        self.scope.frame.push_copy(place)
    }

    /// `[-0, +1]` Pushes a new table: `lua_newtable`.
    pub fn push_table(&mut self) -> Result<()> {
        self.scope.frame.push_table(0, 0)
    }

    /// `[-0, +1]` Compiles a chunk, and pushes its function: `luaL_loadbuffer`, `luaL_loadfile`.
    pub fn load<'c>(&mut self, chunk: impl Into<Chunk<'c>>) -> Result<()> {
        self.consuming(0, |s, _| chunk.into().push(&mut s.frame))
    }

    /// `[-count, +0]`
    #[inline]
    pub fn pop(&mut self, count: usize) -> Result<()> {
        let first = self.operands(count)?;
        self.scope.frame.truncate(first);
        Ok(())
    }

    /// `[-1, +0]` Pops the top value, and converts it.
    pub fn take<T: FromLua>(&mut self) -> Result<T> {
        let index = self.operands(1)?;
        let value = <T as Read>::read(&mut self.scope, index, index + 1);
        self.scope.frame.truncate(index);
        value
    }

    /// `[-0, +0]` Converts the value at `index`.
    #[inline]
    pub fn read<T: FromLua>(&mut self, index: i32) -> Result<T> {
        let index = self.slot(index)?;
        <T as Read>::read(&mut self.scope, index, index + 1)
    }

    /// `[-0, +0]` Borrows the bytes of the string at `index`.
    pub fn bytes(&self, index: i32) -> Result<&[u8]> {
        let (frame, place) = (&self.scope.frame, self.place(index)?);
        frame.bytes(place).ok_or_else(|| Error::mismatch("a string", frame.type_of(place)))
    }

    /// `[-0, +0]` The type of the value at `index`: `lua_type`.
    #[inline]
    pub fn type_of(&self, index: i32) -> Result<Type> {
        Ok(self.scope.frame.type_of(self.place(index)?))
    }

    /// `[-0, +0]` The length of the table or string at `index`, or else 0: `lua_objlen`.
    pub fn len_of(&mut self, index: i32) -> Result<usize> {
        let place = self.place(index)?;
        self.scope.frame.length(place)
    }

    /// `[-0, +0]` Whether two values are the same, with no metamethod: `lua_rawequal`.
    pub fn raw_equal(&self, left: i32, right: i32) -> Result<bool> {
        Ok(self.scope.frame.raw_equal(self.place(left)?, self.place(right)?))
    }

    /// `[-1, +1]` Moves the top value to `index`, and those from there on up: `lua_insert`.
    pub fn insert(&mut self, index: i32) -> Result<()> {
        self.slot(index).map(|slot| self.scope.frame.insert(slot))
    }

    /// `[-1, +0]` Removes the value at `index`, and closes the gap: `lua_remove`.
    pub fn remove(&mut self, index: i32) -> Result<()> {
        self.slot(index).map(|slot| self.scope.frame.remove(slot))
    }

    /// `[-1, +0]` Pops the top value into `index`: `lua_replace`.
    pub fn replace(&mut self, index: i32) -> Result<()> {
        let (slot, top) = (self.slot(index)?, self.place(-1)?);
        self.scope.frame.overwrite(slot, top);
        self.pop(1)
    }

    /// `[-0, +1]` `lua_getglobal`.
    pub fn get_global(&mut self, name: impl AsRef<[u8]>) -> Result<()> {
        self.push_field(Place::Globals, name.as_ref())
    }

    /// `[-1, +0]` `lua_setglobal`.
    pub fn set_global(&mut self, name: impl AsRef<[u8]>) -> Result<()> {
        self.pop_into_field(Place::Globals, name.as_ref())
    }

    /// `[-0, +1]` Pushes a field of the value at `index`: `lua_getfield`.
    pub fn get_field(&mut self, index: i32, name: impl AsRef<[u8]>) -> Result<()> {
        self.push_field(self.place(index)?, name.as_ref())
    }

    /// `[-1, +0]` Pops into a field of the value at `index`: `lua_setfield`.
    pub fn set_field(&mut self, index: i32, name: impl AsRef<[u8]>) -> Result<()> {
        self.pop_into_field(self.place(index)?, name.as_ref())
    }

    fn push_field(&mut self, object: Place, name: &[u8]) -> Result<()> {
        self.consuming(0, |s, _| s.push_field(object, crate::raw::Peek::Bytes(name), false))
    }

    fn pop_into_field(&mut self, object: Place, name: &[u8]) -> Result<()> {
        self.with_object(object, 1, |frame| frame.assign_field(name, false))
    }

    /// Puts a copy of `object` beneath the top `count` values, and runs `work` on them all.
    fn with_object(
        &mut self,
        object: Place,
        count: usize,
        work: impl FnOnce(&mut crate::raw::Frame<'_>) -> Result<()>,
    ) -> Result<()> {
        self.consuming(count, |s, first| {
            s.frame.push_copy(object)?;
            s.frame.insert(first);
            work(&mut s.frame)
        })
    }

    /// `[-1, +1]` Replaces a key by its value in the value at `index`: `lua_gettable`.
    pub fn get_table(&mut self, index: i32) -> Result<()> {
        self.with_object(self.place(index)?, 1, |frame| frame.index(false))
    }

    /// `[-2, +0]` Pops a key and a value into the value at `index`: `lua_settable`.
    pub fn set_table(&mut self, index: i32) -> Result<()> {
        self.with_object(self.place(index)?, 2, |frame| frame.assign(false))
    }

    /// `[-1, +1]` As [`get_table`](Self::get_table), with no metamethod: `lua_rawget`.
    pub fn raw_get(&mut self, index: i32) -> Result<()> {
        self.with_object(self.table(index)?, 1, |frame| frame.index(true))
    }

    /// `[-2, +0]` As [`set_table`](Self::set_table), with no metamethod: `lua_rawset`.
    pub fn raw_set(&mut self, index: i32) -> Result<()> {
        self.with_object(self.table(index)?, 2, |frame| frame.assign(true))
    }

    /// `[-0, +1]` Pushes the metatable of the table or string at `index`, or `nil`.
    pub fn get_metatable(&mut self, index: i32) -> Result<()> {
        let place = self.place(index)?;
        self.consuming(0, |s, _| s.frame.push_metatable(place))
    }

    /// `[-1, +0]` Pops a table or `nil` into the metatable of the table at `index`.
    pub fn set_metatable(&mut self, index: i32) -> Result<()> {
        self.with_object(self.table(index)?, 1, |frame| frame.set_metatable())
    }

    /// `[-1, +(2|0)]` Replaces a key by the next key and its value in the table at `index`, or
    /// pops it and gives `false` at the end: `lua_next`.
    pub fn next(&mut self, index: i32) -> Result<bool> {
        let (table, key) = (self.table(index)?, self.len() - 1);
        self.with_object(table, 1, |frame| frame.next())?;
        Ok(self.len() > key)
    }

    /// `[-count, +1]` Concatenates values as `..` does: `lua_concat`.
    pub fn concat(&mut self, count: usize) -> Result<()> {
        self.consuming(count, |s, _| s.frame.concat(count as u32))
    }

    /// `[-(arguments + 1), +results]` Calls the function beneath the arguments: `lua_pcall`. With
    /// `None`, keeps all its results. Gives how many it has pushed. An error is returned, not pushed.
    #[inline]
    pub fn pcall(&mut self, arguments: usize, results: Option<usize>) -> Result<usize> {
        self.consuming(arguments.saturating_add(1), |s, first| {
            s.frame.call(
                arguments as u32,
                results.map(|count| u32::try_from(count).unwrap_or(u32::MAX)),
            )?;
            Ok((s.frame.top() - first) as usize)
        })
    }
}
