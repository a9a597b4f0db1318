fn main() -> lua_safe::Result<()> {
    lua_safe::Lua::new()?.scope().call_global("update", 1)?;
    Ok(())
}
