//! The Lua value that is being deserialized, and where it is.

use super::shapes::Shapes;
use crate::{Local, Scope};

pub(super) struct Reader<'a, 's> {
    pub(super) s: &'a mut Scope<'s>,
    pub(super) value: Local<'s>,
    pub(super) shapes: &'a mut Shapes,
    /// Stands for the name that the value is under: see [`Doubt`].
    pub(super) key: usize,
    pub(super) role: Role,
}

/// What a value is to the table that holds it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Plain,
    /// A key of the table in this slot. A number can then be read as text.
    KeyOf(u32),
    /// A string that was written for a variant whose data is null.
    NullVariant,
}
