//! What the report of a failed script, handler or task says of where it was.

use lua_safe::engine::{Embedded, Engine, ErrorSink};
use lua_safe::{Lua, Result};

const FILE: &str = "mods/ice_mod/scripts/buildings/towers/upgrades/frost_tower_level_three.lua";

#[test]
fn a_report_has_the_whole_file_name_and_the_frames_under_wrap() -> Result<()> {
    for start in
        ["think()", "SubscribeToEvent('Think', think) SendEvent('Think')", "runProcess(think)"]
    {
        let code = format!(
            "local function aim() error('no target') end
             local function plan() aim() end
             local function think() coroutine.wrap(function() plan() end)() end
             {start}"
        );
        let (sender, reports) = std::sync::mpsc::channel();
        let mut lua = Lua::new()?;
        let s = &mut *lua.scope();
        let sink =
            ErrorSink::new(move |failure| drop(sender.send(format!("{:#}", failure.error()))));
        let engine = Engine::new(s, sink)?;
        engine.resources().add(Embedded::new().file(FILE, code)?);
        let text = match engine.resources().run(s, FILE) {
            Ok(()) => reports.try_recv().unwrap(),
            Err(error) => format!("{error:#}"),
        };
        assert!(text.contains(&format!("{FILE}:1: no target")), "{start}: {text}");
        assert!(text.contains(&format!("{FILE}:2: in function 'plan'")), "{start}: {text}");
    }
    Ok(())
}
