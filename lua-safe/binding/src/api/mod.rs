//! A description of what scripts can use, for their editor and for a reference manual.
//!
//! A state that was built with [`record_api`](crate::Builder::record_api) notes each function,
//! constant and class that is registered, with the types that its signature gives.
//! [`Scope::api`](crate::Scope::api) then gives an [`Api`]. Any other state records nothing.
//!
//! ```
//! use lua_safe::Lua;
//!
//! let mut lua = Lua::builder().record_api().build()?;
//! let mut s = lua.scope();
//! s.register("audio.play", |_name: &str, _volume: Option<f32>| true)?;
//! s.document("audio.play", "Starts a sound.", &["name", "volume"])?;
//!
//! let definitions = s.api()?.definitions();
//! assert!(definitions.contains("---@param volume? number\n---@return boolean\n"));
//! # Ok::<(), lua_safe::Error>(())
//! ```
//!
//! A type of your own says what it is in [`ToLua::lua_type`](crate::ToLua::lua_type) and
//! [`FromLua::lua_type`](crate::FromLua::lua_type), which the derives write for you. For what a
//! state cannot see, such as functions written in Lua, use [`Scope::describe`](crate::Scope::describe).

// `definitions`, `notation`, `reference` and `written` are nearly all for programs that write their
// editor files. Their functions are `#[inline]`, so that each is compiled only where it is used.
mod definitions;
mod items;
mod notation;
mod reference;
mod types;
mod written;

pub use items::{Class, Definition, Function, Operator, Signature};
pub(crate) use notation::quoted;
pub use types::{Field, LuaType};

use std::collections::BTreeMap;

/// The functions, values and types that a host gives its scripts.
#[derive(Clone, Debug, Default)]
pub struct Api {
    pub(crate) functions: BTreeMap<String, Function>,
    pub(crate) values: BTreeMap<String, Field>,
    /// The doc of each table of functions and values.
    modules: BTreeMap<String, String>,
    pub(crate) types: BTreeMap<String, Definition>,
    /// The name that each Rust type has been given.
    names: BTreeMap<String, String>,
    /// The Rust types whose names only stand in, until they are defined.
    announced: Vec<&'static str>,
    /// Definitions in the notation of LuaLS, under their titles.
    written: Vec<(String, String)>,
}

impl Api {
    /// Adds a global function, in place of whatever had its path.
    #[inline]
    pub fn add_function(&mut self, function: Function) {
        self.values.remove(&function.name);
        self.functions.insert(function.name.clone(), function);
    }

    /// Adds a global value, in place of whatever had its path.
    #[inline]
    pub fn add_value(&mut self, value: Field) {
        self.functions.remove(&value.name);
        self.values.insert(value.name.clone(), value);
    }

    /// Adds a global table of functions and values, with its doc.
    pub fn add_module(&mut self, path: impl Into<String>, doc: impl Into<String>) {
        self.modules.insert(path.into(), doc.into());
    }

    /// Adds definitions that were written by hand, as in a `---@meta` file of LuaLS. The reference
    /// shows them under `title`. They take the place of earlier ones with that title.
    pub fn add_definitions(&mut self, title: impl Into<String>, source: impl Into<String>) {
        let title = title.into();
        self.written.retain(|(earlier, _)| *earlier != title);
        self.written.push((title, source.into()));
    }

    /// Gives the Rust type `T` a name in Lua, and returns that type.
    ///
    /// Only the first call for a `T` runs `define`, which may describe `T` again, so types can be
    /// recursive. If another type has the name, this one gets a number after it.
    pub fn define<T: ?Sized>(
        &mut self,
        name: &str,
        define: impl FnOnce(&mut Api) -> Definition,
    ) -> LuaType {
        let key = std::any::type_name::<T>();
        if let Some(known) = self.defined::<T>() {
            return known;
        }
        self.announced.retain(|announced| *announced != key);
        let stand_in = self.names.remove(key).inspect(|name| drop(self.types.remove(name)));
        let name = self.claim(key, name);
        if let Some(stand_in) = stand_in.filter(|stand_in| *stand_in != name) {
            let choices = vec![(LuaType::Named(name.clone()), String::new())];
            self.types.insert(stand_in, Definition::Alias { doc: String::new(), choices });
        }
        let definition = define(self);
        self.types.insert(name.clone(), definition);
        LuaType::Named(name)
    }

    pub(crate) fn defined<T: ?Sized>(&self) -> Option<LuaType> {
        let key = std::any::type_name::<T>();
        self.names.get(key).filter(|_| !self.announced.contains(&key)).cloned().map(LuaType::Named)
    }

    /// The type of `T`, which is an empty class under `name` until it is defined.
    pub(crate) fn announce<T: ?Sized>(&mut self, name: &str) -> LuaType {
        let key = std::any::type_name::<T>();
        if let Some(known) = self.names.get(key) {
            return LuaType::Named(known.clone());
        }
        let announced = self.define::<T>(name, |_| Definition::Class(Class::default()));
        self.announced.push(key);
        announced
    }

    fn claim(&mut self, key: &'static str, wanted: &str) -> String {
        let wanted = notation::type_name(wanted);
        let mut name = wanted.clone();
        for number in 2.. {
            if !self.names.values().any(|taken| *taken == name) && !self.types.contains_key(&name) {
                break;
            }
            name = format!("{wanted}_{number}");
        }
        self.names.insert(key.to_owned(), name.clone());
        name
    }

    /// The class that [`define`](Self::define) has made for `T`, to add to it.
    pub fn class_mut<T: ?Sized>(&mut self) -> Option<&mut Class> {
        match self.types.get_mut(self.names.get(std::any::type_name::<T>())?)? {
            Definition::Class(class) => Some(class),
            _ => None,
        }
    }
}
