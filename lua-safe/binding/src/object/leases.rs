//! The references that an async method takes, as parameters.

use super::class::UserData;
use super::describe::class_type;
use crate::api::{Api, LuaType};
use crate::borrow::{before_open_read, before_open_write};
use crate::raw::{Lease, Refusal};
use crate::{Error, ErrorKind, FromLua, Local, Result, Scope};

impl<T: UserData, const WRITE: bool> FromLua for Lease<T, WRITE>
where
    Self: Send,
{
    fn lua_type(api: &mut Api) -> LuaType {
        class_type::<T>(api)
    }

    fn from_lua<'s>(value: Local<'s>, s: &mut Scope<'s>) -> Result<Self> {
        let object = s.claim::<T>(value, WRITE)?.object();
        if WRITE {
            before_open_write(s, object)?;
        } else if object.needs_read_hooks() {
            before_open_read(s, object)?;
        }
        s.frame.lease(object)?.map_err(|refused| match refused.reason {
            Refusal::NotOwned => Error::new(
                ErrorKind::Borrow,
                format!(
                    "this {} is shared, keyed or inside another object, so an async method cannot \
                     borrow it; the method has to take a clone, or its `Arc` or key as `this`",
                    T::NAME
                ),
            ),
            _ => refused.into(),
        })
    }
}
