//! A reference implementation of `slots.rs` on the public C API, and a property test that runs
//! both and compares them.

use super::calls::Collect;
use super::error::Result;
use super::frame::Frame;
use super::hooks::FileLoader;
use super::types::{Peek, Place, Scalar, Type};
use super::view::Scope;
use super::vm::{Level, MovableVm};
use lua_sys::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::ffi::c_int;

/// All that can be seen of a value.
#[derive(Debug, PartialEq)]
enum Seen {
    Nil,
    Boolean(bool),
    Bits(u64),
    Bytes(Vec<u8>),
    Object(Type, usize),
}

/// A state's running frame, through the C API alone. No memory limit is set, no finalizer exists,
/// and every key is valid, so none of these calls raises.
struct Plain(*mut lua_State);

impl Plain {
    fn top(&self) -> u32 {
        // SAFETY: see the type.
        unsafe { lua_gettop(self.0) as u32 }
    }

    fn see(&self, index: u32) -> Seen {
        let (l, index) = (self.0, index as c_int + 1);
        // SAFETY: see the type.
        unsafe {
            match lua_type(l, index) {
                LUA_TNIL => Seen::Nil,
                LUA_TBOOLEAN => Seen::Boolean(lua_toboolean(l, index) != 0),
                LUA_TNUMBER => Seen::Bits(lua_tonumber(l, index).to_bits()),
                LUA_TSTRING => {
                    let mut length = 0;
                    let bytes = lua_tolstring(l, index, &mut length);
                    Seen::Bytes(std::slice::from_raw_parts(bytes.cast(), length).to_vec())
                }
                tag => Seen::Object(Type::from_tag(tag), lua_topointer(l, index).addr()),
            }
        }
    }

    fn push(&self, value: &Sample) {
        // SAFETY: see the type.
        unsafe {
            assert!(lua_checkstack(self.0, 4) != 0);
            match value.peek() {
                Peek::Scalar(Scalar::Boolean(value)) => lua_pushboolean(self.0, value.into()),
                Peek::Scalar(Scalar::Number(value)) => lua_pushnumber(self.0, value),
                Peek::Bytes(bytes) => lua_pushlstring(self.0, bytes.as_ptr().cast(), bytes.len()),
                _ => lua_pushnil(self.0),
            }
        }
    }

    fn take(&self) -> Seen {
        let seen = self.see(self.top() - 1);
        // SAFETY: see the type.
        unsafe { lua_pop(self.0, 1) };
        seen
    }

    fn get(&self, table: c_int, key: &Sample) -> Seen {
        self.push(key);
        // SAFETY: see the type.
        unsafe { lua_rawget(self.0, table) };
        self.take()
    }

    fn set(&self, table: c_int, key: &Sample, value: &Sample) {
        self.push(key);
        self.push(value);
        // SAFETY: see the type.
        unsafe { lua_rawset(self.0, table) };
    }

    fn entries(&self, table: c_int) -> Vec<(Seen, Seen)> {
        let mut entries = Vec::new();
        self.push(&Sample::Scalar(Scalar::Nil));
        // SAFETY: see the type.
        while unsafe { lua_next(self.0, table) } != 0 {
            let value = self.take();
            entries.push((self.see(self.top() - 1), value));
        }
        entries
    }
}

fn see(frame: &Frame<'_>, index: u32) -> Seen {
    let place = Place::Slot(index);
    match frame.peek(place) {
        Peek::Scalar(Scalar::Nil) => Seen::Nil,
        Peek::Scalar(Scalar::Boolean(value)) => Seen::Boolean(value),
        Peek::Scalar(Scalar::Number(value)) => Seen::Bits(value.to_bits()),
        Peek::Bytes(bytes) => Seen::Bytes(bytes.to_vec()),
        Peek::Other => Seen::Object(frame.type_of(place), frame.address(place)),
    }
}

struct NoFiles;

impl FileLoader for NoFiles {
    fn load(_: &mut Scope<'_>, _: Option<&[u8]>) -> c_int {
        unreachable!("the test runs no script")
    }
}

fn push(frame: &mut Frame<'_>, value: Peek<'_>) -> Result<()> {
    match value {
        Peek::Scalar(scalar) => frame.push_scalar(scalar),
        Peek::Bytes(bytes) => frame.push_bytes(bytes),
        Peek::Other => unreachable!("a sample is a scalar or a string"),
    }
}

fn take(frame: &mut Frame<'_>) -> Seen {
    let seen = see(frame, frame.top() - 1);
    frame.pop(1);
    seen
}

