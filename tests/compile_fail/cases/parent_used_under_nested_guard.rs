// Only the innermost guard can run Lua code or the collector.

use lua_safe::Lua;

fn main() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let mut inner = s.scope();
    s.collect_garbage()?;
    inner.run("")?;
    Ok(())
}
