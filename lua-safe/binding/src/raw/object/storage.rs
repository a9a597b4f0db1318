//! The interface to a value that the host stores: behind a shared pointer, or in a lent world.

use super::form::Refusal;
use crate::raw::error::Result;
use crate::raw::state::loans::{Borrow, Loan};
use std::any::{Any, TypeId};
use std::fmt;
use std::ops::Deref;
use std::ptr::NonNull;

pub(super) type Entered = Result<NonNull<()>, Refusal>;

trait Erased {}

impl<T> Erased for T {}

/// A guard that the host's world has given. It is no `Box`, since it moves while its value is in use.
pub(super) struct WorldGuard<'s>(NonNull<dyn Erased + 's>);

impl<'s> WorldGuard<'s> {
    /// Also gives the guarded value, which is valid until the result is dropped.
    pub(super) fn new<T: 's>(guard: Box<dyn Deref<Target = T> + 's>) -> (Self, NonNull<T>) {
        let pointer = NonNull::from(Box::leak(Box::new(guard)));
        let owner = WorldGuard(pointer);
        // SAFETY: the box has just been leaked, and only `owner` frees it.
        (owner, NonNull::from(&***unsafe { pointer.as_ref() }))
    }
}

impl Drop for WorldGuard<'_> {
    fn drop(&mut self) {
        // SAFETY: it came from a box.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

/// The borrow of a world. The guard has to be dropped first.
#[derive(Default)]
pub(super) struct WorldBorrow<'s> {
    pub(super) guard: Option<WorldGuard<'s>>,
    pub(super) borrow: Option<Borrow<'s>>,
}

/// The host's storage of a value: a shared pointer, or a key into a lent world.
pub(super) trait HostStorage: Any {
    /// The value. `world` gets the borrow of its world, if it has one. The caller must have borrowed the
    /// object's head as `write` says, and may use the value while both borrows last.
    unsafe fn enter<'s>(
        &self,
        loans: Option<&'s Loan>,
        write: bool,
        world: &mut WorldBorrow<'s>,
    ) -> Entered;

    /// The last borrow of the head must have ended.
    unsafe fn leave(&self) {}

    /// A restore has set the head's borrows to none. Any that it had were forgotten, and keep their lock.
    #[cfg(feature = "snapshot")]
    unsafe fn forget_lock(&self) {}

    /// The pointer or the key that the host knows the value by.
    fn handle(&self) -> &dyn Any;

    /// Whether the host still has the value, as far as that can be told now.
    fn is_held(&self, loans: Option<&Loan>) -> bool;

    fn resident(&self) -> Option<&dyn InWorld> {
        None
    }
}

/// An object in a world. Each `world` must be of the type that [`world`](Self::world) names.
pub(super) trait InWorld {
    fn world(&self) -> TypeId;
    fn request(&self) -> Request;
    /// The world must be borrowed.
    unsafe fn is_in(&self, world: NonNull<()>) -> bool;
    /// The world must be borrowed exclusively, for as long as what is found is used.
    unsafe fn find_together(&self, world: NonNull<()>, wanted: &mut Wanted<'_>);
}

/// The class and the key of an object that is wanted.
pub(crate) struct Request {
    class: TypeId,
    key: Box<dyn Any>,
}

impl Request {
    pub(crate) fn new<T: Lookup>(key: T::Key) -> Request {
        Request { class: TypeId::of::<T>(), key: Box::new(key) }
    }

    pub(crate) fn key<T: Lookup>(&self) -> Option<&T::Key> {
        self.key.downcast_ref().filter(|_| self.class == TypeId::of::<T>())
    }
}

/// The objects that one call takes from a world, for [`Resident::find_together`](crate::Resident::find_together) to give.
pub struct Wanted<'w>(pub(crate) Vec<(Request, Option<&'w mut dyn Any>)>);

impl fmt::Debug for Wanted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Wanted").field("count", &self.0.len()).finish_non_exhaustive()
    }
}

impl<'w> Wanted<'w> {
    pub(crate) fn new(requests: impl Iterator<Item = Request>) -> Self {
        Wanted(requests.map(|request| (request, None)).collect())
    }

    pub(crate) fn into_found(self) -> impl Iterator<Item = Option<&'w mut dyn Any>> {
        self.0.into_iter().map(|(_, found)| found)
    }
}

/// How to find values in a lent world. Every `Resident` implements it, and documents it.
pub(crate) trait Lookup: 'static {
    type World: 'static;
    type Key: Clone + Send + 'static;

    fn find<'w>(world: &'w Self::World, key: &Self::Key) -> Option<&'w Self>;
    fn find_guarded<'w>(
        world: &'w Self::World,
        key: &'w Self::Key,
    ) -> Option<Box<dyn Deref<Target = Self> + 'w>>;
    fn find_mut<'w>(world: &'w mut Self::World, key: &Self::Key) -> Option<&'w mut Self>;
    fn find_together<'w>(world: &'w mut Self::World, wanted: &mut Wanted<'w>);
}
