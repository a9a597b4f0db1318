//! What `#[derive(UserData)]` calls to do the right thing for each type.
//!
//! A method of `Probe<T>` is found before one of `&Probe<T>`, but only if its bounds hold. So the
//! derive can ask whether a type has a trait, and fall back if it has not.
#![allow(missing_docs, missing_debug_implementations, reason = "none of it is part of the API")]

use super::class::{Class, Methods, UserData};
use super::operator::Operator;
use crate::{FromLua, ToLua};
use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::marker::PhantomData;
use std::ops;

pub struct Probe<T>(PhantomData<T>);

impl<T> Probe<T> {
    pub const NEW: Self = Probe(PhantomData);
}

pub trait HasMethods<T> {
    fn add_methods(&self, class: &mut Class<T>);
}

impl<T: Methods + UserData> HasMethods<T> for Probe<T> {
    fn add_methods(&self, class: &mut Class<T>) {
        T::declare_methods(class);
    }
}

pub trait IsClone<T> {
    fn add_clone(&self, class: &mut Class<T>);
}

impl<T: Clone + Send + 'static> IsClone<T> for Probe<T> {
    fn add_clone(&self, class: &mut Class<T>) {
        class.cloneable();
    }
}

pub trait IsClass {
    fn kind(&self) -> AsView {
        AsView
    }
}

impl<T: UserData> IsClass for Probe<T> {}

pub trait Otherwise<T> {
    fn add_methods(&self, _: &mut Class<T>) {}

    fn add_clone(&self, _: &mut Class<T>) {}

    fn kind(&self) -> AsValue {
        AsValue
    }
}

impl<T> Otherwise<T> for &Probe<T> {}

pub struct AsView;

impl AsView {
    pub fn read_only<T: 'static, U: UserData>(
        self,
        class: &mut Class<T>,
        name: &str,
        get: impl Fn(&T) -> &U + Send + 'static,
    ) {
        class.uses::<U>().read_only_view(name, get);
    }

    pub fn writable<T: 'static, U: UserData>(
        self,
        class: &mut Class<T>,
        name: &str,
        get: impl Fn(&T) -> &U + Send + 'static,
        get_mut: impl Fn(&mut T) -> &mut U + Send + 'static,
    ) {
        class.uses::<U>().view(name, get, get_mut);
    }
}

#[diagnostic::on_unimplemented(
    message = "scripts cannot read a field of type `{Self}`",
    label = "this is neither a class nor `ToLua + Clone`",
    note = "add `#[lua(skip)]` to hide the field, or `#[lua(view)]` if its class is registered by hand"
)]
pub trait ReadableField: ToLua + Clone + 'static {}

#[diagnostic::do_not_recommend]
impl<U: ToLua + Clone + 'static> ReadableField for U {}

#[diagnostic::on_unimplemented(
    message = "scripts cannot read and write a field of type `{Self}`",
    label = "this is neither a class nor `ToLua + FromLua + Clone`",
    note = "add `#[lua(skip)]` to hide the field, `#[lua(read_only)]` if it only goes to Lua, or `#[lua(view)]` if its class is registered by hand"
)]
pub trait WritableField: ToLua + FromLua + Clone + 'static {}

#[diagnostic::do_not_recommend]
impl<U: ToLua + FromLua + Clone + 'static> WritableField for U {}

pub struct AsValue;

impl AsValue {
    pub fn read_only<T: 'static, U: ReadableField>(
        self,
        class: &mut Class<T>,
        name: &str,
        get: impl Fn(&T) -> &U + Clone + Send + 'static,
    ) {
        class.read_only_field(name, get);
    }

    pub fn writable<T: 'static, U: WritableField>(
        self,
        class: &mut Class<T>,
        name: &str,
        get: impl Fn(&T) -> &U + Clone + Send + 'static,
        get_mut: impl Fn(&mut T) -> &mut U + Clone + Send + 'static,
    ) {
        class.field(name, get, get_mut);
    }
}

/// The bytes that a standard collection holds itself, found in constant time.
pub trait Buffer {
    fn bytes(&self) -> usize;
}

/// Of a longer list of strings, this many stand for all.
const SAMPLES: usize = 32;

impl<T: 'static> Buffer for Vec<T> {
    fn bytes(&self) -> usize {
        let texts = (self as &dyn Any).downcast_ref::<Vec<String>>().map_or(0, |texts| {
            let step = texts.len().div_ceil(SAMPLES).max(1);
            texts
                .iter()
                .rev()
                .step_by(step)
                .map(String::capacity)
                .sum::<usize>()
                .saturating_mul(step)
        });
        texts.saturating_add(self.capacity() * size_of::<T>())
    }
}

