//! Hostile scripts, and hostile safe Rust, around objects.

use lua_safe::object::{Keyed, Resident, Taken, Wanted};
use lua_safe::{
    Budget, Class, Error, Function, Local, Lua, Object, Owned, Result, Scope, Suspend, Table,
    Thread, UserData, Yield,
};
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex};

struct Fuse(i32);

impl UserData for Fuse {
    const NAME: &str = "Fuse";
    fn declare(class: &mut Class<Self>) {
        class.field("length", |_| -> &i32 { panic!("reading") }, |_| panic!("writing"));
    }
}

#[test]
fn a_panic_in_the_accessor_of_a_locked_object_reaches_the_host() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    for (access, message) in [("return fuse.length", "reading"), ("fuse.length = 1", "writing")] {
        let fuse = Arc::new(Mutex::new(Fuse(3)));
        s.set_global("fuse", &fuse)?;
        let run =
            catch_unwind(AssertUnwindSafe(|| s.run(format!("pcall(function() {access} end)"))));
        assert_eq!(run.unwrap_err().downcast_ref(), Some(&message));
        assert_eq!(fuse.lock().err().map(|poisoned| poisoned.get_ref().0), Some(3));
    }
    s.run("fuse = nil")
}

/// Owns heap memory, so that a stale pointer to it shows under a memory checker.
#[derive(Clone)]
struct Part(Box<u32>);

#[derive(Clone)]
struct Crate {
    part: Part,
    label: String,
}

const INTACT: u32 = 0x5AFE;

fn new_crate() -> Crate {
    Crate { part: Part(Box::new(INTACT)), label: "crate".repeat(9) }
}

fn check(one: &Crate) {
    assert!(*one.part.0 == INTACT && one.label == "crate".repeat(9));
}

impl UserData for Part {
    const NAME: &str = "Part";
    fn declare(class: &mut Class<Self>) {
        class.cloneable().extensible().read_only_field("mark", |part| &*part.0);
        class.method("renew", |s: &mut Scope, part: &mut Part, during: Local<Function>| {
            *part = Part(Box::new(INTACT));
            let outcome = s.run_function(during, ());
            assert_eq!(*part.0, INTACT);
            outcome
        });
    }
}

impl UserData for Crate {
    const NAME: &str = "Crate";
    fn declare(class: &mut Class<Self>) {
        class.constructor(|| Object(new_crate())).cloneable().extensible().uses::<Part>();
        class.heap_size(|one| one.label.len()).read_only_field("label", |one| &one.label);
        class.view("part", |one| &one.part, |one| &mut one.part);
        class.getter("copy", |one: &Crate| Object(one.part.clone()));
        class.setter("copy", |one: &mut Crate, part: &Part| one.part = part.clone());
        class.method("consume", |one: Taken<Crate>| check(&one.0));
        class.method("swap", |a: &mut Crate, b: &mut Crate| std::mem::swap(a, b));
        class.method("show", |s: &mut Scope, one: &Crate, text: &str, during: Local<Function>| {
            let (label, before) = (one.label.as_str(), text.to_owned());
            let outcome = s.run_function(during, vec![label; 3]);
            check(one);
            assert!(label.starts_with("crate") && text == before);
            outcome
        });
    }
}

/// Lies in its userdata, and its methods need no call frame unless their results do.
struct Tag(u32);

impl UserData for Tag {
    const NAME: &str = "Tag";
    fn declare(class: &mut Class<Self>) {
        class.constructor(|| Object(Tag(INTACT))).extensible();
        class.method("swap", |a: &mut Tag, b: &mut Tag| {
            assert_eq!([a.0, b.0], [INTACT; 2]);
            Object(Tag(a.0))
        });
        class.method("show", Tag::show);
    }
}

impl Tag {
    fn show<'a>(&'a self, text: &'a str) -> (Vec<&'a str>, &'a str, u32) {
        (vec![text; 9], text, self.0)
    }
}

/// Each look for writing moves the value, which frees what an earlier look has found.
impl Resident for Crate {
    type World = HashMap<u32, Box<Crate>>;
    type Key = u32;

