//! Script objects, as the host uses them.

use super::host_functions;
use crate::convert::ToLuaMulti;
use crate::engine::handlers::{Dispatcher, object, objects};
use crate::engine::resources::Resources;
use crate::engine::tasks::Tasks;
use crate::engine::util::mod_environment;
use crate::{Handle, Local, Nil, Owned, Result, Scope, Table, ToLua, Type};

/// The script objects of an [`Engine`](crate::engine::Engine). An object is a table, so its fields
/// and functions are read as any table's are.
///
/// ```
/// use lua_safe::engine::{Engine, ErrorSink};
/// use lua_safe::{Lua, Nil};
///
/// let mut lua = Lua::new()?;
/// let mut s = lua.scope();
/// let engine = Engine::new(&mut s, ErrorSink::default())?;
/// s.run("Clock = ScriptObject()
///        function Clock:Start() self.time = 0 end
///        function Clock:Update(dt) self.time = self.time + dt end")?;
///
/// let clock = engine.objects().create(&mut s, Nil, "Clock")?;
/// engine.step(&mut s, 0.25)?;
/// assert_eq!(s.get::<f64>(clock, "time")?, 0.25);
/// # Ok::<(), lua_safe::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ScriptObjects(pub(in crate::engine) Dispatcher);

/// Where to find a class of script objects. A `&str` converts to a class with no file.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct ScriptClass<'a> {
    name: &'a str,
    file: Option<&'a str>,
}

impl<'a> ScriptClass<'a> {
    /// The class of this name, which may be a dotted path.
    pub fn new(name: &'a str) -> Self {
        ScriptClass { name, file: None }
    }

    /// Names the resource that declares the class. It is run if the class is not there yet, and may
    /// return the class in place of making it global.
    pub fn file(self, file: impl Into<Option<&'a str>>) -> Self {
        ScriptClass { file: file.into(), ..self }
    }
}

impl<'a> From<&'a str> for ScriptClass<'a> {
    fn from(name: &'a str) -> Self {
        ScriptClass::new(name)
    }
}

/// A script object that is alive, and what it was created from.
///
/// Its handles are [outside the game](Owned::set_outside_game): once a snapshot has been read, list
/// the objects again.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ObjectInfo {
    /// The object.
    pub object: Owned<Table>,
    /// The name of its class.
    pub class: String,
    /// The file that was named with it.
    pub file: Option<String>,
    /// Its node.
    pub node: Option<Owned>,
    /// The globals, or the mod's environment, in which its class was found.
    pub environment: Owned<Table>,
}

fn optional_node<'s>(s: &mut Scope<'s>, node: impl ToLua) -> Result<Local<'s>> {
    let node = s.create(node)?;
    if s.type_of(node)? == Type::Nil { Ok(node) } else { object(s, node) }
}

impl ScriptObjects {
    pub(in crate::engine) fn new(
        s: &mut Scope<'_>,
        dispatcher: &Dispatcher,
        tasks: &Tasks,
        resources: &Resources,
    ) -> Result<ScriptObjects> {
        let s = &mut *s.scope();
        host_functions::add(s, dispatcher, tasks, resources)?;
        dispatcher.load(s, "phases", include_str!("phases.lua"))?;
        dispatcher.load(s, "pool", include_str!("pool.lua"))?;
        dispatcher.load(s, "class_files", include_str!("class_files.lua"))?;
        dispatcher.load(s, "creators", include_str!("creators.lua"))?;
        dispatcher.load(s, "objects", include_str!("objects.lua"))?;
        dispatcher.load(s, "objects_snapshot", include_str!("objects_snapshot.lua"))?;
        dispatcher.load(s, "task_owners", include_str!("task_owners.lua"))?;
        let task_owner = dispatcher.function(s, ("task_owners", "find"))?;
        tasks.set_owner_source(s, task_owner)?;
        Ok(ScriptObjects(dispatcher.clone()))
    }

    /// Gives `ScriptObject` and `CreateScriptObject` to `environment`, which is the globals or a mod's.
    pub fn install(&self, s: &mut Scope<'_>, environment: impl Handle<Kind = Table>) -> Result<()> {
        let s = &mut *s.scope();
        let environment = mod_environment(s, environment)?;
        s.describe(|api| api.add_definitions("Script objects", include_str!("objects.d.lua")));
        self.0.call(s, ("objects", "install"), environment)
    }

