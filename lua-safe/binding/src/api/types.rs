//! The types of values, as a script author sees them.

/// The type of a Lua value. It displays in the notation of LuaLS.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum LuaType {
    /// Any value.
    Any,
    /// `nil`.
    Nil,
    /// `true` or `false`.
    Boolean,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// Any string.
    String,
    /// Any table.
    Table,
    /// Any function.
    Function,
    /// A coroutine.
    Thread,
    /// This very string.
    Literal(String),
    /// A class or an alias by its name, or any type in the notation of LuaLS.
    Named(String),
    /// This type or `nil`.
    Optional(Box<LuaType>),
    /// An array from 1.
    Array(Box<LuaType>),
    /// A table with keys of the first type and values of the second.
    Map(Box<LuaType>, Box<LuaType>),
    /// An array whose items have these types in turn.
    Tuple(Vec<LuaType>),
    /// A table with these fields.
    Record(Vec<Field>),
    /// Any of these.
    Union(Vec<LuaType>),
    /// Any number of values, at the end of a list of parameters or results.
    Variadic(Box<LuaType>),
}

impl LuaType {
    /// This type or `nil`.
    #[must_use]
    pub fn optional(self) -> LuaType {
        match self {
            LuaType::Nil | LuaType::Optional(_) => self,
            _ => LuaType::Optional(Box::new(self)),
        }
    }

    /// An array of this type.
    #[must_use]
    pub fn array(self) -> LuaType {
        LuaType::Array(Box::new(self))
    }

    /// A table from this type to `value`.
    #[must_use]
    pub fn map_to(self, value: LuaType) -> LuaType {
        LuaType::Map(Box::new(self), Box::new(value))
    }

    /// Any number of values of this type.
    #[must_use]
    pub fn variadic(self) -> LuaType {
        LuaType::Variadic(Box::new(self))
    }
}

/// A value with a name: a field, a constant or a parameter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Field {
    /// Its name, or a global's dotted path.
    pub name: String,
    /// What it means, in Markdown.
    pub doc: String,
    /// Its type.
    pub lua_type: LuaType,
    /// Whether scripts may only read it.
    pub is_read_only: bool,
    /// A constant's value, as Lua source.
    pub value: Option<String>,
}

impl Field {
    /// A field that scripts may write, with no doc.
    pub fn new(name: impl Into<String>, lua_type: LuaType) -> Field {
        Field { name: name.into(), doc: String::new(), lua_type, is_read_only: false, value: None }
    }

    /// Sets the doc.
    #[must_use]
    pub fn doc(mut self, doc: impl Into<String>) -> Field {
        self.doc = doc.into();
        self
    }
}
