// A handle cannot be used after its slot has been popped, or forgotten.

use lua_safe::Lua;

fn main() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let mut inner = s.scope();
    let table = inner.create_table()?;
    std::mem::forget(inner);
    s.set(table, 1, 1)?;
    Ok(())
}
