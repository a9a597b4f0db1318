//! The size of a `Serde` value, which is estimated from what it serializes.

use super::heap::Heap;
use super::shape::{Live, Shape, leaf_shape};
use crate::convert::Serde;
use crate::raw::{Reach, Walk};
use serde::de::DeserializeOwned;
use serde::ser::{self, Serialize, Serializer};
use std::fmt::Error;

/// What a number, a boolean or a null counts. Its type may be an enum that is larger than it.
const SCALAR_SIZE: usize = 8;
/// What a string or a collection counts beside its contents.
const HEADER_SIZE: usize = 32;

impl<T: Serialize> Heap for Serde<T> {
    fn walk(this: &Self, walk: &mut Walk) {
        if walk.reach == Reach::Deep {
            // A value that fails counts as far as it has got.
            let _ = this.0.serialize(&mut Counter(walk));
        }
    }
}

impl<T: Serialize + DeserializeOwned + Clone + Send + 'static> Live for Serde<T> {
    fn shape() -> &'static Shape {
        leaf_shape::<Self>()
    }
}

struct Counter<'w>(&'w mut Walk);

type Counted<T = ()> = Result<T, Error>;

impl Counter<'_> {
    fn add(&mut self, bytes: usize) -> Counted {
        self.0.items += 1;
        self.0.add_bytes(bytes);
        Ok(())
    }
}

macro_rules! values {
    ($($method:ident($($name:tt: $Type:ty),*) $bytes:expr;)*) => {$(
        fn $method(self, $($name: $Type),*) -> Counted {
            self.add($bytes)
        }
    )*};
}

macro_rules! wrappers {
    ($($method:ident($($Type:ty),*);)*) => {$(
        fn $method<T: Serialize + ?Sized>(self, $(_: $Type,)* value: &T) -> Counted {
            value.serialize(self)
        }
    )*};
}

macro_rules! compounds {
    ($($Trait:ident $method:ident($($Type:ty),*) $bytes:expr;)*) => {$(
        type $Trait = Self;

        fn $method(self, $(_: $Type),*) -> Counted<Self> {
            self.add($bytes).map(|()| self)
        }
    )*};
}

type Name = &'static str;

impl Serializer for &mut Counter<'_> {
    type Ok = ();
    type Error = Error;

    values! {
        serialize_i8(_: i8) 1;
        serialize_u8(_: u8) 1;
        serialize_bool(_: bool) SCALAR_SIZE;
        serialize_char(_: char) SCALAR_SIZE;
        serialize_i16(_: i16) 2;
        serialize_u16(_: u16) 2;
        serialize_i32(_: i32) 4;
        serialize_u32(_: u32) 4;
        serialize_f32(_: f32) 4;
        serialize_i64(_: i64) SCALAR_SIZE;
        serialize_u64(_: u64) SCALAR_SIZE;
        serialize_f64(_: f64) SCALAR_SIZE;
        serialize_i128(_: i128) 16;
        serialize_u128(_: u128) 16;
        serialize_none() SCALAR_SIZE;
        serialize_unit() SCALAR_SIZE;
        serialize_unit_struct(_: Name) SCALAR_SIZE;
        serialize_unit_variant(_: Name, _: u32, _: Name) SCALAR_SIZE;
        serialize_str(text: &str) HEADER_SIZE + text.len();
        serialize_bytes(bytes: &[u8]) HEADER_SIZE + bytes.len();
    }

    wrappers! {
        serialize_some();
        serialize_newtype_struct(Name);
        serialize_newtype_variant(Name, u32, Name);
    }

    compounds! {
        SerializeSeq serialize_seq(Option<usize>) HEADER_SIZE;
        SerializeMap serialize_map(Option<usize>) HEADER_SIZE;
        SerializeTuple serialize_tuple(usize) 0;
        SerializeTupleStruct serialize_tuple_struct(Name, usize) 0;
        SerializeTupleVariant serialize_tuple_variant(Name, u32, Name, usize) SCALAR_SIZE;
        SerializeStruct serialize_struct(Name, usize) 0;
        SerializeStructVariant serialize_struct_variant(Name, u32, Name, usize) SCALAR_SIZE;
    }
}

macro_rules! contents {
    ($($Trait:ident: $($method:ident($($Type:ty)?)),*;)*) => {$(
        impl ser::$Trait for &mut Counter<'_> {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $Type,)? value: &T) -> Counted {
                value.serialize(&mut **self)
            })*

            fn end(self) -> Counted {
                Ok(())
            }
        }
    )*};
}
contents! {
    SerializeSeq: serialize_element();
    SerializeMap: serialize_key(), serialize_value();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeStruct: serialize_field(Name);
    SerializeStructVariant: serialize_field(Name);
}
