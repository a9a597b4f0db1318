//! Events, as the host uses them.

use crate::engine::handlers::{Dispatcher, object};
use crate::engine::util::mod_environment;
use crate::engine::values::{StringHash, VariantMap};
use crate::{
    Callback, Function, Handle, Local, Owned, Owner, Reply, Result, Scope, Table, ToLua, Type,
    Variadic,
};

/// The events of an [`Engine`](crate::engine::Engine). A name is a string or a `StringHash`, and
/// data is a `VariantMap`, a table or a struct that one is made of, or [`Nil`](crate::Nil).
///
/// ```
/// use lua_safe::engine::{Engine, ErrorSink};
/// use lua_safe::{Local, Lua, Scope};
///
/// let mut lua = Lua::new()?;
/// let mut s = lua.scope();
/// let engine = Engine::new(&mut s, ErrorSink::default())?;
/// engine.events().subscribe(&mut s, "AskTime", |s: &mut Scope, _: Local, data: Local| {
///     s.set(data, "Hour", 9)
/// })?;
/// s.run("local data = VariantMap(); SendEvent('AskTime', data); hour = data.Hour:GetInt()")?;
/// assert_eq!(s.global::<i32>("hour")?, 9);
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Events(Dispatcher);

/// A subscription that the host has made. Each is a separate receiver. It lasts until it is
/// [ended](Events::unsubscribe) or its sender is destroyed; dropping this does not end it.
///
/// A snapshot as bytes has only its place in the order. The loading host subscribes again, before or
/// after it reads the snapshot.
#[derive(Clone, Debug)]
pub struct Subscription(Owned<Table>);

impl Subscription {
    fn new(receiver: Owned<Table>) -> Subscription {
        receiver.set_outside_game();
        Subscription(receiver)
    }
}

fn event_data<'s>(s: &mut Scope<'s>, data: impl ToLua) -> Result<Local<'s>> {
    let data = s.create(data)?;
    match s.type_of(data)? {
        Type::Table => {
            let map = s.read(data).and_then(|table| VariantMap::from_table(s, table))?;
            VariantMap::freeze(s, map).map(|()| map)
        }
        _ => Ok(data),
    }
}

impl Events {
    pub(super) fn new(s: &mut Scope<'_>, dispatcher: &Dispatcher) -> Result<Events> {
        add_host_functions(s, dispatcher)?;
        dispatcher.load(s, "handler_names", include_str!("handler_names.lua"))?;
        dispatcher.load(s, "events", include_str!("events.lua"))?;
        dispatcher.load(s, "events_snapshot", include_str!("events_snapshot.lua"))?;
        Ok(Events(dispatcher.clone()))
    }

    /// Gives `SubscribeToEvent`, `SendEvent` and the related functions to `environment`, which is
    /// the globals or a mod's.
    pub fn install(&self, s: &mut Scope<'_>, environment: impl Handle<Kind = Table>) -> Result<()> {
        let s = &mut *s.scope();
        let environment = mod_environment(s, environment)?;
        s.describe(|api| api.add_definitions("Events", include_str!("events.d.lua")));
        self.0.call(s, ("events", "install"), environment)
    }

    /// Sends an event with no sender. If `data` is a [`VariantMap`], it has what the handlers wrote
    /// into it afterwards. If it is a table, the handlers get a copy, which is
    /// read-only.
    pub fn send(&self, s: &mut Scope<'_>, name: impl ToLua, data: impl ToLua) -> Result<()> {
        let s = &mut *s.scope();
        let data = event_data(s, data)?;
        self.0.call(s, ("events", "send"), (name, data))
    }

    /// Sends an event from a host object or a script object.
    pub fn send_from(
        &self,
        s: &mut Scope<'_>,
        sender: impl ToLua,
        name: impl ToLua,
        data: impl ToLua,
    ) -> Result<()> {
        let s = &mut *s.scope();
        let (sender, data) = (object(s, sender)?, event_data(s, data)?);
        self.0.call(s, ("events", "send"), (sender, name, data))
    }

    /// Subscribes a [callback](crate::callback), which gets the event's type and its data.
    pub fn subscribe<Sig>(
        &self,
        s: &mut Scope<'_>,
        name: impl ToLua,
        handler: impl Callback<Sig>,
    ) -> Result<Subscription> {
        let s = &mut *s.scope();
        let handler = s.create_function(handler)?;
        self.0.call(s, ("events", "subscribe"), (name, handler)).map(Subscription::new)
    }

    /// Subscribes a callback to the events of one sender.
    pub fn subscribe_to<Sig>(
        &self,
        s: &mut Scope<'_>,
        sender: impl ToLua,
        name: impl ToLua,
        handler: impl Callback<Sig>,
    ) -> Result<Subscription> {
        let s = &mut *s.scope();
        let (sender, handler) = (object(s, sender)?, s.create_function(handler)?);
        self.0.call(s, ("events", "subscribe"), (sender, name, handler)).map(Subscription::new)
    }

