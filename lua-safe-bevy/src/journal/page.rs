//! What top levels have read and changed, as the reloader keeps it.

use crate::access::Grant;
use crate::ecs::edit::Edit;
use crate::ecs::fingerprint::{Fingerprint, key_number, step_number};
use crate::ecs::kinds::KindId;
use crate::ecs::place::Step;
use crate::ecs::shapes::{self, duplicate};
use crate::lock;
use bevy_ecs::entity::Entity;
use bevy_platform::collections::HashSet;
use bevy_reflect::{PartialReflect, TypeRegistry};
use lua_safe::limits::Reservation;
use lua_safe::{Class, Error, Result, UserData};
use std::any::TypeId;
use std::sync::{Arc, Mutex};

/// What an entry is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    /// A component, or with no entity a resource.
    Value(Option<Entity>, KindId),
    /// It has a value, `true`, while the entity is spawned.
    Life(Entity),
    /// Which entities have this component. It is only read.
    Holders(KindId),
    /// Each change has a message of this type that has been sent.
    Messages(TypeId),
    /// Each change has a list that has been given: an entity's children, or the result of the
    /// query with this hash.
    Listing(Option<Entity>, u64),
}

/// The value of a subject at some time.
#[derive(Clone)]
pub(crate) enum Held {
    Absent,
    Value(Arc<dyn PartialReflect>),
    /// It cannot be cloned, or a snapshot as bytes could not hold it.
    Unknown,
}

impl Held {
    pub(crate) fn of(value: Option<&dyn PartialReflect>, registry: &TypeRegistry) -> Held {
        let copy =
            |value| duplicate(value, registry).map_or(Held::Unknown, |it| Held::Value(it.into()));
        value.map_or(Held::Absent, copy)
    }

    pub(crate) fn value(&self) -> Option<&dyn PartialReflect> {
        if let Held::Value(value) = self { Some(&**value) } else { None }
    }

    pub(super) fn is_known(&self) -> bool {
        !matches!(self, Held::Unknown)
    }

    /// The value, copied first if another holds it too.
    pub(super) fn value_mut(&mut self, registry: &TypeRegistry) -> Option<&mut dyn PartialReflect> {
        if matches!(self, Held::Value(value) if Arc::strong_count(value) > 1) {
            *self = Held::of(self.value(), registry);
        }
        if let Held::Value(value) = self { Arc::get_mut(value) } else { None }
    }

    /// A change of what this version lacks does nothing.
    pub(super) fn apply(&mut self, change: &Change, registry: &TypeRegistry) {
        match &change.action {
            Action::Remove => *self = Held::Absent,
            Action::Unknown => *self = Held::Unknown,
            Action::Edit(steps, Edit::Replace(value)) if steps.is_empty() => {
                *self = Held::of(Some(&**value), registry);
            }
            Action::Edit(..) => _ = self.value_mut(registry).map(|it| change.apply(it, registry)),
        }
    }
}

pub(crate) enum Action {
    /// Of the part that the steps lead to.
    Edit(Vec<Step>, Edit),
    Remove,
    /// As for [`Held::Unknown`].
    Unknown,
}

pub(crate) struct Change {
    pub(crate) action: Action,
    /// It leaves out the position of an item that comes or goes, which depends on the list.
    pub(crate) print: Fingerprint,
}

impl Change {
    pub(crate) fn removal() -> Change {
        Change { action: Action::Remove, print: Fingerprint::default() }
    }

    pub(crate) fn replacement(value: impl PartialReflect) -> Change {
        let print = Fingerprint::of(&value);
        Change { action: Action::Edit(Vec::new(), Edit::Replace(Box::new(value))), print }
    }

    pub(crate) fn of(steps: &[Step], edit: &Edit, registry: &TypeRegistry) -> Change {
        let mut print = Fingerprint::default();
        steps.iter().for_each(|step| print.add_step(step));
        match edit {
            Edit::Replace(_) => print.mix(0),
            Edit::Assign(step, _) => print.add_step(step),
            Edit::InsertItem(..) | Edit::InsertKey(..) => print.mix(-1),
            Edit::RemoveItem(_) | Edit::RemoveKey(_) => print.mix(-2),
        }
        edit.values().for_each(|value| print.add(value));
        let action = edit.duplicate(registry).map(|edit| Action::Edit(steps.to_vec(), edit));
        Change { action: action.unwrap_or(Action::Unknown), print }
    }

    /// What it gives its subject, if it replaces or removes all of that.
    pub(crate) fn whole(&self) -> Option<Option<&dyn PartialReflect>> {
        match &self.action {
            Action::Edit(steps, Edit::Replace(value)) if steps.is_empty() => Some(Some(&**value)),
            Action::Remove => Some(None),
            _ => None,
        }
    }

