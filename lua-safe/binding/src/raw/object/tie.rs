//! The interface by which a part finds its value in its parent.

use super::walk::Walk;
use crate::raw::error::Result;
use crate::raw::view::Scope;
use std::any::{Any, TypeId};

/// How many parts can lie within each other.
pub(crate) const MAX_PART_DEPTH: usize = 128;

/// A value that is in no collection.
pub(crate) type Loose = Box<dyn Any + Send>;

/// What ties a part to its place. Memory safety depends on none of its answers.
pub(crate) trait Tie: Any + Send + Sync {
    /// The class that the parent is borrowed as, unless the parent is a collection.
    fn parent_type(&self) -> Option<TypeId>;
    fn find<'a>(&self, parent: &'a dyn Any) -> Option<&'a dyn Any>;
    fn find_mut<'a>(&self, parent: &'a mut dyn Any) -> Option<&'a mut dyn Any>;
    /// An exclusive borrow of the value in its parent is ending.
    fn saw_write(&self, value: &dyn Any);
    fn copy(&self, value: &dyn Any) -> Loose;
    /// An exclusive borrow of a copy has ended.
    fn saw_copy_written(&self, copy: Loose);
    fn walk(&self, value: &dyn Any, walk: &mut Walk);
    /// A tie that knows the same, for a snapshot.
    #[cfg(feature = "snapshot")]
    fn duplicate(&self) -> std::sync::Arc<dyn Tie>;

    /// Looks for a value that is no longer in its place, and says whether anything has changed.
    /// Here and below, `part` is the slot of the part.
    fn recover(&self, s: &mut Scope<'_>, part: u32) -> Result<bool>;
    /// Brings the other places of the value up to date. Without `is_done` the write is still to
    /// come, and nothing will be called after it.
    fn spread(&self, s: &mut Scope<'_>, part: u32, is_done: bool) -> Result<()>;
}
