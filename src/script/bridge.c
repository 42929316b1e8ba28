#include "script/bridge.h"

#include <float.h>
#include <lauxlib.h>
#include <math.h>
#include <sha1.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "script/watchdog.h"

enum {
    FEW_WORDS = 16,
    NESTING_MAX = 100,
    SLOTS_PER_NESTING = 6,
    DOUBLE_TEXT_MAX = 32,
    PLACES_MAX = 18,
    FORMAT_LENGTH = 3,
    LOG_LEVEL_NOTICE = 2,
    LOG_LEVEL_WARNING = 3,
    LOGGED_MAX = 200,
};

static struct mcr_script_host *host;

void mcr_bridge_connect(struct mcr_script_host *next)
{
    host = next;
}

int mcr_bridge_get_field(lua_State *lua, const char *name)
{
    lua_pushstring(lua, name);
    return lua_rawget(lua, -2);
}

static struct mcr_script_value text_at(lua_State *lua, int index, enum mcr_script_type type)
{
    size_t length;
    const char *text = lua_tolstring(lua, index, &length);
    return (struct mcr_script_value){type, (int64_t)length, text};
}

/* Replaces a number by the shortest text that reads as that number again. */
static void spell_double(lua_State *lua, int index)
{
    char text[DOUBLE_TEXT_MAX];
    index = lua_absindex(lua, index);
    double number = lua_tonumber(lua, index);
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    lua_pushstring(lua, text);
    lua_replace(lua, index);
}

/* The same, but a small fraction has no exponent, and no more places than a counter can hold. */
static void spell_amount(lua_State *lua, int index)
{
    char text[DOUBLE_TEXT_MAX];
    double number = lua_tonumber(lua, index);
    if (!(fabs(number) < 1)) {
        spell_double(lua, index);
        return;
    }
    int length = 0;
    for (int places = DBL_DIG; places <= PLACES_MAX; places++) {
        length = snprintf(text, sizeof text, "%.*f", places, number);
        if (strtod(text, NULL) == number)
            break;
    }
    while (text[length - 1] == '0')
        text[--length] = '\0';
    lua_pushstring(lua, text[length - 1] == '.' ? "0" : text);
    lua_replace(lua, index);
}

/* Replaces the value on top by a table that has it as its one field. */
static void wrap(lua_State *lua, const char *field)
{
    lua_createtable(lua, 0, 1);
    lua_insert(lua, -2);
    lua_setfield(lua, -2, field);
}

/* Pushes the next value of a command's reply, which nests only a little. Returns its type. */
static enum mcr_script_type push_reply(lua_State *lua)
{
    struct mcr_script_value value = host->read(host);
    if (value.type == MCR_SCRIPT_INTEGER) {
        lua_pushinteger(lua, value.number);
    } else if (value.type == MCR_SCRIPT_NULL) {
        if (host->wants_resp3)
            lua_pushnil(lua);
        else
            lua_pushboolean(lua, false);
    } else if (value.type == MCR_SCRIPT_ARRAY) {
        lua_createtable(lua, (int)value.number, 0);
        for (int64_t i = 1; i <= value.number; i++) {
            push_reply(lua);
            lua_rawseti(lua, -2, i);
        }
    } else if (value.type == MCR_SCRIPT_MAP) {
        lua_createtable(lua, 0, (int)value.number);
        for (int64_t i = 0; i < value.number; i++) {
            push_reply(lua);
            push_reply(lua);
            lua_rawset(lua, -3);
        }
        wrap(lua, "map");
    } else if (value.type == MCR_SCRIPT_DOUBLE) {
        lua_pushnumber(lua, strtod(value.text, NULL));
        wrap(lua, "double");
    } else {
        lua_pushlstring(lua, value.text, (size_t)value.number);
        if (value.type != MCR_SCRIPT_STRING)
            wrap(lua, value.type == MCR_SCRIPT_ERROR ? "err" : "ok");
    }
    return value.type;
}

/* A whole number is a word without a fraction, even where Lua holds it as a float. */
static bool read_word(lua_State *lua, int index, struct mcr_script_value *word)
{
    int type = lua_type(lua, index);
    if (type == LUA_TNUMBER) {
        int is_whole;
        *word = (struct mcr_script_value){.type = MCR_SCRIPT_INTEGER,
                                          .number = lua_tointegerx(lua, index, &is_whole)};
        if (is_whole)
            return true;
        spell_amount(lua, index);
    } else if (type != LUA_TSTRING) {
        return false;
    }
    *word = text_at(lua, index, MCR_SCRIPT_STRING);
    return true;
}

static bool push_error(lua_State *lua, const char *text)
{
    lua_pushstring(lua, text);
    wrap(lua, "err");
    return false;
}

