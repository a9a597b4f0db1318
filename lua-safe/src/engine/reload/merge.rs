//! Decides for each variable whether it keeps the value that the game has given it, or gets its
//! initial value from the new text. The new text wins only where it differs from the old text.

use super::initial_values::{Id, InitialValue, Role};
use super::key::{Key, address};
use super::replace::Replacements;
use super::run::{Cell, Run};
use crate::{Owned, Result, Scope, Table, Type, Value};
use std::collections::{HashMap, HashSet, VecDeque};

/// A variable, or a field of a table that stays.
pub(super) struct Slot {
    /// The node and the field that note its start.
    pub(super) home: (Id, Key),
    pub(super) target: Target,
    /// `None` if the old text did not have it.
    pub(super) old: Option<InitialValue>,
    pub(super) new: InitialValue,
    pub(super) current: Value,
    pub(super) fresh: Value,
}

pub(super) enum Target {
    Field(Owned<Table>, Key),
    Cell(Cell),
    /// It is gone with the run, so only the table or function in it matters.
    Nowhere,
}

pub(super) struct Merge<'a> {
    pub(super) run: &'a mut Run,
    /// The objects that were there before the run.
    existing: &'a HashSet<usize>,
    /// The functions that the run has overwritten.
    pub(super) displaced: HashSet<usize>,
    pub(super) slots: VecDeque<Slot>,
    pub(super) replacements: Replacements,
    /// For each old table that stays, the node of the new one that was merged into it.
    pub(super) successors: HashMap<Id, Id>,
    merged: HashSet<Id>,
}

