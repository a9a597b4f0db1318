//! Instances of Lua classes.

use super::{Game, assert_fails, restored, saved};
use lua_safe::engine::Embedded;

const POINT: &str =
    "Point = {} Point.__index = Point function Point:sum() return self.x + self.y end";
const HOME: &str = "CreateScriptObject('Bag').home = setmetatable({ x = 1, y = 2 }, Point)";

#[test]
fn an_instance_comes_back_with_its_methods() {
    let mut game = restored(POINT, HOME);
    game.save_and_restore();
    game.run("assert(all[1].home:sum() == 3 and getmetatable(all[1].home) == Point)");

    let mut client = Game::new(POINT);
    client.read_update(&game.write_update()).unwrap();
    client.run("assert(all[1].home:sum() == 3)");
}

#[test]
fn the_common_styles_of_class_work_for_the_game_and_for_a_mod() {
    for style in ["chained", "copied", "dictionary", "listed", "prototype", "late"] {
        let classes = format!(
            "style = (function() {} end)().{style}
             Holder, Item = ScriptObject(), style.define('Item')
             function Item:weight() return self.count * 2 end
             Things = {{ Sword = style.define('Sword', Item) }}
             function Things.Sword:damage() return self:weight() + 1 end",
            include_str!("class_styles.lua")
        );
        let play = "
            local holder, item, sword = CreateScriptObject('Holder'), style.new(Item), style.new(Things.Sword)
            item.count, sword.count, sword.sheath, last_item = 1, 5, item, item
            holder.items, storage.best = { item, sword, [sword] = true }, sword";
        let check = "
            local item, sword = unpack(all[at].items)
            assert(item:weight() == 2 and sword:damage() == 11 and not item.damage and getmetatable(sword))
            assert(sword.sheath == item and storage.best == sword and all[at].items[sword])
            assert(item.class == style.new(Item).class and sword.class == style.new(Things.Sword).class)
            if sword.check then sword:check() end";
        let mut first = Game::new(&format!("{classes} {play}"));
        first.add_mod("armoury", &format!("{classes} {play}"));
        let mut game = Game::new(&classes);
        let armoury = game.add_mod("armoury", &classes);
        game.restore(&first.save().expect(style)).expect(style);
        game.save_and_restore();
        assert!(game.save().unwrap() == first.save().unwrap(), "{style}");
        game.run(&format!("local at = 1 {check}"));
        game.run_in(&armoury, &format!("local at = 2 {check}"));
    }
}

#[test]
fn a_class_that_nothing_holds_is_refused_until_a_script_names_it() {
    let classes = "
        local Point = {} Point.__index = Point
        function Point:sum() return self.x + self.y end
        function point() return setmetatable({ x = 1, y = 2 }, Point) end";
    let mut game = Game::new(classes);
    game.run("CreateScriptObject('Bag').path = { point() }");
    assert_fails(game.save(), "path[1] of Bag #1 is a table with a metatable that no global");
    let naming = "NameClass('geometry.point', getmetatable(point()))";
    game.run(naming);
    let (save, mut later) = (game.save().unwrap(), Game::new(classes));
    assert_fails(later.restore(&save), "no class 'geometry.point' of `NameClass`");
    later.run(naming);
    later.restore(&save).unwrap();
    later.run("assert(all[1].path[1]:sum() == 3)");
    later.run("assert(select(2, pcall(NameClass, 'a')):find('bad argument #2'))");
}

#[test]
fn a_module_that_holds_a_class_is_loaded_by_start_or_with_the_hosts_consent() {
    let new_game = |code: &str| {
        let mut game = Game::new("");
        let module = format!("local Point {POINT} return {{ Point = Point }}");
        game.engine.resources().add(Embedded::new().file("geo/point.lua", module).unwrap());
        game.run(code);
        game
    };
    let save =
        new_game(&format!("local Point = require('geo.point').Point {HOME}")).save().unwrap();
    let mut game = new_game("");
    assert_fails(game.restore(&save), "no class 'geo.point.Point' in a module");
    game.engine.saves().allow_files(|file| file == "geo/point.lua");
    for mut game in [game, new_game("function Bag:Start() require 'geo.point' end")] {
        game.restore(&save).unwrap();
        game.run("assert(all[1].home:sum() == 3)");
    }
}

#[test]
fn a_variable_that_held_the_class_at_the_time_does_not_mislead() {
    let classes = "
        Units = { Archer = {}, Knight = {} }
        for _, class in pairs(Units) do class.__index = class end
        function Units.Archer:attack() return 'shoots' end
        function Units.Knight:attack() return 'charges' end";
    let save = saved(
        classes,
        "Chosen = Units.Knight CreateScriptObject('Bag').unit = setmetatable({}, Chosen)",
    );
    for chosen in ["nil", "Units.Archer"] {
        let mut game = Game::new(&format!("{classes} Chosen = {chosen}"));
        game.restore(&save).unwrap();
        game.run("assert(all[1].unit:attack() == 'charges')");
    }
}

#[test]
fn a_global_that_is_data_is_still_copied() {
    let setup = "
        Config, origin = { speed = 1 }, setmetatable({ x = 3, y = 4 }, Point)
        local bag = CreateScriptObject('Bag')
        bag.config, bag.origin, bag.kind, bag.seen = Config, origin, Point, setmetatable({}, { __mode = 'k' })";
    restored(POINT, setup).run(
        "local bag = all[1]
         assert(bag.config.speed == 1 and bag.origin:sum() == 7 and bag.kind == Point)
         assert(getmetatable(bag.seen).__mode == 'k')",
    );
    let mut game = Game::new("potion = { use = note } CreateScriptObject('Bag').item = potion");
    assert_fails(game.save(), "item.use of Bag #1 is a function");
}

#[test]
fn an_instance_whose_class_is_gone_can_be_left_out() {
    let save =
        saved(POINT, &format!("{HOME} storage.path = {{ setmetatable({{}}, Point), 'end' }}"));
    let mut game = Game::new("");
    assert_fails(game.restore(&save), "no class 'Point'");
    game.engine.saves().set_skip_missing(true);
    game.restore(&save).unwrap();
    game.run("assert(all[1].home == nil and #storage.path == 2 and storage.path[2] == 'end')");
    let failures = game.failures.take();
    assert!(failures[0].starts_with("in the restore, without 1 of its classes: no class 'Point'"));
}

#[test]
fn an_edited_save_gets_no_library_and_no_environment() {
    let save = saved("AA = { __index = false }", "CreateScriptObject('Bag').kind = AA");
    let at = save.windows(3).position(|bytes| bytes == b"\0AA").unwrap();
    for name in [b"os", b"_G"] {
        let mut edited = save.clone();
        edited[at + 1..at + 3].copy_from_slice(name);
        assert_fails(Game::new("").restore(&super::reseal(edited)), "which is no class");
    }
}
