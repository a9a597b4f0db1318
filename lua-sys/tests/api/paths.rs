//! Paths are UTF-8 on every system, also in a state that has no host to load its files.

use lua_sys::*;
use std::ffi::CString;

#[test]
fn source_and_bytecode_load_from_a_path_in_any_alphabet() {
    let path = format!("{}/für игра 遊戲.lua", env!("CARGO_TARGET_TMPDIR"));
    let name = CString::new(path.as_str()).unwrap();
    // Text mode would change these bytes in the bytecode.
    std::fs::write(&path, r"return '\r\n\26'").unwrap();
    unsafe {
        let l = luaL_newstate();
        luaL_openlibs(l);
        lua_pushstring(l, name.as_ptr());
        lua_setglobal(l, c"path".as_ptr());
        let script = cr"
            assert(dofile(path) == '\r\n\26')
            local bytecode = string.dump(assert(loadfile(path)))
            local file = assert(io.open(path, 'wb'))
            assert(file:write(bytecode) and file:close())
            assert(dofile(path) == '\r\n\26')";
        assert_eq!(luaL_dostring(l, script.as_ptr()), 0);
        lua_close(l);
    }
    assert!(std::fs::read(&path).unwrap().starts_with(b"\x1BLua"));
}
