//! Takes one mod's data out of a document, and puts it into another. That is how the data of a mod
//! that is off passes from one save to the next.
//!
//! On its own, such a part refers to the other script objects and to the host's objects by their
//! places in a list, which holds the live ones.

use super::document::{
    Allowance, Content, Creator, Document, Entry, Foreign, Object, Owner, ScriptClass, Table,
    TableKind, Value,
};
use crate::Result;
use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};
use std::ops::Range;

/// What the objects outside a part are.
enum Outside<'a> {
    /// Those of the whole document that have been met so far.
    Found(&'a mut Vec<Value>),
    /// For each member of the part's list, the value in the whole document, unless it is destroyed.
    Given(&'a [Option<Value>]),
}

struct Copier<'a, 'to> {
    from: &'a Document<'a>,
    to: &'a mut Document<'to>,
    outside: Outside<'a>,
    /// The copy of each value that has a position, by its kind and that.
    copies: HashMap<(Discriminant<Value>, usize), Value>,
    /// The tables that have yet to be filled: the original, and the copy.
    waiting: Vec<(usize, usize)>,
    /// What has been copied since the allowance was last told.
    bytes: usize,
}

/// A document with these objects and this owner, and the list of what they refer to outside it.
pub(in super::super) fn extract(
    whole: &Document<'_>,
    objects: &[usize],
    owner: &Owner,
    allowance: &mut impl Allowance,
) -> Result<(Document<'static>, Vec<Value>)> {
    let mut part = Document { lacks_creators: whole.lacks_creators, ..Document::default() };
    let mut found = Vec::new();
    Copier::new(whole, &mut part, Outside::Found(&mut found)).copy(objects, owner, allowance)?;
    Ok((part, found))
}

/// Adds all the objects of a part, and this owner of it.
pub(in super::super) fn merge(
    whole: &mut Document<'_>,
    part: &Document<'_>,
    owner: &Owner,
    outside: &[Option<Value>],
    allowance: &mut impl Allowance,
) -> Result<()> {
    let objects = Vec::from_iter(0..part.objects.len());
    Copier::new(part, whole, Outside::Given(outside)).copy(&objects, owner, allowance)
}

impl<'a, 'to> Copier<'a, 'to> {
    fn new(from: &'a Document<'a>, to: &'a mut Document<'to>, outside: Outside<'a>) -> Self {
        Copier { from, to, outside, copies: HashMap::new(), waiting: Vec::new(), bytes: 0 }
    }

    fn copy(
        mut self,
        objects: &[usize],
        owner: &Owner,
        allowance: &mut impl Allowance,
    ) -> Result<()> {
        for (copy, original) in (self.to.objects.len()..).zip(objects) {
            let copy = Value::Object(copy);
            self.copies.insert((discriminant(&copy), *original), copy);
        }
        let storage = owner.storage.map(|table| self.position(Value::Table(table)));
        self.to.owners.push(Owner { storage, ..owner.clone() });
        for original in objects {
            let object = self.object(&self.from.objects[*original]);
            self.to.objects.push(object);
            self.pay(size_of::<Object>(), allowance)?;
        }
        while let Some((original, copy)) = self.waiting.pop() {
            self.to.tables[copy] = self.table(&self.from.tables[original]);
            self.pay(size_of::<Table>(), allowance)?;
        }
        Ok(())
    }

    fn pay(&mut self, more: usize, allowance: &mut impl Allowance) -> Result<()> {
        let bytes = std::mem::take(&mut self.bytes) + more;
        allowance.take(bytes, bytes / 16)
    }

    fn object(&mut self, object: &Object<'_>) -> Object<'to> {
        let creator = object.creator.and_then(|creator| {
            let Value::Object(object) = self.value(Value::Object(creator.object)) else {
                return None;
            };
            Some(Creator {
                object,
                method: self.position(Value::String(creator.method)),
                ..creator
            })
        });
        self.bytes += object.data.as_ref().map_or(0, |data| data.len());
        Object {
            class: self.script_class(object.class),
            owner: object.owner.map(|name| self.position(Value::String(name))),
            creator,
            node: object.node.map(|node| self.value(node)),
            had_delayed_start: object.had_delayed_start,
            attributes: self.entries(&object.attributes),
            data: object.data.as_ref().map(|data| data.to_vec().into()),
            ..Object::default()
        }
    }

    fn script_class(&mut self, mut class: ScriptClass) -> ScriptClass {
        class.names_mut().for_each(|name| *name = self.position(Value::String(*name)));
        class
    }

    fn table(&mut self, table: &Table) -> Table {
        let kind = match &table.kind {
            TableKind::Plain => TableKind::Plain,
            TableKind::Instance { metatable, private } => TableKind::Instance {
                metatable: self.value(*metatable),
                private: self.entries(private),
            },
            TableKind::Destroyed(class) => {
                TableKind::Destroyed(class.map(|class| self.script_class(class)))
            }
        };
        Table { entries: self.entries(&table.entries), kind }
    }

    fn entries(&mut self, range: &Range<usize>) -> Range<usize> {
        let (from, start) = (self.from, self.to.entries.len());
        self.bytes += range.len() * size_of::<Entry>();
        for (key, value) in &from.entries[range.clone()] {
            let entry = (self.value(*key), self.value(*value));
            self.to.entries.push(entry);
        }
        start..self.to.entries.len()
    }

    /// Copies a string or a table, whose copy is one too.
    fn position(&mut self, value: Value) -> usize {
        self.value(value).position().unwrap_or_default()
    }

    fn value(&mut self, value: Value) -> Value {
        let Some(at) = value.position() else { return value };
        let key = (discriminant(&value), at);
        if let Some(copy) = self.copies.get(&key) {
            return *copy;
        }
        let copy = self.first_copy(value);
        self.copies.insert(key, copy);
        self.bytes += 4 * size_of::<Value>();
        copy
    }

    fn first_copy(&mut self, value: Value) -> Value {
        fn push<T>(list: &mut Vec<T>, member: T) -> usize {
            list.push(member);
            list.len() - 1
        }
        let (from, to) = (self.from, &mut *self.to);
        let content = match value {
            Value::String(at) => {
                self.bytes += from.strings[at].len();
                return Value::String(push(&mut to.strings, from.strings[at].to_vec().into()));
            }
            Value::Class(at) => {
                self.bytes += from.classes[at].paths.iter().map(Vec::len).sum::<usize>();
                return Value::Class(push(&mut to.classes, from.classes[at].clone()));
            }
            Value::Table(at) => {
                self.waiting.push((at, to.tables.len()));
                return Value::Table(push(&mut to.tables, Table::default()));
            }
            Value::Foreign(at) => Some(&from.foreign[at]),
            _ => None,
        };
        let class = content.map(|foreign| foreign.class.to_string()).unwrap_or_default().into();
        let content = match (content.map(|foreign| &foreign.content), &mut self.outside) {
            (Some(Content::Bytes(bytes)), _) => {
                self.bytes += bytes.len();
                Content::Bytes(bytes.to_vec().into())
            }
            (_, Outside::Found(found)) => Content::Outside(push(found, value) as u64),
            (content, Outside::Given(given)) => {
                let member = match content {
                    Some(Content::Outside(member)) => usize::try_from(*member).ok(),
                    _ => None,
                };
                let destroyed = Table { entries: 0..0, kind: TableKind::Destroyed(None) };
                let live = member.and_then(|member| *given.get(member)?);
                return live.unwrap_or_else(|| Value::Table(push(&mut to.tables, destroyed)));
            }
        };
        Value::Foreign(push(&mut to.foreign, Foreign { class, content }))
    }
}
