//! The README's first program, on mlua.

use mlua::{Function, HookTriggers, Lua, VmState};
use std::time::{Duration, Instant};

struct World {
    gold: u32,
}

fn main() -> mlua::Result<()> {
    let lua = Lua::new();
    lua.set_memory_limit(64 << 20)?;
    let end = Instant::now() + Duration::from_secs(1);
    lua.set_hook(HookTriggers::new().every_nth_instruction(1000), move |_, _| {
        if Instant::now() < end { Ok(VmState::Continue) } else { Err(mlua::Error::runtime("late")) }
    })?;
    lua.load("function update(frame) earn(10 * frame) end").exec()?;

    let mut world = World { gold: 0 };
    for frame in 1..=3 {
        lua.scope(|scope| {
            let earn = scope.create_function_mut(|_, gold: u32| {
                world.gold += gold;
                Ok(())
            })?;
            lua.globals().set("earn", earn)?;
            lua.globals().get::<Function>("update")?.call::<()>(frame)
        })?;
    }
    println!("gold: {}", world.gold);
    Ok(())
}
