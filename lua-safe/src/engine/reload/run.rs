//! What one run of a file has left in its variables.

use super::initial_values::{GLOBALS, Id, InitialValue, InitialValues, LOCALS, Role};
use super::key::{Key, address};
use super::walk::is_engine_metatable;
use crate::debug::Products;
use crate::engine::util::{digest, for_each_entry};
use crate::{ErrorKind, Function, Local, Owned, Result, Scope, Table, Type, Value};
use std::collections::{BTreeMap, HashMap, HashSet};

/// Another's table with more entries than this is data, not a namespace, and is not looked into.
const MAX_BORROWED_ENTRIES: usize = 1000;

/// A local, by way of a closure that uses it.
#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub(super) function: Owned<Function>,
    pub(super) index: usize,
}

impl Cell {
    /// Its id and its value.
    pub(super) fn read(&self, s: &mut Scope<'_>) -> Result<(usize, Value)> {
        let mut s = s.scope();
        let upvalue = s.upvalues(&self.function)?.swap_remove(self.index);
        Ok((upvalue.id, s.read(upvalue.value)?))
    }
}

pub(super) struct Run {
    pub(super) starts: InitialValues,
    pub(super) products: Products,
    /// The top-level locals. One that no closure uses has no cell.
    pub(super) locals: BTreeMap<Key, (Option<Cell>, Value)>,
    /// The nodes from this one on were made for this run.
    pub(super) first_id: Id,
    pub(super) ids: HashMap<usize, Id>,
    pub(super) closures: HashSet<usize>,
    /// The tables that some file's run has made, as weak keys.
    claimed: Owned<Table>,
    /// The nodes whose fields are still to be read.
    unread: Vec<(Id, Owned<Table>)>,
    /// Keeps the addresses in `ids` from being used again.
    pinned: Vec<Value>,
}

impl Run {
    /// `starts` are those of the run before, if there was one.
    pub(super) fn new(
        s: &mut Scope<'_>,
        chunk: &Owned<Function>,
        starts: InitialValues,
        claimed: &Owned<Table>,
    ) -> Result<Run> {
        let products = s.products(chunk)?;
        let mut run = Run {
            locals: locals(s, &products)?,
            closures: products
                .closures
                .iter()
                .map(|made| s.address(made))
                .collect::<Result<_>>()?,
            first_id: starts.next_id(),
            ids: HashMap::new(),
            claimed: claimed.clone(),
            unread: Vec::new(),
            pinned: Vec::new(),
            products,
            starts,
        };
        for (id, object) in run.starts.objects(s)? {
            if !matches!(object, Value::Nil) {
                run.ids.insert(address(s, &object)?, id);
                run.pinned.push(object);
            }
        }
        Ok(run)
    }

    /// Notes every variable of a first run.
    pub(super) fn note_all(
        &mut self,
        s: &mut Scope<'_>,
        environment: &Owned<Table>,
        result: &Value,
    ) -> Result<()> {
        let locals = self.locals.iter().map(|(key, (_, value))| (key.clone(), value.clone()));
        for (key, value) in locals.chain([(Key::Result, result.clone())]).collect::<Vec<_>>() {
            let start = self.start(s, &key, &value, true)?;
            self.starts.node_mut(LOCALS).fields.insert(key, start);
        }
        self.note_named_globals(s, environment, &HashSet::new())?;

        // A global can also be set by way of `_G`, or by another file's function such as `class`.
        let takes_all = self.products.globals.iter().any(|global| global.name == "_G");
        let mut s = s.scope();
        let table: Local<Table> = s.read(environment)?;
        for_each_entry(&mut s, table, |s, key, value| {
            if (takes_all || self.products.tables.contains(&s.address(value)?))
                && let Some(key) = Key::of(s, key)?
                && !self.starts.node(GLOBALS).fields.contains_key(&key)
            {
                let value = s.read(value)?;
                let start = self.start(s, &key, &value, false)?;
                self.starts.node_mut(GLOBALS).fields.insert(key, start);
            }
            Ok(())
        })
    }

    /// Notes the globals that the text names, if they are not yet known nor among `except`.
    pub(super) fn note_named_globals(
        &mut self,
        s: &mut Scope<'_>,
        environment: &Owned<Table>,
        except: &HashSet<Key>,
    ) -> Result<()> {
        for key in
            self.products.globals.iter().map(|global| Key::named(&global.name)).collect::<Vec<_>>()
        {
            if !except.contains(&key) && !self.starts.node(GLOBALS).fields.contains_key(&key) {
                let value = key.get(s, environment)?;
                let start = self.start(s, &key, &value, true)?;
                self.starts.node_mut(GLOBALS).fields.insert(key, start);
            }
        }
        Ok(())
    }

