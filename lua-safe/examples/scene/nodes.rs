//! `Node` and `Scene`, as scripts see them. They live in the [`World`], and scripts hold their ids.

use crate::world::{Id, Member, Node, Scene, World};
use lua_safe::api::{Api, LuaType};
use lua_safe::engine::{Engine, Quaternion, ScriptClass, Vector3};
use lua_safe::object::{Class, Keyed, Object, Operator, Resident, UserData};
use lua_safe::{FromLua, Local, Result, Scope, Table, ToLua};
use std::collections::BTreeSet;

/// A node or a scene. A parameter of this type borrows nothing, so its callback may run scripts.
#[derive(Clone, Copy)]
pub struct NodeId(pub Id);

impl ToLua for NodeId {
    fn to_lua<'s>(self, s: &mut Scope<'s>) -> Result<Local<'s>> {
        let world = s.host::<World>()?;
        let is_scene = matches!(world.tree.members.get(&self.0), Some(Member::Scene(_)));
        drop(world);
        if is_scene { s.create(Keyed::<Scene>(self.0)) } else { s.create(Keyed::<Node>(self.0)) }
    }

    fn lua_type(api: &mut Api) -> LuaType {
        <Keyed<Node> as ToLua>::lua_type(api)
    }
}

impl FromLua for NodeId {
    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        let node: Local<Object<Node>> = s.read(value)?;
        Ok(NodeId(s.borrow(node)?.id))
    }

    fn lua_type(api: &mut Api) -> LuaType {
        <Self as ToLua>::lua_type(api)
    }
}

impl Resident for Node {
    type World = World;
    type Key = Id;

    fn find<'w>(world: &'w World, id: &Id) -> Option<&'w Node> {
        world.tree.members.get(id).map(Member::node)
    }

    fn find_mut<'w>(world: &'w mut World, id: &Id) -> Option<&'w mut Node> {
        world.tree.members.get_mut(id).map(Member::node_mut)
    }
}

impl Resident for Scene {
    type World = World;
    type Key = Id;

    fn find<'w>(world: &'w World, id: &Id) -> Option<&'w Scene> {
        let Member::Scene(scene) = world.tree.members.get(id)? else { return None };
        Some(scene)
    }

    fn find_mut<'w>(world: &'w mut World, id: &Id) -> Option<&'w mut Scene> {
        let Member::Scene(scene) = world.tree.members.get_mut(id)? else { return None };
        Some(scene)
    }
}

impl UserData for Scene {
    const NAME: &str = "Scene";

    fn declare(class: &mut Class<Self>) {
        class.doc("The root of a tree of nodes.").extensible();
        class.extends(|scene| &scene.0, |scene| &mut scene.0);
        class.constructor(|s: &mut Scope| {
            create(s, None, None, |node| Member::Scene(Scene(node))).map(|id| Keyed::<Scene>(id.0))
        });
    }
}

impl UserData for Node {
    const NAME: &str = "Node";

    fn declare(class: &mut Class<Self>) {
        class.doc("A place in a scene, which script objects can be put on.").extensible();
        class.constructor(|s: &mut Scope| create(s, None, None, Member::Node));
        class.operator(Operator::ToString, |node: &Node| format!("Node '{}'", node.name));
        class.read_only_field("id", |node| &node.id);
        class.field("name", |node| &node.name, |node| &mut node.name);
        class.method("GetName", |node: &Node| node.name.clone());
        class.method("SetName", |node: &mut Node, name: String| node.name = name);
        class.field("radius", |node| &node.radius, |node| &mut node.radius);
        class.doc("Two nodes with a radius send `NodeCollision` in each step in which they touch.");
        class.getter("hooks", hooks);
        class.method(
            "SendEvent",
            |s: &mut Scope, node: NodeId, name: Local, data: Option<Local>| {
                Engine::of(s)?.events().send_from(s, node, name, data)
            },
        );
        class.parameters(&["name", "data"]).doc("Sends an event with this node as its sender.");
        declare_transform(class);
        declare_tree(class);

        class
            .method("CreateScriptObject", create_script_object)
            .parameters(&["file_or_class", "class"]);
        class.doc("Puts an object of a class on this node. A file is run first if need be.");
        class.method("SendEvent", send_event).parameters(&["name", "data"]);
        class.doc("Sends an event with this node as its sender.");
        class.method("GetScriptObject", script_object).parameters(&["class"]);
        class.doc("The oldest script object on this node, of that class if one is given.");
    }
}

