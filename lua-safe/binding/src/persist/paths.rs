//! The way from a root to a value, as a script's author would write or say it.

use crate::raw::Step;
use crate::raw::graph::{Graph, Link};

/// A longer path is shown without its middle.
const MOST_STEPS: usize = 24;

/// What a root after the labelled ones is called.
const LATE_ROOT: &str = "a value that the host keeps";

pub(super) fn label(labels: &[String], root: u32) -> &str {
    labels.get(root as usize).map_or(LATE_ROOT, String::as_str)
}

/// An expression, or words if `is_phrase`. It is empty for the globals.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path {
    text: String,
    is_phrase: bool,
}

impl Path {
    /// A path that starts at what `text` describes.
    pub fn start(text: &str) -> Path {
        Path { text: text.to_owned(), is_phrase: text.contains(' ') && !text.ends_with(']') }
    }

    /// Its text.
    pub fn whole(&self) -> &str {
        if self.text.is_empty() { "_G" } else { &self.text }
    }

    /// The path with `.name` or `[key]` after it.
    pub fn suffixed(&self, suffix: &str) -> Path {
        let text = match suffix.strip_prefix('.') {
            Some(name) if self.text.is_empty() => name.to_owned(),
            _ if self.is_phrase => format!("({}){suffix}", self.text),
            _ => format!("{}{suffix}", self.whole()),
        };
        Path { text, is_phrase: false }
    }

    pub(super) fn then(self, link: Link<'_>, labels: &[String]) -> Path {
        let text = String::from_utf8_lossy;
        let part = match link {
            Link::Root(root) => return Path::start(label(labels, root)),
            Link::Core(name) => return Path::start(&text(name)),
            Link::Field(key) => return self.suffixed(&Step(key).to_string()),
            Link::Inside => return self,
            Link::Key => "a key".into(),
            Link::Upvalue(name) => format!("upvalue '{}'", text(name)),
            Link::Local(name) => format!("local '{}'", text(name)),
            Link::Capture(index) => format!("capture {index}"),
            Link::Other(name) => text(name).into(),
        };
        Path { text: format!("{part} of {}", self.whole()), is_phrase: true }
    }
}

/// The path of `count` links, of which `link` gives those that are shown.
pub(super) fn join<'a>(
    count: usize,
    labels: &[String],
    mut link: impl FnMut(usize) -> Link<'a>,
) -> String {
    let left_out = count.saturating_sub(MOST_STEPS);
    let mut path = Path::default();
    for at in 0..count - left_out {
        if left_out > 0 && at == MOST_STEPS / 2 {
            path = path.suffixed(&format!("<{left_out} more steps>"));
        }
        path = path.then(link(if at < MOST_STEPS / 2 { at } else { at + left_out }), labels);
    }
    path.whole().to_owned()
}

/// The shortest path to a node.
pub(super) fn path_to(graph: &Graph<'_>, labels: &[String], node: u32) -> String {
    let nodes = std::iter::successors(Some(node), |it| (*it != 0).then(|| graph.parent(*it)));
    let mut nodes: Vec<u32> = nodes.collect();
    nodes.reverse();
    join(nodes.len() - 1, labels, |at| {
        let (address, mut found) = (graph.address(nodes[at + 1]), None);
        graph.edges(nodes[at], |edge| {
            found = found.or((edge.value.address == address).then_some(edge.link));
        });
        found.unwrap_or(Link::Inside)
    })
}
