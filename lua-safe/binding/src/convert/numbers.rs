//! Numbers. Lua has doubles only, and no conversion rounds an integer.

use super::{FromLua, ToLua, pushes};
use crate::api::{Api, LuaType};
use crate::raw::{Frame, Number, Peek, Place, Scalar};
use crate::{Error, ErrorKind, Local, Result, Scope};
use std::fmt::Display;
use std::time::Duration;

pub(super) fn number<'s>(value: Local<'s>, s: &Scope<'s>, expected: &str) -> Result<f64> {
    let place = s.frame.place(value)?;
    match s.frame.scalar(place) {
        Some(Scalar::Number(number)) => Ok(number),
        _ => Err(s.frame.unexpected(expected, place)),
    }
}

#[cold]
fn inexact(value: impl Display) -> Error {
    let message =
        format!("a Lua number cannot hold {value} exactly; wrap it in `Id` to carry it whole");
    Error::new(ErrorKind::Conversion, message)
}

/// The rest of `FromLua` for a type whose `__from_scalar` takes every number that it can hold.
/// `$range` formats the type's least and greatest values.
macro_rules! through_scalar {
    ($expected:literal, $range:literal) => {
        fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
            let number = number(value, s, $expected)?;
            Self::__from_scalar(Scalar::Number(number)).ok_or_else(|| {
                Error::mismatch(format_args!($range, Self::MIN, Self::MAX), Number(number))
            })
        }

        #[inline(always)]
        fn __fits(frame: &Frame<'_>, place: Place) -> Option<bool> {
            Some(frame.scalar(place).and_then(Self::__from_scalar).is_some())
        }
    };
}

macro_rules! integers {
    ($($Int:ty $({ $($to_lua:item)* } { $($from_lua:item)* })?,)*) => {$(
        impl ToLua for $Int {
            fn lua_type(_: &mut Api) -> LuaType {
                LuaType::Integer
            }

            pushes!(|this, frame| match Self::__peek(&this) {
                Peek::Scalar(number) => frame.push_scalar(number),
                _ => Err(inexact(this)),
            });

            #[inline(always)]
            fn __peek(this: &Self) -> Peek<'_> {
                let number = *this as f64;
                // Casting back saturates, so a round trip alone would accept the largest value of a
                // wide type.
                let is_exact = <$Int>::BITS <= 32 || (number as $Int == *this && *this != <$Int>::MAX);
                if is_exact { Peek::Scalar(Scalar::Number(number)) } else { Peek::Other }
            }

            $($($to_lua)*)?
        }

        impl FromLua for $Int {
            fn lua_type(_: &mut Api) -> LuaType {
                LuaType::Integer
            }

            through_scalar!("an integer", "an integer from {} to {}");

            #[inline(always)]
            fn __from_scalar(scalar: Scalar) -> Option<Self> {
                let Scalar::Number(number) = scalar else { return None };
                let integer = number as $Int;
                (integer as f64 == number && (<$Int>::BITS <= 32 || integer != <$Int>::MAX)).then_some(integer)
            }

            $($($from_lua)*)?
        }
    )*};
}
integers! {
    i8, i16, i32, i64, i128, isize, u16, u32, u64, u128, usize,
    u8 {
        #[inline(always)]
        fn __as_bytes(list: &[u8]) -> Option<&[u8]> {
            Some(list)
        }
    } {
        #[inline(always)]
        fn __from_bytes(bytes: &[u8]) -> Option<Vec<u8>> {
            Some(bytes.to_vec())
        }
    },
}

macro_rules! floats {
    ($($Float:ty),*) => {$(
        impl ToLua for $Float {
            fn lua_type(_: &mut Api) -> LuaType {
                LuaType::Number
            }

            pushes!(|this, frame| frame.push_scalar(Scalar::Number(this.into())));

            #[inline(always)]
            fn __peek(this: &Self) -> Peek<'_> {
                Peek::Scalar(Scalar::Number((*this).into()))
            }
        }

        impl FromLua for $Float {
            fn lua_type(_: &mut Api) -> LuaType {
                LuaType::Number
            }

            through_scalar!("a number", "a number from {:e} to {:e}");

            #[inline(always)]
            fn __from_scalar(scalar: Scalar) -> Option<Self> {
                let Scalar::Number(number) = scalar else { return None };
                let float = number as $Float;
                (size_of::<$Float>() == 8 || float.is_finite() || !number.is_finite()).then_some(float)
            }
        }
    )*};
}
floats!(f32, f64);

/// Iterating over a collection by reference gives these.
macro_rules! by_reference {
    ($($Plain:ty),*) => {$(
        impl ToLua for &$Plain {
            fn lua_type(api: &mut Api) -> LuaType {
                <$Plain as ToLua>::lua_type(api)
            }

            pushes!(|this, frame| frame.push(*this));

            #[inline(always)]
            fn __peek(this: &Self) -> Peek<'_> {
                <$Plain>::__peek(this)
            }
        }
    )*};
}
by_reference!(bool, f32, f64, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);

impl ToLua for Duration {
    fn lua_type(_: &mut Api) -> LuaType {
        LuaType::Number
    }

    pushes!(|this, frame| frame.push(this.as_secs_f64()));
}

impl FromLua for Duration {
    fn lua_type(_: &mut Api) -> LuaType {
        LuaType::Number
    }

    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        let seconds = number(value, s, "a number of seconds")?;
        Duration::try_from_secs_f64(seconds)
            .map_err(|_| Error::mismatch("a number of seconds from 0 to 1.8e19", Number(seconds)))
    }
}
