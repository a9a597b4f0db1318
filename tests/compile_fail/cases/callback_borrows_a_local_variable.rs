// A callback outlives the function that registers it.

use lua_safe::Lua;

fn main() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let gold = 5;
    s.register("gold", || gold + 1)?;
    Ok(())
}
