//! Fails the first allocation, then the second, and so on, through a workload of the whole API.

use crate::height;
use lua_safe::convert::Coerced;
use lua_safe::limits::Reservation;
use lua_safe::{
    Chunk, Error, ErrorKind, Function, Local, Lua, Owned, Result, Resumed, Scope, Suspend, Table,
    Value, Variadic, Yield, sys,
};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

/// Wraps a state's allocator.
struct Failing {
    inner: (sys::lua_Alloc, *mut c_void),
    /// The growing allocations that fail, by their number.
    failing: Cell<(usize, usize)>,
    count: Cell<usize>,
    balance: Cell<isize>,
}

unsafe extern "C" fn allocate(
    data: *mut c_void,
    block: *mut c_void,
    old: usize,
    new: usize,
) -> *mut c_void {
    // SAFETY: `data` is the `Failing`, which outlives the state.
    let this = unsafe { &*data.cast::<Failing>() };
    let (from, to) = this.failing.get();
    if new > old && (from..to).contains(&this.count.replace(this.count.get() + 1)) {
        return std::ptr::null_mut();
    }
    this.balance.set(this.balance.get() + new as isize - old as isize);
    // SAFETY: the request is the core's own.
    unsafe { this.inner.0(this.inner.1, block, old, new) }
}

const SCRIPT: &str = "
    local words = {}
    for word in ('the quick brown fox'):gmatch('%a+') do words[#words + 1] = word:upper() .. #words end
    table.sort(words)
    local function rethrow(ok, ...) if not ok then error(..., 0) end return ... end
    local co = coroutine.wrap(function(...) return rethrow(pcall(pause, ...)) end)
    co(unpack(words))
    local proxy = newproxy(true)
    getmetatable(proxy).__gc = function() local _ = { words } end
    local _, message = pcall(fail, 'typed')
    if not message:find('typed') then error(message, 0) end
    return (table.concat(words, ' '):gsub('%d', echo)), co('back'), ('%5.1f'):format(require('numbers')[2])";

fn workload(s: &mut Scope, token: &Arc<()>) -> Result<()> {
    let held = Arc::clone(token);
    s.register("echo", move |text: &str| text.repeat(Arc::strong_count(&held).min(1)))?;
    s.register("fail", |text: String| Err::<(), _>(Error::host(text)))?;
    let held = Arc::clone(token);
    s.register("pause", move |words: Variadic<String>| {
        let held = Arc::clone(&held);
        Yield(words).then(move |text: String| text.repeat(Arc::strong_count(&held).min(1)))
    })?;
    s.register("game.wait", || Suspend("waiting"))?;
    s.preload("numbers", || [1.0, 2.0])?;
    let results: (String, &str, &str) = s.eval(Chunk::new(SCRIPT).name("sweep.lua"))?;
    assert_eq!(results, ("BROWN2 FOX3 QUICK1 THE0".to_owned(), "back", "  2.0"));

    let data = BTreeMap::from([("a".to_owned(), vec!["x".to_owned()]), ("b".to_owned(), vec![])]);
    let globals = s.globals()?;
    s.set_path(globals, "deep.er.data", &data)?;
    assert_eq!(s.get_path::<BTreeMap<String, Vec<String>>>(globals, "deep.er.data")?, data);
    let kept: Vec<Owned<Table>> = s.eval("local t = {} for i = 1, 20 do t[i] = {} end return t")?;
    s.set_metatable(&kept[0], &kept[1])?;
    s.append(&kept[0], 1.5)?;
    assert_eq!(s.get::<Coerced<String>>(&kept[0], 1)?.0, "1.5");
    assert_eq!(
        s.call_global::<Variadic<u32>>("select", (1, (0..100).collect::<Variadic<_>>()))?.len(),
        100
    );

    let thrown = s
        .run("error(setmetatable({}, { __tostring = function() return 'thrown' .. 1 end }))")
        .unwrap_err();
    if !matches!(thrown.thrown(), Some(Value::Table(_))) {
        return Err(thrown);
    }

    let body: Local<Function> =
        s.eval("return function() return coroutine.wrap(function() return game.wait() end)() end")?;
    let thread = s.create_thread(body)?;
    assert_eq!(s.resume(thread, ())?, Resumed::Suspended("waiting"));
    assert_eq!(s.resume(thread, "woken")?, Resumed::Returned("woken"));

    let captured = s.function_with((thread, "text"), |s: &mut Scope| s.captured::<String>(1))?;
    assert_eq!(s.call::<String>(captured, ())?, "text");
    Reservation::default().resize(s, 1000)?;
    s.lend(&mut 1, |s| s.escape(|s| s.create_table()).map(drop))?;

    let mut stack = s.stack();
    stack.push_table()?;
    stack.push("left")?;
    stack.push(1)?;
    stack.concat(2)?;
    stack.set_field(1, "key")?;
    stack.set_len(60)?;
    drop(stack);
    s.collect_garbage()
}

/// Gives the outcome, the number of allocations, and the bytes by which closing freed more than
/// was allocated.
fn run_failing(
    failing: Range<usize>,
    work: impl Fn(&mut Scope, &Arc<()>) -> Result<()>,
) -> (Result<()>, usize, isize) {
    let token = Arc::new(());
    let mut lua = Lua::new().unwrap();
    let l = lua.scope().raw_state();
    let mut data = std::ptr::null_mut();
    // SAFETY: it only reads.
    let inner = (unsafe { sys::lua_getallocf(l, &mut data) }, data);
    let allocator = Failing {
        inner,
        failing: Cell::new((failing.start, failing.end)),
        count: Cell::new(0),
        balance: Cell::new(0),
    };
    // SAFETY: the wrapper passes on what it does not fail, and the state is closed before it goes.
    unsafe { sys::lua_setallocf(l, allocate, std::ptr::from_ref(&allocator).cast_mut().cast()) };

    let outcome = work(&mut lua.scope(), &token);
    let count = allocator.count.get();
    allocator.failing.set((0, 0));
    assert_eq!(height(l), 0, "failing {failing:?}");
    assert_eq!(lua.scope().eval::<String>("return ('a'):rep(2) .. #{ 1 }").unwrap(), "aa1");
    drop(lua);
    assert_eq!(Arc::strong_count(&token), 1, "failing {failing:?} leaked a closure");
    (outcome, count, allocator.balance.get())
}

/// Runs `work` once for each allocation that it makes and each way of failing it.
pub fn sweep(work: impl Fn(&mut Scope, &Arc<()>) -> Result<()> + Copy) {
    let (outcome, count, balance) = run_failing(0..0, work);
    outcome.unwrap();
    let mut failures = 0;
    for first in 0..count {
        // Once, which the collection before the retry absorbs; with its retry; and for good.
        for end in [first + 1, first + 2, usize::MAX] {
            let (outcome, _, balance_now) = run_failing(first..end, work);
            assert_eq!(balance_now, balance, "failing {first}..{end} leaked");
            if let Err(error) = outcome {
                assert_eq!(error.kind(), ErrorKind::Memory, "failing {first}..{end}: {error:#}");
                failures += 1;
            }
        }
    }
    assert!(failures > count, "{failures} runs failed of {count} times three");
}

#[test]
fn every_allocation_can_fail() {
    sweep(workload);
}
