//! Values as a console shows them: as `print` does, but a table with its contents.

use crate::literals::{is_name, quoted};
use crate::{Local, Result, Scope, Table, Type};

const DEEPEST: usize = 6;
const MOST_ENTRIES: usize = 500;
/// The copies are outside the memory limit, and a table can hold one long string many times.
const LONGEST_STRING: usize = 10_000;
const WIDTH: usize = 80;

pub(super) fn values(s: &mut Scope<'_>, values: &[Local<'_>]) -> Result<Vec<String>> {
    values.iter().map(|it| value(s, *it)).collect()
}

fn value(s: &mut Scope<'_>, value: Local<'_>) -> Result<String> {
    match s.type_of(value)? {
        Type::Table => Writer { open: Vec::new(), entries_left: MOST_ENTRIES }.item(s, value),
        _ => s.to_string(value),
    }
}

struct Writer {
    /// The addresses of the tables that are being written.
    open: Vec<usize>,
    entries_left: usize,
}

impl Writer {
    fn item(&mut self, s: &mut Scope<'_>, value: Local<'_>) -> Result<String> {
        let mut s = s.scope();
        if let Ok(bytes) = s.read::<&[u8]>(value) {
            return Ok(quoted(bytes, LONGEST_STRING));
        }
        let Ok(table) = s.read::<Local<Table>>(value) else { return s.to_string(value) };
        if let Some(metatable) = s.metatable(table)?
            && s.raw_get::<Option<Local>>(metatable, "__tostring")?.is_some()
        {
            return s.to_string(value);
        }
        let address = s.address(table)?;
        if self.open.contains(&address) {
            return Ok("<cycle>".to_owned());
        }
        if self.open.len() == DEEPEST {
            return Ok("{...}".to_owned());
        }
        self.open.push(address);
        let parts = self.entries(&mut s, table)?;
        self.open.pop();
        let flat = parts.join(", ");
        Ok(match parts.is_empty() {
            true => "{}".to_owned(),
            false if flat.len() + 2 * self.open.len() + 4 <= WIDTH && !flat.contains('\n') => {
                format!("{{ {flat} }}")
            }
            false => format!("{{\n  {},\n}}", parts.join(",\n").replace('\n', "\n  ")),
        })
    }

    /// The list's items in order, then the other entries by their text.
    fn entries(&mut self, s: &mut Scope<'_>, table: Local<'_, Table>) -> Result<Vec<String>> {
        let (mut items, mut fields) = (Vec::new(), Vec::new());
        while let Some(item) = s.raw_get::<Option<Local>>(table, items.len() + 1)? {
            if !self.take_entry() {
                return Ok([items, vec!["...".to_owned()]].concat());
            }
            items.push(self.item(s, item)?);
        }
        let (mut entries, mut is_cut) = (s.entries(table), false);
        while let Some((key, value)) = s.next::<Local, Local>(&mut entries)? {
            if s.read::<usize>(key).is_ok_and(|index| (1..=items.len()).contains(&index)) {
                continue;
            }
            is_cut = !self.take_entry();
            if is_cut {
                break;
            }
            let key = match s.read::<&str>(key) {
                Ok(name) if name.len() <= LONGEST_STRING && is_name(name.as_bytes()) => {
                    name.to_owned()
                }
                _ => format!("[{}]", self.item(s, key)?),
            };
            fields.push(format!("{key} = {}", self.item(s, value)?));
        }
        fields.sort();
        fields.extend(is_cut.then(|| "...".to_owned()));
        Ok([items, fields].concat())
    }

    fn take_entry(&mut self) -> bool {
        self.entries_left.checked_sub(1).map(|left| self.entries_left = left).is_some()
    }
}
