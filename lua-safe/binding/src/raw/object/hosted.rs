//! Objects whose values the host stores: behind a shared pointer, or in a lent world.

use super::class::ClassInfo;
use super::form::{Form, Ledger, Mark, Refusal};
use super::instance::{Hosted, Instance};
use super::storage::{
    Entered, HostStorage, InWorld, Lookup, Request, Wanted, WorldBorrow, WorldGuard,
};
use crate::raw::error::Result;
use crate::raw::frame::Frame;
use crate::raw::state::loans::Loan;
use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::{
    Arc, Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard, TryLockError, TryLockResult,
};

/// A pointer by which the host and a state can share a value.
///
/// # Safety
///
/// `lock` gives a `Value` that stays where it is, and is borrowed as `write` says, until the guard
/// or the last clone of the pointer is dropped. If `IS_SEND`, then `Self` is `Send`.
pub(crate) unsafe trait Share: Clone + 'static {
    type Value: 'static;
    type Guard;
    const IS_SEND: bool;

    fn address(&self) -> usize;
    fn holders(&self) -> usize;
    fn lock(&'static self, write: bool) -> Result<(NonNull<Self::Value>, Self::Guard), Refusal>;
}

fn locked<G>(attempt: TryLockResult<G>) -> Result<G, Refusal> {
    attempt.map_err(|error| match error {
        TryLockError::WouldBlock => Refusal::Locked,
        TryLockError::Poisoned(_) => Refusal::Poisoned,
    })
}

/// An `Arc` with no lock in it, which a blanket implementation could not tell from one with.
pub(crate) struct Plain<T>(pub(crate) Arc<T>);

impl<T> Clone for Plain<T> {
    fn clone(&self) -> Self {
        Plain(Arc::clone(&self.0))
    }
}

macro_rules! counted {
    ($Pointer:ident, $is_send:literal $(, $inner:tt)?) => {
        type Value = T;
        const IS_SEND: bool = $is_send;

        fn address(&self) -> usize {
            $Pointer::as_ptr(&self$(.$inner)?).addr()
        }

        fn holders(&self) -> usize {
            $Pointer::strong_count(&self$(.$inner)?)
        }
    };
}

// SAFETY: it gives only shared borrows, and the bounds make it `Send`.
unsafe impl<T: Send + Sync + 'static> Share for Plain<T> {
    type Guard = ();
    counted!(Arc, true, 0);

    fn lock(&'static self, write: bool) -> Result<(NonNull<T>, ()), Refusal> {
        if write { Err(Refusal::ReadOnly) } else { Ok((NonNull::from(&*self.0), ())) }
    }
}

// SAFETY: the guard is exclusive, and the bounds make it `Send`.
unsafe impl<T: Send + 'static> Share for Arc<Mutex<T>> {
    type Guard = MutexGuard<'static, T>;
    counted!(Arc, true);

    fn lock(&'static self, _: bool) -> Result<(NonNull<T>, Self::Guard), Refusal> {
        let mut guard = locked(self.try_lock())?;
        Ok((NonNull::from(&mut *guard), guard))
    }
}

// SAFETY: the guard is as `write` says, and the bounds make it `Send`.
unsafe impl<T: Send + Sync + 'static> Share for Arc<RwLock<T>> {
    type Guard = Result<RwLockReadGuard<'static, T>, RwLockWriteGuard<'static, T>>;
    counted!(Arc, true);

    fn lock(&'static self, write: bool) -> Result<(NonNull<T>, Self::Guard), Refusal> {
        match write {
            true => {
                locked(self.try_write()).map(|mut guard| (NonNull::from(&mut *guard), Err(guard)))
            }
            false => locked(self.try_read()).map(|guard| (NonNull::from(&*guard), Ok(guard))),
        }
    }
}

// SAFETY: the guard is as `write` says.
unsafe impl<T: 'static> Share for Rc<RefCell<T>> {
    type Guard = Result<std::cell::Ref<'static, T>, std::cell::RefMut<'static, T>>;
    counted!(Rc, false);

    fn lock(&'static self, write: bool) -> Result<(NonNull<T>, Self::Guard), Refusal> {
        let locked = match write {
            true => {
                self.try_borrow_mut().ok().map(|mut guard| (NonNull::from(&mut *guard), Err(guard)))
            }
            false => self.try_borrow().ok().map(|guard| (NonNull::from(&*guard), Ok(guard))),
        };
        locked.ok_or(Refusal::InUse)
    }
}

/// The lock is taken by the first borrow of the object and released by the last, so that two
/// shared borrows do not wait for each other.
struct Shared<S: Share> {
    pointer: S,
    value: Cell<Option<NonNull<S::Value>>>,
    /// Leaked if a borrow was forgotten, since the state may be on another thread by then.
    guard: Cell<Option<ManuallyDrop<S::Guard>>>,
}

impl<S: Share> HostStorage for Shared<S> {
    unsafe fn enter<'s>(
        &self,
        _: Option<&'s Loan>,
        write: bool,
        _: &mut WorldBorrow<'s>,
    ) -> Entered {
        // If it is locked already then by a shared borrow, as this one is too.
        if let Some(value) = self.value.get() {
            return Ok(value.cast());
        }
        // SAFETY: the guard is dropped while the pointer is still here, or never.
        let (value, guard) = unsafe { NonNull::from(&self.pointer).as_ref() }.lock(write)?;
        self.value.set(Some(value));
        self.guard.set(Some(ManuallyDrop::new(guard)));
        Ok(value.cast())
    }

    unsafe fn leave(&self) {
        self.value.set(None);
        drop(self.guard.take().map(ManuallyDrop::into_inner));
    }

    #[cfg(feature = "snapshot")]
    unsafe fn forget_lock(&self) {
        self.value.set(None);
        self.guard.set(None);
    }

    fn handle(&self) -> &dyn Any {
        &self.pointer
    }

    fn is_held(&self, _: Option<&Loan>) -> bool {
        self.pointer.holders() > 1
    }
}

