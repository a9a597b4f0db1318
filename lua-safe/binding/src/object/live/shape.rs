//! What scripts can do with the values of a type, as a table of functions.

use super::heap::{Heap, Known, Unknown};
use crate::convert::Id;
use crate::object::class::{Declare, UserData};
use crate::raw::{Frame, Loose, Peek, Scalar, Walk};
use crate::{FromLua, Kind, Local, Owned, Result, Scope, ToLua, Value};
use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::sync::Arc;

/// A type that can go to Lua and back.
pub trait Storable: ToLua + FromLua + Clone + Send + 'static {}

impl<T: ToLua + FromLua + Clone + Send + 'static> Storable for T {}

/// A type that can be in a [`collection`](crate::Class::collection): a plain value, a class that is
/// `Clone`, a type that derives `ToLua` and `FromLua`, or a standard collection, `Option` or `Box`
/// of these. It is not implemented by hand.
pub trait Live: Storable + Heap {
    #[doc(hidden)]
    fn shape() -> &'static Shape;
}

/// A key, as Lua compares it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Number(u64),
    Boolean(bool),
    Text(Arc<[u8]>),
    /// The Lua value is made anew each time, so it names no part.
    Other,
}

impl Key {
    pub(super) fn of(value: Peek<'_>) -> Key {
        match value {
            Peek::Scalar(Scalar::Number(number)) => Key::Number((number + 0.0).to_bits()),
            Peek::Scalar(Scalar::Boolean(flag)) => Key::Boolean(flag),
            Peek::Bytes(text) => Key::Text(text.into()),
            _ => Key::Other,
        }
    }

    /// Of the item at `index`, counted from 0.
    pub(super) fn at(index: usize) -> Key {
        Key::Number(((index + 1) as f64).to_bits())
    }

    pub(super) fn index(&self) -> Option<usize> {
        let Peek::Scalar(Scalar::Number(number)) = self.peek() else { return None };
        (number >= 1.0 && number.fract() == 0.0).then(|| number as usize - 1)
    }

    pub(super) fn peek(&self) -> Peek<'_> {
        match self {
            Key::Number(bits) => Peek::Scalar(Scalar::Number(f64::from_bits(*bits))),
            Key::Boolean(flag) => Peek::Scalar(Scalar::Boolean(*flag)),
            Key::Text(text) => Peek::Bytes(text),
            Key::Other => Peek::Other,
        }
    }
}

/// A place in a container.
#[derive(Clone)]
pub(super) struct Spot {
    pub(super) key: Key,
    /// The Rust key of a map.
    pub(super) typed: Option<Arc<dyn Any + Send + Sync>>,
}

impl From<Key> for Spot {
    fn from(key: Key) -> Spot {
        Spot { key, typed: None }
    }
}

pub(super) type PushKey = Box<dyn FnOnce(&mut Frame<'_>) -> Result<()>>;
pub(super) type Item<'a> = (&'a dyn Any, &'static Shape);

/// The operations of a type that has places. Each gets a value of that type as `whole`.
pub(super) trait Container: Send + Sync {
    /// Fails for a key of the wrong type.
    fn spot<'s>(&self, s: &mut Scope<'s>, key: Local<'s>) -> Result<Spot> {
        Ok(Key::of(s.frame.peek(s.frame.place(key)?)).into())
    }

    fn get<'a>(&self, whole: &'a dyn Any, spot: &Spot) -> Option<Item<'a>>;
    fn get_mut<'a>(&self, whole: &'a mut dyn Any, spot: &Spot) -> Option<&'a mut dyn Any>;
    /// What a value that is stored at `spot` has to be, or `None` if it removes the entry.
    fn accepts(&self, whole: &dyn Any, spot: &Spot, is_nil: bool)
    -> Result<Option<&'static Shape>>;
    /// Gives what was there.
    fn put(&self, whole: &mut dyn Any, spot: &Spot, new: Option<Loose>) -> Result<Option<Loose>>;

    /// The first `most` keys, unless this is a list.
    fn keys(&self, _whole: &dyn Any, _most: usize) -> Vec<PushKey> {
        Vec::new()
    }

    /// The shapes of what it can hold.
    fn contents(&self) -> Vec<&'static Shape> {
        Vec::new()
    }

    fn list(&self) -> Option<&dyn List> {
        None
    }

    /// For a field: the class that it is in.
    fn class(&self) -> Option<TypeId> {
        None
    }
}

