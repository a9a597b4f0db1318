//! The shapes that a callback can have.
//!
//! Each shape bounds the closure twice. `Takes` sees its parameters as they were written, which
//! lets the compiler infer their types. `Apply` then takes them with the lifetime of one call.

use super::arguments::HoldAll;
use super::arity::{
    Apply, ApplyInScope, ApplyInScopeMut, ApplyTo, Takes, TakesAfterMut, TakesAfterRef,
    TakesInScope, TakesInScopeMut,
};
use super::returns::Answer;
use crate::api::{self, Api};
use crate::raw::{Callee, Exit, Fit, Offer, OfferResult, Shortcut};
use crate::{Error, ErrorKind, Result, Scope};
use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::Duration;
use web_time::Instant;

/// Lets a closure that takes a [`Scope`] be `FnMut`. If a script calls it again while it runs,
/// that inner call is an error.
///
/// ```
/// # use lua_safe::{Lua, Scope, Stateful};
/// # let mut lua = Lua::new()?;
/// # let mut s = lua.scope();
/// let mut calls = 0;
/// s.register("tick", Stateful(move |s: &mut Scope| {
///     calls += 1;
///     s.set_global("ticks", calls)
/// }))?;
/// s.run("tick() tick() assert(ticks == 2)")?;
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Stateful<F>(pub F);

/// Lets a callback capture what is not `Send`, such as an `Rc`. Only a
/// [`LocalLua`](crate::LocalLua) takes it; a [`Lua`](crate::Lua) gives an error.
#[derive(Clone, Copy, Debug)]
pub struct NotSend<F>(pub F);

/// A method of a shared value as a callback: scripts call it as a plain function, with no `self`.
///
/// The value is locked for the length of each call. If it stays locked for a second, as it does
/// when the host holds the lock while it runs the script, the call fails.
///
/// ```
/// # use lua_safe::{Lua, callback::Method};
/// # use std::sync::{Arc, Mutex};
/// # let mut lua = Lua::new()?;
/// # let mut s = lua.scope();
/// let names = Arc::new(Mutex::new(Vec::<String>::new()));
/// s.register("enrol", Method::new(&names, Vec::push))?;
/// s.register("count", Method::new(&names, Vec::len))?;
/// s.run("enrol('Ann') assert(count() == 1)")?;
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Debug)]
pub struct Method<T, F> {
    receiver: Arc<Mutex<T>>,
    method: F,
}

const LOCK_PATIENCE: Duration = Duration::from_secs(1);

impl<T, F> Method<T, F> {
    /// `method` takes `&T` or `&mut T` first, and then the script's arguments.
    pub fn new(receiver: &Arc<Mutex<T>>, method: F) -> Self {
        Method { receiver: Arc::clone(receiver), method }
    }

    fn lock(&self, s: &mut Scope<'_>) -> Result<MutexGuard<'_, T>> {
        let mut since = None;
        let refusal = loop {
            match self.receiver.try_lock() {
                Ok(guard) => return Ok(guard),
                Err(TryLockError::Poisoned(_)) => break "is poisoned by an earlier panic",
                Err(_) if since.get_or_insert_with(Instant::now).elapsed() > LOCK_PATIENCE => {
                    break "stays locked";
                }
                Err(_) => crate::raw::sleep(Duration::from_micros(50)),
            }
            s.charge(10_000)?;
        };
        Err(Error::new(
            ErrorKind::Borrow,
            format!("the shared `{}` {refusal}", std::any::type_name::<T>()),
        ))
    }
}

/// A callback of any shape. `Sig` tells the shapes apart.
pub trait Signature<Sig>: Sized + 'static {
    fn describe(api: &mut Api) -> api::Signature;
    /// How well the first `count` arguments suit it. This changes nothing.
    fn fit(s: &mut Scope<'_>, count: u32) -> Fit;
    fn fits_one(s: &mut Scope<'_>, index: u32) -> bool;
    fn call(this: &RefCell<Self>, s: &mut Scope<'_>) -> Result<Exit>;

    /// Whether there are arguments with which it needs no frame.
    fn has_shortcut() -> bool {
        false
    }

    /// Whether it has neither a scope nor parameters.
    fn takes_nothing() -> bool {
        false
    }

    /// Does what `call` would, or else nothing.
    fn shortcut(_this: &RefCell<Self>, _call: &mut Shortcut<'_>) -> Result<()> {
        Ok(())
    }
}

/// A callback with its shape.
pub(crate) struct Typed<F, Sig>(RefCell<F>, PhantomData<fn() -> Sig>);

impl<F, Sig> Typed<F, Sig> {
    pub(crate) fn new(callback: F) -> Self {
        Typed(RefCell::new(callback), PhantomData)
    }
}

impl<F: Signature<Sig>, Sig> Callee for Typed<F, Sig> {
    #[inline(always)]
    fn call(&self, s: &mut Scope<'_>) -> Result<Exit> {
        F::call(&self.0, s)
    }

    fn has_shortcut(&self) -> bool {
        F::has_shortcut()
    }

    #[inline(always)]
    fn shortcut<'a>(&self, offer: Offer<'a>) -> OfferResult<'a> {
        offer.take(
            #[inline(always)]
            |call| F::shortcut(&self.0, call),
        )
    }
}

/// What comes before the script's arguments.
pub mod lead {
    #[derive(Debug)]
    pub enum Nothing {}
    #[derive(Debug)]
    pub struct Scope<'s>(std::marker::PhantomData<&'s ()>);
    #[derive(Debug)]
    pub struct Receiver<S>(std::marker::PhantomData<S>);
}

