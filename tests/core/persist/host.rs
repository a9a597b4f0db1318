//! A host with something of every kind, and the games that run on it. `fuzz/snapshot.rs` uses it too.

use lua_safe::{
    Budget, Builder, Chunk, Keyed, Local, Lua, Object, Owned, Resident, Result, Resumed, Scope,
    Suspend, Table, Thread, UserData, Yield,
};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

/// Each gives the functions that make one step of its game, and say what they have seen.
pub const GAMES: [(&str, &str); 4] = [
    ("data.lua", include_str!("data.lua")),
    ("waits.lua", include_str!("waits.lua")),
    ("objects.lua", include_str!("objects.lua")),
    ("mod.lua", include_str!("mod.lua")),
];

#[derive(Clone, Serialize, Deserialize, UserData)]
#[lua(extensible)]
pub struct Point {
    pub x: i32,
}

#[lua_safe::methods]
impl Point {
    fn new(x: i32) -> Point {
        Point { x }
    }

    fn doubled(&self) -> i32 {
        self.x.wrapping_mul(2)
    }
}

#[derive(Clone, Serialize, Deserialize, UserData)]
pub struct Bag {
    at: Point,
    pub points: Vec<Point>,
    counts: BTreeMap<String, i32>,
}

#[derive(UserData)]
#[lua(extensible)]
pub struct Unit {
    pub hp: i32,
}

impl Resident for Unit {
    type World = HashMap<u32, Unit>;
    type Key = u32;

    fn find<'w>(world: &'w Self::World, key: &u32) -> Option<&'w Unit> {
        world.get(key)
    }

    fn find_mut<'w>(world: &'w mut Self::World, key: &u32) -> Option<&'w mut Unit> {
        world.get_mut(key)
    }
}

pub struct Host {
    pub lua: Lua,
    /// The functions of the games.
    pub steps: Owned<Table>,
    /// The coroutines that the host resumes, a turn at a time.
    pub threads: Owned<Table>,
    pub weather: Owned<Table>,
}

fn modules(name: &str) -> Option<&'static str> {
    match name {
        "slow" => Some("local got = wait('loading') return { got = got }"),
        "counter" => Some("local n = 0 return function() n = n + 1 return n end"),
        _ => None,
    }
}

struct Modules;

impl lua_safe::ModuleSource for Modules {
    fn find(&self, name: &str, _: &mut Vec<String>) -> Result<Option<Chunk<'static>>> {
        Ok(modules(name).map(|text| Chunk::new(text).name(name.to_owned())))
    }
}

fn give_api(s: &mut Scope<'_>, globals: Local<'_, Table>) -> Result<()> {
    s.register_in(globals, "wait", |why: String| Suspend(why))?;
    s.register_in(globals, "host.pause", |value: i32| Yield(value))?;
    s.register_class_in::<Point>(globals)
}

impl Host {
    pub fn new(builder: Builder) -> Result<Host> {
        let mut lua = builder.build()?;
        let mut s = lua.scope();
        s.set_print(|_| Ok(()))?;
        s.add_module_source(Modules)?;
        s.preload("native", |s: &mut Scope| {
            let module = s.create_table()?;
            s.register_in(module, "negate", |n: f64| -n)?;
            s.reply(module)
        })?;
        s.register("bag", || Bag {
            at: Point { x: 1 },
            points: (1..4).map(|x| Point { x }).collect(),
            counts: [("a".into(), 1), ("b".into(), 2), ("c".into(), 3)].into(),
        })?;
        s.register("unit", |key: u32| Keyed::<Unit>(key))?;
        s.add_serde_class::<Point>()?;
        s.add_serde_class::<Bag>()?;
        s.add_snapshot_ids(
            "Unit",
            |s, unit| {
                let unit: Local<Object<Unit>> = s.read(unit)?;
                s.read::<Keyed<Unit>>(unit).map(|unit| unit.0.into())
            },
            |s, id| u32::try_from(id).ok().map(|key| s.create(Keyed::<Unit>(key))).transpose(),
        )?;
        let (globals, weather) = (s.globals()?, s.create_environment()?);
        let owner = s.create_owner(weather)?;
        s.set_owner_name(owner, "weather")?;
        give_api(&mut s, globals)?;
        give_api(&mut s, weather)?;
        let (steps, threads): (Owned<Table>, Owned<Table>) = s.eval("return {}, {}")?;
        s.name_handle("steps", &steps)?;
        s.name_handle("threads", &threads)?;
        let weather = s.keep(weather)?;
        drop(s);
        Ok(Host { lua, steps, threads, weather })
    }

    pub fn start(&mut self, (name, text): (&str, &str)) -> Result<()> {
        let mut s = self.lua.scope();
        let chunk = Chunk::new(text).name(name.to_owned());
        let chunk = if name == "mod.lua" { chunk.environment(&self.weather) } else { chunk };
        let function = s.compile(chunk)?;
        s.run_function(function, (&self.steps, &self.threads))
    }

    /// Runs each step once, and each coroutine for a turn. Gives what they say, errors included.
    pub fn step(&mut self, round: u32) -> Vec<String> {
        let (mut s, mut log) = (self.lua.scope(), Vec::new());
        for (list, is_thread) in [(&self.steps, false), (&self.threads, true)] {
            for at in 1..=s.len(list).unwrap_or(0).min(100) {
                let s = &mut *s.scope();
                let said = s.raw_get::<Local>(list, at).and_then(|it| match is_thread {
                    true => resume(s, it, round),
                    false => s.call::<Local>(it, round).and_then(|said| s.to_string(said)),
                });
                log.push(said.unwrap_or_else(|error| format!("error: {error}")));
            }
        }
        log
    }
}

fn resume<'s>(s: &mut Scope<'s>, thread: Local<'s>, round: u32) -> Result<String> {
    let thread: Local<Thread> = s.read(thread)?;
    Ok(match s.resume_for::<String>(Budget::Work(20_000), thread, round)? {
        Resumed::Preempted => "preempted".into(),
        other => format!("{other:?}"),
    })
}
