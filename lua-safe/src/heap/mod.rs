//! What holds the scripts' memory, and what has grown.
//!
//! ```
//! use lua_safe::Lua;
//! use lua_safe::heap::HeapReport;
//!
//! let mut lua = Lua::new()?;
//! let mut s = lua.scope();
//! s.run("world = { visits = {} }")?;
//! let before = HeapReport::take(&mut s)?;
//! s.run("for i = 1, 1000 do world.visits[i] = { at = i } end")?;
//! let growth = HeapReport::take(&mut s)?.since(&before);
//! assert_eq!(growth.holders()[0].name, "world.visits");
//! # Ok::<(), lua_safe::Error>(())
//! ```

mod holders;
mod starts;

use crate::{Owner, Result, Scope};
use holders::Holder;
use std::collections::{BTreeMap, HashMap};
use std::fmt;

/// How many holders a report displays, unless it is given a precision.
const SHOWN_HOLDERS: usize = 30;

/// The bytes of a mod or of a holder.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Share {
    /// A mod's name, or a path such as `mods.weather.cache`. `[*]` stands for all items of a list.
    pub name: String,
    /// In a [comparison](HeapReport::since), this is below zero for what has shrunk.
    pub bytes: i64,
}

/// The memory of a state at one moment, or its growth between two. It is plain data.
///
/// It displays as text, with the 30 largest holders, or as many as the precision says: `{:.5}`.
#[derive(Clone, Debug)]
pub struct HeapReport {
    mods: BTreeMap<String, i64>,
    /// Each comes after the one that holds it.
    holders: Vec<Holder>,
    is_growth: bool,
}

impl HeapReport {
    /// Frees the garbage, and looks through the rest. That runs no script, not even a finalizer, and
    /// counts against no limit. It works in a callback too, and fails only if the system has no memory.
    pub fn take(s: &mut Scope<'_>) -> Result<HeapReport> {
        s.collect_quietly();
        let (mut mods, least) = (BTreeMap::new(), s.memory_used() / 20_000);
        let holders = s.walk_heap(|graph| holders::find(graph, least.max(256)))?;
        for owner in s.owners() {
            let name = match s.owner_name(owner) {
                _ if owner == Owner::GAME => "(game)".to_owned(),
                name => name.unwrap_or_else(|| format!("#{}", owner.index())),
            };
            let name = if s.is_owner_closed(owner) { name + " (ended)" } else { name };
            *mods.entry(name).or_default() += s.memory_of(owner) as i64;
        }
        mods.retain(|_, bytes| *bytes != 0);
        Ok(HeapReport { mods, holders, is_growth: false })
    }

    /// How much each figure has grown since an earlier report. What keeps growing is a leak.
    #[must_use]
    pub fn since(&self, earlier: &HeapReport) -> HeapReport {
        let mut growth = HeapReport { is_growth: true, ..self.clone() };
        for (name, bytes) in &earlier.mods {
            *growth.mods.entry(name.clone()).or_default() -= bytes;
        }
        let mut before = HashMap::<&str, i64>::new();
        earlier.holders.iter().for_each(|it| *before.entry(&it.path).or_default() += it.bytes);
        for holder in &mut growth.holders {
            holder.bytes -= before.remove(&*holder.path).unwrap_or(0);
        }
        growth
    }

    /// All bytes, as [`Scope::memory_used`] counts them.
    pub fn total(&self) -> i64 {
        self.mods.values().sum()
    }

    /// The bytes that each mod is charged for, as [`Scope::memory_of`] counts them, largest first. The
    /// game is `(game)`, and what is left of a mod that has been ended is `NAME (ended)`.
    pub fn mods(&self) -> Vec<Share> {
        sorted(self.mods.iter().map(|(name, bytes)| (name, *bytes)))
    }

    /// The values that hold most, each with all that it leads to, largest first. What several hold
    /// counts for the shortest path. A holder is left out if nearly all of it is in one of its fields.
    pub fn holders(&self) -> Vec<Share> {
        // For each, the most and the sum of what its fields hold.
        let mut inside = vec![(0, 0); self.holders.len()];
        for holder in self.holders.iter().filter(|it| !it.is_items) {
            if let Some((most, sum)) = holder.parent.map(|parent| &mut inside[parent]) {
                (*most, *sum) = (holder.bytes.max(*most), *sum + holder.bytes);
            }
        }
        let listed = self.holders.iter().zip(inside).filter_map(|(holder, (most, sum))| {
            let is_needed = !holder.is_items && most < holder.bytes - holder.bytes / 10;
            let bytes = if holder.is_globals { holder.bytes - sum } else { holder.bytes };
            (is_needed && bytes > 0).then_some((&holder.path, bytes))
        });
        sorted(listed)
    }
}

fn sorted<'a>(shares: impl Iterator<Item = (&'a String, i64)>) -> Vec<Share> {
    let mut shares: Vec<_> =
        shares.map(|(name, bytes)| Share { name: name.clone(), bytes }).collect();
    shares.sort_by(|a, b| b.bytes.cmp(&a.bytes).then_with(|| a.name.cmp(&b.name)));
    shares
}

impl fmt::Display for HeapReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut holders = self.holders();
        holders.truncate(f.precision().unwrap_or(SHOWN_HOLDERS));
        let figure =
            |bytes: i64| if self.is_growth { format!("{bytes:+}") } else { bytes.to_string() };
        writeln!(
            f,
            "{}: {} bytes",
            if self.is_growth { "Growth" } else { "Memory" },
            figure(self.total())
        )?;
        for (heading, shares) in [("By mod", self.mods()), ("By holder", holders)] {
            writeln!(f, "{heading}:")?;
            for Share { name, bytes } in shares {
                writeln!(f, "{:>12}  {}", figure(bytes), name.replace(char::is_control, "?"))?;
            }
        }
        Ok(())
    }
}
