//! The builder of a class.

use super::members::{Assign, Constant, Field, Function};
use super::operator::Operator;
use super::overloads::{ClassFunction, Erase, Overload};
use crate::api::{Api, LuaType};
use crate::raw::{
    Boxing, ClassInfo, Copier, Frame, HeapSize, Projection, Reach, VectorShape, Walk,
};
use crate::{FromLua, Object, Result, ToLua};
use std::any::TypeId;
use std::fmt;

pub(super) type Declare = for<'s> fn(&mut Frame<'s>) -> Result<&'s ClassInfo>;

/// Another class that this one needs.
#[derive(Clone, Copy)]
pub(super) struct Needed {
    pub(super) rust_type: TypeId,
    pub(super) declare: Declare,
    pub(super) describe: fn(&mut Api) -> LuaType,
}

impl Needed {
    pub(super) fn of<U: UserData>() -> Needed {
        Needed {
            rust_type: TypeId::of::<U>(),
            declare: |frame| frame.declared::<U>(),
            describe: Api::class_type::<U>,
        }
    }
}

/// The item that `doc` and `parameters` are about.
#[derive(Clone, Copy, Default)]
enum Last {
    #[default]
    Class,
    Constructor,
    Method(usize),
    Function(usize),
    Field(usize),
    Constant(usize),
    Operator(usize),
}

/// All of a class that does not depend on its Rust type.
#[derive(Default)]
pub(super) struct ClassSpec {
    pub(super) name: String,
    pub(super) doc: String,
    pub(super) is_open: bool,
    pub(super) is_bare: bool,
    pub(super) base: Option<(Needed, Projection)>,
    pub(super) needed: Vec<Needed>,
    pub(super) constructor: Function,
    pub(super) methods: Vec<Function>,
    pub(super) functions: Vec<Function>,
    pub(super) fields: Vec<Field>,
    pub(super) constants: Vec<Constant>,
    pub(super) operators: Vec<(Operator, Function)>,
    pub(super) assign: Option<Assign>,
    pub(super) copier: Option<Copier>,
    pub(super) vector: Option<VectorShape>,
    pub(super) boxing: Option<Boxing>,
    /// The class of its entries, if its objects are maps.
    pub(super) entries: Option<Needed>,
    last: Last,
}

fn add_overload(functions: &mut Vec<Function>, name: &str, overload: Overload) -> usize {
    let at = functions.iter().position(|function| function.name == name).unwrap_or_else(|| {
        functions.push(Function { name: name.to_owned(), ..Function::default() });
        functions.len() - 1
    });
    functions[at].overloads.push(overload);
    at
}

impl ClassSpec {
    fn add_field(&mut self, field: Field) {
        self.last = Last::Field(self.fields.len());
        self.fields.push(field);
    }

    /// The field of this name that `suits`, or else a new property.
    fn property(&mut self, name: &str, suits: fn(&Field) -> bool) -> &mut Field {
        match self.fields.iter().position(|field| field.name == name && suits(field)) {
            Some(at) => self.last = Last::Field(at),
            None => self.add_field(Field::computed(name)),
        }
        let Last::Field(at) = self.last else { unreachable!("it has just been set") };
        &mut self.fields[at]
    }

    fn add_operator(&mut self, operator: Operator, overload: Overload) {
        let at =
            self.operators.iter().position(|(known, _)| *known == operator).unwrap_or_else(|| {
                self.operators.push((operator, Function::default()));
                self.operators.len() - 1
            });
        self.operators[at].1.overloads.push(overload);
        self.last = Last::Operator(at);
    }

    fn last_function(&mut self) -> Option<&mut Function> {
        match self.last {
            Last::Constructor => Some(&mut self.constructor),
            Last::Method(at) => Some(&mut self.methods[at]),
            Last::Function(at) => Some(&mut self.functions[at]),
            Last::Operator(at) => Some(&mut self.operators[at].1),
            _ => None,
        }
    }

    fn add_doc(&mut self, text: &str) {
        let doc = match self.last {
            Last::Field(at) => &mut self.fields[at].doc,
            Last::Constant(at) => &mut self.constants[at].doc,
            Last::Class => &mut self.doc,
            _ => &mut self.last_function().expect("all others are functions").doc,
        };
        if !doc.is_empty() && !text.is_empty() {
            doc.push_str("\n\n");
        }
        doc.push_str(text);
    }
}

