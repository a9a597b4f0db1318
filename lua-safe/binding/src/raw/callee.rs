//! The interface of a callback: a normal call, and a shortcut that needs no call frame.

use super::error::Result;
use super::ffi;
use super::layout::Slot;
use super::types::Exit;
use super::view::Scope;
use lua_sys::lua_State;
use std::ffi::c_int;
use std::marker::PhantomData;

/// A call that the interpreter offers to make without a call frame. The callback takes or declines
/// it.
#[derive(Debug)]
pub struct Offer<'a> {
    pub(super) l: *mut lua_State,
    /// The arguments follow it.
    pub(super) function: *mut Slot,
    pub(super) count: u32,
    /// How many of the first arguments are not the callback's own.
    pub(super) skipped: u32,
    pub(super) name: &'a Option<Box<str>>,
    pub(super) call: PhantomData<fn(&'a ()) -> &'a ()>,
}

/// The outcome of an [`Offer`]. The lifetime ties it to that one offer.
#[derive(Debug)]
pub struct OfferResult<'a>(pub(super) c_int, pub(super) PhantomData<fn(&'a ()) -> &'a ()>);

impl<'a> Offer<'a> {
    /// Whether the callback has no arguments of its own.
    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.count == self.skipped
    }

    /// Tells the interpreter to make a normal call instead.
    #[inline(always)]
    pub(crate) fn decline(self) -> OfferResult<'a> {
        OfferResult(ffi::DECLINED, PhantomData)
    }
}

/// What a callback does when it is called.
pub(crate) trait Callee {
    fn call(&self, s: &mut Scope<'_>) -> Result<Exit>;

    /// Whether the interpreter should try `shortcut` before it makes a normal call.
    fn has_shortcut(&self) -> bool {
        false
    }

    fn shortcut<'a>(&self, offer: Offer<'a>) -> OfferResult<'a> {
        offer.decline()
    }
}

impl<F: Fn(&mut Scope<'_>) -> Result<Exit>> Callee for F {
    #[inline(always)]
    fn call(&self, s: &mut Scope<'_>) -> Result<Exit> {
        self(s)
    }
}
