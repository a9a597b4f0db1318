//! Errors and panics across the boundary.

use crate::{assert_fails, height, kind, message};
use lua_safe::{Chunk, Error, ErrorKind, Function, Local, Lua, Result, Scope, Value};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

#[derive(Debug, PartialEq)]
struct Locked(u32);

impl std::fmt::Display for Locked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "door {} is 100%s locked", self.0)
    }
}

impl std::error::Error for Locked {}

fn state() -> Result<Lua> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("open", |door: u32| Err::<(), _>(Error::external(Locked(door))))?;
    s.register("through", |s: &mut Scope, f: Local<Function>| s.run_function(f, ()))?;
    s.register("swallow", |s: &mut Scope, f: Local<Function>| s.run_function(f, ()).is_ok())?;
    s.register("explode", || -> bool { resume_unwind(Box::new(Locked(0))) })?;
    drop(s);
    Ok(lua)
}

fn fails(code: &str) -> Error {
    state().unwrap().scope().run(Chunk::new(code).name("quest.lua")).unwrap_err()
}

#[test]
fn the_error_type_can_be_sent_and_boxed() {
    let boxed: Box<dyn std::error::Error + Send + Sync + 'static> = fails("error({})").into();
    assert_eq!(Error::from(boxed).kind(), ErrorKind::Runtime);
}

#[test]
fn a_script_error_has_its_file_line_and_traceback() {
    let error = fails(
        "local function inner()\n  return nil + 1\nend\nfunction outer() inner() end\nouter()",
    );
    assert_eq!(
        (error.kind(), error.file(), error.line()),
        (ErrorKind::Runtime, Some("quest.lua"), Some(2))
    );
    assert_eq!(
        format!("{error:#}"),
        "quest.lua:2: attempt to perform arithmetic on a nil value\nstack traceback:\n\
         \tquest.lua:2: in function 'inner'\n\tquest.lua:4: in function 'outer'\n\tquest.lua:5: in main chunk"
    );
    assert_eq!(fails("local function check() error('bad', 2) end\n\ncheck()").line(), Some(3));
}

#[test]
fn a_syntax_error_has_its_file_and_line() -> Result<()> {
    let error = fails("x = 1\nx = = 2");
    assert_eq!(
        (error.kind(), error.file(), error.line()),
        (ErrorKind::Syntax, Some("quest.lua"), Some(2))
    );
    assert_eq!(Lua::new()?.scope().run("x = ':7:'\n\n=").unwrap_err().line(), Some(3));
    Ok(())
}

#[test]
fn the_traceback_of_an_overflow_is_short() {
    let error = fails("local function f() return 1 + f() end f()");
    assert!(
        error.to_string().contains("stack overflow")
            && error.traceback().unwrap().lines().count() < 30
    );
}

#[test]
fn to_a_script_a_host_error_is_a_string() -> Result<()> {
    let script = "local _, e = pcall(function() open(3) end) return type(e), 'got: ' .. e, e:match('door (%d)')";
    let seen: (String, String, String) = state()?.scope().eval(Chunk::new(script).name("a.lua"))?;
    assert_eq!(seen, ("string".into(), "got: a.lua:1: door 3 is 100%s locked".into(), "3".into()));
    Ok(())
}

#[test]
fn a_host_error_that_comes_back_unchanged_is_typed_again() {
    for code in [
        "open(3)",
        "through(function() through(function() open(3) end) end)",
        "coroutine.wrap(function() open(3) end)()",
        "local _, e = pcall(function() open(3) end) for i = 4, 5000 do pcall(open, i) end collectgarbage() error(e, 0)",
    ] {
        let error = fails(code);
        assert_eq!(
            (error.kind(), error.downcast_ref(), error.line()),
            (ErrorKind::Host, Some(&Locked(3)), Some(1)),
            "{code}"
        );
        assert!(error.traceback().is_some());
    }
    assert_eq!(fails("error(select(2, pcall(open, 3)) .. '!', 0)").kind(), ErrorKind::Runtime);
}

#[test]
fn a_thrown_table_stays_the_same_table() -> Result<()> {
    let mut lua = state()?;
    let mut s = lua.scope();
    s.run(
        "t = {} function throw() through(function() through(function()\n error(t) end) end) end",
    )?;
    s.run("assert(select(2, pcall(throw)) == t)")?;
    let error = s.run_global("throw", ()).unwrap_err();
    assert!(matches!(error.thrown(), Some(Value::Table(_))) && error.line() == Some(2));
    let table: Local = s.global("t")?;
    assert!(s.equal(error.thrown(), table)?);
    s.register("toss", |value: Value| Err::<(), _>(Error::throw(value)))?;
    s.run("assert(select(2, pcall(toss, t)) == t and select(2, pcall(toss, false)) == false)")
}

#[test]
fn any_error_value_is_readable_and_has_a_traceback() {
    for (value, expected) in [
        ("nil", "(error object is a nil value)"),
        ("{}", "(error object is a table value)"),
        ("{ message = 'no key' }", "no key"),
        ("setmetatable({ message = 'no key' }, {})", "no key"),
        ("setmetatable({}, { __tostring = function() return 'custom' end })", "custom"),
        (
            "setmetatable({}, { __tostring = function(self) error(self) end })",
            "(error object is a table value)",
        ),
        (
            "setmetatable({}, { __tostring = function() return {} end })",
            "(error object is a table value)",
        ),
    ] {
        let error = fails(&format!("error({value})"));
        assert_eq!((error.to_string().as_str(), error.line()), (expected, Some(1)));
        assert!(error.traceback().unwrap().contains("quest.lua:1: in main chunk"));
    }
}

