//! Running what the user has typed, as if it were written in a frame.
//!
//! The text becomes a function whose upvalues have the names of the frame's variables. Each is joined
//! to the real variable. A local that no closure shares has no upvalue to join, so it is copied in,
//! and copied back if it has changed.

use crate::debug::CallFrame;
use crate::literals::is_name;
use crate::{Budget, Chunk, Error, ErrorKind, Function, Local, Owner, Result, Scope, Variadic};

/// What the debugger may allocate, however full the state is.
const ROOM: usize = 16 << 20;
const NAME: &str = "(debugger)";

/// How a text is run.
#[derive(Clone, Copy)]
pub(super) struct Evaluation<'a> {
    /// Without one, it sees the game's globals.
    pub(super) frame: Option<&'a CallFrame>,
    pub(super) budget: Budget,
    pub(super) runs_scripts: bool,
}

/// Runs the debugger's own work for the game, and with some memory to spare.
pub(super) fn with_room<'s, R>(
    s: &mut Scope<'s>,
    work: impl FnOnce(&mut Scope<'s>) -> Result<R>,
) -> Result<R> {
    let needed = s.memory_used().saturating_add(ROOM);
    let tight = s.memory_limit().filter(|limit| *limit < needed);
    tight.inspect(|_| s.set_memory_limit(needed));
    let result = s.acting_for(Owner::GAME, work);
    // The work may have run code of the host's that has set a limit of its own.
    tight.filter(|_| s.memory_limit() == Some(needed)).inspect(|limit| s.set_memory_limit(*limit));
    result
}

/// Having no lines, it has no breakpoints.
fn chunk(text: String) -> Chunk<'static> {
    Chunk::new(text).name(NAME).without_lines()
}

/// A position in a text of one line would tell the user nothing, and that of the stop would mislead.
fn unplaced(error: Error) -> Error {
    if error.kind() == ErrorKind::TimeLimit {
        return Error::host("time limit exceeded: this has used up the budget of an evaluation");
    }
    let message = error.to_string();
    let rest =
        [":0: ", ":1: "].iter().find_map(|line| message.strip_prefix(NAME)?.strip_prefix(line));
    rest.map_or(error, Error::host)
}

/// Takes a text as expressions if it can be, and otherwise as statements.
fn as_statements(s: &mut Scope<'_>, text: &str) -> Result<String> {
    let text = text.strip_prefix('=').unwrap_or(text);
    // With the space, `#list` is not taken for a `#!` line.
    let mut attempt = |start: &str| {
        let code = format!("{start}{text}");
        s.scope().compile(chunk(code.clone())).map(|_| code)
    };
    attempt("return ").or_else(|as_expression| {
        let is_assignment = as_expression.to_string().ends_with("near '='");
        attempt(" ")
            .map_err(|as_statement| if is_assignment { as_statement } else { as_expression })
    })
}

impl Evaluation<'_> {
    /// The values of a text, as expressions or statements.
    pub(super) fn run_text<'s>(self, s: &mut Scope<'s>, text: &str) -> Result<Vec<Local<'s>>> {
        as_statements(s, text).and_then(|code| self.run(s, &code)).map_err(unplaced)
    }

    /// The first value of an expression.
    pub(super) fn value_of<'s>(self, s: &mut Scope<'s>, expression: &str) -> Result<Local<'s>> {
        let code = format!("return {expression}");
        // Alone, it gives a better message than within its function.
        let values = self
            .run(s, &code)
            .map_err(|error| unplaced(s.compile(chunk(code)).err().unwrap_or(error)))?;
        values.first().copied().map_or_else(|| s.create(crate::Nil), Ok)
    }

    fn run<'s>(self, s: &mut Scope<'s>, code: &str) -> Result<Vec<Local<'s>>> {
        let Some(frame) = self.frame else {
            let function = s.compile(chunk(code.to_owned()))?;
            return self.call(s, function, Vec::new());
        };
        let host = s.function_of(frame)?.ok_or_else(|| Error::host("this call has ended"))?;
        let (locals, upvalues) = (s.locals(frame)?, s.upvalues(host)?);
        let names = locals.iter().map(|it| &*it.name).chain(upvalues.iter().map(|it| &*it.name));
        let mut names: Vec<_> =
            names.filter(|name| is_name(name.as_bytes()) && code.contains(name)).collect();
        names.sort_unstable();
        names.dedup();
        let declared =
            if names.is_empty() { String::new() } else { format!("local {}", names.join(",")) };
        // A function that takes `...` has a local `arg`, which would hide the global.
        let varargs = if code.contains("...") { Some(s.varargs(frame)?) } else { None };
        let parameters = if varargs.is_some() { "..." } else { "" };
        let maker = chunk(format!("{declared} return function({parameters}) {code}\nend"));
        let environment = s.environment(host)?;
        let maker = s.compile(maker.environment(environment))?;
        let function: Local<Function> = s.under_own_budget(self.budget, |s| s.call(maker, ()))?;

        let mut copied = Vec::new();
        for (index, own) in s.upvalues(function)?.iter().enumerate() {
            if let Some(position) = locals.iter().rposition(|it| it.name == own.name) {
                if !s.join_local(function, index as u32, frame, position)? {
                    s.set_upvalue(function, index, locals[position].value)?;
                    copied.push((index, position));
                }
            } else if let Some(shared) = upvalues.iter().position(|it| it.name == own.name) {
                s.join_upvalue(function, index, host, shared)?;
            }
        }
        let values = self.call(s, function, varargs.unwrap_or_default());
        let now = s.upvalues(function)?;
        for (index, position) in copied {
            if !s.raw_equal(now[index].value, locals[position].value)? {
                s.set_local(frame, position, now[index].value)?;
            }
        }
        values
    }

    fn call<'s>(
        self,
        s: &mut Scope<'s>,
        function: Local<'s, Function>,
        arguments: Vec<Local<'s>>,
    ) -> Result<Vec<Local<'s>>> {
        let call = |s: &mut Scope<'s>| s.call::<Variadic<Local>>(function, Variadic(arguments));
        let values = match self.runs_scripts {
            true => s.under_own_budget(self.budget, call),
            false => s.without_scripts(self.budget, call),
        };
        Ok(values?.0)
    }
}
