//! Lending the host's values to callbacks.

use crate::{Context, Ref, RefMut, Result, Scope};

/// # Lending
impl<'s> Scope<'s> {
    /// Lends `value` to every callback that runs during `calls`, where they reach it by its type
    /// with [`host`](Self::host) and [`host_mut`](Self::host_mut).
    ///
    /// To lend several values, nest the calls. An inner loan of the same
    /// type hides the outer one. `calls` has a nested scope,
    /// so a Lua value leaves it [kept](Self::keep).
    ///
    /// ```
    /// use lua_safe::{Lua, Scope};
    ///
    /// struct World { gold: u32 }
    ///
    /// let mut lua = Lua::new()?;
    /// let mut s = lua.scope();
    /// s.register("earn", |s: &mut Scope, gold: u32| {
    ///     s.host_mut::<World>()?.gold += gold;
    ///     Ok(())
    /// })?;
    ///
    /// let mut world = World { gold: 0 };
    /// s.lend(&mut world, |s| s.run("earn(5)"))?;
    /// assert_eq!(world.gold, 5);
    /// assert!(s.run("earn(5)").is_err());
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    #[inline]
    pub fn lend<T: 'static, R>(
        &mut self,
        value: &mut T,
        calls: impl FnOnce(&mut Scope<'_>) -> Result<R>,
    ) -> Result<R> {
        self.frame.lend(value, |frame| calls(frame.view()))
    }

    /// Borrows the lent `T` exclusively. Fails if none is lent, or if it is borrowed already: drop
    /// the borrow before calling a script that needs it too.
    #[inline]
    pub fn host_mut<T: 'static>(&self) -> Result<RefMut<'s, T>> {
        self.frame.lent_mut()
    }

    /// Borrows the lent `T` for reading. Fails if none is lent, or if it is borrowed exclusively.
    #[inline]
    pub fn host<T: 'static>(&self) -> Result<Ref<'s, T>> {
        self.frame.lent()
    }

    /// Lends a value that holds references, which callbacks reach with
    /// [`with_context`](Self::with_context).
    ///
    /// ```
    /// use lua_safe::{Context, Lua, Scope};
    ///
    /// struct Frame<'a> { said: &'a mut Vec<String> }
    ///
    /// impl Context for Frame<'_> {
    ///     type With<'a> = Frame<'a>;
    /// }
    ///
    /// let mut lua = Lua::new()?;
    /// let mut s = lua.scope();
    /// s.register("say", |s: &mut Scope, line: String| {
    ///     s.with_context(|_, frame: &mut Frame| {
    ///         frame.said.push(line);
    ///         Ok(())
    ///     })
    /// })?;
    ///
    /// let mut said = Vec::new();
    /// s.lend_context(&mut Frame { said: &mut said }, |s| s.run("say('hello')"))?;
    /// assert_eq!(said, ["hello"]);
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    #[inline]
    pub fn lend_context<'a, C, R>(
        &mut self,
        context: &mut C,
        calls: impl FnOnce(&mut Scope<'_>) -> Result<R>,
    ) -> Result<R>
    where
        C: Context<With<'static>: Context<With<'a> = C> + 'static>,
    {
        self.frame.lend_context(context, |frame| calls(frame.view()))
    }

    /// Borrows a lent context exclusively for the length of `body`, whose second parameter says which.
    /// Fails if none is lent, or if it is borrowed already.
    #[inline]
    pub fn with_context<'b, C: Context + 'static, R>(
        &'b mut self,
        body: impl ContextBody<&'b mut Self, C, R>,
    ) -> Result<R> {
        self.frame.with_context::<C, _>(|frame, context| body.run(frame.view(), context))?
    }
}

// With a plain `FnOnce` bound the closure's parameter types would be inferred from the bound. Here
// the context type has to be inferred from the closure.
mod sealed {
    use super::*;

    pub trait Body<S, C, R> {
        fn run(self, s: S, context: &mut C) -> Result<R>;
    }

    impl<S, C, R, F: FnOnce(S, &mut C) -> Result<R>> Body<S, C, R> for F {
        #[inline]
        fn run(self, s: S, context: &mut C) -> Result<R> {
            self(s, context)
        }
    }
}

/// What [`Scope::with_context`] takes: a closure `|s: &mut Scope, context: &mut C| -> Result<R>`,
/// with the type of each parameter that it uses written out. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot take a lent context",
    note = "write `|s: &mut Scope, frame: &mut Frame| ..` for a `Frame` that implements `Context`, and return a `lua_safe::Result`"
)]
pub trait ContextBody<S, C: Context, R>: for<'a> sealed::Body<S, C::With<'a>, R> {}

// The first bound infers `C`. The second keeps its references from leaving.
#[diagnostic::do_not_recommend]
impl<S, C: Context, R, F> ContextBody<S, C, R> for F where
    F: sealed::Body<S, C, R> + for<'a> sealed::Body<S, C::With<'a>, R>
{
}
