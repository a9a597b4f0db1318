use crate::support::{FRAME, said, with_engine};
use lua_safe::engine::{Engine, ErrorSink};
use lua_safe::{Error, Lua};
use std::panic::{AssertUnwindSafe, catch_unwind};

#[test]
fn a_report_has_the_event_the_object_and_a_traceback_and_comes_once() {
    let script = "local function deep() error('broken') end
        Turret = ScriptObject()
        function Turret:Update() deep() end
        function Turret:OnHit() self:Destroy() deep() end
        CreateScriptObject('Turret')
        local second = CreateScriptObject('Turret')
        second.Update = false
        second:SubscribeToEvent('Update', 'Turret:OnHit')
        Hooks:Add('Update', 'radar', function() error('blames the caller', 2) end)
        Hooks:Add('PostUpdate', {}, function() error() end)";
    with_engine(script, |s, engine, failures| {
        (0..99).try_for_each(|_| engine.step(s, FRAME))?;
        let reports = failures.take();
        let lines: Vec<_> = reports.iter().map(|report| report.lines().next().unwrap()).collect();
        let expected = [
            "in Update of Turret #1: game.lua:1: broken",
            "in event 'Update' of Turret #2: game.lua:1: broken",
            "in hook 'Update' of 'radar': blames the caller",
            "in hook 'PostUpdate': (error object is a nil value)",
        ];
        assert_eq!(lines, expected);
        assert!(reports[0].contains("in function 'deep'\n\tgame.lua:3: in function 'Update'"));
        Ok(())
    });
}

#[test]
fn the_sink_gets_the_hosts_own_error_back() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let (sender, errors) = std::sync::mpsc::channel();
    Engine::new(s, ErrorSink::new(move |failure| drop(sender.send(failure.error().clone()))))?;
    s.register("fail", || Err::<(), _>(Error::external(std::fmt::Error)))?;
    s.run("Hooks:Add('Go', 1, function() fail() end) Hooks:Call('Go')")?;
    assert!(errors.try_recv().unwrap().downcast_ref::<std::fmt::Error>().is_some());
    Ok(())
}

#[test]
fn a_panic_ends_the_phase_and_the_next_frame_is_whole() {
    let script = "
        Actor = ScriptObject()
        function Actor:Update() say(self.name) Hooks:Call('Act', self) end
        Hooks:Add('Act', 1, function(_, actor) if actor.name == 'b' and not once then once = true boom() end end)
        for _, name in ipairs { 'a', 'b', 'c' } do _G[name] = CreateScriptObject('Actor') _G[name].name = name end";
    with_engine(script, |s, engine, _| {
        s.register("boom", || -> () { std::panic::resume_unwind(Box::new("boom")) })?;
        assert!(catch_unwind(AssertUnwindSafe(|| engine.step(s, FRAME))).is_err());
        assert_eq!(said(s), "a b");
        engine.step(s, FRAME)?;
        assert_eq!(said(s), "a b c");
        s.run(
            "local task = runProcess(waitFrames, 9) b:Destroy() assert(task:status() == 'waiting')",
        )
    });
}

#[test]
fn an_interrupt_ends_the_phase_and_blames_nobody() {
    let script =
        "Hooks:Add('Update', 1, function() say('in') while not once do once = stop() end end)";
    with_engine(script, |s, engine, _| {
        let interrupter = s.interrupter();
        s.register("stop", move || interrupter.interrupt())?;
        assert_eq!(engine.step(s, FRAME).unwrap_err().kind(), lua_safe::ErrorKind::Interrupted);
        s.set_global("once", true)?;
        engine.step(s, FRAME)?;
        assert_eq!(said(s), "in in");
        Ok(())
    });
}
