//! Breakpoints and events, which the debugger and line coverage are built on.

use lua_safe::debug::observe::{Code, Errors, Event, Lines, Observer};
use lua_safe::{Budget, Chunk, ErrorKind, Function, Local, Lua, Result, Scope};
use std::sync::{Arc, Mutex};
use std::time::Duration;

type Handler = Box<dyn Fn(&mut Scope<'_>, Event<'_>) + Send + Sync>;

struct Probe(Mutex<Lines>, Handler);

impl Observer for Probe {
    fn lines(&self, _: Code<'_>) -> Lines {
        self.0.lock().unwrap().clone()
    }

    fn errors(&self) -> Errors {
        Errors::All
    }

    fn event(&self, s: &mut Scope<'_>, event: Event<'_>) {
        self.1(s, event);
    }
}

fn observe(
    s: &mut Scope<'_>,
    lines: Lines,
    handler: impl Fn(&mut Scope<'_>, Event<'_>) + Send + Sync + 'static,
) -> Arc<Probe> {
    let probe = Arc::new(Probe(Mutex::new(lines), Box::new(handler)));
    s.add_observer(probe.clone());
    probe
}

/// Each space may become a line end. It has pairs of operations, builtins, a shortcut, and every
/// kind of jump.
const PROGRAM: &str = "local t, sum = {x=1, y=2, 3, 4}, 0; \
    local meta = {__lt=function(a,b) return a.x < b.x end, __index=function(_,k) return #k end}; \
    local function step(a, b, ...) if a > b then return a elseif a == b or not ... then b = b * 2 \
    else b = b + select('#', ...) end return math.floor( a * b + t.x ) end \
    for i = 1, 3 do local v = {x=i, y=i}; setmetatable( v, meta ); \
      if v < setmetatable( {x=2}, meta ) and t.x < 5 then sum = sum + v.name end \
      sum = sum + step( i, 2, unpack( t ) ) + half( i ); t.y = t.y + t.x; end \
    for k, v in pairs( {1, 2, unpack( t )} ) do if v == 3 then break end sum = sum + k end \
    for word in ('a,b'):gmatch('%a') do sum = sum + #word end for _ = 1, 0 do sum = 0 end \
    local n = 0 while n < 3 and sum do n = n + 1 if n == 2 then goto on end sum = sum + n ::on:: end \
    repeat local m = n; local function get() return m end n = get() - 1 until n <= 0 or m == 9 \
    local is_big = sum > 10; local co = coroutine.wrap( function(a) while true do \
      a = coroutine.yield( a and a + 1 or 0 ) end end ); \
    for _, v in ipairs( t ) do sum = sum + co( v ) + (pcall( error, v ) and 1 or 2) end \
    return is_big and sum";

/// The result, the lines of the events, and the lines of the line hook.
fn trace(text: &str, lines: Option<Lines>, is_hooked: bool) -> (f64, Vec<u32>, Vec<u32>) {
    let mut lua = Lua::new().unwrap();
    let mut s = lua.scope();
    s.register("half", |x: f64| x / 2.0).unwrap();
    let ((event, events), (hook, hooked)) =
        (std::sync::mpsc::channel(), std::sync::mpsc::channel());
    if let Some(lines) = lines {
        observe(&mut s, lines, move |_, it| {
            if let Event::Line { at, .. } = it {
                event.send(at.line).unwrap();
            }
        });
    }
    if is_hooked {
        s.set_line_hook(move |_, frame| {
            hook.send(frame.line().unwrap()).unwrap();
            Ok(())
        })
        .unwrap();
    }
    (s.eval(text).unwrap(), events.try_iter().collect(), hooked.try_iter().collect())
}

#[test]
fn lines_are_those_of_the_line_hook_in_any_layout() {
    let mut seed = 7_u64;
    let mut one_in = move |count: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33).is_multiple_of(count)
    };
    for round in 0..40 {
        // The padding moves the places where long code is charged.
        let mut text = "do local pad = 1 end ".repeat(round * 3);
        for word in PROGRAM.split_whitespace() {
            let breaks = !word.starts_with('(') && one_in(1 + round as u64 % 8);
            text.extend([if breaks { "\n" } else { " " }, word]);
        }
        let (result, _, expected) = trace(&text, None, true);
        assert!(expected.len() > 20);
        let all = trace(&text, Some(Lines::All), round % 4 == 0);
        assert_eq!((all.0, &all.1), (result, &expected), "in\n{text}");
        assert!(all.2.is_empty() || all.2 == expected);

        let some: Vec<u32> = (1..400).filter(|_| one_in(3)).collect();
        let expected: Vec<_> = expected.into_iter().filter(|line| some.contains(line)).collect();
        let found = trace(&text, Some(Lines::Only(some)), false);
        assert_eq!((found.0, found.1), (result, expected), "in\n{text}");
    }
}

/// So long that it is translated piece by piece, with these pieces ending anywhere in `PROGRAM`.
fn long_text() -> String {
    let body = PROGRAM.replace("return is_big and sum", "total = total + sum");
    let body = body.replace("; ", "\n").replace(" do ", " do\n").replace(" then ", "\nthen ");
    let blocks = (0..140).map(|n| format!("do {}{body} end\n", "x = 1 ".repeat(n % 11)));
    format!("local total = 0\n{}return total", String::from_iter(blocks))
}

