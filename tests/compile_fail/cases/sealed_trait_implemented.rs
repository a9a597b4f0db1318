// Users cannot add a kind of handle.

struct Mine;

impl lua_safe::Kind for Mine {}

fn main() -> lua_safe::Result<()> {

    Ok(())
}
