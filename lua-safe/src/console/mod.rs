//! A console for a game to show: it evaluates entries, prints their values, and completes names.
//! It has no terminal, so the game reads the keys and draws the text.
//!
//! ```
//! use lua_safe::Lua;
//! use lua_safe::console::{Answer, Console};
//!
//! let mut lua = Lua::new()?;
//! let mut s = lua.scope();
//! let mut console = Console::new();
//! assert_eq!(console.enter(&mut s, "hero = {")?, Answer::Unfinished);
//! console.enter(&mut s, "hp = 7 }")?;
//! assert_eq!(console.enter(&mut s, "hero")?, Answer::Values(vec!["{ hp = 7 }".into()]));
//! assert_eq!(console.complete(&mut s, "hero.h")?.names, ["hp"]);
//! # Ok::<(), lua_safe::Error>(())
//! ```

mod complete;
mod show;

pub use complete::Completion;

use crate::engine::{Engine, Mod, Task, TaskStatus, Tasks};
use crate::{Chunk, Error, ErrorKind, Function, Local, Owned, Result, Scope, Table, Variadic};
use std::fmt;
use std::sync::mpsc::{Receiver, channel};

/// What has become of a line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// The entry goes on in the next line.
    Unfinished,
    /// The entry has run, and these are its values as text. A statement has none.
    Values(Vec<String>),
    /// The entry waits, as this task. [`Console::poll`] gives its outcome once it has ended.
    Waiting(Task),
}

#[derive(Debug)]
enum Target {
    Globals,
    Environment(Owned<Table>),
    Mod(Mod),
}

/// A console for the globals of a state, or for those of one mod.
///
/// Each entry is one call from the host, under the limits of the state and of the mod. If the state
/// has an [`Engine`], the entry runs as a task, and so can wait.
pub struct Console {
    target: Target,
    name: String,
    tasks: Option<Tasks>,
    entry: String,
    is_unfinished: bool,
    waiting: Vec<(Task, Receiver<Result<Vec<String>>>)>,
}

impl Default for Console {
    fn default() -> Console {
        Console::new()
    }
}

impl Console {
    /// A console for the globals.
    pub fn new() -> Console {
        Console::of(Target::Globals)
    }

    /// A console for a mod, which follows it through reloads. Entries fail while it does not run.
    pub fn for_mod(it: &Mod) -> Console {
        Console::of(Target::Mod(it.clone()))
    }

    /// A console for an [environment](Scope::create_environment).
    pub fn for_environment(environment: Owned<Table>) -> Console {
        Console::of(Target::Environment(environment))
    }

    fn of(target: Target) -> Console {
        let (name, entry) = ("console".to_owned(), String::new());
        Console { target, name, tasks: None, entry, is_unfinished: false, waiting: Vec::new() }
    }

