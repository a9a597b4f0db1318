//! The tasks that wait for each signal.

use super::signal::Key;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

/// Each wait has a serial number, which is higher than that of any before it.
#[derive(Clone, Debug, Default)]
pub(super) struct SignalWaiters<V>(BTreeMap<Key, Waiters<V>>);

/// Most signals have one waiter, and then this allocates nothing.
#[derive(Clone, Debug)]
struct Waiters<V> {
    oldest: (u64, V),
    later: BTreeMap<u64, V>,
}

impl<V> SignalWaiters<V> {
    pub(super) fn insert(&mut self, key: Key, order: u64, value: V) {
        match self.0.entry(key) {
            Entry::Vacant(entry) => {
                entry.insert(Waiters { oldest: (order, value), later: BTreeMap::new() });
            }
            Entry::Occupied(entry) => _ = entry.into_mut().later.insert(order, value),
        }
    }

    pub(super) fn remove(&mut self, key: Key, order: u64) {
        let Entry::Occupied(mut entry) = self.0.entry(key) else { return };
        let waiters = entry.get_mut();
        if waiters.oldest.0 != order {
            waiters.later.remove(&order);
        } else if let Some(next) = waiters.later.pop_first() {
            waiters.oldest = next;
        } else {
            entry.remove();
        }
    }

    pub(super) fn has(&self, key: Key) -> bool {
        self.0.contains_key(&key)
    }

    /// Moves all the waiters of a signal to `stack`, with the oldest on top.
    pub(super) fn take(&mut self, key: Key, stack: &mut Vec<V>) {
        let Some(Waiters { oldest, later }) = self.0.remove(&key) else { return };
        if !later.is_empty() {
            stack.extend(later.into_values().rev());
        }
        stack.push(oldest.1);
    }
}
