//! `#[export]`, on a function or a module.

use crate::names::{Case, check_distinct, is_scope, parameter_names};
use crate::options::{Allowed, Form, Options, doc};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, FnArg, GenericParam, Ident, Item, ItemFn, ItemMod, Result, ReturnType,
    Safety, Signature, Visibility, parse_quote,
};

const RENAME: (&str, Form) = ("rename", Form::Text);
const RENAME_ALL: (&str, Form) = ("rename_all", Form::Text);
const FLATTEN: (&str, Form) = ("flatten", Form::Flag);
const SKIP: (&str, Form) = ("skip", Form::Flag);

const FUNCTION: Allowed = Allowed { place: "a function", options: &[RENAME] };
const MODULE: Allowed = Allowed { place: "a module", options: &[RENAME, RENAME_ALL, FLATTEN] };
const MEMBER: Allowed = Allowed { place: "an item of a module", options: &[RENAME, SKIP] };
const INNER_MODULE: Allowed =
    Allowed { place: "a module", options: &[RENAME, RENAME_ALL, FLATTEN, SKIP] };

const MAX_PARAMETERS: usize = 12;

pub fn expand(arguments: TokenStream, mut item: Item) -> TokenStream {
    let added = match &mut item {
        Item::Fn(function) => export_function(arguments, function),
        Item::Mod(module) => Options::from_arguments(arguments, &MODULE)
            .and_then(|options| export_module(module, &options, "", Case::default()))
            .map(|()| TokenStream::new()),
        _ => Err(Error::new(Span::call_site(), "`export` goes on a function or a module")),
    };
    // The item is emitted even after an error, or each use of it would cause another error.
    strip_options(&mut item);
    let added = added.unwrap_or_else(Error::into_compile_error);
    quote!(#item #added)
}

fn strip_options(item: &mut Item) {
    let attributes = match item {
        Item::Fn(function) => &mut function.attrs,
        Item::Const(constant) => &mut constant.attrs,
        Item::Mod(module) => {
            module.content.iter_mut().flat_map(|(_, items)| items).for_each(strip_options);
            &mut module.attrs
        }
        _ => return,
    };
    attributes.retain(|attribute| !attribute.path().is_ident("lua"));
}

fn scope() -> Ident {
    Ident::new("scope", Span::mixed_site())
}

fn table() -> Ident {
    Ident::new("table", Span::mixed_site())
}

/// `path` is what comes before the name of a function that stands beside these.
fn register(visibility: &Visibility, path: &TokenStream, steps: &TokenStream) -> TokenStream {
    let (s, table) = (scope(), table());
    quote! {
        /// Makes this available to scripts, among the globals.
        #visibility fn register(#s: &mut ::lua_safe::Scope<'_>) -> ::lua_safe::Result<()> {
            let #s = &mut *#s.scope();
            let #table = #s.globals()?;
            #path::register_in(#s, #table)
        }

        /// Makes this available to scripts in a table, such as a mod's environment.
        #[allow(unused_variables, reason = "a module may have no items")]
        #visibility fn register_in(
            #s: &mut ::lua_safe::Scope<'_>,
            #table: impl ::lua_safe::Handle<Kind = ::lua_safe::Table>,
        ) -> ::lua_safe::Result<()> {
            #steps
            ::core::result::Result::Ok(())
        }
    }
}

fn refuse_misplaced(attributes: &[Attribute]) -> Result<()> {
    match attributes.iter().find(|attribute| attribute.path().is_ident("lua")) {
        Some(found) => Err(Error::new_spanned(found, "write these options in `#[export(...)]`")),
        None => Ok(()),
    }
}

fn export_function(arguments: TokenStream, function: &ItemFn) -> Result<TokenStream> {
    refuse_misplaced(&function.attrs)?;
    let options = Options::from_arguments(arguments, &FUNCTION)?;
    let (visibility, ident) = (&function.vis, &function.sig.ident);
    let steps = function_steps(function, &Case::default().name(ident, &options))?;
    let register = register(visibility, &quote!(Self), &steps);
    // A struct with braces takes the name only among types, so the function keeps it too.
    Ok(quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #[derive(Debug)]
        #visibility struct #ident {}

        impl #ident { #register }
    })
}

pub fn check_signature(signature: &Signature, in_class: bool) -> Result<()> {
    let refuse = |span: Span, message: &str| Err(Error::new(span, message));
    if let Safety::Unsafe(word) = &signature.safety {
        return refuse(word.span, "scripts cannot call an `unsafe` function");
    }
    let mut generics = signature.generics.params.iter();
    if let Some(generic) = generics.find(|each| !matches!(each, GenericParam::Lifetime(_))) {
        return refuse(
            generic.span(),
            "scripts cannot call a generic function; name a type instead",
        );
    }
    let mut count = 0;
    let has_self = matches!(signature.inputs.first(), Some(FnArg::Receiver(_)));
    for (position, input) in signature.inputs.iter().enumerate() {
        let FnArg::Typed(input) = input else {
            if in_class {
                count += 1;
                continue;
            }
            return refuse(input.span(), "`export` takes a free function, not a method");
        };
        count += usize::from(!is_scope(&input.ty));
        if position > usize::from(has_self) && is_scope(&input.ty) {
            let place = if has_self { "come right after `self`" } else { "be the first parameter" };
            return refuse(input.pat.span(), &format!("the scope has to {place}"));
        } else if let syn::Type::ImplTrait(generic) = &*input.ty {
            return refuse(
                generic.impl_token.span,
                "scripts cannot call a generic function; name a type instead",
            );
        } else if count > MAX_PARAMETERS {
            return refuse(
                input.pat.span(),
                "a function can have 12 arguments; put the rest in a struct",
            );
        }
    }
    Ok(())
}