#[test]
fn a_message_keeps_its_bytes() -> Result<()> {
    assert_eq!(*fails(r"through(function() error('a\0\255', 0) end)").message_bytes(), *b"a\0\xFF");
    let mut lua = Lua::new()?;
    lua.scope().register("fail", |bytes: Vec<u8>| Err::<(), _>(Error::host(bytes)))?;
    lua.scope().run(r"assert(select(2, pcall(fail, '%d\0\255')) == '%d\0\255')")
}

#[test]
fn no_script_can_catch_a_panic() -> Result<()> {
    let mut lua = state()?;
    for code in [
        "explode()",
        "pcall(explode)",
        "xpcall(explode, function() went_on = true end)",
        "xpcall(error, explode)",
        "coroutine.resume(coroutine.create(function() pcall(explode) went_on = true end))",
        "pcall(coroutine.wrap(function() explode() end))",
        "load(explode)",
        "pcall(swallow, function() pcall(explode) end)",
        "getmetatable(newproxy(true)).__gc = explode; for i = 1, 1e6 do local _ = {} end",
        "table.sort({ 1, 2 }, explode)",
    ] {
        let mut s = lua.scope();
        let panic = catch_unwind(AssertUnwindSafe(|| s.run(format!("{code} went_on = true"))))
            .expect_err(code);
        assert_eq!(panic.downcast_ref(), Some(&Locked(0)));
        assert_eq!(
            (height(s.raw_state()), s.eval::<Option<bool>>("return went_on")?),
            (0, None),
            "{code}"
        );
    }
    Ok(())
}

#[test]
fn a_callback_can_catch_the_panic_of_one_that_it_calls() -> Result<()> {
    let mut lua = state()?;
    let mut s = lua.scope();
    s.register("shield", |s: &mut Scope, f: Local<Function>| {
        catch_unwind(AssertUnwindSafe(|| s.run_function(f, ()))).is_err()
    })?;
    s.run("assert(shield(function() pcall(explode) end)) for i = 1, 1e5 do end")
}

#[test]
fn a_panic_in_a_finalizer_at_close_reaches_the_host() -> Result<()> {
    let mut lua = state()?;
    lua.scope().run("last = newproxy(true) getmetatable(last).__gc = explode")?;
    assert!(catch_unwind(AssertUnwindSafe(|| drop(lua))).unwrap_err().is::<Locked>());
    Ok(())
}

#[test]
fn a_finalizer_error_goes_to_the_host_and_not_to_other_code() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let litter =
        "function litter() getmetatable(newproxy(true)).__gc = function() error('late') end end";
    s.run(Chunk::new(litter).name("gc.lua"))?;
    s.run("for i = 1, 500 do litter() end for i = 1, 2e5 do local _ = {} end")?;
    let errors = s.take_finalizer_errors();
    assert_eq!(
        (errors.len(), errors[0].to_string().as_str(), errors[0].line()),
        (64, "gc.lua:1: late", Some(1))
    );
    s.run("litter()")?;
    assert_fails(s.collect_garbage(), &["late"]);
    s.run("collectgarbage('stop') litter()")?;
    drop(s);
    assert_eq!(message(lua.close()), "gc.lua:1: late");
    Ok(())
}

#[test]
fn a_memory_error_keeps_its_kind_through_callbacks() -> Result<()> {
    let mut lua = state()?;
    let mut s = lua.scope();
    s.set_memory_limit(1 << 20);
    assert_eq!(kind(s.run("through(function() local _ = ('x'):rep(2^21) end)")), ErrorKind::Memory);
    Ok(())
}

#[test]
fn an_anyhow_error_keeps_its_contexts_and_its_type() -> Result<()> {
    use anyhow::Context;
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("enter", |door: &str| {
        Err::<(), _>(Locked(door.parse()?)).context("in the hall").context("at night")?;
        Ok(())
    })?;
    let error = s.run("enter('3')").unwrap_err();
    assert!(
        error.to_string().ends_with(": at night: in the hall: door 3 is 100%s locked"),
        "{error}"
    );
    assert_eq!(error.downcast_ref(), Some(&Locked(3)));
    assert!(std::error::Error::source(&error).is_none());
    let error = s.run("enter('x')").unwrap_err();
    assert!(error.downcast_ref::<std::num::ParseIntError>().is_some());
    Ok(())
}

#[test]
fn an_error_comes_back_out_of_anyhow_as_itself() {
    let wrapped = anyhow::Error::from(fails("error({})")).context("inner").context("outer");
    let error = Error::from(wrapped);
    assert!(error.to_string().starts_with("outer: inner: "), "{error}");
    assert!(matches!((error.kind(), error.thrown()), (ErrorKind::Runtime, Some(Value::Table(_)))));
}

#[test]
fn a_closure_that_is_given_a_loan_needs_no_annotation() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("count", |words: lua_safe::Variadic<&str>| words.len())?;
    s.lend(&mut 7, |s| {
        s.run("words = count('a', 'b')")?;
        Ok(())
    })?;
    assert_eq!(s.global::<u8>("words")?, 2);
    Ok(())
}

#[test]
fn an_error_of_the_hosts_that_wraps_one_keeps_its_type_through_anyhow() {
    #[derive(Debug)]
    struct Quest(Error);
    impl std::fmt::Display for Quest {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("the quest failed")
        }
    }
    impl std::error::Error for Quest {
        fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
            Some(&self.0)
        }
    }
    let error = Error::from(anyhow::Error::from(Quest("no key".into())));
    assert_eq!(error.to_string(), "the quest failed: no key");
    assert!(error.downcast_ref::<Quest>().is_some());
}
