//! The host's line hook, frames and variables.

use lua_safe::debug::{CallFrame, CallKind};
use lua_safe::{Budget, Chunk, ErrorKind, Function, Local, Lua, Result, Scope, Thread};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, channel};

fn record_lines(s: &mut Scope<'_>) -> Result<Receiver<u32>> {
    let (sender, lines) = channel();
    s.set_line_hook(move |_, frame| sender.send(frame.line().unwrap()).map_err(|_| "gone".into()))?;
    Ok(lines)
}

fn variables(s: &mut Scope<'_>, frame: &CallFrame) -> Result<String> {
    let mut shown = Vec::new();
    for local in s.locals(frame)? {
        shown.push(format!("{}={}", local.name, s.to_string(local.value)?));
    }
    Ok(shown.join(" "))
}

#[test]
fn the_hook_sees_coroutines_from_before_and_after_it_was_set_until_it_is_cleared() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.run("function body()\ncoroutine.yield()\ncoroutine.yield()\nend old = coroutine.wrap(body)")?;
    let lines = record_lines(&mut s)?;
    s.run("old() new = coroutine.wrap(body) new() assert(debug.sethook == nil)")?;
    assert_eq!(lines.try_iter().collect::<Vec<_>>(), [1, 2, 2]);
    s.clear_line_hook()?;
    s.run("old() new()")?;
    assert_eq!(lines.try_iter().count(), 0);
    Ok(())
}

#[test]
fn the_hook_reads_frames_locals_and_upvalues() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let (sender, seen) = channel();
    s.set_line_hook(move |s, frame| {
        if frame.line() == Some(4) {
            let function = s.function_of(frame)?.unwrap();
            let bonus = s.upvalues(function)?.remove(0);
            assert_eq!((bonus.name.as_str(), s.read(bonus.value)?), ("bonus", 2));
            s.set_upvalue(function, 0, 20)?;
            for frame in (0..).map_while(|level| s.frame_at(level)).collect::<Vec<_>>() {
                let name = frame.name().map(str::to_owned);
                sender.send((frame.kind(), name, frame.line(), variables(s, &frame)?)).unwrap();
            }
        }
        Ok(())
    })?;
    let text = "local bonus = 2
        function hit(damage)
          for i, v in ipairs { 'a' } do
            total = damage + bonus
          end
        end
        pcall(hit, 5)";
    s.run(Chunk::new(text).name("fight.lua"))?;
    let expected = [
        (CallKind::Function, None, Some(4), "damage=5 i=1 v=a".to_owned()),
        (CallKind::Native, Some("pcall".to_owned()), None, String::new()),
        (CallKind::Chunk, None, Some(7), "bonus=20".to_owned()),
    ];
    assert_eq!(seen.try_iter().collect::<Vec<_>>(), expected);
    assert_eq!(s.global::<i32>("total")?, 25);
    assert!(s.frame_at(0).is_none() && s.frame_at(u32::MAX).is_none());
    Ok(())
}

#[test]
fn a_suspended_or_failed_coroutine_shows_its_locals() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    for stop in ["coroutine.yield()", "error('x')"] {
        let thread: Local<Thread> = s.eval(format!(
            "local t = coroutine.create(function(a) local b = a .. '!' {stop} end)
             coroutine.resume(t, 'hi') collectgarbage() return t"
        ))?;
        let frame = s.thread_frame_at(thread, 1)?.unwrap();
        assert_eq!(variables(&mut s, &frame)?, "a=hi b=hi!");
        assert!(s.thread_frame_at(thread, 2)?.is_none());
        assert_eq!(Lua::new()?.scope().locals(&frame).unwrap_err().kind(), ErrorKind::Misuse);
    }
    Ok(())
}

#[test]
fn an_error_of_the_hook_is_raised_at_the_line_and_the_hook_goes_on() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.set_line_hook(|_, frame| if frame.line() == Some(2) { Err("halt".into()) } else { Ok(()) })?;
    let text = "local function f()\nx = 1\nend\nassert(not pcall(f) and not pcall(f))
        assert(coroutine.wrap(function() return not pcall(f) and not pcall(f) end)()) f()";
    for _ in 0..2 {
        let error = s.run(Chunk::new(text).name("a.lua")).unwrap_err();
        assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::Host, "a.lua:2: halt"));
    }
    s.run("assert(x == nil)")
}

#[test]
fn a_panic_of_the_hook_passes_pcall_and_the_state_goes_on() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.set_line_hook(
        |_, frame| if frame.line() == Some(2) { resume_unwind(Box::new(7)) } else { Ok(()) },
    )?;
    for _ in 0..2 {
        let run = AssertUnwindSafe(|| s.run("pcall(function()\nx = 1\nend) caught = true"));
        assert_eq!(catch_unwind(run).unwrap_err().downcast_ref(), Some(&7));
    }
    s.run("assert(not caught and not x)")
}

#[test]
fn the_budget_holds_beside_the_hook() -> Result<()> {
    let mut lua = Lua::builder().budget(Budget::Work(100_000)).build()?;
    let mut s = lua.scope();
    let lines = record_lines(&mut s)?;
    for _ in 0..2 {
        assert_eq!(s.run("while true do end").unwrap_err().kind(), ErrorKind::TimeLimit);
        assert!(lines.try_iter().count() > 100);
    }
    Ok(())
}

#[test]
fn what_the_hook_runs_is_not_hooked_and_it_can_clear_itself() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.set_line_hook(|s, frame| {
        s.run("coroutine.wrap(function()\ncalls = (calls or 0) + 1\nend)()")?;
        if frame.line() == Some(2) {
            s.clear_line_hook().and(s.run("collectgarbage()"))
        } else {
            Ok(())
        }
    })?;
    s.run("local a = 0\na = 1\na = 2\nassert(calls == 2)")
}

#[test]
fn upvalues_are_joined_between_lua_functions_and_never_shown_of_others() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let (a, b): (Local<Function>, Local<Function>) = s.eval(
        "local x, y = 1, 10 return function() x = x + 1 return x end, function() return y end",
    )?;
    s.join_upvalue(b, 0, a, 0)?;
    assert_eq!((s.call(a, ())?, s.call(b, ())?), (2, 2));
    assert_eq!(s.upvalues(a)?[0].id, s.upvalues(b)?[0].id);
    assert!(s.set_upvalue(a, 1, 0).is_err() && s.join_upvalue(a, usize::MAX, b, 0).is_err());

    for native in [s.create_function_with(a, || 1)?, s.global("pairs")?] {
        let method: Local<Function> =
            s.eval("local t = {} function t:f(a, ...) local b end return t.f")?;
        assert_eq!(s.parameter_names(method)?, ["self", "a"]);
        assert!(s.parameter_names(native)?.is_empty());
        assert!(s.upvalues(native)?.is_empty() && s.defined_at(native)?.is_none());
        assert!(s.set_upvalue(native, 0, 0).is_err());
        assert!(
            s.join_upvalue(native, 0, a, 0).is_err() && s.join_upvalue(a, 0, native, 0).is_err()
        );
    }
    Ok(())
}
