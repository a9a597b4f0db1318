//! Which of the hooks that an old object's `Stop` adds are kept by a restore.

use super::Game;
use super::leftovers::adds_nothing;

#[test]
fn an_old_objects_stop_gives_back_what_its_start_has_removed() {
    for (add, remove) in [
        ("Hooks:Add('Ping', 'input', walk)", "Hooks:Remove('Ping', 'input')"),
        ("Hooks:Add('Ping', Input, walk)", "Hooks:Remove('Ping', Input)"),
        ("SubscribeToEvent('Ping', walk)", "UnsubscribeFromEvent('Ping')"),
    ] {
        let mut first = Game::new(&format!(
            "nodes, Input = nil, {{}} function walk() note('walk') end {add}
             function Bag:Start() {remove} end
             function Bag:Stop() {add} Hooks:Add('Ping', 'wreck', function() note('wreck') end) end"
        ));
        let on_foot = first.save().unwrap();
        first.run("CreateScriptObject('Bag')");
        let driving = first.save().unwrap();
        let snapshot = first.lua.scope().write_snapshot(b"").unwrap();
        let mut resumed = Game::new("");
        resumed.lua.scope().read_snapshot(&snapshot).unwrap();
        for mut game in [first, resumed] {
            let saves = [(&on_foot, "walk"), (&driving, ""), (&driving, ""), (&on_foot, "walk")];
            for (save, heard) in saves {
                game.restore(save).unwrap();
                game.run("log = {} Hooks:Call('Ping') SendEvent('Ping')");
                assert_eq!(game.log(), heard, "{add}");
            }
        }
    }
}

#[test]
fn an_old_objects_stop_gives_back_a_hook_whichever_code_has_removed_it() {
    let many = "for n = 1, 2000 do Hooks:Add('Tick', n, walk) Hooks:Remove('Tick', n) end";
    for removal in [
        "function Bag:DelayedStart() take() end".into(),
        "function Bag:Update() take() end".into(),
        "function Bag:Start() self:runProcess(function() waitFrames(1) take() end) end".into(),
        "function Bag:enter() take() end after = Bag.enter".into(),
        "after = take".into(),
        "Door = ScriptObject() function Door:enter() take() self:Destroy() end
         function after() CreateScriptObject('Door'):enter() end"
            .into(),
        format!("function Bag:enter() {many} take() end after = Bag.enter"),
        format!("function after() {many} take() end"),
    ] {
        let mut first = Game::new(&format!(
            "nodes, after = nil, type function walk() note('walk') end Hooks:Add('Ping', 'input', walk)
             function take() Hooks:Remove('Ping', 'input') end
             function Bag:Stop() Hooks:Add('Ping', 'input', walk) Hooks:Add('Ping', {{}}, error) end {removal}"
        ));
        let on_foot = first.save().unwrap();
        first.run("after(CreateScriptObject('Bag'))");
        (0..2).for_each(|_| first.engine.step(&mut first.lua.scope(), 0.1).unwrap());
        first.run("Hooks:Call('Ping') assert(#log == 0)");
        let (snapshot, mut resumed) = (first.lua.scope().write_snapshot(b""), Game::new(""));
        resumed.lua.scope().read_snapshot(&snapshot.unwrap()).unwrap();
        for mut game in [first, resumed] {
            game.restore(&on_foot).unwrap();
            game.run("Hooks:Call('Ping')");
            assert_eq!((game.log(), game.failures.take()), ("walk".into(), vec![]), "{removal}");
        }
    }
}

/// A game whose `Bag` gives back the hook for `context`. `play` runs before that is added, and after it is removed.
fn restored_after(context: &str, play: &str) -> Game {
    let mut game = Game::new(&format!(
        "nodes = nil function walk() note('walk') end
         function visit(event, context) Hooks:Add(event, context, walk) Hooks:Remove(event, context) end
         function Bag:Stop() Hooks:Add('Ping', {context}, walk) end
         {play} Hooks:Add('Ping', {context}, walk)"
    ));
    let save = game.save().unwrap();
    game.run(&format!("CreateScriptObject('Bag') Hooks:Remove('Ping', {context}) {play}"));
    let (snapshot, mut resumed) = (game.lua.scope().write_snapshot(b""), Game::new(""));
    resumed.lua.scope().read_snapshot(&snapshot.unwrap()).unwrap();
    resumed.restore(&save).unwrap();
    resumed.run("Hooks:Call('Ping')");
    resumed
}

