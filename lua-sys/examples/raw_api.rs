//! A bouncing box on the C API alone: globals, a callback with an upvalue, and protected calls.
//! `bouncing_box` is the same program on lua-safe.

use lua_sys::*;
use std::ffi::{CStr, c_int};
use std::process::ExitCode;

const SCRIPT: &str = r#"
local vx, vy = randvelocity(0.4)

local function bounce(position, velocity, min, max)
  position = position + velocity
  if position > max then return 2 * max - position, -velocity end
  if position < min then return 2 * min - position, -velocity end
  return position, velocity
end

function update()
  BoxX, vx = bounce(BoxX, vx, MIN_WIDTH, MAX_WIDTH)
  BoxY, vy = bounce(BoxY, vy, MIN_HEIGHT, MAX_HEIGHT)
end
"#;

const GLOBALS: [(&CStr, f64); 6] = [
    (c"BoxX", 1.0),
    (c"BoxY", 0.0),
    (c"MIN_WIDTH", -1.0),
    (c"MAX_WIDTH", 1.0),
    (c"MIN_HEIGHT", -1.5),
    (c"MAX_HEIGHT", 1.5),
];

fn main() -> ExitCode {
    // SAFETY: it has no requirements, and never raises.
    let l = unsafe { luaL_newstate() };
    if l.is_null() {
        eprintln!("error: not enough memory");
        return ExitCode::FAILURE;
    }

    // SAFETY: the state is open until the last call, and each step leaves the stack empty.
    unsafe {
        let is_ready = protect(l, set_up) && show(l);
        if is_ready {
            for _ in 0..10 {
                protect(l, update);
                show(l);
            }
        }
        lua_close(l);
        if is_ready { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}

/// Runs `step` where it can raise, and prints its error. `l` must be an open state.
unsafe fn protect(l: *mut lua_State, step: lua_CFunction) -> bool {
    // SAFETY: `step` ignores its argument.
    unsafe { protect_with(l, step, &mut ()) }
}

/// As [`protect`], for a `step` that takes a pointer to a `T` as its argument.
unsafe fn protect_with<T>(l: *mut lua_State, step: lua_CFunction, data: &mut T) -> bool {
    // SAFETY: nothing here raises, since `lua_tostring` allocates only for a number. The message
    // is popped after its last use.
    unsafe {
        if lua_cpcall(l, step, (&raw mut *data).cast()) == 0 {
            return true;
        }
        let is_text = lua_type(l, -1) == LUA_TSTRING;
        let message = if is_text { lua_tostring(l, -1) } else { luaL_typename(l, -1) };
        eprintln!("error: {}", CStr::from_ptr(message).to_string_lossy());
        lua_pop(l, 1);
        false
    }
}

/// Prints the position, outside any callback: `println!` can panic. `l` must be an open state.
unsafe fn show(l: *mut lua_State) -> bool {
    let mut position = [0.0_f64; 2];
    // SAFETY: this is the type that `read_position` takes.
    let is_read = unsafe { protect_with(l, read_position, &mut position) };
    if is_read {
        println!("x = {:.3}  y = {:.3}", position[0], position[1]);
    }
    is_read
}

// Lua calls the functions below with room for their few values. None of them holds anything that
// needs dropping, or can panic, so an error may jump over them.

unsafe extern "C-unwind" fn set_up(l: *mut lua_State) -> c_int {
    // SAFETY: as above; a userdata is aligned for a `u32`.
    unsafe {
        luaL_openlibs(l);
        for (name, value) in GLOBALS {
            lua_pushnumber(l, value);
            lua_setglobal(l, name.as_ptr());
        }

        lua_newuserdata(l, size_of::<u32>()).cast::<u32>().write(2024);
        lua_pushcclosure(l, randvelocity, 1);
        lua_setglobal(l, c"randvelocity".as_ptr());

        if luaL_loadbuffer(l, SCRIPT.as_ptr().cast(), SCRIPT.len(), c"@box.lua".as_ptr()) != 0 {
            return lua_error(l);
        }
        lua_call(l, 0, 0);
    }
    0
}

unsafe extern "C-unwind" fn update(l: *mut lua_State) -> c_int {
    // SAFETY: as above.
    unsafe {
        lua_getglobal(l, c"update".as_ptr());
        lua_call(l, 0, 0);
    }
    0
}

unsafe extern "C-unwind" fn read_position(l: *mut lua_State) -> c_int {
    // SAFETY: as above; the argument is the array that `show` lends.
    unsafe {
        let position = &mut *lua_touserdata(l, 1).cast::<[f64; 2]>();
        for (name, coordinate) in [c"BoxX", c"BoxY"].into_iter().zip(position) {
            lua_getglobal(l, name.as_ptr());
            if lua_type(l, -1) != LUA_TNUMBER {
                let format = c"%s: expected a number, got %s".as_ptr();
                return luaL_error(l, format, name.as_ptr(), luaL_typename(l, -1));
            }
            *coordinate = lua_tonumber(l, -1);
        }
    }
    0
}

/// `randvelocity(speed)` gives a vector of that length, in a random direction.
unsafe extern "C-unwind" fn randvelocity(l: *mut lua_State) -> c_int {
    // SAFETY: as above; the upvalue is the `u32` that `set_up` made, which the script leaves alone.
    unsafe {
        let speed = luaL_checknumber(l, 1);
        let seed = &mut *lua_touserdata(l, lua_upvalueindex(1)).cast::<u32>();
        *seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let angle = f64::from(*seed) / f64::from(u32::MAX) * std::f64::consts::TAU;
        lua_pushnumber(l, speed * angle.cos());
        lua_pushnumber(l, speed * angle.sin());
    }
    2
}
