//! How a state records its API.

use super::notation::quoted;
use super::{Api, Class, Definition, Field, Function, Signature};
use crate::convert::Number;
use crate::raw::{Peek, Place, Scalar};
use crate::{Error, Handle, Local, Owned, Result, Scope, Table, ToLua, Type, nearest};
use std::collections::{HashMap, VecDeque};

/// How many tables deep a table that has functions is looked for.
const SEARCH_DEPTH: usize = 4;

/// What a state has recorded.
#[derive(Default)]
pub(crate) struct Recording {
    api: Api,
    /// Functions in tables that may not have their place among the globals yet.
    in_tables: Vec<(Owned<Table>, Function)>,
}

/// # Describing the API
impl Scope<'_> {
    /// Adds to the [description of the API](crate::api). Unless the state records one, `describe`
    /// is not called.
    pub fn describe(&mut self, describe: impl FnOnce(&mut Api)) {
        if let Some(recording) = self.frame.state().recording.get() {
            // The closure is a user's code, but it cannot reach this state while `self` is borrowed.
            describe(&mut recording.borrow_mut().api);
        }
    }

    /// Sets a global, or a value at a dotted path, and notes it in the [API](crate::api).
    pub fn register_constant<T: ToLua>(&mut self, name: &str, value: T) -> Result<()> {
        let mut s = self.scope();
        let globals = s.globals()?;
        let value = s.create(value).map_err(|error| error.at(format_args!(".{name}")))?;
        s.set_path(globals, name, value)?;
        if let Some(recording) = s.frame.state().recording.get() {
            let api = &mut recording.borrow_mut().api;
            let mut constant = Field::new(name, T::lua_type(api));
            constant.value = literal(s.frame.peek(Place::Slot(value.index)));
            api.add_value(constant);
        }
        Ok(())
    }

    /// Gives a doc, and names for its parameters, to what is registered at a dotted path: a
    /// function, a constant, a table of these, a class or a member of one.
    ///
    /// Fails if the state records its [API](crate::api) and has no such thing.
    pub fn document(&mut self, name: &str, doc: &str, parameters: &[&str]) -> Result<()> {
        let Some(recording) = self.frame.state().recording.get() else { return Ok(()) };
        self.place_functions()?;
        let api = &mut recording.borrow_mut().api;
        if api.document(name, doc, parameters).is_some() {
            return Ok(());
        }
        let known = api.functions.keys().chain(api.values.keys()).chain(api.types.keys());
        let hint = nearest::hint(name.as_bytes(), known.map(String::as_str));
        Err(Error::misuse(format!("cannot document '{name}', which is not registered{hint}")))
    }

    /// What has been registered so far. Fails unless the state was built with
    /// [`record_api`](crate::Builder::record_api).
    pub fn api(&mut self) -> Result<Api> {
        let recording = self.frame.state().recording.get().ok_or_else(|| {
            Error::misuse("this state has not recorded its API; build it with `record_api`")
        })?;
        self.place_functions()?;
        Ok(recording.borrow().api.clone())
    }

    /// Notes a function that has been put into `table`.
    #[inline]
    pub(crate) fn record_function(
        &mut self,
        table: impl Handle<Kind = Table>,
        name: &str,
        signature: fn(&mut Api) -> Signature,
    ) -> Result<()> {
        let Some(recording) = self.frame.state().recording.get() else { return Ok(()) };
        let function = Function::new(name, signature(&mut recording.borrow_mut().api));
        if self.frame.raw_equal(self.frame.place(table)?, Place::Globals) {
            recording.borrow_mut().api.add_function(function);
        } else {
            let table = self.keep(table)?;
            recording.borrow_mut().in_tables.push((table, function));
        }
        Ok(())
    }

    /// Gives their paths to the functions whose tables can be reached from the globals by now.
    fn place_functions(&mut self) -> Result<()> {
        let Some(recording) = self.frame.state().recording.get() else { return Ok(()) };
        if recording.borrow().in_tables.is_empty() {
            return Ok(());
        }
        let paths = self.table_paths()?;
        let Recording { api, in_tables } = &mut *recording.borrow_mut();
        in_tables.retain(|(table, function)| {
            let path = self.address(table).ok().and_then(|address| paths.get(&address));
            if let Some(path) = path {
                let name = format!("{path}{}", function.name);
                api.add_function(Function { name, ..function.clone() });
            }
            path.is_none()
        });
        Ok(())
    }

    /// The shortest path to each table, with a dot at its end, by the table's address.
    fn table_paths(&mut self) -> Result<HashMap<usize, String>> {
        let mut s = self.scope();
        let globals = s.globals()?;
        let mut paths = HashMap::from([(s.address(globals)?, String::new())]);
        let mut queue = VecDeque::from([(s.keep(globals)?, String::new(), 1)]);
        while let Some((table, path, depth)) = queue.pop_front() {
            let mut entries = s.entries(&table);
            loop {
                let mut s = s.scope();
                let Some((key, value)) = s.next::<Local, Local>(&mut entries)? else { break };
                let address = s.address(value)?;
                if s.type_of(value)? != Type::Table || paths.contains_key(&address) {
                    continue;
                }
                let Ok(name) = s.read::<&str>(key) else { continue };
                let path = format!("{path}{name}.");
                paths.insert(address, path.clone());
                if depth < SEARCH_DEPTH {
                    queue.push_back((s.read(value)?, path, depth + 1));
                }
            }
        }
        Ok(paths)
    }
}

impl Api {
    fn document(&mut self, name: &str, doc: &str, parameters: &[&str]) -> Option<()> {
        let named = |function: &mut Function| {
            function.doc = doc.to_owned();
            function.signatures.iter_mut().for_each(|each| each.name_parameters(parameters));
        };
        let is_inside =
            |path: &String| path.strip_prefix(name).is_some_and(|rest| rest.starts_with('.'));
        if let Some(function) = self.functions.get_mut(name) {
            named(function);
        } else if let Some(value) = self.values.get_mut(name) {
            value.doc = doc.to_owned();
        } else if let Some(
            Definition::Class(Class { doc: own, .. }) | Definition::Alias { doc: own, .. },
        ) = self.types.get_mut(name)
        {
            *own = doc.to_owned();
        } else if self.functions.keys().chain(self.values.keys()).any(is_inside) {
            self.add_module(name, doc);
        } else {
            let (class, member) = name.rsplit_once(['.', ':'])?;
            let Definition::Class(class) = self.types.get_mut(class)? else { return None };
            let mut functions = class.methods.iter_mut().chain(&mut class.functions);
            match functions.find(|function| function.name == member) {
                Some(function) => named(function),
                None => {
                    let mut fields = class.fields.iter_mut().chain(&mut class.constants);
                    fields.find(|field| field.name == member)?.doc = doc.to_owned();
                }
            }
        }
        Some(())
    }
}

/// A plain value as Lua source.
pub(crate) fn literal(value: Peek<'_>) -> Option<String> {
    match value {
        Peek::Scalar(Scalar::Boolean(value)) => Some(value.to_string()),
        Peek::Scalar(Scalar::Number(value)) if value.is_finite() => Some(Number(value).to_string()),
        Peek::Bytes(bytes) => str::from_utf8(bytes).ok().map(quoted),
        _ => None,
    }
}
