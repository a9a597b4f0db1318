//! Mods that share a state, and cannot reach each other or the host's globals.

use crate::{Chunk, Function, Local, Reply, Result, Scope, Table, Variadic};

/// Where the registry keeps the function that `environment.lua` gives.
const MAKER: &str = "lua-safe.environment";

/// # Mods
impl<'s> Scope<'s> {
    /// Makes the globals of one mod: the sandbox's libraries, read-only, and nothing of the host's
    /// but `print`. Run the mod with [`Chunk::environment`], and give it its API with
    /// [`register_in`](Self::register_in) or [`set`](Self::set).
    ///
    /// The mod's `getfenv`, `setfenv`, `load`, `loadstring`, `rawset`, `getmetatable`, `require`,
    /// `module` and `package` lead nowhere else. It gets its own copy of each module that it
    /// requires, from [its own sources](Self::add_module_source_in) and then the host's. Mods share
    /// the limits, the collector, the generator of `math.random`, and any table that the host gives
    /// to more than one. They have no `newproxy`, whose finalizers would run on the others' budget.
    ///
    /// ```
    /// use lua_safe::{Chunk, Lua};
    ///
    /// let mut lua = Lua::new()?;
    /// let mut s = lua.scope();
    /// s.set_global("secret", 7)?;
    /// let env = s.create_environment()?;
    /// s.register_in(env, "roll", || 4)?;
    /// s.run(Chunk::new("score = roll(); assert(getfenv(0).secret == nil)").environment(env))?;
    /// assert_eq!(s.get::<i32>(env, "score")?, 4);
    /// assert!(s.run(Chunk::new("string.rep = nil").environment(env)).is_err());
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn create_environment(&mut self) -> Result<Local<'s, Table>> {
        self.escape(|s| {
            let registry = s.registry()?;
            let maker = match s.raw_get::<Option<Local<Function>>>(registry, MAKER)? {
                Some(maker) => maker,
                None => {
                    let source =
                        Chunk::new(include_str!("environment.lua")).name("[mod environment]");
                    let (script, with_frame) = (s.compile(source)?, s.create_function(with_frame)?);
                    let arguments = (s.globals()?, s.package()?, with_frame);
                    let maker = s.call(script, arguments)?;
                    s.raw_set(registry, MAKER, maker)?;
                    maker
                }
            };
            let environment = s.call(maker, ())?;
            s.create_owner(environment)?;
            s.record_environment(environment)?;
            Ok(environment)
        })
    }
}

/// Wraps a function in a native one. A tail call to that keeps the caller's frame, which `getfenv`
/// and `setfenv` have to count from.
fn with_frame(s: &mut Scope<'_>, function: Local<'_, Function>) -> Result<Reply> {
    let wrapper =
        s.create_function_with(function, |s: &mut Scope, arguments: Variadic<Local>| {
            let function: Local = s.captured(0)?;
            let results: Variadic<Local> = s.call(function, arguments)?;
            s.reply(results)
        })?;
    s.reply(wrapper)
}
