//! A share is compared with what the clock showed in the same run.

use crate::support::{FRAME, with_engine};
use lua_safe::profiler::{Cost, Profiler};
use lua_safe::{Budget, Chunk, ErrorKind, Lua, Owner, Result, Scope};
use std::collections::BTreeMap;
use std::time::Duration;
use web_time::Instant;

/// The clock counts the time for which another process has the processor, and the profiler may not.
/// So a run that is disturbed is made again. A fault of the profiler shows in all of them.
const RUNS: usize = 10;

/// Gives scripts `now()` and `sleep(seconds)`, and `timed(name, f)`, which adds to `times[name]`.
fn add_clock(s: &mut Scope<'_>) -> Result<()> {
    let start = Instant::now();
    s.register("now", move || start.elapsed().as_secs_f64())?;
    s.register("sleep", |seconds: f64| std::thread::sleep(Duration::from_secs_f64(seconds)))?;
    s.run(
        "times = {}
         function timed(name, f, ...)
           local start = now() f(...) times[name] = (times[name] or 0) + now() - start
         end",
    )
}

fn seconds(costs: &[Cost], start: &str) -> f64 {
    costs.iter().filter(|it| it.name.starts_with(start)).map(|it| it.time.as_secs_f64()).sum()
}

/// Runs a script, and checks that each name in `times` has that share of `costs`.
#[track_caller]
fn check_shares(script: &str, costs: impl Fn(&Profiler) -> Vec<Cost>) -> Result<Profiler> {
    let mut misses = String::new();
    for _ in 0..RUNS {
        let mut lua = Lua::new()?;
        let s = &mut *lua.scope();
        add_clock(s)?;
        let script = s.compile(Chunk::new(script).name("game.lua"))?;
        let profiler = Profiler::start(s)?;
        s.call::<()>(script, ())?;
        let (times, costs) = (s.global::<BTreeMap<String, f64>>("times")?, costs(&profiler));
        let all: f64 = times.values().sum();
        if times.iter().all(|(name, time)| ((seconds(&costs, name) - time) / all).abs() < 0.05) {
            return Ok(profiler);
        }
        misses += &format!("{times:?}\n{}\n", profiler.profile().folded());
    }
    panic!("the shares were off in every run:\n{misses}");
}

fn functions(profiler: &Profiler) -> Vec<Cost> {
    profiler.profile().functions()
}

#[test]
fn loops_that_make_no_call_get_their_time() -> Result<()> {
    let script = "local function adds() local x = 0 for i = 1, 9e6 do x = x + i end end
                  local function powers() local x, i = 0, 0 while i < 2e5 do x, i = i ^ 1.5, i + 1 end end
                  for i = 1, 3 do timed('adds', adds) timed('powers', powers) end";
    check_shares(script, functions).map(drop)
}

#[test]
fn lines_get_the_time_of_their_loops() -> Result<()> {
    let script = "local start = now()
                  for i = 1, 3e7 do end
                  local middle = now()
                  for i = 1, 1e7 do end
                  times['game.lua:2'], times['game.lua:4'] = middle - start, now() - middle";
    check_shares(script, |profiler| profiler.profile().lines()).map(drop)
}

#[test]
fn every_kind_of_loop_counts_for_its_first_line() -> Result<()> {
    for text in [
        "while i < 3e6 do\n i = i + 1\n last = i\n end",
        "while i < 3e6 do\n i = i + 1\n if i < 0 then\n i = 0\n end\n end",
        "repeat i = i + 1\n last = i\n until i > 3e6",
        "for _ in pairs(list) do\n i = i + 1\n last = i\n end",
    ] {
        let mut lua = Lua::new()?;
        let s = &mut *lua.scope();
        s.run("list = {} for i = 1, 1e6 do list[i] = i end")?;
        let profiler = Profiler::start(s)?;
        s.run(Chunk::new(format!("local i = 0\n{text}")).name("loop.lua"))?;
        let lines = profiler.profile().lines();
        assert_eq!(lines[0].name, "loop.lua:2", "{text}");
    }
    Ok(())
}

