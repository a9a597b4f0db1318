//! During a reload: the entries of the old order, those of the new one so far, and what the world
//! looks like to a top level that runs again.

use super::merge::{Merger, Side, Verdict};
use super::page::{Action, Change, Entry, Held, Page, Subject};
use crate::access::Grant;
use crate::ecs::fingerprint::{Fingerprint, hash_of};
use bevy_ecs::entity::{Entity, EntityHashSet};
use bevy_platform::collections::HashMap;
use bevy_reflect::{PartialReflect, TypeRegistry};
use lua_safe::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The entries of one subject in one order.
#[derive(Default)]
struct Entries {
    all: Vec<Arc<Entry>>,
    /// Of all changes.
    hash: u64,
    last_group: u32,
}

impl Entries {
    fn push(&mut self, entry: Arc<Entry>) {
        if let Some(change) = &entry.change {
            self.hash = hash_of((self.hash, &change.print, change.position()));
        }
        self.last_group = self.last_group.max(entry.group);
        self.all.push(entry);
    }

    fn changes(&self, group: Option<u32>) -> impl Iterator<Item = &Change> {
        let entries = self.all.iter().filter(move |it| group.is_none_or(|group| it.group == group));
        entries.filter_map(|entry| entry.change.as_ref())
    }

    /// The changes that `other` lacks.
    fn beyond(&self, other: &Entries) -> Vec<&Change> {
        let mut left: HashMap<&Fingerprint, isize> = HashMap::new();
        other.changes(None).for_each(|change| *left.entry(&change.print).or_default() += 1);
        let is_lacking = |change: &&Change| {
            left.get_mut(&change.print).is_none_or(|count| {
                *count -= 1;
                *count < 0
            })
        };
        self.changes(None).filter(is_lacking).collect()
    }

    /// The changes up to a group that replace or remove the whole.
    fn wholes(&self, last: u32) -> impl Iterator<Item = &Fingerprint> {
        let changes = self.all.iter().filter(move |it| it.group <= last).flat_map(|it| &it.change);
        changes.filter(|change| change.whole().is_some()).map(|change| &change.print)
    }
}

#[derive(Default)]
struct History {
    old: Entries,
    new: Entries,
    /// What each group has found in the old order, or else what it is taken to have found.
    found: BTreeMap<u32, Held>,
    view: Option<View>,
}

/// A subject as the running top level has it.
#[derive(Clone)]
pub(crate) struct View {
    pub(crate) group: u32,
    pub(crate) found: Held,
    pub(crate) now: Held,
}

/// What the old and the new top levels leave of a subject, and the paths of what they set.
pub(crate) struct Versions {
    old: (Held, Vec<Vec<u64>>),
    new: (Held, Vec<Vec<u64>>),
}

impl Versions {
    fn sides(&self) -> (Side<'_>, Side<'_>) {
        (Side::new(self.old.0.value(), &self.old.1), Side::new(self.new.0.value(), &self.new.1))
    }

    pub(crate) fn in_the_end(&self) -> Option<&dyn PartialReflect> {
        self.new.0.value()
    }

    pub(crate) fn judge(
        &self,
        merger: &mut Merger<'_>,
        live: Option<&dyn PartialReflect>,
    ) -> Verdict<'_> {
        merger.judge(self.sides(), live)
    }

    pub(crate) fn merge_parts(
        &self,
        merger: &mut Merger<'_>,
        live: &mut dyn PartialReflect,
    ) -> Result<()> {
        merger.merge_parts(self.sides(), live)
    }

    /// Brings the edits into what a later group has found, as they are brought into the game.
    fn onto(&self, merger: &mut Merger<'_>, mut found: Held) -> Held {
        match self.judge(merger, found.value()) {
            _ if !found.is_known() => found,
            Verdict::Keep => found,
            Verdict::Replace(_) | Verdict::Remove => self.new.0.clone(),
            Verdict::ByParts => {
                let merged =
                    found.value_mut(merger.registry).map(|it| self.merge_parts(merger, it));
                if matches!(merged, Some(Ok(()))) { found } else { Held::Unknown }
            }
        }
    }
}

