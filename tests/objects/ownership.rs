//! Who owns an object, how it ends, and what it costs.

use crate::classes::{Npc, assert_fails, game};
use lua_safe::{
    Class, ErrorKind, Local, LocalLua, Lua, NotSend, Object, Owned, Result, Scope, UserData,
    object_conversions,
};
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, RwLock};

/// The count of its `Arc` says how many are alive.
struct Token {
    _count: Arc<()>,
}

fn with_tokens(lua: &mut Lua) -> Result<impl Fn() -> usize + use<>> {
    let count = Arc::new(());
    let weak = Arc::downgrade(&count);
    lua.scope().register_class_with("Token", |class: &mut Class<Token>| {
        class.constructor(move || Object(Token { _count: Arc::clone(&count) })).extensible();
        class.method("ping", |_: &Object<Token>| "pong");
    })?;
    Ok(move || weak.strong_count().saturating_sub(1))
}

#[test]
fn the_collector_owns_an_object_unless_it_was_made_with_new() -> Result<()> {
    let mut lua = Lua::new()?;
    let alive = with_tokens(&mut lua)?;
    let mut s = lua.scope();
    s.run("Token() Token.new()")?;
    s.run("Token:new_local() Token:new().tag = 'first' Token:new():delete() Token:new()")?;
    s.collect_garbage()?;
    let leaks = s.undeleted_objects()?;
    assert_eq!((alive(), leaks.len()), (2, 2));
    let tags = leaks
        .iter()
        .map(|leak| s.get::<Option<String>>(leak, "tag"))
        .collect::<Result<Vec<_>>>()?;
    assert!(tags.contains(&Some("first".to_owned())) && tags.contains(&None));
    s.delete_object(&leaks[0])?;
    assert_eq!((alive(), s.undeleted_objects()?.len()), (1, 1));
    drop(s);
    drop(lua);
    assert_eq!(alive(), 0);
    Ok(())
}

#[test]
fn an_object_that_has_ended_gives_errors_that_name_its_class() -> Result<()> {
    let mut lua = game();
    let mut s = lua.scope();
    s.run("npc, other = Npc:new('a'), Npc:new('b')  pos = npc.pos  npc.extra = 1  npc:delete()")?;
    for source in [
        "npc:delete()",
        "return npc.hp",
        "npc.hp = 1",
        "npc:damage(1)",
        "return npc.pos",
        "pos.x = 1",
        "return npc.extra",
        "npc.extra = 2",
    ] {
        assert_fails(&mut s, source, "this Npc has been deleted");
    }
    s.run("assert(not npc:is_alive() and not pos:is_alive() and pos ~= Vec2() and tostring(npc) == 'Npc (deleted)')")?;
    let other: Local<Object<Npc>> = s.global("other")?;
    assert_eq!(s.take_object(other)?.name, "b");
    assert_fails(&mut s, "other:damage(1)", "this Npc has been taken by the host");
    assert!(
        !s.is_alive(other)? && s.take_object(other).is_err() && s.undeleted_objects()?.is_empty()
    );
    assert_eq!(s.class_name(other)?, Some("Npc"));
    Ok(())
}

#[test]
fn a_call_that_cannot_be_made_takes_nothing() -> Result<()> {
    let mut lua = game();
    let mut s = lua.scope();
    s.run("a, b = Npc('a'), Npc('b')")?;
    assert_fails(&mut s, "a:absorb(a)", "already in use");
    assert_fails(&mut s, "a:during(function() a:absorb(b) end)", "already in use");
    assert_fails(&mut s, "a:during(function() a:delete() end)", "already in use");
    s.run("a:absorb(b) assert(a.hp == 20 and not b:is_alive())")
}

#[test]
fn an_object_that_a_finalizer_resurrects_is_still_there() -> Result<()> {
    let mut lua = Lua::new()?;
    let alive = with_tokens(&mut lua)?;
    let mut s = lua.scope();
    s.run(
        "local token = Token()  getmetatable(newproxy(true)).__gc = function() back = token end",
    )?;
    s.collect_garbage()?;
    s.collect_garbage()?;
    assert_eq!((s.eval::<String>("return back:ping()")?.as_str(), alive()), ("pong", 1));
    Ok(())
}

