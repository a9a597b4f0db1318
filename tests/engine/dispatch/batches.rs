use super::{said, with_engine};
use lua_safe::engine::{DrawBuffer, DrawCommand};
use lua_safe::{FromLua, Local, Table};

#[derive(Debug, FromLua, PartialEq)]
pub struct Label {
    pub text: String,
}

impl DrawCommand for Label {
    fn heap_size(&self) -> usize {
        self.text.capacity()
    }
}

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
fn the_host_takes_what_scripts_draw_in_the_order_of_the_layers() {
    let script = "
        for _, layer in ipairs { 'GUIDraw', 'PostDraw', 'Draw' } do
            Hooks:Add(layer, 1, function(_, buffer) kept = buffer buffer:Add { text = layer } end)
        end
        Hooks:Add('Draw', 2, function(_, buffer) buffer:Add { text = 'fine' } buffer:Add { text = 5 } end)";
    with_engine(script, |s, engine, failures| {
        let mut buffer = DrawBuffer::<Label>::new(s, engine.hooks())?;
        for _ in 0..2 {
            let texts: Vec<_> = buffer.draw(s)?.iter().map(|label| label.text.as_str()).collect();
            assert_eq!(texts, ["Draw", "fine", "PostDraw", "GUIDraw"]);
            assert_eq!(buffer.layers().map(<[_]>::len), [2, 1, 1]);
        }
        let report = failures.take().concat();
        assert!(report.contains("game.lua:5: bad argument #1 to 'Add' (at text:"), "{report}");
        let error = s.run("kept:Add { text = 'late' }").unwrap_err();
        assert!(error.to_string().contains("only during Draw"));
        assert!(s.run("kept.Add = print").is_err());
        Ok(())
    });
}
