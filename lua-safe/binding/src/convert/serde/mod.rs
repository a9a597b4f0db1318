//! Conversions through `Serialize` and `Deserialize`.

mod fault;
mod inherited;
mod marks;
mod read;
mod reader;
mod shapes;
mod tables;
mod write;

use super::{FromLua, Id, ToLua};
use crate::{Local, Result, Scope};
use serde::de::{DeserializeOwned, Error as _, Unexpected};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt::Display;
use std::ops::{Deref, DerefMut};
use std::str::FromStr;

/// Converts a value through its `Serialize` or its `Deserialize`, as strictly as any other and
/// within the same [limits](super#limits).
///
/// ```
/// use lua_safe::{Lua, convert::Serde};
///
/// #[derive(Debug, serde::Serialize, serde::Deserialize)]
/// struct Level { name: String, waves: Vec<u8> }
///
/// let mut lua = Lua::new()?;
/// let mut s = lua.scope();
/// let level: Serde<Level> = s.eval("return { name = 'cave', waves = { 3, 5 } }")?;
/// s.set_global("level", Serde(&level.0))?;
///
/// let error = s.eval::<Serde<Level>>("level.waves[2] = 300 return level").unwrap_err();
/// assert!(error.to_string().contains("at waves[2]: expected an integer from 0 to 255, got 300"));
/// # Ok::<(), lua_safe::Error>(())
/// ```
///
/// | Serde | Lua |
/// |---|---|
/// | `None`, `()` | `nil` |
/// | a sequence, a tuple | an array from 1; a `Vec<u8>` is also read from a string |
/// | bytes | a string |
/// | a map, a struct | a table |
/// | a variant | `"Name"`, or with data `{ Name = data }`, unless its attributes say otherwise |
///
/// What `serde_json` takes there and back comes back from Lua too, within Lua's numbers. For that,
/// the state records which tables were lists and where their nulls were. Scripts see plain tables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Serde<T>(pub T);

impl<T> Deref for Serde<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Serde<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Serialize> ToLua for Serde<T> {
    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        write::root(s, &self.0).map_err(|fault| fault.error)
    }
}

impl<T: DeserializeOwned> FromLua for Serde<T> {
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        reader::Reader::root(s, value, &mut shapes::Shapes::default())
            .search()
            .map(Serde)
            .map_err(|fault| fault.error)
    }
}

/// In every format an id is the string of its digits.
impl<T: Display> Serialize for Id<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de, T: Display + FromStr> Deserialize<'de> for Id<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let digits = String::deserialize(deserializer)?;
        let id = digits.parse().ok().filter(|id: &T| id.to_string() == digits);
        id.map(Id).ok_or_else(|| {
            D::Error::invalid_value(Unexpected::Str(&digits), &"an id (a string of digits)")
        })
    }
}
