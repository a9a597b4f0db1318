//! The example `adventure`.

use crate::{Ran, example, run, script};

fn play(name: &str, text: &str, actions: &str) -> Ran {
    let path = script(&format!("adventure/{name}"), text);
    run(example("adventure").arg(path).args(actions.split_whitespace()))
}

#[track_caller]
fn assert_in_order(ran: &Ran, status: i32, parts: &[&str]) {
    assert_eq!(ran.status, status, "{ran:?}");
    parts.iter().fold(ran.out.as_str(), |rest, part| {
        rest.split_once(part)
            .unwrap_or_else(|| panic!("no {part:?} in its place in\n{}", ran.out))
            .1
    });
}

#[test]
fn its_own_story_plays_to_the_end() {
    let ran = run(&mut example("adventure"));
    let story =
        ["the study", "Locked.", "walks to lamp", "your key", "butler is removed", "Free at"];
    assert_in_order(&ran, 0, &story);
    assert!(ran.out.ends_with("\ninventory: lamp, key\n"));
}

#[test]
fn the_default_pickup_walks_animates_and_adds_the_item_once() {
    let ran = play("empty.lua", "", "pickup cup look cup pickup cup pickup a..b");
    let steps = ["walks to cup", "arrived_player", "animation pickup", "cup goes into", "Nothing"];
    assert_in_order(&ran, 0, &steps);
    assert!(ran.out.ends_with("\ninventory: cup, a..b\n"));
}

#[test]
fn an_action_lasts_until_its_tasks_end_or_it_says_that_it_is_done() {
    let text = "function use_bell()
          runProcess(function() waitSeconds(2) print('rung') actiondone() waitSeconds(9) pickupItem('echo') end)
        end
        function use_rope() runProcess(function() waitSeconds(1) print('pulled') end) end
        function pickup_cat() actorSays('cat', { 'No.', 'Never.' }) end";
    let ran = play("lasts.lua", text, "use bell use rope pickup cat use rope");
    let steps =
        ["rung", "> use rope", "pulled", "cat: No.", "Never.", "> use rope", "inventory: echo"];
    assert_in_order(&ran, 0, &steps);
}

#[test]
fn states_hold_any_value_and_modules_come_from_the_scripts_folder() {
    script("adventure/rooms/cellar.lua", "waitFrames(2) return 'cellar'");
    let text = "function enter_room()
          local list = {}
          assert(getGameState('list') == nil and getActorState('cat', 'fed') == nil)
          setGameState('list', list) setActorState('cat', 'fed', false)
          assert(getGameState('list') == list and getActorState('cat', 'fed') == false)
          assert(getActorState('dog', 'fed') == nil and hasItem('cellar') == false)
          actorSays('cat', {}) waitSignal('finishedspeaking_cat')
          actorGotoTarget('cat', { x = 1, y = 2 }) waitSignal('arrived_cat')
          pickupItem(require 'rooms.cellar')
          assert(hasItem('cellar'))
        end";
    assert_in_order(&play("states.lua", text, ""), 0, &["walks to 1, 2", "inventory: cellar"]);
}

#[test]
fn a_signal_that_cannot_come_is_named_with_its_place() {
    let text = "function use_door()
          actorGotoTarget('player', 'door')
          waitSignal('arived_player')
        end";
    let patrol = "\nrunProcess(function() while true do waitSeconds(1) end end)";
    for (name, text) in
        [("stuck.lua", text.to_owned()), ("busy_stuck.lua", format!("{text}{patrol}"))]
    {
        let ran = play(name, &text, "use door");
        assert_eq!(ran.status, 1);
        assert!(
            ran.err.contains("task use_door waits for the signal 'arived_player' at "),
            "{ran:?}"
        );
        assert!(ran.err.ends_with("stuck.lua:3\n"), "{ran:?}");
    }
}

#[test]
fn a_signal_that_a_later_action_raises_is_not_stuck() {
    let text = "function enter_room() waitSignal('bell') pickupItem('tip') end
        function ring_bell() signal('bell') end";
    assert_in_order(&play("later.lua", text, "ring bell"), 0, &["inventory: tip"]);
}

#[test]
fn a_patrol_does_not_keep_the_game_going_for_ever_and_a_long_sleep_ends() {
    let text = "function enter_room()
          runProcess(function() while true do actorGotoTarget('guard', 'gate') waitSignal('arrived_guard') end end)
        end
        function use_bed() waitSeconds(400) pickupItem('dream') end";
    assert_in_order(&play("patrol.lua", text, "use bed pickup key"), 0, &["inventory: dream, key"]);
}

#[test]
fn an_action_that_fails_is_reported_and_the_next_one_runs() {
    let ran = play(
        "fails.lua",
        "function use_axe() waitFrames(1)\nerror('blunt') end",
        "use axe pickup log",
    );
    assert_in_order(&ran, 1, &["inventory: log"]);
    assert!(ran.err.contains("in task 'use_axe'") && ran.err.contains("fails.lua:2: blunt\nstack"));
}

#[test]
fn a_verb_without_a_noun_is_wrong_usage_and_a_broken_script_is_an_error() {
    assert_eq!(play("usage.lua", "", "pickup").status, 2);
    let ran = play("broken.lua", "function", "");
    assert!(ran.status == 1 && ran.err.contains("broken.lua:1:"), "{ran:?}");
}
