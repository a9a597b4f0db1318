/* Each macro of the headers as a function named `c_` and the macro, and what only C can tell. */

#include "lauxlib.h"

int c_lua_upvalueindex(int n) { return lua_upvalueindex(n); }
void c_lua_pop(lua_State *L, int n) { lua_pop(L, n); }
void c_lua_newtable(lua_State *L) { lua_newtable(L); }
void c_lua_register(lua_State *L, const char *name, lua_CFunction f) { lua_register(L, name, f); }
void c_lua_pushcfunction(lua_State *L, lua_CFunction f) { lua_pushcfunction(L, f); }
size_t c_lua_strlen(lua_State *L, int idx) { return lua_strlen(L, idx); }
int c_lua_isfunction(lua_State *L, int idx) { return lua_isfunction(L, idx); }
int c_lua_istable(lua_State *L, int idx) { return lua_istable(L, idx); }
int c_lua_islightuserdata(lua_State *L, int idx) { return lua_islightuserdata(L, idx); }
int c_lua_isnil(lua_State *L, int idx) { return lua_isnil(L, idx); }
int c_lua_isboolean(lua_State *L, int idx) { return lua_isboolean(L, idx); }
int c_lua_isthread(lua_State *L, int idx) { return lua_isthread(L, idx); }
int c_lua_isnone(lua_State *L, int idx) { return lua_isnone(L, idx); }
int c_lua_isnoneornil(lua_State *L, int idx) { return lua_isnoneornil(L, idx); }
void c_lua_setglobal(lua_State *L, const char *name) { lua_setglobal(L, name); }
void c_lua_getglobal(lua_State *L, const char *name) { lua_getglobal(L, name); }
const char *c_lua_tostring(lua_State *L, int idx) { return lua_tostring(L, idx); }
lua_State *c_lua_open(void) { return lua_open(); }
void c_lua_getregistry(lua_State *L) { lua_getregistry(L); }
int c_lua_getgccount(lua_State *L) { return lua_getgccount(L); }
int c_luaL_getn(lua_State *L, int idx) { return luaL_getn(L, idx); }
void c_luaI_openlib(lua_State *L, const char *name, const luaL_Reg *list, int n) {
  luaI_openlib(L, name, list, n);
}
void c_luaL_argcheck(lua_State *L, int ok, int idx, const char *text) {
  luaL_argcheck(L, ok, idx, text);
}
const char *c_luaL_checkstring(lua_State *L, int idx) { return luaL_checkstring(L, idx); }
const char *c_luaL_optstring(lua_State *L, int idx, const char *def) {
  return luaL_optstring(L, idx, def);
}
int c_luaL_checkint(lua_State *L, int idx) { return luaL_checkint(L, idx); }
int c_luaL_optint(lua_State *L, int idx, int def) { return luaL_optint(L, idx, def); }
long c_luaL_checklong(lua_State *L, int idx) { return luaL_checklong(L, idx); }
long c_luaL_optlong(lua_State *L, int idx, long def) { return luaL_optlong(L, idx, def); }
const char *c_luaL_typename(lua_State *L, int idx) { return luaL_typename(L, idx); }
int c_luaL_dofile(lua_State *L, const char *path) { return luaL_dofile(L, path); }
int c_luaL_dostring(lua_State *L, const char *code) { return luaL_dostring(L, code); }
void c_luaL_getmetatable(lua_State *L, const char *name) { luaL_getmetatable(L, name); }
void c_luaL_addchar(luaL_Buffer *B, char c) { luaL_addchar(B, c); }
void c_luaL_putchar(luaL_Buffer *B, char c) { luaL_putchar(B, c); }
void c_luaL_addsize(luaL_Buffer *B, size_t n) { luaL_addsize(B, n); }
int c_lua_ref(lua_State *L, int lock) { return lua_ref(L, lock); }
void c_lua_unref(lua_State *L, int key) { lua_unref(L, key); }
void c_lua_getref(lua_State *L, int key) { lua_getref(L, key); }

void c_lua_pushliteral(lua_State *L) { lua_pushliteral(L, "a\0b"); }

void c_luaL_setn(lua_State *L, int idx, int n) {
  (void)L, (void)idx, (void)n;
  luaL_setn(L, idx, n);
}

lua_Number c_luaL_opt(lua_State *L, lua_Number (*check)(lua_State *, int), int idx,
                      lua_Number def) {
  return luaL_opt(L, check, idx, def);
}

/* Gathers its arguments in a va_list, and hands that to `next`. */
void c_with_va_list(void (*next)(lua_State *, const char *, va_list), lua_State *L,
                    const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  next(L, format, arguments);
  va_end(arguments);
}

const size_t c_debug_layout[] = {
    sizeof(lua_Debug), offsetof(lua_Debug, name), offsetof(lua_Debug, currentline),
    offsetof(lua_Debug, short_src), offsetof(lua_Debug, i_ci), LUA_IDSIZE};

const size_t c_buffer_layout[] = {
    sizeof(luaL_Buffer), offsetof(luaL_Buffer, lvl), offsetof(luaL_Buffer, L),
    offsetof(luaL_Buffer, buffer), LUAL_BUFFERSIZE};
