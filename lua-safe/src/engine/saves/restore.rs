//! Applies a save, an update or a mod's kept data: builds what it has, and runs the methods.
//!
//! It all happens inside [`Scope::atomically`], so no step here has to undo anything. What methods do
//! to the host cannot be undone, so the data is checked and built before any runs. The old objects
//! then end before the new ones start, so that a `Stop` never takes back what a later `Start` did.

use super::build::{Builder, Fill, missing};
use super::environments::Environments;
use super::format::{self, Document, Party, Purpose, Root, Value};
use super::kept::Kept;
use super::meter::Meter;
use super::rejoin::Rejoin;
use super::state::{Saves, acting_for};
use crate::engine::objects::replace_attributes;
use crate::engine::sink::{Failure, take_limit_failure};
use crate::engine::values::VectorBuffer;
use crate::{Error, ErrorKind, Local, Owner, Result, Scope, Table};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// How many `Stop` methods may run away, and be switched off, in one restore.
const MOST_RUNAWAYS: usize = 8;

/// What is being applied.
#[derive(Clone, Copy)]
pub(super) enum Source<'d> {
    Save(&'d [u8]),
    Update(&'d [u8]),
    /// It replaces only the objects of this mod.
    Kept(&'d Kept<'d>, Owner),
}

struct Restore<'d, 's> {
    builder: Builder<'d, 's>,
    source: Source<'d>,
    storages: Vec<(Party, usize)>,
    /// The attributes of each object, from 1.
    attributes: Local<'s, Table>,
    rejoin: Option<Rejoin>,
}

pub(super) fn apply(saves: &Saves, s: &mut Scope<'_>, source: Source<'_>) -> Result<()> {
    match source {
        Source::Save(data) => format::check(Purpose::Save, data)?,
        Source::Update(data) => format::check(Purpose::Update, data)?,
        Source::Kept(..) => {}
    }
    let s = &mut *s.scope();
    let reports = acting_for(s, Owner::GAME, |s| {
        saves.check_not_restoring(s)?;
        // Damaged data costs no snapshot.
        let mut meter = Meter::default();
        let document = saves.enter(s, |s| read(saves, s, source, &mut meter))?;
        let is_update = matches!(source, Source::Update(_));
        if is_update {
            s.expect_snapshots();
        } else {
            saves.load_late_modules(s)?;
        }
        let run = |s: &mut Scope<'_>| {
            let outcome = run(saves, s, source, document);
            if is_update && outcome.is_err() {
                // If a limit cuts this short, the other new objects go without their `Stop`.
                saves.call::<()>(s, ("restoring", "stop_new"), ()).ok();
            }
            outcome
        };
        with_room_for_mods(saves, s, |s| s.atomically(run))
    })?;
    reports.into_iter().for_each(|failure| saves.sink.report(failure));
    Ok(())
}

/// Changes nothing in the state.
fn read<'d>(
    saves: &Saves,
    s: &mut Scope<'_>,
    source: Source<'d>,
    meter: &mut Meter,
) -> Result<Document<'d>> {
    let allowance = &mut (&mut *meter, &mut *s);
    let mut document = match source {
        Source::Save(data) => format::read(Purpose::Save, data, allowance)?,
        Source::Update(data) => format::read(Purpose::Update, data, allowance)?,
        Source::Kept(kept, _) => kept.read(allowance)?.0,
    };
    match source {
        // One of version 1 has no owners, and leaves all storages alone.
        Source::Save(_) if document.owners.is_empty() => {}
        Source::Save(_) => add_initial_storages(saves, s, &mut document, meter)?,
        Source::Update(_) => (document.owners, document.clocks) = (Vec::new(), None),
        Source::Kept(..) => document.clocks = None,
    }
    Ok(document)
}

