//! Shared pointers. A visit only notes them, and `raw/object/pointers.rs` decides whether what is
//! behind one counts. Only a text is in a fingerprint.

use super::heap::{Buffer, Heap, Known, WalkItems};
use crate::raw::{Reach, Walk};
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

/// Up to this length a text counts for each holder, which is less than the records of a pointer take.
const SHORT_TEXT: usize = 256;

fn note<P>(
    pointer: &P,
    references: fn(&P) -> usize,
    visit: fn(&P::Target, &mut Walk),
    walk: &mut Walk,
) where
    P: Deref + Clone + 'static,
{
    if walk.reach != Reach::Print {
        walk.pointer(std::ptr::from_ref(&**pointer).addr(), || {
            let (references, pointer) = (references(pointer), pointer.clone());
            let visit = move |walk: &mut Walk| {
                walk.add_bytes(size_of_val(&*pointer));
                visit(&pointer, walk);
            };
            (references, Rc::new(visit))
        });
    }
}

fn walk_slice<V: WalkItems<T>, T>(items: &[T], walk: &mut Walk) {
    walk.collection((items.len(), 0), V::holds_heap(), items.iter(), V::walk);
}

macro_rules! pointers {
    ($($Pointer:ident)*) => {$(
        impl<T: Heap + 'static> Heap for $Pointer<T> {
            fn walk(this: &Self, walk: &mut Walk) {
                note(this, $Pointer::strong_count, T::walk, walk);
            }
        }

        impl<K, V, T: Buffer<K, V> + 'static> Buffer<K, V> for $Pointer<T> {
            fn walk(this: &Self, walk: &mut Walk) {
                note(this, $Pointer::strong_count, T::walk, walk);
            }

            fn keep_room(_: &mut Self, _: &Self) {}
        }

        impl Heap for $Pointer<str> {
            fn walk(this: &Self, walk: &mut Walk) {
                if walk.reach == Reach::Print || this.len() <= SHORT_TEXT {
                    walk.text(this.len(), this.as_bytes());
                } else {
                    note(this, $Pointer::strong_count, |_, _| {}, walk);
                }
            }
        }

        impl<T: Heap + 'static> Heap for $Pointer<[T]> {
            fn walk(this: &Self, walk: &mut Walk) {
                note(this, $Pointer::strong_count, walk_slice::<Known, T>, walk);
            }
        }

        impl<K, V: WalkItems<T>, T: 'static> Buffer<K, V> for $Pointer<[T]> {
            fn walk(this: &Self, walk: &mut Walk) {
                note(this, $Pointer::strong_count, walk_slice::<V, T>, walk);
            }

            fn keep_room(_: &mut Self, _: &Self) {}
        }
    )*};
}
pointers!(Arc Rc);
