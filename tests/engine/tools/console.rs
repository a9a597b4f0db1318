use crate::support::{FRAME, with_engine};
use lua_safe::console::{Answer, Console};
use lua_safe::engine::{ErrorSink, Tasks};
use lua_safe::{Budget, ErrorKind, Lua, Result, Scope};

#[track_caller]
fn shown(console: &mut Console, s: &mut Scope<'_>, line: &str) -> String {
    match console.enter(s, line) {
        Ok(Answer::Values(values)) => values.join(", "),
        Ok(Answer::Unfinished) => "unfinished".to_owned(),
        Ok(_) => "waiting".to_owned(),
        Err(error) => format!("error: {error}"),
    }
}

#[test]
fn entries_are_expressions_or_statements_over_any_number_of_lines() -> Result<()> {
    let mut lua = Lua::new()?;
    let (s, console) = (&mut *lua.scope(), &mut Console::new());
    assert_eq!(shown(console, s, "list = { 1, 'two', [true] = {} }"), "");
    assert_eq!(shown(console, s, "#list, list, nil"), "2, { 1, \"two\", [true] = {} }, nil");
    assert_eq!(shown(console, s, "if list then"), "unfinished");
    assert_eq!(shown(console, s, "error('no') end"), "error: console:2: no");
    assert_eq!(console.entry(), "if list then\nerror('no') end");
    assert_eq!(shown(console, s, "1 +"), "unfinished");
    console.cancel(s)?;
    assert_eq!(shown(console, s, "=3"), "3");
    assert!(shown(console, s, "print('open").contains("unfinished string"));
    assert_eq!(shown(console, s, "#'two\\"), "unfinished");
    assert_eq!(shown(console, s, "lines'"), "9");
    let literal = r#"{ ["end"] = "\0001é\255\u{9b}\n" }"#;
    assert_eq!(shown(console, s, literal), literal);
    let long = shown(console, s, "{ 'x' .. ('é'):rep(1e5) }");
    assert!(long.len() < 11_000 && long.contains("éé\"... (200001 bytes)"));
    Ok(())
}

#[test]
fn globals_fields_and_inherited_methods_are_completed() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    s.run("word = 'a' npc = setmetatable({ hp = 1, [1] = 2, ['h p'] = 3 }, { __index = { heal = print } })")?;
    let mut complete =
        |text| Console::new().complete(s, text).map(|it| (it.start, it.names.join(" ")));
    assert_eq!(complete("é = setm")?, (5, "setmetatable".to_owned()));
    assert_eq!(complete("x..npc:h")?, (7, "heal hp".to_owned()));
    assert_eq!(complete("f(word:up")?.1, "upper");
    assert!(complete("nothing.a")?.1.is_empty() && complete("npc.hp.")?.1.is_empty());
    Ok(())
}

#[test]
fn an_entry_waits_as_a_task_while_others_are_entered() {
    with_engine("", |s, engine, _| {
        let console = &mut Console::new();
        assert_eq!(shown(console, s, "waitSignal('door')"), "waiting");
        assert_eq!(shown(console, s, "waitFrames(2) error({})"), "waiting");
        assert_eq!(shown(console, s, "error('at once')"), "error: console:1: at once");
        engine.step(s, FRAME)?;
        assert!(console.poll().is_none());
        engine.step(s, FRAME)?;
        assert!(console.poll().unwrap().unwrap_err().traceback().is_some());
        assert_eq!(shown(console, s, "signal('door', { 5 })"), "");
        assert_eq!(console.poll().unwrap()?, ["true", "{ 5 }"]);
        assert!(!console.is_waiting());

        assert_eq!(shown(console, s, "waitSeconds(9)"), "waiting");
        console.cancel(s)?;
        assert_eq!(engine.tasks().count(), 0);
        Ok(())
    });
}

#[test]
fn an_entry_that_a_restore_has_undone_is_answered() -> Result<()> {
    let mut lua = Lua::new()?;
    let tasks = Tasks::new(&mut lua.scope(), ErrorSink::default())?;
    let mut console = Console::new().with_tasks(&tasks);
    assert_eq!(shown(&mut console, &mut lua.scope(), "coroutine.yield() return 'old'"), "waiting");
    let snapshot = lua.snapshot()?;
    assert_eq!(shown(&mut console, &mut lua.scope(), "coroutine.yield() return 'new'"), "waiting");
    lua.restore(&snapshot)?;
    tasks.wake(&mut lua.scope(), FRAME)?;
    assert_eq!(console.poll().unwrap()?, ["old"]);
    assert_eq!(console.poll().unwrap().unwrap_err().to_string(), "the entry was cancelled");
    Ok(())
}

#[test]
fn entries_and_their_printing_are_under_the_limits() {
    with_engine("", |s, engine, _| {
        s.set_budget(Budget::Work(100_000));
        let console = &mut Console::new();
        for entry in [
            "while true do end",
            "setmetatable({}, { __tostring = function() while true do end end })",
        ] {
            assert_eq!(console.enter(s, entry).unwrap_err().kind(), ErrorKind::TimeLimit);
        }
        assert_eq!(shown(console, s, "waitFrames(1) while true do end"), "waiting");
        assert!(engine.step(s, FRAME).is_err() && console.poll().unwrap().is_err());
        assert_eq!(shown(console, s, "1"), "1");
        engine.step(s, FRAME)
    });
}

#[test]
fn a_mods_console_has_its_globals_and_its_limits_and_follows_a_reload() {
    let folder = tempfile::tempdir().unwrap();
    let weather = folder.path().join("weather");
    std::fs::create_dir(&weather).unwrap();
    std::fs::write(weather.join("mod.toml"), "name = 'weather'\nversion = '1.0.0'").unwrap();
    std::fs::write(weather.join("init.lua"), "clouds = 3").unwrap();
    with_engine("secret = 1", |s, engine, _| {
        engine.mods().set_budget(s, Budget::Work(100_000))?;
        engine.mods().set_memory_limit(s, 1 << 20)?;
        engine.mods().load(s, folder.path())?;
        let weather = engine.mods().get("weather").unwrap();
        let console = &mut Console::for_mod(&weather);
        assert_eq!(shown(console, s, "clouds = clouds + 1 return clouds, secret"), "4, nil");
        assert_eq!(console.complete(s, "clo")?.names, ["clouds"]);
        assert_eq!(console.enter(s, "while true do end").unwrap_err().kind(), ErrorKind::TimeLimit);
        engine.mods().set_budget(s, None)?;
        assert_eq!(console.enter(s, "('x'):rep(2e6)").unwrap_err().kind(), ErrorKind::Memory);
        engine.step(s, FRAME)?;
        assert!(weather.is_running());

        engine.mods().reload(s, "weather")?;
        assert_eq!(shown(console, s, "clouds"), "3");
        assert_eq!(shown(console, s, "waitSeconds(9)"), "waiting");
        engine.mods().disable(s, "weather")?;
        assert!(console.poll().unwrap().is_err());
        assert_eq!(shown(console, s, "clouds"), "error: mod 'weather' is not running");
        Ok(())
    });
}
