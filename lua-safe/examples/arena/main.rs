//! A level is a script that spawns bodies. The host moves them and finds their collisions, each
//! body's own hooks say what a collision means, and the scripts draw the scene, which the host
//! renders to a PNG.
//!
//! `cargo run --example arena --features derive,watch -- [--watch] [--out PNG] [LEVEL]`

mod picture;
mod world;

use lua_safe::engine::{DrawBuffer, Engine, ErrorSink, Folder, Watcher};
use lua_safe::object::Keyed;
use lua_safe::{Budget, Lua, Result, Scope};
use picture::Shape;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use world::{Body, World};

const FRAME: f64 = 1.0 / 60.0;
const FRAMES: u32 = 210;
const USAGE: &str = "usage: arena [--watch] [--out PNG] [LEVEL]";

struct Options {
    level: PathBuf,
    out: PathBuf,
    is_watching: bool,
}

fn options() -> Option<Options> {
    let mut options = Options {
        level: Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/arena/level.lua"),
        out: "arena.png".into(),
        is_watching: false,
    };
    let mut arguments = std::env::args_os().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.to_str() {
            Some("--watch") => options.is_watching = true,
            Some("--out") => options.out = arguments.next()?.into(),
            Some(flag) if flag.starts_with('-') => return None,
            _ => options.level = argument.into(),
        }
    }
    Some(options)
}

fn install(s: &mut Scope<'_>) -> Result<Engine> {
    let engine = Engine::new(s, ErrorSink::new(|failure| eprintln!("arena: {failure:#}")))?;
    let (hooks, reloader) = (engine.hooks().clone(), engine.enable_reload(s)?);
    s.set_global("WIDTH", world::WIDTH)?;
    s.set_global("HEIGHT", world::HEIGHT)?;
    s.register("spawn", move |s: &mut Scope, start: world::Start| {
        // When the level is reloaded, its top level gets back the bodies that it spawned before.
        let body = reloader.once(s, "spawn", |s| {
            let id = s.host_mut::<World>()?.spawn(start)?;
            let body = s.create(Keyed::<Body>(id))?;
            let set = hooks.of(s, body)?;
            s.set(body, "hooks", set)?;
            Ok(body)
        })?;
        s.reply(body)
    })?;
    Ok(engine)
}

/// Each batch is one crossing, however many bodies are in it.
fn step(s: &mut Scope<'_>, engine: &Engine) -> Result<()> {
    let bodies = |ids: Vec<u32>| ids.into_iter().map(Keyed::<Body>).collect::<Vec<_>>();
    let born = std::mem::take(&mut s.host_mut::<World>()?.born);
    engine.objects_created(s, &bodies(born))?;

    engine.step_with(s, FRAME, |s, dt| {
        let collisions = s.host_mut::<World>()?.advance(dt as f32);
        engine.hooks().collide(s, &collisions)
    })?;

    let removed = s.host::<World>()?.removed();
    engine.objects_destroyed(s, &bodies(removed.clone()))?;
    for id in removed {
        s.host_mut::<World>()?.bodies.remove(&id);
        s.despawn(Keyed::<Body>(id))?;
    }
    Ok(())
}

fn draw(s: &mut Scope<'_>, buffer: &mut DrawBuffer<Shape>, out: &Path) -> Result<()> {
    let shapes = buffer.draw(s)?;
    picture::save(shapes, out)?;
    println!(
        "{} bodies, {} shapes: {}",
        s.host::<World>()?.bodies.len(),
        shapes.len(),
        out.display()
    );
    Ok(())
}

fn play(s: &mut Scope<'_>, options: &Options) -> Result<()> {
    let engine = install(s)?;
    let mut buffer = DrawBuffer::new(s, engine.hooks())?;
    engine.resources().add(Folder::new(options.level.parent().unwrap_or(Path::new("")))?);
    engine.resources().run_raw_file(s, &options.level)?;
    let mut watcher =
        options.is_watching.then(|| Watcher::new(&engine.enable_reload(s)?)).transpose()?;

    (0..FRAMES).try_for_each(|_| step(s, &engine))?;
    draw(s, &mut buffer, &options.out)?;

    // The game runs on, and the picture is made again every second and after each reload.
    let Some(watcher) = &mut watcher else { return engine.shut_down(s) };
    for frame in 1_u64.. {
        std::thread::sleep(Duration::from_secs_f64(FRAME));
        let outcome = watcher.poll(s).and_then(|reloaded| {
            reloaded.iter().for_each(|file| println!("reloaded {file}"));
            if !reloaded.is_empty() {
                print!("{}", engine.enable_reload(s)?.report());
            }
            step(s, &engine)?;
            let is_due = !reloaded.is_empty() || frame % 60 == 0;
            if is_due { draw(s, &mut buffer, &options.out) } else { Ok(()) }
        });
        if let Err(error) = outcome {
            engine.sink().report(lua_safe::engine::Failure::new("a frame", error));
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let Some(options) = options() else {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };
    let builder = Lua::builder().memory_limit(64 << 20).budget(Budget::Work(200_000_000));
    let outcome = builder
        .build()
        .and_then(|mut lua| lua.scope().lend(&mut World::default(), |s| play(s, &options)));
    outcome
        .inspect_err(|error| eprintln!("arena: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
