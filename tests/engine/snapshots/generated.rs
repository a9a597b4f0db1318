//! A generated game with mods prints the same whether it runs straight through, or is stopped at
//! random frames and restored.

use super::{Game, write_mod};
use crate::tasks::transparency;
use lua_safe::Budget;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::path::Path;

const FRAMES: usize = 24;

/// Each runs `BODY` with the number `n` beneath a call of the engine, or of another owner.
const WRAPPERS: &[&str] = &[
    "local e = fresh() Hooks:Add(e, 1, function(_, a) n = (BODY)(a) end) \
     Hooks:Add(e, {}, function(...) print('next', select('#', ...)) end) Hooks:Call(e, n, nil) Hooks:Remove(e, 1)",
    "local set = Hooks.new() set:Add(1, 'a', function() set:Remove(1, 'a') set:Remove(1, 'b') n = (BODY)(n) set:Add(1, 'd', print) end) \
     set:Add(1, 'b', print) set:Add(1, 'c', print) set:Call(1, n)",
    "local set = Hooks.new() set:Add('q', 1, function() (BODY)(n) end) set:Add('q', 2, function() return (BODY)(n), nil end) \
     print(select('#', set:Ask('q'))) ",
    "local e = fresh() SubscribeToEvent(e, function(_, data) data.N = (BODY)(n) end) \
     local data = VariantMap() SendEvent(e, data) UnsubscribeFromEvent(e) n = data.N and data.N:GetInt() or n",
    "local e, from, a, b = fresh(), {}, CreateScriptObject('Plain'), CreateScriptObject('Plain') \
     a:SubscribeToEvent(from, e, function() n = (BODY)(n) end) a:SubscribeToEvent(e, function() print('twice') end) \
     b:SubscribeToEvent(e, function(self) self:Destroy() n = (BODY)(n) end) SendEvent(from, e) a:Destroy()",
    "local e = fresh() _G[e] = { On = function(self) n = (BODY)(n) end } SubscribeToEvent(e, e .. ':On') SendEvent(e)",
    "n = other.call(BODY, n)",
    "local e = fresh() other.hook(e, function() n = (BODY)(n) end) Hooks:Call(e) Hooks:Remove(e, 'lent') Hooks:Call(e)",
    "for key, value in pairs { a = 1, [{}] = 2, [print] = 3, 4 } do print(value) if value == 2 then n = (BODY)(n) end end",
];

/// Likewise, but what they print depends on when they run.
const TIMED_WRAPPERS: &[&str] = &[
    "local e = fresh() _G[e] = ScriptObject() _G[e].Start = function(self) self.n = (BODY)(n) end \
     _G[e].Update = function(self) print(e, self.n) if self.n then self:Destroy() end end n = CreateScriptObject(e).n or 1",
    "local e = fresh() _G[e] = ScriptObject() _G[e].Stop = function() n = (BODY)(n) end \
     local root = CreateScriptObject(e) CreateScriptObject(root, 'Plain') CreateScriptObject(root, e) root:Destroy()",
    "local object = CreateScriptObject('Plain') local task = object:runProcess(function() print((BODY)(n)) end) \
     waitFrames(2) object:Destroy() print(task:status())",
    "local task = runProcess(function(a) signal('echo', (BODY)(a)) end, n) waitFrames() print(task:status())",
];

/// Statements that run no other.
const LEAVES: &[&str] = &[
    "n = (n * 3 + math.random(10)) % 1000 print(n)",
    "waitFrames(1)",
    "waitFrames(n % 4)",
    "waitSeconds(0.04)",
    "print(require(n % 2 == 0 and 'lib.slow' or 'lib/slow').word)",
    "print(getmetatable(CreateScriptObject('pet.lua', 'Pet')) ~= nil)",
    "print(count(), other.count())",
    "keys[{}], keys[function() end] = n, -n for _, value in pairs(keys) do io.write(value, ' ') end print(tostring({}))",
    "weak[{}], weak[keys] = 1, 2 waitFrames() collectgarbage() print(weak[keys])",
    "local v = Variant { n, 'x', Vector3(n, 1, 2) } local b = VectorBuffer() b:WriteInt(n) b:WriteVariant(v) b:Seek(0) \
     waitFrames() print(b:ReadInt(), b:ReadVariant() == v, v:GetVariantVector()[3])",
    "local words = ('a b c'):gmatch('%a') words() waitFrames() print(words())",
    "for _ = 1, 30 do Hooks:Add('spin', 1, count) Hooks:Call('spin') end",
    "local co = coroutine.create(Hooks.Add) coroutine.resume(co) waitFrames() print(coroutine.status(co))",
    "if n % 7 == 0 then error('unlucky ' .. n) end",
];

