//! Updates every reference, so that it points at the table that is kept, or at a function's new
//! version.

use super::key::address;
use super::walk::{Side, walk};
use crate::engine::util::for_each_entry;
use crate::{Function, Local, Nil, Owned, Result, Scope, Table, Type, Value};
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub(super) struct Replacements {
    /// By the address of a new table: itself, and the old one that stands for it.
    tables: HashMap<usize, (Owned<Table>, Owned<Table>)>,
    /// By the address of an old function, which the run keeps alive: its new version.
    functions: HashMap<usize, Value>,
}

impl Replacements {
    pub(super) fn add_table(
        &mut self,
        s: &Scope<'_>,
        fresh: &Owned<Table>,
        kept: &Owned<Table>,
    ) -> Result<()> {
        self.tables.insert(s.address(fresh)?, (fresh.clone(), kept.clone()));
        Ok(())
    }

    pub(super) fn add_function(&mut self, s: &Scope<'_>, old: &Value, new: &Value) -> Result<()> {
        if let Value::Function(_) = old {
            self.functions.entry(address(s, old)?).or_insert_with(|| new.clone());
        }
        Ok(())
    }

    pub(super) fn kept_table(&self, fresh: usize) -> Option<Owned<Table>> {
        self.tables.get(&fresh).map(|(_, kept)| kept.clone())
    }

    /// A table from each new table to the old one that stays.
    pub(super) fn kept_tables(&self, s: &mut Scope<'_>) -> Result<Owned<Table>> {
        let mut s = s.scope();
        let map = s.create_table()?;
        self.tables.values().try_for_each(|(fresh, kept)| s.raw_set(map, fresh, kept))?;
        s.keep(map)
    }

    /// Goes through all that `roots` lead to. An old function stays in the tables and upvalues that
    /// are `fresh`: new code that holds one means to call it, not itself.
    pub(super) fn apply(
        &self,
        s: &mut Scope<'_>,
        roots: &[Value],
        fresh: &HashSet<usize>,
    ) -> Result<()> {
        walk(s, roots, |s, object, side| {
            let substitute = |s: &Scope<'_>, holder: usize, value: Local<'_>| -> Result<_> {
                let address = s.address(value)?;
                Ok(match s.type_of(value)? {
                    Type::Table if side == Side::Scripts => {
                        self.tables.get(&address).map(|(_, kept)| Value::Table(kept.clone()))
                    }
                    Type::Function if !fresh.contains(&holder) => {
                        self.functions.get(&address).cloned()
                    }
                    _ => None,
                })
            };
            if s.type_of(object)? == Type::Function {
                let function: Local<Function> = s.read(object)?;
                for (index, upvalue) in s.upvalues(function)?.iter().enumerate() {
                    if let Some(value) = substitute(s, upvalue.id, upvalue.value)? {
                        s.set_upvalue(function, index, value)?;
                    }
                }
                let environment = s.environment(function)?;
                if let Some(Value::Table(kept)) = substitute(s, 0, environment.any())? {
                    s.set_environment(function, &kept)?;
                }
                return Ok(());
            }
            let (table, holder): (Local<Table>, _) = (s.read(object)?, s.address(object)?);
            if let Some(metatable) = s.metatable(table)?
                && let Some(kept) = substitute(s, holder, metatable.any())?
            {
                s.set_metatable(table, kept)?;
            }
            let mut moved: Vec<(Value, Value)> = Vec::new();
            for_each_entry(s, table, |s, key, value| {
                if let Some(value) = substitute(s, holder, value)? {
                    s.raw_set(table, key, value)?;
                }
                if let Some(other) = substitute(s, holder, key)?.filter(|_| side == Side::Scripts) {
                    moved.push((other, s.raw_get(table, key)?));
                    s.raw_set(table, key, Nil)?;
                }
                Ok(())
            })?;
            moved.into_iter().try_for_each(|(key, value)| s.raw_set(table, key, value))
        })
        .map(drop)
    }
}
