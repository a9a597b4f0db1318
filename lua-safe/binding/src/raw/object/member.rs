//! The members table of a class, and the fields that the interpreter reads with no call frame.

use super::behaviour::Property;
use super::claim::Claim;
use super::class::{ClassInfo, Member, Projection};
use super::form::{Form, Mark};
use super::instance::Instance;
use crate::raw::error::{Error, Result};
use crate::raw::frame::Frame;
use crate::raw::layout::Slot;
use crate::raw::slots;
use crate::raw::types::{Place, Scalar};
use lua_sys::{LUA_TLIGHTUSERDATA, LUA_TNIL};
use std::any::TypeId;
use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{self, NonNull};

impl Member {
    /// A member that only the metatable can read or write.
    pub(crate) fn new(property: Property, projection: Option<Projection>) -> Member {
        Member { get: None, set: None, accessors: [None, None], projection, class: None, property }
    }

    /// Lets the interpreter read the field whenever it is a scalar.
    pub(crate) fn read_with<T: 'static, G>(&mut self, accessor: G)
    where
        G: Fn(&T) -> Option<Scalar> + Send + 'static,
    {
        self.accessors[0] = Some(Box::new(accessor));
        self.get = Some(get::<T, G>);
    }

    /// Lets the interpreter write the field whenever the new value is a scalar that it takes.
    pub(crate) fn write_with<T: 'static, G>(&mut self, accessor: G)
    where
        G: Fn(&mut T, Scalar) -> Option<()> + Send + 'static,
    {
        self.accessors[1] = Some(Box::new(accessor));
        self.set = Some(set::<T, G>);
    }

    pub(crate) fn projection(&self) -> Option<&Projection> {
        self.projection.as_ref()
    }

    /// Whether it is read with no scope, and so with no effect on the state.
    #[cfg(feature = "snapshot")]
    pub(crate) fn is_plain(&self) -> bool {
        self.get.is_some() || self.projection.is_some()
    }

    /// The class that has declared it.
    pub(crate) fn class(&self) -> &ClassInfo {
        // SAFETY: the class owns this member.
        unsafe { self.class.expect("the member is in no class").as_ref() }
    }

    /// The accessor must be there, and be a `G`.
    #[inline(always)]
    unsafe fn accessor<G>(&self, which: usize) -> &G {
        // SAFETY: as the caller says.
        unsafe { &*ptr::from_ref(self.accessors[which].as_deref().unwrap_unchecked()).cast() }
    }
}

/// Returns whether `access` succeeded. After a failure the interpreter falls back to the
/// metamethod, which repeats the access and reports the error. A panic is stored in the state, and
/// resumed by that metamethod.
#[inline(always)]
fn attempt(object: Instance<'_>, access: impl FnOnce() -> Option<()>) -> c_int {
    match catch_unwind(AssertUnwindSafe(access)) {
        Ok(done) => done.is_some().into(),
        Err(panic) => {
            object.class().state().keep_panic(panic);
            0
        }
    }
}

/// Attempts `access` on an object of any form. The interpreter must be waiting for this.
#[inline(never)]
unsafe fn attempt_claimed<T: 'static>(
    object: Instance<'_>,
    write: bool,
    access: impl FnOnce(&mut Claim<'_>) -> Option<()>,
) -> c_int {
    attempt(object, || {
        // SAFETY: the loans in force were made by calls that are waiting for the interpreter.
        let loans = unsafe { object.class().state().loans.innermost() };
        if write && (object.root().is(Mark::Linked) || object.root().form() == Form::Part) {
            return None;
        }
        let mut claim = Claim::new(object, loans, TypeId::of::<T>(), write);
        claim.borrow().ok()?;
        access(&mut claim)
    })
}

unsafe extern "C" fn get<T: 'static, G: Fn(&T) -> Option<Scalar>>(
    member: *const Member,
    payload: *mut (),
    out: *mut Slot,
) -> c_int {
    // SAFETY: `read_with` has set this function and its accessor together. The core gives a slot,
    // and waits with the object in a register.
    unsafe {
        let read = move |value: &T| {
            let scalar = (*member).accessor::<G>(0)(value)?;
            slots::store(out, Slot::of(scalar));
            Some(())
        };
        let object = Instance::at(payload.cast());
        match object.plain_ref() {
            Some(value) => attempt(object, move || read(&value)),
            None => attempt_claimed::<T>(object, false, move |claim| read(claim.get())),
        }
    }
}

