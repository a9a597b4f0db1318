//! Where a script was: tracebacks and positions.

use super::location::Location;
use crate::raw::inspect::{Call, Calls};
use std::fmt::Write;

/// A deep stack shows this many calls from each end.
const SHOWN_AT_EACH_END: u32 = 11;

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
        let depths: u64 = chain.iter().rev().map(|calls| u64::from(trace.add_thread(*calls))).sum();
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

    fn add_thread(&mut self, calls: Calls<'_>) -> u32 {
        let depth = depth(calls);
        let head = depth.min(SHOWN_AT_EACH_END);
        let tail = depth.saturating_sub(SHOWN_AT_EACH_END).max(head);
        (0..head).for_each(|level| self.add_call(calls, level));
        if tail > head {
            self.text.push_str("\n\t...");
        }
        (tail..depth).for_each(|level| self.add_call(calls, level));
        depth
    }

    fn add_call(&mut self, calls: Calls<'_>, level: u32) {
        let Some(mut call) = calls.at(level) else { return };
        // Code without lines is shown as a native function is: by the call that entered it.
        let is_from_within = calls.at(level + 1).is_some_and(|caller| is_opaque(&caller));
        let is_inner_working = match call.what() {
            b"tail" => level > 0 && calls.at(level - 1).is_some_and(|callee| is_opaque(&callee)),
            _ if is_opaque(&call) => is_from_within || call.name().is_none(),
            _ => is_from_within && call.line().is_none(),
        };
        if is_inner_working && level > 0 {
            return;
        }
        let source = String::from_utf8_lossy(call.short_source()).into_owned();
        let mut position = source.clone();
        if let Some(line) = call.line() {
            let _ = write!(position, ":{line}");
            let prefix = [call.short_source(), format!(":{line}:").as_bytes()].concat();
            self.lines.push((prefix, Location { file: clipped(call.file(), MAX_FILE), line }));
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

/// Scripts choose these names, and the host's copies are not under the memory limit.
pub(crate) const MAX_FILE: usize = 4096;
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

/// Reads `name:line:` from the start of a message of the compiler. `file` is the name in full.
pub(crate) fn leading_location(message: &[u8], file: Option<&str>) -> Option<Location> {
    let message = clipped(message, 400);
    message.match_indices(':').find_map(|(at, _)| {
        let shown = &message[..at];
        let is_name = match file {
            Some(file) => file.ends_with(shown.trim_start_matches("...")) && !shown.is_empty(),
            None => shown.ends_with("\"]"),
        };
        let line = message[at + 1..].split_once(':')?.0.parse().ok()?;
        is_name.then(|| Location { file: file.unwrap_or(shown).to_owned(), line })
    })
}
