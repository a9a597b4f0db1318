//! Structs and enums that derive their conversions, as containers.

use super::containers::refusal;
use super::heap::Heap;
use super::shape::{
    Container, Form, Item, Key, PushKey, Shape, Spot, Storable, cast, cast_mut, visits,
};
use crate::Result;
use crate::raw::{Loose, Peek};
use std::any::Any;
use std::marker::PhantomData;

/// The key of a field, its value, and its shape.
pub type RecordField<'a> = (Peek<'static>, &'a dyn Any, Option<&'static Shape>);

/// A type that is a table with fixed keys in Lua.
pub trait Record: Storable + Heap {
    /// Of the fields of all variants.
    fn shapes() -> Vec<Option<&'static Shape>>;
    /// The fields of the present variant are numbered from 0. A tag is one of them.
    fn field(this: &Self, number: usize) -> Option<RecordField<'_>>;
    /// `None` for a tag.
    fn field_mut(this: &mut Self, number: usize) -> Option<&mut dyn Any>;
}

pub fn record_shape<T: Record>() -> &'static Shape {
    const { &Shape::of::<T>(Form::Table(&RecordOf::<T>(PhantomData)), visits::<T>()) }
}

struct RecordOf<T>(PhantomData<fn(T)>);

fn fields<T: Record>(whole: &dyn Any) -> impl Iterator<Item = (usize, RecordField<'_>)> {
    (0..).map_while(|number| Some((number, T::field(cast(whole), number)?)))
}

fn named<'a, T: Record>(whole: &'a dyn Any, key: &Key) -> Option<(usize, Item<'a>)> {
    let (number, (_, value, shape)) =
        fields::<T>(whole).find(|(_, (name, ..))| match (name, key.peek()) {
            (Peek::Bytes(name), Peek::Bytes(key)) => *name == key,
            (Peek::Scalar(name), Peek::Scalar(key)) => *name == key,
            _ => false,
        })?;
    Some((number, (value, shape?)))
}

impl<T: Record> Container for RecordOf<T> {
    fn get<'a>(&self, whole: &'a dyn Any, spot: &Spot) -> Option<Item<'a>> {
        Some(named::<T>(whole, &spot.key)?.1)
    }

    fn get_mut<'a>(&self, whole: &'a mut dyn Any, spot: &Spot) -> Option<&'a mut dyn Any> {
        let (number, _) = named::<T>(whole, &spot.key)?;
        T::field_mut(cast_mut(whole), number)
    }

    fn accepts(&self, whole: &dyn Any, spot: &Spot, _: bool) -> Result<Option<&'static Shape>> {
        let (_, shape) = self.get(whole, spot).ok_or_else(|| refusal("there is no such field"))?;
        Ok(Some(shape))
    }

    fn put(&self, whole: &mut dyn Any, spot: &Spot, new: Option<Loose>) -> Result<Option<Loose>> {
        let shape = self.accepts(whole, spot, false)?;
        match (self.get_mut(whole, spot), shape, new) {
            (Some(field), Some(shape), Some(mut new)) if (*field).type_id() == (*new).type_id() => {
                (shape.swap)(field, &mut *new);
                Ok(Some(new))
            }
            _ => Err(refusal("the variant cannot change in place; assign a whole new value")),
        }
    }

    fn keys(&self, whole: &dyn Any, most: usize) -> Vec<PushKey> {
        let names = fields::<T>(whole).take(most).map(|(_, (name, ..))| name);
        names.map(|name| -> PushKey { Box::new(move |frame| frame.push(name)) }).collect()
    }

    fn contents(&self) -> Vec<&'static Shape> {
        T::shapes().into_iter().flatten().collect()
    }
}
