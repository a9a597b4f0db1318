//! The functions that scripts get. Each reaches the [`Stage`] that the game lends.

use crate::stage::Stage;
use lua_safe::convert::Coerced;
use lua_safe::{Error, FromLua, Local, Owned, Result, Scope, Table, Type, Variadic};

/// The name of an actor, a place or an item: a string, a number, or a table with a `name`.
struct Name(String);

impl FromLua for Name {
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        match s.type_of(value)? {
            Type::String | Type::Number => s.to_string(value).map(Name),
            Type::Table => s.get(value, "name").map(|Coerced(name)| Name(name)),
            other => Err(Error::mismatch("a name", other)),
        }
    }
}

/// One line, or an array of lines.
struct Lines(Vec<String>);

impl FromLua for Lines {
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        let lines: Vec<Name> = match s.type_of(value)? {
            Type::Table => s.read(value)?,
            Type::String | Type::Number => vec![s.read(value)?],
            other => return Err(Error::mismatch("a string or an array of strings", other)),
        };
        Ok(Lines(lines.into_iter().map(|Name(line)| line).collect()))
    }
}

pub fn register(s: &mut Scope<'_>) -> Result<()> {
    register_state(s)?;
    s.register("actorSays", |s: &mut Scope, actor: Name, lines: Lines| {
        s.host_mut::<Stage>().map(|mut stage| stage.say(&actor.0, &lines.0))
    })?;
    s.register("runDialogue", |s: &mut Scope, actor: Name| {
        s.host_mut::<Stage>().map(|mut stage| stage.talk(&actor.0))
    })?;
    s.register("actorGotoTarget", |s: &mut Scope, actor: Name, target: Variadic<Local>| {
        let target = place(s, &target)?;
        s.host_mut::<Stage>().map(|mut stage| stage.walk(&actor.0, &target))
    })?;
    s.register("actorPlayAnimation", |s: &mut Scope, actor: Name, name: Name| {
        s.host_mut::<Stage>().map(|mut stage| stage.animate(&actor.0, &name.0))
    })?;
    s.register("actorRemove", |s: &mut Scope, actor: Name| {
        s.host::<Stage>().map(|stage| stage.remove(&actor.0))
    })?;
    s.register("pickupItem", |s: &mut Scope, item: Name| {
        s.host_mut::<Stage>().map(|mut stage| stage.pick_up(item.0))
    })?;
    s.register("hasItem", |s: &mut Scope, item: Name| {
        s.host::<Stage>().map(|stage| stage.inventory.contains(&item.0))
    })?;
    s.register("actiondone", |s: &mut Scope| {
        s.host_mut::<Stage>().map(|mut stage| stage.is_action_done = true)
    })
}

/// A target is a name, or coordinates, bare or in a table.
fn place(s: &mut Scope<'_>, target: &[Local<'_>]) -> Result<String> {
    let first =
        target.first().ok_or_else(|| Error::mismatch("a target", "nothing").in_argument(2))?;
    if let Ok([x, y]) = s.read::<[f64; 2]>(*first) {
        return Ok(format!("{x}, {y}"));
    }
    if let (Ok(x), Ok(y)) = (s.get::<f64>(*first, "x"), s.get::<f64>(*first, "y")) {
        return Ok(format!("{x}, {y}"));
    }
    let Name(name) = s.read(*first).map_err(|error| error.in_argument(2))?;
    let y = target.get(1).and_then(|y| s.read::<f64>(*y).ok());
    Ok(y.map_or(name.clone(), |y| format!("{name}, {y}")))
}

/// States are any Lua values, so they stay in Lua tables. One that was never set is `nil`.
fn register_state(s: &mut Scope<'_>) -> Result<()> {
    let (game, actors): (Owned<Table>, Owned<Table>) = s.eval("return {}, {}")?;
    // The callbacks hold these, and by these names they get the saved tables back.
    s.name_handle("game states", &game)?;
    s.name_handle("actor states", &actors)?;
    let table = game.clone();
    s.register("getGameState", move |s: &mut Scope, key: Local| s.get::<Owned>(&table, key))?;
    s.register("setGameState", move |s: &mut Scope, key: Local, value: Local| {
        s.set(&game, key, value)
    })?;
    let table = actors.clone();
    s.register("getActorState", move |s: &mut Scope, actor: Name, key: Local| {
        let states: Option<Local<Table>> = s.get(&table, actor.0)?;
        states.map(|states| s.get::<Owned>(states, key)).transpose()
    })?;
    s.register("setActorState", move |s: &mut Scope, actor: Name, key: Local, value: Local| {
        let states = match s.get::<Option<Local<Table>>>(&actors, actor.0.as_str())? {
            Some(states) => states,
            None => s.create_table()?,
        };
        s.set(&actors, actor.0, states)?;
        s.set(states, key, value)
    })
}
