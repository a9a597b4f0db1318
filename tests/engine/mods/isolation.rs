//! Mods with environments of their own.

use super::add_mod;
use crate::support::{FRAME, said, with_engine};
use lua_safe::{Chunk, Local, Nil};

#[test]
fn a_mod_is_a_receiver_and_cannot_replace_or_remove_what_another_has() {
    let script = "
        function Handle() say(name) end
        SubscribeToEvent('Ping', 'Handle')
        Hooks:Add('Ping', 'same', Handle)
        pcall(player.hooks.Add, player.hooks, 'Ping', player, Handle)";
    let ping = "SendEvent('Ping') Hooks:Call('Ping') player.hooks:Call('Ping')";
    with_engine("Player = ScriptObject() player = CreateScriptObject('Player')", |s, engine, _| {
        let (a, b) = (add_mod(s, engine, "a")?, add_mod(s, engine, "b")?);
        s.run(Chunk::new(script).environment(&a))?;
        s.run(Chunk::new(script).environment(&b))?;
        s.run(ping)?;
        assert_eq!(said(s), "a b a b a b");

        let leave = "UnsubscribeFromAllEvents() Hooks:Remove('Ping', 'same') player.hooks:Remove('Ping', player)";
        s.run(Chunk::new(leave).environment(&b))?;
        s.run(leave)?;
        s.run(Chunk::new(ping).environment(&b))?;
        assert_eq!(said(s), "a a a");
        Ok(())
    });
}

#[test]
fn a_mod_reaches_nothing_of_another_through_the_engine() {
    let vandal = "
        local seen, say = {}, say
        local function wreck(value)
            if type(value) == 'function' then pcall(setfenv, value, {}) assert(getfenv(value).secret == nil) end
            if type(value) ~= 'table' or seen[value] then return end
            seen[value] = true
            wreck(getmetatable(value))
            for key, inner in next, value do wreck(key) wreck(inner) rawset(value, key, nil) end
        end
        Vandal = ScriptObject()
        local Hooks = Hooks
        function Vandal:Update()
            for level = 0, 9 do assert(select(2, pcall(getfenv, level)).secret == nil) end
            wreck(Hooks.new()) wreck(Hooks) wreck(self)
            say('wrecked')
        end
        CreateScriptObject('Vandal')";
    let victim = "
        secret, Victim = 1, ScriptObject()
        function Victim:Start() Hooks:Add('PostUpdate', self, function() self.hooks:Call('Bye') end) end
        function Victim:Update() self.hooks:Add('Bye', self, self.Destroy) end
        function Victim:Stop() say('bye') end";
    with_engine("secret = 1", |s, engine, _| {
        let (a, b) = (add_mod(s, engine, "a")?, add_mod(s, engine, "b")?);
        s.run(Chunk::new(victim).environment(&b))?;
        s.run(Chunk::new(vandal).environment(&a))?;
        assert!(engine.objects().create(s, Nil, "Victim").is_err());
        engine.objects().create_in(s, &b, Nil, "Victim")?;
        engine.step(s, FRAME)?;
        assert_eq!(said(s), "wrecked bye");
        Ok(())
    });
}

#[test]
fn a_handlers_name_is_looked_up_among_the_globals_of_the_code_that_gives_it() {
    let host = "
        function wipe() say('wiped') end
        Player = ScriptObject()
        function Player:Listen() return self:SubscribeToEvent('Knock', 'Player:OnKnock') end
        function Player:OnKnock() say('knock') end
        player = CreateScriptObject('Player')";
    let ways = [
        "player:SubscribeToEvent('Go', 'wipe')",
        "return player:SubscribeToEvent(StringHash('Go'), 'wipe')",
        "pcall(player.SubscribeToEvent, player, 'Go', 'wipe')",
        "Hooks:Add('X', player, player.SubscribeToEvent) Hooks:Call('X', 'Go', 'wipe')",
        "Hooks:Add('X', player, player.SubscribeToEvent) Hooks:Ask('X', 'Go', 'wipe')",
        "module('m', package.seeall) function inner() wipe() end SubscribeToEvent('Go', 'inner')",
        "module('m', package.seeall) function inner() wipe() end player:SubscribeToEvent('Go', 'inner')",
        "local subscribe = SubscribeToEvent setfenv(1, { inner = wipe }) subscribe('Go', 'inner')",
        "local subscribe = SubscribeToEvent setfenv(1, {}) subscribe('Go', 'wipe')",
        "runProcess(player.SubscribeToEvent, player, 'Go', 'wipe')",
        "player:runProcess(player.SubscribeToEvent, player, 'Go', 'wipe')",
        "coroutine.wrap(function() return player:SubscribeToEvent('Go', 'wipe') end)()",
    ];
    for way in ways {
        with_engine(host, |s, engine, _| {
            let environment = add_mod(s, engine, "a")?;
            let script = format!("function wipe() say('own') end player:Listen() {way}");
            s.run(Chunk::new(script).environment(&environment))?;
            s.run("SendEvent('Go') SendEvent('Knock')")?;
            assert_eq!(said(s), "own knock", "{way}");
            Ok(())
        });
    }
}

