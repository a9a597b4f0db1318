//! Runs a program to its end, and reads what it cost.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};

pub struct Finished {
    pub output: String,
    /// Processor time, in the program and in the kernel.
    pub seconds: f64,
    /// The peak of resident memory.
    pub mebibytes: f64,
}

/// Fails unless the program exits with 0. Its standard error is ours.
pub fn run(command: &mut Command) -> Result<Finished, String> {
    run_allowing(command, 0)
}

/// The same, but it may also exit with `code`.
pub fn run_allowing(command: &mut Command, code: i32) -> Result<Finished, String> {
    let (status, finished) =
        wait(command).map_err(|error| format!("{}: {error}", command.get_program().display()))?;
    if status.success() || status.code() == Some(code) {
        Ok(finished)
    } else {
        Err(format!("it ended with {status}"))
    }
}

fn wait(command: &mut Command) -> io::Result<(ExitStatus, Finished)> {
    // This makes it a real fork. A child that shares our memory until `exec` inherits our peak,
    // which is above that of a small program.
    // SAFETY: the closure does nothing.
    unsafe { command.pre_exec(|| Ok(())) };
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
    let output = io::read_to_string(child.stdout.take().expect("the output is piped"));

    let mut status = 0;
    // SAFETY: `rusage` is all integers, and both pointers are to locals.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        if libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) < 0 {
            return Err(io::Error::last_os_error());
        }
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let units_per_mebibyte = if cfg!(target_vendor = "apple") { 1 << 20 } else { 1 << 10 };
    let finished = Finished {
        output: output?,
        seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        mebibytes: usage.ru_maxrss as f64 / f64::from(units_per_mebibyte),
    };
    Ok((ExitStatus::from_raw(status), finished))
}
