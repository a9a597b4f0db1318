//! Reading a snapshot as bytes.

use super::codecs::Setup;
use super::document::Document;
use super::handles::NamedHandle;
use super::mods::{Owners, running};
use super::names::{Given, Kind, Name};
use super::parts::{Import, Part};
use super::revive::{Openings, Reviver};
use super::survey::{check_between_calls, marks};
use super::wire::{damaged, refusal, shown};
use crate::object::persisting::NOTES;
use crate::raw::{Collect, Place};
use crate::{Budget, Error, ErrorKind, Local, Owner, Result, Scope, Table, Type};
use std::collections::HashSet;
use std::sync::PoisonError;

/// The work that reading may do, and what it may do for each byte of the data.
const BASE_WORK: u64 = 20_000_000;
const WORK_PER_BYTE: u64 = 256;

/// # Snapshots as bytes
impl Scope<'_> {
    /// Replaces all that scripts can observe by what [`write_snapshot`](Self::write_snapshot) has
    /// written. The host must have set this state up like that one, with its functions, classes and
    /// [mods](super::saved_mods), but need not have run any script. It works between calls.
    ///
    /// The bytes may come from anyone: they can do no more than scripts could. Limits and libraries
    /// stay this state's. Reading has a budget of its own, in proportion to the bytes. A state with
    /// more than the sandbox has to [trust](Self::trust_snapshots) them.
    ///
    /// What the host has registered in the globals stays there if the snapshot's host did not have
    /// it. If reading fails, nothing has changed.
    pub fn read_snapshot(&mut self, snapshot: &[u8]) -> Result<()> {
        read(self, snapshot).map_err(|error| error.context("cannot read the snapshot"))
    }
}

fn read(s: &mut Scope<'_>, snapshot: &[u8]) -> Result<()> {
    check_between_calls(s)?;
    let setup = s.setup();
    if setup.has_more_than_sandbox && !setup.is_trusted {
        return Err(Error::misuse(
            "it may hold any code, and this state has more than the sandbox; see `trust_snapshots`",
        ));
    }
    let (document, core) = Document::read(snapshot)?;
    let parts = match_parts(&setup, &document)?;
    let budget = Budget::Work(BASE_WORK + WORK_PER_BYTE * snapshot.len() as u64);
    s.atomically(|s| {
        s.without_finalizers(|s| {
            s.aside(Some(budget), false, |s| {
                s.switched_to(Owner::GAME, |s| load(s, &document, core, &parts))
            })
        })
    })
}

type Parts<'a> = Vec<(&'a dyn Part, &'a [u8])>;

fn match_parts<'a>(setup: &'a Setup, document: &Document<'a>) -> Result<Parts<'a>> {
    let is_optional = |name: &str| name.ends_with('?');
    let is_known = |name| is_optional(name) || setup.parts.iter().any(|(known, _)| known == name);
    if let Some((name, _)) = document.parts.iter().find(|(name, _)| !is_known(name)) {
        return Err(refusal(format_args!(
            "it has the part '{}', and this state has not",
            shown(name)
        )));
    }
    let find = |(name, part): &'a (String, std::sync::Arc<dyn Part>)| {
        let saved = document.parts.iter().find(|(saved, _)| saved == name);
        let saved = saved.map(|saved| saved.1).or(is_optional(name).then_some(&[]));
        let saved = saved.ok_or_else(|| {
            refusal(format_args!("this state has the part '{name}', and it has not"))
        })?;
        Ok((&**part, saved))
    };
    setup.parts.iter().map(find).collect()
}

fn load(s: &mut Scope<'_>, document: &Document<'_>, core: &[u8], parts: &Parts<'_>) -> Result<()> {
    let mods = running(document);
    parts.iter().try_for_each(|(part, data)| part.prepare(&mut s.scope(), data, &mods))?;
    s.drop_anchors()?;
    // A name must not find what the host has taken away.
    s.frame.run_deferred();
    s.frame.collect(Collect::All)?;

    let owners = Owners::find(s, &document.mods)?;
    let handles = find_handles(s, document)?;
    let added = find_added(s, document, &owners)?;
    s.frame.push_list(document.externals.len())?;
    let (externals, modules, setup) = (s.pin_top(), s.create_table()?, s.setup());
    let reviver = Reviver {
        setup: &setup,
        owners: &owners,
        saved: &document.externals,
        values: externals,
        modules,
    };
    let openings = reviver.revive(s)?;

    handles.iter().for_each(|(handle, _)| handle.unbind(s));
    let captures: Vec<_> = openings.iter().map(|it| it.captures).collect();
    let first = s.frame.top();
    s.frame.push(externals)?;
    s.frame.read_graph(core, &owners.0[..document.core_mods], &captures).map_err(|error| {
        match error.kind() {
            ErrorKind::Runtime => Error::new(ErrorKind::Conversion, error.message_bytes()),
            _ => error,
        }
    })?;
    s.frame.pin(first + 2);
    let roots = s.frame.keep_outside_game(Place::Slot(first))?;
    let mut saved = Import { roots, described: s.frame.keep_outside_game(Place::Slot(first + 2))? };

    for ((handle, root), (name, _)) in handles.iter().zip(&document.handles) {
        let s = &mut *s.scope();
        let value = saved.value(s, *root)?;
        let bound = handle.bind(s, Place::Slot(value.index));
        bound.map_err(|error| error.context(format_args!("the handle '{}'", shown(name))))?;
    }
    put_notes(s, externals, Local::at(&s.frame, first + 1), &openings)?;
    put_marks(&mut s.scope(), &saved, document.marks)?;
    for (at, owner) in (1..).zip(&document.anchors) {
        let s = &mut *s.scope();
        let object = saved.value(s, document.marks.saturating_add(at))?;
        s.switched_to(owners.get(*owner)?, |s| s.restore_anchor(object))?;
    }
    added.put_back(s)?;
    parts.iter().try_for_each(|(part, data)| part.import(&mut s.scope(), data, &mut saved))?;
    s.frame.exchange_serial(document.serial);
    Ok(())
}

