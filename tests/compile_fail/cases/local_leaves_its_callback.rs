// An argument is gone when the callback returns.

use lua_safe::{Local, Lua};

fn main() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let mut seen = Vec::new();
    s.register("note", move |value: Local| seen.push(value))?;
    Ok(())
}
