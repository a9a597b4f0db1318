//! Completion of globals and fields. It reads tables raw, so it runs no script.

use lua_safe::{Local, Lua, Result, Scope, Table, Type};
use std::cell::RefCell;

/// How many `__index` tables are followed, since they may form a ring.
const LONGEST_CHAIN: usize = 16;

pub struct Names<'a>(pub &'a RefCell<Lua>);

impl rustyline::Helper for Names<'_> {}
impl rustyline::highlight::Highlighter for Names<'_> {}
impl rustyline::validate::Validator for Names<'_> {}

impl rustyline::hint::Hinter for Names<'_> {
    type Hint = String;
}

impl rustyline::completion::Completer for Names<'_> {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &rustyline::Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(complete(&mut self.0.borrow_mut().scope(), &line[..cursor]).unwrap_or_default())
    }
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_part)
}

fn is_name_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Where the last name of `text` starts, and what it could become.
fn complete(s: &mut Scope<'_>, text: &str) -> Result<(usize, Vec<String>)> {
    let before = text.trim_end_matches(|c| is_name_part(c) || c == '.' || c == ':');
    let path = text[before.len()..].rsplit("..").next().unwrap_or_default();
    let mut names: Vec<&str> = path.split(['.', ':']).collect();
    let start = names.pop().unwrap_or_default();

    let mut value = s.globals()?.any();
    for name in names {
        let found = tables(s, value)?
            .into_iter()
            .find_map(|table| s.raw_get::<Option<Local>>(table, name).ok()?);
        let Some(found) = found else { return Ok((0, Vec::new())) };
        value = found;
    }
    let mut candidates = Vec::new();
    for table in tables(s, value)? {
        let mut entries = s.entries(table);
        loop {
            let mut s = s.scope();
            let Some((key, _)) = s.next::<Local, Local>(&mut entries)? else { break };
            candidates.extend(
                s.read::<String>(key).ok().filter(|key| is_name(key) && key.starts_with(start)),
            );
        }
    }
    candidates.sort();
    candidates.dedup();
    Ok((text.len() - start.len(), candidates))
}

/// The tables in which indexing `value` looks.
fn tables<'s>(s: &mut Scope<'s>, mut value: Local<'s>) -> Result<Vec<Local<'s, Table>>> {
    let mut tables = Vec::new();
    for _ in 0..LONGEST_CHAIN {
        if s.type_of(value)? == Type::Table {
            tables.push(s.read(value)?);
        }
        let Ok(Some(metatable)) = s.metatable(value) else { break };
        value = s.raw_get(metatable, "__index")?;
    }
    Ok(tables)
}

#[test]
fn globals_fields_and_inherited_methods_are_completed() -> Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    s.run("word = 'a' npc = setmetatable({ hp = 1, [1] = 2, ['h p'] = 3 }, { __index = { heal = print } })")?;
    assert_eq!(complete(&mut s, "é = setm")?, (5, vec!["setmetatable".to_owned()]));
    assert_eq!(complete(&mut s, "x..npc:h")?, (7, vec!["heal".to_owned(), "hp".to_owned()]));
    assert_eq!(complete(&mut s, "f(word:up")?.1, ["upper"]);
    assert!(
        complete(&mut s, "nothing.a")?.1.is_empty() && complete(&mut s, "npc.hp.")?.1.is_empty()
    );
    Ok(())
}
