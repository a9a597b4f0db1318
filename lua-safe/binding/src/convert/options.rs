//! `nil` and booleans, and the `Option` and the `Box` of any value.

use super::{FromLua, ToLua, pushes};
use crate::api::{Api, LuaType};
use crate::raw::{Frame, Peek, Scalar};
use crate::{Local, Result, Scope};

/// Lua's `nil`, for where `None` would need a type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Nil;

impl ToLua for Nil {
    fn lua_type(_: &mut Api) -> LuaType {
        LuaType::Nil
    }

    pushes!(|_, frame| frame.push_scalar(Scalar::Nil));

    #[inline(always)]
    fn __peek(_: &Self) -> Peek<'_> {
        Peek::Scalar(Scalar::Nil)
    }
}

impl ToLua for bool {
    fn lua_type(_: &mut Api) -> LuaType {
        LuaType::Boolean
    }

    pushes!(|this, frame| frame.push_scalar(Scalar::Boolean(this)));

    #[inline(always)]
    fn __peek(this: &Self) -> Peek<'_> {
        Peek::Scalar(Scalar::Boolean(*this))
    }
}

impl FromLua for bool {
    fn lua_type(_: &mut Api) -> LuaType {
        LuaType::Boolean
    }

    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        let place = s.frame.place(value)?;
        s.frame
            .scalar(place)
            .and_then(Self::__from_scalar)
            .ok_or_else(|| s.frame.unexpected("a boolean", place))
    }

    #[inline(always)]
    fn __from_scalar(scalar: Scalar) -> Option<Self> {
        if let Scalar::Boolean(value) = scalar { Some(value) } else { None }
    }
}

impl<T: ToLua> ToLua for Option<T> {
    fn lua_type(api: &mut Api) -> LuaType {
        T::lua_type(api).optional()
    }

    pushes!(|this, frame| match this {
        Some(value) => frame.push(value),
        None => frame.push(Nil),
    });

    #[inline(always)]
    fn __peek(this: &Self) -> Peek<'_> {
        this.as_ref().map_or(Peek::Scalar(Scalar::Nil), T::__peek)
    }
}

impl<T: FromLua> FromLua for Option<T> {
    fn lua_type(api: &mut Api) -> LuaType {
        T::lua_type(api).optional()
    }

    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        if s.type_of(value)? == crate::Type::Nil {
            Ok(None)
        } else {
            T::from_lua(value, s).map(Some)
        }
    }

    #[inline(always)]
    fn __from_scalar(scalar: Scalar) -> Option<Self> {
        if let Scalar::Nil = scalar { Some(None) } else { T::__from_scalar(scalar).map(Some) }
    }
}

impl<T: ToLua> ToLua for Box<T> {
    fn lua_type(api: &mut Api) -> LuaType {
        T::lua_type(api)
    }

    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        T::to_lua(*self, s)
    }
}

impl<T: FromLua> FromLua for Box<T> {
    fn lua_type(api: &mut Api) -> LuaType {
        T::lua_type(api)
    }

    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        T::from_lua(value, s).map(Box::new)
    }
}
