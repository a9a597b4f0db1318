//! Rust values in snapshots.

use super::{clones, collect, run};
use crate::assert_fails;
use lua_safe::object::Taken;
use lua_safe::{Keyed, Local, Lua, Object, Resident, Result, UserData};
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, RwLock};

#[derive(Clone, UserData)]
struct Point {
    x: i32,
}

#[derive(Clone, UserData)]
struct Bag {
    name: String,
    at: Point,
    points: Vec<Point>,
    rows: Vec<Vec<i32>>,
    #[lua(skip)]
    _token: Arc<()>,
}

/// Lies in its userdata, and is not `Clone`.
#[derive(UserData)]
struct Ticket {
    uses: i32,
}

#[derive(UserData)]
struct Socket {
    sent: i32,
    #[lua(skip)]
    _token: Arc<()>,
}

#[lua_safe::methods]
impl Socket {
    async fn send(&mut self) {
        self.sent += 1;
    }
}

impl Resident for Ticket {
    type World = HashMap<u32, Ticket>;
    type Key = u32;

    fn find<'w>(world: &'w Self::World, key: &u32) -> Option<&'w Ticket> {
        world.get(key)
    }

    fn find_mut<'w>(world: &'w mut Self::World, key: &u32) -> Option<&'w mut Ticket> {
        world.get_mut(key)
    }
}

fn state(token: &Arc<()>) -> Result<Lua> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let weak = Arc::downgrade(token);
    s.register("point", |x: i32| Point { x })?;
    s.register("ticket", || Ticket { uses: 0 })?;
    s.register("bag", move || Bag {
        name: "old".into(),
        at: Point { x: 1 },
        points: (1..4).map(|x| Point { x }).collect(),
        rows: vec![vec![1], vec![2]],
        _token: weak.upgrade().unwrap(),
    })?;
    let weak = Arc::downgrade(token);
    s.register("socket", move || Socket { sent: 0, _token: weak.upgrade().unwrap() })?;
    drop(s);
    Ok(lua)
}

