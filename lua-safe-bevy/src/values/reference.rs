//! The objects that stand for a struct, a variant or a collection in the world, and reading them.

use super::build::{Builder, Built, no_field, shown};
use super::read::{self, Label};
use super::write;
use crate::access::Use;
use crate::bridge::{Bridge, look};
use crate::ecs::displaced::Moment;
use crate::ecs::place::{Key, Place, Step};
use crate::ecs::shapes::{self, duplicate};
use bevy_reflect::{PartialReflect, ReflectRef};
use lua_safe::limits::Reservation;
use lua_safe::object::Operator;
use lua_safe::{Class, Error, Local, Nil, Reply, Result, Scope, Type, UserData};
use std::sync::Arc;

/// It has no methods, since any name may be a field's.
#[derive(Clone)]
pub(crate) struct Reference(pub(crate) Place, pub(crate) Moment);

impl UserData for Reference {
    const NAME: &str = "Reference";

    fn declare(class: &mut Class<Self>) {
        class.in_snapshots().without_standard_methods();
        class.operator(Operator::Index, index).operator(Operator::NewIndex, write::new_index);
        class.operator(Operator::Len, len).operator(Operator::Pairs, pairs);
        class.operator(Operator::Insert, write::push).operator(Operator::Insert, write::insert);
        class.operator(Operator::Remove, write::remove).operator(Operator::ToString, describe);
        class.operator(Operator::Eq, |a: &Reference, b: &Reference| {
            a.0.within(&b.0).is_some_and(<[Step]>::is_empty)
        });
    }
}

/// The field of a struct, a tuple or a variant that `key` names.
#[inline]
pub(super) fn field<'s, 'v>(
    s: &mut Scope<'s>,
    whole: &'v dyn PartialReflect,
    key: Local<'s>,
) -> Result<Option<(Step, &'v dyn PartialReflect)>> {
    let name = (s.type_of(key)? == Type::String).then(|| s.read::<&str>(key)).transpose()?;
    let step = match (whole.reflect_ref(), name) {
        (ReflectRef::Struct(it), name) => {
            let index = name.and_then(|name| it.index_of_name(name));
            return Ok(index.and_then(|at| Some((Step::Field(at), it.field_at(at)?))));
        }
        (ReflectRef::Enum(it), name) => {
            let index = match name {
                Some(name) => it.index_of(name),
                None => position(s, key)?.filter(|at| it.name_at(*at).is_none()),
            };
            let (variant, field) = (it.variant_index() as u32, index.map(u32::try_from));
            field.and_then(Result::ok).map(|field| Step::Variant { variant, field })
        }
        (_, None) => position(s, key)?.map(Step::Field),
        _ => None,
    };
    Ok(step.and_then(|step| step.take(whole).map(|part| (step, part))))
}

#[cold]
pub(super) fn unknown_field<'s>(
    s: &mut Scope<'s>,
    whole: &dyn PartialReflect,
    key: Local<'s>,
) -> Error {
    let name_of = |(label, _)| if let Label::Name(name) = label { Some(name) } else { None };
    let names = read::parts(whole).into_iter().map(name_of).collect();
    let mut name = whole.reflect_short_type_path().to_owned();
    if let ReflectRef::Enum(it) = whole.reflect_ref() {
        name += &format!("::{}", it.variant_name());
    }
    shown(s, key).map_or_else(|error| error, |key| no_field(&name, &key, names))
}

/// The index from 0 that a key from 1 stands for, if it is one.
#[inline]
pub(super) fn position<'s>(s: &mut Scope<'s>, key: Local<'s>) -> Result<Option<usize>> {
    if s.type_of(key)? != Type::Number {
        return Ok(None);
    }
    let number: f64 = s.read(key)?;
    Ok((number >= 1.0 && number.fract() == 0.0).then(|| number as usize - 1))
}

/// The key of a map or a set that `key` stands for. A lookup needs one of the very type, which
/// cannot be made of a tuple, so then it is a copy of the equal one that is there.
pub(super) fn key_of<'s>(
    s: &mut Scope<'s>,
    builder: &mut Builder<'_>,
    whole: &dyn PartialReflect,
    key: Local<'s>,
) -> Result<Built> {
    let registry = builder.registry;
    let info = whole.get_represented_type_info().and_then(|it| shapes::key_info(it, registry));
    let key = builder.build(s, key, info).map_err(|error| error.context("bad key"))?;
    if !key.is_dynamic() {
        return Ok(key);
    }
    let is_equal = |known: &&dyn PartialReflect| known.reflect_partial_eq(&*key) == Some(true);
    let (found, count) = match whole.reflect_ref() {
        ReflectRef::Map(it) => (it.iter().map(|(known, _)| known).find(is_equal), it.len()),
        ReflectRef::Set(it) => (it.iter().find(is_equal), it.len()),
        _ => (None, 0),
    };
    s.charge(4 * count)?;
    found.map_or(Ok(key), |found| duplicate(found, registry))
}