    /// Ends a subscription. Does nothing if it has ended already.
    pub fn unsubscribe(&self, s: &mut Scope<'_>, subscription: &Subscription) -> Result<()> {
        self.0.call(&mut s.scope(), ("events", "unsubscribe"), &subscription.0)
    }
}

/// Adds the Rust functions that `events.lua` calls.
fn add_host_functions(s: &mut Scope<'_>, dispatcher: &Dispatcher) -> Result<()> {
    let hash_of = |s: &mut Scope, name: Local| {
        let is_name = s.type_of(name)? == Type::String || s.is_a::<StringHash>(name)?;
        is_name.then(|| s.read(name).map(StringHash::value)).transpose()
    };
    let new_map = |s: &mut Scope| VariantMap::create(s).and_then(|map| s.reply(map));
    let new_time_step = |s: &mut Scope, seconds: f64| {
        let map = VariantMap::create(s)?;
        s.set(map, "TimeStep", seconds)?;
        VariantMap::freeze(s, map)?;
        s.reply(map)
    };
    let new_hash = |s: &mut Scope, hash: u32| {
        let hash = s.create(StringHash::from(hash))?;
        s.make_read_only(hash)?;
        s.reply(hash)
    };
    let takes_self = |s: &mut Scope, handler: Local<Function>| {
        let names = s.parameter_names(handler)?;
        s.charge(names.iter().map(|name| 4 + name.len() / 8).sum())?;
        Ok(names.first().is_some_and(|name| name == "self"))
    };
    dispatcher.add_host_function(s, "takes_self", takes_self)?;
    dispatcher.add_host_function(s, "hash_of", hash_of)?;
    dispatcher.add_host_function(s, "hash_of_text", |name: &[u8]| StringHash::new(name).value())?;
    dispatcher.add_host_function(s, "new_hash", new_hash)?;
    dispatcher.add_host_function(s, "new_time_step", new_time_step)?;
    dispatcher.add_host_function(s, "with_callers_globals", with_callers_globals)?;
    dispatcher.add_host_function(s, "new_map", new_map)?;
    dispatcher
        .add_host_function(s, "is_map", |s: &mut Scope, value: Local| VariantMap::is(s, value))
}

/// Wraps a function in a native one, which passes the globals of its caller before the arguments if
/// one of those may be a handler's name. A tail call to a native function keeps the caller's frame.
fn with_callers_globals(s: &mut Scope<'_>, function: Local<'_, Function>) -> Result<Reply> {
    let wrapper =
        s.create_function_with(function, |s: &mut Scope, arguments: Variadic<Local>| {
            let function: Local = s.captured(0)?;
            let mut names = 0;
            for argument in arguments.iter() {
                names += usize::from(s.type_of(*argument)? == Type::String);
            }
            let may_name_handler = names > 1 || (names == 1 && has_hash(s, &arguments));
            let globals =
                if may_name_handler { callers_globals(s, &arguments)? } else { (None, None) };
            s.call::<()>(function, (globals, arguments))
        })?;
    s.reply(wrapper)
}

fn has_hash(s: &Scope<'_>, values: &[Local<'_>]) -> bool {
    values.iter().any(|value| matches!(s.is_a::<StringHash>(*value), Ok(true)))
}

/// The globals of the owner of the function that has called this callback, and that function's own,
/// as after `module`. A native one, such as `pcall`, only passes a name on for the acting owner. So do
/// the engine's, which have no lines either, and the game's, unless their code has the name in it.
fn callers_globals<'s>(s: &mut Scope<'s>, arguments: &[Local<'_>]) -> Result<Globals<'s>> {
    let frame = s.frame_at(0).filter(|frame| frame.line().is_some());
    let caller = frame.map(|frame| s.function_of(&frame)).transpose()?.flatten();
    let owner = caller.map_or(Ok(s.acting_owner()), |caller| s.owner_of(caller))?;
    if owner == Owner::GAME && s.acting_owner() != owner && !is_named_by_game(s, arguments)? {
        return Ok((s.environment_of(s.acting_owner())?, None));
    }
    let own = caller.map(|caller| s.environment(caller)).transpose()?;
    match s.plain_environment()? {
        Some(plain) if owner == Owner::GAME => Ok((Some(plain), None)),
        _ => Ok((s.environment_of(owner)?, own)),
    }
}

/// The handler follows the event's name, which is the first string or hash.
fn is_named_by_game(s: &mut Scope<'_>, arguments: &[Local<'_>]) -> Result<bool> {
    let is_name = |it: &Local| matches!(s.type_of(*it), Ok(Type::String)) || has_hash(s, &[*it]);
    let handler = arguments.iter().position(is_name).and_then(|at| arguments.get(at + 1));
    handler.map_or(Ok(false), |handler| s.is_games_literal(*handler))
}

type Globals<'s> = (Option<Local<'s, Table>>, Option<Local<'s, Table>>);
