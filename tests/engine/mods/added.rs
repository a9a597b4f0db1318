//! Mods that are not on disk.

use lua_safe::engine::{Embedded, Engine, ErrorSink, ModStatus};
use lua_safe::{Lua, Result};

fn package(manifest: &'static str, init: &'static str) -> Result<Embedded> {
    Embedded::new().file("mod.toml", manifest)?.file("init.lua", init)
}

#[test]
fn added_mods_start_in_order_and_reload_from_their_sources() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let mods = Engine::new(s, ErrorSink::default())?.mods();
    let (bank, needs_bank) = (
        "name = 'bank'\nversion = '1.0.0'",
        "name = 'a'\nversion = '1.0.0'\ndependencies.bank = '1'",
    );
    mods.add(
        s,
        "first",
        package(needs_bank, "return mods.bank + require 'fee'")?.file("fee.lua", "return 1")?,
    )?;
    mods.add(s, "second", package(bank, "return 10")?)?;
    mods.add(s, "third", package("name = 'broken'", "")?)?;
    let user = mods.get("a").unwrap();
    assert_eq!(user.status(), ModStatus::Found);

    mods.start_all(s)?;
    s.set_global("got", user.exports())?;
    assert_eq!(s.global::<u32>("got")?, 11);
    let reason = mods.get("broken").unwrap().status().to_string();
    assert!(reason.contains("third/mod.toml") && reason.contains("version"), "{reason}");

    mods.add(s, "second", package(bank, "return 20")?)?;
    assert_eq!(mods.reload(s, "bank")?, ModStatus::Running);
    s.set_global("got", user.exports())?;
    assert_eq!((s.global::<u32>("got")?, mods.list().len()), (21, 3));
    Ok(())
}
