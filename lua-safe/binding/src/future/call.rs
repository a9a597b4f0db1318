//! Calls of Lua functions that can wait for futures.

use super::callback::Polling;
use crate::convert::{FromLuaMulti, ToLuaMulti};
use crate::raw::{Abandon, Outcome};
use crate::thread::not_resumable;
use crate::{
    Chunk, Error, Function, Handle, LocalLua, Lua, Owned, Result, Scope, ScopeGuard, Thread,
    Variadic,
};
use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};

/// A call in flight, which borrows nothing. Each [`poll`](Self::poll) takes a scope, so several
/// calls can share a state, and the host can lend them something else each time.
///
/// Dropping it cancels the call: the future that it waits for is dropped at once, and no more of
/// the script runs.
///
/// ```
/// use lua_safe::{Lua, Scope};
/// use std::future::poll_fn;
///
/// #[tokio::main(flavor = "current_thread")]
/// async fn main() -> lua_safe::Result<()> {
///     let mut lua = Lua::new()?;
///     let mut call = {
///         let mut s = lua.scope();
///         s.register("pause", tokio::task::yield_now)?;
///         s.register("earn", |s: &mut Scope| Ok(*s.host_mut::<u32>()? += 1))?;
///         let function = s.compile("earn(); pause(); earn()")?;
///         s.start_async_call(function, ())?
///     };
///     let mut gold = 0_u32;
///     let () = poll_fn(|cx| lua.scope().lend(&mut gold, |s| Ok(call.poll(s, cx)))?).await?;
///     assert_eq!(gold, 2);
///     Ok(())
/// }
/// ```
#[derive(Debug)]
#[must_use = "a call does nothing until it is polled"]
pub struct AsyncCall {
    /// Until the call has ended.
    thread: Option<Owned<Thread>>,
    /// Until the first poll.
    arguments: Vec<Owned>,
    awaited: Option<Weak<dyn Abandon>>,
}

impl Scope<'_> {
    /// Prepares a call that can wait for [async functions](crate::future). It runs when it is polled.
    pub fn start_async_call(
        &mut self,
        function: impl Handle<Kind = Function>,
        arguments: impl ToLuaMulti,
    ) -> Result<AsyncCall> {
        let mut s = self.scope();
        let arguments = s.create_all(arguments)?;
        let arguments = arguments.into_iter().map(|value| s.keep(value)).collect::<Result<_>>()?;
        let thread = s.create_thread(function)?;
        s.claim_thread(thread)?;
        // An earlier coroutine may have had this address, and been collected while it waited.
        s.frame.state().awaited.take(s.address(thread)?);
        Ok(AsyncCall { thread: Some(s.keep(thread)?), arguments, awaited: None })
    }
}

impl AsyncCall {
    /// Runs the call until it ends or has to wait.
    ///
    /// After a plain `coroutine.yield` at its top, and while it requires a module that another call
    /// is loading, it is pending and asks to be polled again at once.
    pub fn poll<R: for<'s> FromLuaMulti<'s>>(
        &mut self,
        s: &mut Scope<'_>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<R>> {
        let Some(thread) = &self.thread else {
            return Poll::Ready(Err(Error::misuse("this call has already ended")));
        };
        let address = s.address(thread)?;
        s.frame.collect_mail();
        let arguments = Variadic(std::mem::take(&mut self.arguments));
        let polling = &mut Polling(cx.waker().clone());
        let results = s.lend(polling, |s| resume(&mut s.scope(), thread, arguments));
        if let Some(results) = results.transpose() {
            let ended = self.cancel(s);
            return Poll::Ready(results.and_then(|results| ended.map(|()| results)));
        }
        self.awaited = s.frame.state().awaited.0.borrow().get(&address).cloned();
        if self.awaited.is_none() {
            cx.waker().wake_by_ref();
        }
        Poll::Pending
    }

    /// Ends the call as dropping it does, and makes a module that it was loading loadable now,
    /// rather than after the state's next operation.
    pub fn cancel(&mut self, s: &mut Scope<'_>) -> Result<()> {
        self.thread.iter().try_for_each(|thread| s.cancel_thread(thread))?;
        (self.thread, self.arguments) = (None, Vec::new());
        Ok(())
    }
}

