/*
** Compares our find, match, gmatch and gsub with those of unpatched Lua 5.1.5,
** results and error messages alike.
**
** An input is a byte that picks the operation, a byte for its number, and then
** the pattern, the subject and the replacement, separated by bytes 255.
*/

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lauxlib.h"
#include "lstate.h"

/* Upstream's `luaopen_string`, renamed by fuzz/run. */
int luaopen_stock_string(lua_State *L);

/* Stock has no budget, so it gets only the inputs that ours finishes with this much. */
#define FUEL 100000

static const char operations[] =
    "local function show(...)\n"
    "  local shown = { ... }\n"
    "  for i = 1, select('#', ...) do shown[i] = type(shown[i]) .. ' ' .. tostring(shown[i]) end\n"
    "  return #shown .. ': ' .. table.concat(shown, ', ')\n"
    "end\n"
    "local values = { a = 'A', b = false, c = {}, [''] = 0.5, [1] = 'first' }\n"
    "return {\n"
    "  function(lib, p, s, r, n) return show(lib.find(s, p, n)) end,\n"
    "  function(lib, p, s, r, n) return show(lib.find(s, p, n, true)) end,\n"
    "  function(lib, p, s, r, n) return show(lib.match(s, p, n)) end,\n"
    "  function(lib, p, s, r, n) return show(lib.gsub(s, p, r, n)) end,\n"
    "  function(lib, p, s, r, n) return show(lib.gsub(s, p, values, n)) end,\n"
    "  function(lib, p, s, r, n) return show(lib.gsub(s, p, show, n)) end,\n"
    "  function(lib, p, s)\n"
    "    local step, seen = lib.gmatch(s, p), {}\n"
    "    repeat seen[#seen + 1] = show(step()) until seen[#seen] == '0: '\n"
    "    return table.concat(seen, '; ') .. show(step())\n"
    "  end,\n"
    "}\n";

/* What stays on the stack. */
enum { OURS = 1, STOCK, OPERATIONS };

static lua_State *state;

static int stop(lua_State *L, int can_preempt) {
  (void)can_preempt;
  G(L)->shared.aborting = 1;
  return LSAFE_STOP;
}

static void ignore_error(lua_State *L, int status) { (void)L, (void)status; }

static const lsafe_Host host = {.poll = stop, .on_error = ignore_error, .on_finalizer_error = ignore_error};

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  lua_State *L = state = lsafe_newstate(&host, NULL, 0);
  (void)argc, (void)argv;
  G(L)->shared.fuel = INT64_MAX;
  lsafe_openlibs(L, LSAFE_SANDBOX);
  if (luaL_dostring(L, "local ours = string; string, package.loaded.string = nil; return ours")) abort();
  lua_pushcfunction(L, luaopen_stock_string);
  lua_call(L, 0, 1);
  if (luaL_loadbuffer(L, operations, sizeof operations - 1, "=operations")) abort();
  lua_call(L, 0, 1);
  return 0;
}

/* Pushes the description of the results, or the error message. Returns 0 if the fuel ran out. */
static int observe(lua_State *L, int library, int64_t fuel, const uint8_t *data, size_t size) {
  const uint8_t *at = data + 2, *end = data + size;
  G(L)->shared.aborting = 0;
  G(L)->shared.fuel = INT64_MAX;
  lua_rawgeti(L, OPERATIONS, 1 + data[0] % (int)lua_objlen(L, OPERATIONS));
  lua_pushvalue(L, library);
  for (int field = 0; field < 3; field++) {
    const uint8_t *separator = memchr(at, 255, (size_t)(end - at));
    lua_pushlstring(L, (const char *)at, (size_t)((separator != NULL ? separator : end) - at));
    at = separator != NULL ? separator + 1 : end;
  }
  if (data[1] < 128)
    lua_pushnil(L);
  else
    lua_pushinteger(L, data[1] - 192);
  G(L)->shared.fuel = fuel;
  lsafe_call(L, 5, 1);
  return !G(L)->shared.aborting;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  lua_State *L = state;
  lua_settop(L, OPERATIONS);
  if (size < 2 || !observe(L, OURS, FUEL, data, size)) return 0;
  observe(L, STOCK, INT64_MAX, data, size);
  if (!lua_rawequal(L, -1, -2)) {
    fprintf(stderr, "ours:  %s\nstock: %s\n", lua_tostring(L, -2), lua_tostring(L, -1));
    abort();
  }
  return 0;
}
