//! What can be opened during a stop: the scopes of frames, tables and objects.

use super::evaluate::Evaluation;
use super::values::{IN_LIST, as_table, describe, key_name, type_name};
use crate::debug::CallFrame;
use crate::engine::{Variant, VariantMap};
use crate::{Budget, Error, Local, Result, Scope, Table, Type, Value};
use dapts::{
    SetVariableArguments, Variable, VariablesArguments, VariablesArgumentsFilter as Filter,
};
use std::cmp::Ordering;
use std::collections::HashMap;
use std::rc::Rc;

/// A client that asks for no page gets this many children, and one more that opens to the next.
const LONGEST_LIST: usize = 10_000;
/// An object may iterate for ever.
const MOST_KEYS: usize = 1 << 20;
/// A collection with more items than this is taken for a plain list, and not iterated.
const LONGEST_MIXED: usize = 100;

#[derive(Clone)]
enum Holder {
    Locals,
    Upvalues,
    /// A table or an object, from one of its children on.
    Value(Value, usize),
}

#[derive(Clone)]
struct Node {
    holder: Holder,
    /// The frame in which it was found, and in which new values for it are evaluated.
    frame: Option<Rc<CallFrame>>,
}

/// The children of a table or an object: the items from 1 to `length`, and then the others.
/// No key is `nil`, so that stands for a table's metatable, or for what a variant holds.
#[derive(Default)]
struct Listing {
    length: usize,
    keys: Vec<Value>,
}

pub(super) struct Variables {
    budget: Budget,
    /// The reference of the first node, or `None` if the game is not stopped and so gives out none.
    first_reference: Option<u32>,
    nodes: Vec<Node>,
    /// By the address of a value that a node keeps alive. They hold until a script runs.
    sizes: HashMap<usize, (usize, Option<usize>)>,
    listings: HashMap<usize, Rc<Listing>>,
}

impl Variables {
    pub(super) fn new(budget: Budget, first_reference: Option<u32>) -> Variables {
        let (nodes, sizes, listings) = Default::default();
        Variables { budget, first_reference, nodes, sizes, listings }
    }

    pub(super) fn count(&self) -> u32 {
        self.nodes.len() as u32
    }

    /// Something may have changed.
    pub(super) fn forget_contents(&mut self) {
        self.sizes.clear();
        self.listings.clear();
    }

    fn add(&mut self, holder: Holder, frame: Option<&Rc<CallFrame>>) -> u32 {
        self.nodes.push(Node { holder, frame: frame.cloned() });
        self.first_reference.map_or(0, |first| first + self.count() - 1)
    }

    fn node(&self, reference: u32) -> Result<Node> {
        let index = self.first_reference.and_then(|first| reference.checked_sub(first));
        let node = index.and_then(|index| self.nodes.get(index as usize));
        node.cloned()
            .ok_or_else(|| Error::host(format!("there is no variable {reference} in this stop")))
    }

    pub(super) fn scopes(
        &mut self,
        s: &mut Scope<'_>,
        frame: &Rc<CallFrame>,
    ) -> Result<serde_json::Value> {
        let function = s.function_of(frame)?.ok_or_else(|| Error::host("this call has ended"))?;
        let globals = s.environment(function)?;
        let globals = Holder::Value(s.read(globals)?, 0);
        let mut add = |holder| self.add(holder, Some(frame));
        Ok(serde_json::json!([
            { "name": "Locals", "presentationHint": "locals", "variablesReference": add(Holder::Locals), "expensive": false },
            { "name": "Upvalues", "variablesReference": add(Holder::Upvalues), "expensive": false },
            { "name": "Globals", "variablesReference": add(globals), "expensive": true },
        ]))
    }

