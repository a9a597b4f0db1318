//! What the standard types hold on the heap, and their fingerprints.

use crate::convert::Id;
use crate::object::class::{Class, UserData};
use crate::raw::{HeapSize, Peek, Reach, Walk};
use crate::{Owned, ToLua, Value};
use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::mem::needs_drop;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

/// A type whose values can be visited.
pub trait Heap: Sized {
    fn holds_heap() -> bool {
        needs_drop::<Self>()
    }

    fn walk(this: &Self, walk: &mut Walk);
}

/// The two functions of [`Heap`], also for a type that lacks it.
#[derive(Debug)]
pub struct Walker<T>(pub fn(&T, &mut Walk), pub fn() -> bool);

/// How the items of a collection are visited.
pub trait WalkItems<T> {
    fn holds_heap() -> bool;
    fn walk(item: &T, walk: &mut Walk);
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
}

macro_rules! sequences {
    ($([$($generics:tt)*] $Type:ty, $capacity:ident, $size:expr;)*) => {$(
        impl<K, V: WalkItems<T>, T, $($generics)*> Buffer<K, V> for $Type {
            fn walk(this: &Self, walk: &mut Walk) {
                walk.collection((this.$capacity(), $size), V::holds_heap(), this.iter(), V::walk);
            }
        }

        impl<T: Heap, $($generics)*> Heap for $Type {
            fn walk(this: &Self, walk: &mut Walk) {
                <Self as Buffer<Known, Known>>::walk(this, walk);
            }
        }
    )*};
}
// The nodes of a B-tree are about two thirds full.
sequences! {
    [] Vec<T>, capacity, size_of::<T>();
    [] VecDeque<T>, capacity, size_of::<T>();
    [] BinaryHeap<T>, capacity, size_of::<T>();
    [] LinkedList<T>, len, size_of::<(T, usize, usize)>();
    [] Box<[T]>, len, size_of::<T>();
    [const N: usize] [T; N], len, 0;
    [S] HashSet<T, S>, capacity, size_of::<T>() + 1;
    [] BTreeSet<T>, len, size_of::<T>() * 3 / 2 + 1;
}

macro_rules! maps {
    ($([$($generics:tt)*] $Type:ty, $capacity:ident, $size:expr;)*) => {$(
        impl<K: WalkItems<A>, V: WalkItems<B>, A, B, $($generics)*> Buffer<K, V> for $Type {
            fn walk(this: &Self, walk: &mut Walk) {
                let hold_heap = K::holds_heap() || V::holds_heap();
                walk.collection((this.$capacity(), $size), hold_heap, this.iter(), |(key, value), walk| {
                    K::walk(key, walk);
                    V::walk(value, walk);
                });
            }
        }

        impl<A: Heap, B: Heap, $($generics)*> Heap for $Type {
            fn walk(this: &Self, walk: &mut Walk) {
                <Self as Buffer<Known, Known>>::walk(this, walk);
            }
        }
    )*};
}
maps! {
    [S] HashMap<A, B, S>, capacity, size_of::<(A, B)>() + 1;
    [] BTreeMap<A, B>, len, size_of::<(A, B)>() * 3 / 2 + 1;
}

impl<T: Heap> Heap for Option<T> {
    fn holds_heap() -> bool {
        T::holds_heap()
    }

    fn walk(this: &Self, walk: &mut Walk) {
        walk.mix(this.is_some().into());
        this.iter().for_each(|value| T::walk(value, walk));
    }
}

impl<K, V, T: Buffer<K, V>> Buffer<K, V> for Option<T> {
    fn walk(this: &Self, walk: &mut Walk) {
        this.iter().for_each(|value| T::walk(value, walk));
    }
}

impl<T: Heap> Heap for Box<T> {
    fn walk(this: &Self, walk: &mut Walk) {
        walk.collection((1, size_of::<T>()), T::holds_heap(), std::iter::once(&**this), T::walk);
    }
}

macro_rules! tuples {
    ($(($($T:ident $at:tt),*))*) => {$(
        impl<$($T: Heap),*> Heap for ($($T,)*) {
            fn walk(this: &Self, walk: &mut Walk) {
                $($T::walk(&this.$at, walk);)*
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
    String: this.capacity(), Peek::Bytes(this.as_bytes());
    Box<str>, Arc<str>, Cow<'static, str>: this.len(), Peek::Bytes(this.as_bytes());
    PathBuf: this.capacity(), Peek::Bytes(this.as_os_str().as_encoded_bytes());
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

struct ClassWalks<T> {
    heap: Option<HeapSize<T>>,
    others: Vec<HeapSize<T>>,
}

thread_local! {
    /// A `ClassWalks` for each class. They are made on first use, since a class may contain itself.
    static CLASS_WALKS: RefCell<BTreeMap<TypeId, Rc<dyn Any>>> = RefCell::default();
}

fn walks_of<T: UserData>() -> Rc<ClassWalks<T>> {
    let known = CLASS_WALKS.with_borrow(|all| all.get(&TypeId::of::<T>()).cloned());
    let walks = known.unwrap_or_else(|| {
        let class = Class::new(T::NAME, T::declare);
        let walks: Rc<dyn Any> =
            Rc::new(ClassWalks { heap: class.heap_size, others: class.other_walks });
        CLASS_WALKS.with_borrow_mut(|all| all.insert(TypeId::of::<T>(), Rc::clone(&walks)));
        walks
    });
    walks.downcast().expect("it is stored under its type")
}

/// Visits a value of a class that is a field or an item.
pub fn walk_class<T: UserData>(value: &T, walk: &mut Walk) {
    if walk.reach == Reach::Print || needs_drop::<T>() {
        let walks = walks_of::<T>();
        walks.heap.iter().chain(&walks.others).for_each(|visit| visit(value, walk));
    }
}
