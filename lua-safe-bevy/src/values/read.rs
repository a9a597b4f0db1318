//! Giving a reflected value to Lua: as a reference to its place, or as a copy.

use super::opaque::Opaque;
use super::plain::Plain;
use super::reference::Reference;
use super::vectors::{Field, Vector};
use crate::bridge::Bridge;
use crate::ecs::place::{MOST_STEPS, Place, Step};
use crate::ecs::shapes::{duplicate, is_handle, is_option};
use bevy_reflect::enums::VariantType;
use bevy_reflect::{PartialReflect, ReflectRef, TypeRegistryArc};
use lua_safe::engine::{Quaternion, Vector2, Vector3};
use lua_safe::{Error, Local, Result, Scope, Table};
use std::any::Any;

/// What scripts see of a value.
enum Shown<'v> {
    Plain(Plain<'v>),
    Vector2(Vector2),
    Vector3(Vector3),
    Quaternion(Quaternion),
    Opaque(&'v dyn PartialReflect),
    WithParts(&'v dyn PartialReflect),
}

/// Goes into options and newtypes, and tells `went` of each step.
#[inline]
fn show<'v>(mut value: &'v dyn PartialReflect, mut went: impl FnMut(Step)) -> Shown<'v> {
    loop {
        let step = match value.reflect_ref() {
            ReflectRef::Struct(_) => {
                let Some(whole) = value.try_as_reflect() else { return Shown::WithParts(value) };
                let any: &dyn Any = whole;
                let type_id = any.type_id();
                return (Vector::of(any, type_id).map(Shown::Vector3))
                    .or_else(|| Vector::of(any, type_id).map(Shown::Quaternion))
                    .or_else(|| Vector::of(any, type_id).map(Shown::Vector2))
                    .unwrap_or(Shown::WithParts(value));
            }
            ReflectRef::Opaque(_) => {
                return Plain::of(value).map_or(Shown::Opaque(value), Shown::Plain);
            }
            ReflectRef::TupleStruct(it) if it.field_len() == 1 => match Plain::of(value) {
                Some(plain) => return Shown::Plain(plain),
                None => Step::Field(0),
            },
            ReflectRef::Enum(it) => {
                let info = value.get_represented_type_info();
                match (it.variant_type(), info.is_some_and(is_option)) {
                    (VariantType::Unit, true) => return Shown::Plain(Plain::Nil),
                    (VariantType::Unit, false) => {
                        return Shown::Plain(Plain::Text(it.variant_name().into()));
                    }
                    (_, true) => Step::Variant { variant: it.variant_index() as u32, field: 0 },
                    _ if info.is_some_and(is_handle) => return Shown::Opaque(value),
                    _ => return Shown::WithParts(value),
                }
            }
            _ => return Shown::WithParts(value),
        };
        let Some(inner) = step.take(value) else { return Shown::WithParts(value) };
        went(step);
        value = inner;
    }
}

/// Whether scripts get a reference to the value.
pub(super) fn has_parts(value: &dyn PartialReflect) -> bool {
    matches!(show(value, drop), Shown::WithParts(_))
}

#[cold]
fn too_deep() -> Error {
    Error::host(format!("the value is nested more than {MOST_STEPS} deep"))
}

fn opaque<'s>(
    s: &mut Scope<'s>,
    registry: &TypeRegistryArc,
    value: &dyn PartialReflect,
) -> Result<Local<'s>> {
    let copy = duplicate(value, &registry.read())?;
    s.create_object(Opaque(copy.into()))
}

/// The value that lies at `place`, such that a write to a part of it goes there.
#[inline]
pub(crate) fn live<'s>(
    s: &mut Scope<'s>,
    bridge: &Bridge,
    value: &dyn PartialReflect,
    mut place: Place,
) -> Result<Local<'s>> {
    match show(value, |step| place.steps.push(step)) {
        Shown::Plain(plain) => plain.create(s),
        Shown::Opaque(value) => opaque(s, &bridge.registry, value),
        _ if place.steps.len() > MOST_STEPS => Err(too_deep()),
        Shown::Vector2(value) => s.create_object(Field { value, place }),
        Shown::Vector3(value) => s.create_object(Field { value, place }),
        Shown::Quaternion(value) => s.create_object(Field { value, place }),
        Shown::WithParts(_) => s.create_object(Reference(place, bridge.displaced.now())),
    }
}

