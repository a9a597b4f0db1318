//! The hooks that a `Stop` had left in the game that saved.

use super::Game;

/// The hooks for walking, which only a `Stop` ever adds, and which the game's own code removes.
const WALKING: [(&str, &str); 5] = [
    ("Hooks:Add('Ping', 'input', walk)", "Hooks:Remove('Ping', 'input')"),
    ("Hooks:Add('Ping', Input, walk)", "Hooks:Remove('Ping', Input)"),
    ("Hooks:Add('Ping', walk, walk)", "Hooks:Remove('Ping', walk)"),
    ("SubscribeToEvent('Ping', walk)", "UnsubscribeFromEvent('Ping')"),
    ("runProcess(Hooks.Add, Hooks, 'Ping', 7, walk)", "Hooks:Remove('Ping', 7)"),
];

fn starting_in_a_vehicle((add, remove): (&str, &str)) -> String {
    format!(
        "local Input = {{}}
         function walk() note('walk') end
         function Bag:Stop() Hooks:Add('Ping', {{}}, function() end) {add} end
         function enter() {remove} bag = CreateScriptObject('Bag') end
         nodes, bag = nil, CreateScriptObject('Bag')"
    )
}

fn heard(game: &mut Game) -> String {
    game.run("log = {} Hooks:Call('Ping') SendEvent('Ping')");
    assert_eq!(game.failures.take(), [""; 0]);
    game.log()
}

#[test]
fn a_hook_that_a_stop_had_left_in_the_game_that_saved_is_given_back() {
    for script in WALKING.map(starting_in_a_vehicle) {
        let mut game = Game::new(&script);
        let driving = game.save().unwrap();
        game.run("bag:Destroy()");
        let on_foot = game.save().unwrap();
        game.run("enter()");
        let edited = Game::new(&format!("\n\n{script}"));
        for mut game in [game, Game::new(&script), edited] {
            for (save, walking) in [(&driving, ""), (&on_foot, "walk"), (&on_foot, "walk")] {
                game.restore(save).unwrap();
                assert_eq!(heard(&mut game), walking, "{script}");
                assert_eq!(&game.save().unwrap(), save, "{script}");
            }
        }
    }
}

#[test]
fn a_mod_has_its_own_list_of_what_a_stop_has_left() {
    let script = "Car = ScriptObject() function Car:Stop() Hooks:Add('Ping', 1, function() SendEvent('Walk') end) end
                  local car = CreateScriptObject('Car') SubscribeToEvent('Leave', function() car:Destroy() end)";
    let start = || {
        let mut game = Game::new(
            "function Bag:Stop() Hooks:Add('Ping', 1, error) end CreateScriptObject('Bag')
             SubscribeToEvent('Walk', function() note('walk') end)",
        );
        game.add_mod("cars", script);
        game
    };
    let (mut first, mut later) = (start(), start());
    first.run("SendEvent('Leave')");
    later.restore(&first.save().unwrap()).unwrap();
    assert_eq!(heard(&mut later), "walk");
}

#[test]
fn a_wreck_in_the_game_that_saved_makes_no_room_for_another() {
    for context in [
        "{}",
        "function() end",
        "self._key",
        "self._fx.key",
        "self.node",
        "'wreck' .. self._number",
    ] {
        let script = format!(
            "count = 0 function Bag:Start() count = count + 1 self._key, self._fx, self._number = {{}}, {{ key = {{}} }}, count end
             function Bag:Stop() Hooks:Add('Ping', {context}, function() note('wreck') end) end
             CreateScriptObject(nodes[1], 'Bag')"
        );
        let mut first = Game::new(&script);
        first.run("CreateScriptObject(nodes[2], 'Bag'):Destroy()");
        let (save, mut later) = (first.save().unwrap(), Game::new(&script));
        later.restore(&save).unwrap();
        let doubts = later.failures.take();
        assert_eq!(doubts.len(), usize::from(context.starts_with("self.")), "{context}");
        assert!(doubts.iter().all(|it| it.contains("keep that in a global")), "{doubts:?}");
        first.restore(&save).unwrap();
        assert_eq!([heard(&mut first), heard(&mut later)], ["wreck", ""], "{context}");
    }
}

#[test]
fn a_restored_save_is_written_the_same_until_a_hook_comes_or_goes() {
    let script = "function Bag:Stop() Hooks:Add('Ping', self.name, type) end
                  function wreck(name) local bag = CreateScriptObject('Bag') bag.name = name bag:Destroy() end";
    let lists = |save: &[u8], name: &str| save.windows(name.len()).any(|it| it == name.as_bytes());
    let (mut first, mut later) = (Game::new(script), Game::new(script));
    let empty = first.save().unwrap();
    first.run("wreck('early')");
    let save = first.save().unwrap();
    first.restore(&empty).unwrap();
    assert_eq!(first.save().unwrap(), empty);

    later.run("wreck('stray') Hooks:Add('Ping', 'played', type)");
    later.restore(&save).unwrap();
    let (snapshot, mut resumed) = (later.lua.scope().write_snapshot(b""), Game::new(""));
    resumed.lua.scope().read_snapshot(&snapshot.unwrap()).unwrap();
    assert_eq!(resumed.save().unwrap(), save);
    resumed.run("wreck('late')");
    let save = resumed.save().unwrap();
    assert_eq!(
        ["early", "stray", "played", "late"].map(|name| lists(&save, name)),
        [false, false, true, true]
    );
}

