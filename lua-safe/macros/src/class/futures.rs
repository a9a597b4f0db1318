//! An `async fn` of a class, as a callback that owns all that its future needs.

use crate::names::is_scope;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, FnArg, Result, Signature, Type};

/// The type that owns what a reference to `target` borrows.
fn owner(target: &Type, is_mutable: bool) -> TokenStream {
    match target {
        Type::Slice(slice) => {
            let item = &slice.elem;
            quote!(::std::vec::Vec<#item>)
        }
        _ if target.to_token_stream().to_string() == "str" => quote!(::std::string::String),
        _ => quote!(::lua_safe::__private::Lease<#target, #is_mutable>),
    }
}

pub fn callable(signature: &Signature) -> Result<TokenStream> {
    let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
    for (position, input) in signature.inputs.iter().enumerate() {
        let name = format_ident!("argument{position}", span = Span::mixed_site());
        let ty: Type = match input {
            FnArg::Typed(input) if is_scope(&input.ty) => {
                let message = "an `async` function cannot keep a scope while it waits; take the \
                               scope in a plain one that returns `Await(..)`";
                return Err(Error::new(input.pat.span(), message));
            }
            FnArg::Typed(input) => (*input.ty).clone(),
            FnArg::Receiver(receiver) => {
                let words: Vec<_> =
                    receiver.to_token_stream().into_iter().map(|it| it.to_string()).collect();
                let has = |word: &str| words.iter().any(|each| each == word);
                match (has("&"), has("mut")) {
                    (true, true) => syn::parse_quote!(&mut Self),
                    (true, false) => syn::parse_quote!(&Self),
                    (false, _) => syn::parse_quote!(Self),
                }
            }
        };
        match &ty {
            Type::Reference(reference) => {
                let (word, owner) =
                    (&reference.mutability, owner(&reference.elem, reference.mutability.is_some()));
                parameters.push(quote!(#word #name: #owner));
                arguments.push(quote!(&#word *#name));
            }
            _ => {
                parameters.push(quote!(#name: #ty));
                arguments.push(quote!(#name));
            }
        }
    }
    let ident = &signature.ident;
    Ok(quote_spanned! {ident.span()=>
        |#(#parameters),*| ::lua_safe::future::Await(async move { Self::#ident(#(#arguments),*).await })
    })
}
