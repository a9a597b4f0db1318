//! Decides whether a table is an array or a map, where serde does not say which it wants.
//!
//! For `flatten`, `untagged` and `tag`, serde first copies a value without a word on its type, and
//! only then finds that `{}` should have been a list. So a read that fails is tried again, with
//! such tables taken the other way. Tables under the same key are taken alike, which lets one try
//! settle a thousand entities.

use super::fault::{Fault, Outcome};
use crate::{ErrorKind, Result};
use std::collections::BTreeSet;

/// About how many guesses are tried on one value that fails.
const MAX_FRUITLESS_TRIES: usize = 32;
/// How often the whole is read at most.
const MAX_TRIES: usize = 256;

/// Tables that are taken alike.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Group {
    /// Stands for the name that they are under.
    pub(super) key: usize,
    pub(super) is_empty: bool,
}

/// At first an empty table is a map, and one with indices alone is an array.
#[derive(Clone, Default)]
struct Guess {
    empty_is_array: bool,
    exceptions: BTreeSet<(usize, bool)>,
}

impl Guess {
    fn reversing<'a>(&self, groups: impl Iterator<Item = &'a Group>) -> Guess {
        let reversed = groups.map(|group| (group.key, group.is_empty)).collect();
        Guess { exceptions: &self.exceptions ^ &reversed, ..*self }
    }
}

/// One try at reading.
#[derive(Default)]
pub(super) struct Shapes {
    guess: Guess,
    /// Each table that was guessed at, in order.
    guessed: Vec<Group>,
    /// Where in `guessed` the innermost value that failed began.
    failed_from: Option<usize>,
    /// How many values have been read.
    progress: usize,
}

impl Shapes {
    pub(super) fn is_array(&mut self, group: Group) -> bool {
        self.guessed.push(group);
        let is_exception = self.guess.exceptions.contains(&(group.key, group.is_empty));
        (!group.is_empty || self.guess.empty_is_array) != is_exception
    }

    /// Starts a value. What this gives is for `finish`.
    pub(super) fn start(&self) -> usize {
        self.guessed.len()
    }

    pub(super) fn finish(&mut self, start: usize, is_read: bool) {
        self.progress += usize::from(is_read);
        self.failed_from = if is_read { None } else { self.failed_from.or(Some(start)) };
    }

    /// Other guesses about the value that failed, the likeliest first.
    fn alternatives(&self) -> Vec<Guess> {
        let (guess, mut seen) = (&self.guess, BTreeSet::new());
        let mut suspects = self.guessed[self.failed_from.unwrap_or(0)..].to_vec();
        suspects.retain(|group| seen.insert((group.key, group.is_empty)));
        suspects.sort_by_key(|group| !group.is_empty);
        let empty = suspects.iter().take_while(|group| group.is_empty).count();
        let mut guesses = Vec::new();
        if empty > 0 && !guess.empty_is_array {
            guesses.push(Guess { empty_is_array: true, ..guess.clone() });
        }
        if empty > 1 {
            guesses.push(guess.reversing(suspects[..empty].iter()));
        }
        // Up to five suspects can be tried in every combination. Of more, one or all but one.
        if suspects.len() <= MAX_FRUITLESS_TRIES.ilog2() as usize {
            guesses.extend((1..1_usize << suspects.len()).map(|mask| {
                let chosen = suspects.iter().enumerate().filter(|(bit, _)| mask >> bit & 1 == 1);
                guess.reversing(chosen.map(|(_, group)| group))
            }));
        } else {
            for odd in suspects.iter().take(MAX_FRUITLESS_TRIES / 2) {
                guesses.push(guess.reversing([odd].into_iter()));
                guesses
                    .push(guess.reversing(suspects[..empty].iter().filter(|group| *group != odd)));
            }
        }
        guesses
    }
}

/// Calls `read` until it works, or until no other guess gets it any further.
pub(super) fn search<T>(mut read: impl FnMut(&mut Shapes) -> Outcome<T>) -> Result<T> {
    let (mut best, mut tries) = (None::<(usize, Fault)>, 0);
    let (mut guess, mut untried) = (Guess::default(), Vec::new().into_iter());
    loop {
        let mut shapes = Shapes { guess, ..Shapes::default() };
        let fault = match read(&mut shapes) {
            Ok(value) => return Ok(value),
            Err(fault) if fault.error.kind() != ErrorKind::Conversion => return Err(fault.error),
            Err(fault) => fault,
        };
        let (progress, fault) = match best {
            Some((progress, earlier)) if shapes.progress <= progress => {
                // With the shapes right, the error is about what is really wrong.
                let is_clearer =
                    shapes.progress == progress && earlier.is_about_shape && !fault.is_about_shape;
                (progress, if is_clearer { fault } else { earlier })
            }
            _ => {
                untried = shapes.alternatives().into_iter();
                (shapes.progress, fault)
            }
        };
        tries += 1;
        match untried.next() {
            Some(next) if tries < MAX_TRIES => guess = next,
            _ => return Err(fault.error),
        }
        best = Some((progress, fault));
    }
}
