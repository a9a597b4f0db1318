//! The engine in snapshots in memory, and under `atomically`.

use crate::support::{FRAME, said, with_engine};
use lua_safe::engine::{Engine, ErrorSink, ModStatus, TaskStatus};
use lua_safe::snapshot::Snapshot;
use lua_safe::{Budget, Chunk, ErrorKind, Function, Local, Lua, Result, Scope};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::path::Path;
use std::sync::{Arc, Mutex};

const MOD: &str = "
    local count = 0
    Hooks:Add('Update', 'count', function() count = count + math.random(9) end)
    runProcess(function() while true do waitFrames(2) say('mod at ' .. count) end end)";

fn folder_of_mods() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, needs) in [("base", ""), ("extra", "base = '1'")] {
        let path = folder.path().join(name);
        std::fs::create_dir(&path).unwrap();
        let manifest = format!("name = '{name}'\nversion = '1.0.0'\n[dependencies]\n{needs}");
        std::fs::write(path.join("mod.toml"), manifest).unwrap();
        std::fs::write(path.join("init.lua"), MOD).unwrap();
    }
    folder
}

struct Game {
    lua: Lua,
    engine: Engine,
    /// What scripts have said, and what has failed.
    log: Arc<Mutex<Vec<String>>>,
}

impl Game {
    fn new(seed: u64) -> Result<Game> {
        let (mut lua, log) = (Lua::new()?, Arc::<Mutex<Vec<String>>>::default());
        let mut s = lua.scope();
        s.seed_random(seed);
        let engine = Engine::new(&mut s, ErrorSink::new(|_| {}))?;
        let (heard, tasks) = (log.clone(), engine.tasks().clone());
        let say = move |text: String| heard.lock().unwrap().push(text);
        s.register("say", say.clone())?;
        s.register("ring_later", move |s: &mut Scope, n: i32| tasks.signal(s, "bell", n))?;
        engine.mods().set_api(move |s, _, globals| s.register_in(globals, "say", say.clone()));
        s.run(Chunk::new(include_str!("game.lua")).name("game.lua"))?;
        drop(s);
        Ok(Game { lua, engine, log })
    }

    /// Plays a frame, after the host has done something to the mods, and tells all that happened.
    fn play(&mut self, host_action: u8, folder: &Path) -> Result<Vec<String>> {
        self.log.lock().unwrap().clear();
        play(&mut self.lua.scope(), &self.engine, host_action, folder)?;
        let mut log = self.log.lock().unwrap().clone();
        log.extend(self.engine.mods().list().iter().map(|it| it.status().to_string()));
        log.extend(
            self.engine.tasks().list(&mut self.lua.scope())?.iter().map(|it| it.to_string()),
        );
        if host_action.is_multiple_of(4) {
            log.push(self.lua.scope().checksum()?.to_string());
        }
        Ok(log)
    }
}

fn play(s: &mut Scope<'_>, engine: &Engine, host_action: u8, folder: &Path) -> Result<()> {
    let mods = engine.mods();
    match host_action {
        0..4 if mods.list().is_empty() => mods.load(s, folder)?,
        0 => mods.disable(s, "base")?,
        1 => drop(mods.enable(s, "base")?),
        2 => drop(mods.reload(s, "extra")?),
        _ => {}
    }
    s.call_global::<()>("act", ())?;
    engine.step(s, 0.011)
}

#[derive(Clone, Debug)]
enum Step {
    Play,
    Take,
    Restore(prop::sample::Index),
    Drop(prop::sample::Index),
    /// Plays frames that the straight run never has, and undoes them.
    Stray(u8),
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        8 => Just(Step::Play),
        3 => Just(Step::Take),
        2 => any::<prop::sample::Index>().prop_map(Step::Restore),
        1 => any::<prop::sample::Index>().prop_map(Step::Drop),
        1 => (0..6_u8).prop_map(Step::Stray),
    ]
}

const STEPS: usize = 60;

proptest! {
    #![proptest_config(Config {
        cases: 12,
        rng_seed: RngSeed::Fixed(15),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    })]

    #[test]
    fn a_restored_game_goes_on_as_one_that_was_never_stopped(
        seed: u64,
        host_actions in prop::collection::vec(0..16_u8, STEPS),
        steps in prop::collection::vec(step(), STEPS),
    ) {
        let folder = folder_of_mods();
        let (mut straight, mut game) = (Game::new(seed)?, Game::new(seed)?);
        let (mut expected, mut frame) = (Vec::new(), 0);
        let mut snapshots: Vec<(usize, Snapshot)> = Vec::new();
        for step in steps {
            match step {
                Step::Play => {
                    if frame == expected.len() {
                        expected.push(straight.play(host_actions[frame], folder.path())?);
                    }
                    let played = game.play(host_actions[frame], folder.path())?;
                    prop_assert_eq!(&played, &expected[frame], "in frame {}", frame);
                    frame += 1;
                }
                Step::Take => snapshots.push((frame, game.lua.snapshot()?)),
                Step::Restore(_) | Step::Drop(_) if snapshots.is_empty() => {}
                Step::Restore(which) => {
                    let (at, snapshot) = which.get(&snapshots);
                    game.lua.restore(snapshot)?;
                    frame = *at;
                }
                Step::Drop(which) => drop(snapshots.remove(which.index(snapshots.len()))),
                Step::Stray(action) => {
                    let undone = game.lua.scope().atomically(|s| {
                        (0..3).try_for_each(|_| play(s, &game.engine, action, folder.path()))?;
                        Err::<(), _>("stray".into())
                    });
                    prop_assert_eq!(undone.unwrap_err().to_string(), "stray");
                }
            }
        }
    }
}

