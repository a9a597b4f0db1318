//! The values of objects, as a snapshot holds them.
//!
//! An image of the heap has each object's bytes, but those own nothing. So after a restore every
//! object gets its value again: a clone, the shared storage, or, for a value that cannot be cloned
//! or was borrowed, the very same value. Such a value waits in a [`Locker`] while the state has no
//! object for it.

use super::behaviour::Copier;
use super::class::ClassInfo;
use super::copied_pointers::CopiedPointers;
use super::form::{Boxed, Form, Ledger};
use super::held::Held;
use super::instance::{Head, Home, Hosted, Instance, Part};
use super::lifecycle::free;
use super::part::PART_SIZE;
use super::storage::HostStorage;
use super::tie::Tie;
use crate::raw::ffi::{self, Span};
use crate::raw::frame::Frame;
use crate::raw::layout::{Header, UserData};
use crate::raw::state::State;
use crate::raw::state::loans::Borrows;
use crate::raw::state::snapshots::Locker;
use std::any::Any;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::rc::Rc;
use std::sync::Arc;

/// Where an object was. It is there only while the state is restored to the snapshot.
#[derive(Clone, Copy)]
struct Address(NonNull<Head>);

impl Address {
    /// The object must be there.
    unsafe fn object<'a>(self) -> Instance<'a> {
        // SAFETY: as the caller says.
        unsafe { Instance::at(self.0.as_ptr()) }
    }

    fn header(self) -> *mut Header {
        self.0.as_ptr().cast::<UserData>().wrapping_sub(1).cast()
    }
}

struct SavedPart {
    address: Address,
    ledger: Ledger,
    tie: Option<Arc<dyn Tie>>,
    home: SavedHome,
}

enum SavedHome {
    In(NonNull<Head>),
    /// A clone, and the class of the part.
    Own(Box<dyn Any>, NonNull<ClassInfo>),
    /// In the locker of its [`Reference`].
    Kept,
}

/// An object that was borrowed, or whose value cannot be cloned.
#[derive(Clone)]
struct Reference {
    address: Address,
    form: Form,
    locker: Rc<Locker>,
    /// Whether it owned a value, as opposed to one in a parent or in the host's storage.
    has_value: bool,
}

/// The objects of a state. Whoever has this keeps their classes alive.
#[derive(Default)]
pub(in crate::raw) struct SavedObjects {
    /// The values of these follow each other in `words`. They have no `Drop`.
    inline: Vec<(Address, NonNull<ClassInfo>)>,
    words: Vec<MaybeUninit<u64>>,
    boxed: Vec<(Address, NonNull<ClassInfo>, Box<dyn Any>)>,
    hosted: Vec<(Address, Rc<dyn HostStorage>)>,
    parts: Vec<SavedPart>,
    references: Vec<Reference>,
}

fn copier(class: &ClassInfo) -> &Copier {
    class.behaviour.copier.as_ref().expect("its value has been cloned before")
}

/// A clone of a part's own value. That is `()` until it has been moved into a parent.
fn copy_own(
    value: &dyn Any,
    class: &ClassInfo,
    tie: Option<&Arc<dyn Tie>>,
) -> Option<Box<dyn Any>> {
    match (&class.behaviour.copier, tie) {
        _ if value.is::<()>() => Some(Box::new(())),
        (Some(copier), _) if value.type_id() == class.type_id => {
            Some((copier.boxed)(NonNull::from(value).cast()))
        }
        (_, tie) => Some(tie?.copy(value)),
    }
}

