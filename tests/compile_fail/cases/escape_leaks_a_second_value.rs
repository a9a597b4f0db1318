// Only the value that is returned leaves an escape.

use lua_safe::Lua;

fn main() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let mut leaked = None;
    s.escape(|s| {
        leaked = Some(s.create_table()?);
        s.create_table()
    })?;
    Ok(())
}
