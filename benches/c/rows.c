/* Each operation as a careful C programmer writes it: every value from Lua has its type checked,
** and every call into a script is protected. */

#include <stdlib.h>
#include <string.h>

#include "lauxlib.h"
#include "lualib.h"
#include "rows.h"

#define NUMBERS 1000

typedef struct Body { double hp; } Body;
typedef struct Vec2 { double x, y; } Vec2;

static double pop_number(lua_State *L) {
  if (lua_type(L, -1) != LUA_TNUMBER)
    luaL_error(L, "expected a number, got %s", luaL_typename(L, -1));
  double number = lua_tonumber(L, -1);
  lua_pop(L, 1);
  return number;
}

static double get_number(lua_State *L, int table, const char *key) {
  lua_getfield(L, table, key);
  return pop_number(L);
}

static void call(lua_State *L, int arguments, int results) {
  if (lua_pcall(L, arguments, results, 0) != 0) lua_error(L);
}

static int keep_global(lua_State *L, const char *name) {
  lua_getglobal(L, name);
  return luaL_ref(L, LUA_REGISTRYINDEX);
}

/* Times the script's `name(count, object)`, and pushes its result. The object is at 1, if any. */
static void time_script(lua_State *L, const char *name, int count) {
  lua_settop(L, 1);
  lua_getglobal(L, name);
  lua_pushinteger(L, count);
  lua_pushvalue(L, 1);
  start_clock();
  call(L, 2, 1);
  stop_clock();
}

static int add(lua_State *L) {
  lua_pushnumber(L, luaL_checknumber(L, 1) + luaL_checknumber(L, 2));
  return 1;
}

static double call_host(lua_State *L, int count) {
  lua_register(L, "add", add);
  time_script(L, "call_host", count);
  return pop_number(L);
}

static int measure(lua_State *L) {
  size_t length;
  luaL_checklstring(L, 1, &length);
  lua_pushnumber(L, (double)length + lua_tonumber(L, lua_upvalueindex(1)));
  return 1;
}

static double call_closure(lua_State *L, int count) {
  lua_pushnumber(L, 1);
  lua_pushcclosure(L, measure, 1);
  lua_setglobal(L, "measure");
  time_script(L, "call_closure", count);
  return pop_number(L);
}

static double call_script(lua_State *L, int count) {
  int function = keep_global(L, "script_add");
  double sum = 0;
  start_clock();
  for (int i = 1; i <= count; i++) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, function);
    lua_pushnumber(L, sum);
    lua_pushnumber(L, i);
    call(L, 2, 1);
    sum = pop_number(L);
  }
  stop_clock();
  return sum;
}

static double count_up(lua_State *L, int table, const char *key, int count) {
  start_clock();
  for (int i = 0; i < count; i++) {
    lua_pushnumber(L, get_number(L, table, key) + 1);
    lua_setfield(L, table, key);
  }
  stop_clock();
  return get_number(L, table, key);
}

static double global(lua_State *L, int count) {
  return count_up(L, LUA_GLOBALSINDEX, "counter", count);
}

static double field(lua_State *L, int count) {
  lua_getglobal(L, "player");
  return count_up(L, 1, "score", count);
}

static double vec_to_table(lua_State *L, int count) {
  double numbers[NUMBERS], sum = 0;
  for (int k = 0; k < NUMBERS; k++) numbers[k] = k + 0.5;
  start_clock();
  for (int i = 0; i < count; i++) {
    lua_createtable(L, NUMBERS, 0);
    for (int k = 0; k < NUMBERS; k++) {
      lua_pushnumber(L, numbers[k]);
      lua_rawseti(L, -2, k + 1);
    }
    lua_rawgeti(L, -1, i % NUMBERS + 1);
    sum += pop_number(L);
    lua_pop(L, 1);
  }
  stop_clock();
  return sum;
}

/* The elements of the table at `index`, for the caller to free. Null if one is not a number. */
static double *read_numbers(lua_State *L, int index, size_t length) {
  double *numbers = malloc(length * sizeof *numbers);
  for (size_t k = 0; numbers != NULL && k < length; k++) {
    lua_rawgeti(L, index, (int)k + 1);
    if (lua_type(L, -1) == LUA_TNUMBER) {
      numbers[k] = lua_tonumber(L, -1);
    } else {
      free(numbers);
      numbers = NULL;
    }
    lua_pop(L, 1);
  }
  return numbers;
}

static double table_to_vec(lua_State *L, int count) {
  double sum = 0;
  lua_getglobal(L, "numbers");
  luaL_checktype(L, 1, LUA_TTABLE);
  start_clock();
  for (int i = 0; i < count; i++) {
    size_t length = lua_objlen(L, 1);
    double *numbers = length == NUMBERS ? read_numbers(L, 1, length) : NULL;
    if (numbers == NULL) return luaL_error(L, "cannot read %d numbers", NUMBERS);
    sum += numbers[i % NUMBERS];
    free(numbers);
  }
  stop_clock();
  return sum;
}