#[test]
fn a_hook_is_given_back_however_many_others_have_come_and_gone() {
    for (context, play) in [
        ("'input'", "for n = 1, 2000 do visit('Event' .. n, 1) end"),
        (
            "'input'",
            "for n = 1, 2000 do visit('Ping', 'input' .. n) visit('Ping', tostring({})) end",
        ),
        (
            "'input'",
            "for n = 1, 2000 do SubscribeToEvent('Done' .. n, walk) UnsubscribeFromEvent('Done' .. n) end",
        ),
        ("Bag", "for n = 1, 2000 do visit('Ping', {}) end"),
        ("5", "for n = 6, 2000 do visit('Ping', n) end"),
    ] {
        let mut game = restored_after(context, play);
        assert_eq!((game.log(), game.failures.take()), ("walk".into(), vec![]), "{play}");
    }
}

#[test]
fn a_stop_that_has_left_many_hooks_for_a_while_gives_none_back() {
    adds_nothing(
        "local count = 0
         function Bag:Start() count = count + 1 self.id = count end
         function Bag:Stop()
           local name = 'wreck' .. self.id
           Hooks:Add('Ping', name, function() ping() Hooks:Remove('Ping', name) end)
         end
         for n = 1, 500 do
           local bag = CreateScriptObject('Bag')
           if n ~= 250 then bag:Destroy() end
         end
         Hooks:Call('Ping')",
        "",
    );
}

#[test]
fn a_hook_that_a_stop_has_left_for_a_while_is_not_given_back() {
    adds_nothing(
        "function Bag:Stop() Hooks:Add('Ping', 'wreck', function() ping() Hooks:Remove('Ping', 'wreck') end) end
         CreateScriptObject('Bag'):Destroy() Hooks:Call('Ping') CreateScriptObject('Bag')",
        "",
    );
}

#[test]
fn what_has_been_removed_elsewhere_lets_no_stop_add_a_hook() {
    for script in [
        "function Bag:Start() self._key = {} Hooks:Add('Born', self._key, ping) Hooks:Remove('Born', self._key) end
         function Bag:Stop() Hooks:Add('Ping', self._key, ping) end",
        "for n = 1, 2000 do Hooks:Add('Ping', n, ping) Hooks:Remove('Ping', n) end n = 0
         function Bag:Stop() n = n + 1 Hooks:Add('Ping', 'bag' .. n, ping) end",
        "Hooks:Add('Ping', {}, ping) function Bag:Stop() Hooks:Add('Ping', {}, ping) end",
        "Hooks:Add('Ping', 'input', ping)
         function Bag:Stop() Hooks:Remove('Ping', 'input') Hooks:Add('Ping', 'input', ping) end",
        "function Bag:Stop() UnsubscribeFromEvent(nodes[1], 'Ping') SubscribeToEvent('Ping', ping) end
         SubscribeToEvent(nodes[1], 'Ping', ping)",
    ] {
        adds_nothing(&format!("{script} CreateScriptObject('Bag')"), "");
    }
}

/// Saves after `before`, runs `drive`, and restores in a game that has read a snapshot. `walk` has to
/// be heard once then.
#[track_caller]
fn gives_back(before: &str, drive: &str) {
    let mut game = Game::new(&format!(
        "nodes, Input, Other, own, set = nil, {{}}, {{}}, Hooks.new(), Hooks.new()
         function walk() note('walk') end function idle() end {before}"
    ));
    let save = game.save().unwrap();
    game.run(&format!("bag = CreateScriptObject('Bag') {drive}"));
    let (snapshot, mut resumed) = (game.lua.scope().write_snapshot(b""), Game::new(""));
    resumed.lua.scope().read_snapshot(&snapshot.unwrap()).unwrap();
    resumed.restore(&save).unwrap();
    resumed.run("Hooks:Call('Ping') own:Call('Ping') SendEvent(Input, 'Ping')");
    assert_eq!((resumed.log(), resumed.failures.take()), ("walk".into(), vec![]), "{before}");
}

#[test]
fn a_hook_is_known_by_its_own_context_set_and_sender() {
    for (add, remove, other) in [
        (
            "Hooks:Add('Ping', Input, walk)",
            "Hooks:Remove('Ping', Input)",
            "Hooks:Add('Ping', {}, idle)",
        ),
        (
            "Hooks:Add('Ping', walk, walk)",
            "Hooks:Remove('Ping', walk)",
            "Hooks:Add('Ping', idle, idle)",
        ),
        ("own:Add('Ping', 1, walk)", "own:Remove('Ping', 1)", "set:Add('Ping', 1, idle)"),
        (
            "SubscribeToEvent(Input, 'Ping', walk)",
            "UnsubscribeFromEvent(Input, 'Ping')",
            "SubscribeToEvent(Other, 'Ping', idle)",
        ),
    ] {
        let stop = format!("function Bag:Stop() Hooks:Add('Ping', {{}}, walk) {add} end");
        gives_back(&format!("{add} {stop}"), &format!("{remove} {other}"));
        // The game starts in the vehicle, so that only its `Stop` ever adds the hook.
        let class = format!("function Bag:Start() {remove} end function Bag:Stop() {add} end");
        gives_back(&format!("{class} CreateScriptObject('Bag'):Destroy()"), other);
    }
}

