//! A description of a state that is the same wherever scripts could not tell a difference.
//!
//! It lists the nodes of a walk in their order, each with its kind and its edges. Then come the
//! descriptions of the external values, and those of the parts.

use super::externals::{Describer, External};
use super::graph::kind_of;
use super::paths::label;
use super::survey::{Survey, with_survey};
use super::wire::{Reader, Writer, damaged};
use super::write::externals_of;
use crate::raw::graph::{Graph, Link, Mode, Target};
use crate::raw::{Instance, Peek, Place, Scalar};
use crate::{Local, Owner, Result, Scope, Table};
use std::collections::HashMap;
use std::fmt;
use twox_hash::XxHash64;

/// Of a longer string, an outline has this much and a hash.
pub(super) const LONGEST_TEXT: usize = 64;
/// How far into the fields of fields an object with no codec is looked at.
const FIELD_DEPTH: u32 = 4;

/// The tags of links. An outline has a root by its label, since numbers would shift.
mod tag {
    pub(super) const END: u8 = 0;
    pub(super) const START: u8 = 1;
    pub(super) const FIELD: u8 = 2;
    pub(super) const KEY: u8 = 3;
    pub(super) const UPVALUE: u8 = 4;
    pub(super) const LOCAL: u8 = 5;
    pub(super) const CAPTURE: u8 = 6;
    pub(super) const OTHER: u8 = 7;
    pub(super) const INSIDE: u8 = 8;
}

/// What the [checksum](Scope::checksum) of a state is made of. Two of them tell where two states
/// differ. Only the release that has made one can use it.
#[derive(Clone, PartialEq, Eq)]
pub struct Outline(Vec<u8>);

impl Outline {
    /// The checksum that the state had.
    pub fn checksum(&self) -> u64 {
        XxHash64::oneshot(0, &self.0)
    }

    /// To send to the peer whose checksum is another.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Fails unless the bytes are an outline.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Outline> {
        Index::read(&bytes)?;
        Ok(Outline(bytes))
    }

    pub(super) fn index(&self) -> Index<'_> {
        Index::read(&self.0).expect("it has been checked")
    }
}

impl fmt::Debug for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Outline").field("checksum", &self.checksum()).finish_non_exhaustive()
    }
}

/// # Checksums
impl Scope<'_> {
    /// A checksum of all that scripts can observe. It is the same in two states that have done the
    /// same, on any platform and whenever their collectors have run, and after a snapshot is read.
    /// It can differ between releases.
    ///
    /// An object that Lua owns counts with its codec's bytes, or else with its plain fields. One of
    /// the host's counts with its id, or else with its class. This works between calls.
    pub fn checksum(&mut self) -> Result<u64> {
        self.outline().map(|outline| outline.checksum())
    }

    /// What the checksum is made of, to find the [first difference](Outline::first_difference).
    ///
    /// ```
    /// let (mut ours, mut theirs) = (lua_safe::Lua::new()?, lua_safe::Lua::new()?);
    /// ours.scope().run("units = { { hp = 9 }, { hp = 7 } }")?;
    /// theirs.scope().run("units = { { hp = 9 }, { hp = 6 } }")?;
    /// let found = ours.scope().outline()?.first_difference(&theirs.scope().outline()?);
    /// assert_eq!(found.unwrap().to_string(), "units[2].hp: 7, against 6");
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn outline(&mut self) -> Result<Outline> {
        // Its garbage would move the collector's cycles, and with them what weak tables hold.
        let made = self.frame.without_trace(|s| with_survey(s, true, outline));
        made.map_err(|error| error.context("cannot make a checksum"))
    }
}

fn outline<'s>(s: &mut Scope<'s>, survey: &Survey<'s>) -> Result<Outline> {
    let graph = survey.walk(s, Mode::Outline)?;
    let mut nodes = Nodes { out: Writer::default(), hashes: HashMap::new() };
    nodes.write(&graph, &survey.export.labels);
    let (mut out, found) = (nodes.out, externals_of(&graph));
    graph.push_externals()?;
    let externals: Local<Table> = s.pin_top();
    // Where a parent is shows in the edges.
    let describer = Describer { survey, numbers: found.iter().map(|it| (it.0, 0)).collect() };
    for at in 1..=found.len() {
        let (s, mut description) = (&mut *s.scope(), Writer::default());
        let (value, mut owner) = (s.raw_get(externals, at)?, Owner::GAME);
        let external = describer.describe(s, value, Owner::GAME, |it| {
            owner = it;
            0
        })?;
        let shown = match &external {
            Some(External::Named(_, name)) => name.to_string(),
            _ => String::new(),
        };
        match (external, s.frame.instance(value.index)) {
            (Some(external), _) => external.write(&mut description),
            (None, Some(object)) if object.is_script_owned() => {
                write_fields(s, (value, object), FIELD_DEPTH, &mut description)?;
            }
            (None, _) => {}
        }
        description.run(s.owner_name(owner).unwrap_or_default());
        out.run(shown);
        out.run(description.0);
    }
    out.list(survey.setup.parts.iter().zip(&survey.parts), |out, ((name, _), data)| {
        out.run(name);
        out.run(data);
    });
    Ok(Outline(out.0))
}

fn write_fields(
    s: &mut Scope<'_>,
    (value, object): (Local<'_>, Instance<'_>),
    depth: u32,
    out: &mut Writer,
) -> Result<()> {
    let members = object.class().lineage().flat_map(|class| class.properties());
    for member in members.filter(|member| member.is_plain() && depth > 0) {
        let s = &mut *s.scope();
        let Ok(field) = s.get::<Local>(value, member.property.name.as_str()) else { continue };
        match s.frame.instance(field.index) {
            Some(inner) => write_fields(s, (field, inner), depth - 1, out)?,
            None => out.value(s.frame.peek(Place::Slot(field.index))),
        }
    }
    Ok(())
}

