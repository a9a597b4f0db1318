use lua_safe::Lua;

async fn play(lua: &mut Lua) {
    let mut s = lua.scope();
    let name: &str = s.global("name").unwrap();
    let () = lua.eval_async("name = nil; collectgarbage()").await.unwrap();
    println!("{name}");
}

fn main() {
    let _ = play;
}
