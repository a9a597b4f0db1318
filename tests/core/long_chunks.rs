//! Top levels that are so long that their first call translates them piece by piece.

use lua_safe::{Budget, Chunk, ErrorKind, Local, Lua, Result, Resumed, Scope, Thread};

/// Statements with every kind of jump, and with instructions that belong together.
const BLOCK: &str = "
    sum = sum + #{ pass(1, 2, 3) } + select('#', pass(...))
    for i = 1, 3 do local it = { x = i, y = sum } sum = sum + it.x end
    for _, v in ipairs { 4, 5 } do if v > 4 and sum then sum = sum + v else sum = sum - 1 end end
    do local own = sum % 7 last = function() own = own + 1 return own, sum end end
    flag = sum % 2 == 0
    repeat sum = sum + 1 until sum % 3 == 0
    do ::again:: sum = sum + last() if sum % 2 == 1 then goto again end end
    sum = (flag and sum * 2 + sum / 4 - sum / 4 or sum + odd.missing) % 1000003
    pause(sum)
";

const PRELUDE: &str = "function pass(...) return ... end  function pause() end
    odd = setmetatable({}, { __index = function(_, key) return #key end })";

/// Blocks that together have over 30,000 instructions, each at another distance from the last.
fn program() -> String {
    let blocks = (0..320).map(|n| format!("{}{BLOCK}", "flag = 1 ".repeat(n % 7)));
    format!("local sum, last, flag = 0 {} return sum", String::from_iter(blocks))
}

/// The same code on the same lines, but in a function, which is translated whole.
fn wrapped(text: &str) -> String {
    format!("return (function(...) {text} end)(...)")
}

fn new_state() -> Result<Lua> {
    let mut lua = Lua::new()?;
    lua.scope().run(PRELUDE)?;
    Ok(lua)
}

fn expected() -> Result<f64> {
    new_state()?.scope().eval(wrapped(&program()))
}

#[test]
fn a_data_file_takes_little_more_than_its_code_and_text() -> Result<()> {
    let text = "item { id = 1 }\n".repeat(50_000);
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.run("most = 0 function item() most = math.max(most, collectgarbage('count')) end")?;
    let (before, code) = (s.memory_used(), 50_000 * 4 * 8);
    let function = s.compile(&text)?;
    assert!(s.memory_used() - before < code * 12 / 10 + text.len());
    s.run_function(function, ())?;
    let most = (s.global::<f64>("most")? * 1024.0) as usize - before;
    assert!(most < code * 5 / 2 + text.len(), "{most}");
    Ok(())
}

#[test]
fn every_call_gives_the_same() -> Result<()> {
    let (mut lua, expected) = (new_state()?, expected()?);
    let mut s = lua.scope();
    let function = s.compile(program())?;
    for _ in 0..3 {
        assert_eq!(s.call::<f64>(function, ())?, expected);
    }
    Ok(())
}

#[test]
fn a_second_call_can_start_in_the_middle_of_the_first() -> Result<()> {
    let ways = [
        "inner = chunk()",
        "inner = select(2, assert(pcall(coroutine.wrap(chunk))))",
        "('x'):gsub('x', function() inner = chunk() end)",
        "getmetatable(newproxy(true)).__gc = function() inner = chunk() end collectgarbage()",
    ];
    let expected = expected()?;
    for way in ways {
        let mut lua = new_state()?;
        let mut s = lua.scope();
        let function = s.compile(program())?;
        s.set_global("chunk", function)?;
        s.run(format!("local n = 0 function pause() n = n + 1 if n == 150 then {way} end end"))?;
        assert_eq!((s.call::<f64>(function, ())?, s.global("inner")?), (expected, expected));
    }
    Ok(())
}

#[test]
fn errors_have_their_lines_and_names() -> Result<()> {
    let mut lua = Lua::new()?;
    for line in (6_142..6_148).chain([1, 9_999]) {
        let text = format!(
            "{}x = missing.field\n{}",
            "x = 1\n".repeat(line - 1),
            "x = 1\n".repeat(10_000 - line)
        );
        let error = lua.scope().run(Chunk::new(text).name("data.lua")).unwrap_err().to_string();
        assert!(error.starts_with(&format!("data.lua:{line}: ")), "{error}");
        assert!(error.contains("global 'missing'"), "{error}");
    }
    Ok(())
}

#[test]
fn the_first_call_pays_what_the_next_does_and_can_be_stopped() -> Result<()> {
    let text = "x = 1 for i = 1, 2 do x = i end ".repeat(5_000);
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let (function, fresh) = (s.compile(&text)?, s.compile(&text)?);
    s.run("x = 0")?;
    let work =
        |s: &mut Scope<'_>| s.as_one_call(|s| s.run_function(function, ()).map(|()| s.work_done()));
    let first = work(&mut s)?;
    assert_eq!(work(&mut s)?, first);
    s.set_budget(Budget::Work(first / 2));
    assert_eq!(s.run_function(fresh, ()).unwrap_err().kind(), ErrorKind::TimeLimit);
    Ok(())
}

#[test]
fn a_second_call_that_does_not_fit_fails_cleanly() -> Result<()> {
    let (mut lua, expected) = (new_state()?, expected()?);
    let mut s = lua.scope();
    let function = s.compile(program())?;
    s.collect_garbage()?;
    let limit = s.memory_used() + 100_000;
    s.set_memory_limit(limit);
    assert_eq!(s.call::<f64>(function, ())?, expected);
    assert_eq!(s.call::<f64>(function, ()).unwrap_err().kind(), ErrorKind::Memory);
    s.set_memory_limit(None);
    assert_eq!(s.call::<f64>(function, ())?, expected);
    Ok(())
}

/// Two instructions to a call, so with either padding some call is the last of its piece.
#[test]
fn snapshots_go_on_from_any_call() -> Result<()> {
    for padding in ["", "local pad = 1"] {
        let text = format!("local n = ... {padding} {} return n", "step()\n".repeat(9_000));
        let mut lua = Lua::new()?;
        lua.scope().set_global("chunk", text)?;
        lua.scope().run(
            "chunk = assert(loadstring(chunk))
            count, co = 0, coroutine.wrap(chunk)
            function step() count = count + 1 if math.abs(count - 2047) < 4 then coroutine.yield() end end
            function finish() local n repeat n = co() until n return n + count end
            co(5)",
        )?;
        for _ in 0..7 {
            let (snapshot, mut reader) = (lua.snapshot()?, Lua::new()?);
            reader.scope().read_snapshot(&lua.scope().write_snapshot(b"")?)?;
            assert_eq!(reader.scope().checksum()?, lua.scope().checksum()?);
            for lua in [&mut reader, &mut lua] {
                assert_eq!(lua.scope().call_global::<i32>("finish", ())?, 9_005);
                lua.scope().run("assert(chunk(1) == 1 and count == 18000)")?;
            }
            lua.restore(&snapshot)?;
            lua.scope().run("co()")?;
        }
    }
    Ok(())
}

#[test]
fn two_calls_that_are_preempted_go_through_bytes() -> Result<()> {
    let (mut lua, mut results) = (new_state()?, Vec::new());
    {
        let mut s = lua.scope();
        let function = s.compile(program())?;
        for name in ["one", "other"] {
            let thread = s.create_thread(function)?;
            s.set_global(name, thread)?;
        }
    }
    let mut running = vec!["one", "other"];
    for turn in 0.. {
        let Some(&name) = running.get(turn % running.len().max(1)) else { break };
        let bytes = lua.scope().write_snapshot(b"")?;
        lua = Lua::new()?;
        let mut s = lua.scope();
        s.read_snapshot(&bytes)?;
        let thread: Local<Thread> = s.global(name)?;
        if let Resumed::Returned(sum) = s.resume_for::<f64>(Budget::Work(20_000), thread, ())? {
            results.push((sum, turn > 4));
            running.retain(|it| *it != name);
        }
    }
    assert_eq!(results, [(expected()?, true); 2]);
    Ok(())
}
