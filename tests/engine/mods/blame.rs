//! A mod that passes a limit fails alone, and the report names it.

use super::add_mod;
use crate::support::{FRAME, said, with_engine};
use lua_safe::{Budget, Chunk};

const GAME: &str = "api = {} Hooks:Add('PostUpdate', 'game', function() say('end') end)";
const SPIN: &str =
    "local function spin() while true do pcall(function() while true do end end) end end";

#[test]
fn a_mod_that_passes_its_own_budget_fails_alone_and_once() {
    let ways = [
        "Hooks:Add('Update', 1, spin)",
        "SubscribeToEvent('Update', spin)",
        "runProcess(function() waitFrames(1) spin() end)",
        "Thing.Update = spin",
        "Thing.DelayedStart = spin",
        "Hooks:Add('Inner', 1, spin) Hooks:Add('Update', 1, function() Hooks:Call('Inner') end)",
    ];
    let rest = "for _ = 1, 40 do CreateScriptObject('Thing') end
                Hooks:Add('PostUpdate', 1, function() say('rest') end)";
    for way in ways {
        with_engine(GAME, |s, engine, failures| {
            let (bad, good) = (add_mod(s, engine, "bad")?, add_mod(s, engine, "good")?);
            let script = format!("{SPIN} Thing = ScriptObject() {way} {rest}");
            s.run(Chunk::new(script).environment(&bad))?;
            s.run(
                Chunk::new("Hooks:Add('Update', 1, function() say(name) end)").environment(&good),
            )?;
            let owner = s.owner_of_environment(&bad)?.unwrap();
            s.set_budget_of(owner, Budget::Work(100_000))?;

            (0..3).try_for_each(|_| engine.step(s, FRAME))?;
            assert_eq!(said(s), "good end good end rest good end rest", "{way}");
            let reports = failures.take();
            assert!(reports.len() == 1 && reports[0].contains("(mod 'bad')"), "{way}: {reports:?}");
            let runaway = engine.take_runaway().unwrap();
            assert_eq!((runaway.owner(), runaway.mod_name()), (Some(owner), Some("bad")));
            Ok(())
        });
    }
}

#[test]
fn many_cheap_handlers_that_pass_a_mods_budget_together_stay_on() {
    let script = "calls = 0 for i = 1, 1000 do Hooks:Add('Update', i, function() for _ = 1, 200 do end calls = calls + 1 end) end";
    with_engine(GAME, |s, engine, failures| {
        let busy = add_mod(s, engine, "busy")?;
        s.run(Chunk::new(script).environment(&busy))?;
        let owner = s.owner_of_environment(&busy)?.unwrap();
        s.set_budget_of(owner, Budget::Work(100_000))?;
        engine.step(s, FRAME)?;
        assert_eq!((failures.take().len(), said(s).as_str()), (1, "end"));
        s.set_budget_of(owner, None)?;
        s.set(&busy, "calls", 0)?;
        engine.step(s, FRAME)?;
        assert_eq!(s.get::<i32>(&busy, "calls")?, 1000);
        Ok(())
    });
}

#[test]
fn a_callback_that_spins_in_a_librarys_hook_is_blamed_on_its_author() {
    let library = "
        Hooks:Add('Update', 1, function() say('library') pcall(api.callback) end)";
    for has_own_budget in [false, true] {
        with_engine(GAME, |s, engine, failures| {
            let (a, b) = (add_mod(s, engine, "library")?, add_mod(s, engine, "spinner")?);
            s.run(Chunk::new(library).environment(&a))?;
            s.run(Chunk::new(format!("{SPIN} api.callback = spin")).environment(&b))?;
            let owner = s.owner_of_environment(&b)?.unwrap();
            s.set_budget(Budget::Work(1_000_000));
            s.set_budget_of(owner, has_own_budget.then_some(Budget::Work(100_000)))?;

            assert_eq!(engine.step(s, FRAME).is_ok(), has_own_budget);
            assert!(failures.take().iter().all(|report| report.contains("(mod 'spinner')")));
            let runaway = engine.take_runaway().unwrap();
            assert_eq!(runaway.mod_name(), Some("spinner"));
            engine.uninstall(s, runaway.environment().unwrap())?;
            said(s);
            engine.step(s, FRAME)?;
            assert_eq!(said(s), "library end");
            Ok(())
        });
    }
}

#[test]
fn a_pcall_of_another_catches_a_mods_overrun_and_the_host_still_hears_of_it() {
    let guard = "Hooks:Add('Update', 1, function() say(tostring((select(2, pcall(api.callback))))) say('on') end)";
    for is_game in [true, false] {
        with_engine(GAME, |s, engine, failures| {
            let (a, b) = (add_mod(s, engine, "library")?, add_mod(s, engine, "spinner")?);
            if is_game { s.run(guard) } else { s.run(Chunk::new(guard).environment(&a)) }?;
            s.run(Chunk::new(format!("{SPIN} api.callback = spin")).environment(&b))?;
            let owner = s.owner_of_environment(&b)?.unwrap();
            s.set_budget_of(owner, Budget::Work(100_000))?;
            engine.step(s, FRAME)?;
            assert_eq!(said(s), "time limit exceeded on end");
            assert_eq!(engine.take_runaway().unwrap().mod_name(), Some("spinner"));
            engine.step(s, FRAME)?;
            assert_eq!(said(s), "nil on end");
            let reports = failures.take();
            assert!(reports.len() == 1 && reports[0].contains("(mod 'spinner')"), "{reports:?}");
            Ok(())
        });
    }
}