static double new_table(lua_State *L, int count) {
  start_clock();
  for (int i = 1; i <= count; i++) {
    lua_settop(L, 0);
    lua_createtable(L, 0, 3);
    lua_pushnumber(L, i);
    lua_setfield(L, 1, "x");
    lua_pushnumber(L, 2);
    lua_setfield(L, 1, "y");
    lua_pushnumber(L, 3);
    lua_setfield(L, 1, "z");
  }
  stop_clock();
  return get_number(L, 1, "x") + get_number(L, 1, "y") + get_number(L, 1, "z");
}

/* Pushes an object whose metatable is `name`, with `functions`. That is its own `__index`,
** unless one of them has the name. */
static Body *push_body(lua_State *L, const char *name, const luaL_Reg *functions) {
  Body *body = lua_newuserdata(L, sizeof *body);
  body->hp = 0;
  luaL_newmetatable(L, name);
  lua_pushvalue(L, -1);
  lua_setfield(L, -2, "__index");
  luaL_register(L, NULL, functions);
  lua_setmetatable(L, -2);
  return body;
}

static int target_damage(lua_State *L) {
  Body *target = luaL_checkudata(L, 1, "Target");
  target->hp -= luaL_checknumber(L, 2);
  return 0;
}

static double method(lua_State *L, int count) {
  static const luaL_Reg functions[] = {{"damage", target_damage}, {NULL, NULL}};
  Body *target = push_body(L, "Target", functions);
  time_script(L, "method", count);
  return target->hp;
}

static double *npc_field(lua_State *L) {
  Body *npc = luaL_checkudata(L, 1, "Npc");
  const char *key = luaL_checkstring(L, 2);
  if (strcmp(key, "hp") != 0) luaL_error(L, "Npc has no field '%s'", key);
  return &npc->hp;
}

static int npc_get(lua_State *L) {
  lua_pushnumber(L, *npc_field(L));
  return 1;
}

static int npc_set(lua_State *L) {
  *npc_field(L) = luaL_checknumber(L, 3);
  return 0;
}

static double property(lua_State *L, int count) {
  static const luaL_Reg functions[] = {{"__index", npc_get}, {"__newindex", npc_set}, {NULL, NULL}};
  Body *npc = push_body(L, "Npc", functions);
  time_script(L, "property", count);
  return npc->hp;
}

static int new_vec2(lua_State *L) {
  Vec2 value = {luaL_checknumber(L, 1), luaL_checknumber(L, 2)};
  *(Vec2 *)lua_newuserdata(L, sizeof value) = value;
  luaL_getmetatable(L, "Vec2");
  lua_setmetatable(L, -2);
  return 1;
}

static double construct(lua_State *L, int count) {
  luaL_newmetatable(L, "Vec2");
  lua_pop(L, 1);
  lua_register(L, "Vec2", new_vec2);
  time_script(L, "construct", count);
  Vec2 *last = luaL_checkudata(L, lua_gettop(L), "Vec2");
  return last->x + last->y;
}

static double resume(lua_State *L, int count) {
  lua_State *thread = lua_newthread(L);
  double sum = 0;
  lua_getglobal(thread, "echo");
  start_clock();
  for (int i = 1; i <= count; i++) {
    lua_pushnumber(thread, i);
    if (lua_resume(thread, 1) != LUA_YIELD || lua_type(thread, 1) != LUA_TNUMBER)
      return luaL_error(L, "echo did not yield a number");
    sum += lua_tonumber(thread, 1);
    lua_settop(thread, 0);
  }
  stop_clock();
  return sum;
}

static int fail(lua_State *L) { return luaL_error(L, "no such item"); }

static double host_error(lua_State *L, int count) {
  lua_register(L, "fail", fail);
  time_script(L, "host_error", count);
  return pop_number(L);
}

static int open_and_read_version(lua_State *L) {
  double *sum = lua_touserdata(L, 1);
  luaL_openlibs(L);
  lua_getglobal(L, "_VERSION");
  *sum += (double)lua_objlen(L, -1);
  return 0;
}

static double new_state(lua_State *L, int count) {
  double sum = 0;
  start_clock();
  for (int i = 0; i < count; i++) {
    lua_State *fresh = luaL_newstate();
    if (fresh == NULL) return luaL_error(L, "cannot make a state");
    int status = lua_cpcall(fresh, open_and_read_version, &sum);
    lua_close(fresh);
    if (status != 0) return luaL_error(L, "cannot open the libraries");
  }
  stop_clock();
  return sum;
}

static double frame(lua_State *L, int count) {
  int update = keep_global(L, "update");
  double sum = 0;
  start_clock();
  for (int i = 0; i < count; i++) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, update);
    lua_pushnumber(L, 1.0 / 64);
    call(L, 1, 0);
    sum += get_number(L, LUA_GLOBALSINDEX, "BoxX");
    sum += get_number(L, LUA_GLOBALSINDEX, "BoxY");
  }
  stop_clock();
  return sum;
}

const Row rows[] = {
    {"call_host", call_host},
    {"call_closure", call_closure},
    {"call_script", call_script},
    {"global", global},
    {"field", field},
    {"vec_to_table", vec_to_table},
    {"table_to_vec", table_to_vec},
    {"new_table", new_table},
    {"method", method},
    {"property", property},
    {"construct", construct},
    {"resume", resume},
    {"host_error", host_error},
    {"new_state", new_state},
    {"frame", frame},
    {NULL, NULL},
};
