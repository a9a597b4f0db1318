//! Decides whether a script's table is an array or a map, where serde does not say which it wants.
//! A table that the host made has a [mark](super::marks), and is never in doubt.
//!
//! For `flatten`, `untagged` and `tag`, serde first copies a value without saying which type it
//! expects, and only then finds that `{}` should have been a list. So the innermost value that
//! fails is read again. In a *probe*, whose result is thrown away, each table in doubt is replaced
//! by a number of its own, and serde's complaint about that number says what belongs there.
//! `untagged` keeps its complaints to itself, so as a last resort the tables are tried both ways.

use super::fault::{FIRST_MARKER, Outcome};
use std::collections::{HashMap, HashSet};

/// One value is probed at most this often, ...
const MAX_PROBES: usize = 256;
/// ... and at most so many of its tables are tried in every combination.
const MAX_COMBINED: usize = 6;

/// A table that could be an array or a map, or a group of similar ones.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Doubt {
    /// Identifies the key under which the table is stored.
    pub(super) key: usize,
    pub(super) kind: Kind,
    /// With 0, this is any such table.
    pub(super) address: usize,
}

/// In the order in which they are tried the other way.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Kind {
    /// At first a map.
    Empty,
    /// The number keys of a map: at first numbers, and the other way text.
    NumberKeys,
    /// Indices with gaps between them: at first a map.
    Holes,
    /// All the indices from 1: at first an array.
    List,
}

impl Doubt {
    fn group(self) -> Doubt {
        Doubt { address: 0, ..self }
    }
}

pub(super) enum Shape {
    Array,
    Map,
    Marker(f64),
}

/// Whether each table is an array, or has its number keys read as text. Without an entry, its
/// [`Kind`] decides.
type Choices = HashMap<Doubt, bool>;

/// The choices for the value that is being read.
#[derive(Default)]
struct Attempt {
    choices: Choices,
    /// In a probe: whether to ask about a group or about one table.
    probe: Option<fn(Doubt) -> Doubt>,
    doubts: Vec<Doubt>,
}

fn is_array(choices: &Choices, doubt: Doubt) -> bool {
    choices.get(&doubt).or(choices.get(&doubt.group())).copied().unwrap_or(doubt.kind == Kind::List)
}

#[derive(Default)]
pub(super) struct Shapes {
    attempt: Attempt,
    /// What has worked for the table at an address. Without this, each level of nested values
    /// would multiply the number of attempts.
    settled: HashMap<usize, Choices>,
    /// The bytes of the attempts that have failed.
    pub(super) repeated: usize,
}

impl Shapes {
    pub(super) fn choose(&mut self, doubt: Doubt) -> Shape {
        let Attempt { choices, probe, doubts } = &mut self.attempt;
        let marker = f64::from_bits(FIRST_MARKER + doubts.len() as u64);
        doubts.push(doubt);
        match probe {
            Some(subject) if !choices.contains_key(&subject(doubt)) => Shape::Marker(marker),
            _ if is_array(choices, doubt) => Shape::Array,
            _ => Shape::Map,
        }
    }

    /// Whether the number keys of the table at `address`, which is under `key`, are given as text.
    pub(super) fn has_text_keys(&mut self, key: usize, address: usize) -> bool {
        let doubt = Doubt { key, kind: Kind::NumberKeys, address };
        if self.attempt.doubts.last() != Some(&doubt) {
            self.attempt.doubts.push(doubt);
        }
        is_array(&self.attempt.choices, doubt)
    }

    /// Reads the table at `address`, as often as it takes.
    pub(super) fn search<T>(
        &mut self,
        address: usize,
        mut read: impl FnMut(&mut Shapes) -> Outcome<T>,
    ) -> Outcome<T> {
        let outer = self.begin(address);
        let outcome = read(self);
        self.finish(address, outer, outcome, &mut read)
    }

    // These two are separate functions to keep `search` small, as it recurses once for each level.
    fn begin(&mut self, address: usize) -> Attempt {
        let choices = self.settled.get(&address).cloned().unwrap_or_default();
        std::mem::replace(&mut self.attempt, Attempt { choices, ..Attempt::default() })
    }

