//! What `#[derive(UserData)]` calls to do the right thing for each type.
//!
//! A method of `Probe<T>` is found before one of `&Probe<T>`, but only if its bounds hold. So the
//! derive can ask whether a type has a trait, and fall back if it has not.
#![allow(missing_docs, missing_debug_implementations, reason = "none of it is part of the API")]

use super::class::{Class, Methods, UserData};
use super::live::private::{Shape, Walk, Walker, keep_room_of_class, walk_class};
use super::operator::Operator;
use crate::{FromLua, ToLua};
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

pub trait IsSaved<T> {
    fn add_to_snapshots(&self, class: &mut Class<T>);
}

impl<T: Clone + 'static> IsSaved<T> for Probe<T> {
    fn add_to_snapshots(&self, class: &mut Class<T>) {
        class.in_snapshots();
    }
}

pub trait IsCopy<T> {
    fn add_copy(&self, class: &mut Class<T>);
}

impl<T: Copy + 'static> IsCopy<T> for Probe<T> {
    fn add_copy(&self, class: &mut Class<T>) {
        class.copied_in_snapshots();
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
    fn add_to_snapshots(&self, _: &mut Class<T>) {}
    fn add_copy(&self, _: &mut Class<T>) {}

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

/// Counts a field against the cap, unless the class has a `heap_size` of its own.
pub fn add_walk<T: 'static, U: 'static>(
    class: &mut Class<T>,
    Walker { walk, holds_heap, keep_room }: Walker<U>,
    get: fn(&T) -> &U,
    get_mut: fn(&mut T) -> &mut U,
    is_counted: bool,
) {
    if holds_heap() {
        class.add_room(move |copy, original| keep_room(get_mut(copy), get(original)));
    }
    let visit = move |value: &T, state: &mut Walk| walk(get(value), state);
    if is_counted && holds_heap() { class.add_heap(visit) } else { class.add_print(visit) }
}

/// A base is measured by its own class, unless the value is an item or a field of another.
pub fn add_base_walk<T: 'static, B: UserData>(
    class: &mut Class<T>,
    get: fn(&T) -> &B,
    get_mut: fn(&mut T) -> &mut B,
) {
    class.add_room(move |copy, original| keep_room_of_class(get_mut(copy), get(original)));
    class.other_walks.push(Box::new(move |value, walk| walk_class(get(value), walk)));
}

/// Makes the field that was added last live, if it has a shape for that.
pub fn make_live<T: 'static, U: 'static>(
    class: &mut Class<T>,
    shape: Option<&'static Shape>,
    get: fn(&T) -> &U,
    get_mut: fn(&mut T) -> &mut U,
) {
    shape.into_iter().for_each(|shape| class.make_live(shape, get, get_mut));
}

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
