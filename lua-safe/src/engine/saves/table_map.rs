//! The tables of the storages, and what else in the scripts leads to them. Each gets a name that
//! another run of the game gives it too. Nothing here runs a script.

use super::classes::is_saved_by_name;
use super::environments::{Environment, Environments};
use super::format::{Party, digest_bytes, mix};
use super::references::{METATABLE, OTHER, Place, file_of, for_each_reference};
use super::state::Saves;
use crate::engine::util::{for_each_entry, keep_unnamed};
use crate::{Function, Local, Owned, Result, Scope, Table, Type};
use std::collections::HashMap;
use std::ops::Range;

/// A position among the nodes.
pub(super) type Id = usize;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Storage(Party),
    /// A table that a storage leads to.
    Stored(Party),
    /// Any other table.
    Outside,
    /// One whose entries the collector may take. It leads nowhere.
    Weak,
    /// An environment, a function or a coroutine.
    Variables,
}

pub(super) struct Node {
    pub(super) kind: Kind,
    /// A digest of the shortest way to it: from its storage, or else from a variable.
    pub(super) name: u64,
    /// Whose storage or variable that way starts at. It has none until it has a name.
    pub(super) party: Option<Party>,
    /// Whether that variable is a global or a local of a top level, and so is there only once.
    pub(super) is_lasting: bool,
    pub(super) has_functions: bool,
    edges: Range<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) from: Id,
    pub(super) to: Id,
    /// See [`Place::word`].
    pub(super) word: u64,
    pub(super) is_fetched: bool,
}

pub(super) struct TableMap {
    pub(super) nodes: Vec<Node>,
    /// Those that lead to tables.
    pub(super) edges: Vec<Edge>,
    /// By address. Nothing stands for what the map does not look into.
    ids: HashMap<usize, Option<Id>>,
    /// The value of each node, from 1.
    values: Owned<Table>,
    /// The keys that only the engine's metatables have.
    marks: Vec<Owned>,
}

impl TableMap {
    /// Has only the storages, of all parties or of one.
    pub(super) fn of_storages(
        saves: &Saves,
        s: &mut Scope<'_>,
        environments: &Environments<'_>,
        only: Option<Party>,
    ) -> Result<TableMap> {
        let s = &mut *s.scope();
        let (values, marks) = (s.create_table()?, saves.call(s, ("variables", "marks"), ())?);
        let values = keep_unnamed(s, values)?;
        let (nodes, edges, ids) = Default::default();
        let mut map = TableMap { nodes, edges, ids, values, marks };
        for environment in environments.parties().filter(|it| only.is_none_or(|p| p == it.party)) {
            let (s, first) = (&mut *s.scope(), map.nodes.len());
            let storage: Option<Local> =
                saves.call(s, ("environments", "storage"), environment.table)?;
            let Some(storage) = storage else { continue };
            if !map.ids.contains_key(&s.address(storage)?) {
                map.add(
                    s,
                    storage,
                    Kind::Storage(environment.party),
                    Some((environment.party, 0)),
                )?;
                map.explore(s, first, |map, s, place, value| {
                    map.add_stored(s, environment, place, value)
                })?;
            }
        }
        Ok(map)
    }