    /// Describes `value`, found under `key`, with all the new tables that it leads to. A variable's
    /// own value may be borrowed.
    pub(super) fn start(
        &mut self,
        s: &mut Scope<'_>,
        key: &Key,
        value: &Value,
        is_variable: bool,
    ) -> Result<InitialValue> {
        let start = self.describe(s, key, value, is_variable)?;
        while let Some((id, table)) = self.unread.pop() {
            let mut s = s.scope();
            let table: Local<Table> = s.read(&table)?;
            let mut fields = Vec::new();
            if let Some(metatable) = s.metatable(table)?
                && !is_engine_metatable(&mut s, metatable)?
            {
                fields.push((Key::Metatable, s.read(metatable)?));
            }
            for_each_entry(&mut s, table, |s, key, value| {
                fields.extend(Key::of(s, key)?.zip(Some(s.read(value)?)));
                Ok(())
            })?;
            for (key, value) in fields {
                let start = self.describe(&mut s, &key, &value, false)?;
                if start != InitialValue::Nil {
                    self.starts.node_mut(id).fields.insert(key, start);
                }
            }
        }
        Ok(start)
    }

    fn describe(
        &mut self,
        s: &mut Scope<'_>,
        key: &Key,
        value: &Value,
        may_borrow: bool,
    ) -> Result<InitialValue> {
        s.charge(if let Value::String(text) = value { 4 + text.len() / 16 } else { 4 })?;
        if let Some(plain) = InitialValue::plain(value) {
            return Ok(plain);
        }
        let address = address(s, value)?;
        let id = match (self.ids.get(&address), value) {
            (Some(&id), _) if id < self.first_id => return Ok(InitialValue::Node(id)),
            (Some(&id), _) => id,
            (None, Value::Function(_)) if self.closures.contains(&address) => {
                self.add(s, Role::Function, value)?
            }
            (None, Value::Table(table)) => {
                let is_claimed: Option<bool> = s.raw_get(&self.claimed, table)?;
                let role = if self.products.tables.contains(&address) && is_claimed.is_none() {
                    s.raw_set(&self.claimed, table, true)?;
                    Role::Own
                } else if may_borrow && is_small(s, table)? {
                    Role::Borrowed
                } else {
                    return Ok(InitialValue::Other { kind: Type::Table, address, look: 0 });
                };
                let id = self.add(s, role, value)?;
                self.unread.push((id, table.clone()));
                id
            }
            (None, Value::UserData(_)) => {
                return Ok(InitialValue::Other {
                    kind: Type::UserData,
                    address,
                    look: look(s, value)?,
                });
            }
            (None, Value::Thread(_)) => {
                return Ok(InitialValue::Other { kind: Type::Thread, address: 0, look: 0 });
            }
            (None, _) => return Ok(InitialValue::Other { kind: Type::Function, address, look: 0 }),
        };
        self.starts.node_mut(id).names |= key.bits();
        Ok(InitialValue::Node(id))
    }

    pub(super) fn add(&mut self, s: &mut Scope<'_>, role: Role, object: &Value) -> Result<Id> {
        let id = self.starts.add(s, role, object)?;
        self.ids.insert(address(s, object)?, id);
        self.pinned.push(object.clone());
        Ok(id)
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = (Key, Cell)> {
        self.locals.iter().filter_map(|(key, (cell, _))| Some((key.clone(), cell.clone()?)))
    }
}

fn locals(s: &mut Scope<'_>, products: &Products) -> Result<BTreeMap<Key, (Option<Cell>, Value)>> {
    let mut by_name: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for local in &products.shared_locals {
        let mut s = s.scope();
        let cell = Cell { function: local.closure.clone(), index: local.upvalue };
        let upvalue = s.upvalues(&cell.function)?.swap_remove(cell.index);
        by_name.entry(upvalue.name).or_default().push((Some(cell), s.read(upvalue.value)?));
    }
    for (name, value) in &products.last_locals {
        by_name.entry(name.clone()).or_insert_with(|| vec![(None, value.clone())]);
    }
    let mut locals = BTreeMap::new();
    for (name, all) in by_name {
        let count = all.len();
        let key = |rank| Key::Local(name.as_str().into(), rank, count);
        locals.extend(all.into_iter().enumerate().map(|(rank, local)| (key(rank), local)));
    }
    Ok(locals)
}

fn is_small(s: &mut Scope<'_>, table: &Owned<Table>) -> Result<bool> {
    let mut entries = s.entries(table);
    for _ in 0..=MAX_BORROWED_ENTRIES {
        if s.scope().next::<Local, Local>(&mut entries)?.is_none() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The digest of how a userdata prints, less its address: a vector's tells its value.
fn look(s: &mut Scope<'_>, value: &Value) -> Result<u64> {
    match s.to_string(value) {
        Ok(text) => Ok(digest(text.rsplit_once(": ").map_or(&*text, |(name, last)| {
            let is_address = last.len() >= 8
                && last.trim_start_matches("0x").bytes().all(|byte| byte.is_ascii_hexdigit());
            if is_address { name } else { &text }
        }))),
        Err(error) if matches!(error.kind(), ErrorKind::TimeLimit | ErrorKind::Interrupted) => {
            Err(error)
        }
        Err(_) => Ok(0),
    }
}
