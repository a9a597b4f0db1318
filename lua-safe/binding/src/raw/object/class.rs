//! A state's record of a class, and the projections from a value to a field or a base class.

use super::behaviour::{Behaviour, Property};
use super::form::{Boxed, Form};
use super::tie::Tie;
use super::walk::Walk;
use crate::raw::error::Result;
use crate::raw::ffi;
use crate::raw::frame::Frame;
use crate::raw::layout::{Slot, Table};
use crate::raw::owned;
use crate::raw::owned::Owned;
use crate::raw::state::State;
use crate::raw::state::classes::{Classes, TypeHasher};
use crate::raw::types::{Place, Scalar};
use lua_sys::LUA_TTABLE;
use std::any::{Any, TypeId};
use std::cell::{Cell, OnceCell};
use std::ffi::{c_int, c_void};
use std::hash::{Hash, Hasher};
use std::ptr::NonNull;
use std::rc::Rc;

const LARGEST_INLINE: usize = 256;

/// Whether a `T` can lie in the userdata itself, which is 8-aligned and is freed with no call.
pub(super) const fn can_be_inline<T>() -> bool {
    !std::mem::needs_drop::<T>() && align_of::<T>() <= 8 && size_of::<T>() <= LARGEST_INLINE
}

type Step = Box<dyn Fn(NonNull<()>) -> NonNull<()> + Send>;

/// Maps a reference to a value to a reference into it: to a field, or to its base class part.
pub(crate) struct Projection {
    pub(super) from: TypeId,
    pub(super) to: TypeId,
    shared: Step,
    exclusive: Option<Step>,
}

impl Projection {
    pub(crate) fn new<T: 'static, U: 'static>(get: impl Fn(&T) -> &U + Send + 'static) -> Self {
        // SAFETY: `apply` gives a `T` that is borrowed.
        let shared =
            move |value: NonNull<()>| NonNull::from(get(unsafe { value.cast().as_ref() })).cast();
        let (from, to) = (TypeId::of::<T>(), TypeId::of::<U>());
        Projection { from, to, shared: Box::new(shared), exclusive: None }
    }

    pub(crate) fn writable<T: 'static, U: 'static>(
        get: impl Fn(&T) -> &U + Send + 'static,
        get_mut: impl Fn(&mut T) -> &mut U + Send + 'static,
    ) -> Self {
        let exclusive = move |value: NonNull<()>| {
            // SAFETY: `apply` gives a `T` that is borrowed exclusively.
            NonNull::from(get_mut(unsafe { value.cast().as_mut() })).cast()
        };
        Projection { exclusive: Some(Box::new(exclusive)), ..Self::new(get) }
    }

    pub(crate) fn target(&self) -> TypeId {
        self.to
    }

    pub(crate) fn is_writable(&self) -> bool {
        self.exclusive.is_some()
    }

    /// `value` must be of the type `from`, and be borrowed as `write` says. The result is of the
    /// type `to`, and takes its place in that borrow.
    #[inline]
    pub(super) unsafe fn apply(&self, value: NonNull<()>, write: bool) -> Option<NonNull<()>> {
        Some(if write { self.exclusive.as_ref()?(value) } else { (self.shared)(value) })
    }
}

/// Visits what a value holds on the heap.
pub(crate) type HeapSize<T> = Box<dyn Fn(&T, &mut Walk) + Send>;
type Measure = Box<dyn Fn(NonNull<()>, &mut Walk) + Send>;

/// Writes the value for a scalar to uninitialised memory, and says whether it has.
pub(super) type Fill = Box<dyn Fn(Scalar, *mut c_void) -> bool + Send>;

