//! What scripts store in derived objects counts against the memory cap.

use lua_safe::convert::Serde;
use lua_safe::{Budget, ErrorKind, FromLua, Local, Lua, Object, Result, Scope, ToLua, UserData};
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, ToLua, FromLua)]
struct Note {
    text: Option<String>,
}

/// Its conversions are written by hand.
#[derive(Clone)]
struct Custom(String);

impl ToLua for Custom {
    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        s.create(self.0)
    }
}

impl FromLua for Custom {
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        s.read(value).map(Custom)
    }
}

#[derive(Clone, UserData)]
enum Page {
    Blank,
    Written { lines: Vec<String> },
}

#[lua_safe::methods]
impl Page {
    fn new() -> Page {
        Page::Blank
    }

    fn write(&mut self, line: String) {
        match self {
            Page::Blank => *self = Page::Written { lines: vec![line] },
            Page::Written { lines } => lines.push(line),
        }
    }
}

#[derive(Clone, Default, UserData)]
struct Store {
    documents: HashMap<String, Serde<serde_json::Value>>,
    tags: HashMap<String, String>,
    rows: Vec<Vec<String>>,
    notes: BTreeMap<u32, Note>,
    inner: Vec<Store>,
    custom: Option<Custom>,
    customs: Vec<Custom>,
    any: Option<Serde<Vec<String>>>,
    #[lua(skip)]
    log: Vec<String>,
}

#[lua_safe::methods]
impl Store {
    fn new() -> Store {
        Store::default()
    }

    fn write(&mut self, line: &str) {
        self.log.push(line.into());
    }

    fn rewrite(s: &mut Scope, this: Local<Object<Store>>, at: usize, line: &str) -> Result<()> {
        s.borrow_mut(this)?.log[at] = line.into();
        Ok(())
    }

    fn forget(&mut self) {
        self.log = Vec::new();
    }
}

fn capped() -> Result<Lua> {
    let mut lua = Lua::builder().memory_limit(8 << 20).build()?;
    lua.scope().register_class::<Store>()?;
    lua.scope().register_class::<Page>()?;
    lua.scope().run("big, keep, one = ('x'):rep(1e6), {}, Store()")?;
    Ok(lua)
}

#[test]
fn no_field_holds_more_than_the_cap() -> Result<()> {
    for store in [
        "it.tags = { note = big }",
        "one.tags[big .. i] = ''",
        "it.rows = { { big } }",
        "one.rows[i] = {}  one.rows[i][1] = big",
        "one.notes[i] = { text = big }",
        "one.notes[i] = {}  one.notes[i].text = big",
        "one.inner[i] = it  it:write(big)",
        "one.rows[1] = one.rows[1] or { big }  one.rows[i + 1] = one.rows[1]",
        "one.rows[1] = { big }  keep[i] = table.remove(one.rows)",
        "it.custom = big",
        "it.customs = { big }",
        "table.insert(one.customs, 1, big)",
        "it.any = { big }",
        "one.any = one.any or { big }  keep[i] = one:clone()",
        "one.documents['k' .. i] = { text = { big } }",
        "one.documents.a = { big }  it.documents = one.documents",
        "one.customs[1] = one.customs[1] or big  it.customs = one.customs",
        "keep.page = keep.page or Page()  keep.page:write(big)",
        "for _ = 1, 300 do one:write('') end  one:write(big)",
        "for _ = 1, 300 do one:write('') end  one:rewrite(i, big)",
    ] {
        let mut lua = capped()?;
        let mut s = lua.scope();
        let error = s
            .run(format!("for i = 1, 100 do local it = Store()  keep[i], n = it, i  {store} end"))
            .expect_err(store);
        assert_eq!(error.kind(), ErrorKind::Memory, "{store}: {error}");
        let held: i32 = s.global("n")?;
        assert!((3..=9).contains(&held), "{store}: {held} MB");
    }
    Ok(())
}

#[test]
fn what_is_replaced_or_removed_no_longer_counts() -> Result<()> {
    capped()?.scope().run(
        "for i = 1, 2000 do one.tags['k' .. i] = '' end
         for i = 1, 30 do
             one.tags.note = big  one.custom = big  one.customs = { big }
             one.tags.note = nil  one.custom = nil  one.customs = {}
             table.insert(one.rows, { big })  table.remove(one.rows)
             one:write(big)  one:forget()
         end",
    )
}

#[test]
fn filling_takes_work_in_proportion() -> Result<()> {
    for fill in [
        "one:write('line')",
        "one.tags['k' .. i] = 'v'",
        "table.insert(one.rows[1], 'v')",
        "table.insert(one.inner[1].rows, { 'v' })",
    ] {
        let mut lua = capped()?;
        let mut s = lua.scope();
        s.run("one.rows[1] = {}  one.inner[1] = Store()")?;
        // Each item that is measured is a unit of work, so measuring all each time takes 8 million.
        s.set_budget(Budget::Work(4000 * 300));
        s.run(format!("for i = 1, 4000 do {fill} end")).map_err(|error| error.context(fill))?;
    }
    Ok(())
}

#[test]
fn what_a_mod_has_made_with_new_goes_with_it() -> Result<()> {
    let mut lua = capped()?;
    let mut s = lua.scope();
    let env = s.create_environment()?;
    s.register_class_in::<Store>(env)?;
    s.run("Store:new()")?;
    let before = s.memory_used();
    s.run(lua_safe::Chunk::new("Store:new():write(('x'):rep(3e6))").environment(env))?;
    s.collect_garbage()?;
    assert!(s.memory_used() > before + 2_000_000);
    let owner = s.owner_of_environment(env)?.expect("a mod has an owner");
    s.close_owner(owner)?;
    s.collect_garbage()?;
    assert!(s.memory_used() < before + 500_000);
    assert_eq!(s.undeleted_objects()?.len(), 1);
    Ok(())
}
