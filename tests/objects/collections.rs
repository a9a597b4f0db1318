//! Collections in fields, which scripts use as tables.

use crate::classes::assert_fails;
use lua_safe::convert::Serde;
use lua_safe::{Chunk, Class, FromLua, Local, Lua, Object, Result, Scope, Table, ToLua, UserData};
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug, PartialEq, UserData)]
struct Item {
    count: i32,
    tags: Vec<String>,
}

#[lua_safe::methods]
impl Item {
    fn new(count: i32) -> Item {
        Item { count, tags: Vec::new() }
    }

    fn add(&mut self, more: i32) {
        self.count += more;
    }

    fn drain(&mut self, other: &mut Item) {
        self.count += std::mem::take(&mut other.count);
    }

    fn double(s: &mut Scope, this: Local<Object<Item>>) -> Result<()> {
        s.borrow_mut(this)?.count *= 2;
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, ToLua, FromLua)]
struct Loot {
    count: i32,
    tags: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, ToLua, FromLua)]
#[lua(tag = "type")]
enum Order {
    Wait,
    Go { to: [f32; 2] },
}

#[derive(Clone, Default, UserData)]
struct Bag {
    items: Vec<Item>,
    loots: VecDeque<Loot>,
    numbers: Vec<i32>,
    rows: Vec<Vec<i32>>,
    named: HashMap<String, Item>,
    slots: BTreeMap<u32, String>,
    flags: BTreeSet<String>,
    orders: Vec<Order>,
    best: Option<Item>,
    bytes: Vec<u8>,
    gold: i32,
    places: Vec<Option<i32>>,
    values: Vec<lua_safe::Value>,
    #[lua(read_only)]
    history: Vec<i32>,
}

#[lua_safe::methods]
impl Bag {
    fn new() -> Bag {
        Bag::default()
    }

    fn push(&mut self, item: &Item) {
        self.items.push(item.clone());
    }

    fn drop_first(&mut self) {
        self.items.remove(0);
    }

    fn empty(&mut self) {
        self.items.clear();
    }

    fn replace_first(&mut self) {
        self.items[0] = Item::new(99);
    }

    fn counts(&self) -> String {
        self.items.iter().map(|item| item.count.to_string()).collect()
    }
}

fn game() -> Result<Lua> {
    let mut lua = Lua::new()?;
    lua.scope().register_class::<Item>()?;
    lua.scope().register_class::<Bag>()?;
    lua.scope().run("bag = Bag()  bag.items = { Item(1), Item(2), Item(3) }")?;
    Ok(lua)
}

#[test]
fn collections_do_what_plain_tables_do() -> Result<()> {
    for seed in 1..=12 {
        let mut lua = game()?;
        let mut s = lua.scope();
        let model = s.compile(Chunk::new(include_str!("collections.lua")).name("model"))?;
        s.run_function(model, (seed * 7717, 400))
            .map_err(|error| error.context(format!("seed {seed}")))?;
    }
    Ok(())
}

