//! A file wraps another file's function, and is then edited. Right: after the reload the function
//! does what it would after a fresh start with the new text: 12, 12 and 10.
use lua_safe::engine::*;
use lua_safe::*;
use std::fs;

fn after_edit(before: &str, after: &str) -> Result<u32> {
    let folder = std::env::temp_dir().join(format!("wrapper_stacks_{}", std::process::id()));
    fs::create_dir_all(&folder)?;
    let main = "Game = {} function Game.damage() return 10 end
                function wrap(t, key, change) local old = t[key] t[key] = function() return change(old()) end end
                require 'patch'";
    fs::write(folder.join("main.lua"), main)?;
    fs::write(folder.join("patch.lua"), before)?;
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let engine = Engine::new(s, ErrorSink::new(|failure| eprintln!("{failure}")))?;
    let reloader = engine.enable_reload(s)?;
    engine.resources().add(Folder::new(&folder)?);
    engine.resources().run(s, "main.lua")?;
    fs::write(folder.join("patch.lua"), after)?;
    assert_eq!(reloader.reload_changed(s)?.len(), 1);
    fs::remove_dir_all(&folder)?;
    s.eval("return Game.damage()")
}

#[test]
fn main() -> Result<()> {
    let plain = "local old = Game.damage function Game.damage() return old() + 1 end";
    let by_helper = after_edit(
        "wrap(Game, 'damage', function(n) return n + 1 end)",
        "wrap(Game, 'damage', function(n) return n + 2 end) -- edited",
    )?;
    let renamed =
        after_edit(plain, "local base = Game.damage function Game.damage() return base() + 2 end")?;
    let removed = after_edit(plain, "local unused = 1")?;
    assert_eq!([by_helper, renamed, removed], [12, 12, 10]);
    Ok(())
}
