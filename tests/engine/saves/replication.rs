use super::{Game, assert_fails};
use lua_safe::{Local, Table};

const SHIP: &str = "
    Ship = ScriptObject()
    function Ship:Start() note('Start'); self._fuel = 0 end
    function Ship:Stop() note('Stop ' .. tostring(self.name)) end
    function Ship:Save() note('Save') end
    function Ship:Load() note('Load') end
    function Ship:WriteNetworkUpdate(out) if self._fuel then out:WriteUShort(self._fuel) end end
    function Ship:ReadNetworkUpdate(from) self._fuel = -1; self._fuel = from:ReadUShort(); note('Read ' .. self.name) end
    function Ship:ApplyAttributes() note('Apply ' .. self.name) end
    function ship(name) local new = CreateScriptObject('Ship'); new.name = name; return new end";

fn pair() -> (Game, Game) {
    let (mut server, mut client) = (Game::new(SHIP), Game::new(SHIP));
    server.run("a, b = ship('a'), ship('b'); a.escort = b");
    client.read_update(&server.write_update()).unwrap();
    assert_eq!(client.log(), "Start, Start, Read a, Read b, Apply a, Apply b");
    client.run("a, b = unpack(all)");
    (server, client)
}

#[test]
fn a_replica_follows_changes_births_and_deaths() {
    let (mut server, mut client) = pair();
    client.run("own = CreateScriptObject(nodes[1], 'Bag')");
    server.run("a:Destroy(); b._fuel = 7; b.escort = ship('c')");
    client.read_update(&server.write_update()).unwrap();
    assert_eq!(client.log(), "Start, Read b, Read c, Apply b, Apply c, Stop a");
    client.run("assert(#all == 3 and all[1] == b and all[2] == own and b.escort == all[3] and b._fuel == 7)");

    server.run("b.escort = nil");
    client.read_update(&server.write_update()).unwrap();
    client.run("assert(#all == 3 and b.escort == nil)");
}

#[test]
fn objects_that_both_sides_have_made_are_matched() {
    let (mut server, mut client) = (Game::new(""), Game::new(""));
    server.run("for id = 1, 2 do CreateScriptObject(nodes[id], 'Bag').coins = id end");
    client
        .run("two, one = CreateScriptObject(nodes[2], 'Bag'), CreateScriptObject(nodes[1], 'Bag')");
    client.read_update(&server.write_update()).unwrap();
    client.run("assert(#all == 2 and one.coins == 1 and two.coins == 2)");
}

#[test]
fn a_partial_update_touches_only_its_objects() {
    let (mut server, mut client) = pair();
    server.run("a.speed, b.speed = 1, 2");
    let update = {
        let s = &mut *server.lua.scope();
        let a: Local<Table> = s.global("a").unwrap();
        let plain = s.create_table().unwrap();
        assert_fails(
            server.engine.saves().write_partial_update(s, [plain], b""),
            "a script object",
        );
        server.engine.saves().write_partial_update(s, [a, a], b"").unwrap()
    };
    client.read_update(&update).unwrap();
    assert_eq!(client.log(), "Read a, Apply a");
    client.run("assert(#all == 2 and a.speed == 1 and a.escort == b and b.speed == nil)");
    assert_fails(Game::new(SHIP).read_update(&update), "Ship #2, which no update has brought");
}

#[test]
fn an_update_that_an_object_cannot_read_changes_nothing() {
    let (mut server, mut client) = pair();
    server.run("a._fuel, a.speed, a.escort, b._fuel = 9, 1, nil, nil; ship('c')");
    assert_fails(client.read_update(&server.write_update()), "in ReadNetworkUpdate of Ship #2");
    client.run(
        "assert(#all == 2 and a._fuel == 0 and a.speed == nil and a.escort == b and b._fuel == 0)",
    );

    server.run("b._fuel = 1");
    client.read_update(&server.write_update()).unwrap();
    client.run("assert(#all == 3 and all[1] == a and a._fuel == 9)");
}

#[test]
fn a_replica_follows_a_sender_that_restores() {
    let (mut server, mut client) = pair();
    let save = server.save().unwrap();
    server.restore(&save).unwrap();
    client.read_update(&server.write_update()).unwrap();
    client.run("assert(#all == 2 and all[1].name == 'a' and all[1].escort == all[2])");
}
