//! Functions that the host finds by name.

use crate::convert::{FromLuaMulti, ToLuaMulti};
use crate::{Error, ErrorKind, Handle, Local, Owned, Result, Scope, Table, ToLua, Type, Variadic};
use std::sync::Arc;

/// A script's function, by its name: `"update"`, `"ai.think"` or `"Class:Fn"`.
///
/// The name is looked up at each call, so the handle follows a reload. With a colon, the table
/// before it is passed as `self`.
///
/// ```
/// use lua_safe::{Lua, engine::ScriptFunction};
///
/// let mut lua = Lua::new()?;
/// let mut s = lua.scope();
/// s.run("Shop = { tax = 2 }  function Shop:price(n, each) return n * each + self.tax end")?;
///
/// let price = ScriptFunction::get(&mut s, "Shop:price")?;
/// assert_eq!(price.call::<i32>(&mut s, (3, 10))?, 32);
///
/// let mut pending = price.begin(&mut s)?;
/// for argument in [4, 5] {
///     pending.push(argument)?;
/// }
/// assert_eq!(pending.call::<i32>()?, 22);
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ScriptFunction {
    environment: Owned<Table>,
    name: Arc<str>,
}

/// A call whose arguments are being pushed. Dropping it calls nothing. Like any handle, what it has
/// pushed stays on the stack until the scope ends.
#[derive(Debug)]
#[must_use = "nothing is called until `call` or `run`"]
pub struct PendingCall<'a, 's> {
    s: &'a mut Scope<'s>,
    function: Local<'s>,
    arguments: Vec<Local<'s>>,
}

/// A function, and what it gets as `self`.
type Target<'s> = (Local<'s>, Option<Local<'s>>);

impl ScriptFunction {
    /// The function of this name among the globals. Fails if there is none.
    pub fn get(s: &mut Scope<'_>, name: &str) -> Result<ScriptFunction> {
        let mut s = s.scope();
        let globals = s.globals()?;
        ScriptFunction::get_in(&mut s, globals, name)
    }

    /// Does what [`get`](Self::get) does, among the globals of a mod.
    pub fn get_in(
        s: &mut Scope<'_>,
        environment: impl Handle<Kind = Table>,
        name: &str,
    ) -> Result<ScriptFunction> {
        ScriptFunction::find_in(s, environment, name)?.ok_or_else(|| missing(name))
    }

    /// The function of this name among the globals, or `None`. Fails if the name holds something
    /// that cannot be called.
    pub fn find(s: &mut Scope<'_>, name: &str) -> Result<Option<ScriptFunction>> {
        let mut s = s.scope();
        let globals = s.globals()?;
        ScriptFunction::find_in(&mut s, globals, name)
    }

    /// Does what [`find`](Self::find) does, among the globals of a mod.
    pub fn find_in(
        s: &mut Scope<'_>,
        environment: impl Handle<Kind = Table>,
        name: &str,
    ) -> Result<Option<ScriptFunction>> {
        let function = ScriptFunction { environment: s.keep(environment)?, name: name.into() };
        let exists = function.look_up(&mut s.scope())?.is_some();
        Ok(exists.then_some(function))
    }

    /// The name that it was found by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Calls it with one value, a tuple or `()`.
    pub fn call<'s, R: FromLuaMulti<'s>>(
        &self,
        s: &mut Scope<'s>,
        arguments: impl ToLuaMulti,
    ) -> Result<R> {
        // Kept, so that a loop of calls leaves nothing in the caller's scope.
        let (owner, method) = self.split();
        let found: Owned = s.get_path(&self.environment, owner)?;
        match method {
            _ if s.type_of(&found)? == Type::Nil => Err(missing(&self.name)),
            Some(method) => s.call_method(&found, method, arguments),
            None => s.call(&found, arguments),
        }
    }

    /// Does what [`call`](Self::call) does, and ignores the results.
    pub fn run(&self, s: &mut Scope<'_>, arguments: impl ToLuaMulti) -> Result<()> {
        self.call(s, arguments)
    }

    /// Starts a call whose arguments are pushed one by one.
    pub fn begin<'a, 's>(&self, s: &'a mut Scope<'s>) -> Result<PendingCall<'a, 's>> {
        let (function, receiver) = self.look_up(s)?.ok_or_else(|| missing(&self.name))?;
        Ok(PendingCall { s, function, arguments: receiver.into_iter().collect() })
    }

    fn split(&self) -> (&str, Option<&str>) {
        self.name
            .split_once(':')
            .map_or((&self.name, None), |(owner, method)| (owner, Some(method)))
    }

    fn look_up<'s>(&self, s: &mut Scope<'s>) -> Result<Option<Target<'s>>> {
        let (owner, method) = self.split();
        let Some(found) = s.get_path::<Option<Local>>(&self.environment, owner)? else {
            return Ok(None);
        };
        let (function, receiver) = match method {
            Some(method) => (s.get(found, method)?, Some(found)),
            None => (found, None),
        };
        let is_callable = match s.type_of(function)? {
            Type::Nil => return Ok(None),
            Type::Table => match s.metatable(function)? {
                Some(metatable) => s.raw_get::<Option<Local>>(metatable, "__call")?.is_some(),
                None => false,
            },
            other => matches!(other, Type::Function | Type::UserData),
        };
        if !is_callable {
            let message = format!("'{}' is a {}, not a function", self.name, s.type_of(function)?);
            return Err(Error::new(ErrorKind::Conversion, message));
        }
        Ok(Some((function, receiver)))
    }
}

fn missing(name: &str) -> Error {
    Error::new(ErrorKind::Runtime, format!("the scripts define no function '{name}'"))
}

impl<'s> PendingCall<'_, 's> {
    /// Adds the next argument.
    pub fn push(&mut self, argument: impl ToLua) -> Result<&mut Self> {
        self.arguments.push(self.s.create(argument)?);
        Ok(self)
    }

    /// Makes the call, and ignores its results.
    pub fn run(self) -> Result<()> {
        self.call()
    }

    /// Makes the call, and converts its results.
    pub fn call<R: FromLuaMulti<'s>>(self) -> Result<R> {
        self.s.call(self.function, Variadic(self.arguments))
    }
}
