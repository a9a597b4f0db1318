//! `--dap`: the Debug Adapter Protocol on standard input and output.

mod capture;

use crate::options::{Level, Options, check_tool_files};
use crate::process::{self, Stream};
use capture::Capture;
use lua_safe::debugger::{Debugger, Launch, Launcher};
use lua_safe::{Chunk, Error, Local, Result, Scope, Table};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

/// The process, as the debugger sees it.
struct Process {
    /// Whether the command line gives it something to run without a script.
    has_work: bool,
    tool_files: Vec<PathBuf>,
    /// What is written to standard output and standard error.
    captures: OnceLock<[Capture; 2]>,
}

impl Launcher for Process {
    fn prepare(&self, launch: &Launch) -> Result<()> {
        let folder = launch.cwd.clone().unwrap_or_else(|| ".".into());
        if !folder.is_dir() {
            return Err(Error::host(format!("'cwd' is no folder: {}", folder.display())));
        }
        match &launch.program {
            None if !self.has_work => Err(Error::host("'launch' needs a 'program'")),
            Some(program) if !folder.join(program).is_file() => {
                Err(Error::host(format!("'program' is no file: {}", program.display())))
            }
            program => {
                let script = program.as_ref().map(|program| folder.join(program));
                let files = self.tool_files.iter().map(|file| folder.join(file));
                check_tool_files(files, script.as_deref()).map_err(Error::host)?;
                Ok(std::env::set_current_dir(folder)?)
            }
        }
    }

    fn flush(&self) {
        process::flush_c_streams();
        // If that fails, so has the script's own `print`.
        io::stdout().flush().ok();
        self.captures.get().into_iter().flatten().for_each(Capture::drain);
    }

    fn end(&self) -> ! {
        std::process::exit(0)
    }
}

/// A client that has launched a script.
#[derive(Clone)]
pub struct Session(Debugger, Arc<Process>);

impl Session {
    /// Waits for the client's `launch`, and puts its script into the options. From then on, all that
    /// the process writes goes to the client as events, and scripts find standard input empty.
    pub fn start(s: &mut Scope<'_>, options: &mut Options) -> Result<Session> {
        let (input, output) = process::take_standard_streams()?;
        let (out, errors) =
            (process::pipe_from(Stream::Output)?, process::pipe_from(Stream::Errors)?);
        let (has_work, tool_files) =
            (options.has_other_code(), options.tool_files().cloned().collect());
        let process = Arc::new(Process { has_work, tool_files, captures: OnceLock::new() });
        let debugger = Debugger::serve(s, input, output, process.clone())?;

        let to_client = debugger.clone();
        let out = Capture::start(out, move |text| to_client.print(text));
        let (to_client, earlier) = (debugger.clone(), out.clone());
        let errors = Capture::start(errors, move |text| {
            earlier.drain();
            to_client.print_error(text);
        });
        process.captures.get_or_init(|| [out, errors]);

        let session = Session(debugger, process);
        if options.level() != Level::Sandbox {
            s.run(Chunk::new("io.stdout:setvbuf('line')").without_lines())?;
            let (os, ending): (Local<Table>, _) = (s.global("os")?, session.clone());
            let exit = move |status: Option<f64>| -> Result<()> {
                ending.exit(status.unwrap_or(0.0) as i32)
            };
            s.register_in(os, "exit", exit)?;
        }
        let Launch { program, args, .. } = session.0.wait_for_launch();
        if let Some(program) = program {
            options.script =
                [program.into()].into_iter().chain(args.into_iter().map(Into::into)).collect();
        }
        Ok(session)
    }

    /// Reports the status. The process ends when the client disconnects.
    pub fn exit(&self, status: i32) -> ! {
        self.1.flush();
        self.0.report_exit(status);
        loop {
            std::thread::park();
        }
    }
}

/// `--attach`: passes messages between the client and a game, until either leaves.
pub fn relay(port: u16) -> Result<()> {
    let mut from_game = Debugger::connect(port)?;
    let mut to_game = from_game.try_clone()?;
    std::thread::spawn(move || {
        // However the client's side ends, the game then hangs up.
        io::copy(&mut io::stdin(), &mut to_game).ok();
        to_game.shutdown(std::net::Shutdown::Write)
    });
    let mut bytes = [0; 8192];
    while let Ok(count @ 1..) = from_game.read(&mut bytes) {
        io::stdout().write_all(&bytes[..count])?;
        io::stdout().flush()?;
    }
    Ok(())
}
