-- The `cjson` of Redis, with its default settings. The C library allocates outside the interpreter
-- and cannot be cut short, so it would escape a script's limits.
-- Takes the value that stands for null, and returns `encode` and `decode`.

local null = ...
local gsub = string.gsub

local DEPTH_MAX = 1000
local ESCAPES = { ['"'] = '"', ["\\"] = "\\", ["/"] = "/", b = "\b", f = "\f", n = "\n", r = "\r",
                  t = "\t" }

-- Encoding.

local letter_of = {}
for letter, character in pairs(ESCAPES) do
    letter_of[character] = letter
end

local function escape(character)
    return "\\" .. (letter_of[character] or ("u%04x"):format(character:byte()))
end

local function encode_scalar(value)
    if value == nil or value == null then
        return "null"
    elseif type(value) == "boolean" then
        return tostring(value)
    elseif type(value) == "string" then
        return '"' .. gsub(value, '[%c"\\/]', escape) .. '"'
    elseif type(value) == "number" and value > -math.huge and value < math.huge then
        return ("%.14g"):format(value)
    end
    error("Cannot serialise this " .. type(value), 0)
end

local function encode_key(key)
    if type(key) == "number" then
        return '"' .. encode_scalar(key) .. '"'
    end
    assert(type(key) == "string", "Cannot serialise a key that is not a number or string")
    return encode_scalar(key)
end

-- 0 unless all keys are positive integers.
local function array_length(value)
    local length, count = 0, 0
    for key in next, value do
        if math.type(key) ~= "integer" or key < 1 then
            return 0
        end
        length, count = math.max(length, key), count + 1
    end
    assert(length <= 10 or length <= 2 * count, "Cannot serialise an excessively sparse array")
    return length
end

local function encode(value, depth)
    if type(value) ~= "table" then
        return encode_scalar(value)
    end
    assert(depth < DEPTH_MAX, "Cannot serialise, excessive nesting")
    local items, length = {}, array_length(value)
    if length > 0 then
        for i = 1, length do
            items[i] = encode(rawget(value, i), depth + 1)
        end
        return "[" .. table.concat(items, ",") .. "]"
    end
    for key, item in next, value do
        items[#items + 1] = encode_key(key) .. ":" .. encode(item, depth + 1)
    end
    return "{" .. table.concat(items, ",") .. "}"
end

-- Decoding. Each reader starts at `at`, and returns a value and the position after it.

local WORDS = { ["true"] = true, ["false"] = false, null = null }

local function expect(holds, at)
    if not holds then
        error("Invalid JSON at character " .. at, 0)
    end
    return holds
end

-- The next character that is not a blank, and the position after it.
local function read_mark(text, at)
    return text:match("^[ \t\r\n]*(.?)()", at)
end

local function read_unit(text, at)
    return tonumber(expect(text:match("^\\u(%x%x%x%x)", at), at), 16), at + 6
end

local function read_escape(text, at)
    local character = ESCAPES[text:sub(at + 1, at + 1)]
    if character then
        return character, at + 2
    end
    local unit, after = read_unit(text, at)
    if unit < 0xd800 or unit > 0xdfff then
        return utf8.char(unit), after
    end
    local low, after_pair = read_unit(text, after)
    expect(unit < 0xdc00 and low >= 0xdc00 and low <= 0xdfff, at)
    return utf8.char(0x10000 + (unit - 0xd800) * 0x400 + low - 0xdc00), after_pair
end

-- It starts after the opening quote.
local function read_string(text, at)
    local pieces = {}
    while true do
        local stop = expect(text:find('["\\]', at), at)
        pieces[#pieces + 1] = text:sub(at, stop - 1)
        if text:sub(stop, stop) == '"' then
            return table.concat(pieces), stop + 1
        end
        pieces[#pieces + 1], at = read_escape(text, stop)
    end
end

local function read_key(text, at)
    local quote, start = read_mark(text, at)
    expect(quote == '"', at)
    local key, after_key = read_string(text, start)
    local colon, after = read_mark(text, after_key)
    expect(colon == ":", after_key)
    return key, after
end

local read_value

-- It starts after the opening bracket.
local function read_table(text, at, closer, depth)
    expect(depth < DEPTH_MAX, at)
    local result = {}
    local mark, after = read_mark(text, at)
    while mark ~= closer do
        local key = #result + 1
        if closer == "}" then
            key, at = read_key(text, at)
        end
        result[key], at = read_value(text, at, depth + 1)
        mark, after = read_mark(text, at)
        expect(mark == "," or mark == closer, at)
        at = after
    end
    return result, after
end

function read_value(text, at, depth)
    local mark, after = read_mark(text, at)
    if mark == '"' then
        return read_string(text, after)
    elseif mark == "[" or mark == "{" then
        return read_table(text, after, mark == "[" and "]" or "}", depth)
    end
    local word, after_word = text:match("^[ \t\r\n]*([%w.+-]*)()", at)
    if WORDS[word] ~= nil then
        return WORDS[word], after_word
    end
    return expect(tonumber(word), at), after_word
end

local function decode(text)
    text = type(text) == "number" and tostring(text) or text
    assert(type(text) == "string", "bad argument #1 to 'decode' (string expected)")
    local value, after = read_value(text, 1, 0)
    expect(read_mark(text, after) == "", after)
    return value
end

return function(value) return encode(value, 0) end, decode
