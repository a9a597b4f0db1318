//! mlua runs its own states, with its own allocator, on our core.

use mlua::prelude::*;
use mlua::{HookTriggers, VmState};
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

#[test]
fn a_raw_function_of_lua_sys_runs_in_an_mlua_state() -> LuaResult<()> {
    unsafe extern "C-unwind" fn double(l: *mut mlua::lua_State) -> std::ffi::c_int {
        unsafe { lua_sys::lua_pushnumber(l.cast(), 2.0 * lua_sys::luaL_checknumber(l.cast(), 1)) };
        1
    }

    let lua = Lua::new();
    let double = unsafe { lua.create_c_function(double)? };
    assert_eq!(double.call::<f64>(21)?, 42.0);
    assert!(double.call::<f64>("x").unwrap_err().to_string().contains("number expected"));
    Ok(())
}

#[test]
fn script_errors_come_with_their_line_and_a_traceback() {
    let lua = Lua::new();
    let syntax = lua.load("return (").exec().unwrap_err();
    assert!(matches!(syntax, LuaError::SyntaxError { incomplete_input: true, .. }), "{syntax}");

    let script = "local function hit(npc)\n  return npc.hp\nend\nhit(nil)";
    let message = lua.load(script).set_name("@npc.lua").exec().unwrap_err().to_string();
    assert!(message.contains("npc.lua:2: attempt to index local 'npc'"), "{message}");
    assert!(message.contains("npc.lua:4: in main chunk"), "{message}");

    let runaway = lua.load("local function f() return 1 + f() end f()").exec().unwrap_err();
    assert!(runaway.to_string().contains("stack overflow"));
}

#[test]
fn callbacks_and_scripts_call_each_other() -> LuaResult<()> {
    let lua = Lua::new();
    let twice =
        lua.create_function(|_, (f, x): (LuaFunction, f64)| f.call::<f64>(f.call::<f64>(x)?))?;
    lua.globals().set("twice", twice)?;
    let script = "return twice(function(x) return twice(function(y) return y + 1 end, x) end, 0)";
    assert_eq!(lua.load(script).eval::<f64>()?, 4.0);
    Ok(())
}

#[test]
fn a_host_error_and_a_panic_travel_through_lua() -> LuaResult<()> {
    let lua = Lua::new();
    let fail = lua.create_function(|_, ()| Err::<(), _>(LuaError::external(std::fmt::Error)))?;
    let crash =
        lua.create_function(|_, ()| -> LuaResult<()> { std::panic::resume_unwind(Box::new(7)) })?;
    let rethrow = lua.load("local ok, e = pcall(...) assert(not ok) error(e)").into_function()?;

    let error = rethrow.call::<()>(fail).unwrap_err();
    assert!(error.chain().any(|cause| cause.is::<std::fmt::Error>()), "{error}");
    let payload = catch_unwind(AssertUnwindSafe(|| rethrow.call::<()>(crash))).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&7));
    assert_eq!(lua.load("1 + 1").eval::<i32>()?, 2);
    Ok(())
}

#[test]
fn coroutines_yield_finish_and_fail() -> LuaResult<()> {
    let lua = Lua::new();
    let body = lua.load("local n = ... return n + coroutine.yield(n * 2)").into_function()?;

    let thread = lua.create_thread(body.clone())?;
    assert_eq!(thread.resume::<i32>(5)?, 10);
    assert!(thread.is_resumable());
    assert_eq!(thread.resume::<i32>(1)?, 6);
    assert!(thread.is_finished());

    let thread = lua.create_thread(body)?;
    thread.resume::<i32>(5)?;
    assert!(thread.resume::<i32>(()).unwrap_err().to_string().contains("arithmetic"));
    assert!(thread.is_error());
    Ok(())
}

struct Npc {
    hp: i32,
    _alive: Rc<()>,
}

impl LuaUserData for Npc {
    fn add_fields<F: LuaUserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("hp", |_, npc| Ok(npc.hp));
    }

    fn add_methods<M: LuaUserDataMethods<Self>>(methods: &mut M) {
        methods.add_method_mut("damage", |_, npc, amount: i32| {
            npc.hp -= amount;
            Ok(())
        });
    }
}

#[test]
fn userdata_is_dropped_by_the_collector_or_with_its_state() -> LuaResult<()> {
    let alive = Rc::new(());
    let lua = Lua::new();
    for name in ["kept", "lost"] {
        lua.globals().set(name, Npc { hp: 10, _alive: alive.clone() })?;
    }
    assert_eq!(lua.load("kept:damage(3) lost = nil return kept.hp").eval::<i32>()?, 7);

    lua.gc_collect()?;
    lua.gc_collect()?;
    assert_eq!(Rc::strong_count(&alive), 2);
    drop(lua);
    assert_eq!(Rc::strong_count(&alive), 1);
    Ok(())
}

#[test]
fn the_memory_limit_stops_a_script_and_the_state_goes_on() -> LuaResult<()> {
    let lua = Lua::new();
    let limit = lua.used_memory() + (1 << 20);
    lua.set_memory_limit(limit)?;

    let error = lua.load("local t = {} for i = 1, 1e6 do t[i] = { i } end").exec().unwrap_err();
    assert!(matches!(error, LuaError::MemoryError(_)), "{error}");
    lua.gc_collect()?;
    assert!(lua.used_memory() < limit / 2, "{} bytes are still in use", lua.used_memory());
    assert_eq!(lua.load("#('x'):rep(1e4)").eval::<i32>()?, 10_000);
    Ok(())
}

#[test]
fn a_line_hook_sees_each_line() -> LuaResult<()> {
    let lua = Lua::new();
    let lines = Rc::new(RefCell::new(Vec::new()));
    let seen = lines.clone();
    lua.set_hook(HookTriggers::EVERY_LINE, move |_, debug| {
        seen.borrow_mut().extend(debug.current_line());
        Ok(VmState::Continue)
    })?;
    lua.load("local n = 0\nwhile n < 2 do\n  n = n + 1\nend\nreturn n").exec()?;
    assert_eq!(*lines.borrow(), [1, 2, 3, 2, 3, 2, 5]);
    Ok(())
}

#[test]
fn a_count_hook_stops_a_loop() -> LuaResult<()> {
    let lua = Lua::new();
    let calls = Cell::new(0);
    lua.set_hook(HookTriggers::new().every_nth_instruction(100), move |_, _| {
        calls.set(calls.get() + 1);
        if calls.get() < 10 { Ok(VmState::Continue) } else { Err(LuaError::runtime("enough")) }
    })?;
    let error = lua.load("for _ = 1, 1e6 do end").exec().unwrap_err();
    assert!(error.to_string().contains("enough"), "{error}");

    lua.remove_hook();
    lua.load("for _ = 1, 1e4 do end").exec()
}
