//! The `lua-safe` command: runs scripts in the sandbox, or at one of the other two levels.

mod dap;
mod frames;
mod hints;
mod mods;
mod options;
mod output;
mod process;
mod prompt;
mod report;
mod script;
mod snapshot;
mod sources;
mod tools;

use lua_safe::engine::Engine;
use lua_safe::{Budget, Builder, Lua, Result, Scope, SearchPath};
use options::{Level, Options};
use output::Output;
use report::Report;
use snapshot::{Folders, Saved};
use std::cell::RefCell;
use std::process::ExitCode;
use tools::Tools;

/// Where the sandbox looks for modules if `LUA_PATH` does not say, and what `;;` in it stands for.
const DEFAULT_PATH: &str = "./?.lua;./?/init.lua;/usr/local/share/lua/5.1/?.lua;\
    /usr/local/share/lua/5.1/?/init.lua;/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua";

fn main() -> ExitCode {
    process::end_on_closed_pipe();
    let mut options = Options::from_command_line();
    let output = Output::new();
    let report = Report::new(&output, &options);
    if let Some(port) = options.attach {
        report.outcome(dap::relay(port));
        return report.finish().into();
    }
    let mut client = None;
    let opened = open(&options, &output, &report).and_then(|mut lua| {
        client =
            options.dap.then(|| dap::Session::start(&mut lua.scope(), &mut options)).transpose()?;
        Ok(lua)
    });
    match opened {
        Ok(lua) => report.outcome(run_and_close(lua, &options, &output, &report)),
        Err(error) => report.outcome(Err(error)),
    }
    let status = report.finish();
    client.map_or(status.into(), |client| client.exit(status.into()))
}

fn open(options: &Options, output: &Output, report: &Report) -> Result<Lua> {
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
        let path = path.replace(";;", &format!(";{DEFAULT_PATH};"));
        path.split(';').for_each(|template| report.sources().allow_template(template));
        s.add_module_source(SearchPath::new(path))?;
        if !options.dap {
            output.take_over_print(&mut s)?;
        }
    } else {
        report.sources().allow_any_file();
    }
    s.set_memory_limit(options.memory_limit);
    drop(s);
    Ok(lua)
}

fn run_and_close(mut lua: Lua, options: &Options, output: &Output, report: &Report) -> Result<()> {
    let tools = Tools::start(&mut lua.scope(), options, report)?;
    let engine = run(&mut lua.scope(), options, report, &tools).unwrap_or_else(|error| {
        report.outcome(Err(error));
        None
    });
    report.finalizers(lua.scope().take_finalizer_errors());
    let lua = RefCell::new(lua);
    if options.wants_prompt() {
        report.outcome(prompt::run(&lua, output, report));
    }
    let mut lua = lua.into_inner();
    tools.write_heap(&mut lua.scope(), report);
    if let Some(engine) = engine.filter(|_| !options.wants_prompt()) {
        report.outcome(engine.shut_down(&mut lua.scope()));
        report.finalizers(lua.scope().take_finalizer_errors());
    }
    match options.write_snapshot {
        // The game is not over, so its finalizers are left to the run that continues it.
        Some(_) => std::mem::forget(lua),
        None => report.finalizers(lua.close().err()),
    }
    if process::CtrlC::was_pressed() {
        report.interrupted();
    }
    tools.write(report);
    Ok(())
}

/// Gives the engine, if there is one to shut down.
fn run(
    s: &mut Scope<'_>,
    options: &Options,
    report: &Report,
    tools: &Tools,
) -> Result<Option<Engine>> {
    if options.check {
        script::check(s, options, report);
        return Ok(None);
    }
    if !options.has_engine() {
        return s.as_one_call(|s| script::run(s, options, report)).map(|()| None);
    }
    let (engine, folders) = start_game(s, options, report)?;
    s.as_one_call(|s| script::run(s, options, report))?;
    tools.before_frames(s)?;
    frames::run(s, &engine, options.frames.unwrap_or(0), report);
    match &options.write_snapshot {
        Some(path) => snapshot::write(s, path, &folders, options).map(|()| None),
        None => Ok(Some(engine)),
    }
}

/// Makes the engine, and loads the mods or else the snapshot.
fn start_game(s: &mut Scope<'_>, options: &Options, report: &Report) -> Result<(Engine, Folders)> {
    let saved = options.from_snapshot.as_deref().map(Saved::open).transpose()?;
    let earlier = saved.as_ref().map(|saved| saved.folders.clone()).unwrap_or_default();
    let game = frames::folder(options);
    let engine = frames::install(s, earlier.game.iter().chain(&game), report)?;
    let folders =
        Folders { game: earlier.game.or(game), mods: options.mods.clone().or(earlier.mods) };
    mods::set_up(s, &engine, options, report)?;
    match saved {
        None => folders.mods.iter().try_for_each(|folder| mods::load(s, &engine, folder))?,
        Some(saved) => {
            report.sources().show_no_lines();
            let scanned = folders.mods.iter().try_for_each(|it| engine.mods().scan(s, it));
            // The mods go on without the folder that they came from.
            scanned.or_else(|error| if options.mods.is_some() { Err(error) } else { Ok(()) })?;
            saved.continue_in(s, options)?;
        }
    }
    Ok((engine, folders))
}