#[cold]
fn reentered() -> Error {
    Error::new(
        ErrorKind::Borrow,
        "this function has state, and cannot be called again while it is running",
    )
}

/// Converts the arguments `P`, then evaluates `$call` and pushes what it gives.
macro_rules! answer {
    ($s:ident, |$items:ident| $call:expr) => {{
        let outcome = {
            let mut held = P::hold_all($s)?;
            let mut frame = $s.frame.nested();
            let $s = frame.view();
            let $items = P::items(&mut held, $s)?;
            let output = $call;
            if $s.frame.is_getter {
                $s.frame.start_copying();
            }
            Answer::give(output, &mut $s.frame)
        };
        P::finish($s, outcome)
    }};
}

/// Writes `describe`, `fit` and `fits_one` for an `F` that takes `P`, and is called through `$Apply`.
macro_rules! describe {
    ($Apply:path) => {
        fn describe(api: &mut Api) -> api::Signature {
            let parameters = P::lua_types(api);
            api::Signature::new(parameters, <<F as $Apply>::Output as Answer>::lua_types(api))
        }

        #[inline]
        fn fit(s: &mut Scope<'_>, count: u32) -> Fit {
            P::fit(s, count)
        }

        fn fits_one(s: &mut Scope<'_>, index: u32) -> bool {
            P::fits_one(s, index)
        }
    };
}

impl<F, P: HoldAll<M>, M> Signature<(lead::Nothing, P, M)> for F
where
    F: Takes<P, M> + 'static,
{
    describe!(Apply<P::Items<'static>>);

    #[inline(always)]
    fn call(this: &RefCell<Self>, s: &mut Scope<'_>) -> Result<Exit> {
        answer!(s, |items| this.try_borrow_mut().map_err(|_| reentered())?.apply(items))
    }

    fn has_shortcut() -> bool {
        P::can_be_plain()
    }

    fn takes_nothing() -> bool {
        P::IS_EMPTY
    }

    #[inline(always)]
    fn shortcut(this: &RefCell<Self>, call: &mut Shortcut<'_>) -> Result<()> {
        let Some(mut held) = P::hold_plain(call) else { return Ok(()) };
        let Some(items) = P::plain_items(&mut held, call) else { return Ok(()) };
        let Ok(mut this) = this.try_borrow_mut() else { return Ok(()) };
        let output = this.apply(items);
        drop(this);
        call.answer(output, Answer::give_scalars, Answer::give_object, Answer::give)
    }
}

impl<'s, F, P: HoldAll<M>, M> Signature<(lead::Scope<'s>, P, M)> for F
where
    F: TakesInScope<'s, P, M> + 'static,
{
    describe!(ApplyInScope<'static, P::Items<'static>>);

    #[inline(always)]
    fn call(this: &RefCell<Self>, s: &mut Scope<'_>) -> Result<Exit> {
        answer!(s, |items| this.borrow().apply(s, items))
    }
}

impl<'s, F, P: HoldAll<M>, M> Signature<(Stateful<lead::Scope<'s>>, P, M)> for Stateful<F>
where
    F: TakesInScopeMut<'s, P, M> + 'static,
{
    describe!(ApplyInScopeMut<'static, P::Items<'static>>);

    #[inline(always)]
    fn call(this: &RefCell<Self>, s: &mut Scope<'_>) -> Result<Exit> {
        answer!(s, |items| this.try_borrow_mut().map_err(|_| reentered())?.0.apply(s, items))
    }
}

macro_rules! method {
    ($Takes:ident $($mutable:ident)?) => {
        impl<'r, S: 'static, F, P: HoldAll<M>, M> Signature<(lead::Receiver<&'r $($mutable)? S>, P, M)> for Method<S, F>
        where
            F: $Takes<'r, S, P, M> + 'static,
        {
            describe!(ApplyTo<&'static $($mutable)? S, P::Items<'static>>);

            fn call(this: &RefCell<Self>, s: &mut Scope<'_>) -> Result<Exit> {
                let this = this.borrow();
                let $($mutable)? receiver = this.lock(s)?;
                answer!(s, |items| this.method.apply(&$($mutable)? *receiver, items))
            }
        }
    };
}
method!(TakesAfterRef);
method!(TakesAfterMut mut);
