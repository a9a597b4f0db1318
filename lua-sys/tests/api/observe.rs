//! Runs raw code on a stack with a value of each kind, and records all that it did.

use lua_sys::*;
use std::ffi::{CStr, c_int};
use std::fmt::Debug;

/// How many values an action finds on its stack.
pub const SAMPLES: c_int = 13;

/// Called with the action and a light userdata. Its result describes the outcome.
const OBSERVER: &CStr = cr##"
local action, light, registry = ...
local list, thread, proxy = { 1, 2, 3 }, coroutine.create(function() end), newproxy()
local names = { [list] = "list", [print] = "print", [light] = "light", [thread] = "thread",
                [proxy] = "proxy", [registry] = "registry" }
registry.known = list

local function describe(value)
  if names[value] then return names[value] end
  if type(value) == "function" then return "function giving " .. describe(value()) end
  if type(value) ~= "table" then return type(value) .. " " .. tostring(value) end
  local fields = {}
  for key, field in pairs(value) do fields[#fields + 1] = key .. " = " .. describe(field) end
  table.sort(fields)
  return "{" .. table.concat(fields, ", ") .. "}"
end

local function describe_all(...)
  local parts = {}
  for i = 1, select("#", ...) do parts[i] = describe((select(i, ...))) end
  return table.concat(parts, "; ") .. "; probe: " .. describe(probe)
end

return describe_all(pcall(action, nil, false, 42.5, -3, 2^32 + 5, "17", "text",
                          list, print, light, thread, proxy, "top"))
"##;

/// An action's result, unless it raised, and the stack or the error that it left.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    result: String,
    state: String,
}

struct Job<F, R> {
    action: F,
    result: Option<R>,
}

/// Runs `action` as a C function in a new state. It may raise, so it holds nothing to drop.
pub fn observe<F, R>(action: F) -> Outcome
where
    F: Fn(*mut lua_State) -> R,
    R: Debug,
{
    unsafe extern "C-unwind" fn run<F: Fn(*mut lua_State) -> R, R>(l: *mut lua_State) -> c_int {
        unsafe {
            let job = &mut *lua_touserdata(l, LUA_GLOBALSINDEX - 1).cast::<Job<F, R>>();
            assert_eq!(lua_gettop(l), SAMPLES);
            job.result = Some((job.action)(l));
            lua_gettop(l)
        }
    }

    let mut job = Job::<F, R> { action, result: None };
    // No macro is used here, so that a wrong one cannot hide its own fault.
    let state = unsafe {
        let l = luaL_newstate();
        luaL_openlibs(l);
        assert_eq!(luaL_loadstring(l, OBSERVER.as_ptr()), 0);
        lua_pushlightuserdata(l, (&raw mut job).cast());
        lua_pushcclosure(l, run::<F, R>, 1);
        lua_pushlightuserdata(l, std::ptr::dangling_mut());
        lua_pushvalue(l, LUA_REGISTRYINDEX);
        let status = lua_pcall(l, 3, 1, 0);
        let mut len = 0;
        let bytes = lua_tolstring(l, -1, &mut len);
        let state = std::slice::from_raw_parts(bytes.cast::<u8>(), len).escape_ascii().to_string();
        assert_eq!(status, 0, "{state}");
        lua_close(l);
        state
    };
    Outcome { result: format!("{:?}", job.result), state }
}