/// Likewise, but what they print depends on when they run.
const TIMED_LEAVES: &[&str] = &[
    "print(waitSignal('tick'))",
    "print(waitSignal('never', 0.03))",
    "print(waitSignal('echo', 0.1))",
    "signal('echo', n, nil, {})",
    "if queue then queue('echo', n) end",
    "local o = CreateScriptObject('Ticker') o[fresh()] = 1 for key in pairs(o) do io.write(key, ' ') end print()",
];

/// What the game and each mod begin with. `other` is an earlier mod, or else the same table.
const PRELUDE: &str = "modules, keys, weak = 0, {}, setmetatable({}, { __mode = 'k' })
    local counted = 0
    function count() counted = counted + 1 return counted end
    function fresh() return NAME .. count() end
    function note(...) print(...) end
    function meta(event, f) local m = { [event] = f } return setmetatable({}, m), setmetatable({}, m) end
    Plain, Ticker = ScriptObject(), ScriptObject()
    function Plain:Stop() print('stop', NAME) end
    Ticker.left = 5
    function Ticker:Start() self.born = count() end
    function Ticker:DelayedStart() print('delayed', NAME) end
    function Ticker:FixedUpdate() self.left = self.left - 1 if self.left == 0 then print('over') self:Destroy() end end
    exports = { count = count, call = function(f, n) return f(n) + 1 end, hook = function(e, f) Hooks:Add(e, 'lent', f) end }
    other = mods and mods.first or exports";

