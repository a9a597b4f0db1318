// An argument is gone when the callback returns.

use lua_safe::{Local, LocalLua, NotSend};

fn main() -> lua_safe::Result<()> {
    let mut lua = LocalLua::new()?;
    let mut s = lua.scope();
    let mut seen = Vec::new();
    s.register("note", NotSend(move |value: Local| seen.push(value)))?;
    Ok(())
}
