//! The names of variables and fields, and values as the host holds them during a reload.

use crate::engine::util::digest;
use crate::{Local, Owned, Result, Scope, Table, Type, Value};

/// What two runs of a file can both call a place. A key that is an object is none.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Key {
    Boolean(bool),
    /// The bits of a number.
    Number(u64),
    Text(Box<[u8]>),
    Metatable,
    /// A local by its name, its rank among those of that name, and their number.
    Local(Box<str>, usize, usize),
    /// What the file returns.
    Result,
}

impl Key {
    pub(super) fn of(s: &mut Scope<'_>, key: Local<'_>) -> Result<Option<Key>> {
        let mut s = s.scope();
        Ok(match s.type_of(key)? {
            Type::Boolean => Some(Key::Boolean(s.read(key)?)),
            Type::Number => Some(Key::Number((s.read::<f64>(key)? + 0.0).to_bits())),
            Type::String => Some(Key::Text(s.read::<&[u8]>(key)?.into())),
            _ => None,
        })
    }

    pub(super) fn named(name: &str) -> Key {
        Key::Text(name.as_bytes().into())
    }

    pub(super) fn index(index: usize) -> Key {
        Key::Number((index as f64).to_bits())
    }

    fn value(&self) -> Value {
        match self {
            Key::Boolean(key) => Value::Boolean(*key),
            Key::Number(bits) => Value::Number(f64::from_bits(*bits)),
            Key::Text(text) => Value::String(text.to_vec()),
            Key::Metatable | Key::Local(..) | Key::Result => Value::Nil,
        }
    }

    pub(super) fn get(&self, s: &mut Scope<'_>, table: &Owned<Table>) -> Result<Value> {
        if *self != Key::Metatable {
            return s.raw_get(table, self.value());
        }
        let mut s = s.scope();
        s.metatable(table)?.map_or(Ok(Value::Nil), |metatable| s.read(metatable))
    }

    pub(super) fn set(&self, s: &mut Scope<'_>, table: &Owned<Table>, value: &Value) -> Result<()> {
        match self {
            Key::Metatable => s.set_metatable(table, value),
            _ => s.raw_set(table, self.value(), value),
        }
    }

    /// Three bits that stand for this key in a set.
    pub(super) fn bits(&self) -> u64 {
        let hash = match self {
            Key::Local(name, ..) => digest(Key::named(name)),
            _ => digest(self),
        };
        1 << (hash & 63) | 1 << (hash >> 6 & 63) | 1 << (hash >> 12 & 63)
    }

    pub(super) fn heap_size(&self) -> usize {
        if let Key::Text(text) = self { text.len() } else { 0 }
    }
}

/// The address of an object, or 0 for a plain value.
pub(super) fn address(s: &Scope<'_>, value: &Value) -> Result<usize> {
    match value {
        Value::Table(object) => s.address(object),
        Value::Function(object) => s.address(object),
        Value::UserData(object) => s.address(object),
        Value::Thread(object) => s.address(object),
        _ => Ok(0),
    }
}
