-- What a script can see. It gets only what is listed here, and can change none of it. Scripts are
-- written for the Lua 5.1 of Redis, so this also restores what they expect of that version.
-- Takes a value for JSON's null, and json.lua and patterns.lua as functions. Returns the table of
-- globals, and the function that compiles a script.

local json_null, open_json, open_patterns = ...
local gmatch, gsub = string.gmatch, string.gsub

local globals = {}

-- Read-only views. A view is an empty table, and its metatable is hidden.

local is_view = {}

local function refuse_change()
    error("Attempt to modify a readonly table", 2)
end

local function view(contents)
    local result = setmetatable({}, { __index = contents, __newindex = refuse_change,
                                      __metatable = false })
    is_view[result] = true
    return result
end

local function copy(into, from, names)
    for name in gmatch(names, "%S+") do
        into[name] = assert(from[name], name)
    end
    return into
end

copy(globals, _G, [[assert error getmetatable ipairs next pairs rawequal rawget select type
                    xpcall _VERSION]])
globals.tonumber = bridge.tonumber

function globals.rawset(target, key, value)
    if is_view[target] then
        refuse_change()
    end
    return rawset(target, key, value)
end

-- A finalizer would run in the middle of another script. Some builds of Lua 5.4.4 go on with a
-- freed stack after __concat or __close. So a table gets a hidden copy of its metatable, which has
-- none of those and cannot gain them later.
function globals.setmetatable(target, metatable)
    if is_view[target] then
        refuse_change()
    elseif metatable == nil then
        return bridge.set_metatable(target, nil)
    end
    local hidden = { __metatable = metatable }
    for event, handler in next, metatable do
        if event == "__gc" or event == "__concat" or event == "__close" then
            bridge.report_lack(event)
            error("a script cannot use " .. event, 2)
        end
        hidden[event] = handler
    end
    -- A weak table could lose pairs between being counted and being written as a reply.
    hidden.__mode = nil
    return bridge.set_metatable(target, hidden)
end

-- As in Redis, pcall gives a failed command's error as a string.
local function unwrap_error(succeeded, ...)
    local failure = ...
    if not succeeded and type(failure) == "table" and rawget(failure, "err") then
        return false, failure.err
    end
    return succeeded, ...
end

function globals.pcall(...)
    return unwrap_error(pcall(...))
end

-- Numbers. Lua 5.1 has only floats, and spells the float 3 as "3" where Lua 5.4 has "3.0".

local format, number_type, to_integer = string.format, math.type, math.tointeger

local function without_point(value)
    return number_type(value) == "float" and to_integer(value) or value
end

local function truncated(value)
    local number = tonumber(value)
    return number and to_integer(number < 0 and math.ceil(number) or math.floor(number)) or value
end

function globals.tostring(value)
    return tostring(without_point(value))
end

function string.format(template, ...)
    local values, count, nth = { ... }, select("#", ...), 0
    for conversion in gmatch(template, "%%[-+ #.%d]*(.)") do
        if conversion ~= "%" then
            nth = nth + 1
            if conversion:find("[cdiouxX]") then
                values[nth] = truncated(values[nth])
            else
                values[nth] = without_point(values[nth])
            end
        end
    end
    return format(template, table.unpack(values, 1, count))
end

local function concat(list, separator, first, last)
    local items = {}
    first, last = first or 1, last or #list
    for i = first, last do
        items[i] = without_point(list[i])
    end
    return table.concat(items, separator, first, last)
end

-- Nothing can be hooked into `a .. b` on numbers, so it is compiled as `a << joint << b`. A shift
-- binds just less tightly than `..`, and Lua 5.1 has none. The first shift keeps its left operand.
local half_joined = {
    __metatable = false,
    __shl = function(half, right) return half[1] .. without_point(right) end,
}
local joint = setmetatable({}, {
    __metatable = false,
    __shl = function(left) return setmetatable({ without_point(left) }, half_joined) end,
})
is_view[joint] = true

-- Libraries.

local encode_json, decode_json = open_json(json_null)
globals.cjson = view({ encode = encode_json, decode = decode_json, null = json_null })

string.dump = nil
string.gmatch, string.gsub = open_patterns(globals.tostring)
string.gfind = string.gmatch
getmetatable("").__metatable = false
globals.string = view(string)

local function visiting(iterate)
    return function(list, visit)
        for key, value in iterate(list) do
            local result = visit(key, value)
            if result ~= nil then
                return result
            end
        end
    end
end

globals.unpack = table.unpack
globals.table = view(copy({
    concat = concat,
    getn = function(list) return #list end,
    maxn = function(list)
        local greatest = 0
        for key in next, list do
            greatest = type(key) == "number" and math.max(greatest, key) or greatest
        end
        return greatest
    end,
    foreach = visiting(pairs),
    foreachi = visiting(ipairs),
}, table, "insert remove sort unpack"))

-- A seed lasts for its own script, which is told from the next by its table of arguments.
local seeded_for, later_seed = nil, nil

-- Lua 5.4 would compare two strings of digits as text.
local function on_numbers(choose)
    local function best(first, second, ...)
        first = tonumber(first) or error("bad argument (number expected)", 2)
        if second == nil then
            return first
        end
        return best(choose(first, tonumber(second)), ...)
    end
    return best
end

