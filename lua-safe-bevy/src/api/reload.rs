//! The plug-in's part in a reload. At its end the edits of the top levels go into the world.

use super::components::{check_move, insert_value, remove_kinds};
use super::entity::despawn_now;
use super::messages;
use super::world::WorldClass;
use crate::bridge::{Bridge, change};
use crate::ecs::edit::duplicate_for_storing;
use crate::ecs::kinds::{KindId, Mutability};
use crate::ecs::place::Place;
use crate::ecs::shapes::{assign, duplicate};
use crate::journal::{Merger, Page, Replay, Subject, Verdict, is_living};
use crate::log;
use crate::values::build::Built;
use crate::values::entity::EntityKey;
use crate::values::reference::Reference;
use crate::values::vectors::Field;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_reflect::TypeRegistry;
use lua_safe::engine::{Journal, Quaternion, Vector2, Vector3};
use lua_safe::{Error, Local, Object, Result, Scope, Table};
use std::any::TypeId;
use std::collections::VecDeque;

pub(crate) struct WorldJournal;

fn with_replay<R>(s: &Scope<'_>, work: impl FnOnce(&mut Replay) -> R) -> Result<R> {
    Ok(work(&mut s.host::<Bridge>()?.journal.borrow_mut().replay))
}

impl Journal for WorldJournal {
    fn covers(&self, s: &mut Scope<'_>, object: Local<'_>) -> Result<bool> {
        Ok(s.is_a::<Reference>(object)?
            || s.is_a::<WorldClass>(object)?
            || s.is_a::<Field<Vector2>>(object)?
            || s.is_a::<Field<Vector3>>(object)?
            || s.is_a::<Field<Quaternion>>(object)?
            || s.read::<EntityKey>(object).is_ok())
    }

    fn begin(&self, s: &mut Scope<'_>, pages: Local<'_, Table>) -> Result<()> {
        let mut replay = Replay::default();
        for index in 1..=s.len(pages)? {
            replay.add_old(&s.raw_get::<Object<Page>>(pages, index)?.0);
        }
        with_replay(s, |it| *it = replay)
    }

    fn is_stale(&self, s: &mut Scope<'_>, page: Local<'_>) -> Result<bool> {
        let Object(page) = s.read(page)?;
        with_replay(s, |replay| replay.is_stale(&page))
    }

    fn append(&self, s: &mut Scope<'_>, page: Local<'_>) -> Result<()> {
        let Object(page) = s.read(page)?;
        with_replay(s, |replay| replay.append(page))
    }

    fn truncate(&self, s: &mut Scope<'_>, count: usize) -> Result<()> {
        with_replay(s, |replay| replay.truncate(count))
    }

    fn end(&self, s: &mut Scope<'_>, has_succeeded: bool) -> Result<()> {
        let replay = with_replay(s, std::mem::take)?;
        let mut spawned = Vec::from_iter(replay.spawned.iter().copied());
        spawned.sort_by_key(|entity| entity.index_u32());
        if !has_succeeded {
            let mut world = s.host_mut::<World>()?;
            spawned.into_iter().for_each(|entity| _ = world.try_despawn(entity));
            return Ok(());
        }
        let mut commit = Commit { replay: &replay, notes: Vec::new() };
        let outcome = commit.run(s, spawned);
        commit.notes.dedup();
        commit.notes.iter().for_each(log::warn);
        outcome
    }
}

struct Commit<'r> {
    replay: &'r Replay,
    /// For each edit that has no effect, what it is about and the cause.
    notes: Vec<String>,
}

/// What is left to do with a component once nothing is borrowed, since observers and scripts run.
enum Move {
    Insert(Built),
    Remove,
}

fn is_alive(s: &Scope<'_>, entity: Entity) -> Result<bool> {
    Ok(s.host::<World>()?.entities().contains_spawned(entity))
}

