//! Who is blamed when the budget runs out.

use crate::support::{FRAME, said, with_engine};
use lua_safe::engine::Engine;
use lua_safe::{Budget, ErrorKind, Scope};

const BUDGET: Budget = Budget::Work(200_000);
const PRELUDE: &str = "
    function spin() while true do end end
    Actor = ScriptObject()
    Hooks:Add('PostUpdate', 'last', function() say('end') end)";

fn overrun(s: &mut Scope<'_>, engine: &Engine) -> String {
    s.set_budget(BUDGET);
    let error = engine.step(s, FRAME).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TimeLimit);
    error.to_string()
}

#[test]
fn a_handler_that_runs_away_is_named_and_switched_off() {
    let cases = [
        ("Actor.Update = spin CreateScriptObject('Actor')", "Update of Actor #1"),
        ("Actor.FixedUpdate = spin CreateScriptObject('Actor')", "FixedUpdate of Actor #1"),
        ("Actor.DelayedStart = spin CreateScriptObject('Actor')", "DelayedStart of Actor #1"),
        (
            "CreateScriptObject('Actor'):SubscribeToEvent('Update', spin)",
            "event 'Update' of Actor #1",
        ),
        ("Hooks:Add('Update', 'mod', function() pcall(spin) end)", "hook 'Update' of 'mod'"),
        (
            "Hooks:Add('Inner', 1, spin) Hooks:Add('Update', 2, function() Hooks:Call('Inner') end)",
            "hook 'Inner' of '1'",
        ),
        (
            "Hooks:Add('Inner', 1, function() for _ = 1, 500 do end end)
             Hooks:Add('Update', 2, function() while true do Hooks:Call('Inner') end end)",
            "hook 'Update' of '2'",
        ),
        (
            "Hooks:Add('Inner', 1, spin) runProcess(function() waitFrames(1) Hooks:Call('Inner') end)",
            "hook 'Inner' of '1'",
        ),
    ];
    for (script, name) in cases {
        with_engine(&format!("{PRELUDE} {script}"), |s, engine, _| {
            let message = overrun(s, engine);
            assert!(message.starts_with(name), "{message}");
            engine.step(s, FRAME)?;
            assert_eq!(said(s), "end");
            Ok(())
        });
    }
}

#[test]
fn a_runaway_among_many_objects_is_found_and_keeps_its_other_methods() {
    let script = format!(
        "{PRELUDE} calls = 0
         function Actor:Update() calls = calls + 1 for _ = 1, 90 do end end
         for index = 1, 700 do last = CreateScriptObject('Actor') end
         function last:PostUpdate() say('post') end"
    );
    with_engine(&script, |s, engine, _| {
        engine.step(s, FRAME)?;
        s.run("last.Update = spin")?;
        let messages: Vec<_> = (0..3)
            .filter_map(|_| {
                s.set_budget(BUDGET);
                engine.step(s, FRAME).err().map(|error| error.to_string())
            })
            .collect();
        assert_eq!(messages.len(), 2, "the first overrun proves nothing: {messages:?}");
        assert!(
            messages.last().unwrap().starts_with("Update of Actor #700 ran away"),
            "{messages:?}"
        );
        s.run("calls, said = 0, {}")?;
        engine.step(s, FRAME)?;
        assert_eq!((s.global::<i32>("calls")?, said(s).as_str()), (699, "post end"));
        Ok(())
    });
}

#[test]
fn when_many_cheap_handlers_are_too_much_together_none_is_switched_off() {
    let script = format!(
        "{PRELUDE} calls = 0
         function Actor:Update() calls = calls + 1 for _ = 1, 500 do end end
         for index = 1, 1000 do CreateScriptObject('Actor') end"
    );
    with_engine(&script, |s, engine, _| {
        assert!((0..5).all(|_| !overrun(s, engine).contains("ran away")));
        s.set_budget(None);
        s.set_global("calls", 0)?;
        engine.step(s, FRAME)?;
        assert_eq!(s.global::<i32>("calls")?, 1000);
        Ok(())
    });
}

