//! The loop: starts each action as a task, and plays frames until it is over.

use crate::api;
use crate::stage::Stage;
use lua_safe::engine::{ErrorSink, Task, TaskInfo, Tasks, Waiting};
use lua_safe::{
    Budget, Chunk, Error, ErrorKind, Function, Lua, Owned, Result, Scope, SearchPath, persist,
};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

const FRAMES_PER_SECOND: f64 = 60.0;
/// A task that is still busy after this many frames is scenery, such as a patrol.
const PATIENCE: u64 = 5 * 60 * 60;
/// One long sleep is sat out all the same, if it is no longer than this many seconds.
const LONGEST_SLEEP: f64 = 2.0 * 3600.0;

pub struct Game {
    lua: Lua,
    tasks: Tasks,
    default_action: Owned<Function>,
    has_failed: Arc<AtomicBool>,
    story: Story,
}

/// A verb and a noun.
pub type Action = (String, String);

/// What the game holds in Rust, which it adds to a save as bytes of its own. Tasks go by their ids.
#[derive(Default, Deserialize, Serialize)]
struct Story {
    stage: Stage,
    scene: Scene,
    /// Those that are yet to come.
    actions: VecDeque<Action>,
    /// The tasks that nothing waits for any more.
    scenery: Vec<u64>,
    /// The tasks of actions that never gave control back.
    unfinished: Vec<u64>,
    /// Whether a script had failed before the game was saved.
    has_failed: bool,
}

/// The action that is being played, or what follows the last one.
#[derive(Default, Deserialize, Serialize)]
struct Scene {
    is_last: bool,
    task: Option<u64>,
    /// The tasks from before it.
    older: Vec<u64>,
    /// The tasks for whose sake frames are played.
    awaited: Vec<u64>,
    deadline: u64,
    has_slept: bool,
    /// Once its tasks are over: the last thing that the actors were told.
    last_beat: Option<u64>,
}

impl Game {
    /// Sets up the state, in the same way for a new game and for a saved one.
    pub fn new(modules: SearchPath) -> Result<Game> {
        let mut lua =
            Lua::builder().memory_limit(512 << 20).budget(Budget::Work(500_000_000)).build()?;
        let has_failed = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&has_failed);
        let sink = ErrorSink::new(move |failure| {
            eprintln!("error {failure:#}");
            flag.store(true, Ordering::Relaxed);
        });

