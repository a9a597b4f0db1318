//! Bevy's messages, to scripts and from them.
//!
//! A listener is a hook in a set that no script has. The game and each mod have their own event
//! there for each type, and get their own copy of a message, so that none hears what it may not read,
//! or changes what another gets.

use crate::access::Use;
use crate::bridge::{Bridge, TopLevel, check_room, count};
use crate::ecs::edit::Edit;
use crate::ecs::growth::Holding;
use crate::ecs::kinds::registration;
use crate::ecs::shapes::short_name;
use crate::journal::{Change, Subject};
use crate::values::build::{Builder, cannot_make};
use crate::values::read;
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::reflect::ReflectMessage;
use bevy_reflect::{FromReflect, GetTypeRegistration, PartialReflect, TypeInfo, TypePath, Typed};
use lua_safe::engine::{Engine, Failure};
use lua_safe::{Error, Function, Local, Owned, Owner, Result, Scope, Table, Type};
use std::any::TypeId;
use std::ops::Range;

/// Gives [`App`] a way to share a message with scripts.
pub trait AddScriptMessage {
    /// Does what `add_message` does, and lets scripts send the message and listen to it.
    fn add_script_message<M>(&mut self) -> &mut Self
    where
        M: Message + FromReflect + GetTypeRegistration + TypePath + Typed;
}

impl AddScriptMessage for App {
    fn add_script_message<M>(&mut self) -> &mut App
    where
        M: Message + FromReflect + GetTypeRegistration + TypePath + Typed,
    {
        self.add_message::<M>().register_type::<M>().register_type_data::<M, ReflectMessage>();
        let mut channels = self.world_mut().get_resource_or_init::<Channels>();
        if !channels.0.iter().any(|channel| channel.info.is::<M>()) {
            channels.0.push(Channel {
                info: M::type_info(),
                stored: |world| {
                    let all = world.get_resource::<Messages<M>>();
                    let (first, len) =
                        all.map_or((0, 0), |it| (it.oldest_message_count(), it.len()));
                    first..first + len
                },
                get: |world, id| Some(world.get_resource::<Messages<M>>()?.get_message(id)?.0),
                next: 0,
            });
        }
        self
    }
}

#[derive(Default, Resource)]
struct Channels(Vec<Channel>);

#[derive(Clone, Copy)]
struct Channel {
    info: &'static TypeInfo,
    /// The ids of the messages that Bevy still has.
    stored: fn(&World) -> Range<usize>,
    get: fn(&World, usize) -> Option<&dyn PartialReflect>,
    next: usize,
}

/// Lent beside the world: the table that has the set of hooks, and `true` under each event that has
/// been listened to.
pub(crate) struct Listeners(Owned<Table>);

impl Listeners {
    pub(crate) fn new(s: &mut Scope<'_>) -> Result<Listeners> {
        let table = s.create_table().and_then(|table| s.keep(table))?;
        s.name_handle("bevy.listeners", &table).map(|()| Listeners(table))
    }
}

fn listeners<'s>(s: &mut Scope<'s>) -> Result<Local<'s, Table>> {
    s.read(&s.host::<Listeners>()?.0)
}

/// A mod is known by its name, which a snapshot keeps.
fn event(s: &Scope<'_>, owner: Owner, info: &TypeInfo) -> Result<String> {
    let path = info.type_path();
    let bridge = s.host::<Bridge>()?;
    Ok(bridge.grants.of(owner).map_or(path.to_owned(), |it| format!("{path} for {}", it.name)))
}

fn not_shared(info: &TypeInfo) -> Error {
    let name = short_name(info);
    Error::host(format!(
        "{name} is no message for scripts; the game has to call add_script_message"
    ))
}

fn event_named(s: &mut Scope<'_>, name: &str) -> Result<String> {
    s.charge(100)?;
    let (world, bridge) = (s.host::<World>()?, s.host::<Bridge>()?);
    let info = registration(&bridge.registry.read(), name)?.type_info();
    let channels = world.get_resource::<Channels>().map_or(&[][..], |it| &it.0);
    if !channels.iter().any(|channel| channel.info.type_id() == info.type_id()) {
        return Err(not_shared(info));
    }
    bridge.grants.check(s.acting_owner(), Use::Read, info)?;
    event(s, s.acting_owner(), info)
}

pub(super) fn listen(
    s: &mut Scope<'_>,
    name: &str,
    context: Local<'_>,
    handler: Local<'_, Function>,
) -> Result<()> {
    let (event, listeners) = (event_named(s, name)?, listeners(s)?);
    s.raw_set(listeners, &event, true)?;
    let hooks = Engine::of(s)?.hooks().of(s, listeners)?;
    s.run_method(hooks, "Add", (event, context, handler))
}

