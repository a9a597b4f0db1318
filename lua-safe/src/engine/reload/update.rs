//! One reload: running a file's new text, and folding what it has made into the living state.

use super::backup::{Backup, Write};
use super::initial_values::{GLOBALS, Id, InitialValue, LOCALS, Role};
use super::key::{Key, address};
use super::merge::{Merge, Slot, Target};
use super::recording::TakenOut;
use super::run::{Cell, Run};
use super::script::{Script, Variables};
use crate::debug::{Location, NamedGlobal};
use crate::engine::handlers::Dispatcher;
use crate::engine::tasks::Tasks;
use crate::engine::util::for_each_entry;
use crate::{Error, ErrorKind, Function, Local, Owned, Result, Scope, Table, Value};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

pub(super) struct Update<'a> {
    pub(super) script: &'a Script,
    pub(super) variables: &'a Variables,
    pub(super) chunk: Owned<Function>,
    pub(super) claimed: &'a Owned<Table>,
    pub(super) engine: Option<&'a (Dispatcher, Tasks)>,
}

/// The file's variables, and the engine's list of the objects that are due an `OnReload`.
type Updated = (Variables, Option<Owned>);

impl Update<'_> {
    /// If this fails, the scripts' tables and upvalues are as they were.
    ///
    /// The memory limit holds for the new text. The copy for undoing it comes on top, since a state
    /// that is half full could otherwise never reload.
    pub(super) fn apply(&self, s: &mut Scope<'_>) -> Result<Updated> {
        let limit = s.memory_limit();
        s.set_memory_limit(with_room(limit));
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let (used, roots) = (s.memory_used(), self.roots(s)?);
            let backup = Backup::take(s, &roots)?;
            let extra = s.memory_used().saturating_sub(used);
            let limit = limit.map(|limit| limit.saturating_add(extra));
            let outcome = catch_unwind(AssertUnwindSafe(|| self.stage(s, &backup, roots, limit)));
            s.set_memory_limit(with_room(limit));
            let restored =
                if matches!(outcome, Ok(Ok(_))) { Ok(()) } else { self.undo(s, &backup) };
            restored.and(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
        }));
        s.set_memory_limit(limit);
        let updated = outcome.unwrap_or_else(|panic| resume_unwind(panic));
        // Keeping a value frees those that were dropped. Until then the copy would count.
        s.keep(self.claimed).and(updated)
    }

    /// The engine undoes its part first, since the `Stop`s that this runs write to the tables too.
    fn stage(
        &self,
        s: &mut Scope<'_>,
        backup: &Backup,
        roots: Vec<Value>,
        limit: Option<usize>,
    ) -> Result<Updated> {
        let Some((dispatcher, _)) = self.engine else {
            return Ok((self.attempt(s, backup, roots, limit)?.0, None));
        };
        let names = (&*self.script.label, &*self.script.running_as);
        let (variables, objects) = dispatcher.reload(s, &self.script.environment, names, |s| {
            self.attempt(s, backup, roots, limit).inspect_err(|_| s.set_memory_limit(limit))
        })?;
        Ok((variables, Some(objects)))
    }

    fn undo(&self, s: &mut Scope<'_>, backup: &Backup) -> Result<()> {
        backup.restore(s)?;
        let Some((_, tasks)) = self.engine else { return Ok(()) };
        self.script.calls.take_started().iter().try_for_each(|task| tasks.cancel(s, task))
    }

    fn roots(&self, s: &mut Scope<'_>) -> Result<Vec<Value>> {
        let mut roots = vec![Value::Table(self.script.environment.clone())];
        roots.extend(self.variables.starts.objects(s)?.into_iter().map(|(_, object)| object));
        roots.extend(
            self.variables.cells.values().map(|cell| Value::Function(cell.function.clone())),
        );
        Ok(roots)
    }

    /// Also gives a table from each new table to the old one that stays.
    fn attempt(
        &self,
        s: &mut Scope<'_>,
        backup: &Backup,
        mut roots: Vec<Value>,
        limit: Option<usize>,
    ) -> Result<(Variables, Owned<Table>)> {
        let module = self.script.module_slot(s)?;
        let loaded = module.as_ref().map(|(loaded, key)| key.get(s, loaded)).transpose()?;
        s.set_memory_limit(limit);
        let mut result: Value = match &self.script.module {
            Some(name) => s.call(&self.chunk, name)?,
            None => s.call(&self.chunk, ())?,
        };
        s.set_memory_limit(with_room(limit));
        let returns_object = matches!(result, Value::Table(_) | Value::Function(_));
        if module.is_some() && self.variables.returns_object && matches!(result, Value::Nil) {
            let message = "it no longer returns its module, as if it were only half written";
            return Err(Error::new(
                ErrorKind::Runtime,
                format!("{}: {message}", self.script.label),
            ));
        }
        if let (Value::Nil, Some((loaded, key))) = (&result, &module) {
            result = key.get(s, loaded)?;
        }

        let mut run = Run::new(s, &self.chunk, self.variables.starts.clone(), self.claimed)?;
        let effects = TakenOut::of(s, &self.script.calls, &mut run)?;
        let writes = backup.writes(s)?;
        let mut merge = Merge::new(&mut run, &backup.addresses);
        let target = module.map_or(Target::Nowhere, |(loaded, key)| Target::Field(loaded, key));
        add_variable(s, &mut merge, Key::Result, target, loaded, result)?;
        self.add_locals(s, &mut merge)?;
        self.add_writes(s, &mut merge, writes)?;
        merge.settle(s)?;

        let Merge { replacements, successors, .. } = merge;
        let mut fresh = self.share_locals(s, &run)?;
        fresh.extend(&run.products.tables);
        let mut cells = self.variables.cells.clone();
        cells.extend(run.cells());
        effects.put_back(s, &cells, |fresh| replacements.kept_table(fresh))?;
        roots.extend(run.products.closures.iter().cloned().map(Value::Function));
        roots.extend(run.locals.values().map(|(_, value)| value.clone()));
        replacements.apply(s, &roots, &fresh)?;

        run.starts.sweep(s, &successors)?;
        let variables = Variables::new(s, run.starts, cells, returns_object)?;
        Ok((variables, replacements.kept_tables(s)?))
    }

    fn add_locals(&self, s: &mut Scope<'_>, merge: &mut Merge<'_>) -> Result<()> {
        for (key, (cell, fresh)) in merge.run.locals.clone() {
            let old = self.variables.cells.get(&key);
            let current = old.map(|cell| cell.read(s)).transpose()?.map(|(_, value)| value);
            let target = old.cloned().or(cell).map_or(Target::Nowhere, Target::Cell);
            add_variable(s, merge, key, target, current, fresh)?;
        }
        Ok(())
    }

    fn add_writes(
        &self,
        s: &mut Scope<'_>,
        merge: &mut Merge<'_>,
        writes: Vec<Write>,
    ) -> Result<()> {
        let environment = &self.script.environment;
        let mut written_globals = HashSet::new();
        let first_id = merge.run.first_id;
        let strangers = merge.run.starts.add(s, Role::Borrowed, &Value::Nil)?;
        for Write { table, key, before, after, .. } in writes {
            let Some(key) = key else { continue };
            if let Value::Function(function) = &before {
                merge.displaced.insert(s.address(function)?);
            }
            let node = merge.run.ids.get(&s.address(&table)?).copied();
            let home = node.filter(|id| *id < first_id).unwrap_or(strangers);
            let known = merge.run.starts.node(home).fields.get(&key).copied();
            let old = known
                .map_or_else(|| self.guess(s, merge.run, &key, &before), |old| Ok(Some(old)))?;
            if home == GLOBALS {
                written_globals.insert(key.clone());
            }
            if home != strangers || old.is_some() {
                let new = merge.run.start(s, &key, &after, home == GLOBALS)?;
                let (target, home) = (Target::Field(table, key.clone()), (home, key));
                merge.slots.push_back(Slot {
                    home,
                    target,
                    old,
                    new,
                    current: before,
                    fresh: after,
                });
            }
        }
        // The text may start a global at the very value that it has now.
        for NamedGlobal { name, is_assigned, .. } in merge.run.products.globals.clone() {
            let key = Key::named(&name);
            if is_assigned && !written_globals.contains(&key) {
                let value = key.get(s, environment)?;
                let start = merge.run.start(s, &key, &value, true)?;
                merge.run.starts.node_mut(GLOBALS).fields.insert(key, start);
            }
        }
        merge.run.note_named_globals(s, environment, &written_globals)
    }

    /// Makes up the start of a place that no variable leads to, such as `Game.Units.Orc`, if it holds
    /// a function of this file or a table of those.
    fn guess(
        &self,
        s: &mut Scope<'_>,
        run: &mut Run,
        key: &Key,
        value: &Value,
    ) -> Result<Option<InitialValue>> {
        if let Some(&id) = run.ids.get(&address(s, value)?).filter(|id| **id > LOCALS) {
            return Ok(Some(InitialValue::Node(id)));
        }
        let id: Id = match value {
            Value::Function(function) => match s.defined_at(function)? {
                Some(Location { file, .. }) if file == self.script.label => {
                    run.add(s, Role::Function, value)?
                }
                _ => return Ok(None),
            },
            Value::Table(table) => {
                let (mut s, mut methods) = (s.scope(), BTreeMap::new());
                let table: Local<Table> = s.read(table)?;
                for_each_entry(&mut s, table, |s, key, field| {
                    if let (Some(key), field @ Value::Function(_)) =
                        (Key::of(s, key)?, s.read(field)?)
                    {
                        methods.extend(self.guess(s, run, &key, &field)?.map(|start| (key, start)));
                    }
                    Ok(())
                })?;
                if methods.is_empty() {
                    return Ok(None);
                }
                let id = run.add(&mut s, Role::Own, value)?;
                run.starts.node_mut(id).fields = methods;
                id
            }
            _ => return Ok(None),
        };
        run.starts.node_mut(id).names = key.bits();
        Ok(Some(InitialValue::Node(id)))
    }

    /// Gives the new closures the old locals. Answers with the ids of the upvalues that the run made.
    fn share_locals(&self, s: &mut Scope<'_>, run: &Run) -> Result<HashSet<usize>> {
        let mut shared: HashMap<usize, &Cell> = HashMap::new();
        for (key, cell) in run.cells() {
            if let Some(old) = self.variables.cells.get(&key) {
                shared.insert(cell.read(s)?.0, old);
            }
        }
        let mut made = HashSet::new();
        for closure in &run.products.closures {
            let mut s = s.scope();
            for (index, upvalue) in s.upvalues(closure)?.iter().enumerate() {
                made.insert(upvalue.id);
                if let Some(old) = shared.get(&upvalue.id) {
                    s.join_upvalue(closure, index, &old.function, old.index)?;
                }
            }
        }
        Ok(made)
    }
}

/// The limit while the state is copied, merged or restored. There still is one, since finalizers
/// can run. The copy of a small closure takes several times its size.
fn with_room(limit: Option<usize>) -> Option<usize> {
    limit.map(|limit| limit.saturating_mul(8))
}

/// Adds a local or the result. If nothing tells its `current` value, it still holds its start.
fn add_variable(
    s: &mut Scope<'_>,
    merge: &mut Merge<'_>,
    key: Key,
    target: Target,
    current: Option<Value>,
    fresh: Value,
) -> Result<()> {
    let mut old = merge.run.starts.node(LOCALS).fields.get(&key).copied();
    let current = match (current, old) {
        (Some(current), _) => current,
        (None, start) => {
            let object = match start {
                Some(InitialValue::Node(id)) => merge.run.starts.object(s, id)?,
                _ => Value::Nil,
            };
            old = old.filter(|_| !matches!(object, Value::Nil));
            object
        }
    };
    let new = merge.run.start(s, &key, &fresh, true)?;
    merge.slots.push_back(Slot { home: (LOCALS, key), target, old, new, current, fresh });
    Ok(())
}
