//! Types, names and signatures as LuaLS spells them.

use super::types::Field;
use super::{LuaType, Signature};
use std::fmt::{self, Display, Write};

const KEYWORDS: [&str; 21] = [
    "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "if", "in", "local",
    "nil", "not", "or", "repeat", "return", "then", "true", "until", "while",
];

impl Display for LuaType {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            LuaType::Any => f.write_str("any"),
            LuaType::Nil => f.write_str("nil"),
            LuaType::Boolean => f.write_str("boolean"),
            LuaType::Integer => f.write_str("integer"),
            LuaType::Number => f.write_str("number"),
            LuaType::String => f.write_str("string"),
            LuaType::Table => f.write_str("table"),
            LuaType::Function => f.write_str("function"),
            LuaType::Thread => f.write_str("thread"),
            LuaType::Literal(text) => f.write_str(&quoted(text)),
            LuaType::Named(name) => f.write_str(name),
            LuaType::Optional(inner) => write!(f, "{}?", grouped(inner)),
            LuaType::Array(item) => write!(f, "{}[]", grouped(item)),
            LuaType::Map(key, value) => write!(f, "table<{key}, {value}>"),
            LuaType::Tuple(items) => write!(f, "[{}]", list(items)),
            LuaType::Record(fields) => {
                let fields = fields.iter().map(|field| {
                    let (mark, lua_type) = optional(&field.lua_type);
                    format!("{}{mark}: {lua_type}", key(&field.name))
                });
                write!(f, "{{ {} }}", list(fields))
            }
            LuaType::Union(choices) if choices.is_empty() => f.write_str("nil"),
            LuaType::Union(choices) => {
                f.write_str(&choices.iter().map(grouped).collect::<Vec<_>>().join("|"))
            }
            LuaType::Variadic(each) => write!(f, "{}...", grouped(each)),
        }
    }
}

/// A type in a form that another can be built around.
#[inline]
fn grouped(lua_type: &LuaType) -> String {
    match lua_type {
        LuaType::Optional(inner) => format!("({}|nil)", grouped(inner)),
        LuaType::Union(_) => format!("({lua_type})"),
        LuaType::Named(name) if name.contains(['|', ' ', '?', '(']) => format!("({name})"),
        _ => lua_type.to_string(),
    }
}

#[inline]
pub(super) fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The mark that goes after the name of an optional value, and the type that is left.
#[inline]
pub(super) fn optional(lua_type: &LuaType) -> (&'static str, &LuaType) {
    if let LuaType::Optional(inner) = lua_type { ("?", inner) } else { ("", lua_type) }
}

#[inline]
pub(super) fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !KEYWORDS.contains(&name)
}

/// The name of a field as a key. An index, such as `[1]`, is one already.
#[inline]
pub(super) fn key(name: &str) -> String {
    let index = name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    if is_name(name) || index.is_some_and(|index| index.parse::<usize>().is_ok()) {
        name.to_owned()
    } else {
        format!("[{}]", quoted(name))
    }
}

/// The expression for the field `name` of `parent`, or for a global if that is empty.
#[inline]
pub(super) fn member(parent: &str, name: &str) -> String {
    match (parent, is_name(name)) {
        ("", true) => name.to_owned(),
        ("", false) => format!("_G[{}]", quoted(name)),
        (_, true) => format!("{parent}.{name}"),
        (_, false) => format!("{parent}[{}]", quoted(name)),
    }
}

/// The expression for a dotted path.
#[inline]
pub(super) fn global(path: &str) -> String {
    path.split('.').fold(String::new(), |parent, name| member(&parent, name))
}

/// `wanted`, with what cannot be in the name of a type replaced.
#[inline]
pub(super) fn type_name(wanted: &str) -> String {
    let words = wanted.split(|letter: char| !letter.is_alphanumeric() && !"_.".contains(letter));
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    if name.starts_with(char::is_alphabetic) { name } else { format!("_{name}") }
}

/// A parameter as it is written down.
pub(super) struct Parameter<'a> {
    pub(super) name: String,
    /// `?` if it can be left out.
    pub(super) mark: &'static str,
    pub(super) lua_type: &'a LuaType,
    pub(super) doc: &'a str,
}

#[inline]
pub(super) fn parameters(signature: &Signature) -> Vec<Parameter<'_>> {
    let numbered = signature.parameters.iter().zip(1..);
    numbered
        .map(|(Field { name, lua_type, doc, .. }, number)| {
            if let LuaType::Variadic(lua_type) = lua_type {
                return Parameter { name: "...".to_owned(), mark: "", lua_type, doc };
            }
            let name = match name.as_str() {
                name if is_name(name) => name.to_owned(),
                name if KEYWORDS.contains(&name) => format!("{name}_"),
                _ => format!("arg{number}"),
            };
            let (mark, lua_type) = optional(lua_type);
            Parameter { name, mark, lua_type, doc }
        })
        .collect()
}

/// `(a: number, b?: string): boolean`
#[inline]
pub(super) fn signature(signature: &Signature) -> String {
    let rest = parameters(signature).into_iter();
    let rest = rest.map(|each| format!("{}{}: {}", each.name, each.mark, each.lua_type));
    let results = signature.results.iter().map(|result| match result {
        LuaType::Variadic(each) => format!("{each} ..."),
        _ => result.to_string(),
    });
    let colon = if signature.results.is_empty() { "" } else { ": " };
    format!("({}){colon}{}", list(rest), list(results))
}

/// A doc for a place that has only one line.
#[inline]
pub(super) fn one_line(doc: &str) -> String {
    doc.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A string as Lua source.
#[inline]
pub(crate) fn quoted(text: &str) -> String {
    let mut source = String::from('"');
    for letter in text.chars() {
        let _ = match letter {
            '"' | '\\' => write!(source, "\\{letter}"),
            _ if letter.is_ascii_control() => write!(source, "\\{:03}", u32::from(letter)),
            _ => write!(source, "{letter}"),
        };
    }
    source + "\""
}
