//! What files' top levels do to the world, so that a reload can merge it. `docs/reloading.md` has
//! the model.

mod align;
mod merge;
mod page;
mod replay;

pub(crate) use merge::{Merger, Verdict};
pub(crate) use page::{Action, Change, Entry, Held, Page, Subject, is_living};
pub(crate) use replay::{Replay, View};

use bevy_platform::collections::HashMap;

#[derive(Default)]
pub(crate) struct JournalState {
    /// What each group that is running for the first time has found of each subject.
    pub(crate) found: HashMap<(Subject, u32), Held>,
    /// It is empty outside of a reload.
    pub(crate) replay: Replay,
}
