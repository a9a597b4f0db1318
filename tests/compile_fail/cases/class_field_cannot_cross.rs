#[derive(lua_safe::UserData)]
struct Npc {
    log: std::fs::File,
}

fn main() {}