/// An `lsafe_Class`, and all else that the objects of a class share.
#[repr(C)]
pub(crate) struct ClassInfo {
    members: *mut Table,
    pub(super) vector: Cell<ffi::Vector>,
    pub(super) boxes: Cell<ffi::Boxes>,
    pub(super) type_id: TypeId,
    metatable: *mut Table,
    state: NonNull<State>,
    /// The form of the objects that own their values.
    pub(super) form: Form,
    pub(super) size: usize,
    base: Option<(NonNull<ClassInfo>, Projection)>,
    unbox: unsafe fn(NonNull<()>) -> Box<dyn Any>,
    /// Moves a value of this class into a new box.
    pub(super) rebox: unsafe fn(NonNull<()>) -> Box<dyn Any>,
    pub(super) as_any: fn(NonNull<()>) -> NonNull<dyn Any>,
    measure: Option<Measure>,
    /// See `boxes.rs`.
    pub(super) fill: OnceCell<Fill>,
    /// Whether one of its values has been seen to hold bytes that a shared borrow can change.
    pub(super) has_cells: Cell<bool>,
    /// The members table, which only this module writes, and the metatable.
    pub(super) tables: [Owned<owned::Table>; 2],
    pub(super) properties: OnceCell<Box<[Member]>>,
    /// The Lua value that stands for the class itself, such as the global `Npc`.
    value: OnceCell<Owned>,
    pub(crate) behaviour: Behaviour,
}

unsafe fn unbox<T: 'static>(value: NonNull<()>) -> Box<dyn Any> {
    // SAFETY: the caller gives up a pointer that came from a `Box<T>`.
    unsafe { Box::from_raw(value.cast::<T>().as_ptr()) }
}

unsafe fn rebox<T: 'static>(value: NonNull<()>) -> Box<dyn Any> {
    // SAFETY: the caller gives up a `T`.
    Box::new(unsafe { value.cast::<T>().read() })
}

impl ClassInfo {
    #[inline(always)]
    pub(super) fn state(&self) -> &State {
        // SAFETY: the state owns its classes.
        unsafe { self.state.as_ref() }
    }

    #[inline(always)]
    pub(super) fn metatable(&self) -> *mut Table {
        self.metatable
    }

    pub(super) fn members(&self) -> *mut Table {
        self.members
    }

    pub(crate) fn kept_metatable(&self) -> &Owned<owned::Table> {
        &self.tables[1]
    }

    /// `[-0, +(0|2), m]` Pushes the name and the value of the next method or constant.
    #[cfg(feature = "snapshot")]
    pub(crate) fn push_member(&self, frame: &mut Frame<'_>, position: &mut u32) -> Result<bool> {
        while frame.push_entry(frame.place_of(&self.tables[0])?, position)? {
            if frame.value(Place::Slot(frame.top() - 1)).tag != lua_sys::LUA_TLIGHTUSERDATA {
                return Ok(true);
            }
            frame.pop(2);
        }
        Ok(false)
    }

    pub(crate) fn value(&self) -> Option<&Owned> {
        self.value.get()
    }

    /// Only the first call has any effect.
    pub(crate) fn set_value(&self, value: Owned) {
        value.set_outside_game();
        drop(self.value.set(value));
    }

    pub(crate) fn rust_type(&self) -> TypeId {
        self.type_id
    }

    #[inline]
    pub(crate) fn base(&self) -> Option<&ClassInfo> {
        // SAFETY: the classes of a state are freed together.
        self.base.as_ref().map(|(base, _)| unsafe { base.as_ref() })
    }

    /// Whether its base can only be read.
    pub(crate) fn stands_for_base(&self) -> bool {
        self.base.as_ref().is_some_and(|(_, part)| !part.is_writable())
    }

    /// This class, then the one that it extends, and so on.
    #[inline]
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &ClassInfo> {
        std::iter::successors(Some(self), |class| class.base())
    }

    #[inline(always)]
    pub(crate) fn is_a(&self, target: TypeId) -> bool {
        self.type_id == target || self.inherits(target)
    }

    fn inherits(&self, target: TypeId) -> bool {
        self.lineage().any(|class| class.type_id == target)
    }

