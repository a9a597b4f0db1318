//! Frames near a memory limit: who is blamed, and that the collector's work costs no handler its turn.

use lua_safe::engine::{Engine, ErrorSink, Failure};
use lua_safe::{Budget, Chunk, ErrorKind, Lua, Owner, Result, Scope};
use std::sync::mpsc::{Receiver, channel};

fn start(s: &mut Scope) -> Result<(Engine, Receiver<Failure>)> {
    let (sender, failures) = channel();
    let sink = ErrorSink::new(move |failure| drop(sender.send(failure.clone())));
    Ok((Engine::new(s, sink)?, failures))
}

fn add_mod(s: &mut Scope, engine: &Engine, source: &str) -> Result<Owner> {
    let environment = s.create_environment()?;
    engine.install(s, environment)?;
    s.run(Chunk::new(source).environment(environment))?;
    Ok(s.owner_of_environment(environment)?.unwrap())
}

const LEAK: &str =
    "Hooks:Add('Update', 1, function() kept = { kept, ('x'):rep(9000) .. math.random() } end)";

#[test]
fn a_hook_is_not_switched_off_for_the_collectors_work() -> Result<()> {
    for live in [14 << 20, 19 << 20] {
        let mut lua = Lua::builder().memory_limit(20 << 20).build()?;
        let s = &mut *lua.scope();
        let (engine, failures) = start(s)?;
        while s.memory_used() < live {
            s.run("local row = { world } for i = 2, 128 do row[i] = { i, i } end world = row")?;
        }
        s.run(
            "turns = 0
            Hooks:Add('Update', 'game', function()
              for i = 1, 2000 do local garbage = { i, i } end
              turns = turns + 1
            end)",
        )?;
        s.set_budget(Budget::Work(100_000));
        (0..100).try_for_each(|_| engine.step(s, 0.016).map(drop))?;
        assert_eq!((s.global::<u32>("turns")?, failures.try_iter().count()), (100, 0));
    }
    Ok(())
}

#[test]
fn the_first_failure_at_the_cap_names_the_mod_that_leaks() -> Result<()> {
    let needs_room = [
        "Hooks:Add('Update', 1, function() local text = ('y'):rep(3e5) end)",
        "Hooks:Add('Update', 1, function() local t for i = 1, 5000 do t = { t } end end)",
    ];
    for innocent in needs_room {
        let mut lua = Lua::builder().memory_limit(6 << 20).build()?;
        let s = &mut *lua.scope();
        let (engine, failures) = start(s)?;
        let leaker = add_mod(s, &engine, LEAK)?;
        add_mod(s, &engine, innocent)?;
        let first = (0..1000).find_map(|_| {
            engine.step(s, 0.016).unwrap();
            failures.try_recv().ok()
        });
        let first = first.expect("the cap was reached");
        assert_eq!((first.error().kind(), first.owner()), (ErrorKind::Memory, Some(leaker)));
    }
    Ok(())
}

#[test]
fn the_frame_goes_on_beside_a_mod_at_its_limit() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let (engine, failures) = start(s)?;
    let leaker = add_mod(s, &engine, LEAK)?;
    s.set_memory_limit_of(leaker, 500_000)?;
    s.run(
        "turns = 0  Hooks:Add('Update', 1, function() turns = turns + #('z'):rep(1e6) / 1e6 end)",
    )?;
    (0..100).try_for_each(|_| engine.step(s, 0.016).map(drop))?;
    assert_eq!(s.global::<u32>("turns")?, 100);
    let blamed: Vec<_> = failures.try_iter().map(|failure| failure.owner()).collect();
    assert!(!blamed.is_empty() && blamed.iter().all(|owner| *owner == Some(leaker)), "{blamed:?}");
    Ok(())
}
