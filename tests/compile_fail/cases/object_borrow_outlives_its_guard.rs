use lua_safe::{Lua, Object, Owned};

fn hold(lua: &mut Lua, object: Owned<Object<String>>) -> lua_safe::Result<()> {
    let text = lua.scope().borrow(&object)?;
    drop(object);
    lua.scope().collect_garbage()?;
    println!("{}", *text);
    Ok(())
}

fn main() {}
