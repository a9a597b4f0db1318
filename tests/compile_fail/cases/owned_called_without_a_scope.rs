// A kept function is inert: calling it by itself would run Lua under a live borrow.

use lua_safe::{Function, Lua, Owned};

fn main() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let function: Owned<Function> = s.global("print")?;
    function.call(())?;
    Ok(())
}
