use lua_safe::FromLua;

struct Socket;

#[derive(FromLua)]
struct Player {
    #[lua(skip)]
    socket: Socket,
    #[lua(default = "many")]
    lives: u8,
}

fn main() {}
