//! Keeps the engine's script objects in step with the [`Script`] components.
//!
//! Which script each entity has started is noted in a Lua table, so that it goes along with a
//! snapshot of either kind.

use crate::access::Use;
use crate::assets::{Files, LuaScript};
use crate::bridge::Bridge;
use crate::lock;
use crate::log::Log;
use crate::script::{Script, Touched};
use crate::values::entity::{EntityKey, Given, LuaEntity};
use bevy_asset::{AssetServer, Assets};
use bevy_ecs::change_detection::Tick;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_platform::collections::{HashMap, HashSet};
use bevy_reflect::Typed;
use bevy_transform::components::Transform;
use lua_safe::engine::{Engine, Failure, Reloader, ScriptClass};
use lua_safe::{Error, ErrorKind, Function, Keyed, Local, Nil, Owned, Owner, Result, Scope, Table};
use std::collections::BTreeMap;
use std::path::Path;

/// Lent beside the world.
pub(crate) struct Objects {
    pub(crate) files: Files,
    pub(crate) log: Log,
    pub(crate) reloader: Option<Reloader>,
    /// Whether a snapshot in memory may have older code than the files.
    pub(crate) has_reloaded: bool,
    /// The files that this frame's reload has tried in vain, and that are not to run anew.
    pub(crate) unfinished: Vec<String>,
    /// From each entity to the text of its `Origin`.
    started: Owned<Table>,
    /// To start as soon as their files are there.
    pending: Vec<Entity>,
    /// To try again once a file or a mod has changed.
    failed: EntityHashSet,
    outcomes: HashMap<Origin, Outcome>,
    /// The entities whose object has `TransformChanged`, with the last change that it knows of.
    watchers: BTreeMap<Entity, Option<Tick>>,
    mods: HashSet<(String, Owner)>,
}

/// How the last start of a script has gone.
#[derive(Clone, PartialEq)]
enum Outcome {
    Class(String),
    /// The cause may pass, so this is kept only for the frame.
    Failed,
    /// Like a function that has run away, it is off until a file changes.
    RanAway,
}

/// What an object is made from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    file: String,
    class: Option<String>,
    pub(crate) mod_name: Option<String>,
}

impl Origin {
    /// The file is empty while it is known only by a handle that has not loaded.
    fn of(world: &World, entity: Entity) -> Option<Origin> {
        let Script { file, class, mod_name, handle } = world.get::<Script>(entity)?;
        let asset =
            handle.as_ref().and_then(|it| world.get_resource::<Assets<LuaScript>>()?.get(it));
        let file = asset.filter(|_| file.is_empty()).map_or(&**file, LuaScript::name);
        let file = file.trim_start_matches("./").replace('\\', "/");
        Some(Origin { file, class: class.clone(), mod_name: mod_name.clone() })
    }

    /// A text for each origin: the lengths of its first two parts, and then all three.
    fn text(&self) -> String {
        let [class, mod_name] = [&self.class, &self.mod_name].map(Option::as_deref);
        let [first, second] = [class, mod_name].map(|part| part.map_or(0, |it| it.len() + 1));
        let (class, mod_name) = (class.unwrap_or(""), mod_name.unwrap_or(""));
        format!("{first} {second} {class}{mod_name}{}", self.file)
    }

    fn parse(text: &str) -> Option<Origin> {
        let (first, rest) = text.split_once(' ')?;
        let (second, mut rest) = rest.split_once(' ')?;
        let mut part = |length: &str| {
            let length = length.parse::<usize>().ok()?.checked_sub(1)?;
            let part;
            (part, rest) = rest.split_at_checked(length)?;
            Some(part.to_owned())
        };
        let (class, mod_name) = (part(first), part(second));
        Some(Origin { file: rest.to_owned(), class, mod_name })
    }