/// Gives the results, if the function has returned.
fn resume<'s, R: FromLuaMulti<'s>>(
    s: &mut Scope<'s>,
    thread: &Owned<Thread>,
    arguments: Variadic<Owned>,
) -> Result<Option<R>> {
    let (place, start) = (s.frame.place(thread)?, s.frame.top());
    match s.push_resumed(place, arguments, None)? {
        Outcome::Returned => s.read_results(start + 1).map(Some),
        Outcome::NotResumable => Err(not_resumable(s.frame.thread_status(place))),
        _ => Ok(None),
    }
}

impl Drop for AsyncCall {
    fn drop(&mut self) {
        if let Some(Owned { claim, .. }) = &self.thread {
            claim.mailbox.post(|mail| mail.cancelled.push((claim.id(), Arc::downgrade(claim))));
        }
        if let Some(future) = self.awaited.as_ref().and_then(Weak::upgrade) {
            future.abandon();
        }
    }
}

/// A call of a Lua function, which has its state to itself until it ends. For a [`Lua`] it is
/// `Send`. Dropping it cancels the call, and the state goes on working.
#[must_use = "a call does nothing until it is awaited"]
pub struct LuaFuture<'l, R, L = Lua> {
    lua: &'l mut L,
    open: fn(&mut L) -> ScopeGuard<'_>,
    call: Result<AsyncCall>,
    results: PhantomData<fn() -> R>,
}

impl<R: for<'s> FromLuaMulti<'s>, L> Future for LuaFuture<'_, R, L> {
    type Output = Result<R>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<R>> {
        let this = self.get_mut();
        match &mut this.call {
            Ok(call) => call.poll(&mut (this.open)(this.lua), cx),
            Err(error) => Poll::Ready(Err(error.clone())),
        }
    }
}

impl<R, L> Drop for LuaFuture<'_, R, L> {
    fn drop(&mut self) {
        if let Ok(call) = &mut self.call {
            // Nothing is running, and the call is this state's, so this cannot fail.
            call.cancel(&mut (self.open)(self.lua)).ok();
        }
    }
}

impl<R, L> fmt::Debug for LuaFuture<'_, R, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LuaFuture").field("call", &self.call).finish_non_exhaustive()
    }
}

macro_rules! owner {
    ($($Owner:ident),*) => {$(
        impl $Owner {
            /// Calls a function that may wait for [async functions](crate::future).
            pub fn call_async<R: for<'s> FromLuaMulti<'s>>(
                &mut self,
                function: &Owned<Function>,
                arguments: impl ToLuaMulti,
            ) -> LuaFuture<'_, R, Self> {
                let call = self.scope().start_async_call(function, arguments);
                LuaFuture { lua: self, open: Self::scope, call, results: PhantomData }
            }

            /// Does what [`call_async`](Self::call_async) does, and ignores the results.
            pub fn run_function_async(
                &mut self,
                function: &Owned<Function>,
                arguments: impl ToLuaMulti,
            ) -> LuaFuture<'_, (), Self> {
                self.call_async(function, arguments)
            }

            /// Runs source text that may wait for [async functions](crate::future).
            pub fn run_async<'c>(&mut self, chunk: impl Into<Chunk<'c>>) -> LuaFuture<'_, (), Self> {
                self.eval_async(chunk)
            }

            /// Runs source text that may wait for [async functions](crate::future), and converts
            /// what it returns.
            pub fn eval_async<'c, R: for<'s> FromLuaMulti<'s>>(
                &mut self,
                chunk: impl Into<Chunk<'c>>,
            ) -> LuaFuture<'_, R, Self> {
                let mut s = self.scope();
                let call = s.compile(chunk).and_then(|function| s.start_async_call(function, ()));
                drop(s);
                LuaFuture { lua: self, open: Self::scope, call, results: PhantomData }
            }
        }
    )*};
}
owner!(Lua, LocalLua);