#[test]
fn native_functions_get_their_time_and_the_code_after_them_does_not() -> Result<()> {
    let script = "local function spin() for i = 1, 1e6 do end end
                  local text = ('ab'):rep(2e6)
                  local function join() local joined = text .. '!' end
                  for i = 1, 20 do
                    timed('sleep [host]', sleep, 0.002) timed('spin', spin)
                    timed('string.upper', string.upper, text) timed('spin', spin)
                    timed('join', join) timed('spin', spin)
                  end";
    let callbacks = check_shares(script, functions)?.profile().callbacks();
    assert_eq!(callbacks[0].name, "sleep [host]");
    assert!(callbacks.iter().all(|it| it.name.ends_with("[host]")));
    Ok(())
}

#[test]
fn coroutines_tail_calls_and_deep_recursion_keep_their_callers() -> Result<()> {
    let script = "local function spin() for i = 1, 1e7 do end end
                  local function resumes() coroutine.wrap(function() pcall(spin) end)() end
                  local function last() for i = 1, 1e7 do end end
                  local function first() return last() end
                  local function down(n) if n == 0 then spin() else down(n - 1) end end
                  timed('resumes', resumes) timed('last', first) timed('down', down, 10000)";
    let folded = check_shares(script, functions)?.profile().folded();
    let through_coroutine = "resumes (game.lua:2);function [library];function (game.lua:2);\
                             pcall [library];spin (game.lua:1);spin at game.lua:1 ";
    assert!(folded.contains(through_coroutine), "{folded}");
    assert!(folded.contains("down (game.lua:5);[left out];down (game.lua:5);spin "), "{folded}");
    Ok(())
}