globals.math = view(copy({
    max = on_numbers(math.max),
    min = on_numbers(math.min),
    pow = function(base, exponent) return base ^ exponent end,
    log10 = function(number) return math.log(number, 10) end,
    mod = math.fmod,
    atan2 = math.atan,
    ldexp = function(fraction, exponent) return fraction * 2.0 ^ truncated(exponent) end,
    randomseed = function(seed)
        later_seed = seeded_for and later_seed or math.random(0)
        seeded_for = globals.ARGV
        math.randomseed(truncated(seed))
    end,
    random = function(...)
        if seeded_for and not rawequal(seeded_for, globals.ARGV) then
            seeded_for = nil
            math.randomseed(later_seed)
        end
        return math.random(...)
    end,
}, math, "abs acos asin atan ceil cos deg exp floor fmod huge log modf pi rad sin sqrt tan"))

-- LuaBitOp works on signed 32-bit integers.
local function to_bits(value)
    return ((truncated(value) + 0x80000000) & 0xffffffff) - 0x80000000
end

local function folding(operation)
    return function(first, ...)
        local result = to_bits(first)
        for _, value in ipairs({ ... }) do
            result = to_bits(operation(result, to_bits(value)))
        end
        return result
    end
end

local function rotated_left(value, count)
    return value << (count & 31) | (value & 0xffffffff) >> (-count & 31)
end

globals.bit = view({
    tobit = to_bits,
    bnot = function(value) return ~to_bits(value) end,
    band = folding(function(a, b) return a & b end),
    bor = folding(function(a, b) return a | b end),
    bxor = folding(function(a, b) return a ~ b end),
    lshift = folding(function(a, b) return a << (b & 31) end),
    rshift = folding(function(a, b) return (a & 0xffffffff) >> (b & 31) end),
    arshift = folding(function(a, b) return a // (1 << (b & 31)) end),
    rol = folding(rotated_left),
    ror = folding(function(a, b) return rotated_left(a, -b) end),
    bswap = function(value) return (string.unpack("<i4", string.pack(">i4", to_bits(value)))) end,
    tohex = function(value, digits)
        digits = to_bits(digits or 8)
        local text = format(digits < 0 and "%08X" or "%08x", to_bits(value) & 0xffffffff)
        return text:sub(9 - math.min(math.abs(digits), 8))
    end,
})

globals.redis = view(copy({
    -- A message of one word gets the code ERR.
    error_reply = function(text)
        text = gsub(text, "^%-", "")
        return { err = text:find(" ") and text or "ERR " .. text }
    end,
    status_reply = function(text) return { ok = text } end,
    log = function(level, ...)
        bridge.write_log(level, (gsub(concat({ ... }, " "), "[^ -~]", "?")))
    end,
    LOG_DEBUG = 0, LOG_VERBOSE = 1, LOG_NOTICE = 2, LOG_WARNING = 3,
    REDIS_VERSION = "7.0.0", REDIS_VERSION_NUM = 0x070000,
    -- A script's effects, and never the script, go to the journal and to replicas.
    replicate_commands = function() return true end,
    set_repl = function() end,
    REPL_NONE = 0, REPL_AOF = 1, REPL_REPLICA = 2, REPL_SLAVE = 2, REPL_ALL = 3,
    -- There is no debugger, and the one user may do everything.
    breakpoint = function() return false end,
    debug = function() end,
    acl_check_cmd = function() return true end,
}, bridge, "call pcall setresp sha1hex"))
globals.server = globals.redis

local only_in_redis = { cmsgpack = true, struct = true, loadstring = true, load = true,
                        coroutine = true, collectgarbage = true }

globals._G = view(setmetatable(globals, {
    __index = function(_, name)
        if only_in_redis[name] then
            bridge.report_lack(name)
        end
        error(format("Script attempted to access nonexistent global variable '%s'", name), 2)
    end,
}))

-- Compiling.

-- Where the comment, string or dots that start at `at` end; at the end of the source if never.
local function end_of_token(source, at)
    local is_comment = source:find("^%-%-", at)
    local equals = source:match("^%[(=*)%[", is_comment and at + 2 or at)
    local quote = source:match("^['\"]", at)
    if equals then
        return select(2, source:find("]" .. equals .. "]", at, true)) or #source
    elseif is_comment then
        return source:find("[\r\n]", at) or #source
    elseif quote then
        local stop = source:find("[\\" .. quote .. "]", at + 1)
        while stop and source:sub(stop, stop) == "\\" do
            stop = source:find("[\\" .. quote .. "]", stop + 2)
        end
        return stop or #source
    end
    return select(2, source:find("^%.%.?%.?", at)) or at
end

local function with_joints(source)
    local pieces, copied, at = {}, 0, source:find("[-['\".]")
    while at do
        local last = end_of_token(source, at)
        if last == at + 1 and source:sub(at, last) == ".." then
            pieces[#pieces + 1] = source:sub(copied + 1, at - 1) .. " << __joint << "
            copied = last
        end
        at = source:find("[-['\".]", last + 1)
    end
    return table.concat(pieces) .. source:sub(copied + 1)
end

globals.__joint = joint

-- The script has its own _ENV, so that replacing it does not outlast one run.
local function compile(source)
    source = gsub(source, "^#!lua", "--", 1)
    if source:find("..", 1, true) then
        source = with_joints(source)
    end
    local script, failure = load("local _ENV = _ENV; " .. source, "@user_script", "t", globals._G)
    return script or error(failure, 0)
end

return globals, compile
