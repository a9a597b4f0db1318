//! Values that the host lends to callbacks, and the run-time borrows of them.

use super::Frame;
use super::object::Lease;
use crate::{Error, ErrorKind, Result};
use std::any::{TypeId, type_name};
use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

/// A type with a lifetime, such as a frame's context, that can be lent with
/// [`Scope::lend_context`](crate::Scope::lend_context).
///
/// ```
/// struct Frame<'a> {
///     log: &'a mut Vec<String>,
/// }
///
/// impl lua_safe::Context for Frame<'_> {
///     type With<'a> = Frame<'a>;
/// }
/// ```
pub trait Context {
    /// This same type, with the lifetime `'a`.
    type With<'a>;
}

/// The borrows of one value: a count of shared ones, or less than 0 for an exclusive one.
#[derive(Debug, Default)]
#[repr(transparent)]
pub(super) struct Borrows(Cell<i32>);

impl Borrows {
    #[inline(always)]
    pub(super) fn share(&self) -> Option<Borrow<'_>> {
        let count = self.0.get();
        (0..i32::MAX).contains(&count).then(|| {
            self.0.set(count + 1);
            Borrow { borrows: self, step: 1 }
        })
    }

    #[inline(always)]
    pub(super) fn take(&self) -> Option<Borrow<'_>> {
        (self.0.get() == 0).then(|| {
            self.0.set(-1);
            Borrow { borrows: self, step: -1 }
        })
    }
}

/// One borrow, which ends when this is dropped.
pub(super) struct Borrow<'s> {
    borrows: &'s Borrows,
    step: i32,
}

impl<'s> Borrow<'s> {
    /// A further part of this borrow, which then ends with the last of its parts.
    pub(super) fn split(&self) -> Borrow<'s> {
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

/// A shared borrow of a value that scripts can reach. It ends when this is dropped.
pub struct Ref<'s, T: ?Sized> {
    pub(super) value: NonNull<T>,
    pub(super) _lease: Lease<'s>,
}

/// An exclusive borrow of a value that scripts can reach. It ends when this is dropped.
pub struct RefMut<'s, T: ?Sized> {
    pub(super) value: NonNull<T>,
    pub(super) _lease: Lease<'s>,
    pub(super) invariant: PhantomData<*mut T>,
}

impl<T: ?Sized> Deref for Ref<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the value outlives the borrow, which keeps writers out.
        unsafe { self.value.as_ref() }
    }
}

impl<T: ?Sized> Deref for RefMut<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the value outlives the borrow, which is the only one.
        unsafe { self.value.as_ref() }
    }
}

impl<T: ?Sized> DerefMut for RefMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the value outlives the borrow, which is the only one.
        unsafe { self.value.as_mut() }
    }
}

impl<T: fmt::Debug + ?Sized> fmt::Debug for Ref<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: fmt::Debug + ?Sized> fmt::Debug for RefMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

/// Stands for the context `C` among the loans, so that it cannot be had as a plain value.
struct ContextKey<C>(PhantomData<C>);

/// One lent value. It lives on the native stack of the call that lends it.
pub(super) struct Loan {
    key: TypeId,
    pub(super) value: NonNull<()>,
    pub(super) borrows: Borrows,
    outer: Option<NonNull<Loan>>,
}

/// The loans in force, innermost first.
#[derive(Debug, Default)]
pub(crate) struct Loans(Cell<Option<NonNull<Loan>>>);

impl Loans {
    /// Every loan in force must outlast `'a`.
    #[inline(always)]
    pub(super) unsafe fn innermost<'a>(&self) -> Option<&'a Loan> {
        // SAFETY: as the caller says.
        self.0.get().map(|loan| unsafe { loan.as_ref() })
    }
}

impl Loan {
    /// The first under `key`, from `innermost` outwards.
    #[inline]
    pub(super) fn find(innermost: Option<&Loan>, key: TypeId) -> Option<&Loan> {
        // SAFETY: an outer loan outlasts an inner one.
        let mut loans =
            std::iter::successors(innermost, |loan| Some(unsafe { loan.outer?.as_ref() }));
        loans.find(|loan| loan.key == key)
    }
}

