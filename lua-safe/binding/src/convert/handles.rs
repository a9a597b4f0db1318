//! Handles, which stand for the value itself.

use super::{FromLua, ToLua, pushes};
use crate::api::{Api, LuaType};
use crate::raw::Frame;
use crate::{Kind, Local, Owned, Result, Scope};

impl<K: Kind> ToLua for Local<'_, K> {
    fn lua_type(api: &mut Api) -> LuaType {
        K::lua_type(api)
    }

    pushes!(|this, frame| frame.push_copy(frame.place(this)?));
}

impl<K: Kind> ToLua for &Owned<K> {
    fn lua_type(api: &mut Api) -> LuaType {
        K::lua_type(api)
    }

    pushes!(|this, frame| frame.push_copy(frame.place(this)?));
}

impl<K: Kind> ToLua for Owned<K> {
    fn lua_type(api: &mut Api) -> LuaType {
        K::lua_type(api)
    }

    pushes!(|this, frame| frame.push(&this));
}

impl<K: Kind> FromLua for Owned<K> {
    fn lua_type(api: &mut Api) -> LuaType {
        K::lua_type(api)
    }

    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        let place = s.frame.place(value)?;
        K::check(&s.frame, place)?;
        s.frame.keep(place)
    }
}
