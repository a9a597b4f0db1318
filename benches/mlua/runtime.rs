//! A state of the Lua that the features have chosen, set up for speed. After the flag `-joff`, it
//! makes no native code.

use mlua::{Lua, Result};

pub fn new_state() -> Result<Lua> {
    let is_native = !std::env::args().any(|argument| argument == "-joff");
    let lua = Lua::new();
    #[cfg(feature = "luau")]
    {
        lua.set_compiler(mlua::chunk::Compiler::new().set_optimization_level(2));
        lua.enable_jit(is_native);
        // As in its sandbox, it may then take the standard functions for granted.
        lua.globals().set_safeenv(true);
    }
    if cfg!(feature = "luajit") && !is_native {
        lua.load("jit.off()").exec()?;
    }
    Ok(lua)
}