    pub(super) fn has_stored(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node.kind, Kind::Stored(_)))
    }

    /// Adds what the scripts of all parties, or of one, can reach without a script object.
    pub(super) fn add_scripts(
        &mut self,
        saves: &Saves,
        s: &mut Scope<'_>,
        environments: &Environments<'_>,
        only: Option<Party>,
    ) -> Result<()> {
        let (s, first) = (&mut *s.scope(), self.nodes.len());
        for environment in environments.parties() {
            let name = Some(root_name(environment, ""));
            if only.is_some_and(|party| party != environment.party) {
                self.ids.insert(s.address(environment.table)?, None);
            } else if !self.ids.contains_key(&s.address(environment.table)?) {
                let id = self.add(s, environment.table.any(), Kind::Variables, name)?;
                id.into_iter().for_each(|id| self.nodes[id].is_lasting = true);
            }
        }
        let only = only.map(|party| environments.0[party].table);
        let roots: Local<Table> = saves.call(s, ("variables", "roots"), only)?;
        let mut found = Vec::new();
        for_each_entry(s, roots, |s, _, root| {
            let pair: Local<Table> = s.read(root)?;
            let (root, owner) = (s.raw_get(pair, 1)?, s.raw_get(pair, 2)?);
            let id = self.find_or_add(s, root, |map, s| map.add_outside(s, environments, root))?;
            found.extend(id.map(|id| (environments.party_of(owner), id)));
            Ok(())
        })?;
        self.explore(s, first, |map, s, _, value| map.add_outside(s, environments, value))?;
        // What no variable leads to is named after its owner alone.
        found.sort_unstable();
        for (party, id) in found {
            let node = &mut self.nodes[id];
            if node.party.is_none() {
                (node.party, node.name) = (Some(party), root_name(&environments.0[party], "?").1);
            }
        }
        self.name_from(first, false);
        self.add_weak_edges(s, first)
    }

    pub(super) fn value<'s>(&self, s: &mut Scope<'s>, id: Id) -> Result<Local<'s>> {
        s.raw_get(&self.values, id + 1)
    }

    pub(super) fn find(&self, s: &Scope<'_>, value: Local<'_>) -> Result<Option<Id>> {
        Ok(self.ids.get(&s.address(value)?).copied().flatten())
    }

    /// A digest of the way to a place.
    pub(super) fn name_of(&self, edge: &Edge) -> u64 {
        mix(self.nodes[edge.from].name, edge.word)
    }

    fn add(
        &mut self,
        s: &mut Scope<'_>,
        value: Local<'_>,
        kind: Kind,
        root: Option<(Party, u64)>,
    ) -> Result<Option<Id>> {
        let (id, (party, name)) = (self.nodes.len(), root.unzip());
        self.nodes.push(Node {
            kind,
            name: name.unwrap_or(0),
            party,
            is_lasting: false,
            has_functions: false,
            edges: 0..0,
        });
        self.ids.insert(s.address(value)?, Some(id));
        s.raw_set(&self.values, id + 1, value).map(|()| Some(id))
    }

    fn find_or_add(
        &mut self,
        s: &mut Scope<'_>,
        value: Local<'_>,
        add: impl FnOnce(&mut Self, &mut Scope<'_>) -> Result<Option<Id>>,
    ) -> Result<Option<Id>> {
        match self.ids.get(&s.address(value)?) {
            Some(known) => Ok(*known),
            None => add(self, &mut s.scope()),
        }
    }

    /// The table, unless it is a script object, the engine's own, or read-only.
    fn open_table<'s>(
        &self,
        s: &mut Scope<'s>,
        value: Local<'_>,
    ) -> Result<Option<Local<'s, Table>>> {
        if s.type_of(value)? != Type::Table || s.is_read_only(value)? {
            return Ok(None);
        }
        let table = s.read(value)?;
        let Some(metatable) = s.metatable(table)? else { return Ok(Some(table)) };
        for mark in &self.marks {
            if s.raw_get::<Option<Local>>(metatable, mark)?.is_some() {
                return Ok(None);
            }
        }
        Ok(Some(table))
    }

    fn add_stored(
        &mut self,
        s: &mut Scope<'_>,
        environment: &Environment<'_>,
        place: Place<'_>,
        value: Local<'_>,
    ) -> Result<Option<Id>> {
        match self.open_table(s, value)? {
            Some(table)
                if !matches!(place, Place::Metatable)
                    && !is_saved_by_name(s, environment, table)?
                    && s.owner_of_environment(table)?.is_none() =>
            {
                self.add(s, value, Kind::Stored(environment.party), None)
            }
            _ => Ok(None),
        }
    }

    fn add_outside(
        &mut self,
        s: &mut Scope<'_>,
        environments: &Environments<'_>,
        value: Local<'_>,
    ) -> Result<Option<Id>> {
        let name_of = |s: &mut Scope<'_>, function: Local<'_, Function>, file: &str| {
            let environment = &environments.0[environments.party_of(s.owner_of(function)?)];
            Ok::<_, crate::Error>(Some(root_name(environment, file)))
        };
        match s.type_of(value)? {
            Type::Function => {
                let function = s.read(value)?;
                let Some(file) = file_of(s, function)? else { return Ok(None) };
                let (name, is_outer) =
                    (name_of(s, function, &file)?, s.fetched_upvalues(function)?.is_some());
                let id = self.add(s, value, Kind::Variables, name)?;
                Ok(id.inspect(|id| self.nodes[*id].is_lasting = is_outer))
            }
            Type::Thread => {
                let mut name = None;
                for_each_reference(s, value, |s, place, function| {
                    if let Place::Other = place {
                        let function = s.read(function)?;
                        name = name_of(s, function, "/")?;
                    }
                    Ok(())
                })?;
                name.map_or(Ok(None), |name| self.add(s, value, Kind::Variables, Some(name)))
            }
            _ => {
                let Some(table) = self.open_table(s, value)? else { return Ok(None) };
                let mode = s.metatable(table)?.map(|it| s.raw_get::<Option<Local>>(it, "__mode"));
                let is_weak = mode.transpose()?.flatten().is_some();
                self.add(s, value, if is_weak { Kind::Weak } else { Kind::Outside }, None)
            }
        }
    }

    /// Goes through the nodes from `first` on, with those that `add` makes on the way, and names them.
    fn explore(
        &mut self,
        s: &mut Scope<'_>,
        first: Id,
        mut add: impl FnMut(&mut Self, &mut Scope<'_>, Place<'_>, Local<'_>) -> Result<Option<Id>>,
    ) -> Result<()> {
        let mut from = first;
        while from < self.nodes.len() {
            let (s, start) = (&mut *s.scope(), self.edges.len());
            let holder = self.value(s, from)?;
            if self.nodes[from].kind != Kind::Weak {
                for_each_reference(s, holder, |s, place, value| {
                    self.nodes[from].has_functions |= s.type_of(value)? == Type::Function;
                    let to = self.find_or_add(s, value, |map, s| add(map, s, place, value))?;
                    self.link(s, from, to, place)
                })?;
            }
            self.nodes[from].edges = start..self.edges.len();
            from += 1;
        }
        self.name_from(first, true);
        self.name_from(first, false);
        Ok(())
    }

    fn link(&mut self, s: &mut Scope<'_>, from: Id, to: Option<Id>, at: Place<'_>) -> Result<()> {
        if let Some(to) = to.filter(|to| self.nodes[*to].kind != Kind::Variables) {
            self.edges.push(Edge { from, to, word: at.word(s)?, is_fetched: at.is_fetched(s)? });
        }
        Ok(())
    }

    fn add_weak_edges(&mut self, s: &mut Scope<'_>, first: Id) -> Result<()> {
        for from in first..self.nodes.len() {
            if self.nodes[from].kind == Kind::Weak {
                let s = &mut *s.scope();
                let holder = self.value(s, from)?;
                for_each_reference(s, holder, |s, place, value| {
                    let to = self.find(s, value)?;
                    self.link(s, from, to, place)
                })?;
            }
        }
        Ok(())
    }

    /// Of several ways of one length the least counts, so the order of `pairs` has no part in it.
    fn name_from(&mut self, first: Id, only_lasting: bool) {
        let starts = |node: &Node| node.party.is_some() && (node.is_lasting || !only_lasting);
        let mut level =
            Vec::from_iter((first..self.nodes.len()).filter(|id| starts(&self.nodes[*id])));
        while !level.is_empty() {
            let edges = level.iter().flat_map(|id| &self.edges[self.nodes[*id].edges.clone()]);
            let fresh = edges.filter(|edge| self.nodes[edge.to].party.is_none());
            let named = |edge: &Edge| {
                let from = &self.nodes[edge.from];
                (edge.to, !from.is_lasting, self.name_of(edge), from.party)
            };
            let mut names = Vec::from_iter(fresh.map(named));
            names.sort_unstable();
            names.dedup_by_key(|(id, ..)| *id);
            for &(id, is_passing, name, party) in &names {
                let node = &mut self.nodes[id];
                (node.is_lasting, node.name, node.party) = (!is_passing, name, party);
            }
            level = names.into_iter().map(|(id, ..)| id).collect();
        }
    }

    /// The references from a node to tables, but for its metatable.
    pub(super) fn inner(&self, id: Id) -> impl Iterator<Item = &Edge> {
        self.edges[self.nodes[id].edges.clone()].iter().filter(|it| it.word != METATABLE)
    }

    /// The places outside the storages that have a name and hold a table.
    pub(super) fn places(&self) -> impl Iterator<Item = &Edge> {
        let is_named = |edge: &Edge| ![METATABLE, OTHER].contains(&edge.word);
        self.edges.iter().filter(move |edge| !self.is_saved(edge.from) && is_named(edge))
    }

    pub(super) fn is_saved(&self, id: Id) -> bool {
        matches!(self.nodes[id].kind, Kind::Storage(_) | Kind::Stored(_))
    }
}

/// The start of the ways from one party's variables of one kind, such as those of a file.
fn root_name(environment: &Environment<'_>, kind: &str) -> (Party, u64) {
    let name = environment.name.as_deref().unwrap_or_default();
    (environment.party, mix(digest_bytes(name.as_bytes()), digest_bytes(kind.as_bytes())))
}
