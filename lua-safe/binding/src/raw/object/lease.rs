//! The borrow of an object that an async method holds while it waits.
//!
//! It shares the ownership of the value, so it stays valid whatever becomes of the object or of the
//! state. Meanwhile the object refuses the borrows that Rust's rules forbid.

use super::claim::Claim;
use super::form::{Mark, Refusal};
use super::held::Held;
use super::instance::{Instance, Refused};
use crate::raw::error::Result;
use crate::raw::frame::Frame;
use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// A borrow that is `'static`, and exclusive if `WRITE`.
#[allow(missing_debug_implementations, reason = "only the macros name it")]
pub struct Lease<T, const WRITE: bool> {
    value: NonNull<T>,
    held: Arc<Held>,
    invariant: PhantomData<*mut T>,
}

// SAFETY: it is a `&T`, and may drop the value, which `lease` has checked to be `Send`.
unsafe impl<T: Send + Sync> Send for Lease<T, false> {}
// SAFETY: it is a `&mut T`, and may drop the value, which `lease` has checked to be `Send`.
unsafe impl<T: Send> Send for Lease<T, true> {}

impl<T, const WRITE: bool> Deref for Lease<T, WRITE> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: `held` keeps the value alive, and its count keeps writers out.
        unsafe { self.value.as_ref() }
    }
}

impl<T> DerefMut for Lease<T, true> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: `held` keeps the value alive, and its count keeps all others out.
        unsafe { self.value.as_mut() }
    }
}

impl<T, const WRITE: bool> Drop for Lease<T, WRITE> {
    fn drop(&mut self) {
        self.held.leases.fetch_sub(if WRITE { -1 } else { 1 }, Ordering::Release);
    }
}

impl Frame<'_> {
    /// Fails with `NotOwned` unless the value belongs to an object that scripts own. The lease
    /// has to be `Send` even if it never moves, since the state can move away from it.
    pub(crate) fn lease<'o, T: 'static, const WRITE: bool>(
        &mut self,
        object: Instance<'o>,
    ) -> Result<Result<Lease<T, WRITE>, Refused<'o>>>
    where
        Lease<T, WRITE>: Send,
    {
        let (root, target) = (object.root(), TypeId::of::<T>());
        assert!(object.class().is_a(target), "the object is of another class");
        // In a state that stays on its thread, the value around a `T` may not be `Send`.
        let is_send = root == object && object.class().type_id == target
            || self.state().affinity.check().is_err();
        if !root.has_ended()
            && (!root.is_script_owned() || root.is_inside() || root.is(Mark::Linked) || !is_send)
        {
            return Ok(Err(root.refuse(Refusal::NotOwned)));
        }
        if root.part().is_none() {
            if let Err(refused) = root.check_idle() {
                return Ok(Err(refused));
            }
            self.make_part(root)?;
        }
        let mut claim = Claim::new(object, None, target, WRITE);
        Ok(claim.borrow().map(|value| {
            let held = root.held().expect("it has a value of its own");
            held.leases.fetch_add(if WRITE { -1 } else { 1 }, Ordering::Acquire);
            Lease { value: value.cast(), held, invariant: PhantomData }
        }))
    }
}
