//! What the profiler is built on.

use crate::{Function, Handle, Result, Scope};
use std::sync::Arc;

pub use crate::raw::sampling::{Call, CallKind, Recorder, Stack};

impl Scope<'_> {
    /// Starts to take samples for a recorder, in the place of any other, or with `None` stops.
    #[doc(hidden)]
    pub fn set_recorder(&mut self, recorder: Option<Arc<dyn Recorder>>) {
        self.frame.set_recorder(recorder);
    }

    /// The [identity](Call::identity) of a native function, or 0.
    #[doc(hidden)]
    pub fn native_identity(&self, function: impl Handle<Kind = Function>) -> Result<usize> {
        Ok(self.frame.native_identity(self.frame.place(function)?))
    }
}
