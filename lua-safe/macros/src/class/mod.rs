//! `#[derive(UserData)]`. The attribute on its `impl` block is in `methods`.

mod futures;
pub mod methods;
mod traits;

use crate::names::{Case, check_distinct, class, keep_room_of, shape_of, walker_of};
use crate::options::{Allowed, Form, Options, doc};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Data, DataEnum, DeriveInput, Error, Field, Generics, Ident, Member, Result, Type, parse_quote,
};

const CLASS: Allowed = Allowed {
    place: "a class",
    options: &[
        ("rename", Form::Text),
        ("rename_all", Form::Text),
        ("extensible", Form::Flag),
        ("vector", Form::Flag),
        ("traits", Form::Types),
        ("heap_size", Form::Expr),
        ("declare", Form::Expr),
    ],
};

const FIELD: Allowed = Allowed {
    place: "a field of a class",
    options: &[
        ("rename", Form::Text),
        ("skip", Form::Flag),
        ("read_only", Form::Flag),
        ("view", Form::Flag),
        ("base", Form::Flag),
    ],
};

fn mentions_parameter(tokens: TokenStream, generics: &Generics) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => generics.type_params().any(|each| each.ident == name),
        TokenTree::Group(group) => mentions_parameter(group.stream(), generics),
        _ => false,
    })
}

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let options = Options::parse(&input.attrs, &CLASS)?;
    if let Some(lifetime) = input.generics.lifetimes().next() {
        let message = "an object outlives every borrow, so its type cannot have a lifetime";
        return Err(Error::new(lifetime.span(), message));
    }
    let (class, ident) = (class(), &input.ident);
    let (name, doc) = (Case::default().name(ident, &options), doc(&input.attrs));
    let mut generics = input.generics.clone();
    let mut steps = fields(input, &options, &mut generics)?;
    if options.has("extensible") {
        steps.extend(quote!(#class.extensible();));
    }
    if let Some(bytes) = options.expr("heap_size") {
        steps.extend(quote_spanned!(bytes.span()=> #class.heap_size(#bytes);));
    }
    for each in options.types("traits") {
        steps.extend(traits::step(each)?);
    }
    // In generic code a probe sees only the bounds that are written down, and would miss the methods.
    if input.generics.params.is_empty() {
        steps.extend(quote!((&Probe::<Self>::NEW).add_methods(#class);));
    } else {
        generics
            .make_where_clause()
            .predicates
            .push(parse_quote!(Self: ::lua_safe::object::Methods));
        steps.extend(quote!(<Self as ::lua_safe::object::Methods>::declare_methods(#class);));
    }
    if let Some(span) = options.span("vector") {
        steps.extend(vector_step(input, span)?);
    }
    if let Some(more) = options.expr("declare") {
        steps.extend(quote_spanned!(more.span()=> (#more)(#class);));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let own_parameters = input.generics.params.iter().map(|parameter| {
        let alone = Generics { params: parse_quote!(#parameter), ..Generics::default() };
        let tokens: Vec<_> = alone.split_for_impl().0.into_token_stream().into_iter().collect();
        tokens[1..tokens.len() - 1].iter().cloned().collect::<TokenStream>()
    });
    let own_bounds = &input.generics.where_clause;
    Ok(quote! {
        impl #parameters ::lua_safe::UserData for #ident #arguments #bounds {
            const NAME: &'static str = #name;

            fn declare(#class: &mut ::lua_safe::Class<Self>) {
                #[allow(unused_imports)]
                use ::lua_safe::__private::probes::*;
                #class.doc(#doc);
                (&Probe::<Self>::NEW).add_clone(#class);
                (&Probe::<Self>::NEW).add_to_snapshots(#class);
                (&Probe::<Self>::NEW).add_copy(#class);
                #steps
            }
        }

        ::lua_safe::object_conversions!([#(#own_parameters),*] #ident #arguments #own_bounds);
    })
}

fn fields(input: &DeriveInput, options: &Options, generics: &mut Generics) -> Result<TokenStream> {
    let fields = match &input.data {
        Data::Struct(data) => &data.fields,
        Data::Enum(data) => {
            let inner = data.variants.iter().flat_map(|variant| {
                variant.attrs.iter().chain(variant.fields.iter().flat_map(|field| &field.attrs))
            });
            return match inner.into_iter().find(|attribute| attribute.path().is_ident("lua")) {
                Some(found) => {
                    Err(Error::new_spanned(found, "scripts see an enum only through its methods"))
                }
                None => Ok(enum_walk(data, options)),
            };
        }
        Data::Union(data) => {
            return Err(Error::new(data.union_token.span, "a union cannot be a class"));
        }
    };
    let (class, case) = (class(), Case::of(options)?);
    let (mut steps, mut names, mut has_base) = (TokenStream::new(), Vec::new(), false);
    for (field, member) in fields.iter().zip(fields.members()) {
        let own = Options::parse(&field.attrs, &FIELD)?;
        own.exclude("skip", &["rename", "read_only", "view", "base"])?;
        own.exclude("base", &["rename", "read_only", "view"])?;
        let ty = &field.ty;
        if let Some(span) = own.span("base") {
            if std::mem::replace(&mut has_base, true) {
                return Err(Error::new(span, "a class can extend only one other"));
            }
            let (get, get_mut) = accessors(&member, ty);
            steps.extend(quote_spanned!(ty.span()=> #class.extends::<#ty>(#get, #get_mut);));
            steps.extend(
                quote_spanned!(ty.span()=> add_base_walk::<Self, #ty>(#class, #get, #get_mut);),
            );
            continue;
        }
        let ((get, get_mut), is_counted) = (accessors(&member, ty), !options.has("heap_size"));
        let walker = walker_of(ty);
        steps.extend(quote!(add_walk::<Self, #ty>(#class, #walker, #get, #get_mut, #is_counted);));
        let name = match (&field.ident, own.text("rename")) {
            _ if own.has("skip") => continue,
            (Some(ident), _) => (case.name(ident, &own), ident.span()),
            (None, Some(name)) => (name.value(), name.span()),
            (None, None) => match own.span("read_only").or(own.span("view")) {
                Some(span) => {
                    return Err(Error::new(
                        span,
                        "a field without a name needs `rename` for scripts to see it",
                    ));
                }
                None => continue,
            },
        };
        if !own.has("view") && mentions_parameter(ty.to_token_stream(), &input.generics) {
            let readable = (!own.has("read_only")).then(|| quote!(+ ::lua_safe::FromLua));
            let bound =
                parse_quote!(#ty: ::lua_safe::ToLua + ::core::clone::Clone + 'static #readable);
            generics.make_where_clause().predicates.push(bound);
        }
        steps.extend(field_step(field, &member, &name.0, &own));
        names.push(name);
    }
    check_distinct(names.iter().map(|(name, span)| (name.as_str(), *span)))?;
    Ok(steps)
}

fn vector_step(input: &DeriveInput, span: Span) -> Result<TokenStream> {
    let names: Vec<_> = match &input.data {
        Data::Struct(data) => data.fields.iter().filter_map(|field| field.ident.as_ref()).collect(),
        _ => Vec::new(),
    };
    if !(2..=4).contains(&names.len()) {
        let message = "a vector is a struct of two to four named fields, all `f32` or all `f64`";
        return Err(Error::new(span, message));
    }
    let class = class();
    Ok(quote!(#class.vector(::lua_safe::components!(Self { #(#names),* }));))
}

/// Counts what the variants of an enum hold, which its methods can fill.
fn enum_walk(data: &DataEnum, options: &Options) -> TokenStream {
    if data.variants.is_empty() {
        return TokenStream::new();
    }
    let [this, walk] = ["this", "walk"].map(|name| Ident::new(name, Span::mixed_site()));
    let arms = data.variants.iter().zip(0_u64..).map(|(variant, number)| {
        let (ident, members) = (&variant.ident, variant.fields.members());
        let names: Vec<_> = (0..variant.fields.len())
            .map(|at| Ident::new(&format!("field{at}"), Span::mixed_site()))
            .collect();
        let walkers = variant.fields.iter().map(|field| walker_of(&field.ty));
        quote!(Self::#ident { #(#members: #names),* } => {
            #walk.mix(#number);
            #((#walkers.walk)(#names, #walk);)*
        })
    });
    let (class, is_counted) = (class(), !options.has("heap_size"));
    let keep_room = keep_room_of(data.variants.iter().map(|variant| {
        let (ident, types) = (&variant.ident, variant.fields.iter().map(|field| &field.ty));
        (quote!(Self::#ident), variant.fields.members().zip(types).collect())
    }));
    let walker = quote!(::lua_safe::__private::live::Walker {
        walk: |#this: &Self, #walk| match #this { #(#arms)* },
        holds_heap: ::core::mem::needs_drop::<Self>,
        keep_room: |__copy: &mut Self, __original: &Self| #keep_room,
    });
    quote!(add_walk::<Self, Self>(#class, #walker, |#this| #this, |#this| #this, #is_counted);)
}

fn accessors(member: &Member, ty: &Type) -> (TokenStream, TokenStream) {
    let this = Ident::new("this", Span::mixed_site());
    (
        quote_spanned!(ty.span()=> |#this: &Self| &#this.#member),
        quote_spanned!(ty.span()=> |#this: &mut Self| &mut #this.#member),
    )
}

fn field_step(field: &Field, member: &Member, name: &str, options: &Options) -> TokenStream {
    let (class, ty, doc) = (class(), &field.ty, doc(&field.attrs));
    let (get, get_mut) = accessors(member, ty);
    let step = match (options.has("view"), options.has("read_only")) {
        (true, true) => quote!(#class.read_only_view(#name, #get)),
        (true, false) => quote!(#class.view(#name, #get, #get_mut)),
        (false, true) => {
            quote_spanned!(ty.span()=> (&Probe::<#ty>::NEW).kind().read_only::<Self, #ty>(#class, #name, #get))
        }
        (false, false) => {
            quote_spanned!(ty.span()=> (&Probe::<#ty>::NEW).kind().writable::<Self, #ty>(#class, #name, #get, #get_mut))
        }
    };
    let shape = shape_of(ty);
    let live = (!options.has("view") && !options.has("read_only"))
        .then(|| quote!(make_live::<Self, #ty>(#class, #shape, #get, #get_mut);));
    quote!(#step; #class.doc(#doc); #live)
}
