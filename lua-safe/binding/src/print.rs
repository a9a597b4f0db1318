//! Where the output of scripts goes: that of `print`, and of the sandbox's `io`.

use crate::{Error, Function, Local, Result, Scope, Table, Variadic};
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Where the registry keeps the function that the core's `output_library.c` writes with.
const WRITER: &str = "_OUTPUT";
/// Where it keeps the `print` that goes with that, to tell whether the global has been replaced.
const PRINT: &str = "lua-safe.print";
/// A line that has no end yet is held outside the memory limit, so it is cut at this length.
const LONGEST_OPEN_LINE: usize = 1 << 20;

trait Sink: Send {
    /// Writes `text` and a line end.
    fn line(&mut self, text: &[u8]) -> Result<()>;
    fn write(&mut self, text: &[u8]) -> Result<()>;
    fn flush(&mut self) -> Result<()>;
}

/// The sink of [`Scope::set_output`].
struct Stream<W>(W);

fn cannot_print(cause: io::Error) -> Error {
    Error::io("cannot print", cause)
}

impl<W: Write + Send> Sink for Stream<W> {
    fn line(&mut self, text: &[u8]) -> Result<()> {
        self.write(text).and_then(|()| self.write(b"\n"))
    }

    fn write(&mut self, text: &[u8]) -> Result<()> {
        self.0.write_all(text).map_err(cannot_print)
    }

    fn flush(&mut self) -> Result<()> {
        self.0.flush().map_err(cannot_print)
    }
}

/// Rust's standard output, so that the scripts' lines and the host's come in order.
struct Standard {
    /// A script with the whole of `io` may have left some output in C's buffer.
    has_files: bool,
}

impl Standard {
    fn lock(&self) -> impl Write {
        crate::raw::standard_output(self.has_files)
    }
}

impl Sink for Standard {
    fn line(&mut self, text: &[u8]) -> Result<()> {
        let mut out = self.lock();
        out.write_all(text).and_then(|()| out.write_all(b"\n")).map_err(cannot_print)
    }

    fn write(&mut self, text: &[u8]) -> Result<()> {
        self.lock().write_all(text).map_err(cannot_print)
    }

    fn flush(&mut self) -> Result<()> {
        self.lock().flush().map_err(cannot_print)
    }
}

/// The sink of [`Scope::set_print`], which takes whole lines.
struct Lines<F: FnMut(&[u8]) -> Result<()> + Send> {
    take: F,
    /// What has been written since the last line end.
    open: Vec<u8>,
}

impl<F: FnMut(&[u8]) -> Result<()> + Send> Sink for Lines<F> {
    fn line(&mut self, text: &[u8]) -> Result<()> {
        if self.open.is_empty() {
            return (self.take)(text);
        }
        let mut line = std::mem::take(&mut self.open);
        line.extend_from_slice(text);
        (self.take)(&line)
    }

    fn write(&mut self, text: &[u8]) -> Result<()> {
        for piece in text.split_inclusive(|byte| *byte == b'\n') {
            match piece.strip_suffix(b"\n") {
                Some(line) => self.line(line)?,
                None if self.open.len() + piece.len() > LONGEST_OPEN_LINE => self.line(piece)?,
                None => self.open.extend_from_slice(piece),
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        if self.open.is_empty() { Ok(()) } else { self.line(b"") }
    }
}

impl<F: FnMut(&[u8]) -> Result<()> + Send> Drop for Lines<F> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            // No script is left to raise an error in.
            let _ = self.flush();
        }
    }
}

#[derive(Clone)]
struct Output(Arc<Mutex<dyn Sink>>);

/// The output that the next mod gets.
#[derive(Default)]
struct Current(Mutex<Option<Output>>);

fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Output is slow, and a script should not get much of it for little of its budget.
fn charge(s: &mut Scope<'_>, calls: usize, text: &[u8]) -> Result<()> {
    s.charge(calls.saturating_mul(200).saturating_add(text.len() / 4))
}

impl Output {
    /// Makes `sink` the one that the sandbox's `io` writes to.
    fn install(s: &mut Scope<'_>, sink: impl Sink + 'static) -> Result<Output> {
        let output = Output(Arc::new(Mutex::new(sink)));
        let (s, held) = (&mut *s.scope(), output.clone());
        let writer = s.create_function(move |s: &mut Scope, text: Option<&[u8]>| {
            let Some(text) = text else {
                return charge(s, 1, b"").and_then(|()| lock(&held.0).flush());
            };
            charge(s, text.split_inclusive(|byte| *byte == b'\n').count(), text)?;
            lock(&held.0).write(text)
        })?;
        let registry = s.registry()?;
        s.raw_set(registry, WRITER, writer)?;
        let former = lock(&s.singleton::<Current>().0).replace(output.clone());
        drop(former);
        Ok(output)
    }

