// The views are unsized, so two cannot be exchanged.

use lua_safe::Lua;

fn main() -> lua_safe::Result<()> {
    let (mut first, mut second) = (Lua::new()?, Lua::new()?);
    std::mem::swap(&mut *first.scope(), &mut *second.scope());
    std::mem::swap(&mut *first.stack(), &mut *second.stack());
    Ok(())
}
