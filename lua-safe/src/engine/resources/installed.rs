//! Which lists of sources each environment has been given.

use super::{Resources, lock};
use crate::engine::reload::weak_table;
use crate::{Local, Owned, Result, Scope, Table};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

/// What one environment has. Its `GetFile` and its searchers hold this.
#[derive(Default)]
pub(super) struct Installed(Mutex<Lists>);

#[derive(Default)]
pub(super) struct Lists {
    /// The oldest first.
    pub(super) all: Vec<Resources>,
    /// Where in `package.loaders` their searchers begin.
    pub(super) first_searcher: Option<usize>,
}

/// A state's environments. It keeps none alive.
#[derive(Default)]
struct Environments {
    /// The number of each, under it as a weak key.
    numbers: Option<Owned<Table>>,
    last_number: u64,
    by_number: HashMap<u64, Weak<Installed>>,
}

impl Installed {
    pub(super) fn lists(&self) -> MutexGuard<'_, Lists> {
        lock(&self.0)
    }

    pub(super) fn find(
        s: &mut Scope<'_>,
        environment: Local<'_, Table>,
    ) -> Result<Option<Arc<Self>>> {
        let known = s.singleton::<Mutex<Environments>>();
        let Some(numbers) = lock(&known).numbers.clone() else { return Ok(None) };
        let number: Option<u64> = s.raw_get(&numbers, environment)?;
        Ok(number.and_then(|number| lock(&known).by_number.get(&number)?.upgrade()))
    }

    pub(super) fn add(s: &mut Scope<'_>, environment: Local<'_, Table>) -> Result<Arc<Self>> {
        let (known, installed) = (s.singleton::<Mutex<Environments>>(), Arc::default());
        let numbers = lock(&known).numbers.clone();
        let numbers = numbers.map_or_else(|| weak_table(s, "k"), Ok)?;
        let mut known = lock(&known);
        known.by_number.retain(|_, installed| installed.strong_count() > 0);
        let number = known.last_number + 1;
        known.by_number.insert(number, Arc::downgrade(&installed));
        (known.last_number, known.numbers) = (number, Some(numbers.clone()));
        drop(known);
        s.raw_set(&numbers, environment, number).map(|()| installed)
    }

    /// The newest list that has `name`, or else the newest, whose error says where it has looked.
    pub(super) fn list_for(&self, s: &mut Scope<'_>, name: &str) -> Result<Resources> {
        let mut all = self.lists().all.clone();
        if all.len() > 1 {
            for list in all.iter().rev() {
                if list.exists(s, name)? {
                    return Ok(list.clone());
                }
            }
        }
        Ok(all.pop().unwrap_or_default())
    }
}
