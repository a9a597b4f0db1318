use lua_safe::{Lua, UserData};

#[derive(UserData)]
struct Npc;

fn main() -> lua_safe::Result<()> {
    let mut kept: Vec<&Npc> = Vec::new();
    Lua::new()?.scope().register("keep", move |npc: &Npc| kept.push(npc))
}
