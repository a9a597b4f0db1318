//! What the host holds of the engine, and loading into a game that is being played.

use super::Game;
use crate::support::{Failures, Label};
use lua_safe::engine::{DrawBuffer, ScriptFunction, TaskStatus, Tasks, VariantMap, Vector2};
use lua_safe::{ErrorKind, Local, Lua, Nil, Result, Scope};

const OLD_GAME: &str = "
    Ghost = ScriptObject()
    function Ghost:Update() print('ghost') end
    function Ghost:Stop() print('ghost stops') end
    CreateScriptObject('Ghost')
    Hooks:Add('Update', 1, function() print('old hook') end)
    SubscribeToEvent('Update', function() print('old event') end)
    function haunt() while true do waitFrames() print('old task') end end";

#[test]
fn loading_replaces_the_game_that_is_being_played_and_runs_none_of_it() -> Result<()> {
    let snapshot =
        Game::started("runProcess(function() waitFrames() print('new', haunt) end)").write();
    let mut game = Game::started(OLD_GAME);
    let task = game.engine.tasks().start_global(&mut game.lua.scope(), "haunt", ())?.unwrap();
    game.read(&snapshot)?;
    assert_eq!((game.play(2).as_str(), task.status()), ("new nil", TaskStatus::Cancelled));
    Ok(())
}

#[test]
fn a_load_that_fails_late_changes_nothing() -> Result<()> {
    let snapshot = Game::started("node = new_node(4) runProcess(waitFrames)").write();
    let mut game = Game::started(OLD_GAME);
    let task = game.engine.tasks().start_global(&mut game.lua.scope(), "haunt", ())?.unwrap();
    game.engine.saves().add_host_class("Node", |_, _: super::Node| Ok(0), |_, _| Ok(None));
    let error = game.read(&snapshot).unwrap_err();
    assert!(error.to_string().contains("Node 4, which the host does not have"), "{error}");
    assert_eq!(game.play(1), "old task | ghost | old event | old hook");
    assert_eq!(task.status(), TaskStatus::Waiting);
    Ok(())
}

#[test]
fn the_engines_handles_need_no_names() -> Result<()> {
    let script = "Pen = ScriptObject() CreateScriptObject(new_node(1), 'Pen')
        function greet() return 'saved' end
        Hooks:Add('Draw', 1, function(_, buffer) kept = kept or buffer kept:Add { text = 'ink' } end)
        runProcess(waitSignal, {}) runProcess(error, {})";
    let mut game = Game::started(script);
    let s = &mut *game.lua.scope();
    let mut buffer = DrawBuffer::<Label>::new(s, game.engine.hooks())?;
    buffer.draw(s)?;
    let held = (
        game.engine.objects().list(s)?,
        game.engine.tasks().list(s)?,
        ScriptFunction::get(s, "greet")?,
        game.engine.events().subscribe(s, "Ping", || ())?,
    );
    let snapshot = s.write_snapshot(b"")?;
    drop(held);

    let mut game = Game::started("function greet() return 'new' end");
    let s = &mut *game.lua.scope();
    let greet = ScriptFunction::get(s, "greet")?;
    let mut buffer = DrawBuffer::<Label>::new(s, game.engine.hooks())?;
    s.read_snapshot(&snapshot)?;
    assert_eq!(greet.call::<String>(s, ())?, "saved");
    assert_eq!(buffer.draw(s)?, [Label { text: "ink".into() }]);
    Ok(())
}

#[test]
fn a_map_that_the_host_keeps_is_named_or_refused() -> Result<()> {
    let mut game = Game::new();
    let s = &mut *game.lua.scope();
    let map = VariantMap::new(s)?;
    map.set(s, "Gold", 7)?;
    s.set_global("shared", &map)?;
    assert!(s.write_snapshot(b"").unwrap_err().to_string().contains("shared"));
    s.name_handle("purse", map.handle())?;
    let snapshot = s.write_snapshot(b"")?;

    let mut game = Game::new();
    let s = &mut *game.lua.scope();
    let map = VariantMap::new(s)?;
    s.name_handle("purse", map.handle())?;
    s.read_snapshot(&snapshot)?;
    s.run("shared.Gold = shared.Gold:GetInt() + 1")?;
    assert_eq!(map.get::<i32>(s, "Gold")?, 8);
    Ok(())
}

fn subscribe(game: &mut Game, event: &str) -> Result<lua_safe::engine::Subscription> {
    let say = |s: &mut Scope| s.run("print('host')");
    game.engine.events().subscribe(&mut game.lua.scope(), event, say)
}

#[test]
fn the_hosts_subscriptions_get_their_places_back() -> Result<()> {
    let mut game = Game::started("SubscribeToEvent('Ping', function() print('first') end)");
    subscribe(&mut game, "Ping")?;
    game.run("Ear = ScriptObject() CreateScriptObject('Ear'):SubscribeToEvent('Ping', function() print('last') end)");
    let snapshot = game.write();
    let ping = |game: &mut Game| {
        game.engine.events().send(&mut game.lua.scope(), "Ping", Nil)?;
        Ok::<_, lua_safe::Error>(game.play(0))
    };

    let mut before = Game::new();
    let subscription = subscribe(&mut before, "Ping")?;
    subscribe(&mut before, "Update")?;
    before.read(&snapshot)?;
    assert_eq!(
        (ping(&mut before)?.as_str(), before.play(1).as_str()),
        ("first | host | last", "host")
    );
    before.engine.events().unsubscribe(&mut before.lua.scope(), &subscription)?;
    assert_eq!(ping(&mut before)?, "first | last");

    let mut after = Game::new();
    after.read(&snapshot)?;
    let missed = ping(&mut after)?;
    assert!(
        missed.starts_with("first | last | in event 'Ping': the host has not subscribed"),
        "{missed}"
    );
    subscribe(&mut after, "Ping")?;
    assert_eq!(ping(&mut after)?, "first | host | last");
    Ok(())
}

#[test]
fn a_scheduler_alone_is_saved_and_its_tasks_are_found_by_their_ids() -> Result<()> {
    let set_up = |s: &mut Scope<'_>| {
        let (tasks, globals) = (Tasks::new(s, Failures::default().sink())?, s.globals()?);
        tasks.install(s, globals).map(|()| tasks)
    };
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let tasks = set_up(s)?;
    s.run("function walk(to) waitSeconds(1) arrived = to.y end")?;
    let id = tasks.start_global(s, "walk", Vector2::new(3.0, 4.0))?.unwrap().id();
    tasks.wake(s, 0.75)?;
    let snapshot = s.write_snapshot(b"")?;

    let error = Game::new().read(&snapshot).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Conversion && error.to_string().contains("engine"),
        "{error}"
    );

    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let tasks = set_up(s)?;
    s.read_snapshot(&snapshot)?;
    let task = tasks.get(id).unwrap();
    tasks.wake(s, 0.25)?;
    assert_eq!((task.status(), tasks.get(id)), (TaskStatus::Done, None));
    let arrived: Local = s.global("arrived")?;
    assert_eq!(s.read::<f32>(arrived)?, 4.0);
    Ok(())
}
