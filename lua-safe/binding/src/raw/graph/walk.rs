//! A walk numbers all that some roots lead to, breadth first. Node 0 stands for the roots.

use crate::raw::error::{Error, Result};
use crate::raw::frame::Frame;
use crate::raw::layout::{Header, Payload, Slot, Table, Text};
use crate::raw::object::instance::Instance;
use crate::raw::state::meter::Entry;
use crate::raw::types::{Owner, Peek, Place, Scalar, Type};
use crate::raw::{ffi, slots};
use lua_sys::{LUA_TSTRING, LUA_TTABLE, LUA_TTHREAD, lua_State};
use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::{self, NonNull};

/// `LUA_TUPVAL`
const UPVALUE_TAG: c_int = LUA_TTHREAD + 2;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// All that the collector keeps. Nothing is allocated in the state.
    All,
    /// What a snapshot holds.
    Saved,
    /// The same without garbage, strings and code, in an order that no timing changes.
    Outline,
}

#[derive(Clone, Copy)]
pub(crate) enum Values<'a> {
    /// The first entries of a table that has no metatable.
    List(Place, u32),
    Places(&'a [Place]),
}

pub(crate) struct Request<'a> {
    pub(crate) mode: Mode,
    pub(crate) roots: Values<'a>,
    /// The roots after this many give a path only to what has no other.
    pub(crate) early_count: u32,
    /// Where the walk stops.
    pub(crate) named: Values<'a>,
    /// For each of those, whether it still goes on to a callback's captures.
    pub(crate) captures: &'a [bool],
    /// A table from metatables to the values that stand for them.
    pub(crate) described: Option<Place>,
}

/// What a node is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Value(Type),
    Upvalue,
    Code,
}

