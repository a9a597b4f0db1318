//! Run-time borrows of objects and of lent values, which end when they are dropped.

use super::instance::Instance;
use super::storage::WorldGuard;
use super::tie::Tie;
use crate::raw::state::loans::Borrow;
use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;

/// The borrows that protect a value. They end when this is dropped.
#[derive(Default)]
pub(in crate::raw) struct BorrowGuard<'s> {
    /// Of the object, or of a value that is simply lent.
    pub(super) main: Option<Borrow<'s>>,
    pub(super) world: Option<Borrow<'s>>,
    /// The object whose lock is released with its last borrow.
    pub(super) locked: Option<Instance<'s>>,
    /// Dropped by hand, so that the common case has no more to do than one test.
    outer: ManuallyDrop<Option<Box<Outer<'s>>>>,
}

/// What a borrowed value lies in.
pub(super) enum Outer<'s> {
    /// The value of a part's parent.
    Parent { _guard: BorrowGuard<'s>, written: Option<(Arc<dyn Tie>, NonNull<dyn Any>)> },
    /// A box with a clone of a part's value.
    Copy { copy: NonNull<dyn Any + Send>, written: Option<Arc<dyn Tie>> },
    /// The host's world.
    World { _guard: WorldGuard<'s> },
}

impl Drop for Outer<'_> {
    fn drop(&mut self) {
        // SAFETY: the borrow has just ended. The parent is still borrowed, and the box is ours.
        unsafe {
            match self {
                Outer::Parent { written: Some((tie, value)), .. } => tie.saw_write(value.as_ref()),
                Outer::Parent { .. } | Outer::World { .. } => {}
                Outer::Copy { copy, written } => {
                    let copy = Box::from_raw(copy.as_ptr());
                    if let Some(tie) = written {
                        tie.saw_copy_written(copy);
                    }
                }
            }
        }
    }
}

impl<'s> BorrowGuard<'s> {
    pub(super) fn set_outer(&mut self, outer: Outer<'s>) {
        *self.outer = Some(Box::new(outer));
    }
}

#[cold]
#[inline(never)]
fn end_outer(outer: Box<Outer<'_>>) {
    drop(outer);
}

impl<'s> From<Borrow<'s>> for BorrowGuard<'s> {
    #[inline(always)]
    fn from(borrow: Borrow<'s>) -> Self {
        BorrowGuard {
            main: Some(borrow),
            world: None,
            locked: None,
            outer: ManuallyDrop::new(None),
        }
    }
}

impl Drop for BorrowGuard<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.main = None;
        if let Some(outer) = self.outer.take() {
            end_outer(outer);
        }
        if let Some(object) = self.locked {
            object.unlock();
        }
    }
}

/// A shared borrow of a value that scripts can reach. It ends when this is dropped.
pub struct Ref<'s, T: ?Sized> {
    pub(in crate::raw) value: NonNull<T>,
    pub(in crate::raw) _guard: BorrowGuard<'s>,
}

/// An exclusive borrow of a value that scripts can reach. It ends when this is dropped.
pub struct RefMut<'s, T: ?Sized> {
    pub(in crate::raw) value: NonNull<T>,
    pub(in crate::raw) _guard: BorrowGuard<'s>,
    pub(in crate::raw) invariant: PhantomData<*mut T>,
}

impl<T: ?Sized> Deref for Ref<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the value outlives the borrow, which keeps writers out.
        unsafe { self.value.as_ref() }
    }
}

impl<T: ?Sized> Deref for RefMut<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the value outlives the borrow, which is the only one.
        unsafe { self.value.as_ref() }
    }
}

impl<T: ?Sized> DerefMut for RefMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the value outlives the borrow, which is the only one.
        unsafe { self.value.as_mut() }
    }
}

impl<T: fmt::Debug + ?Sized> fmt::Debug for Ref<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: fmt::Debug + ?Sized> fmt::Debug for RefMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
