//! The Lua shape of a struct or an enum, which both derives work from.

use crate::names::{Case, check_distinct};
use crate::options::{Allowed, Form, Options, doc};
use proc_macro2::{Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Fields, Generics, Ident, Member, Result, Type, parse_quote};

const RENAME: (&str, Form) = ("rename", Form::Text);
const RENAME_ALL: (&str, Form) = ("rename_all", Form::Text);
const ALLOW_UNKNOWN: (&str, Form) = ("allow_unknown_fields", Form::Flag);
const SKIP: (&str, Form) = ("skip", Form::Flag);
const DEFAULT: (&str, Form) = ("default", Form::FlagOrExpr);

const STRUCT: Allowed = Allowed {
    place: "a struct",
    options: &[RENAME, RENAME_ALL, ("default", Form::Flag), ALLOW_UNKNOWN],
};
const NEWTYPE: Allowed = Allowed { place: "a struct that wraps one value", options: &[RENAME] };
const ENUM: Allowed = Allowed {
    place: "an enum",
    options: &[RENAME, RENAME_ALL, ("tag", Form::Text), ALLOW_UNKNOWN],
};
const VARIANT: Allowed = Allowed { place: "a variant", options: &[RENAME, RENAME_ALL] };
const FIELD: Allowed = Allowed { place: "a field", options: &[RENAME, SKIP, DEFAULT] };
const ITEM: Allowed = Allowed { place: "a field without a name", options: &[SKIP, DEFAULT] };

pub struct Data<'a> {
    pub input: &'a DeriveInput,
    pub name: String,
    pub allows_unknown: bool,
    /// Whether missing fields come from the struct's `Default`.
    pub has_default: bool,
    pub shape: Shape<'a>,
}

pub enum Shape<'a> {
    Table(Vec<Field<'a>>),
    /// A tuple struct that is its one field in Lua. Any others are skipped.
    Wrapper(Vec<Field<'a>>),
    /// Without a tag, the variants are strings.
    Enum {
        tag: Option<String>,
        variants: Vec<Variant<'a>>,
    },
}

pub struct Variant<'a> {
    pub ident: &'a Ident,
    pub name: String,
    pub doc: String,
    pub fields: Vec<Field<'a>>,
}

pub enum Key {
    Name(String),
    Index(usize),
}

pub struct Field<'a> {
    pub member: Member,
    /// A variable for its value.
    pub binding: Ident,
    pub ty: &'a Type,
    /// `None` if it is skipped.
    pub key: Option<Key>,
    pub has_default: bool,
    /// Its default, unless that comes from `Default`.
    pub default_expr: Option<syn::Expr>,
    pub doc: String,
}

impl ToTokens for Key {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Key::Name(name) => name.to_tokens(tokens),
            Key::Index(index) => Literal::usize_suffixed(*index).to_tokens(tokens),
        }
    }
}

impl Field<'_> {
    pub fn name(&self) -> Option<&str> {
        if let Some(Key::Name(name)) = &self.key { Some(name) } else { None }
    }

    pub fn default(&self) -> TokenStream {
        let ty = self.ty;
        match &self.default_expr {
            Some(expr) => quote!(#expr),
            None => quote_spanned!(ty.span()=> <#ty as ::core::default::Default>::default()),
        }
    }
}

/// The fields that Lua sees, with their keys.
pub fn visible<'f, 'a>(fields: &'f [Field<'a>]) -> impl Iterator<Item = (&'f Key, &'f Field<'a>)> {
    fields.iter().filter_map(|field| Some((field.key.as_ref()?, field)))
}

/// How many fields are array items.
pub fn count_items(fields: &[Field<'_>]) -> usize {
    visible(fields).filter(|(key, _)| matches!(key, Key::Index(_))).count()
}

/// A name for a variable of the generated code, which a user's expressions cannot see.
pub fn variable(name: &str) -> Ident {
    format_ident!("__{name}", span = Span::mixed_site())
}

fn fields<'a>(given: &'a Fields, case: Case) -> Result<Vec<Field<'a>>> {
    let mut fields: Vec<Field<'a>> = Vec::new();
    for (position, (field, member)) in given.iter().zip(given.members()).enumerate() {
        let options =
            Options::parse(&field.attrs, if field.ident.is_some() { &FIELD } else { &ITEM })?;
        options.exclude("skip", &["rename"])?;
        let key = (!options.has("skip")).then(|| match &field.ident {
            Some(ident) => Key::Name(case.name(ident, &options)),
            None => Key::Index(count_items(&fields) + 1),
        });
        let binding = variable(&format!("field{position}"));
        fields.push(Field {
            member,
            binding,
            ty: &field.ty,
            key,
            has_default: options.has("default"),
            default_expr: options.expr("default").cloned(),
            doc: doc(&field.attrs),
        });
    }
    check_distinct(fields.iter().filter_map(|field| Some((field.name()?, field.member.span()))))?;
    Ok(fields)
}

