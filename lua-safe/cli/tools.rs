//! `--profile`, `--heap-report` and `--coverage`: turns them on, and writes their files at the end.

use crate::options::{Level, Options};
use crate::process::CtrlC;
use crate::report::Report;
use crate::{prompt, script};
use lua_safe::coverage::Coverage;
use lua_safe::heap::HeapReport;
use lua_safe::profiler::Profiler;
use lua_safe::{Chunk, Error, Function, Local, Result, Scope, Table};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

#[derive(Clone, Default)]
pub struct Tools {
    profile: Option<(Profiler, PathBuf)>,
    coverage: Option<(Coverage, PathBuf)>,
    heap: Option<PathBuf>,
    heap_before_frames: Arc<OnceLock<HeapReport>>,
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
            heap: options.heap_report.clone(),
            heap_before_frames: Arc::default(),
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
        let write = s.create_function(move |s: &mut Scope| {
            tools.write_heap(s, &report);
            tools.write(&report);
        })?;
        s.name_value("the writing of reports before os.exit", write)?;
        let os: Local<Table> = s.global("os")?;
        let exit: Local<Function> = s.get(os, "exit")?;
        let text = "local write, exit = ... return function(...) write() return exit(...) end";
        let wrap = s.compile(Chunk::new(text).name("[os.exit]").without_lines())?;
        let exit: Local<Function> = s.call(wrap, (write, exit))?;
        s.set(os, "exit", exit)
    }

    pub fn before_frames(&self, s: &mut Scope<'_>) -> Result<()> {
        if self.heap.is_some() {
            self.heap_before_frames.set(HeapReport::take(s)?).ok();
        }
        Ok(())
    }

    /// Comes before the scripts' objects are ended.
    pub fn write_heap(&self, s: &mut Scope<'_>, report: &Report) {
        let Some(path) = &self.heap else { return };
        let written = HeapReport::take(s).and_then(|heap| {
            let growth = self
                .heap_before_frames
                .get()
                .map(|before| format!("\nSince the first frame began:\n{}", heap.since(before)));
            Ok(std::fs::write(path, heap.to_string() + &growth.unwrap_or_default())?)
        });
        report.outcome(
            written.map_err(|error| error.context(format_args!("cannot write {}", path.display()))),
        );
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
