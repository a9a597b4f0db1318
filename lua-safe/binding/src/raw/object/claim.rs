//! Borrowing the value of an object.
//!
//! A view is borrowed through its root, and a keyed object through its lent world too, so that all
//! three are tracked together.

use super::borrow::{borrow_copy, borrow_head, borrow_root, borrow_slowly, of_class};
use super::form::{Form, Mark, Refusal};
use super::guard::{BorrowGuard, Ref, RefMut};
use super::instance::{Instance, Refused};
use super::storage::Wanted;
use crate::raw::frame::Frame;
use crate::raw::state::loans::Loan;
use std::any::TypeId;
use std::marker::PhantomData;
use std::ptr::NonNull;

impl<'s> Instance<'s> {
    /// The fast path of a borrow: the object owns a `T`, and the borrow needs no bookkeeping.
    #[inline(always)]
    fn borrow_plainly<T: 'static>(self, write: bool) -> Option<(NonNull<T>, BorrowGuard<'s>)> {
        const NOT_PLAIN: u8 = Mark::ReadOnly as u8 | Mark::Linked as u8 | Mark::Measured as u8;
        let needs_hooks = if write { self.has_any(NOT_PLAIN) } else { self.has_cells() };
        if self.class().type_id != TypeId::of::<T>() || needs_hooks {
            return None;
        }
        Some((self.owned_value()?.cast(), borrow_head(self, write)?.into()))
    }

    #[inline(always)]
    pub(crate) fn plain_ref<T: 'static>(self) -> Option<Ref<'s, T>> {
        self.borrow_plainly(false).map(|(value, _guard)| Ref { value, _guard })
    }

    #[inline(always)]
    pub(crate) fn plain_mut<T: 'static>(self) -> Option<RefMut<'s, T>> {
        let (value, _guard) = self.borrow_plainly(true)?;
        Some(RefMut { value, _guard, invariant: PhantomData })
    }
}

/// A request to borrow an object as one type. After `borrow` succeeds, it holds the borrow.
pub struct Claim<'s> {
    object: Instance<'s>,
    loans: Option<&'s Loan>,
    target: TypeId,
    write: bool,
    value: Option<NonNull<()>>,
    guard: BorrowGuard<'s>,
}

impl std::fmt::Debug for Claim<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Claim").field("write", &self.write).finish_non_exhaustive()
    }
}

impl<'s> Frame<'s> {
    /// Claims the object in slot `index` if it is a `target`, and pins the slot.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn claim_slot(
        &mut self,
        index: u32,
        target: TypeId,
        write: bool,
    ) -> Option<Claim<'s>> {
        let object = self.instance(index).filter(|object| object.class().is_a(target))?;
        Some(self.claim_instance(object, target, write))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn claim_instance(
        &self,
        object: Instance<'s>,
        target: TypeId,
        write: bool,
    ) -> Claim<'s> {
        Claim::new(object, self.loans(), target, write)
    }
}

impl<'s> Claim<'s> {
    #[inline(always)]
    pub(super) fn new(
        object: Instance<'s>,
        loans: Option<&'s Loan>,
        target: TypeId,
        write: bool,
    ) -> Self {
        Claim { object, loans, target, write, value: None, guard: BorrowGuard::default() }
    }

