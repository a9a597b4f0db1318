//! The world as a file's top level has it.
//!
//! In its first run that is the world itself, and what it reads and changes is noted. In a reload
//! it is a view of the world of that time, and changes are only noted.

use super::Bridge;
use crate::ecs::edit::Edit;
use crate::ecs::kinds::{KindId, stale};
use crate::ecs::place::Place;
use crate::ecs::shapes;
use crate::journal::{Change, Entry, Held, Page, Subject, View, is_living};
use bevy_ecs::prelude::*;
use bevy_reflect::PartialReflect;
use lua_safe::engine::Reloader;
use lua_safe::limits::Reservation;
use lua_safe::{Object, Result, Scope};
use std::sync::Arc;

/// It is good until a script runs, or a call that is made only once.
pub(crate) struct TopLevel {
    page: Page,
    group: u32,
    pub(crate) is_in_reload: bool,
}

fn live<'w>(world: &'w World, bridge: &Bridge, subject: Subject) -> Option<&'w dyn PartialReflect> {
    match subject {
        Subject::Value(entity, kind) => {
            Some(bridge.kinds[kind].get(world, entity).ok()??.as_partial_reflect())
        }
        Subject::Life(entity) => world.entities().contains_spawned(entity).then_some(&true),
        Subject::Holders(_) | Subject::Messages(_) | Subject::Listing(..) => None,
    }
}

impl TopLevel {
    /// The one that has called the callback, if one has.
    #[inline]
    pub(crate) fn of(s: &mut Scope<'_>) -> Result<Option<TopLevel>> {
        if Reloader::may_be_recording(s) { TopLevel::find(s) } else { Ok(None) }
    }

    #[cold]
    fn find(s: &mut Scope<'_>) -> Result<Option<TopLevel>> {
        let s = &mut *s.scope();
        let Some(found) = Reloader::page(s, |s| s.create_object(Page::default()))? else {
            return Ok(None);
        };
        let Object(page) = s.read(found.object)?;
        Ok(Some(TopLevel { page, group: found.group, is_in_reload: found.is_in_reload }))
    }

    /// Notes a use of the subject, and gives what a reload shows of it.
    fn note(&self, s: &mut Scope<'_>, subject: Subject, change: Option<Change>) -> Result<Held> {
        let (world, bridge) = (s.host::<World>()?, s.host::<Bridge>()?);
        let registry = bridge.registry.read();
        let live = || Held::of(live(&world, &bridge, subject), &registry);
        let mut is_first = false;
        let View { group, found, now } = {
            let (journal, key) = (&mut *bridge.journal.borrow_mut(), (subject, self.group));
            if self.is_in_reload {
                is_first = journal.replay.is_new(key);
                journal.replay.view(&registry, key, live)
            } else {
                let found = journal.found.entry(key).or_insert_with(|| {
                    is_first = true;
                    live()
                });
                View { group: self.group, found: found.clone(), now: Held::Unknown }
            }
        };
        if change.is_none() && self.page.has(subject) {
            return Ok(now);
        }
        // A view that nobody else holds is changed in place.
        let now = Some(now).filter(|_| change.is_none());
        let copied = found.value().filter(|_| is_first).map_or(0, shapes::size);
        let size = 2 * size_of::<Entry>() + copied + change.as_ref().map_or(0, Change::size);
        let mut counted = Reservation::default();
        counted.resize(s, size)?;
        let by = bridge.grants.of(s.acting_owner()).cloned();
        let entry = Arc::new(Entry { subject, group, found, change, by, _counted: counted });
        if self.is_in_reload {
            bridge.journal.borrow_mut().replay.push(entry.clone(), &registry);
        }
        self.page.push(entry);
        Ok(now.unwrap_or(Held::Unknown))
    }

    pub(crate) fn is_alive(&self, s: &mut Scope<'_>, entity: Entity) -> Result<bool> {
        Ok(match self.note(s, Subject::Life(entity), None)? {
            Held::Unknown => s.host::<World>()?.entities().contains_spawned(entity),
            held => is_living(held.value()),
        })
    }

    pub(crate) fn check_alive(&self, s: &mut Scope<'_>, entity: Entity) -> Result<()> {
        self.is_alive(s, entity)?.then_some(()).ok_or_else(|| stale(entity))
    }

    /// A component or a resource. It is [`Held::Unknown`] if the world's own is to be used.
    pub(crate) fn read(
        &self,
        s: &mut Scope<'_>,
        entity: Option<Entity>,
        kind: KindId,
    ) -> Result<Held> {
        entity.map_or(Ok(()), |entity| self.check_alive(s, entity))?;
        self.note(s, Subject::Value(entity, kind), None)
    }

    /// Call it before the world is changed, which a reload leaves out.
    pub(crate) fn add(&self, s: &mut Scope<'_>, subject: Subject, change: Change) -> Result<()> {
        self.note(s, subject, Some(change)).map(drop)
    }

    /// The same for a change of a component or a resource.
    pub(crate) fn add_edit(&self, s: &mut Scope<'_>, place: &Place, edit: &Edit) -> Result<()> {
        let change = Change::of(&place.steps, edit, &s.host::<Bridge>()?.registry.read());
        self.add(s, Subject::Value(place.entity, place.kind), change)
    }

    /// Takes it that the world has not had a subject so far, or has had this value.
    pub(crate) fn assume(&self, s: &Scope<'_>, subject: Subject, value: Held) -> Result<()> {
        let bridge = s.host::<Bridge>()?;
        let mut journal = bridge.journal.borrow_mut();
        match self.is_in_reload {
            true => journal.replay.assume(subject, self.group, value),
            false => _ = journal.found.insert((subject, self.group), value),
        }
        Ok(())
    }

    /// The entities that a query or `Children` gives, of which the world has `live`. In a reload
    /// they are those of the former run, but for the ones whose `kinds` the text now sets otherwise,
    /// which are listed if they `fit`.
    pub(crate) fn listing(
        &self,
        s: &mut Scope<'_>,
        (subject, kinds): (Subject, &[KindId]),
        mut listed: Vec<Entity>,
        fits: impl Fn(&mut Scope<'_>, Entity) -> Result<bool>,
    ) -> Result<Vec<Entity>> {
        for kind in kinds {
            self.note(s, Subject::Holders(*kind), None)?;
        }
        if self.is_in_reload {
            let bridge = s.host::<Bridge>()?;
            let journal = bridge.journal.borrow();
            listed = journal.replay.former_listing(subject, self.group).unwrap_or(listed);
            let rearranged = journal.replay.rearranged(self.group, |subject| match subject {
                Subject::Value(_, kind) => kinds.contains(&kind),
                _ => true,
            });
            drop(journal);
            for entity in rearranged {
                match (fits(s, entity)?, listed.iter().position(|it| *it == entity)) {
                    (true, None) => listed.push(entity),
                    (false, Some(at)) => _ = listed.remove(at),
                    _ => {}
                }
            }
        }
        self.add(s, subject, Change::replacement(listed.clone())).map(|()| listed)
    }
}
