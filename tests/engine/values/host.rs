//! What the host does with values, and the classes that it adds.

use super::{assert_says, install, state};
use lua_safe::engine::{
    Binary, StringHash, Variant, VariantMap, Vector2, Vector3, VectorBuffer, value_classes,
};
use lua_safe::object::{Keyed, Resident};
use lua_safe::{Chunk, Class, Lua, Nil, Result, UserData, object_conversions};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug, PartialEq)]
struct Color([u8; 3]);

impl UserData for Color {
    const NAME: &str = "Color";

    fn declare(class: &mut Class<Self>) {
        class.constructor(|r: u8, g: u8, b: u8| Color([r, g, b])).equality();
        class.field("r", |color| &color.0[0], |color| &mut color.0[0]);
    }
}
object_conversions!(Color);

impl Binary for Color {
    fn write(&self, buffer: &mut VectorBuffer) -> Result<()> {
        buffer.write(&self.0)
    }

    fn read(buffer: &mut VectorBuffer) -> Result<Self> {
        buffer.read().map(Color)
    }
}

#[derive(Default)]
struct Node {
    position: Vector3,
}

impl UserData for Node {
    const NAME: &str = "Node";

    fn declare(class: &mut Class<Self>) {
        class.uses::<Vector3>().view("position", |node| &node.position, |node| &mut node.position);
    }
}

impl Resident for Node {
    type World = Node;
    type Key = ();

    fn find<'w>(world: &'w Node, (): &()) -> Option<&'w Node> {
        Some(world)
    }

    fn find_mut<'w>(world: &'w mut Node, (): &()) -> Option<&'w mut Node> {
        Some(world)
    }
}

struct Scene(Node);

impl UserData for Scene {
    const NAME: &str = "Scene";

    fn declare(class: &mut Class<Self>) {
        class.extends(|scene| &scene.0, |scene| &mut scene.0);
    }
}

#[test]
fn the_host_builds_and_reads_a_map_with_nothing_installed() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let map = VariantMap::new(s)?;
    map.set(s, "Contacts", VectorBuffer::from(vec![1, 2]))?;
    map.set(s, 7, ["a", "b"])?;
    let speed = Variant::float(s, 0.5)?;
    map.set(s, StringHash::new("Speed"), speed)?;
    s.set_global("map", &map)?;
    s.run(
        "assert(VariantMap == nil and map.Contacts:GetBuffer():ReadUShort() == 513)
         assert(map.Speed.typeName == 'Float' and map.Speed:GetDouble() == 0.5)
         map.Reply = #map[7]:GetStringVector()",
    )?;
    assert_eq!(map.get::<i32>(s, "Reply")?, 2);
    assert_eq!(map.get::<&[u8]>(s, "Contacts")?, [1, 2]);
    assert_eq!(map.get::<VectorBuffer>(s, "Contacts")?.read::<u16>()?, 513);
    assert_says(map.get::<f64>(s, "Absent"), "got nil");

    let reply = map.variant(s, "Reply")?.unwrap();
    reply.set(s, Vector2::ONE)?;
    assert_eq!((reply.type_name(s)?, map.get(s, "Reply")?), ("Vector2", Vector2::ONE));
    map.set(s, "Speed", Nil)?;
    let mut keys = [7.into(), "Contacts".into(), StringHash::new("Reply")];
    keys.sort();
    assert_eq!(map.keys(s)?, keys);
    map.clear(s)?;
    s.run("assert(map.Reply == nil and map[7] == nil)")
}

#[test]
fn using_a_map_every_frame_does_not_fill_the_stack() -> Result<()> {
    let mut lua = state();
    let s = &mut *lua.scope();
    let (map, before) = (VariantMap::new(s)?, format!("{s:?}"));
    map.set(s, "Word", "hello")?;
    let (word, mut buffer) = (map.variant(s, "Word")?.unwrap(), VectorBuffer::new());
    assert_eq!(map.get::<String>(s, "Word")?, word.get::<String>(s)?);
    assert_eq!(word.type_name(s)?, "String");
    buffer.write_variant_map(s, &map)?;
    buffer.seek(0)?;
    buffer.read_variant_map(s)?.clear(s)?;
    assert_eq!(format!("{s:?}"), before);
    Ok(())
}

