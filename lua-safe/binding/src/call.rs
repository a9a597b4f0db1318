//! Running code, and calling functions.

use crate::convert::{FromLuaMulti, ReadAll, ToLuaMulti};
use crate::raw::{Peek, Place, intercept};
use crate::{Chunk, Error, ErrorKind, Function, Handle, Local, Result, Scope, Table, Type};
use std::path::Path;

/// # Running code
///
/// A method named `run` ignores what the script returns. `eval` and `call` convert it.
impl<'s> Scope<'s> {
    /// Runs source text, given as a string, as bytes, or as a [`Chunk`] with a name or an
    /// environment.
    pub fn run<'c>(&mut self, chunk: impl Into<Chunk<'c>>) -> Result<()> {
        self.eval(chunk)
    }

    /// Runs a file. For its results or an environment, use [`Chunk::file`].
    pub fn run_file(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.run(Chunk::file(path.as_ref()))
    }

    /// Does what [`call`](Self::call) does, and ignores the results.
    #[inline(always)]
    pub fn run_function(
        &mut self,
        function: impl Handle,
        arguments: impl ToLuaMulti,
    ) -> Result<()> {
        self.call(function, arguments)
    }

    /// Does what [`call_global`](Self::call_global) does, and ignores the results.
    ///
    /// ```
    /// # let mut lua = lua_safe::Lua::new()?;
    /// # let mut s = lua.scope();
    /// s.run("function update(dt) elapsed = dt end")?;
    /// s.run_global("update", 0.5)?;
    /// assert_eq!(s.global::<f64>("elapsed")?, 0.5);
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    #[inline(always)]
    pub fn run_global(&mut self, path: &str, arguments: impl ToLuaMulti) -> Result<()> {
        self.call_global(path, arguments)
    }

    /// Does what [`call_method`](Self::call_method) does, and ignores the results.
    pub fn run_method(
        &mut self,
        object: impl Handle,
        name: &str,
        arguments: impl ToLuaMulti,
    ) -> Result<()> {
        self.call_method(object, name, arguments)
    }

    /// Runs source text, and converts what it returns.
    ///
    /// ```
    /// # let mut lua = lua_safe::Lua::new()?;
    /// # let mut s = lua.scope();
    /// let (sum, word): (i32, &str) = s.eval("return 1 + 2, 'three'")?;
    /// assert_eq!((sum, word), (3, "three"));
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn eval<'c, R: FromLuaMulti<'s>>(&mut self, chunk: impl Into<Chunk<'c>>) -> Result<R> {
        let chunk = chunk.into();
        self.as_one_call(|s| {
            s.restoring_top(|s, start| {
                chunk.push(&mut s.frame)?;
                s.finish_call(start, ())
            })
        })
    }

    /// Compiles source text into a function, and runs nothing.
    pub fn compile<'c>(&mut self, chunk: impl Into<Chunk<'c>>) -> Result<Local<'s, Function>> {
        self.restoring_top(|s, _| {
            chunk.into().push(&mut s.frame)?;
            Ok(s.pin_top())
        })
    }

    /// Calls a function, or a value with a `__call` metamethod.
    ///
    /// The arguments are one value, a tuple, or `()`; so are the results. Either may end in a
    /// [`Variadic`](crate::Variadic). Missing results are `nil`, and surplus ones are dropped.
    ///
    /// ```
    /// # use lua_safe::{Function, Local, Variadic};
    /// # let mut lua = lua_safe::Lua::new()?;
    /// # let mut s = lua.scope();
    /// let select: Local<Function> = s.global("select")?;
    /// let (first, rest): (i32, Variadic<i32>) = s.call(select, (2, Variadic(vec![5, 6, 7, 8])))?;
    /// assert_eq!((first, rest.0), (6, vec![7, 8]));
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    #[inline(always)]
    pub fn call<R: FromLuaMulti<'s>>(
        &mut self,
        function: impl Handle,
        arguments: impl ToLuaMulti,
    ) -> Result<R> {
        self.call_at(self.frame.place(function)?, arguments)
    }

    #[inline(always)]
    fn call_at<R: FromLuaMulti<'s>, A: ToLuaMulti>(
        &mut self,
        function: Place,
        arguments: A,
    ) -> Result<R> {
        if let (Some(count), Some(results)) = (A::COUNT, R::EXACT)
            && let Some(called) = self.frame.call_with_scalars(
                function,
                (count, results as u16),
                |slots| A::write_scalars(&arguments, slots),
                R::read_scalars,
            )
        {
            if let Some(results) = called? {
                return Ok(results);
            }
            return self.frame.on_copy_keeping_pins(|frame| {
                let start = frame.top() - results;
                frame.view().take_results(start)
            });
        }
        self.frame.on_copy_keeping_pins(|frame| frame.view().call_slowly(function, arguments))
    }

    #[inline(never)]
    fn call_slowly<R: FromLuaMulti<'s>>(
        &mut self,
        function: Place,
        arguments: impl ToLuaMulti,
    ) -> Result<R> {
        self.restoring_top(|s, start| {
            s.frame.push_copy(function)?;
            s.finish_call(start, arguments)
        })
    }

    /// Calls a function by its global name or dotted path, such as `"update"` or `"ai.think"`.
    #[inline(always)]
    pub fn call_global<R: FromLuaMulti<'s>>(
        &mut self,
        path: &str,
        arguments: impl ToLuaMulti,
    ) -> Result<R> {
        let start = self.frame.top();
        let is_hit = self.frame.push_hit(Place::Globals, Peek::Bytes(path.as_bytes()), false)?;
        if !is_hit || self.frame.type_of(Place::Slot(start)) != Type::Function {
            self.frame.truncate(start);
            self.push_callable(path).inspect_err(|_| self.frame.truncate(start))?;
        }
        let results = self.finish_call(start, arguments);
        self.frame.truncate(start);
        results
    }

    fn push_callable(&mut self, path: &str) -> Result<()> {
        self.push_path(Place::Globals, path)?;
        self.check_callable("global", path)
    }

    fn check_callable(&self, role: &str, name: &str) -> Result<()> {
        let top = Place::Slot(self.frame.top() - 1);
        match self.frame.type_of(top) {
            Type::Function => Ok(()),
            _ if self.frame.has_metatable(top) => Ok(()),
            other => Err(Error::new(
                ErrorKind::Runtime,
                format!("attempt to call {role} '{name}' (a {other} value)"),
            )),
        }
    }

    /// Calls `object:name(arguments)`.
    pub fn call_method<R: FromLuaMulti<'s>>(
        &mut self,
        object: impl Handle,
        name: &str,
        arguments: impl ToLuaMulti,
    ) -> Result<R> {
        let object = self.frame.place(object)?;
        self.restoring_top(|s, start| {
            s.push_field(object, Peek::Bytes(name.as_bytes()), false)?;
            s.check_callable("method", name)?;
            s.frame.push_copy(object)?;
            s.finish_call(start, arguments)
        })
    }

    /// Calls the value in slot `start`, with all above it and then `arguments`.
    #[inline(always)]
    fn finish_call<R: FromLuaMulti<'s>>(
        &mut self,
        start: u32,
        arguments: impl ToLuaMulti,
    ) -> Result<R> {
        self.frame.push_all(arguments)?;
        let count = self.frame.top() - start - 1;
        self.frame.call(count, <R as ReadAll>::EXACT)?;
        self.read_results(start)
    }

    /// Makes a function that works as `pcall` does, and first shows `on_error` each error with its
    /// traceback. With it, a loop written in Lua can call many handlers and report those that fail.
    ///
    /// As with a message handler, `on_error` is not called when memory has run out.
    ///
    /// ```
    /// # use lua_safe::{Chunk, Lua};
    /// # let mut lua = Lua::new()?;
    /// # let mut s = lua.scope();
    /// let (sender, errors) = std::sync::mpsc::channel();
    /// let attempt = s.create_pcall(move |error| drop(sender.send(error)))?;
    /// s.set_global("attempt", attempt)?;
    /// s.run(Chunk::new("assert(not attempt(error, 'no key'))").name("door.lua"))?;
    /// assert_eq!(errors.try_recv().unwrap().file(), Some("door.lua"));
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    #[doc(hidden)]
    pub fn create_pcall(
        &mut self,
        on_error: impl Fn(Error) + Send + 'static,
    ) -> Result<Local<'s, Function>> {
        self.create_reporting_pcall(false, on_error)
    }

    /// As [`create_pcall`](Self::create_pcall), but scripts call it as `attempt(owner, f, ...)`,
    /// and `f` then acts for the owner of that [index](crate::Owner::index), or without one for
    /// its own. If an owner's budget ends the call, `on_error` is not called: see
    /// [`take_overrun`](Self::take_overrun). Any other error names the newest of the owners whose
    /// calls it ends. Never give it to a mod.
    #[doc(hidden)]
    pub fn create_pcall_as(
        &mut self,
        on_error: impl Fn(Error) + Send + 'static,
    ) -> Result<Local<'s, Function>> {
        self.create_reporting_pcall(true, on_error)
    }

    /// Makes the function through which the engine has the interpreter do some of its work:
    /// see `lsafe/accelerated.h` of the core. Never give it to a script.
    #[doc(hidden)]
    pub fn create_accelerator(&mut self) -> Result<Local<'s, Function>> {
        self.frame.push_accelerator()?;
        Ok(self.pin_top())
    }

    fn create_reporting_pcall(
        &mut self,
        takes_owner: bool,
        on_error: impl Fn(Error) + Send + 'static,
    ) -> Result<Local<'s, Function>> {
        self.escape(|s| {
            let handler = s.create_function(move |s: &mut Scope, value: Local| {
                let mut error = intercept(s, value.index)?;
                if takes_owner && !matches!(error.kind(), ErrorKind::Memory | ErrorKind::TimeLimit)
                {
                    let newest = s.frame.newest_acting().max(error.owner().unwrap_or_default());
                    error = error.with_owner(newest);
                }
                on_error(error);
                s.reply(value)
            })?;
            s.frame.push(handler)?;
            s.frame.wrap_in_pcall(takes_owner)?;
            Ok(s.pin_top())
        })
    }

    /// The table in which a function written in Lua looks its globals up.
    pub fn environment(
        &mut self,
        function: impl Handle<Kind = Function>,
    ) -> Result<Local<'s, Table>> {
        let function = self.frame.place(function)?;
        self.restoring_top(|s, _| {
            s.frame.push_environment(function)?;
            Ok(s.pin_top())
        })
    }

    /// Gives a function written in Lua another table for its globals, as `setfenv` does.
    pub fn set_environment(
        &mut self,
        function: impl Handle<Kind = Function>,
        table: impl Handle<Kind = Table>,
    ) -> Result<()> {
        let (function, table) = (self.frame.place(function)?, self.frame.place(table)?);
        self.restoring_top(|s, _| s.frame.set_environment(function, table))
    }
}