fn variants<'a>(given: &'a syn::DataEnum, options: &Options) -> Result<Shape<'a>> {
    let case = Case::of(options)?;
    let mut variants = Vec::new();
    for variant in &given.variants {
        let options = Options::parse(&variant.attrs, &VARIANT)?;
        let mut fields = fields(&variant.fields, Case::of(&options)?)?;
        if count_items(&fields) == 1 {
            for key in fields.iter_mut().filter_map(|field| field.key.as_mut()) {
                *key = Key::Name("value".to_owned());
            }
        }
        let name = case.name(&variant.ident, &options);
        variants.push(Variant { ident: &variant.ident, name, doc: doc(&variant.attrs), fields });
    }
    check_distinct(variants.iter().map(|variant| (variant.name.as_str(), variant.ident.span())))?;
    let all_fields = || variants.iter().flat_map(|variant| visible(&variant.fields));
    let tag = options.text("tag").map(|tag| tag.value());
    let tag = tag.or_else(|| all_fields().next().map(|_| "type".to_owned()));
    if let Some(tag) = &tag
        && let Some((_, field)) = all_fields().find(|(_, field)| field.name() == Some(tag))
    {
        let span =
            if let Member::Named(name) = &field.member { name.span() } else { field.ty.span() };
        let message = format!(
            "the field `{tag}` holds the variant's name; give the enum another `#[lua(tag = \"...\")]`"
        );
        return Err(Error::new(span, message));
    }
    Ok(Shape::Enum { tag, variants })
}

impl<'a> Data<'a> {
    pub fn parse(input: &'a DeriveInput) -> Result<Data<'a>> {
        let (options, shape) = match &input.data {
            syn::Data::Struct(given)
                if count_items(&fields(&given.fields, Case::default())?) == 1 =>
            {
                let fields = fields(&given.fields, Case::default())?;
                (Options::parse(&input.attrs, &NEWTYPE)?, Shape::Wrapper(fields))
            }
            syn::Data::Struct(given) => {
                let options = Options::parse(&input.attrs, &STRUCT)?;
                let shape = Shape::Table(fields(&given.fields, Case::of(&options)?)?);
                (options, shape)
            }
            syn::Data::Enum(given) if given.variants.is_empty() => {
                return Err(Error::new(
                    input.ident.span(),
                    "an enum needs a variant to be Lua data",
                ));
            }
            syn::Data::Enum(given) => {
                let options = Options::parse(&input.attrs, &ENUM)?;
                let shape = variants(given, &options)?;
                (options, shape)
            }
            syn::Data::Union(given) => {
                return Err(Error::new(
                    given.union_token.span,
                    "a union cannot be Lua data; use an enum",
                ));
            }
        };
        Ok(Data {
            input,
            name: Case::default().name(&input.ident, &options),
            allows_unknown: options.has("allow_unknown_fields"),
            has_default: options.has("default"),
            shape,
        })
    }

    pub fn all_fields(&self) -> Vec<&Field<'a>> {
        match &self.shape {
            Shape::Table(fields) | Shape::Wrapper(fields) => fields.iter().collect(),
            Shape::Enum { variants, .. } => variants.iter().flat_map(|each| &each.fields).collect(),
        }
    }

    /// The type parameters that appear in what Lua sees.
    pub fn converted_parameters(&self) -> Vec<&'a Ident> {
        let fields = self.all_fields();
        let is_converted = |parameter: &&Ident| {
            fields
                .iter()
                .any(|field| field.key.is_some() && mentions(field.ty.to_token_stream(), parameter))
        };
        self.input.generics.type_params().map(|each| &each.ident).filter(is_converted).collect()
    }

    /// The type's generics, with `bound` on each parameter that needs it.
    pub fn generics(&self, bound: &TokenStream) -> Generics {
        let mut generics = self.input.generics.clone();
        for parameter in self.converted_parameters() {
            generics.make_where_clause().predicates.push(parse_quote!(#parameter: #bound));
        }
        generics
    }

    pub fn is_generic(&self, ty: &Type) -> bool {
        self.input.generics.type_params().any(|each| mentions(ty.to_token_stream(), &each.ident))
    }
}

fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}
