//! Finding the mod that is at fault, and ending it.

use super::add_mod;
use crate::support::{FRAME, said, with_engine};
use lua_safe::engine::{Engine, ErrorSink};
use lua_safe::{Budget, Chunk, ErrorKind, Local, Lua, Nil, Result, Scope, Table};

const HOST: &str = "
    Player = ScriptObject() player = CreateScriptObject('Player')
    player.radio = Hooks.new()
    Hooks:Add('Update', 'host', function() player.hooks:Call('Ping') player.radio:Call('Ping') end)";

const MOD: &str = "
    local function speak(what) return function() say(name .. what) end end
    Hooks:Add('Update', 1, speak 'H')
    player.hooks:Add('Ping', 1, speak 'O')
    player.radio:Add('Ping', 1, speak 'R')
    SubscribeToEvent('Update', speak 'E')
    local function loop(what) while true do waitFrames(1) say(name .. what) end end
    runProcess(pcall, loop, 'T')
    player:runProcess(loop, 'P')
    Thing = ScriptObject()
    Thing.Update = speak 'U'
    function Thing:Stop()
        say(name .. 'Stop')
        Hooks:Add('Update', 2, speak '!') SubscribeToEvent('PostUpdate', speak '!')
        runProcess(loop, '!') CreateScriptObject('Thing')
    end
    CreateScriptObject('Thing')";

#[test]
fn a_mod_that_is_uninstalled_leaves_nothing_running_and_the_others_go_on() {
    with_engine(HOST, |s, engine, _| {
        let (a, b) = (add_mod(s, engine, "a")?, add_mod(s, engine, "b")?);
        s.run(Chunk::new(MOD).environment(&a))?;
        s.run(Chunk::new(MOD).environment(&b))?;
        engine.step(s, FRAME)?;
        assert_eq!(said(s), "aT aP bT bP aU bU aE bE aO bO aR bR aH bH");

        engine.uninstall(s, &a)?;
        engine.uninstall(s, &a)?;
        engine.step(s, FRAME)?;
        assert_eq!(said(s), "aStop bT bP bU bE bO bR bH");
        let tasks = engine.tasks().list(s)?;
        assert!(
            tasks.iter().all(|task| s.raw_equal(task.environment.as_ref().unwrap(), &b).unwrap())
        );

        let globals = s.globals()?;
        assert_eq!(engine.uninstall(s, globals).unwrap_err().kind(), ErrorKind::Misuse);
        Ok(())
    });
}

#[test]
fn a_stop_that_runs_away_does_not_keep_its_mod_installed() {
    let script = "
        Thing = ScriptObject()
        function Thing:Update() say('alive') end
        function Thing:Stop() while true do end end
        CreateScriptObject('Thing') CreateScriptObject('Thing')";
    with_engine("", |s, engine, _| {
        let stubborn = add_mod(s, engine, "a")?;
        s.run(Chunk::new(script).environment(&stubborn))?;
        s.set_budget(Budget::Work(100_000));
        let tries = (0..2).map(|_| engine.uninstall(s, &stubborn).is_ok());
        assert_eq!(tries.collect::<Vec<_>>(), [false, true]);
        engine.step(s, FRAME)?;
        assert_eq!(said(s), "");
        Ok(())
    });
}

#[test]
fn each_failure_names_its_mod_and_ending_a_hog_gives_its_memory_back() -> Result<()> {
    let (sender, failures) = std::sync::mpsc::channel();
    let mut lua = Lua::builder().memory_limit(4 << 20).record_api().build()?;
    let s = &mut *lua.scope();
    let engine = Engine::new(s, ErrorSink::new(move |it| sender.send(it.clone()).unwrap()))?;
    engine.enable_reload(s)?;
    let script = "
        local function grab() return ('x'):rep(1e7) end
        Hooks:Add('Update', 'same', grab) SubscribeToEvent('Update', grab)
        runProcess(function() waitFrames(1) grab() end) runProcess(waitSignal, 'never')
        Thing = ScriptObject() Thing.Update, Thing.DelayedStart = grab, grab CreateScriptObject('Thing')";
    let [hog, other] = [add_mod(s, &engine, "hog")?, add_mod(s, &engine, "other")?];
    for environment in [&hog, &other] {
        s.run(Chunk::new(script).environment(environment))?;
    }
    engine.saves().add_environment(s, "hog", &hog)?;
    (0..3).try_for_each(|_| engine.step(s, FRAME))?;
    let of_hog = failures.try_iter().map(|it| s.raw_equal(it.environment().unwrap(), &hog));
    assert_eq!(of_hog.collect::<Result<Vec<_>>>()?, [true, false].repeat(5));

    s.collect_garbage()?;
    let before = s.memory_used();
    let filled = s.run(Chunk::new("while true do hoard = { hoard } end").environment(&hog));
    assert_eq!(filled.unwrap_err().kind(), ErrorKind::Memory);
    engine.uninstall(s, &hog)?;
    drop(hog);
    s.collect_garbage()?;
    assert!(s.memory_used() < 1 << 20, "{} bytes are left", s.memory_used());
    assert!(s.memory_used() < before, "{} bytes are left of {before}", s.memory_used());
    assert_eq!(s.memory_limit(), Some(4 << 20));
    Ok(())
}

