//! Where two outlines differ. Both are followed from their roots at once, breadth first.

use super::outline::{Edge, Index, LONGEST_TEXT, Node, Outline};
use super::paths::join;
use crate::raw::graph::Link;
use crate::raw::{Number, Peek, Scalar};
use std::collections::{HashMap, VecDeque};
use std::fmt;

/// A place at which two states differ. It displays as `units[2].hp: 7, against 6`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// Such as `mods.weather.cache[3]` or `upvalue 'x' of update`.
    pub path: String,
    /// What the first state has there.
    pub ours: String,
    /// What the second has.
    pub theirs: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}, against {}", self.path, self.ours, self.theirs)
    }
}

impl Outline {
    /// The difference with the shortest path, or `None` if the two are equal.
    pub fn first_difference(&self, other: &Outline) -> Option<Difference> {
        if self == other {
            return None;
        }
        let (ours, theirs) = (self.index(), other.index());
        let mut search = Search {
            reached: vec![None; ours.nodes.len()],
            is_taken: vec![false; theirs.nodes.len()],
            waiting: VecDeque::from([(0, 0)]),
            reordered: None,
            ours,
            theirs,
        };
        Some(search.run())
    }
}

/// How one of our nodes was first reached.
#[derive(Clone, Copy)]
struct Reached<'a> {
    parent: usize,
    link: Link<'a>,
    /// Their node in the same place.
    partner: usize,
}

struct Search<'a> {
    ours: Index<'a>,
    theirs: Index<'a>,
    reached: Vec<Option<Reached<'a>>>,
    /// Whether each of their nodes is a partner.
    is_taken: Vec<bool>,
    waiting: VecDeque<(usize, usize)>,
    /// The first node that has the same entries in another order. Any other difference says more.
    reordered: Option<usize>,
}

fn show_node(node: &Node<'_>) -> String {
    match node.external {
        Some((name, _)) if !name.is_empty() => name.to_owned(),
        _ => format!("a {}", node.kind),
    }
}

fn show(outline: &Index<'_>, edge: Option<&Edge<'_>>) -> String {
    match edge.map(|edge| (edge.value, edge.node)) {
        None => "nothing".into(),
        Some((Peek::Scalar(Scalar::Nil), _)) => "nil".into(),
        Some((Peek::Scalar(Scalar::Boolean(is)), _)) => is.to_string(),
        Some((Peek::Scalar(Scalar::Number(number)), _)) => Number(number).to_string(),
        Some((Peek::Bytes(text), _)) if text.len() > LONGEST_TEXT => {
            let (start, hash) = text.split_at(LONGEST_TEXT);
            let hash: String = hash.iter().take(4).map(|byte| format!("{byte:02x}")).collect();
            format!("{:?}... (hash {hash})", String::from_utf8_lossy(start))
        }
        Some((Peek::Bytes(text), _)) => format!("{:?}", String::from_utf8_lossy(text)),
        Some((Peek::Other, 0)) => "a light userdata".into(),
        Some((Peek::Other, node)) => show_node(&outline.nodes[node]),
    }
}

fn is_same(ours: Peek<'_>, theirs: Peek<'_>) -> bool {
    match (ours, theirs) {
        (Peek::Scalar(Scalar::Number(a)), Peek::Scalar(Scalar::Number(b))) => {
            a.to_bits() == b.to_bits()
        }
        (Peek::Scalar(a), Peek::Scalar(b)) => a == b,
        (Peek::Bytes(a), Peek::Bytes(b)) => a == b,
        (a, b) => matches!((a, b), (Peek::Other, Peek::Other)),
    }
}

impl<'a> Search<'a> {
    fn run(&mut self) -> Difference {
        while let Some((ours, theirs)) = self.waiting.pop_front() {
            if let Some(difference) = self.compare_edges(ours, theirs) {
                return difference;
            }
        }
        let (ours, theirs) = (&self.ours.parts, &self.theirs.parts);
        let part = ours
            .iter()
            .find(|it| !theirs.contains(it))
            .or(theirs.iter().find(|it| !ours.contains(it)));
        let (path, what) = match (part, self.reordered) {
            (Some((name, _)), _) => (format!("the part '{name}'"), "state"),
            (None, node) => (self.path(node.unwrap_or(0), None), "order of entries"),
        };
        Difference { path, ours: format!("one {what}"), theirs: "another".into() }
    }

    fn path(&self, mut node: usize, last: Option<Link<'a>>) -> String {
        let mut links = Vec::from_iter(last);
        while let Some(reached) = self.reached[node] {
            links.push(reached.link);
            node = reached.parent;
        }
        join(links.len(), &[], |at| links[links.len() - 1 - at])
    }

    /// Edges with the same link are compared in their order.
    fn compare_edges(&mut self, node: usize, partner: usize) -> Option<Difference> {
        let (ours, theirs) = (self.ours.nodes[node].edges(), self.theirs.nodes[partner].edges());
        if ours.iter().map(|it| it.link_bytes).eq(theirs.iter().map(|it| it.link_bytes)) {
            return ours
                .iter()
                .zip(&theirs)
                .find_map(|(a, b)| self.compare(node, Some(a), Some(b)));
        }
        self.reordered.get_or_insert(node);
        let mut by_link: HashMap<_, Vec<_>> = HashMap::new();
        theirs.iter().rev().for_each(|edge| by_link.entry(edge.link_bytes).or_default().push(edge));
        let mut take = |edge: &Edge<'a>| by_link.get_mut(edge.link_bytes)?.pop();
        let found = ours.iter().find_map(|edge| self.compare(node, Some(edge), take(edge)));
        found.or_else(|| self.compare(node, None, Some(theirs.iter().find_map(take)?)))
    }

    fn compare(
        &mut self,
        parent: usize,
        ours: Option<&Edge<'a>>,
        theirs: Option<&Edge<'a>>,
    ) -> Option<Difference> {
        let link = ours.or(theirs)?.link;
        let mut theirs_is = None;
        if let Some((ours, theirs)) = ours.zip(theirs).filter(|(a, b)| is_same(a.value, b.value)) {
            let (node, partner) = (ours.node, theirs.node);
            let (a, b) = (&self.ours.nodes[node], &self.theirs.nodes[partner]);
            match self.reached[node] {
                _ if node == 0 && partner == 0 => return None,
                _ if node == 0 || partner == 0 || show_node(a) != show_node(b) => {}
                Some(reached) if reached.partner == partner => return None,
                None if a.external != b.external => theirs_is = Some("one with another value"),
                None if !std::mem::replace(&mut self.is_taken[partner], true) => {
                    self.reached[node] = Some(Reached { parent, link, partner });
                    self.waiting.push_back((node, partner));
                    return None;
                }
                None => theirs_is = Some("one that is also elsewhere"),
                Some(_) => theirs_is = Some("another one"),
            }
        }
        Some(Difference {
            path: self.path(parent, Some(link)),
            ours: show(&self.ours, ours),
            theirs: theirs_is.map_or_else(|| show(&self.theirs, theirs), str::to_owned),
        })
    }
}
