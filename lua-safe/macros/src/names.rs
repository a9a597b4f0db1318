//! The names that scripts see, and those of generated variables.

use crate::options::Options;
use heck::{ToKebabCase, ToLowerCamelCase, ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::{Error, FnArg, Ident, Pat, Result, Signature, Type};

/// A convention of `rename_all`. The default leaves a name as it is.
#[derive(Clone, Copy)]
pub struct Case(fn(&str) -> String);

const CASES: [(&str, Case); 7] = [
    ("lowercase", Case(str::to_lowercase)),
    ("UPPERCASE", Case(str::to_uppercase)),
    ("PascalCase", Case(str::to_upper_camel_case)),
    ("camelCase", Case(str::to_lower_camel_case)),
    ("snake_case", Case(str::to_snake_case)),
    ("SCREAMING_SNAKE_CASE", Case(str::to_shouty_snake_case)),
    ("kebab-case", Case(str::to_kebab_case)),
];

impl Default for Case {
    fn default() -> Case {
        Case(str::to_owned)
    }
}

impl Case {
    /// What `rename_all` asks for.
    pub fn of(options: &Options) -> Result<Case> {
        Ok(Case::named(options, "rename_all")?.unwrap_or_default())
    }

    /// The convention that `option` names, if it is given.
    pub fn named(options: &Options, option: &str) -> Result<Option<Case>> {
        let Some(given) = options.text(option) else { return Ok(None) };
        let found = CASES.iter().find(|(name, _)| *name == given.value());
        found.map(|(_, case)| Some(*case)).ok_or_else(|| {
            let names = CASES.map(|(name, _)| name).join("\", \"");
            Error::new(given.span(), format!("`{option}` takes one of \"{names}\""))
        })
    }

    pub fn apply(self, name: &str) -> String {
        self.0(name)
    }

    /// The name of an item: its `rename`, or else its own in this convention.
    pub fn name(self, ident: &Ident, options: &Options) -> String {
        let renamed = options.text("rename").map(|name| name.value());
        renamed.unwrap_or_else(|| self.apply(&ident.unraw().to_string()))
    }
}

/// Fails at the second of two items that have the same name.
pub fn check_distinct<'a>(names: impl IntoIterator<Item = (&'a str, Span)>) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    match names.into_iter().find(|(name, _)| !seen.insert(*name)) {
        Some((name, span)) => Err(Error::new(
            span,
            format!(
                "the Lua name `{name}` is taken; choose another with `#[lua(rename = \"...\")]`"
            ),
        )),
        None => Ok(()),
    }
}

/// Whether a parameter's type is `&mut Scope`, which is no argument of the script's.
pub fn is_scope(ty: &Type) -> bool {
    match ty {
        Type::Group(group) => is_scope(&group.elem),
        Type::Reference(reference) => matches!(&*reference.elem, Type::Path(path)
            if path.path.segments.last().is_some_and(|last| last.ident == "Scope")),
        _ => false,
    }
}

/// The names of the script's arguments: not `self`, nor the scope. A pattern has an empty name.
pub fn parameter_names(signature: &Signature) -> Vec<String> {
    let typed = signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(typed) if !is_scope(&typed.ty) => Some(&*typed.pat),
        _ => None,
    });
    typed.map(pattern_name).collect()
}

fn pattern_name(pattern: &Pat) -> String {
    match pattern {
        Pat::Ident(name) => name.ident.unraw().to_string().trim_start_matches('_').to_owned(),
        Pat::TupleStruct(wrapper) if wrapper.elems.len() == 1 => pattern_name(&wrapper.elems[0]),
        _ => String::new(),
    }
}

/// The variable that holds the class builder in generated code.
pub fn class() -> Ident {
    Ident::new("class", Span::mixed_site())
}

/// An expression for the `Walker` of a field's type.
pub fn walker_of(ty: &syn::Type) -> proc_macro2::TokenStream {
    quote::quote!({
        #[allow(unused_imports)]
        use ::lua_safe::__private::live::probes::*;
        (&&&&&Ask::<#ty>::NEW).walker()
    })
}

/// An expression that gives `__copy` the capacities of `__original`. Each case is the path of a struct
/// or a variant, and its fields.
pub fn keep_room_of<'a>(
    cases: impl Iterator<Item = (proc_macro2::TokenStream, Vec<(syn::Member, &'a syn::Type)>)>,
) -> proc_macro2::TokenStream {
    let arms = cases.map(|(path, fields)| {
        let names =
            |side| (0..fields.len()).map(|at| quote::format_ident!("__{side}{at}")).collect();
        let [copies, originals]: [Vec<_>; 2] = ["copy", "original"].map(names);
        let members: Vec<_> = fields.iter().map(|(member, _)| member).collect();
        let walkers = fields.iter().map(|(_, ty)| walker_of(ty));
        quote::quote!((#path { #(#members: #copies),* }, #path { #(#members: #originals),* }) => {
            #((#walkers.keep_room)(#copies, #originals);)*
        })
    });
    quote::quote!(match (__copy, __original) {
        #(#arms)*
        #[allow(unreachable_patterns)]
        _ => {}
    })
}

/// An expression for the `Shape` of a field's type, if it has one.
pub fn shape_of(ty: &syn::Type) -> proc_macro2::TokenStream {
    quote::quote!({
        #[allow(unused_imports)]
        use ::lua_safe::__private::live::probes::*;
        (&&&&&Ask::<#ty>::NEW).shape()
    })
}