#[test]
fn a_write_to_an_item_reaches_the_host() -> Result<()> {
    let mut lua = game()?;
    let mut s = lua.scope();
    let shared = Arc::new(Mutex::new(Bag::default()));
    s.set_global("shared", Arc::clone(&shared))?;
    s.run(
        "local copy = { unpack(bag.items) }  copy[1].count = 2  bag.items = copy
         bag.items[1].count = 3  assert(bag:counts() == '323')
         local mine = Item(1)  table.insert(shared.items, mine)  mine.count = 4  mine:double()
         table.insert(mine.tags, 'new')
         shared.best = Item(5)  shared.best.count = 6
         shared.flags.a, shared.flags.b = true, true  shared.flags.a = nil
         table.insert(shared.slots, 'x')  table.insert(shared.slots, 1, 'y')  shared.slots[9] = 'z'
         assert(#shared.slots == 2 and table.remove(shared.slots, 1) == 'y' and table.maxn(shared.slots) == 9)
         shared.orders = { 'Wait', { type = 'Go', to = { 1, 2 } } }  shared.orders[2].to[2] = 7
         assert(shared.orders[1].type == 'Wait' and shared.orders[1].to == nil)
         shared.bytes = 'ab'  assert(shared.bytes == 'ab')",
    )?;
    let bag = shared.lock().unwrap();
    assert_eq!(bag.items, [Item { count: 8, tags: vec!["new".into()] }]);
    assert_eq!(bag.best, Some(Item::new(6)));
    assert_eq!(bag.flags, BTreeSet::from(["b".into()]));
    assert_eq!(bag.slots, BTreeMap::from([(1, "x".into()), (9, "z".into())]));
    assert_eq!(bag.orders, [Order::Wait, Order::Go { to: [1.0, 7.0] }]);
    Ok(())
}

#[test]
fn one_call_can_take_two_items_or_an_item_and_its_owner() -> Result<()> {
    let mut lua = game()?;
    let mut s = lua.scope();
    s.run(
        "bag.items[1]:drain(bag.items[2])  bag:push(bag.items[1])
         assert(bag:counts() == '3033')",
    )?;
    assert_fails(&mut s, "bag.items[1]:drain(bag.items[1])", "already in use");
    s.run("bag.items[1].count = 5  assert(bag:counts() == '5033')")
}

#[test]
fn an_item_never_becomes_what_the_host_has_put_in_its_place() -> Result<()> {
    let mut lua = game()?;
    let mut s = lua.scope();
    s.run(
        "a, b, c = unpack(bag.items)
         bag.gold = 1  bag:push(Item(4))  a.count = 5  bag:drop_first()
         assert(a.count == 5 and b.count == 2)
         c.count = 7  assert(bag:counts() == '274' and bag.items[2] == c)
         bag:replace_first()  assert(bag.items[1].count == 99)",
    )?;
    assert_fails(&mut s, "a.count = 1", "read-only");
    assert_fails(&mut s, "return b.count", "changed or replaced by the host");
    s.run("bag:empty()  c:add(1)  assert(c.count == 8 and #bag.items == 0)")?;
    assert_fails(
        &mut s,
        "local items = bag.items  bag:delete()  return #items",
        "has been deleted",
    );
    Ok(())
}

#[test]
fn a_collection_goes_back_to_rust_as_a_table_does() -> Result<()> {
    let mut lua = game()?;
    let mut s = lua.scope();
    s.register("total", |items: Vec<Item>| items.iter().map(|item| item.count).sum::<i32>())?;
    s.register("size", |s: &mut Scope, table: Local<Table>, more: usize| Ok(s.len(table)? + more))?;
    s.register("rows", |Serde(rows): Serde<Vec<Vec<i32>>>| rows.concat().len())?;
    s.register("worth", |loot: Loot| loot.count)?;
    s.run(
        "bag.rows = { { 1 }, { 2, 3 } }  bag.loots[1] = { count = 4, tags = {} }
         assert(total(bag.items) == 6 and size(bag.items, 1) == 4 and worth(bag.loots[1]) == 4)
         assert(rows(bag.rows) == 3 and rows({ bag.rows[2] }) == 2)",
    )?;
    assert_eq!(s.eval::<Vec<Vec<i32>>>("return { bag.rows[2] }")?, [[2, 3]]);
    Ok(())
}

#[test]
fn a_list_whose_items_can_be_nil_has_the_length_of_a_table() -> Result<()> {
    let mut lua = game()?;
    let mut s = lua.scope();
    s.run(
        "for _, list in ipairs { bag.places, bag.values, {} } do
             for i = 1, 5 do table.insert(list, i) end
             list[#list] = nil  list[#list] = nil
             assert(#list == 3 and next(list, 3) == nil)
             table.insert(list, 9)
             assert(#list == 4 and table.remove(list) == 9)
             for _ = 1, 3 do list[#list] = nil end
             assert(#list == 0 and next(list) == nil)
             list[6] = 6
             assert(list[5] == nil and next(list) == 6)
         end",
    )?;
    assert_fails(&mut s, "bag.places[1e9] = 1", "an index from 1 to 1031");
    let bag: Local<Object<Bag>> = s.global("bag")?;
    assert_eq!(s.borrow(bag)?.places, [None, None, None, None, None, Some(6)]);
    Ok(())
}

#[test]
fn a_variant_takes_a_collection_as_it_takes_a_table() -> Result<()> {
    let mut lua = game()?;
    let mut s = lua.scope();
    let globals = s.globals()?;
    lua_safe::engine::value_classes::install(&mut s, globals)?;
    s.run(
        "bag.items[1].tags, bag.rows = { 'new' }, { { 1000 } }
         local map = VariantMap { Tags = bag.items[1].tags, Rows = { bag.rows } }
         bag.items[1].tags[1] = 'old'
         assert(map.Tags:GetStringVector()[1] == 'new' and map.Rows:Get()[1][1][1] == 1000)",
    )
}

#[test]
fn a_map_can_be_emptied_while_it_is_walked() -> Result<()> {
    game()?.scope().run(
        "local map, count = bag.named, 0
         for i = 1, 50 do map['k' .. i] = Item(i) end
         for key, item in pairs(map) do
             count = count + item.count
             if item.count % 2 == 0 then map[key] = nil end
             assert(next(map))
         end
         assert(count == 1275)
         while next(map) do map[next(map)] = nil  count = count + 1 end
         assert(count == 1300 and map[1] == nil)",
    )
}

#[test]
fn what_a_collection_cannot_hold_is_refused_and_changes_nothing() -> Result<()> {
    let mut lua = game()?;
    let mut s = lua.scope();
    s.run("bag.orders[1] = { type = 'Go', to = { 1, 2 } }")?;
    for (source, message) in [
        ("bag.items[1] = nil", "cannot have a hole"),
        ("bag.items[5] = Item(1)", "an index from 1 to 4"),
        ("table.insert(bag.items, 0, Item(1))", "an index from 1 to 4"),
        ("table.insert(bag.items, 7)", "expected an object of class Item"),
        ("bag.named[true] = Item(1)", "expected a string"),
        ("table.remove(bag.orders[1].to)", "fixed length"),
        ("bag.orders[1].type = 'Wait'", "assign a whole new value"),
        ("bag.orders[1].speed = 1", "no such field"),
        ("bag.history[1] = 1", "read-only copy"),
        ("bag.items[1]:delete()", "remove it first"),
    ] {
        assert_fails(&mut s, source, message);
    }
    s.run("assert(bag:counts() == '123')  table.remove(bag.items):delete()")
}

#[test]
fn a_class_can_contain_itself_but_a_value_cannot() -> Result<()> {
    #[derive(Clone, UserData)]
    struct Node {
        children: Vec<Node>,
    }
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register("Node", || Node { children: Vec::new() })?;
    s.run("local n = Node()  n.children[1] = n  assert(#n.children[1].children == 0)")?;
    assert_fails(
        &mut s,
        "local n = Node()  while true do n.children[1] = Node()  n = n.children[1] end",
        "deep",
    );
    assert_fails(
        &mut s,
        "local n = Node()  while true do local p = Node()  p.children = { n }  n = p end",
        "deep",
    );
    Ok(())
}

#[test]
fn a_class_that_is_declared_by_hand_can_have_a_collection() -> Result<()> {
    struct Path(Vec<f64>);
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register_class_with("Path", |class: &mut Class<Path>| {
        class.constructor(|| Object(Path(vec![2.0]))).collection(
            "steps",
            |path| &path.0,
            |path| &mut path.0,
        );
    })?;
    let path: Local<Object<Path>> =
        s.eval("local p = Path()  table.insert(p.steps, 1, 3)  return p")?;
    assert_eq!(s.borrow(path)?.0, [3.0, 2.0]);
    Ok(())
}