    /// Its mod's environment and owner while that runs, or the game's.
    fn home(&self, s: &mut Scope<'_>) -> Result<Option<(Owned<Table>, Owner)>> {
        let Some(name) = &self.mod_name else {
            let globals = s.globals()?;
            return Ok(Some((s.keep(globals)?, Owner::GAME)));
        };
        Ok(Engine::of(s)?.mods().get(name).and_then(|it| it.environment().zip(it.owner())))
    }
}

impl Objects {
    pub(crate) fn new(
        s: &mut Scope<'_>,
        files: Files,
        log: Log,
        reloader: Option<Reloader>,
    ) -> Result<Objects> {
        let started = s.create_table().and_then(|table| s.keep(table))?;
        s.name_handle("bevy.scripts", &started)?;
        let given = s.singleton::<Given>();
        s.add_to_snapshots(&given.0)?;
        Ok(Objects {
            files,
            log,
            reloader,
            has_reloaded: false,
            unfinished: Vec::new(),
            started,
            pending: Vec::new(),
            failed: EntityHashSet::new(),
            outcomes: HashMap::new(),
            watchers: BTreeMap::new(),
            mods: HashSet::new(),
        })
    }

    /// Refuses to give a file the global class that is another file's, as for `orc/ai.lua` and
    /// `elf/ai.lua`.
    fn check_unshared(&self, origin: &Origin, class: &str) -> Result<()> {
        let file = &origin.file;
        let is_rival = |(other, outcome): &(&Origin, &Outcome)| {
            matches!(outcome, Outcome::Class(name) if name == class)
                && other.mod_name == origin.mod_name
                && Path::new(&other.file) != Path::new(file)
        };
        match self.outcomes.iter().filter(is_rival).map(|(other, _)| &other.file).min() {
            Some(other) => Err(Error::host(format!(
                "'{other}' and '{file}' would share the global class {class}; have each return a local class"
            ))),
            None => Ok(()),
        }
    }

    /// Lets the scripts that have failed to start be tried on the next entities.
    pub(crate) fn forget_failures(&mut self) {
        self.outcomes.retain(|_, outcome| *outcome != Outcome::Failed);
        self.unfinished.clear();
    }
}

fn key(entity: Entity) -> EntityKey {
    Keyed(entity)
}

fn started_table<'s>(s: &mut Scope<'s>) -> Result<Local<'s, Table>> {
    s.read(&s.host::<Objects>()?.started)
}

fn started(s: &mut Scope<'_>, entity: Entity) -> Result<Option<Origin>> {
    let s = &mut *s.scope();
    let table = started_table(s)?;
    let text: Option<&str> = s.raw_get(table, key(entity))?;
    Ok(text.and_then(Origin::parse))
}

fn set_started(s: &mut Scope<'_>, entity: Entity, origin: Option<&Origin>) -> Result<()> {
    let s = &mut *s.scope();
    let table = started_table(s)?;
    s.raw_set(table, key(entity), origin.map(Origin::text))
}

fn object_of(s: &mut Scope<'_>, entity: Entity, origin: &Origin) -> Result<Option<Owned<Table>>> {
    let s = &mut *s.scope();
    let Some((home, _)) = origin.home(s)? else { return Ok(None) };
    for it in Engine::of(s)?.objects().on_node(s, key(entity))? {
        if it.file.as_ref() == Some(&origin.file)
            && origin.class.as_ref().is_none_or(|class| *class == it.class)
            && s.raw_equal(&it.environment, &home)?
        {
            return Ok(Some(it.object));
        }
    }
    Ok(None)
}

/// The object of an entity's script, if that `is_wanted`. It is started now if it has yet to be.
pub(crate) fn script_of(
    s: &mut Scope<'_>,
    entity: Entity,
    is_wanted: impl FnOnce(&Origin) -> bool,
) -> Result<Option<Owned<Table>>> {
    end_removed(s)?;
    let origin = Origin::of(&*s.host::<World>()?, entity);
    let Some(origin) = origin.filter(is_wanted) else { return Ok(None) };
    if started(s, entity)?.is_none() {
        start(s, entity)?;
    }
    object_of(s, entity, &origin)
}

