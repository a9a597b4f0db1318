//! What `&self` methods put into cells and locks counts against the memory cap.

use lua_safe::{Budget, ErrorKind, Function, Local, Lua, Object, Result, Scope, UserData};
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, RwLock};

#[derive(Clone, Default, UserData)]
struct Channel {
    #[lua(skip)]
    lines: RefCell<Vec<String>>,
}

#[lua_safe::methods]
impl Channel {
    fn new() -> Channel {
        Channel::default()
    }

    fn say(&self, line: &str) {
        self.lines.borrow_mut().push(line.into());
    }
}

/// The walk knows nothing of it but its size.
struct Block([u8; 1000]);

#[derive(Default, UserData)]
struct Log {
    main: Channel,
    channels: Vec<Channel>,
    #[lua(skip)]
    locked: Mutex<String>,
    #[lua(skip)]
    index: RwLock<HashMap<usize, String>>,
    #[lua(skip)]
    once: OnceLock<String>,
    #[lua(skip)]
    blocks: RefCell<Vec<Block>>,
}

#[lua_safe::methods]
impl Log {
    fn new() -> Log {
        Log::default()
    }

    fn append(&self, text: &str) {
        let mut locked = self.locked.lock().unwrap();
        locked.reserve_exact(text.len());
        locked.push_str(text);
    }

    fn put(&self, key: usize, text: String) {
        self.index.write().unwrap().insert(key, text);
    }

    fn title(&self, text: String) {
        self.once.get_or_init(|| text);
    }

    fn block(&self) -> u8 {
        let mut blocks = self.blocks.borrow_mut();
        blocks.reserve_exact(1000);
        blocks.extend((0..1000).map(|_| Block([1; 1000])));
        blocks[0].0[0]
    }

    fn borrowing(s: &mut Scope, this: Local<Object<Log>>, text: &str) -> Result<()> {
        s.borrow(this)?.append(text);
        Ok(())
    }

    fn while_locked(s: &mut Scope, this: Local<Object<Log>>, then: Local<Function>) -> Result<()> {
        let log = s.borrow(this)?;
        let _guard = log.locked.lock().unwrap();
        s.run_function(then, ())
    }

    fn after(
        s: &mut Scope,
        this: Local<Object<Log>>,
        first: Local<Function>,
        text: &str,
    ) -> Result<()> {
        let log = s.borrow(this)?;
        s.run_function(first, ())?;
        log.append(text);
        Ok(())
    }

    fn clear(&self) {
        *self.locked.lock().unwrap() = String::new();
    }
}

fn capped() -> Result<Lua> {
    let mut lua = Lua::builder().memory_limit(8 << 20).build()?;
    lua.scope().register_class::<Log>()?;
    lua.scope().register_class::<Channel>()?;
    lua.scope().register("tell", |text: &str, channel: Option<&Channel>| {
        channel.into_iter().for_each(|channel| channel.say(text));
    })?;
    lua.scope().run("big, keep, one = ('x'):rep(1e6), {}, Log()")?;
    Ok(lua)
}

#[test]
fn no_cell_holds_more_than_the_cap() -> Result<()> {
    for store in [
        "keep[i] = Channel()  keep[i]:say(big)",
        "keep[i] = Channel()  tell(big, keep[i])",
        "one:append(big)",
        "one:put(i, big)",
        "keep[i] = Log()  keep[i]:title(big)",
        "one:while_locked(function() for j = 1, 100 do n = j  one:put(j, big) end end)",
        "keep[i] = Log()  keep[i]:after(function() keep[i]:append('') end, big)",
        "one:block()",
        "one:borrowing(big)",
        "one.main:say(big)",
        "one.channels[1] = one.channels[1] or Channel()  one.channels[1]:say(big)",
        "one.channels[1] = Channel()  keep[i] = table.remove(one.channels)  keep[i]:say(big)",
        "for _ = 1, 300 do one.main:say('') end  one.main:say(big)",
    ] {
        let mut lua = capped()?;
        let mut s = lua.scope();
        let error = s.run(format!("for i = 1, 100 do n = i  {store} end")).expect_err(store);
        assert_eq!(error.kind(), ErrorKind::Memory, "{store}: {error}");
        let held: i32 = s.global("n")?;
        assert!((5..=9).contains(&held), "{store}: {held} MB");
    }
    Ok(())
}

#[test]
fn what_is_cleared_no_longer_counts() -> Result<()> {
    capped()?.scope().run("for i = 1, 30 do one:append(big)  one:clear() end")
}

#[test]
fn a_lock_that_is_held_keeps_its_count() -> Result<()> {
    capped()?.scope().run(
        "one:append(big)
         one:while_locked(function()
             collectgarbage()
             local before = collectgarbage('count')
             one:title('')
             assert(collectgarbage('count') > before - 100)
         end)",
    )
}

#[test]
fn calls_under_a_lock_take_work_in_proportion() -> Result<()> {
    let mut lua = capped()?;
    let mut s = lua.scope();
    s.set_budget(Budget::Work(4000 * 300));
    s.run("one:while_locked(function() for i = 1, 4000 do one:put(i, 'v') end end)")
}
