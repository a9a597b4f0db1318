//! The code that the command line names: running it, or only compiling it.

use crate::options::{Options, Prelude};
use crate::report::Report;
use lua_safe::{Chunk, Result, Scope, Variadic};
use std::ffi::OsStr;
use std::io::Read;

pub const COMMAND_LINE: &str = "(command line)";

pub fn run(s: &mut Scope<'_>, options: &Options, report: &Report) -> Result<()> {
    for step in &options.prelude {
        match step {
            Prelude::Code(code) => s.run(command_line(code, report))?,
            Prelude::Module(name) => s.call_global("require", name.as_encoded_bytes())?,
        }
    }
    let Some((script, arguments)) = options.script.split_first() else {
        return if options.has_other_code() || options.wants_prompt() {
            Ok(())
        } else {
            s.run(file("-".as_ref(), report)?)
        };
    };
    set_arg(s, options)?;
    let function = s.compile(file(script, report)?)?;
    s.call(
        function,
        arguments.iter().map(|argument| argument.as_encoded_bytes()).collect::<Variadic<_>>(),
    )
}

/// Compiles each `-e` and each file, and reports all that fail.
pub fn check(s: &mut Scope<'_>, options: &Options, report: &Report) {
    let mut check = |chunk: Result<Chunk<'_>>| {
        report.outcome(chunk.and_then(|chunk| s.scope().compile(chunk).map(drop)))
    };
    for step in &options.prelude {
        if let Prelude::Code(code) = step {
            check(Ok(command_line(code, report)));
        }
    }
    options.script.iter().for_each(|path| check(file(path, report)));
    if options.script.is_empty() && !options.has_code() {
        check(file("-".as_ref(), report));
    }
}

fn named(name: &'static str, text: Vec<u8>, report: &Report) -> Chunk<'static> {
    report.sources().add_text(name, &text);
    Chunk::new(text).name(name)
}

fn command_line(code: &OsStr, report: &Report) -> Chunk<'static> {
    named(COMMAND_LINE, code.as_encoded_bytes().to_vec(), report)
}

fn file(path: &OsStr, report: &Report) -> Result<Chunk<'static>> {
    if path != "-" {
        report.sources().allow_file(&path.to_string_lossy());
        return Ok(Chunk::file(path));
    }
    let mut text = Vec::new();
    std::io::stdin().read_to_end(&mut text)?;
    Ok(named("stdin", text, report))
}

/// The script is at index 0 of `arg`, its arguments after it, and all that came before it below.
fn set_arg(s: &mut Scope<'_>, options: &Options) -> Result<()> {
    let launched = options.script.iter().filter(|_| options.dap).cloned();
    let words: Vec<_> = std::env::args_os().chain(launched).collect();
    let first = options.script.len() as isize - words.len() as isize;
    let arg = s.create_table()?;
    for (word, index) in words.iter().zip(first..) {
        s.set(arg, index, word.as_encoded_bytes())?;
    }
    s.set_global("arg", arg)
}
