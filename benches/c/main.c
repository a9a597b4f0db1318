/* The command line of the C contestant: EXECUTABLE ROW COUNT RUNS. */

#define _POSIX_C_SOURCE 200809L

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "lauxlib.h"
#include "lualib.h"
#include "rows.h"

static const unsigned char script[] = {
#include "operations.inc"
};

typedef struct Run {
  const Row *row;
  int count;
  double result;
} Run;

static long long started, elapsed;

static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

void start_clock(void) { started = now(); }
void stop_clock(void) { elapsed = now() - started; }

static void quit(const char *problem, const char *detail) {
  fprintf(stderr, "%s%s\n", problem, detail);
  exit(EXIT_FAILURE);
}

static int positive(const char *text) {
  char *end;
  long long number = strtoll(text, &end, 10);
  if (*end != '\0' || number < 1 || number >= INT_MAX)
    quit("expected a positive integer, got ", text);
  return (int)number;
}

static int run_protected(lua_State *L) {
  Run *run = lua_touserdata(L, 1);
  lua_settop(L, 0);
  luaL_openlibs(L);
  if (luaL_loadbuffer(L, (const char *)script, sizeof script, "@operations.lua") != 0)
    return lua_error(L);
  lua_call(L, 0, 0);
  run->result = run->row->run(L, run->count);
  return 0;
}

int main(int argc, char **argv) {
  if (argc != 4) quit("expected the arguments ", "ROW COUNT RUNS");
  Run run = {rows, positive(argv[2]), 0};
  while (run.row->name != NULL && strcmp(run.row->name, argv[1]) != 0) run.row++;
  if (run.row->name == NULL) quit("no row is named ", argv[1]);

  for (int left = positive(argv[3]); left > 0; left--) {
    lua_State *L = luaL_newstate();
    if (L == NULL) quit("cannot make a state: ", "not enough memory");
    if (lua_cpcall(L, run_protected, &run) != 0)
      quit("error: ", lua_isstring(L, -1) ? lua_tostring(L, -1) : luaL_typename(L, -1));
    lua_close(L);
    printf("%lld %.17g\n", elapsed, run.result);
  }
  return EXIT_SUCCESS;
}