    /// The part of `value` that is of the type `target`. It must be a value of this class, and be
    /// borrowed as `write` says.
    #[inline]
    pub(super) unsafe fn upcast(
        &self,
        mut value: NonNull<()>,
        target: TypeId,
        write: bool,
    ) -> Option<NonNull<()>> {
        for class in self.lineage() {
            if class.type_id == target {
                return Some(value);
            }
            // SAFETY: `new_class` has checked that this leads from the class to its base.
            value = unsafe { class.base.as_ref()?.1.apply(value, write) }?;
        }
        None
    }

    /// `value` must have come from a box of this class's type, and is given up.
    pub(super) unsafe fn unbox(&self, value: NonNull<()>) -> Box<dyn Any> {
        // SAFETY: as the caller says.
        unsafe { (self.unbox)(value) }
    }

    pub(super) fn body_size(&self) -> usize {
        if self.form == Form::Inline { self.size } else { size_of::<Boxed>() }
    }

    pub(crate) fn is_measured(&self) -> bool {
        self.lineage().any(|class| class.measure.is_some())
    }

    /// Visits the heap of an object's own value, through its tie if it has one.
    #[inline]
    pub(super) fn visit(&self, value: &dyn Any, tie: Option<&dyn Tie>, walk: &mut Walk) {
        if let Some(tie) = tie {
            tie.walk(value, walk);
            self.has_cells.update(|known| known || walk.has_cells);
        } else if value.type_id() == self.type_id {
            // SAFETY: it is borrowed, and of this class.
            unsafe { self.measure(NonNull::from(value).cast(), walk) }
        }
    }

    /// Visits the heap of `value`, which must be a borrowed value of this class.
    #[inline]
    pub(super) unsafe fn measure(&self, value: NonNull<()>, walk: &mut Walk) {
        if let Some(measure) = &self.measure {
            measure(value, walk);
        }
        // SAFETY: this leads from the class to its base.
        unsafe {
            if let Some((base, (_, part))) = self.base().zip(self.base.as_ref())
                && let Some(value) = part.apply(value, false)
            {
                base.measure(value, walk);
            }
        }
        self.has_cells.update(|known| known || walk.has_cells);
    }
}

impl Classes {
    #[inline(always)]
    pub(crate) fn find(&self, rust_type: TypeId) -> Option<&ClassInfo> {
        // SAFETY: it points to a `ClassInfo`, which lives as long as `self`.
        let recent =
            self.recent(rust_type).get().map(|class| unsafe { class.cast::<ClassInfo>().as_ref() });
        recent.filter(|class| class.type_id == rust_type).or_else(|| self.look_up(rust_type))
    }

    #[inline(always)]
    fn recent(&self, rust_type: TypeId) -> &Cell<Option<NonNull<()>>> {
        let mut hasher = TypeHasher::default();
        rust_type.hash(&mut hasher);
        &self.recent[hasher.finish() as usize % self.recent.len()]
    }

    #[cold]
    fn look_up(&self, rust_type: TypeId) -> Option<&ClassInfo> {
        let class = self.by_type.borrow().get(&rust_type).copied();
        self.recent(rust_type).set(class);
        // SAFETY: it points to a `ClassInfo`, which lives as long as `self`.
        class.map(|class| unsafe { class.cast().as_ref() })
    }

    /// Registers `class` as the class of its Rust type, or unregisters it.
    pub(crate) fn publish(&self, class: &ClassInfo, is_public: bool) {
        assert!(std::ptr::eq(&class.state().classes, self), "the class is of another state");
        self.recent(class.type_id).set(None);
        match is_public {
            true => self.by_type.borrow_mut().insert(class.type_id, NonNull::from(class).cast()),
            false => self.by_type.borrow_mut().remove(&class.type_id),
        };
    }

    /// Those that objects can be made of, each after the one that it extends.
    #[cfg(feature = "snapshot")]
    pub(crate) fn published(&self) -> Vec<&ClassInfo> {
        let all = (0..self.all.borrow().len()).map(|number| self.numbered(number));
        all.filter(|it| self.find(it.type_id).is_some_and(|found| std::ptr::eq(found, *it)))
            .collect()
    }

