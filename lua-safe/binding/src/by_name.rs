//! A small map, in the order of its names.
//!
//! With a `BTreeMap` for each use, a sixth of this crate's code in a debug build would be theirs.

/// Adding takes time in proportion to its size, so this is for what a program declares.
#[derive(Clone, Debug)]
pub(crate) struct ByName<V>(Vec<(String, V)>);

impl<V> Default for ByName<V> {
    fn default() -> Self {
        ByName(Vec::new())
    }
}

impl<V> ByName<V> {
    fn search(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(known, _)| known.as_str().cmp(name))
    }

    pub(crate) fn insert(&mut self, name: String, value: V) {
        match self.search(&name) {
            Ok(at) => self.0[at].1 = value,
            Err(at) => self.0.insert(at, (name, value)),
        }
    }

    pub(crate) fn remove(&mut self, name: &str) -> Option<V> {
        self.search(name).ok().map(|at| self.0.remove(at).1)
    }

    pub(crate) fn contains_key(&self, name: &str) -> bool {
        self.search(name).is_ok()
    }

    pub(crate) fn get(&self, name: &str) -> Option<&V> {
        self.search(name).ok().map(|at| &self.0[at].1)
    }

    pub(crate) fn get_mut(&mut self, name: &str) -> Option<&mut V> {
        self.search(name).ok().map(|at| &mut self.0[at].1)
    }

    pub(crate) fn entries(&self) -> &[(String, V)] {
        &self.0
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|(name, _)| name)
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &V> {
        self.0.iter().map(|(_, value)| value)
    }
}