/// Statements that compile only if each type of a signature can be converted.
pub fn type_checks(signature: &Signature) -> TokenStream {
    let arguments = signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(input) if !is_scope(&input.ty) => Some(&input.ty),
        _ => None,
    });
    let result = match &signature.output {
        ReturnType::Type(_, ty) if !matches!(**ty, syn::Type::ImplTrait(_)) => Some(ty),
        _ => None,
    };
    let result = result.into_iter();
    quote! {
        #(::lua_safe::__private::is_argument::<#arguments, _>();)*
        #(::lua_safe::__private::is_result::<#result>();)*
    }
}

fn function_steps(function: &ItemFn, path: &str) -> Result<TokenStream> {
    let signature = &function.sig;
    check_signature(signature, false)?;
    let (s, table, ident, generics) = (scope(), table(), &signature.ident, &signature.generics);
    let (doc, names) = (doc(&function.attrs), parameter_names(signature));
    let checks = type_checks(signature);
    let registration = quote_spanned!(ident.span()=> #s.register_in(#table, #path, #ident)?;);
    Ok(quote! {
        // Makes the compiler's error about an unconvertible type point at that type.
        #[allow(dead_code)]
        fn __check #generics() {
            #checks
        }
        #registration
        ::lua_safe::__private::document(#s, #table, #path, #doc, &[#(#names),*])?;
    })
}

/// Adds `register` and `register_in` to a module. `prefix` is its parent's path and a dot, or empty.
fn export_module(module: &mut ItemMod, options: &Options, prefix: &str, outer: Case) -> Result<()> {
    refuse_misplaced(&module.attrs)?;
    options.exclude("flatten", &["rename"])?;
    let case = if options.has("rename_all") { Case::of(options)? } else { outer };
    let (s, table) = (scope(), table());
    let mut steps = TokenStream::new();
    let mut prefix = prefix.to_owned();
    if !options.has("flatten") {
        prefix += &Case::default().name(&module.ident, options);
        let doc = doc(&module.attrs);
        steps = quote!(::lua_safe::__private::register_module(#s, #table, #prefix, #doc)?;);
        prefix.push('.');
    }
    let Some((_, items)) = &mut module.content else {
        let message = "only a module with its items in braces can be exported";
        return Err(Error::new(module.ident.span(), message));
    };
    let mut names = Vec::new();
    for item in items.iter_mut() {
        let (attributes, visibility, ident, allowed) = match item {
            Item::Fn(item) if item.sig.ident == "register" || item.sig.ident == "register_in" => {
                let name = &item.sig.ident;
                let message = format!(
                    "`export` adds `{name}` to the module; give this function another name, and \
                     `#[lua(rename = \"{name}\")]`"
                );
                return Err(Error::new(item.sig.ident.span(), message));
            }
            Item::Fn(item) => (&mut item.attrs, &item.vis, item.sig.ident.clone(), &MEMBER),
            Item::Const(item) => (&mut item.attrs, &item.vis, item.ident.clone(), &MEMBER),
            Item::Mod(item) => (&mut item.attrs, &item.vis, item.ident.clone(), &INNER_MODULE),
            _ => continue,
        };
        let options = Options::take(attributes, allowed)?;
        options.exclude("skip", &["rename", "rename_all", "flatten"])?;
        if options.has("skip") {
            continue;
        }
        if !matches!(visibility, Visibility::Public(_)) {
            match ["rename", "rename_all", "flatten"].iter().find_map(|name| options.span(name)) {
                Some(span) => return Err(Error::new(span, "only a `pub` item is exported")),
                None => continue,
            }
        }
        let conditions: Vec<Attribute> =
            attributes.iter().filter(|each| each.path().is_ident("cfg")).cloned().collect();
        let name =
            if matches!(item, Item::Fn(_)) { case } else { Case::default() }.name(&ident, &options);
        let path = format!("{prefix}{name}");
        let step = match item {
            Item::Fn(function) => function_steps(function, &path)?,
            Item::Const(constant) => {
                let (doc, ty) = (doc(&constant.attrs), &constant.ty);
                quote! {
                    #s.register_constant_in::<#ty>(#table, #path, #ident)?;
                    ::lua_safe::__private::document(#s, #table, #path, #doc, &[])?;
                }
            }
            Item::Mod(inner) => {
                export_module(inner, &options, &prefix, case)?;
                quote!(#ident::register_in(#s, #table)?;)
            }
            _ => continue,
        };
        steps.extend(quote!(#(#conditions)* { #step }));
        // Two items under opposite conditions may have one name.
        if conditions.is_empty() && !options.has("flatten") {
            names.push((name, ident.span()));
        }
    }
    check_distinct(names.iter().map(|(name, span)| (name.as_str(), *span)))?;
    let register = register(&parse_quote!(pub), &quote!(self), &steps);
    items.push(Item::Verbatim(register));
    Ok(())
}
