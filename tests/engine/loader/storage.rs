//! The data of mods in saves, and while they are off.

use super::{Game, manifest};
use lua_safe::engine::ModStatus;

const BANK: &str = "
    local Account = {} Account.__index = Account
    function Account:show() return self.coins end
    storage.runs = (storage.runs or 0) + 1
    storage.account = storage.account or setmetatable({ coins = 0 }, Account)
    Hooks:Add('Pay', 1, function() storage.account.coins = storage.account.coins + 5 end)
    Hooks:Add('Show', 1, function() say(storage.runs .. ':' .. storage.account:show()) end)
    function OnStorageLoaded(version) say(tostring(version)) end
    return { Account = Account }";

impl Game {
    fn with(mods: &[(&str, &str)]) -> Game {
        let mut game = Game::new();
        mods.iter().for_each(|(name, init)| game.add(name, "", init));
        game.load();
        game
    }

    fn call(&mut self, hook: &str) -> String {
        self.engine.hooks().call(&mut self.lua.scope(), hook, ()).unwrap();
        self.said()
    }

    fn save(&mut self) -> Vec<u8> {
        self.engine.saves().save(&mut self.lua.scope(), b"").unwrap()
    }

    fn restore(&mut self, save: &[u8]) {
        self.engine.saves().restore(&mut self.lua.scope(), save).unwrap();
    }

    fn disable(&mut self, name: &str) {
        self.mods.disable(&mut self.lua.scope(), name).unwrap();
    }

    fn enable(&mut self, name: &str) -> ModStatus {
        self.mods.enable(&mut self.lua.scope(), name).unwrap()
    }
}

#[test]
fn a_mod_that_is_switched_off_gets_its_storage_back_with_the_version_that_wrote_it() {
    let mut game = Game::with(&[("bank", BANK)]);
    game.call("Pay");
    game.disable("bank");
    let save = game.save();
    game.write("bank/mod.toml", manifest("bank", "").replace("1.0.0", "1.1.0"));
    game.enable("bank");
    assert_eq!(game.call("Show"), "1.0.0 2:5");
    game.mods.reload(&mut game.lua.scope(), "bank").unwrap();
    game.said();
    game.mods.reload(&mut game.lua.scope(), "bank").unwrap();
    assert_eq!(game.call("Show"), "1.1.0 4:5");
    game.restore(&save);
    assert_eq!((game.call("Show").as_str(), game.blamed().as_str()), ("1.0.0 1:5", ""));
}

#[test]
fn a_start_that_fails_loses_nothing() {
    let mut game = Game::with(&[("bank", BANK)]);
    game.call("Pay");
    for (broken, reason) in
        [("storage.account = nil error('typo')", "typo"), ("", "no class 'Account'")]
    {
        game.write("bank/init.lua", broken);
        game.mods.reload(&mut game.lua.scope(), "bank").unwrap();
        game.assert_left_out("bank", reason);
    }
    game.write("bank/init.lua", BANK);
    game.mods.reload(&mut game.lua.scope(), "bank").unwrap();
    assert_eq!(game.call("Show"), "1.0.0 2:5");
}

#[test]
fn a_save_from_before_a_mod_came_gives_it_the_storage_that_it_starts_with() {
    let save = Game::with(&[]).save();
    let mut game = Game::with(&[("bank", BANK)]);
    game.call("Pay");
    game.restore(&save);
    assert_eq!(game.call("Show"), "nil 1:0");
}

#[test]
fn the_objects_of_a_disabled_mod_wait_in_later_saves_for_its_return() {
    let pets = "
        Pet, Collar = ScriptObject(), ScriptObject()
        function Pet:Start() self._collar = CreateScriptObject(self, 'Collar') end
        function Pet:ApplyAttributes() say(self.name .. self._collar.size .. tostring(storage.pet == self)) end
        storage.pet = CreateScriptObject('Pet')
        Hooks:Add('Name', 1, function() storage.pet.name, storage.pet._collar.size = 'Rex', 3 end)";
    let mut game = Game::with(&[("pets", pets)]);
    game.call("Name");
    let save = game.save();
    game.disable("pets");
    game.restore(&save);
    let count = |game: &mut Game| game.engine.objects().list(&mut game.lua.scope()).unwrap().len();
    assert_eq!(count(&mut game), 0);

    let mut without = Game::with(&[]);
    without.restore(&game.save());
    let mut with = Game::with(&[("pets", pets)]);
    with.restore(&without.save());
    assert_eq!(game.enable("pets"), ModStatus::Running);
    for game in [&mut with, &mut game] {
        assert_eq!(
            (game.said().as_str(), count(game), game.blamed().as_str()),
            ("Rex3true", 2, "")
        );
    }
}

#[test]
fn a_disabled_mod_that_had_no_objects_returns_with_none() {
    let intro =
        "Intro = ScriptObject() function Intro:Start() intro = self end CreateScriptObject('Intro')
                 function Intro:Stop() Hooks:Add('Show', 1, function() say('walk') end) end
                 Hooks:Add('Skip', 1, function() intro:Destroy() end)";
    let [mut saver, mut game, mut later] = [(); 3].map(|()| Game::with(&[("intro", intro)]));
    saver.call("Skip");
    game.disable("intro");
    game.restore(&saver.save());
    later.restore(&game.save());
    assert_eq!(game.enable("intro"), ModStatus::Running);
    for game in [&mut game, &mut later] {
        assert_eq!(game.engine.objects().list(&mut game.lua.scope()).unwrap().len(), 0);
        assert_eq!(game.call("Show"), "walk");
    }
}

#[test]
fn what_cannot_be_kept_is_reported_by_its_path() {
    let mut game = Game::with(&[(
        "bank",
        "storage.rate, storage.rule = (storage.rate or 0) + 1, print say('' .. storage.rate)",
    )]);
    game.disable("bank");
    let failure = game.failures.try_recv().unwrap().to_string();
    assert!(failure.contains("left out: storage.rule of mod 'bank' is a function"), "{failure}");
    game.enable("bank");
    assert_eq!(game.said(), "1 2");
}

#[test]
fn kept_data_goes_back_with_a_snapshot() {
    let mut game = Game::with(&[("bank", BANK)]);
    game.call("Pay");
    game.disable("bank");
    let snapshot = game.lua.snapshot().unwrap();
    for _ in 0..2 {
        game.enable("bank");
        assert_eq!(game.call("Pay") + " " + &game.call("Show"), "1.0.0 2:10");
        game.lua.restore(&snapshot).unwrap();
    }
}