/// The old data of a mod is there until the new has taken its place, so that does not count against
/// the mod's limit meanwhile.
fn with_room_for_mods<R>(
    saves: &Saves,
    s: &mut Scope<'_>,
    work: impl FnOnce(&mut Scope<'_>) -> Result<R>,
) -> Result<R> {
    let environments = Environments::list(saves, s)?;
    let mods = environments.parties().skip(1).map(|it| it.owner);
    let limits: Vec<_> = mods.filter_map(|it| Some((it, s.memory_limit_of(it)?))).collect();
    for (owner, limit) in &limits {
        let raised = limit.saturating_add(s.memory_of(*owner));
        s.set_memory_limit_of(*owner, raised)?;
    }
    let outcome = catch_unwind(AssertUnwindSafe(|| work(s)));
    limits.into_iter().try_for_each(|(owner, limit)| s.set_memory_limit_of(owner, limit))?;
    outcome.unwrap_or_else(|panic| resume_unwind(panic))
}

/// Gives what the sink is to be told.
fn run<'d>(
    saves: &'d Saves,
    s: &mut Scope<'_>,
    source: Source<'d>,
    document: Document<'d>,
) -> Result<Vec<Failure>> {
    take_limit_failure(s);
    let mut restore = saves.enter(s, |s| Restore::build(saves, s, source, document))?;
    let mut failures = end_old(saves, s)?;
    saves.enter(s, |s| restore.start(s).and_then(|()| restore.load(s)))?;
    saves.call::<()>(s, ("restoring", "finish"), ())?;
    restore.set_random(s)?;
    failures.extend(reports(&restore.builder));
    if let Some(rejoin) = &restore.rejoin {
        failures.extend(rejoin.finish(saves, s, &restore.builder.environments)?);
    }
    Ok(failures)
}

pub(super) fn reports(builder: &Builder<'_, '_>) -> Vec<Failure> {
    let report = |((kind, reason), count): (&(&str, String), &usize)| {
        Failure::new(format!("the restore, without {count} of its {kind}"), missing(reason.clone()))
    };
    builder.left_out.iter().map(report).collect()
}

/// Ends the objects that are replaced, under a budget of its own. A `Stop` that runs away is switched
/// off, as in play, and the rest go on. An undo would switch it on again, so its report is only given.
fn end_old(saves: &Saves, s: &mut Scope<'_>) -> Result<Vec<Failure>> {
    let (s, mut runaways) = (&mut *s.scope(), Vec::new());
    let switch_offs = |s: &mut Scope<'_>| saves.call::<u64>(s, ("restoring", "switch_offs"), ());
    loop {
        let before = switch_offs(s)?;
        let Err(error) = saves.call::<()>(s, ("restoring", "end_old"), ()) else { break };
        let is_runaway = error.kind() == ErrorKind::TimeLimit
            && switch_offs(s).is_ok_and(|after| after > before);
        if !is_runaway || runaways.len() == MOST_RUNAWAYS {
            return Err(error);
        }
        runaways.push(Failure::new("the ending of replaced objects", error));
    }
    let lack_of_memory = take_limit_failure(s).filter(|error| error.kind() == ErrorKind::Memory);
    lack_of_memory.map_or(Ok(runaways), Err)
}

/// A handler that a limit has cut short is only reported in play. Here it would leave half an object.
fn check_limits(s: &Scope<'_>) -> Result<()> {
    take_limit_failure(s).map_or(Ok::<(), Error>(()), Err)
}

/// Adds the storage that its `init.lua` left for each running mod that a save lacks, so that nothing
/// stays of what was played since.
fn add_initial_storages(
    saves: &Saves,
    s: &mut Scope<'_>,
    document: &mut Document<'_>,
    meter: &mut Meter,
) -> Result<()> {
    let s = &mut *s.scope();
    let environments = Environments::list(saves, s)?;
    let party = |owner: &format::Owner| Some(environments.named(owner.name.as_deref())?.party);
    let saved: Vec<Party> = document.owners.iter().filter_map(party).collect();
    for environment in environments.parties().filter(|it| !saved.contains(&it.party)) {
        let (s, name) = (&mut *s.scope(), environment.name.as_deref().unwrap_or_default());
        let Some(initial) = Kept::find(saves, s, "initial", name)? else { continue };
        let allowance = &mut (&mut *meter, s);
        let (part, owner) = initial.read(allowance)?;
        format::merge(document, &part, &format::Owner { version: None, ..owner }, &[], allowance)?;
    }
    Ok(())
}

