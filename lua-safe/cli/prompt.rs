//! The interactive prompt: a terminal for the library's console.

use crate::frames;
use crate::output::Output;
use crate::process::CtrlC;
use crate::report::Report;
use lua_safe::console::{Answer, Console};
use lua_safe::engine::{Engine, Task, TaskStatus};
use lua_safe::{Error, Lua, Result, Scope};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};
use std::cell::RefCell;
use std::io::IsTerminal;

pub const NAME: &str = "stdin";
/// How many frames are stepped for an entry that waits: a minute of the game's time.
const MOST_FRAMES: u64 = 3600;

/// Reads and runs entries until the input ends. Their errors do not change the exit status.
pub fn run(lua: &RefCell<Lua>, output: &Output, report: &Report) -> Result<()> {
    let config = Config::builder().completion_type(CompletionType::List).build();
    let mut editor = Editor::<Names, FileHistory>::with_config(config).map_err(Error::external)?;
    editor.set_helper(Some(Names(lua)));
    let is_terminal = std::io::stdin().is_terminal();
    let history =
        std::env::home_dir().filter(|_| is_terminal).map(|home| home.join(".lua-safe_history"));
    if let Some(path) = &history {
        // There is none the first time.
        let _ = editor.load_history(path);
    }
    if is_terminal {
        println!("lua-safe {} (Lua 5.1). Ctrl-D ends.", env!("CARGO_PKG_VERSION"));
    }
    CtrlC::catch(&lua.borrow_mut().scope())?;

    let mut console = Console::new().with_name(NAME);
    loop {
        output.flush()?;
        let line = editor.readline(if console.is_unfinished() { ">> " } else { "> " });
        let mut lua = lua.borrow_mut();
        let s = &mut *lua.scope();
        CtrlC::forget(s);
        let answer = match line {
            Ok(line) => console.enter(s, &line),
            Err(ReadlineError::Interrupted) => {
                console.cancel(s)?;
                continue;
            }
            Err(ReadlineError::Eof) => return Ok(()),
            Err(other) => return Err(Error::external(other)),
        };
        if console.is_unfinished() {
            continue;
        }
        report.sources().add_text(NAME, console.entry().as_bytes());
        // A history that cannot be written is no reason to stop.
        let _ = editor.add_history_entry(console.entry());
        let _ = history.as_ref().map(|path| editor.append_history(path));
        let outcome = answer.and_then(|answer| match answer {
            Answer::Values(values) => Ok(values),
            Answer::Waiting(task) => wait_for(s, &task, report).map(|()| Vec::new()),
            _ => Ok(Vec::new()),
        });
        for outcome in [outcome].into_iter().chain(std::iter::from_fn(|| console.poll())) {
            match outcome {
                Ok(values) if values.is_empty() => {}
                Ok(values) => output.line(values.join("\t").as_bytes())?,
                Err(error) => report.show("", &error),
            }
        }
        s.take_finalizer_errors().iter().for_each(|error| report.show("in a finalizer: ", error));
    }
}

/// Steps frames until an entry has ended, or has waited for too long.
fn wait_for(s: &mut Scope<'_>, task: &Task, report: &Report) -> Result<()> {
    let engine = Engine::of(s)?;
    for _ in 0..MOST_FRAMES {
        if CtrlC::was_pressed() {
            CtrlC::forget(s);
            return engine.tasks().cancel(s, task);
        }
        if let Err(error) = engine.step(s, frames::FRAME) {
            report.show("in a frame: ", &error);
        }
        if task.status() != TaskStatus::Waiting {
            return Ok(());
        }
    }
    Err(Error::host(format!(
        "the entry still waits after {MOST_FRAMES} frames, and is answered when it ends"
    )))
}

struct Names<'a>(&'a RefCell<Lua>);

impl rustyline::Helper for Names<'_> {}
impl rustyline::highlight::Highlighter for Names<'_> {}
impl rustyline::validate::Validator for Names<'_> {}

impl rustyline::hint::Hinter for Names<'_> {
    type Hint = String;
}

impl rustyline::completion::Completer for Names<'_> {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &rustyline::Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let found = Console::new().complete(&mut self.0.borrow_mut().scope(), &line[..cursor]);
        Ok(found.map(|found| (found.start, found.names)).unwrap_or_default())
    }
}