pub(crate) fn key_step(s: &mut Scope<'_>, value: Built) -> Result<Step> {
    let mut counted = Reservation::default();
    counted.resize(s, size_of::<Key>() + shapes::size(&*value))?;
    Ok(Step::Key(Arc::new(Key { value, _counted: counted })))
}

#[inline]
fn part_of<'s>(
    s: &mut Scope<'s>,
    bridge: &Bridge,
    whole: &Place,
    (step, part): (Step, &dyn PartialReflect),
) -> Result<Local<'s>> {
    let mut place = whole.with_step(step);
    place.may_write &=
        bridge.grants.allows(s.acting_owner(), Use::Write, bridge.kinds[place.kind].info);
    read::live(s, bridge, part, place)
}

fn index<'s>(s: &mut Scope<'s>, this: &Reference, key: Local<'s>) -> Result<Reply> {
    let value = look(s, &this.0, |s, bridge, whole| {
        let found = match whole.reflect_ref() {
            ReflectRef::List(_) | ReflectRef::Array(_) => {
                s.read::<f64>(key).map_err(|error| error.context("bad index of a list"))?;
                let step = position(s, key)?.map(Step::Item);
                step.and_then(|step| step.take(whole).map(|item| (step, item)))
            }
            ReflectRef::Map(map) => {
                let key = key_of(s, &mut Builder::new(&bridge.registry.read()), whole, key)?;
                match map.get(&*key) {
                    Some(value) => Some((key_step(s, key)?, value)),
                    None => None,
                }
            }
            ReflectRef::Set(set) => {
                let key = key_of(s, &mut Builder::new(&bridge.registry.read()), whole, key)?;
                return s.create(set.contains(&*key).then_some(true));
            }
            shape => match (field(s, whole, key)?, shape) {
                (Some(found), _) => Some(found),
                (None, ReflectRef::Enum(it))
                    if s.read::<&str>(key).is_ok_and(|it| it == "type") =>
                {
                    return s.create(it.variant_name());
                }
                _ => return Err(unknown_field(s, whole, key)),
            },
        };
        match found {
            Some(found) => part_of(s, bridge, &this.0, found),
            None => s.create(Nil),
        }
    })?;
    s.reply(value)
}

fn len(s: &mut Scope<'_>, this: &Reference) -> Result<usize> {
    look(s, &this.0, |_, _, whole| {
        Ok(match whole.reflect_ref() {
            ReflectRef::List(it) => it.len(),
            ReflectRef::Array(it) => it.len(),
            ReflectRef::Map(it) => it.len(),
            ReflectRef::Set(it) => it.len(),
            _ => read::parts(whole).iter().filter(|it| matches!(it.0, Label::Position(_))).count(),
        })
    })
}

/// A table of the parts as they are now, so the loop may change the collection.
fn pairs(s: &mut Scope<'_>, this: &Reference) -> Result<Reply> {
    let table = look(s, &this.0, |s, bridge, whole| {
        let (table, parts) = (read::table_for(s, whole)?, read::parts(whole));
        s.charge(16 * parts.len())?;
        for (index, (label, part)) in parts.into_iter().enumerate() {
            let s = &mut *s.scope();
            let step = match (whole.reflect_ref(), &label) {
                (_, Label::Key(key)) => {
                    let key = duplicate(*key, &bridge.registry.read())?;
                    key_step(s, key)?
                }
                (ReflectRef::List(_) | ReflectRef::Array(_), _) => Step::Item(index),
                (ReflectRef::Enum(it), _) => {
                    Step::Variant { variant: it.variant_index() as u32, field: index as u32 }
                }
                _ => Step::Field(index),
            };
            let key = label.create(s, &bridge.registry)?;
            let part = part_of(s, bridge, &this.0, (step, part))?;
            s.raw_set(table, key, part)?;
        }
        Ok(table)
    })?;
    s.reply(table)
}

/// Never fails for a value that is gone or hidden, since it may be part of a message about that.
fn describe(s: &mut Scope<'_>, this: &Reference) -> Result<String> {
    let text = look(s, &this.0, |_, _, value| Ok(format!("{value:?}")));
    let text = text.unwrap_or_else(|error| format!("Reference ({error})"));
    s.charge(text.len()).map(|()| text)
}
