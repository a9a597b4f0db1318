//! The pages of the journal in a snapshot as bytes.
//!
//! A component may hold what cannot be serialized, so only the fingerprints of changes are written.

use super::{entity_of, write_kind};
use crate::bridge::{Bridge, kind_named};
use crate::ecs::fingerprint::Fingerprint;
use crate::ecs::kinds::registration;
use crate::journal::{Action, Change, Entry, Held, Page, Subject};
use bevy_ecs::entity::Entity;
use lua_safe::limits::Reservation;
use lua_safe::{Result, Scope};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Deserialize, Serialize)]
pub(super) struct StoredEntry {
    subject: StoredSubject,
    group: u32,
    was_absent: bool,
    change: Option<StoredChange>,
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
    /// The hash and the entities of its fingerprint.
    Other(u64, Vec<u64>),
}

pub(super) fn write_page(s: &Scope<'_>, page: Page) -> Result<Vec<StoredEntry>> {
    let registry = s.host::<Bridge>()?.registry.clone();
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
        let change = entry.change.as_ref().map(|Change { action, print }| match action {
            Action::Remove => StoredChange::Removal,
            _ => StoredChange::Other(
                print.hash,
                print.entities.iter().map(|it| it.to_bits()).collect(),
            ),
        });
        let was_absent = matches!(entry.found, Held::Absent);
        Ok(StoredEntry { subject, group: entry.group, was_absent, change })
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

fn read_change(s: &Scope<'_>, subject: Subject, stored: StoredChange) -> Result<Change> {
    let StoredChange::Other(hash, entities) = stored else { return Ok(Change::removal()) };
    let entities = entities.into_iter().map(|it| entity_of(s, it)).collect::<Result<Vec<_>>>()?;
    Ok(match subject {
        Subject::Life(_) => Change::replacement(true),
        Subject::Listing(..) => Change::replacement(entities),
        _ => Change { action: Action::Unknown, print: Fingerprint { hash, entities } },
    })
}

pub(super) fn read_page(s: &mut Scope<'_>, stored: Vec<StoredEntry>) -> Result<Page> {
    let page = Page::default();
    for StoredEntry { subject, group, was_absent, change } in stored {
        let Some(subject) = read_subject(s, subject)? else { continue };
        let found = match subject {
            _ if was_absent => Held::Absent,
            Subject::Life(_) => Held::Value(Arc::new(true)),
            _ => Held::Unknown,
        };
        let change = change.map(|it| read_change(s, subject, it)).transpose()?;
        let mut counted = Reservation::default();
        counted.resize(s, 2 * size_of::<Entry>() + change.as_ref().map_or(0, Change::size))?;
        page.push(Arc::new(Entry { subject, group, found, change, _counted: counted }));
    }
    Ok(page)
}
