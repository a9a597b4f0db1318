//! The `print` function.

use crate::{Error, Local, Result, Scope, Variadic};
use std::io::Write;
use std::sync::{Mutex, PoisonError};

/// Makes `print` write through Rust's standard output, so that its lines and the host's come in
/// order. A script with `io` may have left some of its own in C's buffer.
pub(crate) fn install(s: &mut Scope<'_>, has_io: bool) -> Result<()> {
    s.set_print(move |line| {
        if has_io {
            crate::raw::flush_c_streams();
        }
        let mut out = std::io::stdout().lock();
        out.write_all(line)
            .and_then(|()| out.write_all(b"\n"))
            .map_err(|cause| Error::io("cannot print", cause))
    })
}

impl Scope<'_> {
    /// Replaces `print`. For each call, `sink` gets the arguments as `tostring` gives them, joined
    /// by tabs, with no line end. An error of the sink is raised in the script.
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
        let sink = Mutex::new(sink);
        self.register("print", move |s: &mut Scope, values: Variadic<Local>| {
            let line = join(s, &values)?;
            sink.lock().unwrap_or_else(PoisonError::into_inner)(line)
        })
    }
}

/// The line is put together in Lua, where it counts against the memory limit.
fn join<'s>(s: &mut Scope<'s>, values: &[Local<'_>]) -> Result<&'s [u8]> {
    // As in stock Lua, a script that replaces `tostring` changes what `print` shows.
    let tostring: Option<Local> = s.global("tostring")?;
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
    let line = s.frame.pinned_bytes(start).unwrap_or_default();
    // Output is slow, and a script should not get much of it for little of its budget.
    s.charge(200 + line.len() / 4)?;
    Ok(line)
}
