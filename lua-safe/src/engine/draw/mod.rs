//! The commands that scripts hand to the host's renderer.

use crate::engine::handlers::Dispatcher;
use crate::engine::hooks::Hooks;
use crate::engine::util::{keep_unnamed, lock, numbered};
use crate::limits::Reservation;
use crate::{Error, ErrorKind, FromLua, Function, Local, Owned, Result, Scope, Type};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

pub(super) fn load(s: &mut Scope<'_>, dispatcher: &Dispatcher) -> Result<()> {
    dispatcher.load(s, "draw", include_str!("draw.lua"))
}

/// The host's type for one thing to draw. Scripts give a value that converts to it.
pub trait DrawCommand: FromLua + Send + 'static {
    /// The bytes that it owns on the heap, such as a text's. They count against the memory limit.
    fn heap_size(&self) -> usize {
        0
    }
}

/// Collects what scripts draw. The hooks `Draw`, `PostDraw` and `GUIDraw` get a buffer, and call
/// `buffer:Add(command)`. A command that does not convert is an error at that line.
///
/// ```
/// use lua_safe::engine::{DrawBuffer, DrawCommand, Engine, ErrorSink};
/// use lua_safe::{FromLua, Lua};
///
/// #[derive(Debug, FromLua, PartialEq)]
/// struct Dot { x: f32, y: f32 }
///
/// impl DrawCommand for Dot {}
///
/// let mut lua = Lua::new()?;
/// let mut s = lua.scope();
/// let engine = Engine::new(&mut s, ErrorSink::default())?;
/// let mut buffer = DrawBuffer::new(&mut s, engine.hooks())?;
/// s.run("Hooks:Add('Draw', 'sun', function(_, buffer) buffer:Add { x = 3, y = 4 } end)")?;
/// let dots: &[Dot] = buffer.draw(&mut s)?;
/// assert_eq!(dots, [Dot { x: 3.0, y: 4.0 }]);
/// # Ok::<(), lua_safe::Error>(())
/// ```
pub struct DrawBuffer<C> {
    dispatcher: Dispatcher,
    /// What scripts see.
    proxy: Owned,
    end_layer: Owned<Function>,
    /// Holds the list while the hooks run, which is when scripts may add to it.
    open: Open<C>,
    list: List<C>,
}

struct List<C> {
    commands: Vec<C>,
    /// The number of commands after `Draw` and after `PostDraw`, for those that have finished.
    ends: Vec<usize>,
    heap: usize,
    reservation: Reservation,
}

impl<C> Default for List<C> {
    fn default() -> Self {
        List {
            commands: Vec::new(),
            ends: Vec::new(),
            heap: 0,
            reservation: Reservation::default(),
        }
    }
}

impl<C: DrawCommand> List<C> {
    fn push(&mut self, s: &mut Scope<'_>, command: C) -> Result<()> {
        let (length, capacity) = (self.commands.len(), self.commands.capacity());
        let capacity = if length < capacity { capacity } else { (length * 2).max(16) };
        let heap = self.heap.saturating_add(command.heap_size());
        let bytes = capacity.saturating_mul(size_of::<C>()).saturating_add(heap);
        if bytes > self.reservation.bytes() {
            self.reservation.resize(s, bytes)?;
        }
        self.heap = heap;
        self.commands.reserve_exact(capacity - length);
        self.commands.push(command);
        Ok(())
    }

    /// Keeps room for about as many commands as the last frame had.
    fn clear(&mut self, s: &mut Scope<'_>, room: usize) -> Result<()> {
        self.commands.clear();
        self.commands.shrink_to(room);
        self.ends.clear();
        self.heap = 0;
        self.reservation.resize(s, self.commands.capacity() * size_of::<C>())
    }
}

struct Open<C>(Arc<Mutex<Option<List<C>>>>);

impl<C> Open<C> {
    fn lock(&self) -> MutexGuard<'_, Option<List<C>>> {
        lock(&self.0)
    }

    fn share(&self) -> Self {
        Open(Arc::clone(&self.0))
    }
}

impl<C: DrawCommand> DrawBuffer<C> {
    /// An empty buffer.
    pub fn new(s: &mut Scope<'_>, hooks: &Hooks) -> Result<Self> {
        let s = &mut *s.scope();
        let open = Open::<C>(Arc::default());
        let target = open.share();
        let add = s.create_function(move |s: &mut Scope, buffer: Local, command: Local| {
            if s.type_of(buffer)? != Type::UserData {
                return Err(
                    Error::mismatch("the buffer; write ':Add'", s.type_of(buffer)?).in_argument(1)
                );
            }
            let command: C = s.read(command).map_err(|error| error.in_argument(2))?;
            match target.lock().as_mut() {
                Some(list) => list.push(s, command),
                None => {
                    let message = "commands can be added only during Draw, PostDraw and GUIDraw";
                    Err(Error::new(ErrorKind::Runtime, message))
                }
            }
        })?;
        let target = open.share();
        let end_layer = s.create_function(move || {
            if let Some(list) = target.lock().as_mut() {
                list.ends.push(list.commands.len());
            }
        })?;
        let proxy: Owned = hooks.0.call(s, ("draw", "new_buffer"), add)?;
        let (globals, name) = (s.globals()?, numbered(s, "draw buffer"));
        s.name_value_in(globals, &name, &proxy)?;
        s.name_value_in(globals, &format!("{name}.Add"), add)?;
        let end_layer = keep_unnamed(s, end_layer)?;
        Ok(DrawBuffer {
            dispatcher: hooks.0.clone(),
            proxy,
            end_layer,
            open,
            list: List::default(),
        })
    }

    /// Calls the three hooks, entering Lua once, and gives the commands that they added, in order.
    pub fn draw(&mut self, s: &mut Scope<'_>) -> Result<&[C]> {
        struct Close<'a, C>(&'a Open<C>, &'a mut List<C>);
        impl<C> Drop for Close<'_, C> {
            fn drop(&mut self) {
                *self.1 = self.0.lock().take().unwrap_or_default();
            }
        }

        let room = self.list.commands.len() * 2;
        self.list.clear(s, room)?;
        *self.open.lock() = Some(std::mem::take(&mut self.list));
        let close = Close(&self.open, &mut self.list);
        let arguments = (&self.proxy, &self.end_layer);
        self.dispatcher.call::<()>(&mut s.scope(), ("draw", "run"), arguments)?;
        drop(close);
        Ok(&self.list.commands)
    }

    /// The commands of the last [`draw`](Self::draw), split into those of `Draw`, `PostDraw` and
    /// `GUIDraw`. If it failed, they are the commands that were added before the failure.
    pub fn layers(&self) -> [&[C]; 3] {
        let List { commands, ends, .. } = &self.list;
        let end = |layer: usize| ends.get(layer).copied().unwrap_or(commands.len());
        [&commands[..end(0)], &commands[end(0)..end(1)], &commands[end(1)..]]
    }
}

impl<C> fmt::Debug for DrawBuffer<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DrawBuffer").field("len", &self.list.commands.len()).finish_non_exhaustive()
    }
}
