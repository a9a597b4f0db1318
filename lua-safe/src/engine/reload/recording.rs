//! Records the writes made by a top level's one-time side effects: a module's first run, an object's
//! `Start`, and a task's run up to its first wait.
//!
//! A reload does not repeat these, so their writes must not be mistaken for the initial values of the
//! file's variables. They are taken out while the initial values are read, and put back afterwards.

use super::backup::Backup;
use super::initial_values::InitialValue;
use super::key::{Key, address};
use super::once::Calls;
use super::run::{Cell, Run};
use super::side_effects::{Effect, Place};
use super::walk::is_engine_metatable;
use crate::debug::{CallFrame, CallKind, NamedGlobal};
use crate::engine::util::for_each_entry;
use crate::{Local, Owned, Result, Scope, Table, Type, Value};
use std::collections::{BTreeMap, HashSet};

const MAX_DEPTH: u32 = 32;
/// Once it has this many entries to look at, one recording takes on no further table.
const MAX_ENTRIES: usize = 20_000;
/// After this many in one run, only the variables themselves are looked at.
const MAX_ENTRIES_PER_RUN: usize = 2_000_000;

/// A recording that has begun, with the values from before the side effect.
pub(super) struct Recording {
    calls: Calls,
    variables: Vec<(Place, Value)>,
    tables: Backup,
}

impl Recording {
    /// `None` unless a known file's top level is running beneath this callback.
    pub(super) fn begin(
        s: &mut Scope<'_>,
        running_calls: impl FnOnce(&str) -> Option<Calls>,
    ) -> Result<Option<Recording>> {
        let mut s = s.scope();
        let Some(frame) = top_level(&s) else { return Ok(None) };
        let (Some(calls), Some(chunk)) = (running_calls(frame.file()), s.function_of(&frame)?)
        else {
            return Ok(None);
        };
        let known = calls.side_effects(|side_effects| side_effects.globals.clone());
        let globals = known.map_or_else(|| s.products(chunk).map(|made| made.globals), Ok)?;
        let environment = s.environment(chunk).and_then(|table| s.keep(table))?;

        let mut variables = Vec::new();
        for local in s.locals(&frame)? {
            variables.push((Place::Local(local.name), s.read(local.value)?));
        }
        let mut roots: Vec<Value> =
            variables.iter().map(|(_, value)| Value::clone(value)).collect();
        for NamedGlobal { name, is_assigned, .. } in &globals {
            let value = Key::named(name).get(&mut s, &environment)?;
            if *is_assigned {
                variables
                    .push((Place::Field(environment.clone(), Key::named(name)), value.clone()));
            }
            roots.extend((name != "package").then_some(value));
        }
        let spent = calls.side_effects(|side_effects| side_effects.entries);
        let allowed = MAX_ENTRIES.min(MAX_ENTRIES_PER_RUN.saturating_sub(spent));
        let (tables, entries) = tables_under(&mut s, roots, &environment, allowed)?;
        calls.side_effects(|side_effects| {
            (side_effects.globals, side_effects.entries) = (Some(globals), spent + entries)
        });
        Ok(Some(Recording { calls, variables, tables: Backup::of_tables(&mut s, &tables)? }))
    }
}

fn top_level(s: &Scope<'_>) -> Option<CallFrame> {
    (0..MAX_DEPTH).map_while(|level| s.frame_at(level)).find(|call| call.kind() == CallKind::Chunk)
}

/// The tables that `roots` lead to, nearest first, with the number of their entries. Script objects
/// are left out, since they are given back as they are.
fn tables_under(
    s: &mut Scope<'_>,
    mut roots: Vec<Value>,
    environment: &Owned<Table>,
    allowed: usize,
) -> Result<(Vec<Owned<Table>>, usize)> {
    let mut seen = HashSet::from([s.address(environment)?]);
    let (mut tables, mut entries, mut done) = (Vec::new(), 0, 0);
    while done < roots.len() && entries < allowed {
        done += 1;
        let Value::Table(kept) = roots[done - 1].clone() else { continue };
        let mut s = s.scope();
        let metatable = s.metatable(&kept)?;
        if !seen.insert(s.address(&kept)?)
            || metatable.map_or(Ok(false), |metatable| is_engine_metatable(&mut s, metatable))?
        {
            continue;
        }
        let table: Local<Table> = s.read(&kept)?;
        for_each_entry(&mut s, table, |s, _, value| {
            entries += 1;
            if s.type_of(value)? == Type::Table {
                roots.push(s.read(value)?);
            }
            Ok(())
        })?;
        tables.push(kept);
    }
    s.charge(entries)?;
    Ok((tables, entries))
}