    /// `class` must be of this state.
    pub(crate) fn number_of(&self, class: &ClassInfo) -> usize {
        (0..).find(|number| std::ptr::eq(self.numbered(*number), class)).expect("it is there")
    }

    /// The `number`th class that was made.
    #[inline]
    pub(crate) fn numbered(&self, number: usize) -> &ClassInfo {
        // SAFETY: it points to a `ClassInfo`, which lives as long as `self`.
        unsafe { &*Rc::as_ptr(&self.all.borrow()[number]).cast() }
    }
}

impl Frame<'_> {
    /// Removes the first argument if it is the value of `class`, and says whether it was.
    #[inline(always)]
    pub(crate) fn drop_class_argument(&mut self, class: &ClassInfo) -> bool {
        self.assert_own(class);
        let value = class.value().and_then(|value| self.place_of(value).ok());
        let first = self.payload(Place::Slot(0));
        let is_class = first.is_some() && first == value.and_then(|value| self.payload(value));
        if is_class {
            // SAFETY: the class keeps its value.
            unsafe { self.drop_first_argument() }
        }
        is_class
    }

    /// Makes a class with no members and an empty metatable, and gives its number.
    pub(crate) fn new_class<T: 'static>(
        &mut self,
        base: Option<(&ClassInfo, Projection)>,
        measure: Option<HeapSize<T>>,
        behaviour: Behaviour,
    ) -> Result<usize> {
        if let Some((base, part)) = &base {
            self.assert_own(base);
            assert!(part.from == TypeId::of::<T>() && part.to == base.type_id);
        }
        assert!(behaviour.copier.as_ref().is_none_or(|it| it.rust_type == TypeId::of::<T>()));
        let mut new_table = || -> Result<_> {
            let mut guard = self.open();
            let frame = &mut guard.view().frame;
            let place = Place::Slot(frame.top());
            frame.push_table(0, 8)?;
            let table = frame.value(place).object::<Table>(LUA_TTABLE).expect("it is a table");
            Ok((table, frame.keep_outside_game(place)?))
        };
        let ((members, kept_members), (metatable, kept_metatable)) = (new_table()?, new_table()?);
        let is_measured =
            measure.is_some() || base.as_ref().is_some_and(|base| base.0.is_measured());
        let class = ClassInfo {
            members,
            vector: Cell::new(ffi::Vector::NONE),
            boxes: Cell::new(ffi::Boxes::NONE),
            type_id: TypeId::of::<T>(),
            metatable,
            state: NonNull::from(self.state()),
            form: if can_be_inline::<T>() && !is_measured { Form::Inline } else { Form::Boxed },
            size: size_of::<T>(),
            base: base.map(|(base, part)| (NonNull::from(base), part)),
            unbox: unbox::<T>,
            rebox: rebox::<T>,
            as_any: |value| value.cast::<T>(),
            measure: measure.map(|measure| -> Measure {
                // SAFETY: `ClassInfo::measure` gives a `T` that is borrowed.
                Box::new(move |value, walk| measure(unsafe { value.cast().as_ref() }, walk))
            }),
            fill: OnceCell::new(),
            has_cells: Cell::new(false),
            tables: [kept_members, kept_metatable],
            properties: OnceCell::new(),
            value: OnceCell::new(),
            behaviour,
        };
        let mut all = self.state().classes.all.borrow_mut();
        all.push(Rc::new(class));
        Ok(all.len() - 1)
    }
}

/// An `lsafe_Field`, and what the slow path needs. Every light userdata in a members table is one.
#[repr(C)]
pub(crate) struct Member {
    pub(super) get: Option<unsafe extern "C" fn(*const Member, *mut (), *mut Slot) -> c_int>,
    pub(super) set: Option<unsafe extern "C" fn(*const Member, *mut (), *const Slot) -> c_int>,
    /// The closures of `get` and of `set`.
    pub(super) accessors: [Option<Box<dyn Any + Send>>; 2],
    pub(super) projection: Option<Projection>,
    pub(super) class: Option<NonNull<ClassInfo>>,
    pub(crate) property: Property,
}