#[cold]
fn conflict<T>() -> Error {
    let message = format!(
        "the lent `{}` is already borrowed by a call that is still running",
        type_name::<T>()
    );
    Error::new(ErrorKind::Borrow, message)
}

impl<'s> Frame<'s> {
    /// `body` gets a nested frame, so that no borrow of the value can outlive the loan.
    #[inline]
    fn lend_as<R>(
        &mut self,
        key: TypeId,
        value: NonNull<()>,
        body: impl for<'n> FnOnce(&mut Frame<'n>) -> R,
    ) -> R {
        struct Recall<'a>(&'a Loans, Option<NonNull<Loan>>);
        impl Drop for Recall<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.0.set(self.1);
            }
        }
        let loans = &self.state().loans;
        let loan = Loan { key, value, borrows: Borrows::default(), outer: loans.0.get() };
        let _recall = Recall(loans, loans.0.replace(Some(NonNull::from(&loan))));
        body(&mut self.open().view().frame)
    }

    #[inline]
    pub(crate) fn lend<T: 'static, R>(
        &mut self,
        value: &mut T,
        body: impl for<'n> FnOnce(&mut Frame<'n>) -> R,
    ) -> R {
        self.lend_as(TypeId::of::<T>(), NonNull::from(value).cast(), body)
    }

    #[inline]
    pub(crate) fn lend_context<'a, C, R>(
        &mut self,
        value: &mut C,
        body: impl for<'n> FnOnce(&mut Frame<'n>) -> R,
    ) -> R
    where
        C: Context<With<'static>: Context<With<'a> = C> + 'static>,
    {
        let key = TypeId::of::<ContextKey<<C as Context>::With<'static>>>();
        self.lend_as(key, NonNull::from(value).cast(), body)
    }

    /// The innermost loan under the key `K`. `T` names it in the error.
    #[inline]
    pub(super) fn loan<K: 'static, T>(&self) -> Result<&'s Loan> {
        Loan::find(self.loans(), TypeId::of::<K>()).ok_or_else(|| not_lent(type_name::<T>()))
    }

    #[inline(always)]
    pub(super) fn loans(&self) -> Option<&'s Loan> {
        // SAFETY: a frame that can be used was made within every loan in force, and so ends
        // before it.
        unsafe { self.state().loans.innermost() }
    }

    #[inline]
    pub(crate) fn lent<T: 'static>(&self) -> Result<Ref<'s, T>> {
        let loan = self.loan::<T, T>()?;
        Ok(Ref {
            value: loan.value.cast(),
            _lease: loan.borrows.share().ok_or_else(conflict::<T>)?.into(),
        })
    }

    #[inline]
    pub(crate) fn lent_mut<T: 'static>(&self) -> Result<RefMut<'s, T>> {
        let loan = self.loan::<T, T>()?;
        let borrow = loan.borrows.take().ok_or_else(conflict::<T>)?;
        Ok(RefMut { value: loan.value.cast(), _lease: borrow.into(), invariant: PhantomData })
    }

    #[inline]
    pub(crate) fn with_context<'f, C: Context + 'static, R>(
        &'f mut self,
        body: impl for<'a> FnOnce(&'f mut Self, &mut C::With<'a>) -> R,
    ) -> Result<R> {
        let loan = self.loan::<ContextKey<C>, C>()?;
        let _borrow = loan.borrows.take().ok_or_else(conflict::<C>)?;
        // SAFETY: the value is a `C::With<'a>` for some `'a`, `body` works for every `'a`, and
        // this borrow is the only one.
        Ok(body(self, unsafe { loan.value.cast().as_mut() }))
    }
}

#[cold]
fn not_lent(name: &str) -> Error {
    Error::misuse(format!("no `{name}` is lent: the host has to make this call inside `lend`"))
}