impl<'d, 's> Restore<'d, 's> {
    /// Makes all values and objects, and changes nothing that scripts have.
    fn build(
        saves: &'d Saves,
        s: &mut Scope<'s>,
        source: Source<'d>,
        document: Document<'d>,
    ) -> Result<Self> {
        let is_save = matches!(source, Source::Save(_));
        let purpose =
            if matches!(source, Source::Update(_)) { Purpose::Update } else { Purpose::Save };
        saves.call::<()>(s, ("restoring", "begin"), document.lacks_creators)?;
        let mut builder = Builder::new(saves, s, document, Meter::default())?;
        builder.may_skip = builder.names.skips_missing && purpose == Purpose::Save;
        if let Source::Kept(kept, _) = source {
            builder.outside = Some(s.read(kept.outside)?);
        }

        let kept_objects = builder.add_objects(s, purpose, is_save)?;
        let storages = builder.add_storages(s)?;
        builder.create_tables(s)?;
        builder.list_classes(s)?;
        builder.find_classes(s, false)?;
        let others = builder.reached.iter().filter(|(_, at)| storages.iter().all(|it| it.1 != *at));
        builder.fill(s, others.copied(), Fill::New)?;
        if is_save && !(builder.document.owners.is_empty() && kept_objects.is_empty()) {
            let kept = builder.set_aside(s, kept_objects)?;
            saves.call::<()>(s, ("environments", "replace_kept"), kept)?;
        }
        let attributes = s.create_table_with_capacity(builder.document.objects.len(), 0)?;
        let restore = Restore { builder, source, storages, attributes, rejoin: None };
        restore.build_attributes(s)?;
        let is_partial = restore.builder.document.is_partial;
        match source {
            Source::Save(_) => restore.replace_all(s, None)?,
            Source::Update(_) => saves.call(s, ("restoring", "replace_gone"), is_partial)?,
            Source::Kept(_, owner) => restore.replace_all(s, Some(owner))?,
        }
        check_limits(s).map(|()| restore)
    }

    fn replace_all(&self, s: &mut Scope<'_>, only: Option<Owner>) -> Result<()> {
        let Builder { saves, document, environments, .. } = &self.builder;
        let free_hooks = s.create_table()?;
        for saved in &document.owners {
            if let Some(environment) = environments.named(saved.name.as_deref()) {
                s.raw_set(free_hooks, environment.table, &saved.free_hooks)?;
            }
        }
        let free_hooks = Some(free_hooks).filter(|_| !document.owners.is_empty());
        let waits =
            Vec::from_iter(document.owners.iter().flat_map(|it| &it.waits).map(Vec::as_slice));
        saves.call(s, ("restoring", "replace_all"), (only, free_hooks, waits))
    }

    fn build_attributes(&self, s: &mut Scope<'_>) -> Result<()> {
        self.for_each_object(s, |s, _, owner, at| {
            let range = &self.builder.document.objects[at].attributes;
            s.charge(8 * range.len())?;
            let attributes = acting_for(s, owner, |s| self.builder.attributes(s, range))?;
            s.raw_set(self.attributes, at + 1, attributes)
        })
    }

    /// Runs `Start` on the new objects, and then makes all attributes and storages the saved ones.
    fn start(&mut self, s: &mut Scope<'_>) -> Result<()> {
        let saves = self.builder.saves;
        if let Some(clocks) = self.builder.document.clocks {
            saves.tasks.set_clock(clocks.attoseconds, clocks.frame);
            saves.frames.set_built_up(clocks.built_up);
        }
        self.set_random(s)?;
        self.restore_storages(s)?;
        let has_run: bool = saves.call(s, ("restoring", "start"), ())?;
        check_limits(s)?;

        if self.builder.find_classes(s, true)? {
            self.set_storages(s, &self.builder.reached)?;
            self.build_attributes(s)?;
        } else if has_run {
            let root = |(party, at): &(Party, usize)| (*party, Value::Table(*at));
            let roots: Vec<Root> = self.storages.iter().map(root).collect();
            let in_storages = self.builder.reachable(s, &roots)?;
            self.set_storages(s, &in_storages)?;
        }
        self.for_each_object(s, |s, object, owner, at| {
            s.charge(self.builder.document.objects[at].attributes.len())?;
            let attributes = s.raw_get(self.attributes, at + 1)?;
            acting_for(s, owner, |s| replace_attributes(s, object, attributes))
        })
    }