#[test]
fn the_hosts_tasks_and_mods_follow_a_restore() -> Result<()> {
    let (folder, Game { mut lua, engine, .. }) = (folder_of_mods(), Game::new(1)?);
    let (tasks, mods) = (engine.tasks(), engine.mods());
    lua.scope().run("function nap() waitFrames(1) end")?;
    let old = tasks.start_global(&mut lua.scope(), "nap", ())?.unwrap();
    let first = lua.snapshot()?;
    engine.step(&mut lua.scope(), FRAME)?;
    let new = tasks.start_global(&mut lua.scope(), "nap", ())?.unwrap();
    mods.load(&mut lua.scope(), &folder)?;
    let (base, second) = (mods.get("base").unwrap(), lua.snapshot()?);

    lua.restore(&first)?;
    assert_eq!((old.status(), new.status()), (TaskStatus::Waiting, TaskStatus::Undone));
    let error = tasks.cancel(&mut lua.scope(), &new).unwrap_err();
    assert!(error.to_string().contains("from after the snapshot"), "{error}");
    assert!(mods.list().is_empty() && base.environment().is_none());
    assert!(base.status().to_string().contains("from after the snapshot"));

    lua.restore(&second)?;
    assert_eq!((old.status(), new.status()), (TaskStatus::Done, TaskStatus::Waiting));
    assert_eq!(base.status(), ModStatus::Running);
    tasks.cancel(&mut lua.scope(), &new)?;
    mods.disable(&mut lua.scope(), "base")?;
    assert_eq!(tasks.count(), 0);
    Ok(())
}

#[test]
fn an_undo_works_inside_a_task_and_a_hook() {
    with_engine("", |s, engine, _| {
        s.register("try", |s: &mut Scope, work: Local<Function>| {
            s.atomically(|s| s.call::<()>(work, ())).is_ok()
        })?;
        s.run(
            "local sleeper = runProcess(function() waitSignal('bell') say('woke') end)
             local function meddle()
                 assert(not try(function()
                     signal('bell')
                     runProcess(function() waitFrames(1) say('stray') end)
                     Hooks:Remove('Update', 'meddle')
                     error('undo')
                 end))
                 say(sleeper:status())
             end
             Hooks:Add('Update', 'meddle', meddle)
             runProcess(function() meddle() waitFrames(2) signal('bell') end)",
        )?;
        engine.step(s, FRAME)?;
        engine.step(s, FRAME)?;
        assert_eq!(said(s), "waiting waiting woke done");
        Ok(())
    });
}

#[test]
fn an_undo_takes_back_a_frame_that_ran_out_of_time() {
    let script = "Hooks:Add('Update', 1, function() say('update') while spin do end end)";
    with_engine(script, |s, engine, _| {
        s.set_budget(Budget::Work(50_000));
        let stopped = s.atomically(|s| s.set_global("spin", true).and(engine.step(s, FRAME)));
        assert_eq!(stopped.unwrap_err().kind(), ErrorKind::TimeLimit);
        engine.step(s, FRAME)?;
        assert_eq!(said(s), "update");
        Ok(())
    });
}

#[test]
fn tasks_that_come_and_go_take_the_same_memory_after_a_rollback() -> Result<()> {
    let script = "local tasks = {}
        Hooks:Add('Update', 'churn', function()
          for _ = 1, 10 do
            local at = math.random(100)
            if tasks[at] then tasks[at]:cancel() end
            tasks[at] = runProcess(function() waitFrames(math.random(90)) end)
          end
        end)";
    let mut lua = Lua::new()?;
    let engine = Engine::new(&mut lua.scope(), ErrorSink::default())?;
    lua.scope().run(script)?;
    let play = |lua: &mut Lua| -> Result<Vec<f64>> {
        let s = &mut *lua.scope();
        let frame =
            |_| engine.step(s, FRAME).and_then(|()| s.eval("return collectgarbage('count')"));
        (0..10).map(frame).collect()
    };
    for round in 0..30 {
        let start = lua.snapshot()?;
        let first = play(&mut lua)?;
        lua.restore(&start)?;
        assert_eq!(play(&mut lua)?, first, "round {round}");
    }
    Ok(())
}