    fn find<'w>(world: &'w Self::World, key: &u32) -> Option<&'w Crate> {
        world.get(key).map(|one| &**one)
    }

    fn find_mut<'w>(world: &'w mut Self::World, key: &u32) -> Option<&'w mut Crate> {
        *world = world.clone();
        world.get_mut(key).map(|one| &mut **one)
    }

    fn find_together<'w>(world: &'w mut Self::World, wanted: &mut Wanted<'w>) {
        *world = world.clone();
        world.iter_mut().for_each(|(key, one)| wanted.give::<Crate>(key, one));
    }
}

/// Finalizers, coroutines and callbacks all do random things to the same few values.
const RIOT: &str = "
    local random, depth, act = math.random, 0
    things, threads, acts = {}, {}, 0
    local function thing() return things[random(6)] end
    local function thread() return threads[random(3)] end
    local function work() for i = 1, 6 do act() end end
    local actions = {
        function() things[random(6)] = Crate() end,
        function() things[random(6)] = Crate() end,
        function() things[random(6)] = Tag() end,
        function() things[random(6)] = Tag():swap(thing()) end,
        function()
            local list, text, mark = Tag():show('text' .. random(1000))
            intact(list[9] == text and text:find('^text%d+$') and mark or 0)
        end,
        function() things[random(6)] = keyed(random(3)) end,
        function() things[random(6)] = shared() end,
        function() things[random(6)] = thing().part end,
        function() things[random(6)] = thing().copy end,
        function() things[random(6)] = thing():clone() end,
        function() thing():delete() end,
        function() thing():consume() end,
        function() thing():swap(thing()) end,
        function() thing():show('text' .. random(1000), act) end,
        function() thing():renew(act) end,
        function() thing().part:renew(act) end,
        function() thing().part = thing() end,
        function() thing().friend = thing() end,
        function() local mark = thing().part.mark  intact(mark) end,
        function() despawn(random(3)) end,
        function() threads[random(3)] = coroutine.create(work) end,
        function() threads[random(3)] = coroutine.create(work) end,
        function() depth = 0  coroutine.resume(thread(), thing()) end,
        function() depth = 0  resume(thread(), random(200)) end,
        function() cancel(thread()) end,
        function() inspect(thread()) end,
        function() coroutine.yield(thing()) end,
        function() pause(thing()) end,
        function() suspend() end,
        function() fail('error' .. random(5)) end,
        function() relay(function() error({ thing() }) end) end,
        function() collectgarbage('step', random(30)) end,
        function() getmetatable(newproxy(true)).__gc = act end,
        function() getmetatable(newproxy(true)).__gc = act end,
        function()
            local kept = thing()
            getmetatable(newproxy(true)).__gc = function() things[random(6)] = kept end
        end,
    }
    function act()
        acts, depth = acts + 1, depth + 1
        if depth < 8 then pcall(actions[random(#actions)]) end
        depth = math.max(depth - 1, 0)
    end
    function reset() depth = 0 end
    collectgarbage('setpause', 0)
    return work";

fn register_riot(s: &mut Scope<'_>) -> Result<()> {
    s.register_class::<Crate>()?;
    s.register_class::<Tag>()?;
    s.register("keyed", |key: u32| Keyed::<Crate>(key))?;
    s.register("despawn", |s: &mut Scope, key: u32| s.despawn(Keyed::<Crate>(key)))?;
    let shared = Arc::new(Mutex::new(new_crate()));
    s.register("shared", move || Arc::clone(&shared))?;
    s.register("intact", |mark: u32| assert_eq!(mark, INTACT))?;
    s.register("resume", |s: &mut Scope, thread: Local<Thread>, turn: u64| {
        s.resume_for::<()>(Budget::Work(turn), thread, "value").map(drop)
    })?;
    s.register("cancel", |s: &mut Scope, thread: Local<Thread>| s.cancel_thread(thread))?;
    s.register("inspect", |s: &mut Scope, thread: Local<Thread>| {
        s.thread_traceback(thread)?;
        for level in 0..4 {
            let Some(frame) = s.thread_frame_at(thread, level)? else { break };
            for local in s.locals(&frame)? {
                s.to_string(local.value)?;
            }
        }
        Ok(())
    })?;
    s.register("pause", |value: Option<Owned>| Yield(value).then(|| Object(new_crate())))?;
    s.register("suspend", || Suspend("waiting"))?;
    s.register("fail", |text: &str| Err::<(), _>(Error::external(text)))?;
    s.register("relay", |s: &mut Scope, f: Local<Function>| s.run_function(f, ()))
}

#[test]
fn finalizers_coroutines_and_callbacks_that_share_objects_leave_them_whole() -> Result<()> {
    for seed in 0..6 {
        let mut lua = Lua::new()?;
        let mut s = lua.scope();
        s.seed_random(seed);
        register_riot(&mut s)?;
        let work: Owned<Function> = s.eval(RIOT)?;
        let mut world: HashMap<u32, _> = (1..=3).map(|key| (key, Box::new(new_crate()))).collect();
        for round in 0..150 {
            // Every other round runs at the cap, where any allocation may collect or fail.
            let cap = (round % 2 == 1).then(|| s.memory_used() + 8 * round);
            s.set_memory_limit(cap);
            let outcome = s.lend(&mut world, |s| {
                s.run_function(&work, ())?;
                let things: Local<Table> = s.global("things")?;
                if let Ok(one) = s.get::<Local<Object<Crate>>>(things, 1 + round % 6)
                    && let Ok(one) = s.borrow(one)
                {
                    s.create(vec![one.label.as_str(); 4])?;
                    s.run_function(&work, ())?;
                    check(&one);
                }
                Ok::<_, Error>(())
            });
            assert!(outcome.is_ok() || round % 2 == 1, "{outcome:?}");
        }
        s.set_memory_limit(None);
        assert!(s.global::<u32>("acts")? > 900);
        world.values().for_each(|one| check(one));
    }
    Ok(())
}

#[test]
fn panics_aborts_and_a_debugger_in_the_middle_of_it_all_leave_objects_whole() -> Result<()> {
    for seed in 10..14 {
        let mut lua = Lua::new()?;
        let mut s = lua.scope();
        s.seed_random(seed);
        register_riot(&mut s)?;
        let chunk = s.compile(RIOT)?;
        let work: Local<Function> = s.call(chunk, ())?;
        let mut lines = 0_u32;
        s.set_line_hook(move |s, frame| {
            lines += 1;
            match lines % 211 {
                0 => resume_unwind(Box::new("in the hook")),
                50 => return Err("in the hook".into()),
                100 => s.collect_garbage()?,
                _ => {}
            }
            let Some(function) = s.function_of(frame)?.filter(|_| lines.is_multiple_of(5)) else {
                return Ok(());
            };
            s.locals(frame)?;
            for (index, upvalue) in s.upvalues(function)?.into_iter().enumerate() {
                s.set_upvalue(function, index, upvalue.value)?;
                s.join_upvalue(function, index, function, index)?;
            }
            Ok(())
        })?;
        let mut world: HashMap<u32, _> = (1..=3).map(|key| (key, Box::new(new_crate()))).collect();
        for round in 0..150 {
            s.set_budget((round % 3 == 0).then_some(Budget::Work(20 * round)));
            let attempt = catch_unwind(AssertUnwindSafe(|| {
                s.lend(&mut world, |s| {
                    s.run("reset()")?;
                    let thread = s.create_thread(work)?;
                    s.resume_for::<()>(Budget::Work(10 * round), thread, ())?;
                    let threads: Local<Table> = s.global("threads")?;
                    s.set(threads, 1 + round % 3, thread)?;
                    s.run_function(work, ())
                })
            }));
            if let Err(panic) = attempt {
                assert_eq!(panic.downcast_ref(), Some(&"in the hook"));
            }
        }
        s.clear_line_hook()?;
        s.set_budget(None);
        assert!(s.eval::<u32>("return acts")? > 200);
        world.values().for_each(|one| check(one));
    }
    Ok(())
}
