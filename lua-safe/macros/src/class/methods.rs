//! `#[methods]`, on the `impl` block of a class.

use crate::export::{check_signature, type_checks};
use crate::names::{Case, class, is_scope, parameter_names};
use crate::options::{Allowed, Form, Options, doc};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Error, FnArg, ImplItem, ImplItemFn, Item, ItemImpl, Result, ReturnType};

const BLOCK: Allowed = Allowed {
    place: "`methods`",
    options: &[("rename_all", Form::Text), ("rename_properties", Form::Text)],
};
const CONSTANT: Allowed =
    Allowed { place: "a constant", options: &[("rename", Form::Text), ("skip", Form::Flag)] };
const FUNCTION: Allowed = Allowed {
    place: "a function of a class",
    options: &[
        ("rename", Form::Text),
        ("skip", Form::Flag),
        ("constructor", Form::Flag),
        ("get", Form::FlagOrText),
        ("set", Form::FlagOrText),
        ("operator", Form::Text),
    ],
};

/// Each with its variant of `Operator`, and its number of operands unless that is free.
const OPERATORS: [(&str, &str, Option<usize>); 17] = [
    ("add", "Add", Some(2)),
    ("sub", "Sub", Some(2)),
    ("mul", "Mul", Some(2)),
    ("div", "Div", Some(2)),
    ("mod", "Mod", Some(2)),
    ("pow", "Pow", Some(2)),
    ("unm", "Neg", Some(1)),
    ("concat", "Concat", Some(2)),
    ("len", "Len", Some(1)),
    ("eq", "Eq", Some(2)),
    ("lt", "Lt", Some(2)),
    ("le", "Le", Some(2)),
    ("call", "Call", None),
    ("tostring", "ToString", Some(1)),
    ("index", "Index", Some(2)),
    ("newindex", "NewIndex", Some(3)),
    ("pairs", "Pairs", Some(1)),
];