    /// Describes a value, and gives it a reference if it has children.
    pub(super) fn variable(
        &mut self,
        s: &mut Scope<'_>,
        name: String,
        value: Local<'_>,
        frame: Option<&Rc<CallFrame>>,
        most: usize,
    ) -> Result<Variable> {
        let mut variable = text_variable(name, describe(s, value, most, self.budget)?);
        variable.ty = Some(type_name(s, value)?);
        if s.type_of(value)? == Type::Table || s.class_name(value)?.is_some() {
            variable.variables_reference = self.add(Holder::Value(hold(s, value)?, 0), frame);
            // An object that has ended, or is borrowed, says so when it is opened.
            if let Ok((indexed, named)) = self.size(s, value) {
                variable.indexed_variables = Some(indexed as u32);
                variable.named_variables = named.map(|named| named as u32);
            }
        }
        Ok(variable)
    }

    /// How many items a value has, and how many other children if that is cheap to know.
    fn size(&mut self, s: &mut Scope<'_>, value: Local<'_>) -> Result<(usize, Option<usize>)> {
        let (s, mut entries) = (&mut *s.scope(), 0);
        let address = s.address(value)?;
        if let Some(size) = self.sizes.get(&address) {
            return Ok(*size);
        }
        let size = match as_table(s, value)? {
            Some(table) => {
                let (length, mut all) = (list_length(s, table)?, s.entries(table));
                while s.scope().next::<Local, Local>(&mut all)?.is_some() {
                    entries += 1;
                }
                (length, Some(entries - length + usize::from(s.metatable(table)?.is_some())))
            }
            None => (s.without_scripts(self.budget, |s| s.collection_length(value))?, None),
        };
        self.sizes.insert(address, size);
        Ok(size)
    }

    fn listing(
        &mut self,
        s: &mut Scope<'_>,
        value: Local<'_>,
        frame: Option<&Rc<CallFrame>>,
    ) -> Result<Rc<Listing>> {
        let s = &mut *s.scope();
        let address = s.address(value)?;
        if let Some(listing) = self.listings.get(&address) {
            return Ok(listing.clone());
        }
        let ((length, named), mut keys) = (self.size(s, value)?, Vec::new());
        let is_named = |key: &Value| !matches!(key, Value::Number(n) if n.fract() == 0.0 && (1.0..=length as f64).contains(n));
        if let Some(table) = as_table(s, value)? {
            let mut entries = s.entries(table);
            // The metatable is among the named children, so this may look for one too many.
            while named.is_some_and(|named| keys.len() < named) {
                let s = &mut *s.scope();
                let Some((key, _)) = s.next::<Local, Local>(&mut entries)? else { break };
                keys.extend(Some(hold(s, key)?).filter(is_named));
            }
            keys.sort_by(key_order);
            keys.extend(s.metatable(table)?.map(|_| Value::Nil));
        } else if let Ok(map) = s.read::<VariantMap>(value) {
            let function = frame.map(|frame| s.function_of(frame)).transpose()?.flatten();
            let text = function.map(|function| s.source_text(function)).transpose()?.flatten();
            keys = map.spelled_keys(s, &text.unwrap_or_default())?;
            keys.sort_by(key_order);
        } else {
            let most = if length > LONGEST_MIXED { 0 } else { MOST_KEYS };
            keys = s.without_scripts(self.budget, |s| s.object_keys(value, most))?;
            keys.retain(is_named);
            keys.extend(Variant::find(s, value).map(|_| Value::Nil));
        }
        Ok(self.listings.entry(address).or_insert(Rc::new(Listing { length, keys })).clone())
    }

