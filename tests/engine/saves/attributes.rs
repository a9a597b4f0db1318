use super::{Game, assert_fails};
use lua_safe::{Local, Table, Value};

const LAMP: &str = "
    Lamp = ScriptObject()
    Lamp.colour = 'of the class'
    function Lamp:Start() self.watts, self.lit, self._heat, self[1] = 40, false, 0, 'first' end
    function Lamp:ApplyAttributes()
      note(self.watts .. ' ' .. tostring(self.lit))
      self._heat = self.watts
      assert(self.watts < 1000, 'too bright')
    end
    lamp = CreateScriptObject(nodes[1], 'Lamp')";

#[test]
fn the_host_lists_and_reads_an_objects_own_public_fields() {
    let mut game = Game::new(LAMP);
    let (s, objects) = (&mut *game.lua.scope(), game.engine.objects());
    let lamp: Local<Table> = s.global("lamp").unwrap();
    assert_eq!(objects.attribute_names(s, lamp).unwrap(), ["lit", "watts"]);
    assert_eq!(objects.attribute::<u32>(s, lamp, "watts").unwrap(), 40);
    assert_eq!(objects.attribute::<Option<String>>(s, lamp, "colour").unwrap(), None);
    assert_fails(objects.attribute::<u32>(s, lamp, "_heat"), "'_heat' is no attribute");
}

#[test]
fn an_edit_is_applied_once_and_a_failed_one_not_at_all() {
    let mut game = Game::new(LAMP);
    {
        let (s, objects) = (&mut *game.lua.scope(), game.engine.objects());
        let lamp: Local<Table> = s.global("lamp").unwrap();
        let edit = [("watts", Value::Number(60.0)), ("lit", Value::Boolean(true))];
        objects.set_attributes(s, lamp, edit).unwrap();
        assert_fails(objects.set_attributes(s, lamp, [("new", 1), ("watts", 2000)]), "too bright");
        assert_fails(objects.set_attributes(s, lamp, [("watts", 1), ("node", 1)]), "no attribute");
    }
    assert_eq!(game.log(), "60 true, 2000 true");
    game.run("assert(lamp.watts == 60 and lamp._heat == 60 and lamp.new == nil and lamp.node == nodes[1])");
}
