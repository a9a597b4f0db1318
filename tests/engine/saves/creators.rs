//! Objects that other objects create.

use super::Game;

/// Checks the same after each of several restores, in this state and in a new one.
#[track_caller]
fn holds(classes: &str, play: &str, check: &str) {
    let mut game = Game::new(classes);
    game.run(play);
    let (count, save) = (game.count(), game.save().unwrap());
    for mut game in [game, Game::new(classes)] {
        game.restore(&save).unwrap();
        for _ in 0..3 {
            game.run(check);
            assert_eq!((game.count(), game.failures.take()), (count, Vec::new()));
            let save = game.save().unwrap();
            game.restore(&save).unwrap();
        }
    }
}

#[test]
fn what_apply_attributes_and_stop_create_does_not_pile_up() {
    let classes = "
        Hud, Loot, Player = ScriptObject(), ScriptObject(), ScriptObject()
        function Player:ApplyAttributes()
          if not self._hud then self._hud = CreateScriptObject(self, 'Hud') self._hud.zoom = 1 end
        end
        function Player:Stop() CreateScriptObject('Loot').items[1] = 'gold' end
        function Loot:Start() self.items = {} end
        function Loot:Stop() CreateScriptObject('Loot') end";
    let play =
        "local player = CreateScriptObject('Player') player:ApplyAttributes() player._hud.zoom = 3";
    holds(classes, play, "assert(all[1]._hud == all[2] and all[2].zoom == 3)");
    holds(classes, "CreateScriptObject('Player')", "assert(#all == 1)");
}

#[test]
fn each_creator_gets_its_own() {
    let classes = "
        Tank = ScriptObject()
        function Tank:Start() self._gun = CreateScriptObject('Bag') end";
    let play = "
        CreateScriptObject('Bag').name = 'loose'
        local a, b = CreateScriptObject('Tank'), CreateScriptObject('Tank')
        a._gun:Destroy() b._gun.name = 'b'";
    holds(classes, play, "assert(all[2]._gun.name == nil and all[3]._gun.name == 'b')");
}

#[test]
fn each_method_gets_its_own() {
    let classes = "
        Tank = ScriptObject()
        function Tank:Make() return CreateScriptObject(self, 'Bag') end
        function Tank:Start() self._start = self:Make() end
        function Tank:Load() self._load = self:Make() end
        function Tank:ApplyAttributes() self._apply = self:Make() end";
    let play = "
        local tank = CreateScriptObject('Tank')
        tank:Make().name = 'shell' tank:ApplyAttributes() tank:Load()
        tank._start:Destroy() tank._load.name, tank._apply.name = 'load', 'apply'";
    let check = "
        local tank = all[1]
        assert(tank._start.name == nil and tank._load.name == 'load' and tank._apply.name == 'apply')";
    holds(classes, play, check);
}

#[test]
fn a_call_of_start_whose_object_is_gone_leaves_a_gap() {
    let classes = "
        Bird = ScriptObject()
        function Bird:Start()
          CreateScriptObject('Bag'):Destroy()
          self._wings = { CreateScriptObject('Bag'), CreateScriptObject('Bag'), CreateScriptObject('Bag') }
        end";
    let play = "
        local wings = CreateScriptObject('Bird')._wings
        wings[1]:Destroy() wings[2].at, wings[3].at = 2, 3";
    holds(
        classes,
        play,
        "local w = all[1]._wings assert(not w[1].at and w[2].at == 2 and w[3].at == 3)",
    );
}

#[test]
fn a_start_that_goes_through_other_nodes_gets_the_object_of_each() {
    let classes = "
        Crane, places = ScriptObject(), { 1, 3 }
        function Crane:Start()
          self._hooks = {}
          for _, id in ipairs(places) do self._hooks[id] = CreateScriptObject(nodes[id], 'Bag') end
        end";
    let play = "
        places = { 1, 2, 3 }
        local hooks = CreateScriptObject('Crane')._hooks
        hooks[2]:Destroy() hooks[1].id, hooks[3].id, places = 1, 3, { 3, 1 }";
    holds(
        classes,
        play,
        "local hooks = all[1]._hooks assert(hooks[1].id == 1 and hooks[3].id == 3)",
    );
}

#[test]
fn what_follows_the_attributes_is_matched_in_order() {
    let classes = "
        Belt = ScriptObject()
        function Belt:ApplyAttributes()
          self._icons = self._icons or {}
          for at = #self._icons + 1, #self.items do self._icons[at] = CreateScriptObject('Bag') end
        end";
    let play = "
        local belt = CreateScriptObject('Belt')
        belt.items = { 'a', 'b', 'c' } belt:ApplyAttributes()
        for at = 1, 3 do belt._icons[at].item = belt.items[at] end
        table.remove(belt.items, 1) table.remove(belt._icons, 1):Destroy()";
    holds(
        classes,
        play,
        "local icons = all[1]._icons assert(icons[1].item == 'b' and icons[2].item == 'c')",
    );
}

#[test]
fn an_object_that_is_built_anew_takes_the_place_of_the_saved_one() {
    let classes = "
        Hud, Player = ScriptObject(), ScriptObject()
        function Hud:Start() self._icon = CreateScriptObject(self, 'Bag') end
        function Player:Start() self:ApplyAttributes() self:ApplyAttributes() end
        function Player:ApplyAttributes()
          if self.hud then self.hud:Destroy() end
          self.hud = CreateScriptObject('Hud')
        end";
    holds(
        classes,
        "CreateScriptObject('Player')",
        "assert(all[1].hud == all[2] and all[2]._icon == all[3])",
    );
}

#[test]
fn creators_are_known_through_helpers_hooks_and_tasks() {
    let classes = "
        Quest = ScriptObject()
        Hooks:Add('Begun', 'marker', function(_, quest) quest._marker = CreateScriptObject('Bag') end)
        function Quest:Start()
          Hooks:Call('Begun', self)
          runProcess(function() self._guide = CreateScriptObject('Bag') end)
        end
        function Quest:Reward() self.has_prize, self._prize = true, CreateScriptObject('Bag') end
        function Quest:ApplyAttributes() if self.has_prize then self:Reward() end end";
    let play = "
        local function begin()
          local quest = CreateScriptObject('Quest')
          quest:Reward()
          quest._marker.name, quest._guide.name, quest._prize.name = 'marker', 'guide', 'prize'
        end
        begin() runProcess(begin)";
    let check = "
        for _, quest in ipairs { all[1], all[5] } do
          assert(quest._marker.name == 'marker' and quest._guide.name == 'guide' and quest._prize.name == 'prize')
        end";
    holds(classes, play, check);
}

#[test]
fn a_start_destroys_nothing_that_the_save_has() {
    let classes = "function Bag:Start() if is_too_late then self:Destroy() end end";
    let play = "CreateScriptObject('Bag').coins = 2 is_too_late = true";
    holds(classes, play, "assert(all[1].coins == 2)");
}

#[test]
fn an_update_brings_what_a_method_would_create() {
    let classes = "
        Ship = ScriptObject()
        function Ship:Start() self._gun = CreateScriptObject('Bag') end
        function Ship:ApplyAttributes() self._sail = self._sail or CreateScriptObject('Bag') end";
    let (mut server, mut client) = (Game::new(classes), Game::new(classes));
    server
        .run("local ship = CreateScriptObject('Ship') ship:ApplyAttributes() ship._sail.size = 4");
    for _ in 0..2 {
        client.read_update(&server.write_update()).unwrap();
        client.run("assert(#all == 3 and all[1]._gun == all[2] and all[1]._sail.size == 4)");
    }
}
