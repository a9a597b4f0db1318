//! A whole reflected value as text.
//!
//! Bevy's serializer will not do: entities have to be renamed wherever they lie, and reading a map
//! whose keys do not reflect `Hash` panics. The text names no type, so it cannot give a wrong one.

use super::{StoredValue, bad, name_of, read_value, write_value};
use crate::bridge::Bridge;
use crate::ecs::shapes::{self, Member};
use crate::values::build::{Builder, Built, cannot_make, named, unnamed};
use bevy_ecs::prelude::*;
use bevy_reflect::array::DynamicArray;
use bevy_reflect::enums::{DynamicEnum, DynamicVariant, VariantInfo};
use bevy_reflect::list::DynamicList;
use bevy_reflect::map::DynamicMap;
use bevy_reflect::set::DynamicSet;
use bevy_reflect::tuple_struct::DynamicTupleStruct;
use bevy_reflect::{PartialReflect, ReflectMut, ReflectRef, TypeInfo};
use lua_safe::{Error, Result, Scope};
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize)]
enum Tree {
    Entity(u64),
    Asset(String),
    Name(String),
    Opaque(String),
    Fields(Vec<(String, Tree)>),
    Variant(String, Vec<(String, Tree)>),
    Items(Vec<Tree>),
    Entries(Vec<(Tree, Tree)>),
}

type Value<'v> = &'v dyn PartialReflect;

pub(super) fn write(s: &Scope<'_>, value: Value<'_>) -> Result<String> {
    ron::to_string(&tree_of(s, value)?).map_err(bad)
}

/// Fails unless the text has just the shape that the type has now.
pub(super) fn read(s: &Scope<'_>, text: &str, info: Option<&'static TypeInfo>) -> Result<Built> {
    let registry = s.host::<Bridge>()?.registry.clone();
    value_of(s, &Builder::new(&registry.read()), ron::from_str(text).map_err(bad)?, info)
}

fn write_fields<'v>(
    s: &Scope<'_>,
    fields: impl Iterator<Item = (Option<&'v str>, Value<'v>)>,
) -> Result<Vec<(String, Tree)>> {
    let name = |at: usize, name: Option<&str>| name.map_or_else(|| at.to_string(), str::to_owned);
    fields.enumerate().map(|(at, it)| Ok((name(at, it.0), tree_of(s, it.1)?))).collect()
}

fn write_items<'v>(s: &Scope<'_>, items: impl Iterator<Item = Value<'v>>) -> Result<Tree> {
    items.map(|item| tree_of(s, item)).collect::<Result<_>>().map(Tree::Items)
}

fn tree_of(s: &Scope<'_>, value: Value<'_>) -> Result<Tree> {
    if let Some(name) = value.try_downcast_ref::<Name>() {
        return Ok(Tree::Name(name.as_str().to_owned()));
    }
    let is_handle = value.get_represented_type_info().is_some_and(shapes::is_handle);
    Ok(match value.reflect_ref() {
        ReflectRef::Struct(it) => {
            let field = |at| Some((it.name_at(at), it.field_at(at)?));
            Tree::Fields(write_fields(s, (0..it.field_len()).filter_map(field))?)
        }
        ReflectRef::TupleStruct(it) => {
            Tree::Fields(write_fields(s, it.iter_fields().map(|it| (None, it)))?)
        }
        ReflectRef::Tuple(it) => {
            Tree::Fields(write_fields(s, it.iter_fields().map(|it| (None, it)))?)
        }
        ReflectRef::Enum(it) if !is_handle => {
            let field = |at| Some((it.name_at(at), it.field_at(at)?));
            let fields = write_fields(s, (0..it.field_len()).filter_map(field))?;
            Tree::Variant(it.variant_name().to_owned(), fields)
        }
        ReflectRef::List(it) => write_items(s, it.iter())?,
        ReflectRef::Array(it) => write_items(s, it.iter())?,
        ReflectRef::Set(it) => write_items(s, it.iter())?,
        ReflectRef::Map(it) => {
            let entries = it.iter().map(|(key, value)| Ok((tree_of(s, key)?, tree_of(s, value)?)));
            Tree::Entries(entries.collect::<Result<_>>()?)
        }
        _ => match write_value(s, value)? {
            StoredValue::Entity(bits) => Tree::Entity(bits),
            StoredValue::Handle(_, asset) => Tree::Asset(asset),
            StoredValue::Other(_, text) => Tree::Opaque(text),
        },
    })
}

