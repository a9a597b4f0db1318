//! Random programs of guard operations, checked against a `Vec`. After every operation and every
//! guard, the real stack, as the C API shows it, is what the model says.

use lua_safe::{Error, Function, Local, Lua, Owned, Result, Scope, Stack, Value, Yield, sys};
use proptest::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
enum Slot {
    Number(i32),
    Text(String),
    Other,
}

#[derive(Clone, Debug)]
enum Op {
    Push(Slot),
    /// Reads a global as an owned value, which leaves nothing behind.
    ReadOwned,
    /// Reads a global as a borrowed one, or in a `Stack` pushes it.
    ReadBorrowed,
    /// Fails to convert a global, and goes on.
    ReadWrongly,
    Pop(usize),
    Insert(i32),
    Remove(i32),
    Collect,
    Fail,
    ScriptFails,
    Panic,
    Guard {
        as_stack: bool,
        forget: bool,
        ops: Vec<Op>,
    },
    /// Runs in a guard, and swallows an error or a panic.
    Catch(Vec<Op>),
    /// Runs in a callback, which a script reaches by one of `ROUTES`.
    Callback {
        route: usize,
        ops: Arc<[Op]>,
    },
}

const ROUTES: [&str; 5] = [
    "local f = ... ; return f(1, 'two')",
    "local f = ... ; pcall(f, 1, 'two')",
    "local f = ... ; return setmetatable({}, { __index = function() f(1, 'two') end }).x",
    "local f, pause = ... ; local co = coroutine.wrap(function() pcall(pause); f(1, 'two'); pause() end); co() co() co()",
    "local f = ... ; table.sort({ 2, 1 }, function() f(1, 'two') return false end)",
];

struct Planned;

enum View<'a, 's> {
    Scope(&'a mut Scope<'s>),
    Stack(&'a mut Stack<'s>),
}

fn real_stack(l: *mut sys::lua_State) -> Vec<Slot> {
    // SAFETY: these only read slots that exist, and convert none.
    let slot = |index| unsafe {
        match sys::lua_type(l, index) {
            sys::LUA_TNUMBER => Slot::Number(sys::lua_tonumber(l, index) as i32),
            sys::LUA_TSTRING => Slot::Text(
                std::ffi::CStr::from_ptr(sys::lua_tostring(l, index)).to_string_lossy().into(),
            ),
            _ => Slot::Other,
        }
    };
    (1..=crate::height(l)).map(slot).collect()
}

impl View<'_, '_> {
    fn raw(&self) -> *mut sys::lua_State {
        match self {
            View::Scope(s) => s.raw_state(),
            View::Stack(stack) => stack.raw_state(),
        }
    }

    fn with_scope<R>(&mut self, work: impl FnOnce(&mut Scope) -> R) -> R {
        match self {
            View::Scope(s) => work(s),
            View::Stack(stack) => work(&mut stack.scope()),
        }
    }
}

/// `model` holds the whole call frame, of which the guard owns what is pushed from now on.
fn run(view: &mut View, ops: &[Op], model: &mut Vec<Slot>) -> Result<()> {
    let base = model.len();
    ops.iter().try_for_each(|op| {
        let result = apply(view, op, model, base);
        assert_eq!(real_stack(view.raw()), *model, "after {op:?}");
        result
    })
}

fn in_guard(
    view: &mut View,
    as_stack: bool,
    forget: bool,
    ops: &[Op],
    model: &mut Vec<Slot>,
) -> Result<()> {
    let mut inner = model.clone();
    macro_rules! open {
        ($parent:ident, $view:ident, $View:ident) => {{
            let mut guard = $parent.$view();
            run(&mut View::$View(&mut guard), ops, &mut inner)?;
            if forget {
                std::mem::forget(guard);
                *model = inner;
            }
        }};
    }
    match (view, as_stack) {
        (View::Scope(s), false) => open!(s, scope, Scope),
        (View::Scope(s), true) => open!(s, stack, Stack),
        (View::Stack(stack), false) => open!(stack, scope, Scope),
        (View::Stack(stack), true) => open!(stack, stack, Stack),
    }
    Ok(())
}

