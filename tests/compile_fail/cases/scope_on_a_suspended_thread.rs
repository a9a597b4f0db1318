// An error on a thread that is not running has no handler, so such a thread has no scope.

use lua_safe::Lua;

fn main() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let body = s.compile("")?;
    let thread = s.create_thread(body)?;
    thread.scope();
    Ok(())
}
