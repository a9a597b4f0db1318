//! The names of events and the keys of maps.

use super::buffer::{Binary, VectorBuffer};
use super::common::type_name;
use crate::api::{Api, LuaType};
use crate::object::{Class, Object, UserData};
use crate::{Error, FromLua, Local, Result, Scope, ToLua, Type, Value};
use std::fmt;

/// The 32-bit SDBM hash of a name. Letter case counts.
///
/// As a callback's parameter it takes a `StringHash`, a string or an unsigned integer.
///
/// ```
/// # use lua_safe::engine::StringHash;
/// assert_eq!(StringHash::new("ab").value(), 97 * 65599 + 98);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StringHash(u32);

impl StringHash {
    /// Hashes a name.
    pub fn new(name: impl AsRef<[u8]>) -> StringHash {
        let step = |hash: u32, byte: &u8| hash.wrapping_mul(65599).wrapping_add((*byte).into());
        StringHash(name.as_ref().iter().fold(0, step))
    }

    /// The hash as a number.
    pub fn value(self) -> u32 {
        self.0
    }
}

impl From<&str> for StringHash {
    fn from(name: &str) -> StringHash {
        StringHash::new(name)
    }
}

impl From<u32> for StringHash {
    fn from(value: u32) -> StringHash {
        StringHash(value)
    }
}

/// Eight hexadecimal digits.
impl fmt::Display for StringHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08X}", self.0)
    }
}

impl Binary for StringHash {
    fn write(&self, buffer: &mut VectorBuffer) -> Result<()> {
        buffer.write(&self.0)
    }

    fn read(buffer: &mut VectorBuffer) -> Result<Self> {
        buffer.read().map(StringHash)
    }
}

impl UserData for StringHash {
    const NAME: &'static str = "StringHash";

    fn declare(class: &mut Class<Self>) {
        class.doc("The 32-bit SDBM hash of a name. Equal hashes compare equal.");
        class.copied_in_snapshots().boxes(|value| match *value {
            Value::Number(hash) => Some(StringHash(hash as u32)),
            _ => None,
        });
        class.constructor(|name: Option<StringHash>| name.unwrap_or_default());
        class.parameters(&["name"]).doc("Hashes a string, or takes a hash as it is.");
        class.constant("ZERO", StringHash(0));
        class.read_only_field("value", |hash| &hash.0);
        class.method("Value", |hash: &StringHash| hash.0);
        class.method("ToString", |hash: &StringHash| hash.to_string());
        class.display().equality().ordering();
    }
}

impl ToLua for StringHash {
    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        s.create_object(self)
    }

    fn lua_type(api: &mut Api) -> LuaType {
        api.class_type::<Self>()
    }
}

impl FromLua for StringHash {
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        match s.type_of(value)? {
            Type::String => {
                let name: &[u8] = s.read(value)?;
                s.charge(name.len() / 2)?;
                Ok(StringHash::new(name))
            }
            Type::Number => s.read(value).map(StringHash),
            _ if s.is_a::<StringHash>(value)? => s.read(value).map(|Object(hash)| hash),
            _ => Err(Error::mismatch(
                "a string, an unsigned integer or a StringHash",
                type_name(s, value)?,
            )),
        }
    }

    fn lua_type(api: &mut Api) -> LuaType {
        LuaType::Union(vec![<Self as ToLua>::lua_type(api), LuaType::String, LuaType::Integer])
    }
}