pub(super) fn unlisten(s: &mut Scope<'_>, name: &str, context: Local<'_>) -> Result<()> {
    let (event, listeners) = (event_named(s, name)?, listeners(s)?);
    let hooks = Engine::of(s)?.hooks().of(s, listeners)?;
    s.run_method(hooks, "Remove", (event, context))
}

pub(super) fn send<'s>(s: &mut Scope<'s>, name: &str, mut message: Local<'s>) -> Result<()> {
    let shared = s.host::<Bridge>()?.registry.clone();
    let registry = shared.read();
    let registration = registration(&registry, name)?;
    let info = registration.type_info();
    let writer = registration.data::<ReflectMessage>().ok_or_else(|| not_shared(info))?;
    s.host::<Bridge>()?.grants.check(s.acting_owner(), Use::Write, info)?;
    if s.type_of(message)? == Type::Nil && matches!(info, TypeInfo::Struct(_)) {
        message = s.create_table()?.any();
    }
    let mut builder = Builder::new(&registry);
    let message = builder.build(s, message, Some(info))?;
    if message.is_dynamic() {
        return Err(cannot_make(info));
    }
    check_room(s, builder.size)?;
    let (top, sent) = (TopLevel::of(s)?, Edit::Replace(message));
    if let Some(top) = &top {
        top.add(s, Subject::Messages(info.type_id()), Change::of(&[], &sent, &registry))?;
    }
    for message in sent.values().filter(|_| top.as_ref().is_none_or(|top| !top.is_in_reload)) {
        writer.write_message(&mut *s.host_mut::<World>()?, message, &registry);
    }
    count(s, Holding::Messages, builder.size)
}

/// Sends a message that a reload has held back.
pub(super) fn write(s: &Scope<'_>, type_id: TypeId, message: &dyn PartialReflect) -> Result<()> {
    let bridge = s.host::<Bridge>()?;
    let registry = bridge.registry.read();
    if let Some(writer) = registry.get_type_data::<ReflectMessage>(type_id) {
        writer.write_message(&mut *s.host_mut::<World>()?, message, &registry);
    }
    Ok(())
}

/// Calls the listeners of the messages that have been written since the last call. What they send
/// waits for the next one, and so does what a time limit leaves.
pub(crate) fn deliver(s: &mut Scope<'_>) -> Result<()> {
    let due: Vec<(Channel, Range<usize>)> = {
        let world = s.host::<World>()?;
        let channels = world.get_resource::<Channels>().map_or(&[][..], |it| &it.0);
        let new = |it: &Channel| {
            let stored = (it.stored)(&world);
            (*it, stored.start.max(it.next)..stored.end)
        };
        channels.iter().map(new).collect()
    };
    if due.iter().all(|(_, ids)| ids.is_empty()) {
        return Ok(());
    }
    let (s, mut owners) = (&mut *s.scope(), vec![Owner::GAME]);
    owners.extend(Engine::of(s)?.mods().list().iter().filter_map(|it| it.owner()));
    owners.sort();
    s.as_one_call(|s| {
        let listeners = listeners(s)?;
        for (index, (channel, ids)) in due.into_iter().enumerate() {
            let mut audience = Vec::new();
            for owner in &owners {
                let event = event(s, *owner, channel.info)?;
                let may_read = s.host::<Bridge>()?.grants.allows(*owner, Use::Read, channel.info);
                if may_read && s.raw_get::<Option<bool>>(listeners, &event)?.is_some() {
                    audience.push((*owner, event));
                }
            }
            for id in ids {
                s.host_mut::<World>()?.resource_mut::<Channels>().0[index].next = id + 1;
                for (owner, event) in &audience {
                    tell(&mut s.scope(), listeners, (*owner, event), (channel, id))?;
                }
            }
        }
        Ok(())
    })
}

fn tell(
    s: &mut Scope<'_>,
    listeners: Local<'_, Table>,
    (owner, event): (Owner, &str),
    (channel, id): (Channel, usize),
) -> Result<()> {
    if s.is_over_budget(owner) || s.is_owner_closed(owner) {
        return Ok(());
    }
    let engine = Engine::of(s)?;
    let message = s.acting_for(owner, |s| {
        let (world, bridge) = (s.host::<World>()?, s.host::<Bridge>()?);
        (channel.get)(&world, id).map(|it| read::copy(s, &bridge.registry, it)).transpose()
    });
    match message {
        Ok(Some(message)) => engine.hooks().call_on(s, listeners, event, message),
        Ok(None) => Ok(()),
        Err(error) if owner == Owner::GAME => Err(error),
        Err(error) => {
            engine.sink().report(Failure::new(format!("the message {event}"), error));
            Ok(())
        }
    }
}
