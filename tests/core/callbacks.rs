//! The shapes of callbacks, and what scripts see of them.

use crate::{assert_fails, kind, message};
use lua_safe::callback::Method;
use lua_safe::{
    Chunk, ErrorKind, Function, Local, LocalLua, Lua, NotSend, Result, Scope, Stateful, Table,
    Variadic,
};
use std::rc::Rc;
use std::sync::{Arc, Mutex};

#[test]
fn parameters_and_results_need_no_annotation_beyond_their_types() -> Result<()> {
    fn first_word(text: &str) -> Option<&str> {
        text.split(' ').next()
    }
    fn wrap<'s>(s: &mut Scope<'s>, value: Local<'s>) -> Result<Local<'s, Table>> {
        let table = s.create_table()?;
        s.append(table, value)?;
        Ok(table)
    }
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("first_word", first_word)?;
    s.register("wrap", wrap)?;
    s.register("nothing", || {})?;
    s.register("size", |bytes: &[u8], unit: Option<usize>| bytes.len() / unit.unwrap_or(1))?;
    s.register("join", |glue: &str, parts: Variadic<&str>| (parts.join(glue), parts.len()))?;
    s.register("range", |n: u32| (1..=n).collect::<Variadic<_>>())?;
    s.register("fine", |x: f64| Ok(x))?;
    #[allow(clippy::too_many_arguments)]
    fn twelve(
        a: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        l: Option<u8>,
    ) -> (u8, Option<u8>) {
        (a, l)
    }
    s.register("twelve", twelve)?;
    s.run(
        r"assert(first_word('to be') == 'to' and wrap(print)[1] == print and select('#', nothing(1, 2)) == 0)
          assert(size('\0\255') == 2 and size('abcd', 2) == 2 and fine(1.5) == 1.5)
          assert(join('-', 'a', 'b') == 'a-b' and select(2, join('')) == 0 and select('#', range(50000)) == 50000)
          assert(select(2, twelve(range(12))) == 12 and select(2, twelve(range(11))) == nil)",
    )
}

#[test]
fn an_argument_error_names_the_function_and_the_argument() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("npc.hit", |_: Local<Table>, _: f64, _: Variadic<bool>| ())?;
    let mut fails = |code: &str| message(s.run(Chunk::new(code).name("a.lua")));
    assert_eq!(
        fails("npc.hit({})"),
        "a.lua:1: bad argument #2 to 'npc.hit' (expected a number, got nil)"
    );
    assert_eq!(
        fails("npc:hit(1, true, 0)"),
        "a.lua:1: bad argument #3 to 'npc.hit' (expected a boolean, got number)"
    );
    assert_eq!(
        fails("assert(pcall(npc.hit, 1))"),
        "a.lua:1: bad argument #1 to 'npc.hit' (expected a table, got number)"
    );
    Ok(())
}

#[test]
fn a_plain_callback_can_be_reentered_and_a_stateful_one_cannot() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("apply", |s: &mut Scope, f: Local<Function>| s.call::<i32>(f, ()))?;
    let mut calls = 0;
    s.register(
        "count",
        Stateful(move |s: &mut Scope, f: Local<Function>| {
            calls += 1;
            s.run_function(f, ()).map(|()| calls)
        }),
    )?;
    assert_eq!(
        s.eval::<i32>("return apply(function() return apply(function() return 5 end) end)")?,
        5
    );
    assert_eq!(kind(s.run("count(function() count(os.time) end)")), ErrorKind::Borrow);
    assert_eq!(s.eval::<i32>("return count(os.time)")?, 2);
    Ok(())
}

#[test]
fn methods_share_their_value_and_do_not_deadlock() -> Result<()> {
    let mut lua = Lua::builder().budget(lua_safe::Budget::Work(100_000)).build()?;
    let mut s = lua.scope();
    let text = Arc::new(Mutex::new(String::new()));
    s.register("add", Method::new(&text, String::push_str))?;
    s.register("text", Method::new(&text, String::as_str))?;
    assert_eq!(s.eval::<String>("add('a') add('b') return text()")?, "ab");
    let _held = text.lock().unwrap();
    assert!(s.run("add('c')").is_err());
    Ok(())
}

#[test]
fn only_a_local_state_takes_what_is_not_send() -> Result<()> {
    let shared = Rc::new(7);
    let callback = |shared: Rc<i32>| NotSend(move || *shared);
    assert_fails(
        Lua::new()?.scope().register("seven", callback(Rc::clone(&shared))),
        &["LocalLua"],
    );
    let mut lua = LocalLua::new()?;
    lua.scope().register("seven", callback(Rc::clone(&shared)))?;
    assert_eq!(lua.scope().eval::<i32>("return seven()")?, 7);
    drop(lua);
    assert_eq!(Rc::strong_count(&shared), 1);
    Ok(())
}

#[test]
fn a_reply_is_what_the_callback_returns_whatever_it_pushes_later() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("early", |s: &mut Scope| {
        let reply = s.reply((1, "two"))?;
        s.create_table()?;
        Ok(reply)
    })?;
    s.register("nested", |s: &mut Scope| s.scope().reply(1))?;
    assert_eq!(s.eval::<(i32, String)>("return early()")?, (1, "two".to_owned()));
    assert_eq!(kind(s.run("nested()")), ErrorKind::Misuse);
    Ok(())
}

#[test]
fn captures_are_limited_and_exist_only_in_their_callback() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let values = |count: u32| (0..count).collect::<Variadic<_>>();
    let pick = |s: &mut Scope, index: usize| s.captured::<Option<u32>>(index);
    let most = s.create_function_with(values(254), pick)?;
    assert_eq!(
        (s.call(most, 253)?, s.call(most, 254)?, s.call(most, u32::MAX)?),
        (Some(253), None::<u32>, None::<u32>)
    );
    assert_fails(s.create_function_with(values(255), pick), &["at most 254"]);
    assert_eq!(kind(s.captured::<Local>(0)), ErrorKind::Misuse);
    Ok(())
}

#[test]
fn print_can_be_redirected_and_keeps_bytes() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let (console, lines) = std::sync::mpsc::channel();
    s.set_print(move |line| console.send(line.to_vec()).map_err(lua_safe::Error::external))?;
    s.run(r"print() print('a\0\255', 1.5, setmetatable({}, { __tostring = function() print('inner') return 'T' end }))")?;
    assert_eq!(lines.try_iter().collect::<Vec<_>>(), [&b""[..], b"inner", b"a\0\xFF\t1.5\tT"]);
    drop(lines);
    assert_eq!(kind(s.run("print(1)")), ErrorKind::Host);
    Ok(())
}