macro_rules! buffers {
    ($([$($generics:tt)*] $Type:ty: $count:ident * $Item:ty;)*) => {$(
        impl<$($generics)*> Buffer for $Type {
            fn bytes(&self) -> usize {
                self.$count().saturating_mul(size_of::<$Item>())
            }
        }
    )*};
}
buffers! {
    [] String: capacity * u8;
    [] Box<str>: len * u8;
    [T] Box<[T]>: len * T;
    [T] VecDeque<T>: capacity * T;
    [T, S] HashSet<T, S>: capacity * T;
    [T] BTreeSet<T>: len * T;
    [K, V, S] HashMap<K, V, S>: capacity * (K, V);
    [K, V] BTreeMap<K, V>: len * (K, V);
}

impl<T: Buffer> Buffer for Option<T> {
    fn bytes(&self) -> usize {
        self.as_ref().map_or(0, T::bytes)
    }
}

pub trait MeasuresBuffer<U> {
    fn add_heap_size<T: 'static>(
        &self,
        class: &mut Class<T>,
        get: impl Fn(&T) -> &U + Send + 'static,
    );
}

impl<U: Buffer> MeasuresBuffer<U> for &Probe<U> {
    fn add_heap_size<T: 'static>(
        &self,
        class: &mut Class<T>,
        get: impl Fn(&T) -> &U + Send + 'static,
    ) {
        class.heap_size(move |value| get(value).bytes());
    }
}

pub trait MeasuresClass<U> {
    fn add_heap_size<T: 'static>(
        &self,
        class: &mut Class<T>,
        get: impl Fn(&T) -> &U + Send + 'static,
    );
}

impl<U: UserData> MeasuresClass<U> for &&Probe<U> {
    fn add_heap_size<T: 'static>(
        &self,
        class: &mut Class<T>,
        get: impl Fn(&T) -> &U + Send + 'static,
    ) {
        if let Some(bytes) = Class::new(U::NAME, U::declare).heap_size {
            class.heap_size(move |value| bytes(get(value)));
        }
    }
}

pub trait MeasuresNothing<U> {
    fn add_heap_size<T>(&self, _: &mut Class<T>, _: impl Fn(&T) -> &U) {}
}

impl<U> MeasuresNothing<U> for Probe<U> {}

pub trait Arithmetic<L, R> {
    const OPERATOR: Operator;
    type Output: ToLua + 'static;
    fn apply(left: L, right: R) -> Self::Output;
}

macro_rules! operations {
    ($($Operation:ident: $Trait:ident $method:ident $Operator:ident;)*) => {$(
        pub enum $Operation {}

        impl<L: ops::$Trait<R, Output: ToLua + 'static>, R> Arithmetic<L, R> for $Operation {
            const OPERATOR: Operator = Operator::$Operator;
            type Output = L::Output;

            #[inline]
            fn apply(left: L, right: R) -> L::Output {
                left.$method(right)
            }
        }
    )*};
}
operations! {
    AddOperation: Add add Add;
    SubOperation: Sub sub Sub;
    MulOperation: Mul mul Mul;
    DivOperation: Div div Div;
    RemOperation: Rem rem Mod;
}

pub trait Operand: FromLua + 'static {}

impl<T: FromLua + 'static> Operand for T {}

pub fn add_arithmetic<T: 'static, O: Arithmetic<L, R> + 'static, L: Operand, R: Operand>(
    class: &mut Class<T>,
) {
    class.operator(O::OPERATOR, |left: L, right: R| O::apply(left, right));
}

pub fn add_negation<T: Operand + ops::Neg<Output: ToLua + 'static>>(class: &mut Class<T>) {
    class.operator(Operator::Neg, |value: T| -value);
}

/// The number has its own implementation for the left side.
pub trait HasMirror<T> {
    fn add_mirrored(&self, class: &mut Class<T>);

    fn add_commuted(&self, class: &mut Class<T>) {
        self.add_mirrored(class);
    }
}

impl<O: Arithmetic<N, T> + 'static, N: Operand, T: Operand> HasMirror<T> for Probe<(O, N, T)> {
    fn add_mirrored(&self, class: &mut Class<T>) {
        add_arithmetic::<T, O, N, T>(class);
    }
}

pub trait LacksMirror<T> {
    fn add_mirrored(&self, _: &mut Class<T>) {}

    fn add_commuted(&self, class: &mut Class<T>);
}

impl<O: Arithmetic<T, N> + 'static, N: Operand, T: Operand> LacksMirror<T> for &Probe<(O, N, T)> {
    fn add_commuted(&self, class: &mut Class<T>) {
        class.operator(O::OPERATOR, |number: N, value: T| O::apply(value, number));
    }
}
