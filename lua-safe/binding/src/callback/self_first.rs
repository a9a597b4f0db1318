//! The shape of a method that `#[methods]` finds with a scope after its `self`.

use super::arguments::Hold;
use super::arity::{ApplyInScope, TakesInScope};
use super::returns::Answer;
use crate::Scope;
use crate::convert::for_each_tuple;

/// A method that takes its scope after `self`.
#[derive(Debug)]
pub struct SelfFirst<F>(pub F);

macro_rules! self_first {
    () => {};
    (($S:ident $SMarker:ident $this:ident $zero:tt) $(($T:ident $Marker:ident $value:ident $at:tt))*) => {
        impl<'a, F: Fn($S, &mut Scope<'a>, $($T),*) -> R, R: Answer, $S, $($T),*> ApplyInScope<'a, ($S, $($T,)*)> for SelfFirst<F> {
            type Output = R;
            #[inline(always)]
            fn apply(&self, s: &mut Scope<'a>, ($this, $($value,)*): ($S, $($T,)*)) -> R {
                self.0($this, s, $($value),*)
            }
        }

        impl<'s, F, R, $S: Hold<$SMarker>, $SMarker, $($T: Hold<$Marker>, $Marker),*>
            TakesInScope<'s, ($S, $($T,)*), ($SMarker, $($Marker,)*)> for SelfFirst<F>
        where
            F: Fn($S, &mut Scope<'s>, $($T),*) -> R,
            Self: for<'a> ApplyInScope<'a, ($S::Item<'a>, $($T::Item<'a>,)*)>,
        {}
    };
}
for_each_tuple!(self_first);
