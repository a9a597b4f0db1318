//! Questions about reflected types and values that several parts ask.

use bevy_reflect::enums::VariantInfo;
use bevy_reflect::{
    NamedField, PartialReflect, ReflectFromReflect, ReflectMut, ReflectRef, TypeInfo, TypeRegistry,
    UnnamedField,
};
use lua_safe::{Error, Result};

/// What a value is taken to need, beside its text and its parts.
pub(crate) const BYTES_PER_VALUE: usize = 16;

/// A field of a struct, a tuple or a variant.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub(crate) name: Option<&'static str>,
    pub(crate) info: Option<&'static TypeInfo>,
}

fn named(field: &NamedField) -> Member {
    Member { name: Some(field.name()), info: field.type_info() }
}

fn unnamed(field: &UnnamedField) -> Member {
    Member { name: None, info: field.type_info() }
}

pub(crate) fn members(info: &TypeInfo) -> Vec<Member> {
    match info {
        TypeInfo::Struct(it) => it.iter().map(named).collect(),
        TypeInfo::TupleStruct(it) => it.iter().map(unnamed).collect(),
        TypeInfo::Tuple(it) => it.iter().map(unnamed).collect(),
        _ => Vec::new(),
    }
}

pub(crate) fn variant_members(variant: &VariantInfo) -> Vec<Member> {
    match variant {
        VariantInfo::Struct(it) => it.iter().map(named).collect(),
        VariantInfo::Tuple(it) => it.iter().map(unnamed).collect(),
        VariantInfo::Unit(_) => Vec::new(),
    }
}

/// The type of the items of a list or an array, or of the values of a map.
pub(crate) fn item_info(info: &TypeInfo) -> Option<&'static TypeInfo> {
    match info {
        TypeInfo::List(it) => it.item_info(),
        TypeInfo::Array(it) => it.item_info(),
        TypeInfo::Map(it) => it.value_info(),
        _ => None,
    }
}

/// The type of the keys of a map, or of the members of a set.
pub(crate) fn key_info(info: &TypeInfo, registry: &TypeRegistry) -> Option<&'static TypeInfo> {
    match info {
        TypeInfo::Map(it) => it.key_info(),
        TypeInfo::Set(it) => registry.get_type_info(it.value_ty().id()),
        _ => None,
    }
}

pub(crate) fn is_option(info: &TypeInfo) -> bool {
    let path = info.type_path_table();
    path.ident() == Some("Option") && path.crate_name() == Some("core")
}

pub(crate) fn is_handle(info: &TypeInfo) -> bool {
    let path = info.type_path_table();
    path.ident() == Some("Handle") && path.crate_name() == Some("bevy_asset")
}

/// What an `Option`, or a tuple struct of one field, holds. Scripts see only that.
pub(crate) fn wrapped(info: &TypeInfo) -> Option<&'static TypeInfo> {
    match info {
        TypeInfo::TupleStruct(it) if it.field_len() == 1 => it.field_at(0)?.type_info(),
        TypeInfo::Enum(it) if is_option(info) => variant_members(it.variant("Some")?).first()?.info,
        _ => None,
    }
}

pub(crate) fn can_be_nil(info: &TypeInfo) -> bool {
    is_option(info) || wrapped(info).is_some_and(can_be_nil)
}

pub(crate) fn short_name(info: &TypeInfo) -> &'static str {
    info.type_path_table().short_path()
}

/// About how many bytes a value takes.
pub(crate) fn size(value: &dyn PartialReflect) -> usize {
    let parts: usize = match value.reflect_ref() {
        ReflectRef::Struct(it) => {
            (0..it.field_len()).filter_map(|index| it.field_at(index)).map(size).sum()
        }
        ReflectRef::TupleStruct(it) => it.iter_fields().map(size).sum(),
        ReflectRef::Tuple(it) => it.iter_fields().map(size).sum(),
        ReflectRef::Enum(it) => it.iter_fields().map(|field| size(field.value())).sum(),
        ReflectRef::List(it) => it.iter().map(size).sum(),
        ReflectRef::Array(it) => it.iter().map(size).sum(),
        ReflectRef::Map(it) => it.iter().map(|(key, value)| size(key) + size(value)).sum(),
        ReflectRef::Set(it) => it.iter().map(size).sum(),
        _ => text(value).map_or(0, |text| text.len()),
    };
    let name = value.try_downcast_ref::<bevy_ecs::name::Name>();
    BYTES_PER_VALUE + name.map_or(parts, |name| name.len())
}

/// The text of one of the standard string types.
pub(crate) fn text(value: &dyn PartialReflect) -> Option<std::borrow::Cow<'_, str>> {
    let value = value.try_as_reflect()?.as_any();
    (value.downcast_ref::<String>().map(|it| it.as_str().into()))
        .or_else(|| value.downcast_ref::<std::borrow::Cow<'static, str>>().map(|it| (**it).into()))
        .or_else(|| value.downcast_ref::<&'static str>().map(|it| (*it).into()))
        .or_else(|| value.downcast_ref::<std::path::PathBuf>().map(|it| it.to_string_lossy()))
}

pub(crate) fn duplicate(
    value: &dyn PartialReflect,
    registry: &TypeRegistry,
) -> Result<Box<dyn PartialReflect>> {
    let made = value.reflect_clone().ok().or_else(|| {
        let type_id = value.get_represented_type_info()?.type_id();
        registry.get_type_data::<ReflectFromReflect>(type_id)?.from_reflect(value)
    });
    let refuse = || Error::host(format!("{} cannot be cloned", value.reflect_short_type_path()));
    made.map(|made| made.into_partial_reflect()).ok_or_else(refuse)
}

/// `*target = value`, for a `value` that is whole and of the right type.
pub(crate) fn assign(
    target: &mut dyn PartialReflect,
    value: Box<dyn PartialReflect>,
) -> Result<()> {
    let value = match (target.try_as_reflect_mut(), value.try_into_reflect()) {
        (Some(target), Ok(value)) => match target.set(value) {
            Ok(()) => return Ok(()),
            Err(value) => value.into_partial_reflect(),
        },
        (_, Ok(value)) => value.into_partial_reflect(),
        (_, Err(value)) => value,
    };
    // A type without `ReflectFromReflect`, such as a tuple, is applied, which would leave the items
    // that the new value lacks.
    empty_lists(target);
    target.try_apply(&*value).map_err(|cause| Error::host(cause.to_string()))
}

fn empty_lists(value: &mut dyn PartialReflect) {
    fn each<T: ?Sized>(
        whole: &mut T,
        part: for<'v> fn(&'v mut T, usize) -> Option<&'v mut dyn PartialReflect>,
    ) {
        let mut index = 0;
        while let Some(value) = part(whole, index) {
            empty_lists(value);
            index += 1;
        }
    }
    match value.reflect_mut() {
        ReflectMut::Struct(it) => each(it, |it, index| it.field_at_mut(index)),
        ReflectMut::TupleStruct(it) => each(it, |it, index| it.field_mut(index)),
        ReflectMut::Tuple(it) => each(it, |it, index| it.field_mut(index)),
        ReflectMut::Enum(it) => each(it, |it, index| it.field_at_mut(index)),
        ReflectMut::Array(it) => each(it, |it, index| it.get_mut(index)),
        ReflectMut::List(it) => drop(it.drain()),
        ReflectMut::Map(it) => drop(it.drain()),
        ReflectMut::Set(it) => drop(it.drain()),
        _ => {}
    }
}