    /// Sets the name that errors call an entry by. The default is `console`.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Console {
        Console { name: name.into(), ..self }
    }

    /// Runs entries as tasks of a scheduler that stands alone.
    #[must_use]
    pub fn with_tasks(self, tasks: &Tasks) -> Console {
        Console { tasks: Some(tasks.clone()), ..self }
    }

    /// Takes a line, or several. If the entry is then whole, it runs: as an expression if it is one, and
    /// otherwise as statements. Fails with the entry's own error, after which a new entry begins.
    pub fn enter(&mut self, s: &mut Scope<'_>, line: &str) -> Result<Answer> {
        match std::mem::take(&mut self.is_unfinished) {
            true => self.entry.extend(["\n", line]),
            false => line.clone_into(&mut self.entry),
        }
        let s = &mut *s.scope();
        let function = self.compile(s);
        self.is_unfinished = function.as_ref().is_err_and(is_unfinished);
        if self.is_unfinished {
            return Ok(Answer::Unfinished);
        }
        let function = function?;
        let Some(tasks) = self.tasks.clone().or_else(|| Some(Engine::of(s).ok()?.tasks().clone()))
        else {
            return s.as_one_call(|s| {
                let values: Variadic<Local> = s.call(function, ())?;
                show::values(s, &values).map(Answer::Values)
            });
        };
        let (sender, outcome) = channel();
        let task = tasks.start_watched(s, function, &self.name, move |s, values| {
            // The console may be gone by then.
            sender.send(values.and_then(|values| show::values(s, values))).ok();
        })?;
        outcome_of(&task, &outcome).map(|values| values.map(Answer::Values)).unwrap_or_else(|| {
            self.waiting.push((task.clone(), outcome));
            Ok(Answer::Waiting(task))
        })
    }

    /// The values or the error of an entry that was waiting and has ended. Ask in each frame, until
    /// there is none.
    pub fn poll(&mut self) -> Option<Result<Vec<String>>> {
        let ended =
            |(at, (task, outcome)): (usize, &(Task, _))| Some((at, outcome_of(task, outcome)?));
        let (at, outcome) = self.waiting.iter().enumerate().find_map(ended)?;
        self.waiting.remove(at);
        Some(outcome)
    }

    /// Drops an unfinished entry, and cancels those that wait.
    pub fn cancel(&mut self, s: &mut Scope<'_>) -> Result<()> {
        self.is_unfinished = false;
        self.waiting.drain(..).try_for_each(|(task, _)| match &self.tasks {
            Some(tasks) => tasks.cancel(s, &task),
            None => Engine::of(s)?.tasks().cancel(s, &task),
        })
    }

    /// Whether the next line goes on with an entry.
    pub fn is_unfinished(&self) -> bool {
        self.is_unfinished
    }

    /// Whether any entry has yet to be given by [`poll`](Self::poll).
    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// All the lines of the last entry, for a history.
    pub fn entry(&self) -> &str {
        &self.entry
    }

    /// What the name at the end of `text` could become: a global, or a field or method of a path
    /// such as `hero.bag`. This runs no script.
    pub fn complete(&self, s: &mut Scope<'_>, text: &str) -> Result<Completion> {
        let s = &mut *s.scope();
        let globals = self.globals(s)?;
        complete::complete(s, globals, text)
    }

    fn globals<'s>(&self, s: &mut Scope<'s>) -> Result<Local<'s, Table>> {
        match &self.target {
            Target::Globals => s.globals(),
            Target::Environment(environment) => s.read(environment),
            Target::Mod(it) => {
                let stopped = || Error::host(format!("mod '{}' is not running", it.name()));
                s.read(&it.environment().ok_or_else(stopped)?)
            }
        }
    }

    fn compile<'s>(&self, s: &mut Scope<'s>) -> Result<Local<'s, Function>> {
        let (globals, entry) =
            (self.globals(s)?, self.entry.strip_prefix('=').unwrap_or(&self.entry));
        // With the space, `#list` is not taken for a `#!` line. With the line end, a string that lacks
        // its closing quote is an error now, since no further line could mend it.
        let mut attempt = |start: &str| {
            s.compile(
                Chunk::new([start, entry, "\n"].concat()).name(&self.name).environment(globals),
            )
        };
        attempt("return ").or_else(|as_expression| {
            attempt(" ").map_err(|as_statement| {
                if is_unfinished(&as_expression) { as_expression } else { as_statement }
            })
        })
    }
}

fn is_unfinished(error: &Error) -> bool {
    error.kind() == ErrorKind::Syntax && error.to_string().ends_with("'<eof>'")
}

/// `None` while the task goes on.
fn outcome_of(task: &Task, sent: &Receiver<Result<Vec<String>>>) -> Option<Result<Vec<String>>> {
    sent.try_recv().ok().or_else(|| match task.status() {
        TaskStatus::Running | TaskStatus::Waiting => None,
        TaskStatus::Failed => Some(Err(Error::host("the entry was stopped with its frame"))),
        _ => Some(Err(Error::host("the entry was cancelled"))),
    })
}

impl fmt::Debug for Console {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Console").field("target", &self.target).finish_non_exhaustive()
    }
}
