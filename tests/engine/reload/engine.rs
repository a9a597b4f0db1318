//! Reloading with script objects, hooks, subscriptions and tasks.

use crate::support::GameFolder;
use lua_safe::engine::{Embedded, Engine};
use lua_safe::{Result, Scope};

fn started(main: &str) -> (GameFolder, Engine) {
    let (mut game, engine) = GameFolder::with_engine(&[("main.lua", main)]);
    game.check("log = '' function say(word) log = log .. word end");
    game.resources.run(&mut game.lua.scope(), "main.lua").unwrap();
    (game, engine)
}

/// What the scripts say in one frame and after it, on `code`.
fn frame(game: &mut GameFolder, engine: &Engine, code: &str) -> String {
    game.check("log = ''");
    engine.step(&mut game.lua.scope(), 1.0 / 60.0).unwrap();
    game.check(code);
    assert_eq!(game.failures.take(), [""; 0]);
    game.lua.scope().global("log").unwrap()
}

#[test]
fn live_objects_keep_their_fields_get_the_new_methods_and_hear_of_it() {
    let (mut game, engine) = started(
        "Ball = ScriptObject()
         function Ball:Start() self.n = 0 self.hooks:Add('Hit', self, Ball.OnHit) end
         function Ball:OnHit() say('hit') end
         function Ball:Update() self.n = self.n + 1 say(self.n) end
         function Ball:OnReload() say('reloaded') end",
    );
    game.check("ball = CreateScriptObject('Ball')");
    assert_eq!(frame(&mut game, &engine, "ball.hooks:Call('Hit')"), "1hit");
    game.edit("main.lua", "'hit'", "'HIT'");
    game.check("assert(log == '1hitreloaded', log)");
    game.edit("main.lua", "Update() self.n = self.n + 1", "PostUpdate() self.n = self.n + 10");
    assert_eq!(frame(&mut game, &engine, "ball.hooks:Call('Hit')"), "11HIT");
    game.check("CreateScriptObject('Ball')");
    assert_eq!(frame(&mut game, &engine, ""), "2110");
}

#[test]
fn nothing_is_hooked_subscribed_created_or_started_twice() {
    let (mut game, engine) = started(
        "local Hud = { n = 0 }
         function Hud:draw() self.n = self.n + 1 say('h' .. self.n) end
         Hooks:Add('Update', Hud, Hud.draw)
         Hooks:Add('Update', {}, function() say('a') end)
         Hooks:Add('Update', 'gone', function() say('g') end)
         SubscribeToEvent('Ping', function() say('p') end)
         bus = Hooks.new()
         bus:Add('Ring', 'file', function() say('b') end)
         Cat = ScriptObject()
         function Cat:Start()
           self:SubscribeToEvent('Ping', function() say('c') end)
           runProcess(function() end)
         end
         cat = CreateScriptObject('Cat')
         task = runProcess(function() while true do waitFrames(1) say('t') end end)",
    );
    game.check("bus:Add('Ring', 'game', function() say('r') end) held = { cat, task }");
    let code = "SendEvent('Ping') bus:Call('Ring') assert(cat == held[1] and task == held[2])";
    assert_eq!(frame(&mut game, &engine, code), "th1agpcbr");
    game.edit("main.lua", "Hooks:Add('Update', 'gone'", "type('Update', 'gone'");
    assert_eq!(frame(&mut game, &engine, code), "th2apcbr");
    game.edit("main.lua", "say('b')", "say('B')");
    assert_eq!(frame(&mut game, &engine, code), "th3apcBr");
}

#[test]
fn a_failed_reload_leaves_no_hook_object_or_task_behind() {
    let good = "cats = 0
        Cat = ScriptObject()
        function Cat:Start() cats = cats + 1 end
        function Cat:Stop() cats = cats - 1 end
        function Cat:Update() say('c') end
        CreateScriptObject('Cat')
        Hooks:Add('Update', 'a', function() say('a') end)";
    let more = format!(
        "{} CreateScriptObject('Cat') Hooks:Add('Update', 'b', function() say('b') end)
         runProcess(function() while true do waitFrames(1) say('t') end end)",
        good.replace("say('c')", "say('C')").replace("say('a')", "say('A')")
    );
    let (mut game, engine) = started(good);
    for end in ["error('late')", "while true do end"] {
        game.save_broken("main.lua", &format!("{more} {end}"));
        assert_eq!(frame(&mut game, &engine, "assert(cats == 1, cats)"), "ca");
    }
    game.write("main.lua", more);
    assert_eq!(game.reload(), (1, vec![]));
    assert_eq!(frame(&mut game, &engine, ""), "tCCAb");
}

