//! A reference to a value, as one to that value in an [`Object`].

use crate::Object;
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
