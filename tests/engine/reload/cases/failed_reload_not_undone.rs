//! Right: a reload that fails changes nothing, also in a protected metatable that has a table as a key.
use lua_safe::engine::*;
use lua_safe::*;

#[test]
fn main() -> Result<()> {
    let folder =
        std::env::temp_dir().join(format!("lua-safe-case-failed-reload-{}", std::process::id()));
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join("main.lua"), "x = 1")?;
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let engine = Engine::new(s, ErrorSink::new(|_| {}))?;
    let reloader = engine.enable_reload(s)?;
    engine.resources().add(Folder::new(&folder)?);
    s.run("local class = { __metatable = 'locked', speed = 1, [{}] = true }  class.__index = class  car = setmetatable({}, class)")?;
    engine.resources().run(s, "main.lua")?;
    std::fs::write(folder.join("main.lua"), "car.__index.speed = 99  error('half written')")?;
    drop(reloader.reload_changed(s));
    std::fs::remove_dir_all(&folder)?;
    assert_eq!(s.eval::<u32>("return car.speed")?, 1);
    Ok(())
}
