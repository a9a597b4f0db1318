//! The functions of a class, and the choice among overloads.

use crate::api::{self, Api};
use crate::callback::{Signature, Typed};
use crate::raw::{Body, Callee, Exit, Fit, Offer, OfferResult, OverloadSet, Place};
use crate::{Error, Result, Scope};

/// How many argument types an error lists.
const MOST_LISTED: u32 = 12;

impl<F: Signature<Sig> + Send, Sig> Body for Typed<F, Sig> {
    fn fit(&self, s: &mut Scope<'_>, count: u32) -> Fit {
        F::fit(s, count)
    }

    fn fits_one(&self, s: &mut Scope<'_>, index: u32) -> bool {
        F::fits_one(s, index)
    }

    fn takes_nothing(&self) -> bool {
        F::takes_nothing()
    }
}

/// A body that reads its arguments itself.
pub(super) struct Untyped<F>(pub(super) F);

impl<F: Fn(&mut Scope<'_>) -> Result<Exit> + Send> Body for Untyped<F> {
    fn fit(&self, _: &mut Scope<'_>, _: u32) -> Fit {
        Fit::Yes
    }

    fn fits_one(&self, _: &mut Scope<'_>, _: u32) -> bool {
        true
    }
}

impl<F: Fn(&mut Scope<'_>) -> Result<Exit>> Callee for Untyped<F> {
    fn call(&self, s: &mut Scope<'_>) -> Result<Exit> {
        self.0(s)
    }
}

/// One way to call a function.
#[allow(missing_debug_implementations, reason = "only a sealed trait names it")]
pub struct Overload {
    pub(super) body: Box<dyn Body>,
    pub(super) describe: fn(&mut Api) -> api::Signature,
    pub(super) parameters: Vec<String>,
}

mod sealed {
    pub trait Erase<Sig> {
        fn erase(this: Self) -> super::Overload;
    }
}
pub(super) use sealed::Erase;

/// A closure or function that a [`Class`](super::Class) takes: any [callback](crate::callback) that
/// is `Send`. `Sig` is always inferred. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be called from Lua",
    note = "annotate each parameter, after an optional `&mut Scope`: a `FromLua` type, `&str`, `&[u8]`, a `Local`, or a reference to a class",
    note = "so write `&str` for `&String`, `Vec<T>` for `&[T]`, `Local<Table>` for `Table`, and `a: A, b: B` for a tuple; a lent value comes from `s.host()`",
    note = "return a `ToLua` value or a tuple, plain or in `lua_safe::Result`; `Error::external` wraps another error"
)]
pub trait ClassFunction<Sig>: Erase<Sig> {}

impl<Sig, F: Erase<Sig>> ClassFunction<Sig> for F {}

impl<Sig: 'static, F: Signature<Sig> + Send> Erase<Sig> for F {
    fn erase(this: Self) -> Overload {
        let body = Box::new(Typed::<F, Sig>::new(this));
        Overload { body, describe: F::describe, parameters: Vec::new() }
    }
}

impl OverloadSet {
    pub(super) fn new(name: &str, overloads: Vec<Overload>) -> Option<OverloadSet> {
        let bodies: Vec<_> = overloads.into_iter().map(|overload| overload.body).collect();
        (!bodies.is_empty()).then(|| OverloadSet { name: name.to_owned(), bodies })
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn takes_argument(&self, s: &mut Scope<'_>, index: u32) -> bool {
        self.bodies.iter().any(|body| body.fits_one(s, index))
    }

    #[inline(always)]
    pub(super) fn call(&self, s: &mut Scope<'_>) -> Result<Exit> {
        self.call_with(s, s.frame.arguments())
    }

    /// The choice among overloads takes a frame, unless there are no arguments and the first takes none.
    pub(super) fn has_shortcut(&self) -> bool {
        match &self.bodies[..] {
            [only] => only.has_shortcut(),
            several => several.first().is_some_and(|first| first.takes_nothing()),
        }
    }

    #[inline(always)]
    pub(super) fn shortcut<'a>(&self, offer: Offer<'a>) -> OfferResult<'a> {
        match &self.bodies[..] {
            [only] => only.shortcut(offer),
            _ => self.shortcut_of_several(offer),
        }
    }

    /// Apart, so that a function with no overloads does not pay for it.
    #[cold]
    #[inline(never)]
    fn shortcut_of_several<'a>(&self, offer: Offer<'a>) -> OfferResult<'a> {
        match self.bodies.first() {
            Some(first) if offer.is_empty() => first.shortcut(offer),
            _ => offer.decline(),
        }
    }

    /// Only the first `count` arguments take part in the choice.
    #[inline(always)]
    pub(super) fn call_with(&self, s: &mut Scope<'_>, count: u32) -> Result<Exit> {
        match &self.bodies[..] {
            [only] => only.call(s),
            _ => self.choose(s, count)?.call(s),
        }
    }

    /// Picks the first overload that fits. Failing that, it picks one whose own error is the most
    /// precise: the first that takes these types, or the only one that takes this many arguments.
    fn choose(&self, s: &mut Scope<'_>, count: u32) -> Result<&dyn Body> {
        let (mut of_type, mut near, mut near_count) = (None, None, 0);
        for body in &self.bodies {
            match body.fit(s, count) {
                Fit::Yes => return Ok(&**body),
                Fit::OnlyInType => of_type = of_type.or(Some(&**body)),
                Fit::OnlyInNumber => (near, near_count) = (Some(&**body), near_count + 1),
                Fit::No => {}
            }
        }
        of_type.or(near.filter(|_| near_count == 1)).ok_or_else(|| self.none_fits(s, count))
    }

    #[cold]
    fn none_fits(&self, s: &Scope<'_>, count: u32) -> Error {
        let listed = (0..count.min(MOST_LISTED)).map(|index| s.frame.kind_name(Place::Slot(index)));
        let types = listed.chain((count > MOST_LISTED).then(|| "...".to_owned()));
        let types = types.collect::<Vec<_>>().join(", ");
        Error::new(
            crate::ErrorKind::Conversion,
            format!("no overload of '{}' takes ({types})", self.name),
        )
    }
}
