#include "script/interpreter.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <string.h>

#include "script/bridge.h"
#include "script/memory.h"
#include "script/watchdog.h"

/* The texts of the Lua files in this folder. */
extern const char mcr_script_json[];
extern const char mcr_script_patterns[];
extern const char mcr_script_world[];

/* What world.lua returns stays at the bottom of the stack. */
enum {
    GLOBALS = 1,
    COMPILE,
    RESERVED_SLOTS = COMPILE
};

struct job {
    struct mcr_program *program;
    const struct mcr_script_value *strings;
    size_t count;
    size_t key_count;
};

static lua_State *state;
static uint64_t generation = 1;
static char error_text[512];

const char *mcr_script_error(void)
{
    return error_text;
}

void mcr_interpreter_end(void)
{
    mcr_script_memory_free_all();
    state = NULL;
    generation++;
}

/* Keeps the error on top of the stack. One that is a table with an `err` has its own code. */
static enum mcr_script_end fail(const char *prefix)
{
    if (lua_istable(state, -1) && mcr_bridge_get_field(state, "err") == LUA_TSTRING)
        prefix = "";
    const char *text = lua_tostring(state, -1);
    snprintf(error_text, sizeof error_text, "%s%.400s", prefix, text ? text : "unknown error");
    lua_settop(state, RESERVED_SLOTS);
    return MCR_SCRIPT_FAILED;
}

static enum mcr_script_end start(MCR_UNUSED void *context)
{
    static const luaL_Reg libraries[] = {
        {LUA_GNAME, luaopen_base},       {LUA_STRLIBNAME, luaopen_string},
        {LUA_TABLIBNAME, luaopen_table}, {LUA_MATHLIBNAME, luaopen_math},
        {LUA_UTF8LIBNAME, luaopen_utf8}, {"bridge", mcr_bridge_open}};
    state = lua_newstate(mcr_script_memory_resize, NULL);
    for (size_t i = 0; i < MCR_COUNT(libraries); i++)
        luaL_requiref(state, libraries[i].name, libraries[i].func, true);
    lua_settop(state, 0);
    luaL_loadbufferx(state, mcr_script_world, strlen(mcr_script_world), "=world", "t");
    lua_pushlightuserdata(state, NULL);
    luaL_loadbufferx(state, mcr_script_json, strlen(mcr_script_json), "=cjson", "t");
    luaL_loadbufferx(state, mcr_script_patterns, strlen(mcr_script_patterns), "=string", "t");
    lua_call(state, 3, RESERVED_SLOTS);
    return MCR_SCRIPT_RETURNED;
}

static enum mcr_script_end compile(void *context)
{
    struct mcr_program *program = context;
    lua_pushvalue(state, COMPILE);
    lua_pushlstring(state, program->source, program->length);
    if (lua_pcall(state, 1, 1, 0) != LUA_OK)
        return fail("ERR Error compiling script (new function): ");
    program->function = luaL_ref(state, LUA_REGISTRYINDEX);
    program->generation = generation;
    return MCR_SCRIPT_RETURNED;
}

static void set_strings(const char *name, const struct mcr_script_value *strings, size_t count)
{
    lua_createtable(state, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        lua_pushlstring(state, strings[i].text, (size_t)strings[i].number);
        lua_rawseti(state, -2, (lua_Integer)i + 1);
    }
    lua_setfield(state, GLOBALS, name);
}

static enum mcr_script_end run(void *context)
{
    const struct job *job = context;
    set_strings("KEYS", job->strings, job->key_count);
    set_strings("ARGV", job->strings + job->key_count, job->count - job->key_count);
    lua_rawgeti(state, LUA_REGISTRYINDEX, job->program->function);
    if (lua_pcall(state, 0, 1, 0) != LUA_OK)
        return fail("ERR ");
    mcr_bridge_put_result(state);
    lua_settop(state, RESERVED_SLOTS);
    return MCR_SCRIPT_RETURNED;
}

/* After a jump, the state is beyond use. */
static enum mcr_script_end watch(mcr_watched *body, void *context, bool is_timed)
{
    enum mcr_script_end end = mcr_watchdog_run(body, context, is_timed);
    if (end != MCR_SCRIPT_RETURNED && end != MCR_SCRIPT_FAILED)
        mcr_interpreter_end();
    return end;
}

enum mcr_script_end mcr_interpreter_compile(struct mcr_program *program)
{
    /* What other scripts have left must not crowd this one out. */
    if (mcr_script_memory_used() > MCR_SCRIPT_MEMORY_MAX / 2)
        mcr_interpreter_end();
    if (program->generation == generation)
        return MCR_SCRIPT_RETURNED;
    enum mcr_script_end end = state ? MCR_SCRIPT_RETURNED : watch(start, NULL, false);
    return end == MCR_SCRIPT_RETURNED ? watch(compile, program, true) : end;
}

static enum mcr_script_end forget(void *context)
{
    const struct mcr_program *program = context;
    luaL_unref(state, LUA_REGISTRYINDEX, program->function);
    return MCR_SCRIPT_RETURNED;
}

void mcr_interpreter_forget(struct mcr_program *program)
{
    if (program->generation == generation)
        watch(forget, program, false);
    program->generation = 0;
}

enum mcr_script_end mcr_interpreter_run(struct mcr_program *program, struct mcr_script_host *host,
                                        const struct mcr_script_value *strings, size_t count,
                                        size_t key_count)
{
    enum mcr_script_end end = mcr_interpreter_compile(program);
    if (end != MCR_SCRIPT_RETURNED)
        return end;
    struct job job = {program, strings, count, key_count};
    mcr_bridge_connect(host);
    return watch(run, &job, true);
}