#[test]
fn a_mods_reload_leaves_the_other_mods_hooks_alone() -> Result<()> {
    let text = "local n = 0  Hooks:Add('Update', 'x', function() n = n + 1 say(n) end)";
    let (mut game, engine) = started("");
    for name in ["a.lua", "b.lua"] {
        game.write(name, text);
        let mut s = game.lua.scope();
        let (environment, say) = (s.create_environment()?, s.global::<lua_safe::Local>("say")?);
        engine.install(&mut s, environment)?;
        s.set(environment, "say", say)?;
        game.resources.run_in(&mut s, environment, name)?;
    }
    assert_eq!(frame(&mut game, &engine, ""), "11");
    game.edit("a.lua", "n + 1", "n + 5");
    assert_eq!(frame(&mut game, &engine, ""), "62");
    Ok(())
}

#[test]
fn a_raw_file_that_takes_over_replaces_the_hooks_of_the_embedded_one() -> Result<()> {
    let text = "Hooks:Add('Update', {}, function() say('e') end)";
    let (mut game, engine) = started("");
    game.resources.add(Embedded::new().file("hud.lua", text)?);
    game.resources.run(&mut game.lua.scope(), "hud.lua")?;
    game.write("hud.lua", text.replace("'e'", "'r'"));
    assert_eq!(game.reload(), (1, vec![]));
    assert_eq!(frame(&mut game, &engine, ""), "r");
    Ok(())
}

#[test]
fn a_callback_that_uses_once_makes_only_what_the_new_text_adds() -> Result<()> {
    let mut game =
        GameFolder::new(&[("main.lua", "a, b = spawn(), spawn() function f() return spawn() end")]);
    let (reloader, made) = (game.reloader.clone(), std::sync::atomic::AtomicU32::new(1));
    game.lua.scope().register("spawn", move |s: &mut Scope| {
        let next = || made.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        let id = reloader.once(s, "spawn", |s| s.create(next()))?;
        s.reply(id)
    })?;
    game.resources.run(&mut game.lua.scope(), "main.lua")?;
    game.check("assert(f() == 3)");
    game.edit("main.lua", " function f", " c = spawn() function f");
    game.check("assert(a == 1 and b == 2 and c == 4 and f() == 5)");
    Ok(())
}

#[test]
fn objects_that_only_the_engine_holds_are_undone_and_see_the_tables_that_stay() {
    let text = "Config = { word = 'a' }
        Cat = ScriptObject()
        function Cat:Start()
          self.config, self.n = Config, 0
          self:SubscribeToEvent('Ping', function() self.n = self.n + 1 end)
        end
        function Cat:Update() say(self.config.word .. self.n) end
        CreateScriptObject('Cat') -- more";
    let (mut game, engine) = started(text);
    game.save_broken("main.lua", &text.replace("-- more", "SendEvent('Ping') error()"));
    game.edit("main.lua", "SendEvent('Ping') error()", "CreateScriptObject('Cat')");
    game.check("Config.word = 'b'");
    assert_eq!(frame(&mut game, &engine, ""), "b0b0");
}

#[test]
fn a_vector_keeps_its_value_until_the_text_gives_another() {
    let (mut game, _engine) = started("home = Vector3(1, 2, 3) -- 1");
    game.check("home.x = 9");
    game.edit("main.lua", "-- 1", "-- 2");
    game.check("assert(home.x == 9)");
    game.edit("main.lua", "3)", "3.5)");
    game.check("assert(home.x == 1 and home.z == 3.5)");
}

#[test]
fn what_a_start_or_a_task_wrote_at_the_first_run_is_not_taken_for_the_texts_own() {
    for keyword in ["local", ""] {
        let (mut game, _engine) = started(&format!(
            "{keyword} cats, count, phase, speed = {{}}, 0, 'idle', 1
             function state() return #cats .. ' ' .. count .. ' ' .. phase .. ' ' .. speed end
             Cat = ScriptObject()
             function Cat:Start() cats[#cats + 1], count = self, count + 1 end
             runProcess(function() phase = 'intro' waitSignal('never') end)
             CreateScriptObject('Cat') CreateScriptObject('Cat') -- more"
        ));
        game.check("CreateScriptObject('Cat')");
        for (from, to, expected) in [
            ("'idle', 1", "'idle', 2", "3 3 intro 2"),
            ("-- more", "CreateScriptObject('Cat')", "4 4 intro 2"),
            ("'idle', 2", "'idle', 3", "4 4 intro 3"),
        ] {
            game.edit("main.lua", from, to);
            game.check(&format!("assert(state() == '{expected}', state())"));
        }
    }
}

#[test]
fn a_class_file_that_a_reload_has_mended_is_not_run_anew() {
    let text = "say 'ran' first() second() local Cat = ScriptObject() return Cat";
    let (mut game, _engine) = GameFolder::with_engine(&[("cat.lua", text)]);
    let create = "CreateScriptObject(nil, 'cat.lua', 'Cat')";
    game.check("log = '' function say(word) log = log .. word end");
    game.check(&format!("assert(not pcall(function() {create} end))"));
    game.save_broken("cat.lua", &text.replace("first()", ""));
    assert_eq!(game.reloader.unfinished(), ["cat.lua"]);
    game.edit("cat.lua", "second()", "");
    assert!(game.reloader.unfinished().is_empty());
    game.check(&format!("assert({create} and log == 'ran', log)"));
}
