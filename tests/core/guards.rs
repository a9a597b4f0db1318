//! Guards, handles, kept values and the unsafe API.

use crate::{assert_fails, height, kind, message};
use lua_safe::{
    ErrorKind, Function, Local, Lua, Owned, Result, Scope, Table, Type, Value, Variadic, sys,
};
use std::cell::Cell;

#[test]
fn a_loop_that_fills_a_scope_is_told_to_open_a_nested_one() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    assert_fails((0..2_000_000).try_for_each(|i| s.create(i).map(drop)), &["nested scope"]);
    drop(s);
    let mut s = lua.scope();
    (0..1_100_000).try_for_each(|i| s.scope().create(i).map(drop))
}

#[test]
fn a_borrowed_string_survives_collections() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let text: &str = s.eval("return ('ab'):rep(500)")?;
    s.run("collectgarbage() for i = 1, 100 do local _ = ('cd'):rep(500 + i) end")?;
    assert_eq!(text, "ab".repeat(500));
    Ok(())
}

#[test]
fn an_escaped_value_is_all_that_its_scope_leaves() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let table = s.escape(|s| {
        s.create("litter")?;
        s.eval::<Local<Table>>("return { 'only' }")
    })?;
    s.collect_garbage()?;
    assert_eq!((height(s.raw_state()), s.get(table, 1)?), (1, "only"));
    Ok(())
}

#[test]
fn a_local_of_another_state_is_an_error() -> Result<()> {
    let (mut first, mut second) = (Lua::new()?, Lua::new()?);
    let (mut first, mut second) = (first.scope(), second.scope());
    let (table, _same_slot) = (first.create_table()?, second.create_table()?);
    assert_eq!(kind(second.set(table, 1, 1)), ErrorKind::Misuse);
    assert_eq!(kind(second.set_global("t", table)), ErrorKind::Misuse);
    Ok(())
}

#[test]
fn a_local_of_another_call_is_an_error() -> Result<()> {
    thread_local!(static SMUGGLED: Cell<Option<Local<'static>>> = const { Cell::new(None) });
    thread_local!(static LEAKED: &'static std::cell::RefCell<Lua> = Box::leak(Box::new(Lua::new().unwrap().into())));
    let mut s = Box::leak(Box::new(LEAKED.with(|lua| lua.borrow_mut()))).scope();
    SMUGGLED.set(Some(s.create(1)?));
    s.register("peek", |s: &mut Scope, _same_slot: i32| s.read::<i32>(SMUGGLED.get().unwrap()))?;
    assert_eq!(kind(s.run("peek(2)")), ErrorKind::Misuse);
    Ok(())
}

#[test]
fn finish_reports_what_was_left_by_count_and_type() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut stack = lua.stack();
    stack.push(1)?;
    stack.push_table()?;
    assert_eq!(message(stack.finish()), "2 values were left on the stack: number, table");
    lua.stack().finish()
}

#[test]
fn a_stack_reaches_nothing_beneath_it() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let below: &str = s.eval("return 'below'")?;
    let mut stack = s.stack();
    stack.push(1)?;
    for index in [0, 2, -2, sys::LUA_REGISTRYINDEX, sys::LUA_GLOBALSINDEX, i32::MIN, i32::MAX] {
        assert_eq!(kind(stack.push_copy(index)), ErrorKind::Misuse);
        assert_eq!(kind(stack.replace(index)), ErrorKind::Misuse);
    }
    assert!(stack.pop(2).is_err() && stack.pcall(1, None).is_err() && stack.concat(2).is_err());
    assert!(stack.set_table(1).is_err() && stack.set_len(usize::MAX).is_err());
    assert_eq!((stack.len(), below), (1, "below"));
    Ok(())
}

#[test]
fn a_stack_has_the_classic_operations() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut stack = lua.stack();
    stack.push_table()?;
    stack.push("a")?;
    stack.set_field(1, "name")?;
    stack.push(1)?;
    stack.push(true)?;
    stack.raw_set(-3)?;
    stack.load("return { __index = function(_, key) return key .. '!' end }")?;
    assert_eq!(stack.pcall(0, None)?, 1);
    stack.set_metatable(1)?;
    stack.push("hey")?;
    stack.get_table(1)?;
    stack.get_field(1, "name")?;
    stack.push(5)?;
    stack.concat(3)?;
    assert_eq!((stack.bytes(-1)?, stack.len()), (&b"hey!a5"[..], 2));
    stack.set_global("joined")?;
    stack.push("hey")?;
    stack.raw_get(1)?;
    let mut keys = Vec::new();
    while stack.next(1)? {
        stack.pop(1)?;
        keys.push(stack.type_of(-1)?);
    }
    keys.sort_by_key(|kind| kind.to_string());
    assert_eq!((keys, stack.len_of(1)?, stack.len()), (vec![Type::Number, Type::String], 1, 1));
    stack.push("no such key")?;
    assert!(stack.next(1).is_err());
    stack.push(f64::NAN)?;
    stack.push(1)?;
    assert_fails(stack.raw_set(1), &["NaN"]);
    stack.pop(1)?;
    stack.finish()
}

