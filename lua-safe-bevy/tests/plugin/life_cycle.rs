//! Script components, and the schedules.

use crate::game::*;
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use lua_safe_bevy::lua_safe::{Budget, ErrorKind, engine::Engine};
use lua_safe_bevy::prelude::*;

const DIARY: (&str, &str) = (
    "assets/diary.lua",
    "Diary, said = ScriptObject(), ''
     for _, name in ipairs { 'Start', 'DelayedStart', 'FixedUpdate', 'FixedPostUpdate', 'Update',
                             'PostUpdate', 'TransformChanged', 'Stop' } do
       Diary[name] = function(_, dt) said = said .. name .. (dt and 1 / dt or '') .. ' ' end
     end
     function heard(expected) assert(said == expected, said); said = '' end",
);

const TICKER: (&str, &str) = (
    "assets/ticker.lua",
    "local Ticker = ScriptObject()
     ticks, stops = 0, 0
     function Ticker:Start()
       runProcess(function() while true do waitFrames(1); ticks = ticks + 1 end end)
     end
     function Ticker:Stop() stops, last_name = stops + 1, self.node:is_alive() and self.node.Name end
     return Ticker",
);

#[test]
fn the_methods_run_in_bevys_schedules() {
    let mut game = Game::new(&[DIARY]);
    let e = game.spawn("e", (Script::new("diary.lua"), Transform::default()));
    game.frames(1);
    let fixed = "FixedUpdate64 FixedPostUpdate64 ".repeat(2);
    game.run(&format!("heard 'Start DelayedStart {fixed}Update32 PostUpdate32 '"));
    game.world().get_mut::<Transform>(e).unwrap().translation.x = 1.0;
    game.frames(1);
    game.run(&format!("heard '{fixed}Update32 TransformChanged PostUpdate32 '"));
    game.world().write_message(AppExit::Success);
    game.frames(1);
    game.run(&format!("heard '{fixed}Update32 PostUpdate32 Stop '"));
}

#[test]
fn an_exit_at_the_very_end_of_a_frame_stops_the_scripts() {
    let mut game = Game::new(&[DIARY]);
    game.spawn("e", Script::new("diary.lua"));
    game.frames(1);
    let exit = |mut exits: MessageWriter<AppExit>| {
        exits.write(AppExit::Success);
    };
    game.app.add_systems(Last, exit.after(bevy_app::OnAppExitSystems));
    game.frames(1);
    game.run("assert(said:find 'Stop $', said)");
}

#[test]
fn a_despawn_just_before_a_phase_keeps_the_object_out_of_it() {
    let mut game = Game::new(&[DIARY]);
    let e = game.spawn("e", Script::new("diary.lua"));
    game.frames(1);
    let despawn = move |mut commands: Commands| commands.entity(e).despawn();
    game.app.add_systems(Update, despawn.before(ScriptSystems));
    game.run("said = ''");
    game.frames(1);
    game.run(&format!("heard '{}Stop '", "FixedUpdate64 FixedPostUpdate64 ".repeat(2)));
}

#[test]
fn each_way_of_ending_stops_the_object_and_its_tasks() {
    let ways: [fn(&mut Game, Entity); 5] = [
        |game, e| _ = game.world().despawn(e),
        |game, e| _ = game.world().entity_mut(e).remove::<Script>(),
        |game, e| _ = game.world().entity_mut(e).insert(Script::new("diary.lua")),
        |game, _| game.run("e.ChildOf:despawn(); assert(last_name == 'Bo')"),
        |game, _| game.run("e.Script = nil; assert(stops == 1)"),
    ];
    for end in ways {
        let mut game = Game::new(&[TICKER, DIARY]);
        let parent = game.spawn("parent", ());
        let e = game.spawn("e", (Script::new("ticker.lua"), Name::new("Bo"), ChildOf(parent)));
        game.frames(2);
        game.world().entity_mut(e).insert(Script::new("ticker.lua"));
        game.frames(1);
        game.run("assert(ticks == 3 and stops == 0, ticks)");
        end(&mut game, e);
        game.frames(2);
        game.run("assert(ticks == 3 and stops == 1)");
        let tasks = Scripts::scope(game.world(), |s| Ok(Engine::of(s)?.tasks().count()));
        assert_eq!(tasks.unwrap(), 0);
    }
}

#[test]
fn what_scripts_put_on_a_plain_entity_ends_with_it() {
    let mut game = Game::new(&[TICKER]);
    let e = game.spawn("e", ());
    game.run(
        "CreateScriptObject(e, 'ticker.lua', 'Ticker')
         calls = 0
         Hooks:Add('Update', e, function() calls = calls + 1 end)",
    );
    game.frames(1);
    game.world().despawn(e);
    game.frames(2);
    game.run("assert(calls == 1 and ticks == 1 and stops == 1)");
}

#[test]
fn scripts_spawn_scripts_and_a_task_can_despawn_its_own_entity() {
    let mut game = Game::new(&[(
        "assets/ai/fuse.lua",
        "Short, Long = ScriptObject(), ScriptObject()
         function Long:Start() self.length = 9 end
         function Short:Start()
           runProcess(function() waitFrames(1); self.node:despawn(); waitFrames(1); error 'alive' end)
         end",
    )]);
    game.run(
        "short = world:spawn { Script = { file = 'ai/fuse.lua', class = 'Short' } }
         local long = world:spawn { Script = { file = 'ai/fuse.lua', class = 'Long' } }
         assert(long:script().length == 9 and long:script().node == long)",
    );
    game.frames(3);
    game.run("assert(not short:is_alive())");
}

#[test]
fn limits_are_on_by_default() {
    let mut game = Game::new(&[]);
    game.refuses("local text = ('x'):rep(2 ^ 30)", "not enough memory");
    game.run("Hooks:Add('Update', 'spin', function() while true do end end)");
    game.app.update();
    assert_eq!(game.errors()[0].kind, ErrorKind::TimeLimit);
    game.frames(1);
}

#[test]
fn a_start_that_spins_costs_one_time_limit_for_all_of_its_entities() {
    let spin = "Spin = ScriptObject() starts = 0
                function Spin:Start() starts = starts + 1 while true do end end";
    let plugin = LuaPlugin::default().budget(Budget::Work(1_000_000));
    let mut game = Game::with(plugin, false, &[("assets/spin.lua", spin), TICKER]);
    (0..20).for_each(|_| _ = game.world().spawn(Script::new("spin.lua")));
    game.world().spawn(Script::new("ticker.lua"));
    game.app.update();
    assert_eq!(game.errors()[0].kind, ErrorKind::TimeLimit);
    game.frames(1);
    game.run("assert(starts == 1 and ticks == 2)");
}
