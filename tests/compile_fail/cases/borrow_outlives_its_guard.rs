// A borrowed string cannot be used once Lua could have collected it.

use lua_safe::Lua;

fn main() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let text: &str = s.scope().eval("return 'a'")?;
    s.collect_garbage()?;
    println!("{text}");
    Ok(())
}
