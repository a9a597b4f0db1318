//! A place in a parent: a key of a collection, or a field of a class.

use super::shape::{Container, Item, Key, Spot};
use crate::raw::{Peek, Scalar};
use std::any::Any;
use std::ops::Deref;
use std::sync::Arc;

#[derive(Clone)]
pub(super) enum Holder {
    Table(&'static dyn Container),
    Field(Arc<dyn Container>),
}

impl Deref for Holder {
    type Target = dyn Container;

    fn deref(&self) -> &Self::Target {
        match self {
            Holder::Table(table) => *table,
            Holder::Field(field) => &**field,
        }
    }
}

#[derive(Clone)]
pub(super) struct Site {
    pub(super) holder: Holder,
    pub(super) spot: Spot,
}

impl Site {
    /// What is there, without its wrappers.
    pub(super) fn get<'a>(&self, whole: &'a dyn Any) -> Option<Item<'a>> {
        let (value, shape) = self.holder.get(whole, &self.spot)?;
        shape.unwrap(value)
    }

    /// Whether scripts find anything but `nil` there.
    pub(super) fn has_value(&self, whole: &dyn Any) -> bool {
        self.get(whole)
            .is_some_and(|(value, shape)| !matches!((shape.peek)(value), Peek::Scalar(Scalar::Nil)))
    }

    pub(super) fn get_mut<'a>(&self, whole: &'a mut dyn Any) -> Option<&'a mut dyn Any> {
        let (_, shape) = self.holder.get(whole, &self.spot)?;
        shape.unwrap_mut(self.holder.get_mut(whole, &self.spot)?)
    }

    /// The place with another index in the same list.
    pub(super) fn at(&self, index: usize) -> Site {
        Site { holder: self.holder.clone(), spot: Key::at(index).into() }
    }
}
