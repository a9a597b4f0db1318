//! How a state records its API.

use crate::api::{Api, Class, Definition, Field, Function, Signature, quoted};
use crate::raw::{Number, Peek, Place, Scalar};
use crate::{Error, Handle, Local, Owned, Result, Scope, Table, ToLua, Type, nearest};
use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};

/// How many tables deep a table that has functions is looked for.
const SEARCH_DEPTH: usize = 4;

/// What a state has recorded.
///
/// Few programs record. So what fills the [`Api`] is `#[inline]`, and reached only through this
/// value, which gets it compiled only in a program that calls `record_api`.
pub(crate) struct Recording {
    add: fn(&Item, &mut Api, &Path),
    document: fn(&mut Scope<'_>, &str, &str, &[&str]) -> Result<()>,
    api: Api,
    /// What is in tables that may not have their place among the globals yet.
    in_tables: Vec<(usize, Item)>,
    /// To a mod, these are the globals.
    environments: Vec<usize>,
    last_number: usize,
}

/// Something that is registered, under its name in its table.
pub(crate) enum Item {
    Function(Function),
    Constant(Field),
    Module {
        name: String,
        doc: String,
    },
    /// With the function that finds its description.
    Class(String, fn(&mut Api) -> Option<&mut Class>),
}

/// Where a table is.
#[derive(Clone, Default)]
struct Path {
    /// With a dot at its end, or empty for some globals.
    prefix: String,
    is_of_mod: bool,
}

impl Item {
    #[inline]
    fn add_to(&self, api: &mut Api, table: &Path) {
        let path = |name: &str| format!("{}{name}", table.prefix);
        match self {
            // Each mod is given the same API, which may have its docs by now.
            Item::Function(it)
                if table.is_of_mod && api.functions.contains_key(&path(&it.name)) => {}
            Item::Constant(it) if table.is_of_mod && api.values.contains_key(&path(&it.name)) => {}
            Item::Function(it) => api.add_function(Function { name: path(&it.name), ..it.clone() }),
            Item::Constant(it) => api.add_value(Field { name: path(&it.name), ..it.clone() }),
            Item::Module { name, doc } => api.add_module(path(name), doc),
            Item::Class(name, find) => {
                let class = find(api).filter(|class| !table.is_of_mod || class.path.is_none());
                class.into_iter().for_each(|class| class.path = Some(path(name)));
            }
        }
    }
}

/// # Describing the API
impl Scope<'_> {
    /// Adds to the [description of the API](crate::api). Unless the state records one, `describe`
    /// is not called.
    pub fn describe(&mut self, describe: impl FnOnce(&mut Api)) {
        if let Some(recording) = self.recording() {
            // The closure is a user's code, but it cannot reach this state while `self` is borrowed.
            describe(&mut recording.borrow_mut().api);
        }
    }

    /// Sets a global, or a value at a dotted path, and notes it in the [API](crate::api).
    pub fn register_constant<T: ToLua>(&mut self, name: &str, value: T) -> Result<()> {
        let mut s = self.scope();
        let globals = s.globals()?;
        s.register_constant_in(globals, name, value)
    }

    /// Does what [`register_constant`](Self::register_constant) does, in a table such as a module or
    /// a mod's environment.
    pub fn register_constant_in<T: ToLua>(
        &mut self,
        table: impl Handle<Kind = Table>,
        name: &str,
        value: T,
    ) -> Result<()> {
        let mut s = self.scope();
        let value = s.create(value).map_err(|error| error.at(format_args!(".{name}")))?;
        s.set_path(table, name, value)?;
        let Some(recording) = s.recording() else { return Ok(()) };
        let mut constant = Field::new(name, T::lua_type(&mut recording.borrow_mut().api));
        constant.value = literal(s.frame.peek(Place::Slot(value.index)));
        s.record(table, Item::Constant(constant))
    }

    /// Gives a doc, and names for its parameters, to what is registered at a dotted path: a
    /// function, a constant, a table of these, a class or a member of one.
    ///
    /// Fails if the state records its [API](crate::api) and has no such thing.
    pub fn document(&mut self, name: &str, doc: &str, parameters: &[&str]) -> Result<()> {
        let Some(recording) = self.recording() else { return Ok(()) };
        let document = recording.borrow().document;
        document(self, name, doc, parameters)
    }

