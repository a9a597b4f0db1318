//! The tasks that wait for each signal.

use super::signal::Key;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hasher, RandomState};

/// Each wait has a serial number, which is higher than that of any before it.
#[derive(Clone, Debug, Default)]
pub(super) struct SignalWaiters<V> {
    /// The signal that has last woken any, which most of them wait for again. It is not among the others.
    last: Option<Key>,
    of_last: Option<Waiters<V>>,
    others: HashMap<Key, Waiters<V>, KeyHasher>,
}

/// Most signals have one waiter, and then this allocates nothing.
#[derive(Clone, Debug)]
struct Waiters<V> {
    oldest: (u64, V),
    later: Option<BTreeMap<u64, V>>,
}

/// A fast hash of one word. Scripts choose the names, so it starts from a secret. Nothing goes
/// through the map in its order.
#[derive(Clone, Copy, Debug)]
struct KeyHasher(u64);

impl Default for KeyHasher {
    fn default() -> KeyHasher {
        KeyHasher(RandomState::new().hash_one(0))
    }
}

impl BuildHasher for KeyHasher {
    type Hasher = KeyHasher;

    fn build_hasher(&self) -> KeyHasher {
        *self
    }
}

fn folded(word: u64) -> u64 {
    let product = u128::from(word) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

impl Hasher for KeyHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|byte| self.write_u64(u64::from(*byte)));
    }

    fn write_u64(&mut self, word: u64) {
        self.0 = folded(self.0 ^ word);
    }

    fn finish(&self) -> u64 {
        folded(self.0)
    }
}

impl<V> Waiters<V> {
    fn new(order: u64, value: V) -> Self {
        Waiters { oldest: (order, value), later: None }
    }

    fn add(&mut self, order: u64, value: V) {
        self.later.get_or_insert_default().insert(order, value);
    }

    /// Gives whether any is left.
    fn remove(&mut self, order: u64) -> bool {
        if self.oldest.0 != order {
            self.later.as_mut().and_then(|later| later.remove(&order));
            return true;
        }
        self.later.as_mut().and_then(BTreeMap::pop_first).map(|next| self.oldest = next).is_some()
    }
}

impl<V> SignalWaiters<V> {
    #[inline(always)]
    pub(super) fn insert(&mut self, key: Key, order: u64, value: V) {
        match &mut self.of_last {
            _ if self.last != Some(key) => self.insert_other(key, order, value),
            Some(waiters) => waiters.add(order, value),
            none => *none = Some(Waiters::new(order, value)),
        }
    }

    #[inline(never)]
    fn insert_other(&mut self, key: Key, order: u64, value: V) {
        match self.others.entry(key) {
            Entry::Vacant(entry) => _ = entry.insert(Waiters::new(order, value)),
            Entry::Occupied(entry) => entry.into_mut().add(order, value),
        }
    }

    /// The same for a wait that may be older than the others.
    pub(super) fn insert_in_turn(&mut self, key: Key, order: u64, value: V) {
        let waiters =
            if self.last == Some(key) { self.of_last.as_mut() } else { self.others.get_mut(&key) };
        let (order, value) = match waiters.filter(|it| order < it.oldest.0) {
            Some(waiters) => std::mem::replace(&mut waiters.oldest, (order, value)),
            None => (order, value),
        };
        self.insert(key, order, value);
    }

    pub(super) fn remove(&mut self, key: Key, order: u64) {
        if self.last == Some(key) {
            self.of_last.take_if(|waiters| !waiters.remove(order));
        } else if self.others.get_mut(&key).is_some_and(|waiters| !waiters.remove(order)) {
            self.remove_other(key);
        }
    }

    fn remove_other(&mut self, key: Key) -> Option<Waiters<V>> {
        let waiters = self.others.remove(&key);
        if self.others.capacity() > 64 + 4 * self.others.len() {
            self.others.shrink_to(2 * self.others.len());
        }
        waiters
    }

    #[inline]
    pub(super) fn has(&self, key: Key) -> bool {
        if self.last == Some(key) { self.of_last.is_some() } else { self.others.contains_key(&key) }
    }

    /// Oldest first.
    pub(super) fn list(&self, key: Key) -> impl Iterator<Item = &V> {
        let waiters =
            if self.last == Some(key) { self.of_last.as_ref() } else { self.others.get(&key) };
        waiters.into_iter().flat_map(|Waiters { oldest, later }| {
            [&oldest.1].into_iter().chain(later.iter().flat_map(BTreeMap::values))
        })
    }

    /// Moves all the waiters of a signal to `stack`, with the oldest on top.
    #[inline(always)]
    pub(super) fn take(&mut self, key: Key, stack: &mut Vec<V>) {
        if self.last != Some(key) {
            self.make_last(key);
        }
        let Some(Waiters { oldest, later }) = self.of_last.take() else { return };
        if let Some(later) = later {
            stack.extend(later.into_values().rev());
        }
        stack.push(oldest.1);
    }

    #[inline(never)]
    fn make_last(&mut self, key: Key) {
        let waiters = self.remove_other(key);
        let former = (self.last.replace(key), std::mem::replace(&mut self.of_last, waiters));
        if let (Some(key), Some(waiters)) = former {
            self.others.insert(key, waiters);
        }
    }
}