/// Says what scripts can do with the values of `T`: see the [module](super).
///
/// Every function is a [callback](crate::callback). A method's first argument is the object, after
/// the optional `&mut Scope`. A name that is given to several functions has them as overloads: a
/// call goes to the first whose parameters take its arguments, with none left over.
///
/// Any other name that is used twice is an error when the class is declared.
pub struct Class<T> {
    pub(super) spec: ClassSpec,
    pub(super) heap_size: Option<HeapSize<T>>,
    /// The rest of the visit to a value that is an item or a field: its base, and its fingerprint.
    pub(super) other_walks: Vec<HeapSize<T>>,
    pub(super) rooms: Vec<KeepRoom<T>>,
}

/// Gives a snapshot's copy of a value the capacities that a field has in the original.
pub(super) type KeepRoom<T> = Box<dyn Fn(&mut T, &T) + Send>;

impl<T> fmt::Debug for Class<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Class").field("name", &self.spec.name).finish_non_exhaustive()
    }
}

impl<T: 'static> Class<T> {
    pub(super) fn new(name: &str, declare: impl FnOnce(&mut Self)) -> Self {
        let mut class = Class {
            spec: ClassSpec { name: name.to_owned(), ..ClassSpec::default() },
            heap_size: None,
            other_walks: Vec::new(),
            rooms: Vec::new(),
        };
        declare(&mut class);
        class
    }

    /// Takes the place of [`UserData::NAME`], as each instance of a generic type may want to.
    pub fn name(&mut self, name: impl Into<String>) -> &mut Self {
        self.spec.name = name.into();
        self
    }

    /// Adds a way to make an object: `Class(...)`, and [its other spellings](super#who-owns-the-value).
    pub fn constructor<Sig>(&mut self, make: impl ClassFunction<Sig>) -> &mut Self {
        self.spec.constructor.overloads.push(Erase::erase(make));
        self.spec.last = Last::Constructor;
        self
    }

    /// Adds `object:name(...)`. It may take the place of a base's method, or of `delete` or `is_alive`,
    /// which every class has.
    pub fn method<Sig>(&mut self, name: &str, method: impl ClassFunction<Sig>) -> &mut Self {
        self.spec.last =
            Last::Method(add_overload(&mut self.spec.methods, name, Erase::erase(method)));
        self
    }

    /// Adds `Class.name(...)`.
    pub fn function<Sig>(&mut self, name: &str, function: impl ClassFunction<Sig>) -> &mut Self {
        let at = add_overload(&mut self.spec.functions, name, Erase::erase(function));
        self.spec.last = Last::Function(at);
        self
    }

    /// Adds `Class.name`. A table or an object that is made of `value` is read-only.
    pub fn constant(&mut self, name: &str, value: impl ToLua + 'static) -> &mut Self {
        self.spec.last = Last::Constant(self.spec.constants.len());
        self.spec.constants.push(Constant::new(name, value));
        self
    }

    /// Adds a field that is converted each time it is read or written. A number or a boolean takes
    /// no call at all. A table that it becomes is read-only: scripts assign a whole new one. For one
    /// that they can change, see [`collection`](Self::collection).
    pub fn field<U: ToLua + FromLua + Clone + 'static>(
        &mut self,
        name: &str,
        get: impl Fn(&T) -> &U + Clone + Send + 'static,
        get_mut: impl Fn(&mut T) -> &mut U + Clone + Send + 'static,
    ) -> &mut Self {
        self.read_only_field(name, get);
        let field = self.spec.fields.pop().expect("it has just been added");
        self.spec.fields.push(field.writable(get_mut));
        self
    }

    /// Adds to the fingerprint of a value, but not to its size.
    pub(super) fn add_print(&mut self, visit: impl Fn(&T, &mut Walk) + Send + 'static) {
        self.other_walks.push(Box::new(move |value, walk| {
            if walk.reach == Reach::Print {
                visit(value, walk);
            }
        }));
    }

    pub(super) fn add_room(&mut self, keep: impl Fn(&mut T, &T) + Send + 'static) {
        self.rooms.push(Box::new(keep));
    }

    pub(super) fn add_heap(&mut self, visit: impl Fn(&T, &mut Walk) + Send + 'static) {
        self.heap_size = Some(match self.heap_size.take() {
            None => Box::new(visit),
            Some(earlier) => Box::new(move |value, walk| {
                earlier(value, walk);
                visit(value, walk);
            }),
        });
    }

    /// Adds a [`field`](Self::field) that scripts cannot write.
    pub fn read_only_field<U: ToLua + Clone + 'static>(
        &mut self,
        name: &str,
        get: impl Fn(&T) -> &U + Clone + Send + 'static,
    ) -> &mut Self {
        let peek = get.clone();
        self.add_print(move |value, walk| walk.mix_peek(U::__peek(peek(value))));
        self.spec.add_field(Field::readable(name, get));
        self
    }

    /// Adds a field that is an object itself. Scripts get a view of it, which reads and writes the
    /// field where it is. They can assign to the field if its class is [`cloneable`](Self::cloneable).
    ///
    /// The class of `U` has to be registered, or be named with [`uses`](Self::uses).
    pub fn view<U: 'static>(
        &mut self,
        name: &str,
        get: impl Fn(&T) -> &U + Send + 'static,
        get_mut: impl Fn(&mut T) -> &mut U + Send + 'static,
    ) -> &mut Self {
        self.spec.add_field(Field::view::<U>(name, Projection::writable(get, get_mut)));
        self
    }

    /// Adds a [`view`](Self::view) through which scripts cannot write.
    pub fn read_only_view<U: 'static>(
        &mut self,
        name: &str,
        get: impl Fn(&T) -> &U + Send + 'static,
    ) -> &mut Self {
        self.spec.add_field(Field::view::<U>(name, Projection::new(get)));
        self
    }

    /// Has the class of `U` declared along with this one.
    pub fn uses<U: UserData>(&mut self) -> &mut Self {
        self.spec.needed.push(Needed::of::<U>());
        self
    }

    /// Adds a computed property, which `get` reads from the object.
    ///
    /// A new object that it returns is a copy. A write to that copy goes back through the
    /// [`setter`](Self::setter), and is an error if there is none.
    pub fn getter<Sig>(&mut self, name: &str, get: impl ClassFunction<Sig>) -> &mut Self {
        self.spec.property(name, |field| field.is_computed).getters.push(Erase::erase(get));
        self
    }

    /// Lets scripts assign to a computed property, or to a
    /// [`read_only_field`](Self::read_only_field). `set` takes the object and the value.
    pub fn setter<Sig>(&mut self, name: &str, set: impl ClassFunction<Sig>) -> &mut Self {
        let suits = |it: &Field| it.is_computed || (it.setters.is_empty() && it.view.is_none());
        self.spec.property(name, suits).setters.push(Erase::erase(set));
        self
    }

    /// Adds an overload of an [`Operator`].
    pub fn operator<Sig>(
        &mut self,
        operator: Operator,
        apply: impl ClassFunction<Sig>,
    ) -> &mut Self {
        self.spec.add_operator(operator, Erase::erase(apply));
        self
    }

    /// Makes `tostring` use [`Display`](fmt::Display).
    pub fn display(&mut self) -> &mut Self
    where
        T: fmt::Display,
    {
        self.operator(Operator::ToString, |value: &Object<T>| value.0.to_string())
    }

    /// Makes `==` use [`PartialEq`]. Table keys still go by identity, as for all userdata.
    pub fn equality(&mut self) -> &mut Self
    where
        T: PartialEq,
    {
        self.operator(Operator::Eq, |a: &Object<T>, b: &Object<T>| a.0 == b.0)
    }

    /// Makes `<` and `<=` use [`PartialOrd`].
    pub fn ordering(&mut self) -> &mut Self
    where
        T: PartialOrd,
    {
        self.operator(Operator::Lt, |a: &Object<T>, b: &Object<T>| a.0 < b.0)
            .operator(Operator::Le, |a: &Object<T>, b: &Object<T>| a.0 <= b.0)
    }

    /// Adds the method `clone`, unless the class has its own, and lets scripts assign to a
    /// [`view`](Self::view) of this class. A clone has no extra fields or attachments. This
    /// includes [`in_snapshots`](Self::in_snapshots).
    pub fn cloneable(&mut self) -> &mut Self
    where
        T: Clone + Send,
    {
        let clone = Erase::erase(|value: &Object<T>| value.clone());
        self.spec.assign = Some(Assign::new::<T>(clone));
        self.in_snapshots()
    }

    /// Lets snapshots clone the values that Lua owns. Otherwise an object that scripts can reach is
    /// an error when a snapshot is taken. The derive does this for a type that is `Clone`.
    pub fn in_snapshots(&mut self) -> &mut Self
    where
        T: Clone,
    {
        self.spec.copier.get_or_insert_with(|| Copier::new(T::clone));
        self
    }

    /// Does what [`in_snapshots`](Self::in_snapshots) does, with `copy` in the place of `Clone`.
    pub fn in_snapshots_with(&mut self, copy: fn(&T) -> T) -> &mut Self {
        self.spec.copier = Some(Copier::new(copy));
        self
    }

    /// Does what [`in_snapshots`](Self::in_snapshots) does, with no call for each object.
    #[doc(hidden)]
    pub fn copied_in_snapshots(&mut self) -> &mut Self
    where
        T: Copy,
    {
        self.spec.copier = Some(Copier::bitwise::<T>());
        self
    }

    /// Lets scripts add fields of their own to an object. Otherwise a name that the class does not
    /// have is an error, which suggests the nearest.
    pub fn extensible(&mut self) -> &mut Self {
        self.spec.is_open = true;
        self
    }

    /// Leaves out `delete` and `is_alive`, for a class such as a map, whose [`Operator::Index`] has
    /// to get every name.
    pub fn without_standard_methods(&mut self) -> &mut Self {
        self.spec.is_bare = true;
        self
    }

    /// Makes this class extend that of `B`, which is a part of `T`. Its objects get the fields,
    /// methods and operators of `B`, and are accepted wherever a `B` is.
    pub fn extends<B: UserData>(
        &mut self,
        get: impl Fn(&T) -> &B + Send + 'static,
        get_mut: impl Fn(&mut T) -> &mut B + Send + 'static,
    ) -> &mut Self {
        self.spec.base = Some((Needed::of::<B>(), Projection::writable(get, get_mut)));
        self
    }

    /// Makes the objects of this class pass for the `B` that they hold, as with
    /// [`extends`](Self::extends), but only for reading: what would change the `B` is an error, unless
    /// this class has its own member of that name. The engine's variants and saves take a copy of
    /// the `B`, if that is a value class.
    pub fn stands_for<B: UserData>(
        &mut self,
        get: impl Fn(&T) -> &B + Send + 'static,
    ) -> &mut Self {
        self.spec.base = Some((Needed::of::<B>(), Projection::new(get)));
        self
    }

    /// Reports the bytes that a value holds on the heap, so that they count against the memory cap.
    /// Several reports add up, a base's too. Each should be quick: it is asked after every write.
    /// If one is a capacity, see to it that [a snapshot's copy](Self::in_snapshots_with) keeps that.
    ///
    /// A write that takes the state past its cap happens, and then fails with a memory error. Further
    /// writes to such objects fail until there is room again.
    pub fn heap_size(&mut self, bytes: impl Fn(&T) -> usize + Send + 'static) -> &mut Self {
        self.add_heap(move |value, walk| walk.add_bytes(bytes(value)));
        self
    }

    /// Documents the item that was added last, for the [API description](crate::api). Before the
    /// first item, it documents the class.
    pub fn doc(&mut self, text: &str) -> &mut Self {
        self.spec.add_doc(text);
        self
    }

    /// Names the parameters of the function that was added last, without a method's object.
    pub fn parameters(&mut self, names: &[&str]) -> &mut Self {
        if let Some(overload) = self.spec.last_function().and_then(|it| it.overloads.last_mut()) {
            overload.parameters = names.iter().map(|name| (*name).to_owned()).collect();
        }
        self
    }
}

/// A type whose values scripts use as objects: see the [module](super).
///
/// A state declares the class when it first needs it. To return values of the type from callbacks,
/// and to take clones of them, add [`object_conversions!`](crate::object_conversions). The derive
/// does both.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a class",
    note = "add `#[derive(UserData)]` to it, or implement `UserData` by hand"
)]
pub trait UserData: Sized + 'static {
    /// The name that scripts and error messages know the class by.
    const NAME: &'static str;

    /// Says what scripts can do with the class.
    fn declare(class: &mut Class<Self>);
}

/// What the attribute `methods` makes of an `impl` block. The derive of [`UserData`] finds it by
/// itself, and a class that is declared by hand can call it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no `impl` block with `#[lua_safe::methods]`",
    note = "a generic class needs one, even if it is empty"
)]
pub trait Methods: Sized + 'static {
    /// Adds the block's functions and constants to the class.
    fn declare_methods(class: &mut Class<Self>)
    where
        Self: UserData;
}