/// # Taking
impl SavedObjects {
    /// Adds a live object. If that is kept by reference, says why.
    pub(in crate::raw) unsafe fn add(&mut self, header: *mut Header) -> Option<String> {
        // SAFETY: as the caller says.
        let object = unsafe { Instance::at(header.cast::<UserData>().add(1).cast()) };
        let (address, class) = (Address(object.head), object.class());
        let is_borrowed = object.head().borrows.take().is_none();
        let copier = class.behaviour.copier.as_ref().filter(|_| !is_borrowed);
        // SAFETY: the form says what follows, and a value that is cloned is not borrowed.
        let has_value = unsafe {
            match (object.form(), copier) {
                (Form::Inline, Some(copier)) if copier.is_bitwise => return None,
                (Form::Inline, Some(_)) => {
                    self.add_inline(address, class, object.body());
                    return None;
                }
                (Form::Boxed, Some(copier)) => {
                    let value = (copier.boxed)(object.owned_value()?);
                    self.boxed.push((address, class.into(), value));
                    return None;
                }
                (Form::Inline | Form::Boxed, None) => true,
                (Form::Shared | Form::Keyed, _) => {
                    let storage = &(*object.body::<Hosted>().as_ptr()).storage;
                    self.hosted.push((address, Rc::clone(storage)));
                    false
                }
                (Form::Part, _) => self.add_part(object, &*object.part()?, is_borrowed),
                _ => return None,
            }
        };
        if !has_value && !is_borrowed {
            return None;
        }
        let mut lockers = class.state().snapshots.lockers.borrow_mut();
        let known = lockers.entry(object.address()).or_default();
        let locker = known.upgrade().unwrap_or_default();
        *known = Rc::downgrade(&locker);
        self.references.push(Reference { address, form: object.form(), locker, has_value });
        // SAFETY: the object is alive. From now on the collector says when it frees it.
        unsafe { (*header).marked &= !ffi::INERT };
        let name = &class.behaviour.name;
        has_value.then(|| match is_borrowed || object.is_leased() {
            true => format!("an object of class {name} that is borrowed"),
            false => format!("an object of class {name}, which does not take part through `Clone`"),
        })
    }

    /// `value` must be of the class, and not be borrowed exclusively.
    unsafe fn add_inline(&mut self, address: Address, class: &ClassInfo, value: NonNull<()>) {
        let start = self.words.len();
        self.words.resize(start + class.size.div_ceil(8), MaybeUninit::uninit());
        // SAFETY: as the caller says. There is room, and an inline value is at most 8-aligned.
        unsafe { (copier(class).into)(value, self.words.as_mut_ptr().add(start).cast()) };
        self.inline.push((address, class.into()));
    }

    /// Says whether it has a value of its own that has not been cloned.
    fn add_part(&mut self, object: Instance<'_>, part: &Part, is_borrowed: bool) -> bool {
        let (class, tie) = (object.class(), part.tie.as_ref());
        let home = match &part.home {
            Home::In(parent) => SavedHome::In(*parent),
            Home::Own(_) if is_borrowed || object.is_leased() => SavedHome::Kept,
            // SAFETY: nothing borrows the value.
            Home::Own(held) => copy_own(unsafe { held.value.as_ref() }, class, tie)
                .map_or(SavedHome::Kept, |value| SavedHome::Own(value, class.into())),
        };
        let is_kept = matches!(home, SavedHome::Kept);
        // A borrow tells the tie that it began with when it ends.
        let tie = tie.map(|tie| if is_borrowed { Arc::clone(tie) } else { tie.duplicate() });
        self.parts.push(SavedPart {
            address: Address(object.head),
            ledger: part.ledger,
            tie,
            home,
        });
        is_kept
    }

    /// Tells the state of the pointers in the clones, until the result is dropped.
    pub(in crate::raw) fn pointers(&self, state: &State) -> CopiedPointers {
        let holders = &state.pointees.borrow().holders;
        let has_pointers = |address: &Address| holders.contains_key(&address.header().addr());
        // SAFETY: the classes are alive, and only this has the clones.
        CopiedPointers::new(state, |walk| unsafe {
            for (_, class, value) in self.boxed.iter().filter(|it| has_pointers(&it.0)) {
                class.as_ref().visit(&**value, None, walk);
            }
            for part in self.parts.iter().filter(|it| has_pointers(&it.address)) {
                if let SavedHome::Own(value, class) = &part.home {
                    class.as_ref().visit(&**value, part.tie.as_deref(), walk);
                }
            }
        })
    }

    /// Gives back the room that is left over.
    pub(in crate::raw) fn finish(&mut self) {
        self.inline.shrink_to_fit();
        self.words.shrink_to_fit();
        self.boxed.shrink_to_fit();
        self.hosted.shrink_to_fit();
        self.parts.shrink_to_fit();
        self.references.sort_unstable_by_key(|reference| reference.address.0);
    }

    /// The bytes of these records, without what the clones hold in boxes.
    pub(in crate::raw) fn size(&self) -> usize {
        size_of_val(&*self.inline)
            + size_of_val(&*self.words)
            + size_of_val(&*self.boxed)
            + size_of_val(&*self.hosted)
            + size_of_val(&*self.parts)
            + size_of_val(&*self.references)
    }

    fn reference(&self, address: Address) -> Option<&Reference> {
        let at = self.references.binary_search_by_key(&address.0, |it| it.address.0).ok()?;
        Some(&self.references[at])
    }

