//! All the named values of a state at one time, with the members of its classes.

use super::names::{Kind, Name};
use crate::raw::{ClassInfo, Place};
use crate::{Local, Owner, Result, Scope, Table, Type};
use std::collections::{HashMap, HashSet};

/// The name by which a snapshot has a value.
pub(super) type Entry = (Owner, Name<'static>);

pub(super) struct Catalog<'s> {
    /// The value of each entry.
    values: Local<'s, Table>,
    entries: Vec<Entry>,
    /// The entry that counts for each value, by its address.
    chosen: HashMap<usize, usize>,
    /// The entry of each member.
    members: HashMap<Name<'static>, usize>,
}

impl<'s> Catalog<'s> {
    pub(super) fn new(s: &mut Scope<'s>) -> Result<Catalog<'s>> {
        let (entries, chosen, members) = Default::default();
        let mut catalog = Catalog { values: s.create_table()?, entries, chosen, members };
        let (names, mut position) = (s.names()?, 0);
        let mut given = HashSet::new();
        loop {
            let s = &mut *s.scope();
            let key = s.frame.top();
            if !s.frame.push_entry(s.frame.place(names)?, &mut position)? {
                break;
            }
            let value: Local = s.pin_top();
            let (owner, name) = Name::of_key(s.frame.pinned_bytes(key).unwrap_or_default())?;
            let (owner, name) = (s.frame.state().meter.ledger.owner(owner), name.into_owned());
            if name.kind == Kind::Class {
                given.insert(s.address(value)?);
            }
            // What a closed mod has had of its own is data from then on.
            if !s.is_owner_closed(owner) || s.type_of(value)? == Type::Function {
                catalog.add(s, (owner, name), value)?;
            }
        }
        // An inherited method has the name of the class that has declared it.
        let classes = s.frame.state().classes.published();
        for class in &classes {
            catalog.add_members(s, class, Kind::Member)?;
        }
        for value in classes.iter().filter_map(|class| class.value()) {
            if given.contains(&s.address(value)?) {
                let outer = s.frame.class_of(s.frame.place(value)?).expect("a class is an object");
                catalog.add_members(s, outer, Kind::Static)?;
            }
        }
        Ok(catalog)
    }

    fn add(&mut self, s: &mut Scope<'_>, entry: Entry, value: Local<'_>) -> Result<()> {
        let at = self.entries.len();
        s.raw_set(self.values, at + 1, value)?;
        let chosen = self.chosen.entry(s.address(value)?).or_insert(at);
        self.entries.push(entry);
        // Neither the order of the table nor that of the mods may decide.
        let order = |(owner, name): &Entry| {
            let is_member = matches!(name.kind, Kind::Member | Kind::Static);
            let rest = (!is_member).then(|| (s.owner_name(*owner), name.clone()));
            (s.is_owner_closed(*owner), name.kind, rest)
        };
        if *chosen != at && order(&self.entries[at]) < order(&self.entries[*chosen]) {
            *chosen = at;
        }
        Ok(())
    }

    fn add_members(&mut self, s: &mut Scope<'_>, class: &ClassInfo, kind: Kind) -> Result<()> {
        let metatable = s.frame.place(class.kept_metatable())?;
        let (mut member, mut operator) = (0, 0);
        loop {
            let s = &mut *s.scope();
            let key = s.frame.top();
            let is_member = class.push_member(&mut s.frame, &mut member)?;
            if !is_member
                && (kind == Kind::Static || !s.frame.push_entry(metatable, &mut operator)?)
            {
                return Ok(());
            }
            let value: Local = s.pin_top();
            if !matches!(s.type_of(value)?, Type::Function | Type::Table | Type::UserData) {
                continue;
            }
            let key = String::from_utf8_lossy(s.frame.bytes(Place::Slot(key)).unwrap_or_default());
            let name = Name::new(kind, format!("{}.{key}", class.behaviour.name));
            // Of two classes with one name, only the first has named members.
            if !self.members.contains_key(&name) {
                self.members.insert(name.clone(), self.entries.len());
                self.add(s, (Owner::GAME, name), value)?;
            }
        }
    }

    pub(super) fn name_of(&self, address: usize) -> Option<&Entry> {
        self.chosen.get(&address).map(|at| &self.entries[*at])
    }

    pub(super) fn find<'n>(
        &self,
        s: &mut Scope<'n>,
        owner: Owner,
        name: &Name<'_>,
    ) -> Result<Option<Local<'n>>> {
        if !matches!(name.kind, Kind::Member | Kind::Static) {
            return s.find_name(owner, name);
        }
        let at = self.members.get(&name.clone().into_owned());
        at.map(|at| s.raw_get(self.values, at + 1)).transpose()
    }

    /// A list of the values at which a walk stops, and for each whether it goes on to the captures.
    /// It does not stop at an object that the host has named, since scripts can add fields to that.
    pub(super) fn stops<'n>(&self, s: &mut Scope<'n>) -> Result<(Local<'n, Table>, Vec<bool>)> {
        let (list, mut captures) = (s.create_table()?, Vec::new());
        for at in self.chosen.values() {
            let s = &mut *s.scope();
            let value: Local = s.raw_get(self.values, at + 1)?;
            let is_open = self.entries[*at].1.kind == Kind::Value;
            if !is_open || s.frame.peek_instance(Place::Slot(value.index)).is_none() {
                captures.push(is_open);
                s.raw_set(list, captures.len(), value)?;
            }
        }
        Ok((list, captures))
    }
}
