//! The sandbox's `io`, which writes to where `print` does.

use crate::assert_fails;
use lua_safe::{Budget, Builder, Chunk, Error, ErrorKind, Lua, Result, Scope};
use std::sync::mpsc::{Receiver, channel};

fn capture(s: &mut Scope) -> Result<Receiver<String>> {
    let (console, lines) = channel();
    s.set_print(move |line| {
        console.send(String::from_utf8_lossy(line).into_owned()).map_err(Error::external)
    })?;
    Ok(lines)
}

#[test]
fn writes_and_prints_make_lines_together() -> Result<()> {
    let script = r"
        assert(io.write('a', 1.5) == true) print('b', 'c\nd')
        io.stdout:write('e\n\nf') io.stderr:write('g\n') io.write() io.flush()
        assert(io.output(io.stderr) == io.stderr and io.output() == io.stderr)
        io.output():write('h') io.stdout:flush()
        assert(io.stdout:setvbuf('no') and not io.stdout:close() and not io.close())
        assert(io.type(io.stdout) == 'file' and io.type({}) == nil and tostring(io.stdout):find('^file %('))
        io.write('last')";
    for is_mod in [false, true] {
        let mut lua = Lua::new()?;
        let mut s = lua.scope();
        let lines = capture(&mut s)?;
        let env = if is_mod { s.create_environment()? } else { s.globals()? };
        s.run(Chunk::new(script).environment(env))?;
        assert_eq!(lines.try_iter().collect::<Vec<_>>(), ["a1.5b\tc\nd", "e", "", "fg", "h"]);
        drop(s);
        drop(lua);
        assert_eq!(lines.try_iter().collect::<Vec<_>>(), ["last"]);
    }
    Ok(())
}

#[test]
fn a_mod_of_a_trusted_state_writes_to_the_sink_and_uses_its_own_tostring() -> Result<()> {
    let mut lua = Builder::new().trusted().build()?;
    let mut s = lua.scope();
    let lines = capture(&mut s)?;
    let env = s.create_environment()?;
    s.run(Chunk::new("tostring = type io.write('is ') print(1)").environment(env))?;
    s.run("print(1)")?;
    assert_eq!(lines.try_iter().collect::<Vec<_>>(), ["is number", "1"]);

    s.run("function print(text) logged = text end")?;
    let env = s.create_environment()?;
    s.run(Chunk::new("print('x')").environment(env))?;
    s.run("assert(logged == 'x')")
}

#[test]
fn bad_writes_are_errors_and_write_nothing() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let lines = capture(&mut s)?;
    assert_fails(s.run("io.write('a\\n', {})"), &["bad argument #2 to 'write'", "got table"]);
    assert_fails(s.run("io.stdout.write('a\\n')"), &["FILE* expected, got string"]);
    assert_fails(s.run("io.output('log.txt')"), &["the sandbox cannot open files"]);
    assert_eq!(lines.try_iter().count(), 0);
    drop(lines);
    assert_eq!(s.run("io.write('a\\n')").unwrap_err().kind(), ErrorKind::Host);
    Ok(())
}

#[test]
fn writing_stays_within_the_limits() -> Result<()> {
    let mut lua = Lua::builder().budget(Budget::Work(2_000_000)).build()?;
    let mut s = lua.scope();
    let lines = capture(&mut s)?;
    let endless = s.run("local text = ('x'):rep(1000) while true do io.write(text) end");
    assert_eq!(endless.unwrap_err().kind(), ErrorKind::TimeLimit);
    let lengths: Vec<usize> = lines.try_iter().map(|line| line.len()).collect();
    assert!(!lengths.is_empty() && lengths.iter().all(|length| *length <= (1 << 20) + 1000));
    assert_eq!(s.run("io.write(('\\n'):rep(1e6))").unwrap_err().kind(), ErrorKind::TimeLimit);
    Ok(())
}