#[test]
fn callbacks_take_hashes_maps_variants_and_buffers() -> Result<()> {
    let mut lua = state();
    let mut s = lua.scope();
    s.register(
        "pack",
        |s: &mut lua_safe::Scope,
         out: &mut VectorBuffer,
         map: VariantMap,
         key: StringHash,
         value: Variant| {
            map.set(s, key, value)?;
            out.write_variant_map(s, map)
        },
    )?;
    s.run(
        "local out = VectorBuffer()
         pack(out, VariantMap(), 'Hits', 3)
         out:Seek(0)
         assert(out:ReadVariantMap().Hits:GetInt() == 3)",
    )?;
    assert_says(s.run("pack(VectorBuffer(), {}, 'Hits', 3)"), "VariantMap");
    Ok(())
}

#[test]
fn a_host_object_is_a_ptr_whose_class_is_checked_and_that_is_kept_alive() -> Result<()> {
    let mut lua = state();
    let mut s = lua.scope();
    let scene = Arc::new(Mutex::new(Scene(Node::default())));
    let watch = Arc::downgrade(&scene);
    s.set_global("scene", scene)?;
    s.set_global("keyed", Keyed::<Node>(()))?;
    s.run(
        "map = VariantMap()
         map.It, map.At, map.Keyed = scene, scene.position, keyed
         assert(map.It.typeName == 'Ptr' and map.At.typeName == 'Vector3' and map.Keyed.typeName == 'Ptr')
         assert(rawequal(map.It:GetPtr('Scene'), scene) and map.It:GetPtr('Node') == scene)
         assert(map.It:Get() == scene and map.It:Get('Node') == scene and map.Keyed:GetPtr('Node') == keyed)
         scene = nil
         collectgarbage()
         map.It:GetPtr('Node').position.x = 4
         assert(map.At:GetVector3().x == 0)",
    )?;
    assert_eq!(watch.upgrade().unwrap().lock().unwrap().0.position.x, 4.0);
    assert_says(s.run("map.Keyed:GetPtr('Scene')"), "a Ptr to a Scene, got one to a Node");
    assert_says(s.run("map.It:GetVoidPtr('Scene')"), "VoidPtr, got Ptr");
    assert_says(s.run("VectorBuffer():WriteVariant(map.It)"), "cannot write a Ptr to a Scene");
    s.run("map.It:Set(nil); collectgarbage()")?;
    assert!(watch.upgrade().is_none());
    Ok(())
}

#[test]
fn a_plain_object_is_a_void_ptr_to_that_same_object() -> Result<()> {
    let mut lua = state();
    let mut s = lua.scope();
    s.register_class::<Color>()?;
    s.run(
        "it = Variant(Color(1, 2, 3))
         collectgarbage()
         it:GetVoidPtr('Color').r = 9
         assert(it.typeName == 'VoidPtr' and it:Get('Color').r == 9)",
    )?;
    assert_says(s.run("it:GetVoidPtr('Spline')"), "a VoidPtr to a Spline, got one to a Color");
    assert_says(s.run("it:GetPtr('Color')"), "type Ptr, got VoidPtr");
    assert_says(s.run("it:Get():delete(); return it:Get().r"), "deleted");
    Ok(())
}

