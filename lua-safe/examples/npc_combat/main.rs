//! Scripts call the methods of one NPC as plain functions, and share a table with the host.

use lua_safe::callback::Method;
use lua_safe::{Chunk, Lua, Result};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

#[derive(Debug)]
struct Npc {
    health: u32,
    enemies: BTreeSet<String>,
}

impl Npc {
    fn in_combat(&self, name: &str) -> bool {
        self.enemies.contains(name)
    }

    fn attack(&mut self, name: String) {
        self.enemies.insert(name);
    }

    fn take_damage(&mut self, points: u32) -> u32 {
        self.health = self.health.saturating_sub(points);
        self.health
    }
}

fn main() -> Result<()> {
    let npc = Arc::new(Mutex::new(Npc { health: 100, enemies: BTreeSet::new() }));
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("InCombat", Method::new(&npc, Npc::in_combat))?;
    s.register("Attack", Method::new(&npc, Npc::attack))?;
    s.register("TakeDamage", Method::new(&npc, Npc::take_damage))?;

    let globals = s.globals()?;
    let guard = s.ensure_table(globals, "Guard")?;
    s.set(guard, "title", "Gate guard")?;
    s.set(guard, "challenges", 0)?;

    s.run(Chunk::new(include_str!("combat.lua")).name("combat.lua"))?;
    for visitor in ["Ann", "Ann", "Bo"] {
        s.run_global("meet", visitor)?;
    }
    let challenges: u32 = s.get(guard, "challenges")?;
    println!("challenges: {challenges}");
    println!("{:?}", npc.lock().map_err(|poisoned| poisoned.to_string())?);

    for mistake in ["InCombat(42)", "TakeDamage(-5)"] {
        if let Err(error) = s.run(Chunk::new(mistake).name("mistake.lua")) {
            println!("{error}");
        }
    }
    Ok(())
}
