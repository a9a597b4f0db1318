//! The types that are numbers, booleans, strings and entities in Lua.

use super::entity::LuaEntity;
use crate::ecs::shapes;
use bevy_ecs::prelude::*;
use bevy_reflect::{PartialReflect, TypeInfo};
use lua_safe::{Error, FromLua, Local, Nil, Result, Scope, Type};
use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

/// Up to this size, a double holds every whole number.
const EXACT: u128 = 1 << 53;

pub(crate) enum Plain<'v> {
    Nil,
    Boolean(bool),
    Number(f64),
    Text(Cow<'v, str>),
    Entity(Entity),
}

macro_rules! for_integers {
    ($each:ident) => {
        $each!(u32 i32 usize u64 i64 u8 i8 u16 i16 isize u128 i128)
    };
}

impl<'v> Plain<'v> {
    #[inline]
    pub(crate) fn of(value: &'v dyn PartialReflect) -> Option<Plain<'v>> {
        let any: &dyn Any = value.try_as_reflect()?.as_any();
        let type_id = any.type_id();
        macro_rules! convert {
            ($T:ty, $convert:expr) => {
                if type_id == TypeId::of::<$T>() {
                    return any.downcast_ref::<$T>().map($convert);
                }
            };
        }
        macro_rules! integers {
            ($($T:ty)*) => {$(
                convert!($T, |it| integer(*it as f64, it));
                convert!(NonZero<$T>, |it| integer(it.get() as f64, it));
            )*};
        }
        convert!(f32, |it| Plain::Number(f64::from(*it)));
        convert!(f64, |it| Plain::Number(*it));
        convert!(bool, |it| Plain::Boolean(*it));
        convert!(Entity, |it| Plain::Entity(*it));
        for_integers!(integers);
        convert!(Duration, |it| Plain::Number(it.as_secs_f64()));
        convert!(char, |it| Plain::Text(it.to_string().into()));
        convert!(Name, |it| Plain::Text(it.as_str().into()));
        shapes::text(value).map(Plain::Text)
    }

    #[inline]
    pub(crate) fn create<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        match self {
            Plain::Nil => s.create(Nil),
            Plain::Boolean(flag) => s.create(flag),
            Plain::Number(number) => s.create(number),
            Plain::Text(text) => s.create(&*text),
            Plain::Entity(entity) => s.create(LuaEntity(entity)),
        }
    }
}

/// One that a double might round is a string of digits.
fn integer<'v>(rounded: f64, exact: &dyn ToString) -> Plain<'v> {
    match rounded.abs() < EXACT as f64 {
        true => Plain::Number(rounded),
        false => Plain::Text(exact.to_string().into()),
    }
}

fn read_integer<'s, T>(s: &mut Scope<'s>, value: Local<'s>) -> Result<T>
where
    T: FromLua + std::str::FromStr + ToString,
{
    if size_of::<T>() > 4 && s.type_of(value)? == Type::String {
        let digits: &str = s.read(value)?;
        let is_large = digits.parse::<f64>().is_ok_and(|it| it.abs() >= EXACT as f64);
        if let Some(number) = digits.parse().ok().filter(|_| is_large) {
            return Ok(number);
        }
    }
    T::from_lua(value, s)
}

type Build = for<'s> fn(&mut Scope<'s>, Local<'s>) -> Result<Box<dyn PartialReflect>>;

/// A plain type's name in the notation of LuaLS, and how a value of it is made.
pub(crate) fn describe(info: &TypeInfo) -> Option<(&'static str, Build)> {
    let type_id = info.type_id();
    macro_rules! plain {
        ($T:ty, $name:literal, |$s:ident, $value:ident| $make:expr) => {
            if type_id == TypeId::of::<$T>() {
                let build: Build = |$s, $value| Ok(Box::<$T>::new($make));
                return Some(($name, build));
            }
        };
        ($T:ty, $name:literal) => {
            plain!($T, $name, |s, value| s.read(value)?)
        };
    }
    macro_rules! integers {
        ($($T:ty)*) => {$(
            plain!($T, "integer", |s, value| read_integer(s, value)?);
            plain!(NonZero<$T>, "integer", |s, value| NonZero::new(read_integer(s, value)?)
                .ok_or_else(|| Error::mismatch("an integer other than 0", 0))?);
        )*};
    }
    plain!(f32, "number");
    plain!(f64, "number");
    plain!(bool, "boolean");
    plain!(String, "string");
    plain!(Entity, "Entity", |s, value| s.read::<LuaEntity>(value)?.0);
    for_integers!(integers);
    plain!(Duration, "number");
    plain!(char, "string");
    plain!(PathBuf, "string");
    plain!(Cow<'static, str>, "string", |s, value| s.read::<String>(value)?.into());
    plain!(Name, "string", |s, value| Name::new(s.read::<String>(value)?));
    plain!(&'static str, "string", |_s, _value| None
        .ok_or_else(|| Error::host("scripts cannot make a &'static str"))?);
    None
}