fn function(is_timed: bool) -> impl Strategy<Value = String> {
    let function =
        |body: Vec<String>| format!("function(n)\ndo {} end\nreturn n end", body.join(" end\ndo "));
    // A mod has no `newproxy`.
    let of_lua = transparency::WRAPPERS.iter().map(|it| match it.contains("newproxy") {
        true => format!("if newproxy then {it} end"),
        false => it.to_string(),
    });
    let with =
        |always: &[&'static str], timed| [always, if is_timed { timed } else { &[] }].concat();
    let of_engine = with(WRAPPERS, TIMED_WRAPPERS).into_iter().map(String::from);
    let wrappers: Vec<String> = of_lua.chain(of_engine).collect();
    let leaf = proptest::sample::select(with(LEAVES, TIMED_LEAVES)).prop_map(String::from);
    let statement = leaf.prop_recursive(3, 12, 3, move |inner| {
        (proptest::sample::select(wrappers.clone()), proptest::collection::vec(inner, 1..4))
            .prop_map(move |(wrapper, body)| wrapper.replace("BODY", &function(body)))
    });
    proptest::collection::vec(statement, 2..5).prop_map(function)
}

#[derive(Clone, Copy, Debug)]
enum Stop {
    /// Plays so many frames more, and rolls them back.
    InMemory(usize),
    /// Likewise, through bytes.
    SameState(usize),
    NewState,
}

fn stop() -> impl Strategy<Value = (usize, Stop)> {
    let kind = prop_oneof![
        1 => (0..4_usize).prop_map(Stop::InMemory),
        1 => (0..4_usize).prop_map(Stop::SameState),
        3 => Just(Stop::NewState),
    ];
    (0..FRAMES / 2, kind)
}

fn frame(game: &mut Game, number: usize) {
    game.step_by([0.007, 0.02, 0.03][number % 3]);
    game.engine.tasks().signal(&mut game.lua.scope(), "tick", number).unwrap();
}

/// The mods are written to `folder`, whose path messages show, and are gone before the first frame.
fn outcome(folder: &Path, functions: &[String; 3], stops: &[(usize, Stop)]) -> Vec<String> {
    let program = |name: &str, function: &str| {
        format!(
            "NAME = '{name}' {PRELUDE}
             for n = 1, 2 do runProcess(function() print(NAME, ({function})(n)) end) end
             return exports"
        )
    };
    write_mod(folder, "first", "", &program("first", &functions[0]));
    write_mod(folder, "second", "first = '1'", &program("second", &functions[1]));
    let mut game = Game::new();
    game.load_mods(folder);
    std::fs::remove_dir_all(folder).unwrap();
    game.run("mods = {}");
    let first = game.engine.mods().get("first").unwrap().exports();
    let mut s = game.lua.scope();
    let mods: lua_safe::Local = s.global("mods").unwrap();
    s.set(mods, "first", first).unwrap();
    drop(s);
    game.run(&program("game", &functions[2]));

    let mut lines = game.output();
    for number in 0..FRAMES {
        for (_, stop) in stops.iter().filter(|(at, _)| *at == number) {
            let play_on = |game: &mut Game, frames| {
                (0..frames).for_each(|later| frame(game, number + later));
                game.lua.scope().run("io.flush()").unwrap();
                game.output();
            };
            match *stop {
                Stop::InMemory(frames) => {
                    let snapshot = game.lua.snapshot().unwrap();
                    play_on(&mut game, frames);
                    game.lua.restore(&snapshot).unwrap();
                }
                Stop::SameState(frames) => {
                    let snapshot = game.write();
                    play_on(&mut game, frames);
                    game.read(&snapshot).unwrap();
                }
                Stop::NewState => game = game.moved(),
            }
        }
        frame(&mut game, number);
        game.run(&format!("print('frame', {number}, {{}})"));
        lines.extend(game.output());
    }
    let tasks = game.engine.tasks().list(&mut game.lua.scope()).unwrap();
    lines.extend(tasks.iter().map(ToString::to_string));
    game.engine.shut_down(&mut game.lua.scope()).unwrap();
    lines.extend(game.output());
    lines
}

/// Plays one task that is preempted again and again, and gives what it has printed once it has ended.
fn outcome_in_turns(function: &str, turn: u64, stops: &[usize]) -> Vec<String> {
    let new_game = || {
        let game = Game::new();
        game.engine.tasks().set_turn(Budget::Work(turn));
        game
    };
    let (mut game, mut lines) = (new_game(), Vec::new());
    game.run(&format!("NAME = 'game' {PRELUDE} runProcess(function() print(({function})(1)) end)"));
    for number in 0.. {
        game.run("io.flush()");
        lines.extend(game.output().join(" ").split_whitespace().map(String::from));
        if game.engine.tasks().count() == 0 {
            break;
        } else if stops.contains(&number) {
            let snapshot = game.write();
            game = new_game();
            game.read(&snapshot).unwrap();
        }
        game.step();
    }
    lines
}

#[test]
fn a_loop_goes_on_if_its_turn_has_ended_just_as_its_iterator_returned() {
    let function = "function(n)
        for v in coroutine.wrap(function()
          for _ = 1, 2 do coroutine.yield((function() io.write(n, ' ') print({}) return n end)()) end
        end) do n = n + v end
        return n
      end";
    let expected = outcome_in_turns(function, u64::MAX, &[]);
    assert_eq!(expected.last().unwrap(), "4");
    let each_frame: Vec<_> = (0..100).collect();
    for turn in (20..400).step_by(7) {
        assert_eq!(outcome_in_turns(function, turn, &[]), expected, "{turn}");
        assert_eq!(outcome_in_turns(function, turn, &each_frame), expected, "{turn}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 30,
        rng_seed: RngSeed::Fixed(15),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_game_that_is_stopped_and_restored_prints_the_same(
        functions in [function(true), function(true), function(true)],
        stops in proptest::collection::vec(stop(), 1..5),
    ) {
        let temporary = tempfile::tempdir().unwrap();
        let folder = temporary.path().join("mods");
        let straight = outcome(&folder, &functions, &[]);
        // A program that broke by mistake would agree with itself, and show nothing.
        let broken = straight.iter().find(|line| line.contains("attempt to") || line.contains("left out"));
        prop_assert_eq!(broken, None);
        let stopped = outcome(&folder, &functions, &stops);
        let first = straight.iter().zip(&stopped).position(|(a, b)| a != b);
        prop_assert_eq!(first.map(|at| (&straight[at], &stopped[at])), None, "at line {:?}", first);
        prop_assert_eq!(straight.len(), stopped.len());
    }

    #[test]
    fn a_task_is_saved_wherever_its_turn_has_ended(
        function in function(false),
        turn in 20..400_u64,
    ) {
        let stops: Vec<_> = (0..40).collect();
        prop_assert_eq!(outcome_in_turns(&function, turn, &stops), outcome_in_turns(&function, turn, &[]));
    }
}
