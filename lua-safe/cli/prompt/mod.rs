//! The interactive prompt.

mod complete;
mod show;

use crate::output::Output;
use crate::report::Report;
use complete::Names;
use lua_safe::{Chunk, Error, ErrorKind, Local, Lua, Result, Scope, Variadic};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};
use std::cell::RefCell;
use std::io::IsTerminal;

const NAME: &str = "stdin";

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
    let interrupter = lua.borrow_mut().scope().interrupter();
    let on_ctrl_c = interrupter.clone();
    ctrlc::set_handler(move || on_ctrl_c.interrupt()).map_err(Error::external)?;

    let mut entry = String::new();
    loop {
        output.flush()?;
        match editor.readline(if entry.is_empty() { "> " } else { ">> " }) {
            Ok(line) => entry.push_str(&line),
            Err(ReadlineError::Interrupted) => {
                entry.clear();
                continue;
            }
            Err(ReadlineError::Eof) => return Ok(()),
            Err(other) => return Err(Error::external(other)),
        }
        interrupter.clear();
        report.sources().add_text(NAME, entry.as_bytes());
        let mut lua = lua.borrow_mut();
        let mut s = lua.scope();
        let function = compile(&mut s, &entry);
        if function.as_ref().is_err_and(is_unfinished) {
            entry.push('\n');
            continue;
        }
        // A history that cannot be written is no reason to stop.
        let _ = editor.add_history_entry(std::mem::take(&mut entry));
        let _ = history.as_ref().map(|path| editor.append_history(path));
        if let Err(error) =
            function.and_then(|function| s.as_one_call(|s| evaluate(s, function, output)))
        {
            report.show("", &error);
        }
        s.take_finalizer_errors().iter().for_each(|error| report.show("in a finalizer: ", error));
    }
}

/// Takes the entry as an expression if it is one, and otherwise as statements.
fn compile<'s>(s: &mut Scope<'s>, entry: &str) -> Result<Local<'s, lua_safe::Function>> {
    let entry = entry.strip_prefix('=').unwrap_or(entry);
    // With the space, `#list` is not taken for a `#!` line.
    let mut attempt = |start: &str| s.compile(Chunk::new([start, entry].concat()).name(NAME));
    attempt("return ").or_else(|as_expression| {
        attempt(" ").map_err(|as_statement| {
            if is_unfinished(&as_expression) { as_expression } else { as_statement }
        })
    })
}

fn is_unfinished(error: &Error) -> bool {
    error.kind() == ErrorKind::Syntax && error.to_string().ends_with("'<eof>'")
}

fn evaluate(
    s: &mut Scope<'_>,
    function: Local<'_, lua_safe::Function>,
    output: &Output,
) -> Result<()> {
    let results: Variadic<Local> = s.call(function, ())?;
    let shown = results.iter().map(|value| show::value(s, *value)).collect::<Result<Vec<_>>>()?;
    if shown.is_empty() { Ok(()) } else { Ok(output.line(shown.join("\t").as_bytes())?) }
}
