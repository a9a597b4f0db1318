//! What the host does with script objects.

use crate::support::{FRAME, said, with_engine};
use lua_safe::engine::{Embedded, Engine, ScriptClass};
use lua_safe::{Function, Local, Nil, Scope};

const LAMP: &str = "
    Lamp = ScriptObject()
    function Lamp:Start() say('start') end
    function Lamp:Stop() say('stop') end
    function Lamp:TransformChanged() say('moved ' .. self.node.name) end
    function Lamp:Dim(by) if not by then error('by how much?') end return 10 - by end";

#[test]
fn the_host_creates_lists_calls_and_destroys_objects() {
    with_engine("", |s, engine, _| {
        engine.resources().add(Embedded::new().file("lamp.lua", LAMP.as_bytes())?);
        let objects = engine.objects();
        let node: Local = s.eval("return { name = 'desk' }")?;
        let first = objects.create(s, node, ScriptClass::new("Lamp").file("lamp.lua"))?;
        let second = objects.create(s, Nil, "Lamp")?;
        objects.transform_changed(s, &[node])?;
        assert_eq!(said(s), "start start moved desk");

        let list = objects.list(s)?;
        assert!(s.raw_equal(&list[0].object, first)? && s.raw_equal(&list[1].object, second)?);
        assert!(s.raw_equal(list[0].node.as_ref().unwrap(), node)? && list[1].node.is_none());
        assert_eq!((list[0].class.as_str(), list[0].file.as_deref()), ("Lamp", Some("lamp.lua")));
        assert_eq!(objects.on_node(s, node)?.len(), 1);

        let dim: Local<Function> = s.get(first, "Dim")?;
        assert_eq!(s.call::<i32>(dim, (first, 3))?, 7);
        assert!(objects.call(s, first, "Dim", 3)? && !objects.call(s, first, "Flicker", ())?);
        assert_eq!(objects.call(s, first, "Dim", ()).unwrap_err().line(), Some(6));

        objects.destroy(s, second)?;
        objects.destroy(s, second)?;
        assert_eq!((said(s).as_str(), objects.list(s)?.len()), ("stop", 1));
        assert!(objects.call(s, second, "Dim", 3).is_err());
        assert!(objects.create(s, 5, "Lamp").is_err() && objects.create(s, Nil, "Lump").is_err());
        Ok(())
    });
}

#[test]
fn a_callback_can_use_the_engine_during_a_phase() {
    let script = "
        Spark = ScriptObject()
        function Spark:Update() say('spark') remove(self.node) end
        function Spark:Stop() say('stop') end
        local node = {}
        CreateScriptObject(node, 'Spark') CreateScriptObject(node, 'Spark')";
    with_engine(script, |s, engine, _| {
        s.register("remove", |s: &mut Scope, node: Local| {
            Engine::of(s)?.objects_destroyed(s, &[node])
        })?;
        engine.step(s, FRAME)?;
        assert_eq!(said(s), "spark stop stop");
        Ok(())
    });
}

#[test]
fn a_task_that_the_host_has_given_an_object_ends_with_it() {
    with_engine("", |s, engine, _| {
        s.run("Door = ScriptObject() door = CreateScriptObject('Door')")?;
        let (door, wait): (Local, Local<Function>) = s.eval("return door, waitSeconds")?;
        engine.tasks().start_owned(s, door, wait, 9)?;
        assert_eq!(engine.tasks().count(), 1);
        s.run("door:Destroy()")?;
        assert_eq!(engine.tasks().count(), 0);
        Ok(())
    });
}

#[test]
fn an_inherited_method_is_the_one_that_a_script_would_call() {
    with_engine("", |s, _, _| {
        let called: String = s.eval(
            "Base, called = ScriptObject(), ''
             Base.__index = Base
             Middle = setmetatable({}, Base)
             function Base:Start() called = called .. 'base ' end
             function Middle:Start() called = called .. 'middle ' end
             Base.Stop, Middle.Stop = Base.Start, Middle.Start
             Door = setmetatable({}, { __index = Middle, __metatable = Base })
             CreateScriptObject('Door'):Destroy()
             return called",
        )?;
        assert_eq!(called, "middle middle ");
        Ok(())
    });
}