#[test]
fn cycles_through_extra_fields_and_attachments_are_collected() -> Result<()> {
    let mut lua = Lua::new()?;
    let alive = with_tokens(&mut lua)?;
    let mut s = lua.scope();
    s.register("attach", |s: &mut Scope, object: Local, value: Local| {
        let attachments = s.attachments(object)?;
        s.append(attachments, value)
    })?;
    s.run("local a, b = Token(), Token()  a.other = b  a[a] = a  attach(b, function() return a end)  kept = b")?;
    s.collect_garbage()?;
    assert_eq!(alive(), 2);
    s.run("kept = nil")?;
    s.collect_garbage()?;
    assert_eq!(alive(), 0);
    Ok(())
}

#[test]
fn attachments_stay_whether_they_come_before_the_fields_or_after() -> Result<()> {
    let mut lua = Lua::new()?;
    let alive = with_tokens(&mut lua)?;
    let mut s = lua.scope();
    s.register("attached", |s: &mut Scope, object: Local| {
        let attachments = s.attachments(object)?;
        s.reply(attachments)
    })?;
    s.run(
        "early, late, only = Token(), Token(), Token()
         attached(early)[1], attached(only)[1] = Token(), Token()
         early.name, late.name = 'early', 'late'
         attached(late)[1] = Token()",
    )?;
    s.collect_garbage()?;
    s.run("for _, it in ipairs { early, late, only } do assert(attached(it)[1]:ping()) end")?;
    s.run("assert(early.name == 'early' and late.name == 'late' and only.name == nil)")?;
    assert_eq!(alive(), 6);
    s.run("early:delete()  late:delete()  only:delete()")?;
    s.collect_garbage()?;
    assert_eq!(alive(), 0);
    Ok(())
}

#[test]
fn a_shared_object_is_one_value_whose_fields_last_while_the_host_has_it() -> Result<()> {
    let mut lua = game();
    let mut s = lua.scope();
    let npc = Arc::new(Mutex::new(Npc::new("Ann")));
    s.set_global("a", &npc)?;
    s.set_global("b", &npc)?;
    s.run("assert(({ [a] = 1 })[b] and a:same_hp(b))  a.mood = 'calm'  a.pos.x = 2  a:damage(4)")?;
    assert_fails(&mut s, "a:hit(b)", "already in use");
    assert_fails(&mut s, "a:delete()", "this Npc belongs to the host");
    assert_fails(&mut s, "Npc(''):absorb(a)", "this Npc belongs to the host");
    assert!(Arc::ptr_eq(&npc, &s.global("a")?));
    assert!(s.eval::<Arc<Mutex<Npc>>>("return Npc('')").is_err());
    s.run("a, b = nil")?;
    s.collect_garbage()?;
    s.set_global("a", &npc)?;
    s.run("assert(a.mood == 'calm')  a = nil")?;
    assert_eq!(npc.lock().map(|npc| (npc.hp, npc.pos.x)).ok(), Some((6, 2.0)));
    let weak = Arc::downgrade(&npc);
    drop(npc);
    s.collect_garbage()?;
    assert!(weak.upgrade().is_none());
    Ok(())
}

#[test]
fn each_kind_of_pointer_gives_the_access_that_it_can() -> Result<()> {
    let mut lua = game();
    let mut s = lua.scope();
    let locked = Arc::new(RwLock::new(Npc::new("")));
    s.set_global("plain", Arc::new(Npc::new("")))?;
    s.set_global("locked", &locked)?;
    assert_fails(&mut s, "plain.pos.x = 1", "this Npc is shared for reading only");
    s.run("plain:hit(locked)")?;
    let reading = locked.read().unwrap();
    s.run("assert(locked.hp == 0)")?;
    s.set_budget(lua_safe::Budget::Work(100_000));
    assert_eq!(s.run("locked.hp = 1").unwrap_err().kind(), ErrorKind::TimeLimit);
    drop(reading);
    s.run("locked.hp = 1")?;
    assert!(s.set_global("bound", Rc::new(RefCell::new(Npc::new("")))).is_err());
    Ok(())
}

#[test]
fn only_a_local_state_takes_what_is_not_send() -> Result<()> {
    struct Bound(Rc<i32>);
    impl UserData for Bound {
        const NAME: &str = "Bound";
        fn declare(class: &mut Class<Self>) {
            class.read_only_field("n", |bound| &*bound.0);
        }
    }
    object_conversions!(Bound);
    let make = || NotSend(Bound(Rc::new(4)));
    assert_eq!(Lua::new()?.scope().create(make()).unwrap_err().kind(), ErrorKind::Misuse);
    let mut lua = LocalLua::new()?;
    let mut s = lua.scope();
    let npc = Rc::new(RefCell::new(Npc::new("")));
    s.set_global("bound", make())?;
    s.set_global("npc", &npc)?;
    s.run("npc:damage(bound.n)")?;
    assert_eq!(npc.borrow().hp, 6);
    Ok(())
}

