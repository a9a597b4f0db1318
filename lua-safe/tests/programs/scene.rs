use super::{Ran, example, run, script};

fn play(name: &str, text: &str) -> Ran {
    run(example("scene").arg(script(&format!("scene/{name}"), text)))
}

#[track_caller]
fn assert_ends_well(ran: &Ran) {
    assert_eq!((ran.status, ran.out.as_str()), (0, "ok\n"), "{ran:?}");
}

#[test]
fn its_own_script_collides_and_the_three_states_agree() {
    let ran = run(&mut example("scene"));
    assert_eq!((ran.status, ran.err.as_str()), (0, ""), "{ran:?}");
    for expected in [
        "NodeCollision 1: with Box",
        "frame 30: the original, the restored state and the replica agree",
        "[restored] NodeCollision 3: with Box",
        "frame 60: the original, the restored state and the replica agree",
    ] {
        assert!(ran.out.contains(expected), "{ran:?}");
    }
}

#[test]
fn a_script_loads_classes_from_its_folder_and_gets_sixty_frames() {
    script(
        "scene/Parts/Spinner.lua",
        "Spinner = ScriptObject()
         function Spinner:Start()
           self.speed, self.frames = { 0, 0, 0 }, 0
           self._shadow = self.node:CreateChild('Shadow')
           self._shadow:CreateScriptObject('Counter')
         end
         function Spinner:Update(dt)
           self.frames = self.frames + 1
           self.node:Rotate(Quaternion(self.speed[1] * dt, self.speed[2] * dt, self.speed[3] * dt))
         end
         function Spinner:Stop()
           if self.frames > 0 then
             assert(self.frames == 60 and (self.node.rotation * Vector3(0, 0, 1) - Vector3(1, 0, 0)):Length() < 1e-4)
             print('ok')
           end
         end",
    );
    script("scene/Parts/Counter.lua", "Counter = ScriptObject()");
    let ran = play(
        "spin.lua",
        "require 'Parts/Counter'
         scene_ = Scene()
         scene_:CreateChild('Box'):CreateScriptObject('Parts/Spinner.lua', 'Spinner').speed = { 0, 90, 0 }",
    );
    assert_ends_well(&ran);
    assert!(ran.err.contains("replica agree"), "{ran:?}");
}

#[test]
fn the_classes_behave_as_urho3d_scripts_expect() {
    assert_ends_well(&play(
        "classes.lua",
        "local scene, map = Scene:new(), VariantMap()
         local node = scene:CreateChild()
         node.name, node.position = 'Crate', Vector3(1, 2, 3)
         node.position.x = 5
         node:Translate(Vector3(0, 0, 1))
         assert(node.position == Vector3(5, 2, 4) and node.parent == scene and scene:GetChild('Crate') == node)

         map[1], map[2], map[3], map[4] = Spline(LINEAR_CURVE), node, Text(), scene
         assert(map[1].typeName == 'VoidPtr' and map[1]:GetVoidPtr('Spline').interpolationMode == 2)
         assert(map[2].typeName == 'Ptr' and map[2]:GetPtr('Node') == node and map[4]:GetPtr('Node') == scene)
         assert(map[3].typeName == 'Ptr' and map[3]:GetPtr('Text').text == '')
         local kept, brief = Text:new(), Text:new_local()
         kept.text, brief.text = 'a', 'b'
         kept:delete()
         assert(not pcall(function() return kept.text end))

         local log = {}
         Probe = ScriptObject()
         function Probe:Start() self:SubscribeToEvent(self.node, 'NodeCollision', 'Probe:Hit') end
         function Probe:Hit(_, data) log[#log + 1] = data['OtherNode']:GetPtr('Node').name end
         function Probe:TransformChanged() log[#log + 1] = 'moved' end
         function Probe:Stop() log[#log + 1] = 'Stop ' .. self.node.name end
         local child = node:CreateChild('Lid')
         assert(child:CreateScriptObject('Probe') == child:GetScriptObject('Probe'))
         map['OtherNode'] = node
         child:SendEvent('NodeCollision', map)
         child:Translate(Vector3(1, 0, 0))
         node:Remove()
         assert(table.concat(log, ' ') == 'Crate moved Stop Lid' and not pcall(function() return child.name end))
         scene:delete()
         runProcess(function() waitFrames(60); print('ok') end)",
    ));
}

#[test]
fn a_script_that_cannot_be_saved_is_told_so_and_goes_on() {
    let ran = play(
        "unsaved.lua",
        "Bag = ScriptObject()
         function Bag:Stop() print('ok') end
         Scene():CreateScriptObject('Bag').on_use = print",
    );
    assert_ends_well(&ran);
    assert!(ran.err.contains("cannot save: on_use of Bag #1 is a function"), "{ran:?}");
}

#[test]
fn errors_go_to_stderr_and_make_the_status_1() {
    let ran = play("fails.lua", "SubscribeToEvent('Update', function() error('broken') end)");
    assert!(ran.status == 1 && ran.err.contains("fails.lua:1: broken"), "{ran:?}");
    let ran = run(example("scene").arg("absent.lua"));
    assert!(ran.status == 1 && ran.err.contains("absent.lua"), "{ran:?}");
}

#[test]
fn it_writes_its_api_with_the_engines() {
    let folder = script("scene/api/api.md", "").with_file_name("");
    assert_eq!(run(example("scene").arg("--write-api").arg(&folder)).status, 0);
    for file in ["api.md", "api.lua"] {
        let text = std::fs::read_to_string(folder.join(file)).unwrap();
        for name in ["CreateChild", "LINEAR_CURVE", "SubscribeToEvent", "waitSeconds", "VariantMap"]
        {
            assert!(text.contains(name), "{file} lacks {name}");
        }
    }
}
