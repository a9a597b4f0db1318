//! A `__tostring` that a reload calls runs under eight times the cap, and what it made stays.
use lua_safe::engine::*;
use lua_safe::*;

#[test]
fn main() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let engine = Engine::new(s, ErrorSink::new(|failure| eprintln!("sink: {failure}")))?;
    s.set_memory_limit(4 << 20);
    let text = "stash = {}  u = newproxy(true)
                getmetatable(u).__tostring = function()
                  if go then for i = 1, 20 do stash[i] = ('x'):rep(1e6) .. i end end
                  return 'u'
                end";
    let folder = std::env::temp_dir()
        .join(format!("lua-safe-case-reload_passes_cap-{}", std::process::id()));
    std::fs::create_dir_all(&folder)?;
    let reloader = engine.enable_reload(s)?;
    engine.resources().add(Folder::new(&folder)?);
    std::fs::write(folder.join("a.lua"), text)?;
    engine.resources().run(s, "a.lua")?;
    s.run("go = true  keep = stash")?;
    std::fs::write(folder.join("a.lua"), text.replace("stash[i]", "keep[i]"))?;
    reloader.reload_changed(s)?;
    std::fs::remove_dir_all(&folder)?;

    (0..3).try_for_each(|_| s.collect_garbage())?;
    assert!(s.memory_used() <= 4 << 20, "{} bytes under a cap of 4 MiB", s.memory_used());
    Ok(())
}
