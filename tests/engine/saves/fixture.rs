//! The files in `fixtures/` stand for what users have saved. They are never written again.

use super::Game;
use lua_safe::engine::{Embedded, Saves};

pub const SAVE: &[u8] = include_bytes!("../fixtures/version-1.save");
pub const UPDATE: &[u8] = include_bytes!("../fixtures/version-1.update");

pub const SAVE_2: &[u8] = include_bytes!("../fixtures/version-2.save");
pub const UPDATE_2: &[u8] = include_bytes!("../fixtures/version-2.update");

pub const CLASSES: &str = "
    Hero = ScriptObject()
    function Hero:Start() note('Start') end
    function Hero:DelayedStart() note('DelayedStart') end
    function Hero:Load(from) self._secret, self._word = from:ReadInt(), from:ReadString() end
    Hero.ReadNetworkUpdate = Hero.Load

    Cart = ScriptObject()
    function Cart:Start() self._left, self._right = CreateScriptObject(self, 'Bag'), CreateScriptObject(self, 'Bag') end
    function Cart:FixedUpdate() note('fixed') end
    local secrets = setmetatable({}, { __mode = 'k' })
    Coin = {} Coin.__index = Coin
    Money = Coin
    function Coin:secret(new) secrets[self] = new or secrets[self] return secrets[self] end
    Shapes = { Ring = { sides = function() return 1 end } }
    function OnStorageLoaded(version) loaded_version = version end";

/// A state that has all that the fixtures name.
pub fn game() -> Game {
    let mut game = Game::new(CLASSES);
    game.engine.resources().add(Embedded::new().file("pet.lua", "Pet = ScriptObject()").unwrap());
    game.run("require 'pet'");
    let globals: lua_safe::Owned<lua_safe::Table> = game.lua.scope().global("_G").unwrap();
    game.engine.saves().add_environment(&mut game.lua.scope(), "base", &globals).unwrap();
    game.add_mod("shop", "Stall = ScriptObject()");
    game
}

const CHECK: &str = r"
    local hero, pet = unpack(all)
    assert(#all == 2 and hero.node == nodes[2] and pet.node == hero and getmetatable(pet) == Pet)
    assert(hero.name == 'Zo\235\0!' and hero.alive == true and hero.cursed == false)
    assert(hero.gold == 2^53 and hero.debt == -300 and hero.luck == 0.1 and 1 / hero.zero == -1/0)
    assert(hero.nan ~= hero.nan and hero._secret == -7 and hero._word == 'xyzzy')
    assert(hero.place == Vector3(1, 2.5, -3) and hero.aim == Vector2(3, 4))
    assert(hero.turn.w == 0 and hero.turn.y == 1 and hero.kind == StringHash('hero'))
    assert(hero.home == nodes[3] and hero.pet == pet and pet.owner == hero)
    local bag = hero.bag
    assert(bag == pet.bag and bag.self == bag and #bag == 2 and bag[1] == 'rope' and next(bag[2]) == nil)
    assert(bag[bag[2]] == 'table' and bag[pet] == 'object' and bag[true] == 1 and bag[0.5] == 2)";

fn check(mut game: Game, data: &[u8]) {
    assert_eq!(Saves::host_data(data).unwrap(), b"level 1");
    game.run(CHECK);
    game.step();
    assert_eq!(game.log(), "Start");
}

#[test]
fn a_save_of_version_1_loads() {
    let mut game = game();
    game.restore(SAVE).unwrap();
    check(game, SAVE);
}

#[test]
fn a_save_of_version_1_keeps_the_hooks_that_an_old_objects_stop_adds() {
    let mut game = game();
    game.run("function Bag:Stop() Hooks:Add('Ping', 1, function() note('walk') end) end CreateScriptObject('Bag')");
    game.restore(SAVE).unwrap();
    game.run("log = {} Hooks:Call('Ping')");
    assert_eq!(game.log(), "walk");
}

#[test]
fn an_update_of_version_1_loads() {
    let mut game = game();
    game.read_update(UPDATE).unwrap();
    check(game, UPDATE);
}

const CHECK_2: &str = "
    local cart, wheel, stall = unpack(all)
    assert(#all == 3 and cart._right == wheel and cart._left ~= wheel and wheel.worn == 2 and stall.price == 3)
    assert(#cart.wheels == 2 and getmetatable(cart.wheels[1]) == Bag and cart.wheels[1].worn == 9)
    assert(getmetatable(cart.coin) == Coin and cart.coin.kind == Coin and cart.coin:secret() == 'bent')
    assert(cart.ring.sides() == 1 and getmetatable(cart.ring).__mode == 'v')";

#[test]
fn a_save_of_version_2_loads() {
    let mut game = game();
    game.restore(SAVE_2).unwrap();
    game.run(CHECK_2);
    game.run("assert(storage.cart == all[1] and loaded_version == '0.9') note(math.random(1e9))");
    game.engine.step(&mut game.lua.scope(), 0.01).unwrap();
    assert_eq!(game.log(), "700576483, fixed");
    let weather = game.add_mod("weather", "function OnStorageLoaded(version) note(version) end");
    game.run_in(&weather, "assert(storage.rain == 4 and storage.over == all[1])");
    assert_eq!(game.log(), "2.1.0");
}

#[test]
fn an_update_of_version_2_loads() {
    let mut game = game();
    game.read_update(UPDATE_2).unwrap();
    game.run(CHECK_2);
}

#[test]
fn a_start_gets_the_object_of_a_version_1_save_by_class_and_node() {
    let mut game = game();
    game.run(
        "function Hero:Start() self._pet = CreateScriptObject(self, 'Pet') end storage.kept = 1",
    );
    game.restore(SAVE).unwrap();
    game.run("assert(#all == 2 and all[1]._pet == all[2] and storage.kept == 1)");
    game.run("function Hero:Save(out) out:WriteInt(1) out:WriteString('') end");
    game.save_and_restore();
    game.run("assert(#all == 2 and all[1]._pet == all[2])");
}