/// A part of a value, by what a script indexes the value with.
pub(crate) enum Label<'v> {
    Name(&'v str),
    /// From 0.
    Position(usize),
    Key(&'v dyn PartialReflect),
}

impl Label<'_> {
    pub(crate) fn create<'s>(
        &self,
        s: &mut Scope<'s>,
        registry: &TypeRegistryArc,
    ) -> Result<Local<'s>> {
        match self {
            Label::Name(name) => s.create(*name),
            Label::Position(index) => s.create(index + 1),
            Label::Key(key) => copy(s, registry, *key),
        }
    }
}

/// All parts of a value. A set has `true` for each member. Keys are sorted, since the order of a
/// hash map differs from run to run, and the order of `pairs` follows that of insertion.
pub(crate) fn parts(value: &dyn PartialReflect) -> Vec<(Label<'_>, &dyn PartialReflect)> {
    fn label(name: Option<&str>, index: usize) -> Label<'_> {
        name.map_or(Label::Position(index), Label::Name)
    }
    let numbered = |(index, part)| (Label::Position(index), part);
    let mut entries: Vec<(&dyn PartialReflect, &dyn PartialReflect)> = match value.reflect_ref() {
        ReflectRef::Struct(it) => {
            let field = |index| Some((label(it.name_at(index), index), it.field_at(index)?));
            return (0..it.field_len()).filter_map(field).collect();
        }
        ReflectRef::Enum(it) => {
            let field = |index| Some((label(it.name_at(index), index), it.field_at(index)?));
            return (0..it.field_len()).filter_map(field).collect();
        }
        ReflectRef::TupleStruct(it) => return it.iter_fields().enumerate().map(numbered).collect(),
        ReflectRef::Tuple(it) => return it.iter_fields().enumerate().map(numbered).collect(),
        ReflectRef::List(it) => return it.iter().enumerate().map(numbered).collect(),
        ReflectRef::Array(it) => return it.iter().enumerate().map(numbered).collect(),
        ReflectRef::Map(it) => it.iter().collect(),
        ReflectRef::Set(it) => it.iter().map(|key| (key, &true as &dyn PartialReflect)).collect(),
        _ => Vec::new(),
    };
    entries.sort_by_cached_key(|(key, _)| format!("{key:?}"));
    entries.into_iter().map(|(key, part)| (Label::Key(key), part)).collect()
}

/// A table for the parts of a value. That of an enum has the variant as its `type`.
pub(crate) fn table_for<'s>(
    s: &mut Scope<'s>,
    value: &dyn PartialReflect,
) -> Result<Local<'s, Table>> {
    let table = s.create_table()?;
    if let ReflectRef::Enum(it) = value.reflect_ref() {
        s.raw_set(table, "type", it.variant_name())?;
    }
    Ok(table)
}

/// The value as plain Lua data, which is tied to nothing.
pub(crate) fn copy<'s>(
    s: &mut Scope<'s>,
    registry: &TypeRegistryArc,
    value: &dyn PartialReflect,
) -> Result<Local<'s>> {
    copy_to_depth(s, registry, value, MOST_STEPS)
}

fn copy_to_depth<'s>(
    s: &mut Scope<'s>,
    registry: &TypeRegistryArc,
    value: &dyn PartialReflect,
    depth: usize,
) -> Result<Local<'s>> {
    let value = match show(value, drop) {
        Shown::Plain(plain) => return plain.create(s),
        Shown::Opaque(value) => return opaque(s, registry, value),
        Shown::Vector2(value) => return s.create(value),
        Shown::Vector3(value) => return s.create(value),
        Shown::Quaternion(value) => return s.create(value),
        Shown::WithParts(value) => value,
    };
    let depth = depth.checked_sub(1).ok_or_else(too_deep)?;
    let (table, parts) = (table_for(s, value)?, parts(value));
    s.charge(8 * parts.len())?;
    for (label, part) in parts {
        let s = &mut *s.scope();
        let (key, part) = (label.create(s, registry)?, copy_to_depth(s, registry, part, depth)?);
        s.raw_set(table, key, part)?;
    }
    Ok(table.any())
}
