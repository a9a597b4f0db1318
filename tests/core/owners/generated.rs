//! Random chains of calls between the game and two mods, checked at each step against a model.

use super::{Mod, prepare};
use crate::seeded;
use lua_safe::{Chunk, Function, Local, Lua, Owned, Owner, Result, Resumed, Scope, Suspend, Table};
use proptest::prelude::*;
use proptest::sample::select;
use std::sync::{Arc, Mutex};

/// How a function comes to be.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Made {
    Directly,
    ByLoadstring,
    InModule,
    /// Its maker gives it a new table with `setfenv`.
    WithPlainTable,
    /// The game compiles it, and gives it the maker's environment with `setfenv`.
    ByTheGame,
}

/// How a function calls the next one, and whether a yield can cross that.
const CALLS: &[(&str, bool)] = &[
    ("next_step(1, 2)", true),
    ("return next_step()", true),
    ("return kit.helper(next_step)", true),
    ("return kit.tail_helper(next_step)", true),
    ("kit.pcall(next_step)", true),
    ("kit.xpcall(next_step, kit.type)", true),
    ("local _ = kit.with('__index', next_step).field", true),
    ("kit.with('__newindex', next_step).field = 1", true),
    ("kit.with('__call', next_step)(1)", true),
    ("return kit.with('__call', next_step)(1)", true),
    ("local _ = kit.with('__concat', next_step) .. 'x'", true),
    ("local _ = kit.with('__add', next_step) + 1", true),
    ("for _ in next_step do break end", true),
    ("kit.wrap(next_step)()", true),
    (
        "local co = kit.wrap(function() kit.yield() next_step() kit.yield() end) co() CHECK co()",
        true,
    ),
    ("kit.resume(kit.create(next_step))", true),
    ("kit.as_owner(0, next_step)", true),
    ("kit.as_owner(2, next_step)", true),
    ("kit.native(next_step)", false),
    ("return kit.native(next_step)", false),
    ("kit.gsub('x', 'x', next_step)", false),
];

const KIT: &str = "
    local function helper(f) f() end
    kit = {
      helper = helper, tail_helper = function(f) return helper(f) end,
      with = function(name, f) return setmetatable({}, { [name] = f }) end,
      pcall = pcall, xpcall = xpcall, type = type, gsub = string.gsub, error = error, collect = collectgarbage,
      wrap = coroutine.wrap, create = coroutine.create, resume = coroutine.resume, yield = coroutine.yield,
      as_owner = as_owner, native = native, check = check, suspend = suspend, close = close,
    }";

#[derive(Clone, Copy, Debug)]
struct Step {
    maker: u32,
    made: Made,
    call: usize,
    has_varargs: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum End {
    Return,
    Fail,
    Suspend,
    /// Closes the first mod, from within or while everything is suspended.
    Close,
    CloseWhileSuspended,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    use Made::*;
    let made = select(vec![Directly, Directly, ByLoadstring, InModule, WithPlainTable, ByTheGame]);
    let step = (0..3_u32, made, 0..CALLS.len(), any::<bool>());
    let step =
        step.prop_map(|(maker, made, call, has_varargs)| Step { maker, made, call, has_varargs });
    prop::collection::vec(step, 1..10)
}

/// Makes the function of one step, with `next_step` as the one that it calls.
fn make<'s>(
    s: &mut Scope<'s>,
    (step, body): (Step, &str),
    environment: Local<'s, Table>,
    next_step: Local<'s, Function>,
) -> Result<Local<'s, Function>> {
    let parameters = if step.has_varargs { "..." } else { "" };
    let function = format!("function({parameters}) {body} end");
    let head = "local kit, next_step, environment = ...";
    let source = match step.made {
        Made::Directly => format!("{head} return {function}"),
        Made::ByLoadstring => format!("return loadstring([[{head} return {function}]])(...)"),
        Made::InModule => format!("{head} module('inner') return {function}"),
        Made::WithPlainTable => format!("{head} return setfenv({function}, {{}})"),
        Made::ByTheGame => format!("{head} return setfenv({function}, environment)"),
    };
    let maker = match step.made {
        Made::ByTheGame => s.compile(Chunk::new(&source))?,
        _ => s.compile(Chunk::new(&source).environment(environment))?,
    };
    let kit: Local = s.global("kit")?;
    s.call(maker, (kit, next_step, environment))
}

