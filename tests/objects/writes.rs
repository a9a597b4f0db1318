//! Borrows, views, and that no write is lost.

use crate::classes::{Npc, Vec2, assert_fails, game};
use lua_safe::{Class, ErrorKind, Local, Lua, Object, Result, Scope};
use std::collections::BTreeMap;

#[test]
fn a_field_that_is_an_object_is_a_view_that_keeps_its_owner_alive() -> Result<()> {
    let mut lua = game();
    let mut s = lua.scope();
    s.run(
        "local npc = Npc('')
         local view, copy = npc.pos, npc.pos:clone()
         npc.pos.x = 5  view.y = 6  view:add(Vec2.ONE)
         assert(npc.pos == Vec2(6, 7) and copy == Vec2() and rawequal(view, npc.pos))
         npc.pos = copy  copy.x = 1  assert(view.x == 0)
         npc.pos = npc.pos  npc:move_to(npc.home)
         orphan = Npc('').pos  collectgarbage()  collectgarbage()
         orphan.x = 2  assert(orphan.x == 2)",
    )?;
    assert_fails(&mut s, "Npc('').home.x = 1", "this Vec2 is read-only");
    assert_fails(&mut s, "Npc('').pos:delete()", "this Vec2 is a field of another object");
    assert_fails(&mut s, "Npc('').pos = 1", "cannot set Npc.pos (expected an object of class Vec2");
    Ok(())
}

#[test]
fn a_write_to_the_copy_that_a_property_gave_goes_back_or_fails() -> Result<()> {
    let mut lua = game();
    let mut s = lua.scope();
    s.run(
        "npc = Npc('')
         npc.aim.x = 3  npc.aim:add(Vec2(1, 1))  assert(npc.aim == Vec2(4, 1))
         old = npc.aim  npc.aim = Vec2(8, 9)  assert(old == Vec2(4, 1))
         old.x = 0  assert(npc.aim == Vec2(0, 9), 'the other write was undone')
         local free = npc.behind:clone()  free.x = 1",
    )?;
    assert_fails(&mut s, "npc.behind.x = 1", "this Vec2 is read-only");
    let old: Local<Object<Vec2>> = s.global("old")?;
    assert!(s.borrow_mut(old).is_err());
    assert_fails(&mut s, "npc:delete() old.x = 1", "this Npc has been deleted");
    s.run("assert(old.y == 9)")
}

#[test]
fn a_table_that_a_field_gave_can_be_read_in_every_way_and_written_in_none() -> Result<()> {
    let mut lua = game();
    let mut s = lua.scope();
    s.run(
        "npc = Npc('')  npc.tags = { 'b', 'a' }  npc.path = { Vec2(1, 2) }
         assert(#npc.tags == 2 and table.concat(npc.tags) == 'ba' and next(npc.tags) == 1)
         local tags = { unpack(npc.tags) }  table.sort(tags)  npc.tags = tags",
    )?;
    for source in [
        "npc.tags[1] = 'x'",
        "npc.tags[3] = 'x'",
        "local i = 1 npc.tags[i] = nil",
        "npc.tags.name = 'x'",
        "npc.tags[true] = 'x'",
        "table.insert(npc.tags, 'x')",
        "table.remove(npc.tags)",
        "table.sort(npc.tags)",
        "rawset(npc.tags, 1, 'x')",
        "setfenv(function() x = 1 end, npc.tags)()",
    ] {
        assert_fails(&mut s, source, ":1: attempt to change a table that is a read-only copy");
    }
    assert_fails(&mut s, "npc.path[1].x = 0", "this Vec2 is read-only");
    s.run("assert(npc.tags[1] == 'a')")
}

#[test]
fn only_the_tables_that_a_conversion_made_are_read_only() -> Result<()> {
    type Grid = BTreeMap<String, Vec<i32>>;
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register_class_with("Map", |class: &mut Class<Grid>| {
        class
            .constructor(|grid: Grid| Object(grid))
            .getter("grid", |grid: &Object<Grid>| grid.0.clone());
        class.method("copy", |grid: &Object<Grid>| grid.0.clone()).constant("LIST", [1, 2]);
        class.getter("notes", |s: &mut Scope, this: Local| {
            let notes = s.attachments(this)?;
            s.reply(notes)
        });
    })?;
    s.run("m = Map { a = { 1 } }  m:copy().a[1] = 2  m.notes.seen = true  assert(m.notes.seen)")?;
    for source in ["m.grid.a[1] = 2", "m.grid.a = nil", "Map.LIST[1] = 0"] {
        assert_fails(&mut s, source, "read-only copy");
    }
    Ok(())
}

#[test]
fn borrows_that_conflict_are_errors_in_every_path() -> Result<()> {
    let mut lua = game();
    let mut s = lua.scope();
    s.register("heal", |a: Option<&mut Npc>| a.map(|a| a.hp + 1))?;
    s.run("a = Npc('')  pos = a.pos  assert(a:same_hp(a) and heal() == nil and heal(a) == 11)")?;
    assert_eq!(s.run("a:hit(a)").unwrap_err().kind(), ErrorKind::Borrow);
    assert_fails(&mut s, "a:hit(a)", "bad argument #1 to 'hit' (this Npc is already in use");
    for inner in
        ["return a.hp", "a.hp = 1", "return pos.x", "pos.x = 1", "return a.name", "a.aim.x = 1"]
    {
        assert_fails(
            &mut s,
            &format!("a:during(function() {inner} end)"),
            "this Npc is already in use",
        );
    }
    let a: Local<Object<Npc>> = s.global("a")?;
    let reading = s.borrow(a)?;
    s.run("assert(a.hp == 10)")?;
    assert_fails(&mut s, "a.hp = 1", "already in use");
    drop(reading);
    s.run("a:hurt(function(same) same.hp = same.hp * 2 end)  assert(a.hp == 18)")
}

#[test]
fn views_of_views_end_at_a_stated_depth() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.register_class_with("Loop", |class: &mut Class<u8>| {
        class.constructor(|| Object(1_u8)).view("again", |n| n, |n| n).field("n", |n| n, |n| n);
    })?;
    s.run("local l = Loop()  l.again.again.n = 3  assert(l.n == 3)")?;
    assert_fails(&mut s, "local l = Loop() while true do l = l.again end", "at most 64 deep");
    Ok(())
}
