//! Rust state that goes back with the scripts' state.

use crate::raw::{Part, SavedPart};
use crate::{Error, ErrorKind, Result, Scope};
use std::any::type_name;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, TryLockError, Weak};

/// Rust state that takes part in [snapshots](super::Snapshot) and in [`Scope::atomically`], once it
/// has been [added](Scope::add_to_snapshots). A `Mutex` of anything that is `Clone` is such state.
pub trait Rollback: Send + Sync + 'static {
    /// What a snapshot keeps of it, and clones for each restore.
    type Saved: Clone + Send + 'static;

    /// Copies the state. An error fails a snapshot, and makes `atomically` leave this state out.
    fn save(&self) -> Result<Self::Saved>;

    /// Puts a copy back.
    fn restore(&self, saved: Self::Saved);
}

/// It cannot be saved while it is locked, and a restore waits for the lock.
impl<T: Clone + Send + 'static> Rollback for Mutex<T> {
    type Saved = T;

    fn save(&self) -> Result<T> {
        match self.try_lock() {
            Ok(value) => Ok(value.clone()),
            Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner().clone()),
            Err(TryLockError::WouldBlock) => {
                let message =
                    format!("cannot save the `Mutex<{}>`: it is locked", type_name::<T>());
                Err(Error::new(ErrorKind::Borrow, message))
            }
        }
    }

    fn restore(&self, mut saved: T) {
        std::mem::swap(&mut *self.lock().unwrap_or_else(PoisonError::into_inner), &mut saved);
    }
}

impl<P: Rollback> Part for Weak<P> {
    fn is_alive(&self) -> bool {
        self.strong_count() > 0
    }

    fn save(&self) -> Option<Result<Box<dyn SavedPart>>> {
        Some(self.upgrade()?.save().map(|saved| Box::new(Saved(self.clone(), saved)) as _))
    }
}

struct Saved<P: Rollback>(Weak<P>, P::Saved);

impl<P: Rollback> SavedPart for Saved<P> {
    fn copy(&self) -> Box<dyn SavedPart> {
        Box::new(Saved(self.0.clone(), self.1.clone()))
    }

    fn put_back(self: Box<Self>) {
        if let Some(part) = self.0.upgrade() {
            part.restore(self.1);
        }
    }
}

/// # Snapshots
impl Scope<'_> {
    /// Makes Rust state a part of every snapshot, for as long as someone else holds the `Arc`. A
    /// snapshot from before this call puts back what the state has now. Fails if it cannot be saved.
    ///
    /// ```
    /// # use std::sync::{Arc, Mutex};
    /// let mut lua = lua_safe::Lua::new()?;
    /// let gold = Arc::new(Mutex::new(10));
    /// lua.scope().add_to_snapshots(&gold)?;
    ///
    /// let before = lua.snapshot()?;
    /// *gold.lock().unwrap() = 0;
    /// lua.restore(&before)?;
    /// assert_eq!(*gold.lock().unwrap(), 10);
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn add_to_snapshots<P: Rollback>(&mut self, part: &Arc<P>) -> Result<()> {
        self.frame.add_part(Box::new(Arc::downgrade(part)))
    }

    /// A [`singleton`](Self::singleton) that takes part in snapshots.
    #[doc(hidden)]
    pub fn rollback_singleton<T: Clone + Default + Send + 'static>(&self) -> Arc<Mutex<T>> {
        let added = || {
            let value = Arc::<Mutex<T>>::default();
            self.frame.add_part(Box::new(Arc::downgrade(&value))).expect("it is not locked");
            value
        };
        Arc::clone(self.singleton::<OnceLock<Arc<Mutex<T>>>>().get_or_init(added))
    }
}
