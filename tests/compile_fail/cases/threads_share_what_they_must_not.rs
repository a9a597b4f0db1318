// A state is not Sync, and a guard or a thread-bound state is not Send.

use lua_safe::{LocalLua, Lua};

fn send(_: impl Send) {}

fn main() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    send(&lua);
    send(lua.scope());
    send(LocalLua::new()?);
    Ok(())
}
