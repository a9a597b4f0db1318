//! Edits that a reload reports as done, and that take no effect.
use lua_safe::engine::*;
use lua_safe::*;

#[test]
fn main() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let engine = Engine::new(s, ErrorSink::new(|failure| eprintln!("sink: {failure}")))?;
    let text = "Orc = ScriptObject()  boss = CreateScriptObject('Orc')  boss.speed = 111
                Settings = VariantMap { Volume = 111 }
                Spells = { { cast = function() return 111 end } }";
    let folder = std::env::temp_dir()
        .join(format!("lua-safe-case-reload_ignores_edits-{}", std::process::id()));
    std::fs::create_dir_all(&folder)?;
    let reloader = engine.enable_reload(s)?;
    engine.resources().add(Folder::new(&folder)?);
    std::fs::write(folder.join("a.lua"), text)?;
    engine.resources().run(s, "a.lua")?;
    s.run("table.insert(Spells, {})")?;
    std::fs::write(folder.join("a.lua"), text.replace("111", "2222"))?;
    let reloaded = reloader.reload_changed(s)?;
    std::fs::remove_dir_all(&folder)?;

    assert_eq!(reloaded.len(), 1);
    let got: (i32, i32, i32) =
        s.eval("return boss.speed, Settings.Volume:Get(), Spells[1].cast()")?;
    assert_eq!(got, (2222, 2222, 2222));
    Ok(())
}
