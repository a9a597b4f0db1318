// All of stock Lua lets a script corrupt memory.

use lua_safe::Lua;

fn main() -> lua_safe::Result<()> {
    Lua::builder().everything().build()?;
    Ok(())
}