#[derive(Clone, Debug)]
enum Sample {
    Scalar(Scalar),
    Bytes(Vec<u8>),
}

impl Sample {
    fn peek(&self) -> Peek<'_> {
        match self {
            Sample::Scalar(scalar) => Peek::Scalar(*scalar),
            Sample::Bytes(bytes) => Peek::Bytes(bytes),
        }
    }
}

#[derive(Clone, Debug)]
enum Step {
    Push(Sample),
    Pop,
    SetInline(usize, Sample),
    SetPlain(usize, Sample),
    Collect,
}

fn key() -> impl Strategy<Value = Sample> {
    let number = |n| Sample::Scalar(Scalar::Number(n));
    prop_oneof![
        4 => (-1..12).prop_map(move |n| number(f64::from(n))),
        1 => prop::sample::select(vec![-0.0, 0.5, 4294967297.0, 4294967295.0, f64::INFINITY]).prop_map(number),
        1 => prop::num::f64::NORMAL.prop_map(number),
        3 => prop::collection::vec(any::<u8>(), 0..20).prop_map(Sample::Bytes),
        1 => prop::collection::vec(any::<u8>(), 120..=128).prop_map(Sample::Bytes),
    ]
}

fn step() -> impl Strategy<Value = Step> {
    let value = || {
        let plain =
            prop::sample::select(vec![Scalar::Nil, Scalar::Boolean(true), Scalar::Boolean(false)]);
        prop_oneof![key(), plain.prop_map(Sample::Scalar)]
    };
    prop_oneof![
        2 => value().prop_map(Step::Push),
        1 => Just(Step::Pop),
        4 => (0..16_usize, value()).prop_map(|(key, value)| Step::SetInline(key, value)),
        4 => (0..16_usize, value()).prop_map(|(key, value)| Step::SetPlain(key, value)),
        1 => Just(Step::Collect),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_inline_path_agrees_with_the_c_api(
        seed in prop_oneof![Just(0), any::<u64>()],
        keys in prop::collection::vec(key(), 16),
        steps in prop::collection::vec(step(), 1..60),
    ) {
        let mut lua = MovableVm::new::<NoFiles>(Level::Sandbox, seed)?;
        let mut guard = lua.open();
        let s = guard.view();
        // Slot 0 is written both ways, and slot 1 through the C API only.
        s.frame.push_table(0, 0)?;
        s.frame.push_table(0, 0)?;
        s.frame.pin(1);
        let (plain, table) = (Plain(s.raw_state()), Place::Slot(0));
        for step in &steps {
            match step {
                Step::Push(value) => {
                    push(&mut s.frame, value.peek())?;
                    plain.push(value);
                    prop_assert_eq!(see(&s.frame, s.frame.top() - 1), plain.see(plain.top() - 2));
                }
                Step::Pop => s.frame.truncate(plain.top() - 1),
                Step::SetInline(key, value) => {
                    let (key, peek) = (&keys[*key], value.peek());
                    let is_stored = match peek {
                        Peek::Scalar(scalar) => s.frame.set_scalar_hit(table, key.peek(), scalar, true),
                        _ => {
                            push(&mut s.frame, peek)?;
                            let is_stored = s.frame.set_hit(table, key.peek(), Place::Slot(plain.top() - 1), true);
                            s.frame.pop(1);
                            is_stored
                        }
                    };
                    prop_assert!(is_stored || plain.get(2, key) == Seen::Nil, "a present key was missed");
                    if !is_stored {
                        s.frame.push_copy(table)?;
                        push(&mut s.frame, key.peek())?;
                        push(&mut s.frame, peek)?;
                        s.frame.assign(true)?;
                    }
                    plain.set(2, key, value);
                }
                Step::SetPlain(key, value) => [1, 2].into_iter().for_each(|table| plain.set(table, &keys[*key], value)),
                Step::Collect => s.frame.collect(Collect::All).map(drop)?,
            }

            let frame = &mut s.frame;
            prop_assert_eq!(frame.top(), plain.top());
            for index in 0..frame.top() {
                prop_assert_eq!(see(frame, index), plain.see(index));
            }
            for key in &keys {
                prop_assert!(frame.push_hit(table, key.peek(), true)?);
                prop_assert_eq!(take(frame), plain.get(2, key));
            }
            let (mut entries, mut position) = (Vec::new(), 0);
            while frame.push_entry(table, &mut position)? {
                let value = take(frame);
                entries.push((take(frame), value));
            }
            prop_assert_eq!(entries, plain.entries(1));
        }
    }
}