    /// Fills the storages, with the tables that their aliases hold where those are the same ones.
    fn restore_storages(&mut self, s: &mut Scope<'_>) -> Result<()> {
        let Builder { saves, environments, document, tables, reached, .. } = &self.builder;
        if self.storages.is_empty() {
            return Ok(());
        }
        let s = &mut *s.scope();
        let mut rejoin = Rejoin::begin(saves, s, environments, &document.owners)?;
        self.set_storages(s, &self.storages)?;
        let parties = self.storages.iter().map(|(party, _)| *party).collect();
        let (positions, reused) = rejoin.carry_out(saves, s, environments, &parties)?;
        self.rejoin = Some(rejoin);
        if positions.is_empty() {
            return Ok(());
        }
        for (_, at) in reached {
            let s = &mut *s.scope();
            let table: Local = s.raw_get(*tables, at + 1)?;
            if let Some(position) = positions.get(&s.address(table)?) {
                let old: Local = s.raw_get(reused, *position)?;
                s.raw_set(*tables, at + 1, old)?;
            }
        }
        self.set_storages(s, reached)?;
        self.build_attributes(s)
    }

    /// Fills these tables anew, and puts each storage into its global.
    fn set_storages(&self, s: &mut Scope<'_>, tables: &[(Party, usize)]) -> Result<()> {
        self.builder.fill(s, tables.iter().copied(), Fill::Again)?;
        self.storages.iter().try_for_each(|(party, at)| {
            let s = &mut *s.scope();
            let storage: Local = s.raw_get(self.builder.tables, at + 1)?;
            s.raw_set(self.builder.environments.0[*party].table, "storage", storage)
        })
    }

    fn set_random(&self, s: &mut Scope<'_>) -> Result<()> {
        for saved in &self.builder.document.owners {
            let environment = self.builder.environments.named(saved.name.as_deref());
            if let Some((random, environment)) = saved.random.zip(environment)
                && (environment.owner == Owner::GAME) == saved.name.is_none()
            {
                s.set_random_state(environment.owner, random)?;
            }
        }
        Ok(())
    }

    /// Each step is done for all objects before the next, so a method finds the others as far along.
    fn load(&self, s: &mut Scope<'_>) -> Result<()> {
        let Builder { saves, document, environments, .. } = &self.builder;
        let is_update = matches!(self.source, Source::Update(_));
        for environment in environments.parties() {
            let is_concerned = match self.source {
                Source::Save(_) => true,
                Source::Update(_) => false,
                Source::Kept(_, owner) => environment.owner == owner,
            };
            if is_concerned {
                let party = |name| environments.named(name).map(|it| it.party);
                let mut saved = document.owners.iter();
                let saved = saved.find(|it| party(it.name.as_deref()) == Some(environment.party));
                let arguments = (environment.table, saved.and_then(|it| it.version.as_deref()));
                saves.call::<()>(&mut s.scope(), ("environments", "announce"), arguments)?;
            }
        }

        saves.call::<()>(s, ("restoring", "begin_loading"), self.builder.tables)?;
        let reader = if is_update { "ReadNetworkUpdate" } else { "Load" };
        self.for_each_object(s, |s, object, _, at| {
            if s.get::<Option<Local>>(object, reader)?.is_none() {
                return Ok(());
            }
            let data = document.objects[at].data.as_deref().unwrap_or_default().to_vec();
            saves.call_method(s, object, reader, VectorBuffer::from(data).read_only())
        })?;
        self.for_each_object(s, |s, object, _, _| {
            saves.call_method(s, object, "ApplyAttributes", ())
        })?;
        if !is_update {
            saves.call::<()>(s, ("restoring", "end_loading"), ())?;
        }
        check_limits(s)
    }

    /// Gives `visit` each object that has been built, its owner and its position.
    fn for_each_object(
        &self,
        s: &mut Scope<'_>,
        mut visit: impl FnMut(&mut Scope<'_>, Local<'_, Table>, Owner, usize) -> Result<()>,
    ) -> Result<()> {
        for (party, root) in &self.builder.roots {
            let Value::Object(at) = *root else { continue };
            let s = &mut *s.scope();
            s.charge(8)?;
            let object = s.raw_get(self.builder.objects, at + 1)?;
            visit(s, object, self.builder.environments.0[*party].owner, at)?;
        }
        Ok(())
    }
}
