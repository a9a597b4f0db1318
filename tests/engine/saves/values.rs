use super::{Game, Node, assert_fails, restored, saved};
use lua_safe::engine::Saves;
use lua_safe::{Lua, Scope};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::sync::Arc;

#[test]
fn numbers_and_strings_come_back_exactly() {
    let values = r"{ 0, 1, -1, 127, 128, 0.1, 2^53, -2^53, 2^53 + 2, 1e308, 5e-324, 1/0, -1/0,
                     '', 'a\0b\255', ('long'):rep(1000), true, false }";
    let setup = format!(
        "local bag = CreateScriptObject('Bag')
         bag.values, bag.keys, bag.zero, bag.nan = {values}, {{}}, 1 / (-1/0), 0/0
         for index, value in ipairs(bag.values) do bag.keys[value] = index end"
    );
    restored("", &setup).run(&format!(
        "local bag = all[1]
         for index, value in ipairs {values} do
           assert(bag.values[index] == value and bag.keys[value] == index, index)
         end
         assert(1 / bag.zero == -1/0 and bag.nan ~= bag.nan)"
    ));
}

#[test]
fn what_was_shared_or_cyclic_stays_so() {
    let setup = "
        local a, b = CreateScriptObject(nodes[2], 'Bag'), CreateScriptObject('Bag')
        local ring, place = {}, Vector3(1, 2, 3)
        ring.next, ring[ring], ring[b], ring[nodes[3]] = { next = ring }, 'table', 'object', 'node'
        a.ring, b.ring, a.friend, b.friend, a.here, b.there = ring, ring, b, a, place, place
        a[7], a.holes = 'seven', { 1, nil, 3 }
        CreateScriptObject(a, 'Bag')";
    restored("", setup).run(
        "local a, b, child = unpack(all)
         local ring = a.ring
         assert(ring == b.ring and ring.next.next == ring and a.friend == b and b.friend == a)
         assert(ring[ring] == 'table' and ring[b] == 'object' and ring[nodes[3]] == 'node')
         assert(rawequal(a.here, b.there) and a.here == Vector3(1, 2, 3))
         assert(a.node == nodes[2] and b.node == nil and child.node == a)
         assert(a[7] == 'seven' and a.holes[2] == nil and a.holes[3] == 3)",
    );
}

#[test]
fn private_fields_and_destroyed_objects_are_left_out() {
    let setup = "
        local bag, gone = CreateScriptObject('Bag'), CreateScriptObject('Bag')
        bag._callback, bag.inner, bag.target = print, { _kept = 1, [gone] = 2 }, gone
        gone:Destroy()";
    restored("", setup).run(
        "assert(#all == 1 and all[1]._callback == nil and all[1].target == nil)
         assert(next(all[1].inner) == '_kept' and next(all[1].inner, '_kept') == nil)",
    );
}

