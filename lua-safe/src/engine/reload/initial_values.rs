//! The initial values that a file's text gave to its variables. Recording them keeps none of them
//! alive.

use super::key::Key;
use crate::engine::util::{digest, weak_table};
use crate::{Owned, Result, Scope, Table, Type, Value};
use std::collections::{BTreeMap, HashMap, HashSet};

pub(super) type Id = u32;

/// The node whose fields are the file's globals.
pub(super) const GLOBALS: Id = 1;
/// The node whose fields are the file's locals and its result.
pub(super) const LOCALS: Id = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum InitialValue {
    Nil,
    /// The digest of a boolean, a number or a string.
    Plain(u64),
    Node(Id),
    /// An object that is not looked into. `look` is the digest of how a userdata prints.
    Other {
        kind: Type,
        address: usize,
        look: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// A function that is written in the file.
    Function,
    /// A table that the file's run has made.
    Own,
    /// Another's table that the file names, and so may write to.
    Borrowed,
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub(super) role: Role,
    pub(super) fields: BTreeMap<Key, InitialValue>,
    /// The keys under which it was found, as [`Key::bits`].
    pub(super) names: u64,
}

#[derive(Clone, Debug)]
pub(super) struct InitialValues {
    nodes: BTreeMap<Id, Node>,
    next_id: Id,
    /// The table or function of each node, weakly.
    objects: Owned<Table>,
}

impl InitialValues {
    pub(super) fn new(s: &mut Scope<'_>, environment: &Owned<Table>) -> Result<InitialValues> {
        let objects = weak_table(s, "v")?;
        let mut starts = InitialValues { nodes: BTreeMap::new(), next_id: GLOBALS, objects };
        starts.add(s, Role::Borrowed, &Value::Table(environment.clone()))?;
        starts.add(s, Role::Borrowed, &Value::Nil)?;
        Ok(starts)
    }

    pub(super) fn add(&mut self, s: &mut Scope<'_>, role: Role, object: &Value) -> Result<Id> {
        let id = self.next_id;
        self.next_id += 1;
        self.nodes.insert(id, Node { role, fields: BTreeMap::new(), names: 0 });
        self.set_object(s, id, object)?;
        Ok(id)
    }

    pub(super) fn next_id(&self) -> Id {
        self.next_id
    }

    pub(super) fn node(&self, id: Id) -> &Node {
        &self.nodes[&id]
    }

    pub(super) fn node_mut(&mut self, id: Id) -> &mut Node {
        self.nodes.get_mut(&id).expect("only nodes that nothing leads to are removed")
    }

    /// `nil` once it has been collected.
    pub(super) fn object(&self, s: &mut Scope<'_>, id: Id) -> Result<Value> {
        s.raw_get(&self.objects, id)
    }

    pub(super) fn set_object(&self, s: &mut Scope<'_>, id: Id, object: &Value) -> Result<()> {
        s.raw_set(&self.objects, id, object)
    }

    pub(super) fn objects(&self, s: &mut Scope<'_>) -> Result<Vec<(Id, Value)>> {
        self.nodes.keys().map(|&id| Ok((id, self.object(s, id)?))).collect()
    }

    /// How many items from 1 on a node has.
    pub(super) fn list_len(&self, id: Id) -> usize {
        (1..).take_while(|&index| self.node(id).fields.contains_key(&Key::index(index))).count()
    }

    /// Whether two nodes are one thing in two versions, as opposed to two things to which one
    /// variable has referred in turn. Then all the names of one are names of the other.
    pub(super) fn are_versions(&self, old: Id, new: Id) -> bool {
        let (old, new) = (self.node(old).names, self.node(new).names);
        old & new == old || old & new == new
    }

    /// Whether the values of each pair hold the same data. Their functions may differ.
    pub(super) fn are_alike(&self, mut pairs: Vec<(InitialValue, InitialValue)>) -> bool {
        let mut seen = HashSet::new();
        while let Some(pair) = pairs.pop() {
            match pair {
                (old, new) if old == new => {}
                (InitialValue::Node(old), InitialValue::Node(new)) => {
                    if !seen.insert((old, new)) {
                        continue;
                    }
                    let (old, new) = (self.node(old), self.node(new));
                    if old.role != new.role || !old.fields.keys().eq(new.fields.keys()) {
                        return false;
                    }
                    pairs.extend(old.fields.values().copied().zip(new.fields.values().copied()));
                }
                (
                    InitialValue::Other { kind, look, .. },
                    InitialValue::Other { kind: new, look: now, .. },
                ) if kind != Type::Table && (kind, look) == (new, now) => {}
                _ => return false,
            }
        }
        true
    }

    /// Puts each node's successor in its place, and drops what no variable leads to any more.
    pub(super) fn sweep(&mut self, s: &mut Scope<'_>, successors: &HashMap<Id, Id>) -> Result<()> {
        let (mut kept, mut waiting) = (BTreeMap::new(), vec![GLOBALS, LOCALS]);
        let objects = weak_table(s, "v")?;
        while let Some(id) = waiting.pop() {
            let Some(mut node) = self.nodes.remove(&id) else { continue };
            for start in node.fields.values_mut() {
                if let InitialValue::Node(part) = start {
                    *part = *successors.get(part).unwrap_or(part);
                    waiting.push(*part);
                }
            }
            let object = self.object(s, id)?;
            s.raw_set(&objects, id, object)?;
            kept.insert(id, node);
        }
        (self.nodes, self.objects) = (kept, objects);
        Ok(())
    }

    /// About how many bytes the host holds for this.
    pub(super) fn heap_size(&self) -> usize {
        let field = |key: &Key| size_of::<(Key, InitialValue)>() + key.heap_size();
        let node = |node: &Node| size_of::<Node>() + node.fields.keys().map(field).sum::<usize>();
        self.nodes.values().map(node).sum()
    }
}

impl InitialValue {
    /// `None` for an object.
    pub(super) fn plain(value: &Value) -> Option<InitialValue> {
        Some(match value {
            Value::Nil => InitialValue::Nil,
            Value::Boolean(value) => InitialValue::Plain(digest((0, value))),
            Value::Number(value) => InitialValue::Plain(digest((1, value.to_bits()))),
            Value::String(value) => InitialValue::Plain(digest((2, value))),
            _ => return None,
        })
    }
}
