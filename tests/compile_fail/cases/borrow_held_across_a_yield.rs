// No borrowed argument lives across a yield.

use lua_safe::{Lua, Yield};

fn main() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("ask", |question: &str| Yield(()).then(move || question.len()))?;
    Ok(())
}
