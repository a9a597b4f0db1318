// A loan gives no guard, and no borrow of the value gets out of it.

use lua_safe::Lua;

fn main() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let mut world = 0_u32;
    let borrow = s.lend(&mut world, |s| s.host_mut::<u32>())?;
    println!("{borrow:?}");
    Ok(())
}