#[test]
fn time_between_the_hosts_calls_counts_for_nothing() -> Result<()> {
    let mut lua = Lua::builder().budget(Budget::Time(Duration::from_secs(60))).build()?;
    let s = &mut *lua.scope();
    s.run("function think() for i = 1, 2e5 do end end function fail() think() error('no') end")?;
    let (profiler, mut inside) = (Profiler::start(s)?, Duration::ZERO);
    s.as_one_call(|s| {
        for name in ["think", "fail"].repeat(10) {
            let start = Instant::now();
            assert_eq!(s.call_global::<()>(name, ()).is_ok(), name == "think");
            inside += start.elapsed();
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    })?;
    let total = profiler.profile().total();
    assert!(
        !total.is_zero() && total < inside + Duration::from_millis(4),
        "{total:?} of {inside:?}"
    );

    profiler.stop(s);
    s.call_global::<()>("think", ())?;
    assert_eq!(profiler.profile().total(), total);
    profiler.clear();
    assert_eq!(profiler.profile().folded(), "");
    #[cfg(not(target_family = "wasm"))]
    assert!(profiler.profile().flame_graph()?.contains("too short"));
    Ok(())
}

#[test]
fn a_budget_of_work_stops_a_script_at_the_same_place_as_without() -> Result<()> {
    let stop = |is_profiled: bool| {
        let mut lua = Lua::builder().budget(Budget::Work(20_000_000)).build()?;
        let s = &mut *lua.scope();
        let engine = lua_safe::engine::Engine::new(s, Default::default())?;
        engine.tasks().set_turn(Budget::Work(3_000));
        s.register("add", |a: f64, b: f64| a + b)?;
        s.register("shout", |text: &str| text.to_uppercase())?;
        let _profiler = is_profiled.then(|| Profiler::start(s)).transpose()?;
        let before = s.work_of(Owner::GAME);
        s.run(
            "n = 0
             function work()
               while true do
                 n = add(n, #shout(('x'):rep(n % 70)) * 0 + 1)
                 local _ = (Vector3(n, 0, 0) * 2):Length(), { n }
               end
             end
             runProcess(work)",
        )?;
        (0..100).try_for_each(|_| engine.step(s, FRAME))?;
        let after_turns: u64 = s.global("n")?;
        assert_eq!(s.run("work()").unwrap_err().kind(), ErrorKind::TimeLimit);
        Ok::<_, lua_safe::Error>((
            after_turns,
            s.global::<u64>("n")?,
            s.work_of(Owner::GAME) - before,
        ))
    };
    assert_eq!(stop(true)?, stop(false)?);
    Ok(())
}

#[test]
fn names_stay_text() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let profiler = Profiler::start(s)?;
    s.run(
        r##"local code = 'local t = { ["# a;b\\n<i>&\\255 7"] = function() for i = 1, 1e6 do end end } select(2, next(t))()'
           loadstring(code, '@c; d\r\1]]> 8')()"##,
    )?;
    let (profile, file) = (profiler.profile(), r"c\x3b d\r\u{1}]]> 8");
    let label = format!(r"# a\x3bb\n<i>&\xff 7 ({file}:1)");
    let is_whole = |line: &str| {
        line.starts_with("[game];") && line.rsplit(' ').next().unwrap().parse::<u64>().is_ok()
    };
    assert!(profile.folded().lines().all(is_whole));
    assert!(profile.folded().split(';').any(|frame| frame == label), "{}", profile.folded());
    let escaped = label.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    #[cfg(not(target_family = "wasm"))]
    assert!(profile.flame_graph()?.contains(&format!("<title>{escaped} (")));
    #[cfg(not(target_family = "wasm"))]
    assert_eq!(profile.save("profile.txt").unwrap_err().kind(), ErrorKind::Misuse);
    Ok(())
}

#[test]
fn the_last_frame_names_its_handlers_and_their_mods() {
    let script = "Guard = ScriptObject()
                  function Guard:Update() if is_alarmed then sleep(0.03) end end
                  CreateScriptObject('Guard')
                  local function patrol() while true do waitFrames(1) sleep(0.002) end end
                  runProcess(patrol)";
    with_engine(script, |s, engine, _| {
        add_clock(s)?;
        let environment = s.create_environment()?;
        engine.install(s, environment)?;
        let owner = s.create_owner(environment)?;
        s.set_owner_name(owner, "weather")?;
        let rain = "local function rain() for i = 1, 1e6 do end end Hooks:Add('Update', 1, rain)";
        s.run(Chunk::new(rain).name("rain.lua").environment(environment))?;
        let profiler = Profiler::start(s)?;

        s.set_global("is_alarmed", true)?;
        engine.step(s, FRAME)?;
        let frame = profiler.last_frame();
        assert!(seconds(&frame, "Guard:Update (game.lua:2)") >= 0.029, "{frame:?}");
        assert!(seconds(&frame, "patrol (game.lua:4)") >= 0.0019, "{frame:?}");
        assert!(frame.is_sorted_by(|a, b| a.time >= b.time));
        let rain = frame.iter().find(|it| it.mod_name.is_some()).unwrap().to_string();
        assert!(rain.ends_with(" ms  rain (rain.lua:1) of mod 'weather'"), "{rain}");

        s.set_global("is_alarmed", false)?;
        engine.step(s, FRAME)?;
        assert!(seconds(&profiler.last_frame(), "Guard") < 0.029);
        let profile = profiler.profile();
        assert!(
            seconds(&profile.mods(), "weather") > 0.0 && seconds(&profile.mods(), "game") > 0.03
        );
        assert!(profile.folded().contains("[mod weather];rain (rain.lua:1);rain at rain.lua:1 "));
        assert!(
            profile
                .folded()
                .contains("[game];patrol (game.lua:4);patrol at game.lua:4;sleep [host] ")
        );
        Ok(())
    });
}

#[test]
fn sampling_goes_on_after_a_restore_and_can_start_and_stop_in_a_callback() -> Result<()> {
    let mut lua = Lua::new()?;
    lua.scope().run("function think() for i = 1, 1e6 do end end")?;
    let snapshot = lua.snapshot()?;
    let profiler = Profiler::start(&mut lua.scope())?;
    lua.scope().run("function undone() for i = 1, 1e6 do end end undone()")?;
    lua.restore(&snapshot)?;
    let s = &mut *lua.scope();
    s.run("collectgarbage() think()")?;
    assert!(
        seconds(&functions(&profiler), "undone") > 0.0
            && seconds(&functions(&profiler), "think") > 0.0
    );

    let inner = std::sync::Arc::new(std::sync::OnceLock::new());
    let (started, stopped) = (inner.clone(), inner.clone());
    s.register("start", move |s: &mut Scope| Profiler::start(s).map(|it| drop(started.set(it))))?;
    s.register("stop", move |s: &mut Scope| stopped.get().unwrap().stop(s))?;
    s.run("start() think() stop() local function later() for i = 1, 1e6 do end end later()")?;
    let costs = functions(inner.get().unwrap());
    assert!(seconds(&costs, "think") > 0.0 && seconds(&costs, "later") == 0.0);
    Ok(())
}
