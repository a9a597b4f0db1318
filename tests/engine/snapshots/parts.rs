//! Each part of the engine goes on in a new state, wherever the game is stopped.

use super::Game;
use lua_safe::{Budget, Local};

/// Plays a script straight through, and then moves it to a new state before every frame.
#[track_caller]
fn check(script: &str, frames: usize, expected: &str) {
    assert_eq!(Game::started(script).play(frames), expected, "straight through");
    let mut game = Game::started(script);
    let mut lines = game.output();
    for _ in 0..frames {
        game = game.moved();
        game.step();
        lines.extend(game.output());
    }
    assert_eq!(lines.join(" | ").replace('\t', " "), expected, "with snapshots");
}

#[test]
fn tasks_wake_in_their_order_and_keep_their_handles() {
    let script = "
        local done, failed = runProcess(function() end), runProcess(function() waitSignal(print) end)
        failed:cancel()
        local late = runProcess(function() waitFrames(1) waitSeconds(1/60) print('late') end)
        runProcess(function() waitFrames(2) print('early') end)
        runProcess(function() print(waitSignal(late, 3/60)) print(done:status(), failed:status(), late:status()) end)
        local never = runProcess(function() waitSeconds(math.huge) end)
        runProcess(function() print(waitSignal('mail')) waitFrames(4) never:cancel() print(never:status()) end)
        queue('mail', 7)";
    check(script, 6, "true 7 queued | early | late | false | done cancelled done | cancelled");
}

#[test]
fn a_task_still_ends_with_its_object_and_so_does_one_that_a_waiting_handler_starts() {
    let script = "
        Bee = ScriptObject()
        function Bee:Start()
          self:runProcess(function() for n = 1, 9 do waitFrames() print('buzz', n) end end)
          Hooks:Add('Wake', self, function() waitFrames() runProcess(function() waitFrames(3) print('too late') end) end)
        end
        local bee = CreateScriptObject('Bee')
        runProcess(function() Hooks:Call('Wake') waitFrames() bee:Destroy() print(pcall(bee.GetNode, bee)) end)";
    check(script, 6, "buzz 1 | buzz 2 | true nil");
}

#[test]
fn objects_keep_their_order_their_nodes_and_their_delayed_start() {
    let script = "
        Cog = ScriptObject()
        Cog.__tostring = function(self) return 'cog ' .. self.n end
        function Cog:DelayedStart() print('delayed', self) end
        function Cog:Update() print(self) if self.n == 1 and not made then made = true make(self, 3) end end
        function Cog:Stop() print('stop', self) end
        function make(node, n) local cog = CreateScriptObject(node, 'Cog') cog.n = n return cog end
        local first = make(new_node(5), 1)
        make(nil, 2).Update = false
        Cog.__tostring = nil
        runProcess(function() waitFrames(3) print(first:GetNode():id()) first:Destroy() print(first) end)";
    let expected = "delayed cog 1 | delayed cog 2 | cog 1 | delayed cog 3 | cog 1 | cog 3 | 5 | \
                    stop cog 1 | stop cog 3 | cog 1";
    check(script, 4, expected);
}

#[test]
fn a_class_file_and_a_module_do_not_run_again() {
    let script = "
        runProcess(function() local slow = require 'lib.slow' waitFrames() print(slow == require 'lib/slow') end)
        runProcess(function() print(require('lib/slow').word) end)
        runProcess(function() for _ = 1, 2 do CreateScriptObject('pet.lua', 'Pet') waitFrames() end end)";
    check(script, 5, "slow loads | pet loads | slow | true");
}

#[test]
fn what_scripts_have_added_to_the_engines_tables_stays() {
    let script = "
        Old = ScriptObject()
        getmetatable(Old).__index.Greet = function() return 'hello' end
        Hooks.extra, SendEvent, send = 'extra', nil, SendEvent
        SubscribeToEvent('Ping', function() print('ping') end)
        runProcess(function()
          waitFrames()
          New = ScriptObject()
          print(CreateScriptObject('New'):Greet(), Hooks.extra, SendEvent, Old.Start == New.Start)
          send('Ping')
        end)";
    check(script, 1, "hello extra nil true | ping");
}

