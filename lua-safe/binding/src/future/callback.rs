//! Futures that a script waits for.

use crate::api::{self, Api, LuaType};
use crate::callback::returns::{Answer, Returns};
use crate::callback::sealed::Push;
use crate::convert::{Read, for_each_tuple};
use crate::limits::Reservation;
use crate::raw::{Abandon, Awaited, Exit, Frame};
use crate::{Result, Scope};
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::task::{Context, Poll, Waker};

/// Returned from a callback, suspends the script until the future is ready, and then gives it the
/// future's output.
///
/// ```
/// # use lua_safe::{Lua, Scope, future::Await};
/// # let mut lua = Lua::new()?;
/// lua.scope().register("load", |s: &mut Scope, name: &str| {
///     let path = format!("{}/{name}", s.global::<&str>("folder")?);
///     Ok(Await(async move { path.len() }))
/// })?;
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Await<F>(pub F);

/// Lent for the length of a poll, so that the script's futures wake whoever polls the script.
pub(super) struct Polling(pub(super) Waker);

/// A future between two polls, with the bytes that it counts for.
struct Parked<F>(Mutex<Option<(Pin<Box<F>>, Reservation)>>);

impl<F> Parked<F> {
    fn take(&self) -> Option<(Pin<Box<F>>, Reservation)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl Awaited {
    fn note(&self, thread: usize, future: Weak<dyn Abandon>) {
        let mut futures = self.0.borrow_mut();
        // A coroutine that is collected while it waits leaves its entry behind.
        if futures.len() == futures.capacity() {
            futures.retain(|_, future| future.strong_count() > 0);
            let live = futures.len();
            futures.reserve(live);
        }
        futures.insert(thread, future);
    }
}

impl<F: Send> Abandon for Parked<F> {
    fn abandon(&self) {
        drop(self.take());
    }
}

impl<F: Future<Output: Returns> + Send + 'static> Answer for Await<F> {
    fn lua_types(api: &mut Api) -> Vec<LuaType> {
        F::Output::lua_types(api)
    }

    fn give(this: Self, frame: &mut Frame<'_>) -> Result<Exit> {
        poll(frame.view(), Box::pin(this.0), Reservation::default())
    }
}

/// The address of the coroutine that will be suspended.
fn waiting_thread(s: &mut Scope<'_>) -> Result<usize> {
    let mut s = s.scope();
    let thread = s.suspendable().map_err(|reason| {
        let name = s.frame.calls().at(0).and_then(|mut call| call.name());
        let name = name.map_or("?".into(), |(name, _)| String::from_utf8_lossy(name));
        reason.context(format_args!("the async function '{name:.200}' cannot wait here"))
    })?;
    s.address(thread)
}

fn poll<F>(s: &mut Scope<'_>, mut future: Pin<Box<F>>, mut held: Reservation) -> Result<Exit>
where
    F: Future<Output: Returns> + Send + 'static,
{
    let thread = waiting_thread(s)?;
    let awaited = &s.frame.state().awaited;
    awaited.take(thread);
    let waker = s.host::<Polling>().map_or(Waker::noop().clone(), |lent| lent.0.clone());
    if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
        return Answer::give(output, &mut s.frame);
    }
    held.resize(s, size_of::<F>() + 2 * size_of::<Parked<F>>())?;
    let parked = Arc::new(Parked(Mutex::new(Some((future, held)))));
    let watcher = Arc::downgrade(&parked);
    s.frame.push_callback(None, 0, move |s| match parked.take() {
        Some((future, held)) => poll(s, future, held),
        None => Err("the future that this call was waiting for has been dropped".into()),
    })?;
    s.frame.mark_as_future();
    awaited.note(thread, watcher);
    Ok(Exit::Suspend(1))
}

/// Tells an async callback from the other shapes.
#[derive(Debug)]
pub enum Async {}

// The future of an async closure borrows from it, unless it is called once. So each call takes a
// clone, and `AsyncFn` rules out one whose changes to its captures would be lost.
macro_rules! tuple {
    ($(($T:ident $Marker:ident $value:ident $at:tt))*) => {
        impl<F, R, $($T),*> Push<(Async, ($($T,)*))> for F
        where
            F: FnOnce($($T),*) -> R + AsyncFn($($T),*) -> R::Output + Clone + Send + 'static,
            R: Future<Output: Returns> + Send + 'static,
            $($T: for<'a> Read<At<'a> = $T> + 'static,)*
        {
            fn signature(api: &mut Api) -> api::Signature {
                let parameters = vec![$(<$T as Read>::lua_type(api)),*];
                api::Signature::new(parameters, R::Output::lua_types(api))
            }

            #[allow(unused_variables, reason = "the empty tuple uses none")]
            fn push(this: Self, frame: &mut Frame<'_>, name: Option<&str>, captures: u32) -> Result<()> {
                fn once<R, $($T),*>(f: impl FnOnce($($T),*) -> R, ($($value,)*): ($($T,)*)) -> R {
                    f($($value),*)
                }
                frame.push_callback(name, captures, move |s| {
                    let end = s.frame.arguments();
                    s.frame.pad(const { crate::convert::count_fixed(&[$($T::IS_REST),*]) })?;
                    $(let $value = crate::convert::item!($T::read(s, $at, end), $at);)*
                    Answer::give(Await(once(this.clone(), ($($value,)*))), &mut s.frame)
                })
            }
        }
    };
}
for_each_tuple!(tuple);
