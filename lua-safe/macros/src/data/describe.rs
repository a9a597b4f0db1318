//! The `lua_type` of both derives.

use super::shape::{Data, Field, Key, Shape, count_items, variable, visible};
use crate::options::doc;
use proc_macro2::TokenStream;
use quote::quote;

/// `direction` is the trait that is being derived.
pub fn lua_type(data: &Data<'_>, direction: &TokenStream) -> TokenStream {
    let api = variable("api");
    let type_of = |field: &Field<'_>| {
        let ty = field.ty;
        let optional = (field.has_default || data.has_default).then(|| quote!(.optional()));
        quote!(<#ty as #direction>::lua_type(#api) #optional)
    };
    let described = |fields: &[Field<'_>]| -> Vec<TokenStream> {
        let described = visible(fields).map(|(key, field)| {
            let name = match key {
                Key::Name(name) => name.clone(),
                Key::Index(index) => format!("[{index}]"),
            };
            let (lua_type, doc) = (type_of(field), &field.doc);
            quote!(::lua_safe::api::Field::new(#name, #lua_type).doc(#doc))
        });
        described.collect()
    };
    let literal = |name: &str| quote!(::lua_safe::api::LuaType::Literal(#name.into()));
    let doc = doc(&data.input.attrs);
    let alias = |choices: Vec<(TokenStream, &str)>| {
        let choices = choices.iter().map(|(lua_type, doc)| quote!((#lua_type, #doc.into())));
        quote!(::lua_safe::api::Definition::Alias { doc: #doc.into(), choices: ::std::vec![#(#choices),*] })
    };
    let definition = match &data.shape {
        Shape::Wrapper(fields) => {
            alias(visible(fields).map(|(_, field)| (type_of(field), "")).collect())
        }
        Shape::Table(fields) if count_items(fields) > 0 => {
            let items = visible(fields).map(|(_, field)| type_of(field));
            alias(vec![(quote!(::lua_safe::api::LuaType::Tuple(::std::vec![#(#items),*])), "")])
        }
        Shape::Table(fields) => {
            let (fields, is_open) = (described(fields), data.allows_unknown);
            quote!(::lua_safe::__private::table_definition(#doc, #is_open, ::std::vec![#(#fields),*]))
        }
        Shape::Enum { tag, variants } => {
            let mut choices = Vec::new();
            for variant in variants {
                let (name, fields) = (literal(&variant.name), described(&variant.fields));
                if let Some(tag) = tag {
                    let record = quote! {
                        ::lua_safe::api::LuaType::Record(::std::vec![::lua_safe::api::Field::new(#tag, #name), #(#fields),*])
                    };
                    choices.push((record, variant.doc.as_str()));
                }
                if fields.is_empty() {
                    choices.push((name, variant.doc.as_str()));
                }
            }
            alias(choices)
        }
    };
    let (name, parameters, full_name) = (&data.name, data.converted_parameters(), variable("name"));
    quote! {
        fn lua_type(#api: &mut ::lua_safe::api::Api) -> ::lua_safe::api::LuaType {
            let #full_name = ::lua_safe::__private::generic_name(#name, &[#(<#parameters as #direction>::lua_type(#api)),*]);
            #api.define::<Self>(&#full_name, |#api| #definition)
        }
    }
}