#[test]
fn no_receiver_can_spoil_what_the_engine_hands_to_many() {
    let vandal = "
        local function spoil(kind, data)
            local attempts = {
                function() data.TimeStep = 1000 end, function() data.TimeStep = nil end,
                function() data.TimeStep:Set(1000) end, function() data.TimeStep:Clear() end,
                function() data.TimeStep:delete() end, function() VariantMap.delete(data) end,
                function() kind:delete() end,
            }
            for at, attempt in ipairs(attempts) do assert(not pcall(attempt), at) end
            VariantMap(data).TimeStep:Set(7)
        end
        SubscribeToEvent('Update', spoil) SubscribeToEvent('Tick', spoil)
        SubscribeToEvent('Ask', function(kind, data) data.TimeStep = 2 pcall(kind.delete, kind) end)";
    with_engine("", |s, engine, _| {
        let environment = add_mod(s, engine, "a")?;
        s.run(Chunk::new(vandal).environment(&environment))?;
        s.run(
            "for _, name in ipairs { 'Update', 'Tick', 'Ask' } do
                 SubscribeToEvent(name, function(kind, data)
                     say(kind == StringHash(name) and data.TimeStep:GetFloat())
                 end)
             end",
        )?;
        engine.step(s, 0.25)?;
        let data: Local = s.eval("return { TimeStep = 0.5 }")?;
        engine.events().send(s, "Tick", data)?;
        s.run("local data = VariantMap() SendEvent('Ask', data) say(data.TimeStep:GetInt())")?;
        assert_eq!(said(s), "0.25 0.5 2 2");
        Ok(())
    });
}

#[test]
fn no_hook_can_spoil_the_data_of_a_collision() {
    #[derive(Clone, lua_safe::ToLua)]
    struct Contact {
        speed: f64,
        points: Vec<f64>,
    }
    let vandal = "player.hooks:Add('Collision', 1, function(_, _, data)
        pcall(rawset, data, 'speed', 0) pcall(table.remove, data.points)
    end)";
    with_engine("Player = ScriptObject() player = CreateScriptObject('Player')", |s, engine, _| {
        let environment = add_mod(s, engine, "a")?;
        s.run(Chunk::new(vandal).environment(&environment))?;
        s.run("player.hooks:Add('Collision', 1, function(_, _, data) say(data.speed + #data.points) end)")?;
        let (player, wall): (Local, Local) = s.eval("return player, {}")?;
        engine.hooks().collide(s, &[(player, wall, Contact { speed: 3.0, points: vec![1.0] })])?;
        assert_eq!(said(s), "4");

        // A table that exists already is the host's to share.
        let own: Local = s.eval("return { speed = 3, points = {} }")?;
        engine.hooks().collide(s, &[(player, wall, own)])?;
        assert_eq!(said(s), "0");
        Ok(())
    });
}

#[test]
fn a_library_cannot_remove_or_replace_what_a_mod_has_registered() {
    let library = "
        function api.on(handler) Hooks:Add('Ping', 'key', handler) SubscribeToEvent('Ping', handler) end
        function api.off() Hooks:Remove('Ping', 'key') UnsubscribeFromAllEvents() end";
    let client = "
        Hooks:Add('Ping', 'key', function() say('hook') end) SubscribeToEvent('Ping', function() say('event') end)
        api.on(function() say('old') end) api.on(function() say('lent') end) api.off()";
    let ping = "Hooks:Call('Ping') SendEvent('Ping')";
    with_engine("api = {}", |s, engine, _| {
        let (a, b) = (add_mod(s, engine, "a")?, add_mod(s, engine, "b")?);
        s.run(Chunk::new(library).environment(&a))?;
        s.run(Chunk::new(client).environment(&b))?;
        engine.uninstall(s, &a)?;
        s.run(ping)?;
        assert_eq!(said(s), "hook lent event lent");
        s.run(
            Chunk::new("Hooks:Remove('Ping', 'key') UnsubscribeFromEvent('Ping')").environment(&b),
        )?;

        // The game may take back what it has registered for a mod.
        s.run(Chunk::new("function api.handler() say('given') end").environment(&b))?;
        s.run("Hooks:Add('Ping', 1, api.handler) Hooks:Call('Ping') Hooks:Remove('Ping', 1)")?;
        s.run(ping)?;
        assert_eq!(said(s), "given");
        Ok(())
    });
}
