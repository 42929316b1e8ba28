/* Between Lua and the host: redis.call, and Redis's rules for converting values either way. */
#ifndef MCR_SCRIPT_BRIDGE_H
#define MCR_SCRIPT_BRIDGE_H

#include <lua.h>

#include "script/script.h"

/* Opens the library of C functions from which world.lua builds a script's globals. */
int mcr_bridge_open(lua_State *lua);

/* Sets the host of the script that runs next. */
void mcr_bridge_connect(struct mcr_script_host *next);

/* Gives the host the value on top of the stack. It runs no Lua code, and raises no Lua error. */
void mcr_bridge_put_result(lua_State *lua);

/* Pushes a field of the table on top, without metamethods, and returns its type. */
int mcr_bridge_get_field(lua_State *lua, const char *name);

#endif
