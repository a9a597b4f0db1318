//! What the methods that a restore runs leave behind.

use super::Game;
use lua_safe::Scope;
use lua_safe::engine::Embedded;

/// Checks that the save, the tasks and the handlers of `Ping` are the same after each of several
/// restores, and runs `check` each time.
#[track_caller]
pub(super) fn adds_nothing(script: &str, check: &str) {
    let mut game = Game::new(&format!("function ping() note('ping') end {script}"));
    let look = |game: &mut Game| {
        game.run(&format!("{check} log = {{}} Hooks:Call('Ping') SendEvent('Ping')"));
        (game.log(), game.count(), game.engine.tasks().count(), game.failures.take())
    };
    let before = look(&mut game);
    for round in 0..3 {
        game.save_and_restore();
        assert_eq!(look(&mut game), before, "round {round}");
    }
}

#[test]
fn an_object_that_the_save_lacks_leaves_nothing_in_the_saved_data() {
    for method in ["Start", "Load", "ApplyAttributes", "Stop"] {
        let script = format!(
            "Hud, Player = ScriptObject(), ScriptObject()
             storage.made, storage.alive, storage.huds = 0, 0, {{}}
             function Hud:Start()
               storage.made, storage.alive = storage.made + 1, storage.alive + 1
               table.insert(storage.huds, self)
               player.hud, self._icon = self, CreateScriptObject('Bag')
             end
             function Hud:Stop() storage.alive, storage.was_closed = storage.alive - 1, true end
             function Bag:Start() rawset(storage, 'icons', (storage.icons or 0) + 1) end
             CreateScriptObject('Player') CreateScriptObject('Player')
             function Player:{method}() player = self CreateScriptObject('Hud') self.hud.zoom = 1 end"
        );
        adds_nothing(&script, "assert(storage.made == 0 and #storage.huds == 0)");
    }
}

#[test]
fn what_load_and_apply_attributes_do_themselves_stays() {
    let mut game = Game::new(
        "Hud, storage.count = ScriptObject(), 0
         function Hud:Start() storage.count = storage.count + 100 end
         function Bag:ApplyAttributes()
           storage.count = storage.count + 1
           CreateScriptObject('Hud')
           storage.count, self.is_applied = storage.count + 1, true
         end
         CreateScriptObject('Bag') CreateScriptObject('Bag')",
    );
    let save = game.save().unwrap();
    game.restore(&save).unwrap();
    game.run("assert(#all == 2 and storage.count == 4 and all[2].is_applied)");
}

#[test]
fn hooks_and_subscriptions_that_no_object_owns_do_not_pile_up() {
    for add in [
        "Hooks:Add('Ping', {}, function() ping() end)",
        "Hooks:Add('Ping', 'bag' .. tostring(self), ping)",
        "Hooks:Add('Ping', 'bag', ping)",
        "if not is_hooked then is_hooked = true Hooks:Add('Ping', {}, ping) end",
        "SubscribeToEvent('Ping', 'ping')",
    ] {
        for (method, call) in [("Start", ""), ("ApplyAttributes", ":ApplyAttributes()")] {
            let script = format!(
                "Hooks:Add('Ping', {{}}, ping)
                 function Bag:{method}() {add} end
                 for _ = 1, 2 do CreateScriptObject('Bag'){call} end"
            );
            adds_nothing(&script, "");
        }
    }
    adds_nothing(
        "Hud = ScriptObject()
         function Hud:Start() Hooks:Add('Ping', {}, ping) end
         function Bag:ApplyAttributes() CreateScriptObject('Hud') end
         CreateScriptObject('Bag')",
        "",
    );
}

#[test]
fn tasks_that_no_object_owns_do_not_pile_up() {
    adds_nothing(
        "Hud = ScriptObject()
         local function forever() waitSeconds(1e9) end
         runProcess(forever)
         Hooks:Add('Born', 1, function() runProcess(forever) end)
         Hooks:Add('Died', 1, function() runProcess(function() waitSeconds(3) end) end)
         function Bag:Start() Hooks:Call('Born') end
         function Bag:Stop() Hooks:Call('Died') end
         function Bag:Load() CreateScriptObject('Hud') end
         Hud.Start, Hud.Stop = Bag.Start, Bag.Stop
         CreateScriptObject('Bag') CreateScriptObject('Bag')",
        "",
    );
}

#[test]
fn a_module_that_is_loaded_on_the_way_keeps_its_hooks() {
    let mut game = Game::new(
        "Hud = ScriptObject()
         function Hud:Start() require 'fonts' end
         function Bag:ApplyAttributes() CreateScriptObject('Hud') end
         CreateScriptObject('Bag')",
    );
    let module = "Hooks:Add('Ping', {}, function() note('fonts') end)";
    game.engine.resources().add(Embedded::new().file("fonts.lua", module).unwrap());
    (0..2).for_each(|_| game.save_and_restore());
    game.run("Hooks:Call('Ping')");
    assert_eq!(game.log(), "fonts");
}

#[test]
fn a_module_that_an_old_objects_stop_loads_keeps_its_hooks_and_tasks() {
    let mut game = Game::new(
        "function Bag:Stop()
           runProcess(waitSeconds, 9) require 'effects' runProcess(waitSeconds, 9)
         end
         CreateScriptObject('Bag')",
    );
    let module = "Hooks:Add('Ping', {}, function() note('hook') end)
                  outer = runProcess(function() inner = runProcess(waitSeconds, 9) waitSeconds(9) end)
                  CreateScriptObject('Bag')";
    game.engine.resources().add(Embedded::new().file("effects.lua", module).unwrap());
    for _ in 0..3 {
        game.save_and_restore();
        game.run("assert(outer:status() == 'waiting' and inner:status() == 'waiting')");
        game.run("log = {} Hooks:Call('Ping')");
        assert_eq!(game.log(), "hook");
        assert_eq!((game.count(), game.engine.tasks().count()), (1, 2));
    }
}

