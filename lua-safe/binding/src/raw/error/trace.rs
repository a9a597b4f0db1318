//! Where a script was: tracebacks and positions.

use super::location::Location;
pub(crate) use crate::raw::inspect::MAX_FILE;
use crate::raw::inspect::{Call, Calls};
use std::fmt::Write;

/// A deep stack shows this many calls from each end.
const SHOWN_AT_EACH_END: u32 = 11;
/// A long chain of failed coroutines shows this many from each end.
const COROUTINES_AT_EACH_END: usize = 4;
/// Once a traceback is this long, the names of further chunks are shortened.
const ROOM_FOR_NAMES: usize = 4 * MAX_FILE;

/// A snapshot of a thread's call stack.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    pub(crate) text: String,
    /// The script lines in it, innermost first, each with the prefix that it gives to a message.
    lines: Vec<(Vec<u8>, Location)>,
}

impl Trace {
    /// Gives `None` if no call is going on.
    pub(crate) fn of(calls: Calls<'_>) -> Option<Trace> {
        let mut chain = vec![calls];
        chain.extend(std::iter::successors(calls.inner(), |calls| calls.inner()));
        let mut trace = Trace { text: "stack traceback:".to_owned(), lines: Vec::new() };
        let depths: u64 =
            chain.iter().rev().map(|calls| u64::from(trace.add_thread(*calls, true))).sum();
        (depths > 0).then_some(trace)
    }

    /// Leaves out the innermost call, which is a native one.
    pub(crate) fn without_innermost(mut self) -> Trace {
        let mut breaks = self.text.match_indices('\n').map(|(at, _)| at);
        if let Some(start) = breaks.next() {
            let end = breaks.next().unwrap_or(self.text.len());
            self.text.replace_range(start..end, "");
        }
        self
    }

    /// With `with_failed`, also the coroutines whose errors its calls are passing on.
    fn add_thread(&mut self, calls: Calls<'_>, with_failed: bool) -> u32 {
        let depth = depth(calls);
        let head = depth.min(SHOWN_AT_EACH_END);
        let tail = depth.saturating_sub(SHOWN_AT_EACH_END).max(head);
        for level in (0..head).chain(tail..depth) {
            if level == tail && tail > head {
                self.text.push_str("\n\t...");
            }
            if with_failed {
                self.add_failed_coroutines(calls, level);
            }
            self.add_call(calls, level);
        }
        depth
    }

    fn add_failed_coroutines(&mut self, calls: Calls<'_>, level: u32) {
        let chain: Vec<_> =
            std::iter::successors(calls.failed_inner(level), |calls| calls.failed_inner(0))
                .collect();
        let hidden = COROUTINES_AT_EACH_END..chain.len().saturating_sub(COROUTINES_AT_EACH_END);
        for (index, calls) in chain.into_iter().rev().enumerate() {
            if !hidden.contains(&index) {
                self.add_thread(calls, false);
            } else if index == hidden.start {
                self.text.push_str("\n\t...");
            }
        }
    }

    fn add_call(&mut self, calls: Calls<'_>, level: u32) {
        let Some(mut call) = calls.at(level) else { return };
        // Code without lines is shown as a native function is: by the call that entered it.
        let is_from_within = calls.at(level + 1).is_some_and(|caller| is_opaque(&caller));
        let is_inner_working = match call.what() {
            b"tail" => (level.saturating_sub(MOST_HIDDEN_TAILS)..level)
                .rev()
                .find_map(|level| calls.at(level).filter(|callee| callee.what() != b"tail"))
                .is_some_and(|callee| is_opaque(&callee)),
            _ if is_opaque(&call) => is_from_within || call.name().is_none(),
            _ => is_from_within && call.line().is_none(),
        };
        if is_inner_working && level > 0 {
            return;
        }
        let file = if self.text.len() < ROOM_FOR_NAMES { call.file() } else { call.short_source() };
        let source = String::from_utf8_lossy(file).into_owned();
        let mut position = source.clone();
        if let Some(line) = call.line() {
            let _ = write!(position, ":{line}");
            let prefix = [file, format!(":{line}:").as_bytes()].concat();
            self.lines.push((prefix, Location { file: source.clone(), line }));
        }
        let _ = write!(self.text, "\n\t{position}: ");
        // What such code calls a script's function means nothing to the script, unless it is a method.
        let is_named = !is_from_within || call.line().is_none();
        let name = call.name().filter(|(_, is_method)| is_named || *is_method);
        let _ = match (name, call.what()) {
            (Some((name, _)), _) => {
                write!(self.text, "in function '{}'", clipped(name, MAX_NAME))
            }
            (None, b"main") => write!(self.text, "in main chunk"),
            (None, b"Lua") => {
                write!(self.text, "in function <{source}:{}>", call.line_defined())
            }
            (None, _) => write!(self.text, "?"),
        };
    }

    /// The line that `message` blames, as `error("text", 2)` does, or else the innermost one.
    pub(crate) fn location(&self, message: &[u8]) -> Option<Location> {
        let blamed = self.lines.iter().find(|(prefix, _)| message.starts_with(prefix));
        blamed.or(self.lines.first()).map(|(_, location)| location.clone())
    }
}

/// Whether it is in a chunk [without lines](crate::Chunk::without_lines). Stripped bytecode has no name either.
fn is_opaque(call: &Call<'_>) -> bool {
    call.what() == b"Lua" && call.line().is_none() && call.short_source() != b"?"
}

/// How many tail calls in a row are left out, if they lead to code without lines.
const MOST_HIDDEN_TAILS: u32 = 64;

/// Scripts choose these names, and the host's copies are not under the memory limit.
const MAX_NAME: usize = 200;

pub(crate) fn clipped(bytes: &[u8], limit: usize) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(limit)]).into_owned()
}

/// Finding a level takes time in proportion to it, hence the bisection.
fn depth(calls: Calls<'_>) -> u32 {
    let (mut low, mut high) = (0, 1_u32);
    while calls.exists(high - 1) && high < 1 << 30 {
        (low, high) = (high, high * 2);
    }
    while low + 1 < high {
        let middle = low + (high - low) / 2;
        if calls.exists(middle - 1) { low = middle } else { high = middle }
    }
    low
}

/// Reads `name:line:` from the start of a message of the compiler. `file` is the chunk's name.
pub(crate) fn leading_location(message: &[u8], file: Option<&str>) -> Option<Location> {
    let located = |file: &str, rest: &str| {
        let line = rest.strip_prefix(':')?.split_once(':')?.0.parse().ok()?;
        Some(Location { file: file.to_owned(), line })
    };
    if let Some(file) = file {
        return located(file, &clipped(message.strip_prefix(file.as_bytes())?, 20));
    }
    let message = clipped(message, 400);
    message.match_indices("\"]").find_map(|(at, end)| {
        let (shown, rest) = message.split_at(at + end.len());
        located(shown, rest)
    })
}
