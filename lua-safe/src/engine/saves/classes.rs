//! Tells classes from data, and reads what saves need of a class. Nothing here runs a script.
//! `class_paths.lua` finds their names.

use super::environments::Environment;
use crate::engine::util::{for_each_entry, truncated};
use crate::{Function, Local, Owner, Result, Scope, Table, Type};

/// No class has more bases than this.
const LONGEST_CHAIN: usize = 100;

fn field<'s>(s: &mut Scope<'s>, table: Local<'_, Table>, key: &str) -> Result<Option<Local<'s>>> {
    s.raw_get(table, key)
}

/// The table under a key, if that is one.
pub(super) fn table_field<'s>(
    s: &mut Scope<'s>,
    table: Local<'_, Table>,
    key: &str,
) -> Result<Option<Local<'s, Table>>> {
    let value: Local = s.raw_get(table, key)?;
    if s.type_of(value)? == Type::Table { s.read(value).map(Some) } else { Ok(None) }
}

pub(super) fn indexes_itself(s: &mut Scope<'_>, table: Local<'_, Table>) -> Result<bool> {
    table_field(s, table, "__index")?.map_or(Ok(false), |index| s.raw_equal(index, table))
}

/// Whether a table is a metatable with an `__index`, or is called to make instances and holds one.
fn is_class(s: &mut Scope<'_>, table: Local<'_, Table>) -> Result<bool> {
    let s = &mut *s.scope();
    if field(s, table, "__index")?.is_some() {
        return Ok(true);
    }
    let Some(metatable) = s.metatable(table)? else { return Ok(false) };
    if field(s, metatable, "__call")?.is_none() || indexes_itself(s, metatable)? {
        return Ok(false);
    }
    let mut holds_one = false;
    for_each_entry(s, table, |s, _, value| {
        if s.type_of(value)? == Type::Table {
            let value: Local<Table> = s.read(value)?;
            holds_one |= !s.raw_equal(value, metatable)? && indexes_itself(s, value)?;
        }
        s.charge(8)
    })?;
    Ok(holds_one)
}

/// For `class_paths.lua`: `"class"`, `"instance"`, or nothing for any other table, such as a module.
pub(super) fn kind_of_table(
    s: &mut Scope<'_>,
    table: Local<'_, Table>,
) -> Result<Option<&'static str>> {
    if is_class(s, table)? {
        return Ok(Some("class"));
    }
    let Some(metatable) = s.metatable(table)? else { return Ok(None) };
    // The second is so of script objects.
    let is_instance =
        indexes_itself(s, metatable)? || field(s, metatable, "__metatable")?.is_some();
    Ok(is_instance.then_some("instance"))
}

/// Whether a field that holds this table is saved as a name, if the table has one.
pub(super) fn is_saved_by_name(
    s: &mut Scope<'_>,
    environment: &Environment<'_>,
    table: Local<'_, Table>,
) -> Result<bool> {
    let s = &mut *s.scope();
    let is_named: Local<Table> = s.raw_get(environment.record, "is_named")?;
    Ok(s.raw_get::<Option<bool>>(is_named, table)?.is_some() || is_class(s, table)?)
}

/// Whether a save may give this table to scripts. An edited one could name any, so this takes only
/// classes and tables of methods, and no library or environment.
pub(super) fn may_be_held(
    s: &mut Scope<'_>,
    environment: &Environment<'_>,
    table: Local<'_, Table>,
) -> Result<bool> {
    if s.owner_of_environment(table)?.is_some() {
        return Ok(false);
    } else if is_saved_by_name(s, environment, table)? {
        return Ok(true);
    }
    let (mut has_methods, mut has_natives) = (false, false);
    for_each_entry(s, table, |s, _, value| {
        if s.type_of(value)? == Type::Function {
            let function: Local<Function> = s.read(value)?;
            let is_native = s.defined_at(function)?.is_none();
            (has_methods, has_natives) = (has_methods | !is_native, has_natives | is_native);
        }
        s.charge(8)
    })?;
    Ok(has_methods && !has_natives)
}

/// Makes a class its own `__index` if it has none, as the `new` of many classes does.
pub(super) fn index_itself(
    s: &mut Scope<'_>,
    environment: &Environment<'_>,
    class: Local<'_, Table>,
) -> Result<()> {
    if field(s, class, "__index")?.is_some() {
        return Ok(());
    }
    // Such a class may be an instance of its base, and have no methods of its own.
    let has_base = s.metatable(class)?.map_or(Ok(false), |base| indexes_itself(s, base))?;
    let is_environment = s.owner_of_environment(class)?.is_some();
    if (has_base && !is_environment) || may_be_held(s, environment, class)? {
        s.raw_set(class, "__index", class)?;
    }
    Ok(())
}