impl Commit<'_> {
    /// `spawned` are those of this reload, of which some may be from a run that was taken back.
    fn run(&mut self, s: &mut Scope<'_>, spawned: Vec<Entity>) -> Result<()> {
        let (edited, mut ending) = (self.replay.edited(), Vec::new());
        let lives = edited.iter().filter_map(|it| match it {
            Subject::Life(entity) if !self.replay.spawned.contains(entity) => Some(*entity),
            _ => None,
        });
        let mut is_over = EntityHashSet::new();
        for entity in lives.chain(spawned.iter().copied()).collect::<Vec<_>>() {
            let (has_end, is_due) = self.judge_life(s, entity)?;
            is_over.extend(has_end.then_some(entity));
            ending.extend(is_due.then_some(entity));
        }
        self.despawn_orphans(s, &spawned)?;
        for entity in spawned {
            is_over.extend((!is_alive(s, entity)?).then_some(entity));
        }
        let mut values = Vec::new();
        for subject in &edited {
            if let Subject::Value(entity, kind) = *subject
                && !entity.is_some_and(|it| is_over.contains(&it))
            {
                let is_there = s.host::<Bridge>()?.kinds[kind]
                    .get(&*s.host::<World>()?, entity)
                    .is_ok_and(|it| it.is_some());
                let is_inserted = self.replay.added(*subject).iter().any(|it| it.whole().is_some());
                values.push((is_there || !is_inserted, entity, kind));
            }
        }
        // What is inserted may bring along others that are edited.
        values.sort_by_key(|(is_later, ..)| *is_later);
        // One entity may have to leave another before it can become its parent.
        let child_of = s.host::<Bridge>()?.kinds.of_type(TypeId::of::<ChildOf>());
        let (mut values, mut refusals) = (VecDeque::from(values), 0);
        while let Some(value @ (_, entity, kind)) = values.pop_front() {
            let name = s.host::<Bridge>()?.kinds[kind].name();
            let name = entity.map_or(format!("world.{name}"), |it| format!("{name} of {it}"));
            match self.merge_value(&mut s.scope(), (entity, kind), &name) {
                Ok(()) => refusals = 0,
                Err(_) if Some(kind) == child_of && refusals < values.len() => {
                    refusals += 1;
                    values.push_back(value);
                }
                Err(error) => {
                    self.notes.push(format!("{name}: the edit has no effect, since {error}"))
                }
            }
        }
        for subject in edited {
            let Subject::Messages(type_id) = subject else { continue };
            for message in self.replay.added(subject).iter().filter_map(|it| it.whole()?) {
                messages::write(s, type_id, message)?;
            }
        }
        let despawn = |entity| if is_alive(s, entity)? { despawn_now(s, entity) } else { Ok(()) };
        ending.into_iter().map(despawn).fold(Ok(()), Result::and)
    }

    /// A new entity whose parent the game has despawned would have gone with it.
    fn despawn_orphans(&self, s: &mut Scope<'_>, spawned: &[Entity]) -> Result<()> {
        let Some(kind) = s.host::<Bridge>()?.kinds.of_type(TypeId::of::<ChildOf>()) else {
            return Ok(());
        };
        let registry = s.host::<Bridge>()?.registry.clone();
        let with_parent = |child: &Entity| {
            let (registry, subject) = (registry.read(), Subject::Value(Some(*child), kind));
            let merger = &mut Merger::new(&registry, String::new());
            let versions = self.replay.versions(merger, subject, false)?;
            Some((*child, versions.in_the_end()?.try_downcast_ref::<ChildOf>()?.parent()))
        };
        let (children, mut has_found) =
            (Vec::from_iter(spawned.iter().filter_map(with_parent)), true);
        while std::mem::take(&mut has_found) {
            for (child, parent) in &children {
                if is_alive(s, *child)? && !is_alive(s, *parent)? {
                    despawn_now(s, *child)?;
                    has_found = true;
                }
            }
        }
        Ok(())
    }

    /// Whether the new text leaves the entity despawned, and whether that is an edit.
    fn judge_life(&mut self, s: &Scope<'_>, entity: Entity) -> Result<(bool, bool)> {
        let registry = s.host::<Bridge>()?.registry.clone();
        let registry = registry.read();
        let merger = &mut Merger::new(&registry, String::new());
        let Some(versions) = self.replay.versions(merger, Subject::Life(entity), false) else {
            return Ok((true, true));
        };
        let verdict = versions.judge(merger, is_alive(s, entity)?.then_some(&true));
        if matches!(verdict, Verdict::Replace(value) if is_living(Some(value))) {
            self.notes
                .push(format!("the entity {entity} has been despawned, and does not come back"));
        }
        let has_end = !is_living(versions.in_the_end());
        let is_new = self.replay.spawned.contains(&entity);
        Ok((has_end, matches!(verdict, Verdict::Remove) || (has_end && is_new)))
    }

    fn merge_value(
        &mut self,
        s: &mut Scope<'_>,
        (entity, kind): (Option<Entity>, KindId),
        name: &str,
    ) -> Result<()> {
        let (place, shared) = (Place::whole(entity, kind), s.host::<Bridge>()?.registry.clone());
        let moves = {
            let registry = shared.read();
            let mut merger = Merger::new(&registry, name.to_owned());
            merger.has_stored_gaps = self.replay.has_stored_gaps;
            let moves = self.merge_in_place(s, &place, &registry, &mut merger);
            self.notes.append(&mut merger.notes);
            moves?
        };
        if let Some((it, entity)) = moves.as_ref().zip(entity)
            && let Some(grant) = self.replay.last_writer(Subject::Value(Some(entity), kind))
        {
            check_move(s, grant, (entity, kind), matches!(it, Move::Insert(_)))?;
        }
        moves.into_iter().try_for_each(|it| match (it, entity) {
            (Move::Insert(value), _) => insert_value(s, entity, kind, value),
            (Move::Remove, Some(entity)) => remove_kinds(s, entity, &[kind]),
            (Move::Remove, None) => Err(Error::host("scripts cannot remove a resource")),
        })
    }

    fn merge_in_place(
        &self,
        s: &Scope<'_>,
        place: &Place,
        registry: &TypeRegistry,
        merger: &mut Merger<'_>,
    ) -> Result<Option<Move>> {
        let (subject, kind) = (
            Subject::Value(place.entity, place.kind),
            s.host::<Bridge>()?.kinds[place.kind].clone(),
        );
        let mut world = s.host_mut::<World>()?;
        let found = kind.get(&world, place.entity);
        let live = found.as_ref().ok().copied().flatten().map(|it| it.as_partial_reflect());
        let is_spawned = place.entity.is_some_and(|it| self.replay.spawned.contains(&it));
        let is_made = is_spawned && live.is_some() && self.replay.began_absent(subject);
        let Some(versions) = self.replay.versions(merger, subject, is_made) else {
            // The old value is not known, so only what cannot cost anything that was played is done.
            let (added, dropped) = (self.replay.added(subject), self.replay.dropped(subject));
            let is_fresh = is_spawned || (live.is_none() && !self.replay.was_changed(subject));
            let only_gains = dropped.is_empty() && added.iter().all(|it| it.inserts_item());
            if !is_fresh && !only_gains {
                added.iter().chain(&dropped).for_each(|it| merger.note_unknown(it, live));
                merger.notes.sort();
                return Ok(None);
            }
            drop(world);
            return self.repeat_added(s, place, registry);
        };
        let is_mutable = kind.mutability == Mutability::Mutable;
        match (versions.judge(merger, live), live) {
            (Verdict::Keep, _) | (Verdict::ByParts, None) => Ok(None),
            (Verdict::Remove, _) => Ok(Some(Move::Remove)),
            (Verdict::Replace(value), Some(_)) if is_mutable => {
                let value = duplicate_for_storing(value, registry)?;
                drop(world);
                change(s, place, |live| assign(live, value)).map(|()| None)
            }
            (Verdict::Replace(value), _) => Ok(Some(Move::Insert(duplicate(value, registry)?))),
            (Verdict::ByParts, Some(live)) if !is_mutable => {
                let mut copy = duplicate(live, registry)?;
                versions.merge_parts(merger, &mut *copy)?;
                Ok(merger.has_changed.then_some(Move::Insert(copy)))
            }
            (Verdict::ByParts, Some(_)) => {
                let mut live = kind.get_mut(&mut world, place.entity)?;
                merger.has_changed = false;
                let whole = live.bypass_change_detection().as_partial_reflect_mut();
                let outcome = versions.merge_parts(merger, whole);
                if merger.has_changed {
                    live.set_changed();
                }
                outcome.map(|()| None)
            }
        }
    }

    /// Makes the changes that the old text did not make.
    fn repeat_added(
        &self,
        s: &Scope<'_>,
        place: &Place,
        registry: &TypeRegistry,
    ) -> Result<Option<Move>> {
        let kind = s.host::<Bridge>()?.kinds[place.kind].clone();
        let mut moved = None;
        for added in self.replay.added(Subject::Value(place.entity, place.kind)) {
            let is_there = kind.get(&*s.host::<World>()?, place.entity)?.is_some();
            let is_in_place = is_there && kind.mutability == Mutability::Mutable;
            match (added.whole(), &mut moved) {
                (Some(None), _) => moved = Some(Move::Remove),
                (Some(Some(value)), moved) if !is_in_place || moved.is_some() => {
                    *moved = Some(Move::Insert(duplicate(value, registry)?));
                }
                (_, Some(Move::Insert(value))) => added.apply(&mut **value, registry)?,
                _ => change(s, place, |live| added.apply(live, registry))?,
            }
        }
        Ok(moved)
    }
}
