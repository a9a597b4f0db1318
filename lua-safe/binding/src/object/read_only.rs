//! Objects that scripts can read, and neither change nor delete.

use crate::raw::Mark;
use crate::{Handle, Result, Scope};

impl Scope<'_> {
    /// From now on, refuses to borrow an object for writing, and refuses its `delete`. Its
    /// attachments are the class's own to guard.
    #[doc(hidden)]
    pub fn make_read_only(&mut self, object: impl Handle) -> Result<()> {
        self.scope().instance(object).map(|object| object.mark(Mark::ReadOnly, true))
    }

    /// Whether an object can only be read.
    #[doc(hidden)]
    pub fn is_read_only(&mut self, object: impl Handle) -> Result<bool> {
        self.scope().instance(object).map(|object| object.is(Mark::ReadOnly))
    }
}
