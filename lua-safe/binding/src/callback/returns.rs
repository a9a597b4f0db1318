//! What a callback can return.

use super::{Callback, Push};
use crate::api::{Api, LuaType};
use crate::convert::ToLuaMulti;
use crate::raw::{Arguments, Exit, Frame, Place, Shortcut};
use crate::{Error, Nil, Result, Scope};
use std::fmt;
use std::marker::PhantomData;

mod sealed {
    use super::*;

    pub trait Answer: Sized {
        /// Unless a type says otherwise, the script can get anything.
        fn lua_types(_: &mut Api) -> Vec<LuaType> {
            vec![LuaType::Any.variadic()]
        }

        /// Writes what `give` would push, if that is a return of nothing but scalars.
        fn give_scalars(_this: &Self, _results: &mut Arguments<'_>) -> Option<()> {
            None
        }

        /// Answers `call` if this is one new object that takes no frame, or else gives this back.
        fn give_object(this: Self, _call: &mut Shortcut<'_>) -> Option<Self> {
            Some(this)
        }

        /// `[-0, +?, e]`
        fn give(this: Self, frame: &mut Frame<'_>) -> Result<Exit>;
    }
}
pub(crate) use sealed::Answer;

/// What a callback can return: see the [module](super#results). This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a callback cannot return `{Self}`",
    note = "return a `ToLua` value or a tuple, plain or in `lua_safe::Result`"
)]
pub trait Returns: Answer {}

impl<T: Answer> Returns for T {}

impl<T: ToLuaMulti> Answer for T {
    fn lua_types(api: &mut Api) -> Vec<LuaType> {
        T::lua_types(api)
    }

    #[inline(always)]
    fn give_scalars(this: &Self, results: &mut Arguments<'_>) -> Option<()> {
        T::write_scalars(this, results)
    }

    #[inline(always)]
    fn give_object(this: Self, call: &mut Shortcut<'_>) -> Option<Self> {
        T::answer(this, call)
    }

    #[inline(always)]
    fn give(this: Self, frame: &mut Frame<'_>) -> Result<Exit> {
        let start = frame.top();
        frame.push_all(this)?;
        Ok(Exit::Return(T::COUNT.map_or_else(|| frame.top() - start, u32::from)))
    }
}

// The only `Result`: with a second error type, a closure's `Ok(x)` would need an annotation.
impl<T: Answer> Answer for Result<T> {
    fn lua_types(api: &mut Api) -> Vec<LuaType> {
        T::lua_types(api)
    }

    #[inline(always)]
    fn give_scalars(this: &Self, results: &mut Arguments<'_>) -> Option<()> {
        T::give_scalars(this.as_ref().ok()?, results)
    }

    #[inline(always)]
    fn give_object(this: Self, call: &mut Shortcut<'_>) -> Option<Self> {
        this.map(|value| T::give_object(value, call)).transpose()
    }

    #[inline(always)]
    fn give(this: Self, frame: &mut Frame<'_>) -> Result<Exit> {
        T::give(this?, frame)
    }
}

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
/// This is what a scheduler's waits are made of. [`Scope::suspendable`] says whether it can work.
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

/// Stands for the answer that [`Scope::reply`] has set aside.
#[derive(Debug)]
#[must_use = "a reply takes effect when the callback returns it"]
pub struct Reply(());

impl Answer for Reply {
    #[inline]
    fn give(_: Self, frame: &mut Frame<'_>) -> Result<Exit> {
        let Some((end, exit)) = frame.reply.take() else {
            return Err(Error::misuse(
                "`reply` has to be called on the scope that the callback was given, not on a nested one",
            ));
        };
        if frame.top() > end {
            let (Exit::Return(count) | Exit::Yield(count) | Exit::Suspend(count)) = exit;
            (end - count..end).try_for_each(|index| frame.push_copy(Place::Slot(index)))?;
        }
        Ok(exit)
    }
}

impl Scope<'_> {
    /// In a callback: sets aside what it is going to return. A closure needs this to return
    /// something that borrows, and any callback to return different types on different paths.
    ///
    /// ```
    /// # use lua_safe::{Lua, Nil, Scope};
    /// # let mut lua = Lua::new()?;
    /// # let mut s = lua.scope();
    /// s.register("spawn", |s: &mut Scope, name: &str| {
    ///     if name.is_empty() {
    ///         return s.reply((Nil, "no name"));
    ///     }
    ///     let npc = s.create_table()?;
    ///     s.set(npc, "name", name)?;
    ///     s.reply(npc)
    /// })?;
    /// s.run("assert(spawn('Bo').name == 'Bo' and select(2, spawn('')) == 'no name')")?;
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn reply(&mut self, answer: impl Returns) -> Result<Reply> {
        self.tidily(|s, start| {
            if s.frame.is_getter {
                s.frame.start_copying();
            }
            let exit = Answer::give(answer, &mut s.frame)?;
            let end = s.frame.top();
            if end > start {
                s.frame.pin(end - 1);
            }
            s.frame.reply = Some((end, exit));
            Ok(Reply(()))
        })
    }
}
