//! The derives and attributes of `lua-safe`. Use them through its `derive` feature.

mod class;
mod data;
mod export;
mod names;
mod options;

use proc_macro::TokenStream;
use syn::{DeriveInput, Error, parse_macro_input};

/// Converts a struct or an enum to plain Lua data.
#[doc = include_str!("data/guide.md")]
#[proc_macro_derive(ToLua, attributes(lua))]
pub fn derive_to_lua(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let both = data::to_lua(&input).and_then(|own| Ok([own, data::live(&input)?]));
    both.map(proc_macro2::TokenStream::from_iter).unwrap_or_else(Error::into_compile_error).into()
}

/// Makes a struct or an enum from plain Lua data.
#[doc = include_str!("data/guide.md")]
#[proc_macro_derive(FromLua, attributes(lua))]
pub fn derive_from_lua(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    data::from_lua(&input).unwrap_or_else(Error::into_compile_error).into()
}

/// Exposes a function or an inline module to scripts, with its docs and its parameters' names.
///
/// The item stays as it is, and gains `NAME::register(&mut scope)`, and
/// `NAME::register_in(&mut scope, table)` for a mod's environment. A function becomes a global.
/// A module becomes a global table of its `pub` functions, constants and modules.
///
/// | Option | On | Effect |
/// |---|---|---|
/// | `rename = "name"` | any | its name in Lua, which may be a dotted path |
/// | `rename_all = "camelCase"` | a module | the convention for the functions in it |
/// | `flatten` | a module | its items go where the module itself would |
/// | `skip` | an item of a module | leaves it out |
///
/// The outermost item has its options in `#[export(...)]`, and those inside in `#[lua(...)]`.
#[proc_macro_attribute]
pub fn export(arguments: TokenStream, item: TokenStream) -> TokenStream {
    export::expand(arguments.into(), parse_macro_input!(item as syn::Item)).into()
}

/// Makes a type a class, whose values scripts use as objects.
///
/// Every named field is exposed. One whose type is a class is a view, one that becomes a table
/// can be changed in place, and any other is converted each time. All count against the memory cap.
/// A type that is `Clone` gets the method `clone`, and can be a parameter by value.
/// [`macro@methods`] adds the rest; a generic type has to have that block, even if it is empty.
///
/// | Option | On | Effect |
/// |---|---|---|
/// | `rename = "name"` | the type, a field | its name in Lua; a field of a tuple struct is hidden without one |
/// | `rename_all = "camelCase"` | the type | the convention for its fields |
/// | `extensible` | the type | scripts may add fields of their own |
/// | `vector` | a `Copy` struct of two to four `f32`s or `f64`s | arithmetic by component, which the interpreter does with no call: see `Class::vector` |
/// | `traits(...)` | the type | metamethods from `Display`, `PartialEq`, `PartialOrd`, `Neg`, `Add`, `Sub`, `Mul`, `Div`, `Rem` |
/// | `heap_size = function` | the type | its heap bytes, in place of the count of its fields |
/// | `declare = function` | the type | is given the `Class`, to add to it by hand |
/// | `skip`, `read_only` | a field | hides it, or refuses writes |
/// | `view` | a field | its type is a class that is registered by hand |
/// | `base` | a field | this class extends that of the field |
///
/// With a number as the right side, as in `Mul<f64>`, the number also works on the left: through its
/// own implementation if it has one, and otherwise, for `Add` and `Mul`, with the sides exchanged.
#[proc_macro_derive(UserData, attributes(lua))]
pub fn derive_user_data(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    class::derive(&input).unwrap_or_else(Error::into_compile_error).into()
}

/// Exposes the functions and constants of one `impl` block of a [`macro@UserData`] type.
///
/// A function is a method if it takes `self`, or a first argument named `this`, such as
/// `this: Local<Object<Self>>` or `Taken(this): Taken<Self>`. It may take `&mut Scope` first, or right
/// after `self`. `new` is a constructor. Functions with one name in Lua are overloads.
///
/// With the feature `async`, a function can be `async`. Its `&self` or `&mut self` stays borrowed
/// while it waits, and has to be of an object that scripts own.
///
/// | Option | On | Effect |
/// |---|---|---|
/// | `rename_all = "PascalCase"` | `#[methods(...)]` | the convention for its functions and properties |
/// | `rename_properties = "camelCase"` | `#[methods(...)]` | another one for its properties |
/// | `rename = "name"`, `skip` | an item | its name in Lua, or hides it |
/// | `constructor` | a function | it is one more overload of `Class(...)` |
/// | `get`, `set`, each with an optional `= "name"` | a method | it reads or writes a computed property |
/// | `operator = "len"` | a function | it is that metamethod, named without its underscores |
///
/// `get_speed` and `set_speed` make the property `speed`, and stay methods beside it. Any other
/// function with `get`, `set` or `operator` is a method too only if it has a `rename`.
#[proc_macro_attribute]
pub fn methods(arguments: TokenStream, item: TokenStream) -> TokenStream {
    class::methods::expand(arguments.into(), parse_macro_input!(item as syn::Item)).into()
}
