//! Returning from a callback by yielding or suspending its coroutine.

use super::returns::Answer;
use super::{Callback, Push};
use crate::api::{Api, LuaType};
use crate::convert::ToLuaMulti;
use crate::raw::{Exit, Frame};
use crate::{Nil, Result};
use std::fmt;
use std::marker::PhantomData;

/// Returned from a callback, yields these values from the running coroutine, as `coroutine.yield`
/// does. The script's call then gives the values of the next resume.
///
/// ```
/// # use lua_safe::{Lua, Yield};
/// # let mut lua = Lua::new()?;
/// # let mut s = lua.scope();
/// s.register("ask", |question: String| Yield(question).then(|answer: i32| answer * 2))?;
/// s.run(
///     "local quiz = coroutine.wrap(function() return ask('how many?') end)
///      assert(quiz() == 'how many?' and quiz(21) == 42)",
/// )?;
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Yield<T>(pub T);

/// Returned from a callback, suspends the coroutine that the host has resumed, through any of the
/// script's own coroutines in between, which never notice. The host's resume gives
/// [`Resumed::Suspended`](crate::Resumed::Suspended) with these values.
///
/// This is what a scheduler's waits are made of. [`Scope::suspendable`](crate::Scope::suspendable) says whether it can work.
#[derive(Clone, Copy, Debug)]
pub struct Suspend<T>(pub T);

/// A [`Yield`] or a [`Suspend`] after which the callback goes on.
pub struct Then<P, F, Sig> {
    pause: P,
    continuation: F,
    signature: PhantomData<fn() -> Sig>,
}

impl<P: fmt::Debug, F, Sig> fmt::Debug for Then<P, F, Sig> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Then").field(&self.pause).finish_non_exhaustive()
    }
}

macro_rules! pauses {
    ($($Pause:ident),*) => {$(
        impl<T> $Pause<T> {
            /// Goes on with `continuation`, a callback that gets the values of the next resume. Its
            /// results are those of the script's call, and it may pause again. Like any callback it
            /// is `'static`, so no borrow or guard lives across the pause.
            pub fn then<Sig, F: Callback<Sig>>(self, continuation: F) -> Then<Self, F, Sig> {
                Then { pause: self, continuation, signature: PhantomData }
            }
        }

        impl<T: ToLuaMulti> Answer for $Pause<T> {
            #[inline]
            fn give(this: Self, frame: &mut Frame<'_>) -> Result<Exit> {
                let start = frame.top();
                frame.push_all((Nil, this.0))?;
                Ok(Exit::$Pause(frame.top() - start))
            }
        }

        impl<T: ToLuaMulti, F: Callback<Sig>, Sig> Answer for Then<$Pause<T>, F, Sig> {
            fn lua_types(api: &mut Api) -> Vec<LuaType> {
                F::signature(api).results
            }

            fn give(this: Self, frame: &mut Frame<'_>) -> Result<Exit> {
                let start = frame.top();
                Push::push(this.continuation, frame, None, 0)?;
                frame.push_all(this.pause.0)?;
                Ok(Exit::$Pause(frame.top() - start))
            }
        }
    )*};
}

pauses!(Yield, Suspend);
