//! Taking, restoring and releasing the images of a state.

use super::natives::Purpose;
use super::records::Records;
use crate::raw::callback::Head;
use crate::raw::error::{Error, Result};
use crate::raw::ffi::{self, Native};
use crate::raw::frame::Frame;
use crate::raw::layout::Header;
use crate::raw::object::copied_pointers::CopiedPointers;
use crate::raw::object::saved::SavedObjects;
use crate::raw::owned::claim::Mailbox;
use crate::raw::owned::copying::{Woken, copying};
use crate::raw::state::snapshots::{AddedPart, Part, SavedPart};
use lua_sys::LUA_TUSERDATA;
use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;

/// Names one image of one state, which is released with the next mail after this is dropped.
#[derive(Debug)]
pub(crate) struct Ticket {
    number: u64,
    mailbox: Arc<Mailbox>,
    /// The bytes that the image takes.
    pub(crate) size: usize,
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.mailbox.post(|mail| mail.snapshots.push(self.number));
    }
}

/// A Lua value that an image could not copy. It may be garbage.
#[derive(Debug)]
pub(crate) struct Obstacle {
    pub(crate) address: usize,
    /// Such as "an open file".
    pub(crate) what: String,
}

struct Image {
    /// The core's image is in its spare capacity.
    bytes: Vec<u8>,
    /// The image is one of the holders of each.
    callbacks: Vec<*mut Head>,
    natives: Vec<Native>,
    values: Values,
    pointers: CopiedPointers,
}

/// All that a restore has to clone.
struct Values {
    objects: SavedObjects,
    records: Records,
    parts: Vec<Box<dyn SavedPart>>,
}

