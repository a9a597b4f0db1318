//! Where paths start, other than at the roots.
//!
//! The way to a hook's function, a task or a script object leads through the engine's own tables, which
//! tell a script's author nothing, and change from one report to the next. So a path starts anew there.

use crate::persist::{Graph, Via};
use std::collections::HashMap;

/// What all of the engine's own functions are called, with their tables.
pub(super) const ENGINE: &str = "the engine";

/// What is known of each node.
#[derive(Clone, Copy, Default)]
struct Facts {
    /// Whether a script could write the step from its parent.
    is_plain_step: bool,
    /// Whether that holds for its whole path.
    is_plain: bool,
    /// Its metatable, and its `__index` field, or 0.
    metatable: u32,
    index: u32,
}

fn facts_of(graph: &Graph<'_>) -> Vec<Facts> {
    let mut facts = vec![Facts::default(); graph.len()];
    facts[0].is_plain = true;
    for node in 0..graph.len() {
        let is_scripts = graph.location(node).is_some();
        graph.references(node, |child, via| {
            match via.kind() {
                Via::Metatable => facts[node].metatable = child as u32,
                Via::Field(b"__index") => facts[node].index = child as u32,
                _ => {}
            }
            let is_plain_step = match via.kind() {
                Via::Globals
                | Via::Modules
                | Via::Field(_)
                | Via::Item
                | Via::Inside
                | Via::Local => true,
                Via::Upvalue => is_scripts,
                _ => false,
            };
            if is_plain_step && graph.parent(child) == Some(node) {
                (facts[child].is_plain_step, facts[child].is_plain) = (true, facts[node].is_plain);
            }
        });
    }
    facts
}

/// Whether a function is written in Lua, and has no lines.
fn is_private(graph: &Graph<'_>, function: usize) -> bool {
    let mut has_code = false;
    graph.references(function, |child, _| has_code |= graph.kind(child) == "code");
    has_code && graph.location(function).is_none()
}

/// The nodes at which paths start, by what they are called.
pub(super) fn find(graph: &Graph<'_>) -> HashMap<String, Vec<usize>> {
    let (facts, mut starts) = (facts_of(graph), HashMap::<_, Vec<_>>::new());
    let mut is_named: Vec<_> = facts.iter().map(|it| it.is_plain).collect();
    let mut classes = HashMap::new();
    let function = |node| graph.location(node).map(|it| format!("the function at {it}"));
    for node in 1..graph.len() {
        let parent = graph.parent(node).unwrap_or(0);
        is_named[node] = facts[node].is_plain_step && is_named[parent];
        let class = facts[facts[node].metatable as usize].index as usize;
        let name = match graph.kind(node) {
            "function" if is_private(graph, node) => Some(ENGINE.to_owned()),
            _ if is_named[node] || parent == 0 => None,
            "table" if class != 0 && facts[class].is_plain && graph.kind(class) == "table" => {
                let name = || format!("an object of {}", graph.path(class));
                Some(classes.entry(class).or_insert_with(name).clone())
            }
            "coroutine" => {
                let mut inside = Vec::new();
                graph.references(node, |child, _| inside.push(child));
                inside.into_iter().find_map(function).map(|it| format!("a coroutine in {it}"))
            }
            _ => function(node),
        };
        if let Some(name) = name {
            is_named[node] = true;
            starts.entry(name).or_default().push(node);
        }
    }
    starts
}
