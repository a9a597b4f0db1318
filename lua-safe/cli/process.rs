//! Settings that affect the whole process, and so belong in the command and not in the library.
#![allow(unsafe_code)]

use lua_safe::{Builder, Error, Result, Scope};
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::sync::atomic::{AtomicBool, Ordering};

pub fn allow_everything(builder: Builder) -> Builder {
    // SAFETY: with `--unsafe` the user vouches for the scripts, as with stock `lua`.
    unsafe { builder.everything() }
}

/// Rust ignores `SIGPIPE`. With the default back, `lua-safe script | head` ends quietly.
#[cfg(unix)]
pub fn end_on_closed_pipe() {
    // SAFETY: no other thread exists yet, and the default action needs no handler.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
}

#[cfg(not(unix))]
pub fn end_on_closed_pipe() {}

#[derive(Clone, Copy, Debug)]
pub enum Stream {
    Input = 0,
    Output = 1,
    Errors = 2,
}

/// Makes a standard stream lead to `file`, for Rust, for C and for the processes that scripts start.
#[cfg(unix)]
fn redirect(stream: Stream, file: impl Into<std::os::fd::OwnedFd>) -> io::Result<()> {
    use std::os::fd::AsRawFd;
    // SAFETY: both descriptors are open, and the standard one stays so.
    let outcome = unsafe { libc::dup2(file.into().as_raw_fd(), stream as i32) };
    if outcome < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

#[cfg(windows)]
fn redirect(stream: Stream, file: impl Into<std::os::windows::io::OwnedHandle>) -> io::Result<()> {
    use std::os::windows::io::IntoRawHandle;
    // SAFETY: the C library takes the handle over. In a console program, its `dup2` also sets the
    // system's standard handle.
    let outcome = unsafe {
        libc::dup2(libc::open_osfhandle(file.into().into_raw_handle() as _, 0), stream as i32)
    };
    if outcome < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Gives standard input and output as files that no script inherits, and leaves the input empty.
pub fn take_standard_streams() -> io::Result<(File, File)> {
    #[cfg(unix)]
    let taken = {
        use std::os::fd::AsFd;
        (io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?)
    };
    #[cfg(windows)]
    let taken = {
        use std::os::windows::io::AsHandle;
        (
            io::stdin().as_handle().try_clone_to_owned()?,
            io::stdout().as_handle().try_clone_to_owned()?,
        )
    };
    let (empty, _) = io::pipe()?;
    redirect(Stream::Input, empty)?;
    Ok((taken.0.into(), taken.1.into()))
}

/// Makes a standard stream write to a new pipe, and gives both ends.
pub fn pipe_from(stream: Stream) -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    redirect(stream, writer.try_clone()?)?;
    Ok((reader, writer))
}

pub fn flush_c_streams() {
    // SAFETY: null stands for all output streams.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

/// Ctrl-C, for a run that has something left to do after it.
pub struct CtrlC;

static IS_CAUGHT: AtomicBool = AtomicBool::new(false);
static WAS_PRESSED: AtomicBool = AtomicBool::new(false);

impl CtrlC {
    /// The status that shells give a process which Ctrl-C has ended.
    pub const STATUS: u8 = 130;

    /// From now on it interrupts the script. If that does not help, as while it reads, a second
    /// one ends the process.
    pub fn catch(s: &Scope<'_>) -> Result<()> {
        let interrupter = s.interrupter();
        let interrupt = move || match WAS_PRESSED.swap(true, Ordering::Relaxed) {
            false => interrupter.interrupt(),
            true => std::process::exit(CtrlC::STATUS.into()),
        };
        match IS_CAUGHT.swap(true, Ordering::Relaxed) {
            false => ctrlc::set_handler(interrupt).map_err(Error::external),
            true => Ok(()),
        }
    }

    pub fn was_pressed() -> bool {
        WAS_PRESSED.load(Ordering::Relaxed)
    }

    pub fn forget(s: &Scope<'_>) {
        WAS_PRESSED.store(false, Ordering::Relaxed);
        s.interrupter().clear();
    }
}
