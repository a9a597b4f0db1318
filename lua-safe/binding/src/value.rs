//! Lua's types, and a value of any of them.

use crate::convert::Number;
use crate::raw::{Place, Scalar};
use crate::{FromLua, Function, Local, Nil, Owned, Result, Scope, Table, Thread, ToLua};
use std::fmt;

/// The type of a Lua value. It displays as `type` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `nil`.
    Nil,
    /// `true` or `false`.
    Boolean,
    /// A bare pointer, which only C code makes.
    LightUserData,
    /// A double.
    Number,
    /// Any bytes.
    String,
    /// A table.
    Table,
    /// A function of a script or of the host.
    Function,
    /// An object of the host or of a library.
    UserData,
    /// A coroutine.
    Thread,
}

impl Type {
    #[inline(always)]
    pub(crate) fn from_tag(tag: i32) -> Type {
        match tag {
            lua_sys::LUA_TBOOLEAN => Type::Boolean,
            lua_sys::LUA_TLIGHTUSERDATA => Type::LightUserData,
            lua_sys::LUA_TNUMBER => Type::Number,
            lua_sys::LUA_TSTRING => Type::String,
            lua_sys::LUA_TTABLE => Type::Table,
            lua_sys::LUA_TFUNCTION => Type::Function,
            lua_sys::LUA_TUSERDATA => Type::UserData,
            lua_sys::LUA_TTHREAD => Type::Thread,
            _ => Type::Nil,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Type::Nil => "nil",
            Type::Boolean => "boolean",
            Type::Number => "number",
            Type::String => "string",
            Type::Table => "table",
            Type::Function => "function",
            Type::LightUserData | Type::UserData => "userdata",
            Type::Thread => "thread",
        })
    }
}

/// Any Lua value, owned by the host: plain values are copied, and the rest are kept.
///
/// To look at a value without copying or keeping it, take a [`Local`] and ask
/// [`Scope::type_of`].
#[derive(Clone, Default)]
pub enum Value {
    /// `nil`.
    #[default]
    Nil,
    /// `true` or `false`.
    Boolean(bool),
    /// A number.
    Number(f64),
    /// A string, which need not be UTF-8.
    String(Vec<u8>),
    /// A table.
    Table(Owned<Table>),
    /// A function.
    Function(Owned<Function>),
    /// A userdata, light or full.
    UserData(Owned),
    /// A coroutine.
    Thread(Owned<Thread>),
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Nil => f.write_str("Nil"),
            Value::Boolean(b) => write!(f, "Boolean({b})"),
            Value::Number(n) => write!(f, "Number({})", Number(*n)),
            Value::String(bytes) => match str::from_utf8(bytes) {
                Ok(text) => write!(f, "String({text:?})"),
                Err(_) => write!(f, "String(b\"{}\")", bytes.escape_ascii()),
            },
            Value::Table(kept) => write!(f, "Table({kept:?})"),
            Value::Function(kept) => write!(f, "Function({kept:?})"),
            Value::UserData(kept) => write!(f, "UserData({kept:?})"),
            Value::Thread(kept) => write!(f, "Thread({kept:?})"),
        }
    }
}

impl FromLua for Value {
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        let place: Place = s.frame.place(value)?;
        if let Some(plain) = s.frame.scalar(place).and_then(Self::__from_scalar) {
            return Ok(plain);
        }
        Ok(match s.frame.type_of(place) {
            Type::String => Value::String(s.read(value)?),
            Type::Table => Value::Table(s.frame.keep(place)?),
            Type::Function => Value::Function(s.frame.keep(place)?),
            Type::Thread => Value::Thread(s.frame.keep(place)?),
            _ => Value::UserData(s.frame.keep(place)?),
        })
    }

    #[inline]
    fn __from_scalar(scalar: Scalar) -> Option<Self> {
        Some(match scalar {
            Scalar::Nil => Value::Nil,
            Scalar::Boolean(b) => Value::Boolean(b),
            Scalar::Number(n) => Value::Number(n),
        })
    }
}

impl ToLua for &Value {
    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        match self {
            Value::Nil => Nil.to_lua(s),
            Value::Boolean(b) => b.to_lua(s),
            Value::Number(n) => n.to_lua(s),
            Value::String(bytes) => bytes.to_lua(s),
            Value::Table(kept) => kept.to_lua(s),
            Value::Function(kept) => kept.to_lua(s),
            Value::UserData(kept) => kept.to_lua(s),
            Value::Thread(kept) => kept.to_lua(s),
        }
    }
}

impl ToLua for Value {
    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        (&self).to_lua(s)
    }
}