impl Frame<'_> {
    /// The host's objects and callbacks. The state must not allocate or free while this is used.
    unsafe fn hosted(&self) -> impl Iterator<Item = (*mut Header, bool)> + use<> {
        let some = |header: *mut Header| (!header.is_null()).then_some(header);
        // SAFETY: as the caller says.
        unsafe {
            let first = some(ffi::lsafe_hosted_objects(self.l));
            std::iter::successors(first, move |header| some((**header).next))
                .map(|header| (header, c_int::from((*header).tag) == LUA_TUSERDATA))
        }
    }

    /// Fails if the part cannot be saved now.
    pub(crate) fn add_part(&self, part: Box<dyn Part>) -> Result<()> {
        let (snapshots, mailbox) = (&self.state().snapshots, &self.state().kept.mailbox);
        let Some(initial) = copying(mailbox, None, || part.save()).0.transpose()? else {
            return Ok(());
        };
        let mut parts = snapshots.parts.borrow_mut();
        if parts.len() == parts.capacity() {
            let gone = parts.extract_if(.., |added| !added.part.is_alive());
            gone.for_each(|added| self.state().drop_later(Box::new(added)));
        }
        parts.push(Rc::new(AddedPart { number: snapshots.next_number(), part, initial }));
        Ok(())
    }

    /// Takes an image, and says what it has kept by reference. With `is_strict` it fails for a part
    /// that cannot be saved, and without it leaves that out.
    pub(super) fn take_image(&mut self, is_strict: bool) -> Result<(Ticket, Vec<Obstacle>)> {
        let state = self.state();
        self.collect_mail_before_image();
        let (mut callbacks, mut obstacles) = (Vec::new(), Vec::new());
        let copy = || {
            let mut objects = SavedObjects::default();
            // SAFETY: a user's `Clone` cannot reach the state. Each entry is what its tag says.
            unsafe {
                for (header, is_object) in self.hosted() {
                    let what = if is_object {
                        objects.add(header)
                    } else {
                        callbacks.push(Head::of(header));
                        (*Head::of(header)).is_future.get().then(|| "a pending future".into())
                    };
                    obstacles.extend(what.map(|what| Obstacle { address: header.addr(), what }));
                }
            }
            objects.finish();
            let parts = state.snapshots.parts.borrow().clone();
            let parts = parts.iter().filter_map(|added| added.part.save());
            let parts = parts.filter(|saved| is_strict || saved.is_ok()).collect::<Result<_>>()?;
            Ok::<_, Error>(Values { objects, records: Records::of(state), parts })
        };
        let values = copying(&state.kept.mailbox, None, copy).0?;
        let (natives, pointers) = (self.natives(), values.objects.pointers(state));
        obstacles.extend(natives.iter().map(|native| Obstacle {
            address: native.object.addr(),
            what: if native.is_file { "an open file" } else { "a native module's userdata" }.into(),
        }));

        // SAFETY: it only reads.
        let mut bytes = self.room_for_image(unsafe { ffi::lsafe_image_size(self.l) })?;
        // SAFETY: there is room, and the callbacks are alive. `release_image` undoes both.
        unsafe {
            ffi::lsafe_take_image(self.l, bytes.as_mut_ptr().cast());
            callbacks.iter().for_each(|head| (**head).holders.update(|count| count + 1));
        }
        // What the host holds for scripts is about what the clones hold.
        let size = bytes.capacity()
            + size_of_val(&*callbacks)
            + values.objects.size()
            + values.records.size()
            // SAFETY: it only reads.
            + unsafe { ffi::lsafe_memory_reserved(self.l) };
        let number = state.snapshots.next_number();
        let image = Rc::new(Image { bytes, callbacks, natives, values, pointers });
        state.snapshots.images.borrow_mut().insert(number, image);
        Ok((Ticket { number, mailbox: Arc::clone(&state.kept.mailbox), size }, obstacles))
    }

    /// Releases the images that have been dropped, and keeps the bytes of one for the new one.
    fn collect_mail_before_image(&mut self) {
        let dropped = std::mem::take(&mut self.state().kept.mailbox.open().snapshots);
        dropped.into_iter().for_each(|number| self.release_image(number));
        self.run_deferred();
    }

    fn room_for_image(&self, size: usize) -> Result<Vec<u8>> {
        let mut bytes = self.state().snapshots.spare.take();
        if !(size..=size + size / 16).contains(&bytes.capacity()) {
            bytes.shrink_to(size + size / 32);
            bytes.try_reserve_exact(size + size / 32).map_err(|_| Error::out_of_memory())?;
        }
        Ok(bytes)
    }

    fn release_image(&mut self, number: u64) {
        let state = self.state();
        let Some(image) = state.snapshots.images.borrow_mut().remove(&number) else { return };
        let image = image.downcast().ok().and_then(Rc::into_inner);
        let Image { bytes, callbacks, values, pointers, .. } =
            image.expect("a restore has its ticket");
        // SAFETY: it is an image of this state, and one of the holders of its callbacks.
        unsafe {
            ffi::lsafe_release_image(self.l, bytes.as_ptr().cast());
            callbacks.into_iter().for_each(|head| Head::let_go(head, state));
        }
        state.snapshots.spare.set(bytes);
        values.objects.drop_later(state);
        state.drop_later(Box::new((values.records, pointers)));
        values.parts.into_iter().for_each(|part| state.drop_later(part));
    }

    pub(crate) fn expect_images(&mut self) {
        self.state().snapshots.keeps_spare.set(true);
    }

    /// With no image left, no other is expected soon, unless the host has said so.
    pub(in crate::raw) fn release_images(&mut self, numbers: Vec<u64>) {
        numbers.into_iter().for_each(|number| self.release_image(number));
        let snapshots = &self.state().snapshots;
        if snapshots.images.borrow().is_empty() && !snapshots.keeps_spare.get() {
            snapshots.spare.take();
        }
    }

    pub(in crate::raw) fn release_all_images(&mut self) {
        let numbers = self.state().snapshots.images.borrow().keys().copied().collect();
        self.release_images(numbers);
    }

    pub(super) fn check_ticket(&self, ticket: &Ticket) -> Result<()> {
        match Arc::ptr_eq(&ticket.mailbox, &self.state().kept.mailbox) {
            true => Ok(()),
            false => Err(Error::misuse("this snapshot belongs to another state")),
        }
    }

    /// Clones what the image has. Parts that were added after it get what they had then.
    fn copy_values(&self, image: &Image, number: u64) -> (Values, Woken) {
        let Values { objects, records, parts } = &image.values;
        let added = self.state().snapshots.parts.borrow().clone();
        let newer = added.iter().filter(|it| it.number > number).map(|it| &it.initial);
        copying(&self.state().kept.mailbox, Some(Rc::clone(&records.claims)), || Values {
            // SAFETY: the records keep the classes alive.
            objects: unsafe { objects.copy() },
            records: records.clone(),
            parts: parts.iter().chain(newer).map(|part| part.copy()).collect(),
        })
    }

    /// The ticket must be of this state. The calls that are under way, and all that borrows from the
    /// state, must be older than the image, and the stack must be as it was then. Panics only with
    /// nothing changed, or with everything.
    pub(super) unsafe fn restore_image(&mut self, ticket: &Ticket, purpose: Purpose) {
        let state = self.state();
        let image = Rc::clone(&state.snapshots.images.borrow()[&ticket.number]);
        let image: &Image = image.downcast_ref().expect("it is an image");
        let (Values { objects, records, parts }, woken) = self.copy_values(image, ticket.number);
        let (mut kept, limits) = (Vec::new(), self.memory_limits());
        // SAFETY: as the caller says. Every object and callback of the present gives up what it
        // owns before it is overwritten, and every one of the image gets that back before any code
        // can see it.
        unsafe {
            let lost = self.leave_natives(&image.natives, purpose, &mut kept);
            image.callbacks.iter().for_each(|head| (**head).holders.update(|count| count + 1));
            for (header, is_object) in self.hosted() {
                match is_object {
                    true => objects.clear(header, &mut kept),
                    false => Head::let_go(Head::of(header), state),
                }
            }
            kept.sort_unstable_by_key(|span| span.start);
            ffi::lsafe_restore_image(
                self.l,
                image.bytes.as_ptr().cast(),
                kept.as_ptr(),
                kept.len(),
            );
            lost.into_iter().for_each(|native| ffi::lsafe_empty_native(self.l, native.object));
            records.put_back(self, &woken, &limits);
            objects.put_back(self, &kept);
        }
        drop(woken);
        #[cfg(feature = "observe")]
        self.update_breakpoints();
        for part in parts {
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| part.put_back())) {
                state.keep_panic(panic);
            }
        }
        let dropped = catch_unwind(AssertUnwindSafe(|| state.drop_pending()));
        self.recount_reservations();
        self.collect_mail();
        dropped.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        self.run_deferred();
    }
}
