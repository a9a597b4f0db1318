//! The shape of a method that `#[methods]` finds with a scope after its `self`.

use super::arguments::{Hold, HoldAll};
use super::returns::Answer;
use super::signature::{ApplyInScope, Signature, answer, describe, lead};
use crate::api::{self, Api};
use crate::convert::for_each_tuple;
use crate::object::Fit;
use crate::raw::Exit;
use crate::{Result, Scope};
use std::cell::RefCell;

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

        impl<'s, F, R, $S, $SMarker, $($T, $Marker),*> Signature<(SelfFirst<lead::Scope<'s>>, ($S, $($T,)*), ($SMarker, $($Marker,)*))> for SelfFirst<F>
        where
            F: Fn($S, &mut Scope<'s>, $($T),*) -> R + 'static,
            $S: Hold<$SMarker>,
            $($T: Hold<$Marker>,)*
            Self: for<'a> ApplyInScope<'a, ($S::Item<'a>, $($T::Item<'a>,)*)>,
        {
            describe!(Self, [$S $SMarker $($T $Marker)*], ApplyInScope<'static, ($S::Item<'static>, $($T::Item<'static>,)*)>);

            #[inline(always)]
            fn call(this: &RefCell<Self>, s: &mut Scope<'_>) -> Result<Exit> {
                answer!([$S $SMarker $($T $Marker)*], s, |items| ApplyInScope::apply(&*this.borrow(), s, items))
            }
        }
    };
}
for_each_tuple!(self_first);
