//! One change of a value, which has been made ready and is stored in one step.

use super::place::Step;
use super::shapes::{assign, duplicate};
use bevy_reflect::{PartialReflect, ReflectMut, TypeRegistry};
use lua_safe::{Error, Result};

type Value = Box<dyn PartialReflect>;

pub(crate) enum Edit {
    /// Of the value itself.
    Replace(Value),
    /// Of one of its parts.
    Assign(Step, Value),
    InsertItem(usize, Value),
    RemoveItem(usize),
    /// With no value, the key is a member of a set.
    InsertKey(Value, Option<Value>),
    RemoveKey(Value),
}

impl Edit {
    pub(crate) fn apply(self, whole: &mut dyn PartialReflect) -> Result<()> {
        match self {
            Edit::Replace(value) => assign(whole, value),
            Edit::Assign(step, value) => assign(step.take_mut(whole)?, value),
            edit => edit.apply_to_collection(whole),
        }
    }

    /// A reload applies an edit to other versions of its list too, which may be shorter.
    fn apply_to_collection(self, whole: &mut dyn PartialReflect) -> Result<()> {
        match (self, whole.reflect_mut()) {
            (Edit::InsertItem(index, item), ReflectMut::List(it)) => {
                it.insert(index.min(it.len()), item);
            }
            (Edit::RemoveItem(index), ReflectMut::List(it)) if index < it.len() => {
                drop(it.remove(index));
            }
            (Edit::InsertKey(key, Some(value)), ReflectMut::Map(it)) => {
                drop(it.insert_boxed(key, value));
            }
            (Edit::InsertKey(key, None), ReflectMut::Set(it)) => _ = it.insert_boxed(key),
            (Edit::RemoveKey(key), ReflectMut::Map(it)) => drop(it.remove(&*key)),
            (Edit::RemoveKey(key), ReflectMut::Set(it)) => _ = it.remove(&*key),
            _ => return Err(Error::host("what this changes is no longer there")),
        }
        Ok(())
    }

    /// Its key and its value, as far as it has them.
    pub(crate) fn values(&self) -> impl Iterator<Item = &dyn PartialReflect> {
        let both = match self {
            Edit::Replace(it) | Edit::Assign(_, it) | Edit::InsertItem(_, it) => [None, Some(it)],
            Edit::InsertKey(key, value) => [Some(key), value.as_ref()],
            Edit::RemoveKey(key) => [Some(key), None],
            Edit::RemoveItem(_) => [None, None],
        };
        both.into_iter().flatten().map(|it| &**it)
    }

    pub(crate) fn duplicate(&self, registry: &TypeRegistry) -> Result<Edit> {
        let copy = |value: &Value| duplicate_for_storing(&**value, registry);
        Ok(match self {
            Edit::Replace(value) => Edit::Replace(copy(value)?),
            Edit::Assign(step, value) => Edit::Assign(step.clone(), copy(value)?),
            Edit::InsertItem(index, item) => Edit::InsertItem(*index, copy(item)?),
            Edit::RemoveItem(index) => Edit::RemoveItem(*index),
            Edit::InsertKey(key, value) => {
                Edit::InsertKey(copy(key)?, value.as_ref().map(copy).transpose()?)
            }
            Edit::RemoveKey(key) => Edit::RemoveKey(copy(key)?),
        })
    }
}

/// A dynamic copy does for a value that is only to be applied to another.
pub(crate) fn duplicate_for_storing(
    value: &dyn PartialReflect,
    registry: &TypeRegistry,
) -> Result<Value> {
    duplicate(value, registry).or_else(|error| value.to_dynamic().map_err(|_| error))
}
