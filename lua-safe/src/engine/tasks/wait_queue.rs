//! A queue of waiting tasks, ordered by when their waits end.

use std::collections::BTreeMap;

/// When a wait ends, and its serial number, which breaks ties.
type Key<T> = (T, u64);

/// Short waits and long waits are in separate trees. That way neither an idle frame nor a task that
/// wakes in every frame has to search among the tasks that sleep for long.
#[derive(Clone, Debug, Default)]
pub(super) struct WaitQueue<T, V> {
    short: BTreeMap<Key<T>, V>,
    long: BTreeMap<Key<T>, V>,
    /// When the first of the long ones ends.
    next_long: Option<T>,
}

impl<T: Copy + Ord, V: Copy> WaitQueue<T, V> {
    /// A wait is short if it ends by `soon`.
    pub(super) fn insert(&mut self, key: Key<T>, value: V, soon: T) {
        if key.0 <= soon {
            self.short.insert(key, value);
        } else {
            self.long.insert(key, value);
            self.next_long = Some(self.next_long.map_or(key.0, |next| next.min(key.0)));
        }
    }

    pub(super) fn remove(&mut self, key: Key<T>) {
        if self.short.remove(&key).is_none() && self.long.remove(&key).is_some() {
            self.next_long = self.long.first_key_value().map(|(key, _)| key.0);
        }
    }

    /// The waits that end by `time`: the short ones in order, and then the long ones.
    pub(super) fn until(&self, time: T, mut each: impl FnMut(Key<T>, V)) {
        let long = self.next_long.is_some_and(|next| next <= time).then_some(&self.long);
        for waits in [Some(&self.short), long].into_iter().flatten() {
            let over = waits.iter().take_while(|(key, _)| key.0 <= time);
            over.for_each(|(key, value)| each(*key, *value));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.short.is_empty() && self.long.is_empty()
    }
}
