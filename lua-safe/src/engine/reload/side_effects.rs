//! The writes that one-time side effects have made during one run of a file. `recording` collects them.

use super::key::Key;
use crate::debug::NamedGlobal;
use crate::{Owned, Table, Value};

/// What the recordings of one run share.
#[derive(Default)]
pub(super) struct SideEffects {
    pub(super) globals: Option<Vec<NamedGlobal>>,
    pub(super) entries: usize,
    pub(super) effects: Vec<Effect>,
}

pub(super) struct Effect {
    pub(super) place: Place,
    pub(super) before: Value,
    pub(super) after: Value,
}

pub(super) enum Place {
    Field(Owned<Table>, Key),
    Local(String),
}