fn apply(view: &mut View, op: &Op, model: &mut Vec<Slot>, base: usize) -> Result<()> {
    let len = model.len() - base;
    let position = |index: i32| match index {
        1.. => Some(index as usize - 1).filter(|at| *at < len),
        0 => None,
        _ => len.checked_sub(index.unsigned_abs() as usize),
    };
    match (op, &mut *view) {
        (Op::Push(slot), view) => {
            match (slot, view) {
                (Slot::Number(n), View::Scope(s)) => drop(s.create(n)?),
                (Slot::Number(n), View::Stack(stack)) => stack.push(n)?,
                (Slot::Text(text), View::Scope(s)) => drop(s.create(text)?),
                (Slot::Text(text), View::Stack(stack)) => stack.push(text)?,
                (Slot::Other, View::Scope(s)) => drop(s.create(vec![vec![1], vec![2]])?),
                (Slot::Other, View::Stack(stack)) => stack.push_table()?,
            }
            model.push(slot.clone());
        }
        (Op::ReadOwned, view) => {
            assert_eq!(view.with_scope(|s| s.global::<String>("word"))?, "global")
        }
        (Op::ReadBorrowed, view) => {
            match view {
                View::Scope(s) => assert_eq!(s.global::<&str>("word")?, "global"),
                View::Stack(stack) => stack.get_global("word")?,
            }
            model.push(Slot::Text("global".to_owned()));
        }
        (Op::ReadWrongly, view) => {
            assert!(view.with_scope(|s| s.global::<Vec<Value>>("math")).is_err())
        }
        (Op::Pop(count), View::Stack(stack)) => {
            assert_eq!(stack.pop(*count).is_ok(), *count <= len);
            model.truncate(base + len.checked_sub(*count).unwrap_or(len));
        }
        (Op::Insert(index), View::Stack(stack)) => {
            assert_eq!(stack.insert(*index).is_ok(), position(*index).is_some());
            position(*index).inspect(|at| model[base + at..].rotate_right(1));
        }
        (Op::Remove(index), View::Stack(stack)) => {
            assert_eq!(stack.remove(*index).is_ok(), position(*index).is_some());
            position(*index).map(|at| model.remove(base + at));
        }
        (Op::Pop(_) | Op::Insert(_) | Op::Remove(_), View::Scope(_)) => {}
        (Op::Collect, view) => view.with_scope(|s| s.collect_garbage())?,
        (Op::Fail, _) => return Err(Error::host("planned")),
        (Op::ScriptFails, view) => {
            view.with_scope(|s| s.run("local a, b = {}, 'x'; error({ a, b })"))?
        }
        (Op::Panic, _) => resume_unwind(Box::new(Planned)),
        (Op::Guard { as_stack, forget, ops }, view) => {
            in_guard(view, *as_stack, *forget, ops, model)?
        }
        (Op::Catch(ops), view) => catch(|| in_guard(view, false, false, ops, model)),
        (Op::Callback { route, ops }, view) => {
            view.with_scope(|s| call_back(s, ROUTES[*route], Arc::clone(ops)))?
        }
    }
    Ok(())
}

fn catch(work: impl FnOnce() -> Result<()>) {
    if let Err(panic) = catch_unwind(AssertUnwindSafe(work))
        && !panic.is::<Planned>()
    {
        resume_unwind(panic);
    }
}

fn call_back(s: &mut Scope, route: &str, ops: Arc<[Op]>) -> Result<()> {
    // Kept, so that the call is made on `s` itself and leaves no handle there.
    let (script, callback, pause): (Owned<Function>, Owned<Function>, Owned<Function>) = {
        let mut s = s.scope();
        let script = s.compile(route)?;
        let callback = s.create_function(move |s: &mut Scope, _: i32, _: Local| {
            run(&mut View::Scope(s), &ops, &mut vec![Slot::Number(1), Slot::Text("two".to_owned())])
        })?;
        let pause = s.create_function(|| Yield((1, 2, 3)).then(|| "resumed"))?;
        (s.keep(script)?, s.keep(callback)?, s.keep(pause)?)
    };
    s.call(&script, (&callback, &pause))
}

fn program() -> impl Strategy<Value = Vec<Op>> {
    let slot = prop_oneof![
        any::<i32>().prop_map(Slot::Number),
        "[a-z]{0,50}".prop_map(Slot::Text),
        Just(Slot::Other)
    ];
    let index = prop_oneof![8 => -4..5, 1 => Just(sys::LUA_REGISTRYINDEX), 1 => Just(i32::MIN)];
    let leaf = prop_oneof![
        12 => slot.prop_map(Op::Push),
        6 => prop::sample::select(vec![Op::ReadOwned, Op::ReadBorrowed, Op::ReadWrongly, Op::Collect]),
        2 => (0..4_usize).prop_map(Op::Pop),
        2 => index.clone().prop_map(Op::Insert),
        2 => index.prop_map(Op::Remove),
        1 => prop::sample::select(vec![Op::Fail, Op::ScriptFails, Op::Panic]),
    ];
    let op = leaf.prop_recursive(5, 200, 8, |op| {
        let ops = prop::collection::vec(op, 0..8);
        prop_oneof![
            3 => (any::<bool>(), prop::bool::weighted(0.2), ops.clone()).prop_map(|(as_stack, forget, ops)| Op::Guard { as_stack, forget, ops }),
            1 => ops.clone().prop_map(Op::Catch),
            2 => (0..ROUTES.len(), ops).prop_map(|(route, ops)| Op::Callback { route, ops: ops.into() }),
        ]
    });
    prop::collection::vec(op, 1..10)
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn every_guard_leaves_the_stack_as_it_found_it(ops in program()) {
        let mut lua = Lua::new()?;
        lua.scope().set_global("word", "global")?;
        catch(|| run(&mut View::Scope(&mut lua.scope()), &ops, &mut Vec::new()));
        let mut s = lua.scope();
        prop_assert_eq!(real_stack(s.raw_state()), []);
        prop_assert_eq!(s.eval::<i32>("return 1 + 1")?, 2);
    }
}