    pub(crate) fn apply(
        &self,
        whole: &mut dyn PartialReflect,
        registry: &TypeRegistry,
    ) -> Result<()> {
        let Action::Edit(steps, edit) = &self.action else {
            return Err(Error::host("the new value cannot be cloned"));
        };
        let part = steps.iter().try_fold(whole, |value, step| step.take_mut(value))?;
        edit.duplicate(registry)?.apply(part)
    }

    /// The numbers of the steps to what it sets.
    pub(super) fn path(&self) -> Option<Vec<u64>> {
        let Action::Edit(steps, edit) = &self.action else { return Some(Vec::new()) };
        let last = match edit {
            Edit::Replace(_) => None,
            Edit::Assign(step, _) => Some(step_number(step)),
            Edit::InsertItem(index, _) => Some(*index as u64),
            Edit::InsertKey(key, _) | Edit::RemoveKey(key) => Some(key_number(&**key)),
            Edit::RemoveItem(_) => return None,
        };
        Some(steps.iter().map(step_number).chain(last).collect())
    }

    pub(crate) fn inserts_item(&self) -> bool {
        matches!(self.action, Action::Edit(_, Edit::InsertItem(..)))
    }

    /// The steps to what it changes, as far as they are known.
    pub(super) fn steps(&self) -> Vec<&Step> {
        match &self.action {
            Action::Edit(steps, Edit::Assign(last, _)) => steps.iter().chain([last]).collect(),
            Action::Edit(steps, _) => steps.iter().collect(),
            Action::Remove | Action::Unknown => Vec::new(),
        }
    }

    /// Of the item that it inserts or removes.
    pub(super) fn position(&self) -> Option<usize> {
        match self.action {
            Action::Edit(_, Edit::InsertItem(index, _) | Edit::RemoveItem(index)) => Some(index),
            _ => None,
        }
    }

    /// Has such paths follow the items that it is about to move in `whole`.
    pub(super) fn shift(&self, whole: Option<&dyn PartialReflect>, paths: &mut Vec<Vec<u64>>) {
        let Action::Edit(steps, edit @ (Edit::InsertItem(index, _) | Edit::RemoveItem(index))) =
            &self.action
        else {
            return;
        };
        let list = whole.and_then(|whole| steps.iter().try_fold(whole, |it, step| step.take(it)));
        if list.and_then(|it| it.reflect_ref().as_list().ok()).is_none_or(|it| *index >= it.len()) {
            return;
        }
        let (outer, index) = (Vec::from_iter(steps.iter().map(step_number)), *index as u64);
        paths.retain_mut(|path| {
            let is_within = path.starts_with(&outer);
            match (path[..].get_mut(outer.len()).filter(|at| is_within && **at >= index), edit) {
                (Some(at), Edit::InsertItem(..)) => *at += 1,
                (Some(at), _) if *at == index => return false,
                (Some(at), _) => *at -= 1,
                (None, _) => {}
            }
            true
        });
    }

    pub(crate) fn size(&self) -> usize {
        let Action::Edit(steps, edit) = &self.action else { return 0 };
        size_of_val(&steps[..]) + edit.values().map(shapes::size).sum::<usize>()
    }
}

/// A change, or else the first use of a subject on a page.
pub(crate) struct Entry {
    pub(crate) subject: Subject,
    pub(crate) group: u32,
    /// What the subject had before the group first used it.
    pub(crate) found: Held,
    pub(crate) change: Option<Change>,
    /// The mod that has made it, or `None` for the game.
    pub(crate) by: Option<Arc<Grant>>,
    pub(crate) _counted: Reservation,
}

/// Clones share the entries, since a page never changes once its part of a top level has ended.
#[derive(Clone, Default)]
pub(crate) struct Page(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    entries: Vec<Arc<Entry>>,
    subjects: HashSet<Subject>,
}

impl UserData for Page {
    const NAME: &str = "JournalPage";

    fn declare(class: &mut Class<Self>) {
        class.in_snapshots().without_standard_methods();
    }
}

impl Page {
    pub(crate) fn push(&self, entry: Arc<Entry>) {
        let mut contents = lock(&self.0);
        contents.subjects.insert(entry.subject);
        contents.entries.push(entry);
    }

    pub(crate) fn has(&self, subject: Subject) -> bool {
        lock(&self.0).subjects.contains(&subject)
    }

    pub(crate) fn entries(&self) -> Vec<Arc<Entry>> {
        lock(&self.0).entries.clone()
    }

    pub(super) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

/// Judges a value of [`Subject::Life`]. `false` stands for an entity that has gone with its parent, which
/// a reload leaves to the despawning of that.
pub(crate) fn is_living(value: Option<&dyn PartialReflect>) -> bool {
    value.is_some_and(|it| it.try_downcast_ref() == Some(&true))
}
