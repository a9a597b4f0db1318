//! `--profile` and `--coverage`: turns them on, and writes their files however the run ends.

use crate::options::{Level, Options};
use crate::process::CtrlC;
use crate::report::Report;
use crate::{prompt, script};
use lua_safe::coverage::Coverage;
use lua_safe::profiler::Profiler;
use lua_safe::{Chunk, Error, Function, Local, Result, Scope, Table};
use std::path::PathBuf;

#[derive(Clone, Default)]
pub struct Tools {
    profile: Option<(Profiler, PathBuf)>,
    coverage: Option<(Coverage, PathBuf)>,
}

impl Tools {
    pub fn start(s: &mut Scope<'_>, options: &Options, report: &Report) -> Result<Tools> {
        if options.tool_files().next().is_none() {
            return Ok(Tools::default());
        }
        let profile =
            options.profile.clone().map(|path| Ok::<_, Error>((Profiler::start(s)?, path)));
        let tools = Tools {
            profile: profile.transpose()?,
            coverage: options.coverage.clone().map(|path| (Coverage::start(s), path)),
        };
        CtrlC::catch(s)?;
        if options.level() != Level::Sandbox {
            tools.write_before_exit(&mut s.scope(), report)?;
        }
        Ok(tools)
    }

    /// `os.exit` ends the process at once.
    fn write_before_exit(&self, s: &mut Scope<'_>, report: &Report) -> Result<()> {
        let (tools, report) = (self.clone(), report.clone());
        let write = s.create_function(move || tools.write(&report))?;
        let os: Local<Table> = s.global("os")?;
        let exit: Local<Function> = s.get(os, "exit")?;
        let text = "local write, exit = ... return function(...) write() return exit(...) end";
        let wrap = s.compile(Chunk::new(text).name("[os.exit]").without_lines())?;
        let exit: Local<Function> = s.call(wrap, (write, exit))?;
        s.set(os, "exit", exit)
    }

    /// Writes the profile and the coverage, for which the state may be closed.
    pub fn write(&self, report: &Report) {
        if let Some((profiler, path)) = &self.profile {
            report.outcome(profiler.profile().save(path));
        }
        if let Some((coverage, path)) = &self.coverage {
            let mut counts = coverage.report();
            counts
                .files
                .retain(|file| ![script::COMMAND_LINE, prompt::NAME].contains(&&*file.name));
            report.outcome(counts.save(path));
            if !counts.is_complete {
                report.outcome(Err(Error::host(
                    "the scripts compiled too much code for all of it to be counted",
                )));
            }
        }
    }
}
