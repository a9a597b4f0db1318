//! Wrappers that ask for another conversion than the strict one.

use super::numbers::number;
use super::{FromLua, ToLua};
use crate::api::{Api, LuaType};
use crate::raw::{Place, Scalar};
use crate::{Error, Local, Result, Scope, Type};

/// Reads any value as a condition does: only `nil` and `false` are false.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Truthy(pub bool);

impl FromLua for Truthy {
    fn lua_type(_: &mut Api) -> LuaType {
        LuaType::Any.optional()
    }

    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        Ok(s.frame
            .scalar(s.frame.place(value)?)
            .and_then(Self::__from_scalar)
            .unwrap_or(Truthy(true)))
    }

    #[inline]
    fn __from_scalar(scalar: Scalar) -> Option<Self> {
        Some(Truthy(!matches!(scalar, Scalar::Nil | Scalar::Boolean(false))))
    }
}

/// Reads a number with its fraction cut off. One that is out of range is still an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Truncated<T>(pub T);

impl<T: FromLua> FromLua for Truncated<T> {
    fn lua_type(_: &mut Api) -> LuaType {
        LuaType::Number
    }

    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        let whole = s.create(number(value, s, "a number")?.trunc())?;
        s.read(whole).map(Truncated)
    }
}

/// Reads with Lua's coercions: a numeral as its number, and a number as its text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Coerced<T>(pub T);

impl<T: FromLua> FromLua for Coerced<T> {
    fn lua_type(api: &mut Api) -> LuaType {
        match T::lua_type(api) {
            LuaType::Integer | LuaType::Number | LuaType::String => {
                LuaType::Union(vec![LuaType::Number, LuaType::String])
            }
            other => LuaType::Union(vec![other, LuaType::Number, LuaType::String]),
        }
    }

    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        let refusal = match s.read(value) {
            Err(error) if error.kind() == crate::ErrorKind::Conversion => error,
            as_it_is => return as_it_is.map(Coerced),
        };
        let other = match s.type_of(value)? {
            Type::Number => {
                let text = s.to_string(value)?;
                s.create(text)?
            }
            Type::String => match s.frame.numeral(Place::Slot(value.index))? {
                Some(number) => {
                    return s.create(number).and_then(|number| s.read(number)).map(Coerced);
                }
                None => return Err(refusal),
            },
            _ => return Err(refusal),
        };
        s.read(other).map(Coerced).map_err(|_| refusal)
    }
}

/// Carries a 64-bit id whole, which a Lua number cannot.
///
/// In Lua it is the string of its decimal digits. So ids compare with `==`, work as table keys,
/// print, and can be saved. A number is refused on the way back, as it may have been rounded.
///
/// ```
/// use lua_safe::{Lua, convert::Id};
///
/// let mut lua = Lua::new()?;
/// let mut s = lua.scope();
/// s.set_global("player", Id(u64::MAX))?;
/// let Id::<u64>(id) = s.eval("local seen = { [player] = true }; return (next(seen))")?;
/// assert_eq!(id, u64::MAX);
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id<T = u64>(pub T);

macro_rules! ids {
    ($($Int:ty),*) => {$(
        impl ToLua for Id<$Int> {
            fn lua_type(_: &mut Api) -> LuaType {
                LuaType::String
            }

            fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
                s.create(self.0.to_string())
            }
        }

        impl FromLua for Id<$Int> {
            fn lua_type(_: &mut Api) -> LuaType {
                LuaType::String
            }

            fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
                const EXPECTED: &str = "an id (a string of digits)";
                let place = s.frame.place(value)?;
                let digits = s.frame.bytes(place).ok_or_else(|| s.frame.unexpected(EXPECTED, place))?;
                let shown = String::from_utf8_lossy(&digits[..digits.len().min(48)]);
                // One id has one spelling, or two equal ids could differ in Lua.
                let id = shown.parse().ok().filter(|id: &$Int| id.to_string().as_bytes() == digits);
                id.map(Id).ok_or_else(|| Error::mismatch(EXPECTED, format_args!("{shown:?}")))
            }
        }
    )*};
}
ids!(u64, i64, u128, i128);
