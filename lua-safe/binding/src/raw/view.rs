//! The guard, and its two views. The views are unsized, so that safe code cannot swap two.

use super::error::Result;
use super::frame::Frame;
use std::{fmt, ptr};

/// The append-only view of a guard: every value that it gives stays valid for `'s`.
///
/// You get one from [`Lua::scope`](crate::Lua::scope), or as the first parameter of a callback.
/// The crate's front page teaches the model.
#[repr(C)]
pub struct Scope<'s> {
    pub(crate) frame: Frame<'s>,
    unsized_tail: [()],
}

/// The classic view of a guard: push, pop and index, with every index checked.
///
/// Index 1 is the first value pushed on this guard and -1 is the top. Nothing beneath the guard
/// can be reached, and no index is a pseudo-index.
///
/// ```
/// # use lua_safe::Lua;
/// let mut lua = Lua::new()?;
/// let mut stack = lua.stack();
/// stack.get_global("math")?;
/// stack.get_field(-1, "max")?;
/// stack.push(3)?;
/// stack.push(7)?;
/// stack.pcall(2, Some(1))?;
/// assert_eq!(stack.take::<i32>()?, 7);
/// stack.pop(1)?;
/// stack.finish()?;
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[repr(transparent)]
pub struct Stack<'s> {
    pub(crate) scope: Scope<'s>,
}

impl<'s> Frame<'s> {
    #[inline(always)]
    pub(crate) fn view(&mut self) -> &mut Scope<'s> {
        let view = ptr::slice_from_raw_parts_mut(ptr::from_mut(self).cast::<()>(), 0);
        // SAFETY: a `Scope` is a `Frame` followed by an empty slice.
        unsafe { &mut *(view as *mut Scope<'s>) }
    }

    /// A guard over all that is pushed from now on.
    #[inline(always)]
    pub(crate) fn open(&mut self) -> Guard<'_> {
        Guard::new(self.nested())
    }
}

/// Restores the top when it is dropped.
#[derive(Debug)]
pub struct Guard<'s> {
    frame: Frame<'s>,
    base: u32,
}

impl<'s> Guard<'s> {
    #[inline(always)]
    pub(super) fn new(frame: Frame<'s>) -> Self {
        Guard { base: frame.floor(), frame }
    }

    #[inline(always)]
    pub(crate) fn view(&mut self) -> &mut Scope<'s> {
        self.frame.view()
    }

    #[inline(always)]
    pub(crate) fn view_ref(&self) -> &Scope<'s> {
        let view = ptr::slice_from_raw_parts(ptr::from_ref(&self.frame).cast::<()>(), 0);
        // SAFETY: a `Scope` is a `Frame` followed by an empty slice.
        unsafe { &*(view as *const Scope<'s>) }
    }

    #[inline(always)]
    pub(crate) fn stack(&mut self) -> &mut Stack<'s> {
        // SAFETY: `Stack` is a transparent wrapper.
        unsafe { &mut *(ptr::from_mut(self.view()) as *mut Stack<'s>) }
    }

    #[inline(always)]
    pub(crate) fn stack_ref(&self) -> &Stack<'s> {
        // SAFETY: `Stack` is a transparent wrapper.
        unsafe { &*(ptr::from_ref(self.view_ref()) as *const Stack<'s>) }
    }
}

impl Drop for Guard<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.frame.shrink(self.base);
    }
}

impl Scope<'_> {
    /// Runs `work`, then pops all that it has pushed and not pinned.
    #[inline(always)]
    pub(crate) fn restoring_top<R>(
        &mut self,
        work: impl FnOnce(&mut Self, u32) -> Result<R>,
    ) -> Result<R> {
        let start = self.frame.top();
        self.restoring_top_to(
            start,
            #[inline(always)]
            |s| work(s, start),
        )
    }

    /// Runs `work`, then pops down to `start`, except what is pinned.
    #[inline(always)]
    pub(crate) fn restoring_top_to<R>(
        &mut self,
        start: u32,
        work: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        /// Pops on a panic too, since a caller may catch it and go on with the same guard.
        struct Restore<'a, 's>(&'a mut Scope<'s>, u32);
        impl Drop for Restore<'_, '_> {
            #[inline(always)]
            fn drop(&mut self) {
                self.0.frame.truncate(self.1);
            }
        }
        let restore = Restore(self, start);
        work(restore.0)
    }
}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").field("top", &self.frame.top()).finish_non_exhaustive()
    }
}
