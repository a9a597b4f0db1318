//! Where a value lies in the world. Scripts hold places and never values, so each use looks anew.

use super::kinds::KindId;
use bevy_ecs::entity::Entity;
use bevy_reflect::{PartialReflect, ReflectMut, ReflectRef};
use lua_safe::limits::Reservation;
use lua_safe::{Error, Result};
use smallvec::SmallVec;
use std::sync::Arc;

/// How deep scripts can go into a component.
pub(crate) const MOST_STEPS: usize = 64;

#[derive(Clone)]
pub(crate) struct Place {
    /// `None` for a resource.
    pub(crate) entity: Option<Entity>,
    pub(crate) kind: KindId,
    pub(crate) steps: SmallVec<[Step; 2]>,
    /// Whether all who had a hand in making it may write its type. Without this, a mod could have
    /// the game write for it, by passing a reference where the game expects a table.
    pub(crate) may_write: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Step {
    /// Of a struct or a tuple.
    Field(usize),
    Variant {
        variant: u32,
        field: u32,
    },
    /// Of a list or an array.
    Item(usize),
    Key(Arc<Key>),
}

/// A key of a map, which counts against the memory limit.
pub(crate) struct Key {
    pub(crate) value: Box<dyn PartialReflect>,
    pub(crate) _counted: Reservation,
}

impl PartialEq for Key {
    fn eq(&self, other: &Key) -> bool {
        self.value.reflect_partial_eq(&*other.value) == Some(true)
    }
}

impl Step {
    #[inline]
    pub(crate) fn take<'v>(&self, from: &'v dyn PartialReflect) -> Option<&'v dyn PartialReflect> {
        match (from.reflect_ref(), self) {
            (ReflectRef::Struct(it), Step::Field(index)) => it.field_at(*index),
            (ReflectRef::TupleStruct(it), Step::Field(index)) => it.field(*index),
            (ReflectRef::Tuple(it), Step::Field(index)) => it.field(*index),
            (ReflectRef::Enum(it), Step::Variant { variant, field }) => {
                it.field_at(*field as usize).filter(|_| it.variant_index() == *variant as usize)
            }
            (ReflectRef::List(it), Step::Item(index)) => it.get(*index),
            (ReflectRef::Array(it), Step::Item(index)) => it.get(*index),
            (ReflectRef::Map(it), Step::Key(key)) => it.get(&*key.value),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn take_mut<'v>(
        &self,
        from: &'v mut dyn PartialReflect,
    ) -> Result<&'v mut dyn PartialReflect> {
        let found = match (from.reflect_mut(), self) {
            (ReflectMut::Struct(it), Step::Field(index)) => it.field_at_mut(*index),
            (ReflectMut::TupleStruct(it), Step::Field(index)) => it.field_mut(*index),
            (ReflectMut::Tuple(it), Step::Field(index)) => it.field_mut(*index),
            (ReflectMut::Enum(it), Step::Variant { variant, field }) => {
                let is_same = it.variant_index() == *variant as usize;
                it.field_at_mut(*field as usize).filter(|_| is_same)
            }
            (ReflectMut::List(it), Step::Item(index)) => it.get_mut(*index),
            (ReflectMut::Array(it), Step::Item(index)) => it.get_mut(*index),
            (ReflectMut::Map(it), Step::Key(key)) => it.get_mut(&*key.value),
            _ => None,
        };
        found.ok_or_else(|| self.gone())
    }

    #[cold]
    fn gone(&self) -> Error {
        let what = match self {
            Step::Item(index) => format!("item {} of the list", index + 1),
            Step::Key(_) => "the entry of the map".to_owned(),
            _ => "the variant".to_owned(),
        };
        Error::host(format!("{what} that this refers to is no longer there"))
    }
}

impl Place {
    /// A component or a resource that may be written.
    pub(crate) fn whole(entity: Option<Entity>, kind: KindId) -> Place {
        Place { entity, kind, steps: SmallVec::new(), may_write: true }
    }

    /// The place of a part of this.
    #[inline]
    pub(crate) fn with_step(&self, step: Step) -> Place {
        // Cloning a `SmallVec` is slow, and most places are a whole component or a field of one.
        let steps = match &self.steps[..] {
            [] => SmallVec::from_buf_and_len([step, Step::Field(0)], 1),
            [first] => SmallVec::from_buf([first.clone(), step]),
            steps => steps.iter().cloned().chain([step]).collect(),
        };
        Place { steps, ..*self }
    }

    #[inline]
    pub(crate) fn follow<'v>(
        &self,
        whole: &'v dyn PartialReflect,
    ) -> Result<&'v dyn PartialReflect> {
        self.steps.iter().try_fold(whole, |value, step| step.take(value).ok_or_else(|| step.gone()))
    }

    #[inline]
    pub(crate) fn follow_mut<'v>(
        &self,
        whole: &'v mut dyn PartialReflect,
    ) -> Result<&'v mut dyn PartialReflect> {
        self.steps.iter().try_fold(whole, |value, step| step.take_mut(value))
    }

    /// The steps from `outer` to this, if this lies in it or is it.
    pub(crate) fn within(&self, outer: &Place) -> Option<&[Step]> {
        let is_same_value = (self.entity, self.kind) == (outer.entity, outer.kind);
        self.steps.strip_prefix(&outer.steps[..]).filter(|_| is_same_value)
    }
}
