//! Visiting every table and function that some values lead to.

use crate::debug::Location;
use crate::engine::util::for_each_entry;
use crate::{Function, Local, Result, Scope, Table, Type, Value};
use std::collections::HashSet;

/// Whose an object is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Side {
    Scripts,
    /// Only the Lua code of this crate leads to it, and it is no script object nor part of one.
    Library,
}

/// The objects that are still to be visited.
struct Queue<'s> {
    items: Local<'s, Table>,
    len: usize,
    done: usize,
}

struct Walk<'s> {
    scripts: Queue<'s>,
    library: Queue<'s>,
    seen: HashSet<usize>,
}

/// Calls `visit` once for each table, and each function written in Lua.
/// What `visit` stores in its object is visited too. Gives the addresses of all objects on the way.
pub(super) fn walk(
    s: &mut Scope<'_>,
    roots: &[Value],
    mut visit: impl FnMut(&mut Scope<'_>, Local<'_>, Side) -> Result<()>,
) -> Result<HashSet<usize>> {
    let mut s = s.scope();
    let (scripts, library) = (s.create_table()?, s.create_table()?);
    let mut walk = Walk {
        scripts: Queue { items: scripts, len: 0, done: 0 },
        library: Queue { items: library, len: 0, done: 0 },
        seen: HashSet::new(),
    };
    for root in roots {
        let mut s = s.scope();
        let root = s.create(root)?;
        walk.add(&mut s, root, Side::Scripts)?;
    }
    // The scripts' side comes first, so that whatever both lead to counts as theirs.
    loop {
        let side = if walk.scripts.done < walk.scripts.len { Side::Scripts } else { Side::Library };
        let queue = walk.queue(side);
        if queue.done == queue.len {
            return Ok(walk.seen);
        }
        queue.done += 1;
        let mut s = s.scope();
        let object = s.raw_get(queue.items, queue.done)?;
        visit(&mut s, object, side)?;
        walk.add_parts(&mut s, object, side)?;
    }
}

impl<'s> Walk<'s> {
    fn queue(&mut self, side: Side) -> &mut Queue<'s> {
        if side == Side::Scripts { &mut self.scripts } else { &mut self.library }
    }

    fn add(&mut self, s: &mut Scope<'_>, value: Local<'_>, mut side: Side) -> Result<()> {
        let kind = s.type_of(value)?;
        let is_object = matches!(kind, Type::Table | Type::Function | Type::UserData);
        if !is_object || !self.seen.insert(s.address(value)?) || kind == Type::UserData {
            return Ok(());
        }
        if kind == Type::Function {
            let function: Local<Function> = s.read(value)?;
            let Some(Location { file, .. }) = s.defined_at(function)? else { return Ok(()) };
            if file.starts_with('[') && file.ends_with(']') && file != "[string]" {
                side = Side::Library;
            }
        } else if side == Side::Library
            && let Some(metatable) = s.metatable(value)?
            && is_engine_metatable(s, metatable)?
        {
            side = Side::Scripts;
        }
        let queue = self.queue(side);
        queue.len += 1;
        s.raw_set(queue.items, queue.len, value)
    }

    fn add_parts(&mut self, s: &mut Scope<'_>, object: Local<'_>, side: Side) -> Result<()> {
        if s.type_of(object)? == Type::Function {
            let function: Local<Function> = s.read(object)?;
            for upvalue in s.upvalues(function)? {
                self.add(s, upvalue.value, side)?;
            }
            let environment = s.environment(function)?;
            return self.add(s, environment.any(), side);
        }
        let table: Local<Table> = s.read(object)?;
        if let Some(metatable) = s.metatable(table)? {
            let is_ours = side == Side::Library || is_engine_metatable(s, metatable)?;
            self.add(s, metatable.any(), if is_ours { Side::Library } else { side })?;
        }
        for_each_entry(s, table, |s, key, value| {
            self.add(s, key, side)?;
            self.add(s, value, side)
        })
    }
}

/// The dispatcher keeps its records in protected metatables, under keys that are tables. It undoes
/// and updates those itself.
pub(super) fn is_engine_metatable(s: &mut Scope<'_>, metatable: Local<'_, Table>) -> Result<bool> {
    let mut has_table_key = false;
    if s.scope().raw_get::<Option<Local>>(metatable, "__metatable")?.is_some() {
        for_each_entry(s, metatable, |s, key, _| {
            has_table_key |= s.type_of(key)? == Type::Table;
            Ok(())
        })?;
    }
    Ok(has_table_key)
}
