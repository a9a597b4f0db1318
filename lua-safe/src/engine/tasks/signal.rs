//! The names and the values of signals.

use crate::engine::util::keep_unnamed;
use crate::limits::Reservation;
use crate::{Error, Local, Owned, Result, Scope, Table, Type, Variadic};
use std::hash::{Hash, Hasher};

/// What a queued signal costs the host: itself in a list that doubles, and two kept values.
const QUEUED_BYTES: usize = 2 * size_of::<Queued>() + 96;

/// Identifies a signal's name, by the same rules as a table's keys. An address is valid only while
/// its value is alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Key {
    /// 0 or 1. With fields of one size, moving a key is much quicker; likewise for `Values`.
    Boolean(u64),
    Number(u64),
    Address(usize),
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(match *self {
            Key::Boolean(bits) | Key::Number(bits) => bits,
            Key::Address(address) => address as u64,
        });
    }
}

impl Key {
    #[inline]
    pub(super) fn of(s: &mut Scope<'_>, name: Local<'_>) -> Result<Key> {
        match s.address(name)? {
            0 => Key::of_plain(s, name),
            address => Ok(Key::Address(address)),
        }
    }

    fn of_plain(s: &mut Scope<'_>, name: Local<'_>) -> Result<Key> {
        let refuse = |got| Err(Error::mismatch("the name of a signal", got));
        match s.type_of(name)? {
            Type::Nil => refuse("nil"),
            Type::Boolean => s.read::<bool>(name).map(|flag| Key::Boolean(flag.into())),
            Type::Number => match s.read::<f64>(name)? {
                number if number.is_nan() => refuse("NaN"),
                number => Ok(Key::Number((number + 0.0).to_bits())),
            },
            _ => s.address(name).map(Key::Address),
        }
    }
}

/// A signal's name, with a handle that keeps it alive.
#[derive(Clone, Debug)]
pub(super) struct Name {
    pub(super) key: Key,
    pub(super) value: Owned,
}

impl Name {
    pub(super) fn keep(s: &mut Scope<'_>, name: Local<'_>) -> Result<Name> {
        Ok(Name { key: Key::of(s, name)?, value: keep_unnamed(s, name)? })
    }
}

/// A list of values, kept on the Lua side, where the memory limit counts them.
#[derive(Clone, Debug, Default)]
pub(super) enum Values {
    #[default]
    None,
    False,
    True,
    Number(f64),
    One(Owned),
    Several(Owned<Table>, usize),
}

impl Values {
    /// The values, if nothing has to be kept for them.
    #[inline(always)]
    pub(super) fn plain(s: &mut Scope<'_>, values: &[Local<'_>]) -> Result<Option<Values>> {
        Ok(match *values {
            [] => Some(Values::None),
            [value] => match s.type_of(value)? {
                Type::Boolean => Some(if s.read(value)? { Values::True } else { Values::False }),
                Type::Number => Some(Values::Number(s.read(value)?)),
                _ => None,
            },
            _ => None,
        })
    }

    pub(super) fn keep(s: &mut Scope<'_>, values: &[Local<'_>]) -> Result<Values> {
        match (Values::plain(s, values)?, values) {
            (Some(plain), _) => Ok(plain),
            (None, [value]) => keep_unnamed(s, *value).map(Values::One),
            (None, _) => Values::keep_several(s, values),
        }
    }

    fn keep_several(s: &mut Scope<'_>, values: &[Local<'_>]) -> Result<Values> {
        let mut s = s.scope();
        let table = s.create_table_with_capacity(values.len(), 0)?;
        for (index, value) in (1..).zip(values) {
            s.raw_set(table, index, *value)?;
        }
        Ok(Values::Several(keep_unnamed(&mut s, table)?, values.len()))
    }

    /// The value, if there is just one.
    pub(super) fn only<'s>(&self, s: &mut Scope<'s>) -> Result<Option<Local<'s>>> {
        match self {
            Values::False | Values::True => s.create(matches!(self, Values::True)).map(Some),
            Values::Number(value) => s.create(*value).map(Some),
            Values::One(value) => s.read(value).map(Some),
            Values::None | Values::Several(..) => Ok(None),
        }
    }

    pub(super) fn unpack<'s>(&self, s: &mut Scope<'s>) -> Result<Variadic<Local<'s>>> {
        match self {
            Values::Several(table, count) => {
                (1..=*count).map(|index| s.raw_get(table, index)).collect()
            }
            _ => Ok(Variadic(self.only(s)?.into_iter().collect())),
        }
    }
}

/// A signal that the host has raised, and that is yet to be delivered.
#[derive(Clone, Debug)]
pub(super) struct Queued {
    pub(super) name: Name,
    pub(super) values: Values,
    _held: Reservation,
}

impl Queued {
    pub(super) fn new(s: &mut Scope<'_>, name: Local<'_>, values: &[Local<'_>]) -> Result<Queued> {
        let mut held = Reservation::default();
        held.resize(s, QUEUED_BYTES)?;
        Ok(Queued { name: Name::keep(s, name)?, values: Values::keep(s, values)?, _held: held })
    }
}
