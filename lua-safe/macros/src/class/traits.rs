//! The option `traits(...)`: standard traits as metamethods.

use crate::names::class;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, GenericArgument, PathArguments, Result, Type};

const NUMBERS: [&str; 12] =
    ["f32", "f64", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize"];

fn unknown(given: &Type) -> Error {
    let message = "`traits` takes `Display`, `PartialEq`, `PartialOrd`, `Neg`, and `Add`, `Sub`, \
                   `Mul`, `Div` or `Rem` with an optional right side, as in `Mul<f64>`";
    Error::new_spanned(given, message)
}

pub fn step(given: &Type) -> Result<TokenStream> {
    let Type::Path(path) = given else { return Err(unknown(given)) };
    let last = path.path.segments.last().ok_or_else(|| unknown(given))?;
    let right = match &last.arguments {
        PathArguments::None => None,
        PathArguments::AngleBracketed(list) => match (list.args.first(), list.args.len()) {
            (Some(GenericArgument::Type(right)), 1) => Some(right),
            _ => return Err(unknown(given)),
        },
        _ => return Err(unknown(given)),
    };
    let (class, span) = (class(), given.span());
    Ok(match (last.ident.to_string().as_str(), right) {
        ("Display", None) => quote_spanned!(span=> ::lua_safe::Class::<Self>::display(#class);),
        ("PartialEq", None) => quote_spanned!(span=> ::lua_safe::Class::<Self>::equality(#class);),
        ("PartialOrd", None) => quote_spanned!(span=> ::lua_safe::Class::<Self>::ordering(#class);),
        ("Neg", None) => quote_spanned!(span=> add_negation::<Self>(#class);),
        (name @ ("Add" | "Sub" | "Mul" | "Div" | "Rem"), right) => {
            let operation = format_ident!("{name}Operation", span = span);
            let Some(right) = right else {
                return Ok(
                    quote_spanned!(span=> add_arithmetic::<Self, #operation, Self, Self>(#class);),
                );
            };
            let is_number = NUMBERS.contains(&right.to_token_stream().to_string().as_str());
            let mirrored = match (is_number, name) {
                (false, _) => quote!(),
                (true, "Add" | "Mul") => {
                    quote!((&Probe::<(#operation, #right, Self)>::NEW).add_commuted(#class);)
                }
                (true, _) => {
                    quote!((&Probe::<(#operation, #right, Self)>::NEW).add_mirrored(#class);)
                }
            };
            quote_spanned!(span=> add_arithmetic::<Self, #operation, Self, #right>(#class); #mirrored)
        }
        ("Clone", _) => {
            return Err(Error::new_spanned(
                given,
                "a type that is `Clone` gets `clone` without asking",
            ));
        }
        ("Index" | "IndexMut", _) => {
            let message = "`Index` panics on a key that is missing, which a script must not be able to \
                           cause; give a method `#[lua(operator = \"index\")]` or `\"newindex\"` instead";
            return Err(Error::new_spanned(given, message));
        }
        _ => return Err(unknown(given)),
    })
}
