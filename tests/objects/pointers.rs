//! What only objects hold behind an `Rc` or an `Arc` counts against the memory cap, once.

use lua_safe::{Budget, Chunk, ErrorKind, Function, Local, Lua, Result, Scope, UserData};
use std::sync::{Arc, Mutex};

type Lines = Arc<Mutex<Vec<String>>>;

#[derive(Clone, Default, UserData)]
struct Inbox {
    #[lua(skip)]
    lines: Lines,
    #[lua(skip)]
    blob: Option<Arc<[u8]>>,
    #[lua(skip)]
    others: Vec<Lines>,
    #[lua(skip)]
    next: Option<Arc<Inbox>>,
}

#[lua_safe::methods]
impl Inbox {
    fn new() -> Inbox {
        Inbox::default()
    }

    fn of(text: &str) -> Inbox {
        Inbox { blob: Some(text.as_bytes().into()), ..Inbox::default() }
    }

    fn pair(text: &str) -> (Inbox, Inbox) {
        let first = Inbox::of(text);
        (first.clone(), first)
    }

    fn sized_pair(bytes: usize) -> (Inbox, Inbox) {
        Inbox::pair(&"x".repeat(bytes))
    }

    fn paint(&mut self, bytes: usize) {
        self.blob = None;
        self.blob = Some(vec![0; bytes].into());
    }

    fn before(next: &Inbox) -> Inbox {
        Inbox { next: Some(Arc::new(next.clone())), ..Inbox::default() }
    }

    fn handle(&self) -> Inbox {
        Inbox { lines: Arc::clone(&self.lines), ..Inbox::default() }
    }

    fn open(&mut self) -> Inbox {
        let opened = Inbox::default();
        self.others.push(Arc::clone(&opened.lines));
        opened
    }

    fn add(&mut self, line: &str) {
        self.others.push(Arc::new(Mutex::new(vec![line.into()])));
    }

    fn say(&self, line: &str) {
        self.lines.lock().unwrap().push(line.into());
    }

    fn say_last(&self, line: &str) {
        std::iter::successors(Some(self), |inbox| inbox.next.as_deref()).last().unwrap().say(line);
    }

    fn clear(&mut self) {
        *self = Inbox::default();
    }
}

#[derive(Clone, Default, UserData)]
struct Office {
    inboxes: Vec<Inbox>,
}

fn capped() -> Result<Lua> {
    let mut lua = Lua::builder().memory_limit(8 << 20).build()?;
    let mut s = lua.scope();
    s.register_class::<Inbox>()?;
    s.set_global("office", Office::default())?;
    s.run("big, keep, one = ('x'):rep(1e6), {}, Inbox()")?;
    drop(s);
    Ok(lua)
}

fn megabytes(lua: &mut Lua) -> Result<i32> {
    lua.scope().eval("collectgarbage() return math.floor(collectgarbage('count') / 976)")
}

#[test]
fn no_pointer_holds_more_than_the_cap() -> Result<()> {
    for (before, store) in [
        ("", "one:say(big)"),
        ("", "keep[i] = Inbox() keep[i]:say(big)"),
        ("", "keep[i] = Inbox.of(big)"),
        ("", "keep[i] = { Inbox.pair(big) }"),
        ("", "keep[i] = { Inbox.pair('') } keep[i][2]:say(big)"),
        (
            "many = {} for i = 1, 1000 do many[i] = Inbox() end",
            "keep[i] = { Inbox.sized_pair(1e6) }",
        ),
        ("", "office.inboxes[i] = Inbox() office.inboxes[i]:paint(1e6)"),
        ("", "one:handle():say(big)"),
        ("", "one:add(big)"),
        ("", "one:open():say(big)"),
        ("for _ = 1, 500 do one:add('') end last = one:open()", "last:say(big)"),
        ("for _ = 1, 5000 do one:say('') end", "one:handle():say(big) collectgarbage()"),
        ("for _ = 1, 500 do one = Inbox.before(one) end", "Inbox.before(one):say_last(big)"),
        ("", "office.inboxes[i] = Inbox.of(big)"),
        ("", "office.inboxes[i] = Inbox() office.inboxes[i]:say(big)"),
        ("", "office.inboxes[1] = Inbox.of(big) keep[i] = table.remove(office.inboxes)"),
    ] {
        for has_snapshots in [false, true] {
            let (mut lua, mut snapshots) = (capped()?, Vec::new());
            lua.scope().run(format!("{before} function store(i) {store} end"))?;
            let failure = (1..=100).find_map(|held| {
                snapshots.extend(has_snapshots.then(|| lua.snapshot().unwrap()));
                lua.scope().run_global("store", held).err().map(|error| (held, error.kind()))
            });
            assert!(matches!(failure, Some((5..=9, ErrorKind::Memory))), "{store}: {failure:?}");
        }
    }
    Ok(())
}

