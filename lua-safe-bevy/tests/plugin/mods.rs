//! What a mod may do with the world.

use crate::game::*;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use lua_safe_bevy::SpawnedByMod;
use lua_safe_bevy::lua_safe::engine::Engine;
use lua_safe_bevy::prelude::*;

const GIFT: &str = "gift = {
  e = e, health = e.Health, position = e.Transform.translation, next = world:query 'Health',
  world = world, heal = function() e.Health.now = 9 end,
}";

#[test]
fn by_default_a_mod_gets_nothing_not_even_through_what_it_is_given() {
    let mut game = Game::with(LuaPlugin::default(), false, &[MANIFEST, ("mods/m/init.lua", "")]);
    let e = game.spawn("e", (Health { now: 1 }, Transform::default()));
    game.run(GIFT);
    for text in [
        "return gift.e.Health",
        "return gift.e:has 'Health'",
        "return gift.health.now",
        "pairs(gift.health)",
        "world:copy(gift.health)",
        "gift.health.now = 2",
        "gift.position.x = 2",
        "gift.position:Normalize()",
        "gift.next()",
        "gift.heal()",
        "coroutine.wrap(gift.heal)()",
        "gift.e.Health = { now = 2 }",
        "gift.e:insert { Enemy = true }",
        "gift.e:remove 'Health'",
        "gift.e:despawn()",
        "return gift.world.Score",
        "world.Score = 1",
        "world:query 'Health'",
        "world:spawn()",
        "world:send('Damage', { target = gift.e, amount = 1 })",
        "world:listen('Damage', 1, print)",
    ] {
        game.mod_is_refused(text, "the mod 'm' may not");
    }
    game.in_mod("assert(not tostring(gift.health):find 'now')").unwrap();
    game.in_mod(
        "Hooks:Add('Update', 1, gift.heal); runProcess(function() waitFrames(1) gift.heal() end)",
    )
    .unwrap();
    game.app.update();
    let errors = game.errors();
    assert!(errors.len() == 2 && errors.iter().all(|it| it.mod_name.as_deref() == Some("m")));
    assert_eq!((game.get::<Health>(e).now, game.get::<Transform>(e)), (1, &Transform::IDENTITY));
}

#[test]
fn reading_is_not_writing() {
    let access = Access::new().read::<Health>().write::<Transform>().write::<Bag>();
    let mut game = Game::with_mod(access, "");
    let e = game.spawn("e", (Health { now: 1 }, Transform::default()));
    game.run(GIFT);
    game.in_mod("for e, h, t in world:query('Health', 'Transform') do t.translation.x = h.now end")
        .unwrap();
    assert_eq!(game.get::<Transform>(e).translation.x, 1.0);
    game.mod_is_refused("gift.e.Health.now = 2", "may not write Health");
    game.mod_is_refused("world:query('Health', { without = 'Enemy' })", "may not read Enemy");

    game.in_mod("Hooks:Add('Stats', 1, function() return gift.e.Health end)").unwrap();
    game.refuses("Hooks:Ask('Stats').now = 5", "from a mod that may only read Health");
    assert_eq!(game.get::<Health>(e).now, 1);
}

#[test]
fn a_mod_despawns_only_its_own_and_what_is_marked() {
    let access = Access::new().spawn().write::<ChildOf>().write::<Enemy>().despawn::<Enemy>();
    let mut game = Game::with_mod(access, "own = world:spawn {}");
    let by: Vec<_> =
        game.world().query::<&SpawnedByMod>().iter(game.app.world()).cloned().collect();
    assert_eq!(by, [SpawnedByMod("m".into())]);
    game.run("gift = { hero = world:spawn {}, orc = world:spawn { Enemy = true } }");
    game.mod_is_refused("world:spawn { Health = { now = 1 } }", "may not write Health");
    for text in ["gift.hero:despawn()", "gift.hero.ChildOf = own", "gift.hero.Enemy = true"] {
        game.mod_is_refused(text, "despawn");
    }
    game.in_mod("gift.orc:despawn(); own:despawn()").unwrap();
    game.run("assert(gift.hero:is_alive() and not gift.orc:is_alive())");
}

#[test]
fn a_script_that_a_mod_starts_is_the_mods_and_returns_with_it() {
    let medic = "Medic = ScriptObject()
                 function Medic:Start() world.Score = world.Score + 1 end
                 function Medic:Heal() self.node.Health = { now = 9 } end";
    let access = Access::new().spawn().write::<Script>().write::<Score>();
    let mut game = Game::with_mod(access, "");
    game.write("assets/medic.lua", medic);
    game.run("gift = world:spawn { Script = 'medic.lua' }; gift:script():Heal()");
    game.mod_is_refused(
        "world:spawn { Script = 'medic.lua' }:script():Heal()",
        "may not write Health",
    );
    game.mod_is_refused(
        "world:spawn { Script = { file = 'medic.lua', mod_name = 'x' } }",
        "another mod",
    );
    game.mod_is_refused("gift.Script = nil", "not its own");
    game.in_mod("assert(gift:script() == nil)").unwrap();
    game.frames(1);
    game.run("assert(world.Score == 2)");
    Scripts::scope(game.world(), |s| Engine::of(s)?.mods().reload(s, "m")).unwrap();
    game.frames(2);
    game.run("assert(world.Score == 3)");
}

#[test]
fn each_mod_gets_its_own_copy_of_a_message() {
    let listen = "world:listen('Damage', 1, function(_, it) heard, it.amount = it.amount, 0 end)";
    let mut game = Game::with_mod(Access::new().read::<Damage>(), listen);
    game.run(listen);
    let target = game.spawn("e", ());
    game.world().write_message(Damage { target, amount: 4 });
    game.frames(1);
    game.run("assert(heard == 4)");
    game.in_mod("assert(heard == 4)").unwrap();
    game.mod_is_refused("world:send('Damage', {})", "may not write Damage");
}

#[test]
fn what_a_mod_adds_to_the_world_is_limited() {
    let plugin = LuaPlugin::default().mod_growth_limit(100_000).mod_access(|_| Access::all());
    let mut game = Game::with(plugin, false, &[MANIFEST, ("mods/m/init.lua", "")]);
    game.run("gift = world:spawn { Bag = {} }");
    game.in_mod("long = ('x'):rep(1000)").unwrap();
    let too_much = "may add no more than 100000 bytes";
    game.in_mod("for i = 1, 500 do gift.Bag.held = { name = long, count = 1 } end").unwrap();
    game.in_mod("for i = 1, 500 do world:spawn { Name = long }:despawn() end").unwrap();
    game.mod_is_refused("for i = 1, 500 do gift.Bag.tags[long .. i] = true end", too_much);
    game.run("gift.Bag = {}");
    let flood = "for i = 1, 5000 do world:send('Damage', { target = gift, amount = i }) end";
    game.mod_is_refused(flood, too_much);
    game.frames(1);
    game.in_mod("world:spawn { Name = long }").unwrap();
    game.mod_is_refused("for i = 1, 5000 do world:spawn() end", too_much);
}

#[test]
fn a_mods_files_reload_while_bevy_watches() {
    let init = |step| format!("Hooks:Add('Update', 1, function() world.Score = {step} end)");
    let plugin = LuaPlugin::default().mod_access(|_| Access::new().write::<Score>());
    let mut game = Game::with(plugin, true, &[MANIFEST, ("mods/m/init.lua", &init(1))]);
    game.wait_for("world.Score == 1");
    game.write("mods/m/init.lua", &init(2));
    game.wait_for("world.Score == 2");
}
