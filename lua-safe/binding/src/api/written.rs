//! Reads hand-written definitions, as far as the reference needs.

/// One definition: a run of comments, and the statement that they are about.
#[derive(Default)]
pub(super) struct Block<'a> {
    /// What it defines, if it is more than prose.
    pub(super) heading: Option<&'a str>,
    pub(super) prose: Vec<&'a str>,
    /// The name, the type and the doc of each parameter, result, field or choice.
    pub(super) rows: Vec<[&'a str; 3]>,
}

#[inline]
pub(super) fn blocks(source: &str) -> Vec<Block<'_>> {
    let mut blocks = vec![];
    let mut block = Block::default();
    for line in source.lines().map(str::trim).chain([""]) {
        if let Some(comment) = line.strip_prefix("---") {
            block.add_comment(comment);
        } else if !line.starts_with("--") {
            block.heading = block.heading.or_else(|| defined_by(line));
            if block.heading.is_some() || !block.prose.is_empty() {
                blocks.push(block);
            }
            block = Block::default();
        }
    }
    blocks
}

#[inline]
fn defined_by(statement: &str) -> Option<&str> {
    match statement.strip_prefix("function ") {
        Some(function) => function.split_inclusive(')').next(),
        None if statement.starts_with("local ") => None,
        None => statement.split_once('=').map(|(target, _)| target.trim()),
    }
}

impl<'a> Block<'a> {
    #[inline]
    fn add_comment(&mut self, comment: &'a str) {
        if let Some(choice) = comment.strip_prefix('|') {
            return self.add_row("", choice);
        }
        let Some(annotation) = comment.trim_start().strip_prefix('@') else {
            return self.prose.push(comment.strip_prefix(' ').unwrap_or(comment));
        };
        let (tag, rest) = annotation.split_once(' ').unwrap_or((annotation, ""));
        let (name, after_name) = split_type(rest);
        match tag {
            "class" => self.heading = Some(rest.trim()),
            "alias" => {
                self.heading = Some(name);
                if !after_name.is_empty() {
                    self.add_row("", after_name);
                }
            }
            "param" | "field" => self.add_row(name, after_name),
            "return" => self.add_row("returns", rest),
            "type" | "overload" | "operator" => self.add_row(tag, rest),
            _ => {}
        }
    }

    #[inline]
    fn add_row(&mut self, name: &'a str, typed: &'a str) {
        let (lua_type, doc) = split_type(typed);
        self.rows.push([name, lua_type, doc.trim_start_matches('#').trim_start()]);
    }
}

/// Splits at the first space that is not inside a type.
#[inline]
fn split_type(text: &str) -> (&str, &str) {
    let text = text.trim();
    let (mut depth, mut is_quoted) = (0_usize, false);
    for (at, letter) in text.char_indices() {
        match letter {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' => depth = depth.saturating_sub(1),
            ' ' if depth == 0 => {
                let (before, after) = (&text[..at], text[at..].trim_start());
                if !before.ends_with([':', ',', '|']) && !after.starts_with('|') {
                    return (before, after);
                }
            }
            _ => {}
        }
    }
    (text, "")
}
