-- string.gmatch and string.gsub as Lua 5.1 has them. There, an empty match counts even where the
-- match before it has ended: '[^:]*' finds six matches in 'a:b:c', and not three.
-- Takes the function that makes a number into text, and returns the two.

local as_text = ...
local find, sub, gsub = string.find, string.sub, string.gsub

local function text_argument(value)
    if type(value) ~= "string" and type(value) ~= "number" then
        error("bad argument (string expected, got " .. type(value) .. ")", 3)
    end
    return as_text(value)
end

-- Takes what string.find gives. Where a pattern captures nothing, its whole match stands in.
local function with_captures(text, first, last, ...)
    if first and select("#", ...) == 0 then
        return first, last, { sub(text, first, last) }
    end
    return first, last, { ... }
end

local function after(first, last)
    return last < first and first + 1 or last + 1
end

local function all_matches(text, pattern)
    text, pattern = text_argument(text), gsub(text_argument(pattern), "^%^", "%%^")
    local at = 1
    return function()
        local first, last, captures = with_captures(text, find(text, pattern, at))
        if first then
            at = after(first, last)
            return table.unpack(captures)
        end
    end
end

local function replacement_for(match, captures, rule)
    if type(rule) == "table" then
        return rule[captures[1]] or match
    elseif type(rule) == "function" then
        return rule(table.unpack(captures)) or match
    end
    return (gsub(text_argument(rule), "%%(.)", function(escaped)
        local nth = tonumber(escaped)
        if not nth then
            return escaped
        end
        return nth == 0 and match or captures[nth] or error("invalid capture index", 0)
    end))
end

local function replace_all(text, pattern, rule, most)
    text, pattern = text_argument(text), text_argument(pattern)
    most = math.min(tonumber(most) or math.huge, sub(pattern, 1, 1) == "^" and 1 or math.huge)
    local pieces, copied, count, at = {}, 0, 0, 1
    while count + 1 <= most do
        local first, last, captures = with_captures(text, find(text, pattern, at))
        if not first then
            break
        end
        pieces[#pieces + 1] = sub(text, copied + 1, first - 1)
        pieces[#pieces + 1] = text_argument(replacement_for(sub(text, first, last), captures, rule))
        copied, count, at = last, count + 1, after(first, last)
    end
    return table.concat(pieces) .. sub(text, copied + 1), count
end

return all_matches, replace_all
