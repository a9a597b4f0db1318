//! The command line.

use clap::{ArgGroup, CommandFactory, FromArgMatches, Parser};
use lua_safe::profiler::Format;
use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

const EXIT_STATUS: &str = "Exit status:
  0  success
  1  a script, a task or a handler failed, a mod was left out, or a snapshot was refused
  2  wrong usage
  3  the time limit was hit
  4  the memory limit was hit";

/// Runs Lua 5.1 scripts, by default in a sandbox with no files, processes or native code.
#[derive(Debug, Parser)]
#[command(name = "lua-safe", version, after_help = EXIT_STATUS)]
#[command(group(ArgGroup::new("engine").args(["frames", "from_snapshot"]).multiple(true)))]
#[command(group(ArgGroup::new("any_mods").args(["mods", "from_snapshot"]).multiple(true)))]
pub struct Options {
    /// Also give scripts the rest of io and os, dofile and loadfile
    #[arg(long, conflicts_with = "everything")]
    trusted: bool,

    /// Give scripts all of stock Lua: also debug, bytecode and native modules
    #[arg(long = "unsafe")]
    everything: bool,

    /// Most memory that scripts may use, such as 64M (K, M and G are powers of 1024)
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub memory_limit: Option<usize>,

    /// Most time that the run may take, and again each frame and the closing, such as 200ms or 1.5s
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub time_limit: Option<Duration>,

    /// Install the engine layer, run the script, then step N frames of 1/60 s
    #[arg(long, value_name = "N")]
    pub frames: Option<u64>,

    /// Load the mods in FOLDER before the script, which may then be left out
    #[arg(long, value_name = "FOLDER", requires = "engine")]
    pub mods: Option<PathBuf>,

    /// Most memory that each mod may use [default: 256M]
    #[arg(long, value_name = "SIZE", value_parser = size, requires = "any_mods")]
    pub mod_memory_limit: Option<usize>,

    /// Most time that each mod may take in a frame [default: 1s, or half of --time-limit if less]
    #[arg(long, value_name = "DURATION", value_parser = duration, requires = "any_mods")]
    pub mod_time_limit: Option<Duration>,

    /// Write the whole game to FILE after the last frame, and end without running Stop
    #[arg(long, value_name = "FILE", value_parser = output_file)]
    #[arg(requires = "engine", conflicts_with = "interactive")]
    pub write_snapshot: Option<PathBuf>,

    /// Continue the game in FILE; a script may be left out, and otherwise runs in that game
    #[arg(long, value_name = "FILE")]
    pub from_snapshot: Option<PathBuf>,

    /// Write where the time went to FILE: folded stacks if it ends in .folded, a flame graph if in .svg
    #[arg(long, value_name = "FILE", value_parser = profile_file)]
    pub profile: Option<PathBuf>,

    /// Write what holds the memory at the end to FILE, and what has grown during the frames
    #[arg(long, value_name = "FILE", value_parser = output_file)]
    pub heap_report: Option<PathBuf>,

    /// Write how often each line ran to FILE, as LCOV
    #[arg(long, value_name = "FILE", value_parser = output_file)]
    pub coverage: Option<PathBuf>,

    /// Only compile SCRIPT, and each of ARGS as a further file
    #[arg(long, conflicts_with_all = ["interactive", "engine", "module"])]
    pub check: bool,

    /// Speak the Debug Adapter Protocol on standard input and output; the editor names the script
    #[arg(long, conflicts_with_all = ["check", "interactive", "script"])]
    pub dap: bool,

    /// With --dap: connect the editor to the game that listens on PORT
    #[arg(long, value_name = "PORT", requires = "dap")]
    pub attach: Option<u16>,

    /// Go on with the prompt afterwards; the default on a terminal with no script
    #[arg(short = 'i')]
    interactive: bool,

    /// Run CODE first
    #[arg(short = 'e', value_name = "CODE", allow_hyphen_values = true)]
    code: Vec<OsString>,

    /// Require MODULE first, from LUA_PATH
    #[arg(short = 'l', value_name = "MODULE")]
    module: Vec<OsString>,

    /// The script, or - for standard input, and then its arguments
    #[arg(value_names = ["SCRIPT", "ARGS"], num_args = 1.., trailing_var_arg = true)]
    pub script: Vec<OsString>,

