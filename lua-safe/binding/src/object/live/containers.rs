//! The standard lists, maps and sets as containers.

use super::heap::{Buffer, Heap, Known, WalkItems};
use super::shape::{
    Container, Form, Item, Key, List, Live, PushKey, Shape, ShapeItems, Spot, Storable, Visits,
    cast, cast_mut, unbox,
};
use crate::raw::{Loose, Scalar};
use crate::{Error, ErrorKind, FromLua, Local, Result, Scope};
use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::sync::Arc;

/// A standard collection whose keys are described by `K`, and values by `V`.
pub trait Collection<K, V> {
    fn shape() -> &'static Shape;
}

pub(super) fn refusal(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Conversion, message.into())
}

const fn visits<C: Buffer<K, V> + 'static, K, V>() -> Visits {
    (
        |value, walk| C::walk(cast(value), walk),
        |copy, original| C::keep_room(cast_mut(copy), cast(original)),
    )
}

trait Sequence: Storable {
    type Item: Storable;

    fn count(&self) -> usize;
    fn at(&self, index: usize) -> Option<&Self::Item>;
    fn at_mut(&mut self, index: usize) -> Option<&mut Self::Item>;
    /// These two give `None` if the length is fixed.
    fn insert_at(&mut self, index: usize, item: Self::Item) -> Option<()>;
    fn remove_at(&mut self, index: usize) -> Option<Self::Item>;
}

fn as_vec<T, R>(list: &mut Box<[T]>, change: impl FnOnce(&mut Vec<T>) -> R) -> R {
    let mut items = std::mem::take(list).into_vec();
    let result = change(&mut items);
    *list = items.into();
    result
}

macro_rules! sequences {
    ($([$($generics:tt)*] $Type:ty, |$list:pat_param, $index:pat_param, $item:pat_param| $insert:expr, $remove:expr;)*) => {$(
        impl<T: Storable, $($generics)*> Sequence for $Type {
            type Item = T;

            fn count(&self) -> usize {
                self.len()
            }

            fn at(&self, index: usize) -> Option<&T> {
                self.get(index)
            }

            fn at_mut(&mut self, index: usize) -> Option<&mut T> {
                self.get_mut(index)
            }

            #[allow(clippy::unit_arg, reason = "an insertion gives nothing")]
            fn insert_at(&mut self, $index: usize, $item: T) -> Option<()> {
                let $list = self;
                $insert
            }

            fn remove_at(&mut self, $index: usize) -> Option<T> {
                let $list = self;
                $remove
            }
        }

        impl<K, V: ShapeItems<T> + WalkItems<T>, T: Storable, $($generics)*> Collection<K, V> for $Type {
            fn shape() -> &'static Shape {
                // A list of bytes is a string.
                if T::__as_bytes(&[]).is_some() {
                    return const { &Shape::of::<Self>(Form::Leaf, visits::<Self, K, V>()) };
                }
                const { &Shape::of::<Self>(Form::Table(&ListOf::<Self, V>(PhantomData)), visits::<Self, K, V>()) }
            }
        }

        impl<T: Live, $($generics)*> Live for $Type {
            fn shape() -> &'static Shape {
                <Self as Collection<Known, Known>>::shape()
            }
        }
    )*};
}
sequences! {
    [] Vec<T>, |list, index, item| Some(list.insert(index, item)), Some(list.remove(index));
    [] VecDeque<T>, |list, index, item| Some(list.insert(index, item)), list.remove(index);
    [] Box<[T]>, |list, index, item| Some(as_vec(list, |list| list.insert(index, item))),
        Some(as_vec(list, |list| list.remove(index)));
    [const N: usize] [T; N], |_, _, _| None, None;
}

struct ListOf<C, V>(PhantomData<fn() -> (C, V)>);

fn fixed_length() -> Error {
    refusal("the list has a fixed length")
}

fn out_of_range(len: usize, last: usize) -> Error {
    refusal(format!("a list of {len} items takes an index from 1 to {}", last + 1))
}

/// How many items that are `nil` a store past the end of a list can add.
const LONGEST_GAP: usize = 1024;

fn nil_item<C: Sequence>() -> Option<C::Item> {
    C::Item::__from_scalar(Scalar::Nil)
}

impl<C: Sequence, V: ShapeItems<C::Item>> List for ListOf<C, V> {
    fn len(&self, whole: &dyn Any) -> usize {
        cast::<C>(whole).count()
    }

