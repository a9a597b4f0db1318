//! Objects that live in a lent world.

use crate::classes::{Npc, Vec2, assert_fails, game};
use lua_safe::object::{Keyed, Resident, Wanted};
use lua_safe::{Class, Lua, Result, Scope, UserData};
use std::collections::HashMap;

#[derive(Default)]
pub struct World {
    npcs: HashMap<u32, Npc>,
    spots: Vec<Option<Vec2>>,
    flags: Vec<Flag>,
}

impl Resident for Npc {
    type World = World;
    type Key = u32;

    fn find<'w>(world: &'w World, id: &u32) -> Option<&'w Npc> {
        world.npcs.get(id)
    }

    fn find_mut<'w>(world: &'w mut World, id: &u32) -> Option<&'w mut Npc> {
        // Moves every value, so that a second look would leave the first one dangling.
        world.npcs = world.npcs.drain().collect();
        world.npcs.get_mut(id)
    }

    fn find_together<'w>(world: &'w mut World, wanted: &mut Wanted<'w>) {
        wanted.give_from_map(&mut world.npcs);
        wanted.give_from_slice(&mut world.spots, |at| *at, |spot, _| spot.as_mut());
    }
}

/// A class that cannot find its objects together.
struct Flag(bool);

impl UserData for Flag {
    const NAME: &str = "Flag";

    fn declare(class: &mut Class<Self>) {
        class.method("copy", |to: &mut Flag, from: &Flag| to.0 = from.0);
        class.method("same", |a: &Flag, b: &Flag| a.0 == b.0);
    }
}

macro_rules! by_position {
    ($($Type:ty: $list:ident, $get:expr, $get_mut:expr;)*) => {$(
        impl Resident for $Type {
            type World = World;
            type Key = usize;

            fn find<'w>(world: &'w World, at: &usize) -> Option<&'w Self> {
                world.$list.get(*at).and_then($get)
            }

            fn find_mut<'w>(world: &'w mut World, at: &usize) -> Option<&'w mut Self> {
                world.$list.get_mut(*at).and_then($get_mut)
            }
        }
    )*};
}
by_position! {
    Vec2: spots, Option::as_ref, Option::as_mut;
    Flag: flags, Some, Some;
}

fn set_up() -> Result<(Lua, World)> {
    let mut lua = game();
    let mut s = lua.scope();
    s.register("npc", |id: u32| Keyed::<Npc>(id))?;
    s.register("spot", |at: usize| Keyed::<Vec2>(at))?;
    s.register("flag", |at: usize| Keyed::<Flag>(at))?;
    drop(s);
    let npcs = (1..=3).map(|id| (id, Npc::new(""))).collect();
    let spots = vec![Some(Vec2 { x: 1.0, y: 2.0 }), None, Some(Vec2::default())];
    Ok((lua, World { npcs, spots, flags: vec![Flag(true), Flag(false)] }))
}

#[test]
fn a_keyed_object_is_one_value_and_its_writes_reach_the_world() -> Result<()> {
    let (mut lua, mut world) = set_up()?;
    let mut s = lua.scope();
    s.lend(&mut world, |s| {
        s.run("assert(({ [npc(1)] = true })[npc(1)] and npc(1) ~= npc(2))")?;
        s.run("npc(1).hp = 4  npc(1).pos.x = 5  npc(1).aim.y = 6  npc(1).mood = 'calm'")?;
        s.collect_garbage()?;
        s.run("assert(npc(1).mood == 'calm' and npc(2).mood == nil)")
    })?;
    let npc = &world.npcs[&1];
    assert_eq!((npc.hp, npc.pos.x, npc.aim.y), (4, 5.0, 6.0));
    assert_eq!(s.eval::<Keyed<Npc>>("return npc(3)")?, Keyed(3));
    assert!(s.eval::<Keyed<Npc>>("return Npc('')").is_err());
    assert_fails(&mut s, "return npc(1).hp", "lives in a world that is not lent");
    Ok(())
}

#[test]
fn objects_of_one_world_are_found_together() -> Result<()> {
    let (mut lua, mut world) = set_up()?;
    let mut s = lua.scope();
    s.register("meet", |spot: &mut Vec2, other: &Vec2, a: &Npc, b: &Npc, c: &mut Npc| {
        (spot.x, c.hp) = (other.y, a.hp + b.hp);
    })?;
    s.lend(&mut world, |s| {
        s.run("npc(1):hit(npc(2))  npc(2).pos:add(spot(0))  meet(spot(2), spot(0), npc(1), npc(1), npc(3))")?;
        s.run("assert(not flag(0):same(flag(1)))")?;
        assert_fails(s, "npc(1):hit(npc(1))", "this Npc is already in use");
        assert_fails(s, "npc(1):hit(npc(9))", "#1 to 'hit' (this Npc has been despawned)");
        assert_fails(s, "npc(1).pos:add(spot(1))", "this Vec2 has been despawned");
        assert_fails(s, "flag(0):copy(flag(1))", "`find_together`");
        s.host_mut::<World>().map(drop)
    })?;
    assert_eq!((world.npcs[&2].hp, world.npcs[&2].pos.y, world.npcs[&3].hp), (0, 2.0, 20));
    assert_eq!(world.spots[2], Some(Vec2 { x: 2.0, y: 0.0 }));
    Ok(())
}

#[test]
fn a_borrow_of_the_world_and_of_an_object_in_it_exclude_each_other() -> Result<()> {
    let (mut lua, mut world) = set_up()?;
    let mut s = lua.scope();
    s.register("clear", |s: &mut Scope| s.host_mut::<World>().map(|mut world| world.npcs.clear()))?;
    s.lend(&mut world, |s| {
        assert_fails(s, "npc(1):during(clear)", "is already borrowed");
        assert_fails(s, "npc(1):during(function() return npc(2).hp end)", "world that is already borrowed");
        let reading = s.host::<World>()?;
        s.run("assert(npc(1).hp == 10)")?;
        assert_fails(s, "npc(1).pos.x = 1", "world that is already borrowed");
        drop(reading);
        s.run("local a = npc(1)  clear()  assert(not a:is_alive() and tostring(a) == 'Npc (despawned)')")
    })
}

#[test]
fn a_despawned_object_stays_dead_when_its_key_is_used_again() -> Result<()> {
    let (mut lua, mut world) = set_up()?;
    lua.scope().lend(&mut world, |s| {
        s.run("old = npc(1)  old.mood = 'calm'")?;
        s.despawn(Keyed::<Npc>(1))?;
        s.despawn(Keyed::<Npc>(1))?;
        assert_fails(s, "old:damage(1)", "this Npc has been despawned");
        s.run("assert(npc(1) ~= old and npc(1).mood == nil and npc(1):is_alive() and not old:is_alive())")
    })
}

#[test]
fn objects_that_left_the_world_do_not_stay_in_the_state() -> Result<()> {
    let (mut lua, mut world) = set_up()?;
    let mut s = lua.scope();
    s.set_memory_limit(300_000);
    for id in 10..5000 {
        world.npcs = HashMap::from([(id, Npc::new(""))]);
        s.set_global("id", id)?;
        s.lend(&mut world, |s| s.run("npc(id).mood = {}"))?;
    }
    Ok(())
}
