// A future is 'static, so it cannot hold what a scope lent. It is also Send, which no scope is.

use lua_safe::{Lua, Scope, future::Await};

fn main() {
    let mut lua = Lua::new().unwrap();
    let load = |s: &mut Scope| {
        let level: &str = s.global("level").unwrap();
        Await(async move {
            std::future::ready(()).await;
            level.len()
        })
    };
    lua.scope().register("load", load).unwrap();
}