struct Nodes {
    out: Writer,
    /// Of the long strings, by their addresses.
    hashes: HashMap<usize, u64>,
}

impl Nodes {
    fn write(&mut self, graph: &Graph<'_>, labels: &[String]) {
        self.out.count(graph.len());
        for node in 0..graph.len() {
            self.out.run(if node == 0 { "" } else { kind_of(graph, node) });
            self.out.byte(graph.is_external(node).into());
            graph.edges(node, |edge| {
                self.link(edge.link, labels);
                self.target(graph, edge.value);
            });
            self.out.byte(tag::END);
        }
    }

    fn link(&mut self, link: Link<'_>, labels: &[String]) {
        let (tag, detail) = match link {
            Link::Root(root) => (tag::START, Peek::Bytes(label(labels, root).as_bytes())),
            Link::Core(name) => (tag::START, Peek::Bytes(name)),
            Link::Field(key) => (tag::FIELD, key),
            Link::Key => (tag::KEY, Peek::Other),
            Link::Upvalue(name) => (tag::UPVALUE, Peek::Bytes(name)),
            Link::Local(name) => (tag::LOCAL, Peek::Bytes(name)),
            Link::Capture(index) => (tag::CAPTURE, Peek::Scalar(Scalar::Number(index.into()))),
            Link::Other(name) => (tag::OTHER, Peek::Bytes(name)),
            Link::Inside => (tag::INSIDE, Peek::Other),
        };
        self.out.byte(tag);
        match link {
            Link::Field(_) => self.value(detail),
            _ => self.out.value(detail),
        }
    }

    fn target(&mut self, graph: &Graph<'_>, target: Target<'_>) {
        self.value(target.peek);
        if let Peek::Other = target.peek {
            self.out.count(graph.find(target.address).unwrap_or(0));
        }
    }

    fn value(&mut self, value: Peek<'_>) {
        match value {
            Peek::Bytes(text) if text.len() > LONGEST_TEXT => {
                let hash = self.hashes.entry(text.as_ptr().addr());
                let hash = hash.or_insert_with(|| XxHash64::oneshot(0, text)).to_le_bytes();
                self.out.value(Peek::Bytes(&[&text[..LONGEST_TEXT], &hash].concat()));
            }
            _ => self.out.value(value),
        }
    }
}

/// An edge of an outline.
#[derive(Clone, Copy)]
pub(super) struct Edge<'a> {
    pub(super) link: Link<'a>,
    /// The bytes of the link, to compare.
    pub(super) link_bytes: &'a [u8],
    pub(super) value: Peek<'a>,
    /// 0 unless the value is a node.
    pub(super) node: usize,
}

pub(super) struct Node<'a> {
    pub(super) kind: &'a str,
    edges: Reader<'a>,
    /// Of an external value: its name, if it has one, and its description.
    pub(super) external: Option<(&'a str, &'a [u8])>,
}

/// An outline, taken apart.
pub(super) struct Index<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    pub(super) parts: Vec<(&'a str, &'a [u8])>,
}

fn read_edge<'a>(data: &mut Reader<'a>) -> Result<Option<Edge<'a>>> {
    let (start, tag) = (data.0, data.byte()?);
    if tag == tag::END {
        return Ok(None);
    }
    let link = match (tag, data.value()?) {
        (tag::START, Peek::Bytes(label)) => Link::Core(label),
        (tag::FIELD, key) => Link::Field(key),
        (tag::KEY, _) => Link::Key,
        (tag::UPVALUE, Peek::Bytes(name)) => Link::Upvalue(name),
        (tag::LOCAL, Peek::Bytes(name)) => Link::Local(name),
        (tag::CAPTURE, Peek::Scalar(Scalar::Number(index))) => Link::Capture(index as u32),
        (tag::OTHER, Peek::Bytes(name)) => Link::Other(name),
        (tag::INSIDE, _) => Link::Inside,
        _ => return Err(damaged("a reference is of no known kind")),
    };
    let (link_bytes, value) = (&start[..start.len() - data.0.len()], data.value()?);
    let node = if let Peek::Other = value { data.count()? } else { 0 };
    Ok(Some(Edge { link, link_bytes, value, node }))
}

impl<'a> Node<'a> {
    pub(super) fn edges(&self) -> Vec<Edge<'a>> {
        let mut data = self.edges;
        std::iter::from_fn(|| read_edge(&mut data).expect("it has been checked")).collect()
    }
}

impl<'a> Index<'a> {
    fn read(bytes: &'a [u8]) -> Result<Index<'a>> {
        let (mut data, mut last) = (Reader(bytes), 0);
        let mut nodes = data.list(|data| {
            let (kind, is_external, edges) = (data.text()?, data.byte()? != 0, *data);
            while let Some(edge) = read_edge(data)? {
                last = last.max(edge.node);
            }
            Ok(Node { kind, edges, external: is_external.then_some(("", &[][..])) })
        })?;
        if last >= nodes.len() {
            return Err(damaged("it refers to a value that it does not have"));
        }
        for external in nodes.iter_mut().filter_map(|node| node.external.as_mut()) {
            *external = (data.text()?, data.run()?);
        }
        let parts = data.list(|data| Ok((data.text()?, data.run()?)))?;
        data.end().map(|()| Index { nodes, parts })
    }
}
