//! The list of values that the host has lent, and the borrow counter that objects use too.

use std::any::TypeId;
use std::cell::Cell;
use std::ptr::NonNull;

/// The borrows of one value: a count of shared ones, or less than 0 for an exclusive one.
#[derive(Debug, Default)]
#[repr(transparent)]
pub(in crate::raw) struct Borrows(Cell<i32>);

impl Borrows {
    #[inline(always)]
    pub(in crate::raw) fn share(&self) -> Option<Borrow<'_>> {
        let count = self.0.get();
        (0..i32::MAX).contains(&count).then(|| {
            self.0.set(count + 1);
            Borrow { borrows: self, step: 1 }
        })
    }

    #[inline(always)]
    pub(in crate::raw) fn take(&self) -> Option<Borrow<'_>> {
        (self.0.get() == 0).then(|| {
            self.0.set(-1);
            Borrow { borrows: self, step: -1 }
        })
    }
}

/// One borrow, which ends when this is dropped.
pub(in crate::raw) struct Borrow<'s> {
    borrows: &'s Borrows,
    step: i32,
}

impl<'s> Borrow<'s> {
    /// Another guard for the same borrow. The borrow ends when the last guard is dropped.
    pub(in crate::raw) fn split(&self) -> Borrow<'s> {
        let count = self.borrows.0.get().checked_add(self.step).expect("too many borrows");
        self.borrows.0.set(count);
        Borrow { ..*self }
    }
}

impl Drop for Borrow<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.borrows.0.set(self.borrows.0.get() - self.step);
    }
}

/// One lent value. It lives on the native stack of the call that lends it.
pub(in crate::raw) struct Loan {
    pub(in crate::raw) key: TypeId,
    pub(in crate::raw) value: NonNull<()>,
    pub(in crate::raw) borrows: Borrows,
    pub(in crate::raw) outer: Option<NonNull<Loan>>,
}

/// The values that are lent now, innermost first.
#[derive(Debug, Default)]
pub(crate) struct Loans(pub(in crate::raw) Cell<Option<NonNull<Loan>>>);

impl Loans {
    /// Every loan in force must outlast `'a`.
    #[inline(always)]
    pub(in crate::raw) unsafe fn innermost<'a>(&self) -> Option<&'a Loan> {
        // SAFETY: as the caller says.
        self.0.get().map(|loan| unsafe { loan.as_ref() })
    }
}

impl Loan {
    /// The first under `key`, from `innermost` outwards.
    #[inline]
    pub(in crate::raw) fn find(innermost: Option<&Loan>, key: TypeId) -> Option<&Loan> {
        // SAFETY: an outer loan outlasts an inner one.
        let mut loans =
            std::iter::successors(innermost, |loan| Some(unsafe { loan.outer?.as_ref() }));
        loans.find(|loan| loan.key == key)
    }
}
