//! Which fields are attributes, and the host's access to them.

use super::script_objects::ScriptObjects;
use crate::convert::FromSlot;
use crate::engine::util::for_each_entry;
use crate::{Error, ErrorKind, Handle, Local, Nil, Result, Scope, Table, ToLua, Type};

pub(in crate::engine) fn is_attribute_name(name: &[u8]) -> bool {
    !name.starts_with(b"_") && name != b"node" && name != b"hooks"
}

pub(in crate::engine) fn is_attribute(s: &mut Scope<'_>, key: Local<'_>) -> Result<bool> {
    Ok(s.type_of(key)? != Type::String || is_attribute_name(s.read::<&[u8]>(key)?))
}

fn check_name(name: &str) -> Result<()> {
    match is_attribute_name(name.as_bytes()) {
        true => Ok(()),
        false => Err(Error::new(
            ErrorKind::Misuse,
            format!(
                "'{name}' is no attribute: 'node', 'hooks' and names that begin with '_' are not"
            ),
        )),
    }
}

/// All of an object's own fields, for [`put_back`].
fn copy_fields<'s>(
    s: &mut Scope<'s>,
    object: impl Handle<Kind = Table>,
) -> Result<Local<'s, Table>> {
    let copy = s.create_table()?;
    for_each_entry(s, object, |s, key, value| s.raw_set(copy, key, value))?;
    Ok(copy)
}

/// Runs no script and charges nothing, so it works after a time limit too.
fn put_back(
    s: &mut Scope<'_>,
    object: impl Handle<Kind = Table>,
    copy: Local<'_, Table>,
) -> Result<()> {
    for_each_entry(s, object, |s, key, _| {
        let former: Local = s.raw_get(copy, key)?;
        s.raw_set(object, key, former)
    })?;
    for_each_entry(s, copy, |s, key, value| s.raw_set(object, key, value))
}

/// A new table with an object's attributes.
pub(in crate::engine) fn copy_attributes<'s>(
    s: &mut Scope<'s>,
    object: Local<'_, Table>,
) -> Result<Local<'s, Table>> {
    let copy = s.create_table()?;
    for_each_entry(s, object, |s, key, value| {
        s.charge(8)?;
        if is_attribute(s, key)? { s.raw_set(copy, key, value) } else { Ok(()) }
    })?;
    Ok(copy)
}

/// Gives an object these attributes and no others.
pub(in crate::engine) fn replace_attributes(
    s: &mut Scope<'_>,
    object: Local<'_, Table>,
    attributes: Local<'_, Table>,
) -> Result<()> {
    for_each_entry(s, object, |s, key, _| {
        let new: Local = s.raw_get(attributes, key)?;
        let goes = s.type_of(new)? == Type::Nil && is_attribute(s, key)?;
        if goes { s.raw_set(object, key, Nil) } else { Ok(()) }
    })?;
    for_each_entry(s, attributes, |s, key, value| s.raw_set(object, key, value))
}

/// # Attributes
///
/// An object's own fields are its attributes, except `node`, `hooks` and those whose names begin
/// with `_`.
///
/// ```
/// # use lua_safe::engine::{Engine, ErrorSink};
/// # let mut lua = lua_safe::Lua::new()?;
/// # let mut s = lua.scope();
/// # let engine = Engine::new(&mut s, ErrorSink::default())?;
/// s.run("Wheel = ScriptObject()
///        function Wheel:Start() self.radius = 1; self._angle = 0 end
///        function Wheel:ApplyAttributes() self.diameter = 2 * self.radius end")?;
/// let objects = engine.objects();
/// let wheel = objects.create(&mut s, lua_safe::Nil, "Wheel")?;
///
/// assert_eq!(objects.attribute_names(&mut s, wheel)?, ["radius"]);
/// objects.set_attributes(&mut s, wheel, [("radius", 4)])?;
/// assert_eq!(objects.attribute::<f64>(&mut s, wheel, "diameter")?, 8.0);
/// # Ok::<(), lua_safe::Error>(())
/// ```
impl ScriptObjects {
    /// The names of an object's attributes, sorted. Keys that are not text are left out.
    pub fn attribute_names(
        &self,
        s: &mut Scope<'_>,
        object: impl Handle<Kind = Table>,
    ) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for_each_entry(s, object, |s, key, _| {
            let name = s.read::<&str>(key).ok();
            names.extend(name.filter(|name| is_attribute_name(name.as_bytes())).map(str::to_owned));
            Ok(())
        })?;
        names.sort_unstable();
        Ok(names)
    }

    /// Reads an attribute, and runs no script. One that is not set is `nil`.
    pub fn attribute<'s, T: FromSlot<'s>>(
        &self,
        s: &mut Scope<'s>,
        object: impl Handle<Kind = Table>,
        name: &str,
    ) -> Result<T> {
        check_name(name)?;
        s.raw_get(object, name)
    }

    /// Sets attributes, and then calls `ApplyAttributes` once. If either fails, the object's fields
    /// are as they were. For values of several types, use [`Local`]s or [`Value`](crate::Value)s.
    pub fn set_attributes(
        &self,
        s: &mut Scope<'_>,
        object: impl Handle<Kind = Table>,
        attributes: impl IntoIterator<Item = (impl AsRef<str>, impl ToLua)>,
    ) -> Result<()> {
        let s = &mut *s.scope();
        let before = copy_fields(s, object)?;
        let edit = || {
            for (name, value) in attributes {
                check_name(name.as_ref())?;
                s.set(object, name.as_ref(), value)?;
            }
            self.call(s, object, "ApplyAttributes", ()).map(drop)
        };
        edit().or_else(|error| put_back(s, object, before).and(Err(error)))
    }
}
