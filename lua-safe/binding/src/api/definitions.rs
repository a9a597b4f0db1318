//! Writes an API as a definition file of LuaLS.

use super::notation::{self, global, is_name, key, list, member, one_line, optional, parameters};
use super::types::Field;
use super::{Api, Class, Definition, Function, LuaType, Operator, Signature};
use std::collections::BTreeSet;

/// The definitions of the libraries that Lua 5.1 does not have.
const ADDED_LIBRARIES: &str = include_str!("libraries.d.lua");
/// LuaLS knows these tables already, or from [`ADDED_LIBRARIES`].
const LIBRARIES: [&str; 11] =
    ["_G", "bit", "coroutine", "debug", "io", "math", "os", "package", "string", "table", "utf8"];
/// Before the name of a field, these would be taken for its visibility.
const VISIBILITIES: [&str; 4] = ["public", "protected", "private", "package"];

impl Api {
    /// The text of a definition file for LuaLS, the Lua language server. Save it as a `.lua` file
    /// in the scripts' folder, or in one that `workspace.library` names. It also has `bit` and
    /// `utf8`.
    #[inline]
    pub fn definitions(&self) -> String {
        let mut file = File("---@meta\n".to_owned());
        for path in &self.tables() {
            file.start(self.modules.get(path).map_or("", String::as_str));
            // As a class, it has no fields but the known ones, so a mistyped name is flagged.
            if !self.types.contains_key(path) && path.split('.').all(is_name) {
                file.line(format!("---@class {path}"));
            }
            file.line(format!("{} = {{}}", global(path)));
        }
        for (name, definition) in &self.types {
            match definition {
                Definition::Class(class) => file.class(name, class),
                Definition::Alias { doc, choices } => file.alias(name, doc, choices),
            }
        }
        for value in self.values.values() {
            file.value(&global(&value.name), value);
        }
        for function in self.functions.values() {
            let (parent, name) = match function.name.rsplit_once('.') {
                Some((parent, name)) => (global(parent), name),
                None => (String::new(), function.name.as_str()),
            };
            file.function(&parent, name, function, None);
        }
        for source in self.written.iter().map(|(_, source)| &**source).chain([ADDED_LIBRARIES]) {
            file.start("");
            let lines = source.lines().filter(|line| !line.starts_with("---@meta"));
            lines.skip_while(|line| line.is_empty()).for_each(|line| file.line(line));
        }
        file.0
    }

    /// The paths of the plain tables that hold the API, outer ones first.
    #[inline]
    fn tables(&self) -> BTreeSet<String> {
        let classes: Vec<&String> = (self.types.values())
            .filter_map(|definition| match definition {
                Definition::Class(class) => class.path.as_ref(),
                Definition::Alias { .. } => None,
            })
            .collect();
        let paths = self.functions.keys().chain(self.values.keys()).chain(self.modules.keys());
        let parents = (paths.chain(classes.iter().copied()))
            .flat_map(|path| path.match_indices('.').map(|(end, _)| &path[..end]));
        let is_plain = |path: &&str| {
            !LIBRARIES.contains(path)
                && !self.values.contains_key(*path)
                && !classes.iter().any(|class| class == path)
        };
        let mut tables = BTreeSet::new();
        for path in parents.chain(self.modules.keys().map(String::as_str)).filter(is_plain) {
            tables.insert(path.to_owned());
        }
        tables
    }
}

struct File(String);

/// A doc at the end of an annotation.
#[inline]
fn remark(doc: &str) -> String {
    if doc.is_empty() { String::new() } else { format!(" # {}", one_line(doc)) }
}

impl File {
    #[inline]
    fn line(&mut self, line: impl AsRef<str>) {
        self.0.push_str(line.as_ref());
        self.0.push('\n');
    }

    /// Starts the definition of one thing.
    #[inline]
    fn start(&mut self, doc: &str) {
        self.line("");
        for line in doc.lines().flat_map(|line| line.split('\r')) {
            // A doc is text, also where it looks like an annotation.
            let text = line.trim_start();
            let escape = if text.starts_with('@') { "\\" } else { "" };
            let indent = &line[..line.len() - text.len()];
            self.line(format!("--- {indent}{escape}{text}").trim_end());
        }
    }

    #[inline]
    fn alias(&mut self, name: &str, doc: &str, choices: &[(LuaType, String)]) {
        self.start(doc);
        if let [(only, _)] = choices {
            return self.line(format!("---@alias {name} {only}"));
        }
        self.line(format!("---@alias {name}"));
        for (choice, doc) in choices {
            self.line(format!("---| {choice}{}", remark(doc)));
        }
    }

