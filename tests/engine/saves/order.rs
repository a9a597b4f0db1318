//! The old objects stop before the new ones start, in a restore and in an update.

use super::{Game, Node, assert_fails, saved};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

const BOSS: &str = "
    Boss, Loot, bosses, loot = ScriptObject(), ScriptObject(), 0, 0
    function Boss:Start()
      is_fighting, bosses = true, bosses + 1
      enter(self.node)
    end
    function Boss:Stop()
      is_fighting, bosses, storage.wins = false, bosses - 1, math.random(1e9)
      leave(self.node)
      CreateScriptObject('Loot')
    end
    function Boss:ApplyAttributes() assert(not self.is_torn, 'torn') end
    function Loot:Start() has_loot, loot = true, loot + 1 end
    function Loot:Stop() has_loot, loot = false, loot - 1 end";

/// The host's registry: for each node, the number of the `Start` that has entered it.
type Registry = Arc<Mutex<BTreeMap<u64, u32>>>;

fn game_with_a_boss() -> (Game, Registry) {
    let (mut game, registry) = (Game::new(BOSS), Registry::default());
    let (entered, left, starts) = (Arc::clone(&registry), Arc::clone(&registry), Mutex::new(0));
    let enter = move |node: Arc<Node>| {
        let mut starts = starts.lock().unwrap();
        *starts += 1;
        entered.lock().unwrap().insert(node.0, *starts);
    };
    let leave = move |node: Arc<Node>| left.lock().unwrap().remove(&node.0).is_some();
    let mut s = game.lua.scope();
    s.register("enter", enter).unwrap();
    s.register("leave", leave).unwrap();
    drop(s);
    game.run("boss = CreateScriptObject(nodes[1], 'Boss')");
    (game, registry)
}

fn entries(registry: &Registry) -> Vec<(u64, u32)> {
    registry.lock().unwrap().clone().into_iter().collect()
}

#[test]
fn flags_counters_and_the_hosts_registry_are_right_after_a_restore() {
    let (mut game, registry) = game_with_a_boss();
    for starts in 2..5 {
        game.save_and_restore();
        game.run(
            "assert(#all == 1 and is_fighting and bosses == 1 and not has_loot and loot == 0)",
        );
        assert_eq!(entries(&registry), [(1, starts)]);
    }
    game.restore(&saved("", "")).unwrap();
    game.run("assert(#all == 0 and not is_fighting and bosses == 0 and storage.wins == nil)");
    assert_eq!((entries(&registry), game.failures.take()), (vec![], vec![]));
}

#[test]
fn flags_counters_and_the_hosts_registry_are_right_after_an_update() {
    let ((mut server, _), (mut client, registry)) = (game_with_a_boss(), game_with_a_boss());
    client.read_update(&server.write_update()).unwrap();
    for round in 1..4 {
        server.run("boss:Destroy() boss = CreateScriptObject(nodes[1], 'Boss')");
        client.read_update(&server.write_update()).unwrap();
        client.run("assert(is_fighting and bosses == 1 and has_loot and loot == #all - 1)");
        assert_eq!((entries(&registry), client.count()), (vec![(1, round + 1)], server.count()));
    }
}

#[test]
fn a_stop_in_an_update_neither_counts_twice_nor_ends_what_the_update_has() {
    let classes = "
        Army = ScriptObject()
        function Bag:Stop() self.army.size = self.army.size - 1 if self.pet then self.pet:Destroy() end end";
    let (mut server, mut client) = (Game::new(classes), Game::new(classes));
    server.run(
        "army, bag = CreateScriptObject('Army'), CreateScriptObject('Bag')
         army.size, bag.army, bag.pet = 1, army, CreateScriptObject('Army')",
    );
    client.read_update(&server.write_update()).unwrap();
    server.run("bag.pet = nil bag:Destroy()");
    client.read_update(&server.write_update()).unwrap();
    client.run("assert(#all == 2 and all[1].size == 0)");
}

#[test]
fn stop_sees_the_old_game() {
    let mut game = Game::new(
        "function Bag:Stop() note(storage.level .. self.name) end
         storage.level, CreateScriptObject('Bag').name = 1, 'saved'",
    );
    let save = game.save().unwrap();
    game.run("storage.level, all[1].name = 2, 'played'");
    game.restore(&save).unwrap();
    assert_eq!(game.log(), "2played");
}

#[test]
fn data_that_is_refused_gives_no_old_object_its_stop() {
    let (mut game, registry) = game_with_a_boss();
    let save = saved("Gate = ScriptObject()", "CreateScriptObject('Gate')");
    assert_fails(game.restore(&save), "no script object class 'Gate'");
    assert_fails(game.restore(&save[..save.len() - 1]), "cannot restore");
    assert_eq!(entries(&registry), [(1, 1)]);
}

#[test]
fn a_failure_undoes_stop_also_in_the_hosts_data_that_takes_part_in_snapshots() {
    for is_update in [false, true] {
        let ((mut other, _), (mut game, registry)) = (game_with_a_boss(), game_with_a_boss());
        game.lua.scope().add_to_snapshots(&registry).unwrap();
        game.read_update(&other.write_update()).unwrap();
        other.run("boss:Destroy() CreateScriptObject(nodes[2], 'Boss').is_torn = true");
        let before = game.save().unwrap();
        let result = match is_update {
            true => game.read_update(&other.write_update()),
            false => game.restore(&other.save().unwrap()),
        };
        assert_fails(result, "torn");
        game.run(
            "assert(#all == 1 and all[1] == boss and is_fighting and bosses == 1 and loot == 0)",
        );
        assert_eq!((entries(&registry), game.save().unwrap()), (vec![(1, 1)], before));
    }
}

#[test]
fn the_objects_that_a_failed_update_has_started_give_back_what_they_took() {
    let ((mut server, _), (mut client, registry)) = (game_with_a_boss(), game_with_a_boss());
    server.run("CreateScriptObject(nodes[2], 'Boss').is_torn = true");
    assert_fails(client.read_update(&server.write_update()), "torn");
    assert_eq!(entries(&registry), [(1, 1)]);
}