/* Runs the command that the arguments spell, and pushes its reply. False if that is an error. */
static bool run_command(lua_State *lua)
{
    struct mcr_script_value few[FEW_WORDS];
    struct mcr_script_value *words = few;
    int count = lua_gettop(lua);
    if (count == 0)
        return push_error(lua, "ERR Please specify at least one argument for this redis lib call");
    if (count > FEW_WORDS)
        words = lua_newuserdatauv(lua, (size_t)count * sizeof *words, 0);
    for (int i = 0; i < count; i++)
        if (!read_word(lua, i + 1, &words[i]))
            return push_error(lua,
                              "ERR Lua redis lib command arguments must be strings or integers");
    mcr_watchdog_hold();
    bool may_go_on = host->call(host, words, (size_t)count);
    mcr_watchdog_release();
    if (!may_go_on)
        mcr_watchdog_abort(MCR_SCRIPT_STOPPED);
    return push_reply(lua) != MCR_SCRIPT_ERROR;
}

static int redis_call(lua_State *lua)
{
    return run_command(lua) ? 1 : lua_error(lua);
}

static int redis_pcall(lua_State *lua)
{
    run_command(lua);
    return 1;
}

static int redis_sha1hex(lua_State *lua)
{
    char digest[SHA1_DIGEST_STRING_LENGTH];
    size_t length;
    const char *text = luaL_checklstring(lua, 1, &length);
    lua_pushstring(lua, SHA1Data((const uint8_t *)text, length, digest));
    return 1;
}

static int redis_setresp(lua_State *lua)
{
    lua_Integer version = luaL_checkinteger(lua, 1);
    luaL_argcheck(lua, version == 2 || version == 3, 1, "RESP version must be 2 or 3");
    host->wants_resp3 = version == 3;
    return 0;
}

/* Takes a level and one line of printable text. */
static int write_log(lua_State *lua)
{
    static struct mcr_log_limit limit;
    lua_Integer level = luaL_checkinteger(lua, 1);
    const char *line = luaL_checkstring(lua, 2);
    luaL_argcheck(lua, level >= 0 && level <= LOG_LEVEL_WARNING, 1, "invalid log level");
    mcr_watchdog_hold();
    if (level >= LOG_LEVEL_NOTICE)
        mcr_log_limited(&limit, "a script says: %.*s", LOGGED_MAX, line);
    mcr_watchdog_release();
    return 0;
}

static int report_lack(lua_State *lua)
{
    const char *library = luaL_checkstring(lua, 1);
    mcr_watchdog_hold();
    host->lacks(host, library);
    mcr_watchdog_release();
    return 0;
}

/* Unlike Lua's own, it also replaces a hidden metatable. */
static int set_metatable(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, 2);
    lua_setmetatable(lua, 1);
    return 1;
}

/* As in Lua 5.1, the base 10 is the same as none, and takes all that strtod does, such as "inf". */
static int to_number(lua_State *lua)
{
    bool is_decimal = lua_isnoneornil(lua, 2) || lua_tointeger(lua, 2) == 10;
    if (is_decimal && lua_gettop(lua) > 1)
        lua_settop(lua, 1);
    lua_tocfunction(lua, lua_upvalueindex(1))(lua);
    if (is_decimal && lua_isnil(lua, -1) && lua_type(lua, 1) == LUA_TSTRING) {
        const char *text = lua_tostring(lua, 1);
        char *end;
        double number = strtod(text, &end);
        if (end > text && end[strspn(end, " \t\n\v\f\r")] == '\0')
            lua_pushnumber(lua, number);
    }
    return 1;
}

int mcr_bridge_open(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"call", redis_call},
                                         {"pcall", redis_pcall},
                                         {"sha1hex", redis_sha1hex},
                                         {"setresp", redis_setresp},
                                         {"write_log", write_log},
                                         {"report_lack", report_lack},
                                         {"set_metatable", set_metatable},
                                         {NULL, NULL}};
    luaL_newlib(lua, functions);
    lua_getglobal(lua, "tonumber");
    lua_pushcclosure(lua, to_number, 1);
    lua_setfield(lua, -2, "tonumber");
    return 1;
}

static void put(struct mcr_script_value value)
{
    mcr_watchdog_hold();
    bool has_room = host->put(host, value);
    mcr_watchdog_release();
    if (!has_room)
        mcr_watchdog_abort(MCR_SCRIPT_STOPPED);
}

static void put_number(enum mcr_script_type type, int64_t number)
{
    put((struct mcr_script_value){.type = type, .number = number});
}

/* A fraction is cut off. What no integer can hold becomes the least one, as in Redis. */
static int64_t integer_on_top(lua_State *lua)
{
    if (lua_isinteger(lua, -1))
        return lua_tointeger(lua, -1);
    double number = lua_tonumber(lua, -1);
    return number > -0x1p63 && number < 0x1p63 ? (int64_t)number : INT64_MIN;
}

