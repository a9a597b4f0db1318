//! A restored `Start` creates again what had been destroyed before the save. That changes no hook.

use super::same_hooks::{heard, holds, start};

const LEVEL: &str = "Level = ScriptObject() function Level:Start() CreateScriptObject('Intro') end";

#[test]
fn the_stop_of_what_was_collected_counts_for_no_hook_again() {
    let script = "Level, coins, storage.got = ScriptObject(), {}, 0
        function Level:Start() for at = 1, 3 do coins[at] = CreateScriptObject('Bag') end end
        function Bag:Stop()
          storage.got = storage.got + 1
          if storage.got == 3 then Hooks:Add('Ping', 'won', over) end
        end
        CreateScriptObject('Level')";
    holds(script, &["coins[1]:Destroy()", "coins[2]:Destroy()"]);
}

#[test]
fn a_screen_that_was_dismissed_stays_away() {
    for (method, context) in [("Start", "'screen'"), ("Stop", "'screen'"), ("Stop", "Game")] {
        let script = format!(
            "{LEVEL} function Intro:Start() intro = self if show == 'Start' then add() end end
             function Intro:Stop() if show == 'Stop' then add() end end
             show = '{method}' function add() Hooks:Add('Ping', {context}, over) end
             CreateScriptObject('Level')"
        );
        let mut saver = start(&script);
        saver.run("intro:Destroy()");
        let shown = saver.save().unwrap();
        saver.run(&format!("Hooks:Remove('Ping', {context})"));
        let dismissed = saver.save().unwrap();
        for mut game in [saver, start(&script)] {
            game.run(&format!("Hooks:Remove('Ping', {context})"));
            for (save, expected) in [(&dismissed, ""), (&shown, "over")] {
                game.restore(save).unwrap();
                assert_eq!(heard(&mut game), (expected.into(), vec![]), "{script}");
            }
        }
    }
}

#[test]
fn a_title_that_was_closed_leaves_the_input_to_the_saved_objects() {
    for set in ["_G[mode]", "function() note(mode) end"] {
        let script = format!(
            "{LEVEL} function set(mode) Hooks:Add('Ping', 'input', {set}) end
             function Intro:Start() intro = self set('over') end function Intro:Stop() set('walk') end
             function enter() set('drive') end function Bag:Stop() set('walk') end
             CreateScriptObject('Level')"
        );
        holds(&script, &["intro:Destroy()", "CreateScriptObject('Bag')", "bag:Destroy()"]);
    }
}

#[test]
fn what_it_takes_away_comes_back_if_the_game_had_set_it_again() {
    let script = format!(
        "{LEVEL} function Intro:Start() intro = self Hooks:Remove('Ping', 1) end CreateScriptObject('Level')"
    );
    let mut game = start(&script);
    game.run("intro:Destroy() Hooks:Add('Ping', 1, walk)");
    for _ in 0..2 {
        game.save_and_restore();
        assert_eq!(heard(&mut game), ("walk".into(), vec![]));
    }
}

#[test]
fn one_that_its_creator_destroys_at_once_does_as_in_play() {
    holds(
        "Level = ScriptObject() function Level:Start() CreateScriptObject('Intro'):Destroy() end
         function Intro:Start() Hooks:Add('Ping', 1, walk) Hooks:Add('Ping', 2, over) end
         function Intro:Stop() Hooks:Remove('Ping', 2) end CreateScriptObject('Level')",
        &[],
    );
}

#[test]
fn one_that_apply_attributes_creates_can_set_a_hook_up_for_good() {
    let mut game = start(
        "function Intro:Start() if not is_set then is_set = true Hooks:Add('Ping', 1, walk) end end
         function Bag:ApplyAttributes() CreateScriptObject('Intro') end CreateScriptObject('Bag')",
    );
    let save = game.save().unwrap();
    game.restore(&save).unwrap();
    assert_eq!(heard(&mut game), ("walk".into(), vec![]));
}
