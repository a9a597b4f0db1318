use lua_safe::{Lua, Scope};

fn main() {
    let mut lua = Lua::new().unwrap();
    let mut gold = 0_u32;
    let _later = lua.scope().lend(&mut gold, |s: &mut Scope| {
        let mut gold = s.host_mut::<u32>().unwrap();
        Ok(async move {
            std::future::ready(()).await;
            *gold += 1;
        })
    });
}
