//! Values that the host lends to callbacks, and the run-time borrows of them.

use super::error::{Error, ErrorKind, Result};
use super::frame::Frame;
use super::object::guard::{Ref, RefMut};
use super::state::loans::{Borrows, Loan, Loans};
use std::any::{TypeId, type_name};
use std::marker::PhantomData;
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

/// The key under which a context `C` is lent, so that `host::<C>()` cannot find it.
struct ContextKey<C>(PhantomData<C>);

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
        struct EndLoan<'a>(&'a Loans, Option<NonNull<Loan>>);
        impl Drop for EndLoan<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.0.set(self.1);
            }
        }
        let loans = &self.state().loans;
        let loan = Loan { key, value, borrows: Borrows::default(), outer: loans.0.get() };
        let _end_loan = EndLoan(loans, loans.0.replace(Some(NonNull::from(&loan))));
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
            _guard: loan.borrows.share().ok_or_else(conflict::<T>)?.into(),
        })
    }

    #[inline]
    pub(crate) fn lent_mut<T: 'static>(&self) -> Result<RefMut<'s, T>> {
        let loan = self.loan::<T, T>()?;
        let borrow = loan.borrows.take().ok_or_else(conflict::<T>)?;
        Ok(RefMut { value: loan.value.cast(), _guard: borrow.into(), invariant: PhantomData })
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