    /// Answers `variables`.
    pub(super) fn children(
        &mut self,
        s: &mut Scope<'_>,
        arguments: &VariablesArguments,
    ) -> Result<Vec<Variable>> {
        let Node { holder, frame } = self.node(arguments.variables_reference)?;
        let frame = frame.as_ref();
        let number = |number: u64| usize::try_from(number).unwrap_or(usize::MAX);
        let (start, count) =
            (arguments.start.map_or(0, number), arguments.count.map(number).filter(|it| *it > 0));
        let Holder::Value(kept, skipped) = holder else {
            let all = frame_variables(s, &holder, frame)?.into_iter();
            let page = all
                .filter(|_| arguments.filter != Some(Filter::Indexed))
                .skip(start)
                .take(count.unwrap_or(usize::MAX));
            return page
                .map(|(name, value, _)| self.variable(s, name, value, frame, IN_LIST))
                .collect();
        };
        let value = s.create(&kept)?;
        let listing = self.listing(s, value, frame)?;
        let (first, end) = match arguments.filter {
            Some(Filter::Indexed) => (0, listing.length),
            Some(Filter::Named) => (listing.length, listing.length + listing.keys.len()),
            None => (0, listing.length + listing.keys.len()),
        };
        let first = first.max(skipped).saturating_add(start);
        let last = first.saturating_add(count.unwrap_or(LONGEST_LIST)).min(end);
        let mut children = Vec::new();
        for index in first..last {
            let item = Value::Number((index + 1) as f64);
            let key = index.checked_sub(listing.length).map_or(&item, |at| &listing.keys[at]);
            children.push(self.child(&mut s.scope(), value, key, frame)?);
        }
        if count.is_none() && last < end {
            let mut rest = text_variable("(more)".into(), format!("{} more", end - last));
            rest.variables_reference = self.add(Holder::Value(kept, last), frame);
            children.push(rest);
        }
        Ok(children)
    }

    fn child(
        &mut self,
        s: &mut Scope<'_>,
        holder: Local<'_>,
        key: &Value,
        frame: Option<&Rc<CallFrame>>,
    ) -> Result<Variable> {
        let name = child_name(s, holder, key)?;
        let value: Result<Local> = match as_table(s, holder)? {
            Some(table) if matches!(key, Value::Nil) => {
                s.metatable(table).and_then(|it| s.create(it))
            }
            Some(table) => s.raw_get(table, key),
            None => s.without_scripts(self.budget, |s| match Variant::find(s, holder) {
                Some(variant) if matches!(key, Value::Nil) => variant.get(s),
                _ => s.get(holder, key),
            }),
        };
        match value {
            Ok(value) => self.variable(s, name, value, frame, IN_LIST),
            Err(error) => Ok(text_variable(name, format!("<{error}>"))),
        }
    }

    /// Answers `setVariable`.
    pub(super) fn assign(
        &mut self,
        s: &mut Scope<'_>,
        arguments: &SetVariableArguments,
    ) -> Result<Variable> {
        let SetVariableArguments { name, value, .. } = arguments;
        let Node { holder, frame } = self.node(arguments.variables_reference)?;
        let evaluation =
            Evaluation { frame: frame.as_deref(), budget: self.budget, runs_scripts: true };
        let missing = || Error::host(format!("there is no variable '{name}' to assign to"));
        if let Holder::Value(kept, _) = &holder {
            let holder = s.create(kept)?;
            let key = self.find_key(s, holder, name, frame.as_ref())?.ok_or_else(missing)?;
            self.forget_contents();
            let value = evaluation.value_of(s, value)?;
            match as_table(s, holder)? {
                Some(table) if matches!(key, Value::Nil) => s.set_metatable(table, value)?,
                Some(table) => s.raw_set(table, &key, value)?,
                None => s.under_own_budget(self.budget, |s| match Variant::find(s, holder) {
                    Some(variant) if matches!(key, Value::Nil) => variant.set(s, value),
                    _ => s.set(holder, &key, value),
                })?,
            }
            return self.child(s, holder, &key, frame.as_ref());
        }
        let found =
            frame_variables(s, &holder, frame.as_ref())?.into_iter().find(|it| it.0 == *name);
        let (call, index) = frame.as_ref().zip(found.and_then(|it| it.2)).ok_or_else(missing)?;
        self.forget_contents();
        let value = evaluation.value_of(s, value)?;
        match (holder, s.function_of(call)?) {
            (Holder::Upvalues, Some(function)) => s.set_upvalue(function, index, value)?,
            _ => s.set_local(call, index, value)?,
        }
        self.variable(s, name.clone(), value, Some(call), IN_LIST)
    }