#[test]
fn a_restore_that_a_top_level_asks_for_tells_a_stops_own_from_its_modules() {
    let mut game = Game::new(
        "function Bag:Stop() runProcess(waitSeconds, 9) Hooks:Add('Ping', {}, error) require 'effects' end
         CreateScriptObject('Bag')",
    );
    let module = "Hooks:Add('Ping', {}, function() note('hook') end) runProcess(waitSeconds, 9)";
    game.engine.resources().add(Embedded::new().file("effects.lua", module).unwrap());
    let (save, saves) = (game.save().unwrap(), game.engine.saves().clone());
    game.lua.scope().register("load", move |s: &mut Scope| saves.restore(s, &save)).unwrap();
    game.run("load() Hooks:Call('Ping')");
    assert_eq!((game.log(), game.failures.take()), ("hook".into(), vec![]));
    assert_eq!(game.engine.tasks().count(), 1);
}

#[test]
fn the_old_objects_stop_takes_nothing_from_the_new_ones() {
    adds_nothing(
        "Player, alive = ScriptObject(), 0
         function Player:Start()
           player, alive, self.items, self._pets = self, alive + 1, { 'rope' }, 1
           pet = CreateScriptObject('Bag')
           Hooks:Add('Ping', 'player', ping) SubscribeToEvent('Ping', ping)
         end
         function Player:Stop()
           math.random() pet:Destroy() table.remove(player.items)
           player._pets, player, alive, storage = 0, nil, alive - 1, nil
           Hooks:Add('Ping', 'player', error) UnsubscribeFromAllEvents()
         end
         CreateScriptObject('Player') storage.level = 2",
        "assert(player == all[1] and pet == all[2] and alive == 1 and player._pets == 1)",
    );
}

#[test]
fn the_old_objects_stop_takes_the_new_ones_out_of_no_variable_or_table() {
    adds_nothing(
        "local current, items, by_name, by_id, list, game = nil, nil, {}, {}, {}, { level = {} }
         function Bag:Start() current, game.level.bag, list[#list + 1] = self, self, self end
         function Bag:ApplyAttributes() items, by_name[self.name], by_id[self.id] = self.items, self, self end
         function Bag:Stop()
           current, items, game.level.bag, by_name[self.name], by_id[self.id] = nil, nil, false, nil, nil
           for at = #list, 1, -1 do if list[at] == self then table.remove(list, at) end end
         end
         for id = 1, 3 do
           local bag = CreateScriptObject('Bag')
           bag.id, bag.name, bag.items = id, 'bag' .. id, {} bag:ApplyAttributes()
         end
         function check()
           assert(current == all[3] and items == current.items and game.level.bag == current and #list == 3)
           for id, bag in ipairs(all) do assert(by_id[id] == bag and by_name[bag.name] == bag and list[id] == bag) end
         end",
        "check()",
    );
}

#[test]
fn an_old_object_can_take_itself_out_of_a_chain() {
    adds_nothing(
        "function Bag:Start()
           if last then last._next = self else first = self end
           self._previous, last = last, self
         end
         function Bag:Stop()
           if self._previous then self._previous._next = self._next else first = self._next end
           if self._next then self._next._previous = self._previous else last = self._previous end
         end
         CreateScriptObject('Bag') CreateScriptObject('Bag')",
        "assert(first == all[1] and last == all[2] and first._next == last and not first._previous)",
    );
}

#[test]
fn a_snapshot_knows_which_hooks_and_tasks_a_restore_replaces() {
    let script = "Hooks:Add('Born', 1, function() runProcess(function() waitSeconds(9) end) end)
                  function Bag:Start() Hooks:Add('Ping', {}, function() note('ping') end) Hooks:Call('Born') end
                  nodes = nil CreateScriptObject('Bag')";
    let snapshot = Game::new(script).lua.scope().write_snapshot(b"").unwrap();
    let mut game = Game::new("");
    game.lua.scope().read_snapshot(&snapshot).unwrap();
    game.save_and_restore();
    game.run("Hooks:Call('Ping')");
    assert_eq!((game.log().as_str(), game.engine.tasks().count()), ("ping", 1));
}

#[test]
fn the_old_objects_stop_adds_no_handler_and_clears_no_global_that_the_restore_has_changed() {
    adds_nothing(
        "function Bag:Start() enemies = { 'orc' } end
         function Bag:Stop()
           enemies, has_stopped = nil, true
           Hooks:Add('Ping', {}, ping) SubscribeToEvent('Ping', ping)
         end
         CreateScriptObject('Bag')",
        "assert(enemies[1] == 'orc' and has_stopped == checked) checked = true",
    );
}

#[test]
fn the_old_objects_stop_cancels_no_task_of_the_new_ones() {
    let mut game = Game::new(
        "function Bag:Start() patrol = self:runProcess(waitSeconds, 9) end
         function Bag:Stop() patrol:cancel() end
         CreateScriptObject('Bag')",
    );
    game.save_and_restore();
    game.run("assert(patrol:status() == 'waiting') patrol:cancel() assert(patrol:status() == 'cancelled')");
}

#[test]
fn an_old_objects_stop_can_start_a_task_of_one_that_has_ended_before_it() {
    adds_nothing(
        "Manager = ScriptObject() function Manager:Start() manager = self end
         function Bag:Stop() manager:runProcess(waitSeconds, 9) end
         CreateScriptObject('Manager') CreateScriptObject('Bag')",
        "",
    );
}
