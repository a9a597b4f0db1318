//! Handles to values on the Lua stack.

use super::frame::Frame;
use super::owned::Any;
use super::view::Scope;
use std::fmt;
use std::marker::PhantomData;

/// A value in a slot of the Lua stack, which the guard of `'s` keeps there.
///
/// It is usable in that guard's scope and in those nested in it. In another state, coroutine or
/// callback it gives an error.
pub struct Local<'s, K = Any> {
    pub(crate) frame: *const (),
    pub(crate) index: u32,
    marker: PhantomData<(&'s (), K)>,
}

impl<'s, K> Local<'s, K> {
    /// The slot must be pinned for `'s`, and hold a value of kind `K`.
    #[inline(always)]
    pub(crate) fn at(frame: &Frame<'s>, index: u32) -> Self {
        debug_assert!(index < frame.floor());
        Local { frame: frame.identity(), index, marker: PhantomData }
    }

    /// The same value, with its kind forgotten. [`Scope::read`](crate::Scope::read) goes back.
    #[inline(always)]
    pub fn any(self) -> Local<'s> {
        Local { frame: self.frame, index: self.index, marker: PhantomData }
    }
}

impl<K> Clone for Local<'_, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Local<'_, K> {}

impl<K> fmt::Debug for Local<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local").field("slot", &self.index).finish_non_exhaustive()
    }
}

impl<'s> Scope<'s> {
    /// A handle to the top value, which must be of kind `K`.
    #[inline(always)]
    pub(crate) fn pin_top<K>(&mut self) -> Local<'s, K> {
        let index = self.frame.top() - 1;
        self.frame.pin(index);
        Local::at(&self.frame, index)
    }
}
