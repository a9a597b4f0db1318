//! The Lua value that is being deserialized, and where it is.

use super::shapes::Shapes;
use crate::{Local, Scope};

pub(super) struct Reader<'a, 's> {
    pub(super) s: &'a mut Scope<'s>,
    pub(super) value: Local<'s>,
    pub(super) shapes: &'a mut Shapes,
    /// Stands for the name that the value is under: see [`Doubt`].
    pub(super) key: usize,
}