    #[inline(always)]
    pub(crate) fn object(&self) -> Instance<'s> {
        self.object
    }

    /// Whether the value lies in another object's collection.
    #[inline]
    pub(crate) fn is_in_collection(&self) -> bool {
        self.object().owned_value().is_none() && self.object().root().is_inside()
    }

    /// Borrows the value, unless that has been done.
    #[inline(always)]
    pub(crate) fn borrow(&mut self) -> Result<NonNull<()>, Refused<'s>> {
        let Claim { object, loans, target, write, .. } = *self;
        if let Some(value) = self.value {
            return Ok(value);
        }
        let (value, guard) = if let Some(value) = object.owned_value()
            && object.class().type_id == target
            && !(write && object.is(Mark::ReadOnly))
            && let Some(borrow) = borrow_head(object, write)
        {
            (value, borrow.into())
        } else {
            borrow_slowly(object, loans, target, write)?
        };
        // The one that is replaced is empty.
        std::mem::forget(std::mem::replace(&mut self.guard, guard));
        self.value = Some(value);
        Ok(value)
    }

    /// Borrows a clone in place of a value that lies in a collection, unless it is borrowed already.
    pub(crate) fn borrow_copy(&mut self) -> Result<(), Refused<'s>> {
        let Claim { object, loans, target, write, .. } = *self;
        let root = object.root();
        if self.value.is_some() || (write && object.is(Mark::ReadOnly)) {
            return Ok(());
        }
        let (copy, guard) = borrow_copy(root, loans, write).map_err(|why| root.refuse(why))?;
        let copy = of_class(root, copy).map_err(|why| root.refuse(why))?;
        // SAFETY: this is a value of the root's class, and the guard owns it.
        let value = unsafe { object.reach(copy, target, write) };
        self.value = Some(value.ok_or(object.refuse(Refusal::ReadOnly))?);
        self.guard = guard;
        Ok(())
    }

    #[inline(always)]
    fn borrowed<T: 'static>(&self, write: bool) -> NonNull<T> {
        assert!(self.target == TypeId::of::<T>() && self.write >= write, "the claim is another");
        self.value.expect("the value is not borrowed yet").cast()
    }

    #[inline(always)]
    pub(crate) fn get<T: 'static>(&self) -> &T {
        // SAFETY: it is a `T`, and the guard keeps writers out.
        unsafe { self.borrowed(false).as_ref() }
    }

    #[inline(always)]
    pub(crate) fn get_mut<T: 'static>(&mut self) -> &mut T {
        // SAFETY: it is a `T`, and the guard is the only one.
        unsafe { self.borrowed(true).as_mut() }
    }

    #[inline(always)]
    pub(crate) fn into_ref<T: 'static>(self) -> Ref<'s, T> {
        Ref { value: self.borrowed(false), _guard: self.guard }
    }

    #[inline(always)]
    pub(crate) fn into_mut<T: 'static>(self) -> RefMut<'s, T> {
        RefMut { value: self.borrowed(true), _guard: self.guard, invariant: PhantomData }
    }

    /// The world that a keyed object lives in, while it is not yet borrowed.
    #[inline]
    pub(crate) fn world(&self) -> Option<TypeId> {
        let root = self.object.root();
        if self.value.is_some() || root.form() != Form::Keyed {
            return None;
        }
        Some(root.storage()?.resident()?.world())
    }

    /// Borrows those of `claims` that live in one world, if any of them is for writing. A second
    /// mutable lookup in that world could invalidate the first one's result, so they are all found
    /// in one lookup.
    pub(crate) fn borrow_together(
        claims: &mut [Option<&mut Claim<'s>>],
    ) -> Result<(), (usize, Refused<'s>)> {
        for first in 0..claims.len() {
            let writer = claims[first].as_ref().filter(|claim| claim.write);
            let Some(world) = writer.and_then(|claim| claim.world()) else { continue };
            let all = claims
                .iter_mut()
                .enumerate()
                .filter_map(|(at, claim)| Some((at, &mut **claim.as_mut()?)));
            let mut group: Vec<_> = all.filter(|(_, claim)| claim.world() == Some(world)).collect();
            if group.len() > 1 {
                Claim::borrow_group(&mut group, world)?;
            }
        }
        Ok(())
    }

    fn borrow_group(
        group: &mut [(usize, &mut Claim<'s>)],
        world: TypeId,
    ) -> Result<(), (usize, Refused<'s>)> {
        let (mut guards, mut roots) = (Vec::new(), Vec::new());
        for (at, claim) in group.iter() {
            guards.push(borrow_root(claim.object, claim.write).map_err(|refused| (*at, refused))?);
            let root = claim.object.root();
            if !roots.iter().any(|(_, known)| *known == root) {
                roots.push((*at, root));
            }
        }
        let refuse = |(at, root): (usize, Instance<'s>), why| (at, root.refuse(why));
        let loan =
            Loan::find(group[0].1.loans, world).ok_or(refuse(roots[0], Refusal::WorldNotLent))?;
        let whole = loan.borrows.take().ok_or(refuse(roots[0], Refusal::WorldInUse))?;
        // The guards keep the roots from ending, so their storage stays valid.
        let residents: Vec<_> =
            roots.iter().filter_map(|(_, root)| root.storage()?.resident()).collect();
        assert!(residents.len() == roots.len());
        let found = residents.iter().find_map(|asked| {
            let mut wanted = Wanted::new(residents.iter().map(|resident| resident.request()));
            // SAFETY: the loan is of this world, and `whole` is its only borrow. What an earlier
            // round has found is gone.
            unsafe { asked.find_together(loan.value, &mut wanted) };
            let found = wanted.into_found().zip(&roots).map(|(value, (_, root))| {
                let value = value.filter(|value| (**value).type_id() == root.class().type_id)?;
                Some(NonNull::from(value).cast::<()>())
            });
            found.collect::<Option<Vec<_>>>()
        });
        let Some(found) = found else {
            // SAFETY: as above.
            let absent = residents.iter().position(|one| !unsafe { one.is_in(loan.value) });
            return Err(match absent {
                Some(absent) => refuse(roots[absent], Refusal::NotInWorld),
                None => refuse(roots[roots.len() - 1], Refusal::NotTogether),
            });
        };
        for ((at, claim), mut guard) in group.iter_mut().zip(guards) {
            let own = roots.iter().position(|(_, root)| *root == claim.object.root());
            guard.world = Some(whole.split());
            // SAFETY: each root has got a `&mut` of its own type, and its head's borrows keep the
            // claims on one root apart.
            let value = own.and_then(|own| unsafe {
                claim.object.reach(found[own], claim.target, claim.write)
            });
            claim.value = Some(value.ok_or((*at, claim.object.refuse(Refusal::ReadOnly)))?);
            claim.guard = guard;
        }
        Ok(())
    }
}