fn run(steps: &[Step], end: End) -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    prepare(s)?;
    let (first, second) = (Mod::new(s, "first", "")?, Mod::new(s, "second", "")?);
    let environments = [s.globals()?, first.environment, second.environment];

    // For each check: its step, who was acting, in a plain environment, and after the closing.
    let seen = Arc::new(Mutex::new(Vec::new()));
    let (log, closed) = (Arc::clone(&seen), first.owner);
    s.register("check", move |s: &mut Scope, step: usize| {
        let is_plain = s.plain_environment()?.is_some();
        let entry = (step, (s.acting_owner().index(), is_plain), s.is_owner_closed(closed));
        log.lock().unwrap().push(entry);
        Ok::<_, lua_safe::Error>(())
    })?;
    s.register("native", |s: &mut Scope, f: Owned<Function>| s.call::<()>(&f, ()))?;
    s.register("suspend", || Suspend(()))?;
    s.register("close", move |s: &mut Scope| s.close_owner(closed))?;
    s.run(KIT)?;

    let (mut acting, mut expected) = ((0, false), Vec::new());
    for step in steps {
        match step.maker {
            0 => acting.1 |= step.made == Made::WithPlainTable,
            maker => acting = (maker, false),
        }
        expected.push(acting);
        if let Some(rest) = CALLS[step.call].0.strip_prefix("kit.as_owner(") {
            acting = (rest[..1].parse().unwrap(), false);
        }
    }
    expected.push(acting);

    let can_suspend = steps.iter().all(|step| CALLS[step.call].1);
    let action = match end {
        End::Fail => "kit.error('failed')",
        End::Suspend | End::CloseWhileSuspended if can_suspend => "kit.suspend()",
        End::Close => "kit.close()",
        _ => "",
    };
    let check = format!("kit.check({})", steps.len());
    let last = format!("return function() {check} {action} kit.collect() {check} end");
    let mut function: Local<Function> = s.eval(Chunk::new(&last))?;
    for (at, step) in steps.iter().enumerate().rev() {
        let (call, check) = (CALLS[step.call].0, format!("kit.check({at});"));
        let after = if call.starts_with("return") { "" } else { &check };
        let body = format!("{check} {} {after}", call.replace("CHECK", &check));
        function = make(s, (*step, &body), environments[step.maker as usize], function)?;
        assert_eq!(s.owner_of(function)?.index(), step.maker);
    }

    let thread = s.create_thread(function)?;
    let mut outcome = s.resume::<()>(thread, ());
    if let Ok(Resumed::Suspended(())) = outcome {
        assert_eq!(s.acting_owner(), Owner::GAME);
        if end == End::CloseWhileSuspended {
            s.close_owner(closed)?;
        }
        s.collect_garbage()?;
        outcome = s.resume(thread, ());
    }
    assert_eq!(s.acting_owner(), Owner::GAME);
    assert!(s.plain_environment()?.is_none());
    match (outcome, end) {
        (Ok(outcome), _) => assert_eq!(outcome, Resumed::Returned(())),
        (Err(error), End::Fail) => assert!(error.to_string().contains("failed"), "{error}"),
        (Err(error), End::Close | End::CloseWhileSuspended) => {
            assert!(error.to_string().contains("mod 'first'"), "{error}");
        }
        (Err(error), _) => return Err(error),
    }

    let seen = seen.lock().unwrap();
    assert!(seen.iter().any(|(step, ..)| *step == steps.len()), "the last step did not run");
    for &(step, acting, is_closed) in seen.iter() {
        assert_eq!(acting, expected[step], "in step {step}");
        let is_of_first = steps.get(step).is_some_and(|step| step.maker == closed.index());
        assert!(!(is_closed && is_of_first), "step {step} ran after its mod was closed");
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn each_step_acts_for_whom_the_model_says(
        steps in steps(),
        end in select(vec![End::Return, End::Fail, End::Suspend, End::Close, End::CloseWhileSuspended]),
    ) {
        run(&steps, end).unwrap();
    }
}