fn misfit() -> Error {
    bad("a value does not fit its type")
}

fn read_fields(
    s: &Scope<'_>,
    builder: &Builder<'_>,
    mut fields: Vec<(String, Tree)>,
    members: &[Member],
) -> Result<Vec<(usize, Built)>> {
    let read = |index| {
        let (name, info) = name_of(members, index).ok_or_else(misfit)?;
        let at = fields.iter().position(|it| it.0 == name).ok_or_else(misfit)?;
        Ok((index, value_of(s, builder, fields.swap_remove(at).1, info)?))
    };
    (0..members.len()).map(read).collect()
}

fn value_of(
    s: &Scope<'_>,
    builder: &Builder<'_>,
    tree: Tree,
    info: Option<&'static TypeInfo>,
) -> Result<Built> {
    let info = info.ok_or_else(misfit)?;
    let (path, is_handle) = (|| info.type_path().to_owned(), shapes::is_handle(info));
    let item = |tree| value_of(s, builder, tree, shapes::item_info(info));
    let key = |tree| value_of(s, builder, tree, shapes::key_info(info, builder.registry));
    let made: Built = match (tree, info) {
        (Tree::Name(name), _) if info.is::<Name>() => return Ok(Box::new(Name::new(name))),
        (Tree::Entity(bits), _) if info.is::<Entity>() => {
            return read_value(s, StoredValue::Entity(bits));
        }
        (Tree::Asset(asset), _) if is_handle => {
            return read_value(s, StoredValue::Handle(path(), asset));
        }
        (Tree::Opaque(text), _)
            if is_handle || (info.as_opaque().is_ok() && !info.is::<Entity>()) =>
        {
            return read_value(s, StoredValue::Other(path(), text));
        }
        (
            Tree::Fields(fields),
            TypeInfo::Struct(_) | TypeInfo::TupleStruct(_) | TypeInfo::Tuple(_),
        ) => {
            let members = shapes::members(info);
            let fields = read_fields(s, builder, fields, &members)?;
            match info {
                TypeInfo::Struct(_) => Box::new(named(&members, fields)),
                TypeInfo::TupleStruct(_) => Box::new(DynamicTupleStruct::from(unnamed(fields))),
                _ => Box::new(unnamed(fields)),
            }
        }
        (Tree::Variant(name, fields), TypeInfo::Enum(it)) if !is_handle => {
            let variant = it.variant(&name).ok_or_else(misfit)?;
            let members = shapes::variant_members(variant);
            let fields = read_fields(s, builder, fields, &members)?;
            let data = match variant {
                VariantInfo::Struct(_) => DynamicVariant::Struct(named(&members, fields)),
                VariantInfo::Tuple(_) => DynamicVariant::Tuple(unnamed(fields)),
                VariantInfo::Unit(_) => DynamicVariant::Unit,
            };
            Box::new(DynamicEnum::new(name, data))
        }
        (Tree::Items(items), TypeInfo::List(_)) => {
            Box::new(items.into_iter().map(item).collect::<Result<DynamicList>>()?)
        }
        (Tree::Items(items), TypeInfo::Array(it)) if items.len() == it.capacity() => {
            Box::new(DynamicArray::new(items.into_iter().map(item).collect::<Result<_>>()?))
        }
        (Tree::Items(members), TypeInfo::Set(_)) => {
            let mut made = builder.finish(Box::new(DynamicSet::default()), info)?;
            let (false, ReflectMut::Set(set)) = (made.is_dynamic(), made.reflect_mut()) else {
                return Err(cannot_make(info));
            };
            for member in members {
                set.insert_boxed(key(member)?);
            }
            return Ok(made);
        }
        (Tree::Entries(entries), TypeInfo::Map(_)) => {
            let mut made = builder.finish(Box::new(DynamicMap::default()), info)?;
            let (false, ReflectMut::Map(map)) = (made.is_dynamic(), made.reflect_mut()) else {
                return Err(cannot_make(info));
            };
            for (name, value) in entries {
                map.insert_boxed(key(name)?, item(value)?);
            }
            return Ok(made);
        }
        _ => return Err(misfit()),
    };
    builder.finish(made, info)
}