    fn item(&self) -> &'static Shape {
        V::shape()
    }

    fn insert(&self, whole: &mut dyn Any, index: usize, new: Loose) -> Result<()> {
        let list = cast_mut::<C>(whole);
        if index > list.count() {
            return Err(out_of_range(list.count(), list.count()));
        }
        list.insert_at(index, unbox(new)).ok_or_else(fixed_length)
    }

    fn remove(&self, whole: &mut dyn Any, index: usize) -> Result<Loose> {
        let list = cast_mut::<C>(whole);
        if index >= list.count() {
            return Err(out_of_range(list.count(), list.count()));
        }
        Ok(Box::new(list.remove_at(index).ok_or_else(fixed_length)?))
    }
}

impl<C: Sequence, V: ShapeItems<C::Item>> Container for ListOf<C, V> {
    fn get<'a>(&self, whole: &'a dyn Any, spot: &Spot) -> Option<Item<'a>> {
        Some((cast::<C>(whole).at(spot.key.index()?)?, V::shape()))
    }

    fn get_mut<'a>(&self, whole: &'a mut dyn Any, spot: &Spot) -> Option<&'a mut dyn Any> {
        Some(cast_mut::<C>(whole).at_mut(spot.key.index()?)?)
    }

    fn accepts(
        &self,
        whole: &dyn Any,
        spot: &Spot,
        is_nil: bool,
    ) -> Result<Option<&'static Shape>> {
        let (len, can_be_nil) = (self.len(whole), nil_item::<C>().is_some());
        let last = if can_be_nil { len + LONGEST_GAP } else { len };
        match spot.key.index() {
            Some(index) if !is_nil && index <= last => Ok(Some(V::shape())),
            _ if !is_nil => Err(out_of_range(len, last)),
            Some(index) if index < len && can_be_nil => Ok(Some(V::shape())),
            Some(index) if index < len.saturating_sub(1) => Err(refusal(
                "a list cannot have a hole; use table.remove, or assign {} to empty it",
            )),
            _ => Ok(None),
        }
    }

    fn put(&self, whole: &mut dyn Any, spot: &Spot, new: Option<Loose>) -> Result<Option<Loose>> {
        let (len, index) = (self.len(whole), spot.key.index().unwrap_or(usize::MAX));
        match (cast_mut::<C>(whole).at_mut(index), new) {
            (Some(item), Some(new)) => Ok(Some(Box::new(std::mem::replace(item, unbox(new))))),
            (None, Some(new)) => {
                for (at, nil) in (len..index).zip(std::iter::from_fn(nil_item::<C>)) {
                    self.insert(whole, at, Box::new(nil))?;
                }
                self.insert(whole, index, new).map(|()| None)
            }
            (Some(_), None) if index + 1 == len => self.remove(whole, index).map(Some),
            (_, None) => Ok(None),
        }
    }

    fn contents(&self) -> Vec<&'static Shape> {
        vec![V::shape()]
    }

    fn list(&self) -> Option<&dyn List> {
        Some(self)
    }
}

/// A set is a map whose values are `true`.
trait Mapping: Storable {
    type Key: Storable + Sync;
    type Value: Storable;

    fn find(&self, key: &Self::Key) -> Option<&Self::Value>;
    fn find_mut(&mut self, key: &Self::Key) -> Option<&mut Self::Value>;
    fn replace(&mut self, key: &Self::Key, new: Option<Self::Value>) -> Option<Self::Value>;
    fn all_keys(&self) -> impl Iterator<Item = &Self::Key>;
}

