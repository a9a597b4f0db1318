//! Calling a callback with no call frame. Its arguments are read from the caller's registers, and
//! results that are scalars, or one small object, are stored there. Only another result, an error or a
//! panic takes a frame.

use super::callee::{Offer, OfferResult};
use super::error::{Error, Result};
use super::finish::{answer, fail, keep_panic};
use super::frame::{Frame, state_of};
use super::layout::{Slot, Text};
use super::object::instance::Instance;
use super::object::lifecycle::try_new;
use super::scalar_calls::Arguments;
use super::state::State;
use super::types::{Exit, Scalar};
use super::view::Scope;
use super::{ffi, slots};
use lua_sys::{LUA_TSTRING, lua_State};
use std::ffi::c_int;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The maximum number of results that are written straight to the caller's registers. The
/// interpreter has more free slots than that.
const MOST_IN_PLACE: usize = 4;

enum Stage {
    Unanswered,
    InPlace([MaybeUninit<Slot>; MOST_IN_PLACE], usize),
    /// The registers may have moved, and are a frame now.
    Framed(Exit),
}

/// A call that has no frame yet. What it gives stays valid for `'a`.
#[expect(missing_debug_implementations, reason = "no user can name it")]
pub struct Shortcut<'a> {
    offer: Offer<'a>,
    stage: Stage,
    /// The identity of its frame, in case one is opened.
    identity: *const (),
}

impl<'a> Offer<'a> {
    /// The arguments must be those of `lsafe_Callback.shortcut`, and `'a` must end before it returns.
    #[inline(always)]
    pub(super) unsafe fn new(
        l: *mut lua_State,
        function: *mut Slot,
        count: c_int,
        name: &'a Option<Box<str>>,
    ) -> Self {
        Offer { l, function, count: count as u32, skipped: 0, name, call: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn state(&self) -> &'a State {
        // SAFETY: the state is running this call.
        unsafe { state_of(self.l) }
    }

    #[inline(always)]
    fn value(&self, index: u32) -> Slot {
        let index = index as usize + self.skipped as usize;
        // SAFETY: the index is checked, and there is no frame yet, so the registers have not moved.
        unsafe {
            if index < self.count as usize {
                slots::load(self.function.add(1 + index))
            } else {
                Slot::NIL
            }
        }
    }

    /// Leaves the first argument out if `test` says that it is the class whose function is called.
    #[inline(always)]
    pub(crate) fn skip_class(&mut self, test: impl FnOnce(Instance<'_>) -> bool) {
        // SAFETY: its register keeps it alive.
        self.skipped += u32::from(unsafe { Instance::of(self.value(0)) }.is_some_and(test));
    }

    /// Runs `body`. If that neither answers nor fails, the offer is declined.
    #[inline(always)]
    pub(crate) fn take(
        self,
        body: impl for<'b> FnOnce(&mut Shortcut<'b>) -> Result<()>,
    ) -> OfferResult<'a> {
        let Offer { l, function, count, skipped, name, .. } = self;
        let anchor = MaybeUninit::<u8>::uninit();
        let identity = anchor.as_ptr().cast();
        let mut call = Shortcut { offer: self, stage: Stage::Unanswered, identity };
        // SAFETY: nothing that borrows from the arguments outlives `body`, so they may be
        // overwritten afterwards. A frame is opened once, and before it is used.
        let outcome = catch_unwind(AssertUnwindSafe(|| unsafe {
            if let Err(error) = body(&mut call) {
                call.open_frame();
                return fail_after(skipped, l, identity, name, error);
            }
            match call.stage {
                Stage::Unanswered => ffi::DECLINED,
                Stage::InPlace(results, count) => {
                    for (index, result) in results[..count].iter().enumerate() {
                        slots::store(function.add(index), slots::load(result.as_ptr()));
                    }
                    ffi::IN_PLACE - count as c_int
                }
                Stage::Framed(exit) => answer(l, exit),
            }
        }));
        // SAFETY: as above.
        let code = outcome.unwrap_or_else(|panic| unsafe {
            if !matches!(call.stage, Stage::Framed(_)) {
                ffi::lsafe_open_frame(l, function, count as c_int);
            }
            keep_panic(l, panic)
        });
        OfferResult(code, PhantomData)
    }
}

impl<'a> Shortcut<'a> {
    #[inline(always)]
    fn value(&self, index: u32) -> Slot {
        assert!(matches!(self.stage, Stage::Unanswered), "the call has been answered");
        self.offer.value(index)
    }

