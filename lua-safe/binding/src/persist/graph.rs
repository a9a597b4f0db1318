//! All that the collector keeps, with a path to each.

use super::paths::{Path, path_to};
use crate::raw::graph::{self, Link, Mode, Request, Shape, Values};
use crate::raw::{Location, MAX_FILE, Peek, Place, Scalar, clipped};
use crate::{Function, Handle, Owner, Result, Scope, Type};
use std::fmt;

/// The objects of a state, numbered breadth first. Node 0 stands for the roots, and has no address,
/// size, kind or payer. A method panics for a node that is not there.
pub struct Graph<'g> {
    graph: graph::Graph<'g>,
    labels: Vec<String>,
}

/// How a node refers to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Via<'a> {
    /// It is the game's globals or a mod's.
    Globals,
    /// It is the game's `package.loaded`.
    Modules,
    /// Under a key that is a string.
    Field(&'a [u8]),
    /// Under a key that is a number.
    Item,
    /// As an upvalue.
    Upvalue,
    /// As a local.
    Local,
    /// As its metatable.
    Metatable,
    /// As a part of itself, such as a function's code.
    Inside,
    /// In any other way.
    Other,
}

/// One step of a path.
#[derive(Clone, Copy)]
pub struct Reference<'a> {
    link: Link<'a>,
    labels: &'a [String],
}

impl<'a> Reference<'a> {
    /// What kind of step it is.
    pub fn kind(&self) -> Via<'a> {
        match self.link {
            Link::Root(root) if (root as usize) < self.labels.len() => Via::Globals,
            Link::Core(b"package.loaded") => Via::Modules,
            Link::Field(Peek::Bytes(name)) => Via::Field(name),
            Link::Field(Peek::Scalar(Scalar::Number(_))) => Via::Item,
            Link::Upvalue(_) => Via::Upvalue,
            Link::Local(_) => Via::Local,
            Link::Other(b"the metatable") => Via::Metatable,
            Link::Inside => Via::Inside,
            _ => Via::Other,
        }
    }

    /// A path that goes on with this step.
    pub fn after(&self, path: Path) -> Path {
        path.then(self.link, self.labels)
    }
}

impl fmt::Debug for Reference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind().fmt(f)
    }
}

fn node(index: usize) -> u32 {
    index.try_into().unwrap_or(u32::MAX)
}

pub(super) fn kind_of<'a>(graph: &'a graph::Graph<'_>, node: u32) -> &'a str {
    match graph.shape(node) {
        Shape::Value(Type::String) => "string",
        Shape::Value(Type::Table) => "table",
        Shape::Value(Type::Function) => "function",
        Shape::Value(Type::Thread) => "coroutine",
        Shape::Value(_) => graph.class_name(node).unwrap_or("userdata"),
        Shape::Upvalue => "upvalue",
        Shape::Code => "code",
    }
}

#[allow(clippy::len_without_is_empty, reason = "node 0 is always there")]
impl Graph<'_> {
    /// How many nodes there are.
    pub fn len(&self) -> usize {
        self.graph.len() as usize
    }

    /// The node that this one was first reached from, which has a smaller number.
    pub fn parent(&self, index: usize) -> Option<usize> {
        (index != 0).then(|| self.graph.parent(node(index)) as usize)
    }

    /// The bytes of the node itself, with what is counted for an object's Rust value.
    pub fn size(&self, index: usize) -> usize {
        self.graph.size(node(index))
    }

    /// Who is charged for it, or for the largest part of a table.
    pub fn payer(&self, index: usize) -> Owner {
        self.graph.payer(node(index))
    }

    /// "string", "table", "function", "coroutine", "upvalue", "code", "userdata", or a class's name.
    pub fn kind(&self, index: usize) -> &str {
        kind_of(&self.graph, node(index))
    }

    /// What [`Scope::address`] gives for it.
    pub fn address(&self, index: usize) -> usize {
        self.graph.address(node(index))
    }

    /// The node at an address.
    pub fn find(&self, address: usize) -> Option<usize> {
        self.graph.find(address).map(|node| node as usize)
    }

    /// The shortest path to it, such as `mods.weather.cache[3]` or `upvalue 'x' of update`. This
    /// looks through each node on the way.
    pub fn path(&self, index: usize) -> String {
        path_to(&self.graph, &self.labels, node(index))
    }

    /// Shows `visit` each node that this one refers to, even weakly. That must call neither this
    /// nor [`path`](Self::path).
    pub fn references<'a>(&'a self, index: usize, mut visit: impl FnMut(usize, Reference<'a>)) {
        self.graph.edges(node(index), |edge| {
            if let Some(found) = self.find(edge.value.address) {
                visit(found, Reference { link: edge.link, labels: &self.labels });
            }
        });
    }

    /// Where a script's function begins. It looks through the node, as `references` does.
    pub fn location(&self, index: usize) -> Option<Location> {
        let mut place = None;
        if index != 0 && self.graph.shape(node(index)) == Shape::Value(Type::Function) {
            self.references(index, |it, _| {
                place = place.or_else(|| self.graph.code_place(node(it)))
            });
        }
        place.map(|(chunk, line)| match chunk {
            [b'@' | b'=', file @ ..] => Location { file: clipped(file, MAX_FILE), line },
            _ => Location { file: "[string]".to_owned(), line },
        })
    }
}

impl fmt::Debug for Graph<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").field("len", &self.len()).finish_non_exhaustive()
    }
}

#[doc(hidden)]
impl Scope<'_> {
    /// Shows `look` all that the collector keeps. What only weak tables hold comes last. It runs no
    /// collection, and makes nothing in the state.
    pub fn walk_heap<R>(&mut self, look: impl FnOnce(&Graph<'_>) -> R) -> Result<R> {
        self.frame.collect_mail();
        let globals = (String::new(), Place::Globals);
        let (labels, roots): (Vec<_>, Vec<_>) =
            [globals].into_iter().chain(self.held_environments()?).unzip();
        // These weak tables only remember what is elsewhere.
        let (registry, names) = (&self.frame.state().classes.registry, &self.frame.state().names);
        let indexes = [&registry.by_serial, &registry.stale, &registry.holders, &names.all];
        let indexes = indexes.into_iter().filter_map(|it| it.get()).map(|it| self.frame.place(it));
        let indexes = indexes.collect::<Result<Vec<_>>>()?;
        let graph = self.frame.walk(&Request {
            mode: Mode::All,
            roots: Values::Places(&roots),
            early_count: roots.len() as u32,
            named: Values::Places(&indexes),
            captures: &vec![false; indexes.len()],
            described: None,
        })?;
        Ok(look(&Graph { graph, labels }))
    }

    /// Frees all garbage, and runs no finalizer. No limit applies.
    pub fn collect_quietly(&mut self) {
        self.frame.collect_quietly();
    }

    /// The game, and every mod that has been made.
    pub fn owners(&self) -> Vec<Owner> {
        let ledger = &self.frame.state().meter.ledger;
        (0..).map(|index| ledger.owner(index)).take_while(|owner| ledger.knows(*owner)).collect()
    }

    /// The shortest path to a table, function, object, coroutine or string.
    pub fn path_to(&mut self, value: impl Handle) -> Result<Option<String>> {
        let address = self.address(value)?;
        self.walk_heap(|graph| graph.find(address).map(|node| graph.path(node)))
    }

    /// The text of the chunk that a function is from, unless it is native, private or from bytecode.
    pub fn source_text(&self, function: impl Handle<Kind = Function>) -> Result<Option<Vec<u8>>> {
        Ok(self.frame.source_text(self.frame.place(function)?).map(<[u8]>::to_vec))
    }
}
