//! Limits on the depth and size of a conversion. A table is a graph: it can hold itself, and a
//! small one can share its parts so often that the tree would fill any memory.

use crate::raw::{ALLOWANCE_PER_BYTE_IN_USE, BASE_ALLOWANCE, Descent, Frame};
use crate::{Error, ErrorKind, Handle, Local, Result, Scope, Table};

/// How deep tables may be nested in a conversion.
pub const MAX_DEPTH: usize = 128;

/// Newtypes and options add no table, but a type can be recursive through them alone.
const MAX_WRAPPERS: usize = 3 * MAX_DEPTH;

/// What a table counts for, beside its items.
const TABLE_SIZE: usize = 64;

/// A level of the conversion, which ends when this is dropped.
pub(super) struct Level<'a>(&'a Descent);

impl Drop for Level<'_> {
    fn drop(&mut self) {
        self.0.open.borrow_mut().pop();
    }
}

/// A newtype or an option that the conversion is inside, until this is dropped.
pub(super) struct Wrapper<'a>(&'a Descent);

impl Drop for Wrapper<'_> {
    fn drop(&mut self) {
        self.0.wrappers.set(self.0.wrappers.get() - 1);
    }
}

fn refusal(message: String) -> Error {
    Error::new(ErrorKind::Conversion, message)
}

impl<'s> Frame<'s> {
    /// How many bytes a conversion may make in all.
    pub(super) fn whole_allowance(&self) -> usize {
        self.memory_used().saturating_mul(ALLOWANCE_PER_BYTE_IN_USE).saturating_add(BASE_ALLOWANCE)
    }

    /// How many more it may make. One that has not begun has them all.
    #[cfg(feature = "serde")]
    pub(super) fn allowance(&self) -> usize {
        let descent = &self.state().descent;
        if descent.open.borrow().is_empty() {
            self.whole_allowance()
        } else {
            descent.allowance.get()
        }
    }

    /// Goes down into the table at `address`, or with 0 into a new table or a list of values.
    pub(super) fn open_level(&mut self, address: usize) -> Result<Level<'s>> {
        let descent = &self.state().descent;
        let entry = (address, self.identity().addr());
        let mut open = descent.open.borrow_mut();
        if open.is_empty() {
            descent.allowance.set(self.whole_allowance());
        } else if address != 0 && open.contains(&entry) {
            return Err(refusal("the table contains itself".to_owned()));
        } else if open.len() >= MAX_DEPTH {
            return Err(refusal(format!("tables are nested more than {MAX_DEPTH} deep")));
        } else if !self.has_native_stack() {
            return Err(refusal("tables are nested too deep for the native stack".to_owned()));
        }
        open.push(entry);
        Ok(Level(descent))
    }

    /// Goes down into what a newtype or an option holds.
    pub(super) fn open_wrapper(&mut self) -> Result<Wrapper<'s>> {
        let descent = &self.state().descent;
        if descent.wrappers.get() >= MAX_WRAPPERS {
            return Err(refusal(format!(
                "newtypes and options are nested more than {MAX_WRAPPERS} deep"
            )));
        } else if !self.has_native_stack() {
            return Err(refusal("values are nested too deep for the native stack".to_owned()));
        }
        descent.wrappers.set(descent.wrappers.get() + 1);
        Ok(Wrapper(descent))
    }
}

impl<'s> Scope<'s> {
    /// Runs `read` on a value that has to be a table, as one level of a conversion. This is what
    /// keeps a recursive [`FromLua`](crate::FromLua) within the [limits](crate::convert#limits).
    /// Fails if the value is no table, contains itself, or is too deep or too large.
    pub fn descend<R>(
        &mut self,
        value: impl Handle,
        read: impl FnOnce(&mut Self, Local<'s, Table>) -> Result<R>,
    ) -> Result<R> {
        let table: Local<Table> = self.read(value)?;
        let _budget = self.frame.share_budget();
        let _level = self.frame.open_level(self.address(table)?)?;
        self.frame.count_copy(TABLE_SIZE.max(size_of::<R>()))?;
        read(self, table)
    }
}
