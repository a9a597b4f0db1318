//! Traits that call a closure with a tuple of arguments, for each number of parameters.
//!
//! All that is written out for each number is here, and is kept small, since it is compiled
//! thirteen times.

use super::arguments::{Hold, HoldAll};
use super::returns::Answer;
use crate::Scope;
use crate::convert::for_each_tuple;

/// A closure whose parameters, as they were written, are the tuple `P`.
///
/// `Apply` is a supertrait here and below, so that it is not asked for before `P` is inferred.
pub trait Takes<P: HoldAll<M>, M>: for<'a> Apply<P::Items<'a>> {}

pub trait TakesInScope<'s, P: HoldAll<M>, M>: for<'a> ApplyInScope<'a, P::Items<'a>> {}

pub trait TakesInScopeMut<'s, P: HoldAll<M>, M>: for<'a> ApplyInScopeMut<'a, P::Items<'a>> {}

pub trait TakesAfterRef<'r, S: 'static, P: HoldAll<M>, M>:
    for<'a> ApplyTo<&'a S, P::Items<'a>>
{
}

pub trait TakesAfterMut<'r, S: 'static, P: HoldAll<M>, M>:
    for<'a> ApplyTo<&'a mut S, P::Items<'a>>
{
}

/// Calls a closure with a tuple. As a bound, it lets the result's type depend on the lifetimes.
pub trait Apply<Items> {
    type Output: Answer;
    fn apply(&mut self, items: Items) -> Self::Output;
}

pub trait ApplyInScope<'a, Items> {
    type Output: Answer;
    fn apply(&self, s: &mut Scope<'a>, items: Items) -> Self::Output;
}

pub trait ApplyInScopeMut<'a, Items> {
    type Output: Answer;
    fn apply(&mut self, s: &mut Scope<'a>, items: Items) -> Self::Output;
}

pub trait ApplyTo<Receiver, Items> {
    type Output: Answer;
    fn apply(&self, receiver: Receiver, items: Items) -> Self::Output;
}

macro_rules! tuple {
    ($(($T:ident $Marker:ident $value:ident $at:tt))*) => {
        impl<F, R, $($T: Hold<$Marker>, $Marker),*> Takes<($($T,)*), ($($Marker,)*)> for F
        where
            F: FnMut($($T),*) -> R + for<'a> Apply<($($T::Item<'a>,)*)>,
        {}

        impl<'s, F, R, $($T: Hold<$Marker>, $Marker),*> TakesInScope<'s, ($($T,)*), ($($Marker,)*)> for F
        where
            F: FnMut(&mut Scope<'s>, $($T),*) -> R + for<'a> ApplyInScope<'a, ($($T::Item<'a>,)*)>,
        {}

        impl<'s, F, R, $($T: Hold<$Marker>, $Marker),*> TakesInScopeMut<'s, ($($T,)*), ($($Marker,)*)> for F
        where
            F: FnMut(&mut Scope<'s>, $($T),*) -> R + for<'a> ApplyInScopeMut<'a, ($($T::Item<'a>,)*)>,
        {}

        impl<'r, S: 'static, F, R, $($T: Hold<$Marker>, $Marker),*> TakesAfterRef<'r, S, ($($T,)*), ($($Marker,)*)> for F
        where
            F: Fn(&'r S, $($T),*) -> R + for<'a> ApplyTo<&'a S, ($($T::Item<'a>,)*)>,
        {}

        impl<'r, S: 'static, F, R, $($T: Hold<$Marker>, $Marker),*> TakesAfterMut<'r, S, ($($T,)*), ($($Marker,)*)> for F
        where
            F: Fn(&'r mut S, $($T),*) -> R + for<'a> ApplyTo<&'a mut S, ($($T::Item<'a>,)*)>,
        {}

        impl<F: FnMut($($T),*) -> R, R: Answer, $($T),*> Apply<($($T,)*)> for F {
            type Output = R;
            #[inline(always)]
            fn apply(&mut self, ($($value,)*): ($($T,)*)) -> R {
                self($($value),*)
            }
        }

        impl<'a, F: Fn(&mut Scope<'a>, $($T),*) -> R, R: Answer, $($T),*> ApplyInScope<'a, ($($T,)*)> for F {
            type Output = R;
            #[inline(always)]
            fn apply(&self, s: &mut Scope<'a>, ($($value,)*): ($($T,)*)) -> R {
                self(s, $($value),*)
            }
        }

        impl<'a, F: FnMut(&mut Scope<'a>, $($T),*) -> R, R: Answer, $($T),*> ApplyInScopeMut<'a, ($($T,)*)> for F {
            type Output = R;
            #[inline(always)]
            fn apply(&mut self, s: &mut Scope<'a>, ($($value,)*): ($($T,)*)) -> R {
                self(s, $($value),*)
            }
        }

        impl<F: Fn(S, $($T),*) -> R, R: Answer, S, $($T),*> ApplyTo<S, ($($T,)*)> for F {
            type Output = R;
            #[inline(always)]
            fn apply(&self, receiver: S, ($($value,)*): ($($T,)*)) -> R {
                self(receiver, $($value),*)
            }
        }
    };
}
for_each_tuple!(tuple);
