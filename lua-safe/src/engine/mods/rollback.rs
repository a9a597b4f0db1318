//! How the list of mods takes part in snapshots in memory. Limits and the API stay the host's.

use super::handle::{Choices, Mod, Record};
use super::state::{ModList, Shared};
use crate::engine::util::lock;
use crate::snapshot::Rollback;
use crate::{Owned, Result, Scope, Table};
use std::sync::Arc;

#[derive(Clone)]
pub(super) struct Saved {
    all: Vec<(Mod, Record)>,
    started: Vec<Mod>,
    ending: Vec<(String, Owned<Table>)>,
}

impl ModList {
    pub(in crate::engine) fn new(s: &mut Scope<'_>) -> Result<ModList> {
        let shared = Arc::default();
        s.add_to_snapshots(&shared).map(|()| ModList(shared))
    }
}

impl Rollback for Shared {
    type Saved = Saved;

    fn save(&self) -> Result<Saved> {
        let state = lock(&self.0);
        Ok(Saved {
            all: state.all.iter().map(|it| (it.clone(), it.record().clone())).collect(),
            started: state.started.clone(),
            ending: state.ending.clone(),
        })
    }

    fn restore(&self, saved: Saved) {
        let mut state = lock(&self.0);
        for it in state.all.drain(..) {
            let mut record = it.record();
            record.run = None;
            record.reason = Some("it is from after the snapshot that was restored".into());
        }
        for (it, record) in saved.all {
            let choices = Choices { is_disabled: record.choices.is_disabled, ..it.choices() };
            *it.record() = Record { choices, ..record };
            state.all.push(it);
        }
        (state.started, state.ending) = (saved.started, saved.ending);
    }
}