#[test]
fn a_forgotten_borrow_leaves_the_object_in_use_and_nothing_worse() -> Result<()> {
    let mut lua = game();
    let npc = Arc::new(Mutex::new(Npc::new("")));
    lua.scope().set_global("shared", &npc)?;
    for source in ["return Npc('')", "return shared"] {
        let kept: Owned<Object<Npc>> = lua.scope().eval(source)?;
        std::mem::forget(lua.scope().borrow_mut(&kept)?);
        assert_eq!(lua.scope().delete_object(&kept).unwrap_err().kind(), ErrorKind::Borrow);
    }
    std::thread::spawn(move || drop(lua)).join().unwrap();
    assert_eq!(Arc::strong_count(&npc), 1);
    Ok(())
}

#[test]
fn panics_in_methods_accessors_and_drops_reach_the_host_and_end_the_borrow() -> Result<()> {
    struct Bomb(i32);
    impl Drop for Bomb {
        fn drop(&mut self) {
            assert!(self.0 >= 0, "in drop");
        }
    }
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register_class_with("Bomb", |class: &mut Class<Bomb>| {
        class.constructor(|n: i32| Object(Bomb(n))).field("n", |bomb| &bomb.0, |bomb| &mut bomb.0);
        class.read_only_field("bad", |_| -> &i32 { panic!("in accessor") });
        class.method("go", |_: &mut Object<Bomb>| -> i32 { panic!("in method") });
    })?;
    s.run("bomb = Bomb(0)")?;
    for (source, expected) in [
        ("bomb:go()", "in method"),
        ("return bomb.bad", "in accessor"),
        ("Bomb(-1):delete()", "in drop"),
    ] {
        let source = format!("pcall(function() {source} end)");
        let panic = catch_unwind(AssertUnwindSafe(|| s.run(&source))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&expected));
        s.run("bomb.n = bomb.n + 1")?;
    }
    s.run("assert(bomb.n == 3)")
}

#[test]
fn objects_count_against_the_cap_and_their_garbage_does_not_pile_up() -> Result<()> {
    static ALIVE: AtomicUsize = AtomicUsize::new(0);
    static PEAK: AtomicUsize = AtomicUsize::new(0);
    struct Blob(Vec<u8>);
    impl Drop for Blob {
        fn drop(&mut self) {
            ALIVE.fetch_sub(1, Relaxed);
        }
    }
    let mut lua = Lua::builder().memory_limit(1 << 20).build()?;
    let mut s = lua.scope();
    s.register_class_with("Blob", |class: &mut Class<Blob>| {
        class.heap_size(|blob| blob.0.len()).constructor(|size: usize| {
            PEAK.fetch_max(ALIVE.fetch_add(1, Relaxed), Relaxed);
            Object(Blob(vec![0; size]))
        });
        class.method("grow", |blob: &mut Object<Blob>| blob.0.0.extend([0; 10_000]));
        class.method("grow_by_handle", |s: &mut Scope, this: Local<Object<Blob>>| {
            s.borrow_mut(this).map(|mut blob| blob.0.extend([0; 10_000]))
        });
        class.method("size", |blob: &Object<Blob>| blob.0.0.len());
    })?;
    s.run("for i = 1, 2000 do Blob(1e5) end")?;
    assert!(PEAK.load(Relaxed) < 25, "{PEAK:?} blobs of 100 kB at once");
    for method in ["grow", "grow_by_handle"] {
        let source =
            format!("local b = Blob(0) for i = 1, 300 do pcall(b.{method}, b) end return b:size()");
        assert!((900_000..1_100_000).contains(&s.eval::<usize>(&source)?), "{method}");
        s.run("collectgarbage()")?;
        assert!(s.memory_used() < 200_000, "{method}");
    }
    s.run("local b = Blob(5e5)  b:grow_by_handle()")?;
    s.run("collectgarbage()")?;
    assert!(s.memory_used() < 200_000, "waiting to be measured has kept it alive");
    assert_eq!(s.run("for i = 1, 1e6 do Blob:new(0) end").unwrap_err().kind(), ErrorKind::Memory);
    Ok(())
}
