use lua_safe::{Lua, future::Await};

fn main() {
    let mut lua = Lua::new().unwrap();
    lua.scope().register("length", |name: &str| Await(async move { name.len() })).unwrap();
}
