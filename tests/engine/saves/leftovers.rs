//! What the methods that a restore runs leave behind.

use super::{Game, assert_fails};
use lua_safe::engine::Embedded;

/// Checks that the save, the tasks and the handlers of `Ping` are the same after each of several
/// restores, and runs `check` each time.
#[track_caller]
fn adds_nothing(script: &str, check: &str) {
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
fn a_restore_that_fails_gives_no_old_object_its_stop() {
    let mut game = Game::new(
        "function Bag:Stop() release() end function Bag:Load() error('torn') end CreateScriptObject('Bag')",
    );
    let (sender, released) = std::sync::mpsc::channel();
    game.lua.scope().register("release", move || sender.send(()).is_ok()).unwrap();
    let save = game.save().unwrap();
    assert_fails(game.restore(&save), "torn");
    assert_eq!(released.try_iter().count(), 0);
}
