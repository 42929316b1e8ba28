-- The clients' charge, for Valkey: KEYS are the balance and the event, ARGV the amount and seconds.
local left = redis.call('GET', KEYS[1]) or '0'
if tonumber(left) < tonumber(ARGV[1]) then
    local repeated = redis.call('EXISTS', KEYS[2])
    return {repeated, repeated, left}
end
if not redis.call('SET', KEYS[2], 1, 'NX', 'EX', ARGV[2]) then return {1, 1, left} end
return {1, 0, redis.call('INCRBYFLOAT', KEYS[1], '-' .. ARGV[1])}