#[test]
fn a_long_top_level_has_the_lines_of_a_function() {
    let text = long_text();
    let (result, _, mut expected) = trace(&format!("return (function() {text} end)()"), None, true);
    let last = text.lines().count() as u32;
    let wrappers = expected.iter().position(|line| *line == last).unwrap();
    let first = wrappers + expected[wrappers..].iter().position(|line| *line == 1).unwrap();
    expected.drain(..first);
    assert_eq!(trace(&text, None, true), (result, vec![], expected.clone()));
    assert_eq!(trace(&text, Some(Lines::All), false), (result, expected.clone(), vec![]));
    expected.retain(|line| line % 3 == 0);
    let some = Lines::Only((0..=last).step_by(3).collect());
    assert_eq!(trace(&text, Some(some), false), (result, expected, vec![]));
}

#[test]
fn breakpoints_change_while_a_long_top_level_runs() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let (sender, events) = std::sync::mpsc::channel();
    let probe = observe(&mut s, Lines::None, move |_, it| {
        if let Event::Line { at, .. } = it {
            sender.send(at.line).unwrap();
        }
    });
    s.register("set", move |s: &mut Scope| {
        *probe.0.lock().unwrap() = Lines::Only(vec![2, 5_002, 9_000]);
        s.refresh_observers();
    })?;
    let half = "x = 1\n".repeat(5_000);
    let function = s.compile(format!("{half}set()\n{half}"))?;
    for expected in [&[5_002, 9_000][..], &[2, 5_002, 9_000]] {
        s.run_function(function, ())?;
        assert_eq!(Vec::from_iter(events.try_iter()), expected);
    }
    Ok(())
}

#[test]
fn events_cost_no_work_and_breakpoints_come_and_go() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let text = format!("local n = 0\nfor i = 1, 9 do\n{}end", "n = n + #{ x = i }\n".repeat(60));
    let function = s.compile(text)?;
    let work =
        |s: &mut Scope<'_>| s.as_one_call(|s| s.run_function(function, ()).map(|()| s.work_done()));
    work(&mut s)?;
    let plain = work(&mut s)?;

    let (sender, events) = std::sync::mpsc::channel();
    let probe = observe(&mut s, Lines::All, move |s, _| {
        sender.send(s.run("for i = 1, 99 do end")).unwrap()
    });
    s.set_collector_running(false);
    assert_eq!(work(&mut s)?, plain);
    assert_eq!(events.try_iter().flatten().count(), 1 + 10 + 9 * 60 + 1);
    *probe.0.lock().unwrap() = Lines::None;
    s.refresh_observers();
    assert_eq!((work(&mut s)?, events.try_iter().count()), (plain, 0));
    Ok(())
}

#[test]
fn an_event_has_budgets_of_its_own() -> Result<()> {
    let limit = Budget::Time(Duration::from_millis(200));
    let mut lua = Lua::builder().budget(limit).build()?;
    let mut s = lua.scope();
    let environment = s.create_environment()?;
    let owner = s.create_owner(environment)?;
    s.set_budget_of(owner, limit)?;
    s.run("function spin() while true do pcall(function() while true do end end) end end")?;
    let (sender, errors) = std::sync::mpsc::channel();
    observe(&mut s, Lines::Only(vec![2]), move |s, _| {
        std::thread::sleep(Duration::from_millis(300));
        let spun = s.under_own_budget(Budget::Work(9999), |s| s.run_global("spin", ()));
        let refused = s.without_scripts(Budget::Work(9999), |s| s.run("spin()"));
        let allowed = s.without_scripts(Budget::Work(9999), |s| s.run("assert(type(spin))"));
        sender.send((spun.unwrap_err(), refused.unwrap_err(), allowed)).unwrap();
    });
    let text = "for i = 1, 1e4 do end\nx = 1\nfor i = 1, 1e5 do end";
    s.run(Chunk::new(text).environment(environment))?;
    let (spun, refused, allowed) = errors.try_recv().unwrap();
    assert_eq!(spun.kind(), ErrorKind::TimeLimit);
    assert!(refused.to_string().contains("would run a script's function"), "{refused}");
    allowed
}

#[test]
fn each_error_is_told_once_with_whether_a_script_catches_it() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("through_host", |s: &mut Scope, f: Local<Function>| s.run_function(f, ()))?;
    s.register("fail", || Err::<(), _>(lua_safe::Error::host("no")))?;
    let (sender, errors) = std::sync::mpsc::channel();
    observe(&mut s, Lines::None, move |_, event| {
        if let Event::Error { is_caught, .. } = event {
            sender.send(is_caught).unwrap();
        }
    });
    for (text, is_caught) in [
        ("fail()", false),
        ("local x = {} + 1", false),
        ("through_host(function() error({}) end)", false),
        ("coroutine.wrap(function() through_host(fail) end)()", false),
        ("local function f() f() end f()", false),
        ("pcall(through_host, function() error('x') end)", true),
        ("xpcall(coroutine.wrap(function() fail() end), type)", true),
        ("coroutine.resume(coroutine.create(function() error() end))", true),
    ] {
        assert_eq!(s.run(text).is_ok(), is_caught, "{text}");
        assert_eq!(Vec::from_iter(errors.try_iter()), [is_caught], "{text}");
    }
    Ok(())
}

#[test]
fn attention_reaches_a_short_call_and_an_endless_loop() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    observe(&mut s, Lines::None, |s, _| s.set_global("is_seen", true).unwrap());
    let attention = s.attention();
    attention.request();
    assert!(s.eval::<bool>("return is_seen")?);
    s.register("ask", move || attention.request())?;
    s.run("is_seen = false; ask(); while not is_seen do string.rep('x', 99999) end")
}
