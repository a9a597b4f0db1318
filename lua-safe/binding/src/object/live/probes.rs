//! Lets the derives ask for the best description that a field's type has.
//!
//! They call a method on `&&&&&Ask<T>`. The more references an implementation has, the earlier it is
//! tried, and it is passed over if its bounds do not hold.
#![allow(missing_docs, missing_debug_implementations, reason = "none of it is part of the API")]

use super::containers::Collection;
use super::heap::{Buffer, Heap, Known, Unknown, Walker};
use super::nested::{keep_room_of_class, walk_class};
use super::shape::{Live, Shape, ShapeItems, Storable};
use crate::object::class::UserData;
use std::marker::PhantomData;
use std::mem::needs_drop;

pub struct Ask<T>(PhantomData<T>);

impl<T> Ask<T> {
    pub const NEW: Self = Ask(PhantomData);
}

macro_rules! answers {
    ($method:ident -> $Answer:ty; $($Trait:ident for $Ask:ty [$($bounds:tt)*] $answer:expr;)*) => {$(
        pub trait $Trait<T> {
            fn $method(&self) -> $Answer;
        }

        impl<T: $($bounds)*> $Trait<T> for $Ask {
            fn $method(&self) -> $Answer {
                $answer
            }
        }
    )*};
}

answers! { walker -> Walker<T>;
    WalksHeap for &&&&Ask<T> [Heap] Walker { walk: T::walk, holds_heap: T::holds_heap, keep_room: T::keep_room };
    WalksClass for &&&Ask<T> [UserData] Walker { walk: walk_class, holds_heap: needs_drop::<T>, keep_room: keep_room_of_class };
    WalksKeys for &&Ask<T> [Buffer<Known, Unknown>] Walker { walk: T::walk, holds_heap: needs_drop::<T>, keep_room: T::keep_room };
    WalksBuffer for &Ask<T> [Buffer<Unknown, Unknown>] Walker { walk: T::walk, holds_heap: needs_drop::<T>, keep_room: T::keep_room };
    WalksNothing for Ask<T> [Sized] Walker { walk: |_, _| {}, holds_heap: || false, keep_room: |_, _| {} };
}

answers! { shape -> Option<&'static Shape>;
    ShapesLive for &&&&Ask<T> [Live] Some(T::shape());
    ShapesKeys for &&&Ask<T> [Collection<Known, Unknown>] Some(T::shape());
    ShapesValues for &&Ask<T> [Collection<Unknown, Known>] Some(T::shape());
    ShapesOpaque for &Ask<T> [Storable] Some(<Unknown as ShapeItems<T>>::shape());
    ShapesNothing for Ask<T> [Sized] None;
}
