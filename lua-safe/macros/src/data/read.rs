//! `derive(FromLua)`.

use super::describe::lua_type;
use super::shape::{Data, Field, Shape, count_items, variable, visible};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{DeriveInput, Result, parse_quote};

pub fn from_lua(input: &DeriveInput) -> Result<TokenStream> {
    let data = Data::parse(input)?;
    let (s, value) = (variable("s"), variable("value"));
    let mut fast_path = TokenStream::new();
    let body = match &data.shape {
        Shape::Table(fields) => table(&data, &quote!(Self), fields, None),
        Shape::Wrapper(fields) => {
            let inner = variable("inner");
            let wrapped =
                build(&quote!(Self), fields, |field| field.key.as_ref().map(|_| quote!(#inner)));
            let types = || visible(fields).map(|(_, field)| field.ty);
            let ty = types();
            fast_path = quote! {
                #[inline]
                fn __from_scalar(scalar: ::lua_safe::__private::Scalar) -> ::core::option::Option<Self> {
                    <#(#ty)* as ::lua_safe::FromLua>::__from_scalar(scalar).map(|#inner| #wrapped)
                }
            };
            let ty = types();
            quote!(::lua_safe::__private::read_wrapped::<#(#ty)*>(#s, #value).map(|#inner| #wrapped))
        }
        Shape::Enum { tag, variants } => {
            let names = variants.iter().map(|variant| &variant.name);
            let arms = variants.iter().enumerate().map(|(index, variant)| {
                let pattern = if index + 1 == variants.len() { quote!(_) } else { quote!(#index) };
                let ident = variant.ident;
                let path = quote!(Self::#ident);
                let bare = build(&path, &variant.fields, |_| None);
                let Some(tag) = tag else {
                    return quote!(#pattern => ::core::result::Result::Ok(#bare),);
                };
                let as_string = visible(&variant.fields).next().is_none().then(|| quote! {
                    #pattern if #s.type_of(#value)? == ::lua_safe::Type::String => ::core::result::Result::Ok(#bare),
                });
                let as_table = table(&data, &path, &variant.fields, Some(tag));
                quote!(#as_string #pattern => #as_table,)
            });
            let tag = match tag {
                Some(tag) => quote!(::core::option::Option::Some(#tag)),
                None => quote!(::core::option::Option::None),
            };
            quote! {
                match ::lua_safe::__private::read_variant(#s, #value, #tag, &[#(#names),*])? { #(#arms)* }
            }
        }
    };

    let bound = quote!(::lua_safe::FromLua);
    let lua_type = lua_type(&data, &bound);
    let mut generics = data.generics(&bound);
    let conditions = &mut generics.make_where_clause().predicates;
    for Field { ty, key, has_default, default_expr, .. } in data.all_fields() {
        let uses_trait = *has_default || (key.is_none() && !data.has_default);
        if uses_trait && default_expr.is_none() && data.is_generic(ty) {
            conditions.push(parse_quote!(#ty: ::core::default::Default));
        }
    }
    if data.has_default && input.generics.type_params().next().is_some() {
        conditions.push(parse_quote!(Self: ::core::default::Default));
    }
    let ident = &input.ident;
    let (parameters, arguments, conditions) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #parameters #bound for #ident #arguments #conditions {
            fn from_lua<'__s>(#value: ::lua_safe::Local<'__s>, #s: &mut ::lua_safe::Scope<'__s>) -> ::lua_safe::Result<Self> {
                #body
            }
            #fast_path
            #lua_type
        }
    })
}

/// Makes a struct or a variant. A field for which `value` has nothing gets its default.
fn build(
    path: &TokenStream,
    fields: &[Field<'_>],
    value: impl Fn(&Field<'_>) -> Option<TokenStream>,
) -> TokenStream {
    let fields = fields.iter().map(|field| {
        let (member, value) = (&field.member, value(field).unwrap_or_else(|| field.default()));
        quote!(#member: #value)
    });
    quote!(#path { #(#fields),* })
}

/// Reads a struct or a variant from a table.
fn table(
    data: &Data<'_>,
    path: &TokenStream,
    fields: &[Field<'_>],
    tag: Option<&str>,
) -> TokenStream {
    let [s, value, table, defaults, found] =
        ["s", "value", "table", "defaults", "found"].map(variable);
    let check = (!data.allows_unknown).then(|| {
        let (names, items) =
            (fields.iter().filter_map(Field::name).chain(tag), count_items(fields));
        quote!(::lua_safe::__private::check_keys(#s, #table, &[#(#names),*], #items)?;)
    });
    let ident = &data.input.ident;
    let make_defaults = data.has_default.then(|| {
        let (_, arguments, _) = data.input.generics.split_for_impl();
        quote_spanned!(ident.span()=> let #defaults = <#ident #arguments as ::core::default::Default>::default();)
    });
    let built = build(path, fields, |field| {
        let Field { member, ty, .. } = field;
        let default = match field.has_default {
            true => Some(field.default()),
            false => data.has_default.then(|| quote!(#defaults.#member)),
        };
        let Some(key) = &field.key else { return default };
        Some(match default {
            None => quote!(::lua_safe::__private::read_field::<#ty, _>(#s, #table, #key)?),
            Some(default) => quote! {
                match ::lua_safe::__private::read_optional_field::<#ty, _>(#s, #table, #key)? {
                    ::core::option::Option::Some(#found) => #found,
                    ::core::option::Option::None => #default,
                }
            },
        })
    });
    quote! {
        #s.descend(#value, |#s, #table| {
            #check
            #make_defaults
            ::core::result::Result::Ok(#built)
        })
    }
}
