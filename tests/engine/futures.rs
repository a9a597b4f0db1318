//! Async callbacks and calls, on tokio and on an executor of a few lines.

use crate::support::Failures;
use lua_safe::engine::Tasks;
use lua_safe::future::{AsyncCall, Await};
use lua_safe::{Budget, Chunk, ErrorKind, Function, LocalLua, Lua, Owned, Result, Scope, Variadic};
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use tokio::sync::Notify;

#[derive(Default)]
struct Wakes(AtomicUsize);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

/// Fails where a real executor would sleep for ever.
fn block_on<T>(future: impl Future<Output = T>) -> T {
    let (mut future, wakes) = (pin!(future), Arc::new(Wakes::default()));
    let waker = Waker::from(Arc::clone(&wakes));
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return output;
        }
        assert!(wakes.0.swap(0, Ordering::Relaxed) > 0, "pending, and nothing will wake it");
    }
}

async fn pause() {
    let mut has_paused = false;
    poll_fn(|cx| {
        cx.waker().wake_by_ref();
        if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await
}

async fn half(number: i32) -> Result<i32> {
    pause().await;
    if number % 2 == 0 { Ok(number / 2) } else { Err("odd".into()) }
}

fn state() -> Lua {
    let mut lua = Lua::builder().budget(Budget::Work(100_000)).build().unwrap();
    lua.scope().register("half", half).unwrap();
    lua
}

/// Gives `gate()`, which waits until the host notifies, and holds a count of the `Arc` meanwhile.
fn with_gate(lua: &mut Lua) -> Arc<Notify> {
    let gate = Arc::new(Notify::new());
    let shared = Arc::clone(&gate);
    lua.scope().register("gate", async move || shared.notified().await).unwrap();
    gate
}

fn start(lua: &mut Lua, source: &str) -> AsyncCall {
    let mut s = lua.scope();
    let function = s.compile(source).unwrap();
    s.start_async_call(function, ()).unwrap()
}

fn poll(lua: &mut Lua, call: &mut AsyncCall) -> Poll<Option<i32>> {
    call.poll(&mut lua.scope(), &mut Context::from_waker(Waker::noop())).map(Result::unwrap)
}

#[test]
#[cfg(not(target_family = "wasm"))]
fn a_call_moves_between_tokios_threads_while_it_waits_for_another_task() {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).build().unwrap();
    let (sender, receiver) = tokio::sync::mpsc::channel(1);
    let receiver = Arc::new(tokio::sync::Mutex::new(receiver));
    let mut lua = state();
    lua.scope().register("receive", async move || receiver.lock().await.recv().await).unwrap();
    let sum: Owned<Function> = lua
        .scope()
        .eval("return function(sum) for n in receive do sum = sum + half(n) end return sum end")
        .unwrap();
    let summed = runtime.spawn(async move { lua.call_async::<i32>(&sum, 1000).await });
    runtime.spawn(async move {
        for number in 1..=100 {
            sender.send(2 * number).await.unwrap();
        }
    });
    assert_eq!(runtime.block_on(summed).unwrap().unwrap(), 6050);
}

#[test]
fn a_call_whose_results_are_ignored_still_waits() -> lua_safe::Result<()> {
    let mut lua = state();
    block_on(lua.run_async("function halve(n) kept = half(n)  return {} end  return halve(8)"))?;
    assert_eq!(lua.scope().global::<i32>("kept")?, 4);
    let halve: Owned<Function> = lua.scope().global("halve")?;
    block_on(lua.run_function_async(&halve, 6))?;
    assert_eq!(lua.scope().global::<i32>("kept")?, 3);
    Ok(())
}

#[test]
fn an_await_passes_through_pcall_metamethods_and_the_scripts_own_coroutines() {
    let script = "local lazy = setmetatable({}, { __index = function(_, n) return half(n) end })
        local seen = {}
        for n in coroutine.wrap(function()
          for i = 2, 6, 2 do coroutine.yield(select(2, pcall(function() return lazy[i] end))) end
        end) do seen[#seen + 1] = n end
        coroutine.yield('gives the executor a turn')
        return table.concat(seen, ' '), select(2, pcall(half, 3))";
    let results: (String, String) = block_on(state().eval_async(script)).unwrap();
    assert_eq!(results, ("1 2 3".into(), "odd".into()));
}

#[test]
fn every_shape_of_async_callback_is_accepted() {
    let mut lua = LocalLua::new().unwrap();
    let mut s = lua.scope();
    s.register("sum", async |all: Variadic<i32>| (all.iter().sum::<i32>(), all.len())).unwrap();
    s.register("greet", |name: Option<String>| async move { name.unwrap_or("you".into()) })
        .unwrap();
    s.register("count", |s: &mut Scope, name: &str| Ok(Await(half(s.global(name)?)))).unwrap();
    drop(s);
    let script = "eight = 8 return table.concat({ greet(), count('eight'), sum(1, 2, 3) }, ' ')";
    assert_eq!(block_on(lua.eval_async::<String>(script)).unwrap(), "you 4 6 3");
}

#[test]
fn errors_keep_their_kind_line_and_traceback_across_an_await() {
    let mut lua = state();
    let mut fail =
        |source| block_on(lua.eval_async::<i32>(Chunk::new(source).name("a.lua"))).unwrap_err();
    let error = fail("half(2)\nlocal function f() half(1) end\nf()");
    assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::Host, "a.lua:2: odd"));
    assert!(error.traceback().unwrap().contains("a.lua:3: in main chunk"));
    assert!(fail("half('x')").to_string().starts_with("a.lua:1: bad argument #1 to 'half'"));
    assert_eq!(fail("half(2) return {}").kind(), ErrorKind::Conversion);
    assert_eq!(fail("half(2) while true do end").kind(), ErrorKind::TimeLimit);
    assert_eq!(fail("half(").kind(), ErrorKind::Syntax);
}