/// How a node refers to a value.
#[derive(Clone, Copy)]
pub(crate) enum Link<'a> {
    Root(u32),
    /// A place in the core, such as "the registry".
    Core(&'a [u8]),
    Field(Peek<'a>),
    Key,
    Upvalue(&'a [u8]),
    Local(&'a [u8]),
    Capture(u32),
    /// Such as "the metatable".
    Other(&'a [u8]),
    /// Adds nothing to a path.
    Inside,
}

#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub(crate) peek: Peek<'a>,
    /// 0 for what the collector does not manage.
    pub(crate) address: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Edge<'a> {
    pub(crate) link: Link<'a>,
    pub(crate) value: Target<'a>,
}

/// A walk. It has the frame, so the state stands still.
pub(crate) struct Graph<'g> {
    pub(super) walk: NonNull<c_void>,
    pub(super) frame: Frame<'g>,
    pub(super) is_writable: Cell<bool>,
    is_visiting: Cell<bool>,
    /// The core points to these.
    _arrays: (Vec<Slot>, Vec<Slot>, Vec<u8>),
}

unsafe extern "C" fn held(l: *mut lua_State, payload: *mut c_void, out: *mut Slot) {
    // SAFETY: the core gives its running thread, a live object, and room for this many values.
    unsafe {
        let values = Frame::new(l, ptr::null()).held_by(Instance::at(payload.cast()));
        out.copy_from_nonoverlapping(values.as_ptr(), values.len());
    }
}

/// The value must stay alive for `'a`.
unsafe fn target<'a>(value: *const Slot) -> Target<'a> {
    // SAFETY: as the caller says. From strings on, the payload is an object.
    unsafe {
        let value = slots::load(value);
        let text = || value.object::<Text>(LUA_TSTRING).map(|text| Peek::Bytes(slots::bytes(text)));
        let peek = value.scalar().map(Peek::Scalar).or_else(text).unwrap_or(Peek::Other);
        let address = if value.tag >= LUA_TSTRING { value.payload.object.addr() } else { 0 };
        Target { peek, address }
    }
}

/// What `edge` points to must stay alive for `'a`.
unsafe fn edge_of<'a>(edge: &ffi::Edge) -> Edge<'a> {
    // SAFETY: the kind says which fields are set.
    unsafe {
        let name = || CStr::from_ptr(edge.name).to_bytes();
        let link = match edge.kind {
            ffi::EDGE_LATE if !edge.name.is_null() => Link::Core(name()),
            ffi::EDGE_ROOT | ffi::EDGE_LATE => Link::Root(edge.number as u32),
            ffi::EDGE_FIELD => Link::Field(target(edge.key).peek),
            ffi::EDGE_KEY => Link::Key,
            ffi::EDGE_UPVALUE => Link::Upvalue(name()),
            ffi::EDGE_LOCAL => Link::Local(name()),
            ffi::EDGE_CAPTURE => Link::Capture(edge.number as u32),
            ffi::EDGE_OTHER => Link::Other(name()),
            _ => Link::Inside,
        };
        Edge { link, value: target(edge.value) }
    }
}

impl Frame<'_> {
    /// The table at `place`, which has no metatable and so keeps its entries alive.
    pub(super) fn plain_table(&self, place: Place) -> *mut Table {
        assert!(!self.has_metatable(place), "the table has a metatable");
        self.value(place).object(LUA_TTABLE).expect("the value is no table")
    }

    /// They stay alive for as long as no slot and no table is written.
    fn slots_of(&self, values: Values<'_>) -> Vec<Slot> {
        let (list, count) = match values {
            Values::Places(places) => return places.iter().map(|it| self.value(*it)).collect(),
            Values::List(list, count) => (self.plain_table(list), count),
        };
        // SAFETY: the table is alive, and the slot is its own.
        let item = |key: u32| unsafe {
            let slot = slots::find(self.l, list, Peek::Scalar(Scalar::Number(key.into())));
            slot.filter(|slot| !slot.is_null()).map_or(Slot::NIL, |slot| slots::load(slot))
        };
        (1..=count).map(item).collect()
    }

    /// Only [`Mode::All`] can be used while a script is running.
    pub(crate) fn walk(&mut self, request: &Request<'_>) -> Result<Graph<'_>> {
        assert!(request.mode == Mode::All || self.is_outermost(), "a script is running");
        self.ensure(2)?;
        self.enter(Entry::HostOperation);
        let (roots, named) = (self.slots_of(request.roots), self.slots_of(request.named));
        let captures: Vec<u8> = request.captures.iter().map(|it| u8::from(*it)).collect();
        assert!(captures.len() == named.len());
        let count = |count: usize| c_int::try_from(count).map_err(|_| Error::out_of_memory());
        let core = ffi::WalkRequest {
            mode: match request.mode {
                Mode::All => ffi::WALK_ALL,
                Mode::Saved => ffi::WALK_SAVED,
                Mode::Outline => ffi::WALK_OUTLINE,
            },
            roots: roots.as_ptr(),
            root_count: count(roots.len())?,
            early_count: count(request.early_count as usize)?,
            named: named.as_ptr(),
            captures: captures.as_ptr(),
            named_count: count(named.len())?,
            described: request.described.map_or(ptr::null_mut(), |it| self.plain_table(it)),
            held,
        };
        // SAFETY: the values are anchored, and the graph keeps the arrays.
        let walk = NonNull::new(unsafe { ffi::lsafe_walk(self.l, &core) });
        Ok(Graph {
            walk: walk.ok_or_else(Error::out_of_memory)?,
            frame: self.nested(),
            is_writable: Cell::new(request.mode == Mode::Saved),
            is_visiting: Cell::new(false),
            _arrays: (roots, named, captures),
        })
    }

    pub(crate) fn collect_quietly(&mut self) {
        self.collect_mail();
        // SAFETY: it never raises, and is as any allocation's collection.
        unsafe { ffi::lsafe_collect_quietly(self.l) }
    }

    /// The text of the chunk that a function is from.
    pub(crate) fn source_text(&self, function: Place) -> Option<&[u8]> {
        let mut size = 0;
        // SAFETY: it takes any value, and nothing can collect while `self` is borrowed.
        unsafe {
            let text = ffi::lsafe_source_text(&self.value(function), &mut size);
            (!text.is_null()).then(|| std::slice::from_raw_parts(text.cast(), size))
        }
    }
}

impl Graph<'_> {
    pub(crate) fn len(&self) -> u32 {
        // SAFETY: the walk is alive.
        unsafe { ffi::lsafe_walk_count(self.walk.as_ptr()) }
    }

    pub(crate) fn find(&self, address: usize) -> Option<u32> {
        let object = ptr::without_provenance(address);
        // SAFETY: the address is only compared.
        Some(unsafe { ffi::lsafe_walk_find(self.walk.as_ptr(), object) }).filter(|node| *node != 0)
    }

    fn node(&self, node: u32) -> ffi::Node {
        assert!((1..self.len()).contains(&node), "there is no such node");
        let mut out = MaybeUninit::uninit();
        // SAFETY: the node is there, and the core fills in every field.
        unsafe {
            ffi::lsafe_walk_node(self.walk.as_ptr(), node, out.as_mut_ptr());
            out.assume_init()
        }
    }

    /// The node that it was first reached from.
    pub(crate) fn parent(&self, node: u32) -> u32 {
        self.node(node).parent
    }

    pub(crate) fn address(&self, node: u32) -> usize {
        self.node(node).object.addr()
    }

    pub(crate) fn payer(&self, node: u32) -> Owner {
        self.frame.state().meter.ledger.owner(self.node(node).payer)
    }

    /// In bytes, with what is counted for an object's Rust value.
    pub(crate) fn size(&self, node: u32) -> usize {
        self.node(node).size + self.instance(node).map_or(0, Instance::reserved_bytes)
    }

    fn slot(&self, node: u32) -> Slot {
        let object: *mut Header = self.node(node).object;
        // SAFETY: the object is alive.
        let tag = unsafe { (*object).tag }.into();
        Slot { payload: Payload { object }, tag }
    }

    pub(crate) fn shape(&self, node: u32) -> Shape {
        match self.slot(node).tag {
            UPVALUE_TAG => Shape::Upvalue,
            tag if tag > LUA_TTHREAD => Shape::Code,
            tag => Shape::Value(Type::from_tag(tag)),
        }
    }

    /// The chunk's name and the first line, if it is code that has lines.
    pub(crate) fn code_place(&self, node: u32) -> Option<(&[u8], u32)> {
        let mut code = MaybeUninit::uninit();
        // SAFETY: the node is code, which keeps its name alive, and the core fills in every field.
        (self.shape(node) == Shape::Code).then(|| unsafe {
            ffi::lsafe_describe_code(self.node(node).object.cast(), code.as_mut_ptr());
            let ffi::Code { name, name_size, size, first_line, .. } = code.assume_init();
            (size > 0)
                .then(|| (std::slice::from_raw_parts(name.cast(), name_size), first_line as u32))
        })?
    }

    /// The name of its class, if it is an object.
    pub(crate) fn class_name(&self, node: u32) -> Option<&str> {
        self.instance(node).map(|object| object.class().behaviour.name.as_str())
    }

    fn instance(&self, node: u32) -> Option<Instance<'_>> {
        // SAFETY: nothing is collected while the graph lives.
        unsafe { Instance::of(self.slot(node)) }
    }

    /// Whether it is named, a callback, or an object.
    pub(crate) fn is_external(&self, node: u32) -> bool {
        // SAFETY: the node is there.
        (1..self.len()).contains(&node)
            && unsafe { ffi::lsafe_walk_is_external(self.walk.as_ptr(), node) } != 0
    }

    /// `visit` must not call this again.
    pub(crate) fn edges<'a>(&'a self, node: u32, mut visit: impl FnMut(Edge<'a>)) {
        unsafe extern "C" fn call(data: *mut c_void, edge: *const ffi::Edge) {
            // SAFETY: both are what `edges` and the core have given.
            unsafe { (*data.cast::<&mut dyn FnMut(&ffi::Edge)>())(&*edge) }
        }
        assert!(node < self.len(), "there is no such node");
        assert!(!self.is_visiting.replace(true), "the edges of another node are being visited");
        let mut panic = None;
        let mut catching: &mut dyn FnMut(&ffi::Edge) = &mut |edge| {
            if panic.is_none() {
                // SAFETY: nothing is collected while the graph lives.
                panic = catch_unwind(AssertUnwindSafe(|| visit(unsafe { edge_of(edge) }))).err();
            }
        };
        // SAFETY: the node is there, no other visit is going on, and no panic gets out of `call`.
        unsafe {
            ffi::lsafe_walk_edges(self.walk.as_ptr(), node, call, (&raw mut catching).cast())
        };
        self.is_visiting.set(false);
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }

    /// `[-0, +1, m]` Ends the walk with a list of the external values, in the order of their nodes.
    pub(crate) fn push_externals(self) -> Result<()> {
        // SAFETY: `walk` has made room, and the walk is not used again.
        let is_pushed = unsafe { ffi::lsafe_walk_push_externals(self.walk.as_ptr()) } != 0;
        if is_pushed { Ok(()) } else { Err(Error::out_of_memory()) }
    }
}

impl Drop for Graph<'_> {
    fn drop(&mut self) {
        // SAFETY: it is freed once.
        unsafe { ffi::lsafe_walk_free(self.walk.as_ptr()) }
    }
}