#[test]
fn a_handler_is_blamed_for_a_task_only_when_that_happens_again() {
    let script = format!(
        "{PRELUDE} runProcess(function() waitSignal('go') spin() end)
         Hooks:Add('Update', 'starter', function() say('start') signal('go') if again then runProcess(spin) end end)"
    );
    with_engine(&script, |s, engine, failures| {
        assert!(!overrun(s, engine).contains("ran away"));
        engine.step(s, FRAME)?;
        assert_eq!(said(s), "start start end");
        s.set_global("again", true)?;
        assert!(overrun(s, engine).starts_with("hook 'Update' of 'starter' ran away"));
        assert!(failures.take().iter().all(|report| report.starts_with("in task")));
        Ok(())
    });
}

#[test]
fn under_the_hosts_own_budget_the_next_call_names_the_runaway() {
    with_engine(&format!("{PRELUDE} Hooks:Add('Update', 'mod', spin)"), |s, engine, failures| {
        s.set_budget(BUDGET);
        assert!(s.as_one_call(|s| engine.step(s, FRAME)).is_err());
        engine.step(s, FRAME)?;
        assert!(failures.take()[0].starts_with("in hook 'Update' of 'mod': switched off: "));
        s.run("Hooks:Add('Update', 'mod', function() say('fixed') end)")?;
        engine.step(s, FRAME)?;
        assert_eq!(said(s), "end fixed end");
        Ok(())
    });
}

#[test]
fn an_object_whose_stop_runs_away_still_ends() {
    let script = format!(
        "{PRELUDE} Actor.Stop = spin
         function Actor:Start() Hooks:Add('Update', self, function() say('alive') end) end
         function Actor:Update() self:Destroy() end
         CreateScriptObject('Actor')"
    );
    with_engine(&script, |s, engine, _| {
        assert!(overrun(s, engine).starts_with("Stop of Actor #1"));
        engine.step(s, FRAME)?;
        assert_eq!(said(s), "end");
        s.run("function Actor.Stop() spin() end")?;
        s.run("CreateScriptObject('Actor') CreateScriptObject('Actor').Stop = function() say('stop') end")?;
        assert!(engine.shut_down(s).is_err());
        engine.shut_down(s)?;
        assert_eq!(said(s), "stop");
        Ok(())
    });
}

#[test]
fn a_hook_that_ran_away_in_a_task_does_not_end_the_next_task_too() {
    let script = "
        Hooks:Add('Ping', 'bad', function() while true do end end)
        for frames = 1, 2 do runProcess(function() waitFrames(frames) Hooks:Call('Ping') say(frames) end) end";
    with_engine(script, |s, engine, failures| {
        s.set_budget(BUDGET);
        assert_eq!(engine.tasks().wake(s, FRAME).unwrap_err().kind(), ErrorKind::TimeLimit);
        engine.update(s, FRAME)?;
        assert!(failures.take()[0].starts_with("in hook 'Ping' of 'bad': switched off: "));
        engine.tasks().wake(s, FRAME)?;
        assert_eq!(said(s), "2");
        Ok(())
    });
}

#[test]
fn a_method_that_is_not_switched_off_is_not_said_to_be() {
    let script =
        "A = ScriptObject() function A:Save() while true do end end CreateScriptObject('A')";
    with_engine(script, |s, engine, _| {
        s.set_budget(BUDGET);
        let error = engine.saves().save(s, b"").unwrap_err().to_string();
        assert!(error.starts_with("cannot save: Save of A #1 ran away: "), "{error}");
        Ok(())
    });
}

#[test]
fn a_hook_that_only_led_to_a_runaway_is_not_blamed_by_what_an_earlier_frame_used() {
    let script = "
        Hooks:Add('Inner', 'bad', function() waitFrames(1) while true do end end)
        Hooks:Add('Outer', 'innocent', function() say('outer') waitFrames(1) Hooks:Call('Inner') end)
        runProcess(function() waitFrames(2) while used() < 0.91 do end end)
        runProcess(function() waitFrames(1) Hooks:Call('Outer') end)";
    with_engine(script, |s, engine, _| {
        s.register("used", |s: &mut Scope| s.budget_used())?;
        s.set_budget(BUDGET);
        (0..2).try_for_each(|_| engine.step(s, FRAME))?;
        assert!(!overrun(s, engine).contains("innocent"));
        s.run("runProcess(Hooks.Call, Hooks, 'Outer')")?;
        assert_eq!(said(s), "outer outer");
        Ok(())
    });
}

