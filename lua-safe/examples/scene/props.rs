//! Two classes that scripts make for themselves: a shared object, and a plain value.

use lua_safe::engine::Vector3;
use lua_safe::object::{Class, Object, UserData};
use lua_safe::{Local, Result, Scope};
use std::sync::{Arc, Mutex};

const CURVES: [&str; 4] =
    ["BEZIER_CURVE", "CATMULL_ROM_CURVE", "LINEAR_CURVE", "CATMULL_ROM_FULL_CURVE"];

pub fn register(s: &mut Scope<'_>) -> Result<()> {
    s.register_class::<Text>()?;
    s.register_class::<Spline>()?;
    CURVES.iter().zip(0..).try_for_each(|(name, mode)| s.register_constant(name, mode))
}

/// The host could hold on to one, so a variant has it as a `Ptr`.
#[derive(Default)]
struct Text {
    text: String,
}

impl UserData for Text {
    const NAME: &str = "Text";

    fn declare(class: &mut Class<Self>) {
        class.doc("A label.").extensible().heap_size(|label| label.text.capacity());
        class.constructor(|| Arc::new(Mutex::new(Text::default())));
        // Scripts cannot delete a shared object unless its class lets them.
        class.method("delete", |s: &mut Scope, label: Local<Object<Text>>| s.delete_object(label));
        class.field("text", |label| &label.text, |label| &mut label.text);
        class.method("GetText", |label: &Text| label.text.clone());
        class.method("SetText", |label: &mut Text, text: String| label.text = text);
        class.parameters(&["text"]);
    }
}

/// Lua owns it, so a variant has it as a `VoidPtr`.
#[derive(Clone)]
struct Spline {
    mode: u8,
    knots: Vec<Vector3>,
}
lua_safe::object_conversions!(Spline);

fn check_mode(mode: u8) -> Result<u8> {
    match usize::from(mode) < CURVES.len() {
        true => Ok(mode),
        false => Err(format!("expected one of {}, got {mode}", CURVES.join(", ")).into()),
    }
}

impl UserData for Spline {
    const NAME: &str = "Spline";

    fn declare(class: &mut Class<Self>) {
        class.doc("Points, and how a curve goes through them.");
        class.heap_size(|spline| spline.knots.capacity() * size_of::<Vector3>());
        class.constructor(|mode: Option<u8>| {
            check_mode(mode.unwrap_or(0)).map(|mode| Spline { mode, knots: Vec::new() })
        });
        class.parameters(&["mode"]);
        class.constructor(|other: &Spline| other.clone()).parameters(&["other"]);

        let get = |spline: &Spline| spline.mode;
        let set = |spline: &mut Spline, mode: u8| check_mode(mode).map(|mode| spline.mode = mode);
        class.getter("interpolationMode", get).setter("interpolationMode", set);
        class.method("GetInterpolationMode", get);
        class.method("SetInterpolationMode", set).parameters(&["mode"]);
        class.method("AddKnot", |spline: &mut Spline, knot: Vector3| spline.knots.push(knot));
        class.parameters(&["knot"]);
        class.method("GetKnot", |spline: &Spline, index: usize| spline.knots.get(index).copied());
        class.parameters(&["index"]).doc("Counts from 0.");
    }
}