#[test]
fn an_object_remembers_what_it_has_removed_through_many_later_removals() {
    gives_back(
        "for n = 1, 200 do Hooks:Add('Other', n, idle) end Hooks:Add('Ping', Input, walk)
         function Bag:Stop() Hooks:Add('Ping', Input, walk) end
         function Bag:Start()
           Hooks:Remove('Ping', Input)
           for _ = 1, 250 do local tween = {} Hooks:Add('Ping', tween, idle) Hooks:Remove('Ping', tween) end
         end",
        "",
    );
}

#[test]
fn a_task_that_a_stop_starts_can_give_a_hook_back() {
    gives_back(
        "Hooks:Add('Ping', 1, walk) function Bag:Stop() runProcess(Hooks.Add, Hooks, 'Ping', 1, walk) end",
        "Hooks:Remove('Ping', 1)",
    );
}

#[test]
fn any_number_of_hooks_that_were_removed_at_once_are_given_back() {
    gives_back(
        "local heard = 0
         local function count() heard = heard + 1 if heard == 2000 then walk() end end
         function Bag:Stop() for n = 1, 1000 do Hooks:Add('Ping', n, count) own:Add('Ping', 'npc' .. n, count) end end
         Bag.Stop()",
        "function Bag:freeze() for n = 1, 1000 do Hooks:Remove('Ping', n) own:Remove('Ping', 'npc' .. n) end end
         bag:freeze()",
    );
}

#[test]
fn a_mods_hook_of_the_same_name_is_another() {
    let mut game = Game::new(
        "function Bag:Stop() Hooks:Add('Ping', 1, error) SubscribeToEvent('Ping', error) end
         CreateScriptObject('Bag')",
    );
    game.add_mod("sounds", "Hooks:Add('Ping', 1, type) Hooks:Remove('Ping', 1) SubscribeToEvent('Ping', type) UnsubscribeFromEvent('Ping')");
    game.save_and_restore();
    game.run("Hooks:Call('Ping') SendEvent('Ping')");
    assert_eq!(game.failures.take(), [""; 0]);
}

#[test]
fn hooks_that_have_run_out_let_no_stop_add_one() {
    for script in [
        "for n = 1, 5 do local tween = {} Hooks:Add('Ping', tween, ping) Hooks:Remove('Ping', tween) end
         function Bag:Stop() Hooks:Add('Ping', {}, ping) end",
        "function Bag:Stop() Hooks:Add('Ping', 'shake', function() ping() Hooks:Remove('Ping', 'shake') end) end
         Crate = ScriptObject() Crate.Stop = Bag.Stop CreateScriptObject('Crate'):Destroy() Hooks:Call('Ping')",
        "count = 0 function Bag:Start() count = count + 1 self._id = count Hooks:Add('Ping', count, ping) end
         function Bag:Stop() Hooks:Remove('Ping', self._id) Hooks:Add('Ping', self._id, error) end",
    ] {
        adds_nothing(&format!("{script} CreateScriptObject('Bag')"), "");
    }
}

#[test]
fn the_record_does_not_grow_with_play() {
    let mut game = Game::new(
        "count = 0
         function Bag:play()
           for _ = 1, 2000 do
             count = count + 1
             for _, context in ipairs { count, 'npc' .. count, {}, tostring({}) } do
               Hooks:Add('Ping', context, type) Hooks:Remove('Ping', context) Hooks:Remove('Pong', context)
             end
           end
           collectgarbage() collectgarbage()
         end
         bag = CreateScriptObject('Bag')",
    );
    let [_, early, .., late] = [(); 6].map(|()| {
        game.run("bag:play()");
        game.lua.scope().memory_used()
    });
    assert!(late < early + 100_000, "{early} to {late}");
}

#[test]
fn busy_code_does_not_crowd_out_a_hook_of_other_code() {
    for (context, other) in [("Input", "{}"), ("5", "n + 5")] {
        let play = format!(
            "for n = 1, 2000 do local it = {other} Hooks:Add('Ping', it, type) Hooks:Remove('Ping', it) end"
        );
        gives_back(
            &format!(
                "{play} Hooks:Add('Ping', {context}, walk)
                 function Bag:Stop() Hooks:Add('Ping', {{}}, type) Hooks:Add('Ping', {context}, walk) end"
            ),
            &format!("Hooks:Remove('Ping', {context}) {play}"),
        );
    }
}