#[test]
fn where_a_call_cannot_be_suspended_the_error_says_why_and_the_future_never_runs() {
    let (mut lua, runs) = (state(), Arc::new(AtomicUsize::new(0)));
    let counter = Arc::clone(&runs);
    lua.scope().register("save", async move || counter.fetch_add(1, Ordering::Relaxed)).unwrap();
    let error = lua.scope().run("coroutine.wrap(function() save() end)()").unwrap_err().to_string();
    assert!(error.contains("the async function 'save' cannot wait here: it is not in"), "{error}");
    let sort = "table.sort({ 1, 2 }, function() save() end)";
    let error = block_on(lua.run_async(sort)).unwrap_err().to_string();
    assert!(error.contains("'save' cannot wait here: it is under a call of 'sort'"), "{error}");
    assert_eq!(runs.load(Ordering::Relaxed), 0);
}

#[test]
fn a_call_that_waits_is_woken_by_its_future_alone() {
    let (mut lua, wakes) = (state(), Arc::new(Wakes::default()));
    let gate = with_gate(&mut lua);
    let waker = Waker::from(Arc::clone(&wakes));
    let mut call = pin!(lua.eval_async::<i32>("gate() return 1"));
    assert!(call.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    assert!(call.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
    assert_eq!(wakes.0.load(Ordering::Relaxed), 0);
    gate.notify_one();
    assert_eq!(wakes.0.load(Ordering::Relaxed), 1);
    assert_eq!(block_on(call).unwrap(), 1);
}

#[test]
fn dropping_a_call_drops_its_future_at_once_and_leaves_its_module_loadable() {
    let mut lua = state();
    let gate = with_gate(&mut lua);
    let module = "loads = 0 function package.preload.m() loads = loads + 1 if loads < 3 then gate() end return loads end";
    lua.scope().run(module).unwrap();
    let (idle, script) = (Arc::strong_count(&gate), "require 'm' went_on = true");

    let mut future = Box::pin(lua.run_async(script));
    assert!(future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    assert_eq!(Arc::strong_count(&gate), idle + 1);
    drop(future);
    assert_eq!(Arc::strong_count(&gate), idle);

    let (mut first, mut second) = (start(&mut lua, script), start(&mut lua, "return require 'm'"));
    assert!(poll(&mut lua, &mut first).is_pending() && poll(&mut lua, &mut second).is_pending());
    drop(first);
    assert_eq!(Arc::strong_count(&gate), idle);
    assert_eq!(poll(&mut lua, &mut second), Poll::Ready(Some(3)));
    assert_eq!(lua.scope().global::<Option<bool>>("went_on").unwrap(), None);
}

#[test]
fn several_calls_share_a_state_and_each_poll_lends_anew() {
    let mut lua = state();
    lua.scope().register("frame", |s: &mut Scope| Ok(*s.host_mut::<i32>()?)).unwrap();
    let script = "local began = frame() half(2) return 10 * began + frame()";
    let mut calls = [start(&mut lua, script), start(&mut lua, script)];
    let cx = &mut Context::from_waker(Waker::noop());
    let mut poll = |index: usize, mut frame: i32| {
        lua.scope()
            .lend(&mut frame, |s| Ok(calls[index].poll::<i32>(s, cx)))
            .unwrap()
            .map(Result::ok)
    };
    assert_eq!([poll(0, 1), poll(1, 2)], [Poll::Pending; 2]);
    assert_eq!([poll(1, 3), poll(0, 4)], [Poll::Ready(Some(23)), Poll::Ready(Some(14))]);
    assert_eq!(poll(0, 5), Poll::Ready(None));
}

#[test]
fn a_call_outlives_its_state_and_refuses_another() {
    let mut lua = state();
    let gate = with_gate(&mut lua);
    let mut call = start(&mut lua, "gate()");
    assert!(poll(&mut lua, &mut call).is_pending());
    drop(lua);
    assert_eq!(Arc::strong_count(&gate), 1);
    let mut other = state();
    let refusal = block_on(poll_fn(|cx| call.poll::<()>(&mut other.scope(), cx)));
    assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Misuse);
}

#[test]
fn a_panic_in_a_future_reaches_the_host_and_the_state_goes_on() {
    let mut lua = state();
    lua.scope().register("boom", async || assert!(half(1).await.is_ok())).unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| block_on(lua.run_async("pcall(boom)")))).is_err());
    assert_eq!(block_on(lua.eval_async::<i32>("return half(4)")).unwrap(), 2);
}