    /// Each `-e` and `-l`, in the order in which they were given.
    #[arg(skip)]
    pub prelude: Vec<Prelude>,
}

#[derive(Clone, Debug)]
pub enum Prelude {
    Code(OsString),
    Module(OsString),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Sandbox,
    Trusted,
    Everything,
}

impl Options {
    /// Exits with status 2 on wrong usage.
    pub fn from_command_line() -> Options {
        let matches = Options::command().get_matches();
        let mut options = Options::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        let positions = |id| matches.indices_of(id).into_iter().flatten();
        let code = positions("code").zip(options.code.drain(..).map(Prelude::Code));
        let modules = positions("module").zip(options.module.drain(..).map(Prelude::Module));
        let mut steps: Vec<_> = code.chain(modules).collect();
        steps.sort_by_key(|(position, _)| *position);
        options.prelude = steps.into_iter().map(|(_, step)| step).collect();
        // With `--dap`, the folder and the script are not known before the launch.
        let script = options.script.first().map(Path::new);
        if !options.dap
            && let Err(problem) = check_tool_files(options.tool_files().cloned(), script)
        {
            Options::command().error(clap::error::ErrorKind::Io, problem).exit();
        }
        options
    }

    /// The files that are written when the run ends.
    pub fn tool_files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.profile, &self.heap_report, &self.coverage].into_iter().flatten()
    }

    pub fn has_code(&self) -> bool {
        self.prelude.iter().any(|step| matches!(step, Prelude::Code(_)))
    }

    pub fn has_engine(&self) -> bool {
        self.frames.is_some() || self.from_snapshot.is_some()
    }

    /// Whether there is something to run even without a script.
    pub fn has_other_code(&self) -> bool {
        self.has_code() || self.mods.is_some() || self.from_snapshot.is_some()
    }

    pub fn wants_prompt(&self) -> bool {
        let has_work = self.check
            || self.has_other_code()
            || self.write_snapshot.is_some()
            || !self.script.is_empty();
        self.interactive || (!has_work && std::io::stdin().is_terminal())
    }

    pub fn level(&self) -> Level {
        match (self.everything, self.trusted) {
            (true, _) => Level::Everything,
            (_, true) => Level::Trusted,
            _ => Level::Sandbox,
        }
    }
}

/// With its file left out, an option would take the script for that.
fn output_file(name: &str) -> Result<PathBuf, String> {
    match name.to_ascii_lowercase().ends_with(".lua") {
        true => Err("that would overwrite a script; name the file to write first".to_owned()),
        false => Ok(name.into()),
    }
}

fn profile_file(name: &str) -> Result<PathBuf, String> {
    Format::of(name).map(|_| name.into()).map_err(|error| error.to_string())
}

fn size(text: &str) -> Result<usize, String> {
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let factor = match unit.trim().to_ascii_uppercase().as_str() {
        "" | "B" => Some(1_u64),
        "K" | "KB" | "KIB" => Some(1 << 10),
        "M" | "MB" | "MIB" => Some(1 << 20),
        "G" | "GB" | "GIB" => Some(1 << 30),
        _ => None,
    };
    match number.parse::<f64>().ok().zip(factor).map(|(number, factor)| number * factor as f64) {
        Some(bytes) if bytes < isize::MAX as f64 => Ok(bytes as usize),
        Some(_) => Err("that is more than this machine can address".to_owned()),
        None => Err("expected a size such as 500000, 512K, 64M or 1.5G".to_owned()),
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(text)
        .map_err(|_| "expected a time with its unit, such as 200ms, 1.5s or 2m".to_owned())
}

/// Makes sure that each file of a tool can be written, and is nothing else's. It keeps what it
/// has until the end.
pub fn check_tool_files(
    files: impl Iterator<Item = PathBuf>,
    script: Option<&Path>,
) -> Result<(), String> {
    let real = |path: &Path| path.canonicalize().ok().filter(|path| path.is_file());
    let mut taken = vec![script.and_then(real)];
    for path in files {
        let opened = std::fs::OpenOptions::new().append(true).create(true).open(&path);
        opened.map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
        if real(&path).is_some() && taken.contains(&real(&path)) {
            return Err(format!("{} is named twice, and would be overwritten", path.display()));
        }
        taken.push(real(&path));
    }
    Ok(())
}
