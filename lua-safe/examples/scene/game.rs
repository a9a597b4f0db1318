//! One Lua state with its world: stepping it, saving it and replicating it.

use crate::nodes::{self, NodeId};
use crate::world::{Node, Scene, Tree, World};
use crate::{props, summary};
use lua_safe::engine::{Engine, ErrorSink, Saves, Source, VariantMap, VectorBuffer};
use lua_safe::{Budget, Lua, Result, Scope};
use std::collections::BTreeSet;
use std::time::Duration;

pub struct Game {
    pub lua: Lua,
    engine: Engine,
    world: World,
}

impl Game {
    pub fn new(sink: ErrorSink) -> Result<Game> {
        let budget = Budget::Time(Duration::from_secs(10));
        let mut lua = Lua::builder().memory_limit(256 << 20).budget(budget).record_api().build()?;
        let engine = install(&mut lua.scope(), sink)?;
        let (unclaimed, moving) = Default::default();
        Ok(Game { lua, engine, world: World { tree: Tree::default(), unclaimed, moving } })
    }

    fn enter<R>(&mut self, work: impl FnOnce(&mut Scope<'_>, &Engine) -> Result<R>) -> Result<R> {
        self.lua.scope().lend(&mut self.world, |s| work(s, &self.engine))
    }

    pub fn run(&mut self, source: impl Source, script: &str) -> Result<()> {
        self.engine.resources().add(source);
        self.enter(|s, engine| engine.resources().run(s, script))
    }

    pub fn step(&mut self) -> Result<()> {
        self.enter(|s, engine| engine.step_with(s, 1.0 / 60.0, |s, _| collide(s, engine)))
    }

    pub fn shut_down(&mut self) -> Result<()> {
        self.enter(|s, engine| engine.shut_down(s))
    }

    pub fn summary(&mut self) -> Result<Vec<String>> {
        self.enter(summary::describe)
    }

    pub fn save(&mut self) -> Result<Vec<u8>> {
        let tree = self.tree_bytes()?;
        self.enter(|s, engine| engine.saves().save(s, &tree))
    }

    pub fn restore(&mut self, save: &[u8]) -> Result<()> {
        self.receive(save, Saves::restore)
    }

    pub fn write_update(&mut self) -> Result<Vec<u8>> {
        let tree = self.tree_bytes()?;
        self.enter(|s, engine| engine.saves().write_update(s, &tree))
    }

    pub fn read_update(&mut self, update: &[u8]) -> Result<()> {
        self.receive(update, Saves::read_update)
    }

    fn tree_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = VectorBuffer::new();
        bytes.write(&self.world.tree).map(|()| bytes.into_bytes())
    }

    /// The nodes come first, since the script objects refer to them.
    fn receive(
        &mut self,
        data: &[u8],
        read: fn(&Saves, &mut Scope<'_>, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let tree: Tree = VectorBuffer::from(Saves::host_data(data)?.to_vec()).read()?;
        self.enter(|s, engine| {
            set_tree(s, &tree)?;
            s.host_mut::<World>()?.unclaimed = tree.members.keys().copied().collect();
            let result = read(engine.saves(), s, data);
            s.host_mut::<World>()?.unclaimed.clear();
            // A `Start` may have put its node back where it began.
            result.and_then(|()| set_tree(s, &tree))
        })
    }
}

fn install(s: &mut Scope<'_>, sink: ErrorSink) -> Result<Engine> {
    let engine = Engine::new(s, sink)?;
    s.register_class::<Node>()?;
    s.register_class::<Scene>()?;
    props::register(s)?;
    engine.saves().allow_files(|file| file.ends_with(".lua"));
    engine.saves().add_host_class(
        "Node",
        |_, node: NodeId| Ok(node.0.into()),
        |s, id| {
            let world = s.host::<World>()?;
            Ok(id.try_into().ok().filter(|id| world.tree.members.contains_key(id)).map(NodeId))
        },
    );
    Ok(engine)
}

fn set_tree(s: &mut Scope<'_>, tree: &Tree) -> Result<()> {
    let mut gone: BTreeSet<_> = s.host::<World>()?.tree.members.keys().copied().collect();
    gone.retain(|id| !tree.members.contains_key(id));
    nodes::remove(s, &gone)?;
    s.host_mut::<World>()?.tree = tree.clone();
    Ok(())
}

/// Each node that touches another sends `NodeCollision`. A contact is a position, a normal, a
/// distance and an impulse.
fn collide(s: &mut Scope<'_>, engine: &Engine) -> Result<()> {
    let world = s.host::<World>()?;
    let bodies: Vec<Node> = world.tree.nodes().filter(|node| node.radius > 0.0).cloned().collect();
    drop(world);
    for (node, other) in bodies.iter().flat_map(|a| bodies.iter().map(move |b| (a, b))) {
        let apart = node.position - other.position;
        let distance = apart.length() - node.radius - other.radius;
        let is_here = |id| s.host::<World>().is_ok_and(|world| world.tree.members.contains_key(id));
        if node.id == other.id || distance > 0.0 || !is_here(&node.id) || !is_here(&other.id) {
            continue;
        }
        let (normal, mut contacts) = (apart.normalize_or_zero(), VectorBuffer::new());
        contacts.write(&[other.position + normal * other.radius, normal])?;
        contacts.write(&[distance, 0.0])?;
        let data = VariantMap::new(s)?;
        data.set(s, "OtherNode", NodeId(other.id))?;
        data.set(s, "Contacts", contacts)?;
        engine.events().send_from(s, NodeId(node.id), "NodeCollision", data)?;
    }
    Ok(())
}