/// Indices count from 0.
pub(super) trait List {
    fn len(&self, whole: &dyn Any) -> usize;
    fn item(&self) -> &'static Shape;
    fn insert(&self, whole: &mut dyn Any, index: usize, new: Loose) -> Result<()>;
    fn remove(&self, whole: &mut dyn Any, index: usize) -> Result<Loose>;
}

pub(super) enum Form {
    /// Scripts get a copy.
    Leaf,
    /// The same, and only its conversion knows what it holds.
    Opaque,
    Class(Declare),
    Table(&'static dyn Container),
    /// In Lua it is what it holds, or `nil`.
    Wrapper {
        inner: fn() -> &'static Shape,
        get: fn(&dyn Any) -> Option<&dyn Any>,
        get_mut: fn(&mut dyn Any) -> Option<&mut dyn Any>,
    },
}

/// Each function takes values of the one type.
#[allow(missing_debug_implementations, reason = "only the macros name it")]
pub struct Shape {
    pub(super) form: Form,
    pub(super) rust_type: fn() -> TypeId,
    pub(super) read: for<'s> fn(&mut Scope<'s>, Local<'s>) -> Result<Loose>,
    pub(super) push: fn(&mut Frame<'_>, Loose) -> Result<()>,
    pub(super) peek: fn(&dyn Any) -> Peek<'_>,
    pub(super) copy: fn(&dyn Any) -> Loose,
    pub(super) swap: fn(&mut dyn Any, &mut dyn Any),
    pub(super) walk: fn(&dyn Any, &mut Walk),
    pub(super) keep_room: fn(&mut dyn Any, &dyn Any),
}

/// The `walk` and the `keep_room` of a shape.
pub(super) type Visits = (fn(&dyn Any, &mut Walk), fn(&mut dyn Any, &dyn Any));

const OF_ITS_SHAPE: &str = "a value is of the type of its shape";

pub(super) fn cast<T: 'static>(value: &dyn Any) -> &T {
    value.downcast_ref().expect(OF_ITS_SHAPE)
}

pub(super) fn cast_mut<T: 'static>(value: &mut dyn Any) -> &mut T {
    value.downcast_mut().expect(OF_ITS_SHAPE)
}

pub(super) fn unbox<T: 'static>(value: Loose) -> T {
    *value.downcast().expect(OF_ITS_SHAPE)
}

pub(super) const fn visits<T: Heap + 'static>() -> Visits {
    (
        |value, walk| T::walk(cast(value), walk),
        |copy, original| T::keep_room(cast_mut(copy), cast(original)),
    )
}

impl Shape {
    pub(super) const fn of<T: Storable>(form: Form, (walk, keep_room): Visits) -> Shape {
        Shape {
            form,
            rust_type: TypeId::of::<T>,
            read: |s, value| Ok(Box::new(s.read::<T>(value)?)),
            push: |frame, value| frame.push(unbox::<T>(value)),
            peek: |value| T::__peek(cast(value)),
            copy: |value| Box::new(cast::<T>(value).clone()),
            swap: |a, b| std::mem::swap(cast_mut::<T>(a), cast_mut(b)),
            walk,
            keep_room,
        }
    }

    /// The shape inside all wrappers.
    pub(super) fn bare(&'static self) -> &'static Shape {
        let inner = |shape: &&'static Shape| match shape.form {
            Form::Wrapper { inner, .. } => Some(inner()),
            _ => None,
        };
        // A newtype can wrap an option of a box of itself.
        std::iter::successors(Some(self), inner).take(16).last().unwrap_or(self)
    }

    /// Whether scripts get a value of this bare shape as a part.
    pub(super) fn is_part(&self) -> bool {
        matches!(self.form, Form::Class(_) | Form::Table(_))
    }

