//! The three kinds of function that a class has, as scripts call them. Each knows its class by number.

use super::access::script_error;
use crate::raw::{
    Callee, ClassInfo, Exit, Offer, OfferResult, OverloadSet, Place, count_class_argument,
    was_called_with_colon,
};
use crate::{Error, Result, Scope};
use std::ptr;

pub(super) struct Method {
    pub(super) class: usize,
    pub(super) method: OverloadSet,
}

impl Callee for Method {
    #[inline(always)]
    fn call(&self, s: &mut Scope<'_>) -> Result<Exit> {
        self.method.call(s).map_err(|error| suggest_colon(s, self.class, &self.method, error))
    }

    fn has_shortcut(&self) -> bool {
        self.method.has_shortcut()
    }

    #[inline(always)]
    fn shortcut<'a>(&self, offer: Offer<'a>) -> OfferResult<'a> {
        self.method.shortcut(offer)
    }
}

/// The class of a function that may get the class's own value as an extra first argument.
#[derive(Clone, Copy)]
pub(super) struct OfClass {
    number: usize,
    /// The address of the class that has this value as its only object.
    outer: usize,
}

impl OfClass {
    pub(super) fn new(number: usize, outer: &ClassInfo) -> Self {
        OfClass { number, outer: ptr::from_ref(outer).addr() }
    }

    /// Whether a value of `class` is the class's own value.
    #[inline(always)]
    fn is_outer(self, class: &ClassInfo) -> bool {
        ptr::from_ref(class).addr() == self.outer
    }

    #[inline(always)]
    fn shortcut<'a>(self, function: &OverloadSet, mut offer: Offer<'a>) -> OfferResult<'a> {
        offer.skip_class(|first| self.is_outer(first.class()));
        function.shortcut(offer)
    }
}

pub(super) struct OnClass {
    pub(super) of: OfClass,
    pub(super) function: OverloadSet,
}

impl Callee for OnClass {
    #[inline(always)]
    fn call(&self, s: &mut Scope<'_>) -> Result<Exit> {
        call_on_class(s, s.frame.state().classes.numbered(self.of.number), &self.function)
    }

    fn has_shortcut(&self) -> bool {
        self.function.has_shortcut()
    }

    #[inline(always)]
    fn shortcut<'a>(&self, offer: Offer<'a>) -> OfferResult<'a> {
        self.of.shortcut(&self.function, offer)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Constructor {
    of: OfClass,
    has_shortcut: bool,
}

impl Constructor {
    pub(super) fn new(of: OfClass, class: &ClassInfo) -> Self {
        let has_shortcut =
            class.behaviour.constructor.as_ref().is_some_and(OverloadSet::has_shortcut);
        Constructor { of, has_shortcut }
    }

    pub(super) fn has_class_argument(&self, s: &Scope<'_>) -> bool {
        s.frame.class_of(Place::Slot(0)).is_some_and(|class| self.of.is_outer(class))
    }
}

impl Callee for Constructor {
    #[inline(always)]
    fn call(&self, s: &mut Scope<'_>) -> Result<Exit> {
        let class = s.frame.state().classes.numbered(self.of.number);
        match &class.behaviour.constructor {
            Some(constructor) => call_on_class(s, class, constructor),
            None => {
                Err(script_error(format!("the class {} has no constructor", class.behaviour.name)))
            }
        }
    }

    fn has_shortcut(&self) -> bool {
        self.has_shortcut
    }

    #[inline(always)]
    fn shortcut<'a>(&self, offer: Offer<'a>) -> OfferResult<'a> {
        match &offer.state().classes.numbered(self.of.number).behaviour.constructor {
            Some(constructor) => self.of.shortcut(constructor, offer),
            None => offer.decline(),
        }
    }
}

/// Suggests a colon where a method seems to have been called with a dot: the first argument is not
/// the object, or the last argument is missing.
#[cold]
fn suggest_colon(s: &Scope<'_>, number: usize, method: &OverloadSet, error: Error) -> Error {
    let class = s.frame.state().classes.numbered(number);
    let has_object = s.frame.class_of(Place::Slot(0)).is_some_and(|it| it.is_a(class.rust_type()));
    let lacks_last = error.argument() == Some(s.frame.arguments() + 1);
    if (has_object && !lacks_last) || was_called_with_colon(s) {
        return error;
    }
    error.followed_by(format_args!("; did you mean ':{}', with a colon?", method.name()))
}

/// Calls a function of the class, whether the script has used a dot or a colon.
#[inline(always)]
fn call_on_class(s: &mut Scope<'_>, class: &ClassInfo, function: &OverloadSet) -> Result<Exit> {
    let had_class = s.frame.drop_class_argument(class);
    function.call(s).map_err(|error| if had_class { count_class_argument(s, error) } else { error })
}
