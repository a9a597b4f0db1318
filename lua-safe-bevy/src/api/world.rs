//! The global `world`. Any name that is no method is that of a resource.

use super::components::{self, New};
use super::messages;
use super::query::Query;
use crate::bridge::{acting_mod, look};
use crate::values::entity::LuaEntity;
use crate::values::read;
use crate::values::reference::Reference;
use crate::values::related::Related;
use crate::values::vectors::{Field, Vector};
use lua_safe::engine::{Quaternion, Vector2, Vector3};
use lua_safe::object::Operator;
use lua_safe::{
    Class, Function, Handle, Local, Object, Reply, Result, Scope, Table, UserData, Variadic,
};

#[derive(Clone, Copy)]
pub(crate) struct WorldClass;

impl UserData for WorldClass {
    const NAME: &str = "World";

    fn declare(class: &mut Class<Self>) {
        class.in_snapshots().without_standard_methods();
        class.operator(Operator::Index, index).operator(Operator::NewIndex, new_index);
        class.method("spawn", spawn).method("copy", copy);
        class.method("query", query).method("send", send);
        class.method("listen", listen).method("unlisten", unlisten);
    }
}

pub(crate) fn install(s: &mut Scope<'_>, environment: impl Handle<Kind = Table>) -> Result<()> {
    let s = &mut *s.scope();
    let world = s.create_object(WorldClass)?;
    s.raw_set(environment, "world", world)
}

fn index(s: &mut Scope<'_>, _: &WorldClass, name: &str) -> Result<Reply> {
    let value = components::get(s, None, name)?;
    s.reply(value)
}

fn new_index<'s>(s: &mut Scope<'s>, _: &WorldClass, name: &str, value: Local<'s>) -> Result<()> {
    components::set(s, None, name, value)
}

fn query<'s>(s: &mut Scope<'s>, _: &WorldClass, terms: Variadic<Local<'s>>) -> Result<Reply> {
    let query = Query::new(s, &terms).and_then(|query| s.create_object(query))?;
    s.reply(query)
}

fn send<'s>(s: &mut Scope<'s>, _: &WorldClass, name: &str, message: Local<'s>) -> Result<()> {
    messages::send(s, name, message)
}

fn listen(
    s: &mut Scope<'_>,
    _: &WorldClass,
    name: &str,
    context: Local<'_>,
    handler: Local<'_, Function>,
) -> Result<()> {
    messages::listen(s, name, context, handler)
}

fn unlisten(s: &mut Scope<'_>, _: &WorldClass, name: &str, context: Local<'_>) -> Result<()> {
    messages::unlisten(s, name, context)
}

fn spawn<'s>(s: &mut Scope<'s>, _: &WorldClass, table: Option<Local<'s, Table>>) -> Result<Reply> {
    if let Some(grant) = acting_mod(s)?.filter(|grant| !grant.may_spawn()) {
        return Err(grant.refuse("spawn"));
    }
    let all = table.map_or(Ok(Vec::new()), |table| New::all(s, None, table))?;
    let entity = LuaEntity(components::spawn(s, all)?);
    s.reply(entity)
}

/// What is tied to nothing already is given back as it is.
fn copy<'s>(s: &mut Scope<'s>, _: &WorldClass, value: Local<'s>) -> Result<Reply> {
    fn vector<'s, V: Vector>(s: &mut Scope<'s>, value: Local<'s>) -> Result<Local<'s>> {
        if !s.is_a::<Field<V>>(value)? {
            return Ok(value);
        }
        let Object::<V>(copy) = s.read(value)?;
        s.create_object(copy)
    }
    let copy = if s.is_a::<Reference>(value)? {
        let Object(Reference(place, _)) = s.read(value)?;
        look(s, &place, |s, bridge, value| read::copy(s, &bridge.registry, value))?
    } else if s.is_a::<Related>(value)? {
        s.read::<Object<Related>>(value)?.0.into_table(s)?
    } else {
        let value = vector::<Vector2>(s, value)?;
        let value = vector::<Vector3>(s, value)?;
        vector::<Quaternion>(s, value)?
    };
    s.reply(copy)
}
