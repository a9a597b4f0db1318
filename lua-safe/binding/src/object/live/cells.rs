//! What cells and locks hold on the heap. None of it is in a fingerprint.

use super::heap::{Buffer, Heap};
use crate::raw::{Reach, Walk};
use std::cell::{OnceCell, RefCell};
use std::ops::Deref;
use std::sync::{Mutex, OnceLock, RwLock, TryLockError, TryLockResult};

/// A value that is in use elsewhere.
struct Busy;

/// Holds at most one value, which can change through a shared reference.
trait Cell {
    type Inner;

    fn inner(&self) -> Result<Option<impl Deref<Target = Self::Inner>>, Busy>;
    fn inner_mut(&mut self) -> Option<&mut Self::Inner>;
}

fn unlocked<G>(tried: TryLockResult<G>) -> Result<Option<G>, Busy> {
    match tried {
        Ok(guard) => Ok(Some(guard)),
        Err(TryLockError::Poisoned(poisoned)) => Ok(Some(poisoned.into_inner())),
        Err(TryLockError::WouldBlock) => Err(Busy),
    }
}

fn walk_inner<W: Cell>(this: &W, walk: &mut Walk, visit: fn(&W::Inner, &mut Walk)) {
    if walk.reach == Reach::Print {
        return;
    }
    walk.has_cells = true;
    match this.inner() {
        Ok(inner) => inner.into_iter().for_each(|inner| visit(&inner, walk)),
        Err(Busy) => walk.is_blocked = true,
    }
}

fn keep_inner_room<W: Cell>(copy: &mut W, original: &W, keep: fn(&mut W::Inner, &W::Inner)) {
    if let (Some(copy), Ok(Some(original))) = (copy.inner_mut(), original.inner()) {
        keep(copy, &original);
    }
}

macro_rules! cells {
    (|$this:ident| $($Type:ident: $inner:expr, $inner_mut:expr;)*) => {$(
        impl<T> Cell for $Type<T> {
            type Inner = T;

            fn inner(&self) -> Result<Option<impl Deref<Target = T>>, Busy> {
                let $this = self;
                $inner
            }

            fn inner_mut(&mut self) -> Option<&mut T> {
                let $this = self;
                $inner_mut
            }
        }

        impl<T: Heap> Heap for $Type<T> {
            fn holds_heap() -> bool {
                T::holds_heap()
            }

            fn walk(this: &Self, walk: &mut Walk) {
                if T::holds_heap() {
                    walk_inner(this, walk, T::walk);
                }
            }

            fn keep_room(copy: &mut Self, original: &Self) {
                keep_inner_room(copy, original, T::keep_room);
            }
        }

        impl<K, V, T: Buffer<K, V>> Buffer<K, V> for $Type<T> {
            fn walk(this: &Self, walk: &mut Walk) {
                walk_inner(this, walk, T::walk);
            }

            fn keep_room(copy: &mut Self, original: &Self) {
                keep_inner_room(copy, original, T::keep_room);
            }
        }
    )*};
}
cells! { |this|
    RefCell: this.try_borrow().map(Some).map_err(|_| Busy), Some(this.get_mut());
    Mutex: unlocked(this.try_lock()), this.get_mut().ok();
    RwLock: unlocked(this.try_read()), this.get_mut().ok();
    OnceCell: Ok(this.get()), this.get_mut();
    OnceLock: Ok(this.get()), this.get_mut();
}
