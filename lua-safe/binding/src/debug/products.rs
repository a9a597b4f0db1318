//! The closures, tables and globals that running a chunk has created. The engine's reloading uses
//! this.

use crate::{Error, Function, Handle, Local, Owned, Result, Scope, Table, Type, Value};
use std::collections::HashSet;

/// What a compiled chunk has made so far: see [`Scope::products`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Products {
    /// The closures of the functions that are written in it, oldest first. Some may be garbage.
    pub closures: Vec<Owned<Function>>,
    /// Each local of its top level that a closure uses, once.
    pub shared_locals: Vec<SharedLocal>,
    /// The locals that were in scope, and not `nil`, when it returned, sorted. It takes
    /// [`Chunk::noting_locals`](crate::Chunk::noting_locals) to have them.
    pub last_locals: Vec<(String, Value)>,
    /// The globals that its text names, sorted.
    pub globals: Vec<NamedGlobal>,
    /// The [addresses](Scope::address) of the tables that any code has made since it was compiled.
    pub tables: HashSet<usize>,
}

/// A local of a chunk's top level, by way of a closure that uses it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SharedLocal {
    /// The oldest such closure.
    pub closure: Owned<Function>,
    /// Its index in that closure's [upvalues](Scope::upvalues).
    pub upvalue: usize,
}

/// A global that a chunk's text names.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NamedGlobal {
    /// Its name.
    pub name: String,
    /// Whether the chunk's top level assigns to it.
    pub is_assigned: bool,
}

impl Scope<'_> {
    /// Finds what a function from [`compile`](Self::compile) has made, wherever that has gone. It
    /// takes time in proportion to the objects made since, so it is best asked right after the run.
    ///
    /// ```
    /// # let mut lua = lua_safe::Lua::new()?;
    /// # let mut s = lua.scope();
    /// let chunk = s.compile("local score = 7  function show() print(score) end")?;
    /// s.run_function(chunk, ())?;
    ///
    /// let products = s.products(chunk)?;
    /// let local = &products.shared_locals[0];
    /// assert_eq!(s.upvalues(&local.closure)?[local.upvalue].name, "score");
    /// let globals = products.globals.iter().map(|global| (global.name.as_str(), global.is_assigned));
    /// assert_eq!(globals.collect::<Vec<_>>(), [("print", false), ("show", true)]);
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    #[doc(hidden)]
    pub fn products(&mut self, chunk: impl Handle<Kind = Function>) -> Result<Products> {
        let mut s = self.scope();
        let last_locals = last_locals(&mut s, chunk)?;
        let chunk = s.frame.place(chunk)?;
        if s.frame.function_source(chunk).is_none() {
            return Err(Error::misuse("only a function written in Lua has products"));
        }
        let tables = s.frame.newer_tables(chunk).into_iter().collect();
        s.frame.push_products(chunk)?;
        let list: Local<Table> = s.pin_top();
        let named = Local::<Table>::at(&s.frame, list.index - 1);

        let mut globals = Vec::new();
        let mut entries = s.entries(named);
        while let Some((name, is_assigned)) = s.next(&mut entries)? {
            globals.push(NamedGlobal { name, is_assigned });
        }
        globals.sort_unstable_by(|left, right| left.name.cmp(&right.name));

        let (mut closures, mut shared_locals, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for position in (1..=s.len(list)? / 2).rev() {
            let mut s = s.scope();
            let closure: Local<Function> = s.raw_get(list, 2 * position - 1)?;
            let is_top_level: &[u8] = s.raw_get(list, 2 * position)?;
            let kept = s.keep(closure).inspect(Owned::set_outside_game)?;
            for (index, upvalue) in s.upvalues(closure)?.iter().enumerate() {
                if is_top_level[index] != 0 && seen.insert(upvalue.id) {
                    shared_locals.push(SharedLocal { closure: kept.clone(), upvalue: index });
                }
            }
            closures.push(kept);
        }
        Ok(Products { closures, shared_locals, last_locals, globals, tables })
    }
}

fn last_locals(
    s: &mut Scope<'_>,
    chunk: impl Handle<Kind = Function>,
) -> Result<Vec<(String, Value)>> {
    let mut locals: Vec<(String, Value)> = Vec::new();
    if let Some(noted) = s.upvalues(chunk)?.first().filter(|noted| noted.name == "(locals)")
        && s.type_of(noted.value)? == Type::Table
    {
        let table: Local<Table> = s.read(noted.value)?;
        let mut entries = s.entries(table);
        while let Some(local) = s.next(&mut entries)? {
            locals.push(local);
        }
    }
    locals.sort_unstable_by(|left, right| left.0.cmp(&right.0));
    Ok(locals)
}