#[test]
fn the_engines_values_keep_their_types_and_what_they_share() {
    let script = "
        local map, shared, buffer = VariantMap(), {}, VectorBuffer()
        local at = Vector3(1, 2, 3)
        shared[1], shared[2] = at, at
        map.Self, map.Float, map.Hash, map.List = map, Variant('Float', 1.5), StringHash('a'), { 'x', 'y' }
        map.Node, map.Turn = new_node(9), Quaternion(0, 90, 0)
        buffer:WriteInt(1) buffer:WriteInt(2) buffer:Seek(4)
        SubscribeToEvent('Update', function(_, data) kept = kept or data end)
        runProcess(function()
          waitFrames(2)
          shared[1].x = 7
          print(shared[2].x, rawequal(map.Self:GetVariantMap(), map), map.Float.typeName, map.Hash:GetUInt())
          print(map.List:GetStringVector()[2], map.Node.typeName, map.Turn.typeName, buffer:ReadInt())
          print((pcall(function() kept.TimeStep = 1 end)))
        end)";
    check(script, 2, "7 true Float 97 | y VoidPtr Quaternion 2 | false");
}

#[test]
fn an_error_after_a_wait_names_its_handler() {
    let script = "
        Door = ScriptObject()
        function Door:Start()
          Hooks:Add('Knock', self, function() self:Destroy() waitFrames() error('gone', 0) end)
          waitFrames()
          error('stuck', 0)
        end
        runProcess(function() CreateScriptObject('Door') Hooks:Call('Knock') print('on') end)";
    let straight = Game::started(script).play(2);
    assert!(
        straight.contains("in Start of Door #1: stuck") && straight.contains("in hook 'Knock'")
    );
    let mut game = Game::started(script).moved();
    let first = game.play(1);
    assert_eq!(straight, format!("on | {first} | {}", game.moved().play(1).replace("on | ", "")));
}

#[test]
fn the_rest_of_a_fixed_step_is_kept() {
    let mut game = Game::started("Hooks:Add('FixedUpdate', 1, function() print('step') end)");
    game.step_by(0.01);
    let mut game = game.moved();
    game.step_by(0.01);
    assert_eq!(game.output(), ["step"]);
}

#[test]
fn what_has_run_away_stays_switched_off() {
    let mut game = Game::started(
        "local function spin() print('spin') while true do end end
         Top = ScriptObject() Top.PostUpdate = function() spin() end
         CreateScriptObject('Top')
         Hooks:Add('Update', 1, spin) Hooks:Add('Update', 2, spin)
         Hooks:Add('Update', 3, function() print('calm') end)",
    );
    game.lua.scope().set_budget(Budget::Work(100_000));
    for _ in 0..2 {
        game.engine.step(&mut game.lua.scope(), 0.0).unwrap_err();
    }
    let mut game = game.moved();
    game.lua.scope().set_budget(Budget::Work(100_000));
    game.run("CreateScriptObject('Top')");
    assert_eq!(game.play(1), "calm");
}

#[test]
fn what_belongs_to_an_object_of_the_hosts_goes_with_it_afterwards() {
    let mut game = Game::started(
        "node = new_node(1)
         Lamp = ScriptObject() function Lamp:Stop() print('out') end
         CreateScriptObject(node, 'Lamp')
         hooks_of(node):Add('Hit', 1, function() print('hit') end)
         Hooks:Add('Update', node, function() print('update') end)
         SubscribeToEvent(node, 'Moved', function() print('moved') end)",
    )
    .moved();
    let s = &mut *game.lua.scope();
    let node: Local = s.global("node").unwrap();
    for _ in 0..2 {
        game.engine.hooks().call_on(s, node, "Hit", ()).unwrap();
        game.engine.events().send_from(s, node, "Moved", lua_safe::Nil).unwrap();
        game.engine.step(s, 0.0).unwrap();
        game.engine.objects_destroyed(s, &[node]).unwrap();
    }
    assert_eq!(*game.printed.lock().unwrap(), ["hit", "moved", "update", "out"]);
}

#[test]
fn a_task_can_wait_while_the_engine_looks_up_a_class() {
    let script = "
        local late = ScriptObject()
        function late:Start() waitFrames() print('starts') end
        setmetatable(_G, { __index = function(_, name) waitFrames() return name == 'Late' and late or nil end })
        runProcess(function() print(getmetatable(CreateScriptObject('Late')) == late) end)
        runProcess(function() print(CreateScriptObject('pet.lua', 'Pet') ~= nil) end)
        runProcess(function() print((select(2, pcall(function() CreateScriptObject('None') end)):match('^[^(]*'))) end)
        runProcess(setfenv(function() print(CreateScriptObject('Own') ~= nil) end,
          { Own = ScriptObject(), print = print, CreateScriptObject = CreateScriptObject }))";
    let expected =
        "pet loads | true | true | game.lua:7: no script object class 'None'  | starts | true";
    check(script, 3, expected);
}