/// Ends all that scripts have on these entities, which are despawned or about to be.
pub(crate) fn end_entities(s: &mut Scope<'_>, entities: &[Entity]) -> Result<()> {
    let given = s.singleton::<Given>();
    let known = entities.iter().filter(|entity| lock(&given.0).remove(*entity));
    let known: Vec<EntityKey> = known.map(|entity| Keyed(*entity)).collect();
    if known.is_empty() {
        return Ok(());
    }
    let cleared = known.iter().try_for_each(|entity| {
        let mut objects = s.host_mut::<Objects>()?;
        objects.watchers.remove(&entity.0);
        objects.failed.remove(&entity.0);
        drop(objects);
        set_started(s, entity.0, None)
    });
    let ended = Engine::of(s)?.objects_destroyed(s, &known);
    // A `Stop` may have been given one again.
    known.iter().for_each(|entity| _ = lock(&given.0).remove(&entity.0));
    cleared.and(ended)
}

/// Finds the despawned entities that had no `Script`, and so have told nobody.
pub(crate) fn end_despawned(s: &mut Scope<'_>) -> Result<()> {
    let mut gone: Vec<Entity> = {
        let (world, given) = (s.host::<World>()?, s.singleton::<Given>());
        let given = lock(&given.0);
        given.iter().copied().filter(|it| !world.entities().contains_spawned(*it)).collect()
    };
    gone.sort_by_key(|entity| (entity.index_u32(), entity.to_bits()));
    end_entities(s, &gone)
}

/// Ends the objects whose `Script` has gone or changed, and notes those to start.
pub(crate) fn end_removed(s: &mut Scope<'_>) -> Result<()> {
    let (present, gone): (Vec<Entity>, Vec<Entity>) = {
        let mut world = s.host_mut::<World>()?;
        let mut touched = std::mem::take(&mut world.get_resource_or_init::<Touched>().0);
        let mut met = EntityHashSet::new();
        touched.retain(|entity| met.insert(*entity));
        touched.into_iter().partition(|entity| world.entities().contains_spawned(*entity))
    };
    s.host_mut::<Objects>()?.pending.extend(&present);
    let (mut left, ended) = (present.into_iter(), end_entities(s, &gone));
    let outcome = ended.and_then(|()| left.try_for_each(|entity| end_if_changed(s, entity)));
    s.host_mut::<World>()?.get_resource_or_init::<Touched>().0.extend(left);
    outcome
}

fn end_if_changed(s: &mut Scope<'_>, entity: Entity) -> Result<()> {
    let Some(old) = started(s, entity)? else { return Ok(()) };
    if Origin::of(&*s.host::<World>()?, entity).as_ref() == Some(&old) {
        return Ok(());
    }
    set_started(s, entity, None)?;
    s.host_mut::<Objects>()?.watchers.remove(&entity);
    let object = object_of(s, entity, &old)?;
    object.map_or(Ok(()), |object| Engine::of(s)?.objects().destroy(s, &object))
}

/// Starts the scripts that are new. Those that they spawn wait for the next call.
pub(crate) fn start_pending(s: &mut Scope<'_>) -> Result<()> {
    let pending = std::mem::take(&mut s.host_mut::<Objects>()?.pending);
    if !pending.is_empty() {
        update_files(s)?;
    }
    for entity in pending {
        if let Err(error) = start(s, entity) {
            Engine::of(s)?.sink().report(Failure::new("the start of a script", error));
        }
    }
    Ok(())
}

pub(crate) fn update_files(s: &Scope<'_>) -> Result<()> {
    let (world, objects) = (s.host::<World>()?, s.host::<Objects>()?);
    world.get_resource::<Assets<LuaScript>>().inspect(|assets| objects.files.update(assets));
    Ok(())
}

