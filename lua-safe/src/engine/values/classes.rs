//! The classes whose values are copied into variants and written to buffers.

use super::buffer::{Binary, VectorBuffer};
use super::hash::StringHash;
use crate::engine::util::lock;
use crate::object::{Object, UserData};
use crate::{Error, ErrorKind, Local, Result, Scope};
use glam::{Quat, Vec2, Vec3};
use std::any::TypeId;

/// A value class, without its Rust type.
#[derive(Debug)]
pub(super) struct ValueClass {
    pub(super) name: &'static str,
    rust_type: fn() -> TypeId,
    has: fn(&Scope<'_>, Local<'_>) -> Result<bool>,
    pub(super) copy: for<'s> fn(&mut Scope<'s>, Local<'_>) -> Result<Local<'s>>,
    pub(super) write: fn(&mut Scope<'_>, Local<'_>, &mut VectorBuffer) -> Result<()>,
    pub(super) read: for<'s> fn(&mut Scope<'s>, &mut VectorBuffer) -> Result<Local<'s>>,
}

impl ValueClass {
    pub(super) const fn of<T: UserData + Binary + Clone + Send>() -> &'static ValueClass {
        &ValueClass {
            name: T::NAME,
            rust_type: TypeId::of::<T>,
            has: |s, value| s.is_a::<T>(value),
            copy: |s, value| {
                let Object::<T>(copy) = s.read(value)?;
                s.create(Object(copy))
            },
            write: |s, value, buffer| {
                let value: Local<Object<T>> = s.read(value)?;
                buffer.write(&*s.borrow(value)?)
            },
            read: |s, buffer| s.create_object(buffer.read::<T>()?),
        }
    }
}

pub(super) static READY: [&ValueClass; 4] = [
    ValueClass::of::<Vec3>(),
    ValueClass::of::<Vec2>(),
    ValueClass::of::<Quat>(),
    ValueClass::of::<StringHash>(),
];

/// The type names, and what follows `Get`, `Write` or `Read` in the names of other methods.
const RESERVED: &str = "None Bool Int UInt Float Double String Buffer RawBuffer StringVector \
    VariantVector VariantMap Variant VectorBuffer Ptr VoidPtr TypeName Byte UByte Short UShort Line";

/// The value classes that the host has added to one state.
#[derive(Clone, Default)]
pub(super) struct ValueClasses(Vec<&'static ValueClass>);

impl ValueClasses {
    pub(super) fn named(s: &Scope<'_>, name: &[u8]) -> Option<&'static ValueClass> {
        let find = |all: &[&'static ValueClass]| {
            all.iter().copied().find(|class| class.name.as_bytes() == name)
        };
        find(&READY).or_else(|| find(&lock(&s.rollback_singleton::<ValueClasses>()).0))
    }

    /// The value class of which `value` is an object. A class that only extends one is none, since
    /// a copy would lose a part of it.
    pub(super) fn of_object(
        s: &Scope<'_>,
        value: Local<'_>,
    ) -> Result<Option<&'static ValueClass>> {
        match s.represented_class(value)?.and_then(|name| Self::named(s, name.as_bytes())) {
            Some(class) if (class.has)(s, value)? => Ok(Some(class)),
            _ => Ok(None),
        }
    }

    /// Whether `class` has been added. Fails if something else has its name.
    pub(super) fn has(s: &Scope<'_>, class: &ValueClass) -> Result<bool> {
        match Self::named(s, class.name.as_bytes()) {
            Some(known) if (known.rust_type)() == (class.rust_type)() => Ok(true),
            None if !RESERVED.split(' ').any(|name| name == class.name) => Ok(false),
            _ => Err(Error::new(
                ErrorKind::Misuse,
                format!("cannot add the value class {}: another type has that name", class.name),
            )),
        }
    }

    pub(super) fn add(s: &Scope<'_>, class: &'static ValueClass) {
        lock(&s.rollback_singleton::<ValueClasses>()).0.push(class);
    }
}
