//! The tasks that outlast a restore hear only of what has really come or gone.

use super::Game;

const COUNTING: &str = "
    heard, Level = 0, ScriptObject()
    runProcess(function() while waitSignal('died') do waitFrames(1) heard = heard + 1 end end)
    function Bag:Start() bag = self end function Bag:Stop() signal('died') end
    function Level:Start() CreateScriptObject('Bag') end";

#[track_caller]
fn has_heard(game: &mut Game, count: u32) {
    (0..2).for_each(|_| game.step());
    game.run(&format!("assert(heard == {count}, heard)"));
}

#[test]
fn an_object_that_comes_back_has_not_died() {
    for stop in ["", "function Bag:Stop() runProcess(signal, 'died') end"] {
        let mut game = Game::new(&format!("{COUNTING} {stop} CreateScriptObject('Bag')"));
        (0..3).for_each(|_| game.save_and_restore());
        has_heard(&mut game, 0);
        game.run("bag:Destroy()");
        has_heard(&mut game, 1);
    }
}

#[test]
fn what_died_before_the_save_is_heard_of_once_in_each_state() {
    let mut game = Game::new(&format!("{COUNTING} CreateScriptObject('Level') bag:Destroy()"));
    has_heard(&mut game, 1);
    let save = game.save().unwrap();
    let begun = Game::new(&format!("{COUNTING} CreateScriptObject('Level')"));
    for mut game in [game, begun, Game::new(COUNTING)] {
        for _ in 0..2 {
            game.restore(&save).unwrap();
            has_heard(&mut game, 1);
        }
    }
}
