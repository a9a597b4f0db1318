/* What the command line and the operations share. */

#ifndef ROWS_H
#define ROWS_H

#include "lua.h"

/* `run` is called under protection, in a new state that has run operations.lua. It does its
** operation `count` times between start_clock and stop_clock, and returns the result. */
typedef struct Row {
  const char *name;
  double (*run)(lua_State *L, int count);
} Row;

/* Ends with a null name. */
extern const Row rows[];

void start_clock(void);
void stop_clock(void);

#endif