pub fn expand(arguments: TokenStream, item: Item) -> TokenStream {
    let Item::Impl(mut block) = item else {
        let error =
            Error::new(Span::call_site(), "`methods` goes on an `impl` block").into_compile_error();
        return quote!(#item #error);
    };
    let added = declare(arguments, &block).unwrap_or_else(Error::into_compile_error);
    // The block is emitted even after an error, or each use of its items would cause another error.
    for item in &mut block.items {
        let attributes = match item {
            ImplItem::Fn(function) => &mut function.attrs,
            ImplItem::Const(constant) => &mut constant.attrs,
            _ => continue,
        };
        attributes.retain(|attribute| !attribute.path().is_ident("lua"));
    }
    quote!(#block #added)
}

fn conditions(attributes: &[Attribute]) -> TokenStream {
    let conditions = attributes.iter().filter(|each| each.path().is_ident("cfg"));
    quote!(#(#conditions)*)
}

fn declare(arguments: TokenStream, block: &ItemImpl) -> Result<TokenStream> {
    let options = Options::from_arguments(arguments, &BLOCK)?;
    if block.trait_.is_some() {
        let message = "`methods` goes on the type's own `impl` block; for a standard trait, write \
                       `#[lua(traits(...))]` on the type";
        return Err(Error::new(block.impl_token.span, message));
    }
    let case = Case::of(&options)?;
    let cases = (case, Case::named(&options, "rename_properties")?.unwrap_or(case));
    let (class, mut steps, mut checks) = (class(), TokenStream::new(), TokenStream::new());
    for (position, item) in block.items.iter().enumerate() {
        match item {
            ImplItem::Const(constant) => {
                let own = Options::parse(&constant.attrs, &CONSTANT)?;
                own.exclude("skip", &["rename"])?;
                if !own.has("skip") {
                    let (ident, doc, when) =
                        (&constant.ident, doc(&constant.attrs), conditions(&constant.attrs));
                    let name = Case::default().name(ident, &own);
                    let value = quote_spanned!(constant.ty.span()=> Self::#ident);
                    steps.extend(quote!(#when { #class.constant(#name, #value).doc(#doc); }));
                }
            }
            ImplItem::Fn(function) => {
                let own = Options::parse(&function.attrs, &FUNCTION)?;
                own.exclude("skip", &["rename", "constructor", "get", "set", "operator"])?;
                if !own.has("skip") {
                    let (step, when) =
                        (function_step(function, &own, cases)?, conditions(&function.attrs));
                    steps.extend(quote!(#when { #step }));
                    let (name, generics) =
                        (format_ident!("__lua_check_{position}"), &function.sig.generics);
                    let (types, receiver) = (type_checks(&function.sig), receiver_check(function));
                    checks.extend(quote!(#when fn #name #generics() { #receiver #types }));
                }
            }
            _ => {}
        }
    }
    let (ty, (parameters, _, bounds)) = (&block.self_ty, block.generics.split_for_impl());
    // A generic type may be a class under narrower bounds than this block has.
    let is_class =
        (!block.generics.params.is_empty()).then(|| quote!(where Self: ::lua_safe::UserData));
    let check_bounds = match (&is_class, bounds) {
        (Some(is_class), Some(bounds)) => {
            let predicates = &bounds.predicates;
            quote!(#is_class, #predicates)
        }
        _ => quote!(#is_class #bounds),
    };
    Ok(quote! {
        // These make the compiler's error about an unconvertible type point at that type.
        #[allow(dead_code, clippy::extra_unused_lifetimes)]
        impl #parameters #ty #check_bounds { #checks }

        impl #parameters ::lua_safe::object::Methods for #ty #bounds {
            #[allow(unused_variables)]
            fn declare_methods(#class: &mut ::lua_safe::Class<Self>) #is_class { #steps }
        }
    })
}

fn receiver_check(function: &ImplItemFn) -> Option<TokenStream> {
    let Some(FnArg::Receiver(receiver)) = function.sig.inputs.first() else { return None };
    let is_plain = !receiver.to_token_stream().to_string().contains(['&', ':']);
    is_plain
        .then(|| quote_spanned!(receiver.span()=> ::lua_safe::__private::is_copied_self::<Self>();))
}

fn function_step(
    function: &ImplItemFn,
    options: &Options,
    (case, property_case): (Case, Case),
) -> Result<TokenStream> {
    let signature = &function.sig;
    check_signature(signature, true)?;
    if let Some(word) = &signature.asyncness
        && ["get", "set", "operator"].iter().any(|role| options.has(role))
    {
        return Err(Error::new(word.span, "a property or an operator cannot be `async`"));
    }
    options.exclude("constructor", &["rename", "get", "set", "operator"])?;
    options.exclude("get", &["set", "operator"])?;
    options.exclude("set", &["operator"])?;
    let (class, ident, doc) = (class(), &signature.ident, doc(&function.attrs));
    let rust_name = ident.unraw().to_string();
    let has_self = matches!(signature.inputs.first(), Some(FnArg::Receiver(_)));
    let mut names = parameter_names(signature);
    let operands = names.len() + usize::from(has_self);
    let has_this = !has_self && names.first().is_some_and(|name| name == "this");
    let is_method = has_self || has_this;
    names.drain(..usize::from(has_this));

    let mut callable = quote_spanned!(ident.span()=> Self::#ident);
    if signature.asyncness.is_some() {
        callable = super::futures::callable(signature)?;
    } else if has_self
        && matches!(signature.inputs.iter().nth(1), Some(FnArg::Typed(second)) if is_scope(&second.ty))
    {
        callable = quote_spanned!(ident.span()=> ::lua_safe::__private::SelfFirst(#callable));
    }
    let described = quote!(.doc(#doc).parameters(&[#(#names),*]););
    let name = case.name(ident, options);
    let by_name = match is_method {
        true => quote!(#class.method(#name, #callable) #described),
        false => quote!(#class.function(#name, #callable) #described),
    };
    // A getter, setter or operator is also a method only if it has an explicit name.
    let if_renamed = options.has("rename").then_some(&by_name);

    if let Some(given) = options.text("operator") {
        let Some((_, variant, count)) = OPERATORS.iter().find(|(name, ..)| *name == given.value())
        else {
            let names = OPERATORS.map(|(name, ..)| name).join("\", \"");
            return Err(Error::new(given.span(), format!("`operator` takes one of \"{names}\"")));
        };
        if let Some(count) = count.filter(|count| *count != operands) {
            let message = format!(
                "this operator has {count} operands, `self` included, but `{ident}` takes {operands}"
            );
            return Err(Error::new(given.span(), message));
        }
        let variant = format_ident!("{variant}");
        return Ok(
            quote!(#class.operator(::lua_safe::object::Operator::#variant, #callable); #if_renamed),
        );
    }
    for (role, count, shape) in
        [("get", 1, "`&self` alone"), ("set", 2, "`&mut self` and the new value")]
    {
        let Some(span) = options.span(role) else { continue };
        if !is_method || operands != count {
            return Err(Error::new(span, format!("a function with `{role}` takes {shape}")));
        } else if role == "get" && matches!(signature.output, ReturnType::Default) {
            return Err(Error::new(span, "a function with `get` has to return the value"));
        }
        let stem = rust_name.strip_prefix(&format!("{role}_"));
        let property = options.text(role).map(|name| name.value());
        let property = property.unwrap_or_else(|| property_case.apply(stem.unwrap_or(&rust_name)));
        let beside = if_renamed.or(stem.map(|_| &by_name)).filter(|_| name != property);
        return Ok(match role {
            "get" => quote!(#class.getter(#property, #callable).doc(#doc); #beside),
            _ => quote!(#class.setter(#property, #callable); #beside),
        });
    }
    let is_new = rust_name == "new" && !is_method && !options.has("rename");
    match options.span("constructor").or(is_new.then(|| ident.span())) {
        None => Ok(by_name),
        Some(span) if is_method => Err(Error::new(span, "a constructor cannot take `self`")),
        Some(span) if matches!(signature.output, ReturnType::Default) => {
            Err(Error::new(span, "a constructor has to return the new value"))
        }
        Some(_) => Ok(quote!(#class.constructor(#callable) #described)),
    }
}
