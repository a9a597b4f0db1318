//! What has been sampled, and the ways to add it up.

use super::functions::Function;
use crate::debug::sampling::CallKind;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// Where a sample was taken.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub(super) of_mod: u32,
    /// Outermost first. There is at least one.
    pub(super) functions: Vec<u32>,
    /// Which of them is the innermost of a script's, and the line that it is at.
    pub(super) line: Option<(usize, u32)>,
}

/// The time of one function, line, mod or handler. It displays as
/// `1.25 ms  Guard:Update (guard.lua:12) of mod 'ai'`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// Such as `Guard:Update (guard.lua:12)`, `guard.lua:14` or `find_path [host]`. It is one line.
    pub name: String,
    /// The mod that it ran for, or `None` for the game. A function that ran for several has a cost for each.
    pub mod_name: Option<String>,
    /// Its time, with all that it called.
    pub time: Duration,
    /// Of a function or a line, the time without what it called. Of others it is `time`.
    pub own_time: Duration,
}

impl Cost {
    pub(super) fn sorted(costs: impl IntoIterator<Item = Cost>) -> Vec<Cost> {
        let mut costs: Vec<_> = costs.into_iter().collect();
        costs.sort_by(|a, b| b.time.cmp(&a.time).then_with(|| a.name.cmp(&b.name)));
        costs
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2} ms  {}", self.time.as_secs_f64() * 1e3, self.name)?;
        let of_mod = self.mod_name.iter().find(|name| **name != self.name);
        of_mod.iter().try_for_each(|name| write!(f, " of mod '{name}'"))
    }
}

/// The samples of a [`Profiler`](super::Profiler) up to one moment. Each list has the costliest first.
#[derive(Clone)]
pub struct Profile {
    pub(super) functions: Vec<Arc<Function>>,
    pub(super) mods: Vec<Option<String>>,
    pub(super) places: Vec<(Arc<Place>, Duration)>,
}

impl Profile {
    /// All the time that scripts have run for, with their callbacks.
    pub fn total(&self) -> Duration {
        self.places.iter().map(|(_, time)| *time).sum()
    }

    /// The functions of scripts, of the libraries and of the host, and the garbage collector.
    pub fn functions(&self) -> Vec<Cost> {
        self.functions_where(|_| true)
    }

    /// Only the functions of the host.
    pub fn callbacks(&self) -> Vec<Cost> {
        self.functions_where(|function| function.kind == CallKind::Callback)
    }

    /// The lines of scripts, each with the native functions that it called. Code is seen only at calls
    /// and loops, so a loop's line stands for its body, and a function's first for the rest of it.
    pub fn lines(&self) -> Vec<Cost> {
        self.add_up(|place| {
            let name = |(at, line)| {
                (
                    format!("{}:{line}", self.function(place, at).file),
                    at + 1 == place.functions.len(),
                )
            };
            place.line.map(name)
        })
    }

    /// The game, and each mod that code has acted for.
    pub fn mods(&self) -> Vec<Cost> {
        self.add_up(|place| Some((self.mod_name(place).unwrap_or("game").to_owned(), true)))
    }

    /// One line for each stack: its frames from the outermost, joined by `;`, and then its
    /// microseconds. The first frame is the mod, and the innermost function of a script is followed
    /// by its line.
    pub fn folded(&self) -> String {
        let mut stacks = BTreeMap::<String, Duration>::new();
        for (place, time) in &self.places {
            let mut stack =
                self.mod_name(place).map_or("[game]".to_owned(), |name| format!("[mod {name}]"));
            for at in 0..place.functions.len() {
                let Function { label, name, file, .. } = self.function(place, at);
                stack.extend([";", label]);
                if let Some((_, line)) = place.line.filter(|(innermost, _)| *innermost == at) {
                    stack += &format!(";{name} at {file}:{line}");
                }
            }
            *stacks.entry(stack).or_default() += *time;
        }
        stacks.iter().map(|(stack, time)| format!("{stack} {}\n", time.as_micros())).collect()
    }

    fn function(&self, place: &Place, at: usize) -> &Function {
        &self.functions[place.functions[at] as usize]
    }

    fn mod_name(&self, place: &Place) -> Option<&str> {
        self.mods[place.of_mod as usize].as_deref()
    }

    fn functions_where(&self, is_wanted: impl Fn(&Function) -> bool) -> Vec<Cost> {
        self.add_up(|place| {
            let numbers: BTreeSet<_> = place.functions.iter().collect();
            let named = numbers.into_iter().filter_map(|number| {
                let function =
                    Some(&self.functions[*number as usize]).filter(|it| is_wanted(it))?;
                Some((function.label.clone(), place.functions.last() == Some(number)))
            });
            named.collect::<Vec<_>>()
        })
    }

    /// `names` gives what a place's time counts for, each with whether it is its own time.
    fn add_up<Names>(&self, names: impl Fn(&Place) -> Names) -> Vec<Cost>
    where
        Names: IntoIterator<Item = (String, bool)>,
    {
        let mut sums = BTreeMap::<_, (Duration, Duration)>::new();
        for (place, time) in &self.places {
            for (name, is_own) in names(place) {
                let sum = sums.entry((name, self.mod_name(place))).or_default();
                *sum = (sum.0 + *time, sum.1 + *time * u32::from(is_own));
            }
        }
        Cost::sorted(sums.into_iter().map(|((name, mod_name), (time, own_time))| Cost {
            name,
            mod_name: mod_name.map(str::to_owned),
            time,
            own_time,
        }))
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profile").field("total", &self.total()).finish_non_exhaustive()
    }
}
