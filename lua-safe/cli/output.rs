//! The sandbox's standard output, which is buffered unless it is a terminal.

use lua_safe::{Result, Scope};
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Clone, Debug)]
pub struct Output(Arc<Mutex<BufWriter<Stdout>>>);

impl Output {
    pub fn new() -> Output {
        Output(Arc::new(Mutex::new(BufWriter::new(io::stdout()))))
    }

    fn writer(&self) -> MutexGuard<'_, BufWriter<Stdout>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take_over_print(&self, s: &mut Scope<'_>) -> Result<()> {
        if io::stdout().is_terminal() {
            return Ok(());
        }
        s.set_output(self.clone())
    }

    pub fn line(&self, line: &[u8]) -> io::Result<()> {
        let mut writer = self.writer();
        writer.write_all(line)?;
        writer.write_all(b"\n")
    }

    pub fn flush(&self) -> io::Result<()> {
        self.writer().flush()
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}
