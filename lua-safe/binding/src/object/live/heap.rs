//! What the standard types hold on the heap, and their fingerprints.
//!
//! The bytes that are counted set the collector's pace, so a snapshot's copy of a value has to count
//! for as many. `Clone` leaves out spare capacity, and `keep_room` gives it back.

use crate::convert::Id;
use crate::raw::{Peek, Walk};
use crate::{Owned, ToLua, Value};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::mem::needs_drop;
use std::path::PathBuf;

/// A type whose values can be visited.
pub trait Heap: Sized {
    fn holds_heap() -> bool {
        needs_drop::<Self>()
    }

    fn walk(this: &Self, walk: &mut Walk);

    /// Gives a clone the capacities of its original.
    fn keep_room(_copy: &mut Self, _original: &Self) {}
}

/// The functions of [`Heap`], also for a type that lacks it.
#[derive(Debug)]
pub struct Walker<T> {
    pub walk: fn(&T, &mut Walk),
    pub holds_heap: fn() -> bool,
    pub keep_room: fn(&mut T, &T),
}

/// How the items of a collection are visited.
pub trait WalkItems<T> {
    fn holds_heap() -> bool;
    fn walk(item: &T, walk: &mut Walk);
    fn keep_room(_copy: &mut T, _original: &T) {}
}

/// The items have the traits that describe them.
#[derive(Debug)]
pub enum Known {}
/// The items have conversions that were written by hand.
#[derive(Debug)]
pub enum Unknown {}

impl<T: Heap> WalkItems<T> for Known {
    fn holds_heap() -> bool {
        T::holds_heap()
    }

    fn walk(item: &T, walk: &mut Walk) {
        T::walk(item, walk);
    }

    fn keep_room(copy: &mut T, original: &T) {
        T::keep_room(copy, original);
    }
}

impl<T> WalkItems<T> for Unknown {
    fn holds_heap() -> bool {
        false
    }

    fn walk(_: &T, _: &mut Walk) {}
}

/// A standard collection, whose keys are visited by `K` and values by `V`.
pub trait Buffer<K, V> {
    fn walk(this: &Self, walk: &mut Walk);
    fn keep_room(copy: &mut Self, original: &Self);
}

/// `Heap` for a `Buffer` whose contents have it.
macro_rules! heap_of_buffer {
    ([$($generics:tt)*] $Type:ty) => {
        impl<$($generics)*> Heap for $Type {
            fn walk(this: &Self, walk: &mut Walk) {
                <Self as Buffer<Known, Known>>::walk(this, walk);
            }

            fn keep_room(copy: &mut Self, original: &Self) {
                <Self as Buffer<Known, Known>>::keep_room(copy, original);
            }
        }
    };
}

fn keep_room_of_items<'a, V: WalkItems<T>, T: 'a>(
    copies: impl Iterator<Item = &'a mut T>,
    originals: impl Iterator<Item = &'a T>,
) {
    if V::holds_heap() {
        copies.zip(originals).for_each(|(copy, original)| V::keep_room(copy, original));
    }
}

macro_rules! keep_capacity {
    ($copy:ident, $original:ident) => {
        $copy.reserve_exact($original.capacity().saturating_sub($copy.len()))
    };
}

/// The slots of a hash table. Its capacity is less by the marks of removed keys, which depend on
/// its random seed.
fn slots(capacity: usize) -> usize {
    if capacity == 0 { 0 } else { capacity.checked_next_power_of_two().unwrap_or(capacity) }
}

macro_rules! sequences {
    (|$this:ident, $copy:ident| $([$($generics:tt)*] $Type:ty, $capacity:expr, $size:expr, $visit:expr, $keep:block)*) => {$(
        impl<K, V: WalkItems<T>, T, $($generics)*> Buffer<K, V> for $Type {
            fn walk($this: &Self, walk: &mut Walk) {
                walk.collection(($capacity, $size), V::holds_heap(), $this.iter(), $visit);
            }

            #[allow(unused_variables, reason = "a set has nothing to keep")]
            fn keep_room($copy: &mut Self, $this: &Self) $keep
        }

        heap_of_buffer!([T: Heap, $($generics)*] $Type);
    )*};
}

/// A key cannot be given its capacity back, so it counts for its length.
fn walk_key<K: WalkItems<T>, T>(key: &T, walk: &mut Walk) {
    walk.by_length(|walk| K::walk(key, walk));
}

// The nodes of a B-tree are about two thirds full.
sequences! { |this, copy|
    [] Vec<T>, this.capacity(), size_of::<T>(), V::walk, {
        keep_capacity!(copy, this);
        keep_room_of_items::<V, T>(copy.iter_mut(), this.iter());
    }
    [] VecDeque<T>, this.capacity(), size_of::<T>(), V::walk, {
        keep_capacity!(copy, this);
        keep_room_of_items::<V, T>(copy.iter_mut(), this.iter());
    }
    [] LinkedList<T>, this.len(), size_of::<(T, usize, usize)>(), V::walk, {
        keep_room_of_items::<V, T>(copy.iter_mut(), this.iter());
    }
    [] Box<[T]>, this.len(), size_of::<T>(), V::walk, {
        keep_room_of_items::<V, T>(copy.iter_mut(), this.iter());
    }
    [const N: usize] [T; N], N, 0, V::walk, {
        keep_room_of_items::<V, T>(copy.iter_mut(), this.iter());
    }
    [] BinaryHeap<T>, this.capacity(), size_of::<T>(), walk_key::<V, T>, {
        keep_capacity!(copy, this);
    }
    [S] HashSet<T, S>, slots(this.capacity()), size_of::<T>() + 1, walk_key::<V, T>, {}
    [] BTreeSet<T>, this.len(), size_of::<T>() * 3 / 2 + 1, walk_key::<V, T>, {}
}