macro_rules! mappings {
    ($([$($Hasher:ident)?] $Map:ty, $Set:ty, [$($Key:tt)*];)*) => {$(
        impl<A: Storable + Sync + $($Key)*, B: Storable, $($Hasher: Hasher)?> Mapping for $Map {
            type Key = A;
            type Value = B;

            fn find(&self, key: &A) -> Option<&B> {
                self.get(key)
            }

            fn find_mut(&mut self, key: &A) -> Option<&mut B> {
                self.get_mut(key)
            }

            fn replace(&mut self, key: &A, new: Option<B>) -> Option<B> {
                match new {
                    Some(new) => self.insert(key.clone(), new),
                    None => self.remove(key),
                }
            }

            fn all_keys(&self) -> impl Iterator<Item = &A> {
                self.keys()
            }
        }

        impl<A: Storable + Sync + $($Key)*, $($Hasher: Hasher)?> Mapping for $Set {
            type Key = A;
            type Value = bool;

            fn find(&self, key: &A) -> Option<&bool> {
                self.contains(key).then_some(&true)
            }

            fn find_mut(&mut self, _: &A) -> Option<&mut bool> {
                None
            }

            fn replace(&mut self, key: &A, new: Option<bool>) -> Option<bool> {
                let was_there = if new == Some(true) { !self.insert(key.clone()) } else { self.remove(key) };
                was_there.then_some(true)
            }

            fn all_keys(&self) -> impl Iterator<Item = &A> {
                self.iter()
            }
        }

        impl<K, V, A, B, $($Hasher: Hasher)?> Collection<K, V> for $Map
        where
            K: ShapeItems<A> + WalkItems<A>,
            V: ShapeItems<B> + WalkItems<B>,
            A: Storable + Sync + $($Key)*,
            B: Storable,
        {
            fn shape() -> &'static Shape {
                const { &Shape::of::<Self>(Form::Table(&MapOf::<Self, K, V>(PhantomData)), visits::<Self, K, V>()) }
            }
        }

        impl<K, V, A, $($Hasher: Hasher)?> Collection<K, V> for $Set
        where
            V: ShapeItems<A> + WalkItems<A>,
            A: Storable + Sync + $($Key)*,
        {
            fn shape() -> &'static Shape {
                const { &Shape::of::<Self>(Form::Table(&MapOf::<Self, V, Known>(PhantomData)), visits::<Self, K, V>()) }
            }
        }

        impl<A: Live + Sync + $($Key)*, B: Live, $($Hasher: Hasher)?> Live for $Map {
            fn shape() -> &'static Shape {
                <Self as Collection<Known, Known>>::shape()
            }
        }

        impl<A: Live + Heap + Sync + $($Key)*, $($Hasher: Hasher)?> Live for $Set {
            fn shape() -> &'static Shape {
                <Self as Collection<Known, Known>>::shape()
            }
        }
    )*};
}
mappings! {
    [S] HashMap<A, B, S>, HashSet<A, S>, [Eq + Hash];
    [] BTreeMap<A, B>, BTreeSet<A>, [Ord];
}

pub trait Hasher: BuildHasher + Default + Clone + Send + 'static {}

impl<S: BuildHasher + Default + Clone + Send + 'static> Hasher for S {}

struct MapOf<C, K, V>(PhantomData<fn(C, K, V)>);

fn key_of<C: Mapping>(spot: &Spot) -> &C::Key {
    cast(spot.typed.as_deref().expect("the spot is of a map"))
}

impl<C: Mapping, K: ShapeItems<C::Key>, V: ShapeItems<C::Value>> Container for MapOf<C, K, V> {
    fn spot<'s>(&self, s: &mut Scope<'s>, key: Local<'s>) -> Result<Spot> {
        let typed: C::Key = s.read(key)?;
        Ok(Spot { key: Key::of(s.frame.peek(s.frame.place(key)?)), typed: Some(Arc::new(typed)) })
    }

    fn get<'a>(&self, whole: &'a dyn Any, spot: &Spot) -> Option<Item<'a>> {
        Some((cast::<C>(whole).find(key_of::<C>(spot))?, V::shape()))
    }

    fn get_mut<'a>(&self, whole: &'a mut dyn Any, spot: &Spot) -> Option<&'a mut dyn Any> {
        Some(cast_mut::<C>(whole).find_mut(key_of::<C>(spot))?)
    }

    fn accepts(&self, _: &dyn Any, _: &Spot, is_nil: bool) -> Result<Option<&'static Shape>> {
        Ok((!is_nil).then(V::shape))
    }

    fn put(&self, whole: &mut dyn Any, spot: &Spot, new: Option<Loose>) -> Result<Option<Loose>> {
        let old = cast_mut::<C>(whole).replace(key_of::<C>(spot), new.map(unbox));
        Ok(old.map(|old| Box::new(old) as Loose))
    }

    fn keys(&self, whole: &dyn Any, most: usize) -> Vec<PushKey> {
        let keys = cast::<C>(whole).all_keys().take(most).cloned();
        keys.map(|key| -> PushKey { Box::new(move |frame| frame.push(key)) }).collect()
    }

    fn contents(&self) -> Vec<&'static Shape> {
        vec![K::shape(), V::shape()]
    }
}
