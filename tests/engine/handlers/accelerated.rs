//! What the interpreter does by itself for the engine, against the engine's own Lua and Rust.

use lua_safe::engine::{Engine, ErrorSink};
use lua_safe::{Budget, ErrorKind, Lua, Result, Scope};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Under a hook, every accelerated function is its fallback.
fn compare(generator: &str, rounds: usize) -> Result<()> {
    let run = |is_hooked: bool| -> Result<(Vec<String>, Vec<String>)> {
        let failures = Arc::new(Mutex::new(Vec::new()));
        let reported = Arc::clone(&failures);
        let sink = ErrorSink::new(move |it| reported.lock().unwrap().push(it.to_string()));
        let mut lua = Lua::new()?;
        let mut s = lua.scope();
        let _engine = Engine::new(&mut s, sink)?;
        if is_hooked {
            s.set_line_hook(|_, _| Ok(()))?;
        }
        let generate = s.compile(generator)?;
        let seen = s.call(generate, (20_011, rounds))?;
        Ok((seen, failures.lock().unwrap().clone()))
    };
    let (quick, plain) = (run(false)?, run(true)?);
    assert!(quick.0.len() > rounds && !quick.1.is_empty());
    assert_eq!(quick, plain);
    Ok(())
}

#[test]
fn generated_handlers_see_the_same_with_a_hook_as_without() -> Result<()> {
    compare(include_str!("accelerated.lua"), 600)
}

#[test]
fn generated_maps_and_events_show_the_same_with_a_hook_as_without() -> Result<()> {
    compare(include_str!("accelerated_maps.lua"), 4000)
}

#[test]
fn generated_tasks_see_the_same_with_a_hook_as_without() -> Result<()> {
    compare(include_str!("accelerated_tasks.lua"), 2000)
}

/// A reading of the clock is used for several handlers, but never across a callback.
#[test]
fn a_handler_is_not_blamed_for_the_time_of_a_callback_before_it() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let engine = Engine::new(&mut s, ErrorSink::default())?;
    s.register("stall", |s: &mut Scope| {
        s.run("for _ = 1, 2000 do end  Hooks:Call('Inner', 1)")?;
        std::thread::sleep(Duration::from_millis(250));
        Ok(())
    })?;
    s.run(
        "calls = 0
         Hooks:Add('Inner', 1, function(_, n) calls = calls + 1  for _ = 1, n do end end)
         Hooks:Add('Outer', 1, function() Hooks:Call('Inner', 1)  stall()  Hooks:Call('Inner', 1e6) end)",
    )?;
    s.set_budget(Budget::Time(Duration::from_millis(200)));
    let error = engine.hooks().call(&mut s, "Outer", ()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TimeLimit);
    assert!(!error.to_string().contains("'Inner'"), "{error}");
    s.set_budget(None);
    assert_eq!(s.eval::<u32>("calls = 0  Hooks:Call('Inner', 1)  return calls")?, 1);
    Ok(())
}