#[test]
fn a_destroyed_member_of_a_list_keeps_its_place() {
    let classes = "Orc = ScriptObject() function Orc:IsDead() return self.health == 0 end";
    let setup = "
        local squad = CreateScriptObject('Bag')
        squad.members = {}
        for at = 1, 5 do squad.members[at] = CreateScriptObject('Orc') squad.members[at].health = at end
        local first, last = squad.members[1], squad.members[5]
        first.health, first.on_death, first.killer, first.fallen = 0, print, squad, { last }
        squad[1], squad.leader, squad.by_id, storage.lost = first, first, { [7] = first }, { last }
        first:Destroy() last:Destroy()";
    let mut game = restored(classes, setup);
    game.save_and_restore();
    game.run(
        "local squad = all[1]
         local members = squad.members
         assert(#all == 4 and #members == 5 and members[2] == all[2] and members[4] == all[4])
         assert(members[1]:IsDead() and members[1].killer == squad and members[1].on_death == nil)
         assert(squad[1] == members[1] and storage.lost[1] == members[5] and members[1].fallen[1] == members[5])
         assert(squad.leader == nil and next(squad.by_id) == nil)
         assert(not pcall(members[1].runProcess, members[1], print))
         members[5]:Destroy()",
    );
}

#[test]
fn a_host_object_that_is_gone_is_nil_or_keeps_its_place_in_a_list() {
    let mut game =
        Game::new("bag = CreateScriptObject('Bag') bag.route, bag.goal = nodes, nodes[1]");
    let nodes: Vec<Arc<Node>> = game.lua.scope().global("nodes").unwrap();
    game.engine.objects_destroyed(&mut game.lua.scope(), &nodes[..2]).unwrap();
    // The host has used the second one again.
    let find = move |_: &mut Scope<'_>, id| Ok(nodes[1..].iter().find(|it| it.0 == id).cloned());
    game.engine.saves().add_host_class("Node", |_, node: Arc<Node>| Ok(node.0), find);
    game.save_and_restore();
    game.run(
        "local route = all[1].route
         assert(all[1].goal == nil and #route == 3 and route[1].id == nil and route[2] == nodes[2])",
    );
}

#[test]
fn a_field_that_cannot_be_saved_is_reported_by_its_path() {
    for (code, expected) in [
        ("bag.loot = { {}, { on_use = print } }", "loot[2].on_use of Bag #1 is a function"),
        (
            "bag['a b'] = { [true] = coroutine.create(note) }",
            "[\"a b\"][true] of Bag #1 is a coroutine",
        ),
        ("bag.set = { [print] = 1 }", "set of Bag #1 has a key that is a function"),
        ("bag.set = { [{ f = print }] = 1 }", "set[a table].f of Bag #1 is a function"),
        ("bag.pet = setmetatable({}, {})", "pet of Bag #1 is a table with a metatable that no"),
        (
            "storage.quests = { { done = print } }",
            "storage.quests[1].done of the game is a function",
        ),
        ("bag.proxy = newproxy()", "proxy of Bag #1 is a userdata of no class"),
        ("bag.map = VariantMap()", "map of Bag #1 is a VariantMap, which is no value class"),
        ("CreateScriptObject({}, 'Bag')", "Bag #2 has a node that is neither"),
        ("bag.b, bag.a = print, print", "a of Bag #1 is a function; b of Bag #1 is a function"),
        ("for i = 1, 25 do bag[i] = print end", "; and 15 more"),
        ("for _ = 1, 99 do bag.n = {}; bag = bag.n end bag.f = print", ".n (76 more steps) .n"),
    ] {
        let mut game = Game::new("bag = CreateScriptObject('Bag')");
        game.run(code);
        assert_fails(game.save(), expected);
    }
}

#[test]
fn the_hosts_data_travels_under_the_checksum() {
    let mut game = Game::new("");
    let mut save = game.engine.saves().save(&mut game.lua.scope(), b"level 2").unwrap();
    assert_eq!(Saves::host_data(&save).unwrap(), b"level 2");
    let last = save.len() - 5;
    save[last] = b'3';
    assert_fails(Saves::host_data(&save), "checksum");
}

#[test]
fn the_example_in_the_formats_page_is_what_is_written() {
    let page = include_str!("../../../docs/save-format.md");
    let listing = page.rsplit_once("```text").unwrap().1;
    let bytes = listing.lines().flat_map(|line| {
        line.get(..46)
            .unwrap_or("")
            .split_whitespace()
            .map(|hex| u8::from_str_radix(hex, 16).unwrap())
    });
    let mut game = Game::new("Door = ScriptObject() CreateScriptObject('Door').open = true");
    assert_eq!(game.write_update(), bytes.collect::<Vec<_>>());
}

/// Each table has a mark, so any two differ.
const GRAPH: &str = "
    bag = CreateScriptObject('Bag')
    local places = { bag }
    for mark = 2, 6 do places[mark] = { mark = mark } end
    for _, plain in ipairs { 1, 2, 3, -1, 0.5, 'a', 'b', true, nodes[1], nodes[2], Vector2(1, 2), Vector2(2, 1) } do
      places[#places + 1] = plain
    end
    function link(holder, key, value) places[holder][places[key]] = places[value] end";

proptest! {
    #![proptest_config(Config {
        cases: 40, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn the_same_objects_give_the_same_bytes(
        links in proptest::collection::btree_map((1..=6, 1..=18), 1..=18, 0..60),
    ) {
        let mut lines: Vec<_> =
            links.iter().map(|((holder, key), value)| format!("link({holder}, {key}, {value})")).collect();
        let save = saved(GRAPH, &lines.join("\n"));

        lines.reverse();
        let mut twin = Game::on(Lua::builder().hash_seed(99).build().unwrap(), GRAPH);
        twin.run(&lines.join("\n"));
        prop_assert_eq!(&twin.save().unwrap(), &save);

        twin.restore(&save).unwrap();
        prop_assert_eq!(&twin.save().unwrap(), &save);
    }
}

#[test]
fn a_table_that_serde_made_is_saved_as_any_other() {
    let mut game = Game::new("");
    let data = serde_json::json!({ "slots": [1, null], "owner": null, "items": [] });
    game.lua.scope().set_global("data", lua_safe::convert::Serde(data)).unwrap();
    game.run("CreateScriptObject('Bag').values = data");
    let mut loaded = Game::new("");
    loaded.restore(&game.save().unwrap()).unwrap();
    loaded
        .run("local v = all[1].values assert(#v.slots == 1 and v.owner == nil and #v.items == 0)");
}

#[test]
fn a_collection_of_a_host_object_is_saved_as_a_table() {
    #[derive(Clone, lua_safe::UserData)]
    struct Deck {
        pub cards: Vec<u32>,
    }
    let mut game = Game::new("");
    game.lua.scope().set_global("deck", Deck { cards: vec![4, 7] }).unwrap();
    game.run("assert(type(deck.cards) == 'userdata') CreateScriptObject('Bag').hand = deck.cards");
    game.save_and_restore();
    game.run("assert(#all[1].hand == 2 and all[1].hand[2] == 7)");
}