impl History {
    /// Goes through the groups up to `end`. Gives nothing if there is none, and an error if a value
    /// is not known. The first of the new changes counts as old too if it `is_made` already.
    fn versions(
        &self,
        merger: &mut Merger<'_>,
        end: u32,
        is_made: bool,
    ) -> Result<Option<Versions>, ()> {
        let mut last: Option<Versions> = None;
        let groups =
            BTreeSet::from_iter(self.old.all.iter().chain(&self.new.all).map(|it| it.group));
        for group in groups.range(..end) {
            let found = self.found.get(group).ok_or(())?.clone();
            let made = self.new.changes(None).take(usize::from(is_made && last.is_none()));
            let mut next = match last {
                Some(last) => {
                    let new = last.onto(merger, found.clone());
                    Versions { old: (found, last.old.1), new: (new, last.new.1) }
                }
                None => Versions { old: (found.clone(), Vec::new()), new: (found, Vec::new()) },
            };
            let old = made.chain(self.old.changes(Some(*group))).collect::<Vec<_>>();
            let new = self.new.changes(Some(*group)).collect();
            for ((value, paths), changes) in [(&mut next.old, old), (&mut next.new, new)] {
                for change in changes {
                    change.shift(value.value(), paths);
                    value.apply(change, merger.registry);
                    paths.extend(change.path());
                }
                paths.sort_unstable();
            }
            if !(next.old.0.is_known() && next.new.0.is_known()) {
                return Err(());
            }
            last = Some(next);
        }
        Ok(last)
    }

    fn make_view(&mut self, registry: &TypeRegistry, group: u32, live: impl Fn() -> Held) -> View {
        let later = self.found.range(group..).next().map(|(_, found)| found.clone());
        let found = self.found.entry(group).or_insert_with(|| later.unwrap_or_else(&live)).clone();
        let merger = &mut Merger::new(registry, String::new());
        let found = match self.versions(merger, group, false) {
            Ok(Some(earlier)) => earlier.onto(merger, found),
            Ok(None) | Err(()) => found,
        };
        // The world's value stands in for this run only, or the next reload would take it for the old one.
        let mut now = if found.is_known() { found.clone() } else { live() };
        for change in self.new.changes(Some(group)) {
            match change.action {
                Action::Unknown => now = live(),
                _ => now.apply(change, registry),
            }
        }
        View { group, found, now }
    }
}

#[derive(Default)]
pub(crate) struct Replay {
    histories: HashMap<Subject, History>,
    /// In the order in which they have come up, which is the same each time.
    subjects: Vec<Subject>,
    /// For each old page, the hash of the changes before it of each subject that it uses.
    assumed: HashMap<usize, HashMap<Subject, u64>>,
    pages: Vec<Page>,
    /// The entities that this reload has spawned. They are in the world already.
    pub(crate) spawned: EntityHashSet,
    /// See [`Merger::has_stored_gaps`].
    pub(crate) has_stored_gaps: bool,
}

impl Replay {
    fn history(&mut self, subject: Subject) -> &mut History {
        self.histories.entry(subject).or_insert_with(|| {
            self.subjects.push(subject);
            History::default()
        })
    }

    /// Adds an entry to one of the two orders.
    fn add(&mut self, entry: Arc<Entry>, order: fn(&mut History) -> &mut Entries) {
        if let Subject::Value(Some(entity), kind) = entry.subject
            && let Some(whole) = entry.change.as_ref().and_then(Change::whole)
        {
            let holders = order(self.history(Subject::Holders(kind)));
            holders.hash = hash_of((holders.hash, entity, whole.is_some()));
        }
        order(self.history(entry.subject)).push(entry);
    }

    pub(crate) fn add_old(&mut self, page: &Page) {
        let (mut assumed, entries) = (HashMap::new(), page.entries());
        for entry in &entries {
            let history = self.history(entry.subject);
            if let Subject::Value(..) | Subject::Life(_) | Subject::Holders(_) = entry.subject {
                assumed.insert(entry.subject, history.old.hash);
            }
            history.found.entry(entry.group).or_insert_with(|| entry.found.clone());
        }
        for entry in entries {
            self.add(entry, |it| &mut it.old);
        }
        self.assumed.insert(page.address(), assumed);
    }

    pub(crate) fn is_stale(&self, page: &Page) -> bool {
        let mut assumed = self.assumed.get(&page.address()).into_iter().flatten();
        assumed.any(|(subject, hash)| self.histories[subject].new.hash != *hash)
    }

    pub(crate) fn append(&mut self, page: Page) {
        for entry in page.entries() {
            self.history(entry.subject).view = None;
            self.add(entry, |it| &mut it.new);
        }
        self.pages.push(page);
    }

    pub(crate) fn truncate(&mut self, count: usize) {
        for history in self.histories.values_mut() {
            (history.new, history.view) = Default::default();
        }
        std::mem::take(&mut self.pages).into_iter().take(count).for_each(|page| self.append(page));
    }

    /// Adds an entry that the running top level has made after its [`view`](Self::view).
    pub(crate) fn push(&mut self, entry: Arc<Entry>, registry: &TypeRegistry) {
        let history = self.history(entry.subject);
        if let Some((view, change)) = history.view.as_mut().zip(entry.change.as_ref()) {
            view.now.apply(change, registry);
        }
        self.add(entry, |it| &mut it.new);
    }