#[test]
fn an_added_value_class_is_copied_and_gets_its_methods() -> Result<()> {
    let mut lua = state();
    let s = &mut *lua.scope();
    s.run("buffer = VectorBuffer()")?;
    s.register_class::<Color>()?;
    value_classes::add::<Color>(s)?;
    value_classes::add::<Color>(s)?;
    s.run(
        "local color = Color(1, 2, 3)
         local boxed = Variant(color)
         color.r = 9
         assert(boxed.typeName == 'Color' and boxed:GetColor() == Color(1, 2, 3))
         buffer:WriteVariant(boxed)
         buffer:WriteColor(color)
         buffer:Seek(0)
         assert(buffer:ReadVariant() == boxed and buffer:ReadColor() == color and buffer.eof)",
    )?;
    assert_says(s.run("Variant(1):GetColor()"), "Color, got Int");

    let mut elsewhere = VectorBuffer::from(s.global::<VectorBuffer>("buffer")?.into_bytes());
    assert_says(elsewhere.read_variant(&mut state().scope()), "'Color', which is no value class");
    Ok(())
}

#[test]
fn a_value_class_cannot_take_the_name_of_another_type() {
    #[derive(Clone)]
    struct Named<const N: usize>;
    impl<const N: usize> UserData for Named<N> {
        const NAME: &str = ["Vector3", "String", "Short"][N];
        fn declare(_: &mut Class<Self>) {}
    }
    impl<const N: usize> Binary for Named<N> {
        fn write(&self, _: &mut VectorBuffer) -> Result<()> {
            Ok(())
        }
        fn read(_: &mut VectorBuffer) -> Result<Self> {
            Ok(Named)
        }
    }
    let mut lua = state();
    let s = &mut *lua.scope();
    assert_says(value_classes::add::<Named<0>>(s), "another type has that name");
    assert_says(value_classes::add::<Named<1>>(s), "another type has that name");
    assert_says(value_classes::add::<Named<2>>(s), "another type has that name");
}

#[test]
fn a_read_only_buffer_refuses_every_write_and_can_be_deleted() -> Result<()> {
    let mut lua = state();
    let mut s = lua.scope();
    s.set_global("file", VectorBuffer::from(vec![5, 0]).read_only())?;
    for write in ["WriteInt(1)", "WriteString('')", "Write('')", "WriteVariant(1)", "Clear()"] {
        assert_says(s.run(format!("file:{write}")), "read-only");
    }
    s.run("assert(file:ReadShort() == 5); VectorBuffer(file):WriteInt(1); file:delete()")?;
    assert_says(s.run("file:Seek(0)"), "deleted");
    Ok(())
}

#[test]
fn a_mod_gets_the_classes_and_cannot_change_them_for_others() -> Result<()> {
    let mut lua = Lua::new()?;
    let s = &mut *lua.scope();
    let env = s.create_environment()?;
    value_classes::install(s, env)?;
    let mut run = |code: &str| s.run(Chunk::new(code).environment(env));
    run("local map = VariantMap(); map.Up = Vector3.UP; assert(map.Up:Get().y == 1)")?;
    assert_says(run("Vector3.Length = print"), "cannot be changed");
    assert_says(run("Vector3.UP.y = 0"), "read-only");
    s.run("assert(Vector3 == nil and VariantMap == nil)")
}

#[test]
fn the_editor_definitions_have_every_class_and_the_added_methods() -> Result<()> {
    let mut lua = Lua::builder().record_api().build()?;
    install(&mut lua);
    let s = &mut *lua.scope();
    value_classes::add::<Color>(s)?;
    let definitions = s.api()?.definitions().to_string();
    for wanted in [
        "StringHash = ",
        "VariantMap = ",
        "---@field [StringHash|string|integer] Variant|any[]|any\n",
        "---@return Color\nfunction Variant:GetColor()",
        "---@return string[]\nfunction Variant:GetStringVector()",
        "---@return Vector3\nfunction VectorBuffer:ReadVector3()",
        "function VectorBuffer:WriteColor(",
        "function Quaternion:Slerp(other, t)",
    ] {
        assert!(definitions.contains(wanted), "{wanted} is not in {definitions}");
    }
    Ok(())
}
