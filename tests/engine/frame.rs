use crate::support::{FRAME, said, with_engine};
use lua_safe::engine::{Engine, ErrorSink};
use lua_safe::{ErrorKind, Lua, Scope};

const PROBE: &str = "
    Probe = ScriptObject()
    for _, name in ipairs { 'Update', 'FixedUpdate', 'FixedPostUpdate', 'PostUpdate' } do
        Probe[name] = function(_, dt) say(name .. dt) end
        SubscribeToEvent(name, function(_, data) say('event' .. data.TimeStep:GetFloat()) end)
        Hooks:Add(name, 1, function(_, dt) say('hook' .. dt) end)
    end
    CreateScriptObject('Probe')
    runProcess(function() while true do waitFrames(1) say('task') end end)";

#[test]
fn a_frame_has_its_phases_in_order_with_physics_in_each_fixed_step() {
    with_engine(PROBE, |s, engine, _| {
        engine.set_fixed_step(0.25, 8)?;
        engine.step_with(s, 0.5, |s, dt| s.call_global("say", format!("physics{dt}")))?;
        let fixed = "FixedUpdate0.25 event0.25 hook0.25 physics0.25 \
                     FixedPostUpdate0.25 event0.25 hook0.25";
        let rest = "event0.5 hook0.5";
        assert_eq!(said(s), format!("task Update0.5 {rest} {fixed} {fixed} PostUpdate0.5 {rest}"));

        engine.post_update(s, 2.0)?;
        engine.fixed_post_update(s)?;
        assert_eq!(said(s), "PostUpdate2 event2 hook2 FixedPostUpdate0.25 event0.25 hook0.25");
        Ok(())
    });
}

#[test]
fn fixed_steps_build_up_without_drift_and_are_capped() {
    with_engine("", |_, engine, _| {
        let steps = |dt| engine.take_fixed_steps(dt).unwrap();
        assert!((0..100_000).all(|_| steps(FRAME) == 1));
        assert!((0..100_000).all(|_| (steps(FRAME / 3.0), steps(FRAME * 2.0 / 3.0)) == (0, 1)));
        assert_eq!((steps(1e300), steps(0.0) <= 1, steps(0.0)), (8, true, 0));
        assert_eq!((steps(1.0), steps(FRAME)), (8, 1));
        Ok(())
    });
}

#[test]
fn a_time_step_that_is_no_time_is_refused_before_anything_runs() {
    with_engine(PROBE, |s, engine, _| {
        for dt in [f64::NAN, f64::INFINITY, -1.0] {
            assert_eq!(engine.step(s, dt).unwrap_err().kind(), ErrorKind::Misuse);
            assert!(engine.set_fixed_step(dt, 1).is_err());
        }
        assert_eq!(said(s), "");
        Ok(())
    });
}

#[test]
fn a_phase_cannot_run_inside_another() {
    with_engine("Hooks:Add('Update', 1, function() step() end)", |s, engine, failures| {
        let inner = engine.clone();
        s.register("step", move |s: &mut Scope| inner.step(s, FRAME))?;
        s.run("step()")?;
        assert!(failures.take()[0].contains("cannot run inside another"));
        Ok(())
    });
}

#[test]
fn shutting_down_stops_each_object_once_and_cancels_the_tasks() {
    let script = "
        Actor = ScriptObject()
        function Actor:Stop() say(self.name) end
        for _, name in ipairs { 'a', 'b', 'c' } do CreateScriptObject('Actor').name = name end
        task = runProcess(waitSignal, 'never')";
    with_engine(script, |s, engine, _| {
        engine.shut_down(s)?;
        engine.shut_down(s)?;
        assert_eq!(said(s), "a b c");
        s.run("assert(task:status() == 'cancelled')")
    });
}

#[test]
fn shutting_down_stops_what_a_stop_creates_and_still_ends() {
    let script = "
        Phoenix = ScriptObject()
        function Phoenix:Start() say('start') end
        function Phoenix:Stop() say('stop') CreateScriptObject('Phoenix').is_young = true end
        CreateScriptObject('Phoenix')";
    with_engine(script, |s, engine, failures| {
        engine.shut_down(s)?;
        assert_eq!(said(s), ["start stop"; 4].join(" "));
        assert!(failures.take().is_empty() && engine.objects().list(s)?.is_empty());
        Ok(())
    });
}

#[test]
fn a_traceback_leaves_out_the_inner_calls_of_the_engine() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let (s, (sender, reports)) = (&mut *lua.scope(), std::sync::mpsc::channel());
    let sink = ErrorSink::new(move |failure| sender.send(format!("{failure:#}")).unwrap());
    let engine = Engine::new(s, sink)?;
    let script = "Hooks:Add('Hit', 'foe', function() return nothing.here end)
        Hooks:Add('Update', 'hero', function() Hooks:Call('Hit') end)";
    s.run(lua_safe::Chunk::new(script).name("game.lua"))?;
    engine.step(s, 0.01)?;
    let report = reports.try_recv().unwrap();
    let calls: Vec<&str> = report.lines().skip(2).map(str::trim).collect();
    let expected = [
        "game.lua:1: in function <game.lua:1>",
        "[engine hooks]: in function 'Call'",
        "game.lua:2: in function <game.lua:2>",
    ];
    assert_eq!(calls, expected);
    Ok(())
}

#[test]
fn a_part_can_be_installed_alone() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let (engine, globals) = (Engine::without_globals(s, ErrorSink::default())?, s.globals()?);
    engine.hooks().install(s, globals)?;
    s.run("assert(not (SendEvent or ScriptObject or runProcess or GetFile or VariantMap))")?;
    s.run("Hooks:Add('Update', 1, function(_, dt) seen = dt end)")?;
    engine.step(s, 0.5)?;
    assert_eq!(s.global::<f64>("seen")?, 0.5);
    Ok(())
}

#[test]
fn an_engine_moves_between_threads_with_its_state_and_refuses_another() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let engine = Engine::new(&mut lua.scope(), ErrorSink::default())?;
    assert_eq!(
        engine.update(&mut Lua::new()?.scope(), FRAME).unwrap_err().kind(),
        ErrorKind::Misuse
    );
    std::thread::spawn(move || engine.step(&mut lua.scope(), FRAME)).join().unwrap()
}
