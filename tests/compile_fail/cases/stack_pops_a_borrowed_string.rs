// The classic view cannot pop what is borrowed from it.

use lua_safe::Lua;

fn main() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let mut stack = lua.stack();
    stack.push("text")?;
    let bytes = stack.bytes(-1)?;
    stack.pop(1)?;
    println!("{bytes:?}");
    Ok(())
}
