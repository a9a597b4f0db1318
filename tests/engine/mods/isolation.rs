//! Mods with environments of their own.

use super::add_mod;
use crate::support::{FRAME, said, with_engine};
use lua_safe::{Chunk, Nil};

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
