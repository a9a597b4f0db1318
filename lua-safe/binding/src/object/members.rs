//! The members of a class, as its builder collects them.

use super::access::clone_of;
use super::overloads::{Overload, Untyped};
use crate::api::{Api, LuaType, Signature};
use crate::borrow::{acquire, after_write, before_write, short_name};
use crate::raw::{Claim, Exit, Frame, Member, Overwrite, Peek, Projection};
use crate::{FromLua, Local, Result, Scope, ToLua};

type Describe = fn(&mut Api) -> LuaType;
type Push = Box<dyn FnOnce(&mut Frame<'_>) -> Result<()>>;
type Shortcut = Box<dyn FnOnce(&mut Member)>;

/// A method, a function, a constructor or an operator.
#[derive(Default)]
pub(super) struct Function {
    pub(super) name: String,
    pub(super) doc: String,
    pub(super) overloads: Vec<Overload>,
}

pub(super) struct Constant {
    pub(super) name: String,
    pub(super) doc: String,
    pub(super) lua_type: Describe,
    /// The value as Lua source, if it is a plain one.
    pub(super) literal: Option<String>,
    pub(super) push: Push,
}

impl Constant {
    pub(super) fn new<V: ToLua + 'static>(name: &str, value: V) -> Constant {
        Constant {
            name: name.to_owned(),
            doc: String::new(),
            lua_type: V::lua_type,
            literal: crate::recording::literal(V::__peek(&value)),
            push: Box::new(move |frame| frame.push(value)),
        }
    }
}

/// Runs `write` on the value of the object in slot `index`, with all that goes with a write.
fn write_to<T: 'static>(s: &mut Scope<'_>, index: u32, write: impl FnOnce(&mut T)) -> Result<()> {
    let mut claim: Claim<'_> = s.claim_slot::<T>(index, true)?;
    let object = claim.object();
    if object.needs_write_hooks() {
        before_write(s, object)?;
    }
    acquire(s, &mut claim)?;
    write(claim.get_mut());
    drop(claim);
    if object.needs_write_hooks() { after_write(s, index) } else { Ok(()) }
}

/// What a cloneable class can do.
pub(super) struct Assign {
    pub(super) clone: Option<Overload>,
    /// Gives the object in one slot a clone of the value in another.
    pub(super) overwrite: Overwrite,
}

impl Assign {
    pub(super) fn new<T: Clone + 'static>(clone: Overload) -> Assign {
        let overwrite: Overwrite = |s, target, source| {
            let value: T = clone_of(Local::at(&s.frame, source), s)?;
            write_to(s, target, |field| *field = value)
        };
        Assign { clone: Some(clone), overwrite }
    }
}

/// A field, a view or a computed property.
pub(super) struct Field {
    pub(super) name: String,
    pub(super) doc: String,
    pub(super) is_computed: bool,
    /// Each takes the object.
    pub(super) getters: Vec<Overload>,
    /// Each takes the object and the value.
    pub(super) setters: Vec<Overload>,
    pub(super) view: Option<(Projection, Describe)>,
    /// Each installs an accessor that the interpreter calls without a call frame.
    pub(super) shortcuts: Vec<Shortcut>,
}

fn overload(
    describe: fn(&mut Api) -> Signature,
    body: impl Fn(&mut Scope<'_>) -> Result<Exit> + Send + 'static,
) -> Overload {
    Overload { body: Box::new(Untyped(body)), describe, parameters: Vec::new() }
}

impl Field {
    fn new(name: &str) -> Field {
        Field {
            name: name.to_owned(),
            doc: String::new(),
            is_computed: false,
            getters: Vec::new(),
            setters: Vec::new(),
            view: None,
            shortcuts: Vec::new(),
        }
    }

    pub(super) fn computed(name: &str) -> Field {
        Field { is_computed: true, ..Field::new(name) }
    }

    pub(super) fn view<U: 'static>(name: &str, projection: Projection) -> Field {
        Field { view: Some((projection, class_named::<U>)), ..Field::new(name) }
    }

    pub(super) fn readable<T: 'static, U: ToLua + Clone + 'static>(
        name: &str,
        get: impl Fn(&T) -> &U + Clone + Send + 'static,
    ) -> Field {
        let (mut field, shortcut) = (Field::new(name), get.clone());
        field.shortcuts.push(Box::new(|member| {
            member.read_with(
                #[inline(always)]
                move |object: &T| match U::__peek(shortcut(object)) {
                    Peek::Scalar(scalar) => Some(scalar),
                    _ => None,
                },
            )
        }));
        let describe = |api: &mut Api| Signature::new(Vec::new(), vec![U::lua_type(api)]);
        field.getters.push(overload(describe, move |s| {
            let mut claim = s.claim_slot::<T>(0, false)?;
            acquire(s, &mut claim)?;
            let value = get(claim.get());
            match U::__peek(value) {
                Peek::Other => {
                    let value = value.clone();
                    drop(claim);
                    s.frame.start_copying();
                    s.frame.push(value)?;
                }
                plain => s.frame.push(plain)?,
            }
            Ok(Exit::Return(1))
        }));
        field
    }

    pub(super) fn writable<T: 'static, U: FromLua + 'static>(
        mut self,
        get_mut: impl Fn(&mut T) -> &mut U + Clone + Send + 'static,
    ) -> Field {
        let shortcut = get_mut.clone();
        // The `Drop` of an overwritten value is the user's code, which needs a call frame.
        if !std::mem::needs_drop::<U>() {
            self.shortcuts.push(Box::new(|member| {
                member.write_with(
                    #[inline(always)]
                    move |object: &mut T, new| {
                        *shortcut(object) = U::__from_scalar(new)?;
                        Some(())
                    },
                )
            }));
        }
        let describe =
            |api: &mut Api| Signature::new(vec![LuaType::Any, U::lua_type(api)], Vec::new());
        self.setters.push(overload(describe, move |s| {
            let value =
                <U as crate::convert::Read>::read(s, 1, 2).map_err(|error| error.in_list(1))?;
            write_to(s, 0, |object| *get_mut(object) = value)?;
            Ok(Exit::Return(0))
        }));
        self
    }
}

/// The type of the objects of `T`, whose class may be declared only later.
pub(crate) fn class_named<T>(api: &mut Api) -> LuaType {
    api.announce::<T>(short_name::<T>())
}