#[test]
fn a_mod_that_has_been_uninstalled_never_runs_again() {
    let script = "
        Thing = ScriptObject()
        function begin() player.radio:Add('Ping', 1, function() say('hook') end) return pcall(runProcess, say, 'task') end
        module('quest', package.seeall)
        function go() while true do waitFrames(1) say('quest') end end";
    with_engine(HOST, |s, engine, _| {
        let environment = add_mod(s, engine, "a")?;
        s.run(Chunk::new(script).environment(&environment))?;
        engine.tasks().start_global_in(s, &environment, "quest.go", ())?;
        let begin: Local = s.get(&environment, "begin")?;
        engine.uninstall(s, &environment)?;
        let error = s.call::<bool>(begin, ()).unwrap_err().to_string();
        assert!(error.contains("mod 'a'"), "{error}");
        assert!(engine.objects().create_in(s, &environment, Nil, "Thing").is_err());
        engine.step(s, FRAME)?;
        assert_eq!(said(s), "");

        assert_eq!(engine.install(s, &environment).unwrap_err().kind(), ErrorKind::Misuse);
        Ok(())
    });
}

#[test]
fn the_host_learns_whose_hook_or_task_ran_away() {
    for script in
        ["Hooks:Add('Update', 1, spin)", "runProcess(function() waitFrames(1) spin() end)"]
    {
        with_engine("", |s, engine, _| {
            let environment = add_mod(s, engine, "a")?;
            let script = format!("function spin() while true do end end {script}");
            s.run(Chunk::new(script).environment(&environment))?;
            s.set_budget(Budget::Work(100_000));
            assert_eq!(engine.step(s, FRAME).unwrap_err().kind(), ErrorKind::TimeLimit);
            assert!(
                s.raw_equal(engine.take_runaway().unwrap().environment().unwrap(), &environment)?
            );
            assert!(engine.take_runaway().is_none());
            Ok(())
        });
    }
}

#[test]
fn a_mod_that_ends_while_its_file_runs_is_not_reloaded() -> Result<()> {
    let (mut game, engine) = crate::support::GameFolder::with_engine(&[("init.lua", "quit(_G)")]);
    let environment = add_mod(&mut game.lua.scope(), &engine, "a")?;
    let quit = |s: &mut Scope, environment: Local<Table>| Engine::of(s)?.uninstall(s, environment);
    game.lua.scope().register_in(&environment, "quit", quit)?;
    let error = game.resources.run_in(&mut game.lua.scope(), &environment, "init.lua").unwrap_err();
    assert!(error.to_string().contains("has been uninstalled"), "{error}");
    game.write("init.lua", "x = 1");
    assert_eq!(game.reload(), (0, vec![]));
    Ok(())
}

#[test]
fn ending_a_mod_costs_the_same_in_a_game_of_any_size() {
    let work = [10, 3000].map(|count| {
        let crowd = format!(
            "{HOST} for i = 1, {count} do
                 local object = CreateScriptObject('Player')
                 object.hooks:Add('Ping', 1, say) object:SubscribeToEvent('Ping', say)
                 Hooks:Add(i, 1, say) runProcess(waitSignal, 'never')
             end"
        );
        let mut work = 0;
        with_engine(&crowd, |s, engine, _| {
            let small = add_mod(s, engine, "a")?;
            s.run(Chunk::new(MOD).environment(&small))?;
            s.set_collector_running(false);
            work = s.as_one_call(|s| engine.uninstall(s, &small).map(|()| s.work_done()))?;
            assert_eq!(engine.tasks().count(), count);
            Ok(())
        });
        work
    });
    assert!(work[0] > 0 && work[1] < 2 * work[0], "{work:?}");
}

#[test]
fn what_a_mod_has_handed_to_others_or_made_through_them_ends_with_it() {
    let host = format!(
        "{HOST} api = {{}}
         function Player:Stop() say('stop') end
         function api.spawn() return CreateScriptObject('Player') end"
    );
    let script = "
        local hoard = ('x'):rep(2e6)
        player:SubscribeToEvent('Update', function() say(#hoard) end)
        function api.held() return hoard end
        api.spawn().hoard = hoard";
    with_engine(&host, |s, engine, _| {
        let before = s.memory_used();
        let environment = add_mod(s, engine, "a")?;
        s.scope().run(Chunk::new(script).environment(&environment))?;
        engine.uninstall(s, &environment)?;
        drop(environment);
        engine.step(s, FRAME)?;
        assert_eq!((said(s).as_str(), engine.objects().list(s)?.len()), ("stop", 1));
        (0..3).try_for_each(|_| s.collect_garbage())?;
        assert!(s.memory_used() < before + 500_000, "{} bytes stay", s.memory_used() - before);
        Ok(())
    });
}

#[test]
fn what_a_mod_has_made_with_new_is_freed_when_it_ends() {
    with_engine("", |s, engine, _| {
        let (environment, before) = (add_mod(s, engine, "a")?, s.memory_used());
        s.run(Chunk::new("VectorBuffer:new(('x'):rep(4e6))").environment(&environment))?;
        s.collect_garbage()?;
        assert!(s.memory_used() > 4_000_000);
        engine.uninstall(s, &environment)?;
        (0..2).try_for_each(|_| s.collect_garbage())?;
        assert!(s.memory_used() < before + 100_000, "{}", s.memory_used());
        Ok(())
    });
}
