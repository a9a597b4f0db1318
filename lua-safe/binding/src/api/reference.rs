//! Writes an API as a manual in Markdown.

use super::notation::{self, global, key, member, one_line, parameters};
use super::types::Field;
use super::{Api, Class, Definition, Function, Operator, written};

impl Api {
    /// A reference for script authors, in Markdown.
    #[inline]
    pub fn reference(&self) -> String {
        let mut page = Page("# API reference\n".to_owned());
        let parent = |path: &str| path.rsplit_once('.').map_or("", |(parent, _)| parent).to_owned();
        let mut modules = self.modules.clone();
        for path in self.functions.keys().chain(self.values.keys()).map(|path| parent(path)) {
            modules.entry(path).or_default();
        }
        for (module, doc) in &modules {
            page.paragraph(&if module.is_empty() {
                "## Globals".to_owned()
            } else {
                format!("## {}", code(module))
            });
            page.doc(doc);
            let values = self.values.values().filter(|value| parent(&value.name) == *module);
            page.fields("Value", values, global);
            for function in self.functions.values().filter(|each| parent(&each.name) == *module) {
                page.function(&global(&function.name), function);
            }
        }
        for (name, definition) in &self.types {
            page.paragraph(&format!("## {}", code(name)));
            match definition {
                Definition::Class(class) => page.class(name, class),
                Definition::Alias { doc, choices } => {
                    page.doc(doc);
                    let rows = choices
                        .iter()
                        .map(|(choice, doc)| [code(&choice.to_string()), doc.clone()]);
                    page.table(["Is", "Description"], rows);
                }
            }
        }
        for (title, source) in &self.written {
            page.paragraph(&format!("## {}", one_line(title)));
            for block in written::blocks(source) {
                if let Some(heading) = block.heading {
                    page.paragraph(&format!("### {}", code(heading)));
                }
                page.doc(&block.prose.join("\n"));
                let rows = block
                    .rows
                    .iter()
                    .map(|[name, lua_type, doc]| [code(name), code(lua_type), (*doc).to_owned()]);
                page.table(["Name", "Type", "Description"], rows);
            }
        }
        page.0
    }
}

struct Page(String);

/// Text that is shown as it is.
#[inline]
fn code(text: &str) -> String {
    match one_line(text) {
        text if text.is_empty() => text,
        text if text.contains('`') => {
            let fence = "`".repeat(text.matches('`').count() + 1);
            format!("{fence} {text} {fence}")
        }
        text => format!("`{text}`"),
    }
}

impl Page {
    #[inline]
    fn paragraph(&mut self, text: &str) {
        if !text.is_empty() {
            self.0.extend(["\n", text, "\n"]);
        }
    }

    /// A doc's own headings go below those of the page.
    #[inline]
    fn doc(&mut self, doc: &str) {
        let mut is_code = false;
        let lines = doc.trim().lines().map(|line| {
            is_code ^= line.starts_with("```");
            match line.trim_start_matches('#') {
                title if !is_code && title != line && title.starts_with(' ') => {
                    format!("####{title}")
                }
                _ => line.to_owned(),
            }
        });
        self.paragraph(&lines.collect::<Vec<_>>().join("\n"));
    }

    #[inline]
    fn table<const N: usize>(&mut self, head: [&str; N], rows: impl Iterator<Item = [String; N]>) {
        let cell = |text: String| one_line(&text).replace('|', "\\|");
        let rows: Vec<String> =
            rows.map(|row| format!("| {} |", row.map(cell).join(" | "))).collect();
        if !rows.is_empty() {
            self.paragraph(&format!(
                "| {} |\n|{}\n{}",
                head.join(" | "),
                "---|".repeat(N),
                rows.join("\n")
            ));
        }
    }

    #[inline]
    fn fields<'a>(
        &mut self,
        kind: &str,
        fields: impl Iterator<Item = &'a Field>,
        name: impl Fn(&str) -> String,
    ) {
        let rows = fields.map(|field| {
            let name = match &field.value {
                Some(value) => format!("{} = {value}", name(&field.name)),
                None => name(&field.name),
            };
            let access = if field.is_read_only { " (read-only)" } else { "" };
            [code(&name), code(&field.lua_type.to_string()) + access, field.doc.clone()]
        });
        self.table([kind, "Type", "Description"], rows);
    }

    #[inline]
    fn function(&mut self, name: &str, function: &Function) {
        self.paragraph(&format!("### {}", code(name)));
        let forms =
            function.signatures.iter().map(|each| format!("{name}{}\n", notation::signature(each)));
        self.paragraph(&format!("```text\n{}```", forms.collect::<String>()));
        self.doc(&function.doc);
        let explained =
            function.signatures.iter().flat_map(parameters).filter(|each| !each.doc.is_empty());
        self.table(
            ["Parameter", "Description"],
            explained.map(|each| [code(&each.name), each.doc.to_owned()]),
        );
    }

    #[inline]
    fn class(&mut self, name: &str, class: &Class) {
        self.doc(&class.doc);
        if let Some(base) = &class.base {
            self.paragraph(&format!("Extends {}.", code(base)));
        }
        if class.is_open {
            self.paragraph("Scripts can add fields of their own.");
        }
        let table = global(class.path.as_deref().unwrap_or(name));
        self.fields("Field", class.fields.iter(), key);
        self.fields("Constant", class.constants.iter(), |name| member(&table, name));
        let operators = class.operators.iter().map(|operator| {
            [code(&expression(operator)), code(&notation::list(&operator.signature.results))]
        });
        self.table(["Operator", "Result"], operators);
        if let Some(constructor) = &class.constructor {
            self.function(&table, constructor);
        }
        for function in &class.functions {
            self.function(&member(&table, &function.name), function);
        }
        for method in &class.methods {
            self.function(&format!("{name}:{}", key(&method.name)), method);
        }
    }
}

/// How a script uses an operator, with types for its operands.
#[inline]
fn expression(Operator { event, signature }: &Operator) -> String {
    const INFIX: [(&str, &str); 10] = [
        ("add", "+"),
        ("sub", "-"),
        ("mul", "*"),
        ("div", "/"),
        ("mod", "%"),
        ("pow", "^"),
        ("concat", ".."),
        ("eq", "=="),
        ("lt", "<"),
        ("le", "<="),
    ];
    let operands: Vec<String> =
        signature.parameters.iter().map(|each| each.lua_type.to_string()).collect();
    if let Some((_, sign)) = INFIX.iter().find(|(name, _)| name == event) {
        return operands.join(&format!(" {sign} "));
    }
    match (event.as_str(), operands.as_slice()) {
        ("unm", [object, ..]) => format!("-{object}"),
        ("len", [object, ..]) => format!("#{object}"),
        ("index", [object, key]) => format!("{object}[{key}]"),
        ("newindex", [object, key, value]) => format!("{object}[{key}] = {value}"),
        ("call", [object, rest @ ..]) => format!("{object}({})", rest.join(", ")),
        _ => format!("{event}({})", operands.join(", ")),
    }
}
