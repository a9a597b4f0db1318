//! Objects that the interpreter makes of a number or a boolean by itself, and maps from names to them.

use super::class::{ClassInfo, Fill, can_be_inline};
use super::form::{Form, Mark, ONLY_ATTACHMENTS};
use crate::raw::layout::Slot;
use crate::raw::types::Scalar;
use crate::raw::{ffi, slots};
use std::any::TypeId;
use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

const _: () = assert!(
    Mark::ReadOnly as c_int == ffi::MARK_READ_ONLY
        && ONLY_ATTACHMENTS as c_int == ffi::ONLY_ATTACHMENTS
);

/// How the values of one type are made of scalars.
pub(crate) struct Boxing {
    rust_type: TypeId,
    fill: Fill,
}

impl Boxing {
    pub(crate) fn new<T: Copy + Send + 'static>(
        make: impl Fn(Scalar) -> Option<T> + Send + 'static,
    ) -> Boxing {
        const {
            let size = size_of::<T>();
            assert!(can_be_inline::<T>() && (size <= 8 || size == ffi::LARGEST_BOX as usize));
        }
        // SAFETY: the caller gives room for a `T`.
        let write = |value, body: *mut c_void| unsafe { body.cast::<T>().write_unaligned(value) };
        let fill = move |scalar, body| make(scalar).map(|value| write(value, body)).is_some();
        Boxing { rust_type: TypeId::of::<T>(), fill: Box::new(fill) }
    }

    pub(crate) fn install(self, class: &ClassInfo) {
        assert!(class.type_id == self.rust_type, "the class is of another type");
        if class.form == Form::Inline && class.fill.set(self.fill).is_ok() {
            let (metatable, size) = (class.metatable(), class.size.max(8));
            class.boxes.set(ffi::Boxes { metatable, fill: Some(fill), size, ..ffi::Boxes::NONE });
        }
    }
}

/// After a panic the interpreter calls the metamethod or the fallback, which resumes it.
unsafe extern "C" fn fill(class: *const c_void, value: *const Slot, body: *mut c_void) -> c_int {
    // SAFETY: the core gives the class that has this function, and a value.
    let (class, value) = unsafe { (&*class.cast::<ClassInfo>(), slots::load(value)) };
    let Some((fill, scalar)) = class.fill.get().zip(value.scalar()) else { return 0 };
    match catch_unwind(AssertUnwindSafe(|| fill(scalar, body))) {
        Ok(is_filled) => is_filled.into(),
        Err(panic) => {
            class.state().keep_panic(panic);
            0
        }
    }
}

impl ClassInfo {
    /// Makes this a class of maps. One that was made later than this could be undone before it by
    /// a restore, so `entries` must have been declared by the time that this one's declaration ends.
    pub(crate) fn map_to(&self, entries: &ClassInfo) {
        assert!(ptr::eq(self.state(), entries.state()), "the class is of another state");
        let (metatable, entries) = (self.metatable(), ptr::from_ref(entries).cast());
        self.boxes.set(ffi::Boxes { metatable, entries, ..ffi::Boxes::NONE });
    }
}
