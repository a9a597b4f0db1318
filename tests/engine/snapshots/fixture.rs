//! `fixtures/version-1.snapshot` stands for what players have saved. It is never written again.
//!
//! It is [`played`]: a game with two mods, whose tasks wait beneath each of the engine's calls.

use super::{Game, write_mod};

pub const SNAPSHOT: &[u8] = include_bytes!("../fixtures/version-1.snapshot");

pub const GAME: &str = "
    Guard = ScriptObject()
    function Guard:Start()
      self.at, self.bag = Vector3(1, 2, 3), VariantMap { Gold = 7, Names = { 'ann', 'bo' } }
      self.hooks:Add('Poke', 1, function() print('poked') end)
      self:SubscribeToEvent(gate, 'Alarm', 'Guard:OnAlarm')
      if coroutine.running() then waitFrames(2) print('guard ready') end
    end
    function Guard:OnAlarm(_, data) waitSeconds(0.05) print('alarm', data.Level:GetInt(), self.at.z) end
    function Guard:Stop() if coroutine.running() then waitFrames(4) end print('guard leaves') end
    gate = new_node(3)
    local guard, leaving = CreateScriptObject(gate, 'Guard'), CreateScriptObject('Guard')
    runProcess(leaving.Destroy, leaving)
    runProcess(function() CreateScriptObject('Guard'):UnsubscribeFromAllEvents() end)
    runProcess(function() SendEvent(gate, 'Alarm', VariantMap { Level = 2 }) print('sent') end)
    runProcess(function() print('price', Hooks:Ask('Price', 'sword')) end)
    local loading = runProcess(function() print(pcall(require, 'lib.slow') and 'required') end)
    runProcess(function() print(require('lib/slow').word, loading:status()) end)
    guard:runProcess(function()
      for line in coroutine.wrap(function() waitFrames(5) coroutine.yield('halt') end) do print(line) end
      guard.hooks:Call('Poke')
      print(guard.bag.Names:GetStringVector()[2], guard.node:id())
    end)
    runProcess(function() print(waitSignal('mail')) end)";

const BANK: &str = "local gold = 0
    SubscribeToEvent('Update', function() gold = gold + 1 end)
    return { gold = function() return gold end }";
const SHOP: &str =
    "Hooks:Add('Price', 1, function(_, item) waitFrames(3) print(item, season()) end)
    Hooks:Add('Price', 2, function() return mods.bank.gold() end)";

const GOES_ON: &str = "true 1 queued | guard ready | alarm 2 3 | sent | sword winter | price 2 | required | \
    slow done | guard leaves | halt | poked | bo 3";

pub fn played() -> Game {
    let (mut game, folder) = (Game::new(), tempfile::tempdir().unwrap());
    write_mod(folder.path(), "bank", "", BANK);
    write_mod(folder.path(), "shop", "bank = '1'", SHOP);
    game.load_mods(folder.path());
    game.run(GAME);
    game.step();
    game.run("queue('mail', 1)");
    assert_eq!(game.output(), ["slow loads"]);
    game
}

#[test]
fn the_game_of_the_fixture_goes_on_as_expected() {
    assert_eq!(played().play(6), GOES_ON);
}

#[test]
fn a_snapshot_of_version_1_goes_on_as_its_game_does() {
    let mut game = Game::new();
    game.read(SNAPSHOT).unwrap();
    assert_eq!(game.play(6), GOES_ON);
    game.engine.shut_down(&mut game.lua.scope()).unwrap();
    assert_eq!(game.play(0), "guard leaves | guard leaves");
}
