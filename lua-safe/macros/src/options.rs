//! The options in `#[lua(...)]`, and doc comments.

use proc_macro2::{Span, TokenStream};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, ExprLit, Ident, Lit, LitStr, Meta, Result, Token, Type};

/// How an option is written.
#[derive(Clone, Copy)]
pub enum Form {
    /// `skip`
    Flag,
    /// `rename = "name"`
    Text,
    /// `get` or `get = "name"`
    FlagOrText,
    /// `default` or `default = 1 + 1`
    FlagOrExpr,
    /// `heap_size = Self::bytes`
    Expr,
    /// `traits(Display, Add<f64>)`
    Types,
}

/// The options that an item can have.
pub struct Allowed {
    /// The kind of item, as in "a field".
    pub place: &'static str,
    pub options: &'static [(&'static str, Form)],
}

enum Value {
    None,
    Text(LitStr),
    Expr(Expr),
    Types(Vec<Type>),
}

/// The options that an item has.
#[derive(Default)]
pub struct Options(Vec<(&'static str, Span, Value)>);

impl Options {
    /// Reads every `#[lua(...)]` of an item.
    pub fn parse(attributes: &[Attribute], allowed: &Allowed) -> Result<Options> {
        let mut options = Options::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("lua")) {
            if !matches!(attribute.meta, Meta::List(_)) {
                return Err(Error::new_spanned(attribute, "write the options as `#[lua(...)]`"));
            }
            attribute.parse_nested_meta(|meta| options.add(&meta, allowed))?;
        }
        Ok(options)
    }

    /// As `parse`, and removes the attributes, as an attribute macro has to.
    pub fn take(attributes: &mut Vec<Attribute>, allowed: &Allowed) -> Result<Options> {
        let options = Options::parse(attributes, allowed);
        attributes.retain(|attribute| !attribute.path().is_ident("lua"));
        options
    }

    /// Reads the arguments of an attribute macro.
    pub fn from_arguments(arguments: TokenStream, allowed: &Allowed) -> Result<Options> {
        let mut options = Options::default();
        syn::meta::parser(|meta| options.add(&meta, allowed)).parse2(arguments)?;
        Ok(options)
    }

    fn add(&mut self, meta: &ParseNestedMeta<'_>, allowed: &Allowed) -> Result<()> {
        let Some(&(name, form)) = allowed.options.iter().find(|(name, _)| meta.path.is_ident(name))
        else {
            return Err(Error::new_spanned(&meta.path, unknown(meta.path.get_ident(), allowed)));
        };
        let refuse = |advice: String| Error::new_spanned(&meta.path, format!("`{name}` {advice}"));
        if self.has(name) {
            return Err(refuse("is given twice".to_owned()));
        }
        let is_bare = meta.input.is_empty() || meta.input.peek(Token![,]);
        let has_value = meta.input.peek(Token![=]);
        let value = match form {
            Form::Flag | Form::FlagOrText | Form::FlagOrExpr if is_bare => Value::None,
            Form::Flag => return Err(refuse("takes no value".to_owned())),
            Form::Text | Form::FlagOrText if has_value => {
                Value::Text(meta.value()?.parse().map_err(|error: Error| {
                    Error::new(error.span(), format!("`{name}` takes a string in quotes"))
                })?)
            }
            Form::FlagOrExpr | Form::Expr if has_value => Value::Expr(meta.value()?.parse()?),
            Form::Types if meta.input.peek(syn::token::Paren) => {
                let list;
                syn::parenthesized!(list in meta.input);
                let types = Punctuated::<Type, Token![,]>::parse_terminated(&list)?;
                Value::Types(types.into_iter().collect())
            }
            Form::Text | Form::FlagOrText => {
                return Err(refuse(format!("needs a string: `{name} = \"...\"`")));
            }
            Form::FlagOrExpr | Form::Expr => {
                return Err(refuse(format!("needs a value: `{name} = ...`")));
            }
            Form::Types => return Err(refuse(format!("needs a list: `{name}(...)`"))),
        };
        self.0.push((name, meta.path.span(), value));
        Ok(())
    }

    fn value(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|option| option.0 == name).map(|option| &option.2)
    }

    pub fn has(&self, name: &str) -> bool {
        self.span(name).is_some()
    }

    /// Where the option is, for an error about it.
    pub fn span(&self, name: &str) -> Option<Span> {
        self.0.iter().find(|option| option.0 == name).map(|option| option.1)
    }

    pub fn text(&self, name: &str) -> Option<&LitStr> {
        if let Value::Text(text) = self.value(name)? { Some(text) } else { None }
    }

    pub fn expr(&self, name: &str) -> Option<&Expr> {
        if let Value::Expr(expr) = self.value(name)? { Some(expr) } else { None }
    }

    /// The value of a `Form::Types`. Empty if the option is absent.
    pub fn types(&self, name: &str) -> &[Type] {
        if let Some(Value::Types(types)) = self.value(name) { types } else { &[] }
    }

    /// Fails if `name` comes with any of `others`.
    pub fn exclude(&self, name: &str, others: &[&str]) -> Result<()> {
        match others.iter().find_map(|other| Some((other, self.span(other)?))) {
            Some((other, span)) if self.has(name) => {
                Err(Error::new(span, format!("`{other}` cannot go with `{name}`")))
            }
            _ => Ok(()),
        }
    }
}

fn unknown(given: Option<&Ident>, allowed: &Allowed) -> String {
    let given = given.map(|name| name.unraw().to_string()).unwrap_or_default();
    let names = || allowed.options.iter().map(|(name, _)| *name);
    let advice = match names().min_by_key(|name| strsim::osa_distance(name, &given)) {
        None => "it takes none".to_owned(),
        Some(near) if strsim::osa_distance(near, &given) <= 2 => format!("did you mean `{near}`?"),
        Some(_) => format!("it takes `{}`", names().collect::<Vec<_>>().join("`, `")),
    };
    format!("{} has no option `{given}`; {advice}", allowed.place)
}

/// An item's doc comment, without its common indentation.
pub fn doc(attributes: &[Attribute]) -> String {
    let mut lines = Vec::new();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("doc")) {
        if let Meta::NameValue(pair) = &attribute.meta
            && let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = &pair.value
        {
            lines.extend(text.value().split('\n').map(|line| line.trim_end().to_owned()));
        }
    }
    let indent = |line: &String| line.len() - line.trim_start_matches(' ').len();
    let common = lines.iter().filter(|line| !line.is_empty()).map(indent).min().unwrap_or(0);
    let lines: Vec<&str> = lines.iter().map(|line| line.get(common..).unwrap_or("")).collect();
    lines.join("\n").trim_matches('\n').to_owned()
}