fn is_loading(s: &Scope<'_>, entity: Entity, origin: &Origin) -> Result<bool> {
    let (world, objects) = (s.host::<World>()?, s.host::<Objects>()?);
    if let Some(handle) = world.get::<Script>(entity).and_then(|script| script.handle.as_ref())
        && !world.resource::<Assets<LuaScript>>().contains(handle)
        && !world.resource::<AssetServer>().load_state(handle).is_failed()
    {
        return Ok(true);
    }
    Ok(origin.mod_name.is_none() && !objects.files.is_ready(&origin.file))
}

fn start(s: &mut Scope<'_>, entity: Entity) -> Result<()> {
    let s = &mut *s.scope();
    let Some(origin) = Origin::of(&*s.host::<World>()?, entity) else { return Ok(()) };
    if started(s, entity)?.is_none() {
        if is_loading(s, entity, &origin)? {
            s.host_mut::<Objects>()?.pending.push(entity);
            return Ok(());
        }
        set_started(s, entity, Some(&origin))?;
        lock(&s.singleton::<Given>().0).insert(entity);
        // A save, or a mod that returns, brings its own object.
        let has_object = object_of(s, entity, &origin)?.is_some();
        let created = if has_object { Ok(true) } else { create(s, entity, &origin) };
        if !matches!(created, Ok(true)) {
            s.host_mut::<Objects>()?.failed.insert(entity);
            return set_started(s, entity, None).and(created.map(drop));
        }
    }
    note_watcher(s, entity, &origin)
}

/// Says whether it has. Of many entities with a script that fails or spins, only one finds that out.
fn create(s: &mut Scope<'_>, entity: Entity, origin: &Origin) -> Result<bool> {
    let (known, log) = {
        let objects = s.host::<Objects>()?;
        if objects.unfinished.contains(&origin.file) {
            return Ok(false);
        }
        (objects.outcomes.get(origin).cloned(), objects.log.clone())
    };
    let known = match known {
        Some(Outcome::Failed | Outcome::RanAway) => return Ok(false),
        Some(Outcome::Class(class)) => Some(class),
        None => None,
    };
    let (engine, time_limits) = (Engine::of(s)?, log.time_limits());
    let make = |s: &mut Scope<'_>, class: String| {
        let name = origin.mod_name.as_deref().unwrap_or_default();
        let absent = || Error::host(format!("{} waits for the mod '{name}'", origin.file));
        let (home, _) = origin.home(s)?.ok_or_else(absent)?;
        let found = ScriptClass::new(&class).file(&*origin.file);
        engine.objects().create_in(s, &home, LuaEntity(entity), found).map(drop).map(|()| class)
    };
    let stem = origin.file.strip_suffix(".lua").unwrap_or(&origin.file);
    let made = match known.or_else(|| origin.class.clone()) {
        Some(class) => make(s, class),
        // No global has such a name, so the engine takes the class that the file returns.
        None => make(s, format!("<{}>", stem.replace('.', "_"))).or_else(|error| {
            let (class, home) = (class_named_after(stem), origin.home(s)?);
            let global = home.map(|(home, _)| s.raw_get::<Local<Table>>(&home, &class).is_ok());
            // An error in no file says that the file has run. The second try then names the global.
            let may_be_global = global == Some(true) || error.file().is_none();
            if error.kind() == ErrorKind::Runtime && may_be_global {
                s.host::<Objects>()?.check_unshared(origin, &class)?;
                make(s, class)
            } else {
                Err(error)
            }
        }),
    };
    let outcome = match &made {
        _ if log.time_limits() != time_limits => Outcome::RanAway,
        Ok(class) => Outcome::Class(class.clone()),
        Err(error) if error.kind() == ErrorKind::TimeLimit => Outcome::RanAway,
        Err(_) => Outcome::Failed,
    };
    s.host_mut::<Objects>()?.outcomes.insert(origin.clone(), outcome);
    made.map(|_| true)
}

