//! `Variant`, as the host sees it.

use super::content::{Content, Form, new_variant};
use super::unbox::for_host;
use crate::api::{Api, LuaType};
use crate::convert::FromSlot;
use crate::{FromLua, Local, Owned, Result, Scope, ToLua};

/// A variant that the host keeps. Clones are the same variant.
///
/// As a callback's parameter it takes a script's `Variant`, or converts any other value to one.
///
/// ```
/// # use lua_safe::{Lua, engine::Variant};
/// # let mut lua = Lua::new()?;
/// # let s = &mut *lua.scope();
/// let names = Variant::new(s, ["ann", "bo"])?;
/// assert_eq!(names.type_name(s)?, "StringVector");
/// assert_eq!(names.get::<Vec<String>>(s)?, ["ann", "bo"]);
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Variant(Owned);

impl Variant {
    /// Converts a value, as a script's `Variant(value)` does. Fails if it cannot be stored.
    ///
    /// Bytes reach Lua as a string: for a `Buffer`, give a [`VectorBuffer`](crate::engine::VectorBuffer).
    pub fn new(s: &mut Scope<'_>, value: impl ToLua) -> Result<Variant> {
        let s = &mut *s.scope();
        let value = s.create(value)?;
        let variant = new_variant(s, value)?;
        s.keep(variant).map(Variant)
    }

    /// A `Float`. Any other number becomes an `Int` or a `Double`.
    pub fn float(s: &mut Scope<'_>, value: f32) -> Result<Variant> {
        let s = &mut *s.scope();
        let variant = Content(Form::Float(value), None).into_variant(s)?;
        s.keep(variant).map(Variant)
    }

    /// The handle inside, to [name](Scope::name_handle) for snapshots or to put outside the game.
    pub fn handle(&self) -> &Owned {
        &self.0
    }

    /// What scripts see as `typeName`.
    pub fn type_name(&self, s: &mut Scope<'_>) -> Result<&'static str> {
        Form::of(&mut s.scope(), &self.0).map(Form::type_name)
    }

    /// Unboxes the value, and converts it to `T`. A `Buffer` converts to a [`VectorBuffer`](crate::engine::VectorBuffer), a
    /// `Vec<u8>` or a `&[u8]`.
    pub fn get<'s, T: FromSlot<'s>>(&self, s: &mut Scope<'s>) -> Result<T> {
        s.escape_as(|s| {
            let variant = s.read(&self.0)?;
            for_host(s, variant)
        })
    }

    /// Assigns in place, as a script's `Set` does.
    pub fn set(&self, s: &mut Scope<'_>, value: impl ToLua) -> Result<()> {
        let s = &mut *s.scope();
        let value = s.create(value)?;
        Content::of(s, value)?.assign(s, &self.0)
    }
}

impl ToLua for &Variant {
    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        s.create(&self.0)
    }

    fn lua_type(api: &mut Api) -> LuaType {
        api.class_type::<Form>()
    }
}

impl ToLua for Variant {
    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        s.create(&self)
    }

    fn lua_type(api: &mut Api) -> LuaType {
        <&Variant>::lua_type(api)
    }
}

impl FromLua for Variant {
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        if s.is_a::<Form>(value)? { s.keep(value).map(Variant) } else { Variant::new(s, value) }
    }
}