    fn finish<T>(
        &mut self,
        address: usize,
        outer: Attempt,
        mut outcome: Outcome<T>,
        read: &mut dyn FnMut(&mut Shapes) -> Outcome<T>,
    ) -> Outcome<T> {
        if !is_decided(&outcome) && !self.attempt.doubts.is_empty() {
            outcome = self.retry(outcome, read);
            self.settled.insert(address, std::mem::take(&mut self.attempt.choices));
        }
        self.attempt = outer;
        outcome.map_err(|fault| fault.error.into())
    }

    #[cold]
    fn retry<T>(
        &mut self,
        mut outcome: Outcome<T>,
        read: &mut dyn FnMut(&mut Shapes) -> Outcome<T>,
    ) -> Outcome<T> {
        let mut doubts = self.attempt.doubts.clone();
        let mut attempt = |shapes: &mut Shapes, probe| {
            shapes.attempt.probe = probe;
            shapes.attempt.doubts.clear();
            read(shapes)
        };
        let subjects: [fn(Doubt) -> Doubt; 2] = [Doubt::group, |doubt| doubt];
        for subject in subjects {
            for _ in 0..MAX_PROBES {
                let Some(hit) = attempt(self, Some(subject)).err().and_then(|fault| fault.hit)
                else {
                    break;
                };
                let Some(&doubt) = self.attempt.doubts.get(hit.index) else { break };
                let choice =
                    if doubt.kind == Kind::List { !hit.wants_map } else { hit.wants_array };
                let is_news = choice != is_array(&self.attempt.choices, doubt);
                self.attempt.choices.extend([(subject(doubt), choice), (doubt, choice)]);
                if is_news {
                    outcome = attempt(self, None);
                    if is_decided(&outcome) {
                        return outcome;
                    }
                }
            }
        }
        let known = self.attempt.choices.clone();
        doubts.sort_by_key(|doubt| (known.contains_key(doubt), doubt.kind));
        for reversed in combinations(&doubts) {
            self.attempt.choices.clone_from(&known);
            self.attempt
                .choices
                .extend(reversed.into_iter().map(|doubt| (doubt, !is_array(&known, doubt))));
            let guessed = attempt(self, None);
            if is_decided(&guessed) {
                return guessed;
            }
        }
        outcome
    }
}

fn is_decided<T>(outcome: &Outcome<T>) -> bool {
    !outcome.as_ref().is_err_and(|fault| fault.is_open)
}

/// Sets of tables to take the other way: all the empty ones, all the number keys, both of those,
/// then groups, then single ones.
fn combinations(doubts: &[Doubt]) -> impl Iterator<Item = Vec<Doubt>> {
    let distinct = |subject: fn(Doubt) -> Doubt| {
        let mut seen = HashSet::new();
        doubts
            .iter()
            .map(|doubt| subject(*doubt))
            .filter(|doubt| seen.insert(*doubt))
            .collect::<Vec<_>>()
    };
    let (groups, mut singles) = (distinct(Doubt::group), distinct(|doubt| doubt));
    if singles.len() == groups.len() {
        singles.clear();
    }
    let kinds: [&[Kind]; 3] =
        [&[Kind::Empty], &[Kind::NumberKeys], &[Kind::Empty, Kind::NumberKeys]];
    let mut whole_kinds: Vec<Vec<Doubt>> = Vec::new();
    for kinds in kinds {
        let all: Vec<_> =
            groups.iter().copied().filter(|group| kinds.contains(&group.kind)).collect();
        if !all.is_empty() && !whole_kinds.contains(&all) {
            whole_kinds.push(all);
        }
    }
    let subsets = [groups, singles].into_iter().flat_map(|all| {
        let count = all.len().min(MAX_COMBINED);
        (1..1_usize << count).map(move |mask| {
            (0..count).filter(|bit| mask >> bit & 1 == 1).map(|bit| all[bit]).collect()
        })
    });
    whole_kinds.into_iter().chain(subsets)
}
