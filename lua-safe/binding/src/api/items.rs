//! What an API is made of.

use super::LuaType;
use super::types::Field;

/// One way to call a function.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Signature {
    /// The arguments, without a method's `self`. One with an empty name is shown as `arg1`.
    pub parameters: Vec<Field>,
    /// The results.
    pub results: Vec<LuaType>,
}

impl Signature {
    /// A signature whose parameters have no names yet.
    pub fn new(parameters: Vec<LuaType>, results: Vec<LuaType>) -> Signature {
        let parameters = parameters.into_iter().map(|lua_type| Field::new("", lua_type));
        Signature { parameters: parameters.collect(), results }
    }

    /// Names the parameters in turn.
    pub fn name_parameters(&mut self, names: &[&str]) {
        for (parameter, name) in self.parameters.iter_mut().zip(names) {
            parameter.name = (*name).to_owned();
        }
    }
}

/// A function or a method.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Function {
    /// Its name in its class, or else its dotted path from the globals.
    pub name: String,
    /// What it does, in Markdown.
    pub doc: String,
    /// One for each overload.
    pub signatures: Vec<Signature>,
}

impl Function {
    /// A function with one signature and no doc.
    pub fn new(name: impl Into<String>, signature: Signature) -> Function {
        Function { name: name.into(), doc: String::new(), signatures: vec![signature] }
    }

    /// Sets the doc.
    #[must_use]
    pub fn doc(mut self, doc: impl Into<String>) -> Function {
        self.doc = doc.into();
        self
    }
}

/// A metamethod of a class.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Operator {
    /// The metamethod's name without its underscores: `add`, `unm`, `len`, `index`, `call`, ...
    pub event: String,
    /// All its operands in order, the object among them, and its results.
    pub signature: Signature,
}

impl Operator {
    /// One overload of an operator.
    pub fn new(event: impl Into<String>, signature: Signature) -> Operator {
        Operator { event: event.into(), signature }
    }
}

/// A class of objects, or a kind of table with known fields.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Class {
    /// What it is, in Markdown.
    pub doc: String,
    /// The name of the class that it extends.
    pub base: Option<String>,
    /// The dotted path of the table that holds its functions and constants, if scripts have one.
    pub path: Option<String>,
    /// Whether scripts may add fields of their own.
    pub is_open: bool,
    /// The fields of an object, without those that it inherits.
    pub fields: Vec<Field>,
    /// What is called with a colon: `object:name(...)`, and also `Class:new(...)`.
    pub methods: Vec<Function>,
    /// What is called with a dot: `Class.name(...)`.
    pub functions: Vec<Function>,
    /// The overloads of `Class(...)`. The name is not used.
    pub constructor: Option<Function>,
    /// The values in the class's table.
    pub constants: Vec<Field>,
    /// Its metamethods.
    pub operators: Vec<Operator>,
}

/// What the name of a type stands for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "most are classes")]
pub enum Definition {
    /// A class.
    Class(Class),
    /// Another type.
    Alias {
        /// What it is, in Markdown.
        doc: String,
        /// The types that it can be, each with its doc.
        choices: Vec<(LuaType, String)>,
    },
}
