//! Types that are nothing but a few floats, which the interpreter can calculate with by itself.

use super::class::ClassInfo;
use super::form::Form;
use super::instance::Head;
use crate::raw::ffi;
use std::any::TypeId;
use std::ffi::c_int;
use std::marker::PhantomData;
use std::mem::{MaybeUninit, offset_of};
use std::ptr;

const _: () = assert!(
    size_of::<Head>() == ffi::HEAD_SIZE as usize
        && offset_of!(Head, class) == offset_of!(ffi::Head, of)
        && offset_of!(Head, borrows) == offset_of!(ffi::Head, borrows)
        && offset_of!(Head, form) == offset_of!(ffi::Head, form)
        && offset_of!(Head, marks) == offset_of!(ffi::Head, marks)
        && offset_of!(Head, count) == offset_of!(ffi::Head, count)
        && Form::Inline as c_int == ffi::FORM_INLINE
);

/// `f32` or `f64`. No other crate can name this.
pub trait Float: Copy + 'static {}

impl Float for f32 {}
impl Float for f64 {}

/// The proof that a `T` consists of two to four fields of the type `F`, which is `f32` or `f64`.
/// [`components!`](crate::components) makes it, and [`Class::vector`](crate::Class::vector) takes it.
#[derive(Clone, Copy, Debug)]
pub struct Components<T, F> {
    names: &'static [&'static str],
    /// Where each is in a `T`, in units of `F`.
    places: [u8; 4],
    types: PhantomData<fn(T) -> T>,
    float: PhantomData<fn(F) -> F>,
}

impl<T: Copy, F: Float> Components<T, F> {
    /// # Safety
    /// `T` must be a struct whose fields are all of the type `F`, and may each have any value.
    /// `offsets` must list each of them once.
    #[doc(hidden)]
    pub unsafe fn new<const N: usize>(
        names: &'static [&'static str; N],
        offsets: [usize; N],
        _: fn(T) -> [F; N],
    ) -> Self {
        const {
            assert!(2 <= N && N <= 4, "a vector has two to four components");
            assert!(size_of::<T>() == N * size_of::<F>(), "a vector cannot have padding");
        }
        let mut places = [0; 4];
        for (place, offset) in places.iter_mut().zip(offsets) {
            *place = (offset / size_of::<F>()) as u8;
        }
        Components { names, places, types: PhantomData, float: PhantomData }
    }

    pub(crate) fn names(self) -> &'static [&'static str] {
        self.names
    }

    fn places(self) -> impl Iterator<Item = usize> {
        self.places.into_iter().take(self.names.len()).map(usize::from)
    }

    /// In the order of the names.
    pub(crate) fn of(self, vector: T) -> impl Iterator<Item = F> {
        // SAFETY: there is an `F` at each place.
        self.places()
            .map(move |at| unsafe { (&raw const vector).cast::<F>().add(at).read_unaligned() })
    }

    /// Panics if there are too few.
    pub(crate) fn make(self, components: impl IntoIterator<Item = F>) -> T {
        let (mut vector, mut components) = (MaybeUninit::<T>::uninit(), components.into_iter());
        // SAFETY: the places are all of a `T`, and any value will do for each.
        unsafe {
            for at in self.places() {
                let component = components.next().expect("there is one for each field");
                vector.as_mut_ptr().cast::<F>().add(at).write_unaligned(component);
            }
            vector.assume_init()
        }
    }
}

/// Lists the fields of a struct for [`Class::vector`](crate::Class::vector), in the order in which its
/// constructor takes them: `components!(Point { x, y })`.
///
/// It compiles only if these are all the fields, two to four of them, and all `f32` or all `f64`.
///
/// ```compile_fail
/// #[derive(Clone, Copy)]
/// struct Tagged { x: f32, y: f32, tag: char }
/// lua_safe::components!(Tagged { x, y });
/// ```
#[macro_export]
macro_rules! components {
    ($Type:path { $($field:ident),+ $(,)? }) => {{
        // Only a struct with just these fields, all of one type, can be taken apart like this.
        let as_array = |$Type { $($field),+ }: $Type| [$($field),+];
        let offsets = [$(::core::mem::offset_of!($Type, $field)),+];
        // SAFETY: the compiler has just checked it.
        unsafe { $crate::object::Components::new(&[$(::core::stringify!($field)),+], offsets, as_array) }
    }};
}

/// The components of the engine's vectors. The macro is for other crates, where `unsafe` in it is no lint.
#[cfg(feature = "glam")]
pub(crate) fn of_glam() -> (Components<glam::Vec2, f32>, Components<glam::Vec3, f32>) {
    (components!(glam::Vec2 { x, y }), components!(glam::Vec3 { x, y, z }))
}

/// What the interpreter may do by itself.
#[derive(Clone, Copy)]
#[repr(i32)]
pub(crate) enum VectorOperator {
    Add = ffi::VECTOR_ADD,
    Subtract = ffi::VECTOR_SUBTRACT,
    Multiply = ffi::VECTOR_MULTIPLY,
    Divide = ffi::VECTOR_DIVIDE,
    Negate = ffi::VECTOR_NEGATE,
    Equal = ffi::VECTOR_EQUAL,
}

/// What the interpreter is to know of a vector class.
pub(crate) struct VectorShape {
    rust_type: TypeId,
    described: ffi::Vector,
    /// Whether calling the class with a number for each component makes a vector of those.
    pub(crate) is_made_of_numbers: bool,
}

impl VectorShape {
    pub(crate) fn new<T: Copy + Send + 'static, F: Float>(components: Components<T, F>) -> Self {
        let described = ffi::Vector {
            count: components.names.len() as u8,
            is_double: (size_of::<F>() == size_of::<f64>()).into(),
            places: components.places,
            ..ffi::Vector::NONE
        };
        VectorShape { rust_type: TypeId::of::<T>(), described, is_made_of_numbers: false }
    }

    pub(crate) fn allow(&mut self, operator: VectorOperator) {
        self.described.operators |= operator as u8;
    }

    /// `outer` is the class of the value that stands for `class`.
    pub(crate) fn install(self, class: &ClassInfo, outer: &ClassInfo) {
        assert!(class.type_id == self.rust_type && ptr::eq(class.state(), outer.state()));
        if class.form != Form::Inline {
            return;
        }
        class.vector.set(ffi::Vector { metatable: class.metatable(), ..self.described });
        if self.is_made_of_numbers {
            outer
                .vector
                .set(ffi::Vector { made: ptr::from_ref(class).cast(), ..ffi::Vector::NONE });
        }
    }
}
