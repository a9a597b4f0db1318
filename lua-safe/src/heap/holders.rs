//! Adds sizes up along the shortest paths. Values that have the same path count as one holder.

use super::starts;
use crate::persist::{Graph, Path, Via};
use std::collections::{HashMap, VecDeque};

/// No path has more steps.
const DEEPEST: usize = 12;
/// Any other kind of node is an object.
const CORE_KINDS: [&str; 6] = ["string", "table", "function", "coroutine", "upvalue", "code"];

#[derive(Clone, Debug)]
pub(super) struct Holder {
    pub(super) path: String,
    pub(super) bytes: i64,
    pub(super) parent: Option<usize>,
    /// Whether it is the items of its parent.
    pub(super) is_items: bool,
    /// Whether it is the game's globals, or a mod's.
    pub(super) is_globals: bool,
}

/// The nodes that have one path.
struct Group<'g> {
    path: Path,
    nodes: Vec<usize>,
    /// The last step, which is not followed again, as it would be along a linked list.
    step: Via<'g>,
    parent: Option<usize>,
    depth: usize,
}

struct Search<'a, 'g> {
    graph: &'a Graph<'g>,
    /// The bytes of each node and of all below it.
    bytes: Vec<usize>,
    is_grouped: Vec<bool>,
    least: usize,
}

/// The holders of at least `least` bytes, each after its parent.
pub(super) fn find(graph: &Graph<'_>, least: usize) -> Vec<Holder> {
    let (starts, mut is_grouped) = (starts::find(graph), vec![false; graph.len()]);
    starts.values().flatten().for_each(|node| is_grouped[*node] = true);
    let mut bytes = vec![0; graph.len()];
    for node in (1..graph.len()).rev() {
        bytes[node] += graph.size(node);
        if let Some(parent) = graph.parent(node).filter(|_| !is_grouped[node]) {
            bytes[parent] += bytes[node];
        }
    }
    let start = |path, nodes| Group { path, nodes, step: Via::Other, parent: None, depth: 0 };
    let mut search = Search { graph, bytes, is_grouped, least };
    let mut open = VecDeque::from(search.groups_below(start(Path::default(), vec![0]), None));
    open.extend(starts.into_iter().map(|(name, nodes)| start(Path::start(&name), nodes)));

    let mut holders = Vec::new();
    while let Some(group) = open.pop_front() {
        let bytes: usize = group.nodes.iter().map(|node| search.bytes[*node]).sum();
        if bytes < least {
            continue;
        }
        holders.push(Holder {
            path: group.path.whole().to_owned(),
            bytes: bytes as i64,
            parent: group.parent,
            is_items: group.step == Via::Item,
            is_globals: group.step == Via::Globals,
        });
        if group.depth < DEEPEST && group.path.whole() != starts::ENGINE {
            open.extend(search.groups_below(group, Some(holders.len() - 1)));
        }
    }
    holders
}

impl<'a> Search<'a, '_> {
    fn groups_below(&mut self, mut group: Group<'a>, parent: Option<usize>) -> Vec<Group<'a>> {
        let (graph, is_alone) = (self.graph, group.nodes.len() == 1);
        let (mut below, mut by_path) = (Vec::<Group<'a>>::new(), HashMap::new());
        let items = group.path.suffixed("[*]");
        while let Some(node) = group.nodes.pop() {
            let is_object = node != 0 && !CORE_KINDS.contains(&graph.kind(node));
            graph.references(node, |child, reference| {
                // The tables in which an object keeps its contents are no holders of their own.
                let via = match reference.kind() {
                    Via::Other if is_object => Via::Inside,
                    via => via,
                };
                let is_small = is_alone && self.bytes[child] < self.least && via != Via::Item;
                let is_linked = matches!(via, Via::Field(_)) && via == group.step;
                if is_small
                    || is_linked
                    || graph.parent(child) != Some(node)
                    || std::mem::replace(&mut self.is_grouped[child], true)
                {
                    return;
                }
                let path = match via {
                    Via::Inside => return group.nodes.push(child),
                    Via::Item => items.clone(),
                    _ => reference.after(group.path.clone()),
                };
                let at = *by_path.entry(path).or_insert_with_key(|path| {
                    let (path, depth) = (path.clone(), group.depth + 1);
                    below.push(Group { path, nodes: Vec::new(), step: via, parent, depth });
                    below.len() - 1
                });
                below[at].nodes.push(child);
            });
        }
        below
    }
}
