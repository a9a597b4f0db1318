//! The pages of the journal in a snapshot as bytes.
//!
//! A value that cannot be written, or no longer fits its type, is read as unknown, and of such a
//! change only the fingerprint is left. So is a change that its mod may not make in this game.

use super::edit::{self, StoredEdit};
use super::{entity_of, tree, write_kind};
use crate::access::{Grant, Use};
use crate::bridge::{Bridge, kind_named};
use crate::ecs::fingerprint::Fingerprint;
use crate::ecs::kinds::registration;
use crate::ecs::place::Place;
use crate::ecs::shapes;
use crate::journal::{Action, Change, Entry, Held, Page, Subject};
use crate::script::Script;
use bevy_ecs::entity::Entity;
use bevy_platform::collections::HashMap;
use bevy_reflect::PartialReflect;
use lua_safe::limits::Reservation;
use lua_safe::{Result, Scope};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Deserialize, Serialize)]
pub(super) struct StoredEntry {
    subject: StoredSubject,
    group: u32,
    found: StoredHeld,
    change: Option<StoredChange>,
    /// The name of the mod.
    by: Option<String>,
}

#[derive(Deserialize, Serialize)]
enum StoredHeld {
    Absent,
    Value(String),
    Unknown,
    /// As in the page's last entry of this subject.
    Same,
}

#[derive(Deserialize, Serialize)]
enum StoredSubject {
    Value(Option<u64>, String),
    Life(u64),
    Messages(String),
    Listing(Option<u64>, u64),
    Holders(String),
}

#[derive(Deserialize, Serialize)]
enum StoredChange {
    Removal,
    /// The hash and the entities of its fingerprint, and the edit itself.
    Other(u64, Vec<u64>, Option<StoredEdit>),
}

fn write_found(s: &Scope<'_>, entry: &Entry, before: Option<Held>) -> StoredHeld {
    match (&entry.found, before, entry.subject) {
        (Held::Absent, ..) => StoredHeld::Absent,
        (Held::Value(it), Some(Held::Value(before)), _) if Arc::ptr_eq(it, &before) => {
            StoredHeld::Same
        }
        (Held::Value(it), _, Subject::Value(..)) => {
            tree::write(s, &**it).map_or(StoredHeld::Unknown, StoredHeld::Value)
        }
        _ => StoredHeld::Unknown,
    }
}

fn write_change(
    s: &Scope<'_>,
    subject: Subject,
    Change { action, print }: &Change,
) -> StoredChange {
    let edit = match (action, subject) {
        (Action::Remove, _) => return StoredChange::Removal,
        (Action::Edit(steps, it), Subject::Value(entity, kind)) => {
            let place = Place { steps: steps[..].into(), ..Place::whole(entity, kind) };
            edit::write(s, place, it).ok()
        }
        _ => None,
    };
    StoredChange::Other(print.hash, print.entities.iter().map(|it| it.to_bits()).collect(), edit)
}

pub(super) fn write_page(s: &Scope<'_>, page: Page) -> Result<Vec<StoredEntry>> {
    let registry = s.host::<Bridge>()?.registry.clone();
    let mut last = HashMap::new();
    let write = |entry: &Arc<Entry>| {
        let subject = match entry.subject {
            Subject::Value(entity, kind) => {
                StoredSubject::Value(entity.map(Entity::to_bits), write_kind(s, kind)?)
            }
            Subject::Holders(kind) => StoredSubject::Holders(write_kind(s, kind)?),
            Subject::Life(entity) => StoredSubject::Life(entity.to_bits()),
            Subject::Messages(type_id) => {
                let info = registry.read().get_type_info(type_id);
                StoredSubject::Messages(info.map_or("", |it| it.type_path()).to_owned())
            }
            Subject::Listing(entity, hash) => {
                StoredSubject::Listing(entity.map(Entity::to_bits), hash)
            }
        };
        let change = entry.change.as_ref().map(|it| write_change(s, entry.subject, it));
        let found = write_found(s, entry, last.insert(entry.subject, entry.found.clone()));
        let by = entry.by.as_ref().map(|it| it.name.clone());
        Ok(StoredEntry { subject, group: entry.group, found, change, by })
    };
    page.entries().iter().map(write).collect()
}

