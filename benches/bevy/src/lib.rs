//! What both sides share: the scene, the timing, and the check of the results.

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::AssetPlugin;
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::components::Transform;
use rustix::time::{ClockId, clock_gettime};
use std::time::Duration;

const ENTITIES: usize = 10_000;
/// Sums of this are exact in an `f32`. It is also Bevy's fixed step.
pub const STEP: f64 = 1.0 / 64.0;
const ROUNDS: usize = 7;

/// An app with no renderer, whose frames all take [`STEP`].
pub fn app() -> App {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, AssetPlugin::default()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f64(STEP)))
        .register_type::<Transform>();
    app
}

fn positions(app: &mut App) -> Vec<f32> {
    let world = app.world_mut();
    world.query::<&Transform>().iter(world).map(|it| it.translation.x).collect()
}

fn cpu_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).expect("it is not negative")
}

/// Spawns the entities, waits until all their scripts run, and prints the milliseconds of CPU time
/// for a frame: the median of several rounds of `frames`.
pub fn measure(mut app: App, script: impl Bundle + Clone, frames: u32) {
    for _ in 0..ENTITIES {
        app.world_mut().spawn((Transform::default(), script.clone()));
    }
    app.finish();
    app.cleanup();
    let has_started = (0..10_000).any(|_| {
        app.update();
        positions(&mut app).iter().all(|x| *x > 0.0)
    });
    assert!(has_started, "the scripts do not run");

    let mut times = [0; ROUNDS].map(|_| {
        let (before, start) = (positions(&mut app), cpu_time());
        (0..frames).for_each(|_| app.update());
        let time = (cpu_time() - start) / frames;
        let moved = (f64::from(frames) * STEP) as f32;
        let expected: Vec<f32> = before.iter().map(|x| x + moved).collect();
        assert!(before.len() == ENTITIES && positions(&mut app) == expected, "wrong positions");
        time
    });
    times.sort();
    println!("{:.2}", times[ROUNDS / 2].as_secs_f64() * 1000.0);
}
