//! What `derive(ToLua)` adds so that its type can be measured, and changed in place, in an object.

use super::shape::{Data, Field, Key, Shape, visible};
use crate::names::{keep_room_of, shape_of, walker_of};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Result, parse_quote};

/// A struct, or one variant of an enum.
struct Case<'d, 'a> {
    path: TokenStream,
    fields: &'d [Field<'a>],
    /// The key of the tag, and its value.
    tag: Option<(&'d String, &'d String)>,
}

impl Case<'_, '_> {
    fn pattern(&self) -> TokenStream {
        let path = &self.path;
        let bindings =
            self.fields.iter().map(|Field { member, binding, .. }| quote!(#member: #binding));
        quote!(#path { #(#bindings),* })
    }
}

fn cases<'d, 'a>(data: &'d Data<'a>) -> Vec<Case<'d, 'a>> {
    match &data.shape {
        Shape::Table(fields) | Shape::Wrapper(fields) => {
            vec![Case { path: quote!(Self), fields, tag: None }]
        }
        Shape::Enum { tag, variants } => variants
            .iter()
            .map(|variant| {
                let ident = variant.ident;
                Case {
                    path: quote!(Self::#ident),
                    fields: &variant.fields,
                    tag: tag.as_ref().map(|tag| (tag, &variant.name)),
                }
            })
            .collect(),
    }
}

pub fn live(input: &DeriveInput) -> Result<TokenStream> {
    let data = Data::parse(input)?;
    let cases = cases(&data);
    if input.generics.lifetimes().next().is_some() || cases.is_empty() {
        return Ok(TokenStream::new());
    }
    let (ident, live) = (&input.ident, quote!(::lua_safe::__private::live));
    let (_, arguments, _) = input.generics.split_for_impl();
    let walks = cases.iter().zip(0_u64..).map(|(case, number)| {
        let pattern = case.pattern();
        let steps = case.fields.iter().map(|Field { binding, ty, .. }| {
            let walker = walker_of(ty);
            quote!((#walker.walk)(#binding, __walk);)
        });
        quote!(#pattern => { __walk.mix(#number); #(#steps)* })
    });
    let keep_room = keep_room_of(cases.iter().map(|case| {
        let fields = case.fields.iter().map(|field| (field.member.clone(), field.ty));
        (case.path.clone(), fields.collect())
    }));
    let lasting = input.generics.type_params().map(|each| &each.ident);
    let lasting: Vec<syn::WherePredicate> = lasting.map(|it| parse_quote!(#it: 'static)).collect();
    let mut generics = data.generics(&quote!(#live::Heap));
    generics.make_where_clause().predicates.extend(lasting.clone());
    let (parameters, _, conditions) = generics.split_for_impl();
    let heap = quote! {
        #[automatically_derived]
        impl #parameters #live::Heap for #ident #arguments #conditions {
            fn walk(__this: &Self, __walk: &mut #live::Walk) {
                match __this { #(#walks)* }
            }

            fn keep_room(__copy: &mut Self, __original: &Self) {
                #keep_room
            }
        }
    };

    // With `for<..>`, a type that cannot be stored just lacks these impls.
    let mut generics = data.generics(&quote!(::lua_safe::object::Live));
    let is_storable = parse_quote!(for<'__any> #ident #arguments: #live::Storable);
    generics.make_where_clause().predicates.push(is_storable);
    generics.make_where_clause().predicates.extend(lasting);
    let (parameters, _, conditions) = generics.split_for_impl();
    let (shape, helper) = match &data.shape {
        Shape::Enum { tag: None, .. } => (quote!(leaf_shape), None),
        Shape::Wrapper(fields) => {
            (quote!(newtype_shape), Some((quote!(Newtype), newtype(fields, &live))))
        }
        _ => (quote!(record_shape), Some((quote!(Record), record(&cases, &live)))),
    };
    let helper = helper.map(|(name, items)| {
        quote! {
            #[automatically_derived]
            #[allow(unused_variables)]
            impl #parameters #live::#name for #ident #arguments #conditions { #items }
        }
    });
    Ok(quote! {
        #heap
        #helper

        #[automatically_derived]
        impl #parameters ::lua_safe::object::Live for #ident #arguments #conditions {
            fn shape() -> &'static #live::Shape {
                #live::#shape::<Self>()
            }
        }
    })
}

fn newtype(fields: &[Field], live: &TokenStream) -> TokenStream {
    let items = visible(fields).map(|(_, Field { member, ty, .. })| {
        let shape = shape_of(ty);
        quote! {
            fn inner_shape() -> ::core::option::Option<&'static #live::Shape> #shape

            fn inner(__this: &Self) -> ::core::option::Option<&dyn ::core::any::Any> {
                ::core::option::Option::Some(&__this.#member)
            }

            fn inner_mut(__this: &mut Self) -> ::core::option::Option<&mut dyn ::core::any::Any> {
                ::core::option::Option::Some(&mut __this.#member)
            }
        }
    });
    items.collect()
}

fn record(cases: &[Case], live: &TokenStream) -> TokenStream {
    let (peek, some) = (quote!(::lua_safe::__private::Peek), quote!(::core::option::Option::Some));
    let (mut shapes, mut reads, mut writes) = (Vec::new(), Vec::new(), Vec::new());
    for case in cases {
        let pattern = case.pattern();
        if let Some((key, name)) = case.tag {
            let shape = shape_of(&parse_quote!(::std::borrow::Cow<'static, str>));
            let name = quote!(const { &::std::borrow::Cow::<'static, str>::Borrowed(#name) });
            reads.push(
                quote!((#pattern, 0) => #some((#peek::Bytes(#key.as_bytes()), #name, #shape)),),
            );
        }
        for ((key, Field { binding, ty, .. }), number) in
            visible(case.fields).zip(usize::from(case.tag.is_some())..)
        {
            let key = match key {
                Key::Name(name) => quote!(#peek::Bytes(#name.as_bytes())),
                Key::Index(index) => {
                    quote!(#peek::Scalar(::lua_safe::__private::Scalar::Number(#index as f64)))
                }
            };
            let shape = shape_of(ty);
            reads.push(quote!((#pattern, #number) => #some((#key, #binding, #shape)),));
            writes.push(quote!((#pattern, #number) => #some(#binding),));
            shapes.push(shape);
        }
    }
    quote! {
        fn shapes() -> ::std::vec::Vec<::core::option::Option<&'static #live::Shape>> {
            ::std::vec![#(#shapes),*]
        }

        fn field(__this: &Self, __number: usize) -> ::core::option::Option<#live::RecordField<'_>> {
            match (__this, __number) { #(#reads)* _ => ::core::option::Option::None }
        }

        fn field_mut(__this: &mut Self, __number: usize) -> ::core::option::Option<&mut dyn ::core::any::Any> {
            match (__this, __number) { #(#writes)* _ => ::core::option::Option::None }
        }
    }
}