    /// An argument, counted from 0. A missing one is `nil`.
    #[inline(always)]
    pub(crate) fn scalar(&self, index: u32) -> Option<Scalar> {
        self.value(index).scalar()
    }

    #[inline(always)]
    pub(crate) fn bytes(&self, index: u32) -> Option<&'a [u8]> {
        let text = self.value(index).object::<Text>(LUA_TSTRING)?;
        // SAFETY: its register keeps it alive, and is below the floor of any frame in `'a`.
        Some(unsafe { slots::bytes(text) })
    }

    #[inline(always)]
    pub(crate) fn instance(&self, index: u32) -> Option<Instance<'a>> {
        // SAFETY: as for a string.
        unsafe { Instance::of(self.value(index)) }
    }

    #[inline(always)]
    fn open_frame(&mut self) {
        let Offer { l, function, count, .. } = self.offer;
        if !matches!(self.stage, Stage::Framed(_)) {
            // SAFETY: these are the shortcut's own arguments, and nothing has changed them.
            unsafe { ffi::lsafe_open_frame(l, function, count as c_int) };
            self.stage = Stage::Framed(Exit::Return(0));
        }
    }

    /// Answers with a new object, or gives the value back if that takes a frame.
    #[inline(always)]
    pub(crate) fn answer_with_object<T: Send + 'static>(&mut self, value: T) -> Option<T> {
        assert!(matches!(self.stage, Stage::Unanswered), "the call has been answered");
        // SAFETY: either it is stored before anything allocates, or it is forgotten for a frame.
        let object = match unsafe { try_new(self.offer.l, value) } {
            Ok(object) => object,
            Err(value) => return Some(value),
        };
        let mut results = [MaybeUninit::uninit(); MOST_IN_PLACE];
        results[0].write(object);
        self.stage = Stage::InPlace(results, 1);
        None
    }

    /// Answers with `output` in the first of the three ways that works.
    #[inline(always)]
    pub(crate) fn answer<A>(
        &mut self,
        output: A,
        as_scalars: impl FnOnce(&A, &mut Arguments<'_>) -> Option<()>,
        as_object: impl FnOnce(A, &mut Self) -> Option<A>,
        push: impl FnOnce(A, &mut Frame<'_>) -> Result<Exit>,
    ) -> Result<()> {
        assert!(matches!(self.stage, Stage::Unanswered), "the call has been answered");
        let mut results = [MaybeUninit::uninit(); MOST_IN_PLACE];
        let mut free = Arguments::new(&mut results);
        if as_scalars(&output, &mut free).is_some() {
            let count = MOST_IN_PLACE - free.left();
            self.stage = Stage::InPlace(results, count);
            return Ok(());
        }
        let Some(output) = as_object(output, self) else { return Ok(()) };
        self.open_frame();
        // SAFETY: the frame is open, and is this call's.
        self.stage = Stage::Framed(unsafe { give(self.offer.l, self.identity, output, push) }?);
        Ok(())
    }
}

/// The frame must be open, and the callback over.
#[cold]
unsafe fn fail_after(
    skipped: u32,
    l: *mut lua_State,
    identity: *const (),
    name: &Option<Box<str>>,
    mut error: Error,
) -> c_int {
    // SAFETY: as the caller says.
    unsafe {
        if skipped > 0 {
            error = count_class_argument(Frame::new(l, identity).view(), error);
        }
        fail(l, identity, name.as_deref(), error)
    }
}

/// Lua must have given the running frame to the caller.
#[inline(never)]
unsafe fn give<A>(
    l: *mut lua_State,
    identity: *const (),
    output: A,
    push: impl FnOnce(A, &mut Frame<'_>) -> Result<Exit>,
) -> Result<Exit> {
    // SAFETY: as the caller says.
    push(output, &mut unsafe { Frame::new(l, identity) })
}

pub(crate) fn was_called_with_colon(s: &Scope<'_>) -> bool {
    s.frame.calls().at(0).and_then(|mut call| call.name()).is_some_and(|(_, as_method)| as_method)
}

/// Corrects the argument number in an error of `Class:function(...)`. The class was removed from
/// the arguments, but Lua's messages count it.
#[cold]
pub(crate) fn count_class_argument(s: &Scope<'_>, error: Error) -> Error {
    match error.argument() {
        Some(number) if was_called_with_colon(s) => error.in_argument(number + 1),
        _ => error,
    }
}
