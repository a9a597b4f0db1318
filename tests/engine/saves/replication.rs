use super::{Game, assert_fails, reseal};
use lua_safe::snapshot::Rollback;
use lua_safe::{Budget, Local, Owner, Scope, Table};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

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
    assert_eq!(client.log(), "Stop a, Start, Read b, Read c, Apply b, Apply c");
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

const FLEET: &str = "
    Ship, Flag, Score = ScriptObject(), ScriptObject(), ScriptObject()
    function Flag:Start() note('hoist') Hooks:Add('Wind', self, function() note('flutter') end) end
    function Flag:Stop() note('strike') self.is_down = true end
    function Ship:ApplyAttributes()
      if not score then return end
      score.points, score.last, score._seen = score.points + 1, self, true
      table.insert(score, 'new')
      flag:Destroy()
      flag = CreateScriptObject('Flag')
      Hooks:Add('Wind', 'sail', function() note('new sail') end)
      Hooks:Add('Wind', 'oar', function() note('oar') end)
      UnsubscribeFromEvent('Storm')
      self:runProcess(function() waitSignal('land') note('landed') end)
      trouble()
    end";
const CLIENT: &str = "
    score, flag = CreateScriptObject(nodes[1], 'Score'), CreateScriptObject(nodes[1], 'Flag')
    first, score.points = flag, 0
    CreateScriptObject(flag, 'Bag')
    Hooks:Add('Wind', 'sail', function() note('old sail') end)
    SubscribeToEvent('Storm', function() note('storm') end)
    function look() log = {} Hooks:Call('Wind') SendEvent('Storm') signal('land') end";

#[test]
fn a_failed_update_leaves_all_objects_hooks_and_subscriptions_as_they_were() {
    let mut server = Game::new(&format!("{FLEET} CreateScriptObject('Ship').speed = 1"));
    for trouble in ["error('aground')", "while true do end", "panic()"] {
        for is_from_script in [false, true] {
            let mut client = Game::new(FLEET);
            client.read_update(&server.write_update()).unwrap();
            client.run(&format!("{CLIENT} all[1].speed = 0 function trouble() {trouble} end"));
            let (update, saves) = (server.write_update(), client.engine.saves().clone());
            let read = move |s: &mut Scope| saves.read_update(s, &update);
            let mut s = client.lua.scope();
            s.register("panic", || -> bool { std::panic::resume_unwind(Box::new("aground")) })
                .unwrap();
            s.register("read", read.clone()).unwrap();
            s.set_budget(Budget::Work(1_000_000));
            for _ in 0..2 {
                let attempt = || if is_from_script { s.run("read()") } else { read(&mut s) };
                assert!(!matches!(catch_unwind(AssertUnwindSafe(attempt)), Ok(Ok(()))));
                assert_eq!(client.engine.objects().list(&mut s).unwrap().len(), 4, "{trouble}");
                s.run("assert(flag == first)").unwrap();
            }
            drop(s);
            client.run(
                "assert(all[1].speed == 0 and all[3] == first and not first.is_down)
                 assert(score.points == 0 and not (score.last or score._seen or score[1])) look()",
            );
            assert_eq!(client.log(), "flutter, old sail, storm", "{trouble}");

            client.run("function trouble() end");
            client.read_update(&server.write_update()).unwrap();
            assert_eq!(client.log(), "strike, hoist");
            client.run("assert(#all == 3 and all[1].speed == 1 and score.points == 1) look()");
            assert_eq!(client.log(), "new sail, flutter, oar, landed");
        }
    }
}

#[test]
fn an_update_takes_one_snapshot_a_damaged_one_none_and_its_work_does_not_follow_other_objects() {
    struct Copies(AtomicUsize);
    impl Rollback for Copies {
        type Saved = ();
        fn save(&self) -> lua_safe::Result<()> {
            self.0.fetch_add(1, Ordering::Relaxed);
            Ok(())
        }
        fn restore(&self, (): ()) {}
    }
    let work = [10, 3000].map(|others| {
        let (mut server, mut client) = pair();
        client.run(&format!("for _ = 1, {others} do CreateScriptObject(nodes[1], 'Bag') end"));
        client.read_update(&server.write_update()).unwrap();
        let copies = Arc::new(Copies(AtomicUsize::new(0)));
        client.lua.scope().add_to_snapshots(&copies).unwrap();
        let before = (client.lua.scope().work_of(Owner::GAME), copies.0.load(Ordering::Relaxed));
        (0..5).for_each(|_| client.read_update(&server.write_update()).unwrap());
        let work = client.lua.scope().work_of(Owner::GAME) - before.0;
        let mut cut = server.write_update();
        cut.drain(cut.len() - 8..cut.len() - 4);
        assert_fails(client.read_update(&cut), "cannot read the update");
        assert_fails(client.read_update(&reseal(cut)), "damaged");
        assert_eq!(copies.0.load(Ordering::Relaxed), before.1 + 5);
        work
    });
    assert!(work[0] > 0 && work[1] < 2 * work[0], "{work:?}");
}

#[test]
fn updates_keep_nothing_of_a_mod_that_is_uninstalled() {
    let (mut server, mut client) = pair();
    let environment = client.add_mod("hog", "Hog = ScriptObject() hog = CreateScriptObject('Hog')");
    client.read_update(&server.write_update()).unwrap();
    client.run_in(&environment, "hog._hoard = ('x'):rep(2 ^ 22)");
    client.run("all = nil");
    let s = &mut *client.lua.scope();
    client.engine.uninstall(s, &environment).unwrap();
    drop(environment);
    s.collect_garbage().unwrap();
    assert!(s.memory_used() < 1 << 22);
}