fn find_handles(s: &mut Scope<'_>, document: &Document<'_>) -> Result<Vec<(NamedHandle, u32)>> {
    let mut named = s.named_handles()?;
    let find = |(name, root): &(&str, u32)| {
        let missing =
            || refusal(format_args!("it has the handle '{}', and this state has not", shown(name)));
        Ok((named.remove(*name).ok_or_else(missing)?, *root))
    };
    document.handles.iter().map(find).collect()
}

/// Gives objects their fields, attachments and orders of keys.
fn put_notes(
    s: &mut Scope<'_>,
    externals: Local<'_, Table>,
    links: Local<'_, Table>,
    openings: &[Openings],
) -> Result<()> {
    for at in (0..openings.len()).filter(|at| openings[*at].has_notes) {
        let s = &mut *s.scope();
        let value: Local = s.raw_get(externals, at + 1)?;
        let Some(object) = s.frame.instance(value.index).filter(|it| !it.has_ended()) else {
            continue;
        };
        for (offset, note) in NOTES.into_iter().enumerate() {
            let table: Local = s.raw_get(links, NOTES.len() * at + offset + 1)?;
            if !matches!(s.type_of(table)?, Type::Table | Type::Nil) {
                return Err(damaged("an object's fields are in no table"));
            }
            s.put_note(object, note, table)?;
        }
    }
    Ok(())
}

fn put_marks(s: &mut Scope<'_>, saved: &Import, root: u32) -> Result<()> {
    let (from, mut position) = (saved.value(s, root)?, 0);
    let Some(marks) = marks(s)? else { return Ok(()) };
    loop {
        let s = &mut *s.scope();
        s.frame.push(marks)?;
        if !s.frame.push_entry(Place::Slot(from.index), &mut position)? {
            return Ok(());
        }
        s.frame.assign(true)?;
    }
}

/// What this host has registered, and the snapshot's host had not.
struct Added<'s> {
    names: Vec<(Owner, Name<'static>)>,
    values: Local<'s, Table>,
}

fn find_added<'s>(
    s: &mut Scope<'s>,
    document: &Document<'_>,
    owners: &Owners,
) -> Result<Added<'s>> {
    let all =
        s.rollback_singleton::<Given>().lock().unwrap_or_else(PoisonError::into_inner).clone();
    let (mut added, mut seen) =
        (Added { names: Vec::new(), values: s.create_table()? }, HashSet::new());
    for (owner, known) in document.given.iter().filter(|(owner, _)| seen.insert(*owner)) {
        let (owner, known) = (owners.get(*owner)?, known.iter().collect::<HashSet<_>>());
        for name in
            all.0.get(&owner).into_iter().flat_map(|it| it.iter()).filter(|it| !known.contains(it))
        {
            let s = &mut *s.scope();
            if let Some(value) = s.find_name(owner, name)? {
                added.names.push((owner, name.clone()));
                s.raw_set(added.values, added.names.len(), value)?;
            }
        }
    }
    Ok(added)
}

impl Added<'_> {
    /// What scripts have put in the place of one stays. No metamethod runs.
    fn put_back(&self, s: &mut Scope<'_>) -> Result<()> {
        for (at, (owner, name)) in self.names.iter().enumerate() {
            let s = &mut *s.scope();
            let value: Local = s.raw_get(self.values, at + 1)?;
            let Some(globals) = s.environment_of(*owner)? else { continue };
            let steps: Vec<&str> = match name.kind {
                Kind::Preload => vec!["package", "preload", &name.text],
                _ => name.text.split('.').collect(),
            };
            put_if_free(s, globals, &steps, value)?;
        }
        Ok(())
    }
}

fn put_if_free<'s>(
    s: &mut Scope<'s>,
    mut table: Local<'s, Table>,
    steps: &[&str],
    value: Local<'s>,
) -> Result<()> {
    for (at, step) in steps.iter().enumerate() {
        let mut present: Local = s.raw_get(table, *step)?;
        if s.type_of(present)? == Type::Nil {
            present = if at + 1 == steps.len() { value } else { s.create_table()?.any() };
            s.raw_set(table, *step, present)?;
        }
        let Ok(next) = s.read(present) else { break };
        table = next;
    }
    Ok(())
}