macro_rules! maps {
    (|$this:ident| $([$($generics:tt)*] $Type:ty, $capacity:expr, $size:expr;)*) => {$(
        impl<K: WalkItems<A>, V: WalkItems<B>, A, B, $($generics)*> Buffer<K, V> for $Type {
            fn walk($this: &Self, walk: &mut Walk) {
                let hold_heap = K::holds_heap() || V::holds_heap();
                walk.collection(($capacity, $size), hold_heap, $this.iter(), |(key, value), walk| {
                    walk_key::<K, A>(key, walk);
                    V::walk(value, walk);
                });
            }

            // The clone of a map has its slots, and its order.
            fn keep_room(copy: &mut Self, original: &Self) {
                keep_room_of_items::<V, B>(copy.values_mut(), original.values());
            }
        }

        heap_of_buffer!([A: Heap, B: Heap, $($generics)*] $Type);
    )*};
}
maps! { |this|
    [S] HashMap<A, B, S>, slots(this.capacity()), size_of::<(A, B)>() + 1;
    [] BTreeMap<A, B>, this.len(), size_of::<(A, B)>() * 3 / 2 + 1;
}

impl<T: Heap> Heap for Option<T> {
    fn holds_heap() -> bool {
        T::holds_heap()
    }

    fn walk(this: &Self, walk: &mut Walk) {
        walk.mix(this.is_some().into());
        this.iter().for_each(|value| T::walk(value, walk));
    }

    fn keep_room(copy: &mut Self, original: &Self) {
        copy.iter_mut().zip(original).for_each(|(copy, original)| T::keep_room(copy, original));
    }
}

impl<K, V, T: Buffer<K, V>> Buffer<K, V> for Option<T> {
    fn walk(this: &Self, walk: &mut Walk) {
        this.iter().for_each(|value| T::walk(value, walk));
    }

    fn keep_room(copy: &mut Self, original: &Self) {
        copy.iter_mut().zip(original).for_each(|(copy, original)| T::keep_room(copy, original));
    }
}

impl<T: Heap> Heap for Box<T> {
    fn walk(this: &Self, walk: &mut Walk) {
        walk.collection((1, size_of::<T>()), T::holds_heap(), std::iter::once(&**this), T::walk);
    }

    fn keep_room(copy: &mut Self, original: &Self) {
        T::keep_room(copy, original);
    }
}

macro_rules! tuples {
    ($(($($T:ident $at:tt),*))*) => {$(
        impl<$($T: Heap),*> Heap for ($($T,)*) {
            fn walk(this: &Self, walk: &mut Walk) {
                $($T::walk(&this.$at, walk);)*
            }

            fn keep_room(copy: &mut Self, original: &Self) {
                $($T::keep_room(&mut copy.$at, &original.$at);)*
            }
        }
    )*};
}
tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

macro_rules! leaves {
    (|$this:ident| $($($Type:ty),*: $bytes:expr, $peek:expr;)*) => {$($(
        impl Heap for $Type {
            #[inline]
            fn walk($this: &Self, walk: &mut Walk) {
                walk.add_bytes($bytes);
                walk.mix_peek($peek);
            }
        }
    )*)*};
}
leaves! { |this|
    bool, f32, f64, i8, i16, i32, u8, u16, u32: 0, ToLua::__peek(this);
    i64, u64, i128, u128, isize, usize: 0, Peek::Bytes(&this.to_le_bytes());
    Id<u64>, Id<i64>: 0, Peek::Bytes(&this.0.to_le_bytes());
    char: 0, Peek::Bytes(&u32::from(*this).to_le_bytes());
    std::time::Duration: 0, Peek::Bytes(&this.as_nanos().to_le_bytes());
    Box<str>, Cow<'static, str>: this.len(), Peek::Bytes(this.as_bytes());
}

impl Heap for String {
    #[inline]
    fn walk(this: &Self, walk: &mut Walk) {
        walk.text(this.capacity(), this.as_bytes());
    }

    fn keep_room(copy: &mut Self, original: &Self) {
        keep_capacity!(copy, original);
    }
}

impl Heap for PathBuf {
    fn walk(this: &Self, walk: &mut Walk) {
        walk.text(this.capacity(), this.as_os_str().as_encoded_bytes());
    }

    fn keep_room(copy: &mut Self, original: &Self) {
        copy.reserve_exact(original.capacity().saturating_sub(copy.as_os_str().len()));
    }
}

impl Heap for Value {
    fn walk(this: &Self, walk: &mut Walk) {
        match this {
            Value::String(bytes) => {
                walk.add_bytes(bytes.len());
                walk.mix_peek(Peek::Bytes(bytes));
            }
            Value::Number(number) => walk.mix(number.to_bits()),
            _ => {}
        }
    }
}

/// Its value is in the state, which counts it.
impl<K> Heap for Owned<K> {
    fn holds_heap() -> bool {
        false
    }

    fn walk(_: &Self, _: &mut Walk) {}
}
