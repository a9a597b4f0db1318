//! Mods that share a state, and cannot reach each other or the host's globals.

use crate::{Local, Result, Scope, Table};

/// # Mods
impl<'s> Scope<'s> {
    /// Makes the globals of one mod, and a new [`Owner`](crate::Owner) for it. The mod gets its own
    /// copy of the sandbox's libraries, which it can change, and nothing of the host's but `print`.
    /// Run it with [`Chunk::environment`](crate::Chunk::environment), and give it its API with
    /// [`register_in`](Self::register_in) or [`set`](Self::set).
    ///
    /// Its string methods and its random numbers are its own. Its `getfenv`, `setfenv`, `load`,
    /// `loadstring`, `require`, `module` and `package` lead nowhere else, and its `getmetatable`
    /// gives `false` for a metatable that it does not hold already. It gets its own copy of each
    /// module that it requires, from [its own sources](Self::add_module_source_in) and then the
    /// host's. It has no `newproxy`, whose finalizers would run on the others' budget, and cannot
    /// stop or tune the collector. A table that the host gives to more than one mod is shared.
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
    /// s.run(Chunk::new("string.rep = nil").environment(env))?;
    /// s.run("assert(('a'):rep(2) == 'aa')")?;
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn create_environment(&mut self) -> Result<Local<'s, Table>> {
        self.escape(|s| {
            let environment = s.create_table_with_capacity(0, 64)?;
            let owner = s.create_owner(environment)?;
            s.frame.push(environment)?;
            s.frame.open_mod_libraries(owner)?;
            crate::print::install_in(s, environment)?;
            s.record_environment(environment)?;
            Ok(environment)
        })
    }
}
