//! The signals that a restore's `Stop` raises are delivered as in play.

use super::Game;

const BAG: &str = "function Bag:Start() bag = self end function Bag:Stop() signal('died') end";
const RESPAWN: &str = "runProcess(function() while waitSignal('died') do waitFrames(1) CreateScriptObject('Bag') end end)";

#[test]
fn a_task_that_goes_on_as_if_something_had_died_is_reported() {
    for setup in [
        "CreateScriptObject('Bag')",
        "Level = ScriptObject() function Level:Start() CreateScriptObject('Bag') end
         CreateScriptObject('Level') bag:Destroy()",
    ] {
        let mut game = Game::new(&format!("{BAG} {setup} {RESPAWN}"));
        game.save_and_restore();
        let failures = game.failures.take();
        assert!(
            failures.len() == 1 && failures[0].contains("waits for the next frame"),
            "{failures:?}"
        );
    }
}

#[test]
fn one_that_answers_at_once_or_to_a_real_end_is_not() {
    let mut game = Game::new(
        "alive = 0 runProcess(function() while true do local _, by = waitSignal('count') alive = alive + by end end)
         function Bag:Start() signal('count', 1) end function Bag:Stop() signal('count', -1) end
         CreateScriptObject('Bag')",
    );
    (0..2).for_each(|_| game.save_and_restore());
    game.step();
    game.run("assert(alive == 1, alive)");

    let empty = Game::new("").save().unwrap();
    let mut game = Game::new(&format!("{BAG} CreateScriptObject('Bag') {RESPAWN}"));
    game.restore(&empty).unwrap();
    game.step();
    assert_eq!(game.count(), 1);
}