    /// Creates an object on a node, which is any host object or [`Nil`], and runs its `Start`. An
    /// error of that goes to the sink.
    pub fn create<'s, 'c>(
        &self,
        s: &mut Scope<'s>,
        node: impl ToLua,
        class: impl Into<ScriptClass<'c>>,
    ) -> Result<Local<'s, Table>> {
        s.escape(|s| {
            let globals = s.globals()?;
            self.create_in(s, globals, node, class)
        })
    }

    /// Does what [`create`](Self::create) does, with a class of a mod.
    pub fn create_in<'s, 'c>(
        &self,
        s: &mut Scope<'s>,
        environment: impl Handle<Kind = Table>,
        node: impl ToLua,
        class: impl Into<ScriptClass<'c>>,
    ) -> Result<Local<'s, Table>> {
        let ScriptClass { name, file } = class.into();
        s.escape(|s| {
            let environment: Local = s.read(environment)?;
            let arguments = (environment, optional_node(s, node)?, file, name);
            self.0.call(s, ("objects", "create"), arguments)
        })
    }

    /// Does what `object:Destroy()` does. Does nothing if the object has been destroyed already.
    pub fn destroy(&self, s: &mut Scope<'_>, object: impl Handle<Kind = Table>) -> Result<()> {
        let s = &mut *s.scope();
        let object: Local = s.read(object)?;
        self.0.call(s, ("objects", "destroy"), object)
    }

    /// Calls a method if the object has it, and says whether it does. Its error is returned. A task
    /// that it starts belongs to the object.
    pub fn call(
        &self,
        s: &mut Scope<'_>,
        object: impl Handle<Kind = Table>,
        method: &str,
        arguments: impl ToLuaMulti,
    ) -> Result<bool> {
        let s = &mut *s.scope();
        let object: Local = s.read(object)?;
        self.0.call(s, ("objects", "call"), (object, method, arguments))
    }

    /// Calls `TransformChanged` on the objects of these nodes, entering Lua once.
    pub fn transform_changed<T: ToLua + Clone>(
        &self,
        s: &mut Scope<'_>,
        nodes: &[T],
    ) -> Result<()> {
        let s = &mut *s.scope();
        let batch = objects(s, nodes)?;
        self.0.call(s, ("objects", "transform_changed"), batch)
    }

    /// All objects that are alive, in the order of their creation.
    pub fn list(&self, s: &mut Scope<'_>) -> Result<Vec<ObjectInfo>> {
        self.describe(&mut s.scope(), Nil)
    }

    /// The objects of one node, in the order of their creation.
    pub fn on_node(&self, s: &mut Scope<'_>, node: impl ToLua) -> Result<Vec<ObjectInfo>> {
        let s = &mut *s.scope();
        let node = object(s, node)?;
        self.describe(s, node)
    }

    fn describe(&self, s: &mut Scope<'_>, node: impl ToLua) -> Result<Vec<ObjectInfo>> {
        let records: Local<Table> = self.0.call(s, ("objects", "list"), node)?;
        (1..=s.len(records)?)
            .map(|index| {
                let s = &mut *s.scope();
                let record: Local<Table> = s.raw_get(records, index)?;
                // A record has `false` for what is missing.
                let (file, node): (Local, Local) =
                    (s.raw_get(record, "file")?, s.raw_get(record, "node")?);
                let has_file = s.type_of(file)? == Type::String;
                let has_node = s.type_of(node)? == Type::Table;
                let plain: Option<Owned<Table>> = s.raw_get(record, "plain")?;
                let info = ObjectInfo {
                    object: s.raw_get(record, "value")?,
                    class: s.raw_get(record, "name")?,
                    file: has_file.then(|| s.read(file)).transpose()?,
                    node: has_node.then(|| s.get(node, "value")).transpose()?,
                    environment: plain.map_or_else(|| s.get_path(record, "mod.environment"), Ok)?,
                };
                info.object.set_outside_game();
                info.node.iter().for_each(Owned::set_outside_game);
                info.environment.set_outside_game();
                Ok(info)
            })
            .collect()
    }
}
