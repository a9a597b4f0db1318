use lua_safe::{Lua, Scope, future::Await};

fn main() {
    let mut lua = Lua::new().unwrap();
    let load = |s: &mut Scope| {
        Await(async move {
            std::future::ready(()).await;
            s.set_global("loaded", true)
        })
    };
    lua.scope().register("load", load).unwrap();
}