static void put_value(lua_State *lua, unsigned nesting);

static void put_array(lua_State *lua, unsigned nesting)
{
    int64_t count = 0;
    for (; lua_rawgeti(lua, -1, count + 1) != LUA_TNIL; count++)
        lua_pop(lua, 1);
    lua_pop(lua, 1);
    put_number(MCR_SCRIPT_ARRAY, count);
    for (int64_t i = 1; i <= count; i++) {
        lua_rawgeti(lua, -1, i);
        put_value(lua, nesting + 1);
    }
}

static void put_pairs(lua_State *lua, enum mcr_script_type type, unsigned nesting)
{
    int64_t count = 0;
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
        count++;
    put_number(type, count);
    for (lua_pushnil(lua); lua_next(lua, -2);) {
        lua_pushvalue(lua, -2);
        put_value(lua, nesting + 1);
        if (type == MCR_SCRIPT_MAP)
            put_value(lua, nesting + 1);
        else
            lua_pop(lua, 1);
    }
}

/* Replaces the table on top by the text of its `format` and `string`. False if it lacks either. */
static bool spell_verbatim(lua_State *lua)
{
    int table = lua_gettop(lua);
    bool has_format = mcr_bridge_get_field(lua, "format") == LUA_TSTRING;
    lua_pushvalue(lua, table);
    bool is_sound = mcr_bridge_get_field(lua, "string") == LUA_TSTRING && has_format;
    if (is_sound) {
        char head[FORMAT_LENGTH + 2];
        snprintf(head, sizeof head, "%-3.3s:", lua_tostring(lua, table + 1));
        lua_pushstring(lua, head);
        lua_insert(lua, -2);
        lua_concat(lua, 2);
        lua_replace(lua, table);
    }
    lua_settop(lua, table);
    return is_sound;
}

/* A table is an array up to its first nil, unless it has one of the fields that name a type. */
static void put_table(lua_State *lua, unsigned nesting)
{
    static const struct {
        const char *field;
        int holds;
        enum mcr_script_type type;
    } forms[] = {{.field = "err", .holds = LUA_TSTRING, .type = MCR_SCRIPT_ERROR},
                 {.field = "ok", .holds = LUA_TSTRING, .type = MCR_SCRIPT_STATUS},
                 {.field = "double", .holds = LUA_TNUMBER, .type = MCR_SCRIPT_DOUBLE},
                 {.field = "big_number", .holds = LUA_TSTRING, .type = MCR_SCRIPT_BIG_NUMBER},
                 {.field = "verbatim_string", .holds = LUA_TTABLE, .type = MCR_SCRIPT_VERBATIM},
                 {.field = "map", .holds = LUA_TTABLE, .type = MCR_SCRIPT_MAP},
                 {.field = "set", .holds = LUA_TTABLE, .type = MCR_SCRIPT_SET}};
    for (size_t i = 0; i < MCR_COUNT(forms); i++) {
        if (mcr_bridge_get_field(lua, forms[i].field) == forms[i].holds &&
            (forms[i].type != MCR_SCRIPT_VERBATIM || spell_verbatim(lua))) {
            if (forms[i].holds == LUA_TNUMBER)
                spell_double(lua, -1);
            if (lua_istable(lua, -1))
                put_pairs(lua, forms[i].type, nesting);
            else
                put(text_at(lua, -1, forms[i].type));
            lua_pop(lua, 1);
            return;
        }
        lua_pop(lua, 1);
    }
    put_array(lua, nesting);
}

/* Gives the host the value on top, and pops it. */
static void put_value(lua_State *lua, unsigned nesting)
{
    static const char too_deep[] = "ERR reached lua stack limit";
    int type = lua_type(lua, -1);
    if (nesting > NESTING_MAX || !lua_checkstack(lua, SLOTS_PER_NESTING))
        put((struct mcr_script_value){MCR_SCRIPT_ERROR, sizeof too_deep - 1, too_deep});
    else if (type == LUA_TNUMBER)
        put_number(MCR_SCRIPT_INTEGER, integer_on_top(lua));
    else if (type == LUA_TSTRING)
        put(text_at(lua, -1, MCR_SCRIPT_STRING));
    else if (type == LUA_TTABLE)
        put_table(lua, nesting);
    else if (type == LUA_TBOOLEAN && host->wants_resp3)
        put_number(MCR_SCRIPT_BOOLEAN, lua_toboolean(lua, -1));
    else if (type == LUA_TBOOLEAN && lua_toboolean(lua, -1))
        put_number(MCR_SCRIPT_INTEGER, 1);
    else
        put_number(MCR_SCRIPT_NULL, 0);
    lua_pop(lua, 1);
}

void mcr_bridge_put_result(lua_State *lua)
{
    put_value(lua, 0);
}