fn declare_transform(class: &mut Class<Node>) {
    let position = |node: &Node| node.position;
    let place = |s: &mut Scope, id: NodeId, to: Vector3| change(s, id, |node| node.position = to);
    class.getter("position", position).setter("position", place);
    class.method("GetPosition", position).method("SetPosition", place).parameters(&["position"]);

    let rotation = |node: &Node| node.rotation;
    let aim = |s: &mut Scope, id: NodeId, to: Quaternion| change(s, id, |node| node.rotation = to);
    class.getter("rotation", rotation).setter("rotation", aim);
    class.method("GetRotation", rotation).method("SetRotation", aim).parameters(&["rotation"]);

    class.method("Translate", |s: &mut Scope, id: NodeId, by: Vector3| {
        change(s, id, |node| node.position += node.rotation * by)
    });
    class.parameters(&["by"]).doc("Moves it along its own axes.");
    class.method("Rotate", |s: &mut Scope, id: NodeId, by: Quaternion| {
        change(s, id, |node| node.rotation = (node.rotation * by).normalize())
    });
    class.parameters(&["by"]).doc("Turns it about its own axes.");
}

fn declare_tree(class: &mut Class<Node>) {
    let parent = |node: &Node| node.parent.map(NodeId);
    class.getter("parent", parent).method("GetParent", parent);
    class.method("CreateChild", |s: &mut Scope, parent: NodeId, name: Option<String>| {
        create(s, Some(parent.0), name, Member::Node)
    });
    class.parameters(&["name"]);
    class.method("GetChild", |s: &mut Scope, parent: NodeId, name: &str| {
        let world = s.host::<World>()?;
        let child = world.tree.children(parent.0).find(|child| child.name == name);
        Ok(child.map(|child| NodeId(child.id)))
    });
    class.parameters(&["name"]);
    class.method("GetNumChildren", |s: &mut Scope, parent: NodeId| {
        Ok(s.host::<World>()?.tree.children(parent.0).count())
    });
    let remove_family = |s: &mut Scope, root: NodeId| {
        let family = s.host::<World>()?.tree.family(root.0);
        remove(s, &family)
    };
    class
        .method("Remove", remove_family)
        .doc("Destroys it, its children and their script objects.");
    class.method("delete", remove_family).doc("The same as `Remove`.");
}

fn create(
    s: &mut Scope<'_>,
    parent: Option<Id>,
    name: Option<String>,
    kind: fn(Node) -> Member,
) -> Result<NodeId> {
    let name = name.unwrap_or_default();
    let mut world = s.host_mut::<World>()?;
    // A restore runs `Start` again, and the child that it made the first time is here already.
    let saved = world.unclaimed.iter().copied().find(|id| {
        Node::find(&world, id).is_some_and(|node| node.parent == parent && node.name == name)
    });
    if let Some(id) = saved {
        world.unclaimed.remove(&id);
        return Ok(NodeId(id));
    }
    let node = NodeId(world.tree.add(parent, name, kind));
    drop(world);
    Engine::of(s)?.objects_created(s, &[node]).map(|()| node)
}

/// Scripts are told while the nodes are still there.
pub fn remove(s: &mut Scope<'_>, ids: &BTreeSet<Id>) -> Result<()> {
    let s = &mut *s.scope();
    let nodes = ids.iter().map(|id| s.create(NodeId(*id))).collect::<Result<Vec<_>>>()?;
    Engine::of(s)?.objects_destroyed(s, &nodes)?;
    for id in ids {
        s.host_mut::<World>()?.tree.members.remove(id);
        s.despawn(Keyed::<Node>(*id))?;
        s.despawn(Keyed::<Scene>(*id))?;
    }
    Ok(())
}

fn change(s: &mut Scope<'_>, id: NodeId, edit: impl FnOnce(&mut Node)) -> Result<()> {
    let mut world = s.host_mut::<World>()?;
    edit(Node::find_mut(&mut world, &id.0).ok_or("the node has been removed")?);
    // `TransformChanged` may move its node again.
    if !world.moving.insert(id.0) {
        return Ok(());
    }
    drop(world);
    let told = Engine::of(s)?.objects().transform_changed(s, &[id]);
    s.host_mut::<World>()?.moving.remove(&id.0);
    told
}

fn hooks<'s>(s: &mut Scope<'s>, node: NodeId) -> Result<Local<'s, Table>> {
    Engine::of(s)?.hooks().of(s, node)
}

fn send_event(s: &mut Scope<'_>, node: NodeId, name: Local<'_>, data: Local<'_>) -> Result<()> {
    Engine::of(s)?.events().send_from(s, node, name, data)
}

fn create_script_object<'s>(
    s: &mut Scope<'s>,
    node: NodeId,
    first: String,
    second: Option<String>,
) -> Result<Local<'s, Table>> {
    let class = match &second {
        Some(class) => ScriptClass::new(class).file(first.as_str()),
        None => ScriptClass::new(&first),
    };
    Engine::of(s)?.objects().create(s, node, class)
}

fn script_object<'s>(
    s: &mut Scope<'s>,
    node: NodeId,
    class: Option<String>,
) -> Result<Option<Local<'s, Table>>> {
    let mut objects = Engine::of(s)?.objects().on_node(s, node)?.into_iter();
    let found = objects.find(|info| class.as_ref().is_none_or(|class| *class == info.class));
    found.map(|info| s.read(&info.object)).transpose()
}
