//! Merging components, entities and messages.

use super::*;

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

#[test]
fn the_children_of_an_entity_that_a_new_line_despawns_are_gone_for_the_rest_of_the_text() {
    let mut level = Level::new(
        "ship = world:spawn { Health = { now = 5 } }
         gun = world:spawn { Health = { now = 6 }, ChildOf = ship }
         sight = world:spawn { Health = { now = 7 }, ChildOf = gun }
         --ship:despawn()
         left = count('Health')",
    );
    level.has("left", "4").edit("--ship", "ship").has("left, count('Health')", "1 1");
    level.touch().has("left, count('Health'), sight:is_alive()", "1 1 false");
}

#[test]
fn a_child_that_the_game_has_taken_away_outlives_a_new_line_that_despawns_its_parent() {
    let mut level = Level::new(
        "ship = world:spawn { Health = { now = 5 } }
         gun = world:spawn { Health = { now = 6 }, ChildOf = ship }
         --ship:despawn()",
    );
    level.play("gun.ChildOf = hero").edit("--ship", "ship");
    level.has("ship:is_alive(), gun:is_alive()", "false true");
    level.through_bytes().touch().has("gun:is_alive()", "true");
}