/// What is heard in a new game of the script `later`, which has restored what `play` has led to.
fn heard_later(script: &str, play: &str, later: &str) -> String {
    let common = "nodes = nil function walk() note('walk') end Intro, Input = ScriptObject(), {}";
    let mut first = Game::new(&format!("{common} {script}"));
    first.run(play);
    let mut later = Game::new(&format!("{common} {later}"));
    later.restore(&first.save().unwrap()).unwrap();
    heard(&mut later)
}

#[test]
fn a_hook_stays_on_the_list_whoever_takes_it_away_for_a_while() {
    for (add, remove) in WALKING {
        let script = format!(
            "function Intro:Stop() {add} end intro = CreateScriptObject('Intro')
             function Bag:Start() {remove} end function Bag:Stop() {add} end"
        );
        for pause in ["CreateScriptObject('Bag'):Destroy()".into(), format!("{remove} {add}")] {
            let play = format!("intro:Destroy() {pause}");
            assert_eq!(heard_later(&script, &play, &script), "walk", "{pause}");
        }
    }
}

#[test]
fn an_object_may_hold_what_its_hook_is_about() {
    let script = "function Intro:Start() self._input = Input end
                  function Intro:Stop() Hooks:Add('Ping', self._input, walk) end
                  intro = CreateScriptObject('Intro')";
    assert_eq!(heard_later(script, "intro:Destroy()", script), "walk");
}

#[test]
fn a_wreck_neither_gives_its_place_to_another_hook_nor_takes_that_ones() {
    let smoke = "Hooks:Add('Ping', {}, function() end)";
    let script = format!(
        "function Bag:Stop() {smoke} end
         function Intro:Stop() {smoke}
           Hooks:Add('Ping', Input, function() note('game over') end)
         end
         intro = CreateScriptObject('Intro')"
    );
    let moved = format!("\n{script}");
    for (play, later, heard) in [
        ("CreateScriptObject('Bag'):Destroy()", &script, ""),
        ("CreateScriptObject('Bag'):Destroy()", &moved, ""),
        ("intro:Destroy() Hooks:Remove('Ping', Input)", &script, ""),
        ("CreateScriptObject('Bag'):Destroy() intro:Destroy()", &moved, "game over"),
    ] {
        assert_eq!(heard_later(&script, play, later), heard, "{play}");
    }
}

#[test]
fn a_stop_that_adds_a_standing_hook_again_puts_it_on_the_list() {
    let script = "nodes = nil function Bag:Start() bag = self end CreateScriptObject('Bag')
                  function Bag:Stop() Hooks:Add('Ping', 1, function() note('walk') end) end";
    let (mut first, mut later) = (Game::new(script), Game::new(script));
    let start = first.save().unwrap();
    first.run("bag:Destroy()");
    first.restore(&start).unwrap();
    first.run("bag:Destroy()");
    later.restore(&first.save().unwrap()).unwrap();
    assert_eq!(heard(&mut later), "walk");
}

#[test]
fn a_shared_table_is_known_by_its_name_whenever_it_is_made_and_whoever_hooks_on_it() {
    for (declaration, context, definition) in [
        ("", "Keys", "Keys = {}"),
        ("local keys", "keys", "keys = function() end"),
        ("", "require 'keys'", "package.preload.keys = function() return {} end"),
    ] {
        let script = format!(
            "{declaration}
             function Intro:Stop() Hooks:Add('Ping', {context}, function() walk() end) end
             function Bag:Start() Hooks:Remove('Ping', {context}) end
             function Bag:Stop() Hooks:Add('Ping', {context}, function() walk() end) end
             intro = CreateScriptObject('Intro') {definition}"
        );
        for play in ["intro:Destroy()", "intro:Destroy() CreateScriptObject('Bag'):Destroy()"] {
            assert_eq!(heard_later(&script, play, &script), "walk", "{context}: {play}");
        }
    }
}

#[test]
fn wrecks_that_a_global_points_to_do_not_pile_up() {
    super::leftovers::adds_nothing(
        "function Bag:Start() self._key = {} end
         function Bag:Stop() last = self._key Hooks:Add('Ping', last, ping) end
         CreateScriptObject('Bag'):Destroy() CreateScriptObject('Bag')",
        "",
    );
}