    /// Clones the values once more, for one restore. The classes must be alive.
    pub(in crate::raw) unsafe fn copy(&self) -> SavedObjects {
        let (hosted, references) = (self.hosted.clone(), self.references.clone());
        let mut copy = SavedObjects { hosted, references, ..SavedObjects::default() };
        let mut value = NonNull::from(&*self.words).cast::<u64>();
        // SAFETY: each value is of the class that is recorded with it, and only this has it.
        unsafe {
            for (address, class) in &self.inline {
                copy.add_inline(*address, class.as_ref(), value.cast());
                value = value.add(class.as_ref().size.div_ceil(8));
            }
            for (address, class, value) in &self.boxed {
                let value = (copier(class.as_ref()).boxed)(NonNull::from(&**value).cast());
                copy.boxed.push((*address, *class, value));
            }
            for SavedPart { address, ledger, tie, home } in &self.parts {
                let home = match home {
                    SavedHome::In(parent) => SavedHome::In(*parent),
                    SavedHome::Kept => SavedHome::Kept,
                    SavedHome::Own(value, class) => {
                        let value = copy_own(&**value, class.as_ref(), tie.as_ref());
                        SavedHome::Own(value.expect("it has been cloned before"), *class)
                    }
                };
                let is_shared = self.reference(*address).is_some();
                let tie = tie.clone().map(|tie| if is_shared { tie } else { tie.duplicate() });
                copy.parts.push(SavedPart { address: *address, ledger: *ledger, tie, home });
            }
        }
        copy
    }

    /// Each value is dropped by itself, since its `Drop` may panic.
    pub(in crate::raw) fn drop_later(self, state: &State) {
        self.boxed.into_iter().for_each(|(.., value)| state.drop_later(value));
        self.parts.into_iter().for_each(|part| state.drop_later(Box::new(part)));
        let last = self.hosted.into_iter().filter(|(_, storage)| Rc::strong_count(storage) == 1);
        last.for_each(|hosted| state.drop_later(Box::new(hosted)));
        for Reference { address, locker, .. } in self.references {
            let Some(locker) = Rc::into_inner(locker) else { continue };
            locker.take().into_iter().for_each(|value| state.drop_later(value));
            let (mut lockers, address) = (state.snapshots.lockers.borrow_mut(), address.header());
            if lockers.get(&address.addr()).is_some_and(|known| known.strong_count() == 0) {
                lockers.remove(&address.addr());
            }
        }
    }
}

/// # Restoring
impl SavedObjects {
    /// Takes the value out of a live object, which the image is about to overwrite. If it is
    /// borrowed by a call that goes on, adds what must not be overwritten to `kept` instead.
    #[inline]
    pub(in crate::raw) unsafe fn clear(&self, header: *mut Header, kept: &mut Vec<Span>) {
        // SAFETY: as the caller says. A borrow that can still be used is older than the snapshot,
        // so its object is among the references, and has kept its form.
        unsafe {
            if (*header).marked & ffi::INERT != 0 {
                return;
            }
            let object = Instance::at(header.cast::<UserData>().add(1).cast());
            let state = object.class().state();
            let is_same = |reference: &&Reference| {
                let lockers = state.snapshots.lockers.borrow();
                let locker = lockers.get(&object.address());
                locker.is_some_and(|locker| locker.as_ptr() == Rc::as_ptr(&reference.locker))
            };
            if object.head().borrows.take().is_none()
                && let Some(reference) = self.reference(Address(object.head)).filter(is_same)
            {
                let mut keep = |start: *mut (), size| kept.push(Span { start: start.cast(), size });
                keep((&raw mut (*object.head.as_ptr()).borrows).cast(), size_of::<Borrows>());
                match (reference.form, object.form()) {
                    (Form::Inline, Form::Inline) => {
                        return keep(object.body().as_ptr(), object.class().size);
                    }
                    (Form::Boxed, Form::Boxed) => {
                        let value = &raw mut (*object.body::<Boxed>().as_ptr()).value;
                        return keep(value.cast(), size_of::<NonNull<()>>());
                    }
                    _ => {}
                }
            }
            free(state, header);
        }
    }

