// The references in a lent context are not 'static.

use lua_safe::{Context, Lua};

struct Frame<'a>(&'a str);

impl Context for Frame<'_> {
    type With<'a> = Frame<'a>;
}

fn main() -> lua_safe::Result<()> {
    let mut lua = Lua::new()?;
    let mut s = lua.scope();
    let text: &'static str = s.with_context(|_, frame: &mut Frame| Ok(frame.0))?;
    println!("{text}");
    Ok(())
}