unsafe extern "C" fn set<T: 'static, G: Fn(&mut T, Scalar) -> Option<()>>(
    member: *const Member,
    payload: *mut (),
    new: *const Slot,
) -> c_int {
    // SAFETY: `write_with` has set this function and its accessor together. The core gives a value,
    // and waits with the object in a register.
    unsafe {
        if slots::load(new).scalar().is_none() {
            return 0;
        }
        let write =
            move |value: &mut T| (*member).accessor::<G>(1)(value, slots::load(new).scalar()?);
        let object = Instance::at(payload.cast());
        match object.plain_mut() {
            Some(mut value) => attempt(object, move || write(&mut value)),
            None => attempt_claimed::<T>(object, true, move |claim| write(claim.get_mut())),
        }
    }
}

impl ClassInfo {
    /// The fields and properties that this class has declared itself.
    pub(crate) fn properties(&self) -> &[Member] {
        self.properties.get().map_or(&[], |properties| properties)
    }

    /// Only the first call has any effect.
    pub(crate) fn set_properties(&self, mut properties: Vec<Member>) {
        properties.iter_mut().for_each(|member| member.class = Some(NonNull::from(self)));
        drop(self.properties.set(properties.into()));
    }
}

/// What kind of member a name refers to in a class.
pub(crate) enum MemberKind<'s> {
    Nothing,
    /// A method or a constant.
    Value,
    Property(&'s Member),
}

impl<'s> Frame<'s> {
    fn member_value(&mut self, class: &ClassInfo, key: Place) -> Result<Slot> {
        self.assert_own(class);
        // SAFETY: the table is alive, and nothing allocates here.
        let found = unsafe { slots::find(self.l, class.members(), self.peek(key)) };
        match found {
            Some(slot) if slot.is_null() => Ok(Slot::NIL),
            // SAFETY: the slot is the table's.
            Some(slot) => Ok(unsafe { slots::load(slot) }),
            None if self.bytes(key).is_none() => Ok(Slot::NIL),
            None => {
                let mut guard = self.open();
                let frame = &mut guard.view().frame;
                frame.push_kept(&class.tables[0])?;
                frame.push_copy(key)?;
                frame.index(true)?;
                Ok(frame.value(Place::Slot(frame.top() - 1)))
            }
        }
    }

    #[inline]
    pub(crate) fn member_kind(&mut self, class: &ClassInfo, key: Place) -> Result<MemberKind<'s>> {
        let value = self.member_value(class, key)?;
        Ok(match value.tag {
            LUA_TNIL => MemberKind::Nothing,
            // SAFETY: it is a member of a class of this state, and so lives as long.
            LUA_TLIGHTUSERDATA => MemberKind::Property(unsafe { &*value.payload.pointer.cast() }),
            _ => MemberKind::Value,
        })
    }

    /// `[-1, +0, m]` Makes the value on top a method or a constant of `class`.
    pub(crate) fn set_member(&mut self, class: &ClassInfo, name: &str) -> Result<()> {
        if self.value(Place::Slot(self.operands(1))).tag == LUA_TLIGHTUSERDATA {
            return Err(Error::misuse(format!("the member '{name}' cannot be a light userdata")));
        }
        self.store_member(class, name)
    }

    fn store_member(&mut self, class: &ClassInfo, name: &str) -> Result<()> {
        self.push_kept(&class.tables[0])?;
        self.insert(self.operands(2));
        self.assign_field(name.as_bytes(), true)
    }

    /// Gives `class` what its base has, and then its own properties.
    pub(crate) fn fill_members(&mut self, class: &ClassInfo) -> Result<()> {
        let mut guard = self.open();
        let frame = &mut guard.view().frame;
        if let Some(base) = class.base() {
            let (from, mut position) = (frame.place_of(&base.tables[0])?, 0);
            while frame.push_entry(from, &mut position)? {
                frame.push_kept(&class.tables[0])?;
                frame.insert(frame.top() - 3);
                frame.assign(true)?;
            }
        }
        for member in class.properties() {
            frame.push_pointer(ptr::from_ref(member).cast_mut().cast())?;
            frame.store_member(class, &member.property.name)?;
        }
        Ok(())
    }

    /// Exchanges two arguments. Both stay in the frame, so what borrows from them stays valid.
    #[inline]
    pub(crate) fn swap_arguments(&mut self, first: u32, second: u32) {
        assert!(first.max(second) < self.arguments().min(self.top()));
        // SAFETY: both slots are within the frame.
        unsafe { ptr::swap(slots::slot(self.l, first), slots::slot(self.l, second)) }
    }
}