/// Whether a table has no other fields than `__index` and `__mode`, and one of them at least, as a
/// metatable has that is written out in the call of `setmetatable`.
pub(super) fn is_simple_metatable(s: &mut Scope<'_>, table: Local<'_, Table>) -> Result<bool> {
    let s = &mut *s.scope();
    let mut entries = s.entries(table);
    for count in 0.. {
        let Some((key, value)) = s.next::<Local, Local>(&mut entries)? else {
            return Ok(count > 0);
        };
        let key = if s.type_of(key)? == Type::String { s.read::<&[u8]>(key)? } else { b"" };
        match (key, s.type_of(value)?) {
            (b"__index", Type::Table) if !s.raw_equal(value, table)? => {}
            (b"__mode", Type::String) => {}
            _ => break,
        }
    }
    Ok(false)
}

/// A number that follows the names and lines of a class's functions, and its fields of text.
pub(super) fn digest(s: &mut Scope<'_>, class: Local<'_, Table>) -> Result<u64> {
    let mut sum = 0_u32;
    for_each_entry(s, class, |s, key, value| {
        if s.type_of(key)? != Type::String {
            return s.charge(8);
        }
        let mut hasher = crc32fast::Hasher::new();
        let key: &[u8] = s.read(key)?;
        hasher.update(key);
        match s.type_of(value)? {
            Type::String => {
                hasher.update(s.read::<&[u8]>(value).map(|it| &it[..it.len().min(256)])?)
            }
            Type::Function => {
                let function: Local<Function> = s.read(value)?;
                hasher.update(&s.defined_at(function)?.map_or(0, |it| it.line).to_le_bytes());
            }
            _ => return s.charge(8),
        }
        sum = sum.wrapping_add(hasher.finalize());
        s.charge(20 + key.len() / 64)
    })?;
    Ok(sum.into())
}

/// The tables with weak keys that are upvalues of a class's methods, by their names. Class
/// libraries list their instances there, or keep private fields. Only functions of `owner` count,
/// since a mod could put anyone's into its class.
pub(super) fn private_tables<'s>(
    s: &mut Scope<'s>,
    class: Local<'_, Table>,
    owner: Owner,
) -> Result<Local<'s, Table>> {
    let found = s.create_table()?;
    let s = &mut *s.scope();
    let (mut holder, mut seen) = (s.read::<Local<Table>>(class)?, Vec::new());
    for _ in 0..LONGEST_CHAIN {
        let mut names = Vec::new();
        for_each_entry(s, holder, |s, key, value| {
            if (s.type_of(key)?, s.type_of(value)?) == (Type::String, Type::Function) {
                names.push(s.read::<&[u8]>(key)?.to_vec());
            }
            s.charge(8)
        })?;
        names.sort_unstable();
        for name in names {
            let s = &mut *s.scope();
            let method: Local<Function> = s.raw_get(holder, &*name)?;
            if s.owner_of(method)? == owner {
                add_weak_upvalues(s, method, found, &mut seen)?;
            }
        }
        let index = match table_field(s, holder, "__index")? {
            Some(index) if !s.raw_equal(index, holder)? => Some(index),
            _ => s.metatable(holder)?.map_or(Ok(None), |it| table_field(s, it, "__index"))?,
        };
        match index {
            Some(index) if s.owner_of_environment(index)?.is_none() => holder = index,
            _ => break,
        }
    }
    Ok(found)
}

fn add_weak_upvalues(
    s: &mut Scope<'_>,
    function: Local<'_, Function>,
    found: Local<'_, Table>,
    seen: &mut Vec<usize>,
) -> Result<()> {
    for upvalue in s.upvalues(function)? {
        s.charge(20)?;
        let address = s.address(upvalue.value)?;
        if s.type_of(upvalue.value)? != Type::Table || seen.contains(&address) {
            continue;
        }
        let mode = s.metatable(upvalue.value)?.map_or(Ok(None), |it| field(s, it, "__mode"))?;
        if mode.is_some_and(|mode| s.read::<&[u8]>(mode).is_ok_and(|it| it.contains(&b'k'))) {
            // A base class in another file may use the same name.
            let mut name = upvalue.name;
            while field(s, found, &name)?.is_some() {
                name.push('\'');
            }
            seen.push(address);
            s.raw_set(found, name, upvalue.value)?;
        }
    }
    Ok(())
}

/// A path as a message shows it.
pub(super) fn shown(path: &[u8]) -> String {
    let path = truncated(path, 200);
    let (kind, keys) = path.split_once('\0').unwrap_or((&path, ""));
    let keys = keys.replace('\0', ".");
    match kind {
        "global" => format!("'{keys}'"),
        "name" => format!("'{keys}' of `NameClass`"),
        "exports" => format!("'{keys}' in what init.lua returns"),
        kind => format!("'{keys}' in a {kind}"),
    }
}
