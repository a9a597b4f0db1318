//! The systems that run the engine's phases in Bevy's schedules.

use crate::api::messages;
use crate::bridge::Bridge;
use crate::log;
use crate::objects::{self, Objects};
use crate::scripts::Scripts;
use bevy_app::prelude::*;
use bevy_app::{FixedPostUpdate, MainScheduleOrder};
use bevy_asset::{AssetServer, AssetTrackingSystems};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use bevy_time::{Real, Time};
use bevy_transform::TransformSystems;
use lua_safe::engine::{Engine, Failure};
use lua_safe::{Result, Scope};
use std::time::Duration;

/// How often the files that Bevy's watcher does not see are looked at.
const POLLING_PERIOD: Duration = Duration::from_millis(500);

/// The systems that run scripts, to order yours by. There is one in each of `PreUpdate`,
/// `FixedUpdate`, `FixedPostUpdate`, `Update` and `PostUpdate`. Mods load in `PostStartup`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SystemSet)]
pub struct ScriptSystems;

/// Any system of `Last` may still ask for the exit.
#[derive(Clone, Debug, PartialEq, Eq, Hash, ScheduleLabel)]
struct AfterLast;

pub(crate) fn add(app: &mut App) {
    app.world_mut().resource_mut::<MainScheduleOrder>().insert_after(Last, AfterLast);
    let is_exiting = |exits: Res<Messages<AppExit>>| !exits.is_empty();
    app.add_systems(PreUpdate, begin_frame.in_set(ScriptSystems).after(AssetTrackingSystems))
        .add_systems(FixedUpdate, fixed_update.in_set(ScriptSystems))
        .add_systems(FixedPostUpdate, fixed_post_update.in_set(ScriptSystems))
        .add_systems(Update, update.in_set(ScriptSystems))
        .add_systems(
            PostUpdate,
            post_update.in_set(ScriptSystems).before(TransformSystems::Propagate),
        )
        .add_systems(AfterLast, shut_down.run_if(is_exiting));
}

/// Runs one step. Its error, such as a time limit, goes to the log, and the game goes on.
pub(crate) fn attempt(
    world: &mut World,
    during: &str,
    work: impl FnOnce(&mut Scope<'_>, &Engine) -> Result<()>,
) {
    let outcome = Scripts::scope(world, |s| {
        let engine = Engine::of(s)?;
        if let Err(error) = work(s, &engine) {
            engine.sink().report(Failure::new(during, error));
        }
        Ok(())
    });
    if let Err(error) = outcome {
        log::error(format_args!("in {during}: {error}"));
    }
}

/// Ends and starts objects, so that a phase finds those that the components name.
fn catch_up(world: &mut World) -> f64 {
    attempt(world, "the end of a script", |s, _| objects::end_removed(s));
    attempt(world, "the start of a script", |s, _| objects::start_pending(s));
    // So that a write in the phase differs from one in `Start`.
    world.increment_change_tick();
    world.get_resource::<Time>().map_or(0.0, Time::delta_secs_f64)
}

fn begin_frame(world: &mut World, mut last_poll: Local<Duration>) {
    let now = world.get_resource::<Time<Real>>().map_or(Duration::ZERO, Time::elapsed);
    let polls = world.resource::<AssetServer>().watching_for_changes()
        && now.saturating_sub(*last_poll) >= POLLING_PERIOD;
    if polls {
        *last_poll = now;
    }
    attempt(world, "the end of a script", |s, _| {
        s.host_mut::<Bridge>()?.growth.begin_frame();
        s.host_mut::<Objects>()?.forget_failures();
        objects::end_despawned(s)
    });
    attempt(world, "a reload", |s, engine| reload(s, engine, polls));
    catch_up(world);
}

fn reload(s: &mut Scope<'_>, engine: &Engine, polls: bool) -> Result<()> {
    objects::update_files(s)?;
    let (files, reloader) =
        s.host::<Objects>().map(|it| (it.files.clone(), it.reloader.clone()))?;
    if polls {
        files.look_for_missing();
    }
    let mut has_news = files.take_news();
    if let Some(reloader) = reloader
        && (has_news || (polls && !engine.mods().list().is_empty()))
    {
        for file in reloader.reload_changed(s)? {
            log::info(format_args!("reloaded {file}"));
            s.host_mut::<Objects>()?.has_reloaded = true;
            has_news = true;
        }
        if has_news {
            s.host_mut::<Objects>()?.unfinished = reloader.unfinished();
        }
    }
    let mods = objects::take_changed_mods(s)?;
    if !has_news && mods.is_empty() {
        return Ok(());
    }
    objects::compare_again(s, |script| script.mod_name.as_ref().is_some_and(|it| mods.contains(it)))
}

fn fixed_update(world: &mut World) {
    let dt = catch_up(world);
    attempt(world, "FixedUpdate", |s, engine| {
        if dt > 0.0 {
            engine.set_fixed_step(dt, 1)?;
        }
        engine.fixed_update(s)
    });
}

fn fixed_post_update(world: &mut World) {
    catch_up(world);
    attempt(world, "FixedPostUpdate", |s, engine| engine.fixed_post_update(s));
}

fn update(world: &mut World) {
    let dt = catch_up(world);
    attempt(world, "a message", |s, _| messages::deliver(s));
    attempt(world, "a task", |s, engine| engine.tasks().wake(s, dt));
    attempt(world, "Update", |s, engine| engine.update(s, dt));
}

fn post_update(world: &mut World) {
    let dt = catch_up(world);
    attempt(world, "TransformChanged", |s, _| objects::tell_of_moves(s));
    attempt(world, "PostUpdate", |s, engine| engine.post_update(s, dt));
}

fn shut_down(world: &mut World) {
    attempt(world, "the shutdown", |s, engine| engine.shut_down(s));
}
