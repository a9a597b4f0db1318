//! The loop: starts each action as a task, and plays frames until it is over.

use crate::api;
use crate::stage::Stage;
use lua_safe::engine::{ErrorSink, Task, TaskInfo, TaskStatus, Tasks, Waiting};
use lua_safe::{Budget, Chunk, ErrorKind, Function, Lua, Owned, Result, Scope, SearchPath};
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
    stage: Stage,
    default_action: Owned<Function>,
    /// The tasks that nothing waits for any more.
    scenery: Vec<Task>,
    /// The tasks of actions that never gave control back.
    unfinished: Vec<Task>,
    has_failed: Arc<AtomicBool>,
}

fn is_alive(task: &Task) -> bool {
    matches!(task.status(), TaskStatus::Running | TaskStatus::Waiting)
}

impl Game {
    pub fn new() -> Result<Game> {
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
        let default_action =
            s.eval(Chunk::new(include_str!("defaults.lua")).name("defaults.lua"))?;
        drop(s);
        let (stage, scenery, unfinished) = Default::default();
        Ok(Game { lua, tasks, stage, default_action, scenery, unfinished, has_failed })
    }

    pub fn load(&mut self, script: Chunk<'_>, modules: Option<SearchPath>) -> Result<()> {
        let mut s = self.lua.scope();
        modules.into_iter().try_for_each(|modules| s.add_module_source(modules))?;
        s.lend(&mut self.stage, |s| s.run(script))
    }

    pub fn enter_room(&mut self) -> Result<()> {
        self.perform(|tasks, s| tasks.start_global(s, "enter_room", ()))
    }

    pub fn act(&mut self, verb: &str, noun: &str) -> Result<()> {
        self.stage.tell(format_args!("> {verb} {noun}"));
        let default = self.default_action.clone();
        self.perform(|tasks, s| match tasks.start_global(s, &format!("{verb}_{noun}"), ()) {
            Ok(Some(task)) => Ok(Some(task)),
            Err(error) if !matches!(error.kind(), ErrorKind::Conversion | ErrorKind::Misuse) => {
                Err(error)
            }
            // There is nothing of that name, or it is no function, or no name at all.
            _ => tasks.start(s, &default, (verb, noun)).map(Some),
        })
    }

    /// Lets the rest play out, prints the inventory, and gives whether all went well.
    pub fn finish(&mut self) -> Result<bool> {
        self.play(&[], false)?;
        let is_idle = self.is_idle();
        let mut stuck = self.list()?;
        stuck.retain(|info| match &info.waiting {
            Waiting::Signal { name, timeout: None, .. } => {
                is_idle || (self.unfinished.contains(&info.task) && !self.stage.will_raise(name))
            }
            waiting => is_idle && *waiting == Waiting::Module,
        });
        if !stuck.is_empty() {
            eprintln!("stuck: these tasks wait for a signal that cannot come");
            stuck.iter().for_each(|info| eprintln!("  {info}"));
        }
        println!("inventory: {}", self.stage.inventory.join(", "));
        Ok(stuck.is_empty() && !self.has_failed.load(Ordering::Relaxed))
    }

    /// An action is over when a script calls `actiondone`, or else when its tasks have ended or
    /// cannot go on. A later action may yet raise the signal that they wait for.
    fn perform(
        &mut self,
        start: impl FnOnce(&Tasks, &mut Scope<'_>) -> Result<Option<Task>>,
    ) -> Result<()> {
        let older: Vec<Task> = self.list()?.into_iter().map(|info| info.task).collect();
        self.stage.is_action_done = false;
        let task = self.run(start).flatten();
        self.play(&older, true)?;
        self.unfinished.extend(task.filter(|_| !self.stage.is_action_done));
        Ok(())
    }

    /// Plays frames for the sake of all tasks but the `older` ones and the scenery, and then until
    /// the actors have done what they were told.
    fn play(&mut self, older: &[Task], until_action_done: bool) -> Result<()> {
        let (mut deadline, mut has_slept) = (self.stage.frame + PATIENCE, false);
        let mut awaited: Vec<TaskInfo> = Vec::new();
        while !(self.is_idle() || until_action_done && self.stage.is_action_done) {
            let is_late = self.stage.frame >= deadline;
            if is_late || !awaited.iter().any(|info| is_alive(&info.task)) {
                awaited = self.list()?;
                awaited.retain(|it| !older.contains(&it.task) && !self.scenery.contains(&it.task));
            }
            if awaited.is_empty() {
                break;
            }
            if is_late {
                match awaited.iter().filter_map(long_sleep).max().filter(|_| !has_slept) {
                    Some(frames) => (deadline, has_slept) = (deadline + frames + PATIENCE, true),
                    None => {
                        self.scenery.extend(awaited.into_iter().map(|info| info.task));
                        break;
                    }
                }
            }
            self.step();
        }
        let asked = self.stage.serial;
        while !self.stage.has_played(asked) {
            self.step();
        }
        Ok(())
    }

    fn step(&mut self) {
        let signals = self.stage.step();
        self.run(|tasks, s| tasks.wake(s, 1.0 / FRAMES_PER_SECOND));
        for signal in signals {
            self.run(|tasks, s| tasks.signal(s, signal, ()));
        }
    }

    /// A task that runs away ends this call, and the game goes on without it.
    fn run<R>(&mut self, call: impl FnOnce(&Tasks, &mut Scope<'_>) -> Result<R>) -> Option<R> {
        let outcome = self.lua.scope().lend(&mut self.stage, |s| call(&self.tasks, s));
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
        self.stage.is_still() && self.tasks.is_idle()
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