    #[inline]
    fn document_now(&mut self, name: &str, doc: &str, parameters: &[&str]) -> Result<()> {
        let Some(recording) = self.recording() else { return Ok(()) };
        self.place_items()?;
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
    #[inline]
    pub fn api(&mut self) -> Result<Api> {
        let recording = self.recording().ok_or_else(|| {
            Error::misuse("this state has not recorded its API; build it with `record_api`")
        })?;
        self.place_items()?;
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
        let Some(recording) = self.recording() else { return Ok(()) };
        let function = Function::new(name, signature(&mut recording.borrow_mut().api));
        self.record(table, Item::Function(function))
    }

    /// Notes what has been put into `table`.
    pub(crate) fn record(&mut self, table: impl Handle<Kind = Table>, item: Item) -> Result<()> {
        let Some(recording) = self.recording() else { return Ok(()) };
        if let Some(path) = self.root_path(table)? {
            let Recording { add, api, .. } = &mut *recording.borrow_mut();
            add(&item, api, &path);
        } else {
            let number = self.number_table(table, recording)?;
            recording.borrow_mut().in_tables.push((number, item));
        }
        Ok(())
    }

    fn number_table(
        &mut self,
        table: impl Handle,
        recording: &RefCell<Recording>,
    ) -> Result<usize> {
        let mut s = self.scope();
        let cell = &s.frame.state().recorded_tables;
        let tables = s.registry_table(cell, Some("v"))?;
        recording.borrow_mut().last_number += 1;
        let number = recording.borrow().last_number;
        let table: Local = s.read(table)?;
        s.raw_set(tables, number, table).map(|()| number)
    }

    /// Those of the numbered tables that have not been collected.
    fn numbered(&mut self, numbers: Vec<usize>) -> Result<Vec<Option<Owned<Table>>>> {
        let Some(tables) = self.frame.state().recorded_tables.get() else { return Ok(Vec::new()) };
        numbers.into_iter().map(|number| self.raw_get(tables, number)).collect()
    }

    fn environments(&mut self) -> Result<Vec<Owned<Table>>> {
        let recording = self.recording();
        let numbers = recording.map(|it| it.borrow().environments.clone()).unwrap_or_default();
        Ok(self.numbered(numbers)?.into_iter().flatten().collect())
    }

    /// The path of a table that is the globals, or those of a mod.
    fn root_path(&mut self, table: impl Handle) -> Result<Option<Path>> {
        if self.frame.raw_equal(self.frame.place(table)?, Place::Globals) {
            return Ok(Some(Path::default()));
        }
        let is_of_mod =
            self.environments()?.iter().any(|it| matches!(self.raw_equal(it, table), Ok(true)));
        Ok(is_of_mod.then(|| Path { prefix: String::new(), is_of_mod }))
    }

    /// Documents the item that was noted last, whose table may have no path yet.
    pub(crate) fn document_last(
        &mut self,
        table: impl Handle<Kind = Table>,
        name: &str,
        doc: &str,
        parameters: &[&str],
    ) -> Result<()> {
        let Some(recording) = self.recording() else { return Ok(()) };
        if self.root_path(table)?.is_some() {
            return self.document(name, doc, parameters);
        }
        match recording.borrow_mut().in_tables.last_mut() {
            Some((_, Item::Function(function))) => function.document(doc, parameters),
            Some((_, Item::Constant(constant))) => constant.doc = doc.to_owned(),
            _ => {}
        }
        Ok(())
    }

    /// Notes the globals of a mod.
    pub(crate) fn record_environment(&mut self, table: Local<'_, Table>) -> Result<()> {
        let Some(recording) = self.recording() else { return Ok(()) };
        let number = self.number_table(table, recording)?;
        recording.borrow_mut().environments.push(number);
        Ok(())
    }

    /// Gives their paths to the items whose tables can be reached from some globals by now.
    #[inline]
    fn place_items(&mut self) -> Result<()> {
        let Some(recording) = self.recording() else { return Ok(()) };
        if recording.borrow().in_tables.is_empty() {
            return Ok(());
        }
        let paths = self.table_paths()?;
        let numbers = recording.borrow().in_tables.iter().map(|(number, _)| *number).collect();
        let mut tables = self.numbered(numbers)?.into_iter();
        let Recording { api, in_tables, .. } = &mut *recording.borrow_mut();
        in_tables.retain(|(_, item)| {
            let Some(table) = tables.next() else { return true };
            let address = table.and_then(|table| self.address(&table).ok());
            address
                .is_some_and(|at| paths.get(&at).inspect(|path| item.add_to(api, path)).is_none())
        });
        Ok(())
    }

    /// The shortest path to each table, by the table's address.
    #[inline]
    fn table_paths(&mut self) -> Result<HashMap<usize, Path>> {
        let mut s = self.scope();
        let globals = s.globals()?;
        let (mut paths, mut queue) = (HashMap::new(), VecDeque::new());
        for (at, root) in [s.keep(globals)?].into_iter().chain(s.environments()?).enumerate() {
            let path = Path { prefix: String::new(), is_of_mod: at > 0 };
            paths.insert(s.address(&root)?, path.clone());
            queue.push_back((root, path, 1));
        }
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
                let path = Path { prefix: format!("{}{name}.", path.prefix), ..path };
                paths.insert(address, path.clone());
                if depth < SEARCH_DEPTH {
                    queue.push_back((s.read(value)?, path, depth + 1));
                }
            }
        }
        Ok(paths)
    }
}

impl Function {
    fn document(&mut self, doc: &str, parameters: &[&str]) {
        self.doc = doc.to_owned();
        self.signatures.iter_mut().for_each(|each| each.name_parameters(parameters));
    }
}

impl Api {
    #[inline]
    fn document(&mut self, name: &str, doc: &str, parameters: &[&str]) -> Option<()> {
        let is_inside =
            |path: &String| path.strip_prefix(name).is_some_and(|rest| rest.starts_with('.'));
        if let Some(function) = self.functions.get_mut(name) {
            function.document(doc, parameters);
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
                Some(function) => function.document(doc, parameters),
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

impl<'s> Scope<'s> {
    #[inline]
    pub(crate) fn start_recording(&mut self) {
        let recording = Recording {
            add: Item::add_to,
            document: |s, name, doc, parameters| s.document_now(name, doc, parameters),
            api: Api::default(),
            in_tables: Vec::new(),
            environments: Vec::new(),
            last_number: 0,
        };
        self.frame.state().recording.get_or_init(|| Box::new(RefCell::new(recording)));
    }

    /// What the state has recorded, if it records its API.
    fn recording(&self) -> Option<&'s RefCell<Recording>> {
        self.frame.state().recording.get()?.downcast_ref()
    }
}