    /// Gives the objects their values. The image that was taken with them must just have been
    /// restored around `kept`, which is in order, after [`clear`](Self::clear) on every object.
    pub(in crate::raw) unsafe fn put_back(mut self, frame: &mut Frame<'_>, kept: &[Span]) {
        let is_kept = |start: *const ()| {
            kept.binary_search_by_key(&start.addr(), |span| span.start.addr()).is_ok()
        };
        // SAFETY: the objects are there, in the forms that they were recorded in. Their bodies own
        // nothing yet, so they are written and not assigned.
        unsafe {
            let mut value = self.words.as_ptr();
            for (address, class) in &self.inline {
                let (body, size) = (address.object().body::<u8>().as_ptr(), class.as_ref().size);
                ptr::copy_nonoverlapping(value.cast(), body, size);
                value = value.add(size.div_ceil(8));
            }
            for (address, _, value) in self.boxed.drain(..) {
                set_boxed(address.object(), value);
            }
            for (address, storage) in self.hosted.drain(..) {
                if !is_kept((&raw const (*address.0.as_ptr()).borrows).cast()) {
                    storage.forget_lock();
                }
                (&raw mut (*address.object().body::<Hosted>().as_ptr()).storage).write(storage);
            }
            for SavedPart { address, ledger, tie, home } in self.parts.drain(..) {
                let home = match home {
                    SavedHome::In(parent) => Home::In(parent),
                    SavedHome::Own(value, _) => Home::Own(Held::new(value)),
                    SavedHome::Kept => Home::Own(Held::new(Box::new(()))),
                };
                address.object().body().write(Box::into_raw(Box::new(Part { ledger, tie, home })));
            }
            for reference in &self.references {
                let borrows = &raw mut (*reference.address.0.as_ptr()).borrows;
                if !is_kept(borrows.cast()) {
                    borrows.write(Borrows::default());
                }
                let lockers = &frame.state().snapshots.lockers;
                let (address, locker) = (reference.address.header().addr(), &reference.locker);
                let has_stayed =
                    lockers.borrow_mut().insert(address, Rc::downgrade(locker)).is_some();
                match locker.take() {
                    value if reference.has_value && !has_stayed => {
                        give_back(frame, reference.address.object(), value);
                    }
                    value => value.into_iter().for_each(|it| frame.state().drop_later(it)),
                }
            }
        }
    }
}

/// The object must be boxed, and own no value yet. `value` must be of its class.
unsafe fn set_boxed(object: Instance<'_>, value: Box<dyn Any>) {
    // SAFETY: as the caller says.
    unsafe { (*object.body::<Boxed>().as_ptr()).value = NonNull::from(Box::leak(value)).cast() }
}

/// Gives a restored object what its locker had. It must own no value, unless it is a blank part.
unsafe fn give_back(frame: &mut Frame<'_>, object: Instance<'_>, value: Option<Box<dyn Any>>) {
    let (class, header) = (object.class(), object.slot_pointer().cast());
    // SAFETY: each body is written as its form says, with a value of the class.
    unsafe {
        let held = match value.map(|value| value.downcast::<Part>()) {
            Some(Ok(part)) => {
                let held = if let Home::Own(held) = &part.home { Some(held.clone()) } else { None };
                frame.state().drop_later(part);
                held
            }
            Some(Err(value)) => {
                assert!((*value).type_id() == class.type_id, "a locker is of one object");
                match object.form() {
                    // The box is freed, and its value has no `Drop`.
                    Form::Inline => {
                        let (from, to) = (ptr::from_ref(&*value).cast::<u8>(), object.body());
                        return ptr::copy_nonoverlapping(from, to.as_ptr(), class.size);
                    }
                    Form::Boxed => return set_boxed(object, value),
                    _ => Some(Held::new(value)),
                }
            }
            None => None,
        };
        let reserved = object.reserved_bytes();
        match (held, object.part()) {
            (Some(held), Some(part)) => (*part).home = Home::Own(held),
            // An async call has borrowed it meanwhile, and may still share the value.
            (Some(held), None) => {
                let ledger = Ledger::new(reserved + PART_SIZE);
                let part = Box::new(Part { ledger, tie: None, home: Home::Own(held) });
                ffi::lsafe_count(frame.l, frame.payer_of(header), PART_SIZE);
                object.body().write(Box::into_raw(part));
                object.head().form.set(Form::Part);
            }
            // The host has taken the value, and nothing can bring that back.
            (None, part) => {
                part.into_iter().for_each(|part| frame.state().drop_later(Box::from_raw(part)));
                object.head().form.set(Form::Taken);
                frame.release_in(header, reserved);
            }
        }
    }
}
