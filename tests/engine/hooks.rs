//! The hooks that the host calls for its objects.

use crate::support::{said, with_engine};
use lua_safe::{Local, Table};

#[test]
fn a_collision_reaches_the_hooks_of_both_objects() {
    let script = "
        function listen(object, name)
            object.name = name
            object.hooks:Add('Collision', object, function(self, other, data)
                say(self.name .. '<' .. other.name .. data)
                if data == 3 then self:Destroy() end
            end)
            return object
        end
        Ball = ScriptObject()
        ball, ghost = listen(CreateScriptObject('Ball'), 'ball'), { name = 'ghost' }";
    with_engine(script, |s, engine, _| {
        let wall = s.create_table()?;
        let hooks = engine.hooks().of(s, wall)?;
        s.set(wall, "hooks", hooks)?;
        s.run_global("listen", (wall, "wall"))?;
        let (ball, ghost): (Local<Table>, Local<Table>) = (s.global("ball")?, s.global("ghost")?);

        let batch = [(wall, ball, 1), (ghost, wall, 2), (ball, ball, 3), (ball, wall, 4)];
        engine.hooks().collide(s, &batch)?;
        assert_eq!(said(s), "wall<ball1 ball<wall1 wall<ghost2 ball<ball3 wall<ball4");
        engine.hooks().call_on(s, wall, "Collision", (ghost, 5))?;
        assert_eq!(said(s), "wall<ghost5");
        Ok(())
    });
}

#[test]
fn scripts_hear_of_host_objects_and_what_belongs_to_one_goes_with_it() {
    let script = "
        Part = ScriptObject()
        function Part:Stop() say('stop ' .. self.node.name) end
        Hooks:Add('ObjectCreated', 1, function(_, node)
            say('+' .. node.name)
            CreateScriptObject(node, 'Part')
            Hooks:Add('Tick', node, function() say('tick ' .. node.name) end)
        end)
        Hooks:Add('ObjectDestroyed', 1, function(_, node) say('-' .. node.name) end)";
    with_engine(script, |s, engine, _| {
        let (a, b, c): (Local, Local, Local) =
            s.eval("return { name = 'a' }, { name = 'b' }, { name = 'c' }")?;
        engine.objects_created(s, &[a, b, c])?;
        engine.objects_destroyed(s, &[c, a])?;
        engine.hooks().call(s, "Tick", ())?;
        assert_eq!(said(s), "+a +b +c -c stop c -a stop a tick b");
        assert!(engine.objects_created(s, &[1]).is_err());
        Ok(())
    });
}

#[test]
fn the_host_gets_the_first_answer() {
    let script = "
        Door = ScriptObject() door = CreateScriptObject('Door')
        Hooks:Add('Price', 1, function(_, item) if item == 'sword' then return 30, 'gold' end end)
        Hooks:Add('Price', 2, function() say('second') end)
        door.hooks:Add('CanOpen', 1, function() return false end)";
    with_engine(script, |s, engine, _| {
        let (hooks, door) = (engine.hooks(), s.global::<lua_safe::Local>("door")?);
        assert_eq!(hooks.ask::<(i32, String)>(s, "Price", "sword")?, (30, "gold".to_owned()));
        assert_eq!(hooks.ask::<Option<i32>>(s, "Price", "twig")?, None);
        assert_eq!(said(s), "second");
        assert_eq!(hooks.ask_on::<Option<bool>>(s, door, "CanOpen", ())?, Some(false));
        assert!(
            hooks.ask::<Option<lua_safe::Owned<lua_safe::Table>>>(s, "Price", "sword").is_err()
        );
        Ok(())
    });
}