    /// The key of the one child that has this name.
    fn find_key(
        &mut self,
        s: &mut Scope<'_>,
        holder: Local<'_>,
        name: &str,
        frame: Option<&Rc<CallFrame>>,
    ) -> Result<Option<Value>> {
        let (listing, mut found) = (self.listing(s, holder, frame)?, None);
        let index =
            name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.parse::<usize>().ok());
        if let Some(index) = index.filter(|index| (1..=listing.length).contains(index)) {
            return Ok(Some(Value::Number(index as f64)));
        }
        for key in &listing.keys {
            if child_name(s, holder, key)? == name && found.replace(key.clone()).is_some() {
                return Err(Error::host(
                    "several long keys are shown by this name; assign in the console",
                ));
            }
        }
        Ok(found)
    }
}

fn text_variable(name: String, value: String) -> Variable {
    Variable {
        name,
        value,
        ty: None,
        variables_reference: 0,
        indexed_variables: None,
        named_variables: None,
        evaluate_name: None,
        presentation_hint: None,
        memory_reference: None,
        declaration_location_reference: None,
        value_location_reference: None,
    }
}

/// Reading a collection in a field as a `Value` would give a copy.
fn hold(s: &mut Scope<'_>, value: Local<'_>) -> Result<Value> {
    if s.type_of(value)? == Type::UserData {
        s.keep(value).map(Value::UserData)
    } else {
        s.read(value)
    }
}

fn child_name(s: &mut Scope<'_>, holder: Local<'_>, key: &Value) -> Result<String> {
    let s = &mut *s.scope();
    let local = s.create(key)?;
    match key {
        Value::Nil if s.type_of(holder)? == Type::Table => Ok("(metatable)".into()),
        Value::Nil => Ok("(value)".into()),
        _ => key_name(s, local, IN_LIST),
    }
}

/// How many items there are from 1 on, up to the first hole.
fn list_length(s: &mut Scope<'_>, table: Local<'_, Table>) -> Result<usize> {
    let mut length = 0;
    while s.scope().raw_get::<Option<Local>>(table, length + 1)?.is_some() {
        length += 1;
    }
    Ok(length)
}

/// Strings, then numbers, and the rest as they came.
fn key_order(left: &Value, right: &Value) -> Ordering {
    let rank = |key: &Value| (!matches!(key, Value::String(_)), !matches!(key, Value::Number(_)));
    match (left, right) {
        (Value::String(left), Value::String(right)) => left.cmp(right),
        (Value::Number(left), Value::Number(right)) => left.total_cmp(right),
        _ => rank(left).cmp(&rank(right)),
    }
}

/// The locals that are not hidden by later ones, or the upvalues. Each that can be assigned to has
/// its index.
fn frame_variables<'s>(
    s: &mut Scope<'s>,
    holder: &Holder,
    frame: Option<&Rc<CallFrame>>,
) -> Result<Vec<(String, Local<'s>, Option<usize>)>> {
    let ended = || Error::host("this call has ended");
    let frame = frame.ok_or_else(ended)?;
    let function = s.function_of(frame)?.ok_or_else(ended)?;
    if matches!(holder, Holder::Upvalues) {
        let upvalues = s.upvalues(function)?.into_iter().enumerate();
        let shown = upvalues.filter(|(_, it)| !it.name.starts_with('('));
        return Ok(shown.map(|(index, it)| (it.name, it.value, Some(index))).collect());
    }
    let (locals, mut shown) = (s.locals(frame)?, Vec::new());
    for (index, local) in locals.iter().enumerate() {
        // A function that takes `...` has the `arg` of Lua 5.0, which is `nil` if it uses them.
        let is_unused = local.name == "arg"
            && s.type_of(local.value)? == Type::Nil
            && !s.varargs(frame)?.is_empty();
        if !is_unused && locals[index + 1..].iter().all(|later| later.name != local.name) {
            shown.push((local.name.clone(), local.value, Some(index)));
        }
    }
    let varargs = s.varargs(frame)?;
    if !varargs.is_empty() {
        let list = s.create_table()?;
        (1..).zip(varargs).try_for_each(|(index, value)| s.raw_set(list, index, value))?;
        shown.push(("...".into(), list.any(), None));
    }
    Ok(shown)
}
