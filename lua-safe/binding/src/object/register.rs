//! Declaring a class in a state, and giving it to scripts.

use super::access::unknown_class;
use super::class::{Class, UserData};
use super::describe;
use super::install::{add_method, add_standard_methods, behaviour, check_names, install};
use super::members::Function;
use super::overloads::{ClassFunction, Erase};
use crate::api::Api;
use crate::borrow::Copying;
use crate::raw::{ClassInfo, Frame, MemberKind, Place, Registry};
use crate::recording::Item;
use crate::{Error, Handle, Local, Result, Scope, Table};
use std::any::{TypeId, type_name};

impl<'s> Frame<'s> {
    /// The class of `T`, which has to be there.
    #[inline]
    pub(super) fn known<T: 'static>(&self) -> Result<&'s ClassInfo> {
        let class = self.state().classes.find(TypeId::of::<T>());
        class.ok_or_else(|| unknown_class(&format!("`{}`", type_name::<T>())))
    }

    /// The class of `T`, which is declared if it is not there yet.
    #[inline]
    pub(super) fn declared<T: UserData>(&mut self) -> Result<&'s ClassInfo> {
        match self.state().classes.find(TypeId::of::<T>()) {
            Some(class) => Ok(class),
            None => self.view().declare(T::NAME, T::declare),
        }
    }
}

/// Marks a type's class as being declared, until this is dropped.
struct Declaring<'s>(&'s Registry);

impl Drop for Declaring<'_> {
    fn drop(&mut self) {
        self.0.declaring.borrow_mut().pop();
    }
}

/// # Classes
impl<'s> Scope<'s> {
    /// Makes the class of `T` a global under its name, so that scripts get its constructors, functions
    /// and constants. A class whose objects only the host makes works without this.
    pub fn register_class<T: UserData>(&mut self) -> Result<()> {
        let class = self.frame.declared::<T>()?;
        self.make_global::<T>(class)
    }

    /// Makes the class of `T` a field of a table, such as a module or a mod's environment.
    pub fn register_class_in<T: UserData>(
        &mut self,
        table: impl Handle<Kind = Table>,
    ) -> Result<()> {
        let class = self.frame.declared::<T>()?;
        self.put_class::<T>(table, class)
    }

    /// Adds a method to the class of `T`, whose objects may exist already. A class that extends it
    /// gets the method only if it is declared afterwards. Fails if the class has a member of that name.
    #[doc(hidden)]
    pub fn add_method<T: UserData, Sig>(
        &mut self,
        name: &str,
        method: impl ClassFunction<Sig>,
    ) -> Result<()> {
        let mut s = self.scope();
        let class = s.frame.declared::<T>()?;
        let key = s.create(name)?;
        if !matches!(s.frame.member_kind(class, Place::Slot(key.index))?, MemberKind::Nothing) {
            return Err(Error::misuse(format!(
                "the class {} has a member '{name}' already",
                class.behaviour.name
            )));
        }
        let method = Function {
            name: name.into(),
            doc: String::new(),
            overloads: vec![Erase::erase(method)],
        };
        s.describe(|api| {
            let described = describe::function(api, &method, 1);
            if let Some(class) = api.class_mut::<T>() {
                class.methods.push(described);
            }
        });
        let number = s.frame.state().classes.number_of(class);
        add_method(&mut s, number, method)
    }

    /// Declares and registers a class for a type that does not implement [`UserData`], such as one
    /// of another crate. Its values and references cross wrapped in [`Object`](super::Object). Fails if
    /// the type has a class already.
    ///
    /// ```
    /// use lua_safe::{Class, Lua, Object};
    /// use std::ops::Range;
    ///
    /// let mut lua = Lua::new()?;
    /// let mut s = lua.scope();
    /// s.register_class_with("Range", |class: &mut Class<Range<i32>>| {
    ///     class
    ///         .constructor(|from: i32, to: i32| Object(from..to))
    ///         .field("from", |range| &range.start, |range| &mut range.start)
    ///         .method("contains", |range: &Object<Range<i32>>, n: i32| range.contains(&n));
    /// })?;
    /// s.run("local r = Range(1, 5)  r.from = 3  assert(not r:contains(2))")?;
    /// # Ok::<(), lua_safe::Error>(())
    /// ```
    pub fn register_class_with<T: 'static>(
        &mut self,
        name: &str,
        declare: impl FnOnce(&mut Class<T>),
    ) -> Result<()> {
        if let Ok(class) = self.frame.known::<T>() {
            let (rust, known) = (type_name::<T>(), &class.behaviour.name);
            return Err(Error::misuse(format!("`{rust}` has a class already: {known}")));
        }
        let class = self.declare(name, declare)?;
        self.make_global::<T>(class)
    }

    /// The value by which scripts know the class of `T`, to put into a module or a mod's environment.
    /// Scripts cannot change it.
    pub fn class<T: UserData>(&mut self) -> Result<Local<'s>> {
        let class = self.frame.declared::<T>()?;
        #[cfg(feature = "snapshot")]
        self.name_class(class, None::<Local<Table>>)?;
        self.create(class.value())
    }

    fn make_global<T>(&mut self, class: &ClassInfo) -> Result<()> {
        let mut s = self.scope();
        let globals = s.globals()?;
        s.put_class::<T>(globals, class)
    }

    fn put_class<T>(&mut self, table: impl Handle<Kind = Table>, class: &ClassInfo) -> Result<()> {
        let name = &class.behaviour.name;
        self.set_path(table, name, class.value())?;
        #[cfg(feature = "snapshot")]
        self.name_class(class, Some(table))?;
        self.record(table, Item::Class(name.clone(), Api::class_mut::<T>))
    }

    #[cold]
    fn declare<T: 'static>(
        &mut self,
        name: &str,
        declare: impl FnOnce(&mut Class<T>),
    ) -> Result<&'s ClassInfo> {
        let classes = &self.frame.state().classes;
        if classes.registry.declaring.borrow().contains(&TypeId::of::<T>()) {
            return Err(Error::misuse(format!(
                "the class {name} is needed while it is being declared"
            )));
        }
        classes.registry.declaring.borrow_mut().push(TypeId::of::<T>());
        let _declaring = Declaring(&classes.registry);
        let _not_a_copy = Copying::new(&self.frame);
        let Class { mut spec, heap_size, rooms, .. } = Class::new(name, declare);
        if !rooms.is_empty() {
            let keep = move |copy: &mut T, original: &T| {
                rooms.iter().for_each(|keep| keep(copy, original))
            };
            spec.copier = spec.copier.map(|copier| copier.followed_by(keep));
        }
        add_standard_methods(&mut spec);
        check_names(&spec)?;
        self.describe(|api| drop(describe::define::<T>(api, &spec)));
        let mut s = self.scope();
        let base = match spec.base.take() {
            Some((base, part)) => Some(((base.declare)(&mut s.frame)?, part)),
            None => None,
        };
        let behaviour = behaviour(&mut spec, base.as_ref().map(|(base, _)| *base));
        let number = s.frame.new_class(base, heap_size, behaviour)?;
        let class = classes.numbered(number);
        install(&mut s, number, spec).inspect_err(|_| classes.publish(class, false))?;
        Ok(class)
    }
}
