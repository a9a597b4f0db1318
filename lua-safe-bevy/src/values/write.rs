//! Writing through a [`Reference`]. The new value is made first, and then stored in one step.

use super::build::Builder;
use super::read;
use super::reference::{Reference, field, key_of, position, unknown_field};
use super::swap::keep_displaced;
use crate::bridge::{Bridge, check_room, check_write, count, look, store};
use crate::ecs::edit::Edit;
use crate::ecs::growth::Holding;
use crate::ecs::place::{Place, Step};
use crate::ecs::shapes::{self, BYTES_PER_VALUE};
use bevy_reflect::{PartialReflect, ReflectKind, ReflectRef, TypeInfo};
use lua_safe::{Error, Local, Object, Reply, Result, Scope, Type};

/// A plan that gives no edit has found nothing to do.
fn edit<'s>(
    s: &mut Scope<'s>,
    place: &Place,
    plan: impl FnOnce(&mut Scope<'s>, &mut Builder<'_>, &dyn PartialReflect) -> Result<Option<Edit>>,
) -> Result<()> {
    check_write(s, &*s.host::<Bridge>()?, place)?;
    let (edit, size, source) = look(s, place, |s, bridge, whole| {
        let registry = bridge.registry.read();
        let mut builder = Builder::new(&registry);
        builder.target = Some((place.entity, place.kind));
        Ok((plan(s, &mut builder, whole)?, builder.size, builder.source))
    })?;
    let Some(edit) = edit else { return Ok(()) };
    let grows = match edit {
        Edit::Replace(_) | Edit::Assign(..) => size > BYTES_PER_VALUE,
        Edit::InsertItem(..) | Edit::InsertKey(..) => true,
        Edit::RemoveItem(_) | Edit::RemoveKey(_) => false,
    };
    if !grows {
        let may_empty = match &edit {
            Edit::Assign(_, new) => new.reflect_kind() != ReflectKind::Opaque,
            edit => matches!(edit, Edit::RemoveKey(_)),
        };
        if may_empty {
            keep_displaced(s, place, Some(&edit), source)?;
        }
        return store(s, place, edit);
    }
    check_room(s, size)?;
    keep_displaced(s, place, Some(&edit), source)?;
    store(s, place, edit)?;
    count(s, Holding::Value(place.entity, place.kind), size)
}

fn item_info(whole: &dyn PartialReflect) -> Option<&'static TypeInfo> {
    shapes::item_info(whole.get_represented_type_info()?)
}

pub(super) fn new_index<'s>(
    s: &mut Scope<'s>,
    this: &Reference,
    key: Local<'s>,
    value: Local<'s>,
) -> Result<()> {
    let is_nil = s.type_of(value)? == Type::Nil;
    edit(s, &this.0, |s, builder, whole| match whole.reflect_ref() {
        ReflectRef::List(it) => set_item(s, builder, (&this.0, whole, it.len()), key, value),
        ReflectRef::Array(it) => set_item(s, builder, (&this.0, whole, it.len()), key, value),
        ReflectRef::Map(map) => Ok(match key_of(s, builder, whole, key)? {
            key if !is_nil => {
                Some(Edit::InsertKey(key, Some(builder.build(s, value, item_info(whole))?)))
            }
            key if map.get(&*key).is_some() => Some(Edit::RemoveKey(key)),
            _ => None,
        }),
        ReflectRef::Set(set) => {
            let key = key_of(s, builder, whole, key)?;
            Ok(match (!is_nil && s.read(value)?, set.contains(&*key)) {
                (true, false) => Some(Edit::InsertKey(key, None)),
                (false, true) => Some(Edit::RemoveKey(key)),
                _ => None,
            })
        }
        _ => match field(s, whole, key)? {
            Some((step, old)) => Ok(Some(Edit::Assign(
                step,
                builder.build(s, value, old.get_represented_type_info())?,
            ))),
            None => Err(unknown_field(s, whole, key)),
        },
    })
}

fn set_item<'s>(
    s: &mut Scope<'s>,
    builder: &mut Builder<'_>,
    (place, whole, len): (&Place, &dyn PartialReflect, usize),
    key: Local<'s>,
    value: Local<'s>,
) -> Result<Option<Edit>> {
    let is_list = matches!(whole.reflect_ref(), ReflectRef::List(_));
    let last = len + usize::from(is_list);
    let index = position(s, key)?.filter(|index| *index < last).ok_or_else(|| out_of(last))?;
    let info = item_info(whole);
    if is_list && s.type_of(value)? == Type::Nil && !info.is_some_and(shapes::can_be_nil) {
        return match len - index {
            0 => Ok(None),
            1 => Ok(Some(Edit::RemoveItem(index))),
            _ => Err(Error::host("a list can have no hole; use table.remove")),
        };
    }
    if index == len {
        return Ok(Some(Edit::InsertItem(index, builder.build(s, value, info)?)));
    }
    // A swap or a sort would go on to read the item that this overwrites.
    if s.is_a::<Reference>(value)?
        && let Object(Reference(source, _)) = s.read(value)?
        && let Some([Step::Item(other), ..]) = source.within(place)
        && *other != index
    {
        return Err(Error::host(
            "an item cannot be assigned to another of its own list; swap or sort a copy from world:copy",
        ));
    }
    Ok(Some(Edit::Assign(Step::Item(index), builder.build(s, value, info)?)))
}

fn out_of(last: usize) -> Error {
    Error::host(format!("expected a position from 1 to {last}"))
}

fn list_len(whole: &dyn PartialReflect) -> Result<usize> {
    match whole.reflect_ref() {
        ReflectRef::List(list) => Ok(list.len()),
        _ => Err(Error::mismatch("a list", whole.reflect_short_type_path())),
    }
}

pub(super) fn push<'s>(s: &mut Scope<'s>, this: &Reference, item: Local<'s>) -> Result<()> {
    edit(s, &this.0, |s, builder, whole| {
        Ok(Some(Edit::InsertItem(list_len(whole)?, builder.build(s, item, item_info(whole))?)))
    })
}

pub(super) fn insert<'s>(
    s: &mut Scope<'s>,
    this: &Reference,
    at: Local<'s>,
    item: Local<'s>,
) -> Result<()> {
    edit(s, &this.0, |s, builder, whole| {
        let len = list_len(whole)?;
        let index = position(s, at)?.filter(|it| *it <= len).ok_or_else(|| out_of(len + 1))?;
        s.charge((len - index) / 4)?;
        Ok(Some(Edit::InsertItem(index, builder.build(s, item, item_info(whole))?)))
    })
}

/// Gives a copy of the item. As for a table, a position that has none gives nothing.
pub(super) fn remove(s: &mut Scope<'_>, this: &Reference, at: Option<i64>) -> Result<Reply> {
    let (registry, mut removed) = (s.host::<Bridge>()?.registry.clone(), None);
    edit(s, &this.0, |s, _, whole| {
        let len = list_len(whole)?;
        let index = at.map_or(Some(len), |at| at.try_into().ok()).and_then(|at| at.checked_sub(1));
        let Some((index, item)) = index.and_then(|at| Some((at, Step::Item(at).take(whole)?)))
        else {
            return Ok(None);
        };
        s.charge((len - index) / 4)?;
        removed = Some(read::copy(s, &registry, item)?);
        Ok(Some(Edit::RemoveItem(index)))
    })?;
    s.reply(removed)
}
