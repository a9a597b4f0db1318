//! What a callback can return.

use crate::api::{Api, LuaType};
use crate::convert::ToLuaMulti;
use crate::raw::{Arguments, Exit, Frame, Place, Shortcut};
use crate::{Error, Result, Scope};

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
        self.restoring_top(|s, start| {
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
