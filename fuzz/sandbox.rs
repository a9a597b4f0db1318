//! Any script ends under the limits, and leaves a state that works.
#![no_main]

use lua_safe::{
    Budget, Function, Local, Lua, Result, Resumed, Scope, Suspend, Value, Variadic, Yield,
};
use std::cell::Cell;
use std::collections::BTreeMap;

const BUDGET: Budget = Budget::Work(100_000);

thread_local!(static HAS_PROXIES: Cell<bool> = const { Cell::new(false) });

fn open() -> Result<Lua> {
    let mut lua = Lua::builder().memory_limit(400_000).budget(BUDGET).build()?;
    let mut s = lua.scope();
    s.set_print(|_| Ok(()))?;
    s.register("through", |s: &mut Scope, f: Local<Function>, rest: Variadic<Value>| {
        s.call::<Variadic<Value>>(f, rest)
    })?;
    s.register("copy", |data: BTreeMap<String, Vec<Option<Value>>>| data)?;
    s.register("fail", |message: Vec<u8>| Err::<(), _>(lua_safe::Error::host(message)))?;
    s.register("pause", |value: Value| Yield(value).then(|value: Value| value))?;
    s.register("wait", || Suspend(()))?;
    s.register("note_proxy", || HAS_PROXIES.set(true))?;
    s.run("local make, note = newproxy, note_proxy function newproxy(...) note() return make(...) end")?;
    drop(s);
    Ok(lua)
}

/// Runs the script as the host's coroutine, a turn at a time.
fn run(s: &mut Scope, script: &[u8]) -> Result<()> {
    let body = s.compile(script)?;
    let thread = s.create_thread(body)?;
    for _ in 0..8 {
        if let Resumed::Returned(()) = s.resume_for(Budget::Work(30_000), thread, ())? {
            break;
        }
    }
    s.cancel_thread(thread)
}

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    HAS_PROXIES.set(false);
    let mut lua = open().unwrap();
    let _ = run(&mut lua.scope(), script);

    let mut s = lua.scope();
    // The script may have left the heap full, or finalizers that use up this call's budget too.
    s.set_memory_limit(None);
    match s.eval::<String>("local t = { 'a', 1 } return t[1] .. #t") {
        Err(error) if HAS_PROXIES.get() && error.kind() == lua_safe::ErrorKind::TimeLimit => {}
        plain => assert_eq!(plain.unwrap(), "a2"),
    }
    s.set_memory_limit(400_000);
    drop(s);
    let _ = lua.close();
});