        let mut s = lua.scope();
        let (tasks, globals) = (Tasks::new(&mut s, sink)?, s.globals()?);
        tasks.install(&mut s, globals)?;
        api::register(&mut s)?;
        s.add_module_source(modules)?;
        let default_action: Owned<Function> =
            s.eval(Chunk::new(include_str!("defaults.lua")).name("defaults.lua"))?;
        // It is a part of this program, so a save does not replace it.
        default_action.set_outside_game();
        drop(s);
        Ok(Game { lua, tasks, default_action, has_failed, story: Story::default() })
    }

    /// Runs the script, and starts its `enter_room`. The actions follow that.
    pub fn begin(&mut self, script: Chunk<'_>, actions: VecDeque<Action>) -> Result<()> {
        self.lua.scope().lend(&mut self.story.stage, |s| s.run(script))?;
        self.story.actions = actions;
        self.begin_scene(|tasks, s| tasks.start_global(s, "enter_room", ()))
    }

    /// The whole game, wherever it stands. The scripts do nothing for this.
    pub fn save(&mut self) -> Result<Vec<u8>> {
        self.story.has_failed |= self.has_failed.load(Ordering::Relaxed);
        let story = serde_json::to_vec(&self.story).map_err(Error::external)?;
        self.lua.scope().write_snapshot(&story)
    }

    /// Takes the place of [`begin`](Self::begin).
    pub fn load(&mut self, save: &[u8]) -> Result<()> {
        let story: Story =
            serde_json::from_slice(persist::host_data(save)?).map_err(Error::external)?;
        if !story.stage.is_whole() {
            return Err("the stage in this save is damaged".into());
        }
        self.lua.scope().read_snapshot(save)?;
        self.story = story;
        Ok(())
    }

    /// Plays the actions, and lets the rest play out. Gives `false` if it stops at `last_frame` first.
    pub fn play(&mut self, last_frame: Option<u64>) -> Result<bool> {
        loop {
            if last_frame.is_some_and(|last| self.story.stage.frame >= last) {
                return Ok(false);
            } else if self.needs_frame()? {
                self.step();
                continue;
            }
            let Story { scene, stage, unfinished, actions, .. } = &mut self.story;
            if scene.is_last {
                return Ok(true);
            }
            unfinished.extend(scene.task.filter(|_| !stage.is_action_done));
            match actions.pop_front() {
                Some((verb, noun)) => self.act(&verb, &noun)?,
                None => {
                    let deadline = stage.frame + PATIENCE;
                    *scene = Scene { is_last: true, deadline, ..Scene::default() };
                }
            }
        }
    }

    fn act(&mut self, verb: &str, noun: &str) -> Result<()> {
        self.story.stage.tell(format_args!("> {verb} {noun}"));
        let default = self.default_action.clone();
        self.begin_scene(|tasks, s| match tasks.start_global(s, &format!("{verb}_{noun}"), ()) {
            Ok(Some(task)) => Ok(Some(task)),
            Err(error) if !matches!(error.kind(), ErrorKind::Conversion | ErrorKind::Misuse) => {
                Err(error)
            }
            // There is nothing of that name, or it is no function, or no name at all.
            _ => tasks.start(s, &default, (verb, noun)).map(Some),
        })
    }

    /// Prints the inventory, and gives whether all went well.
    pub fn finish(&mut self) -> Result<bool> {
        let (is_idle, mut stuck) = (self.is_idle(), self.list()?);
        let Story { stage, unfinished, has_failed, .. } = &self.story;
        stuck.retain(|info| match &info.waiting {
            Waiting::Signal { name, timeout: None, .. } => {
                is_idle || (unfinished.contains(&info.task.id()) && !stage.will_raise(name))
            }
            waiting => is_idle && *waiting == Waiting::Module,
        });
        if !stuck.is_empty() {
            eprintln!("stuck: these tasks wait for a signal that cannot come");
            stuck.iter().for_each(|info| eprintln!("  {info}"));
        }
        println!("inventory: {}", stage.inventory.join(", "));
        Ok(stuck.is_empty() && !has_failed && !self.has_failed.load(Ordering::Relaxed))
    }

    fn begin_scene(
        &mut self,
        start: impl FnOnce(&Tasks, &mut Scope<'_>) -> Result<Option<Task>>,
    ) -> Result<()> {
        let older = self.list()?.iter().map(|info| info.task.id()).collect();
        self.story.stage.is_action_done = false;
        let task = self.run(start).flatten().map(|task| task.id());
        let deadline = self.story.stage.frame + PATIENCE;
        self.story.scene = Scene { task, older, deadline, ..Scene::default() };
        Ok(())
    }

    /// Frames are played for the scene's tasks, and then until the actors have done what they were told.
    fn needs_frame(&mut self) -> Result<bool> {
        if self.story.scene.last_beat.is_none() && !self.has_busy_tasks()? {
            self.story.scene.last_beat = Some(self.story.stage.serial);
        }
        Ok(!self.story.scene.last_beat.is_some_and(|beat| self.story.stage.has_played(beat)))
    }

    /// An action is over when a script calls `actiondone`, or else when its tasks have ended or
    /// cannot go on. A later action may yet raise the signal that they wait for.
    fn has_busy_tasks(&mut self) -> Result<bool> {
        let Story { scene, stage, .. } = &self.story;
        if self.is_idle() || !scene.is_last && stage.is_action_done {
            return Ok(false);
        }
        let is_late = stage.frame >= scene.deadline;
        if !is_late && scene.awaited.iter().any(|id| self.tasks.get(*id).is_some()) {
            return Ok(true);
        }
        let mut awaited = self.list()?;
        let Story { scene, scenery, .. } = &mut self.story;
        awaited
            .retain(|it| !scene.older.contains(&it.task.id()) && !scenery.contains(&it.task.id()));
        scene.awaited = awaited.iter().map(|info| info.task.id()).collect();
        if is_late {
            match awaited.iter().filter_map(long_sleep).max().filter(|_| !scene.has_slept) {
                Some(frames) => scene.deadline += frames + PATIENCE,
                None => scenery.append(&mut scene.awaited),
            }
            scene.has_slept = true;
        }
        Ok(!scene.awaited.is_empty())
    }

    fn step(&mut self) {
        let signals = self.story.stage.step();
        self.run(|tasks, s| tasks.wake(s, 1.0 / FRAMES_PER_SECOND));
        for signal in signals {
            self.run(|tasks, s| tasks.signal(s, signal, ()));
        }
    }

    /// A task that runs away ends this call, and the game goes on without it.
    fn run<R>(&mut self, call: impl FnOnce(&Tasks, &mut Scope<'_>) -> Result<R>) -> Option<R> {
        let outcome = self.lua.scope().lend(&mut self.story.stage, |s| call(&self.tasks, s));
        let report = |error: &_| {
            eprintln!("error {error:#}");
            self.has_failed.store(true, Ordering::Relaxed);
        };
        outcome.inspect_err(report).ok()
    }

    fn list(&mut self) -> Result<Vec<TaskInfo>> {
        self.tasks.list(&mut self.lua.scope())
    }

    fn is_idle(&self) -> bool {
        self.story.stage.is_still() && self.tasks.is_idle()
    }
}

/// The frames that are left of a wait of more than a minute.
fn long_sleep(info: &TaskInfo) -> Option<u64> {
    let seconds = match info.waiting {
        Waiting::Seconds(seconds) | Waiting::Signal { timeout: Some(seconds), .. } => seconds,
        Waiting::Frames(frames) => frames as f64 / FRAMES_PER_SECOND,
        _ => return None,
    };
    (60.0..=LONGEST_SLEEP).contains(&seconds).then_some((seconds * FRAMES_PER_SECOND) as u64)
}
