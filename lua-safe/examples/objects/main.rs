//! Rust types as objects in scripts: `cargo run --example objects --features derive`.

use lua_safe::object::{Keyed, Resident, Taken, Wanted};
use lua_safe::{Chunk, Function, Local, Lua, Object, Result, Scope, UserData};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::{fmt, ops};

/// A point or a direction.
#[derive(Clone, Copy, Default, PartialEq, UserData)]
#[lua(traits(Display, PartialEq, Mul<f64>))]
struct Vec2 {
    x: f64,
    y: f64,
}

#[lua_safe::methods]
impl Vec2 {
    const UP: Vec2 = Vec2 { x: 0.0, y: 1.0 };

    fn new(x: f64, y: f64) -> Vec2 {
        Vec2 { x, y }
    }

    #[lua(constructor)]
    fn zero() -> Vec2 {
        Vec2::default()
    }

    #[lua(get)]
    fn length(&self) -> f64 {
        self.x.hypot(self.y)
    }
}

impl ops::Mul<f64> for Vec2 {
    type Output = Vec2;
    fn mul(self, k: f64) -> Vec2 {
        Vec2::new(self.x * k, self.y * k)
    }
}

impl fmt::Display for Vec2 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}

/// Someone in the world.
#[derive(UserData)]
#[lua(extensible)]
struct Npc {
    #[lua(read_only)]
    name: String,
    hp: i32,
    pos: Vec2,
}

#[lua_safe::methods]
impl Npc {
    fn new(name: String) -> Npc {
        Npc { name, hp: 10, pos: Vec2::zero() }
    }

    fn hit(&self, other: &mut Npc) {
        other.hp -= self.hp / 2;
    }

    /// Takes a handle in place of `&mut self`, so that `on_damage` can use the object.
    fn damage(s: &mut Scope, this: Local<Object<Npc>>, amount: i32) -> Result<()> {
        s.borrow_mut(this)?.hp -= amount;
        let handler: Option<Local<Function>> = s.get(this, "on_damage")?;
        handler.map_or(Ok(()), |handler| s.call(handler, (this, amount)))
    }
}

#[derive(UserData)]
struct Boss {
    #[lua(base)]
    npc: Npc,
    phase: u8,
}

#[derive(Default)]
struct World {
    npcs: HashMap<u32, Npc>,
    last_id: u32,
}

impl Resident for Npc {
    type World = World;
    type Key = u32;

    fn find<'w>(world: &'w World, id: &u32) -> Option<&'w Npc> {
        world.npcs.get(id)
    }

    fn find_mut<'w>(world: &'w mut World, id: &u32) -> Option<&'w mut Npc> {
        world.npcs.get_mut(id)
    }

    fn find_together<'w>(world: &'w mut World, wanted: &mut Wanted<'w>) {
        wanted.give_from_map(&mut world.npcs);
    }
}

fn main() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register_class::<Vec2>()?;
    s.register_class::<Npc>()?;
    s.register("spawn", |s: &mut Scope, Taken(npc): Taken<Npc>| {
        let mut world = s.host_mut::<World>()?;
        world.last_id += 1;
        let id = world.last_id;
        world.npcs.insert(id, npc);
        Ok(Keyed::<Npc>(id))
    })?;
    s.register("despawn", |s: &mut Scope, npc: Keyed<Npc>| {
        s.host_mut::<World>()?.npcs.remove(&npc.0);
        s.despawn(npc)
    })?;
    let boss = Arc::new(Mutex::new(Boss { npc: Npc::new("Rex".into()), phase: 1 }));
    s.set_global("boss", &boss)?;

    let mut world = World::default();
    s.lend(&mut world, |s| s.run(Chunk::new(include_str!("story.lua")).name("story.lua")))?;

    println!("the host sees Ann at {}", world.npcs[&1].pos);
    println!("the host sees the boss in phase {}", boss.lock().expect("nothing panicked").phase);
    for leak in s.undeleted_objects()? {
        println!("never deleted: {}", s.get::<String>(&leak, "name")?);
    }
    Ok(())
}