    #[inline]
    fn value(&mut self, target: &str, value: &Field) {
        self.start(&value.doc);
        self.line(format!("---@type {}", value.lua_type));
        self.line(format!("{target} = {}", value.value.as_deref().unwrap_or("nil")));
    }

    /// `receiver` is the class of a method.
    #[inline]
    fn function(&mut self, parent: &str, name: &str, function: &Function, receiver: Option<&str>) {
        // LuaLS takes each further definition of a name as an overload.
        for signature in &function.signatures {
            self.start(&function.doc);
            let mut names = Vec::new();
            if let Some(class) = receiver.filter(|_| !is_name(name)) {
                self.line(format!("---@param self {class}"));
                names.push("self".to_owned());
            }
            for each in parameters(signature) {
                self.line(format!(
                    "---@param {}{} {}{}",
                    each.name,
                    each.mark,
                    each.lua_type,
                    remark(each.doc)
                ));
                names.push(each.name);
            }
            for result in &signature.results {
                self.line(match result {
                    LuaType::Variadic(each) => format!("---@return {each} ..."),
                    _ => format!("---@return {result}"),
                });
            }
            let (target, names) = (member(parent, name), list(names));
            self.line(match receiver {
                _ if target.contains('[') => format!("{target} = function({names}) end"),
                Some(_) => format!("function {parent}:{name}({names}) end"),
                None => format!("function {target}({names}) end"),
            });
        }
    }

    #[inline]
    fn class(&mut self, name: &str, class: &Class) {
        let table = class.path.as_deref().map(global).filter(|path| !path.contains('['));
        let has_members = class.path.is_some() || !class.methods.is_empty();
        // A block holds at most 200 locals, so each of these gets its own.
        let is_local = has_members && table.is_none();
        if is_local {
            self.line("\ndo");
        }
        self.start(&class.doc);
        self.line(match &class.base {
            Some(base) => format!("---@class {name}: {base}"),
            None => format!("---@class {name}"),
        });
        for field in &class.fields {
            let (mark, lua_type) = optional(&field.lua_type);
            let public = if VISIBILITIES.contains(&field.name.as_str()) { "public " } else { "" };
            let doc =
                format!("{}{}", field.doc, if field.is_read_only { " (read-only)" } else { "" });
            self.line(format!(
                "---@field {public}{}{mark} {lua_type}{}",
                key(&field.name),
                remark(&doc)
            ));
        }
        if class.is_open {
            self.line("---@field [string] any");
        }
        class.operators.iter().for_each(|operator| self.operator(name, operator));
        for signature in class.constructor.iter().flat_map(|constructor| &constructor.signatures) {
            self.line(format!("---@overload fun{}", notation::signature(signature)));
        }
        if !has_members {
            return;
        }
        let parent = table.as_deref().unwrap_or("class");
        self.line(if table.is_some() {
            format!("{parent} = {{}}")
        } else {
            "local class = {}".to_owned()
        });
        for constant in &class.constants {
            self.value(&member(parent, &constant.name), constant);
        }
        for function in &class.functions {
            self.function(parent, &function.name, function, None);
        }
        for method in &class.methods {
            self.function(parent, &method.name, method, Some(name));
        }
        if let Some(path) = class.path.as_deref().filter(|_| table.is_none()) {
            self.line(format!("{} = class", global(path)));
        }
        if is_local {
            self.line("\nend");
        }
    }

    /// Comparisons and `tostring` need no definition.
    #[inline]
    fn operator(&mut self, class: &str, Operator { event, signature }: &Operator) {
        let operands: Vec<&LuaType> =
            signature.parameters.iter().map(|each| &each.lua_type).collect();
        let result = signature.results.first().unwrap_or(&LuaType::Nil);
        match (event.as_str(), operands.as_slice()) {
            ("unm" | "len", _) => self.line(format!("---@operator {event}: {result}")),
            ("add" | "sub" | "mul" | "div" | "mod" | "pow" | "concat", [left, right]) => {
                let other = if left.to_string() == class { right } else { left };
                self.line(format!("---@operator {event}({other}): {result}"));
            }
            ("index", [_, key]) => self.line(format!("---@field [{key}] {result}")),
            ("call", [_, ..]) => {
                let call = Signature {
                    parameters: signature.parameters[1..].to_vec(),
                    ..signature.clone()
                };
                self.line(format!("---@overload fun{}", notation::signature(&call)));
            }
            _ => {}
        }
    }
}