struct ByKey<T: Lookup>(T::Key);

impl<T: Lookup> HostStorage for ByKey<T> {
    unsafe fn enter<'s>(
        &self,
        loans: Option<&'s Loan>,
        write: bool,
        lent: &mut WorldBorrow<'s>,
    ) -> Entered {
        let loan = Loan::find(loans, self.world()).ok_or(Refusal::WorldNotLent)?;
        let borrow = if write { loan.borrows.take() } else { loan.borrows.share() };
        lent.borrow = Some(borrow.ok_or(Refusal::WorldInUse)?);
        let mut world = loan.value.cast::<T::World>();
        // SAFETY: the loan is of this type, and is borrowed as `write` says. `lent` drops
        // the world's own guard before that borrow ends, and nothing else touches it. The key lasts
        // as long as the object is borrowed.
        let value = unsafe {
            match write {
                true => T::find_mut(world.as_mut(), &self.0).map(NonNull::from),
                false => T::find(world.as_ref(), &self.0).map(NonNull::from).or_else(|| {
                    let found = T::find_guarded(world.as_ref(), NonNull::from(&self.0).as_ref())?;
                    let (guard, value) = WorldGuard::new(found);
                    lent.guard = Some(guard);
                    Some(value)
                }),
            }
        };
        Ok(value.ok_or(Refusal::NotInWorld)?.cast())
    }

    fn handle(&self) -> &dyn Any {
        &self.0
    }

    fn is_held(&self, loans: Option<&Loan>) -> bool {
        // SAFETY: the value is not used.
        unsafe { self.enter(loans, false, &mut WorldBorrow::default()) != Err(Refusal::NotInWorld) }
    }

    fn resident(&self) -> Option<&dyn InWorld> {
        Some(self)
    }
}

impl<T: Lookup> InWorld for ByKey<T> {
    fn world(&self) -> TypeId {
        TypeId::of::<T::World>()
    }

    fn request(&self) -> Request {
        Request::new::<T>(self.0.clone())
    }

    unsafe fn is_in(&self, world: NonNull<()>) -> bool {
        // SAFETY: as the caller says.
        let world = unsafe { world.cast().as_ref() };
        T::find(world, &self.0).is_some() || T::find_guarded(world, &self.0).is_some()
    }

    unsafe fn find_together(&self, world: NonNull<()>, wanted: &mut Wanted<'_>) {
        // SAFETY: as the caller says.
        T::find_together(unsafe { world.cast().as_mut() }, wanted);
    }
}

impl<'s> Instance<'s> {
    /// The result must not be used after the object has ended.
    #[inline]
    pub(super) fn storage(self) -> Option<&'s dyn HostStorage> {
        // SAFETY: the form says what follows.
        matches!(self.form(), Form::Shared | Form::Keyed)
            .then(|| unsafe { &*(*self.body::<Hosted>().as_ptr()).storage })
    }

    /// A borrow of this object has ended.
    #[inline(never)]
    pub(super) fn unlock(self) {
        if let Some(storage) = self.storage().filter(|_| self.head().borrows.take().is_some()) {
            // SAFETY: no borrow is left.
            unsafe { storage.leave() }
        }
    }

    /// The shared pointer or the key, if it is an `H`. The frame is not used, so the object
    /// cannot end meanwhile.
    pub(crate) fn handle<H: Clone + 'static>(self, frame: &Frame<'_>) -> Option<H> {
        frame.assert_own(self.class());
        self.storage()?.handle().downcast_ref().cloned()
    }

    /// Whether the host still has the value. Says yes if its world cannot be searched now.
    pub(crate) fn is_held_by_host(self, frame: &Frame<'_>) -> bool {
        frame.assert_own(self.class());
        self.storage().is_some_and(|storage| storage.is_held(frame.loans()))
    }
}

/// A shared or keyed host value, not yet wrapped in a userdata.
pub(crate) struct HostValue {
    storage: Rc<dyn HostStorage>,
    form: Form,
    rust_type: TypeId,
    is_send: bool,
}

impl HostValue {
    pub(crate) fn shared<S: Share>(pointer: S) -> HostValue {
        let storage = Rc::new(Shared { pointer, value: Cell::new(None), guard: Cell::new(None) });
        let rust_type = TypeId::of::<S::Value>();
        HostValue { storage, form: Form::Shared, rust_type, is_send: S::IS_SEND }
    }

    pub(crate) fn keyed<T: Lookup>(key: T::Key) -> HostValue {
        let storage = Rc::new(ByKey::<T>(key));
        HostValue { storage, form: Form::Keyed, rust_type: TypeId::of::<T>(), is_send: true }
    }
}

/// The bytes charged for the map entries that give a host value its one Lua object.
const IDENTITY_SIZE: usize = 64;

impl Frame<'_> {
    /// `[-0, +1, m]`
    pub(crate) fn push_hosted(&mut self, class: &ClassInfo, host_value: HostValue) -> Result<()> {
        let HostValue { storage, form, rust_type, is_send } = host_value;
        assert!(class.type_id == rust_type, "the class is of another type");
        if !is_send {
            self.state().affinity.check()?;
        }
        self.run_deferred();
        let reserved = size_of_val(&*storage) + IDENTITY_SIZE;
        let ledger = Ledger::new(reserved);
        // SAFETY: the body is what the form says, and can go wherever the state can.
        let object =
            unsafe { self.push_new(class, form, reserved, || Hosted { ledger, storage }) }?;
        object.mark(Mark::Measured, form == Form::Shared && class.is_measured());
        Ok(())
    }
}