#[test]
fn objects_their_views_and_their_collections_go_back() -> Result<()> {
    let token = Arc::new(());
    let mut lua = state(&token)?;
    lua.scope().register("take", |_: Taken<Bag>| ())?;
    run(
        &mut lua,
        "p, b, taken = point(5), bag(), bag()
         at, second, row = b.at, b.points[2], b.rows[2]
         loose = table.remove(b.points)",
    );
    let snapshot = lua.snapshot()?;
    for _ in 0..3 {
        run(
            &mut lua,
            "assert(p.x == 5 and b.name == 'old' and at.x == 1 and loose.x == 3 and taken.name == 'old')
             assert(#b.points == 2 and b.points[2] == second and second.x == 2 and #row == 1)
             second.x, at.x, loose.x, b.name = 20, 10, 30, 'new'
             assert(b.points[2].x == 20 and b.at.x == 10)
             table.insert(row, 7) table.remove(b.points, 1) table.insert(b.points, p) p.x = 6
             assert(b.rows[2][2] == 7 and b.points[2].x == 6)
             take(taken) b:delete() p, b, at, second, row, extra = nil, nil, nil, nil, nil, bag()",
        );
        collect(&mut lua);
        lua.restore(&snapshot)?;
        assert_eq!(clones(&token), 4);
    }
    drop(snapshot);
    collect(&mut lua);
    assert_eq!(clones(&token), 2);
    Ok(())
}

#[test]
fn a_class_that_was_first_used_after_the_snapshot_is_declared_again() -> Result<()> {
    let token = Arc::new(());
    let mut lua = state(&token)?;
    let before = lua.snapshot()?;
    let uses = "b = bag() b.rows[1][1] = 4 b.points[2] = b.points[1] b.points[2].x = 8";
    run(&mut lua, uses);
    let after = lua.snapshot()?;
    for snapshot in [&before, &after, &before, &before, &after] {
        lua.restore(snapshot)?;
        run(&mut lua, uses);
        collect(&mut lua);
        run(&mut lua, "assert(b.rows[1][1] == 4 and b.points[1].x == 8)");
    }
    Ok(())
}

#[test]
fn an_object_that_is_not_clone_is_refused_with_its_path_unless_it_is_garbage() -> Result<()> {
    let token = Arc::new(());
    let mut lua = state(&token)?;
    lua.scope().set_collector_running(false);
    run(&mut lua, "net = { peers = { socket() } } ticket()");
    assert_fails(lua.snapshot(), &["net.peers[1]", "Socket", "Clone"]);
    run(&mut lua, "net = nil");
    let snapshot = lua.snapshot()?;
    for _ in 0..2 {
        collect(&mut lua);
        lua.restore(&snapshot)?;
    }
    drop(snapshot);
    collect(&mut lua);
    assert_eq!(clones(&token), 0);
    Ok(())
}

#[test]
fn shared_and_keyed_objects_stay_references_with_one_identity() -> Result<()> {
    let mut lua = Lua::new()?;
    let shared = Arc::new(Mutex::new(Ticket { uses: 0 }));
    let mut world = HashMap::from([(1_u32, Ticket { uses: 0 })]);
    lua.scope().register("keyed", |key: u32| Keyed::<Ticket>(key))?;
    let empty = lua.snapshot()?;
    lua.scope().set_global("shared", &shared)?;
    run(&mut lua, "one = keyed(1)");
    let snapshot = lua.snapshot()?;
    for round in 1..3 {
        let mut s = lua.scope();
        s.set_global("again", &shared)?;
        s.lend(&mut world, |s| {
            s.run("assert(again == shared and keyed(1) == one) one.uses = one.uses + 1")
        })?;
        s.despawn(Keyed::<Ticket>(1))?;
        s.run("shared.uses = shared.uses + 1 shared, again = nil for i = 1, 200 do keyed(i) end")?;
        s.collect_garbage()?;
        drop(s);
        lua.restore(&snapshot)?;
        assert_eq!((shared.lock().unwrap().uses, world[&1].uses), (round, round));
    }
    drop(snapshot);
    lua.restore(&empty)?;
    assert_eq!(Arc::strong_count(&shared), 1);
    run(&mut lua, "assert(keyed(1) == keyed(1))");
    Ok(())
}

#[test]
fn a_forgotten_borrow_keeps_its_lock_over_a_restore() -> Result<()> {
    let mut lua = Lua::new()?;
    let shared = Arc::new(RwLock::new(Ticket { uses: 0 }));
    lua.scope().set_global("shared", &shared)?;
    let snapshot = lua.snapshot()?;
    let mut s = lua.scope();
    let object: Local<Object<Ticket>> = s.global("shared")?;
    std::mem::forget(s.borrow(object)?);
    drop(s);
    lua.restore(&snapshot)?;
    lua.scope().set_budget(lua_safe::Budget::Time(std::time::Duration::from_millis(20)));
    assert!(lua.scope().run("shared.uses = 1").is_err());
    assert_eq!(shared.read().unwrap().uses, 0);
    Ok(())
}

#[test]
fn a_clone_that_panics_changes_nothing() -> Result<()> {
    #[derive(UserData)]
    struct Fuse(Arc<AtomicBool>);
    impl Clone for Fuse {
        fn clone(&self) -> Fuse {
            assert!(!self.0.load(Ordering::Relaxed), "it is lit");
            Fuse(self.0.clone())
        }
    }
    let (mut lua, is_lit) = (Lua::new()?, Arc::new(AtomicBool::new(false)));
    lua.scope().set_global("fuse", Fuse(is_lit.clone()))?;
    let snapshot = lua.snapshot()?;
    run(&mut lua, "x = 1");
    is_lit.store(true, Ordering::Relaxed);
    assert!(catch_unwind(AssertUnwindSafe(|| lua.restore(&snapshot))).is_err());
    assert!(catch_unwind(AssertUnwindSafe(|| lua.snapshot())).is_err());
    run(&mut lua, "assert(x == 1 and fuse:is_alive())");
    is_lit.store(false, Ordering::Relaxed);
    lua.restore(&snapshot)?;
    run(&mut lua, "assert(not x)");
    Ok(())
}

#[test]
fn an_undo_keeps_by_reference_what_it_cannot_clone() -> Result<()> {
    let token = Arc::new(());
    let mut lua = state(&token)?;
    let mut s = lua.scope();
    s.register("take", |_: Taken<Socket>, _: Taken<Ticket>| ())?;
    s.run("for i = 1, 4 do _G['s' .. i], _G['t' .. i] = socket(), ticket() end")?;
    let failed = s.atomically(|s| {
        s.run("s1.sent, t1.uses, s2.sent, t2.uses, s3.sent, t3.uses = 1, 1, 2, 2, 3, 3")?;
        let inner = s.atomically(|s| s.run("s2:delete() t1 = nil collectgarbage() error('inner')"));
        assert_fails(inner, &["inner"]);
        s.run("s2:delete() t2:delete() s3, t3 = nil take(s4, t4) collectgarbage() new = socket()")?;
        s.run("error('stop')")
    });
    assert_fails(failed, &["stop"]);
    s.run("for i = 1, 3 do assert(_G['s' .. i].sent == i and _G['t' .. i].uses == i) end")?;
    s.run("assert(not s4:is_alive() and not t4:is_alive())")?;
    assert_eq!(clones(&token), 3);
    s.atomically(|s| s.run("s1:delete()"))?;
    assert_eq!(clones(&token), 2);
    Ok(())
}

#[test]
fn an_undo_leaves_what_is_borrowed_alone() -> Result<()> {
    let token = Arc::new(());
    let mut lua = state(&token)?;
    let mut s = lua.scope();
    s.run("p, b, other = point(1), bag(), bag() item = other.points[2]")?;
    let (p, item): (Local<Object<Point>>, Local<Object<Point>>) = s.eval("return p, item")?;
    let b: Local<Object<Bag>> = s.global("b")?;
    let (mut point, mut bag, mut part) = (s.borrow_mut(p)?, s.borrow_mut(b)?, s.borrow_mut(item)?);
    let failed = s.atomically(|_| {
        (point.x, bag.name, part.x) = (2, "new".into(), 9);
        drop(bag);
        Err::<(), _>("stop".into())
    });
    assert_fails(failed, &["stop"]);
    assert!(s.run("return p.x").is_err() && s.run("return item.x").is_err());
    (point.x, part.x) = (point.x + 1, part.x + 1);
    drop((point, part));
    s.run("assert(p.x == 3 and b.name == 'new' and item.x == 10 and other.points[2] == item)")
}

#[test]
fn a_pending_future_is_refused_and_an_undo_passes_over_it() -> Result<()> {
    let token = Arc::new(());
    let mut lua = state(&token)?;
    let context = &mut std::task::Context::from_waker(std::task::Waker::noop());
    lua.scope().register("never", std::future::pending::<()>)?;
    let start = |s: &mut lua_safe::Scope<'_>, code: &str| {
        let function = s.compile(code)?;
        s.start_async_call(function, ())
    };
    let mut call = start(&mut lua.scope(), "waiter = coroutine.running() never()")?;
    assert!(call.poll::<()>(&mut lua.scope(), context).is_pending());
    assert_fails(lua.snapshot(), &["waiter", "a pending future"]);
    run(&mut lua, "peer = socket()");
    let failed = lua.scope().atomically(|s| {
        assert!(call.poll::<()>(s, context).is_pending());
        assert!(start(s, "peer:send()")?.poll::<()>(s, context).is_ready());
        s.run("error('stop')")
    });
    assert_fails(failed, &["stop"]);
    drop(call);
    run(&mut lua, "assert(peer.sent == 1) peer = nil");
    collect(&mut lua);
    assert_eq!(clones(&token), 0);
    lua.snapshot().map(drop)
}
