// A state can move to another thread, with its callbacks.

use lua_safe::Lua;

fn main() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let gold = std::rc::Rc::new(5);
    s.register("gold", move || *gold)?;
    Ok(())
}