#[test]
fn a_task_polls_its_future_once_a_frame_and_drops_it_when_cancelled() {
    let mut lua = state();
    let gate = with_gate(&mut lua);
    let mut s = lua.scope();
    let (tasks, globals) =
        (Tasks::new(&mut s, Failures::default().sink()).unwrap(), s.globals().unwrap());
    tasks.install(&mut s, globals).unwrap();
    let idle = Arc::strong_count(&gate);
    s.run("task = runProcess(function() got = half(8) gate() end) assert(got == nil)").unwrap();
    tasks.wake(&mut s, 0.1).unwrap();
    assert_eq!((s.global::<i32>("got").unwrap(), Arc::strong_count(&gate)), (4, idle + 1));
    s.run("task:cancel()").unwrap();
    assert_eq!(Arc::strong_count(&gate), idle);
}

#[test]
fn futures_that_wait_count_against_the_memory_limit() {
    let mut lua = Lua::builder().memory_limit(1 << 20).build().unwrap();
    let big = async || {
        let buffer = [1_u8; 16 << 10];
        pause().await;
        buffer[7]
    };
    lua.scope().register("big", big).unwrap();
    let mut calls = Vec::new();
    let function: lua_safe::Owned<lua_safe::Function> =
        lua.scope().eval("return function() big() end").unwrap();
    let error = loop {
        // The last of the room may go to any of the steps.
        let mut call = match lua.scope().start_async_call(&function, ()) {
            Ok(call) => call,
            Err(error) => break Poll::Ready(error.kind()),
        };
        match call.poll::<()>(&mut lua.scope(), &mut Context::from_waker(Waker::noop())) {
            Poll::Pending if calls.len() < 64 => calls.push(call),
            outcome => break outcome.map(|result| result.unwrap_err().kind()),
        }
    };
    assert_eq!(error, Poll::Ready(ErrorKind::Memory));
}

#[test]
fn a_cancelled_future_is_dropped_only_once_that_cannot_be_undone() -> Result<()> {
    let mut lua = state();
    let gate = with_gate(&mut lua);
    let s = &mut *lua.scope();
    let engine = lua_safe::engine::Engine::new(s, Default::default())?;
    let idle = Arc::strong_count(&gate);
    s.run(
        "Door = ScriptObject()
         function Door:Open() runProcess(function() gate()  opened = true  gate() end) end
         function Door:Load() assert(not is_torn, 'torn') end
         CreateScriptObject('Door'):Open()",
    )?;
    let save = engine.saves().save(s, b"")?;
    s.run("is_torn = true")?;
    assert!(engine.saves().restore(s, &save).unwrap_err().to_string().contains("torn"));
    gate.notify_one();
    engine.step(s, 0.1)?;
    s.run("assert(opened)  is_torn = false")?;

    assert_eq!(Arc::strong_count(&gate), idle + 1);
    engine.saves().restore(s, &save)?;
    assert_eq!(Arc::strong_count(&gate), idle);
    Ok(())
}
