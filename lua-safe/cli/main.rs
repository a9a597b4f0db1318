//! The `lua-safe` command: runs scripts in the sandbox, or at one of the other two levels.

mod frames;
mod options;
mod output;
mod process;
mod report;

use lua_safe::{Budget, Builder, Chunk, Lua, Result, Scope, SearchPath, Variadic};
use options::{Level, Options, Prelude};
use output::Output;
use report::Report;
use std::io::Read;
use std::process::ExitCode;

/// Where the sandbox looks for modules if `LUA_PATH` does not say, and what `;;` in it stands for.
const DEFAULT_PATH: &str = "./?.lua;./?/init.lua;/usr/local/share/lua/5.1/?.lua;\
    /usr/local/share/lua/5.1/?/init.lua;/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua";

fn main() -> ExitCode {
    process::end_on_closed_pipe();
    let options = Options::from_command_line();
    let output = Output::new();
    let report = Report::new(&output);
    match open(&options, &output) {
        Ok(mut lua) => {
            let result = run_with_frames(&mut lua.scope(), &options, &report);
            report.finalizers(lua.scope().take_finalizer_errors());
            report.outcome(result);
            report.finalizers(lua.close().err());
        }
        Err(error) => report.outcome(Err(error)),
    }
    report.finish()
}

fn open(options: &Options, output: &Output) -> Result<Lua> {
    let builder = Builder::new().budget(options.time_limit.map(Budget::Time));
    let mut lua = match options.level() {
        Level::Sandbox => builder,
        Level::Trusted => builder.trusted(),
        Level::Everything => process::allow_everything(builder),
    }
    .build()?;
    let mut s = lua.scope();
    if options.level() == Level::Sandbox {
        let path = std::env::var_os("LUA_PATH")
            .map_or(";;".into(), |path| path.to_string_lossy().into_owned());
        s.add_module_source(SearchPath::new(path.replace(";;", &format!(";{DEFAULT_PATH};"))))?;
        output.take_over_print(&mut s)?;
    }
    s.set_memory_limit(options.memory_limit);
    drop(s);
    Ok(lua)
}

fn run_with_frames(s: &mut Scope<'_>, options: &Options, report: &Report) -> Result<()> {
    let Some(count) = options.frames else { return s.as_one_call(|s| run(s, options)) };
    let engine = frames::install(s, options.script.first().map(AsRef::as_ref), report)?;
    s.as_one_call(|s| run(s, options))?;
    frames::run(s, &engine, count, report);
    Ok(())
}

fn run(s: &mut Scope<'_>, options: &Options) -> Result<()> {
    for step in &options.prelude {
        match step {
            Prelude::Code(code) => {
                s.run(Chunk::new(code.as_encoded_bytes()).name("(command line)"))?
            }
            Prelude::Module(name) => s.call_global("require", name.as_encoded_bytes())?,
        }
    }
    let Some((script, arguments)) = options.script.split_first() else {
        let has_code = options.prelude.iter().any(|step| matches!(step, Prelude::Code(_)));
        return if has_code { Ok(()) } else { s.run(standard_input()?) };
    };
    set_arg(s, options.script.len())?;
    let function =
        s.compile(if script == "-" { standard_input()? } else { Chunk::file(script) })?;
    s.call(
        function,
        arguments.iter().map(|argument| argument.as_encoded_bytes()).collect::<Variadic<_>>(),
    )
}

fn standard_input() -> Result<Chunk<'static>> {
    let mut text = Vec::new();
    std::io::stdin().read_to_end(&mut text)?;
    Ok(Chunk::new(text).name("stdin"))
}

/// The script is at index 0 of `arg`, its arguments after it, and all that came before it below.
fn set_arg(s: &mut Scope<'_>, script_and_arguments: usize) -> Result<()> {
    let words: Vec<_> = std::env::args_os().collect();
    let first = script_and_arguments as isize - words.len() as isize;
    let arg = s.create_table()?;
    for (word, index) in words.iter().zip(first..) {
        s.set(arg, index, word.as_encoded_bytes())?;
    }
    s.set_global("arg", arg)
}