/// `None` for a type that the game no longer has.
fn read_subject(s: &mut Scope<'_>, stored: StoredSubject) -> Result<Option<Subject>> {
    let entity = |s: &Scope<'_>, bits: Option<u64>| bits.map(|it| entity_of(s, it)).transpose();
    Ok(match stored {
        StoredSubject::Value(bits, name) => {
            let entity = entity(s, bits)?;
            let kind = kind_named(s, &name).ok();
            let bridge = s.host::<Bridge>()?;
            let kind = kind.filter(|it| bridge.kinds[*it].expect(entity.is_none()).is_ok());
            kind.map(|kind| Subject::Value(entity, kind))
        }
        StoredSubject::Holders(name) => kind_named(s, &name).ok().map(Subject::Holders),
        StoredSubject::Life(bits) => Some(Subject::Life(entity_of(s, bits)?)),
        StoredSubject::Messages(name) => {
            let registry = s.host::<Bridge>()?.registry.clone();
            registration(&registry.read(), &name).ok().map(|it| Subject::Messages(it.type_id()))
        }
        StoredSubject::Listing(bits, hash) => Some(Subject::Listing(entity(s, bits)?, hash)),
    })
}

fn read_change(s: &mut Scope<'_>, subject: Subject, stored: StoredChange) -> Result<Change> {
    let StoredChange::Other(hash, entities, edit) = stored else { return Ok(Change::removal()) };
    if let Some((place, edit)) = edit.and_then(|it| edit::read(s, it).ok())
        && subject == Subject::Value(place.entity, place.kind)
    {
        return Ok(Change::of(&place.steps, &edit, &s.host::<Bridge>()?.registry.read()));
    }
    let entities = entities.into_iter().map(|it| entity_of(s, it)).collect::<Result<Vec<_>>>()?;
    Ok(match subject {
        Subject::Life(_) => Change::replacement(hash == Fingerprint::of(&true).hash),
        Subject::Listing(..) => Change::replacement(entities),
        _ => Change { action: Action::Unknown, print: Fingerprint { hash, entities } },
    })
}

fn read_found(
    s: &Scope<'_>,
    subject: Subject,
    stored: StoredHeld,
    before: Option<&Held>,
) -> Result<Held> {
    Ok(match (stored, subject) {
        (StoredHeld::Absent, _) => Held::Absent,
        (_, Subject::Life(_)) => Held::Value(Arc::new(true)),
        (StoredHeld::Same, _) => before.cloned().unwrap_or(Held::Unknown),
        (StoredHeld::Value(text), Subject::Value(_, kind)) => {
            let info = s.host::<Bridge>()?.kinds[kind].info;
            let value = tree::read(s, &text, Some(info)).ok().filter(|it| !it.is_dynamic());
            value.map_or(Held::Unknown, |it| Held::Value(it.into()))
        }
        _ => Held::Unknown,
    })
}

/// Whether a reload may make or undo this change for the mod, which it does with the game's rights.
fn is_granted(
    bridge: &Bridge,
    grant: &Grant,
    subject: Subject,
    found: &Held,
    change: &Change,
) -> bool {
    let Subject::Value(_, kind) = subject else { return true };
    let info = bridge.kinds[kind].info;
    let is_own = |value: Option<&dyn PartialReflect>| {
        let script = value.map(|it| it.try_downcast_ref::<Script>());
        script.is_none_or(|it| it.is_some_and(|it| it.mod_name.as_ref() == Some(&grant.name)))
    };
    let has_only_own = || change.whole().is_some_and(is_own) && is_own(found.value());
    grant.allows(Use::Write, info.type_id())
        && (!info.is::<Script>() || grant.is_all() || has_only_own())
}

pub(super) fn read_page(s: &mut Scope<'_>, stored: Vec<StoredEntry>) -> Result<Page> {
    let (page, mut last) = (Page::default(), HashMap::new());
    for StoredEntry { subject, group, found, change, by } in stored {
        let Some(subject) = read_subject(s, subject)? else { continue };
        let is_shared = matches!(found, StoredHeld::Same);
        let found = read_found(s, subject, found, last.get(&subject))?;
        last.insert(subject, found.clone());
        let mut change = change.map(|it| read_change(s, subject, it)).transpose()?;
        let bridge = s.host::<Bridge>()?;
        let by = by.map(|name| bridge.grants.named(&name));
        if let Some((grant, change)) = by.as_ref().zip(change.as_mut())
            && !is_granted(&bridge, grant, subject, &found, change)
        {
            change.action = Action::Unknown;
        }
        let copied = found.value().filter(|_| !is_shared).map_or(0, shapes::size);
        let mut counted = Reservation::default();
        counted
            .resize(s, 2 * size_of::<Entry>() + copied + change.as_ref().map_or(0, Change::size))?;
        page.push(Arc::new(Entry { subject, group, found, change, by, _counted: counted }));
    }
    Ok(page)
}
