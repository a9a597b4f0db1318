use lua_safe::Lua;

async fn length(name: &str) -> usize {
    name.len()
}

fn main() {
    let mut lua = Lua::new().unwrap();
    lua.scope().register("length", length).unwrap();
}
