//! A wait, at any depth of anything, changes nothing that a program can see.

use super::Game;
use lua_safe::{Budget, Chunk};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Each runs `BODY` with the number `n`, in some way that stock Lua cannot yield across.
pub const WRAPPERS: &[&str] = &[
    "local ok, v = pcall(BODY, n) note(ok) n = ok and v or #v",
    "local ok, v = xpcall(function() return (BODY)(n) end, function(e) return debug.traceback(e) end) note(v) n = ok and v or 1",
    "for i, v in function(_, i) if i < 2 then return i + 1, (BODY)(n) end end, nil, 0 do n = v + i end",
    "for v in coroutine.wrap(function() for _ = 1, 2 do coroutine.yield((BODY)(n)) end end) do n = n + v end",
    "local co = coroutine.create(function(a) return (BODY)(coroutine.yield(a) + a) end) coroutine.resume(co, n) \
     local ok, v = coroutine.resume(co, 2) note(coroutine.status(co)) n = ok and v or #v",
    "n = 1 + meta('__index', function(_, k) return (BODY)(k) end)[n]",
    "meta('__newindex', function(_, _, v) n = (BODY)(v) end).x = n",
    "n = meta('__call', function(_, a, b) return (BODY)(a) + b end)(n, 3)",
    "n = 2 * (meta('__add', function(_, b) return (BODY)(b) end) + n) - n",
    "n = n % meta('__mod', function(a) return (BODY)(a) end)",
    "n = -meta('__unm', function() return (BODY)(n) end)",
    "local p = newproxy(true) getmetatable(p).__len = function() return (BODY)(n) end n = #p",
    "local m = meta('__concat', function() return (BODY)(n) end) n = #('a' .. 1 .. m .. 'b' .. m .. 'c')",
    "local a, b = meta('__eq', function() return (BODY)(n) % 2 == 0 end) if a ~= b then n = n + 1 end",
    "local a, b = meta('__lt', function() return (BODY)(n) % 2 == 0 end) n = n + (a < b and 1 or 2)",
    "local a, b = meta('__lt', function() return (BODY)(n) % 2 == 0 end) n = n + (a <= b and 1 or 2)",
    "local a, b = meta('__le', function() return (BODY)(n) % 2 == 0 end) if not (a >= b) then n = n + 5 end",
    "modules = modules + 1 local name = 'm' .. modules package.preload[name] = function() return (BODY)(n) end n = require(name)",
    "n = select('#', n, nil, select(2, pcall(pcall, BODY, n))) + n",
];

const LEAVES: &[&str] = &[
    "n = (n * 3 + 1) % 1000",
    "note(n)",
    "wait(waitFrames, 1)",
    "wait(waitSeconds, 0.02)",
    "wait(waitSignal, 'tick')",
    "wait(waitSignal, 'never', 0)",
    "wait(runProcess, waitFrames, 1)",
    "wait(signal, 'echo', n)",
    "wait(collectgarbage)",
    "if n % 5 == 0 then error('unlucky ' .. n) end",
];

const PRELUDE: &str = "modules = 0
    function meta(event, f) local m = { [event] = f } return setmetatable({}, m), setmetatable({}, m) end
    runProcess(function() while true do waitSignal('echo') end end)";

fn function() -> impl Strategy<Value = String> {
    let function =
        |body: Vec<String>| format!("function(n)\ndo {} end\nreturn n end", body.join(" end\ndo "));
    let leaf = proptest::sample::select(LEAVES).prop_map(String::from);
    let statement = leaf.prop_recursive(5, 32, 3, move |inner| {
        (proptest::sample::select(WRAPPERS), proptest::collection::vec(inner, 1..4))
            .prop_map(move |(wrapper, body)| wrapper.replace("BODY", &function(body)))
    });
    proptest::collection::vec(statement, 1..5).prop_map(function)
}

fn outcome(function: &str, wait: &str, turn: Option<Budget>) -> (String, Vec<String>) {
    let mut game = Game::new();
    game.run(PRELUDE);
    game.run(wait);
    game.tasks.set_turn(turn);
    let program = format!("runProcess(function() note(({function})(1)) end)");
    game.lua.scope().run(Chunk::new(&program).name("program.lua")).unwrap();
    for _ in 0..100_000 {
        if game.tasks.count() == 1 {
            return (game.notes(), game.failures.take());
        }
        game.frame().unwrap();
        game.signal("tick");
    }
    panic!("never ended: {:?}", game.listing());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_program_with_waits_or_turns_does_what_it_does_without(function in function(), turn in 1..200_u64) {
        let (skip, wait) = ("function wait() end", "function wait(f, ...) f(...) end");
        let plain = outcome(&function, skip, None);
        // A program that broke by mistake would agree with itself, and show nothing.
        prop_assert!(!plain.0.contains("attempt to"), "{}", plain.0);
        prop_assert!(plain.1.iter().all(|failure| failure.contains("unlucky")), "{:?}", plain.1);
        prop_assert_eq!(&outcome(&function, wait, None), &plain);
        prop_assert_eq!(&outcome(&function, wait, Some(Budget::Work(turn))), &plain);
    }
}