    /// Whether it may hold bytes that a walk does not find, down to `depth` levels.
    pub(super) fn hides_bytes(&'static self, depth: u32) -> bool {
        match self.bare().form {
            Form::Opaque => true,
            Form::Table(table) if depth > 0 => {
                table.contents().iter().any(|shape| shape.hides_bytes(depth - 1))
            }
            _ => false,
        }
    }

    /// What is inside the wrappers of `value`.
    pub(super) fn unwrap<'a>(&'static self, value: &'a dyn Any) -> Option<Item<'a>> {
        match self.form {
            Form::Wrapper { inner, get, .. } => inner().unwrap(get(value)?),
            _ => Some((value, self)),
        }
    }

    pub(super) fn unwrap_mut<'a>(&self, value: &'a mut dyn Any) -> Option<&'a mut dyn Any> {
        match self.form {
            Form::Wrapper { inner, get_mut, .. } => inner().unwrap_mut(get_mut(value)?),
            _ => Some(value),
        }
    }
}

/// Where the shape of a collection's items comes from.
pub trait ShapeItems<T>: 'static {
    fn shape() -> &'static Shape;
}

impl<T: Live> ShapeItems<T> for Known {
    fn shape() -> &'static Shape {
        T::shape()
    }
}

impl<T: Storable> ShapeItems<T> for Unknown {
    fn shape() -> &'static Shape {
        const {
            let form = if std::mem::needs_drop::<T>() { Form::Opaque } else { Form::Leaf };
            &Shape::of::<T>(form, (|value, walk| walk.mix_peek(T::__peek(cast(value))), |_, _| {}))
        }
    }
}

pub fn leaf_shape<T: Storable + Heap>() -> &'static Shape {
    const { &Shape::of::<T>(Form::Leaf, visits::<T>()) }
}

pub fn class_shape<T: Storable + Heap + UserData>() -> &'static Shape {
    const { &Shape::of::<T>(Form::Class(|frame| frame.declared::<T>()), visits::<T>()) }
}

/// A type that is one other value in Lua, or `nil`.
pub trait Newtype: Storable + Heap {
    fn inner_shape() -> Option<&'static Shape>;
    fn inner(this: &Self) -> Option<&dyn Any>;
    fn inner_mut(this: &mut Self) -> Option<&mut dyn Any>;
}

pub fn newtype_shape<T: Newtype>() -> &'static Shape {
    // Asking for the inner shape here would not end for a type that contains itself.
    const {
        let form = Form::Wrapper {
            inner: || T::inner_shape().expect("what a storable type wraps is storable"),
            get: |value| T::inner(cast(value)),
            get_mut: |value| T::inner_mut(cast_mut(value)),
        };
        &Shape::of::<T>(form, visits::<T>())
    }
}

macro_rules! wrappers {
    (|$this:ident| $($Type:ty: $get:expr, $get_mut:expr;)*) => {$(
        impl<T: Live> Newtype for $Type {
            fn inner_shape() -> Option<&'static Shape> {
                Some(T::shape())
            }

            fn inner($this: &Self) -> Option<&dyn Any> {
                Some::<&T>($get).map(|value| value as _)
            }

            fn inner_mut($this: &mut Self) -> Option<&mut dyn Any> {
                Some::<&mut T>($get_mut).map(|value| value as _)
            }
        }

        impl<T: Live> Live for $Type {
            fn shape() -> &'static Shape {
                newtype_shape::<Self>()
            }
        }
    )*};
}
wrappers! { |this|
    Option<T>: this.as_ref()?, this.as_mut()?;
    Box<T>: this, this;
}

macro_rules! leaves {
    ($($Type:ty),*) => {$(
        impl Live for $Type {
            fn shape() -> &'static Shape {
                leaf_shape::<Self>()
            }
        }
    )*};
}
leaves!(bool, char, f32, f64, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);
leaves!(String, Box<str>, Arc<str>, Cow<'static, str>, std::path::PathBuf, std::time::Duration);
leaves!(Id<u64>, Id<i64>, Value);

impl<K: Kind> Live for Owned<K> {
    fn shape() -> &'static Shape {
        leaf_shape::<Self>()
    }
}