fn class_named_after(stem: &str) -> String {
    let words = stem.rsplit('/').next().unwrap_or(stem).split(['_', '-', ' ', '.']);
    let capital = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    words.map(capital).collect()
}

fn last_move(world: &World, entity: Entity) -> Option<Tick> {
    Some(world.get_entity(entity).ok()?.get_change_ticks::<Transform>()?.changed)
}

fn note_watcher(s: &mut Scope<'_>, entity: Entity, origin: &Origin) -> Result<()> {
    let Some((object, (_, owner))) = object_of(s, entity, origin)?.zip(origin.home(s)?) else {
        return Ok(());
    };
    let may_see = s.host::<Bridge>()?.grants.allows(owner, Use::Read, Transform::type_info());
    let method = s.get::<Option<Local<Function>>>(&object, "TransformChanged");
    let (world, mut objects) = (s.host::<World>()?, s.host_mut::<Objects>()?);
    if may_see && matches!(method, Ok(Some(_))) {
        objects.watchers.entry(entity).or_insert_with(|| last_move(&world, entity));
    } else {
        objects.watchers.remove(&entity);
    }
    Ok(())
}

/// Calls `TransformChanged` where that is due.
pub(crate) fn tell_of_moves(s: &mut Scope<'_>) -> Result<()> {
    let mut moved: Vec<EntityKey> = Vec::new();
    {
        let (mut world, mut objects) = (s.host_mut::<World>()?, s.host_mut::<Objects>()?);
        for (entity, known) in &mut objects.watchers {
            let last = last_move(&world, *entity);
            if std::mem::replace(known, last) != last && last.is_some() {
                moved.push(Keyed(*entity));
            }
        }
        // So that a write from now on differs from those that have been told of.
        world.increment_change_tick();
    }
    moved.sort_by_key(|entity| entity.0.index_u32());
    if moved.is_empty() { Ok(()) } else { Engine::of(s)?.objects().transform_changed(s, &moved) }
}

/// Has every entity compared with its object again, and gives those that have failed another try.
/// What has been started is forgotten where the objects may have been replaced, as `is_replaced` says.
pub(crate) fn compare_again(
    s: &mut Scope<'_>,
    is_replaced: impl Fn(&Script) -> bool,
) -> Result<()> {
    let (mut all, mut replaced) = (Vec::from_iter(lock(&s.singleton::<Given>().0).clone()), vec![]);
    {
        let (mut world, mut objects) = (s.host_mut::<World>()?, s.host_mut::<Objects>()?);
        objects.outcomes.clear();
        all.extend(objects.failed.drain());
        let mut scripts = world
            .query_filtered::<(Entity, &Script), Allow<bevy_ecs::entity_disabling::Disabled>>();
        for (entity, script) in scripts.iter(&world) {
            all.push(entity);
            replaced.extend(is_replaced(script).then_some(entity));
        }
        all.sort_by_key(|entity| (entity.index_u32(), entity.to_bits()));
        world.get_resource_or_init::<Touched>().0.extend(all);
    }
    let s = &mut *s.scope();
    let table = started_table(s)?;
    replaced.into_iter().try_for_each(|entity| s.raw_set(table, LuaEntity(entity), Nil))
}

/// The names of the mods that have started or stopped since the last call.
pub(crate) fn take_changed_mods(s: &Scope<'_>) -> Result<Vec<String>> {
    let mods = Engine::of(s)?.mods().list();
    let now: HashSet<_> = mods.iter().filter_map(|it| Some((it.name(), it.owner()?))).collect();
    let mut objects = s.host_mut::<Objects>()?;
    let changed = now.symmetric_difference(&objects.mods).map(|it| it.0.clone()).collect();
    objects.mods = now;
    Ok(changed)
}