    /// What the top level found in its former run, with the edits and the changes that come before.
    pub(crate) fn view(
        &mut self,
        registry: &TypeRegistry,
        (subject, group): (Subject, u32),
        live: impl Fn() -> Held,
    ) -> View {
        let history = self.history(subject);
        // The text may now require a module that a later group had run.
        let group = group.max(history.new.last_group);
        let view = history.view.take().filter(|view| view.group == group);
        let view = view.unwrap_or_else(|| history.make_view(registry, group, live));
        history.view.insert(view).clone()
    }

    /// Whether the group has yet to use the subject in the new order.
    pub(crate) fn is_new(&self, (subject, group): (Subject, u32)) -> bool {
        self.histories.get(&subject).is_none_or(|it| it.new.last_group < group)
    }

    pub(crate) fn began_absent(&self, subject: Subject) -> bool {
        let first = self.histories.get(&subject).and_then(|it| it.found.values().next());
        matches!(first, Some(Held::Absent))
    }

    /// Has a group find `value`, unless something is known of the subject.
    pub(crate) fn assume(&mut self, subject: Subject, group: u32, value: Held) {
        let found = &mut self.history(subject).found;
        if found.is_empty() {
            found.insert(group, value);
        }
    }

    /// The list that the same call has given in the former run.
    pub(crate) fn former_listing(&self, subject: Subject, group: u32) -> Option<Vec<Entity>> {
        let history = self.histories.get(&subject)?;
        let count = history.new.changes(Some(group)).count();
        let change = history.old.changes(Some(group)).take(count + 1).last()?;
        change.whole()??.try_downcast_ref().cloned()
    }

    /// The entities of which the new order has so far spawned, inserted or removed other things
    /// than the old one up to `group`, among the subjects that `matter`.
    pub(crate) fn rearranged(&self, group: u32, matter: impl Fn(Subject) -> bool) -> Vec<Entity> {
        let mut met = EntityHashSet::new();
        let entity_of = |subject: &Subject| {
            let (Subject::Value(Some(entity), _) | Subject::Life(entity)) = *subject else {
                return None;
            };
            let History { old, new, .. } =
                self.histories.get(subject).filter(|_| matter(*subject))?;
            (!old.wholes(group).eq(new.wholes(u32::MAX)) && met.insert(entity)).then_some(entity)
        };
        self.subjects.iter().filter_map(entity_of).collect()
    }

    /// The subjects whose changes are not just the old ones, passed as they are.
    pub(crate) fn edited(&self) -> Vec<Subject> {
        let is_edited = |subject: &&Subject| {
            let History { old, new, .. } = &self.histories[*subject];
            let [old, new] = [old, new].map(|it| it.changes(None).map(std::ptr::from_ref));
            !old.eq(new)
        };
        self.subjects.iter().filter(is_edited).copied().collect()
    }

    /// `None` if values are not known. Then there are only the [`added`](Self::added) changes to go by.
    pub(crate) fn versions(
        &self,
        merger: &mut Merger<'_>,
        subject: Subject,
        is_made: bool,
    ) -> Option<Versions> {
        self.histories.get(&subject)?.versions(merger, u32::MAX, is_made).ok().flatten()
    }

    /// The changes of the new order that the old one lacks.
    pub(crate) fn added(&self, subject: Subject) -> Vec<&Change> {
        self.histories.get(&subject).map_or(Vec::new(), |it| it.new.beyond(&it.old))
    }

    /// The changes of the old order that the new one lacks.
    pub(crate) fn dropped(&self, subject: Subject) -> Vec<&Change> {
        self.histories.get(&subject).map_or(Vec::new(), |it| it.old.beyond(&it.new))
    }

    pub(crate) fn was_changed(&self, subject: Subject) -> bool {
        self.histories.get(&subject).is_some_and(|it| it.old.changes(None).next().is_some())
    }

    /// Whether the mod has made this very change in the old order.
    pub(crate) fn has_made(&self, grant: &Grant, subject: Subject, change: &Change) -> bool {
        self.histories.get(&subject).into_iter().flat_map(|it| &it.old.all).any(|entry| {
            entry.by.as_ref().is_some_and(|by| by.name == grant.name)
                && entry.change.as_ref().is_some_and(|it| it.print == change.print)
        })
    }

    /// The mod that makes the last change of the new order, if one does.
    pub(crate) fn last_writer(&self, subject: Subject) -> Option<&Grant> {
        self.histories.get(&subject)?.new.all.iter().rfind(|it| it.change.is_some())?.by.as_deref()
    }
}
