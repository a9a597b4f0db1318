//! The sandbox's promise: all that scripts make counts, and no limit leaves the lists broken.

use crate::support::Label;
use crate::support::{FRAME, said, with_engine};
use lua_safe::engine::{DrawBuffer, Engine};
use lua_safe::{Budget, ErrorKind, Function, Local, Result, Scope};

#[test]
fn hooks_subscriptions_and_objects_count_against_the_memory_limit() {
    for call in
        ["Hooks:Add('E', i, print)", "SubscribeToEvent('E' .. i, print)", "CreateScriptObject('A')"]
    {
        // Each limit leaves another number of bytes over, and the frame must need none of them.
        for limit in (0..40).map(|step| (2 << 20) - step * 20_011) {
            with_engine("A = ScriptObject()", |s, engine, _| {
                s.set_memory_limit(limit);
                let error = s.run(format!("for i = 1, 1e6 do {call} end")).unwrap_err();
                assert_eq!(error.kind(), ErrorKind::Memory);
                engine.step(s, FRAME)
            });
        }
    }
}

#[test]
fn draw_commands_count_against_the_memory_limit_until_they_are_gone() {
    let script = "is_calm = false local label = { text = ('x'):rep(1000) }
        Hooks:Add('Draw', 1, function(_, buffer) while not is_calm do buffer:Add(label) end end)";
    with_engine(script, |s, engine, failures| {
        let mut buffer = DrawBuffer::<Label>::new(s, engine.hooks())?;
        s.set_memory_limit(2 << 20);
        assert!((1000..2100).contains(&buffer.draw(s)?.len()));
        assert!(failures.take()[0].contains("not enough memory"));
        s.set_global("is_calm", true)?;
        assert!(buffer.draw(s)?.is_empty() && s.memory_used() < 1 << 20);
        Ok(())
    });
}

#[test]
fn handlers_go_on_running_when_memory_is_full() {
    let script = "calls, A = 0, ScriptObject()
        function A:Update() calls = calls + 1 end
        CreateScriptObject('A')
        Hooks:Add('PostUpdate', 1, A.Update)
        SubscribeToEvent('Update', function() end)";
    with_engine(script, |s, engine, failures| {
        engine.step(s, FRAME)?;
        s.set_memory_limit(1);
        engine.step(s, FRAME)?;
        s.set_memory_limit(None);
        assert_eq!(s.global::<i32>("calls")?, 4);
        assert!(failures.take()[0].starts_with("in event 'Update': not enough memory"));
        Ok(())
    });
}

/// Uses every list, and can be stopped anywhere.
const WORKLOAD: &str = "
    Actor, shared, stops = ScriptObject(), Hooks.new(), {}
    local function count(self) if counts then counts[self] = (counts[self] or 0) + 1 end end
    Actor.Update = count
    function Actor:Stop() assert(not stops[self], 'stopped twice') stops[self] = true end
    function join(actor)
        Hooks:Add('Update', actor, count)
        shared:Add('Tick', actor, count)
        actor.hooks:Add('Tick', actor, count)
        actor:SubscribeToEvent('Update', count)
        actor:SubscribeToEvent(first, 'Tick', count)
    end
    first = CreateScriptObject('Actor')
    function work()
        local parent = CreateScriptObject('Actor')
        join(parent)
        join(CreateScriptObject(parent, 'Actor'))
        join(CreateScriptObject({}, 'Actor'))
        parent:UnsubscribeFromEvents(first)
        shared:Remove('Tick', parent)
        parent:Destroy()
    end";

/// Each object that is alive can use every list once, and no other is in any.
fn check_whole(s: &mut Scope<'_>, engine: &Engine) -> Result<()> {
    engine.step(s, FRAME)?;
    let alive: Vec<_> = engine.objects().list(s)?.into_iter().map(|info| info.object).collect();
    s.set_global("alive", alive)?;
    s.run("for _, actor in ipairs(alive) do join(actor) end counts = {}")?;
    engine.step(s, FRAME)?;
    s.run(
        "shared:Call('Tick') SendEvent(first, 'Tick')
         for _, actor in ipairs(alive) do
             actor.hooks:Call('Tick')
             assert(counts[actor] == 6, counts[actor])
             counts[actor] = nil
         end
         assert(next(counts) == nil)",
    )?;
    engine.shut_down(s)?;
    engine.step(s, FRAME)?;
    s.run("shared:Call('Tick') assert(next(counts) == nil)")
}

/// Work that is spent first, so that no handler has a share that would get it switched off.
const HEAD_START: usize = 1_000_000;

/// Gives each run a little more, until one gets through.
fn sweep(limit: impl Fn(&mut Scope<'_>, usize)) {
    let mut is_done = false;
    for round in 0.. {
        with_engine(WORKLOAD, |s, engine, failures| {
            let work: Local<Function> = s.global("work")?;
            limit(s, round);
            let outcome = s.as_one_call(|s| {
                s.charge(HEAD_START)?;
                s.run_function(work, ())?;
                engine.step(s, FRAME)
            });
            is_done = outcome.is_ok();
            let place = format!("after {outcome:?}");
            s.set_budget(None);
            s.set_memory_limit(None);
            assert!(failures.take().iter().all(|report| report.contains("not enough memory")));
            s.run("Hooks:Call('Nothing')")?;
            check_whole(s, engine).map_err(|error| error.context(place))
        });
        if is_done {
            assert!(round > 100, "{round}");
            break;
        }
    }
}

#[test]
fn a_time_limit_at_any_point_leaves_the_lists_whole() {
    sweep(|s, round| s.set_budget(Budget::Work((HEAD_START + round * 13) as u64)));
}

#[test]
fn a_lack_of_memory_at_any_point_leaves_the_lists_whole() {
    sweep(|s, round| {
        s.collect_garbage().unwrap();
        s.set_memory_limit(s.memory_used() + round * 48);
    });
}

#[test]
fn tasks_that_take_turns_in_the_middle_of_the_engines_code_leave_the_lists_whole() {
    for turn in (1..200).step_by(7) {
        with_engine(WORKLOAD, |s, engine, _| {
            engine.tasks().set_turn(Budget::Work(turn));
            s.run("for _ = 1, 3 do runProcess(function() work() work() say('done') end) end")?;
            while !engine.tasks().list(s)?.is_empty() {
                engine.step(s, FRAME)?;
            }
            assert_eq!(said(s), "done done done");
            check_whole(s, engine).map_err(|error| error.context(turn))
        });
    }
}

#[test]
fn finalizers_that_use_the_engine_leave_the_lists_whole() {
    with_engine(WORKLOAD, |s, engine, _| {
        s.run(
            "collectgarbage('setpause', 0)
             for round = 1, 300 do
                 getmetatable(newproxy(true)).__gc = function() if not counts then work() end end
                 work()
             end
             collectgarbage()",
        )?;
        assert!(s.take_finalizer_errors().is_empty());
        check_whole(s, engine)
    });
}