    fn replace_print(self, s: &mut Scope<'_>) -> Result<()> {
        let s = &mut *s.scope();
        s.register("print", move |s: &mut Scope, values: Variadic<Local>| {
            let tostring = s.global("tostring")?;
            self.print(s, tostring, &values)
        })?;
        let (registry, print): (_, Option<Local>) = (s.registry()?, s.global("print")?);
        s.raw_set(registry, PRINT, print)
    }

    fn print(
        &self,
        s: &mut Scope<'_>,
        tostring: Option<Local<'_>>,
        values: &[Local<'_>],
    ) -> Result<()> {
        let line = join(s, tostring, values)?;
        charge(s, 1, line)?;
        lock(&self.0).line(line)
    }
}

/// Sends output to Rust's standard output. With `keeps_print`, the globals keep the core's `print`.
pub(crate) fn install(s: &mut Scope<'_>, has_files: bool, keeps_print: bool) -> Result<()> {
    let output = Output::install(s, Standard { has_files })?;
    if keeps_print { Ok(()) } else { output.replace_print(s) }
}

/// Gives a mod a `print` that uses the mod's `tostring`, or else what has replaced the game's.
pub(crate) fn install_in(s: &mut Scope<'_>, environment: Local<'_, Table>) -> Result<()> {
    let (registry, globals) = (s.registry()?, s.globals()?);
    let ours: Local = s.raw_get(registry, PRINT)?;
    let games: Local = s.raw_get(globals, "print")?;
    let output = lock(&s.singleton::<Current>().0).clone();
    let (true, Some(output)) = (s.raw_equal(ours, games)?, output) else {
        return s.raw_set(environment, "print", games);
    };
    let print: Local<Function> =
        s.create_function_with(environment, move |s: &mut Scope, values: Variadic<Local>| {
            let environment: Local<Table> = s.captured(0)?;
            let tostring = s.get(environment, "tostring")?;
            output.print(s, tostring, &values)
        })?;
    #[cfg(feature = "snapshot")]
    s.name_registered(environment, "print", print)?;
    s.raw_set(environment, "print", print)
}

impl Scope<'_> {
    /// Replaces `print`. For each call, `sink` gets the arguments as `tostring` gives them, joined
    /// by tabs, with no line end. An error of the sink is raised in the script.
    ///
    /// It also gets each line that the sandbox's `io` writes. A line with no end comes when the
    /// script flushes, when it passes 1 MiB, or when the state is closed. Mods that
    /// [exist already](Self::create_environment) keep the output that they have.
    ///
    /// ```
    /// # let mut lua = lua_safe::Lua::new()?;
    /// # let mut s = lua.scope();
    /// let (console, lines) = std::sync::mpsc::channel();
    /// s.set_print(move |line| console.send(line.to_vec()).map_err(lua_safe::Error::external))?;
    /// s.run("print('hp', 7, nil)")?;
    /// assert_eq!(lines.recv().unwrap(), b"hp\t7\tnil");
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn set_print(
        &mut self,
        sink: impl FnMut(&[u8]) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        Output::install(self, Lines { take: sink, open: Vec::new() })?.replace_print(self)
    }

    /// Like [`set_print`](Self::set_print), for a file or another stream. It gets the exact bytes,
    /// line ends included, and `io.flush` flushes it.
    ///
    /// ```
    /// # let mut lua = lua_safe::Lua::new()?;
    /// # let mut s = lua.scope();
    /// s.set_output(std::io::stderr())?;
    /// s.run("io.write('loading... ') print('done')")?;
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn set_output(&mut self, stream: impl Write + Send + 'static) -> Result<()> {
        Output::install(self, Stream(stream))?.replace_print(self)
    }
}

/// The line is put together in Lua, where it counts against the memory limit. As in stock Lua, a
/// script that replaces `tostring` changes what `print` shows.
fn join<'s>(
    s: &mut Scope<'s>,
    tostring: Option<Local<'_>>,
    values: &[Local<'_>],
) -> Result<&'s [u8]> {
    let start = s.frame.top();
    for (position, value) in values.iter().enumerate() {
        if position > 0 {
            s.frame.push("\t")?;
        }
        if let Some(tostring) = tostring {
            s.frame.push_all((tostring, *value))?;
            s.frame.call(1, Some(1))?;
        } else {
            s.frame.push(*value)?;
            s.frame.stringify()?;
        }
        let text = crate::raw::Place::Slot(s.frame.top() - 1);
        match s.frame.type_of(text) {
            crate::Type::String => {}
            crate::Type::Number => s.frame.stringify()?,
            _ => {
                return Err(Error::new(
                    crate::ErrorKind::Runtime,
                    "'tostring' must return a string to 'print'",
                ));
            }
        }
    }
    s.frame.concat(s.frame.top() - start)?;
    Ok(s.frame.pinned_bytes(start).unwrap_or_default())
}