impl<'a> Merge<'a> {
    pub(super) fn new(run: &'a mut Run, existing: &'a HashSet<usize>) -> Merge<'a> {
        Merge {
            run,
            existing,
            displaced: HashSet::new(),
            slots: VecDeque::new(),
            replacements: Replacements::default(),
            successors: HashMap::new(),
            merged: HashSet::new(),
        }
    }

    /// Tables are paired first where that is sure, then where it is likely. Only then is it known
    /// whether a variable that holds one still starts at the same.
    pub(super) fn settle(&mut self, s: &mut Scope<'_>) -> Result<()> {
        let (mut unsure, mut last) = (VecDeque::new(), Vec::new());
        loop {
            let is_sure = !self.slots.is_empty();
            let Some(slot) = self.slots.pop_front().or_else(|| unsure.pop_front()) else { break };
            let Some((old, new)) = self.nodes(&slot, Role::Own) else {
                self.settle_value(s, slot)?;
                continue;
            };
            if is_sure && !self.run.starts.are_versions(old, new) {
                unsure.push_back(slot);
                continue;
            }
            let is_free = !self.successors.contains_key(&old) && !self.merged.contains(&new);
            if is_free && self.holds(s, &slot.current, InitialValue::Node(old))? {
                self.pair(s, (old, new), &slot)?;
            }
            last.push((slot, old, new));
        }
        for (slot, old, new) in last {
            let is_same = match self.successors.get(&old) {
                Some(&successor) => successor == new,
                None if self.merged.contains(&new) => false,
                None => self
                    .run
                    .starts
                    .are_alike(vec![(InitialValue::Node(old), InitialValue::Node(new))]),
            };
            if is_same { self.keep(s, slot)? } else { self.take(s, slot)? }
        }
        Ok(())
    }

    /// The old and the new node of a slot, if the run has made another of the same role.
    fn nodes(&self, slot: &Slot, role: Role) -> Option<(Id, Id)> {
        let (Some(InitialValue::Node(old)), InitialValue::Node(new)) = (slot.old, slot.new) else {
            return None;
        };
        let has_role = |id| self.run.starts.node(id).role == role;
        (old != new && new >= self.run.first_id && has_role(old) && has_role(new))
            .then_some((old, new))
    }

    /// Whether `value` is still the very one of `start`.
    fn holds(&self, s: &mut Scope<'_>, value: &Value, start: InitialValue) -> Result<bool> {
        let found = address(s, value)?;
        Ok(match start {
            InitialValue::Node(id) => found != 0 && self.run.ids.get(&found) == Some(&id),
            InitialValue::Other { address, .. } => found != 0 && found == address,
            plain => InitialValue::plain(value) == Some(plain),
        })
    }

    fn settle_value(&mut self, s: &mut Scope<'_>, mut slot: Slot) -> Result<()> {
        if let Some((old, new)) = self.nodes(&slot, Role::Function) {
            if !self.run.starts.are_versions(old, new) {
                return self.take(s, slot);
            }
            let replaced = self.run.starts.object(s, old)?;
            self.replacements.add_function(s, &replaced, &slot.fresh)?;
            if self.holds(s, &slot.current, InitialValue::Node(old))? {
                return self.take(s, slot);
            }
            slot.old = Some(slot.new);
            return self.keep(s, slot);
        }
        let fresh = address(s, &slot.fresh)?;
        let is_same = match (slot.old, slot.new) {
            (None, _) => false,
            // `local inner = update` before a new `update`: it would wrap the old wrapper.
            _ if self.displaced.contains(&fresh) => true,
            (
                Some(old @ InitialValue::Other { .. }),
                new @ InitialValue::Other { kind: Type::UserData, .. },
            ) if !self.existing.contains(&fresh) => self.run.starts.are_alike(vec![(old, new)]),
            (Some(old), new) => old == new,
        };
        if is_same { self.keep(s, slot) } else { self.take(s, slot) }
    }

    fn keep(&mut self, s: &mut Scope<'_>, slot: Slot) -> Result<()> {
        self.store(s, slot.home, &slot.target, slot.old.unwrap_or(slot.new), &slot.current)
    }

    fn take(&mut self, s: &mut Scope<'_>, slot: Slot) -> Result<()> {
        self.store(s, slot.home, &slot.target, slot.new, &slot.fresh)
    }

    fn store(
        &mut self,
        s: &mut Scope<'_>,
        (node, key): (Id, Key),
        target: &Target,
        start: InitialValue,
        value: &Value,
    ) -> Result<()> {
        self.run.starts.node_mut(node).fields.insert(key, start);
        match target {
            Target::Field(table, key) => key.set(s, table, value),
            Target::Cell(cell) => s.set_upvalue(&cell.function, cell.index, value),
            Target::Nowhere => Ok(()),
        }
    }

    /// Lets the old table of `slot` stay, and stand for the new one from now on.
    fn pair(&mut self, s: &mut Scope<'_>, (old, new): (Id, Id), slot: &Slot) -> Result<()> {
        let (Value::Table(kept), Value::Table(fresh)) = (&slot.current, &slot.fresh) else {
            return Ok(());
        };
        self.successors.insert(old, new);
        self.merged.insert(new);
        self.replacements.add_table(s, fresh, kept)?;
        self.run.starts.set_object(s, new, &slot.current)?;

        let mut before = self.run.starts.node(old).fields.clone();
        let mut after = self.run.starts.node(new).fields.clone();
        for key in self.settle_list(s, (old, new), kept, fresh)? {
            before.remove(&key);
            after.remove(&key);
        }
        for (key, start) in after {
            self.slots.push_back(Slot {
                target: Target::Field(kept.clone(), key.clone()),
                old: before.remove(&key),
                new: start,
                current: key.get(s, kept)?,
                fresh: key.get(s, fresh)?,
                home: (new, key),
            });
        }
        // What the text no longer has goes, unless the game has put something of its own there.
        for (key, start) in before {
            let current = key.get(s, kept)?;
            if self.holds(s, &current, start)? {
                key.set(s, kept, &Value::Nil)?;
            } else {
                self.run.starts.node_mut(new).fields.insert(key, start);
            }
        }
        Ok(())
    }

    /// Once items have come or gone, their positions mean nothing, and a list is kept or taken
    /// whole. Gives the keys that are settled by that.
    fn settle_list(
        &mut self,
        s: &mut Scope<'_>,
        (old, new): (Id, Id),
        kept: &Owned<Table>,
        fresh: &Owned<Table>,
    ) -> Result<Vec<Key>> {
        let starts = &mut self.run.starts;
        let (old_len, new_len, len) = (starts.list_len(old), starts.list_len(new), s.len(kept)?);
        if old_len == new_len && new_len == len {
            return Ok(Vec::new());
        }
        let keys: Vec<Key> = (1..=old_len.max(new_len)).map(Key::index).collect();
        let pair = |key| (starts.node(old).fields[key], starts.node(new).fields[key]);
        if old_len == new_len && starts.are_alike(keys.iter().map(pair).collect()) {
            for key in &keys {
                let start = starts.node(old).fields[key];
                starts.node_mut(new).fields.insert(key.clone(), start);
            }
            return Ok(keys);
        }
        for key in &keys {
            let item = key.get(s, fresh)?;
            key.set(s, kept, &item)?;
        }
        for key in (keys.len() + 1..).map(Key::index) {
            if matches!(key.get(s, kept)?, Value::Nil) {
                break;
            }
            key.set(s, kept, &Value::Nil)?;
        }
        Ok(keys)
    }
}
