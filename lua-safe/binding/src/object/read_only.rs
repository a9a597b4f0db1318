//! Objects that scripts can read, and neither change nor delete.

use crate::borrow::Copying;
use crate::raw::Mark;
use crate::{Handle, Local, Result, Scope, ToLua};

impl<'s> Scope<'s> {
    /// Converts a value, and makes the tables and objects read-only that are made for it.
    #[doc(hidden)]
    pub fn create_read_only(&mut self, value: impl ToLua) -> Result<Local<'s>> {
        let copying = Copying::new(&self.frame);
        self.frame.start_copying();
        self.frame.push(value)?;
        let value: Local = self.pin_top();
        copying.seal(self, value.index, None).map(|()| value)
    }

    /// From now on, refuses to borrow an object for writing, and refuses its `delete`. Its
    /// attachments are the class's own to guard.
    #[doc(hidden)]
    pub fn make_read_only(&mut self, object: impl Handle) -> Result<()> {
        self.scope().instance(object).map(|object| object.mark(Mark::ReadOnly, true))
    }

    /// Whether an object or a table can only be read.
    #[doc(hidden)]
    pub fn is_read_only(&mut self, object: impl Handle) -> Result<bool> {
        if let Some(is_frozen) = self.frame.is_frozen(self.frame.place(object)?) {
            return Ok(is_frozen);
        }
        self.scope().instance(object).map(|object| object.is(Mark::ReadOnly))
    }
}
