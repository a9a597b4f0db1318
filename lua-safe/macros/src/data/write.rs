//! `derive(ToLua)`.

use super::describe::lua_type;
use super::shape::{Data, Field, Shape, count_items, variable, visible};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Result, parse_quote};

pub fn to_lua(input: &DeriveInput) -> Result<TokenStream> {
    let data = Data::parse(input)?;
    let s = variable("s");
    let mut fast_path = TokenStream::new();
    let arms = match &data.shape {
        Shape::Table(fields) => table(&quote!(Self), fields, None),
        Shape::Wrapper(fields) => visible(fields)
            .map(|(_, Field { member, binding, ty, .. })| {
                fast_path = quote! {
                    #[inline]
                    fn __peek(this: &Self) -> ::lua_safe::__private::Peek<'_> {
                        <#ty as ::lua_safe::ToLua>::__peek(&this.#member)
                    }
                };
                quote! {
                    Self { #member: #binding, .. } => ::lua_safe::__private::write_wrapped::<#ty>(#s, #binding),
                }
            })
            .collect(),
        Shape::Enum { tag, variants } => variants
            .iter()
            .map(|variant| {
                let (ident, name) = (variant.ident, &variant.name);
                match tag {
                    Some(tag) => table(&quote!(Self::#ident), &variant.fields, Some((tag, name))),
                    None => quote!(Self::#ident { .. } => #s.create(#name),),
                }
            })
            .collect(),
    };

    let bound = quote!(::lua_safe::ToLua);
    let lua_type = lua_type(&data, &bound);
    let mut generics = data.generics(&bound);
    let ident = &input.ident;
    let (_, arguments, _) = input.generics.split_for_impl();
    let signature = quote! {
        fn to_lua<'__s>(self, #s: &mut ::lua_safe::Scope<'__s>) -> ::lua_safe::Result<::lua_safe::Local<'__s>>
    };
    let (parameters, _, conditions) = generics.split_for_impl();
    let by_value = quote! {
        #[automatically_derived]
        impl #parameters #bound for #ident #arguments #conditions {
            #signature {
                match self { #arms }
            }
            #fast_path
            #lua_type
        }
    };

    // With `for<..>`, a type that is not `Clone` just lacks this impl, instead of failing to compile.
    let is_clone = parse_quote!(for<'__any> #ident #arguments: ::core::clone::Clone);
    generics.make_where_clause().predicates.push(is_clone);
    let (parameters, _, conditions) = generics.split_for_impl();
    Ok(quote! {
        #by_value

        #[automatically_derived]
        impl #parameters #bound for &#ident #arguments #conditions {
            #signature {
                #s.create(<#ident #arguments as ::core::clone::Clone>::clone(self))
            }

            fn lua_type(api: &mut ::lua_safe::api::Api) -> ::lua_safe::api::LuaType {
                <#ident #arguments as #bound>::lua_type(api)
            }
        }
    })
}

/// The arm that writes a struct or a variant as a table.
fn table(path: &TokenStream, fields: &[Field<'_>], tag: Option<(&str, &str)>) -> TokenStream {
    let (s, table) = (variable("s"), variable("table"));
    let items = count_items(fields);
    let others = visible(fields).count() - items + usize::from(tag.is_some());
    let bindings =
        visible(fields).map(|(_, Field { member, binding, .. })| quote!(#member: #binding,));
    let tag = tag.map(|(tag, name)| quote!(#s.raw_set(#table, #tag, #name)?;));
    let writes = visible(fields).map(|(key, Field { binding, ty, .. })| {
        quote!(::lua_safe::__private::write_field::<#ty, _>(#s, #table, #key, #binding)?;)
    });
    quote! {
        #path { #(#bindings)* .. } => ::lua_safe::__private::write_table(#s, #items, #others, |#s, #table| {
            #tag
            #(#writes)*
            ::core::result::Result::Ok(())
        }),
    }
}
