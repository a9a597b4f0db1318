use crate::support::{FRAME, with_engine};
use lua_safe::console::Console;
use lua_safe::coverage::Coverage;
use lua_safe::heap::{HeapReport, Share};
use lua_safe::profiler::Profiler;
use lua_safe::{Budget, Chunk, Lua, Owner, Result, Scope};

fn names(shares: &[Share], count: usize) -> Vec<&str> {
    shares.iter().take(count).map(|it| it.name.as_str()).collect()
}

#[test]
fn bytes_by_mod_are_the_accounts_and_holders_have_their_paths() {
    with_engine("rooms = { hall = { dust = ('d'):rep(8e5) } }", |s, engine, _| {
        let environment = s.create_environment()?;
        engine.install(s, environment)?;
        let owner = s.create_owner(environment)?;
        s.set_owner_name(owner, "weather")?;
        let script = "cache = {} for i = 1, 300 do cache[i] = ('x'):rep(1e4) .. i end local garbage = ('g'):rep(5e6)";
        s.run(Chunk::new(script).environment(environment))?;

        let report = HeapReport::take(s)?;
        let mods: Vec<_> =
            report.mods().into_iter().map(|it| (it.name, it.bytes as usize)).collect();
        assert_eq!(
            mods,
            [("weather".into(), s.memory_of(owner)), ("(game)".into(), s.memory_of(Owner::GAME))]
        );
        assert_eq!(report.total() as usize, s.memory_used());
        assert!(report.holders().iter().all(|it| !it.name.contains("upvalue")), "{report}");
        let holders = report.holders();
        assert_eq!(names(&holders, 2), ["mods.weather.cache", "rooms.hall.dust"], "{report}");
        assert!((3_000_000..3_060_000).contains(&holders[0].bytes) && mods[0].1 < 3_200_000);
        assert_eq!(
            format!("{report:.1}").lines().last().unwrap(),
            format!("{:>12}  mods.weather.cache", holders[0].bytes)
        );
        Ok(())
    });
}

#[test]
fn a_comparison_shows_leaks_in_hooks_objects_tasks_and_linked_lists() {
    let script = "big = ('b'):rep(5e6)
                  local seen = {}
                  Hooks:Add('Update', 1, function() seen[#seen + 1] = ('s'):rep(4000) .. #seen end)
                  Guard = ScriptObject()
                  function Guard:Start() self.log = {} end
                  function Guard:Update() self.log[#self.log + 1] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12 } end
                  for i = 1, 10 do CreateScriptObject('Guard') end
                  runProcess(function()
                    local trail = {}
                    while true do waitFrames(1) trail[#trail + 1] = ('t'):rep(1000) .. #trail end
                  end)
                  Hooks:Add('Update', 2, function() head = { next = head, text = ('h'):rep(300) .. #seen } end)";
    with_engine(script, |s, engine, _| {
        engine.step(s, FRAME)?;
        let before = HeapReport::take(s)?;
        (0..200).try_for_each(|_| engine.step(s, FRAME))?;
        let growth = HeapReport::take(s)?.since(&before);
        let leaks = [
            "upvalue 'seen' of the function at game.lua:3",
            "(an object of Guard).log",
            "local 'trail' of a coroutine in the function at game.lua:8",
            "head.next",
        ];
        assert_eq!(names(&growth.holders(), 4), leaks, "{growth}");
        assert!(growth.to_string().starts_with(&format!("Growth: +{} bytes\n", growth.total())));
        assert!(before.since(&before).holders().is_empty());
        Ok(())
    });
}

#[test]
fn an_object_is_one_holder_with_its_contents() {
    with_engine("scores = VariantMap() for i = 1, 9000 do scores[i] = 'p' .. i end", |s, _, _| {
        let report = HeapReport::take(s)?;
        let names: Vec<_> = report.holders().into_iter().map(|it| it.name).collect();
        assert_eq!(names[0], "scores", "{report}");
        assert!(names.iter().all(|name| !name.contains("attachments")), "{report}");
        Ok(())
    });
}

#[test]
fn a_report_runs_no_script_and_is_stopped_by_no_limit() -> Result<()> {
    let mut lua = Lua::builder().trusted().build()?;
    let s = &mut *lua.scope();
    let (spy, spied) = std::sync::mpsc::channel();
    s.register("spy", move || spy.send(()).is_ok())?;
    s.register("largest", |s: &mut Scope| {
        HeapReport::take(s).map(|it| it.holders()[0].name.clone())
    })?;
    s.run(
        "odd = setmetatable({ [{}] = io.stdout, ['a\\nb'] = {} }, { __index = spy, __tostring = spy, __len = spy })
         for i = 1, 1e4 do odd['a\\nb'][i] = {} end
         proxy = newproxy(true) getmetatable(proxy).__gc = spy",
    )?;
    let ask = s.compile("return largest()")?;
    let _kept = s.create_function(|| ()).and_then(|it| s.keep(it))?;
    s.set_budget(Budget::Work(500));
    assert_eq!(s.call::<String>(ask, ())?, r#"odd["a\nb"]"#);
    s.set_global("proxy", false)?;
    s.set_memory_limit(1000);
    assert!(HeapReport::take(s)?.total() > 500_000);
    assert!(spied.try_recv().is_err());
    s.set_memory_limit(None);
    s.set_budget(None);
    s.collect_garbage()?;
    assert_eq!(spied.try_iter().count(), 1);
    Ok(())
}

#[test]
fn no_tool_keeps_a_snapshot_from_being_written_and_all_go_on_after_it_is_read() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let (profiler, coverage, mut console) =
        (Profiler::start(s)?, Coverage::start(s), Console::new());
    s.run(Chunk::new("function think()\nfor i = 1, 1e5 do end\nend").name("ai.lua"))?;
    let _error = console.enter(s, "error({})").unwrap_err();
    let _report = HeapReport::take(s)?;
    let bytes = s.write_snapshot(&[])?;
    s.read_snapshot(&bytes)?;
    profiler.clear();
    console.enter(s, "think()")?;
    assert_eq!(profiler.profile().lines()[0].name, "ai.lua:2");
    assert_eq!(coverage.report().files[0].lines[&2], 100_001);
    assert_eq!(HeapReport::take(s)?.total() as usize, s.memory_used());
    Ok(())
}
