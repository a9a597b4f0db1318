//! What a reload does with the changes that a top level makes in the world.

use crate::game::*;
use bevy_asset::{Assets, Handle};
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use bevy_transform::components::Transform;
use lua_safe_bevy::lua_safe::engine::Engine;
use lua_safe_bevy::prelude::*;
use lua_safe_bevy::{LuaEntity, LuaScript};
use std::sync::Arc;

/// A game with the global `hero`, which Rust has spawned, and with files that can be edited.
struct Level {
    game: Game,
    hero: Entity,
    files: Vec<(String, String, Handle<LuaScript>)>,
}

impl Level {
    fn new(text: &str) -> Level {
        let mut level = Level::empty();
        level.start("main.lua", text);
        level
    }

    fn empty() -> Level {
        let mut game = Game::new(&[]);
        let hero = game.spawn("hero", (Health { now: 1 }, Transform::default(), Bag::default()));
        game.run(
            "function names(list)
               local all = {}
               for _, it in ipairs(list or hero.Bag.items) do all[#all + 1] = it.name .. it.count end
               return table.concat(all, ' ')
             end
             function count(...) local n = 0 for _ in world:query(...) do n = n + 1 end return n end",
        );
        Level { game, hero, files: Vec::new() }
    }

    fn add(&mut self, name: &str, text: &str) {
        let mut assets = self.game.world().resource_mut::<Assets<LuaScript>>();
        self.files.push((name.into(), text.into(), assets.add(LuaScript::new(name, text))));
        self.game.frames(1);
    }

    fn start(&mut self, name: &str, text: &str) {
        self.add(name, text);
        Scripts::scope(self.game.world(), |s| Engine::of(s)?.resources().run(s, name)).unwrap();
    }

    /// Saves the first file that has `old`.
    #[track_caller]
    fn save(&mut self, old: &str, new: &str) {
        let (name, text, handle) = self.files.iter_mut().find(|it| it.1.contains(old)).unwrap();
        *text = text.replacen(old, new, 1);
        let mut assets = self.game.world().resource_mut::<Assets<LuaScript>>();
        assets.insert(&*handle, LuaScript::new(&**name, &**text)).unwrap();
    }

    #[track_caller]
    fn edit(&mut self, old: &str, new: &str) -> &mut Level {
        self.save(old, new);
        self.game.frames(1);
        self
    }

    /// A reload that changes no line.
    #[track_caller]
    fn touch(&mut self) -> &mut Level {
        self.edit("", "--\n")
    }

    #[track_caller]
    fn play(&mut self, text: &str) -> &mut Level {
        self.game.run(text);
        self
    }

    /// The values of the expressions, with a space between them.
    #[track_caller]
    fn has(&mut self, expressions: &str, expected: &str) -> &mut Level {
        let text = format!(
            "local function show(...)
               local all = {{}}
               for at = 1, select('#', ...) do all[at] = tostring((select(at, ...))) end
               return table.concat(all, ' ')
             end
             return show({expressions})"
        );
        let found: String = Scripts::scope(self.game.world(), |s| s.eval(&text)).unwrap();
        assert_eq!(found, expected, "{expressions}");
        self
    }

    /// Goes on from a snapshot as bytes.
    fn through_bytes(&mut self) -> &mut Level {
        let bytes = Scripts::write_snapshot(self.game.world(), &[]).unwrap();
        Scripts::read_snapshot(self.game.world(), &bytes, None).unwrap();
        self
    }

    /// Has the amounts of all `Damage` from now on added to the global `heard`.
    fn listen(&mut self) -> &mut Level {
        self.play("heard = '' world:listen('Damage', 'ear', function(_, it) heard = heard .. it.amount end)")
    }
}

#[test]
fn a_write_into_a_part_keeps_what_was_played_until_it_is_edited() {
    let all = "hero.Health.now, at().x, at().y, world.Score";
    Level::new(
        "local most = 10
         hero.Health.now = most
         hero.Transform.translation.x = 3
         world.Score = 5
         function at() return hero.Transform.translation end",
    )
    .play("hero.Health.now, at().x, at().y, world.Score = 4, 30, 40, 50")
    .touch()
    .has(all, "4 30 40 50")
    .edit("most = 10", "most = 20")
    .has(all, "20 30 40 50")
    .edit("x = 3", "x = 6")
    .has(all, "20 6 40 50")
    .edit("Score = 5", "Score = 7")
    .has(all, "20 6 40 7");
}

#[test]
fn a_top_level_reads_the_world_of_its_first_run() {
    Level::new("hero.Health.now = hero.Health.now + 5\nfirst = hero.Health.now")
        .play("hero.Health.now = 100")
        .touch()
        .has("hero.Health.now, first", "100 6")
        .edit("+ 5", "+ 7")
        .has("hero.Health.now, first", "8 8");
}

#[test]
fn a_new_line_takes_effect_and_a_deleted_one_goes_unless_it_was_played() {
    Level::new("hero.Bag.seed = 2\nhero.Bag.wait = 3\nhero.Enemy = true\n--new")
        .play("hero.Bag.wait, hero.Health.now = 9, 9")
        .edit("--new", "hero.Health.now = 1")
        .has("hero.Health.now", "1")
        .edit("hero.Bag.seed = 2\nhero.Bag.wait = 3\nhero.Enemy = true", "")
        .has("hero.Bag.seed, hero.Bag.wait, hero.Enemy", "0 9 nil");
}

#[test]
fn kept_references_coroutines_and_methods_of_vectors_count_too() {
    Level::new(
        "local health, at = hero.Health, hero.Transform.translation
         world:spawn {}
         at.x = 2
         hero.Transform.rotation:FromAngleAxis(90, Vector3.UP)
         coroutine.wrap(function() health.now = 10 end)()
         function hurt() health.now = health.now - 1 end",
    )
    .play("hurt() hero.Transform = { translation = Vector3(7, 0, 0) }")
    .touch()
    .has("hero.Health.now, hero.Transform.translation.x, hero.Transform.rotation.w", "9 7 1")
    .edit("(90", "(180")
    .edit("now = 10", "now = 20")
    .play("hurt()")
    .has("hero.Health.now, hero.Transform.translation.x, hero.Transform.rotation.y", "19 7 1");
}

#[test]
fn a_list_gains_and_loses_what_the_texts_does() {
    Level::new(
        "local items = hero.Bag.items
         table.insert(items, { name = 'axe', count = 1 })
         items[#items + 1] = { name = 'rope', count = 2 }
         items[2].count = 3
         --new",
    )
    .touch()
    .has("names()", "axe1 rope3")
    .edit("'axe'", "'saw'")
    .has("names()", "saw1 rope3")
    .play(
        "table.remove(hero.Bag.items, 1) table.insert(hero.Bag.items, { name = 'gem', count = 9 })",
    )
    .play("hero.Bag.items[1].count = 8")
    .touch()
    .has("names()", "rope8 gem9")
    .edit("--new", "table.insert(items, 1, { name = 'map', count = 1 })\n--new")
    .has("names()", "map1 rope8 gem9")
    .edit("count = 3", "count = 4")
    .has("names()", "map1 rope4 gem9")
    .edit("--new", "table.remove(items)")
    .has("names()", "map1 gem9")
    .play("hero.Bag.items = {}")
    .touch()
    .has("names()", "");
}

#[test]
fn maps_sets_options_and_variants_are_merged() {
    let all =
        "bag.named.a and bag.named.a.count, bag.named.b.count, bag.tags.x, bag.tags.y, bag.held";
    Level::new(
        "bag = hero.Bag
         bag.named.a, bag.named.b = { name = 'a', count = 1 }, { name = 'b', count = 2 }
         bag.tags.x = true
         bag.held = { name = 'axe', count = 1 }
         bag.held.count = 5
         bag.mood = { type = 'Lost', 1, 2 }",
    )
    .play("bag.named.a, bag.named.b.count, bag.tags.x, bag.held, bag.mood[1] = nil, 7, nil, nil, 9")
    .touch()
    .has(all, "nil 7 nil nil nil")
    .edit("tags.x", "tags.y")
    .edit("count = 2", "count = 3")
    .edit("count = 5", "count = 6")
    .edit("1, 2 }", "1, 4 }")
    .has(all, "nil 3 nil true nil")
    .has("bag.mood[1], bag.mood[2]", "9 4");
}

#[test]
fn components_are_inserted_and_removed_once() {
    let all = "hero.Team and hero.Team.number, hero:has 'Health', hero:has 'Enemy'";
    Level::new("hero:insert { Team = { number = 1 }, Enemy = true }\nhero:remove 'Health'\nassert(not hero.Health)")
        .play("hero:insert { Team = { number = 5 }, Health = { now = 2 } } hero.Enemy = nil")
        .touch()
        .has(all, "5 true false")
        .edit("number = 1", "number = 2")
        .has(all, "2 true false")
        .edit("'Health'", "('Health', 'Team')")
        .has(all, "nil true false");
}

#[test]
fn a_spawn_gives_its_entity_back_with_the_edits_of_its_table() {
    Level::new("orc = world:spawn { Health = { now = 3 }, Bag = { seed = 1, wait = 1 } }\n--new")
        .play("first, orc.Health.now, orc.Bag.wait = orc, 2, 9")
        .edit("seed = 1, wait = 1 }", "seed = 2, wait = 1 }, Enemy = true")
        .has(
            "orc == first, orc.Health.now, orc.Bag.seed, orc.Bag.wait, orc:has 'Enemy'",
            "true 2 2 9 true",
        )
        .edit(
            "--new",
            "elf = world:spawn { Bag = { items = { { name = 'a', count = 1 } } } }
                        table.insert(elf.Bag.items, { name = 'b', count = 2 })",
        )
        .touch()
        .has("names(elf.Bag.items), count 'Bag'", "a1 b2 3")
        .edit("orc = world", "-- world")
        .has("first:is_alive(), orc, count 'Bag'", "false nil 2")
        .edit("-- world", "orc = world")
        .has("orc.Health.now, count 'Bag'", "3 3");
}

#[test]
fn a_spawn_that_is_written_anew_leaves_one_entity_in_its_variable() {
    Level::new("orc = world:spawn { Enemy = true }")
        .edit("orc = world:spawn { Enemy = true }", "local function make() return world:spawn { Enemy = true } end\nlocal made = make()\norc = made")
        .has("orc:is_alive(), count 'Enemy'", "true 1");
}

#[test]
fn an_entity_that_is_gone_does_not_fail_the_reload() {
    Level::new(
        "orc = world:spawn { Health = { now = 3 } }
         orc.Health.now = orc.Health.now + 1
         orc.hooks:Add('Hit', 'cry', function() end)
         pet = world:spawn { ChildOf = orc }
         local model = world:spawn { Health = { now = 7 } }
         hero.Health = model.Health
         model:despawn()
         version = 1",
    )
    .play("orc:despawn()")
    .edit("version = 1", "version = 2")
    .edit("now = 3", "now = 4")
    .edit("now = 7", "now = 8")
    .has("version, orc:is_alive(), hero.Health.now, count 'Health'", "2 false 8 1");
}

#[test]
fn a_loop_goes_through_the_entities_of_its_first_run() {
    let all = "a.Health.now, late.Health.now, hero.Health.now";
    Level::new(
        "a = world:spawn { Enemy = true, Health = { now = 1 }, ChildOf = hero }
         --new
         for _, health in world:query('Health', { with = 'Enemy' }) do health.now = 10 end
         for _, child in ipairs(hero.Children) do child.Team = { number = 1 } end
         hero.Health.now = 2",
    )
    .play("late = world:spawn { Enemy = true, Health = { now = 5 }, ChildOf = hero } hero.Enemy = true")
    .touch()
    .has(all, "10 5 2")
    .edit("--new", "b = world:spawn { Enemy = true, Health = { now = 1 }, ChildOf = hero }")
    .touch()
    .has("b.Health.now, b.Team.number, late.Team", "10 1 nil")
    .edit("now = 10", "now = 20")
    .has(all, "20 5 2");
}

#[test]
fn a_message_is_sent_once_for_each_text() {
    let mut level = Level::empty();
    level.listen().start("main.lua", "world:send('Damage', { target = hero, amount = 1 })");
    level.touch().has("heard", "1").edit("amount = 1", "amount = 2").touch().has("heard", "12");
}

#[test]
fn a_reload_that_fails_leaves_the_world_as_it_was() {
    let mut level = Level::new("orc = world:spawn { Enemy = true }\nhero.Health.now = 10\n--new");
    level.listen().play("hero.Health.now = 4");
    let bag = level.game.get::<Bag>(level.hero).clone();
    let ticks = |level: &mut Level| {
        let hero = level.game.app.world().entity(level.hero);
        [hero.get_change_ticks::<Health>(), hero.get_change_ticks::<Bag>()]
            .map(|it| it.unwrap().changed)
    };
    let before = ticks(&mut level);
    level.touch().save(
        "--new",
        "hero.Health.now, hero.Transform.translation.x, world.Score = 20, 2, 3
         table.insert(hero.Bag.items, { name = 'axe', count = 1 })
         hero.Bag.tags.new = true
         hero:insert { Team = { number = 1 } }
         hero:remove 'Transform'
         world:spawn { Enemy = true, ChildOf = hero }
         world:send('Damage', { target = hero, amount = 1 })
         orc:despawn()
         error 'typo'",
    );
    level.game.app.update();
    assert!(level.game.errors()[0].text.contains("typo"));
    assert_eq!(level.game.get::<Bag>(level.hero), &bag);
    assert_eq!(ticks(&mut level), before);
    let all = "hero.Health.now, world.Score, hero:has 'Team', hero:has 'Transform', count 'Enemy', \
               orc:is_alive(), hero.Children and #hero.Children, heard, names()";
    level.has(all, "4 0 false true 1 true nil  ").has("hero.Transform.translation.x", "0");
    level.edit("error 'typo'", "").has(all, "20 3 true false 1 false 1 1 axe1");
}

#[test]
fn files_that_have_run_at_different_times_see_each_others_edits() {
    let mut level = Level::new(
        "hero.Health.now = 10\ntable.insert(hero.Bag.items, { name = 'axe', count = 1 })\nhero.Bag.seed = 1",
    );
    level.play("table.insert(hero.Bag.items, { name = 'gem', count = 1 })");
    level.start(
        "late.lua",
        "world.Score = hero.Health.now * 2\nhero.Bag.items[2].count = 5\nhero.Bag.seed = 7",
    );
    let all = "hero.Health.now, world.Score, hero.Bag.seed, names()";
    level.edit("now = 10", "now = 11").has(all, "11 22 7 axe1 gem5");
    level.edit("seed = 1", "seed = 2").edit("'axe'", "'saw'").has(all, "11 22 7 saw1 gem5");
    level.edit("count = 5", "count = 6").touch().has(all, "11 22 7 saw1 gem6");
}

#[test]
fn a_module_keeps_its_entities_whoever_requires_it() {
    let mut level = Level::new("--new");
    level.add("orcs.lua", "return { boss = world:spawn { Health = { now = 3 } } }");
    level.start("late.lua", "boss = require('orcs').boss");
    level.play("first, boss.Bag = boss, {}");
    level.edit("--new", "local boss = require('orcs').boss\nboss.Health.now = boss.Health.now + 1");
    level.touch().has("boss == first, boss.Health.now", "true 4");
    level.edit("now = 3", "now = 5").has("boss == first, boss.Health.now", "true 6");
}

#[test]
fn what_start_and_stop_do_under_a_top_level_is_done_once() {
    let mut level = Level::empty();
    level.add(
        "orc.lua",
        "local Orc = ScriptObject()
         function Orc:Start() world.Score = world.Score + 1 end
         function Orc:Stop() world.Score = world.Score + 10 end
         return Orc",
    );
    level.start(
        "main.lua",
        "a, b = world:spawn { Script = 'orc.lua' }, world:spawn { Script = 'orc.lua' }
         a:script().rank, b:script().rank = 1, 2
         b:despawn()",
    );
    level
        .has("world.Score", "12")
        .edit("a, b =", "--\na, b =")
        .has("world.Score, a:script().rank", "12 1");
    level.edit("b:despawn()", "b:despawn()\na:despawn()").has("world.Score", "22");
}

#[test]
fn the_objects_and_tasks_of_a_top_level_do_not_write_again() {
    Level::new(
        "Healer = ScriptObject()
         function Healer:Start() self.node.Health.now = 10 end
         CreateScriptObject(hero, 'Healer')
         runProcess(function() hero.Bag.seed = 1 waitSeconds(100) end)",
    )
    .play("hero.Health.now, hero.Bag.seed = 4, 5")
    .touch()
    .has("hero.Health.now, hero.Bag.seed", "4 5")
    .edit("now = 10", "now = 20")
    .has("hero.Health.now, hero.Bag.seed", "20 5");
}

#[test]
fn on_reload_finds_the_edits_in_the_world() {
    let mut level = Level::empty();
    level.add(
        "main.lua",
        "local Main = ScriptObject()
         hero.Health.now = 10
         function Main:OnReload() seen = hero.Health.now end
         return Main",
    );
    level.game.world().spawn(Script::new("main.lua"));
    level.game.frames(1);
    level.edit("10", "20").has("seen", "20");
}

#[derive(Component, Reflect)]
#[reflect(Component)]
#[require(Transform)]
struct Body;

struct Secret;

/// Cannot be cloned.
#[derive(Component, Reflect)]
#[reflect(Component, from_reflect = false)]
struct Vault {
    coins: Vec<u8>,
    #[reflect(ignore)]
    _secret: Secret,
}

#[test]
fn required_components_and_those_that_cannot_be_cloned_can_be_edited() {
    let mut level = Level::empty();
    level.game.app.register_type::<(Body, Vault)>();
    level.game.spawn("bank", Vault { coins: Vec::new(), _secret: Secret });
    level.start("main.lua", "table.insert(bank.Vault.coins, 1)\n--new");
    level
        .edit(
            "--new",
            "table.insert(bank.Vault.coins, 2)\nbank.Body = true\nbank.Transform.translation.x = 3",
        )
        .touch()
        .has("#bank.Vault.coins, bank.Transform.translation.x", "2 3");
}

#[test]
fn a_snapshot_takes_along_what_top_levels_have_done() {
    let text = "table.insert(hero.Bag.items, { name = 'axe', count = 1 })
                hero.Health.now = 10
                world:send('Damage', { target = hero, amount = 1 })";
    let mut level = Level::new(text);
    level.game.frames(1);
    level.listen().play("hero.Health.now = 4");
    let snapshot = Scripts::snapshot(level.game.world()).unwrap();
    let bytes = Scripts::write_snapshot(level.game.world(), &[]).unwrap();
    level.touch();
    Scripts::restore(level.game.world(), &snapshot).unwrap();
    level.game.frames(1);
    level.has("hero.Health.now, names(), heard", "4 axe1 ");

    let mut later = Level::empty();
    later.add("main.lua", text);
    let bag = level.game.get::<Bag>(level.hero).clone();
    let hero = later.game.world().spawn((Health { now: 4 }, bag)).id();
    let entities = EntityHashMap::from_iter([(level.hero, hero)]);
    Scripts::read_snapshot(later.game.world(), &bytes, Some(&entities)).unwrap();
    let found = Scripts::scope(later.game.world(), |s| s.global::<LuaEntity>("hero")).unwrap();
    assert_eq!(found.0, hero);
    later.touch().has("hero.Health.now, names(), heard", "4 axe1 ");
    later.edit("now = 10", "now = 20").has("hero.Health.now, names(), heard", "20 axe1 ");
}

#[test]
fn a_mods_top_level_is_merged_and_gains_no_rights_in_a_reload() {
    let text = "orc = world:spawn { Health = { now = 3 } }\norc.Health.now = 5\n";
    let mut game = Game::with_mod(Access::new().write::<Health>().spawn(), text);
    let reload = |game: &mut Game, text: &str| {
        game.write("mods/m/init.lua", text);
        Scripts::scope(game.world(), |s| Engine::of(s)?.enable_reload(s)?.reload_changed(s))
            .unwrap();
        game.errors()
    };
    game.in_mod("orc.Health.now = 1").unwrap();
    assert!(reload(&mut game, &format!("{text}version = 2")).is_empty());
    game.in_mod("assert(version == 2 and orc.Health.now == 1)").unwrap();
    assert!(reload(&mut game, &format!("{text}world.Score = 2"))[0].text.contains("Score"));
    assert!(reload(&mut game, &text.replace('5', "6")).is_empty());
    game.in_mod("assert(orc.Health.now == 6)").unwrap();
    assert_eq!(game.world().resource::<Score>().0, 0);
}

#[test]
fn a_mods_edit_of_its_script_does_not_run_as_the_game() {
    let text = "orc = world:spawn { Script = 'a.lua' }";
    let mut game = Game::with_mod(Access::new().write::<Script>().spawn(), text);
    game.run("for orc in world:query 'Script' do orc.Script = 'tamed.lua' end");
    game.write("mods/m/init.lua", &text.replace("a.lua", "b.lua"));
    Scripts::scope(game.world(), |s| Engine::of(s)?.enable_reload(s)?.reload_changed(s)).unwrap();
    game.in_mod("assert(orc.Script.file == 'b.lua' and orc.Script.mod_name == 'm')").unwrap();
}

#[test]
fn a_file_that_fails_at_first_does_not_pile_up_while_it_is_mended() {
    let mut level = Level::empty();
    level.add(
        "main.lua",
        "table.insert(hero.Bag.items, { name = 'axe', count = 1 })
         world:spawn { Enemy = true }
         first()
         second()
         local Main = ScriptObject()
         function Main:Start() started = true end
         return Main",
    );
    level.game.world().spawn(Script::new("main.lua"));
    level.game.app.update();
    level.save("first()", "");
    level.game.app.update();
    assert!(level.game.errors().last().unwrap().text.contains("second"));
    level.has("names(), count 'Enemy'", "axe1 1");
    level.edit("second()", "").has("names(), count 'Enemy', started", "axe1 1 true");
}

#[test]
fn a_file_that_has_listed_entities_runs_again_for_a_new_one() {
    let orc = "orc = world:spawn { Enemy = true, Health = { now = 1 }, ChildOf = hero }";
    let mut level = Level::new("pet = world:spawn { ChildOf = hero }\n--new");
    level.start("heal.lua", "for _, it in world:query('Health', 'Enemy') do it.now = 10 end");
    level.start("count.lua", "children = #hero.Children");
    level.edit("--new", &format!("{orc}\n--new")).has("orc.Health.now, children", "10 2");
    level.edit("--new", "pet:despawn()").has("children", "1");

    let mut level = Level::new("--new");
    level.start("count.lua", "children = hero.Children and #hero.Children");
    level.edit("--new", orc).has("children", "1");
}

#[test]
fn a_loop_does_not_gain_an_entity_that_a_later_file_has_written_to() {
    let mut level = Level::new("for it in world:query 'Health' do it.Enemy = true end");
    level.play("late = world:spawn { Health = { now = 2 } }");
    level.start("late.lua", "late.Health = { now = 3 }");
    level.touch().has("late:has 'Enemy'", "false");
}

#[test]
fn a_file_that_has_read_a_list_runs_again_for_another_position() {
    let mut level = Level::new(
        "hero.Bag.items = { { name = 'a', count = 1 }, { name = 'b', count = 1 } }
         table.remove(hero.Bag.items, 1)",
    );
    level.start("late.lua", "first = hero.Bag.items[1].name");
    level.edit("items, 1)", "items, 2)").has("names(), first", "a1 a");
}

#[test]
fn a_parent_and_its_child_change_places() {
    Level::new("a = world:spawn {}\nb = world:spawn {}\nb.ChildOf = a")
        .edit("b.ChildOf = a", "a.ChildOf = b")
        .has("a.ChildOf == b, b.ChildOf", "true nil")
        .edit("a.ChildOf = b", "b.ChildOf = a")
        .has("b.ChildOf == a, a.ChildOf", "true nil");
}

#[derive(Component, Reflect)]
#[reflect(Component)]
struct Diary {
    words: Vec<String>,
    days: Vec<u8>,
}

#[test]
fn an_edit_of_a_plain_item_does_not_overwrite_one_that_the_game_has_added() {
    let mut level = Level::empty();
    level.game.app.register_type::<Diary>();
    level.start("main.lua", "hero.Diary = { words = { 'a', 'b' }, days = { 1, 2 } }");
    let all =
        "table.concat(world:copy(hero.Diary.words)), table.concat(world:copy(hero.Diary.days))";
    level
        .play("table.remove(hero.Diary.words, 1) table.insert(hero.Diary.words, 'z')")
        .play("table.remove(hero.Diary.days, 1) table.insert(hero.Diary.days, 9)")
        .edit("'a'", "'c'")
        .edit("{ 1,", "{ 3,")
        .has(all, "cbz 29")
        .play("hero.Diary.days = { 7, 8 }")
        .edit("2 }", "4 }")
        .has(all, "cbz 74");
}

/// What is logged on this thread meanwhile.
fn log_of(work: impl FnOnce()) -> String {
    // With only one subscriber, `tracing` lets the thread that logs first decide for all.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    let file = tempfile::NamedTempFile::new().unwrap();
    let writer = Arc::new(file.reopen().unwrap());
    tracing::subscriber::with_default(tracing_subscriber::fmt().with_writer(writer).finish(), work);
    std::fs::read_to_string(file.path()).unwrap()
}

impl Level {
    /// Gives the log of the reload.
    fn logged_edit(&mut self, old: &str, new: &str) -> String {
        log_of(|| _ = self.edit(old, new))
    }
}

#[test]
fn bytes_keep_what_a_top_level_has_first_found() {
    Level::new("hero.Health.now = hero.Health.now + 5\nhero.Bag.seed = 3\nname = hero.Name")
        .play("hero.Health.now = 100")
        .through_bytes()
        .touch()
        .has("hero.Health.now", "100")
        .through_bytes()
        .edit("+ 5", "+ 7")
        .has("hero.Health.now", "8")
        .through_bytes()
        .edit("hero.Bag.seed = 3", "")
        .has("hero.Bag.seed", "0");
}

#[test]
fn after_bytes_an_edit_of_a_spawns_table_keeps_the_other_fields() {
    Level::new(
        "orc = world:spawn { Name = 'orc', Transform = {}, Bag = { seed = 1, wait = 1, icon = 'a.png' } }
         table.insert(orc.Bag.items, { name = 'axe', count = 1 })
         orc.Bag.tags.x, orc.Bag.pairs[{ 1, 2 }], orc.Bag.named.a = true, true, { name = 'a', count = 1 }
         orc.Bag.named.a.count, orc.Bag.both = 2, { { 1 }, true }",
    )
    .play("orc.Bag.wait, orc.Bag.tags.x, orc.Transform.translation.x = 9, nil, 4")
    .play("table.insert(orc.Bag.items, { name = 'gem', count = 1 })")
    .through_bytes()
    .edit("seed = 1", "seed = 2")
    .has("orc.Bag.seed, orc.Bag.wait, orc.Bag.tags.x, names(orc.Bag.items)", "2 9 nil axe1 gem1")
    .through_bytes()
    .edit("'orc', Transform = {}", "'elf', Transform = { scale = Vector3(2, 2, 2) }")
    .edit("wait = 1", "wait = 2")
    .has("orc.Name, orc.Transform.translation.x, orc.Transform.scale.x, orc.Bag.wait", "elf 4 2 2");
}

#[test]
fn the_entities_within_old_values_get_their_new_ids() {
    let text = "at = hero.Bag.mood.at\nhero.Bag.mood.level = hero.Bag.mood.level + 1";
    let mut level = Level::empty();
    level.play("hero.Bag.mood = { type = 'Angry', at = hero, level = 1 }").start("main.lua", text);
    let bytes = Scripts::write_snapshot(level.game.world(), &[]).unwrap();
    let mut later = Level::empty();
    later.add("main.lua", text);
    let hero = later.game.world().spawn_empty().id();
    let bag = Bag { mood: Mood::Angry { at: hero, level: 9.0 }, ..Bag::default() };
    later.game.world().entity_mut(hero).insert(bag);
    let entities = EntityHashMap::from_iter([(level.hero, hero)]);
    Scripts::read_snapshot(later.game.world(), &bytes, Some(&entities)).unwrap();
    later.touch().has("at == hero, hero.Bag.mood.level", "true 9");
    later.edit("+ 1", "+ 2").has("hero.Bag.mood.at == hero, hero.Bag.mood.level", "true 3");
}

#[test]
fn a_component_that_cannot_be_cloned_stays_as_it_is_with_a_warning() {
    let mut level = Level::empty();
    level.game.app.register_type::<Vault>();
    level.game.spawn("bank", Vault { coins: vec![1], _secret: Secret });
    level.start("main.lua", "bank.Vault.coins[1] = bank.Vault.coins[1] + 5");
    let log = level.play("bank.Vault.coins[1] = 50").logged_edit("", "--\n");
    assert!(
        log.contains("WARN") && log.contains("Vault of") && log.contains(".coins[1]: "),
        "{log}"
    );
    level.has("bank.Vault.coins[1]", "50");
}

#[test]
fn a_component_that_cannot_be_written_stays_as_it_is_with_a_warning() {
    let mut level = Level::empty();
    let icon = level.game.world().resource_mut::<Assets<Picture>>().add(Picture);
    level.game.world().entity_mut(level.hero).insert(Bag { icon, ..Bag::default() });
    level.start("main.lua", "hero.Bag.seed = hero.Bag.seed + 5");
    level.play("hero.Bag.seed = 50").through_bytes();
    for (old, new) in [("", "--\n"), ("+ 5", "+ 7")] {
        let log = level.logged_edit(old, new);
        assert!(log.contains("Bag of") && log.contains(".seed: "), "{log}");
        level.has("hero.Bag.seed", "50");
    }
}

fn reload_mod(game: &mut Game, text: &str) -> Vec<lua_safe_bevy::ScriptError> {
    game.write("mods/m/init.lua", text);
    Scripts::scope(game.world(), |s| Engine::of(s)?.enable_reload(s)?.reload_changed(s)).unwrap();
    game.errors()
}

#[test]
fn bytes_do_not_let_a_mod_undo_a_write_that_it_may_no_longer_make() {
    let (text, access) = ("world.Score = 5", Access::new().write::<Score>());
    let mut game = Game::with_mod(access.clone(), text);
    let bytes = Scripts::write_snapshot(game.world(), &[]).unwrap();
    for (access, score) in [(access, 0), (Access::new().read::<Score>(), 5)] {
        let mut later = Game::with_mod(access, "");
        later.world().insert_resource(Score(5));
        Scripts::read_snapshot(later.world(), &bytes, None).unwrap();
        assert!(reload_mod(&mut later, "version = 2").is_empty());
        later.in_mod("assert(version == 2)").unwrap();
        assert_eq!(later.world().resource::<Score>().0, score);
    }
}

#[test]
fn a_mods_unchanged_line_reloads_after_the_game_has_replaced_the_script() {
    for line in ["orc.Script = 'a.lua'", "orc.Script = nil"] {
        let text = format!("orc = world:spawn {{ Health = {{ now = 1 }} }}\n{line}\n");
        let access = Access::new().write::<Script>().write::<Health>().spawn();
        let plugin = LuaPlugin::default().mod_access(move |_| access.clone());
        let script = ("mods/m/a.lua", "return ScriptObject()");
        let mut game = Game::with(plugin, false, &[MANIFEST, ("mods/m/init.lua", &text), script]);
        game.run("for it in world:query 'Health' do orc, it.Script = it, 'tamed.lua' end");
        let errors = reload_mod(&mut game, &format!("{text}version = 2"));
        assert!(errors.is_empty(), "{errors:#?}");
        game.in_mod("assert(version == 2)").unwrap();
        let errors = reload_mod(&mut game, &format!("{text}orc.Script = 'b.lua'"));
        assert!(errors[0].text.contains("not its own"));
        game.run("assert(orc.Script.file == 'tamed.lua')");
    }
}

#[test]
fn a_mod_cannot_replace_the_games_script_by_deleting_a_line() {
    let mut game = Game::with_mod(Access::new().write::<Script>().read::<Enemy>(), "");
    game.run("orc = world:spawn { Enemy = true }");
    let text = "for it in world:query 'Enemy' do it.Script = 'a.lua' it.Script = 'b.lua' end";
    assert!(reload_mod(&mut game, text).is_empty());
    game.run("assert(orc.Script.file == 'b.lua') orc.Script = 'tamed.lua'");
    assert!(reload_mod(&mut game, &text.replace("it.Script = 'b.lua'", "")).is_empty());
    game.run("assert(orc.Script.file == 'tamed.lua')");
}

#[test]
fn a_new_child_of_a_despawned_entity_goes_too() {
    let mut level = Level::new("orc = world:spawn {}\n--new");
    let log = level.play("orc:despawn()").logged_edit(
        "--new",
        "flea = world:spawn { Enemy = true }
         pet = world:spawn { Enemy = true, ChildOf = orc, Script = 'missing.lua' }
         world:spawn { Enemy = true, ChildOf = pet }
         flea.ChildOf = pet
         free = world:spawn { Enemy = true, ChildOf = orc }
         free.ChildOf = hero",
    );
    assert!(!log.contains("WARN"), "{log}");
    let all = "pet:is_alive(), flea:is_alive(), free.ChildOf == hero, count 'Enemy'";
    level.has(all, "false false true 1").touch().has(all, "false false true 1");
}

#[test]
fn an_edit_of_a_name_takes_effect() {
    Level::new("orc = world:spawn { Name = 'orc' }").edit("'orc'", "'elf'").has("orc.Name", "elf");
}
