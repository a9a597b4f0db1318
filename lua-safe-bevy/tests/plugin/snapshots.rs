//! Snapshots in memory and as bytes, and saves.

use crate::game::*;
use bevy_asset::Assets;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use lua_safe_bevy::LuaScript;
use lua_safe_bevy::prelude::*;

const WALKER: (&str, &str) = (
    "assets/walker.lua",
    "local Walker = ScriptObject()
     starts, stops = 0, 0
     function Walker:Start()
       starts, self.steps, self.home = starts + 1, 0, self.node.Transform.translation
       self.me = self.node
       world:listen('Damage', self, function(_, damage) self.steps = damage.amount end)
       runProcess(function()
         self.node.Bag.icon = 'a.png'
         local rope, icon = self.node.Bag.named.rope, self.node.Bag.icon
         while true do
           for _, transform in world:query 'Transform' do
             local position = transform.translation
             waitFrames(1)
             self.steps = self.steps + 1
             position.x, rope.count, self.node.Bag.icon = self.steps, self.steps, icon
           end
         end
       end)
     end
     function Walker:Stop() stops = stops + 1 end
     return Walker",
);

fn walker() -> impl Bundle {
    let bag = Bag { named: [("rope".into(), item("rope", 0))].into(), ..Bag::default() };
    (Script::new("walker.lua"), Transform::from_xyz(0.0, 2.0, 0.0), bag)
}

fn new_game() -> Game {
    let init = "world:listen('Damage', 1, function(_, it) world.Score = it.amount end)";
    let plugin =
        LuaPlugin::default().mod_access(|_| Access::new().read::<Damage>().write::<Score>());
    Game::with(plugin, false, &[WALKER, MANIFEST, ("mods/m/init.lua", init)])
}

#[test]
fn a_snapshot_in_memory_goes_back_and_then_follows_the_world() {
    let mut game = new_game();
    let e = game.spawn("e", walker());
    game.frames(2);
    let snapshot = Scripts::snapshot(game.world()).unwrap();
    game.frames(5);
    Scripts::restore(game.world(), &snapshot).unwrap();
    game.frames(1);
    assert_eq!(game.get::<Transform>(e).translation.x, 3.0);
    game.run("assert(starts == 1 and stops == 0)");

    game.world().despawn(e);
    game.world().spawn(walker());
    game.frames(1);
    Scripts::restore(game.world(), &snapshot).unwrap();
    game.frames(1);
    game.run("assert(starts == 2 and stops == 1)");
}

#[test]
fn a_snapshot_with_older_code_is_brought_up_to_the_files() {
    let text = |step| format!("Up = ScriptObject() function Up:Update() world.Score = {step} end");
    let mut game = Game::new(&[]);
    let file = |step| LuaScript::new("up.lua", text(step));
    let handle = game.world().resource_mut::<Assets<LuaScript>>().add(file(1));
    game.world().spawn(Script::new("up.lua"));
    game.frames(2);
    let snapshot = Scripts::snapshot(game.world()).unwrap();
    let bytes = Scripts::write_snapshot(game.world(), b"").unwrap();
    game.world().resource_mut::<Assets<LuaScript>>().insert(&handle, file(2)).unwrap();
    game.frames(2);

    Scripts::restore(game.world(), &snapshot).unwrap();
    game.frames(1);
    assert_eq!(game.world().resource::<Score>().0, 2);
    Scripts::read_snapshot(game.world(), &bytes, None).unwrap();
    game.frames(1);
    assert_eq!(game.world().resource::<Score>().0, 2);
}

/// A game whose entities have other ids, and the map to them.
fn rebuilt(old: Entity) -> (Game, Entity, EntityHashMap<Entity>) {
    let mut game = new_game();
    game.world().spawn_empty();
    let new = game.world().spawn(walker()).id();
    assert_ne!(old, new);
    (game, new, [(old, new)].into())
}

#[test]
fn a_snapshot_as_bytes_goes_on_in_another_app_in_the_middle_of_a_query() {
    let mut game = new_game();
    let old = game.spawn("e", walker());
    game.frames(2);
    let bytes = Scripts::write_snapshot(game.world(), b"").unwrap();

    let (mut game, target, entities) = rebuilt(old);
    Scripts::read_snapshot(game.world(), &bytes, Some(&entities)).unwrap();
    game.frames(1);
    let bag = game.get::<Bag>(target);
    assert_eq!((game.get::<Transform>(target).translation.x, bag.named["rope"].count), (3.0, 3));
    assert_eq!(bag.icon.path().unwrap().to_string(), "a.png");
    game.world().write_message(Damage { target, amount: 40 });
    game.frames(1);
    game.run("assert(starts == 1 and e:script().steps == 41 and world.Score == 40)");
    assert!(Scripts::read_snapshot(game.world(), &bytes[1..], None).is_err());
}

#[test]
fn a_save_gives_the_entities_their_objects_back() {
    let mut game = new_game();
    let old = game.spawn("e", walker());
    game.frames(4);
    let bytes = Scripts::save(game.world(), b"").unwrap();

    let (mut game, new, entities) = rebuilt(old);
    Scripts::load(game.world(), &bytes, Some(&entities)).unwrap();
    game.frames(1);
    assert_eq!(game.get::<Transform>(new).translation.x, 5.0);
    game.run(
        "local e = world:query('Bag')()
         assert(starts == 1 and e:script().me == e and e:script().home == Vector3(0, 2, 0))",
    );
}