#[test]
fn a_task_can_wait_while_the_engine_looks_up_a_handler() {
    let script = "
        local brain = {}
        function brain:Think() print('thinks', self == brain) end
        ai = setmetatable({}, { __index = function(_, name) waitFrames() return name == 'brain' and brain or nil end })
        SubscribeToEvent('Tick', 'ai.brain:Think')
        Imp = ScriptObject()
        local imp, base = CreateScriptObject('Imp'), getmetatable(Imp).__index
        imp:SubscribeToEvent('Tock', 'Imp:Jump')
        setmetatable(Imp, { __index = function(_, name)
          if name ~= 'Jump' then return base[name] end
          waitFrames()
          return function(self) print('jumps', self == imp) end
        end })
        Imp = nil
        runProcess(function() SendEvent('Tick') SendEvent('Tock') print('sent') end)";
    check(script, 4, "thinks true | jumps true | sent");
}

#[test]
fn a_phase_leaves_out_the_same_objects() {
    let script = "
        Lazy, Plain, asked = ScriptObject(), ScriptObject(), 0
        local lazy, plain = CreateScriptObject('Lazy'), CreateScriptObject('Plain')
        setmetatable(Lazy, { __index = function(_, name) if name == 'Update' then asked = asked + 1 end end })
        local frame = 0
        Hooks:Add('PostUpdate', 1, function()
          frame = frame + 1
          if frame == 1 then rawset(plain, 'Update', function() print('raw') end) end
          if frame == 3 then function Plain.Update() end end
          print(asked)
        end)";
    check(script, 5, "2 | 2 | 2 | raw | 4 | raw | 4");
}

#[test]
fn a_snapshot_holds_none_of_the_engines_private_code() {
    let snapshot = Game::started(super::fixture::GAME).write();
    let has = |text: &str| snapshot.windows(text.len()).any(|bytes| bytes == text.as_bytes());
    assert!(has("function waitable.loop") && has("function Guard:Start"));
    assert!(!has("modules.lists") && !has("lists.bucket"));
}

/// The engine uses a class's record again, and with it the metatable of its destroyed objects.
#[test]
fn a_class_that_has_lost_all_its_objects_goes_on_alike_in_a_new_state() {
    let mut game = Game::started(
        "Shot = ScriptObject()
         function Shot:Update() print(self) self:Destroy() end
         first = CreateScriptObject('Shot')
         first:Destroy()",
    );
    let mut moved = game.moved();
    let [straight, with_snapshot] = [&mut game, &mut moved].map(|game| {
        game.run("second = CreateScriptObject('Shot')  second:Destroy()");
        let sum = game.lua.scope().checksum().unwrap();
        game.run("function Shot.__tostring() return 'a shot' end  CreateScriptObject('Shot')");
        assert_eq!(game.play(2), "a shot");
        game.run("assert(tostring(first) ~= 'a shot')");
        sum
    });
    assert_eq!(straight, with_snapshot);
}

/// Bytes do not carry the collector's pace, but new states that read the same bytes share one.
#[test]
fn new_states_that_read_the_same_bytes_lose_their_weak_entries_in_the_same_frames() {
    let mut writer = Game::started(
        "local weak = setmetatable({}, { __mode = 'v' })
         runProcess(function()
           for frame = 1, math.huge do
             for i = 1, 300 do weak[frame * 1000 + i] = { i, 'x' .. i .. frame } end
             getmetatable(newproxy(true)).__gc = function() print('gone', frame) end
             local left = 0
             for _ in pairs(weak) do left = left + 1 end
             print(left, collectgarbage('count'))
             waitFrames()
           end
         end)",
    );
    writer.play(25);
    let bytes = writer.write();
    let [first, second] = [Game::new(), Game::new()].map(|mut game| {
        game.read(&bytes).unwrap();
        game.play(60)
    });
    assert!(first.contains("gone 30"), "{first}");
    assert_eq!(first, second);
}