#[test]
fn a_mod_answers_for_its_calls_of_a_library_and_for_its_callbacks_in_one() {
    let library = "function api.fail() error('no') end
                   Hooks:Add('Update', 1, function() if api.callback then api.callback() end end)";
    for user in [
        "Hooks:Add('Update', 1, function() api.fail() end)",
        "runProcess(function() waitFrames(1) api.fail() end)",
        "function api.callback() error('no') end",
        "function api.callback() api.fail() end",
    ] {
        with_engine(GAME, |s, engine, failures| {
            let (a, b) = (add_mod(s, engine, "library")?, add_mod(s, engine, "user")?);
            s.run(Chunk::new(library).environment(&a))?;
            s.run(Chunk::new(user).environment(&b))?;
            engine.step(s, FRAME)?;
            let reports = failures.take();
            assert!(reports.len() == 1 && reports[0].contains("(mod 'user')"), "{reports:?}");
            Ok(())
        });
    }
}

#[test]
fn a_callback_that_spins_in_anothers_handler_is_switched_off() {
    let callers = [
        "Hooks:Add('Update', 1, function() api.callback() api.fine() end)",
        "SubscribeToEvent('Update', function() for _ in api.callback do end api.fine() end)",
        "Hooks:Add('Update', 1, function() coroutine.wrap(api.callback)() api.fine() end)",
        "local function pass() return api.callback() end Hooks:Add('Update', 1, function() pass() api.fine() end)",
        "runProcess(function() while true do waitFrames(1) pcall(api.callback) pcall(api.fine) end end)",
    ];
    let callbacks = ["spin", "function() spin() end", "function() return spin() end"];
    for (caller, callback) in callers.iter().flat_map(|it| callbacks.map(|callback| (it, callback)))
    {
        for is_game in [true, false] {
            with_engine(GAME, |s, engine, failures| {
                let (a, b) = (add_mod(s, engine, "library")?, add_mod(s, engine, "spinner")?);
                if is_game { s.run(*caller) } else { s.run(Chunk::new(*caller).environment(&a)) }?;
                let script =
                    format!("{SPIN} api.callback = {callback} function api.fine() say('fine') end");
                s.run(Chunk::new(script).environment(&b))?;
                let owner = s.owner_of_environment(&b)?.unwrap();
                s.set_budget_of(owner, Budget::Work(100_000))?;

                // After a tail call it takes a second time to find the function that was called.
                let frames = if callback.contains("return") { 2 } else { 1 };
                (0..frames).try_for_each(|_| engine.step(s, FRAME))?;
                let reports = failures.take();
                assert!(
                    reports[0].contains("(mod 'spinner')") && reports[0].contains("switched off")
                );
                said(s);
                let before = s.work_of(owner);
                (0..2).try_for_each(|_| engine.step(s, FRAME))?;
                assert_eq!(said(s), "fine end fine end", "{caller} {callback}");
                assert!(s.work_of(owner) - before < 10_000);
                Ok(())
            });
        }
    }
}

#[test]
fn a_mod_that_makes_a_librarys_function_spin_leaves_it_to_the_other_users() {
    let library = "function api.count(to) for _ = 1, to do end return 'counted' end
                   function api.counter() return function() api.count(1 / 0) end end
                   Hooks:Add('PostUpdate', 1, function() say(name) end)";
    let good = "Hooks:Add('Update', 1, function() say(api.count(9)) end)";
    for bad in [
        "api.count(1 / 0)",
        "pcall(api.count, 1 / 0)",
        "runProcess(function() api.count(1 / 0) end)",
        "while true do pcall(api.counter()) end",
    ] {
        with_engine(GAME, |s, engine, failures| {
            let bad = format!("Hooks:Add('Update', 1, function() {bad} end)");
            for (name, script) in [("library", library), ("bad", &bad), ("good", good)] {
                let environment = add_mod(s, engine, name)?;
                s.run(Chunk::new(script).environment(&environment))?;
                let owner = s.owner_of_environment(&environment)?.unwrap();
                s.set_budget_of(owner, Budget::Work(100_000))?;
            }
            for _ in 0..3 {
                engine.step(s, FRAME)?;
                assert_eq!(said(s), "counted end library", "{bad}");
            }
            let reports = failures.take();
            assert!(!reports.is_empty() && !reports.concat().contains("'good'"), "{reports:?}");
            Ok(())
        });
    }
}

#[test]
fn a_function_is_off_only_for_the_callers_that_it_has_run_away_for_until_they_are_four() {
    with_engine(GAME, |s, engine, failures| {
        let library = add_mod(s, engine, "library")?;
        let count = "function api.count(to) for _ = 1, to do end return 'counted' end";
        s.run(Chunk::new(count).environment(&library))?;
        let owner = s.owner_of_environment(&library)?.unwrap();
        s.set_budget_of(owner, Budget::Work(100_000))?;
        let user =
            "Hooks:Add('Update', 1, function() if not api.count(to or 1) then say(name) end end)";
        let mut users = Vec::new();
        for number in 1..=70 {
            users.push(add_mod(s, engine, &number.to_string())?);
            s.run(Chunk::new(user).environment(&users[number - 1]))?;
        }
        let all: Vec<_> = (1..=70).map(|number| number.to_string()).collect();
        for (at, off_for) in [1, 2, 3, 70].into_iter().enumerate() {
            s.set(&users[at], "to", f64::INFINITY)?;
            engine.sink().reset();
            engine.step(s, FRAME)?;
            said(s);
            engine.step(s, FRAME)?;
            let said = said(s);
            let names: Vec<_> = said.split(' ').filter(|word| *word != "end").collect();
            assert_eq!(
                (names, failures.take().len()),
                (all[..off_for].iter().map(String::as_str).collect(), 1)
            );
        }
        Ok(())
    });
}
