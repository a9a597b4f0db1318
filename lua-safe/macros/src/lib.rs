//! The derives and attributes of `lua-safe`. Use them through its `derive` feature.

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
    data::to_lua(&input).unwrap_or_else(Error::into_compile_error).into()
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
/// The item stays as it is, and gains `NAME::register(&mut scope)`. A function becomes a global.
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