#[test]
fn the_host_can_keep_a_million_values() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let keep = |s: &mut Scope, i: u32| s.create([i]).and_then(|table| s.keep(table));
    let kept: Vec<Owned> =
        (0..1_000_000).map(|i| keep(&mut s.scope(), i)).collect::<Result<_>>()?;
    s.collect_garbage()?;
    let full = s.memory_used();
    assert_eq!((s.get(&kept[0], 1)?, s.get(&kept[999_999], 1)?), (0, 999_999));
    drop(kept);
    s.collect_garbage()?;
    assert!(s.memory_used() < full / 3);
    Ok(())
}

#[test]
fn dropping_a_kept_value_through_a_scope_spares_its_clones_and_other_states() -> Result<()> {
    let (mut lua, mut other) = (Lua::new()?, Lua::new()?);
    let s = &mut *lua.scope();
    s.run("seen = setmetatable({}, { __mode = 'v' }) function new(n) seen[n] = { n } return seen[n] end")?;
    let [only, shared]: [Owned<Table>; 2] = [s.eval("return new(1)")?, s.eval("return new(2)")?];
    s.drop_kept(other.scope().eval::<Owned<Table>>("return {}")?);
    assert_eq!(s.get::<i32>(&only, 1)?, 1);
    s.drop_kept(only);
    s.drop_kept(shared.clone());
    let next: Owned<Table> = s.eval("return new(3)")?;
    s.collect_garbage()?;
    assert_eq!((s.get(&shared, 1)?, s.get(&next, 1)?), (2, 3));
    s.run("assert(not seen[1] and seen[2] and seen[3])")
}

#[test]
fn a_kept_value_outlives_its_coroutine() -> Result<()> {
    let mut lua = Lua::new()?;
    let (sender, receiver) = std::sync::mpsc::channel();
    let mut s = lua.scope();
    s.register("give", move |f: Owned<Function>| sender.send(f).is_ok())?;
    s.run("coroutine.wrap(function() local n = 41; give(function() return n + 1 end) end)()")?;
    s.collect_garbage()?;
    assert_eq!(s.call::<i32>(&receiver.recv().unwrap(), ())?, 42);
    Ok(())
}

#[test]
fn a_kept_value_is_harmless_after_its_state_and_an_error_in_another() -> Result<()> {
    let kept: Owned<Table> = Lua::new()?.scope().eval("return {}")?;
    let mut other = Lua::new()?;
    let _same_id: Owned<Table> = other.scope().eval("return {}")?;
    assert_fails(other.scope().len(&kept), &["another state"]);
    assert_fails(other.scope().set_global("t", Value::Table(kept.clone())), &["another state"]);
    std::thread::spawn(move || drop(kept)).join().unwrap();
    Ok(())
}

#[test]
fn a_state_moves_between_threads() -> Result<()> {
    let mut lua = Lua::new()?;
    lua.scope()
        .run("co = coroutine.wrap(function() for i = 1, 3 do coroutine.yield(i) end end) co()")?;
    let next = std::thread::spawn(move || lua.scope().call_global::<i32>("co", ()));
    assert_eq!(next.join().unwrap()?, 2);
    Ok(())
}

#[test]
fn a_call_takes_and_gives_any_number_of_values() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let echo = s.compile("return ...")?;
    let many: Variadic<u32> = (0..100_000).collect();
    assert_eq!(s.call::<Variadic<u32>>(echo, many.clone())?, many);
    assert_eq!(s.call::<(i32, Option<i32>, Variadic<i32>)>(echo, 1)?, (1, None, Variadic(vec![])));
    assert_eq!(
        message(s.call::<(i32, Variadic<i32>)>(echo, (1, 2, "x"))),
        "bad result #3 (expected an integer, got string)"
    );
    assert_eq!(height(s.raw_state()), 1);
    Ok(())
}

#[test]
fn a_raw_function_can_be_registered_and_can_raise() -> Result<()> {
    unsafe extern "C-unwind" fn double(l: *mut sys::lua_State) -> std::ffi::c_int {
        // SAFETY: a C function has room for its result, and this frame has nothing to drop.
        unsafe { sys::lua_pushnumber(l, 2.0 * sys::lua_tonumber(l, 1)) };
        1
    }
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    // SAFETY: `double` takes any arguments, and `lua_error` is sound as a function of one argument.
    let (double, raise) = unsafe { (s.raw_function(double)?, s.raw_function(sys::lua_error)?) };
    assert_eq!(s.call::<i32>(double, 21)?, 42);
    assert_eq!(message(s.run_function(raise, "raw")), "raw");
    Ok(())
}
