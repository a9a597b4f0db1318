//! The host's own data: a tree of nodes, and its form in bytes.

use lua_safe::Result;
use lua_safe::engine::{Binary, Quaternion, Vector3, VectorBuffer};
use std::collections::{BTreeMap, BTreeSet};

pub type Id = u32;

#[derive(Clone, Default)]
pub struct Node {
    pub id: Id,
    pub parent: Option<Id>,
    pub name: String,
    pub position: Vector3,
    pub rotation: Quaternion,
    /// Of a sphere that collides. With 0 there is none.
    pub radius: f32,
}

/// The root of a tree.
#[derive(Clone)]
pub struct Scene(pub Node);

#[derive(Clone)]
pub enum Member {
    Node(Node),
    Scene(Scene),
}

impl Member {
    pub fn node(&self) -> &Node {
        let (Member::Node(node) | Member::Scene(Scene(node))) = self;
        node
    }

    pub fn node_mut(&mut self) -> &mut Node {
        let (Member::Node(node) | Member::Scene(Scene(node))) = self;
        node
    }
}

/// What a save has of the host.
#[derive(Clone, Default)]
pub struct Tree {
    pub members: BTreeMap<Id, Member>,
    last_id: Id,
}

/// What callbacks are lent.
pub struct World {
    pub tree: Tree,
    /// During a restore, the saved nodes that no `Start` has asked for yet.
    pub unclaimed: BTreeSet<Id>,
    /// The nodes whose `TransformChanged` is running.
    pub moving: BTreeSet<Id>,
}

impl Tree {
    pub fn add(&mut self, parent: Option<Id>, name: String, kind: fn(Node) -> Member) -> Id {
        self.last_id += 1;
        let id = self.last_id;
        self.members.insert(id, kind(Node { id, parent, name, ..Node::default() }));
        id
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.members.values().map(Member::node)
    }

    pub fn children(&self, parent: Id) -> impl Iterator<Item = &Node> {
        self.after(parent).filter(move |node| node.parent == Some(parent))
    }

    /// A node and all below it.
    pub fn family(&self, root: Id) -> BTreeSet<Id> {
        let mut family = BTreeSet::from([root]);
        for node in self.after(root) {
            if node.parent.is_some_and(|parent| family.contains(&parent)) {
                family.insert(node.id);
            }
        }
        family
    }

    /// A child is always younger than its parent.
    fn after(&self, id: Id) -> impl Iterator<Item = &Node> {
        self.members.range(id..).map(|(_, member)| member.node())
    }
}

impl Binary for Tree {
    fn write(&self, out: &mut VectorBuffer) -> Result<()> {
        out.write(&self.last_id)?;
        for member in self.members.values() {
            let node = member.node();
            out.write(&[node.id, node.parent.unwrap_or(0)])?;
            out.write(&node.name)?;
            out.write(&node.position)?;
            out.write(&node.rotation)?;
            out.write(&node.radius)?;
            out.write(&matches!(member, Member::Scene(_)))?;
        }
        Ok(())
    }

    fn read(from: &mut VectorBuffer) -> Result<Tree> {
        let mut tree = Tree { members: BTreeMap::new(), last_id: from.read()? };
        while !from.is_at_end() {
            let [id, parent]: [Id; 2] = from.read()?;
            let node = Node {
                id,
                parent: (parent != 0).then_some(parent),
                name: from.read()?,
                position: from.read()?,
                rotation: from.read()?,
                radius: from.read()?,
            };
            let member = if from.read()? { Member::Scene(Scene(node)) } else { Member::Node(node) };
            tree.members.insert(id, member);
        }
        Ok(tree)
    }
}