impl Recording {
    pub(super) fn end(self, s: &mut Scope<'_>) -> Result<()> {
        let mut s = s.scope();
        let frame = top_level(&s);
        let mut locals = frame.map_or(Ok(Vec::new()), |frame| s.locals(&frame))?.into_iter();
        let mut effects = Vec::new();
        for (place, before) in self.variables {
            let after = match &place {
                Place::Field(table, key) => key.get(&mut s, table)?,
                Place::Local(_) => {
                    locals.next().map_or(Ok(before.clone()), |now| s.read(now.value))?
                }
            };
            if !is_same(&s, &before, &after)? {
                effects.push(Effect { place, before, after });
            }
        }
        for write in self.tables.writes(&mut s)? {
            let place = write.key.map(|key| Place::Field(write.table, key));
            effects.extend(place.map(|place| Effect {
                place,
                before: write.before,
                after: write.after,
            }));
        }
        self.calls.side_effects(|side_effects| side_effects.effects.extend(effects));
        Ok(())
    }
}

fn is_same(s: &Scope<'_>, left: &Value, right: &Value) -> Result<bool> {
    Ok(InitialValue::plain(left) == InitialValue::plain(right)
        && address(s, left)? == address(s, right)?)
}

/// The effects that are out for the moment, newest first.
pub(super) struct TakenOut(Vec<Effect>);

fn only_local(name: &str) -> Key {
    Key::Local(name.into(), 0, 1)
}

impl TakenOut {
    /// Takes out each effect that the text has not overwritten since.
    pub(super) fn of(s: &mut Scope<'_>, calls: &Calls, run: &mut Run) -> Result<TakenOut> {
        let mut taken = Vec::new();
        for effect in calls.side_effects(std::mem::take).effects.into_iter().rev() {
            match &effect.place {
                Place::Field(table, key) => {
                    let now = key.get(s, table)?;
                    if !is_same(s, &now, &effect.after)? {
                        continue;
                    }
                    key.set(s, table, &effect.before)?;
                }
                Place::Local(name) => match run.locals.get_mut(&only_local(name)) {
                    Some((Some(cell), now)) if is_same(s, now, &effect.after)? => {
                        s.set_upvalue(&cell.function, cell.index, &effect.before)?;
                        *now = effect.before.clone();
                    }
                    _ => continue,
                },
            }
            taken.push(effect);
        }
        Ok(TakenOut(taken))
    }

    /// `kept` gives the old table that stands for a new one. Where the game's value has been kept, a
    /// number moves by as much as it did, and an item goes to the end of its list.
    pub(super) fn put_back(
        self,
        s: &mut Scope<'_>,
        cells: &BTreeMap<Key, Cell>,
        kept: impl Fn(usize) -> Option<Owned<Table>>,
    ) -> Result<()> {
        for Effect { place, before, after } in self.0.into_iter().rev() {
            let moved = |now| match (now, &before, &after) {
                (Value::Number(now), &Value::Number(from), Value::Number(to)) if now != from => {
                    Value::Number(now + (to - from))
                }
                _ => after.clone(),
            };
            match place {
                Place::Local(name) => {
                    let Some(cell) = cells.get(&only_local(&name)) else { continue };
                    let value = moved(cell.read(s)?.1);
                    s.set_upvalue(&cell.function, cell.index, value)?;
                }
                Place::Field(table, key) => {
                    let old = kept(s.address(&table)?);
                    let is_next_item = key == Key::index(s.len(&table)? + 1);
                    if let Some(old) = &old {
                        let now = key.get(s, old)?;
                        if is_next_item {
                            s.append(old, &after)
                        } else {
                            key.set(s, old, &moved(now))
                        }?;
                    }
                    let now = key.get(s, &table)?;
                    key.set(s, &table, &moved(now))?;
                }
            }
        }
        Ok(())
    }
}
