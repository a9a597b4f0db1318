//! Conversions of [`Value`], which holds a Lua value of any type.

use crate::raw::{Peek, Place, Scalar};
use crate::{FromLua, Local, Nil, Result, Scope, ToLua, Type, Value};

impl FromLua for Value {
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        let place: Place = s.frame.place(value)?;
        match s.frame.type_of(place) {
            Type::String => s.read(value).map(Value::String),
            _ => s.frame.keep_value(place),
        }
    }

    #[inline]
    fn __from_scalar(scalar: Scalar) -> Option<Self> {
        Some(Value::from_scalar(scalar))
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

    #[inline]
    fn __peek(this: &Self) -> Peek<'_> {
        match *this {
            Value::Nil => Peek::Scalar(Scalar::Nil),
            Value::Boolean(flag) => Peek::Scalar(Scalar::Boolean(flag)),
            Value::Number(number) => Peek::Scalar(Scalar::Number(number)),
            _ => Peek::Other,
        }
    }
}