#[test]
fn it_counts_once_and_for_as_long_as_an_object_leads_to_it() -> Result<()> {
    let mut lua = capped()?;
    let empty = megabytes(&mut lua)?;
    for (code, held) in [
        ("one:say(big) one:say(big)", 2),
        ("for i = 1, 100 do keep[i] = one:handle() end", 2),
        ("one:clear()", 2),
        ("keep = { Inbox.before(keep[7]) }", 2),
        ("office.inboxes[1] = keep[1] keep = nil", 2),
        ("office.inboxes[1] = nil", 0),
    ] {
        lua.scope().run(code)?;
        assert_eq!(megabytes(&mut lua)? - empty, held, "{code}");
    }
    Ok(())
}

#[test]
fn what_the_host_holds_too_does_not_count() -> Result<()> {
    let (mut lua, asset) = (capped()?, Lines::new(Mutex::new(vec!["x".repeat(20 << 20)])));
    let share = move || Inbox { lines: Arc::clone(&asset), ..Inbox::default() };
    lua.scope().register("share", share)?;
    lua.scope().run("for i = 1, 300 do office.inboxes[i] = share() end")?;
    let snapshot = lua.snapshot()?;
    let churn = "for i = 1, 300 do table.remove(office.inboxes) share():say('') one:add(big:sub(1, 999)) end";
    lua.scope().run(churn)?;
    lua.restore(&snapshot)?;
    drop(snapshot);
    lua.scope().run(churn)
}

#[test]
fn what_the_host_takes_a_reference_to_stops_counting() -> Result<()> {
    let (mut lua, taken) = (capped()?, Arc::<Mutex<Option<Lines>>>::default());
    let slot = Arc::clone(&taken);
    let take = move |inbox: &Inbox| *slot.lock().unwrap() = Some(Arc::clone(&inbox.lines));
    lua.scope().register("subscribe", take)?;
    lua.scope().run("one:say(big) subscribe(one)")?;
    taken.lock().unwrap().iter().for_each(|it| it.lock().unwrap().push("x".repeat(20 << 20)));
    lua.scope().run("one:say('') keep[1] = big .. big")?;

    #[derive(UserData)]
    struct Page {
        text: Arc<str>,
    }
    let text: Arc<str> = "x".repeat(20 << 20).into();
    lua.scope().register("page", move || Page { text: Arc::clone(&text) })?;
    lua.scope().run("for i = 1, 10 do keep[i] = page() end")
}

#[test]
fn an_item_that_is_overwritten_stops_counting() -> Result<()> {
    capped()?.scope().run(
        "for i = 1, 1000 do office.inboxes[i] = Inbox() end
         for _ = 1, 30 do office.inboxes[1] = Inbox.of(big) end",
    )
}

#[test]
fn a_ring_that_no_object_leads_to_stops_counting() -> Result<()> {
    #[derive(Default, UserData)]
    struct Ring {
        #[lua(skip)]
        next: Arc<Mutex<Option<Box<Ring>>>>,
        text: String,
    }
    let mut lua = capped()?;
    let close = |ring: &Ring, text: String| {
        *ring.next.lock().unwrap() = Some(Box::new(Ring { next: Arc::clone(&ring.next), text }));
    };
    lua.scope().register("close", close)?;
    lua.scope().register("ring", Ring::default)?;
    let empty = megabytes(&mut lua)?;
    lua.scope().run("keep = ring() close(keep, big .. 'x')")?;
    assert_eq!(megabytes(&mut lua)? - empty, 1);
    lua.scope().run("keep = nil collectgarbage() for _ = 1, 99 do one:say('') end")?;
    assert_eq!(megabytes(&mut lua)?, empty);
    Ok(())
}