#[test]
fn a_function_that_runs_away_is_switched_off_for_all_that_share_it() {
    let ways = [
        "Actor.Update = spin",
        "Actor.DelayedStart = spin",
        "function Actor:Start() self.PostUpdate = spin end",
        "function Actor:Start() self:SubscribeToEvent('Update', 'spin') end",
        "function Actor:Start() Hooks:Add('Update', self, spin) end",
        "function Actor:Start() self.hooks:Add('Hit', 1, spin) end
         function Actor:Update() self.hooks:Call('Hit') end",
        "Actor.Stop = spin function Actor:Update() self:Destroy() end",
    ];
    for way in ways {
        let script = format!("{PRELUDE} {way} for _ = 1, 100 do CreateScriptObject('Actor') end");
        with_engine(&script, |s, engine, _| {
            s.set_budget(BUDGET);
            let failed = (0..20).filter(|_| engine.step(s, FRAME).is_err()).count();
            // The first overrun does not tell which object of a batch it was, late in a frame.
            assert!((1..=2).contains(&failed), "{way}: {failed}");
            Ok(())
        });
    }
}

#[test]
fn a_method_that_was_switched_off_runs_again_once_it_is_replaced() {
    let script = format!(
        "{PRELUDE} Actor.Update = spin CreateScriptObject('Actor') own = CreateScriptObject('Actor') own.Update = spin"
    );
    with_engine(&script, |s, engine, _| {
        overrun(s, engine);
        s.run("function own:Update() say('own') end")?;
        engine.step(s, FRAME)?;
        s.run("function Actor:Update() say('class') end")?;
        engine.step(s, FRAME)?;
        assert_eq!(said(s), "own end class own end");
        Ok(())
    });
}

#[test]
fn the_clean_up_after_a_runaway_does_not_fail_later_frames() {
    let faults = [
        "function last:Stop() spin() end runProcess(function() waitFrames(1) last:Destroy() end)",
        "Hooks:Add('Inner', 1, spin) hit = true",
        "Other.Update = spin",
    ];
    // The busy objects take about half of the budget.
    let script = format!(
        "{PRELUDE} Idle, Other = ScriptObject(), ScriptObject()
         function Actor:Update() if hit then hit = false Hooks:Call('Inner') end end
         function Other:Update() end
         CreateScriptObject('Other')
         for _ = 1, 10000 do last = CreateScriptObject('Idle') CreateScriptObject('Actor') end"
    );
    for fault in faults {
        with_engine(&script, |s, engine, _| {
            engine.step(s, FRAME)?;
            let work = s.as_one_call(|s| engine.step(s, FRAME).map(|()| s.work_done()))?;
            s.set_budget(Budget::Work(2 * work));
            s.run(fault)?;
            let failed = (0..10).filter(|_| engine.step(s, FRAME).is_err()).count();
            assert_eq!(failed, 1, "{fault}");
            Ok(())
        });
    }
}

#[test]
fn idle_objects_cost_later_frames_nothing_though_the_first_had_no_fixed_step() {
    let script = "Idle = ScriptObject() for _ = 1, 20000 do door = CreateScriptObject('Idle') end";
    with_engine(script, |s, engine, _| {
        engine.step(s, FRAME / 2.0)?;
        s.set_budget(Budget::Work(100_000));
        s.run("function door:Stop() while true do end end")?;
        s.run("runProcess(function() waitFrames(1) door:Destroy() end)")?;
        assert_eq!((0..30).filter(|_| engine.step(s, FRAME).is_err()).count(), 1);
        Ok(())
    });
}
