//! The wrapper [`Object`], and casts from `&T` to `&Object<T>`.

use std::ops::{Deref, DerefMut};
use std::ptr;

#[inline(always)]
pub(crate) fn wrapped<T>(value: &T) -> &Object<T> {
    // SAFETY: `Object` is transparent, and has no invariant of its own.
    unsafe { &*ptr::from_ref(value).cast() }
}

#[inline(always)]
pub(crate) fn wrapped_mut<T>(value: &mut T) -> &mut Object<T> {
    // SAFETY: as above.
    unsafe { &mut *ptr::from_mut(value).cast() }
}

/// An object of the class of `T`.
///
/// As the kind of a handle, in `Local<Object<T>>` or `Owned<Object<T>>`, it says that the value is
/// such an object. As a value it converts a type that cannot implement [`ToLua`](crate::ToLua) itself, because it
/// is of another crate: it goes into Lua as a new object, and comes back as a clone, or borrowed as
/// `&Object<T>` or `&mut Object<T>`. See [`Scope::register_class_with`](crate::Scope::register_class_with).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Object<T>(pub T);

impl<T> Deref for Object<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Object<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