#[test]
fn what_the_host_lets_go_is_charged_to_whoever_has_used_it() -> Result<()> {
    let (mut lua, asset) = (capped()?, Lines::new(Mutex::new(vec!["x".repeat(3 << 20)])));
    let s = &mut *lua.scope();
    s.collect_garbage()?;
    let before = s.memory_used();
    s.set_global("held", Inbox { lines: Arc::clone(&asset), ..Inbox::default() })?;
    drop(asset);
    let environment = s.create_environment()?;
    let (owner, class) = (s.create_owner(environment)?, s.global::<Local>("Inbox")?);
    s.set(environment, "Inbox", class)?;
    s.run(
        Chunk::new("local own = Inbox() for _ = 1, 99 do own:say('') end").environment(environment),
    )?;
    let (of_mod, in_all) = (s.memory_of(owner), s.memory_used() - before);
    assert!(of_mod < 1 << 20 && in_all > 3 << 20, "{of_mod} of {in_all}");
    Ok(())
}

#[test]
fn an_undo_does_not_hide_what_stays_behind_a_pointer() -> Result<()> {
    let mut lua = capped()?;
    let undo = |s: &mut Scope, work: Local<Function>| {
        s.atomically(|s| s.run_function(work, ()).and(Err::<(), _>("undone".into()))).is_ok()
    };
    lua.scope().register("undo", undo)?;
    let outcome =
        lua.scope().run("local function say() one:say(big) end for _ = 1, 30 do undo(say) end");
    assert!(outcome.is_ok() || outcome.is_err_and(|error| error.kind() == ErrorKind::Memory));
    let lua_safe::Object(one): lua_safe::Object<Inbox> = lua.scope().global("one")?;
    assert!(one.lines.lock().unwrap().len() <= 9);
    Ok(())
}

#[derive(lua_safe::ToLua)]
struct _GenericSlice<T> {
    #[lua(skip)]
    _items: Arc<[T]>,
    count: u32,
}

#[test]
fn snapshots_change_no_count() -> Result<()> {
    let play = |has_rollbacks: bool| -> Result<Vec<f64>> {
        let mut lua = capped()?;
        let frame = "one:add('line') keep[#keep % 50 + 1] = one:open() Inbox.pair('x'):say('y')
                     return collectgarbage('count')";
        lua.scope().run(format!("function frame() {frame} end"))?;
        let mut kept = Vec::new();
        let step = |_| {
            if has_rollbacks {
                kept.push(lua.snapshot()?);
                lua.scope().run_global("frame", ())?;
                lua.restore(&kept[kept.len() - 1])?;
                kept.drain(..kept.len().saturating_sub(3));
            }
            lua.scope().call_global("frame", ())
        };
        (0..200).map(step).collect()
    };
    assert_eq!(play(false)?, play(true)?);
    Ok(())
}

#[test]
fn filling_takes_work_in_proportion() -> Result<()> {
    for step in [
        "one:say('v')",
        "one:add('v')",
        "one:handle():say('v')",
        "keep[i] = one:open() keep[i]:say('v')",
        "one = Inbox.before(one) one:say('v')",
        "keep[i] = Inbox.of('v') office.inboxes[1] = Inbox() table.remove(office.inboxes)",
    ] {
        let mut lua = Lua::new()?;
        let mut s = lua.scope();
        s.register_class::<Inbox>()?;
        s.set_global("office", Office::default())?;
        s.set_budget(Budget::Work(2000 * 600));
        s.run(format!("local one, keep = Inbox(), {{}} for i = 1, 2000 do {step} end"))?;
    }
    Ok(())
}

#[test]
fn an_rc_counts_in_a_state_that_stays_on_its_thread() -> Result<()> {
    #[derive(Default, UserData)]
    struct Page(#[lua(skip)] std::rc::Rc<std::cell::RefCell<String>>);

    let mut lua = Lua::builder().memory_limit(8 << 20).build_local()?;
    let mut s = lua.scope();
    s.set_global("page", lua_safe::NotSend(Page::default()))?;
    s.register("write", |page: &Page, text: &str| page.0.borrow_mut().push_str(text))?;
    let error = s.run("for i = 1, 100 do write(page, ('x'):rep(1e6)) end").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Memory);
    Ok(())
}
