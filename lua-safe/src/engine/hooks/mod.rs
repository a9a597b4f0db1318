//! Hooks, as the host uses them.

use crate::convert::{FromLuaMulti, ToLuaMulti};
use crate::engine::handlers::{Dispatcher, object};
use crate::engine::util::mod_environment;
use crate::{Handle, Local, Reply, Result, Scope, Table, ToLua};

/// The hooks of an [`Engine`](crate::engine::Engine): those that all scripts share, and each
/// object's own. Every method enters Lua once, and a hook's error goes to the sink.
///
/// ```
/// use lua_safe::Lua;
/// use lua_safe::engine::{Engine, ErrorSink};
///
/// let mut lua = Lua::new()?;
/// let mut s = lua.scope();
/// let engine = Engine::new(&mut s, ErrorSink::default())?;
/// s.run("Hooks:Add('Rain', 'garden', function(_, litres) water = litres end)")?;
/// engine.hooks().call(&mut s, "Rain", 12)?;
/// assert_eq!(s.global::<i32>("water")?, 12);
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Hooks(pub(in crate::engine) Dispatcher);

impl Hooks {
    pub(super) fn new(s: &mut Scope<'_>, dispatcher: &Dispatcher) -> Result<Hooks> {
        dispatcher.add_host_function(s, "replace_metatable", replace_metatable)?;
        dispatcher.load(s, "hooks", include_str!("hooks.lua"))?;
        dispatcher.load(s, "hooks_snapshot", include_str!("hooks_snapshot.lua"))?;
        Ok(Hooks(dispatcher.clone()))
    }

    /// Gives `Hooks` to `environment`, which is the globals or a mod's.
    pub fn install(&self, s: &mut Scope<'_>, environment: impl Handle<Kind = Table>) -> Result<()> {
        let s = &mut *s.scope();
        let environment = mod_environment(s, environment)?;
        s.describe(|api| api.add_definitions("Hooks", include_str!("hooks.d.lua")));
        self.0.call(s, ("hooks", "install"), environment)
    }

    /// Does what `Hooks:Call(event, arguments)` does.
    pub fn call(&self, s: &mut Scope<'_>, event: &str, arguments: impl ToLuaMulti) -> Result<()> {
        self.0.call(&mut s.scope(), ("hooks", "call"), (event, arguments))
    }

    /// Does what `object.hooks:Call(event, arguments)` does, if the object has hooks.
    pub fn call_on(
        &self,
        s: &mut Scope<'_>,
        object: impl ToLua,
        event: &str,
        arguments: impl ToLuaMulti,
    ) -> Result<()> {
        self.0.call(&mut s.scope(), ("hooks", "call_on"), (object, event, arguments))
    }

    /// Does what `Hooks:Ask(event, arguments)` does: calls the hooks until one returns something
    /// other than `nil`, and converts its results. If none does, the result is `nil`, so ask for an
    /// `Option`. Fails if the answer does not convert.
    ///
    /// ```
    /// # use lua_safe::engine::{Engine, ErrorSink};
    /// # let mut lua = lua_safe::Lua::new()?;
    /// # let mut s = lua.scope();
    /// # let engine = Engine::new(&mut s, ErrorSink::default())?;
    /// s.run("Hooks:Add('CanOpen', 'guard', function(_, door) if door == 'vault' then return false end end)")?;
    /// assert_eq!(engine.hooks().ask::<Option<bool>>(&mut s, "CanOpen", "vault")?, Some(false));
    /// assert_eq!(engine.hooks().ask::<Option<bool>>(&mut s, "CanOpen", "shed")?, None);
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn ask<R: for<'s> FromLuaMulti<'s>>(
        &self,
        s: &mut Scope<'_>,
        event: &str,
        arguments: impl ToLuaMulti,
    ) -> Result<R> {
        self.0.call(&mut s.scope(), ("hooks", "ask"), (event, arguments))
    }

    /// Does what [`ask`](Self::ask) does, with an object's own hooks.
    pub fn ask_on<R: for<'s> FromLuaMulti<'s>>(
        &self,
        s: &mut Scope<'_>,
        object: impl ToLua,
        event: &str,
        arguments: impl ToLuaMulti,
    ) -> Result<R> {
        self.0.call(&mut s.scope(), ("hooks", "ask_on"), (object, event, arguments))
    }

    /// An object's own set of hooks, made if it has none. A host object hands this to scripts as its
    /// `.hooks`. The engine then holds the object until it is [destroyed](crate::engine::Engine::objects_destroyed).
    pub fn of<'s>(&self, s: &mut Scope<'s>, object: impl ToLua) -> Result<Local<'s, Table>> {
        s.escape(|s| {
            let object = self::object(s, object)?;
            self.0.call(s, ("hooks", "of"), object)
        })
    }

    /// For each `(a, b, data)`, calls `Collision` on the hooks of `a` with `b, data`, and then on
    /// those of `b` with `a, data`. All these hooks share `data`, so what is made for it is read-only.
    pub fn collide<A, B, D>(&self, s: &mut Scope<'_>, collisions: &[(A, B, D)]) -> Result<()>
    where
        A: ToLua + Clone,
        B: ToLua + Clone,
        D: ToLua + Clone,
    {
        let s = &mut *s.scope();
        let batch = s.create_table_with_capacity(collisions.len().saturating_mul(3), 0)?;
        for ((a, b, data), index) in collisions.iter().zip((1_usize..).step_by(3)) {
            s.raw_set(batch, index, a.clone())?;
            s.raw_set(batch, index + 1, b.clone())?;
            let s = &mut *s.scope();
            let data = s.create_read_only(data.clone())?;
            s.raw_set(batch, index + 2, data)?;
        }
        self.0.call(s, ("hooks", "collide"), (batch, collisions.len()))
    }
}

/// Gives a table the metatable `new` if it still has `expected`, and gives the one that it ends up with.
fn replace_metatable(
    s: &mut Scope<'_>,
    table: Local<'_, Table>,
    expected: Local<'_, Table>,
    new: Local<'_, Table>,
) -> Result<Reply> {
    match s.metatable(table)? {
        Some(current) if !s.raw_equal(current, expected)? => s.reply(current),
        _ => s.set_metatable(table, new).and_then(|()| s.reply(new)),
    }
}
